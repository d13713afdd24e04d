//! Continuous collision: holds back the bodies that went where no contact foresaw.
//!
//! Contacts stop a body on the path that it had at the start of the tick, and take each point's way as straight. One
//! that was struck, turned aside or squeezed, or that turned far, is swept again here along the path that it really
//! took. If that goes too deep into something, it is stopped on the way and loses the rest of the tick. It keeps its
//! velocity, less the energy of the fall that it did not make, and the next tick's contacts deal with that.
//!
//! Moving obstacles come first, and carry what they stop. The level comes next, and so has the last word. The bodies of
//! a pile only keep each other from passing through, since it would crawl if they were held to more.

use super::contact::{Contact, ContactConstraint};
use super::islands::Islands;
use super::{Fixture, NO_BODY, RigidBody, limited, reserve, turned};
use crate::geometry::narrow::{Allowance, Dip, MARGIN, Mover, Path, first_dip};
use crate::geometry::{Geometry, SweepAndPrune};
use crate::math::{Quat, Vec3, max, min};
use crate::{Aabb, ObjectId, Threads, Velocity};

/// How deep a body may go into an obstacle. Smaller: loads and hard landings are held up for nothing.
const INTO_OBSTACLES: Allowance = Allowance { share: 0.25, most: 0.008, least: 0.0 };
/// And into another body.
const INTO_BODIES: Allowance = Allowance { share: 0.6, most: f32::MAX, least: 0.0 };
/// And into one that was expected to get out of the way, but that the level has stopped or a blow has deflected.
const INTO_BLOCKED: Allowance = Allowance { most: MARGIN, ..INTO_BODIES };
/// The most bodies in an island for a blow to count so. More: a pile that is landing takes half as long again.
const MOST_DEFLECTED: u32 = 16;
/// The share of its allowance by which a body may stray from its foreseen path and not be swept.
const TRUSTED: f32 = 0.3;
/// Stopping one body may put it in the way of another, and so on for this many. Fewer: a long train passes through itself.
const MOST_ROUNDS: usize = 8;
/// A body that turns more than this in a tick, in radians, loses spin, and speed toward the level, when that stops it.
const WILDEST: f32 = 1.0;
/// The fewest bodies that are worth handing to another thread.
const BODIES_PER_JOB: usize = 128;

/// What the bodies move among.
pub(crate) trait Surroundings: Sync {
    fn geometry(&self) -> &Geometry;
    /// Visits the solids that may be in `region` during the tick and that no contact can push, in any order.
    fn obstacles(&self, region: &Aabb, visit: &mut dyn FnMut(&Fixture));
    /// Whether these two pass through each other whatever their layers. The first is of a body.
    fn excludes(&self, ours: &Fixture, other: &Fixture) -> bool;
}

/// Buffers.
#[derive(Default)]
pub(crate) struct Continuous {
    /// The contacts with obstacles, as their body and their index, in order.
    against: Vec<(u32, u32)>,
    /// By body: whether it has strayed so far that it may have passed through another.
    strayed: Vec<bool>,
    /// By body: whether the level has stopped it well short.
    blocked: Vec<bool>,
    /// By body: whether a blow has turned it so far aside that it may go deep into one with which it has no contact.
    deflected: Vec<bool>,
    /// The bodies that other bodies have stopped.
    stopped: Vec<u32>,
    /// Those that have a contact with a moving obstacle, in order. To stop one would be to leave it behind.
    carried: Vec<u32>,
    fixtures: Vec<u32>,
    boxes: Vec<Aabb>,
    /// By box: whether its body has strayed, or has moved far enough to be in the way of one that has.
    suspects: Vec<bool>,
    pairs: Vec<(u32, u32)>,
    pruner: SweepAndPrune,
}

/// How far any point of a body may be from where it was foreseen.
#[inline]
fn deviation(body: &RigidBody, foreseen: &Path) -> f32 {
    body.end.shift.distance(foreseen.travel) + body.radii().swing(body.end.turn - foreseen.turn)
}

impl RigidBody {
    /// Whether it has been stopped short by more than the margin.
    #[inline]
    fn is_blocked(&self, dt: f32) -> bool {
        let speed = |Velocity { linear, spin }: Velocity| linear.length() + spin.length() * self.mass.outer;
        self.end.lost > 0.0 && self.end.lost * speed(self.end.velocity) * dt > MARGIN
    }
}

