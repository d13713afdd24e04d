//! What the solver's results mean for the world: new poses, touches, crushes, and shoves for characters.

use super::awake::{AwakeSet, BODIES_PER_JOB, Member};
use super::{Body, sleep};
use crate::kernels::dynamics::collide::{ContactList, STANDING};
use crate::kernels::dynamics::contact::{Contact, ContactConstraint};
use crate::kernels::dynamics::islands::Islands;
use crate::kernels::dynamics::{Fixture, FixtureKind, RigidBody, limited, reserve};
use crate::math::{Vec3, max, min};
use crate::{Detail, EventKind, Object, ObjectId, Transform, Velocity, World};

/// A touch begins under the first gap, or with any impulse, and ends over the second, in metres. Closer
/// together: a body that rocks reports a contact each time.
const TOUCH: (f32, f32) = (0.001, 0.008);
/// How much faster than a body a character may be sent, in metres a second. Smaller: one that is pushed along sinks
/// into what pushes it.
const HEAD_START: f32 = 1.5;
/// An obstacle that has moved this far into a body which cannot give way crushes it: metres, and at most this share of
/// its inner radius. Smaller: a hard shove along the floor counts.
const CRUSHED: (f32, f32) = (0.02, 0.6);
/// For how long an island keeps substeps that it no longer needs, in seconds. Shorter: a stack breathes as they come and go.
const REFINED_FOR: f32 = 0.5;

/// Buffers for writing a tick back.
#[derive(Default)]
pub(super) struct WriteBack {
    /// By character: the fastest that a body which strikes it could send it. A falling ball would otherwise squirt it
    /// out sideways, as a wedge does.
    blows: Vec<f32>,
    /// The contacts by which moving obstacles are deep in bodies, each after its body.
    pressed: Vec<(u32, usize)>,
}

impl WriteBack {
    /// Reports the pairs that touch, and notes what that means for each member.
    pub fn read_contacts(&mut self, world: &mut World, awake: &mut AwakeSet, list: &mut ContactList) {
        let AwakeSet { members, bodies, fixtures, .. } = awake;
        members.iter_mut().for_each(|member| member.grounded = false);
        reserve(&mut self.blows, 1, members.len());
        self.blows.clear();
        self.blows.resize(bodies.len() - members.len(), 0.0);
        self.pressed.clear();
        let (up, dt, mut at) = (-world.content.settings().gravity.normalize_or_zero(), world.dt(), 0);
        for contacts in list.contacts.chunk_by_mut(|a, b| a.pair() == b.pair()) {
            let constraints = &mut list.constraints[at..at + contacts.len()];
            let [ours, theirs] = constraints[0].fixtures.map(|at| &fixtures[at as usize]);
            let (body, mut touching) = (&bodies[ours.body as usize], false);
            for (contact, constraint) in contacts.iter_mut().zip(&mut *constraints) {
                if !(contact.is_finite() && constraint.impulse.is_finite()) {
                    (*contact, constraint.impulse) = (Contact::between(ours.id, theirs.id, Vec3::Y), 0.0);
                }
                let gap = contact.separation();
                // For what flies past, the gap at the end is only the least that it could be.
                let is_near =
                    if contact.touching { gap < TOUCH.1 } else { gap < TOUCH.0 && constraint.gap < TOUCH.1 };
                let touches = constraint.impulse > 0.0 || is_near;
                let lift = if touches && gap < TOUCH.1 { contact.normal.dot(up) } else { 0.0 };
                members[ours.body as usize].grounded |= lift > STANDING;
                match theirs.kind {
                    FixtureKind::Body => members[theirs.body as usize].grounded |= lift < -STANDING,
                    FixtureKind::Character if constraint.impulse > 0.0 => {
                        let speed = (ours.path.travel.length() + body.radii().swing(ours.path.turn)) / dt;
                        let blow = &mut self.blows[theirs.body as usize - members.len()];
                        *blow = max(*blow, speed * (1.0 + constraint.restitution) + HEAD_START);
                    }
                    FixtureKind::Character => {}
                    FixtureKind::Obstacle => {
                        members[ours.body as usize].restless |= theirs.restless;
                        let deep = -min(CRUSHED.0, CRUSHED.1 * body.mass.inner);
                        let held = members[ours.body as usize].body.crushed && constraint.gap < 0.25 * deep;
                        self.pressed.extend(
                            (held || theirs.is_moving() && constraint.gap < deep).then_some((ours.body, at)),
                        );
                    }
                }
                (touching, at) = (touching || touches, at + 1);
            }
            contacts.iter_mut().for_each(|contact| contact.touching = touching);
            if touching {
                world.touches.report(ours.id, theirs.id, describe(contacts, constraints, ours, body));
            }
        }
        self.crush(world, awake, list);
    }

