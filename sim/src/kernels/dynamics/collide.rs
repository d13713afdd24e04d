//! Turns pairs of fixtures into contacts, carrying over what the last tick knew of them.
//!
//! Things that have barely moved against each other keep their points, whose separations the solver has
//! kept up to date. That makes a resting contact cost a copy. Each contact has some slack, which the solver
//! uses up as the two move; with none left, the points are found afresh and inherit the old impulses.

use std::ops::Range;

use glam::DVec3;
use smallvec::SmallVec;

use super::contact::{Contact, ContactConstraint};
use super::near::{Move, NearPair};
use super::{Fixture, FixtureKind, RigidBody, reserve, turned, wedge};
use crate::geometry::Geometry;
use crate::geometry::narrow::{MARGIN, Manifold, Mover, NarrowPhase, Seed, Setting};
use crate::math::{Quat, Vec3, max, min};
use crate::{ObjectId, Threads};

/// The slack of fresh points, in metres, and at most this share of the smaller body's radius. Larger: a box
/// overhangs an edge before it tips, and may cross the margin unseen. Smaller: slower.
const SLACK: (f32, f32) = (0.01, 0.02);
/// The share of that which goes at every tick, since poses are rounded and kept separations are not.
const AGEING: f32 = 1.0 / 128.0;
/// The share of that slack for two that have no points though they are near, as boxes are that meet edge to edge.
const GRAZING: f32 = 0.3;
/// The cosine of the steepest slope that counts as standing on something.
pub(crate) const STANDING: f32 = 0.7;
/// The speed from which a landing is hard, in metres a second. Larger: things hop after it. Smaller: slower.
const HARD: f32 = 4.0;
/// The fewest fixtures whose pairs are worth handing to another thread.
const RUNS_PER_JOB: usize = 48;

/// A fixture of a body, and the others that it may touch, by their range in a list.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub fixture: u32,
    pub others: Range<u32>,
}

/// What a search for contacts reads. Runs are in the order of their ids, and so are the others within each.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub geometry: &'a Geometry,
    pub fixtures: &'a [Fixture],
    pub others: &'a [u32],
    /// The last tick's, sorted by pair.
    pub old: &'a [Contact],
    pub near: &'a [NearPair],
    pub setting: Setting,
}

/// Contacts, each with its constraint, in the order of their pairs.
#[derive(Default)]
pub(crate) struct ContactList {
    pub contacts: Vec<Contact>,
    pub constraints: Vec<ContactConstraint>,
    pub near: Vec<NearPair>,
    near_bodies: Vec<[u32; 2]>,
    /// By body, once they have moved.
    moves: Vec<Move>,
    /// Bodies that may run into something with which they have no contact.
    doubtful: Vec<u32>,
    /// The bodies of each contact that was found afresh and closes within the tick, and when.
    impacts: Vec<([u32; 2], f32)>,
    /// For all of a fixture's obstacles together, and for one other body at a time.
    level: NarrowPhase,
    single: NarrowPhase,
}

/// Finds the contacts of `runs`, and leaves them in `all`. `pieces` are buffers for the jobs.
pub(crate) fn collide(
    scene: &Scene<'_>,
    runs: &mut [Run],
    bodies: &mut [RigidBody],
    (all, pieces): (&mut ContactList, &mut Vec<ContactList>),
    threads: &Threads,
) {
    if threads.pieces(runs.len(), RUNS_PER_JOB) == 1 {
        all.fill(runs, scene, bodies.len());
    } else {
        let pieces =
            threads.for_each(runs, pieces, RUNS_PER_JOB, |list, runs| list.fill(runs, scene, runs.len()));
        threads.concat(&mut all.contacts, pieces, |list| &list.contacts);
        threads.concat(&mut all.constraints, pieces, |list| &list.constraints);
        threads.concat(&mut all.near, pieces, |list| &list.near);
        threads.concat(&mut all.near_bodies, pieces, |list| &list.near_bodies);
        threads.concat(&mut all.doubtful, pieces, |list| &list.doubtful);
        threads.concat(&mut all.impacts, pieces, |list| &list.impacts);
    }
    all.doubtful.iter().for_each(|&body| bodies[body as usize].doubtful = true);
    for &(pair, time) in &all.impacts {
        for index in pair {
            if let Some(body) = bodies.get_mut(index as usize) {
                body.first_impact = min(body.first_impact, time);
            }
        }
    }
}

