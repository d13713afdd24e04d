//! The awake set: the bodies that take part in a tick, as the dynamics kernel wants them.

use super::{Body, SleepingSet, parts};
use crate::base::id::IdTable;
use crate::geometry::MassProperties;
use crate::kernels::dynamics::{Fixture, FixtureKind, RigidBody, limited, reserve};
use crate::math::Vec3;
use crate::scene::ragdoll::Limp;
use crate::world::broad::{Colliders, Proxy};
use crate::{Collider, Layers, Object, ObjectId, Parent, Transform, Velocity, World};

/// The fewest bodies that are worth handing to another thread.
pub(super) const BODIES_PER_JOB: usize = 256;

/// The share of its size on which a corner spins, for each unit of rolling resistance. Smaller: a box spins on one for minutes.
const BLUNTNESS: f32 = 0.25;

/// An awake body. It has the rigid body and the fixture of the same index.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub id: ObjectId,
    /// Its components, as they were at the start of the tick, and then as they are to be.
    pub body: Body,
    pub transform: Transform,
    pub velocity: Velocity,
    /// If it has none, a stand-in.
    collider: Collider,
    has_collider: bool,
    ghost: bool,
    pub grounded: bool,
    /// Whether something that is under way touches it or pulls at it, so that it must stay awake.
    pub restless: bool,
    /// Once the tick is solved, that of its fastest point.
    pub speed: f32,
}

impl Member {
    fn blank(id: ObjectId) -> Self {
        let (body, transform, velocity) = Default::default();
        Self {
            id,
            body,
            transform,
            velocity,
            collider: parts::stand_in(),
            has_collider: false,
            ghost: false,
            grounded: false,
            restless: false,
            speed: 0.0,
        }
    }

    /// Starts a tick, in place.
    #[inline(always)]
    fn read(&mut self, (id, body, object, transform, velocity, collider): Parts<'_>) {
        (self.id, self.ghost, self.grounded, self.restless, self.speed) =
            (*id, object.ghost, object.grounded, false, 0.0);
        self.body = *body;
        self.transform = *transform;
        self.velocity = *velocity;
        self.collider = *collider.unwrap_or(&parts::stand_in());
        self.has_collider = collider.is_some();
    }

    #[inline(always)]
    fn substance(&self, colliders: &Colliders<'_>, attached: &[&Proxy]) -> (Collider, MassProperties) {
        parts::substance(colliders, (&self.body, &self.transform, Some(&self.collider)), attached)
    }

    /// One with no collider may not, since a game's writes to it would go unnoticed.
    pub fn may_sleep(&self) -> bool {
        self.body.sleep && self.has_collider
    }
}

#[derive(Default)]
pub(super) struct AwakeSet {
    /// In id order.
    pub members: Vec<Member>,
    /// The members', and then those of the characters that they may touch.
    pub bodies: Vec<RigidBody>,
    /// The members' own, those that are attached to them, and then the others. One of those may be here once for each
    /// of its pairs.
    pub fixtures: Vec<Fixture>,
    /// How many of the fixtures are of members.
    pub owned: usize,
    /// How many of those are solids of the broad phase.
    pub solids: usize,
    /// The members' ids, which are cheaper to sort than they are.
    ids: Vec<ObjectId>,
    /// A member's id and index.
    slots: IdTable<(Option<ObjectId>, u32)>,
    /// The free bodies that are enabled and asleep.
    pub sleepers: SleepingSet,
}

type Parts<'a> = (&'a ObjectId, &'a Body, &'a Object, &'a Transform, &'a Velocity, Option<&'a Collider>);
/// Of the bodies that move by themselves.
type Free<Q> = hecs::Without<
    hecs::With<Q, (&'static Transform, &'static Velocity)>,
    hecs::Or<&'static Parent, &'static Limp>,
>;

