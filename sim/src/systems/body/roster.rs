//! Who takes part in a tick: the awake bodies, and whatever each may touch.

use hecs::Entity;

use super::party::{Part, Party};
use super::touch::Pair;
use super::{Body, reserve};
use crate::geometry::mass::Spread;
use crate::geometry::narrow::MARGIN;
use crate::geometry::pruning::Pruner;
use crate::kernels::dynamics::solver::{Drive, Inertia, Motion, Solver, Tuning};
use crate::math::{Mat3, Vec3, exp};
use crate::world::broad::{Proxy, Role, Want};
use crate::{
    Aabb, Collider, Content, Layers, Object, ObjectId, Parent, Shape, Transform, Velocity, World, limits,
};

/// An awake body. It has the party of the same index.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub entity: Entity,
    pub spread: Spread,
    /// One with no collider may not, since a game's writes to it would go unnoticed.
    pub may_sleep: bool,
    /// Once the tick is solved: the speed of its fastest point, and for how many ticks it has been still.
    pub speed: f32,
    pub still: u16,
}

/// The parties of a tick, and their pairs.
#[derive(Default)]
pub(super) struct Roster {
    /// In id order.
    pub members: Vec<Member>,
    /// The members, and then the others; one of those may be here once for each of its pairs.
    pub parties: Vec<Party>,
    /// In the order of their ids.
    pub pairs: Vec<Pair>,
    /// The pairs whose other is a sleeping body.
    pub with_sleepers: Vec<Pair>,
    /// Each character that has a slot in the solver, with its party.
    pub characters: Vec<(ObjectId, u32)>,
    awake: Vec<(ObjectId, Entity)>,
    pruner: Pruner,
    /// The members' regions, and perhaps the boxes of `bystanders`.
    boxes: Vec<Aabb>,
    bystanders: Vec<ObjectId>,
    /// The parties of each pair, in no order.
    found: Vec<(u32, u32)>,
    starts: Vec<u32>,
}

type Parts<'a> = (&'a Body, &'a Object, &'a Transform, &'a Velocity, Option<&'a Collider>);

/// What a body collides as, and how its mass is spread. One that a game has left with no shape, or with a
/// mesh, is a ball that meets nothing.
#[inline]
pub(super) fn substance(content: &Content, collider: Option<&Collider>, scale: Vec3) -> (Collider, Spread) {
    let of = |collider: Collider| Some((collider, Spread::of(&content.geometry, collider.shape, scale)?));
    let stand_in = || of(Collider::new(Shape::Sphere { radius: 0.5 }).collides_with(Layers::NONE));
    collider.copied().and_then(of).or_else(stand_in).expect("a ball has an inside")
}

/// Keeps a rate within the limit, whatever the forces were.
#[inline]
pub(super) fn limited(rate: Vec3) -> Vec3 {
    rate.clamp(Vec3::splat(-limits::SPEED), Vec3::splat(limits::SPEED))
}

/// Whether it is a solid that moves whatever bodies do.
fn is_driven(proxy: &Proxy) -> bool {
    matches!(proxy.role, Role::Kinematic | Role::Mover)
        && !proxy.ghost
        && proxy.velocity != Velocity::default()
}

/// Visits each of those, in no set order.
pub(super) fn each_driven(world: &World, mut visit: impl FnMut(&Proxy)) {
    world.each_driven(|proxy| {
        if is_driven(proxy) {
            visit(proxy);
        }
    });
}

