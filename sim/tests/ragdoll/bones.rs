//! Bone control.

use proptest::prelude::*;
use tickwork_sim::math::{Quat, Vec3, max, vec3};
use tickwork_sim::rig::JointPose;
use tickwork_sim::scene::{AnimationDef, ObjectDef};
use tickwork_sim::{BoneControl, Cast, Filter, Shape, Transform};

use crate::lab::{Lab, degrees, furthest};
use crate::rigs::{self, Style};
use crate::support::{self, cases};

/// A person in mid-stride, with a hit box on one hand.
fn runner(style: Style, pose: Transform) -> Lab {
    let (scene, mut doll) = rigs::person(style, 9).finish("").stage();
    doll.ragdoll = None;
    let glove = ObjectDef::named("glove").bone("hand.l").shape(Shape::Sphere { radius: 0.05 });
    let mut lab =
        Lab::new(scene, doll.transform(pose).animation(AnimationDef::default().play("run")).child(glove));
    lab.run(10);
    lab
}

fn control(lab: &mut Lab, bone: &str, control: BoneControl<'_>) {
    lab.sim.edit(|world| world.control_bone(lab.doll, bone, control)).unwrap();
}

fn vector(most: f32) -> impl Strategy<Value = Vec3> {
    [-most..most, -most..most, -most..most].prop_map(Vec3::from)
}

fn pose() -> impl Strategy<Value = Transform> {
    (vector(50.0), vector(3.0), 0.3_f32..3.0, any::<bool>()).prop_map(|(at, turn, size, mirrored)| {
        Transform::at(at).rotation(Quat::from_scaled_axis(turn)).scale(vec3(
            if mirrored { -size } else { size },
            size,
            size,
        ))
    })
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn a_limb_reaches_any_point_or_points_at_it_and_keeps_its_lengths(
        pose in pose(), way in vector(0.6), pole in proptest::option::of(vector(2.0)), twisted in any::<bool>(),
    ) {
        let mut lab = runner(if twisted { Style::SerialTwist } else { Style::Plain }, pose);
        let joints = |lab: &Lab| ["arm.l", "forearm.l", "hand.l"].map(|it| lab.bone(it).position);
        let ([shoulder, elbow, wrist], hand) = (joints(&lab), lab.bone("hand.l").rotation);
        let (upper, lower, size) = (shoulder.distance(elbow), elbow.distance(wrist), pose.scale.y);
        let (target, reach) = (shoulder + way * size, BoneControl::reach(shoulder + way * size));
        let reach = if twisted { reach.through("arm.l", "forearm.l") } else { reach };
        control(&mut lab, "hand.l", pole.map_or(reach, |it| reach.pole(shoulder + it)));
        let [root, elbow, wrist] = joints(&lab);
        let span = target.distance(shoulder);
        let miss = span - span.clamp((upper - lower).abs(), upper + lower);
        prop_assert!((wrist.distance(target) - miss.abs()).abs() < 2e-3 * size, "{wrist} for {target}");
        prop_assert!(root.distance(shoulder) < 1e-4 && (root.distance(elbow) - upper).abs() < 1e-4);
        prop_assert!((elbow.distance(wrist) - lower).abs() < 1e-4 && degrees(lab.bone("hand.l").rotation, hand) < 0.1);
        let across = |it: Vec3| it.reject_from(way);
        if let Some(pole) = pole.filter(|&it| across(it).length() > 0.1 && across(elbow - root).length() > 0.02) {
            prop_assert!(across(pole).angle_between(across(elbow - root)) < 0.05);
        }
        prop_assert!(support::position(&lab.sim, "doll/glove").distance(wrist) < 1e-4);
    }

    #[test]
    fn an_aimed_bone_faces_its_target_or_turns_to_its_limit(pose in pose(), way in vector(5.0), limit in 0.0_f32..4.0) {
        let mut lab = runner(Style::Plain, pose);
        let (before, way) = (lab.bone("head"), way + way.normalize_or(Vec3::Y));
        let nose = before.to_local(before.position + pose.rotation * Vec3::Z);
        control(&mut lab, "head", BoneControl::aim(before.position + way).limit(limit));
        let (after, needed) = (lab.bone("head"), (pose.rotation * Vec3::Z).angle_between(way));
        let left = (after.to_world(nose) - after.position).angle_between(way);
        prop_assert!((left - max(needed - limit, 0.0)).abs() < 5e-3, "{left} left of {needed}");
        prop_assert!(after.position.distance(before.position) < 1e-4);
    }
}