impl AwakeSet {
    pub fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.members, 1, bodies);
        reserve(&mut self.ids, 1, bodies);
        reserve(&mut self.bodies, 2, bodies);
        reserve(&mut self.fixtures, 4, bodies);
    }

    /// The index of an awake body.
    #[inline]
    pub fn index(&self, id: ObjectId) -> Option<u32> {
        self.slots.get(id).filter(|slot| slot.0 == Some(id)).map(|slot| slot.1)
    }

    /// Lists the members afresh. `disturbed` is sorted.
    pub fn list(&mut self, world: &mut World, disturbed: &[ObjectId]) {
        self.ids.iter().for_each(|&id| self.slots.slot(id).0 = None);
        self.sleepers.clear();
        self.ids.clear();
        for (&id, body, object) in world.ecs.query_mut::<Free<(&ObjectId, &Body, &Object)>>() {
            // Room for a sleeper too, so that its waking allocates nothing.
            self.slots.slot(id);
            self.sleepers.note(id, body.asleep && object.is_active());
            self.ids.extend((!body.asleep && object.is_active()).then_some(id));
        }
        self.ids.sort_unstable();
        (0..).zip(&self.ids).for_each(|(at, &id)| *self.slots.slot(id) = (Some(id), at));
        self.members.truncate(self.ids.len());
        self.members.extend(self.ids[self.members.len()..].iter().map(|&id| Member::blank(id)));
        for parts in world.ecs.query_mut::<Free<Parts<'_>>>() {
            let Some(at) = self.index(*parts.0) else { continue };
            self.members[at as usize].read(parts);
        }

        let (world, colliders) = (&*world, world.colliders());
        self.bodies.truncate(self.members.len());
        self.fixtures.truncate(self.members.len());
        self.owned = self.members.len();
        let Some(first) = self.members.first() else { return };
        let (body, fixture) = enrol_rarely(world, &colliders, 0, first, &[]);
        self.bodies.resize(self.members.len(), body);
        self.fixtures.resize(self.members.len(), fixture);
        let members = &self.members;
        world.threads.split_both(
            &mut self.bodies,
            &mut self.fixtures,
            BODIES_PER_JOB,
            |start, bodies, fixtures| {
                // Two short loops overlap their divisions and roots better than one long one.
                for ((body, fixture), member) in bodies.iter_mut().zip(&mut *fixtures).zip(&members[start..])
                {
                    (fixture.collider, body.mass) = member.substance(&colliders, &[]);
                }
                for (at, (body, fixture)) in (start..).zip(bodies.iter_mut().zip(fixtures)) {
                    *fixture = enrol(world, &colliders, at as u32, &members[at], fixture.collider, body);
                    fixture.changed =
                        members[at].body.attached > 0 || disturbed.binary_search(&fixture.id).is_ok();
                }
            },
        );
        if world.directory.has_links() {
            (0..self.members.len()).for_each(|at| self.attach(world, &colliders, at, disturbed));
        }
        self.owned = self.fixtures.len();
        self.solids = self.owned - self.members.iter().filter(|it| it.ghost || !it.has_collider).count();
    }

    /// Makes the solids that are attached to a member parts of it.
    fn attach(&mut self, world: &World, colliders: &Colliders<'_>, at: usize, disturbed: &[ObjectId]) {
        let member = &mut self.members[at];
        let attached = parts::attached(world, colliders, member.id);
        if attached.is_empty() {
            return;
        }
        let (mut body, mut own) = enrol_rarely(world, colliders, at as u32, member, &attached);
        // So far in this tick, a part has moved only against its body.
        member.restless = attached.iter().any(|part| part.velocity != Velocity::default());
        own.changed = member.restless
            || usize::from(member.body.attached) != attached.len()
            || attached
                .iter()
                .map(|part| part.id)
                .chain([own.id])
                .any(|id| disturbed.binary_search(&id).is_ok());
        body.attached = self.fixtures.len() as u32..(self.fixtures.len() + attached.len()) as u32;
        let part = |&&Proxy { id, collider, transform, aabb, .. }: &&Proxy| Fixture {
            id,
            collider,
            transform,
            aabb,
            ..own
        };
        self.fixtures.extend(attached.iter().map(part));
        (self.bodies[at], self.fixtures[at]) = (body, own);
    }
}

#[inline(never)]
fn enrol_rarely(
    world: &World,
    colliders: &Colliders<'_>,
    index: u32,
    member: &Member,
    attached: &[&Proxy],
) -> (RigidBody, Fixture) {
    let (collider, mass) = member.substance(colliders, attached);
    let mut body = RigidBody::new(mass, 0.0, &member.transform);
    let fixture = enrol(world, colliders, index, member, collider, &mut body);
    (body, fixture)
}

/// Describes an awake body, of which `rigid` has the mass properties already. It is inlined so that it writes in place.
#[inline(always)]
fn enrol(
    world: &World,
    colliders: &Colliders<'_>,
    index: u32,
    member: &Member,
    mut collider: Collider,
    rigid: &mut RigidBody,
) -> Fixture {
    let Member { id, body, transform, velocity, .. } = member;
    let mass = rigid.mass;
    if member.ghost {
        collider.collides_with = Layers::NONE;
    }
    let (inverse_mass, (moves, turns)) = (1.0 / body.mass, body.freedom());
    let known = colliders.get(*id).filter(|proxy| proxy.collider.shape == collider.shape);
    let aabb = known.map_or_else(|| colliders.geometry.aabb(collider.shape, transform), |proxy| proxy.aabb);
    debug_assert!(
        known.is_none_or(|proxy| proxy.transform == *transform),
        "what moves a body updates its proxy"
    );
    let up = world.content.settings().gravity.abs();
    *rigid = RigidBody {
        moves,
        turns,
        velocity: Velocity { linear: velocity.linear * moves, spin: velocity.spin * turns },
        damping: body.damping,
        half_height: crate::math::max(0.5 * aabb.size()[up.max_position()], mass.inner),
        refinement: body.refinement,
        ..RigidBody::new(mass, inverse_mass, transform)
    };
    rigid.acceleration.linear = limited(body.fall(&world.content) + body.force * inverse_mass) * moves;
    if body.torque != Vec3::ZERO {
        rigid.acceleration.spin = limited(rigid.inverse_inertia(transform.rotation) * body.torque);
    }
    let path = rigid.free_path(world.dt(), member.grounded && body.force == Vec3::ZERO);
    let radii = rigid.radii();
    Fixture {
        id: *id,
        kind: FixtureKind::Body,
        body: index,
        changed: false,
        restless: false,
        path,
        swing: radii.swing(path.turn),
        turning: path.turn.length() * radii.outer,
        acceleration: rigid.acceleration.linear,
        inverse_mass,
        radii: Some(radii),
        rolling: body.rolling_resistance * mass.roundness,
        bluntness: if mass.relief > 0.0 && !mass.lathed {
            body.rolling_resistance * mass.outer * BLUNTNESS
        } else {
            0.0
        },
        collider,
        transform: *transform,
        aabb,
    }
}
