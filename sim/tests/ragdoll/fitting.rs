//! Which bones get bodies, their shapes and limits, a scene's overrides, and what is refused.

use std::sync::Arc;

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::rig::SkinSample;
use tickwork_sim::scene::{BoneDef, JointKind, MeshDef, ObjectDef, ProjectileDef, RagdollDef};
use tickwork_sim::{Body, Collider, Content, Filter, Joint, RagdollMode, Shape};

use crate::lab::{Figure, Lab};
use crate::rigs::{self, Style};

fn fitted(figure: &Figure, def: RagdollDef) -> Lab {
    let (mut scene, doll) = figure.stage();
    scene.settings.gravity = Vec3::ZERO;
    let mut lab = Lab::new(scene, doll.ragdoll(def));
    lab.start(RagdollMode::LIMP);
    lab
}

fn joint(lab: &Lab, bone: &str) -> Joint {
    let limbs = lab.sim.world().limbs(lab.doll).unwrap();
    lab.sim.world().joint(limbs.iter().find(|it| it.bone.name == bone).unwrap().joint.unwrap()).unwrap()
}

fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names
}

/// The way that the far end of a bone goes when its hinge folds.
fn fold(lab: &Lab, bone: &str) -> Vec3 {
    let it = joint(lab, bone);
    assert_eq!(it.kind, JointKind::Hinge, "{bone}");
    let [low, high] = it.settings.limits.unwrap();
    assert!(low < 0.2 && (2.2..2.5).contains(&(high - low)), "{bone}: {low} to {high}");
    (it.frames[0] * Vec3::X)
        .cross(lab.sim.world().transform(it.object).unwrap().position - it.anchors[0])
        .normalize()
}

#[test]
fn a_person_gets_the_same_sixteen_bodies_however_it_is_rigged() {
    let limbs =
        ["arm", "forearm", "hand", "thigh", "shin", "foot"].map(|it| [format!("{it}.l"), format!("{it}.r")]);
    let expected = ["hips", "spine", "chest", "neck"].map(String::from).into_iter().chain(limbs.concat());
    let expected = sorted(expected.collect());
    for style in [Style::Plain, Style::Detailed, Style::SerialTwist, Style::Loose] {
        let lab = fitted(&rigs::person(style, 7).finish(""), RagdollDef::default());
        assert_eq!(sorted(lab.limbs()), expected, "{style:?}");
        for (bone, above) in
            [("foot.l", "shin.l"), ("thigh.r", "hips"), ("arm.l", "chest"), ("hand.r", "forearm.r")]
        {
            assert_eq!(
                joint(&lab, bone).other,
                lab.sim.world().limb(lab.doll, above).ok(),
                "{style:?}, {bone}"
            );
        }
    }
}

#[test]
fn names_play_no_part() {
    for figure in rigs::all() {
        let mut rig = (*figure.model.rig).clone();
        rig.joints.iter_mut().for_each(|joint| joint.name.clear());
        let nameless = Figure { model: figure.model.clone().rig(Arc::new(rig)), ..figure.clone() };
        let [a, b] = [figure, nameless].map(|it| fitted(&it, RagdollDef::default()).sim.checksum());
        assert_eq!(a, b);
    }
}

#[test]
fn knees_fold_back_and_elbows_forward_with_no_clip_to_show_it_and_whichever_way_it_faces() {
    for (has_clips, yaw) in [(true, 0.0_f32), (false, 0.0), (false, 180.0), (false, 90.0), (true, -90.0)] {
        let (figure, turn) = (rigs::plain(), Quat::from_rotation_y(yaw.to_radians()));
        let (mut rig, mut skin) = ((*figure.model.rig).clone(), (*figure.model.skin).clone());
        rig.clips.truncate(usize::from(has_clips));
        rig.joints[0].rest.rotation = turn;
        skin.points.iter_mut().for_each(|point| *point = turn * *point);
        let model = figure.model.clone().rig(Arc::new(rig)).skin(skin);
        let lab = fitted(&Figure { model, ..figure }, RagdollDef::default());
        for (bone, way) in [("shin.l", -1.0), ("shin.r", -1.0), ("forearm.l", 1.0), ("forearm.r", 1.0)] {
            assert!(
                fold(&lab, bone).dot(turn * Vec3::Z * way) > 0.95,
                "{bone}, at {yaw}°, clips {has_clips}"
            );
        }
    }
}

