//! Friction, at the centre of a contact's points: against sliding, twisting about the normal, and rolling.
//!
//! Friction that only opposed speed would let every tremor of a stack add up to a drift. So a contact that grips
//! remembers how far it has crept, and draws itself back like a spring; one that slides forgets.

#![allow(clippy::needless_range_loop, reason = "several arrays go by point")]

use bytemuck::Zeroable;

use super::Step;
use super::jacobian::{BodyPair, Frame, Jacobian, Masses, SpinResponse};
use super::normal::{NormalConstraint, Points};
use crate::base::lanes::{Lanes, Wide3};
use crate::kernels::dynamics::contact::MAX_POINTS;

/// A point this far above the lowest has no say in where friction acts, in metres. Larger: a tilted box
/// grips with corners that are in the air. Smaller: the centre jumps about under a resting box.
const GRIP_HEIGHT: f32 = 0.01;
/// The share of its impulse that friction keeps before the bodies move, which damps it. Higher: a tall stack
/// sways, and past 0.9 shakes itself apart. Lower: a box on a slope slips further before it holds.
const FIRMNESS: f32 = 0.7;
/// Added to a response, as a share of its size, so that a locked axis still leaves it an inverse.
const PADDING: f32 = 1e-4;

/// A vector along a contact's two tangents.
type Flat<L> = [L; 2];

#[inline(always)]
fn square<L: Lanes>([u, v]: Flat<L>) -> L {
    u * u + v * v
}

/// A vector, shortened if it is longer than `limit`.
#[inline(always)]
fn within<L: Lanes>(vector: Flat<L>, limit: L) -> Flat<L> {
    let square = square(vector);
    let scale = square.above(limit * limit).choose(limit / square.root(), L::splat(1.0));
    [vector[0] * scale, vector[1] * scale]
}

#[derive(Clone, Copy, Zeroable)]
pub(super) struct FrictionConstraint<L> {
    pub coefficient: L,
    /// The largest torque against rolling, as a length to multiply the normal force by.
    pub rolling_lever: L,
    tangents: [Wide3<L>; 2],
    jacobians: [Jacobian<L>; 2],
    /// The inverse of the 2 × 2 response to sliding: uu, vv and uv.
    stick_mass: [L; 3],
    slide_mass: L,
    slide: Flat<L>,
    /// How far the two have slid since they last gripped: at the start of the tick, and now.
    first_creep: Flat<L>,
    creep: Flat<L>,
    /// Of each point from the centre.
    distances: [L; MAX_POINTS],
    twist_turn: SpinResponse<L>,
    twist_mass: L,
    pub twist: L,
    roll_turns: [SpinResponse<L>; 2],
    roll_mass: L,
    roll: Flat<L>,
    /// The energy that rolling has taken over the tick.
    pub rolling_loss: L,
}

impl<L: Lanes> FrictionConstraint<L> {
    #[inline(always)]
    pub fn prepare(
        &mut self,
        normal: Wide3<L>,
        points: &Points<L>,
        frame: &Frame<L>,
        masses: &Masses<L>,
        least: L,
    ) {
        let center = self.find_center(points);
        let [u, v] = normal.tangents();
        let jacobians = [frame.jacobian(center, u), frame.jacobian(center, v)];
        let uu = masses.coupling(u, u) + jacobians[0].coupling(&jacobians[0]);
        let vv = masses.coupling(v, v) + jacobians[1].coupling(&jacobians[1]);
        let uv = masses.coupling(u, v) + jacobians[0].coupling(&jacobians[1]);
        // Inverted at a trace of 1, so that the determinant cannot leave the range of `f32`.
        let (mass, padding) = ((uu + vv).inverse_above(least), L::splat(PADDING));
        let (uu, vv, uv) = (uu * mass + padding, vv * mass + padding, uv * mass);
        let scale = mass * (uu * vv - uv * uv).inverse_above(L::zero());
        (self.tangents, self.jacobians) = ([u, v], jacobians);
        (self.stick_mass, self.slide_mass) = ([vv * scale, uu * scale, -uv * scale], mass);

        let size = frame.a.diagonal + frame.b.diagonal;
        self.twist_turn = frame.turn(normal);
        let response = normal.dot(self.twist_turn.a + self.twist_turn.b);
        self.twist_mass = response.inverse_above((size.x + size.y + size.z) * padding);
    }

