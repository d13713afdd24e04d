//! Rigs to test with.

use std::f32::consts::FRAC_PI_2;

use tickwork_sim::Transform;
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::rig::{Clip, ClipSample, Curve, CurveTarget, Joint, KeyInterpolation, Rig};

pub const ROOT: u32 = 0;
pub const ARM: u32 = 1;
pub const HAND: u32 = 2;
pub const HEAD: u32 = 3;

pub fn curve(target: CurveTarget, interpolation: KeyInterpolation, times: &[f32], values: &[f32]) -> Curve {
    Curve::new(target, interpolation, times.to_vec(), values.to_vec())
}

pub fn clip(name: &str, seconds: f32, curves: Vec<Curve>) -> Clip {
    Clip::default().name(name).seconds(seconds).curves(curves)
}

pub fn sample(clip: u32, time: f32, weight: f32) -> ClipSample {
    ClipSample::default()
        .clip(clip)
        .time(time)
        .speed(1.0)
        .weight(weight)
        .layer(0)
        .layer_weight(1.0)
        .mask(None)
}

fn slide(joint: u32, seconds: f32, from: Vec3, to: Vec3) -> Curve {
    let values = [from.to_array(), to.to_array()].concat();
    curve(CurveTarget::Position(joint), KeyInterpolation::Linear, &[0.0, seconds], &values)
}

/// A root with an arm at (0, 1, 0), its hand 1 m along +X, and a head at (0, 2, 0); two morph weights.
///
/// | Clip | Seconds | Does |
/// |---|---|---|
/// | 0 `A` | 0.5 | slides the root 1 m along +X |
/// | 1 `B` | 1 | raises the arm a quarter turn, and the root 1 m |
/// | 2 `nod` | 1 | slides the head 2 m along +Z |
/// | 3 `smile` | 1 | takes the first morph weight from 0 to 1 |
/// | 4 `still` | 0 | nothing |
/// | 5 to 8 `idle`, `walk`, `run`, `jump` | 2, 0.7, 0.6, 0.25 | nothing |
pub fn puppet() -> Rig {
    let joint = |name: &str, parent, at| {
        Joint::default().name(name.to_owned()).parent(parent).rest(Transform::at(at))
    };
    let raise = [Quat::IDENTITY.to_array(), Quat::from_rotation_z(FRAC_PI_2).to_array()].concat();
    let raise = curve(CurveTarget::Rotation(ARM), KeyInterpolation::Linear, &[0.0, 1.0], &raise);
    let mouth = CurveTarget::Morphs { first: 0, count: 1 };
    let mut clips = vec![
        clip("A", 0.5, vec![slide(ROOT, 0.5, Vec3::ZERO, Vec3::X)]),
        clip("B", 1.0, vec![raise, slide(ROOT, 1.0, Vec3::ZERO, Vec3::Y)]),
        clip("nod", 1.0, vec![slide(HEAD, 1.0, vec3(0.0, 2.0, 0.0), vec3(0.0, 2.0, 2.0))]),
        clip("smile", 1.0, vec![curve(mouth, KeyInterpolation::Linear, &[0.0, 1.0], &[0.0, 1.0])]),
    ];
    let empty = [("still", 0.0), ("idle", 2.0), ("walk", 0.7), ("run", 0.6), ("jump", 0.25)];
    clips.extend(empty.map(|(name, seconds)| clip(name, seconds, Vec::new())));
    let joints = vec![
        joint("root", None, Vec3::ZERO),
        joint("arm", Some(ROOT), Vec3::Y),
        joint("hand", Some(ARM), Vec3::X),
        joint("head", Some(ROOT), vec3(0.0, 2.0, 0.0)),
    ];
    Rig::default().joints(joints).clips(clips).morph_weights(vec![0.25, 0.5])
}
