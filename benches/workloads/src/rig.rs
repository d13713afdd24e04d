//! A generated character model, with as many joints and keys as a typical game's.

use std::f32::consts::TAU;
use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec3, sin};
use tickwork_sim::rig::{Clip, Curve, CurveTarget, Joint, KeyInterpolation, Rig};
use tickwork_sim::scene::{AnimationDef, MarkerDef, ModelDef};
use tickwork_sim::{Bounds, Transform};

/// A root, and five limbs of eight.
const JOINTS: u32 = 41;
const KEYS: u32 = 30;

pub(crate) fn model() -> ModelDef {
    let joint = |index: u32| {
        Joint::default()
            .name(format!("joint{index}"))
            .parent(index.checked_sub(1).map(|before| if before % 8 == 0 { 0 } else { before }))
            .rest(Transform::at(Vec3::Y * 0.1))
    };
    let clips = [("idle", 0.05), ("walk", 0.4), ("run", 0.8), ("jump", 1.0)].map(|(name, swing)| {
        Clip::default()
            .name(name)
            .seconds(1.0)
            .curves((0..JOINTS).map(|joint| swinging(joint, swing)).collect())
    });
    let rig = Rig::default().joints((0..JOINTS).map(joint).collect()).clips(clips.to_vec());
    let bounds = Bounds::fit(&[Vec3::new(-0.3, 0.0, -0.3), Vec3::new(0.3, 1.8, 0.3)]);
    ModelDef::default().rig(Arc::new(rig)).bounds(bounds)
}

fn swinging(joint: u32, swing: f32) -> Curve {
    let times: Vec<f32> = (0..=KEYS).map(|key| key as f32 / KEYS as f32).collect();
    let turn = |time: &f32| Quat::from_rotation_x(swing * sin(time * TAU + joint as f32)).to_array();
    let values = times.iter().flat_map(turn).collect();
    Curve::new(CurveTarget::Rotation(joint), KeyInterpolation::Linear, times, values)
}

/// Picks among the model's clips, with a marker on each footfall.
pub(crate) fn animation() -> AnimationDef {
    let steps = vec![MarkerDef::new("walk", 0.25, "step"), MarkerDef::new("walk", 0.75, "step")];
    AnimationDef::default().idle("idle").walk("walk").run("run").jump("jump").markers(steps)
}