/// Drops the contacts up to those of `pair` from the front of a sorted list, and returns those of `pair`.
#[inline]
fn take_pair<'a>(sorted: &mut &'a [Contact], pair: (ObjectId, ObjectId)) -> &'a [Contact] {
    let from = sorted.iter().take_while(|contact| contact.pair() < pair).count();
    let count = sorted[from..].iter().take_while(|contact| contact.pair() == pair).count();
    let taken;
    (taken, *sorted) = sorted[from..].split_at(count);
    taken
}

/// Whether the two have moved so little, and will, that the points of their `old` contacts still serve.
#[inline]
fn can_keep(body: &Fixture, other: &Fixture, old: &[Contact]) -> bool {
    if old.is_empty() || body.changed || other.changed || old[0].slack == 0.0 {
        return false;
    }
    let left = old.iter().fold(f32::MAX, |least, it| min(least, it.slack)) - body.turning - other.turning;
    left > 0.0 && left * left > body.path.travel.distance_squared(other.path.travel)
}

/// How much nearer to each other two bodies would come in the tick.
#[inline]
fn approach(body: &Fixture, other: &Fixture) -> f32 {
    body.path.travel.distance(other.path.travel) + body.swing + other.swing
}

/// Whether the balls that hold two bodies stay well out of each other's reach. Near the margin, only the narrow phase may
/// decide, as it does for a sleeper.
#[inline]
fn are_far(body: &Fixture, other: &Fixture) -> bool {
    let Some((ours, theirs)) = body.radii.zip(other.radii) else { return false };
    let reach = ours.outer + theirs.outer + 1.5 * MARGIN + body.path.travel.distance(other.path.travel);
    body.path.pivot.distance_squared(other.path.pivot) > reach * reach
}

/// Whether two that have no contact cannot come to one within the tick.
#[inline]
fn stay_apart(near: &NearPair, body: &Fixture, other: &Fixture) -> bool {
    near.slack > 0.0 && !(body.changed || other.changed) && near.slack > approach(body, other)
}

#[inline]
fn fresh_slack(body: &Fixture, other: &Fixture) -> f32 {
    let outer = |it: &Fixture| it.radii.map_or(f32::MAX, |radii| radii.outer);
    min(SLACK.0, SLACK.1 * min(outer(body), outer(other)))
}

/// The normals that most likely still part two things.
#[inline]
fn guesses<'a>(old: &[Contact], room: &'a mut [DVec3; 3]) -> &'a [DVec3] {
    room.iter_mut().zip(old).for_each(|(it, contact)| *it = contact.normal.as_dvec3().normalize_or(DVec3::Y));
    &room[..old.len().min(3)]
}

impl ContactList {
    /// Starts afresh with the contacts of some runs, and with room for those of so many bodies.
    fn fill(&mut self, runs: &[Run], scene: &Scene<'_>, bodies: usize) {
        fn empty<T>(list: &mut Vec<T>, each: usize, bodies: usize) {
            list.clear();
            reserve(list, each, bodies);
        }
        empty(&mut self.contacts, 4, bodies);
        empty(&mut self.constraints, 4, bodies);
        empty(&mut self.near, 4, bodies);
        empty(&mut self.near_bodies, 4, bodies);
        empty(&mut self.impacts, 4, bodies);
        empty(&mut self.doubtful, 1, bodies);
        self.level.reserve();
        self.single.reserve();
        let Some(first) = runs.first().map(|run| scene.fixtures[run.fixture as usize].id) else { return };
        let mut old = &scene.old[scene.old.partition_point(|contact| contact.body < first)..];
        let mut near = &scene.near[scene.near.partition_point(|it| it.pair.0 < first)..];
        runs.iter().for_each(|run| self.add(run, &mut old, &mut near, scene));
    }

    /// Whether the two would have a contact.
    pub fn would_touch(
        &mut self,
        body: &Fixture,
        other: &Fixture,
        geometry: &Geometry,
        setting: Setting,
    ) -> bool {
        self.single.reserve();
        self.search_pair([&body.mover(geometry), &other.mover(geometry)], &[], Seed::NONE, setting);
        !self.single.manifolds().is_empty()
    }

