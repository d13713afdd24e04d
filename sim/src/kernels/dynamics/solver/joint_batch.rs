//! As many joints as there are lanes.
//!
//! The locked rows of a joint are solved together, so one pass satisfies a lone joint exactly, however far its anchor is
//! from its bodies' centres. They always come first, and factorising the rows' response as L·D·Lᵀ with only those as
//! pivots leaves the response of the free rows *given* the locks (the Schur complement). So a door's motor or spring
//! feels the door's inertia about its hinge. The free rows are then solved in turn, and the locked ones follow them.
//!
//! Anchors and axes turn with their bodies, so the rows are worked out again after every move.

#![allow(clippy::needless_range_loop, reason = "these are small matrices")]

use bytemuck::Zeroable;
use wide::f32x4;

use super::Step;
use super::body::tidy;
use super::graph::Edge;
use super::jacobian::{BodyPair, Ends, Masses};
use super::joint_rows::{CONE, Kinds, MAIN, Pose, ROWS, Row, SWING, WideQuat};
use super::normal::entry;
use super::stages::{Batch, Context};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::joint::{JointConstraint, MainAxis, TOLERANCE, UNLIMITED};
use crate::math::Vec3;

/// The fastest that an error is undone, in metres or radians a second. Faster: a joint that starts apart flings its bodies.
const MENDING_SPEED: f32 = 3.0;
/// The share of the way to its target that a motor means to go in a second. Higher: it snaps. Lower: it dawdles.
const EAGERNESS: f32 = 12.0;
/// The share of its impulse that a motor keeps at each pass. At 1, one that is unlimited and stalled grows without end.
const MOTOR_KEEPS: f32 = 0.999;
/// A row that has less than this share of its response left, given the rows before it, repeats them, and is not solved.
const REDUNDANT: f32 = 1e-6;
const ENTRIES: usize = ROWS * (ROWS + 1) / 2;

/// Of the current substep, in the order of [`JointMemory::impulses`](crate::kernels::dynamics::joint::JointMemory).
#[derive(Clone, Copy, Zeroable)]
struct Impulses<L>([L; 16]);

const SPRING: usize = 6;
const FRICTION: usize = 9;
const MOTOR: usize = 12;
const LIMITS: usize = 13;

impl<L: Lanes> Impulses<L> {
    /// The sum on each of the first `count` rows.
    #[inline(always)]
    fn by_row(&self, count: usize) -> [L; ROWS] {
        let (it, mut sums) = (&self.0, [L::zero(); ROWS]);
        sums[..CONE].copy_from_slice(&it[..CONE]);
        if count > SWING {
            for at in 0..3 {
                sums[SWING + at] = sums[SWING + at] + (it[SPRING + at] + it[FRICTION + at]);
            }
            sums[MAIN] = sums[MAIN] + (it[MOTOR] + (it[LIMITS] - it[LIMITS + 1]));
            sums[CONE] = -it[LIMITS + 2];
        }
        sums
    }
}

/// What acts on the free rows. See [`Freedom`](crate::kernels::dynamics::joint::Freedom).
#[derive(Clone, Copy, Zeroable)]
struct Drives<L> {
    /// Low, high, the cone, and friction's largest impulse.
    limits: [L; 4],
    /// Speed, target, whether there is one, and force.
    motor: [L; 4],
    /// What a unit of position and of speed give in a substep, and where it pulls to.
    spring: [L; 4],
}

/// Joints that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct JointBatch<L> {
    ends: Ends,
    /// Spare lanes repeat the first joint.
    joints: [u32; MAX_WIDTH],
    len: usize,
    /// How many rows any lane has a use for.
    count: usize,
    kinds: Kinds<L>,
    /// As they are at the start of the tick.
    offset: Wide3<L>,
    anchors: [Wide3<L>; 2],
    frames: [WideQuat<L>; 2],
    masses: Masses<L>,
    /// What the impulses have done to the velocities in this substep.
    applied: BodyPair<L>,
    force: Wide3<L>,
    torque: Wide3<L>,
    /// Masks of the lanes in which each row is locked.
    locked: [L; ROWS],
    /// By row, one over what is left of its response given the locked rows before it; 0 if that is nothing.
    mass: [L; ROWS],
    impulses: Impulses<L>,
    response: [L; ENTRIES],
    /// Under a locked row, its column of L. Among free rows, their response given the locked ones.
    factors: [L; ENTRIES],
    rows: [Row<L>; ROWS],
    drives: Drives<L>,
}

