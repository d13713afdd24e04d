//! Who takes an item.
//!
//! Reach is tested along each taker's motion over the tick. A character's velocity is that motion. One that bounces or
//! slides ends the tick with another velocity, and a projectile may be gone, so where those began is noted first.

use smallvec::SmallVec;

use super::{Baked, Claim, Conditions, Spawner, placed};
use crate::geometry::Solid;
use crate::math::{Vec3, max};
use crate::scene::Collectors;
use crate::scene::components::Origin;
use crate::world::broad::{Colliders, Proxy, Want};
use crate::world::hierarchy::lineage;
use crate::{
    Aabb, Body, Character, EventKind, Kind, Kinematic, Layers, Mover, Object, ObjectId, Parent, Projectile,
    Sphere, Transform, Velocity, World,
};

/// Up to this many characters, trying each beats searching for them.
const FEW: usize = 32;

/// How the tick began, as far as any spawner cares.
#[derive(Default)]
pub(super) struct Starts {
    /// Who can take any item.
    wanted: Collectors,
    /// Of bodies and movers, in id order.
    positions: Vec<(ObjectId, Vec3)>,
    /// In id order.
    shots: Vec<Shot>,
}

struct Shot {
    id: ObjectId,
    projectile: Projectile,
    from: Vec3,
    /// `None` until it has flown, and if its time ran out.
    to: Option<Vec3>,
}

impl Starts {
    pub fn note(&mut self, world: &World) {
        self.positions.clear();
        self.shots.clear();
        self.wanted = wanted(world);
        if self.wanted.body || self.wanted.mover {
            let mut all = world.ecs.query::<(&ObjectId, &Transform)>().with::<hecs::Or<&Body, &Mover>>();
            self.positions.extend(all.iter().map(|(&id, transform)| (id, transform.position)));
            self.positions.sort_unstable_by_key(|it| it.0);
        }
        if self.wanted.projectile {
            let mut all = world.ecs.query::<(&ObjectId, &Object, &Transform, &Projectile)>();
            let flying = all.iter().filter(|it| it.1.is_active() && !it.1.ignore_collisions);
            let shot = |(&id, _, at, &projectile): (_, _, &Transform, _)| Shot {
                id,
                projectile,
                from: at.position,
                to: None,
            };
            self.shots.extend(flying.map(shot));
            self.shots.sort_unstable_by_key(|it| it.id);
        }
    }

    /// Finds where each projectile's flight ended.
    pub fn land_shots(&mut self, world: &World) {
        for shot in &mut self.shots {
            shot.to = world.peek(shot.id, |it: &Transform| it.position);
        }
        for hit in world.events().iter().filter(|it| it.kind == EventKind::Hit) {
            if let Ok(at) = self.shots.binary_search_by_key(&hit.object, |it| Some(it.id)) {
                self.shots[at].to = hit.contact().map(|it| it.point);
            }
        }
    }

    fn travel(&self, world: &World, id: ObjectId) -> Option<Vec3> {
        let at = self.positions.binary_search_by_key(&id, |it| it.0).ok()?;
        world.peek(id, |it: &Transform| it.position - self.positions[at].1)
    }

    /// The most that anything which could take an item moved along one axis; `None` if there is no such thing.
    fn farthest(&self, world: &World) -> Option<f32> {
        let mut walking = world.ecs.query::<&Velocity>().with::<&Character>();
        let colliders = world.colliders();
        let driven = self.wanted.kinematic.then(|| colliders.live()).into_iter().flatten();
        let steady = walking.iter().map(|it| it.linear).chain(driven.map(|it| it.velocity.linear));
        let loose = self.positions.iter().filter_map(|it| self.travel(world, it.0));
        steady.map(|it| it * world.dt()).chain(loose).map(|it| it.abs().max_element()).reduce(max)
    }
}

/// Characters, and whoever else some spawner is collected by.
fn wanted(world: &World) -> Collectors {
    let (mut all, mut spawners) = (Collectors::default(), world.ecs.query::<&Origin>().with::<&Spawner>());
    for Baked { collected_by: by, .. } in spawners.iter().filter_map(|&it| world.content.blueprint(it).part())
    {
        (all.body, all.mover) = (all.body | by.body, all.mover | by.mover);
        (all.kinematic, all.projectile) = (all.kinematic | by.kinematic, all.projectile | by.projectile);
    }
    all
}

/// The colliders among which takers are.
struct Candidates<'a> {
    colliders: &'a Colliders<'a>,
    /// All of them, if they are only a few characters.
    few: Option<SmallVec<[&'a Proxy; FEW]>>,
    farthest: f32,
}

impl<'a> Candidates<'a> {
    fn new(world: &World, colliders: &'a Colliders<'a>, by: Collectors, farthest: f32) -> Self {
        let mut characters = world.ecs.query::<&ObjectId>().with::<&Character>();
        let characters = characters.iter();
        let are_few = !(by.body || by.mover || by.kinematic) && characters.len() <= FEW;
        Self {
            colliders,
            few: are_few.then(|| characters.filter_map(|&id| colliders.get(id)).collect()),
            farthest,
        }
    }

