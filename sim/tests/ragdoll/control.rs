//! What a game does with a ragdoll, and what it does to its owner meanwhile.

use tickwork_sim::math::{Quat, Vec2, Vec3, max, vec3};
use tickwork_sim::scene::{AnimationDef, BodyDef, MoverDef, ObjectDef, ProjectileDef, RagdollDef};
use tickwork_sim::{
    Cast, Character, EventKind, Filter, Intent, Object, RagdollMode, RagdollState, Shape, Transform, Velocity,
};

use crate::lab::{FLOOR, Lab, add_boxes, degrees, furthest, stairs};
use crate::rigs::{self, Style};
use crate::support::{self, block};

fn standing() -> Lab {
    let (scene, doll) = rigs::plain().runner();
    Lab::new(scene, doll.animation(AnimationDef::default()))
}

fn fallen() -> Lab {
    let mut lab = standing();
    lab.start(RagdollMode::LIMP);
    lab.sim.edit(|world| world.push_ragdoll(lab.doll, Vec3::Z * 40.0, Vec3::Y * 1.4)).unwrap();
    lab.run(400);
    assert_eq!(lab.state(), RagdollState::Asleep);
    lab
}

fn drive(lab: &mut Lab, intent: Intent) {
    lab.sim.edit(|world| world.get_mut::<Character>(lab.doll).map(|it| it.drive(intent))).unwrap();
}

#[test]
fn one_that_is_off_adds_nothing_to_the_state() {
    let [with, without] = [true, false].map(|has_ragdoll| {
        let (scene, mut doll) = rigs::plain().runner();
        doll.ragdoll = doll.ragdoll.filter(|_| has_ragdoll);
        let mut lab = Lab::new(scene, doll);
        lab.run(5);
        (lab.sim.checksum(), lab.sim.save().size_in_bytes())
    });
    assert_eq!(with, without);
}

#[test]
fn motors_follow_a_clip_and_let_go() {
    for style in [Style::Plain, Style::Detailed, Style::Loose] {
        let (mut scene, doll) = rigs::person(style, 3).finish("").stage();
        scene.settings.gravity = Vec3::ZERO;
        let mut lab = Lab::new(scene, doll.animation(AnimationDef::default().play("run").speed(0.5)));
        let mut animated = Lab { sim: lab.sim.fork(), ..lab };
        let mut worst = |lab: &mut Lab| {
            let errors = (0..120).map(|_| {
                lab.run(1);
                animated.run(1);
                let off = |bone: &str| {
                    let [a, b] = [&*lab, &animated]
                        .map(|it| it.bone("hips").rotation.conjugate() * it.bone(bone).rotation);
                    degrees(a, b)
                };
                ["hand.l", "hand.r", "shin.l", "head"].map(off).into_iter().fold(0.0, max)
            });
            errors.skip(40).fold(0.0, max)
        };
        lab.start(RagdollMode::LIMP.strength(1.0));
        let driven = worst(&mut lab);
        lab.start(RagdollMode::LIMP);
        let limp = worst(&mut lab);
        lab.start(RagdollMode::LIMP.strength(1.0));
        let again = worst(&mut lab);
        assert!(driven < 8.0 && limp > 30.0 && again < 8.0, "{style:?}: {driven}°, {limp}°, {again}°");
    }
}

#[test]
fn a_hit_reaction_bends_what_is_under_one_bone_and_ends_by_itself() {
    let mut lab = standing();
    let (rest, head, shin) = (lab.drawn(), lab.bone("head").position, lab.bone("shin.l"));
    lab.start(RagdollMode::LIMP.under("spine").strength(0.3).lasting(0.8));
    assert!(lab.state() == RagdollState::Partial && lab.limbs().len() == 9, "{:?}", lab.limbs());
    lab.sim.edit(|world| world.push_ragdoll(lab.doll, Vec3::Z * 40.0, Vec3::Y * 1.45)).unwrap();
    let mut thrown = 0.0;
    for _ in 0..47 {
        lab.run(1);
        thrown = max(thrown, lab.bone("head").position.z - head.z);
        assert!(lab.bone("shin.l").position.distance(shin.position) < 0.01);
    }
    assert!(thrown > 0.04 && lab.bone("head").position.distance(head) < 0.25 * thrown, "{thrown}");
    lab.run(3);
    assert_eq!(lab.state(), RagdollState::Recovering);
    lab.run(20);
    assert!(lab.state() == RagdollState::Inactive && furthest(&lab.drawn(), &rest) < 0.01);
}

