//! Viewers, and the third-person camera.

use std::f32::consts::FRAC_PI_2;

use proptest::prelude::*;
use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::snapshot::View;
use tickwork_sim::{
    Buttons, Cast, Filter, InputFrame, ObjectId, PlayerId, PlayerInput, Shape, Sim, Transform,
};

use crate::stage::*;

fn chasing(subject: &str) -> ObjectDef {
    ObjectDef::named("camera").camera(Camera::default().follow(subject))
}

/// The hero at the origin with its eyes 1.5 m up, and a camera on it.
fn followed() -> SceneDef {
    let mut scene = floored();
    scene.add(hero().motion(CharacterDef::player(PlayerId(0)).eye_height(1.5_f32))).add(chasing("hero"));
    scene
}

fn view(sim: &Sim, id: ObjectId) -> View {
    sim.world().view(id).unwrap()
}

fn head(sim: &Sim) -> Vec3 {
    view(sim, sim.world().find("hero").unwrap()).eye.position
}

/// From the head to the eye, 4 m away and 20° up, for a subject that faces −Z.
const BEHIND: Vec3 = vec3(0.0, 1.368_080_6, 3.758_770_5);

#[test]
fn it_starts_behind_the_head_and_looks_at_it() {
    let (sim, camera) = started(followed(), "camera");
    let eye = sim.snapshot().cameras[0].eye;
    assert_near(eye.position, Vec3::Y * 1.5 + BEHIND, 0.01);
    assert_near(eye.forward(), -BEHIND / 4.0, 1e-5);
    assert_near(eye.right(), Vec3::X, 1e-5);
    assert_eq!(sim.world().shown_transform(camera).unwrap(), eye);
}

#[test]
fn it_closes_a_tenth_of_the_gap_per_sixtieth_of_a_second_at_any_tick_rate() {
    for rate in [10, 30, 60, 240] {
        let mut scene = SceneDef::default();
        scene.settings.tick_rate = rate;
        scene.add(ObjectDef::named("ball")).add(chasing("ball"));
        let (mut sim, camera) = started(scene, "camera");
        let ball = sim.world().find("ball").unwrap();
        sim.edit(|world| world.get_mut::<Transform>(ball).map(|ball| ball.position.x = 10.0)).unwrap();
        run(&mut sim, u64::from(rate / 10));
        let eye = view(&sim, camera).eye;
        assert_near(eye.position, BEHIND + Vec3::X * 10.0 * (1.0 - 0.531_441), 1e-4);
        assert_near(eye.forward(), (Vec3::X * 10.0 - eye.position).normalize(), 1e-5);
    }
}

#[test]
fn it_cuts_when_its_subject_teleports() {
    let (mut sim, camera) = started(followed(), "camera");
    let before = view(&sim, camera);
    sim.edit(|world| world.teleport(world.find("hero")?, Vec3::X * 50.0)).unwrap();
    run(&mut sim, 1);
    let after = view(&sim, camera);
    assert_near(after.blended(&before, 0.5).eye.position, head(&sim) + BEHIND, 1e-4);
    assert_eq!(after.velocity, Vec3::ZERO);
}

#[test]
fn a_wall_pulls_it_in_but_characters_ghosts_and_what_the_subject_wears_do_not() {
    let mut scene = followed();
    scene.add(block(vec3(0.0, 2.0, 3.0), vec3(10.0, 4.0, 0.02)));
    scene.add(block(vec3(0.0, 2.0, 2.0), vec3(10.0, 4.0, 0.02)).ghost(true));
    scene.add(ObjectDef::default().at(Vec3::Z).motion(CharacterDef::default().height(2.5_f32)));
    scene.add(ObjectDef::default().parent("hero").at(Vec3::Y * 1.6).shape(Shape::Sphere { radius: 0.25 }));
    let (mut sim, camera) = started(scene, "camera");
    run(&mut sim, 60);
    let eye = view(&sim, camera).eye.position;
    assert!((2.7..2.89).contains(&eye.z), "{eye}");
    assert_near((eye - head(&sim)).normalize(), BEHIND / 4.0, 1e-3);
}

#[test]
fn cameras_roll_back_but_are_no_part_of_the_checksum() {
    let turning = InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0).with_yaw(FRAC_PI_2));
    let mut farther = followed();
    farther.objects[2].camera = Some(Camera::default().follow("hero").distance(9.0));
    let [(mut near, camera), (mut far, _)] = [followed(), farther].map(|scene| started(scene, "camera"));
    far.edit(|world| world.set_viewer(PlayerId(1), camera)).unwrap();
    for sim in [&mut near, &mut far] {
        run_with(sim, &turning, 5);
        assert_repeatable(sim, &turning, 10);
    }
    assert_ne!(view(&near, camera), view(&far, camera));
    assert_eq!((near.checksum(), near.content().hash()), (far.checksum(), far.content().hash()));
}

