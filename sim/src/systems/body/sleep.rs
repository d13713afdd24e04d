//! Sleep, and the state that bodies share.
//!
//! Bodies that have contacts or joints with each other form an island, and sleep and wake together. A sleeping island's
//! contacts are put aside with their impulses, so that a stack wakes bearing its own weight. Nothing looks at
//! a sleeper again until it is written to, pushed or touched, or what it rests on changes.

use serde::{Deserialize, Serialize};

use super::awake::{AwakeSet, Member};
use super::obstacles::{self, is_driven};
use super::parts::owner;
use super::{Body, stages};
use crate::geometry::narrow::{MARGIN, Radii};
use crate::kernels::dynamics::collide::ContactList;
use crate::kernels::dynamics::contact::{Contact, ContactConstraint, MAX_POINTS};
use crate::kernels::dynamics::islands::Islands;
use crate::kernels::dynamics::joint::JointConstraint;
use crate::kernels::dynamics::near::NearPair;
use crate::kernels::dynamics::{Fixture, RigidBody, reserve};
use crate::math::{Vec3, max, min};
use crate::scene::check::{Checked, Invalid};
use crate::world::broad::{Proxy, Role, Want};
use crate::{ObjectId, Transform, Velocity, World};

/// The speed of its fastest point under which a body is still, in metres a second, and at most this many times
/// its own radius. Larger: things freeze as they start to tip. Smaller: piles never sleep.
const STILL: (f32, f32) = (0.02, 0.2);
/// A body that trembles is as good as still while no point of it strays farther than this: metres, and at most this
/// share of its radius. Larger: a small swing is cut short.
const TREMOR: (f32, f32) = (0.02, 0.3);
/// For how long it must stay so near, in seconds. Shorter: what slides very slowly is stopped.
const LINGERING: f32 = 2.0;
/// For how long every body of an island must be still, in seconds. Shorter: a swing sleeps at its turn.
const PATIENCE: f32 = 0.5;
/// A body that has lingered for this long, in seconds, wakes only the sleepers that it presses on. Longer: two that are
/// barely in reach of each other take turns to sleep.
const SETTLING: f32 = 0.4;
/// The speed under which an island that rests on nothing sleeps, in metres a second. Larger: a slow drift
/// through space stops dead.
const ADRIFT: f32 = 1e-3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sleeper {
    /// A body, or a solid that is attached to one.
    body: ObjectId,
    /// The least id among its bodies.
    island: ObjectId,
}

/// Something that can move by itself and that a sleeper touches, as it was then.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Support {
    id: ObjectId,
    transform: Transform,
}

/// What bodies carry from tick to tick besides their components.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Bodies {
    /// The contacts of awake bodies and of sleeping ones, each sorted by pair.
    pub awake: Vec<Contact>,
    asleep: Vec<Contact>,
    /// Of the awake pairs, sorted.
    #[serde(default)]
    pub near: Vec<NearPair>,
    /// Sorted by body.
    sleepers: Vec<Sleeper>,
    /// What sleepers touch or did, so that a change to anything else needs no search of their contacts: the
    /// static objects, and the rest. Each is sorted by id.
    floors: Vec<ObjectId>,
    supports: Vec<Support>,
    /// Objects that were changed from outside since the last step.
    pub disturbed: Vec<ObjectId>,
    /// Sleepers that were pushed since then.
    pub stirred: Vec<ObjectId>,
}

reusing_clone!(Bodies { awake, asleep, near, sleepers, floors, supports, disturbed, stirred });

impl Bodies {
    pub fn check(&self) -> Checked {
        for (key, contacts) in [("awake", &self.awake), ("asleep", &self.asleep)] {
            if !contacts.is_sorted_by_key(Contact::pair)
                || contacts.iter().any(|it| usize::from(it.count) > MAX_POINTS)
            {
                return Err(Invalid::new(key, "has contacts that are out of order or have over four points"));
            }
        }
        if self.sleepers.is_sorted_by_key(|it| it.body)
            && self.near.is_sorted_by_key(|it| it.pair)
            && self.floors.is_sorted()
            && self.supports.is_sorted_by_key(|it| it.id)
        {
            return Ok(());
        }
        Err(Invalid::new("sleepers", "are out of order"))
    }

    pub fn sleeping(&self) -> usize {
        self.sleepers.len()
    }