#[test]
fn a_clip_or_a_bend_at_rest_shows_a_knee_that_folds_the_other_way() {
    let mut bird = rigs::person(Style::Loose, 1);
    bird.swing("shin.l", Vec3::X, [-1.0, -0.1], 0.0);
    assert!(fold(&fitted(&bird.finish(""), RagdollDef::default()), "shin.l").z > 0.95);
    let dog = fitted(&rigs::dog(1).finish(""), RagdollDef::default());
    assert!(fold(&dog, "forearm.l").z > 0.8 && fold(&dog, "shin.l").z < -0.7);
}

#[test]
fn the_bodies_cover_the_skin_and_weigh_what_was_asked() {
    for figure in rigs::all() {
        let lab = fitted(&figure, RagdollDef::default().mass(40.0));
        let (world, points) = (lab.sim.world(), &figure.model.skin.points);
        let is_near = |point: &&Vec3| {
            world.overlap(Shape::Sphere { radius: 0.03 }, **point, &Filter::default()).count() > 0
        };
        assert!(points.iter().filter(is_near).count() * 100 > points.len() * 95, "{}", figure.name);
        let (bounds, mut mass) = (figure.model.bounds.aabb, 0.0);
        for limb in world.limbs(lab.doll).unwrap() {
            let own = world.bounds(limb.object).unwrap().aabb;
            assert!(
                (own.min + 0.06).cmpgt(bounds.min).all() && (own.max - 0.06).cmplt(bounds.max).all(),
                "{limb:?}"
            );
            mass += world.get::<Body>(limb.object).unwrap().mass;
        }
        assert!(
            (mass - 40.0).abs() < 1e-3 && (6..=20).contains(&lab.limbs().len()),
            "{}: {:?}",
            figure.name,
            lab.limbs()
        );
    }
}

#[test]
fn at_rest_no_limb_pushes_on_another() {
    for figure in rigs::all().into_iter().chain([rigs::crawler(12, 1).finish("centipede")]) {
        let mut lab = fitted(&figure, RagdollDef::default());
        assert!(lab.limbs().len() <= 32);
        let events = crate::support::run(&mut lab.sim, 1);
        assert!(events.iter().filter_map(|it| it.contact()).all(|it| it.impulse < 0.1), "{}", figure.name);
    }
}

#[test]
fn a_scene_overrides_shapes_masses_and_limits_and_which_bones_are_bodies() {
    let ball = Shape::Sphere { radius: 0.2 };
    let def = RagdollDef::default()
        .bone("head", BoneDef::default().shape(ball).position(Vec3::ZERO).mass(9.0_f32).swing(0.2_f32))
        .bone("shin.l", BoneDef::default().limits([0.0, 0.5]))
        .bone("spine", BoneDef::default().limits([-0.1, 0.3]).axis(Vec3::Y))
        .bone("hand.r", BoneDef::default().body(false));
    let lab = fitted(&rigs::plain(), def);
    let (world, head) = (lab.sim.world(), joint(&lab, "head"));
    assert_eq!(
        (world.get::<Collider>(head.object).unwrap().shape, world.get::<Body>(head.object).unwrap().mass),
        (ball, 9.0)
    );
    assert!(world.transform(head.object).unwrap().position.distance(vec3(0.0, 1.58, 0.0)) < 1e-5);
    assert_eq!((head.settings.swing, joint(&lab, "shin.l").settings.limits), (Some(0.2), Some([0.0, 0.5])));
    let spine = joint(&lab, "spine");
    assert!(
        spine.kind == JointKind::Hinge && (spine.frames[0] * Vec3::X).distance(lab.bone("spine").up()) < 1e-4
    );
    assert_eq!(world.limb(lab.doll, "hand.r").unwrap(), world.limb(lab.doll, "forearm.r").unwrap());
    let mass: f32 =
        world.limbs(lab.doll).unwrap().iter().map(|it| world.get::<Body>(it.object).unwrap().mass).sum();
    assert!((mass - 70.0).abs() < 1e-3);
}

