//! The push along a contact's normal, at its four points.
//!
//! Solving the points one after another favours the first, and so a box that lands flat slews and a stack
//! leans. The points that bear load are therefore solved together, as far as that leaves none of them pulling,
//! and one pass in turn then lets any point take up or shed load. Each step lowers the same energy.

#![allow(clippy::needless_range_loop, reason = "these are small matrices")]

use bytemuck::Zeroable;

use super::Step;
use super::direct::{Law, ScalarRow};
use super::jacobian::{BodyPair, Frame, Jacobian, Masses};
use crate::base::lanes::{Lanes, Wide3};
use crate::kernels::dynamics::contact::MAX_POINTS as N;

/// The fastest that overlap is undone, in metres a second. Faster: overlapping spawns burst apart.
const PUSH_OUT_SPEED: f32 = 3.0;

/// The points of a contact in each lane. A lane that lacks a point has no mass there, and so no impulse.
/// `P` is a number of points that no lane has more than, and only spares work.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct NormalConstraint<L> {
    pub normal: Wide3<L>,
    jacobians: [Jacobian<L>; N],
    /// How a unit impulse at one point changes the parting speed of another; see [`entry`].
    response: [L; 10],
    mass: [L; N],
    /// The response of the loaded points, with their springs, as L·D·Lᵀ: L under the diagonal and 1/D on it.
    factors: [L; 10],
    recovery: L,
    give: L,
    /// At the start of the tick, and now.
    first_separation: [L; N],
    pub separation: [L; N],
    /// Of the current substep.
    pub impulse: [L; N],
    /// Each point's impulse, summed over the tick.
    struck: [L; N],
    /// The same for all the points, before relaxing took any back.
    pub pushed: L,
}

/// Where a symmetric matrix keeps an entry.
#[inline(always)]
pub(super) const fn entry(i: usize, j: usize) -> usize {
    if i < j { j * (j + 1) / 2 + i } else { i * (i + 1) / 2 + j }
}

#[inline(always)]
fn sum<L: Lanes>([a, b, c, d]: [L; N]) -> L {
    (a + b) + (c + d)
}

/// The points of a contact as the last tick or the narrow phase left them.
#[derive(Zeroable)]
pub(super) struct Points<L> {
    pub anchors: [Wide3<L>; N],
    pub separations: [L; N],
    pub impulses: [L; N],
    /// Masks of the lanes that have each.
    pub present: [L; N],
}

impl<L: Lanes> NormalConstraint<L> {
    /// `normal` is set already. `fixed` masks the lanes whose other side cannot be pushed.
    #[inline(always)]
    pub fn prepare<const P: usize>(
        &mut self,
        points: &Points<L>,
        frame: &Frame<L>,
        masses: &Masses<L>,
        least: L,
        fixed: L,
        step: &Step,
    ) {
        let (free, firm) = (&step.between_bodies, &step.against_fixed);
        self.recovery = fixed.choose(L::splat(firm.recovery), L::splat(free.recovery));
        self.give = fixed.choose(L::splat(firm.give), L::splat(free.give));
        let linear = masses.coupling(self.normal, self.normal);
        for i in 0..P {
            self.jacobians[i] = frame.jacobian(points.anchors[i], self.normal);
            for j in 0..i + 1 {
                self.response[entry(i, j)] = linear + self.jacobians[i].coupling(&self.jacobians[j]);
            }
            self.mass[i] = points.present[i] & self.response[entry(i, i)].inverse_above(least);
            self.impulse[i] = self.mass[i].above(L::zero()) & points.impulses[i];
        }
        (self.first_separation, self.separation) = (points.separations, points.separations);
        (self.struck, self.pushed) = ([L::zero(); N], L::zero());
        self.mass[P..].fill(L::zero());
        self.impulse[P..].fill(L::zero());
        self.factor::<P>();
    }

