//! Joints over one tick: what they wake, what the solver is given, and what breaks.

use std::collections::BTreeSet;

use super::api::rouse;
use super::{JointState, Joints, Mooring};
use crate::kernels::dynamics::joint::{Freedom, JointConstraint, JointMemory, MainAxis};
use crate::kernels::dynamics::{NO_BODY, limited, reserve, turn_between};
use crate::math::{Quat, Vec3, max};
use crate::systems::body::awake::{AwakeSet, BODIES_PER_JOB};
use crate::systems::body::exclusions::Exclusions;
use crate::systems::body::parts::owner;
use crate::{Detail, EventKind, Object, ObjectId, Parent, Transform, Velocity, World};

/// What ends a tick this far from where its velocity leads has jumped, in metres or radians. Smaller: what a game moves
/// a little at a time carries its load stiffly. Larger: a jump yanks it.
const JUMP: f32 = 0.05;
/// A motor that moves its joint less than this in a tick has stopped, and lets it sleep. Metres or radians.
const STOPPED: f32 = 1e-6;

/// One end of a joint.
#[derive(Clone, Copy)]
struct End {
    transform: Transform,
    /// The free body that it is or is attached to, and its index if that is awake.
    body: Option<ObjectId>,
    index: u32,
    active: bool,
}

impl End {
    #[inline]
    fn awake(awake: &AwakeSet, index: u32) -> Self {
        let member = &awake.members[index as usize];
        Self { transform: member.transform, body: Some(member.id), index, active: true }
    }
}

/// `None` if the object is gone.
#[inline]
fn end(world: &World, awake: &AwakeSet, id: Option<ObjectId>) -> Option<End> {
    let Some(id) = id else {
        return Some(End { transform: Transform::IDENTITY, body: None, index: NO_BODY, active: true });
    };
    if let Some(index) = awake.index(id) {
        return Some(End::awake(awake, index));
    }
    let (active, body) = (world.peek(id, Object::is_active)?, owner(world, id));
    let index = body.and_then(|body| awake.index(body)).unwrap_or(NO_BODY);
    Some(End { transform: world.peek(id, Transform::clone)?, body, index, active })
}

#[inline]
fn ends(world: &World, awake: &AwakeSet, joint: &JointState) -> Option<[End; 2]> {
    Some([end(world, awake, Some(joint.object))?, end(world, awake, joint.other)?])
}

/// The indices of a joint's two objects, if both are awake bodies themselves, as most are.
#[inline]
fn awake_ends(awake: &AwakeSet, joint: &JointState) -> Option<[u32; 2]> {
    Some([awake.index(joint.object)?, awake.index(joint.other?)?])
}

/// Whether both are sleeping bodies themselves.
#[inline]
fn sleeps(awake: &AwakeSet, joint: &JointState) -> bool {
    awake.sleepers.contains(joint.object) && joint.other.is_some_and(|other| awake.sleepers.contains(other))
}

/// The hook for a teleport.
pub(super) fn teleported(world: &mut World, id: ObjectId) {
    let moorings =
        world.resources.get_mut::<Joints>().list.iter_mut().filter_map(|joint| joint.mooring.as_mut());
    moorings.filter(|mooring| mooring.id == id).for_each(|mooring| mooring.jumped = true);
}

/// The joints of one tick.
#[derive(Default)]
pub(in crate::systems::body) struct JointStep {
    pub constraints: Vec<JointConstraint>,
    pub exclusions: Exclusions,
    /// By constraint: its joint's place in the state, and whether it has the two ends the other way round.
    sources: Vec<(u32, bool)>,
}

