//! Bounces, hard landings, and the blows of heavy things on light ones.
//!
//! Before each substep, the contacts with restitution that would close within it are bounced at the moment when they
//! do. The impulses of one round are solved together, with those of the plain contacts that back the struck bodies,
//! so a box that lands flat rises level, and a ball rebounds from a crate on the floor. Other bouncy contacts wait for
//! the next round, in which they may be closing in their turn. That sends a blow down a row of balls to the last.
//!
//! The solver would take a hundred passes to hand a blow on through something a hundredth as heavy, and its warm start
//! would make a spring of it meanwhile. So such a blow is struck here too, with no bounce, in as many passes as it takes.
//! So is a hard landing, of which the warm start would give a tenth back, and in a small island all the blows that follow it.
//!
//! A bounce is rare, and a round depends on the one before, so this is plain scalar code.

use super::body::{FIXED, Motion, SolverBody};
use super::graph::Edge;
use super::{SharedProblem, Step};
use crate::kernels::dynamics::NO_BODY;
use crate::kernels::dynamics::contact::{Contact, ContactConstraint, ContactPoint};
use crate::math::{Vec3, max, min};

/// The slowest impact that bounces, in metres a second, and in ticks of falling. Smaller: bouncy stacks never come to rest.
const SLOWEST: (f32, f32) = (0.2, 3.0);
/// Points this near to touching when another strikes take part, in metres. Smaller: a box that lands flat tumbles.
const TOGETHER: f32 = 5e-4;
/// Rounds in a substep. Fewer: a blow dies in a long row. More: a heap of bouncy things is slow.
const MOST_ROUNDS: usize = 48;
/// Passes over the points of a round. Fewer: a thing that strikes at several points bounces off askew.
const MOST_PASSES: usize = 24;
/// The mass ratio from which a contact's blows are struck here. Larger: heavy things bounce on light ones.
const UNEVEN: f32 = 6.0;
/// And from which a hard one is, in a pile. Larger: things hop after it. Smaller: slower.
const UNEVEN_IF_HARD: f32 = 2.0;
/// The most passes times points that are spent on such a blow, and how many bodies deep it is backed.
const MOST_WORK: usize = 4096;
const BACKING_DEPTH: usize = 3;
/// The rounds of a substep in which blows with no bounce are struck. More: a wedged thing is slow. Fewer: it shoots out.
const PLAIN_ROUNDS: usize = 3;

/// A point of a contact that takes part in a round.
#[derive(Clone, Copy)]
struct Row {
    island: u32,
    /// Among the contacts' edges.
    edge: u32,
    point: u8,
    lever: Lever,
    /// Seconds into the substep.
    delay: f32,
    /// What gravity adds to the speed of closing by then.
    gained: f32,
    /// How fast it parts before the round, and should after it.
    before: f32,
    target: f32,
    impulse: f32,
    mass_ratio: f32,
}

/// A direction at a point between two bodies.
#[derive(Clone, Copy)]
struct Lever {
    bodies: [usize; 2],
    direction: Vec3,
    arms: [Vec3; 2],
    /// What a unit impulse does to each.
    responses: [Motion; 2],
    mass: f32,
}

/// How fast a point of the first body moves against the second, or how far it has.
#[inline]
fn relative([a, b]: [&Motion; 2], arms: [Vec3; 2]) -> Vec3 {
    a.linear() + a.spin().cross(arms[0]) - b.linear() - b.spin().cross(arms[1])
}

impl Lever {
    fn new(edge: &Edge, direction: Vec3, arms: [Vec3; 2], bodies: &[SolverBody], least: f32) -> Self {
        let (a, b) = (edge.a as usize, edge.b as usize);
        let responses =
            [bodies[a].inertia.response(direction, arms[0]), bodies[b].inertia.response(-direction, arms[1])];
        let response = relative([&responses[0], &responses[1]], arms).dot(direction);
        Self {
            bodies: [a, b],
            direction,
            arms,
            responses,
            mass: if response > least { 1.0 / response } else { 0.0 },
        }
    }