    /// The loaded points are those that were, or all of a contact that is new.
    #[inline(always)]
    fn factor<const P: usize>(&mut self) {
        let least_load = self.load().above(L::zero()).choose(L::zero(), L::splat(-1.0));
        let mut scaled = [L::zero(); 10];
        for i in 0..P {
            let mut pivot = self.response[entry(i, i)] * (L::splat(1.0) + self.give);
            for j in 0..i {
                let mut it = self.response[entry(i, j)];
                for k in 0..j {
                    it = it - scaled[entry(i, k)] * self.factors[entry(j, k)];
                }
                scaled[entry(i, j)] = it;
                self.factors[entry(i, j)] = it * self.factors[entry(j, j)];
                pivot = pivot - it * self.factors[entry(i, j)];
            }
            let loaded = self.mass[i].above(L::zero()) & self.impulse[i].above(least_load);
            self.factors[entry(i, i)] = loaded & pivot.inverse_above(L::zero());
        }
    }

    /// The sum of the points' impulses.
    #[inline(always)]
    pub fn load(&self) -> L {
        sum(self.impulse)
    }

    /// The same over the whole tick.
    #[inline(always)]
    pub fn total(&self) -> L {
        sum(self.struck)
    }

    /// How fast each point parts; or, for displacements, how far it has.
    #[inline(always)]
    fn rates<const P: usize>(&self, pair: &BodyPair<L>) -> [L; N] {
        let mut rates = [self.normal.dot(pair.linear_a - pair.linear_b); N];
        for i in 0..P {
            rates[i] = rates[i] + self.jacobians[i].rate(pair);
        }
        rates
    }

    #[inline(always)]
    pub fn apply<const P: usize>(&self, impulses: [L; N], masses: &Masses<L>, pair: &mut BodyPair<L>) {
        masses.apply(self.normal * sum(impulses), pair);
        for i in 0..P {
            self.jacobians[i].turn.apply(impulses[i], pair);
        }
    }

    /// The change of impulses that brings the loaded points' `errors` to nothing, shortened so that none of
    /// `impulse` goes under zero.
    #[inline(always)]
    fn together<const P: usize>(&self, errors: [L; N], impulse: &[L; N]) -> [L; N] {
        let mut step = errors;
        for i in 1..P {
            for j in 0..i {
                step[i] = step[i] - self.factors[entry(i, j)] * step[j];
            }
        }
        for back in 0..P {
            let i = P - 1 - back;
            step[i] = -step[i] * self.factors[entry(i, i)];
            for j in i + 1..P {
                step[i] = step[i] - self.factors[entry(j, i)] * step[j];
            }
        }
        let mut share = L::splat(1.0);
        for i in 0..P {
            share = (-step[i]).above(impulse[i]).choose(share.smaller(impulse[i] / -step[i]), share);
        }
        [step[0] * share, step[1] * share, step[2] * share, step[3] * share]
    }

    /// The impulses that best cancel each point's error in speed. A point with `give` is a spring, which
    /// answers to that share of its own impulse too.
    #[inline(always)]
    fn solve<const P: usize>(
        &self,
        mut errors: [L; N],
        give: [L; N],
        firmness: [L; N],
        old: &[L; N],
    ) -> [L; N] {
        let mut sprung = errors;
        for i in 0..P {
            sprung[i] = errors[i] + give[i] * self.response[entry(i, i)] * old[i];
        }
        let change = self.together::<P>(sprung, old);
        for i in 0..P {
            for j in 0..P {
                errors[i] = errors[i] + self.response[entry(i, j)] * change[j];
            }
        }
        let mut new = *old;
        for i in 0..P {
            let reached = old[i] + change[i];
            new[i] = (firmness[i] * (reached - self.mass[i] * errors[i])).larger(L::zero());
            for j in i + 1..P {
                errors[j] = errors[j] + self.response[entry(i, j)] * (new[i] - reached);
            }
        }
        new
    }

    #[inline(always)]
    fn replace<const P: usize>(&mut self, new: [L; N], masses: &Masses<L>, pair: &mut BodyPair<L>) {
        let old = std::mem::replace(&mut self.impulse, new);
        self.apply::<P>([new[0] - old[0], new[1] - old[1], new[2] - old[2], new[3] - old[3]], masses, pair);
    }