    /// Takes each point to be at least this far from the centre.
    #[inline(always)]
    pub fn blunt(&mut self, radius: L) {
        for at in 0..MAX_POINTS {
            self.distances[at] = self.distances[at].larger(radius);
        }
    }

    /// Finds the middle of the lowest points, and each point's distance from it.
    #[inline(always)]
    fn find_center(&mut self, points: &Points<L>) -> Wide3<L> {
        let mut lowest = L::splat(f32::MAX);
        for at in 0..MAX_POINTS {
            lowest = points.present[at].choose(lowest.smaller(points.separations[at]), lowest);
        }
        let (mut sum, mut weights) = (Wide3::zero(), L::zero());
        for at in 0..MAX_POINTS {
            let weight = (L::splat(GRIP_HEIGHT) - (points.separations[at] - lowest)).larger(L::zero());
            let weight = points.present[at] & weight;
            (sum, weights) = (sum + points.anchors[at] * weight, weights + weight);
        }
        let center = sum * weights.inverse_above(L::zero());
        for at in 0..MAX_POINTS {
            self.distances[at] = (points.anchors[at] - center).length();
        }
        center
    }

    #[inline(always)]
    fn flatten(&self, vector: Wide3<L>) -> Flat<L> {
        [vector.dot(self.tangents[0]), vector.dot(self.tangents[1])]
    }

    #[inline(always)]
    fn unflatten(&self, [u, v]: Flat<L>) -> Wide3<L> {
        self.tangents[0] * u + self.tangents[1] * v
    }

    /// Takes up the last tick's impulse against sliding, and its creep.
    #[inline(always)]
    pub fn resume(&mut self, slide: Wide3<L>, creep: Wide3<L>) {
        (self.slide, self.first_creep) = (self.flatten(slide), self.flatten(creep));
        self.creep = self.first_creep;
    }

    /// What [`resume`](Self::resume) takes.
    #[inline(always)]
    pub fn suspend(&self) -> (Wide3<L>, Wide3<L>) {
        (self.unflatten(self.slide), self.unflatten(self.creep))
    }

    /// Rolling is only prepared and solved in batches where some lane needs it.
    #[inline(always)]
    pub fn resume_rolling(&mut self, frame: &Frame<L>, roll: Wide3<L>) {
        let ([u, v], rolls) = (self.tangents, self.rolling_lever.above(L::zero()));
        let turns = [frame.turn(u), frame.turn(v)];
        let response = u.dot(turns[0].a + turns[0].b) + v.dot(turns[1].a + turns[1].b);
        (self.roll_turns, self.rolling_loss) = (turns, L::zero());
        self.roll_mass = rolls & response.inverse_above(L::splat(f32::MIN_POSITIVE));
        self.roll = [rolls & roll.dot(u), rolls & roll.dot(v)];
    }

    #[inline(always)]
    pub fn suspend_rolling(&self) -> Wide3<L> {
        self.unflatten(self.roll)
    }

    #[inline(always)]
    fn rub(&self, impulse: Flat<L>, masses: &Masses<L>, pair: &mut BodyPair<L>) {
        masses.apply(self.unflatten(impulse), pair);
        self.jacobians[0].turn.apply(impulse[0], pair);
        self.jacobians[1].turn.apply(impulse[1], pair);
    }

    #[inline(always)]
    pub fn warm_start(&self, masses: &Masses<L>, pair: &mut BodyPair<L>, rolls: bool) {
        self.rub(self.slide, masses, pair);
        self.twist_turn.apply(self.twist, pair);
        if rolls {
            self.roll_turns[0].apply(self.roll[0], pair);
            self.roll_turns[1].apply(self.roll[1], pair);
        }
    }

