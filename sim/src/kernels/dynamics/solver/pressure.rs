//! The push along a contact's normal, at its four points.
//!
//! Solving the points one after another favours the first, and so a box that lands flat slews and a stack
//! leans. The points that bear load are therefore solved together, as far as that leaves none of them pulling,
//! and one pass in turn then lets any point take up or shed load. Each step lowers the same energy.

#![allow(clippy::needless_range_loop, reason = "these are small matrices")]

use bytemuck::Zeroable;

use super::Tuning;
use super::lever::{Frame, Lever, Masses, Sides};
use crate::base::lanes::{Lanes, Wide3};
use crate::kernels::dynamics::contact::MAX_POINTS as N;

/// The fastest that overlap is undone, in metres a second. Faster: overlapping spawns burst apart.
const PUSH_OUT_SPEED: f32 = 3.0;
/// The slowest impact that bounces, in metres a second. Smaller: bouncy stacks never come to rest.
const SLOWEST_BOUNCE: f32 = 0.2;
/// At the end of a tick, a point farther than this from touching is left to the next, in metres. Larger: a
/// ball bounces from above the floor, and so too high.
const ARRIVED: f32 = 5e-4;

/// The points of a contact in each lane. A lane that lacks a point has no mass there, and so no impulse.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Pressure<L> {
    pub normal: Wide3<L>,
    levers: [Lever<L>; N],
    /// How a unit impulse at one point changes the parting speed of another; see [`pair`].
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
}

