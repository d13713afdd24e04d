//! Skinning and morphing.

use tickwork_content::model::{MorphTarget, Skin};
use tickwork_sim::math::Mat4;
use tickwork_sim::rig::{Clip, ClipSample, Curve, CurveTarget, KeyInterpolation};
use tickwork_sim::scene::AnimationDef;

use super::*;

/// Two squares: one that stays at the origin, and a limb at x = 2 that a clip raises by `rise` in a second.
fn limbed(rise: f32, weight: f32) -> Model {
    let mut model = square(Material::default());
    let mut limb = model.meshes[0].clone();
    limb.positions.iter_mut().for_each(|position| position.x += 2.0);
    (limb.joints, limb.weights) = (vec![[1, 0, 0, 0]; 4], vec![[weight, 0.0, 0.0, 0.0]; 4]);
    model.meshes.push(limb);
    model.parts.push(Part::default().mesh(1).skin(Some(0)));
    model.skins.push(Skin::default().joints(vec![0, 1]).inverse_binds(vec![Mat4::IDENTITY; 2]));
    let curve = Curve::new(
        CurveTarget::Position(1),
        KeyInterpolation::Linear,
        vec![0.0, 1.0],
        vec![0.0, 0.0, 0.0, 0.0, rise, 0.0],
    );
    let joints = vec![Joint::default(), Joint::default().parent(Some(0))];
    model.rig =
        Rig::default().joints(joints).clips(vec![Clip::default().seconds(1.0).curves(vec![curve])]).into();
    model
}

fn showing(model: Model) -> Set {
    let mut set = Set::of([]);
    let model = set.model(model);
    set.add(moving(ObjectDef::default().model(model).look(unlit(RED))));
    set
}

fn playing(snapshot: &Snapshot, time: f32) -> Snapshot {
    let mut later = snapshot.clone();
    later.tick = (time * 60.0) as u64;
    later.clips = vec![ClipSample::new(0, time)];
    later.instances[0].clips = 0..1;
    later
}

fn morphed(snapshot: &Snapshot, weight: f32) -> Snapshot {
    let mut morphed = snapshot.clone();
    (morphed.morphs, morphed.instances[0].morphs) = (vec![weight], 0..1);
    morphed
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_skinned_limb_moves_while_the_body_stays() {
    let (rest, mut offscreen) = showing(limbed(4.0, 1.0)).stage();
    let (start, half) = (playing(&rest, 0.0), playing(&rest, 0.5));
    for (frame, height) in
        [(Frame::still(&rest), 0), (Frame::still(&half), 2), (Frame::between(&start, &half, 0.5), 1)]
    {
        let shot = Shot::of(&mut offscreen, frame, front());
        assert_eq!(shot.at(0.0, 0.0, 0.0), RED);
        assert!((0..3).all(|y| (shot.at(2.0, y as f32, 0.0) == RED) == (y == height)), "at {height}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn weights_that_sum_to_less_than_one_still_move_the_whole_way() {
    let (rest, mut offscreen) = showing(limbed(100.0, 0.98)).stage();
    let there = looking(vec3(2.0, 100.0, 2.0), vec3(2.0, 100.0, 0.0));
    let shot = Shot::of(&mut offscreen, Frame::still(&playing(&rest, 1.0)), there);
    assert_eq!([99.45, 99.55, 100.45, 100.55].map(|y| shot.at(2.0, y, 0.0)), [BLACK, RED, RED, BLACK]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn morph_weights_move_corners_and_blend_between_ticks() {
    let mut model = square(Material::default());
    model.meshes[0]
        .morph_targets
        .push(MorphTarget::default().positions(vec![Vec3::X * 2.0; 4]).normals(Vec::new()));
    model.rig = (*model.rig).clone().morph_weights(vec![0.5]).into();
    let (rest, mut offscreen) = showing(model).stage();
    let (back, forth) = (morphed(&rest, -1.0), morphed(&rest, 1.0));
    for (frame, place) in
        [(Frame::still(&rest), 1), (Frame::still(&forth), 2), (Frame::between(&back, &forth, 0.25), -1)]
    {
        let shot = Shot::of(&mut offscreen, frame, front());
        assert!((-2..3).all(|x| (shot.at(x as f32, 0.0, 0.0) == RED) == (x == place)), "at {place}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn one_model_morphs_into_another() {
    let mut large = square(Material::default());
    large.meshes[0].positions.iter_mut().for_each(|position| *position *= 5.0);
    let mut set = showing(square(Material::default()));
    let large = set.model(large);
    set.scene.objects[0].animation = Some(AnimationDef::default().morph_to(large).into());
    let (rest, mut offscreen) = set.stage();
    let shot = Shot::of(&mut offscreen, Frame::still(&morphed(&rest, 0.5)), front());
    assert_eq!([shot.at(1.4, 0.0, 0.0), shot.at(1.6, 0.0, 0.0)], [RED, BLACK]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_joint_that_is_set_bends_a_model_with_no_clips_and_blends_between_ticks() {
    let (mut model, mut set) = (limbed(0.0, 1.0), Set::of([]));
    model.rig = (*model.rig).clone().clips(Vec::new()).into();
    let model = set.model(model);
    set.add(ObjectDef::default().model(model).animation(AnimationDef::default()).look(unlit(RED)));
    let (rest, mut offscreen) = set.stage();
    let mut raised = rest.clone();
    raised.poses = vec![tickwork_sim::rig::JointPose::new(1, Transform::at(Vec3::Y * 2.0))];
    (raised.tick, raised.instances[0].poses) = (1, 0..1);
    for (frame, height) in [(Frame::still(&raised), 2), (Frame::between(&rest, &raised, 0.5), 1)] {
        let shot = Shot::of(&mut offscreen, frame, front());
        assert!((0..3).all(|y| (shot.at(2.0, y as f32, 0.0) == RED) == (y == height)), "at {height}");
    }
}