/// Drops the joints whose objects are gone, and notes which rest. Wakes what a joint has let go of, has taken hold of or
/// is about to pull, and says whether there was any such. `disturbed` is sorted.
fn refresh(world: &mut World, awake: &AwakeSet, list: &mut Vec<JointState>, disturbed: &[ObjectId]) -> bool {
    let (mut woke, mut jumps) = (false, Vec::new());
    list.retain_mut(|joint| {
        let are_alike = awake_ends(awake, joint).is_some() || sleeps(awake, joint);
        if are_alike && !joint.resting && joint.mooring.is_none() {
            return true;
        }
        let found = ends(world, awake, joint);
        let mut wakes = true;
        if let Some(ends @ [ours, theirs]) = found {
            let resting = !(ours.active && theirs.active);
            let moored =
                [Some(joint.object), joint.other].into_iter().zip(ends).find(|(_, end)| end.body.is_none());
            let now = moored.and_then(|(id, End { transform, .. })| {
                Some(Mooring {
                    id: id?,
                    position: transform.position,
                    rotation: transform.rotation,
                    jumped: false,
                })
            });
            let moved = joint.mooring != now;
            match (joint.mooring, now) {
                (Some(was), Some(now)) if was.id == now.id && !resting => {
                    if let Some(start) = moved.then(|| jump(world, &was, &now)).flatten() {
                        jumps.push((joint.id, was, start));
                        joint.mooring = Some(start);
                    }
                }
                _ => joint.mooring = now,
            }
            let sleeps = |end: &End| end.body.is_some() && end.index == NO_BODY && end.active;
            let is_pulled = !resting && (moved || ends.iter().any(|end| end.index != NO_BODY));
            wakes = (std::mem::replace(&mut joint.resting, resting) != resting || is_pulled)
                && ends.iter().any(sleeps);
            if resting {
                joint.memory = JointMemory { position: joint.memory.position, ..JointMemory::default() };
            }
        }
        if wakes {
            rouse(world, joint);
        }
        woke |= wakes;
        found.is_some()
    });
    let mut carried = BTreeSet::new();
    for &(id, was, start) in &jumps {
        let joint = list.iter().find(|joint| joint.id == id).expect("it was just kept");
        let has_jumped = |joint: &JointState| jumps.iter().any(|jump| jump.0 == joint.id);
        let Some(bodies) = assembly(world, list, joint, has_jumped) else { continue };
        // A game that moves the bodies as well has carried them already.
        if bodies.iter().all(|body| disturbed.binary_search(body).is_err() && !carried.contains(body)) {
            bodies.iter().for_each(|&body| carry(world, body, &was, &start));
            carried.extend(bodies);
        }
    }
    woke || !carried.is_empty()
}

/// If a mooring has jumped, where it started this tick from.
fn jump(world: &World, was: &Mooring, now: &Mooring) -> Option<Mooring> {
    let own = || world.peek(now.id, Velocity::clone).unwrap_or_default();
    let Velocity { linear, spin } = world.peek(now.id, |parent: &Parent| parent.achieved).unwrap_or_else(own);
    let rotation = crate::kernels::dynamics::turned(now.rotation, spin * -world.dt());
    let start = Mooring { position: now.position - linear * world.dt(), rotation, ..*now };
    let off = crate::math::max(
        start.position.distance(was.position),
        turn_between(was.rotation, rotation).length(),
    );
    (was.jumped || off > JUMP).then_some(start)
}

/// The bodies that joints connect to one whose mooring has jumped; `None` if something that has not also holds them.
fn assembly(
    world: &World,
    list: &[JointState],
    first: &JointState,
    has_jumped: impl Fn(&JointState) -> bool,
) -> Option<BTreeSet<ObjectId>> {
    let bodies = |joint: &JointState| [Some(joint.object), joint.other].map(|end| owner(world, end?));
    let mut links: Vec<_> = list
        .iter()
        .filter(|joint| !joint.resting)
        .flat_map(|joint| {
            let [a, b] = bodies(joint);
            [(a, b, has_jumped(joint)), (b, a, has_jumped(joint))]
        })
        .collect();
    links.sort_unstable();
    let mut open: Vec<_> = bodies(first).into_iter().flatten().collect();
    let mut found: BTreeSet<_> = open.iter().copied().collect();
    while let Some(body) = open.pop() {
        let from = links.partition_point(|link| link.0 < Some(body));
        for &(_, other, jumped) in links[from..].iter().take_while(|link| link.0 == Some(body)) {
            if other.is_none() && !jumped {
                return None;
            }
            open.extend(other.filter(|&other| found.insert(other)));
        }
    }
    Some(found)
}

/// Moves a body along with a mooring's jump.
fn carry(world: &mut World, body: ObjectId, from: &Mooring, to: &Mooring) {
    let turn =
        if from.rotation == to.rotation { Quat::IDENTITY } else { to.rotation * from.rotation.conjugate() };
    let far = Vec3::splat(crate::limits::COORDINATE);
    if let Some((transform, velocity, look)) =
        world.raw::<(&mut Transform, &mut Velocity, &mut crate::Look)>(body)
    {
        transform.position = (to.position + turn * (transform.position - from.position)).clamp(-far, far);
        transform.rotation = (turn * transform.rotation).normalize();
        *velocity = Velocity { linear: limited(turn * velocity.linear), spin: limited(turn * velocity.spin) };
        look.teleports = look.teleports.wrapping_add(1);
    }
    world.update_proxy(body);
    crate::world::hierarchy::settle_below(world, body);
    world.disturb(body);
}

