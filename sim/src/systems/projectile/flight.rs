//! One projectile's path over one tick, and what it meets.
//!
//! Everything else has already moved. So a path is swept against a moving target as the target saw it. A door that
//! swings shut thus meets a slow arrow instead of jumping it.

use smallvec::SmallVec;

use super::Projectile;
use crate::geometry::slack;
use crate::math::{Vec3, max};
use crate::scene::content::scenery::StaticTree;
use crate::world::broad::{Colliders, Passage, Proxy, Role, Want};
use crate::world::hierarchy;
use crate::{Aabb, Layers, Object, ObjectId, Velocity, World};

/// A target that moves farther than this in a tick is tried by every projectile, in metres along any axis. Larger: one fast
/// object makes every projectile search a large box.
const MOST_DRIFT: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Flight {
    pub id: ObjectId,
    pub origin: Vec3,
    /// After the sweep, only as far as its hit.
    pub delta: Vec3,
    pub radius: f32,
    pub layers: Layers,
    pub collides_with: Layers,
    pub hit_boxes: Layers,
    pub shooter: Option<ObjectId>,
    pub ignore_collisions: bool,
    pub ghost: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SweepHit {
    pub target: ObjectId,
    pub point: Vec3,
    pub normal: Vec3,
    /// The whole tick's motion, as the target saw it.
    pub travel: Vec3,
    pub part: Option<u16>,
    /// Whether it is a body, or a solid that may be attached to one.
    pub may_push: bool,
    pub silent: bool,
    fraction: f32,
}

/// All that can be hit.
pub(super) struct Targets<'a> {
    world: &'a World,
    colliders: Colliders<'a>,
    /// Holds every collider that can move, wherever it was during the tick.
    live: Aabb,
    /// The farthest that any of them moved, but for the `fast` ones.
    drift: Vec3,
    /// Each with all that it passed through.
    fast: SmallVec<[(Aabb, Proxy); 8]>,
}

impl<'a> Targets<'a> {
    pub fn new(world: &'a World) -> Self {
        let (colliders, mut fast) = (world.colliders(), SmallVec::new());
        let (mut live, mut drift) = (Aabb::EMPTY, Vec3::ZERO);
        for proxy in colliders.live() {
            if proxy.velocity == Velocity::default() {
                live = live.union(&proxy.aabb);
                continue;
            }
            let passage = passage(world, proxy);
            let moved = passage.travel.abs() + passage.swing;
            if moved.max_element() > MOST_DRIFT {
                fast.push((passage.aabb(), *passage.proxy));
            } else {
                (live, drift) = (live.union(&passage.aabb()), drift.max(moved));
            }
        }
        Self { world, colliders, live, drift, fast }
    }
}

#[inline(always)]
fn passage<'a>(world: &World, proxy: &'a Proxy) -> Passage<'a> {
    let Velocity { linear, spin } = proxy.velocity;
    // A character's capsule stays upright however it turns.
    let turn = if proxy.role == Role::Character { Vec3::ZERO } else { spin * world.dt() };
    Passage::new(world, proxy, linear * world.dt(), turn)
}

impl Flight {
    #[inline]
    pub(super) fn new(
        id: ObjectId,
        object: &Object,
        projectile: &Projectile,
        origin: Vec3,
        delta: Vec3,
    ) -> Self {
        let &Projectile { radius, layers, collides_with, hit_boxes, shooter, .. } = projectile;
        Self {
            id,
            origin,
            delta,
            // A ray that ended a tick within rounding of a mesh could start the next one behind it.
            radius: max(radius, 4.0 * slack(origin.abs() + delta.abs())),
            layers,
            collides_with,
            hit_boxes,
            shooter,
            ignore_collisions: object.ignore_collisions,
            ghost: object.ghost,
        }
    }

    /// Holds all that it passes through.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        Aabb::around(self.origin, Vec3::splat(self.radius)).swept(self.delta)
    }

    /// Whether `id` is the shooter, or is attached to it.
    pub fn spares(&self, world: &World, id: ObjectId) -> bool {
        self.shooter.is_some_and(|shooter| hierarchy::wholes(world, id).any(|ancestor| ancestor == shooter))
    }

    /// Finds the first thing that it hits, and stops there. It `is_clear` if that is known to be no static solid.
    #[inline]
    pub(super) fn sweep(&mut self, targets: &Targets<'_>, is_clear: bool) -> Option<SweepHit> {
        let mut first = None;
        if !is_clear {
            self.search_static(targets, &targets.world.content.statics.solids, &mut first);
        }
        self.search_rest(targets, &mut first);
        first.inspect(|hit| self.delta *= hit.fraction)
    }

    #[inline]
    fn search_rest(&self, targets: &Targets<'_>, first: &mut Option<SweepHit>) {
        let (content, radius) = (&targets.world.content, Vec3::splat(self.radius));
        let hit_boxes = self.hit_boxes != Layers::NONE;
        if hit_boxes {
            self.search_static(targets, &content.statics.ghosts, first);
        }
        let path = Aabb::around(self.origin, radius)
            .swept(self.delta * first.as_ref().map_or(1.0, |it| it.fraction));
        let mut visit = |proxy: &Proxy| {
            let passage = passage(targets.world, proxy);
            if passage.aabb().overlaps(&path) {
                self.try_target(targets, passage, first);
            }
        };
        targets.fast.iter().filter(|it| it.0.overlaps(&path)).for_each(|it| visit(&it.1));
        if path.overlaps(&targets.live) {
            let reach = Aabb::new(path.min - targets.drift, path.max + targets.drift);
            let want = if hit_boxes { Want::Both } else { Want::Solids };
            targets.colliders.overlapping_live(&reach, want, visit);
        }
    }

    #[inline]
    fn search_static(&self, targets: &Targets<'_>, baked: &StaticTree, first: &mut Option<SweepHit>) {
        baked.tree.sweep(self.origin, self.delta, Vec3::splat(self.radius), |leaf| {
            let proxy = &baked.proxies[leaf as usize];
            if !targets.world.directory.is_changed(proxy.id) {
                self.try_target(targets, Passage::new(targets.world, proxy, Vec3::ZERO, Vec3::ZERO), first);
            }
            first.as_ref().map_or(1.0, |first| first.fraction)
        });
    }

    fn try_target(&self, targets: &Targets<'_>, mut passage: Passage<'_>, first: &mut Option<SweepHit>) {
        let proxy = passage.proxy;
        let stopping = if proxy.ghost { self.hit_boxes } else { self.collides_with };
        if !stopping.meets(proxy.collider.layers) || !self.layers.meets(proxy.collider.collides_with) {
            return;
        }
        if passage.turns() && proxy.role == Role::Body {
            passage = targets.world.center_of_mass(proxy.id).map_or(passage, |center| passage.about(center));
        }
        if let Some((impact, travel)) =
            passage.meets_ball(targets.colliders.geometry, (self.origin, self.delta), self.radius)
            && first.as_ref().is_none_or(|first| (impact.fraction, proxy.id) < (first.fraction, first.target))
            && !self.spares(targets.world, proxy.id)
            && !targets.colliders.ignores(self.id, proxy.id)
        {
            *first = Some(SweepHit {
                target: proxy.id,
                point: impact.point,
                normal: impact.normal,
                travel,
                part: impact.parts[1],
                may_push: proxy.role == Role::Body || proxy.role == Role::Kinematic && !proxy.ghost,
                silent: proxy.ignore_collisions,
                fraction: impact.fraction,
            });
        }
    }
}
