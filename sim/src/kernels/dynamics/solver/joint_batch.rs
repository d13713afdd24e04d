//! As many joints as there are lanes.
//!
//! The locked rows of a joint are solved together, so one pass satisfies a lone joint exactly, however far its anchor is
//! from its bodies' centres. They always come first, and factorising the rows' response as L·D·Lᵀ with only those as
//! pivots leaves the response of the free rows *given* the locks (the Schur complement). So a door's motor or spring
//! feels the door's inertia about its hinge. The free rows are then solved in turn, and the locked ones follow them.
//!
//! Anchors and axes turn with their bodies, so the rows are worked out again after every move. A supple joint keeps its
//! rows while it is calm, and only their positions follow. That is decided lane by lane, so the width changes no bit.

#![allow(clippy::needless_range_loop, reason = "these are small matrices")]

use bytemuck::Zeroable;
use wide::f32x4;

use super::Step;
use super::body::tidy;
use super::direct::{Law, ScalarRow};
use super::jacobian::{BodyPair, Masses, Tensor};
use super::joint_laws::{Drives, FRICTION, LIMITS, MOTOR, REDUNDANT, ROW_OF, SLOTS, SPRING, strain};
use super::joint_rows::{CONE, Kinds, MAIN, Pose, ROWS, Row, SWING, WideQuat};
use super::normal::entry;
use super::stages::{Batch, Constraints, Context, Members};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::joint::{JointConstraint, MainAxis, TOLERANCE};
use crate::math::{Vec3, max};

/// How far a joint's give may let its load drop, in metres, and the angle that it may give by however far out that is.
/// Larger: an arm droops, and jumps when it is mended.
const DROOP: (f32, f32) = (0.015, 0.015);
/// The metres and the angle that a supple joint may be off by instead. Smaller: slower. Larger: a shoulder is seen to part, and an
/// elbow to bend backward.
const PLIANCY: (f32, f32) = (0.015, 0.085);
/// How far the bodies of a supple joint may turn in a tick before its rows are worked out again, in radians.
const CALM: f32 = 0.02;
const ENTRIES: usize = ROWS * (ROWS + 1) / 2;

/// Runs a block for each row, so that the indices within it are constants.
macro_rules! each_row {
    ($row:ident, $body:block) => {
        each_row!($row in [0, 1, 2, 3, 4, 5, 6], $body)
    };
    ($row:ident in [$($value:literal),*], $body:block) => {{
        $({ let $row: usize = $value; $body })*
    }};
}

/// Joints that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct JointBatch<L> {
    members: Members,
    kinds: Kinds<L>,
    /// These five are as at the start of the tick.
    offset: Wide3<L>,
    anchors: [Wide3<L>; 2],
    frames: [WideQuat<L>; 2],
    inertia: [Tensor<L>; 2],
    positions: [L; ROWS],
    /// A mask of the lanes that still have the rows of then.
    calm: L,
    masses: Masses<L>,
    /// What the warm start lacks because the bodies have turned.
    correction: BodyPair<L>,
    /// The load of the substeps so far, but for the impulses that are `pending` on the present rows.
    force: Wide3<L>,
    torque: Wide3<L>,
    pending: [L; ROWS],
    /// By slot: the lanes that have a use for it, as a mask and as bits. The first of them are the locked rows.
    present: [L; SLOTS],
    users: [u8; SLOTS],
    /// Of the current substep.
    impulses: [L; SLOTS],
    /// By row, one over what is left of its response given the locked rows before it; 0 if that is nothing.
    mass: [L; ROWS],
    response: [L; ENTRIES],
    /// Under a locked row, its column of L. Among free rows, their response given the locked ones.
    factors: [L; ENTRIES],
    rows: [Row<L>; ROWS],
    drives: Drives<L>,
}