/// One body against the obstacles.
struct Guard<'a> {
    index: usize,
    fixtures: &'a [Fixture],
    surroundings: &'a dyn Surroundings,
    dt: f32,
}

impl Guard<'_> {
    /// When the body first goes too deep into an obstacle that moves, or into one that does not; and that one's path.
    fn first_dip(&self, body: &RigidBody, moving: bool, allowance: Allowance) -> Option<(Dip, Path)> {
        let (geometry, mut first) = (self.surroundings.geometry(), None::<(Dip, ObjectId, Path)>);
        for fixture in body.fixtures(self.index).map(|at| &self.fixtures[at]) {
            let ours = Mover { path: body.path(), ..fixture.mover(geometry) };
            self.surroundings.obstacles(&fixture.swept(&ours.solid.aabb(), &ours.path), &mut |other| {
                if other.is_moving() == moving
                    && fixture.collider.meets(&other.collider)
                    && !self.surroundings.excludes(fixture, other)
                    && let Some(dip) = first_dip(&ours, &other.mover(geometry), allowance)
                    && first.is_none_or(|first| (dip.time, other.id) < (first.0.time, first.1))
                {
                    first = Some((dip, other.id, other.path));
                }
            });
        }
        first.map(|(dip, _, path)| (dip, path))
    }

    /// `contacts` are the body's with obstacles, each with whether that moves.
    fn run<'c>(
        &self,
        body: &mut RigidBody,
        contacts: impl Iterator<Item = (&'c Contact, &'c ContactConstraint, bool)> + Clone,
        any_moving: bool,
    ) {
        let allowance = |moving: bool| {
            // The gap of one that is still to come is only a forecast.
            let present = contacts.clone().filter(|it| it.2 == moving && it.1.time == 0.0);
            let deepest = present.fold(0.0, |deepest, it| max(deepest, -it.1.gap));
            Allowance { least: min(deepest, 0.5 * body.mass.inner), ..INTO_OBSTACLES }
        };
        let (into_moving, into_still, solved) = (allowance(true), allowance(false), body.end.shift);
        if let Some((Dip { time, .. }, path)) =
            any_moving.then(|| self.first_dip(body, true, into_moving)).flatten()
        {
            let (rest, pivot) =
                (turned(Quat::IDENTITY, path.turn * (1.0 - time)), path.pivot + path.travel * time);
            let center = path.pivot + path.travel + rest * (body.center + body.end.shift * time - pivot);
            let rotation = (rest * turned(body.rotation, body.end.turn * time)).normalize();
            let rotation = if body.turns == Vec3::ONE { rotation } else { body.end.rotation };
            body.displace((center - body.center) * body.moves, rotation);
        }
        // A crowd may press one into a moving wall faster than its contact can push back.
        let is_caught = contacts.clone().any(|it| !it.2 && it.1.impulse > 0.0);
        for (contact, constraint, _) in contacts.clone().filter(|it| it.2 && !is_caught) {
            let excess = -INTO_OBSTACLES.depth(body.mass.inner) - max(constraint.gap, constraint.end_gap);
            if excess > 0.0 {
                body.displace(body.end.shift + contact.normal * body.moves * excess, body.end.rotation);
            }
        }
        // What is pressed into the level is lifted out of it, and so may still slide.
        for (contact, constraint, _) in contacts.filter(|it| !it.2) {
            let gap = constraint.end_gap + contact.normal.dot(body.end.shift - solved);
            // One that spins may seem to its contact to be on its way out, tick after tick, and yet sink.
            let deep = -0.75 * INTO_OBSTACLES.depth(body.mass.inner);
            let is_heeded = constraint.impulse > 0.0 && body.end.turn.length() < 0.5 * WILDEST;
            let unheeded = if is_heeded { 0.0 } else { min(deep - constraint.gap, -deep) };
            let excess = max(min(constraint.gap, deep) - gap, unheeded);
            if excess > 0.0 {
                body.displace(body.end.shift + contact.normal * body.moves * excess, body.end.rotation);
            }
        }
        if let Some((Dip { time, normal, sunk }, _)) = self.first_dip(body, false, into_still) {
            // A contact makes no sense of such a turn, and would never free it.
            let spin = max(body.velocity.spin.length(), body.end.velocity.spin.length());
            if time < 0.5 && spin * self.dt > WILDEST {
                let velocity = &mut body.end.velocity;
                velocity.spin *= 0.5;
                let inward = normal * body.moves * min(velocity.linear.dot(normal), 0.0);
                velocity.linear = limited(velocity.linear - inward * 0.5);
            }
            body.stop(time);
            // Or else it would sink by a little at every stop.
            if sunk > 0.0 {
                body.displace(body.end.shift + normal * body.moves * sunk, body.end.rotation);
            }
        }
    }
}