/// Where a symmetric 4 × 4 matrix keeps an entry.
#[inline(always)]
const fn pair(i: usize, j: usize) -> usize {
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

impl<L: Lanes> Pressure<L> {
    /// `normal` is set already. `fixed` masks the lanes whose other side cannot be pushed.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        points: &Points<L>,
        frame: &Frame<L>,
        masses: &Masses<L>,
        least: L,
        fixed: L,
        tuning: &Tuning,
    ) {
        let (free, firm) = (&tuning.between_bodies, &tuning.against_fixed);
        self.recovery = fixed.choose(L::splat(firm.recovery), L::splat(free.recovery));
        self.give = fixed.choose(L::splat(firm.give), L::splat(free.give));
        let linear = masses.coupling(self.normal, self.normal);
        for i in 0..N {
            self.levers[i] = frame.lever(points.anchors[i], self.normal);
            for j in 0..i + 1 {
                self.response[pair(i, j)] = linear + self.levers[i].coupling(&self.levers[j]);
            }
            self.mass[i] = points.present[i] & self.response[pair(i, i)].inverse_above(least);
            self.impulse[i] = self.mass[i].above(L::zero()) & points.impulses[i];
        }
        (self.first_separation, self.separation) = (points.separations, points.separations);
        self.struck = [L::zero(); N];
        self.factor();
    }

    /// The loaded points are those that were, or all of a contact that is new.
    #[inline(always)]
    fn factor(&mut self) {
        let least_load = self.load().above(L::zero()).choose(L::zero(), L::splat(-1.0));
        let mut scaled = [L::zero(); 10];
        for i in 0..N {
            let mut pivot = self.response[pair(i, i)] * (L::splat(1.0) + self.give);
            for j in 0..i {
                let mut entry = self.response[pair(i, j)];
                for k in 0..j {
                    entry = entry - scaled[pair(i, k)] * self.factors[pair(j, k)];
                }
                scaled[pair(i, j)] = entry;
                self.factors[pair(i, j)] = entry * self.factors[pair(j, j)];
                pivot = pivot - entry * self.factors[pair(i, j)];
            }
            let loaded = self.mass[i].above(L::zero()) & self.impulse[i].above(least_load);
            self.factors[pair(i, i)] = loaded & pivot.inverse_above(L::zero());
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
    fn rates(&self, sides: &Sides<L>) -> [L; N] {
        let mut rates = [self.normal.dot(sides.linear_a - sides.linear_b); N];
        for i in 0..N {
            rates[i] = rates[i] + self.levers[i].rate(sides);
        }
        rates
    }

    #[inline(always)]
    pub fn apply(&self, impulses: [L; N], masses: &Masses<L>, sides: &mut Sides<L>) {
        masses.apply(self.normal * sum(impulses), sides);
        for i in 0..N {
            self.levers[i].turn.apply(impulses[i], sides);
        }
    }

    /// The change of impulses that brings the loaded points' `errors` to nothing, shortened so that none of
    /// `impulse` goes under zero.
    #[inline(always)]
    fn together(&self, errors: [L; N], impulse: &[L; N]) -> [L; N] {
        let mut step = errors;
        for i in 1..N {
            for j in 0..i {
                step[i] = step[i] - self.factors[pair(i, j)] * step[j];
            }
        }
        for back in 0..N {
            let i = N - 1 - back;
            step[i] = -step[i] * self.factors[pair(i, i)];
            for j in i + 1..N {
                step[i] = step[i] - self.factors[pair(j, i)] * step[j];
            }
        }
        let mut share = L::splat(1.0);
        for i in 0..N {
            share = (-step[i]).above(impulse[i]).choose(share.smaller(impulse[i] / -step[i]), share);
        }
        [step[0] * share, step[1] * share, step[2] * share, step[3] * share]
    }

    /// The impulses that best cancel each point's error in speed. A point with `give` is a spring, which
    /// answers to that share of its own impulse too.
    #[inline(always)]
    fn solve(&self, mut errors: [L; N], give: [L; N], firmness: [L; N], old: &[L; N]) -> [L; N] {
        let mut sprung = errors;
        for i in 0..N {
            sprung[i] = errors[i] + give[i] * self.response[pair(i, i)] * old[i];
        }
        let step = self.together(sprung, old);
        for i in 0..N {
            for j in 0..N {
                errors[i] = errors[i] + self.response[pair(i, j)] * step[j];
            }
        }
        let mut new = *old;
        for i in 0..N {
            let reached = old[i] + step[i];
            new[i] = (firmness[i] * (reached - self.mass[i] * errors[i])).larger(L::zero());
            for j in i + 1..N {
                errors[j] = errors[j] + self.response[pair(i, j)] * (new[i] - reached);
            }
        }
        new
    }

    #[inline(always)]
    fn adopt(&mut self, new: [L; N], masses: &Masses<L>, sides: &mut Sides<L>) {
        let old = std::mem::replace(&mut self.impulse, new);
        self.apply([new[0] - old[0], new[1] - old[1], new[2] - old[2], new[3] - old[3]], masses, sides);
    }

    /// Before the bodies move: lets gaps just close, and undoes overlap like a heavily damped spring.
    #[inline(always)]
    pub fn push_apart(&mut self, masses: &Masses<L>, sides: &mut Sides<L>, tuning: &Tuning) {
        let (one, mut errors) = (L::splat(1.0), self.rates(sides));
        let (mut give, mut firmness) = ([self.give; N], [one / (one + self.give); N]);
        for i in 0..N {
            let (gap, apart) = (self.separation[i], self.separation[i].above(L::zero()));
            let spring = (gap * self.recovery).larger(L::splat(-PUSH_OUT_SPEED));
            errors[i] = errors[i] + apart.choose(gap * L::splat(tuning.rate), spring);
            (give[i], firmness[i]) = (apart.choose(L::zero(), give[i]), apart.choose(one, firmness[i]));
        }
        self.adopt(self.solve(errors, give, firmness, &self.impulse), masses, sides);
    }

    /// After the bodies move: takes back the speed that undoing overlap gave them.
    #[inline(always)]
    pub fn relax(
        &mut self,
        masses: &Masses<L>,
        sides: &mut Sides<L>,
        moved: &Sides<L>,
        tuning: &Tuning,
        last: bool,
    ) {
        let (parted, mut errors) = (self.rates(moved), self.rates(sides));
        let haste = L::splat(if last { 1e4 * tuning.rate } else { tuning.rate });
        for i in 0..N {
            let gap = self.first_separation[i] + parted[i];
            let rate = gap.above(L::splat(ARRIVED)).choose(haste, L::splat(tuning.rate));
            (self.separation[i], errors[i]) = (gap, errors[i] + gap.larger(L::zero()) * rate);
        }
        self.adopt(self.solve(errors, [L::zero(); N], [L::splat(1.0); N], &self.impulse), masses, sides);
        for i in 0..N {
            self.struck[i] = self.struck[i] + self.impulse[i];
        }
    }

    /// Aims to part each point that was struck at `restitution` times the speed at which it arrived: the speed
    /// that it had `first`, and what the acceleration `fall` added on the way.
    #[inline(always)]
    pub fn aim_bounce(
        &self,
        first: &Sides<L>,
        now: &Sides<L>,
        restitution: L,
        fall: L,
        dt: f32,
    ) -> Bounce<L> {
        let slowest = (fall * L::splat(3.0 * dt)).larger(L::splat(SLOWEST_BOUNCE));
        let (first, mut bounce) = (self.rates(first), Bounce { before: self.rates(now), ..Bounce::zeroed() });
        for i in 0..N {
            let gained = L::splat(2.0) * fall * (self.first_separation[i] - self.separation[i]);
            let (fast, arrival) =
                ((-first[i]).above(slowest), (first[i] * first[i] + gained).larger(L::zero()).root());
            bounce.speeds[i] = fast & self.struck[i].above(L::zero()) & (restitution * arrival);
            bounce.budget =
                bounce.budget + self.struck[i] * (fast.choose(arrival, -first[i]) - bounce.before[i]);
        }
        bounce
    }

    /// One pass towards the speeds of a bounce.
    #[inline(always)]
    pub fn bounce(&self, bounce: &mut Bounce<L>, masses: &Masses<L>, sides: &mut Sides<L>) {
        let (mut speeds, mut changes) = (self.rates(sides), [L::zero(); N]);
        for _ in 0..N {
            for i in 0..N {
                let wanted = bounce.given[i] + self.mass[i] * (bounce.speeds[i] - speeds[i]);
                let new = bounce.speeds[i].above(L::zero()) & wanted.larger(L::zero());
                let change = new - std::mem::replace(&mut bounce.given[i], new);
                for j in 0..N {
                    speeds[j] = speeds[j] + self.response[pair(i, j)] * change;
                }
                changes[i] = changes[i] + change;
            }
        }
        self.apply(changes, masses, sides);
    }

    /// Finds how much of a bounce gives back no more energy than the impact took. Speeds alone can give more,
    /// when points strike one after another within the tick.
    #[inline(always)]
    pub fn judge_bounce(&self, bounce: &mut Bounce<L>, sides: &Sides<L>) {
        let (after, scale) = (self.rates(sides), sum(bounce.given).inverse_above(L::splat(1e-30)));
        // A share s of it gives 2·linear·s + square·s², in the units of the budget over the bounce's impulse.
        let (budget, mut linear, mut square) =
            ((bounce.budget * scale).larger(L::zero()), L::zero(), L::zero());
        for i in 0..N {
            linear = linear + bounce.given[i] * scale * bounce.before[i];
            square = square + bounce.given[i] * scale * (after[i] - bounce.before[i]);
        }
        let divisor = linear + (linear * linear + square * budget).larger(L::zero()).root();
        bounce.share = divisor.above(budget).choose(budget / divisor, L::splat(1.0));
    }

    /// Takes back the rest. A point that bounced is not warm started.
    #[inline(always)]
    pub fn end_bounce(&mut self, bounce: &Bounce<L>, masses: &Masses<L>, sides: &mut Sides<L>) {
        let mut excess = bounce.given;
        for i in 0..N {
            excess[i] = bounce.given[i] * (bounce.share - L::splat(1.0));
            self.struck[i] = self.struck[i] + bounce.given[i] * bounce.share;
            self.impulse[i] = bounce.speeds[i].above(L::zero()).choose(L::zero(), self.impulse[i]);
        }
        self.apply(excess, masses, sides);
    }
}

/// A bounce in progress.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Bounce<L> {
    /// At which each point parted before it, and should after it; 0 for one that does not bounce.
    before: [L; N],
    speeds: [L; N],
    /// The impulse so far.
    given: [L; N],
    /// Twice the energy that the impact took.
    budget: L,
    share: L,
}
