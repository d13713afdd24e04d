//! Clip samples between two ticks, for drawing.
//!
//! Two times alone don't say how a clip got from one to the other: 0.98 s to 0.01 s may be a loop's wrap,
//! a fast rewind or a restart. The speed settles it. Of all the ways round the loop, the one nearest to
//! speed × dt is taken; and if that is farther than the clip can have gone, it jumped, and is not blended.

use super::{ClipSample, JointPose, Rig};
use crate::math::max;

/// How much farther than its speed explains a clip may go, in seconds. Smaller: rounding in long clips
/// reads as a jump. Larger: a small seek is smeared over the tick.
const SLACK: f32 = 1e-3;

impl Rig {
    /// Replaces `blended` with the samples `blend` of the way (0 to 1) from `previous` to `current`, which
    /// are `dt` seconds apart. Clips and layers that are in only one of the two fade across the gap.
    pub fn blend_samples(
        &self,
        previous: &[ClipSample],
        current: &[ClipSample],
        blend: f32,
        dt: f32,
        blended: &mut Vec<ClipSample>,
    ) {
        blended.clear();
        if blend >= 1.0 || previous == current {
            return blended.extend_from_slice(current);
        }
        let lerp = |from: f32, to: f32| from + (to - from) * blend;
        let find = |list: &[ClipSample], like: &ClipSample| {
            list.iter().copied().find(|sample| (sample.layer, sample.clip) == (like.layer, like.clip))
        };
        let cover = |list: &[ClipSample], layer: u8| {
            list.iter().find(|sample| sample.layer == layer).map(|sample| sample.layer_weight)
        };
        let gone = previous.iter().filter(|sample| find(current, sample).is_none());
        for sample in current.iter().chain(gone) {
            let (before, after) = (find(previous, sample), find(current, sample));
            let covers = (cover(previous, sample.layer), cover(current, sample.layer));
            let weight_of = |sample: Option<ClipSample>| sample.map_or(0.0, |sample| sample.weight);
            let weight = match covers {
                (Some(_), Some(_)) => lerp(weight_of(before), weight_of(after)),
                _ => sample.weight,
            };
            let time = match (before, after) {
                (Some(before), Some(after)) => self.time_between(&before, &after, blend, dt),
                _ => sample.time,
            };
            let layer_weight = lerp(covers.0.unwrap_or(0.0), covers.1.unwrap_or(0.0));
            blended.push(ClipSample { time, weight, layer_weight, ..*sample });
        }
        blended.sort_by_key(|sample| sample.layer);
    }

    /// Replaces `blended` with the joint poses `blend` of the way (0 to 1) from `previous` to `current`, which are in the
    /// order of their joints, as in a snapshot. A joint that is in only one of the two fades across the gap.
    pub fn blend_poses(
        &self,
        previous: &[JointPose],
        current: &[JointPose],
        blend: f32,
        blended: &mut Vec<JointPose>,
    ) {
        blended.clear();
        if blend >= 1.0 || previous == current {
            return blended.extend_from_slice(current);
        }
        let find = |list: &[JointPose], joint| {
            list.binary_search_by_key(&joint, |it| it.joint).ok().map(|at| list[at])
        };
        blended.extend(current.iter().map(|now| match find(previous, now.joint) {
            Some(before) => JointPose { pose: before.pose.lerp(&now.pose, blend), ..*now },
            None => JointPose { weight: now.weight * blend, ..*now },
        }));
        let gone = previous.iter().filter(|before| find(current, before.joint).is_none());
        blended.extend(gone.map(|before| JointPose { weight: before.weight * (1.0 - blend), ..*before }));
    }

    fn time_between(&self, before: &ClipSample, after: &ClipSample, blend: f32, dt: f32) -> f32 {
        let seconds = self.clips.get(after.clip as usize).map_or(0.0, |clip| clip.seconds);
        let (direct, expected) = (after.time - before.time, after.speed * dt);
        let laps =
            if seconds > 0.0 && expected != 0.0 { ((expected - direct) / seconds).round() } else { 0.0 };
        let travel = direct + laps * seconds;
        if travel.abs() > max(before.speed.abs(), after.speed.abs()) * dt + SLACK {
            return after.time;
        }
        let time = before.time + travel * blend;
        if laps == 0.0 { time } else { time.rem_euclid(seconds) }
    }
}