impl Freedom {
    /// The same, for a joint whose two ends are the other way round.
    fn reversed(self) -> Self {
        if self.main == MainAxis::Distance {
            return self;
        }
        let motor_speed = if self.motor_target.is_some() { self.motor_speed } else { -self.motor_speed };
        let (limits, motor_target) =
            ([-self.limits[1], -self.limits[0]], self.motor_target.map(|target| -target));
        Self { limits, motor_speed, motor_target, rest: -self.rest, ..self }
    }
}

impl JointMemory {
    /// The same for what is read of it; the impulses are only ever used the way round that they were made.
    fn reversed(self, main: MainAxis) -> Self {
        let position = if main == MainAxis::Distance { self.position } else { -self.position };
        Self {
            position: position + 0.0,
            force: Vec3::ZERO - self.force,
            torque: Vec3::ZERO - self.torque,
            ..self
        }
    }
}

impl JointStep {
    /// See [`refresh`].
    pub fn refresh(world: &mut World, awake: &AwakeSet, disturbed: &[ObjectId]) -> bool {
        let mut list = std::mem::take(&mut world.resources.get_mut::<Joints>().list);
        let woke = refresh(world, awake, &mut list, disturbed);
        world.resources.get_mut::<Joints>().list = list;
        woke
    }

    /// Lists the joints that hold an awake body, and the pairs that they keep from colliding.
    pub fn link(&mut self, world: &World, awake: &mut AwakeSet) {
        self.constrain(world, awake);
        self.mark(world, awake);
        world.rules.hooks.exclusions.iter().for_each(|add| add(world, &mut self.exclusions.pairs));
        self.exclusions.ignored.clone_from(&world.broad.ignored);
        self.exclusions.index(awake);
    }

    fn constrain(&mut self, world: &World, awake: &AwakeSet) {
        let list = &world.resources.get::<Joints>().list;
        self.sources.clear();
        if !list.is_empty() {
            reserve(&mut self.constraints, 1, list.len());
            reserve(&mut self.sources, 1, list.len());
        }
        for (at, joint) in (0..).zip(list).filter(|(_, joint)| !(joint.resting || sleeps(awake, joint))) {
            let indices = || Some(ends(world, awake, joint)?.map(|end| end.index));
            let found = awake_ends(awake, joint).or_else(indices);
            self.sources.extend(found.filter(|[a, b]| a != b).map(|[first, _]| (at, first == NO_BODY)));
        }
        let Some(first) = self.sources.first() else { return self.constraints.clear() };
        let make = |&(at, reversed): &(u32, bool), constraint: &mut JointConstraint| {
            let joint = &list[at as usize];
            *constraint = match awake_ends(awake, joint) {
                Some([a, b]) => constraint_of(
                    joint,
                    [End::awake(awake, a), End::awake(awake, b)],
                    false,
                    awake,
                    world.dt(),
                ),
                None => any_constraint(world, awake, joint, reversed),
            };
        };
        self.constraints
            .resize(self.sources.len(), any_constraint(world, awake, &list[first.0 as usize], first.1));
        world.threads.split_both(
            &mut self.constraints,
            &mut self.sources,
            BODIES_PER_JOB,
            |_, constraints, sources| {
                constraints
                    .iter_mut()
                    .zip(&*sources)
                    .for_each(|(constraint, source)| make(source, constraint));
            },
        );
    }

    /// Tells the bodies that they are jointed, and lists those that are not to collide.
    fn mark(&mut self, world: &World, awake: &mut AwakeSet) {
        let list = &world.resources.get::<Joints>().list;
        self.exclusions.pairs.clear();
        self.exclusions.pairs.reserve(list.len());
        for (&(at, _), &JointConstraint { bodies, velocity, .. }) in
            self.sources.iter().zip(&self.constraints)
        {
            let mut are_solid = true;
            for index in bodies.into_iter().filter(|&index| index != NO_BODY).map(|index| index as usize) {
                awake.bodies[index].jointed = true;
                if velocity != Velocity::default() {
                    awake.members[index].restless = true;
                }
                are_solid &= awake.bodies[index].is_solid(&awake.fixtures[index]);
            }
            let joint = &list[at as usize];
            if let (true, Some(other), false) = (are_solid, joint.other, joint.settings.collide) {
                let root = |id| if awake.index(id).is_some() { id } else { owner(world, id).unwrap_or(id) };
                self.exclusions.pairs.push((root(joint.object), root(other)));
            }
        }
    }