impl<L: Lanes> JointBatch<L> {
    /// Works out the rows where the bodies are now, and factorises their response.
    #[inline(always)]
    fn refresh(&mut self, context: &Context<'_>) {
        let (a, b) = (context.bodies.pick::<L>(&self.ends.a), context.bodies.pick::<L>(&self.ends.b));
        let turns = [WideQuat::<L>::gather(|lane| a[lane].turn), WideQuat::gather(|lane| b[lane].turn)];
        let moved = Wide3::gather(|lane| a[lane].moved.linear - b[lane].moved.linear).0;
        let (masses, bodies, _) = self.ends.inertia(&context.bodies, self.offset + moved);
        let anchors = [turns[0].rotate(self.anchors[0]), turns[1].rotate(self.anchors[1])];
        let frames = [turns[0].times(self.frames[0]), turns[1].times(self.frames[1])];
        let (inverse_mass, inverse_inertia) = (masses.a + masses.b, bodies.a.diagonal + bodies.b.diagonal);
        Pose { anchors, frames, bodies }.measure(&mut self.rows, self.count, &self.kinds);
        self.masses = masses;

        let count = self.count;
        for i in 0..count {
            for j in 0..=i {
                self.response[entry(i, j)] = self.rows[i].coupling(&self.rows[j], &masses);
                self.factors[entry(i, j)] = self.response[entry(i, j)];
            }
        }
        let sum = |it: Wide3<L>| it.x + it.y + it.z;
        for j in 0..count {
            // What rounding leaves of a row against a body's locked axes must not be inverted.
            let is_linear = self.rows[j].linear.dot(self.rows[j].linear).above(L::splat(0.5));
            let floor =
                is_linear.choose(sum(inverse_mass), sum(inverse_inertia)) + self.response[entry(j, j)];
            self.mass[j] = self.factors[entry(j, j)].inverse_above(floor * L::splat(REDUNDANT));
            let pivot = self.locked[j] & self.mass[j];
            for i in (j + 1..count).rev() {
                let scaled = self.factors[entry(i, j)] * pivot;
                for k in j + 1..=i {
                    self.factors[entry(i, k)] =
                        self.factors[entry(i, k)] - scaled * self.factors[entry(k, j)];
                }
                self.factors[entry(i, j)] = self.locked[j].choose(scaled, self.factors[entry(i, j)]);
            }
        }
    }

    /// Applies an impulse on each row.
    #[inline(always)]
    fn apply(&mut self, impulses: &[L; ROWS], pair: &mut BodyPair<L>) {
        let (mut change, mut linear) = (BodyPair::zeroed(), Wide3::zero());
        for (row, &impulse) in self.rows.iter().zip(impulses).take(self.count) {
            linear = linear + row.linear * impulse;
            row.angular.turn.apply(impulse, &mut change);
        }
        self.masses.apply(linear, &mut change);
        pair.add(&change, L::splat(1.0));
        self.applied.add(&change, L::splat(1.0));
    }

    /// Takes back what the last substep did, which the bodies have just repeated, and does it along today's rows.
    #[inline(always)]
    fn warm_start(&mut self, pair: &mut BodyPair<L>) {
        pair.add(&self.applied, L::splat(-1.0));
        self.applied = BodyPair::zeroed();
        self.apply(&self.impulses.by_row(self.count), pair);
    }

    #[inline(always)]
    fn pass(&mut self, pair: &mut BodyPair<L>, step: &Step, biased: bool) {
        let (count, before) = (self.count, self.impulses.by_row(self.count));
        let (mut errors, mut changes) = ([L::zero(); ROWS], [L::zero(); ROWS]);
        let firmness = L::splat(1.0 / (1.0 + step.joint.give));
        for i in 0..count {
            errors[i] = self.rows[i].rate(pair);
            if biased && i < CONE {
                let mut own = L::zero();
                for j in 0..count.min(CONE) {
                    own = own + self.response[entry(i, j)] * self.impulses.0[j];
                }
                let off = if i == MAIN {
                    self.rows[i].position - self.drives.limits[0]
                } else {
                    self.rows[i].position
                };
                let soft = firmness * (errors[i] + mending(off, step)) + (L::splat(1.0) - firmness) * own;
                errors[i] = self.locked[i].choose(soft, errors[i]);
            }
            for j in 0..i {
                errors[i] = errors[i] - (self.locked[j] & (self.factors[entry(i, j)] * errors[j]));
            }
        }
        if count > SWING {
            self.drive(errors, step, biased);
            let after = self.impulses.by_row(count);
            for i in SWING..count {
                changes[i] = after[i] - before[i];
            }
        }
        for j in (0..count.min(CONE)).rev() {
            let mut change = -errors[j] * self.mass[j];
            for i in j + 1..count {
                change = change - self.factors[entry(i, j)] * changes[i];
            }
            changes[j] = self.locked[j].choose(change, changes[j]);
            self.impulses.0[j] = self.impulses.0[j] + (self.locked[j] & change);
        }
        self.apply(&changes, pair);
    }