    pub fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.awake, 4, bodies);
        reserve(&mut self.asleep, 4, bodies);
        reserve(&mut self.near, 4, bodies);
        reserve(&mut self.sleepers, 1, bodies);
        reserve(&mut self.supports, 1, bodies);
        for ids in [&mut self.floors, &mut self.disturbed, &mut self.stirred] {
            reserve(ids, 1, bodies);
        }
    }

    pub fn island_of(&self, body: ObjectId) -> Option<ObjectId> {
        self.sleepers.binary_search_by_key(&body, |it| it.body).ok().map(|at| self.sleepers[at].island)
    }
}

/// A collider was just spawned, despawned, disabled, or changed by a game. That wakes it now, and at the next
/// step whatever touched it or is now in its way.
pub(super) fn disturb(world: &mut World, id: ObjectId) {
    world.raw::<&mut Body>(id).into_iter().for_each(Body::rouse);
    let state = world.resources.get_mut::<Bodies>();
    if !(state.awake.is_empty() && state.sleepers.is_empty()) && state.disturbed.last() != Some(&id) {
        state.disturbed.push(id);
    }
}

pub(super) fn is_asleep(world: &World, id: ObjectId) -> bool {
    world.peek(id, Body::is_asleep) == Some(true)
}

/// Notes whether a member has been still over this tick.
#[inline]
pub(super) fn watch(member: &mut Member, rigid: &RigidBody, dt: f32) {
    let (end, outer) = (&rigid.end, rigid.mass.outer);
    let speed = |linear: Vec3, spin: Vec3| linear.length() + spin.length() * outer;
    member.speed = max(speed(end.velocity.linear, end.velocity.spin), speed(end.shift, end.turn) / dt);
    let (may, body) = (member.may_sleep() && !member.restless, &mut member.body);
    body.still =
        if may && member.speed < min(STILL.0, STILL.1 * outer) { body.still.saturating_add(1) } else { 0 };
    // Each spell is judged by itself, or in a large heap some body's creep would always have just added up.
    let is_over = body.lingered % ((LINGERING / dt) as u16).max(2) == 0;
    let before = if is_over { [Vec3::ZERO; 2] } else { body.drift };
    let drift = [before[0] + end.shift, before[1] + end.turn];
    (body.lingered, body.drift) = match may && speed(drift[0], drift[1]) < min(TREMOR.0, TREMOR.1 * outer) {
        true => (body.lingered.saturating_add(1), drift),
        false => (0, [Vec3::ZERO; 2]),
    };
}

/// Buffers for waking and putting to sleep.
#[derive(Default)]
pub(super) struct Sleep {
    /// What was changed from outside before this step, sorted.
    pub disturbed: Vec<ObjectId>,
    /// Islands that are to wake.
    rousing: Vec<ObjectId>,
    /// Bodies, and then supports, in order.
    ids: Vec<ObjectId>,
    moving: Vec<Contact>,
    probe: ContactList,
    /// By island.
    verdicts: Vec<Verdict>,
}

#[derive(Clone, Copy, Default)]
struct Verdict {
    /// Some body has not been still for long enough.
    lively: bool,
    drifts: bool,
    anchored: bool,
}

/// Moves the contacts of `bodies` from one list to another, through `buffer`. All three lists are sorted.
fn transfer(from: &mut Vec<Contact>, to: &mut Vec<Contact>, buffer: &mut Vec<Contact>, bodies: &[ObjectId]) {
    buffer.clear();
    let (mut kept, mut seen) = (0, 0);
    for &body in bodies {
        let start = seen + from[seen..].partition_point(|contact| contact.body < body);
        let count = from[start..].iter().take_while(|contact| contact.body == body).count();
        buffer.extend_from_slice(&from[start..start + count]);
        if kept != seen {
            from.copy_within(seen..start, kept);
        }
        (kept, seen) = (kept + start - seen, start + count);
    }
    from.drain(kept..seen);
    // Merged from the back, so that nothing before the first newcomer moves.
    let mut end = to.len();
    to.extend_from_slice(buffer);
    for (before, contact) in buffer.iter().enumerate().rev() {
        let at = to[..end].partition_point(|other| other.pair() <= contact.pair());
        to.copy_within(at..end, at + before + 1);
        (to[at + before], end) = (*contact, at);
    }
}