    #[inline]
    fn rate(&self, bodies: &[SolverBody]) -> f32 {
        relative(self.bodies.map(|at| &bodies[at].velocity), self.arms).dot(self.direction)
    }

    #[inline]
    fn apply(&self, impulse: f32, delay: f32, bodies: &mut [SolverBody]) {
        for (at, response) in self.bodies.into_iter().zip(self.responses).filter(|it| it.0 != FIXED as usize)
        {
            bodies[at].strike(Motion::default().plus(response, impulse), delay);
        }
    }
}

/// How the points of a contact stand now.
struct Gauge<'a> {
    contact: &'a Contact,
    /// Of the whole contact: the gap that has opened and the speed of parting at the body's centre, and what each
    /// changes by along an anchor.
    opened: (f32, Vec3),
    parting: (f32, Vec3),
}

/// One of those two, from the displacements or the velocities of the contact's bodies.
#[inline(always)]
fn field(contact: &Contact, a: &Motion, b: &Motion) -> (f32, Vec3) {
    let (difference, normal) = (a.plus(*b, -1.0), contact.normal);
    ((difference.linear() - b.spin().cross(contact.offset)).dot(normal), normal.cross(difference.spin()))
}

impl<'a> Gauge<'a> {
    #[inline]
    fn new(contact: &'a Contact, edge: &Edge, bodies: &[SolverBody]) -> Self {
        let (a, b) = (&bodies[edge.a as usize], &bodies[edge.b as usize]);
        Self {
            contact,
            opened: field(contact, &a.moved, &b.moved),
            parting: field(contact, &a.velocity, &b.velocity),
        }
    }

    /// Whether any point closes fast enough that it might bounce. Most do not, and this is quick to tell.
    #[inline]
    fn is_closing(contact: &Contact, edge: &Edge, bodies: &[SolverBody]) -> bool {
        let (base, slope) =
            field(contact, &bodies[edge.a as usize].velocity, &bodies[edge.b as usize].velocity);
        contact.points.iter().fold(0.0, |least, point| min(least, slope.dot(point.anchor))) + base
            < -0.5 * SLOWEST.0
    }

    /// A point's gap, and how fast that closes.
    #[inline]
    fn at(&self, point: &ContactPoint) -> (f32, f32) {
        let along = |(base, slope): (f32, Vec3)| base + slope.dot(point.anchor);
        (point.separation + along(self.opened), -along(self.parting))
    }

    /// In how many seconds its first point strikes, if that is within the substep and hard enough to bounce.
    #[inline]
    fn strikes(
        &self,
        &ContactConstraint { fall, restitution, .. }: &ContactConstraint,
        step: &Step,
    ) -> Option<f32> {
        let falling = if restitution > 0.0 { SLOWEST.1 * fall * step.dt } else { 0.0 };
        let (slowest, mut first) = (max(SLOWEST.0, falling), None);
        for (gap, speed) in self.contact.points().iter().map(|point| self.at(point)) {
            if speed > 0.0 && gap < (speed + max(fall, 0.0) * step.substep) * step.substep {
                let gap = max(gap, 0.0);
                let arrival = max(speed * speed + 2.0 * fall * gap, 0.0).sqrt();
                let delay = 2.0 * gap / (speed + arrival);
                first = if arrival > slowest {
                    Some(first.map_or(delay, |first| min(first, delay)))
                } else {
                    first
                };
            }
        }
        first
    }
}

/// Buffers for the bounces of some islands.
#[derive(Default)]
pub(super) struct Impacts {
    /// Among the contacts' edges: those that may strike, and those with no restitution.
    bouncy: Vec<u32>,
    plain: Vec<u32>,
    /// By solver body: the last round in which it was struck, and how far into the substep.
    struck: Vec<(u32, f32)>,
    /// By edge: the last round in which it was looked at.
    listed: Vec<u32>,
    round: u32,
    rows: Vec<Row>,
}

