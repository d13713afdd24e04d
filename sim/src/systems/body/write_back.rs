//! What the solver's results mean for the world: new poses, touches, crushes, and shoves for characters.

use smallvec::SmallVec;

use super::awake::{AwakeSet, BODIES_PER_JOB, Member};
use super::{Body, sleep};
use crate::geometry::narrow::Setting;
use crate::kernels::dynamics::collide::{ContactList, STANDING};
use crate::kernels::dynamics::contact::{Contact, ContactConstraint};
use crate::kernels::dynamics::islands::Islands;
use crate::kernels::dynamics::{Fixture, FixtureKind, RigidBody, limited, reserve};
use crate::math::{Vec3, max, min};
use crate::world::broad::Role;
use crate::world::touches::Touches;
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

/// The fewest contacts that are worth handing to another thread.
const CONTACTS_PER_JOB: usize = 512;

/// What some contacts have come to.
#[derive(Default)]
struct Findings {
    touches: Touches,
    /// Members that stand on something, and members that touch something which is under way.
    grounded: Vec<u32>,
    restless: Vec<u32>,
    /// The bodies of characters, each with the fastest that a body which struck it could send it.
    blows: Vec<(u32, f32)>,
    /// The contacts by which moving obstacles are deep in bodies, each after its body.
    pressed: Vec<(u32, usize)>,
}

/// Buffers for writing a tick back.
#[derive(Default)]
pub(super) struct WriteBack {
    /// One for each job.
    findings: Vec<Findings>,
    /// By character. With no limit, a falling ball would squirt it out sideways, as a wedge does.
    blows: Vec<f32>,
    /// By member.
    grounded: Vec<bool>,
    pressed: Vec<(u32, usize)>,
}

impl Findings {
    /// Reads the contacts of one pair, of which the first has the index `at`.
    #[inline]
    fn read(
        &mut self,
        (contacts, constraints): (&mut [Contact], &mut [ContactConstraint]),
        at: usize,
        awake: &AwakeSet,
        Setting { up, dt, .. }: Setting,
    ) {
        let [ours, theirs] = constraints[0].fixtures.map(|at| &awake.fixtures[at as usize]);
        let (body, mut touching) = (&awake.bodies[ours.body as usize], false);
        for (at, (contact, constraint)) in (at..).zip(contacts.iter_mut().zip(&mut *constraints)) {
            if !(contact.is_finite() && constraint.impulse.is_finite()) {
                (*contact, constraint.impulse) = (Contact::between(ours.id, theirs.id, Vec3::Y), 0.0);
                constraint.end_gap = f32::MAX;
            }
            let gap = constraint.end_gap;
            // For what flies past, the gap at the end is only the least that it could be.
            let is_near =
                if contact.touching { gap < TOUCH.1 } else { gap < TOUCH.0 && constraint.gap < TOUCH.1 };
            let touches = constraint.impulse > 0.0 || is_near;
            let lift = if touches && gap < TOUCH.1 { contact.normal.dot(up) } else { 0.0 };
            if lift > STANDING || lift < -STANDING && theirs.kind == FixtureKind::Body {
                self.grounded.push(if lift > 0.0 { ours.body } else { theirs.body });
            }
            match theirs.kind {
                FixtureKind::Character if constraint.impulse > 0.0 => {
                    let speed = (ours.path.travel.length() + body.radii().swing(ours.path.turn)) / dt;
                    self.blows.push((theirs.body, speed * (1.0 + constraint.restitution) + HEAD_START));
                }
                FixtureKind::Character | FixtureKind::Body => {}
                FixtureKind::Obstacle => {
                    self.restless.extend(
                        (theirs.restless && (theirs.is_moving() || constraint.impulse > 0.0))
                            .then_some(ours.body),
                    );
                    let deep = -min(CRUSHED.0, CRUSHED.1 * body.mass.inner);
                    let held = constraint.gap < 0.25 * deep && awake.members[ours.body as usize].body.crushed;
                    self.pressed.extend(
                        (held || constraint.gap < deep && theirs.is_moving()).then_some((ours.body, at)),
                    );
                }
            }
            touching |= touches;
        }
        contacts.iter_mut().for_each(|contact| contact.touching = touching);
        if touching {
            self.touches.report(ours.id, theirs.id, describe(contacts, constraints, ours, body));
        }
    }
}