impl Sleep {
    pub fn make_room(&mut self, bodies: usize) {
        for ids in [&mut self.disturbed, &mut self.rousing, &mut self.ids] {
            reserve(ids, 1, bodies);
        }
        reserve(&mut self.moving, 1, bodies);
        reserve(&mut self.verdicts, 1, bodies);
    }

    /// Wakes the islands that were changed or pushed, that lost a support, or that something has moved into.
    pub fn wake_disturbed(&mut self, world: &mut World) {
        let mut state = std::mem::take(world.resources.get_mut::<Bodies>());
        state.disturbed.sort_unstable();
        state.disturbed.dedup();
        self.disturbed.clone_from(&state.disturbed);
        if !state.sleepers.is_empty() {
            self.find_disturbed(world, &mut state);
        }
        state.stirred.clear();
        *world.resources.get_mut::<Bodies>() = state;
        self.wake(world);
    }

    fn find_disturbed(&mut self, world: &World, state: &mut Bodies) {
        let colliders = world.colliders();
        self.rousing
            .extend(state.disturbed.iter().chain(&state.stirred).filter_map(|&id| state.island_of(id)));
        let is_disturbed = |id: &ObjectId| state.disturbed.binary_search(id).is_ok();
        let has_changed = |it: &mut Support| {
            is_disturbed(&it.id) || colliders.get(it.id).is_none_or(|proxy| proxy.transform != it.transform)
        };
        self.ids.clear();
        self.ids.extend(state.supports.extract_if(.., has_changed).map(|it| it.id));
        if !state.disturbed.is_empty() {
            self.ids.extend(state.floors.extract_if(.., |id| is_disturbed(id)));
        }
        if !self.ids.is_empty() {
            self.ids.sort_unstable();
            let unsupported =
                state.asleep.iter().filter(|contact| self.ids.binary_search(&contact.other).is_ok());
            self.rousing.extend(unsupported.filter_map(|contact| state.island_of(contact.body)));
        }
        // A body finds the sleepers in its way when its pairs are listed, and a character wakes what it pushes.
        world.each_driven(|proxy| {
            if is_driven(proxy) {
                self.find_in_the_way(world, state, proxy);
            }
        });
        let changed = state.disturbed.iter().filter_map(|&id| colliders.get(id));
        for proxy in changed.filter(|proxy| !proxy.ghost && proxy.role != Role::Body) {
            self.find_in_the_way(world, state, proxy);
        }
    }

    fn find_in_the_way(&mut self, world: &World, state: &Bodies, intruder: &Proxy) {
        if obstacles::is_on_ragdoll(world, intruder.id) {
            return;
        }
        if let Some(body) = owner(world, intruder.id) {
            return self.rousing.extend(state.island_of(body));
        }
        let (setting, colliders) = (stages::setting(world), world.colliders());
        let other = obstacles::fixture(intruder, setting.dt);
        colliders.overlapping_live(
            &obstacles::swept(intruder, setting.dt).grown(MARGIN),
            Want::Solids,
            |proxy| {
                if let Some(island) =
                    state.island_of(proxy.id).filter(|_| colliders.may_meet(proxy, intruder))
                {
                    let (outer, mut sleeper) =
                        (proxy.aabb.size().length() * 0.5, obstacles::fixture(proxy, setting.dt));
                    (sleeper.path.pivot, sleeper.radii) = (
                        proxy.aabb.center(),
                        Some(Radii { inner: outer, outer, relief: outer, axis: Vec3::ZERO }),
                    );
                    if self.probe.would_touch(&sleeper, &other, colliders.geometry, setting) {
                        self.rousing.push(island);
                    }
                }
            },
        );
    }

    /// Wakes the islands that awake bodies touch, given such pairs of fixtures, and says whether there were any.
    pub fn wake_touched(&mut self, world: &mut World, awake: &AwakeSet, pairs: &[(u32, u32)]) -> bool {
        let setting = stages::setting(world);
        for &(ours, theirs) in pairs {
            let (ours, theirs): (&Fixture, _) =
                (&awake.fixtures[ours as usize], &awake.fixtures[theirs as usize]);
            let (waker, state) = (&awake.members[ours.body as usize], world.resources.get::<Bodies>());
            let presses = || {
                let from = state.awake.partition_point(|it| it.pair() < (ours.id, theirs.id));
                let mut own = state.awake[from..].iter().take_while(|it| it.pair() == (ours.id, theirs.id));
                own.any(|it| it.impulses != [0.0; MAX_POINTS])
            };
            let (Body { still, lingered, .. }, travel) = (waker.body, ours.path.travel.length());
            let is_settling =
                (still > 0 || f32::from(lingered) * setting.dt > SETTLING) && travel < 0.1 * MARGIN;
            if presses()
                || !is_settling && self.probe.would_touch(ours, theirs, &world.content.geometry, setting)
            {
                self.rousing.extend(state.island_of(theirs.id));
            }
        }
        self.wake(world)
    }