    #[inline]
    fn search_pair(
        &mut self,
        movers: [&Mover<'_>; 2],
        old: &[Contact],
        seed: Seed,
        setting: Setting,
    ) -> (Seed, f32) {
        let mut search = self.single.search(setting);
        let found = search.add(0, movers, guesses(old, &mut Default::default()), seed);
        search.finish();
        found
    }

    /// Leaves in `single` the manifolds of two bodies whose `old` contacts cannot be kept, and says whether it had to look.
    #[inline]
    fn search_bodies<'a>(
        &mut self,
        [body, other]: [&Fixture; 2],
        (old, near): (&[Contact], NearPair),
        ours: &mut Option<Mover<'a>>,
        scene: &Scene<'a>,
    ) -> bool {
        if stay_apart(&near, body, other) {
            self.remember(near, [body, other]);
            return false;
        }
        let ours = ours.get_or_insert_with(|| body.mover(scene.geometry));
        let (seed, apart) =
            self.search_pair([ours, &other.mover(scene.geometry)], old, near.seed, scene.setting);
        let slack = max(apart - MARGIN, GRAZING * fresh_slack(body, other));
        // Of two that are moving fast, nothing would be left anyway.
        let lasts =
            self.single.manifolds().is_empty() && !other.changed && slack > 2.0 * approach(body, other);
        self.remember(NearPair { seed, slack: if lasts { slack } else { 0.0 }, ..near }, [body, other]);
        true
    }

    #[inline]
    fn remember(&mut self, near: NearPair, fixtures: [&Fixture; 2]) {
        if near.slack > 0.0 || !near.seed.is_empty() {
            self.near.push(near);
            self.near_bodies.push(fixtures.map(|it| it.body));
        }
    }

    /// Once the bodies have moved, uses up the slack of the pairs that have no contact.
    pub fn wear(&mut self, bodies: &[RigidBody], threads: &Threads) {
        reserve(&mut self.moves, 2, bodies.len());
        self.moves.resize(bodies.len(), Move::default());
        threads.split_at_offsets(&mut self.moves, 16 * RUNS_PER_JOB, |start, moves| {
            moves.iter_mut().zip(&bodies[start..]).for_each(|(it, body)| *it = Move::of(body));
        });
        threads.split_both(&mut self.near, &mut self.near_bodies, 16 * RUNS_PER_JOB, |_, pairs, indices| {
            for (near, indices) in pairs.iter_mut().zip(indices).filter(|it| it.0.slack > 0.0) {
                near.wear(indices.map(|at| self.moves.get(at as usize).copied().unwrap_or_default()));
            }
        });
    }

    /// Searches all the obstacles of a run together, since they shadow each other.
    fn search_level(&mut self, run: &Run, (mut old, mut near): (&[Contact], &[NearPair]), scene: &Scene<'_>) {
        let body = &scene.fixtures[run.fixture as usize];
        let (mut fresh, mut kept) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        for at in run.others.clone() {
            let other = &scene.fixtures[scene.others[at as usize] as usize];
            if other.kind == FixtureKind::Obstacle {
                match take_pair(&mut old, (body.id, other.id)) {
                    old if can_keep(body, other, old) => kept.push(old),
                    [] if stay_apart(&NearPair::take(&mut near, (body.id, other.id)), body, other) => {}
                    old => fresh.push((at, other.mover(scene.geometry), old)),
                }
            }
        }
        let ours = &body.mover(scene.geometry);
        let mut search = self.level.search(scene.setting);
        for contact in kept.iter().copied().flatten().filter(|contact| contact.on_face) {
            let point = contact.points[0];
            search.rests_on(
                contact.normal,
                body.path.pivot + point.anchor - contact.normal * point.separation,
                contact.parts()[0],
            );
        }
        for (at, theirs, old) in &fresh {
            search.add(*at, [ours, theirs], guesses(old, &mut Default::default()), Seed::NONE);
        }
        if search.finish() {
            self.doubtful.push(body.body);
        }
    }