impl<L: Lanes> JointBatch<L> {
    /// Works out the rows where the bodies are now, or where they started if `calm`, and factorises their response.
    #[inline(always)]
    fn refresh(&mut self, calm: L, context: &Context<'_>) -> [Tensor<L>; 2] {
        let ends = &self.members.ends;
        let (a, b) = (context.bodies.pick::<L>(&ends.a), context.bodies.pick::<L>(&ends.b));
        let mut turns = [WideQuat::<L>::gather(|lane| a[lane].turn), WideQuat::gather(|lane| b[lane].turn)];
        let mut moved = Wide3::gather(|lane| a[lane].moved.linear - b[lane].moved.linear).0;
        let (masses, mut bodies, _) = ends.inertia(&context.bodies, self.offset);
        if calm.bits() != 0 {
            turns = [turns[0].unless(calm), turns[1].unless(calm)];
            moved = Wide3::choose(calm, Wide3::zero(), moved);
            bodies.a = Tensor::choose(calm, self.inertia[0], bodies.a);
            bodies.b = Tensor::choose(calm, self.inertia[1], bodies.b);
        }
        bodies.offset = bodies.offset + moved;
        let inertia = [bodies.a, bodies.b];
        let anchors = [turns[0].rotate(self.anchors[0]), turns[1].rotate(self.anchors[1])];
        let frames = [turns[0].times(self.frames[0]), turns[1].times(self.frames[1])];
        let (inverse_mass, inverse_inertia) =
            ((masses.a + masses.b).sum(), (bodies.a.diagonal + bodies.b.diagonal).sum());
        Pose { anchors, frames, bodies }.measure(&mut self.rows, &self.kinds);
        self.masses = masses;

        let (Self { rows, response, factors, mass, present, .. }, mut floors) = (self, [L::zero(); ROWS]);
        each_row!(i, {
            for j in 0..i + 1 {
                let angular = rows[i].angular.coupling(&rows[j].angular);
                let pushes = Row::<L>::may_push(i) && Row::<L>::may_push(j);
                let whole =
                    if pushes { masses.coupling(rows[i].linear, rows[j].linear) + angular } else { angular };
                (response[entry(i, j)], factors[entry(i, j)]) = (whole, whole);
            }
            // What rounding leaves of a row against a body's locked axes must not be inverted.
            floors[i] = rows[i].pushes().choose(inverse_mass, inverse_inertia) + factors[entry(i, i)];
        });
        each_row!(j, {
            mass[j] = factors[entry(j, j)].inverse_above(floors[j] * L::splat(REDUNDANT));
            let pivot = present[j] & mass[j];
            for back in j + 1..ROWS {
                let i = ROWS + j - back;
                let scaled = factors[entry(i, j)] * pivot;
                for k in j + 1..i + 1 {
                    factors[entry(i, k)] = factors[entry(i, k)] - scaled * factors[entry(k, j)];
                }
                factors[entry(i, j)] = present[j].choose(scaled, factors[entry(i, j)]);
            }
        });
        inertia
    }

    /// The sum of the impulses on each row.
    #[inline(always)]
    fn by_row(&self) -> [L; ROWS] {
        let mut sums = [L::zero(); ROWS];
        for slot in 0..SLOTS {
            sums[ROW_OF[slot]] = sums[ROW_OF[slot]] + self.impulses[slot];
        }
        sums
    }

    /// The same, added to those that are pending.
    #[inline(always)]
    fn with_pending(&self) -> [L; ROWS] {
        let mut sums = self.by_row();
        each_row!(at, { sums[at] = sums[at] + self.pending[at] });
        sums
    }

    /// Applies an impulse on each row.
    #[inline(always)]
    fn apply(&self, impulses: &[L; ROWS], pair: &mut BodyPair<L>) {
        let mut linear = Wide3::zero();
        each_row!(at, {
            if Row::<L>::may_push(at) {
                linear = linear + self.rows[at].linear * impulses[at];
            }
            self.rows[at].angular.turn.apply(impulses[at], pair);
        });
        self.masses.apply(linear, pair);
    }

    #[inline(always)]
    fn rates(&self, pair: &BodyPair<L>) -> [L; ROWS] {
        let (linear, mut rates) = (pair.linear_a - pair.linear_b, [L::zero(); ROWS]);
        each_row!(at, {
            let angular = self.rows[at].angular.rate(pair);
            rates[at] =
                if Row::<L>::may_push(at) { self.rows[at].linear.dot(linear) + angular } else { angular };
        });
        rates
    }

    #[inline(always)]
    fn law(&self, slot: usize, step: &Step, biased: bool) -> Law<L> {
        self.drives.law(slot, self.rows[ROW_OF[slot]].position, self.factors[entry(MAIN, MAIN)], step, biased)
    }