    fn wake(&mut self, world: &mut World) -> bool {
        if self.rousing.is_empty() {
            return false;
        }
        let state = world.resources.get_mut::<Bodies>();
        self.rousing.sort_unstable();
        self.ids.clear();
        let woken = state.sleepers.extract_if(.., |it| self.rousing.binary_search(&it.island).is_ok());
        self.ids.extend(woken.map(|it| it.body));
        self.rousing.clear();
        transfer(&mut state.asleep, &mut state.awake, &mut self.moving, &self.ids);
        if state.sleepers.is_empty() {
            state.floors.clear();
            state.supports.clear();
        }
        self.ids.iter().for_each(|&id| world.raw::<&mut Body>(id).into_iter().for_each(Body::rouse));
        true
    }

    /// Puts to sleep every island that has been still for long enough. `state.awake` holds the tick's contacts.
    pub fn settle(
        &mut self,
        world: &World,
        state: &mut Bodies,
        awake: &mut AwakeSet,
        islands: &Islands,
        (contacts, joints): (&[ContactConstraint], &[JointConstraint]),
    ) {
        let ticks = |seconds| world.content.settings().ticks(seconds).clamp(2, u16::MAX.into()) as u16;
        let (patience, lingering) = (ticks(PATIENCE), ticks(LINGERING));
        let is_lively = |member: &Member| member.body.still < patience && member.body.lingered < lingering;
        if awake.members.iter().all(is_lively) {
            return;
        }
        self.verdicts.clear();
        self.verdicts.resize(islands.list().len(), Verdict::default());
        for (index, member) in (0..).zip(&awake.members) {
            let verdict = &mut self.verdicts[islands.of(index) as usize];
            verdict.lively |= is_lively(member);
            verdict.drifts |= member.speed > ADRIFT;
        }
        let holds = contacts
            .iter()
            .filter(|it| it.impulse > 0.0)
            .map(|it| it.bodies)
            .chain(joints.iter().map(|it| it.bodies));
        for [body, _] in holds.filter(|&[_, other]| other as usize >= awake.members.len()) {
            self.verdicts[islands.of(body) as usize].anchored = true;
        }
        let before = state.sleepers.len();
        for index in 0..awake.members.len() {
            let number = islands.of(index as u32) as usize;
            let Verdict { lively, drifts, anchored } = self.verdicts[number];
            if !lively && (anchored || !drifts) {
                let island = awake.members[islands.list()[number].first as usize].id;
                (awake.members[index].body.asleep, awake.members[index].velocity) =
                    (true, Velocity::default());
                let parts = awake.bodies[index].fixtures(index);
                state.sleepers.extend(parts.map(|at| Sleeper { body: awake.fixtures[at].id, island }));
            }
        }
        if state.sleepers.len() > before {
            self.ids.clear();
            self.ids.extend(state.sleepers[before..].iter().map(|it| it.body));
            self.ids.sort_unstable();
            state.sleepers.sort_unstable_by_key(|it| it.body);
            self.put_contacts_aside(world, state);
        }
    }

    fn put_contacts_aside(&mut self, world: &World, state: &mut Bodies) {
        let colliders = world.colliders();
        transfer(&mut state.awake, &mut state.asleep, &mut self.moving, &self.ids);
        for contact in self.moving.iter().filter(|contact| self.ids.binary_search(&contact.other).is_err()) {
            let Some(&Proxy { id, role, transform, .. }) = colliders.get(contact.other) else { continue };
            match role {
                Role::Static => {
                    if let Err(at) = state.floors.binary_search(&id) {
                        state.floors.insert(at, id);
                    }
                }
                // A character that only stands near a body may walk off without waking it.
                Role::Character if contact.impulses == [0.0; MAX_POINTS] => {}
                _ => {
                    if let Err(at) = state.supports.binary_search_by_key(&id, |it| it.id) {
                        state.supports.insert(at, Support { id, transform });
                    }
                }
            }
        }
    }
}