    /// Reports each body that has just been caught between a moving obstacle and something else.
    fn crush(&mut self, world: &mut World, awake: &mut AwakeSet, list: &ContactList) {
        self.pressed.sort_unstable();
        let mut pressed = self.pressed.chunk_by(|a, b| a.0 == b.0).peekable();
        for (index, member) in (0..).zip(&mut awake.members) {
            let Some(&[(_, at), ..]) = pressed.next_if(|it| it[0].0 == index) else {
                member.body.crushed = false;
                continue;
            };
            let (contact, constraint) = (&list.contacts[at], &list.constraints[at]);
            let opposes = |(other, it): (&Contact, &ContactConstraint)| {
                let side = if it.bodies[0] == index { 1.0 } else { -1.0 };
                it.bodies.contains(&index)
                    && it.impulse > 0.0
                    && side * other.normal.dot(contact.normal) < -0.5
            };
            if !member.body.crushed && list.contacts.iter().zip(&list.constraints).any(opposes) {
                member.body.crushed = true;
                let ours = &awake.fixtures[constraint.fixtures[0] as usize];
                let touch = describe(&[*contact], &[*constraint], ours, &awake.bodies[index as usize]);
                world.events.push(EventKind::Crush, member.id, contact.other).with(Detail::Contact(touch));
            }
        }
    }

    /// Gives each character the speed that bodies have knocked it by.
    pub fn shove(&self, world: &mut World, awake: &AwakeSet, characters: &[(ObjectId, u32)]) {
        for &(id, fixture) in characters {
            let body = awake.fixtures[fixture as usize].body as usize;
            let gained = awake.bodies[body].end.velocity.linear;
            if gained != Vec3::ZERO {
                (world.rules.hooks.knock)(world, id, limited(gained), self.blows[body - awake.members.len()]);
            }
        }
    }
}

/// A pair's touch: the middle of the nearest points of the manifold that pushed hardest, and the whole impulse.
#[inline]
fn describe(
    contacts: &[Contact],
    constraints: &[ContactConstraint],
    ours: &Fixture,
    body: &RigidBody,
) -> crate::Contact {
    let harder =
        |best: usize, at: usize| if constraints[at].impulse > constraints[best].impulse { at } else { best };
    let hardest = (1..constraints.len()).fold(0, harder);
    let (contact, time) = (&contacts[hardest], constraints[hardest].time);
    let reach = contact.separation() + TOUCH.1;
    let nearest = contact.points().iter().filter(|point| point.separation <= reach);
    let (sum, count) =
        nearest.fold((Vec3::ZERO, 0.0), |(sum, count), point| (sum + point.anchor, count + 1.0));
    // One that has bounced is well on its way back by the end of the tick.
    let point = body.center
        + if reach > 2.0 * TOUCH.1 && time < 1.0 { ours.path.travel * time } else { body.end.shift }
        + sum / max(count, 1.0);
    let impulse = constraints.iter().map(|it| it.impulse).sum();
    crate::Contact::new(if point.is_finite() { point } else { Vec3::ZERO }, contact.normal, impulse)
        .of_parts(contact.parts())
}

/// Brings each member's copy of its components to the end of the tick.
pub(super) fn advance(world: &World, awake: &mut AwakeSet, islands: &Islands) {
    let (settings, bodies) = (world.content.settings(), &awake.bodies);
    let hold = settings.ticks(REFINED_FOR).clamp(1, u16::MAX.into()) as u16;
    world.threads.split_at_offsets(&mut awake.members, BODIES_PER_JOB, |start, members| {
        for (at, member) in (start..).zip(members) {
            let (rigid, need) = (&bodies[at], islands.list()[islands.of(at as u32) as usize].need);
            let Member { body, transform, velocity, .. } = member;
            transform.position += rigid.end.shift;
            if rigid.mass.center != Vec3::ZERO {
                transform.position +=
                    rigid.rotation * rigid.mass.center - rigid.end.rotation * rigid.mass.center;
            }
            (transform.rotation, *velocity) = (rigid.end.rotation, rigid.end.velocity);
            (body.force, body.torque) = (Vec3::ZERO, Vec3::ZERO);
            body.attached = rigid.attached.len().min(u16::MAX.into()) as u16;
            body.refined_for = body.refined_for.saturating_sub(1);
            if need >= body.refinement || body.refined_for == 0 {
                (body.refinement, body.refined_for) = (need, if need > 1 { hold } else { 0 });
            }
            sleep::watch(member, rigid, settings.dt());
        }
    });
}

/// Writes the members to the world, and tells the broad phase where they ended.
pub(super) fn publish(world: &mut World, awake: &AwakeSet) {
    type Parts<'a> = (&'a ObjectId, &'a mut Body, &'a mut Object, &'a mut Transform, &'a mut Velocity);
    for (&id, body, object, transform, velocity) in world.ecs.query_mut::<Parts<'_>>() {
        if let Some(member) = awake.index(id).map(|at| &awake.members[at as usize]) {
            (*body, object.grounded, *transform, *velocity) =
                (member.body, member.grounded, member.transform, member.velocity);
        }
    }
    let moved = awake.members.iter().map(|member| (member.id, member.transform, member.velocity));
    world.broad.relocate(&world.content.geometry, moved);
}