    /// Whether a pass has anything to do with a slot. The move carries a spring's impulse through the substep, and
    /// solving it again afterwards would damp it.
    #[inline(always)]
    fn is_due(slot: usize, biased: bool) -> bool {
        biased || !(SPRING..FRICTION).contains(&slot)
    }

    /// The speed that the impulses of the locks give a row.
    #[inline(always)]
    fn own_rate(&self, row: usize) -> L {
        let mut sum = L::zero();
        for lock in 0..SPRING {
            sum = sum + self.response[entry(row, lock)] * self.impulses[lock];
        }
        sum
    }

    #[inline(always)]
    fn pass(&mut self, pair: &mut BodyPair<L>, step: &Step, biased: bool) {
        if self.members.is_all_direct() {
            return;
        }
        let (direct, mut errors) = (L::mask(self.members.direct), self.rates(pair));
        if biased {
            let firmness = L::splat(1.0 / (1.0 + step.joint.give));
            each_row!(i in [0, 1, 2, 3, 4, 5], {
                let rigid = errors[i] + self.law(i, step, true).bias;
                let soft = firmness * rigid + (L::splat(1.0) - firmness) * self.own_rate(i);
                errors[i] = self.present[i].choose(soft, errors[i]);
            });
        }
        each_row!(i, {
            for j in 0..i {
                errors[i] = errors[i] - (self.present[j] & (self.factors[entry(i, j)] * errors[j]));
            }
        });
        let mut changes = self.drive(errors, direct, step, biased);
        each_row!(j in [5, 4, 3, 2, 1, 0], {
            let mut change = -errors[j] * self.mass[j];
            for i in j + 1..ROWS {
                change = change - self.factors[entry(i, j)] * changes[i];
            }
            let change = self.present[j] & direct.choose(L::zero(), change);
            (changes[j], self.impulses[j]) = (changes[j] + change, self.impulses[j] + change);
        });
        self.apply(&changes, pair);
    }

    /// Solves the free rows, whose `rates` are what they will be once the locks are solved, and returns the change on each.
    #[inline(always)]
    fn drive(&mut self, mut rates: [L; ROWS], direct: L, step: &Step, biased: bool) -> [L; ROWS] {
        let mut changes = [L::zero(); ROWS];
        const { assert!(SPRING == 6 && SLOTS == 16) };
        each_row!(slot in [6, 7, 8, 9, 10, 11, 12, 13, 14, 15], {
            if self.users[slot] != 0 && Self::is_due(slot, biased) {
                if slot == FRICTION {
                    self.grip(&mut rates, &mut changes, direct);
                }
                let (row, old, law) = (ROW_OF[slot], self.impulses[slot], self.law(slot, step, biased));
                // Each slot waits for the rates of the one before, so all else is worked out apart from those.
                let is_rigid = (FRICTION..MOTOR).contains(&slot) || slot > MOTOR && !biased;
                let firmness = if is_rigid { L::splat(1.0) } else { L::splat(1.0) / (L::splat(1.0) + law.give) };
                let acts = direct.choose(L::zero(), self.present[slot] & self.mass[row].above(L::zero()));
                let idle = direct & old;
                let [low, high] = [acts.choose(law.low, idle), acts.choose(law.high, idle)];
                let wanted = (old - self.mass[row] * law.bias) * firmness - (self.mass[row] * firmness) * rates[row];
                self.impulses[slot] = wanted.smaller(high).larger(low);
                let change = self.impulses[slot] - old;
                changes[row] = changes[row] + change;
                for other in SWING..ROWS {
                    rates[other] = rates[other] + self.factors[entry(other, row)] * change;
                }
            }
        });
        changes
    }

