//! The rows of a joint where its bodies are now: the Jacobian of each, and the position that it measures.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bytemuck::Zeroable;

use super::jacobian::{Frame, Jacobian};
use crate::base::lanes::{Lanes, Wide3};
use crate::math::{Quat, Vec3};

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
    pub fn gather(row: impl Fn(usize) -> Quat) -> Self {
        let (axis, w) = Wide3::gather(|lane| row(lane).to_array().into());
        Self { axis, w }
    }

    /// No turn at all in the lanes of `mask`.
    #[inline(always)]
    pub fn unless(self, mask: L) -> Self {
        Self { axis: Wide3::choose(mask, Wide3::zero(), self.axis), w: mask.choose(L::splat(1.0), self.w) }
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

    /// [`turned`](crate::kernels::dynamics::turned), for a small turn.
    #[inline(always)]
    pub fn turned(self, turn: Wide3<L>) -> Self {
        let square = turn.dot(turn);
        let axis = turn * (L::splat(0.5) - square * (L::splat(1.0 / 48.0) - square * L::splat(1.0 / 3840.0)));
        let w = L::splat(1.0) - square * (L::splat(0.125) - square * L::splat(1.0 / 384.0));
        let Self { axis, w } = Self { axis, w }.times(self);
        let scale = L::splat(1.0) / (axis.dot(axis) + w * w).root();
        Self { axis: axis * scale, w: w * scale }
    }

    #[inline(always)]
    pub fn axes(self) -> [Wide3<L>; 3] {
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
    /// Whether the row of this number has a linear part in any kind of joint.
    #[inline(always)]
    pub fn may_push(number: usize) -> bool {
        number < SWING || number == MAIN
    }

    /// A mask of the lanes in which it has one.
    #[inline(always)]
    pub fn pushes(&self) -> L {
        self.linear.dot(self.linear).above(L::splat(0.5))
    }
}

/// Masks of the lanes whose main freedom is a slide and a distance, of those that swing, and of those whose twist
/// matters. For the rest, the main row is just a third axis for friction.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Kinds<L> {
    pub slides: L,
    pub spans: L,
    pub swings: L,
    pub twists: L,
}

/// Where the two ends of each joint are.
pub(super) struct Pose<L> {
    /// From each body's centre.
    pub anchors: [Wide3<L>; 2],
    pub frames: [WideQuat<L>; 2],
    /// Their inertia, and the way from the second's centre to the first's.
    pub bodies: Frame<L>,
}

impl<L: Lanes> Pose<L> {
    /// A row from its direction, the torques that a push along that gives the two bodies, and its position.
    #[inline(always)]
    fn row(&self, linear: Wide3<L>, [a, b]: [Wide3<L>; 2], position: L) -> Row<L> {
        Row { linear, angular: self.bodies.angular(a, b), position }
    }

    /// Works out the rows. The main row's last position says how many whole turns it has made.
    #[inline(always)]
    pub fn measure(&self, rows: &mut [Row<L>; ROWS], kinds: &Kinds<L>) {
        let ([x, y, z], zero) = (self.frames[1].axes(), Wide3::zero());
        let ([first, second], own_x) = (self.frames, self.frames[0].axes()[0]);
        let between = WideQuat { axis: zero - second.axis, w: second.w }.times(first);
        let sign = L::zero().above(between.w).choose(L::splat(-1.0), L::splat(1.0));
        let twist = atan2(between.axis.x * sign, between.w * sign) * L::splat(2.0);
        let (across, cosine) = (x.cross(own_x), x.dot(own_x));
        let lean = kinds.twists & (L::splat(1.0) / (L::splat(1.0) + cosine).larger(L::splat(0.1)));
        let twist_axis = x + (own_x - x * cosine) * lean;
        let sine = across.length();
        let (swing, swing_axis) = (atan2(sine, cosine), across * sine.inverse_above(L::splat(1e-12)));
        rows[SWING] = self.row(zero, [y; 2], swing * swing_axis.dot(y));
        rows[SWING + 1] = self.row(zero, [z; 2], swing * swing_axis.dot(z));
        rows[CONE] = self.row(zero, [swing_axis; 2], swing);

        let apart = self.bodies.offset + self.anchors[0] - self.anchors[1];
        // A slider's axes belong to the second body, which is therefore pushed where the first's anchor is.
        let [a, b] = [self.anchors[0], self.anchors[1] + Wide3::choose(kinds.slides, apart, zero)];
        for (at, own) in [(1, y), (2, z)] {
            let axis = Wide3::choose(kinds.slides, own, Wide3::splat(Vec3::AXES[at]));
            rows[at] = self.row(axis, [a.cross(axis), b.cross(axis)], apart.dot(axis));
        }
        // The first row and the main one are a push and the twist, in one order or the other.
        let (length, along) = (apart.length(), kinds.slides.choose(kinds.slides, kinds.spans));
        let is_open = kinds.spans & length.above(L::splat(1e-6));
        let line = Wide3::choose(is_open, apart * (L::splat(1.0) / length), x);
        let line = Wide3::choose(along, line, Wide3::splat(Vec3::X));
        let (torques, travel) = ([a.cross(line), b.cross(line)], kinds.spans.choose(length, apart.dot(line)));
        let turns = kinds.swings.choose(twist, unwrap(twist, rows[MAIN].position));
        let main =
            [Wide3::choose(along, torques[0], twist_axis), Wide3::choose(along, torques[1], twist_axis)];
        let other =
            [Wide3::choose(along, twist_axis, torques[0]), Wide3::choose(along, twist_axis, torques[1])];
        rows[MAIN] = self.row(Wide3::choose(along, line, zero), main, along.choose(travel, turns));
        rows[0] = self.row(Wide3::choose(along, zero, line), other, along.choose(twist, travel));
    }
}