impl Roster {
    pub fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.parties, 4, bodies);
        reserve(&mut self.found, 4, bodies);
        reserve(&mut self.pairs, 4, bodies);
        reserve(&mut self.with_sleepers, 1, bodies);
        reserve(&mut self.characters, 1, bodies);
    }

    /// Lists the members afresh, with what they may touch of the state, and gives the solver its bodies.
    /// `disturbed` is sorted.
    pub fn list(&mut self, world: &mut World, disturbed: &[ObjectId], solver: &mut Solver, tuning: &Tuning) {
        self.awake.clear();
        let mut bodies = 0;
        for (entity, &id, body, object) in
            world.ecs.query_mut::<(Entity, &ObjectId, &Body, &Object)>().without::<&Parent>()
        {
            bodies += 1;
            if !body.asleep && object.is_active() {
                self.awake.push((id, entity));
            }
        }
        self.awake.sort_unstable_by_key(|&(id, _)| id);
        self.members.clear();
        self.parties.clear();
        solver.clear();
        for &(id, entity) in &self.awake {
            if let Ok(parts) = world.ecs.query_one_mut::<Parts<'_>>(entity) {
                let may_sleep = parts.0.sleep && parts.4.is_some();
                let (mut party, spread) = enrol(&world.content, id, parts, solver, tuning);
                party.changed = disturbed.binary_search(&id).is_ok();
                self.parties.push(party);
                self.members.push(Member { entity, spread, may_sleep, speed: 0.0, still: 0 });
            }
        }
        self.found.clear();
        self.with_sleepers.clear();
        self.characters.clear();
        if !self.members.is_empty() {
            self.find_pairs(world, disturbed, solver, bodies);
        }
    }

    /// Adds the pairs with static objects, which wake nothing and so are found only once, and sorts them all.
    pub fn complete(&mut self, world: &World, disturbed: &[ObjectId], solver: &mut Solver) {
        let colliders = world.colliders();
        for member in 0..self.members.len() {
            let region = self.parties[member].region;
            colliders.overlapping_static(&region, Want::Solids, |proxy| {
                self.meet(member as u32, proxy, world, disturbed, solver)
            });
        }
        self.sort_pairs();
    }

    fn find_pairs(&mut self, world: &World, disturbed: &[ObjectId], solver: &mut Solver, bodies: usize) {
        let (colliders, count) = (world.colliders(), self.members.len());
        // What is fast may have passed a body within the tick, so it is taken with all of its path.
        let path = |proxy: &Proxy| proxy.velocity.linear * -world.dt();
        let is_fast = |proxy: &Proxy| is_driven(proxy) && path(proxy).abs().max_element() > MARGIN;
        let is_bystander = |proxy: &Proxy| match proxy.role {
            _ if proxy.ghost => false,
            Role::Body => bodies > count && super::is_asleep(world, proxy.id),
            _ => !is_fast(proxy),
        };
        self.boxes.clear();
        self.boxes.extend(self.parties.iter().map(|party| party.region));
        self.bystanders.clear();
        each_driven(world, |proxy| {
            if is_fast(proxy) {
                self.bystanders.push(proxy.id);
                self.boxes.push(proxy.aabb.swept(path(proxy)));
            }
        });
        // The same pairs come of either way. With few bystanders, sorting them in beats searching for them.
        let few = colliders.live_capacity() <= 4 * count;
        if few {
            for proxy in colliders.live().filter(|proxy| is_bystander(proxy)) {
                self.bystanders.push(proxy.id);
                self.boxes.push(proxy.aabb);
            }
        }
        let (mut pruner, boxes) = (std::mem::take(&mut self.pruner), std::mem::take(&mut self.boxes));
        pruner.overlaps(&boxes, |a, b| match (b as usize).checked_sub(count) {
            None if self.parties[a as usize].collider.meets(&self.parties[b as usize].collider) => {
                self.found.push((a, b))
            }
            Some(at) if (a as usize) < count => {
                colliders
                    .get(self.bystanders[at])
                    .into_iter()
                    .for_each(|proxy| self.meet(a, proxy, world, disturbed, solver));
            }
            _ => {}
        });
        if !few {
            for (member, region) in (0..).zip(&boxes[..count]) {
                colliders.overlapping_live(region, Want::Solids, |proxy| {
                    if is_bystander(proxy) {
                        self.meet(member, proxy, world, disturbed, solver);
                    }
                });
            }
        }
        (self.pruner, self.boxes) = (pruner, boxes);
    }

    /// Pairs a member with something that is not one.
    fn meet(
        &mut self,
        member: u32,
        proxy: &Proxy,
        world: &World,
        disturbed: &[ObjectId],
        solver: &mut Solver,
    ) {
        if !self.parties[member as usize].collider.meets(&proxy.collider) {
            return;
        }
        let mut other = self.parties.len() as u32;
        if self.parties.last().is_some_and(|last| last.id == proxy.id) {
            other -= 1;
        } else if proxy.role == Role::Character {
            other = self.character(proxy, world, solver);
        } else {
            let mut party = Party::other(proxy, world.dt());
            party.changed |= disturbed.binary_search(&proxy.id).is_ok();
            if proxy.role == Role::Body {
                // A sleeper is in reach only if it will be once it wakes, and falls as its neighbour does.
                let falls = world.peek(proxy.id, |body: &Body| body.fall(&world.content) * body.freedom().0);
                party.acceleration = falls.unwrap_or_default();
            }
            if party.velocity != Velocity::default() {
                party.slot = solver.add(
                    Motion::new(party.velocity.linear, party.velocity.spin),
                    Inertia::default(),
                    Drive::NONE,
                );
            }
            self.parties.push(party);
        }
        self.found.push((member, other));
        if proxy.role == Role::Body {
            self.with_sleepers.push(Pair { body: member, other });
        }
    }

    /// The one party of a character, which all its contacts push.
    fn character(&mut self, proxy: &Proxy, world: &World, solver: &mut Solver) -> u32 {
        let at = self.characters.binary_search_by_key(&proxy.id, |&(id, _)| id).unwrap_or_else(|at| {
            let inverse_mass =
                (world.rules.hooks.pushable_mass)(world, proxy.id).map_or(0.0, |mass| 1.0 / mass);
            let inertia = Inertia::new(Vec3::new(inverse_mass, 0.0, inverse_mass), Mat3::ZERO);
            let slot = solver.add(Motion::default(), inertia, Drive::NONE);
            self.characters.insert(at, (proxy.id, self.parties.len() as u32));
            self.parties.push(Party { slot, inverse_mass, ..Party::other(proxy, world.dt()) });
            at
        });
        self.characters[at].1
    }

    /// Counts the pairs into a run for each member, and then sorts each short run.
    fn sort_pairs(&mut self) {
        self.starts.clear();
        self.starts.resize(self.members.len(), 0);
        self.found.iter().for_each(|&(body, _)| self.starts[body as usize] += 1);
        self.starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        self.pairs.clear();
        self.pairs.resize(self.found.len(), Pair { body: 0, other: 0 });
        for &(body, other) in &self.found {
            self.starts[body as usize] -= 1;
            self.pairs[self.starts[body as usize] as usize] = Pair { body, other };
        }
        for run in self.pairs.chunk_by_mut(|a, b| a.body == b.body) {
            run.sort_unstable_by_key(|pair| self.parties[pair.other as usize].id);
        }
    }
}