#[test]
fn the_content_hash_has_the_skin_of_a_ragdoll_and_of_nothing_else() {
    let hash = |has_ragdoll: bool, shift: f32| {
        let mut figure = rigs::plain();
        Arc::make_mut(&mut figure.model.skin).points[0].x += shift;
        let (mut scene, mut doll) = figure.stage();
        doll.ragdoll = doll.ragdoll.filter(|_| has_ragdoll);
        scene.add(doll);
        Content::bake(scene).unwrap().hash()
    };
    assert_ne!(hash(true, 0.0), hash(true, 0.01));
    assert_eq!(hash(false, 0.0), hash(false, 0.01));
}

#[test]
fn what_cannot_be_fitted_is_a_load_error_that_says_why() {
    let refuses =
        |key: &str,
         words: &str,
         change: &dyn Fn(&mut tickwork_sim::scene::SceneDef, ObjectDef) -> ObjectDef| {
            let (mut scene, doll) = rigs::person(Style::Detailed, 1).finish("").stage();
            let doll = change(&mut scene, doll);
            scene.add(doll);
            let error = Content::bake(scene).unwrap_err();
            assert!(error.key == key && error.message.contains(words), "{error}");
        };
    let with =
        |key: &str, words: &str, def: RagdollDef| refuses(key, words, &|_, doll| doll.ragdoll(def.clone()));
    let bone = |name: &str, key: &str, words: &str, bone: BoneDef| {
        with(&format!("ragdoll.bones.{name}{key}"), words, RagdollDef::default().bone(name, bone));
    };
    refuses("ragdoll", "needs a `model`", &|_, _| ObjectDef::default().ragdoll(RagdollDef::default()));
    refuses("ragdoll", "has no skin", &|scene, doll| {
        scene.models[0].skin = SkinSample::default().into();
        doll
    });
    refuses("", "its skin is moved by joint 999", &|scene, doll| {
        Arc::make_mut(&mut scene.models[0].skin).joints[0] = 999;
        doll
    });
    refuses("ragdoll", "set its `scale`", &|_, doll| doll.scale(Vec3::splat(0.001)));
    refuses("ragdoll", "a projectile", &|_, doll| doll.motion(ProjectileDef::default()));
    refuses("ragdoll.bones.head.shape", "not a `mesh`", &|scene, doll| {
        let mesh = Shape::Mesh(scene.add_mesh(MeshDef::new(Vec3::AXES.to_vec(), vec![[0, 1, 2]])));
        doll.ragdoll(RagdollDef::default().bone("head", BoneDef::default().shape(mesh)))
    });
    let (plain, def) = (BoneDef::default(), RagdollDef::default);
    with("ragdoll.mass", "is -1", def().mass(-1.0));
    with("ragdoll.mass", "nothing is left", def().bone("head", plain.mass(70.0_f32)));
    with("ragdoll.active", "must be true", def().strength(0.5));
    with("ragdoll.strength", "is 2", def().active(true).strength(2.0));
    with("ragdoll.under", "did you mean \"spine\"", def().active(true).under("spin"));
    bone("haed", "", "did you mean \"head\"", plain);
    bone("knee target.l", "", "moves no skin", plain);
    bone("hips", "", "must have a body", plain.body(false));
    bone("hips", "", "no joint to limit", plain.swing(1.0_f32));
    bone("head", ".limits", "needs an `axis`", plain.limits([0.0, 1.0]));
    bone("head", ".limits", "one or the other", plain.limits([0.0, 1.0]).swing(1.0_f32));
    bone("head", ".twist", "reversed", plain.twist([1.0, 0.0]));
    bone("head", ".axis", "no direction", plain.axis(Vec3::ZERO));
    bone("head", ".body", "leave its other keys out", plain.body(false).mass(1.0_f32));
}