impl Continuous {
    /// `bodies` are the rigid ones alone. `any_moving` says whether any obstacle of the world moves.
    pub fn run(
        &mut self,
        bodies: &mut [RigidBody],
        fixtures: &[Fixture],
        (contacts, constraints, islands): (&[Contact], &[ContactConstraint], &Islands),
        (surroundings, any_moving, dt): (&dyn Surroundings, bool, f32),
        threads: &Threads,
    ) {
        reserve(&mut self.against, 4, bodies.len());
        self.against.clear();
        self.against.extend(
            (0..).zip(constraints).filter(|it| it.1.bodies[1] == NO_BODY).map(|(at, it)| (it.bodies[0], at)),
        );
        self.against.sort_unstable();
        threads.split_at_offsets(bodies, BODIES_PER_JOB, |start, bodies| {
            let mut rest = &self.against[self.against.partition_point(|it| (it.0 as usize) < start)..];
            for (index, body) in (start..).zip(bodies) {
                let own;
                (own, rest) = rest.split_at(rest.iter().take_while(|it| it.0 as usize == index).count());
                let own = own.iter().map(|&(_, at)| {
                    let constraint = &constraints[at as usize];
                    (
                        &contacts[at as usize],
                        constraint,
                        fixtures[constraint.fixtures[1] as usize].is_moving(),
                    )
                });
                let trusted = TRUSTED * INTO_OBSTACLES.depth(body.mass.inner);
                let bend = if own.len() == 0 {
                    0.0
                } else {
                    0.5 * body.end.turn.length() * body.radii().swing(body.end.turn)
                };
                let is_pressed = |(_, constraint, _): (&Contact, &ContactConstraint, bool)| {
                    constraint.end_gap < -2.0 * trusted
                        || fixtures[constraint.fixtures[1] as usize].path.turn != Vec3::ZERO
                };
                if body.doubtful
                    || deviation(body, &fixtures[index].path) + bend > trusted
                    || own.clone().any(is_pressed)
                {
                    Guard { index, fixtures, surroundings, dt }.run(body, own, any_moving);
                }
            }
        });
        self.stopped.clear();
        self.carried.clear();
        reserve(&mut self.carried, 4, bodies.len());
        let carries = |it: &&ContactConstraint| {
            it.bodies[1] == NO_BODY && fixtures[it.fixtures[1] as usize].is_moving()
        };
        self.carried.extend(
            self.against.iter().map(|it| &constraints[it.1 as usize]).filter(carries).map(|it| it.bodies[0]),
        );
        self.keep_apart(bodies, (fixtures, contacts, islands), surroundings, dt);
        // A wall may sweep over the place where one was stopped.
        self.stopped.sort_unstable();
        self.stopped.dedup();
        for index in self.stopped.iter().map(|&index| index as usize).filter(|_| any_moving) {
            Guard { index, fixtures, surroundings, dt }.run(&mut bodies[index], std::iter::empty(), true);
        }
    }