#[test]
fn set_replaces_the_clip_and_offset_and_turn_add_to_it() {
    let (mut lab, turn) = (
        runner(Style::Plain, Transform::at(Vec3::X).rotation(Quat::from_rotation_y(1.0))),
        Quat::from_rotation_x(0.4),
    );
    let mut plain = Lab { sim: lab.sim.fork(), ..lab };
    control(&mut lab, "forearm.r", BoneControl::set(Transform::at(Vec3::Y * 0.2).rotation(turn)));
    control(&mut lab, "shin.r", BoneControl::set_rotation(turn));
    control(&mut lab, "shin.l", BoneControl::offset(Transform::at(Vec3::Z * 0.1).rotation(turn)));
    control(&mut lab, "arm.l", BoneControl::turn(turn).weight(0.5));
    for _ in 0..3 {
        let local = |bone: &str, parent: &str| lab.bone(bone).relative_to(&lab.bone(parent));
        let forearm = local("forearm.r", "arm.r");
        assert!(forearm.position.distance(Vec3::Y * 0.2) < 1e-5 && degrees(forearm.rotation, turn) < 0.01);
        assert!(degrees(local("shin.r", "thigh.r").rotation, turn) < 0.01);
        assert!(lab.bone("shin.r").position.distance(plain.bone("shin.r").position) < 1e-5);
        let offset = lab.bone("shin.l").relative_to(&plain.bone("shin.l"));
        assert!(offset.position.distance(Vec3::Z * 0.1) < 1e-5 && degrees(offset.rotation, turn) < 0.01);
        let half = Quat::from_axis_angle(lab.transform().right(), 0.2);
        assert!(degrees(lab.bone("hand.l").rotation, half * plain.bone("hand.l").rotation) < 0.01);
        lab.run(7);
        plain.run(7);
    }
    for bone in ["forearm.r", "shin.r", "shin.l", "arm.l"] {
        lab.sim.edit(|world| world.release_bone(lab.doll, bone)).unwrap();
    }
    lab.run(2);
    plain.run(2);
    assert_eq!(lab.sim.checksum(), plain.sim.checksum());
}

#[test]
fn casts_and_renderers_see_the_result_whatever_the_order_of_the_calls() {
    let cup = vec3(0.3, 1.3, 0.45);
    let controls =
        [("spine", BoneControl::turn(Quat::from_rotation_x(0.3))), ("hand.l", BoneControl::reach(cup))];
    let [forward, backward] = [[0, 1], [1, 0]].map(|order| {
        let mut lab = runner(Style::Plain, Transform::IDENTITY);
        order.into_iter().for_each(|at| control(&mut lab, controls[at].0, controls[at].1));
        let hit =
            lab.sim.world().cast(Cast::ray(cup + Vec3::Z, Vec3::NEG_Z, 2.0), &Filter::default()).unwrap();
        assert!(hit.object == support::id(&lab.sim, "doll/glove") && (hit.distance - 0.95).abs() < 1e-3);
        assert!(
            lab.drawn().iter().any(|bone| bone.distance(cup) < 1e-3) && lab.sim.snapshot().poses.len() == 4
        );
        lab.drawn()
    });
    assert_eq!(furthest(&forward, &backward), 0.0);
}

#[test]
fn between_two_ticks_a_joint_that_is_set_in_only_one_fades() {
    let (rig, mut blended) = (rigs::plain().model.rig, Vec::new());
    let at = |joint: u32, x: f32| JointPose::new(joint, Transform::at(Vec3::X * x));
    rig.blend_poses(&[at(0, 2.0), at(1, 0.0)], &[at(1, 4.0), at(2, 1.0)], 0.25, &mut blended);
    let seen = Vec::from_iter(blended.iter().map(|it| (it.joint, it.pose.position.x, it.weight)));
    assert_eq!(seen, [(1, 1.0, 1.0), (2, 1.0, 0.25), (0, 2.0, 0.75)]);
    let mut joints = Vec::new();
    rig.pose_with(&[], &blended, &mut joints);
    assert_eq!(joints[0].w_axis.x, 1.5);
}

#[test]
fn a_bad_control_says_what_is_wrong() {
    let (far, aim) = (Vec3::splat(f32::NAN), BoneControl::aim(Vec3::ONE));
    let bad = [
        ("haed", aim, "did you mean \"head\""),
        ("head", BoneControl::aim(far), "target"),
        ("head", aim.weight(2.0), "weight"),
        ("head", aim.axis(Vec3::ZERO), "no direction"),
        ("head", aim.pole(Vec3::ONE), "`pole` and `through` for `reach`"),
        ("head", BoneControl::turn(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)), "rotation"),
        ("hips", BoneControl::reach(Vec3::ONE), "two joints above it"),
        ("hand.l", BoneControl::reach(Vec3::ONE).through("arm.r", "forearm.l"), "two joints above it"),
    ];
    for (bone, control, words) in bad {
        let mut lab = runner(Style::Plain, Transform::IDENTITY);
        let error =
            lab.sim.edit(|world| world.control_bone(lab.doll, bone, control)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let mut lab = runner(Style::Plain, Transform::IDENTITY);
    let error = lab.sim.edit(|world| world.control_bone(world.find("doll/glove")?, "head", aim)).unwrap_err();
    assert!(error.to_string().contains("give it an `animation`"), "{error}");
}