    /// Solves the free rows, whose `rates` are what they will be once the locked rows are solved.
    #[inline(always)]
    fn drive(&mut self, mut rates: [L; ROWS], step: &Step, biased: bool) {
        let Self { count, locked, mass, impulses: Impulses(impulses), factors, rows, drives, kinds, .. } =
            self;
        let ([low, high, cone, grip], one, zero) = (drives.limits, L::splat(1.0), L::zero());
        // Gives an impulse a new value, in those lanes where its row is free and `present`.
        macro_rules! set {
            ($impulse:expr, $row:expr, $sign:expr, $present:expr, $new:expr) => {{
                let new = locked[$row].choose(zero, $present & mass[$row].above(zero) & $new);
                let change = (new - std::mem::replace(&mut impulses[$impulse], new)) * L::splat($sign);
                for other in SWING..*count {
                    rates[other] = rates[other] + factors[entry(other, $row)] * change;
                }
            }};
        }
        let all = one.above(zero);
        let turns_freely = kinds.spans.choose(zero, kinds.swings);
        for (at, row) in (SWING..=MAIN).enumerate() {
            let present = if row == MAIN { all } else { turns_freely };
            // The move carries a spring's impulse through the substep. Solving it again afterwards would damp it.
            if biased {
                let [stiffness, damping, rest, _] = drives.spring;
                let off = if row == MAIN { rows[row].position - rest } else { rows[row].position };
                let pull =
                    -mass[row] * (stiffness * off + damping * rates[row]) + damping * impulses[SPRING + at];
                set!(SPRING + at, row, 1.0, present, pull / (one + damping));
            }
            set!(
                FRICTION + at,
                row,
                1.0,
                present,
                within(impulses[FRICTION + at] - mass[row] * rates[row], grip)
            );
        }

        let (position, [speed, target, aims, force]) = (rows[MAIN].position, drives.motor);
        let way = target - position;
        // No faster than it can brake from, with room to spare.
        let braking =
            (force * factors[entry(MAIN, MAIN)].larger(zero) * way.larger(-way)).root().smaller(speed);
        let speed = aims
            .above(zero)
            .choose(within(way * L::splat(crate::math::min(EAGERNESS, 0.25 * step.rate)), braking), speed);
        let room = L::splat(0.5 * step.rate);
        let speed = speed
            .smaller((high - position).larger(zero) * room)
            .larger((low - position).smaller(zero) * room);
        let wanted = impulses[MOTOR] * L::splat(MOTOR_KEEPS) + mass[MAIN] * (speed - rates[MAIN]);
        set!(MOTOR, MAIN, 1.0, all, within(wanted, force * L::splat(step.substep)));

        let gaps = [
            (MAIN, 1.0, position - low),
            (MAIN, -1.0, high - position),
            (CONE, -1.0, cone - rows[CONE].position),
        ];
        for (at, (row, sign, gap)) in gaps.into_iter().enumerate().take(*count - SWING - 1) {
            let (apart, firmness) =
                (gap.above(zero), L::splat(if biased { 1.0 / (1.0 + step.joint.give) } else { 1.0 }));
            let bias = apart.choose(
                gap.smaller(L::splat(1e6)) * L::splat(step.rate),
                if biased { mending(gap, step) } else { zero },
            );
            let wanted = impulses[LIMITS + at] - mass[row] * (rates[row] * L::splat(sign) + bias);
            set!(LIMITS + at, row, sign, all, (wanted * apart.choose(one, firmness)).larger(zero));
        }
    }

    /// How far the worst row is from where it should be, in tolerances.
    #[inline(always)]
    fn strain(&self) -> L {
        let ([low, high, cone, _], mut worst) = (self.drives.limits, L::zero());
        for (at, row) in self.rows.iter().enumerate().take(self.count) {
            let off = match at {
                MAIN => (low - row.position).larger(row.position - high),
                CONE => row.position - cone,
                _ => self.locked[at] & row.position.larger(-row.position),
            };
            let is_linear = row.linear.dot(row.linear).above(L::splat(0.5));
            worst = worst
                .larger(off * is_linear.choose(L::splat(1.0 / TOLERANCE.0), L::splat(1.0 / TOLERANCE.1)));
        }
        worst
    }