    #[inline]
    fn within(&self, region: &Aabb, visit: impl FnMut(&'a Proxy)) {
        match &self.few {
            Some(few) => few.iter().copied().filter(|it| it.aabb.overlaps(region)).for_each(visit),
            None => self.colliders.overlapping_live(region, Want::Both, visit),
        }
    }
}

/// An item that is there to be taken.
struct Offer {
    id: ObjectId,
    origin: Origin,
    item: Kind,
    collected_by: Collectors,
    /// In world space.
    reach: Sphere,
    /// How far it moved on this tick.
    travel: Vec3,
    /// It has only just come back, and so was not there to be run through.
    is_new: bool,
}

/// Adds the pickups to `news`, which holds the respawns in order.
pub(super) fn find(world: &World, starts: &Starts, news: &mut Vec<(ObjectId, Option<ObjectId>)>) {
    let (farthest, respawns) = (starts.farthest(world), news.len());
    if farthest.is_none() && starts.shots.is_empty() {
        return;
    }
    let colliders = world.colliders();
    let candidates = Candidates::new(world, &colliders, starts.wanted, farthest.unwrap_or(0.0));
    type Parts<'a> = (&'a ObjectId, &'a Spawner, &'a Origin, &'a Object, &'a Transform, Option<&'a Parent>);
    for (&id, &spawner, &origin, object, transform, parent) in &mut world.ecs.query::<Parts<'_>>() {
        let open = spawner.is_showing() && object.is_active() && !object.ignore_collisions;
        let Some(baked) = world.content.blueprint(origin).part::<Baked>().filter(|_| open) else { continue };
        let scaled = placed(baked.reach, transform);
        let reach = if baked.fitted { scaled } else { Sphere { radius: baked.reach.radius, ..scaled } };
        let velocity = parent.map_or_else(
            || if baked.spins { Vec3::ZERO } else { world.velocity(id).unwrap_or_default().linear },
            |it| it.achieved.linear,
        );
        let is_new = news[..respawns].binary_search(&(id, None)).is_ok();
        let (item, collected_by) = (spawner.item, baked.collected_by);
        let offer = Offer { id, origin, item, collected_by, reach, travel: velocity * world.dt(), is_new };
        news.extend(offer.taker(world, starts, &candidates).map(|taker| (id, Some(taker))));
    }
}

impl Offer {
    /// The nearest of those who reach it and may have it, and then the lowest id.
    fn taker(&self, world: &World, starts: &Starts, candidates: &Candidates<'_>) -> Option<ObjectId> {
        let conditions = || world.rules.extensions.get::<Conditions>().map_or(&[][..], |it| &it.0);
        let mut nearest: Option<(u32, ObjectId)> = None;
        let mut consider = |taker: ObjectId, solid: &Solid<'_>, at: Vec3, travel: Vec3| {
            let claim = Claim { spawner: self.id, item: self.item, character: taker };
            if self.is_reached(solid, travel)
                && !world.is_ignoring(self.id, taker)
                && conditions().iter().all(|rule| rule(world, claim))
            {
                // Distances are never negative, so their bits are in their order.
                let rank = (at.distance_squared(self.reach.center).to_bits(), taker);
                nearest = Some(nearest.map_or(rank, |best| best.min(rank)));
            }
        };
        let Candidates { colliders, farthest, .. } = *candidates;
        let region = Aabb::around(self.reach.center, self.travel.abs() + farthest + self.reach.radius);
        candidates.within(&region, |proxy| {
            if let Some(taker) = self.owner(world, proxy) {
                let travel = starts.travel(world, taker).unwrap_or(proxy.velocity.linear * world.dt());
                consider(taker, &proxy.solid(colliders.geometry), proxy.transform.position, travel);
            }
        });
        for shot in starts.shots.iter().filter(|_| self.collected_by.projectile) {
            let Projectile { radius, layers, collides_with, .. } = shot.projectile;
            if let Some(center) = shot.to.filter(|_| self.meets(world, layers, collides_with)) {
                consider(shot.id, &Solid::Sphere { center, radius }, center, center - shot.from);
            }
        }
        nearest.map(|(_, taker)| taker)
    }

    fn meets(&self, world: &World, layers: Layers, collides_with: Layers) -> bool {
        let def = world.content.def(self.origin);
        def.layers.meets(collides_with) && def.collides_with.meets(layers)
    }

    /// For whom a collider would take the item: itself, or what it is a solid part of.
    fn owner(&self, world: &World, proxy: &Proxy) -> Option<ObjectId> {
        if proxy.ignore_collisions || !self.meets(world, proxy.collider.layers, proxy.collider.collides_with)
        {
            return None;
        }
        let by = self.collected_by;
        if by.character && world.has::<Character>(proxy.id) {
            return Some(proxy.id);
        }
        let collects = |&id: &ObjectId| {
            by.body && world.has::<Body>(id)
                || by.mover && world.has::<Mover>(id)
                || by.kinematic && world.has::<Kinematic>(id)
        };
        let owner = lineage(world, proxy.id).find(collects).filter(|&id| id == proxy.id || !proxy.ghost)?;
        // A lorry does not take its own load.
        lineage(world, self.id).all(|bearer| bearer != owner).then_some(owner)
    }

    /// Whether a solid that has just moved by `travel` is in reach, or passed through it.
    fn is_reached(&self, solid: &Solid<'_>, travel: Vec3) -> bool {
        let (Sphere { center, radius }, travel) = (self.reach, travel - self.travel);
        Solid::Sphere { center, radius }.overlaps(solid)
            || !self.is_new && travel != Vec3::ZERO && solid.sweep_sphere(center, travel, radius).is_some()
    }
}
