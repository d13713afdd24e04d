//! The rows of a joint where its bodies are now: the Jacobian of each, and the position that it measures.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bytemuck::Zeroable;

use super::jacobian::{BodyPair, Frame, Jacobian, Masses};
use crate::base::lanes::{Lanes, Wide3};

/// Three that hold the anchors together, or on a slider two and the twist; the two swings; the main row; and the cone.
pub(super) const ROWS: usize = 7;
pub(super) const SWING: usize = 3;
pub(super) const MAIN: usize = 5;
pub(super) const CONE: usize = 6;

/// A rotation in each lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct WideQuat<L> {
    pub axis: Wide3<L>,
    pub w: L,
}

impl<L: Lanes> WideQuat<L> {
    #[inline(always)]
    pub fn gather(row: impl Fn(usize) -> crate::math::Quat) -> Self {
        let (axis, w) = Wide3::gather(|lane| row(lane).to_array().into());
        Self { axis, w }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let axis = other.axis * self.w + self.axis * other.w + self.axis.cross(other.axis);
        Self { axis, w: self.w * other.w - self.axis.dot(other.axis) }
    }

    #[inline(always)]
    pub fn rotate(self, vector: Wide3<L>) -> Wide3<L> {
        let twice = self.axis.cross(vector) * L::splat(2.0);
        vector + twice * self.w + self.axis.cross(twice)
    }

    #[inline(always)]
    fn axes(self) -> [Wide3<L>; 3] {
        let (Wide3 { x, y, z }, one) = (self.axis, L::splat(1.0));
        let twice = self.axis * L::splat(2.0);
        let (square, w) = (self.axis.times(twice), twice * self.w);
        [
            Wide3 { x: one - square.y - square.z, y: x * twice.y + w.z, z: x * twice.z - w.y },
            Wide3 { x: x * twice.y - w.z, y: one - square.x - square.z, z: y * twice.z + w.x },
            Wide3 { x: z * twice.x + w.y, y: y * twice.z - w.x, z: one - square.x - square.y },
        ]
    }
}

/// `atan2` to within 10⁻⁶ radians, by a series on a sixteenth of the circle.
#[inline(always)]
fn atan2<L: Lanes>(y: L, x: L) -> L {
    let (one, [up, along]) = (L::splat(1.0), [y.larger(-y), x.larger(-x)]);
    let slope = up.smaller(along) * up.larger(along).inverse_above(L::splat(1e-30));
    // Halving the angle brings the slope under tan(π/8).
    let half = slope / (one + (one + slope * slope).root());
    let (square, mut series) = (half * half, L::zero());
    for odd in [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = L::splat(2.0 / odd) - square * series;
    }
    let angle = up.above(along).choose(L::splat(FRAC_PI_2) - half * series, half * series);
    let angle = L::zero().above(x).choose(L::splat(PI) - angle, angle);
    L::zero().above(y).choose(-angle, angle)
}

/// The angle that differs from `angle` by whole turns and is nearest to `near`.
#[inline(always)]
fn unwrap<L: Lanes>(angle: L, near: L) -> L {
    /// Adding this rounds a number of under 2²² to a whole one.
    const WHOLE: f32 = 12_582_912.0;
    let turns = ((near - angle) * L::splat(1.0 / TAU) + L::splat(WHOLE)) - L::splat(WHOLE);
    angle + turns * L::splat(TAU)
}

/// One row of a joint.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Row<L> {
    /// Zero for a row that only turns.
    pub linear: Wide3<L>,
    pub angular: Jacobian<L>,
    pub position: L,
}

impl<L: Lanes> Row<L> {
    #[inline(always)]
    pub fn rate(&self, pair: &BodyPair<L>) -> L {
        self.linear.dot(pair.linear_a - pair.linear_b) + self.angular.rate(pair)
    }