    /// Solves the three frictions of a ball joint together, as far as none of them slips. In turn, each would only spin a
    /// thin body about its length, and leave it swinging. A supple joint can do without.
    #[inline(always)]
    fn grip(&mut self, rates: &mut [L; ROWS], changes: &mut [L; ROWS], direct: L) {
        let (zero, most) = (L::zero(), self.drives.limits[3]);
        let rubs = self.present[FRICTION] & self.present[FRICTION + 2];
        let lanes = direct.choose(zero, self.drives.is_supple().choose(zero, rubs));
        if lanes.bits() == 0 {
            return;
        }
        let at = |i: usize, j: usize| self.factors[entry(SWING + i, SWING + j)];
        let pivot = |left: L, i: usize| left.inverse_above(at(i, i) * L::splat(100.0 * REDUNDANT));
        let first = self.mass[SWING];
        let (l10, l20) = (at(1, 0) * first, at(2, 0) * first);
        let (second, across) = (pivot(at(1, 1) - l10 * at(1, 0), 1), at(2, 1) - l20 * at(1, 0));
        let l21 = across * second;
        let third = pivot(at(2, 2) - l20 * at(2, 0) - l21 * across, 2);
        let rest = rates[SWING + 1] - l10 * rates[SWING];
        let z = -(rates[MAIN] - l20 * rates[SWING] - l21 * rest) * third;
        let y = -rest * second - l21 * z;
        let (wanted, mut share) = ([-rates[SWING] * first - l10 * y - l20 * z, y, z], L::splat(1.0));
        for i in 0..3 {
            let (old, size) = (self.impulses[FRICTION + i], wanted[i].larger(-wanted[i]));
            let room = (most - wanted[i].above(zero).choose(old, -old)).larger(zero);
            share = size.above(room).choose(share.smaller(room / size), share);
        }
        for i in 0..3 {
            let (row, change) = (SWING + i, wanted[i] * share);
            self.impulses[FRICTION + i] =
                lanes.choose(self.impulses[FRICTION + i] + change, self.impulses[FRICTION + i]);
            changes[row] = lanes.choose(changes[row] + change, changes[row]);
            for other in SWING..ROWS {
                let rate = rates[other] + self.factors[entry(other, row)] * change;
                rates[other] = lanes.choose(rate, rates[other]);
            }
        }
    }

    /// How far a row at this position is from where it should be.
    #[inline(always)]
    fn off(&self, row: usize, position: L) -> L {
        let [low, high, cone, _] = self.drives.limits;
        match row {
            MAIN => (low - position).larger(position - high),
            CONE => position - cone,
            _ => self.present[row] & position.larger(-position),
        }
    }

    /// An impulse on each row, as a push and a turn of the first body.
    #[inline(always)]
    fn load(&self, impulses: [L; ROWS]) -> (Wide3<L>, Wide3<L>) {
        let (mut force, mut torque) = (Wide3::zero(), Wide3::zero());
        each_row!(at, {
            let (row, mut turning) = (&self.rows[at], impulses[at]);
            if Row::<L>::may_push(at) {
                (force, turning) = (force + row.linear * turning, row.pushes().choose(L::zero(), turning));
            }
            torque = torque + row.angular.arm_a * turning;
        });
        (force, torque)
    }
}

impl<L: Lanes> Constraints for JointBatch<L> {
    fn members(&mut self) -> &mut Members {
        &mut self.members
    }

    fn describe(&self, lane: usize, step: &Step, biased: bool, rows: &mut Vec<ScalarRow>) {
        let is_used = |slot: &usize| self.users[*slot] >> lane & 1 == 1 && Self::is_due(*slot, biased);
        for slot in (0..SLOTS).filter(is_used) {
            let (Row { linear, angular, .. }, mass) =
                (&self.rows[ROW_OF[slot]], self.mass[ROW_OF[slot]].numbers()[lane]);
            let is_spring = (SPRING..FRICTION).contains(&slot);
            if mass > 0.0 || !is_spring {
                rows.push(ScalarRow {
                    slot,
                    jacobian: [linear.lane(lane), angular.arm_a.lane(lane), angular.arm_b.lane(lane)],
                    law: L::enabled(
                        #[inline(always)]
                        || self.law(slot, step, biased),
                    )
                    .lane(lane),
                    response: is_spring.then(|| 1.0 / mass),
                    impulse: self.impulses[slot].numbers()[lane],
                });
            }
        }
    }