impl Impacts {
    pub fn begin(&mut self, edges: &[Edge], problem: &SharedProblem<'_>, bodies: usize) {
        let of = |at: &u32| problem.constraints.get(edges[*at as usize].index);
        let is_bouncy = |at: &u32| of(at).restitution > 0.0;
        let may_strike = |it: &ContactConstraint| {
            it.mass_ratio >= UNEVEN
                || it.is_hard && (it.bodies[1] == NO_BODY || it.mass_ratio >= UNEVEN_IF_HARD)
                || problem.islands.list()[problem.islands.of(it.bodies[0]) as usize].is_jolted
        };
        self.bouncy.clear();
        self.bouncy.extend((0..edges.len() as u32).filter(|at| is_bouncy(at) || may_strike(of(at))));
        if !self.bouncy.is_empty() {
            self.plain.clear();
            self.plain.extend((0..edges.len() as u32).filter(|at| !is_bouncy(at)));
            self.struck.clear();
            self.struck.resize(bodies, (0, 0.0));
            self.listed.clear();
            self.listed.resize(edges.len(), 0);
            self.round = 0;
        }
    }

    /// Says whether anything was struck.
    pub fn bounce(
        &mut self,
        edges: &[Edge],
        bodies: &mut [SolverBody],
        problem: &SharedProblem<'_>,
        step: &Step,
    ) -> bool {
        for round in 0..if self.bouncy.is_empty() { 0 } else { MOST_ROUNDS } {
            self.round += 1;
            self.rows.clear();
            self.find_strikes(edges, bodies, problem, step, round);
            if self.rows.is_empty() {
                return round > 0;
            }
            for _ in 0..BACKING_DEPTH {
                let before = self.rows.len();
                self.find_backing(edges, bodies, problem, step);
                if self.rows.len() == before {
                    break;
                }
            }
            self.rows.sort_unstable_by_key(|row| (row.island, row.edge, row.point));
            for island in self.rows.chunk_by_mut(|a, b| a.island == b.island) {
                reflect(island, bodies, if round < PLAIN_ROUNDS { MOST_WORK } else { 0 });
                for rows in island.chunk_by(|a, b| a.edge == b.edge) {
                    let edge = &edges[rows[0].edge as usize];
                    let impulse = rub(rows, edge, problem.constraints.get(edge.index), bodies);
                    problem.constraints.update(edge.index, |constraint| constraint.impulse += impulse);
                }
            }
            self.mark(edges);
        }
        !self.bouncy.is_empty()
    }

    /// Notes the bodies of this round's rows.
    fn mark(&mut self, edges: &[Edge]) {
        for (row, edge) in self.rows.iter().map(|row| (row, &edges[row.edge as usize])) {
            for body in [edge.a, edge.b].into_iter().filter(|&body| body != FIXED) {
                self.struck[body as usize] = (self.round, row.delay);
            }
        }
    }

    fn find_strikes(
        &mut self,
        edges: &[Edge],
        bodies: &[SolverBody],
        problem: &SharedProblem<'_>,
        step: &Step,
        round: usize,
    ) {
        for &at in &self.bouncy {
            let edge = &edges[at as usize];
            if round >= PLAIN_ROUNDS && problem.constraints.get(edge.index).restitution == 0.0 {
                continue;
            }
            if round == 0
                || [edge.a, edge.b].iter().any(|&body| self.struck[body as usize].0 + 1 == self.round)
            {
                let contact = problem.contacts.get(edge.index);
                if !Gauge::is_closing(contact, edge, bodies) {
                    continue;
                }
                let gauge = Gauge::new(contact, edge, bodies);
                if let Some(delay) = gauge.strikes(problem.constraints.get(edge.index), step) {
                    self.listed[at as usize] = self.round;
                    add_rows(&mut self.rows, (at, edge), &gauge, delay, bodies, problem, step);
                }
            }
        }
    }

    fn find_backing(
        &mut self,
        edges: &[Edge],
        bodies: &[SolverBody],
        problem: &SharedProblem<'_>,
        step: &Step,
    ) {
        self.mark(edges);
        for &at in &self.plain {
            let edge = &edges[at as usize];
            let mut marks = [edge.a, edge.b].into_iter().map(|body| self.struck[body as usize]);
            if let Some((_, delay)) = marks.find(|mark| mark.0 == self.round)
                && std::mem::replace(&mut self.listed[at as usize], self.round) != self.round
            {
                let gauge = Gauge::new(problem.contacts.get(edge.index), edge, bodies);
                add_rows(&mut self.rows, (at, edge), &gauge, delay, bodies, problem, step);
            }
        }
    }
}

