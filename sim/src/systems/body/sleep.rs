//! Sleep, and the state that bodies share.
//!
//! Bodies that have contacts with each other form an island, and sleep and wake together. A sleeping island's
//! contacts are put aside with their impulses, so that a stack wakes bearing its own weight. Nothing looks at
//! a sleeper again until it is written to, pushed or touched, or what it rests on changes.

use serde::{Deserialize, Serialize};

use super::party::{Part, Party};
use super::roster::{Roster, each_driven};
use super::touch::{Found, Setting};
use super::{Body, reserve};
use crate::geometry::narrow::MARGIN;
use crate::kernels::dynamics::contact::{Contact, MAX_POINTS};
use crate::kernels::dynamics::islands::Islands;
use crate::scene::check::{Checked, Invalid};
use crate::world::broad::{Proxy, Role, Want};
use crate::{ObjectId, Transform, Velocity, World};

/// For how long every body of an island must be still, in seconds. Shorter: a swing sleeps at its turn.
const PATIENCE: f32 = 0.5;
/// The speed under which an island that rests on nothing sleeps, in metres a second. Larger: a slow drift
/// through space stops dead.
const ADRIFT: f32 = 1e-3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Sleeper {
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

reusing_clone!(Bodies { awake, asleep, sleepers, floors, supports, disturbed, stirred });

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
        reserve(&mut self.sleepers, 1, bodies);
        reserve(&mut self.supports, 1, bodies);
        for ids in [&mut self.floors, &mut self.disturbed, &mut self.stirred] {
            reserve(ids, 1, bodies);
        }
    }

    fn island_of(&self, body: ObjectId) -> Option<ObjectId> {
        self.sleepers.binary_search_by_key(&body, |it| it.body).ok().map(|at| self.sleepers[at].island)
    }
}

/// A collider was just spawned, despawned, disabled, or changed by a game. That wakes it now, and at the next
/// step whatever touched it or is now in its way.
pub(super) fn disturb(world: &mut World, id: ObjectId) {
    if let Some(body) = world.raw::<&mut Body>(id) {
        (body.asleep, body.still) = (false, 0);
    }
    let state = world.resources.get_mut::<Bodies>();
    if !(state.awake.is_empty() && state.sleepers.is_empty()) && state.disturbed.last() != Some(&id) {
        state.disturbed.push(id);
    }
}

pub(crate) fn is_asleep(world: &World, id: ObjectId) -> bool {
    world.peek(id, Body::is_asleep) == Some(true)
}