/// Gives the solver an awake body, and describes it.
#[inline]
fn enrol(
    content: &Content,
    id: ObjectId,
    parts: Parts<'_>,
    solver: &mut Solver,
    tuning: &Tuning,
) -> (Party, Spread) {
    let (body, object, transform, velocity, collider) = parts;
    let (mut collider, spread) = substance(content, collider, transform.scale);
    if object.ghost {
        collider.collides_with = Layers::NONE;
    }
    let (dt, inverse_mass, (moves, turns)) = (tuning.dt(), 1.0 / body.mass, body.freedom());
    let inverse_inertia = spread.inverse_inertia(transform.rotation, turns) * inverse_mass;
    let acceleration = limited(body.fall(content) + body.force * inverse_mass) * moves;
    let twist = if body.torque == Vec3::ZERO { Vec3::ZERO } else { limited(inverse_inertia * body.torque) };
    let velocity = Velocity { linear: velocity.linear * moves, spin: velocity.spin * turns };
    let kept = if body.damping > 0.0 { exp(-body.damping * tuning.substep()) } else { 1.0 };
    let drive = Drive { acceleration: Motion::new(acceleration, twist), kept };
    let inertia = Inertia::new(moves * inverse_mass, inverse_inertia);
    let mut party = Party {
        id,
        part: Part::Body,
        slot: solver.add(Motion::new(velocity.linear, velocity.spin), inertia, drive),
        changed: false,
        restless: false,
        center: spread.center_at(transform),
        velocity,
        acceleration,
        inverse_mass,
        inner: spread.inner,
        outer: spread.outer,
        turning: (velocity.spin + twist * dt).length() * dt * spread.outer,
        rolling: body.rolling_resistance * spread.roundness,
        collider,
        transform: *transform,
        region: Aabb::EMPTY,
    };
    let still = party.solid(&content.geometry).aabb().grown(MARGIN + party.swing());
    party.region = still.swept(velocity.linear * dt).swept(acceleration * dt * dt);
    (party, spread)
}