    fn add(&mut self, run: &Run, old: &mut &[Contact], near: &mut &[NearPair], scene: &Scene<'_>) {
        let body = &scene.fixtures[run.fixture as usize];
        let (mut ours, mut unsearched, mut next) = (None, Some((*old, *near)), 0);
        let first = self.contacts.len();
        for at in run.others.clone() {
            let fixtures = [run.fixture, scene.others[at as usize]];
            let other = &scene.fixtures[fixtures[1] as usize];
            let (old, start) = (take_pair(old, (body.id, other.id)), self.contacts.len());
            let pair = (body.id, other.id);
            if can_keep(body, other, old) {
                self.remember(NearPair::take(near, pair), [body, other]);
                let aged = AGEING * fresh_slack(body, other);
                for old in old {
                    self.contacts.push(Contact { slack: old.slack - aged, ..*old });
                    self.constraints.push(constraint(fixtures, old, 0.0, scene));
                }
                continue;
            }
            let manifolds = if other.kind == FixtureKind::Obstacle {
                let near = NearPair::take(near, pair);
                if old.is_empty() && stay_apart(&near, body, other) {
                    self.remember(near, [body, other]);
                    continue;
                }
                if let Some(known) = unsearched.take() {
                    self.search_level(run, known, scene);
                }
                // Only a slow body gains by knowing that it is clear.
                let slack = fresh_slack(body, other);
                if old.is_empty()
                    && !other.changed
                    && slack > approach(body, other)
                    && self.level.is_clear(at)
                {
                    self.remember(NearPair { slack, ..near }, [body, other]);
                }
                let count = self.level.manifolds()[next..].iter().take_while(|it| it.pair == at).count();
                next += count;
                &self.level.manifolds()[next - count..next]
            } else if !are_far(body, other)
                && self.search_bodies([body, other], (old, NearPair::take(near, pair)), &mut ours, scene)
            {
                self.single.manifolds()
            } else {
                continue;
            };
            // A character rides what it stands on, so that must be free to rise under it.
            let underfoot = |normal: Vec3| other.kind == FixtureKind::Character && normal.y < -STANDING;
            for manifold in manifolds.iter().filter(|it| !underfoot(it.normal)) {
                let contact =
                    Contact { touching: old.iter().any(|it| it.touching), ..contact(body, other, manifold) };
                self.constraints.push(constraint(fixtures, &contact, manifold.time, scene));
                self.contacts.push(contact);
                if manifold.time < 1.0 {
                    self.impacts.push(([body.body, other.body], manifold.time));
                }
            }
            old.iter().for_each(|old| old.bequeath(&mut self.contacts[start..]));
            if other.kind == FixtureKind::Obstacle && other.path.turn != Vec3::ZERO {
                // Where friction gripped goes round with a turntable.
                let turn = turned(Quat::IDENTITY, other.path.turn);
                self.contacts[start..]
                    .iter_mut()
                    .for_each(|it| (it.creep, it.friction) = (turn * it.creep, turn * it.friction));
            }
        }
        if next > 1 && body.path.travel.length() > wedge::DRIVEN * scene.setting.dt {
            wedge::gear(&self.contacts[first..], &mut self.constraints[first..]);
        }
    }
}

#[inline]
fn contact(body: &Fixture, other: &Fixture, manifold: &Manifold) -> Contact {
    Contact {
        slack: min(fresh_slack(body, other), manifold.lasting),
        offset: manifold.offset,
        points: manifold.points,
        count: manifold.count,
        on_face: manifold.on_face,
        parts: manifold.parts.map(|part| part.map_or(0, |part| part + 1)),
        ..Contact::between(body.id, other.id, manifold.normal)
    }
}

#[inline(always)]
fn constraint(fixtures: [u32; 2], contact: &Contact, time: f32, scene: &Scene<'_>) -> ContactConstraint {
    let [body, other] = fixtures.map(|at| &scene.fixtures[at as usize]);
    let [ours, theirs] = contact.parts();
    let surface =
        scene.geometry.surface(&body.collider, ours).against(scene.geometry.surface(&other.collider, theirs));
    let friction = if other.kind == FixtureKind::Character { 0.0 } else { surface.friction };
    let is_free = other.kind != FixtureKind::Obstacle;
    let heavier = if is_free { min(body.inverse_mass, other.inverse_mass) } else { body.inverse_mass };
    let outer = |it: &Fixture| it.radii.map_or(0.0, |radii| radii.outer);
    let lighter =
        if other.kind == FixtureKind::Body { max(body.inverse_mass, other.inverse_mass) } else { heavier };
    ContactConstraint {
        bodies: [body.body, other.body],
        fixtures,
        points: contact.count,
        friction,
        // Ice takes no spin away.
        rolling: max(body.rolling, other.rolling) * min(2.0 * friction, 1.0),
        bluntness: max(body.bluntness, other.bluntness),
        least_response: 1e-3 * heavier,
        restitution: surface.restitution,
        is_hard: other.kind != FixtureKind::Character
            && time < 1.0
            && (other.path.travel - body.path.travel).dot(contact.normal) > HARD * scene.setting.dt,
        mass_ratio: if lighter > heavier { lighter / heavier } else { 1.0 },
        fall: (other.acceleration - body.acceleration).dot(contact.normal),
        reach: max(outer(body), outer(other)),
        time,
        gap: contact.separation(),
        impulse: 0.0,
        loss: 0.0,
        end_gap: 0.0,
        has_pushed: false,
    }
}