#[test]
fn a_character_that_flinches_runs_turns_and_is_teleported_as_ever_and_is_not_whipped() {
    let mut lab = standing();
    let mut plain = Lab { sim: lab.sim.fork(), ..lab };
    lab.start(RagdollMode::LIMP.under("hips").strength(0.6));
    for tick in 0..120 {
        for lab in [&mut lab, &mut plain] {
            drive(
                lab,
                Intent::default()
                    .movement(Vec2::Y * f32::from(tick % 50 < 35))
                    .run(true)
                    .yaw((tick / 20) as f32 * 2.0),
            );
            if tick == 70 {
                lab.sim.edit(|world| world.teleport(lab.doll, vec3(20.0, 0.0, 20.0))).unwrap();
            }
            lab.run(1);
        }
        assert_eq!(lab.transform(), plain.transform());
        let off = furthest(&lab.drawn(), &plain.drawn());
        assert!(off < 0.08, "{off} m at tick {tick}");
    }
}

#[test]
fn going_from_one_mode_to_another_moves_no_bone() {
    let mut lab = standing();
    let limp = RagdollMode::LIMP;
    let modes = [
        Some(limp.under("arm.l")),
        Some(limp.under("thigh.r").strength(0.2)),
        Some(limp),
        None,
        Some(limp.under("chest")),
        None,
        Some(limp),
    ];
    for mode in modes {
        let before = lab.drawn();
        match mode {
            Some(mode) => lab.start(mode),
            None => lab.stop(1.0),
        }
        assert!(furthest(&lab.drawn(), &before) < 1e-3, "{mode:?}");
        lab.run(1);
        assert!(furthest(&lab.drawn(), &before) < 0.08, "{mode:?}");
        lab.run(20);
    }
    lab.start(limp.under("chest"));
    assert_eq!(lab.state(), RagdollState::Active);
}

#[test]
fn what_is_attached_follows_and_pushes_no_limb() {
    let [dressed, bare] = [true, false].map(|is_dressed| {
        let (scene, mut doll) = rigs::plain().runner();
        let helmet = ObjectDef::named("helmet").bone("head").shape(Shape::Sphere { radius: 0.3 });
        doll.children.extend(is_dressed.then_some(helmet));
        let mut lab = Lab::new(scene, doll);
        lab.start(RagdollMode::LIMP);
        for _ in 0..400 {
            lab.run(1);
            if is_dressed {
                assert!(
                    support::position(&lab.sim, "doll/helmet").distance(lab.bone("head").position) < 1e-5
                );
            }
        }
        assert!(lab.state() == RagdollState::Asleep && lab.bone("head").position.y < 0.9);
        lab.drawn()
    });
    assert!(furthest(&dressed, &bare) < 1e-3);
}

#[test]
fn hits_name_the_bone_whether_it_is_on_or_off() {
    let (mut scene, doll) = rigs::plain().runner();
    scene.add_prefab(
        "bullet",
        ObjectDef::default().motion(ProjectileDef::default().velocity(Vec3::NEG_Z * 100.0).mass(0.1)),
    );
    let doll = doll
        .animation(AnimationDef::default())
        .child(ObjectDef::named("glove").bone("hand.l").shape(Shape::Sphere { radius: 0.05 }).ghost(true));
    let mut lab = Lab::new(scene, doll);
    let shoot = |lab: &mut Lab, at: Vec3| {
        lab.sim.edit(|world| world.shoot("bullet", at + Vec3::Z, Vec3::NEG_Z, None)).unwrap();
        let hit = support::run(&mut lab.sim, 1).into_iter().find(|it| it.kind == EventKind::Hit).unwrap();
        let bone = lab.sim.world().bone_at(hit.other.unwrap(), hit.contact().unwrap().point).unwrap();
        assert_eq!(bone.owner, lab.doll);
        (bone.name.to_owned(), hit.other.unwrap())
    };
    let shin = lab.bone("shin.r").position.lerp(lab.bone("foot.r").position, 0.2);
    assert_eq!(shoot(&mut lab, shin), ("shin.r".to_owned(), lab.doll));
    assert_eq!(lab.sim.world().bone_of(support::id(&lab.sim, "doll/glove")).unwrap().name, "hand.l");
    lab.start(RagdollMode::LIMP);
    let (name, limb) = shoot(&mut lab, Vec3::Y * 1.7);
    assert!(name == "neck" && lab.sim.world().velocity(limb).unwrap().linear.z < -0.5);
    let hit =
        lab.sim.world().cast(Cast::ray(vec3(0.0, 1.35, 5.0), Vec3::NEG_Z, 10.0), &Filter::default()).unwrap();
    assert_eq!(lab.sim.world().bone_of(hit.object).unwrap().name, "chest");

    // Its own shots and casts pass through its limbs.
    let (from, own) = (vec3(0.0, 1.35, 1.0), Filter::default().excluding(lab.doll));
    assert_eq!(lab.sim.world().cast(Cast::ray(from, Vec3::NEG_Z, 10.0), &own), None);
    lab.sim.edit(|world| world.shoot("bullet", from, Vec3::NEG_Z, lab.doll)).unwrap();
    assert!(support::ticks_of(&support::run(&mut lab.sim, 2), EventKind::Hit).is_empty());
}