    /// The bias and the give of a point before the bodies move: a gap may just close, and an overlap is undone like a
    /// heavily damped spring.
    #[inline(always)]
    fn pushing(&self, i: usize, step: &Step) -> (L, L) {
        let (gap, apart) = (self.separation[i], self.separation[i].above(L::zero()));
        let spring = (gap * self.recovery).larger(L::splat(-PUSH_OUT_SPEED));
        (apart.choose(gap * L::splat(step.rate), spring), apart.choose(L::zero(), self.give))
    }

    /// Its bias after they move. One that is still on its way keeps its speed, for the next substep to bounce or stop.
    #[inline(always)]
    fn relaxing(&self, i: usize, step: &Step) -> L {
        let (gap, is_loaded) = (self.separation[i], self.impulse[i].above(L::zero()));
        let is_coming = gap.above(L::zero()).choose(is_loaded.choose(L::zero(), L::splat(1e6)), L::zero());
        is_coming + gap.larger(L::zero()) * L::splat(step.rate)
    }

    /// Before the bodies move.
    #[inline(always)]
    pub fn push_apart<const P: usize>(&mut self, masses: &Masses<L>, pair: &mut BodyPair<L>, step: &Step) {
        let (one, mut errors) = (L::splat(1.0), self.rates::<P>(pair));
        let (mut give, mut firmness) = ([self.give; N], [one / (one + self.give); N]);
        for i in 0..P {
            let bias;
            (bias, give[i]) = self.pushing(i, step);
            (errors[i], firmness[i]) =
                (errors[i] + bias, self.separation[i].above(L::zero()).choose(one, firmness[i]));
        }
        self.replace::<P>(self.solve::<P>(errors, give, firmness, &self.impulse), masses, pair);
    }

    /// Brings the separations up to date with how far the bodies have moved.
    #[inline(always)]
    pub fn measure<const P: usize>(&mut self, moved: &BodyPair<L>) {
        let parted = self.rates::<P>(moved);
        for i in 0..P {
            self.separation[i] = self.first_separation[i] + parted[i];
        }
    }

    /// After the bodies move: takes back the speed that undoing overlap gave them.
    #[inline(always)]
    pub fn relax<const P: usize>(
        &mut self,
        masses: &Masses<L>,
        pair: &mut BodyPair<L>,
        moved: &BodyPair<L>,
        step: &Step,
    ) {
        self.pushed = self.pushed + self.load();
        self.measure::<P>(moved);
        let mut errors = self.rates::<P>(pair);
        for i in 0..P {
            errors[i] = errors[i] + self.relaxing(i, step);
        }
        self.replace::<P>(
            self.solve::<P>(errors, [L::zero(); N], [L::splat(1.0); N], &self.impulse),
            masses,
            pair,
        );
        for i in 0..P {
            self.struck[i] = self.struck[i] + self.impulse[i];
        }
    }

    /// One point of one lane, if it has that.
    pub fn describe(&self, lane: usize, i: usize, step: &Step, biased: bool) -> Option<ScalarRow> {
        let law = L::enabled(
            #[inline(always)]
            || {
                let (bias, give) =
                    if biased { self.pushing(i, step) } else { (self.relaxing(i, step), L::zero()) };
                Law { bias, give, low: L::zero(), high: L::splat(f32::MAX) }
            },
        );
        let Jacobian { arm_a, arm_b, .. } = &self.jacobians[i];
        (self.mass[i].numbers()[lane] > 0.0).then(|| ScalarRow {
            slot: i,
            jacobian: [self.normal.lane(lane), arm_a.lane(lane), arm_b.lane(lane)],
            law: law.lane(lane),
            response: Some(self.response[entry(i, i)].numbers()[lane]),
            impulse: self.impulse[i].numbers()[lane],
        })
    }

    pub fn adopt(&mut self, lane: usize, i: usize, impulse: f32, biased: bool) {
        let old = std::mem::replace(&mut self.impulse[i].numbers_mut()[lane], impulse);
        self.struck[i].numbers_mut()[lane] += if biased { 0.0 } else { impulse - old };
    }
}
