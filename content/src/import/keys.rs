//! Animation keys, gathered one by one, made into curves.

use tickwork_sim::Transform;
use tickwork_sim::math::{self, Quat, Vec3};
use tickwork_sim::rig::{Clip, Curve, CurveTarget, KeyInterpolation};

use super::nodes;

/// The keys of one joint, in seconds and in any order.
#[derive(Default)]
pub(super) struct Keys {
    pub positions: Vec<(f32, Vec3)>,
    pub rotations: Vec<(f32, Quat)>,
    pub scales: Vec<(f32, Vec3)>,
}

impl Keys {
    pub fn push(&mut self, time: f32, pose: Transform) {
        self.positions.push((time, pose.position));
        self.rotations.push((time, pose.rotation));
        self.scales.push((time, pose.scale));
    }

    /// Adds a linear curve for each property that has keys.
    pub fn add_to(self, clip: &mut Clip, joint: usize) {
        let joint = joint as u32;
        let rotation = |rotation| nodes::unit_rotation(rotation).to_array();
        clip.curves
            .extend(linear(CurveTarget::Position(joint), self.positions, |position| position.to_array()));
        clip.curves.extend(linear(CurveTarget::Rotation(joint), self.rotations, rotation));
        clip.curves.extend(linear(CurveTarget::Scale(joint), self.scales, |scale| scale.to_array()));
    }
}

/// `None` if there are no keys.
pub(super) fn linear<T, N: IntoIterator<Item = f32>>(
    target: CurveTarget,
    mut keys: Vec<(f32, T)>,
    numbers: impl Fn(T) -> N,
) -> Option<Curve> {
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    let times: Vec<f32> = keys.iter().map(|key| key.0).collect();
    let values = keys.into_iter().flat_map(|key| numbers(key.1)).collect();
    (!times.is_empty()).then_some(Curve::new(target, KeyInterpolation::Linear, times, values))
}

/// The time of the last key of `clip`, or 0.
pub(super) fn end_of(clip: &Clip) -> f32 {
    clip.curves.iter().filter_map(|curve| curve.times.last()).fold(0.0, |end, &time| math::max(time, end))
}

/// A clip with no keys yet, and with no name if `name` is empty.
pub(crate) fn clip(name: &str) -> Clip {
    if name.is_empty() { Clip::default() } else { Clip::default().name(name) }
}