#[test]
fn the_limbs_go_where_the_owner_is_sent_and_go_when_it_does() {
    let mut lab = fallen();
    let (before, shift) = (lab.drawn(), vec3(10.0, 0.0, -5.0));
    lab.sim.edit(|world| world.teleport(lab.doll, world.transform(lab.doll)?.position + shift)).unwrap();
    lab.run(5);
    assert!(furthest(&lab.drawn(), &Vec::from_iter(before.iter().map(|it| it + shift))) < 0.02);
    lab.sim.edit(|world| world.get_mut::<Velocity>(lab.doll).map(|it| it.linear = Vec3::Y * 6.0)).unwrap();
    lab.run(20);
    let high = lab.transform().position;
    assert!(high.y > 1.2);

    let mut enable = |enabled: bool| {
        lab.sim.edit(|world| world.get_mut::<Object>(lab.doll).map(|it| it.enabled = enabled)).unwrap();
        lab.run(80);
        (
            lab.transform().position,
            lab.sim.world().overlap(Shape::Sphere { radius: 0.5 }, high, &Filter::default()).count(),
        )
    };
    assert_eq!(enable(false), (high, 0));
    assert!(enable(true).0.y < 0.4);
    lab.sim.edit(|world| world.despawn(lab.doll)).unwrap();
    lab.run(1);
    assert_eq!((lab.sim.world().object_count(), lab.sim.world().joints().len()), (1, 0));
}

#[test]
fn one_that_falls_out_of_the_world_is_reported_once_and_can_be_brought_back() {
    let (mut scene, doll) = rigs::plain().runner();
    scene.settings.bounds = Some(tickwork_sim::Aabb::new(vec3(-200.0, -5.0, -200.0), Vec3::splat(200.0)));
    let mut lab = Lab::new(scene, doll.at(Vec3::X * 100.0));
    lab.start(RagdollMode::LIMP);
    let events = support::run(&mut lab.sim, 200);
    assert_eq!(
        events.iter().filter(|it| it.kind == EventKind::OutOfBounds && it.object == Some(lab.doll)).count(),
        1
    );
    let revive = lab.sim.edit(|world| {
        world.get_mut::<Object>(lab.doll)?.enabled = true;
        world.teleport(lab.doll, Vec3::Y * 2.0)
    });
    revive.unwrap();
    lab.run(500);
    assert!(
        lab.state() == RagdollState::Asleep && lab.transform().position.length() < 2.0 && lab.gap() < 0.02
    );
}

#[test]
fn a_limb_that_a_game_cuts_off_or_despawns_leaves_the_rest_working() {
    let mut lab = standing();
    lab.start(RagdollMode::LIMP);
    let cut = lab.sim.edit(|world| {
        let arm = world.limbs(lab.doll)?.into_iter().find(|it| it.bone.name == "arm.l").unwrap();
        let (arm, joint) = (arm.object, arm.joint.unwrap());
        world.remove_joint(joint)?;
        world.apply_impulse(arm, vec3(20.0, 30.0, 0.0))?;
        world.despawn(world.limb(lab.doll, "shin.r")?)
    });
    cut.unwrap();
    lab.start(RagdollMode::LIMP.strength(0.2));
    lab.run(90);
    assert!(lab.bone("arm.l").position.distance(lab.bone("chest").position) > 1.0);
    lab.stop(0.0);
    assert_eq!(lab.sim.world().object_count(), 2);
}

#[test]
fn any_way_of_moving_hands_over_its_velocity() {
    let fling = vec3(3.0, 0.0, 1.0);
    let as_body =
        |it: ObjectDef| it.shape(Shape::Sphere { radius: 0.3 }).motion(BodyDef::default().velocity(fling));
    let as_mover = |it: ObjectDef| it.motion(MoverDef::default().velocity(fling));
    for moving in [&as_body as &dyn Fn(ObjectDef) -> ObjectDef, &as_mover] {
        let (mut scene, doll) = rigs::plain().stage();
        add_boxes(&mut scene, &[FLOOR], false);
        let mut lab =
            Lab::new(scene, moving(doll).at(Vec3::Y * 2.0).ragdoll(RagdollDef::default().active(true)));
        lab.run(30);
        assert!(lab.velocity().distance(fling.with_y(-4.905)) < 0.02, "{}", lab.velocity());
        lab.run(400);
        assert!(lab.state() == RagdollState::Asleep && lab.transform().position.y < 0.4);
    }
}

