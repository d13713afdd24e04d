//! One curve at one time. Before its first key and after its last, it holds that key.

use super::{Curve, CurveTarget, KeyInterpolation};
use crate::Transform;
use crate::math::{Quat, Vec3, Vec4};

/// The place of a time among a curve's keys.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The key at or before it.
    key: usize,
    /// How far it is towards the next key. At 0 there may be no next key.
    amount: f32,
    /// Seconds between the two.
    seconds: f32,
}

impl Curve {
    /// Numbers in one value.
    fn width(&self) -> usize {
        match self.target {
            CurveTarget::Position(_) | CurveTarget::Scale(_) => 3,
            CurveTarget::Rotation(_) => 4,
            CurveTarget::Morphs { count, .. } => count as usize,
        }
    }

    /// Numbers in one key.
    pub(super) fn stride(&self) -> usize {
        self.width() * if self.interpolation == KeyInterpolation::Cubic { 3 } else { 1 }
    }

    /// The joint that it moves, unless it is for morphs.
    pub(super) fn joint(&self) -> Option<u32> {
        match self.target {
            CurveTarget::Position(joint) | CurveTarget::Rotation(joint) | CurveTarget::Scale(joint) => {
                Some(joint)
            }
            CurveTarget::Morphs { .. } => None,
        }
    }

    pub(super) fn span(&self, time: f32) -> Span {
        let next = self.times.partition_point(|&key| key <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == KeyInterpolation::Step {
            return Span { key, amount: 0.0, seconds: 0.0 };
        }
        let seconds = self.times[next] - self.times[key];
        Span { key, amount: (time - self.times[key]) / seconds, seconds }
    }

    /// One number of the value.
    pub(super) fn number(&self, span: Span, lane: usize) -> f32 {
        let (width, t) = (self.width(), span.amount);
        let at = |offset: usize| self.values[span.key * self.stride() + offset * width + lane];
        match self.interpolation {
            KeyInterpolation::Cubic if t > 0.0 => {
                let (from, leaving, arriving, to) = (at(1), at(2), at(3), at(4));
                let back = 1.0 - t;
                let bend = span.seconds * t * back * (back * leaving - t * arriving);
                from + (to - from) * (t * t * (3.0 - 2.0 * t)) + bend
            }
            KeyInterpolation::Cubic => at(1),
            _ if t > 0.0 => at(0) + (at(1) - at(0)) * t,
            _ => at(0),
        }
    }

    fn numbers<const N: usize>(&self, span: Span) -> [f32; N] {
        std::array::from_fn(|lane| self.number(span, lane))
    }

    fn rotation(&self, span: Span) -> Quat {
        let read = |span| unit(Vec4::from_array(self.numbers(span)));
        if self.interpolation == KeyInterpolation::Linear && span.amount > 0.0 {
            let key = |key| read(Span { key, amount: 0.0, ..span });
            key(span.key).slerp(key(span.key + 1), span.amount)
        } else {
            read(span)
        }
    }

    /// Sets the property of its joint's pose that it has keys for.
    pub(super) fn apply(&self, time: f32, pose: &mut Transform) {
        let span = self.span(time);
        match self.target {
            CurveTarget::Position(_) => pose.position = Vec3::from_array(self.numbers(span)),
            CurveTarget::Rotation(_) => pose.rotation = self.rotation(span),
            CurveTarget::Scale(_) => pose.scale = Vec3::from_array(self.numbers(span)),
            CurveTarget::Morphs { .. } => {}
        }
    }
}

/// The rotation that four numbers stand for; none if they are all zero.
#[inline]
pub(super) fn unit(numbers: Vec4) -> Quat {
    numbers.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}