    /// Stops each two bodies that would pass into each other.
    fn keep_apart(
        &mut self,
        bodies: &mut [RigidBody],
        (fixtures, contacts, islands): (&[Fixture], &[Contact], &Islands),
        surroundings: &dyn Surroundings,
        dt: f32,
    ) {
        let far = |body: &RigidBody| max(INTO_BODIES.depth(body.mass.inner), MARGIN);
        reserve(&mut self.stopped, 2, bodies.len());
        reserve(&mut self.strayed, 1, bodies.len());
        self.strayed.clear();
        reserve(&mut self.blocked, 1, bodies.len());
        self.blocked.clear();
        reserve(&mut self.deflected, 1, bodies.len());
        self.deflected.clear();
        for (index, (body, own)) in (0..).zip(bodies.iter().zip(fixtures)) {
            let deviation = deviation(body, &own.path);
            let is_in_few = || islands.list()[islands.of(index) as usize].counts[0] <= MOST_DEFLECTED;
            self.blocked.push(body.is_blocked(dt));
            self.strayed.push(body.is_blocked(dt) || deviation > far(body));
            self.deflected.push(deviation > 2.0 * MARGIN && !body.jointed && is_in_few());
        }
        if !(self.strayed.contains(&true) || self.deflected.contains(&true)) {
            return;
        }
        self.find_pairs(bodies, fixtures, surroundings);
        let geometry = surroundings.geometry();
        for round in 0..MOST_ROUNDS {
            let mut stopped = false;
            for &(first, second) in &self.pairs {
                let pair = [first, second].map(|at| &fixtures[at as usize]);
                let [a, b] = pair.map(|it| it.body as usize);
                let swing = |body: &RigidBody| body.radii().swing(body.end.turn);
                let motion =
                    bodies[a].end.shift.distance(bodies[b].end.shift) + swing(&bodies[a]) + swing(&bodies[b]);
                let ids = (pair[0].id.min(pair[1].id), pair[0].id.max(pair[1].id));
                let is_unforeseen = (self.deflected[a] || self.deflected[b])
                    && contacts.binary_search_by_key(&ids, Contact::pair).is_err();
                let (allowance, least) = match self.blocked[a] || self.blocked[b] || is_unforeseen {
                    true => (INTO_BLOCKED, MARGIN),
                    false => (INTO_BODIES, min(far(&bodies[a]), far(&bodies[b]))),
                };
                if !(self.strayed[a] || self.strayed[b] || is_unforeseen) || motion < least {
                    continue;
                }
                if pair.iter().all(|it| self.carried.binary_search(&it.body).is_ok()) {
                    continue;
                }
                let [ours, theirs] =
                    pair.map(|it| Mover { path: bodies[it.body as usize].path(), ..it.mover(geometry) });
                if let Some(Dip { time, .. }) = first_dip(&ours, &theirs, allowance) {
                    // Where they started, they were apart.
                    let time = if round + 1 < MOST_ROUNDS { time } else { 0.0 };
                    [a, b].into_iter().for_each(|at| bodies[at].stop(time));
                    self.stopped.extend(pair.map(|it| it.body));
                    (self.strayed[a], self.strayed[b], stopped) = (true, true, true);
                    [a, b].into_iter().for_each(|at| self.deflected[at] |= is_unforeseen);
                }
            }
            if !stopped {
                break;
            }
        }
    }

    /// Lists the fixtures whose paths cross, of which one has strayed or is in the way of one that has.
    fn find_pairs(&mut self, bodies: &[RigidBody], fixtures: &[Fixture], surroundings: &dyn Surroundings) {
        reserve(&mut self.fixtures, 1, bodies.len());
        reserve(&mut self.boxes, 1, bodies.len());
        reserve(&mut self.pairs, 4, bodies.len());
        self.fixtures.clear();
        self.boxes.clear();
        reserve(&mut self.suspects, 1, bodies.len());
        self.suspects.clear();
        for (index, body) in bodies.iter().enumerate() {
            let moves = body.end.shift.length() > min(body.mass.inner, 2.0 * MARGIN);
            for at in body.fixtures(index) {
                self.suspects.push(moves || self.strayed[index] || self.deflected[index]);
                self.fixtures.push(at as u32);
                self.boxes.push(fixtures[at].swept(&fixtures[at].aabb, &body.path()));
            }
        }
        self.pairs.clear();
        let Self { pruner, boxes, fixtures: listed, pairs, suspects, .. } = self;
        let most = 64 * bodies.len();
        pruner.overlaps_of(boxes, suspects, |first, second| {
            let pair = (listed[first as usize], listed[second as usize]);
            let (ours, theirs) = (&fixtures[pair.0 as usize], &fixtures[pair.1 as usize]);
            let [a, b] = [ours, theirs].map(|it| &bodies[it.body as usize]);
            // Two that start in one place have no sides to keep to.
            let are_apart = || {
                a.center.distance(b.center) > min(a.mass.inner, b.mass.inner) || a.mass.relief >= a.mass.outer
            };
            if ours.body != theirs.body
                && ours.collider.meets(&theirs.collider)
                && are_apart()
                && !surroundings.excludes(ours, theirs)
            {
                pairs.push(pair);
            }
            pairs.len() < most
        });
        pairs.sort_unstable();
    }
}