#[test]
fn a_player_sees_through_the_object_that_the_game_chooses() {
    let (mut sim, camera) = started(followed(), "camera");
    let (hero, player) = (sim.world().find("hero").unwrap(), PlayerId(0));
    let seen = |sim: &Sim| {
        sim.snapshot().players.iter().map(|(player, view)| (*player, view.id)).collect::<Vec<_>>()
    };
    assert_eq!(seen(&sim), [(player, Some(camera))]);

    sim.edit(|world| world.set_viewer(player, hero)).unwrap();
    run_with(
        &mut sim,
        &InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0).with_yaw(FRAC_PI_2).with_pitch(0.5)),
        10,
    );
    let first = sim.snapshot().players[0].1;
    assert_near(first.eye.position, position(&sim, hero) + Vec3::Y * 1.5, 1e-5);
    assert_near(first.eye.forward(), vec3(-math::cos(0.5), math::sin(0.5), 0.0), 1e-3);
    assert_near(first.velocity, Vec3::NEG_X * 2.5, 0.01);
    assert_eq!(first.hides, Some(hero));

    let missile = sim.edit(|world| world.spawn_empty(Vec3::Y)).unwrap();
    sim.edit(|world| world.set_viewer(player, missile)).unwrap();
    assert_eq!(seen(&sim), [(player, Some(missile))]);
    sim.edit(|world| world.despawn(missile)).unwrap();
    assert_eq!(seen(&sim), [(player, Some(camera))]);
}

#[test]
fn a_spawned_camera_follows_and_a_game_can_point_it_elsewhere() {
    let mut scene = followed();
    scene.add(ObjectDef::named("ball").at(vec3(9.0, 1.0, 0.0)));
    scene.add_prefab("drone", ObjectDef::default().camera(Camera::default().follow("ball")));
    let (mut sim, ball) = started(scene, "ball");
    let drone = sim.edit(|world| world.spawn("drone", Vec3::Y * 20.0)).unwrap();
    let hero = sim.world().find("hero").ok();
    run(&mut sim, 30);
    assert_near(view(&sim, drone).eye.position, position(&sim, ball) + BEHIND, 1e-4);
    for (subject, eye) in [(hero, head(&sim) + BEHIND), (None, Vec3::Y * 20.0)] {
        sim.edit(|world| world.follow(drone, subject)).unwrap();
        run(&mut sim, 1);
        assert_near(view(&sim, drone).eye.position, eye, 1e-4);
    }
}

#[test]
fn a_bad_camera_is_refused_with_its_key() {
    let lens = Camera::default;
    let cases = [
        (lens().follow("herro"), "follow`: there is no object called \"herro\"; did you mean \"hero\"?"),
        (lens().fov(4.0), "fov"),
        (lens().near(0.0), "near"),
        (lens().far(0.05), "far"),
        (lens().distance(-1.0), "distance"),
        (lens().angle(f32::NAN), "angle"),
    ];
    for (camera, cause) in cases {
        let mut scene = followed();
        scene.objects[2].camera = Some(camera);
        let error = refusal(scene);
        assert!(error.contains(&format!("`camera.{cause}")), "{error}");
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn it_is_never_inside_or_behind_a_wall(
        walls in prop::collection::vec((2.5_f32..7.0, 0.0_f32..6.3, 0.02_f32..1.0, 0.0_f32..6.3), 8..20),
        turns in prop::collection::vec(0.0_f32..6.3, 12),
        degrees in -60.0_f32..90.0,
    ) {
        let mut scene = followed();
        scene.objects[2].camera = Some(Camera::default().follow("hero").angle(degrees.to_radians()));
        for (distance, bearing, thickness, yaw) in walls {
            let center = math::rotation(0.0, bearing, 0.0) * Vec3::Z * distance;
            scene.add(block(center, vec3(3.0, 12.0, thickness)).rotation(math::rotation(0.0, yaw, 0.0)));
        }
        let (mut sim, camera) = started(scene, "camera");
        let filter = Filter::default().excluding(sim.world().find("hero").unwrap());
        for yaw in turns.into_iter().flat_map(|yaw| [yaw; 20]) {
            let input = PlayerInput::idle().moving(0.0, 1.0).with_yaw(yaw).holding(Buttons::RUN);
            sim.step(&InputFrame::solo(input)).unwrap();
            let (eye, head) = (view(&sim, camera).eye, head(&sim));
            let line = eye.position - head;
            prop_assert!(sim.world().cast(Cast::sphere(head, 0.1, line, line.length()), &filter).is_none());
            assert_near(eye.position + eye.forward() * line.length(), head, 2e-3);
        }
    }
}