    fn cut(&self, lane: usize, spin: Vec3, step: &Step) -> Option<ScalarRow> {
        if self.users[LIMITS + 2] >> lane & 1 == 0 {
            return None;
        }
        let [y, z] = [SWING, SWING + 1]
            .map(|at| (self.rows[at].angular.arm_a.lane(lane), self.rows[at].position.numbers()[lane]));
        let (swing, rate) = (y.0 * y.1 + z.0 * z.1, y.0 * y.0.dot(spin) + z.0 * z.0.dot(spin));
        let (coming, most) =
            (swing + rate * step.substep, max(self.drives.limits[2].numbers()[lane], swing.length()));
        (coming.length() > most + 0.2 * TOLERANCE.1).then(|| {
            let axis = coming.normalize();
            let law = Law { bias: (swing.dot(axis) - most) * step.rate, give: 0.0, low: f32::MIN, high: 0.0 };
            ScalarRow { jacobian: [Vec3::ZERO, axis, axis], law, ..ScalarRow::default() }
        })
    }

    fn adopt(&mut self, lane: usize, slot: usize, impulse: f32, _: bool) {
        self.impulses[slot].numbers_mut()[lane] = impulse;
    }
}

impl<L: Lanes> Batch<L> for JointBatch<L> {
    #[inline(always)]
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let (joints, zero) = (context.joints.pick::<L>(&self.members.indices), L::zero());
        let [slides, spans, swings, position] = L::gather(|lane| {
            let JointConstraint { freedom: it, memory, .. } = joints[lane];
            let [slides, spans] =
                [MainAxis::Slide, MainAxis::Distance].map(|main| f32::from(it.main == main));
            [slides, spans, it.swing.is_some().into(), memory.position].into()
        });
        (self.rows[MAIN].position, self.drives) = (position, Drives::load(&joints, context.step));
        let (slides, spans, swings) = (slides.above(zero), spans.above(zero), swings.above(zero));
        self.kinds = Kinds { slides, spans, swings, twists: self.drives.has_aim() };
        self.present = self.drives.present(&self.kinds);
        for four in 0..SLOTS / 4 {
            let kept = L::gather(|lane| f32x4::from(joints[lane].memory.impulses[four]) * context.step.share);
            for at in 0..4 {
                let slot = 4 * four + at;
                (self.impulses[slot], self.users[slot]) =
                    (self.present[slot] & kept[at], self.present[slot].bits());
            }
        }
        self.offset = Wide3::gather(|lane| row(joints[lane].offset, 0.0)).0;
        for side in 0..2 {
            self.anchors[side] = Wide3::gather(|lane| row(joints[lane].anchors[side], 0.0)).0;
            self.frames[side] = WideQuat::gather(|lane| joints[lane].frames[side]);
        }
        (self.inertia, self.calm) = (self.refresh(zero, context), self.drives.is_supple());
        if self.calm.bits() != 0 {
            // A bounce may have moved them already.
            let changes = self.rates(&self.members.ends.read(&context.bodies, |body| &body.moved));
            each_row!(at, { self.positions[at] = self.rows[at].position - changes[at] });
        }
        let impulses = self.by_row();
        self.apply(&impulses, pair);
        // Each substep counts the load of the one before it, and the first has none.
        each_row!(at, { self.pending[at] = -impulses[at] });
        (self.correction, self.force, self.torque) = (BodyPair::zeroed(), Wide3::zero(), Wide3::zero());
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        self.pending = self.with_pending();
        pair.add(&self.correction, L::splat(1.0));
        self.pass(pair, context.step, true);
    }

    #[inline(always)]
    fn inspect(&mut self, pair: &BodyPair<L>, step: &Step) {
        let (direct, rates, mut worst) = (L::mask(self.members.direct), self.rates(pair), L::zero());
        let mut per_radian = L::splat(1.0 / PLIANCY.1);
        if self.drives.is_supple().bits().count_ones() < L::WIDTH as u32 {
            // The farther out a load hangs, the more a small angle lets it drop.
            let (force, torque) = self.load(self.by_row());
            let lever = torque.length() / force.length().larger(L::splat(1e-20));
            let rigid = (lever * L::splat(1.0 / DROOP.0))
                .smaller(L::splat(1.0 / DROOP.1))
                .larger(L::splat(1.0 / TOLERANCE.1));
            per_radian = self.drives.is_supple().choose(per_radian, rigid);
        }
        let per_metre =
            self.drives.is_supple().choose(L::splat(1.0 / PLIANCY.0), L::splat(1.0 / TOLERANCE.0));
        let mut ahead = rates;
        each_row!(at, { ahead[at] = self.rows[at].position + rates[at] * L::splat(step.substep) });
        ahead[CONE] = (ahead[SWING] * ahead[SWING] + ahead[SWING + 1] * ahead[SWING + 1]).root();
        each_row!(at, {
            let Row { position, .. } = self.rows[at];
            let mut own = L::zero();
            if self.members.direct != 0 {
                let limit = match at {
                    MAIN => self.impulses[LIMITS] + self.impulses[LIMITS + 1],
                    CONE => self.impulses[LIMITS + 2],
                    _ => L::zero(),
                };
                let lock = if at < SPRING { self.present[at] & self.own_rate(at) } else { L::zero() };
                own = lock + limit * self.factors[entry(at, at)];
            }
            let coming = self.off(at, ahead[at]);
            let strain = strain(direct, self.off(at, position), coming, own.larger(-own), step);
            let per_tolerance = self.rows[at].pushes().choose(per_metre, per_radian);
            worst = worst.larger(strain * per_tolerance);
        });
        // Row by row it could open by √3 times as much.
        let apart = Wide3 { x: ahead[0], y: ahead[1], z: ahead[2] }.length() * per_metre;
        worst = worst.larger(direct.choose(L::zero(), self.drives.is_supple() & apart));
        self.members.strained = worst.above(L::splat(1.0)).bits();
    }

    #[inline(always)]
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let mut changes = [L::zero(); ROWS];
        if self.calm.bits() != 0 {
            let moved = self.members.ends.read::<L>(&context.bodies, |body| &body.moved);
            let turned = moved.spin_a.dot(moved.spin_a).larger(moved.spin_b.dot(moved.spin_b));
            (self.calm, changes) = (self.calm & L::splat(CALM * CALM).above(turned), self.rates(&moved));
        }
        if self.calm.bits().count_ones() < L::WIDTH as u32 {
            let (impulses, mut before, mut after) = (self.by_row(), BodyPair::zeroed(), BodyPair::zeroed());
            let mut due = self.pending;
            each_row!(at, {
                (due[at], self.pending[at]) = (self.calm.choose(L::zero(), due[at]), self.calm & due[at]);
            });
            let (force, torque) = self.load(due);
            (self.force, self.torque) = (self.force + force, self.torque + torque);
            self.apply(&impulses, &mut before);
            self.refresh(self.calm, context);
            self.apply(&impulses, &mut after);
            after.add(&before, L::splat(-1.0));
            self.correction = after;
        }
        each_row!(at, {
            self.rows[at].position =
                self.calm.choose(self.positions[at] + changes[at], self.rows[at].position);
        });
        self.pass(pair, context.step, false);
    }

    #[inline(always)]
    fn store(&self, context: &Context<'_>) {
        let (mut rows, per_second) = ([[f32x4::ZERO; 6]; MAX_WIDTH], L::splat(1.0 / context.step.dt));
        for (at, four) in self.impulses.as_chunks().0.iter().enumerate() {
            L::scatter(*four, |lane, row| rows[lane][at] = row * context.step.refinement);
        }
        let ((force, torque), position) = (self.load(self.with_pending()), self.rows[MAIN].position);
        let position = self.kinds.spans.choose(position, self.kinds.swings.choose(L::zero(), position));
        ((self.force + force) * per_second).scatter(position, |lane, row| rows[lane][4] = row);
        ((self.torque + torque) * per_second).scatter(L::zero(), |lane, row| rows[lane][5] = row);
        for (lane, (&index, rows)) in self.members.indices().iter().zip(&rows).enumerate() {
            let (force, torque) = (tidy(rows[4]), tidy(rows[5]));
            context.joints.update(index, |JointConstraint { memory, .. }| {
                (memory.impulses, memory.position, memory.direct) = (
                    [tidy(rows[0]), tidy(rows[1]), tidy(rows[2]), tidy(rows[3])],
                    force[3],
                    self.members.is_direct(lane),
                );
                (memory.force, memory.torque) = (Vec3::from_slice(&force), Vec3::from_slice(&torque));
            });
        }
    }
}