#[test]
fn it_stands_up_clear_of_a_wall_and_on_a_stair_and_falls_on_from_the_air() {
    let (mut scene, doll) = rigs::plain().runner();
    scene.add(block(vec3(0.0, 1.0, 1.15), vec3(10.0, 2.0, 2.0)));
    add_boxes(
        &mut scene,
        &Vec::from_iter(stairs().into_iter().map(|(at, size)| (at + Vec3::X * 20.0, size))),
        true,
    );
    for (from, ticks) in [(Vec3::ZERO, 2), (vec3(20.0, 2.0, 1.0), 300), (vec3(-20.0, 30.0, 0.0), 30)] {
        let doll = doll.clone().motion(tickwork_sim::scene::CharacterDef::default().radius(0.4).height(1.8));
        let mut lab = Lab::new(scene.clone(), doll.at(from).ragdoll(RagdollDef::default().active(true)));
        lab.run(ticks);
        let (lying, falling) = (lab.drawn(), lab.velocity());
        lab.stop(0.5);
        let feet = lab.transform().position;
        assert!(furthest(&lab.drawn(), &lying) < 1e-3);
        lab.run(1);
        if from.y < 10.0 {
            lab.run(10);
            assert!(
                lab.transform().position.distance(feet) < 0.03,
                "from {feet} to {}",
                lab.transform().position
            );
            assert!(lab.sim.world().get::<Character>(lab.doll).unwrap().is_grounded());
        } else {
            assert!(lab.velocity().distance(falling) < 0.3 && falling.y < -4.0);
        }
    }
}

#[test]
fn a_turn_while_getting_up_does_not_spin_what_still_lies() {
    let mut lab = fallen();
    lab.stop(2.0);
    let (before, yaw) = (lab.drawn(), tickwork_sim::math::yaw_of(lab.transform().forward()));
    drive(&mut lab, Intent::default().yaw(yaw + 2.5));
    lab.run(1);
    assert!(furthest(&lab.drawn(), &before) < 0.02);
}

#[test]
fn a_mirrored_or_stretched_model_falls_with_its_bones_on_its_bodies() {
    for scale in [vec3(-1.0, 1.0, 1.0), vec3(1.0, 1.2, 0.9), Vec3::splat(0.2), Vec3::splat(8.0)] {
        let (mut scene, doll) = rigs::plain().stage();
        add_boxes(&mut scene, &[FLOOR], false);
        let pose = Transform::at(Vec3::Y * 0.3).rotation(Quat::from_rotation_x(0.3)).scale(scale);
        let mut lab = Lab::new(scene, doll.transform(pose));
        let before = lab.drawn();
        lab.start(RagdollMode::LIMP);
        lab.run(1);
        assert!(furthest(&lab.drawn(), &before) < 0.005 * max(scale.y, 1.0), "{scale}");
        lab.run(900);
        let world = lab.sim.world();
        for limb in world.limbs(lab.doll).unwrap().iter().skip(1) {
            let anchor = world.joint(limb.joint.unwrap()).unwrap().anchors[0];
            assert!(anchor.distance(lab.bone(limb.bone.name).position) < 1e-3, "{scale}, {limb:?}");
        }
        assert_eq!(lab.state(), RagdollState::Asleep, "{scale}");
    }
}

#[test]
fn a_bad_call_says_what_is_wrong() {
    let says =
        |words: &str,
         call: &dyn Fn(&mut tickwork_sim::World, tickwork_sim::ObjectId) -> tickwork_sim::Result| {
            let (mut scene, doll) = rigs::plain().stage();
            scene.add(support::floor()).settings.max_objects = 12;
            let mut lab = Lab::new(scene, doll);
            let error = lab.sim.edit(|world| call(world, lab.doll)).unwrap_err().to_string();
            assert!(error.contains(words) && lab.sim.world().object_count() == 2, "{error}");
        };
    let limp = RagdollMode::LIMP;
    says("floor has no ragdoll", &|world, _| world.start_ragdoll(world.find("floor")?, limp));
    says("did you mean \"chest\"", &|world, id| world.start_ragdoll(id, limp.under("chset")));
    says("strength", &|world, id| world.start_ragdoll(id, limp.strength(f32::NAN)));
    says("seconds", &|world, id| world.stop_ragdoll(id, -1.0));
    says("is not on at \"head\"", &|world, id| world.limb(id, "head").map(drop));
    says("12", &|world, id| world.start_ragdoll(id, limp));
}