/// Adds the points of a contact that touch after `delay`.
fn add_rows(
    rows: &mut Vec<Row>,
    (at, edge): (u32, &Edge),
    gauge: &Gauge<'_>,
    delay: f32,
    bodies: &[SolverBody],
    problem: &SharedProblem<'_>,
    step: &Step,
) {
    let (contact, constraint) = (gauge.contact, problem.constraints.get(edge.index));
    let gained = if constraint.restitution > 0.0 { constraint.fall * delay } else { 0.0 };
    for (number, point) in (0..).zip(contact.points()) {
        let (gap, speed) = gauge.at(point);
        if gap - (speed + 0.5 * gained) * delay < TOGETHER {
            let (arms, before) = ([point.anchor, point.anchor + contact.offset], -(speed + gained));
            // One that is parting may be turned back at its own speed, which takes no work.
            let returned = if before > 0.0 { 1.0 } else { constraint.restitution };
            rows.push(Row {
                island: problem.islands.of(constraint.bodies[0]),
                edge: at,
                point: number,
                lever: Lever::new(edge, contact.normal, arms, bodies, constraint.least_response),
                delay: min(delay, 2.0 * step.substep),
                gained,
                before,
                target: -before * returned,
                impulse: 0.0,
                mass_ratio: constraint.mass_ratio,
            });
        }
    }
}

/// Brings the points of one island to their targets, as far as that adds no energy.
fn reflect(rows: &mut [Row], bodies: &mut [SolverBody], work: usize) {
    let fastest = rows.iter().fold(0.0, |fastest, row| max(fastest, -row.before));
    let uneven = rows.iter().fold(0.0, |most, row| max(most, row.mass_ratio));
    let passes = ((UNEVEN * uneven) as usize).min(work / rows.len()).max(MOST_PASSES);
    for _ in 0..if rows.len() == 1 { 1 } else { passes } {
        let mut settled = true;
        for row in rows.iter_mut() {
            let error = row.target - (row.lever.rate(bodies) - row.gained);
            let change = max(row.lever.mass * error, -row.impulse);
            row.lever.apply(change, row.delay, bodies);
            row.impulse += change;
            settled &= change.abs() <= 1e-4 * fastest * row.lever.mass;
        }
        if settled {
            break;
        }
    }
    // A share s of the impulses adds s·linear + s²·square / 2 of energy.
    let (linear, square) = rows.iter().fold((0.0, 0.0), |(linear, square), row| {
        let after = row.lever.rate(bodies) - row.gained;
        (linear + row.impulse * row.before, square + row.impulse * (after - row.before))
    });
    if square > 0.0 && square > -2.0 * linear {
        let excess = 1.0 - max(-2.0 * linear / square, 0.0);
        for row in rows {
            row.lever.apply(-excess * row.impulse, row.delay, bodies);
            row.impulse -= excess * row.impulse;
        }
    }
}

/// Applies the friction of one contact's bounce, and returns its normal impulse.
fn rub(rows: &[Row], edge: &Edge, constraint: &ContactConstraint, bodies: &mut [SolverBody]) -> f32 {
    let impulse: f32 = rows.iter().map(|row| row.impulse).sum();
    if impulse > 0.0 {
        let Row { lever: normal, delay, .. } = rows[0];
        let arms =
            [0, 1].map(|side| rows.iter().map(|row| row.lever.arms[side] * (row.impulse / impulse)).sum());
        let slip = relative(normal.bodies.map(|at| &bodies[at].velocity), arms)
            .reject_from_normalized(normal.direction);
        let lever = Lever::new(edge, -slip.normalize_or_zero(), arms, bodies, constraint.least_response);
        lever.apply(min(lever.mass * slip.length(), constraint.friction * impulse), delay, bodies);
    }
    impulse
}
