//! Pose evaluation, with no sim.

use std::f32::consts::FRAC_1_SQRT_2;

use proptest::prelude::*;
use tickwork_sim::Transform;
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::rig::KeyInterpolation::{Cubic, Linear, Step};
use tickwork_sim::rig::{ClipSample, Curve, CurveTarget, Joint, Rig};

use crate::rigs::*;
use crate::stage::{assert_near, cases};

fn place(rig: &Rig, samples: &[ClipSample], joint: u32) -> Vec3 {
    rig.pose_joint(samples, joint).w_axis.truncate()
}

fn playing(curve: Curve) -> Rig {
    let rig = puppet().clips(vec![clip("only", 4.0, vec![curve])]);
    rig.check().unwrap();
    rig
}

#[test]
fn keys_are_held_outside_their_times_and_steps_until_the_next() {
    let values = [1.0, 0.0, 0.0, 5.0, 0.0, 0.0];
    for (interpolation, expected) in [(Step, [1.0, 1.0, 1.0, 5.0, 5.0]), (Linear, [1.0, 1.0, 2.0, 5.0, 5.0])]
    {
        let rig = playing(curve(CurveTarget::Position(ROOT), interpolation, &[1.0, 3.0], &values));
        assert_eq!(
            [0.0, 1.0, 1.5, 3.0, 4.0].map(|time| place(&rig, &[sample(0, time, 1.0)], ROOT).x),
            expected
        );
    }
}

#[test]
fn cubic_keys_reproduce_a_cubic() {
    // x = t³, with slopes of 3 at 1 s and 27 at 3 s. The outer tangents must not matter.
    let values = [99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| [x, 0.0, 0.0]).concat();
    let rig = playing(curve(CurveTarget::Position(ROOT), Cubic, &[1.0, 3.0], &values));
    for time in [1.0, 1.25, 2.0, 2.9, 3.0] {
        assert_near(place(&rig, &[sample(0, time, 1.0)], ROOT), Vec3::X * time * time * time, 1e-5);
    }
}

#[test]
fn rotations_take_the_shortest_arc_at_an_even_rate() {
    let turn = |degrees: f32| Quat::from_rotation_z(degrees.to_radians());
    let values = [turn(10.0).to_array(), (-turn(170.0)).to_array()].concat();
    let rig = playing(curve(CurveTarget::Rotation(ARM), Linear, &[0.0, 4.0], &values));
    assert_near(place(&rig, &[sample(0, 1.0, 1.0)], HAND), Vec3::Y + turn(50.0) * Vec3::X, 1e-5);
}

#[test]
fn clips_blend_by_weight_whatever_the_sign_of_their_quaternions() {
    let mut rig = puppet();
    let samples = [sample(0, 0.5, 0.5), sample(1, 1.0, 0.5)];
    let expected = vec3(0.5 + FRAC_1_SQRT_2, 1.5 + FRAC_1_SQRT_2, 0.0);
    assert_near(place(&rig, &samples, HAND), expected, 1e-6);
    rig.clips[1].curves[0].values.iter_mut().for_each(|number| *number = -*number);
    assert_near(place(&rig, &samples, HAND), expected, 1e-6);
}

#[test]
fn a_layer_covers_only_what_is_in_its_mask_and_its_clip() {
    let rig = puppet();
    let over = |clip, mask, layer_weight| {
        [sample(0, 0.5, 1.0), sample(clip, 1.0, 1.0).layer(1).layer_weight(layer_weight).mask(mask)]
    };
    assert_near(place(&rig, &over(1, Some(ARM), 1.0), HAND), vec3(1.0, 2.0, 0.0), 1e-6);
    assert_near(place(&rig, &over(1, Some(ARM), 1.0), HEAD), vec3(1.0, 2.0, 0.0), 1e-6);
    assert_near(place(&rig, &over(1, None, 0.25), ROOT), vec3(0.75, 0.25, 0.0), 1e-6);
    assert_near(place(&rig, &over(2, None, 1.0), HEAD), vec3(1.0, 2.0, 2.0), 1e-6);
}

#[test]
fn morph_weights_blend_with_the_models_own() {
    let (rig, mut weights) = (puppet(), vec![9.0; 5]);
    rig.morphs(&[], &mut weights);
    assert_eq!(weights, [0.25, 0.5]);
    rig.morphs(&[sample(3, 0.75, 0.5), sample(0, 0.0, 0.5)], &mut weights);
    assert_eq!(weights, [0.5, 0.5]);
}