    #[inline(always)]
    fn load(&mut self, joints: &[&JointConstraint; MAX_WIDTH], step: &Step) {
        let flag = |set: bool| f32::from(u8::from(set));
        let [slides, spans, swings, position] = L::gather(|lane| {
            let (it, position) = (&joints[lane].freedom, joints[lane].memory.position);
            [
                flag(it.main == MainAxis::Slide),
                flag(it.main == MainAxis::Distance),
                flag(it.swing.is_some()),
                position,
            ]
            .into()
        });
        let (zero, all) = (L::zero(), L::splat(1.0).above(L::zero()));
        self.kinds =
            Kinds { slides: slides.above(zero), spans: spans.above(zero), swings: swings.above(zero) };
        self.count = joints.iter().take(L::WIDTH).map(|joint| joint.freedom.rows()).max().unwrap_or(ROWS);
        self.rows[MAIN].position = position;
        self.drives.limits = L::gather(|lane| {
            let it = &joints[lane].freedom;
            [it.limits[0], it.limits[1], it.swing.unwrap_or(UNLIMITED), it.friction * step.substep].into()
        });
        self.drives.motor = L::gather(|lane| {
            let it = &joints[lane].freedom;
            [it.motor_speed, it.motor_target.unwrap_or(0.0), flag(it.motor_target.is_some()), it.motor_force]
                .into()
        });
        self.drives.spring = L::gather(|lane| {
            // Explicit while that is accurate, since it then loses no energy, and implicit once it is stiff.
            let (it, angle) = (&joints[lane].freedom, joints[lane].freedom.frequency * step.substep);
            let damping = 2.0 * it.damping * angle + angle * angle * crate::math::min(angle, 1.0);
            [it.frequency * angle, damping, it.rest, 0.0].into()
        });
        let (holds, aligns) = (self.kinds.spans.choose(zero, all), self.kinds.swings.choose(zero, all));
        let is_rigid = self.drives.limits[1].above(self.drives.limits[0]).choose(zero, all);
        self.locked = [holds, holds, holds, aligns, aligns, is_rigid, zero];
        for (at, four) in self.impulses.0.chunks_mut(4).enumerate() {
            four.copy_from_slice(&L::gather(|lane| {
                f32x4::from(joints[lane].memory.impulses[at]) * step.share
            }));
        }
        for (impulse, locked) in self.impulses.0.iter_mut().zip(self.locked).take(CONE) {
            *impulse = locked & *impulse;
        }
    }
}

/// The speed at which an error of position is undone.
#[inline(always)]
fn mending<L: Lanes>(error: L, step: &Step) -> L {
    within(error * L::splat(step.joint.recovery), L::splat(MENDING_SPEED))
}

#[inline(always)]
fn within<L: Lanes>(value: L, limit: L) -> L {
    value.smaller(limit).larger(-limit)
}

impl<L: Lanes> Batch<L> for JointBatch<L> {
    fn assign(&mut self, members: &[u32], edges: &[Edge]) {
        (self.ends, self.joints) = Edge::deal(members, edges);
        self.len = members.len();
    }

    #[inline(always)]
    fn ends(&self) -> &Ends {
        &self.ends
    }

    #[inline(always)]
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let joints = context.joints.pick::<L>(&self.joints);
        self.load(&joints, context.step);
        self.offset = Wide3::gather(|lane| row(joints[lane].offset, 0.0)).0;
        for side in 0..2 {
            self.anchors[side] = Wide3::gather(|lane| row(joints[lane].anchors[side], 0.0)).0;
            self.frames[side] = WideQuat::gather(|lane| joints[lane].frames[side]);
        }
        (self.applied, self.force, self.torque) = (BodyPair::zeroed(), Wide3::zero(), Wide3::zero());
        self.refresh(context);
        self.warm_start(pair);
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        self.warm_start(pair);
        self.pass(pair, context.step, true);
    }

    #[inline(always)]
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        self.refresh(context);
        self.pass(pair, context.step, false);
        for (row, impulse) in self.rows.iter().zip(self.impulses.by_row(self.count)).take(self.count) {
            let only_turns = L::splat(0.5).above(row.linear.dot(row.linear));
            self.force = self.force + row.linear * impulse;
            self.torque = self.torque + row.angular.arm_a * (only_turns & impulse);
        }
    }

    #[inline(always)]
    fn store(&self, context: &Context<'_>) {
        let (mut rows, per_second) = ([[f32x4::ZERO; 6]; MAX_WIDTH], L::splat(1.0 / context.step.dt));
        for (at, four) in self.impulses.0.as_chunks().0.iter().enumerate() {
            L::scatter(*four, |lane, row| rows[lane][at] = row * context.step.refinement);
        }
        let position = self
            .kinds
            .spans
            .choose(self.rows[MAIN].position, self.kinds.swings.choose(L::zero(), self.rows[MAIN].position));
        (self.force * per_second).scatter(position, |lane, row| rows[lane][4] = row);
        (self.torque * per_second).scatter(self.strain(), |lane, row| rows[lane][5] = row);
        for (&index, rows) in self.joints[..self.len].iter().zip(rows) {
            let [a, b, c, d, force, torque] = rows.map(tidy);
            context.joints.update(index, |JointConstraint { memory, .. }| {
                memory.strained = torque[3] > 1.0;
                (memory.impulses, memory.position) = ([a, b, c, d], force[3]);
                (memory.force, memory.torque) = (Vec3::from_slice(&force), Vec3::from_slice(&torque));
            });
        }
    }
}