/// Buffers for waking and putting to sleep.
#[derive(Default)]
pub(super) struct Dormitory {
    /// Islands that are to wake.
    rousing: Vec<ObjectId>,
    /// Bodies, and then supports, in order.
    ids: Vec<ObjectId>,
    moving: Vec<Contact>,
    probe: Found,
    islands: Islands,
    /// By member; only an island's root means anything.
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

impl Dormitory {
    pub fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.rousing, 1, bodies);
        reserve(&mut self.ids, 1, bodies);
        reserve(&mut self.moving, 1, bodies);
    }

    /// Wakes the islands that were changed or pushed, that lost a support, or that something has moved into.
    pub fn wake_disturbed(&mut self, world: &mut World, state: &mut Bodies) {
        state.disturbed.sort_unstable();
        state.disturbed.dedup();
        if !state.sleepers.is_empty() {
            self.find_disturbed(world, state);
            self.wake(world, state);
        }
        state.stirred.clear();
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
        each_driven(world, |proxy| self.find_in_the_way(world, state, proxy));
        let changed = state.disturbed.iter().filter_map(|&id| colliders.get(id));
        for proxy in changed.filter(|proxy| !proxy.ghost && proxy.role != Role::Body) {
            self.find_in_the_way(world, state, proxy);
        }
    }

    fn find_in_the_way(&mut self, world: &World, state: &Bodies, intruder: &Proxy) {
        let (setting, colliders) = (Setting::of(&world.content), world.colliders());
        let other = Party::other(intruder, setting.dt);
        let region = intruder.aabb.swept(-other.velocity.linear * setting.dt).grown(MARGIN);
        colliders.overlapping_live(&region, Want::Solids, |proxy| {
            let island = state
                .island_of(proxy.id)
                .filter(|_| proxy.role == Role::Body && proxy.collider.meets(&intruder.collider));
            if let Some(island) = island {
                let radius = proxy.aabb.size().length() * 0.5;
                let (center, region) = (proxy.aabb.center(), proxy.aabb.grown(MARGIN));
                let sleeper =
                    Party { center, region, inner: radius, outer: radius, ..Party::other(proxy, setting.dt) };
                if self.probe.would_touch(&sleeper, &other, &setting) {
                    self.rousing.push(island);
                }
            }
        });
    }

    /// Wakes the islands that awake bodies touch, and says whether there were any.
    pub fn wake_touched(&mut self, world: &mut World, state: &mut Bodies, roster: &Roster) -> bool {
        let setting = Setting::of(&world.content);
        for pair in &roster.with_sleepers {
            let (body, other) = (&roster.parties[pair.body as usize], &roster.parties[pair.other as usize]);
            if self.probe.would_touch(body, other, &setting) {
                self.rousing.extend(state.island_of(other.id));
                // Two that are barely in reach may have no contact once both are awake, and so be two islands. They
                // must then fall asleep on the same tick, or each would wake the other for ever.
                let waker = world.ecs.query_one_mut::<&mut Body>(roster.members[pair.body as usize].entity);
                waker.into_iter().for_each(|waker| waker.still = 0);
            }
        }
        self.wake(world, state)
    }

    fn wake(&mut self, world: &mut World, state: &mut Bodies) -> bool {
        if self.rousing.is_empty() {
            return false;
        }
        self.rousing.sort_unstable();
        self.ids.clear();
        let woken = state.sleepers.extract_if(.., |it| self.rousing.binary_search(&it.island).is_ok());
        self.ids.extend(woken.map(|it| it.body));
        self.rousing.clear();
        for &id in &self.ids {
            if let Some(body) = world.raw::<&mut Body>(id) {
                (body.asleep, body.still) = (false, 0);
            }
        }
        transfer(&mut state.asleep, &mut state.awake, &mut self.moving, &self.ids);
        if state.sleepers.is_empty() {
            state.floors.clear();
            state.supports.clear();
        }
        true
    }

    /// Puts to sleep every island that has been still for long enough. `state.awake` holds the tick's contacts.
    pub fn settle(&mut self, world: &mut World, state: &mut Bodies, roster: &mut Roster, found: &Found) {
        let patience = world.content.settings().ticks(PATIENCE).max(2);
        if roster.members.iter().all(|member| u64::from(member.still) < patience) {
            return;
        }
        self.judge_islands(roster, found, patience);
        self.ids.clear();
        for member in 0..roster.members.len() {
            let root = self.islands.root(member as u32) as usize;
            let Verdict { lively, drifts, anchored } = self.verdicts[root];
            if lively || (drifts && !anchored) {
                continue;
            }
            let (island, party) = (roster.parties[root].id, &mut roster.parties[member]);
            party.velocity = Velocity::default();
            if let Some((body, velocity)) = world.raw::<(&mut Body, &mut Velocity)>(party.id) {
                (body.asleep, *velocity) = (true, party.velocity);
            }
            self.ids.push(party.id);
            state.sleepers.push(Sleeper { body: party.id, island });
        }
        if !self.ids.is_empty() {
            state.sleepers.sort_unstable_by_key(|it| it.body);
            self.put_contacts_aside(world, state);
        }
    }

    fn judge_islands(&mut self, roster: &Roster, found: &Found, patience: u64) {
        let is_body = |party: u32| roster.parties[party as usize].part == Part::Body;
        self.islands.reset(roster.members.len());
        found
            .pairs
            .iter()
            .filter(|pair| is_body(pair.other))
            .for_each(|pair| self.islands.join(pair.body, pair.other));
        self.verdicts.clear();
        self.verdicts.resize(roster.members.len(), Verdict::default());
        for (index, member) in (0..).zip(&roster.members) {
            let verdict = &mut self.verdicts[self.islands.root(index) as usize];
            verdict.lively |= u64::from(member.still) < patience;
            verdict.drifts |= member.speed > ADRIFT;
        }
        for (pair, link) in found.pairs.iter().zip(&found.links).filter(|(pair, _)| !is_body(pair.other)) {
            self.verdicts[self.islands.root(pair.body) as usize].anchored |= link.impulse > 0.0;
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