#[test]
fn between_ticks_a_clip_goes_the_way_of_its_speed() {
    let between = |from: f32, to: f32, speed: f32, blend: f32| {
        let (at, mut blended) = (|time| [sample(1, time, 1.0).speed(speed)], Vec::new());
        puppet().blend_samples(&at(from), &at(to), blend, 0.1, &mut blended);
        (blended[0].time * 1e4).round() / 1e4
    };
    assert_eq!(between(0.2, 0.3, 1.0, 0.5), 0.25);
    assert_eq!([0.25, 0.75].map(|blend| between(0.95, 0.05, 1.0, blend)), [0.975, 0.025]);
    assert_eq!([0.25, 0.75].map(|blend| between(0.05, 0.95, -1.0, blend)), [0.025, 0.975]);
    assert_eq!(between(0.1, 0.9, 8.0, 0.5), 0.5, "most of a lap in one tick");
    assert_eq!(between(0.6, 0.1, 1.0, 0.5), 0.1, "a restart is not blended");
}

#[test]
fn between_ticks_clips_and_layers_that_come_or_go_are_faded() {
    let upper = sample(2, 0.0, 1.0).layer(1);
    let mut blended = Vec::new();
    puppet().blend_samples(&[sample(0, 0.1, 1.0)], &[sample(1, 0.0, 1.0), upper], 0.25, 0.1, &mut blended);
    let parts: Vec<_> =
        blended.iter().map(|part| (part.layer, part.clip, part.weight, part.layer_weight)).collect();
    assert_eq!(parts, [(0, 1, 0.25, 1.0), (0, 0, 0.75, 1.0), (1, 2, 1.0, 0.25)]);
}

#[test]
fn a_damaged_rig_is_refused_with_its_cause() {
    let refused = |damage: fn(&mut Rig), cause: &str| {
        let mut rig = puppet();
        damage(&mut rig);
        let error = rig.check().unwrap_err();
        assert!(error.contains(cause), "{error}");
    };
    refused(|rig| rig.joints[1].parent = Some(1), "joint 1 (\"arm\") has a parent that does not come before");
    refused(|rig| rig.joints[2].rest.scale.y = f32::NAN, "not finite");
    refused(|rig| rig.joints.extend((3..300).map(|at| Joint::default().parent(Some(at)))), "256");
    refused(|rig| rig.clips[0].seconds = -1.0, "clip 0 (\"A\") is -1 seconds long");
    refused(|rig| rig.clips[0].curves[0].times.clear(), "no keys");
    refused(|rig| rig.clips[0].curves[0].times.reverse(), "not in order");
    refused(|rig| rig.clips[0].curves[0].interpolation = Cubic, "need 18 numbers, but it has 6");
    refused(|rig| rig.clips[0].curves[0].target = CurveTarget::Scale(4), "joint 4, but there are 4");
    refused(|rig| rig.morph_weights.clear(), "needs 1 morph weights");
}

fn any_curve(joints: u32) -> impl Strategy<Value = Curve> {
    let kinds = prop::sample::select(vec![Step, Linear, Cubic]);
    let times = prop::collection::vec(0.0_f32..1.0, 1..4);
    (0..joints, 0..3_usize, kinds, times, prop::collection::vec(-2.0_f32..2.0, 36)).prop_map(
        |(joint, property, kind, mut times, values)| {
            let target = [CurveTarget::Position, CurveTarget::Rotation, CurveTarget::Scale][property](joint);
            times.sort_by(f32::total_cmp);
            let numbers = times.len() * [3, 4, 3][property] * if kind == Cubic { 3 } else { 1 };
            curve(target, kind, &times, &values[..numbers])
        },
    )
}

fn any_rig() -> impl Strategy<Value = Rig> {
    let clips = prop::collection::vec(prop::collection::vec(any_curve(8), 0..12), 3);
    (prop::collection::vec(any::<u32>(), 8), clips).prop_map(|(parents, clips)| {
        let joint = |(index, pick): (u32, u32)| {
            Joint::default()
                .parent(Some(pick % (index + 1)).filter(|&parent| parent < index))
                .rest(Transform::at(vec3(0.1, index as f32, 0.0)))
        };
        let clips = clips.into_iter().map(|curves| clip("any", 1.0, curves)).collect();
        Rig::default().joints((0..).zip(parents).map(joint).collect()).clips(clips)
    })
}

fn any_sample() -> impl Strategy<Value = ClipSample> {
    (0..4_u32, -0.5_f32..1.5, -0.2_f32..1.0, 0..3_u8, 0.0_f32..1.5, prop::option::of(0..10_u32)).prop_map(
        |(clip, time, weight, layer, layer_weight, mask)| {
            sample(clip, time, weight).layer(layer).layer_weight(layer_weight).mask(mask)
        },
    )
}

proptest! {
    #![proptest_config(cases(128))]

    #[test]
    fn one_joint_has_the_bits_of_the_whole_pose(rig in any_rig(), samples in prop::collection::vec(any_sample(), 0..6)) {
        rig.check().unwrap();
        let mut pose = Vec::new();
        rig.pose(&samples, &mut pose);
        for (joint, whole) in (0..).zip(&pose) {
            prop_assert!(whole.is_finite());
            let alone = rig.pose_joint(&samples, joint);
            prop_assert_eq!(alone.to_cols_array().map(f32::to_bits), whole.to_cols_array().map(f32::to_bits));
        }
    }
}