    /// Keeps what the solver came to, and breaks the joints that bore too much.
    pub fn store(&self, world: &mut World, awake: &mut AwakeSet) {
        let mut list = std::mem::take(&mut world.resources.get_mut::<Joints>().list);
        let mut broken = smallvec::SmallVec::<[_; 8]>::new();
        for (&(at, reversed), JointConstraint { bodies, freedom, memory, .. }) in
            self.sources.iter().zip(&self.constraints)
        {
            let joint = &mut list[at as usize];
            let sum = memory.impulses.as_flattened().iter().sum::<f32>()
                + memory.position
                + (memory.force + memory.torque).length_squared();
            let mut memory = if !sum.is_finite() {
                JointMemory::default()
            } else if reversed {
                memory.reversed(freedom.main)
            } else {
                *memory
            };
            let runs = (memory.position - joint.memory.position).abs() > STOPPED
                || freedom.swing.is_some() && freedom.motor_target.is_none();
            // Bodies that were stopped on their way have not made all the turns that the solver counted.
            let lost = bodies.map(|at| awake.bodies.get(at as usize).map_or(0.0, |body| body.end.lost));
            if freedom.main == MainAxis::Twist && lost != [0.0; 2] {
                memory.position += (joint.memory.position - memory.position) * max(lost[0], lost[1]);
            }
            let past = |load: Vec3, limit: Option<f32>| limit.is_some_and(|limit| load.length() > limit);
            let breaks = past(memory.force, joint.settings.break_force)
                || past(memory.torque, joint.settings.break_torque);
            if breaks || runs && freedom.motor_force > 0.0 && freedom.motor_speed != 0.0 {
                bodies.iter().for_each(|&at| {
                    awake.members.get_mut(at as usize).into_iter().for_each(|it| it.restless = true)
                });
            }
            joint.memory = JointMemory { held: memory.held.saturating_sub(1), ..memory };
            if let Some(mooring) = &mut joint.mooring
                && let Some(Transform { position, rotation, .. }) = world.peek(mooring.id, Transform::clone)
            {
                (mooring.position, mooring.rotation) = (position, rotation);
            }
            if breaks {
                world.events.push(EventKind::Break, joint.object, joint.other).with(Detail::Joint(joint.id));
                broken.push(joint.id);
            }
        }
        if !broken.is_empty() {
            list.retain(|joint| broken.binary_search(&joint.id).is_err());
        }
        world.resources.get_mut::<Joints>().list = list;
    }
}

/// The constraint of a joint with any ends.
#[inline(never)]
fn any_constraint(world: &World, awake: &AwakeSet, joint: &JointState, reversed: bool) -> JointConstraint {
    constraint_of(joint, ends(world, awake, joint).expect("it was just listed"), reversed, awake, world.dt())
}

/// One end of a joint at the start of the tick: its body, its centre, the way from there to the anchor, and its frame.
/// A mooring also sets `velocity`.
#[inline(always)]
fn measure(
    joint: &JointState,
    side: usize,
    &End { mut transform, index, body, .. }: &End,
    awake: &AwakeSet,
    dt: f32,
    velocity: &mut Velocity,
) -> (u32, Vec3, Vec3, Quat) {
    if let (None, Some(Mooring { position, rotation, .. })) = (body, joint.mooring) {
        let (travel, turn) = (transform.position - position, turn_between(rotation, transform.rotation));
        *velocity = Velocity { linear: limited(travel / dt), spin: limited(turn / dt) };
        (transform.position, transform.rotation) = (position, rotation);
    }
    let center = awake.bodies.get(index as usize).map_or(transform.position, |body| body.center);
    let anchor = transform.rotation * (joint.anchors[side] * transform.scale) + (transform.position - center);
    (index, center, anchor, transform.rotation * joint.frames[side])
}

/// A joint as the solver wants it: with an awake body first.
#[inline(always)]
fn constraint_of(
    joint: &JointState,
    ends: [End; 2],
    reversed: bool,
    awake: &AwakeSet,
    dt: f32,
) -> JointConstraint {
    let mut velocity = Velocity::default();
    let [first, second] = [usize::from(reversed), usize::from(!reversed)];
    let a = measure(joint, first, &ends[first], awake, dt, &mut velocity);
    let (mut b, freedom) = (measure(joint, second, &ends[second], awake, dt, &mut velocity), joint.freedom());
    // The world's anchor may be far from its origin, and is measured more finely from the body.
    if b.0 == NO_BODY && velocity == Velocity::default() {
        (b.1, b.2) = (b.1 + b.2, Vec3::ZERO);
    }
    JointConstraint {
        bodies: [a.0, b.0],
        velocity,
        offset: a.1 - b.1,
        anchors: [a.2, b.2],
        frames: [a.3, b.3],
        freedom: if reversed { freedom.reversed() } else { freedom },
        memory: if reversed { joint.memory.reversed(freedom.main) } else { joint.memory },
    }
}