impl WriteBack {
    /// Reports the pairs that touch, and notes what that means for each member.
    pub fn read_contacts(&mut self, world: &mut World, awake: &mut AwakeSet, list: &mut ContactList) {
        let count = world.threads.pieces(list.contacts.len(), CONTACTS_PER_JOB);
        self.findings.resize_with(self.findings.len().max(count), Findings::default);
        let first = &mut self.findings[0];
        [&mut first.grounded, &mut first.restless]
            .into_iter()
            .for_each(|it| reserve(it, 4, awake.members.len()));
        reserve(&mut first.blows, 1, awake.members.len());
        // The first job reports straight to the world.
        std::mem::swap(&mut first.touches, &mut world.touches);
        let (mut rest, mut at) = ((&mut list.contacts[..], &mut list.constraints[..]), 0);
        let mut jobs = SmallVec::<[_; 16]>::new();
        for (left, findings) in (1..=count).rev().zip(&mut self.findings) {
            let share = rest.0.len() / left;
            let end = (share.max(1)..rest.0.len()).find(|&end| rest.0[end].pair() != rest.0[end - 1].pair());
            let end = end.unwrap_or(rest.0.len());
            let (contacts, constraints) = (rest.0.split_at_mut(end), rest.1.split_at_mut(end));
            jobs.push((findings, contacts.0, constraints.0, at));
            (rest, at) = ((contacts.1, constraints.1), at + end);
        }
        let setting = super::stages::setting(world);
        world.threads.split(&mut jobs, 1, |jobs| {
            for (findings, contacts, constraints, start) in jobs {
                let mut at = 0;
                for contacts in contacts.chunk_by_mut(|a, b| a.pair() == b.pair()) {
                    let own = at..at + contacts.len();
                    findings.read((contacts, &mut constraints[own.clone()]), *start + at, awake, setting);
                    at = own.end;
                }
            }
        });
        drop(jobs);
        std::mem::swap(&mut self.findings[0].touches, &mut world.touches);
        self.collect(world, awake);
        self.crush(world, awake, list);
    }

    /// Empties the findings of every job.
    fn collect(&mut self, world: &mut World, AwakeSet { members, bodies, .. }: &mut AwakeSet) {
        reserve(&mut self.blows, 1, members.len());
        self.blows.clear();
        self.blows.resize(bodies.len() - members.len(), 0.0);
        reserve(&mut self.grounded, 1, members.len());
        self.grounded.clear();
        self.grounded.resize(members.len(), false);
        self.pressed.clear();
        for it in &mut self.findings {
            world.touches.append(&mut it.touches);
            it.grounded.drain(..).for_each(|at| self.grounded[at as usize] = true);
            it.restless.drain(..).for_each(|at| members[at as usize].restless = true);
            for (body, speed) in it.blows.drain(..) {
                let blow = &mut self.blows[body as usize - members.len()];
                *blow = max(*blow, speed);
            }
            self.pressed.append(&mut it.pressed);
        }
    }

    /// Reports each body that has just been caught between a moving obstacle and something else.
    fn crush(&mut self, world: &mut World, awake: &mut AwakeSet, list: &ContactList) {
        self.pressed.sort_unstable();
        for (index, at) in self.pressed.chunk_by(|a, b| a.0 == b.0).map(|own| own[0]) {
            let member = &mut awake.members[index as usize];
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
            let gained = awake.bodies[body].end.velocity.linear - awake.bodies[body].velocity.linear;
            if gained != Vec3::ZERO {
                (world.rules.hooks.knock)(world, id, limited(gained), self.blows[body - awake.members.len()]);
            }
        }
    }
}

/// A pair's touch: the middle of the nearest points of the manifold that pushed hardest, and the whole impulse.
#[inline(always)]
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
    let reach = constraints[hardest].end_gap + TOUCH.1;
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
pub(super) fn advance(
    world: &World,
    awake: &mut AwakeSet,
    islands: &Islands,
    WriteBack { grounded, pressed, .. }: &WriteBack,
) {
    let (settings, bodies) = (world.content.settings(), &awake.bodies);
    let hold = settings.ticks(REFINED_FOR).clamp(1, u16::MAX.into()) as u16;
    world.threads.split_at_offsets(&mut awake.members, BODIES_PER_JOB, |start, members| {
        for (at, member) in (start..).zip(members) {
            let (rigid, need) = (&bodies[at], islands.list()[islands.of(at as u32) as usize].need);
            member.grounded = grounded[at];
            let Member { body, transform, velocity, .. } = member;
            body.crushed = body.crushed && pressed.binary_search_by_key(&at, |it| it.0 as usize).is_ok();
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
    let geometry = &world.content.geometry;
    world.broad.relocate_all(Role::Body, &world.threads, |proxy| {
        if let Some(member) = awake.index(proxy.id).map(|at| &awake.members[at as usize]) {
            proxy.aabb = geometry.aabb(proxy.collider.shape, &member.transform);
            proxy.transform = member.transform;
            proxy.velocity = member.velocity;
        }
    });
}