    /// How much a unit impulse on `other` changes this one's rate.
    #[inline(always)]
    pub fn coupling(&self, other: &Self, masses: &Masses<L>) -> L {
        masses.coupling(self.linear, other.linear) + self.angular.coupling(&other.angular)
    }
}

/// Masks of the lanes whose main freedom is a slide and a distance, and of those that swing.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Kinds<L> {
    pub slides: L,
    pub spans: L,
    pub swings: L,
}

/// Where the two ends of each joint are.
pub(super) struct Pose<L> {
    /// From each body's centre.
    pub anchors: [Wide3<L>; 2],
    pub frames: [WideQuat<L>; 2],
    /// Their inertia, and the way from the second's centre to the first's.
    pub bodies: Frame<L>,
}

#[inline(always)]
fn choose<L: Lanes>(mask: L, yes: Wide3<L>, no: Wide3<L>) -> Wide3<L> {
    Wide3 { x: mask.choose(yes.x, no.x), y: mask.choose(yes.y, no.y), z: mask.choose(yes.z, no.z) }
}

impl<L: Lanes> Pose<L> {
    /// Works out the first `count` rows. The main row's last position says how many whole turns it has made.
    #[inline(always)]
    pub fn measure(&self, rows: &mut [Row<L>; ROWS], count: usize, kinds: &Kinds<L>) {
        let ([x, y, z], zero) = (self.frames[1].axes(), Wide3::zero());
        let apart = self.bodies.offset + self.anchors[0] - self.anchors[1];
        // A slider's axes belong to the second body, which is therefore pushed where the first's anchor is.
        let arms = [self.anchors[0], self.anchors[1] + choose(kinds.slides, apart, zero)];
        // Each is a direction, the torques that a push along it gives the two bodies, and a position.
        let mut parts = [(zero, [zero; 2], L::zero()); ROWS];
        for (part, axis) in parts.iter_mut().zip([x, y, z]) {
            *part = (axis, [arms[0].cross(axis), arms[1].cross(axis)], apart.dot(axis));
        }
        if count > SWING {
            let ([first, second], own_x) = (self.frames, self.frames[0].axes()[0]);
            let between = WideQuat { axis: zero - second.axis, w: second.w }.times(first);
            let sign = L::zero().above(between.w).choose(L::splat(-1.0), L::splat(1.0));
            let twist = atan2(between.axis.x * sign, between.w * sign) * L::splat(2.0);
            let (across, cosine) = (x.cross(own_x), x.dot(own_x));
            let twist_axis = (x + own_x) * (L::splat(1.0) / (L::splat(1.0) + cosine).larger(L::splat(0.1)));
            let sine = across.length();
            let (swing, swing_axis) = (atan2(sine, cosine), across * sine.inverse_above(L::splat(1e-12)));
            parts[SWING] = (zero, [y; 2], swing * swing_axis.dot(y));
            parts[SWING + 1] = (zero, [z; 2], swing * swing_axis.dot(z));
            parts[CONE] = (zero, [swing_axis; 2], swing);

            let length = apart.length();
            let line =
                choose(kinds.spans & length.above(L::splat(1e-6)), apart * (L::splat(1.0) / length), x);
            let (travel, along) =
                (kinds.spans.choose(length, parts[0].2), kinds.slides.choose(kinds.slides, kinds.spans));
            let turns = kinds.swings.choose(twist, unwrap(twist, rows[MAIN].position));
            let torques = [0, 1].map(
                #[inline(always)]
                |side| choose(along, arms[side].cross(line), twist_axis),
            );
            parts[MAIN] = (choose(along, line, zero), torques, along.choose(travel, turns));
            let (axis, [a, b], position) = parts[0];
            let torques = [choose(along, twist_axis, a), choose(along, twist_axis, b)];
            parts[0] = (choose(along, zero, axis), torques, along.choose(twist, position));
        }
        for (row, (linear, [a, b], position)) in rows.iter_mut().zip(parts).take(count) {
            *row = Row { linear, angular: self.bodies.angular(a, b), position };
        }
    }
}