    /// How fast the two slide; or, for displacements, how far they have.
    #[inline(always)]
    fn slip(&self, pair: &BodyPair<L>) -> Flat<L> {
        let [u, v] = self.flatten(pair.linear_a - pair.linear_b);
        [u + self.jacobians[0].rate(pair), v + self.jacobians[1].rate(pair)]
    }

    /// Cancels `slip` exactly if that is within the limit. If not, steps straight against it: the exact answer
    /// scaled down would point to one side, and steer a sliding plank. Only the share `keep` of an
    /// exact answer is used. Returns a mask of the lanes that slide.
    #[inline(always)]
    fn resist_sliding(
        &mut self,
        [u, v]: Flat<L>,
        load: L,
        keep: L,
        masses: &Masses<L>,
        pair: &mut BodyPair<L>,
    ) -> L {
        let ([uu, vv, uv], old, limit) = (self.stick_mass, self.slide, load * self.coefficient);
        let stick = [keep * (old[0] - (uu * u + uv * v)), keep * (old[1] - (uv * u + vv * v))];
        let (slides, is_loaded) = (square(stick).above(limit * limit), limit.above(L::zero()));
        let mut slide = [L::zero(); 2];
        if (slides & is_loaded).any() {
            let [u, v] = within([old[0] - self.slide_mass * u, old[1] - self.slide_mass * v], limit);
            slide = [is_loaded & u, is_loaded & v];
        }
        self.slide = [slides.choose(slide[0], stick[0]), slides.choose(slide[1], stick[1])];
        self.rub([self.slide[0] - old[0], self.slide[1] - old[1]], masses, pair);
        slides
    }

    /// Before the bodies move: draws them back to where they gripped.
    #[inline(always)]
    pub fn hold(&mut self, load: L, masses: &Masses<L>, pair: &mut BodyPair<L>, step: &Step) {
        let ([u, v], grip) = (self.slip(pair), L::splat(step.grip));
        self.resist_sliding(
            [u + self.creep[0] * grip, v + self.creep[1] * grip],
            load,
            L::splat(FIRMNESS),
            masses,
            pair,
        );
    }

    /// After the bodies move.
    #[inline(always)]
    pub fn relax(
        &mut self,
        normal: &NormalConstraint<L>,
        masses: &Masses<L>,
        pair: &mut BodyPair<L>,
        moved: &BodyPair<L>,
        rolls: bool,
    ) {
        let (load, mut spread) = (normal.load(), L::zero());
        for at in 0..MAX_POINTS {
            spread = spread + normal.impulse[at] * self.distances[at];
        }
        let limit = spread * self.coefficient + load * self.rolling_lever;
        let wanted = self.twist - self.twist_mass * normal.normal.dot(pair.spin_a - pair.spin_b);
        let twist = wanted.smaller(limit).larger(-limit);
        self.twist_turn.apply(twist - std::mem::replace(&mut self.twist, twist), pair);
        if rolls {
            let ([u, v], old) = (self.flatten(pair.spin_a - pair.spin_b), self.roll);
            self.roll =
                within([old[0] - self.roll_mass * u, old[1] - self.roll_mass * v], load * self.rolling_lever);
            self.roll_turns[0].apply(self.roll[0] - old[0], pair);
            self.roll_turns[1].apply(self.roll[1] - old[1], pair);
        }
        let slides = self.resist_sliding(self.slip(pair), load, L::splat(1.0), masses, pair);
        if rolls {
            let [u, v] = self.flatten(pair.spin_a - pair.spin_b);
            self.rolling_loss = self.rolling_loss - (self.roll[0] * u + self.roll[1] * v);
        }
        let slid = self.slip(moved);
        for at in 0..2 {
            self.first_creep[at] = slides.choose(-slid[at], self.first_creep[at]);
            self.creep[at] = self.first_creep[at] + slid[at];
        }
    }
}
