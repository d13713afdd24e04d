//! Kinematic objects.

use std::f32::consts::FRAC_PI_2;

use proptest::prelude::*;
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::*;
use tickwork_sim::{InputFrame, Kinematic, ObjectId, Sim, Velocity};

use crate::stage::*;

fn through(keys: &[(f32, Vec3)]) -> KinematicDef {
    KinematicDef::default().keys(keys.iter().map(|&(time, at)| PathKey::at(time).position(at)).collect())
}

fn scene_of(path: KinematicDef, tick_rate: u32) -> SceneDef {
    let mut scene = SceneDef::default();
    scene.settings.tick_rate = tick_rate;
    scene.add(ObjectDef::named("lift").shape(tickwork_sim::Shape::Sphere { radius: 1.0 }).motion(path));
    scene
}

fn moving(path: KinematicDef) -> (Sim, ObjectId) {
    started(scene_of(path, 60), "lift")
}

fn velocity(sim: &Sim, id: ObjectId) -> Vec3 {
    sim.world().velocity(id).unwrap().linear
}

fn steer(sim: &mut Sim, id: ObjectId, change: fn(&mut Kinematic)) {
    sim.edit(|world| world.get_mut(id).map(change)).unwrap();
}

#[test]
fn a_linear_path_is_a_fifth_of_the_way_at_a_fifth_of_the_time() {
    for rate in [25, 60, 144] {
        let path = through(&[(0.0, Vec3::ZERO), (100.0, vec3(10.0, -20.0, 0.0))]);
        let (mut sim, id) = started(scene_of(path, rate), "lift");
        run(&mut sim, 20 * u64::from(rate));
        assert_near(position(&sim, id), vec3(2.0, -4.0, 0.0), 1e-6);
        assert_near(velocity(&sim, id), vec3(0.1, -0.2, 0.0), 1e-4);
    }
}

#[test]
fn a_path_loops_holds_or_comes_back() {
    let cases = [(Repeat::Loop, 2.0, 4.0, 1), (Repeat::Once, 5.0, 0.0, 0), (Repeat::PingPong, 4.0, -4.0, 0)];
    for (repeat, x, speed, teleports) in cases {
        let (mut sim, id) = moving(through(&[(0.0, Vec3::X), (1.0, Vec3::X * 5.0)]).repeat(repeat));
        assert_eq!(position(&sim, id), Vec3::X, "it starts at its first key");
        for _ in 0..75 {
            run(&mut sim, 1);
            assert!(velocity(&sim, id).length() < 4.001, "the jump of a loop is no speed");
        }
        assert_near(position(&sim, id), Vec3::X * x, 1e-6);
        assert_near(velocity(&sim, id), Vec3::X * speed, 1e-3);
        assert_eq!(sim.snapshot().instance(id).unwrap().teleports, teleports);
    }
}

#[test]
fn what_is_attached_jumps_with_a_loop_at_no_speed() {
    let mut scene = scene_of(through(&[(0.0, Vec3::ZERO), (1.0, Vec3::X * 60.0)]), 60);
    scene.add(block(Vec3::Y, Vec3::ONE).name("crate").parent("lift"));
    let (mut sim, id) = started(scene, "crate");
    run(&mut sim, 60);
    assert_eq!((position(&sim, id), velocity(&sim, id)), (Vec3::Y, Vec3::ZERO));
    assert_eq!(sim.snapshot().instance(id).unwrap().teleports, 1);
}

#[test]
fn each_property_follows_its_own_keys_in_the_parents_space() {
    let keys = vec![
        PathKey::at(0.0).position(Vec3::ZERO).rotation(Quat::IDENTITY),
        PathKey::at(1.0).scale(Vec3::splat(3.0)).rotation(-Quat::from_rotation_y(FRAC_PI_2)),
        PathKey::at(2.0).position(Vec3::X * 4.0),
    ];
    let mut scene = SceneDef::default();
    scene.add(ObjectDef::named("base").at(Vec3::Y).rotation(Quat::from_rotation_y(FRAC_PI_2)));
    scene.add(ObjectDef::named("lift").parent("base").motion(KinematicDef::default().keys(keys)));
    let (mut sim, id) = started(scene, "lift");
    run(&mut sim, 20);
    let transform = sim.world().transform(id).unwrap();
    assert_near(transform.position, vec3(0.0, 1.0, -2.0 / 3.0), 1e-6);
    assert_near(transform.forward(), Quat::from_rotation_y(120_f32.to_radians()) * Vec3::NEG_Z, 1e-5);
    assert_eq!(transform.scale, Vec3::splat(3.0));
    assert_near(velocity(&sim, id), Vec3::NEG_Z * 2.0, 1e-3);
    assert_near(sim.world().velocity(id).unwrap().spin, Vec3::Y * FRAC_PI_2, 1e-3);
}

#[test]
fn a_closed_spline_passes_its_keys_with_no_kink_even_at_the_join() {
    let keys = [(0.0, Vec3::X), (1.0, Vec3::Z), (2.5, Vec3::NEG_X), (3.0, Vec3::NEG_Z), (4.0, Vec3::X)];
    let (mut sim, id) = moving(through(&keys).interpolation(PathInterpolation::Spline));
    run(&mut sim, 1);
    for tick in 2..=300 {
        let before = velocity(&sim, id);
        run(&mut sim, 1);
        assert_near(velocity(&sim, id), before, 0.3);
        if let Some((_, key)) = keys.iter().find(|(time, _)| time * 60.0 == tick as f32) {
            assert_eq!(position(&sim, id), *key);
        }
    }
}

#[test]
fn a_spline_waits_between_equal_keys() {
    let keys = [(0.0, Vec3::ZERO), (1.0, Vec3::Y), (2.0, Vec3::Y), (3.0, Vec3::ZERO)];
    let (mut sim, id) = moving(through(&keys).interpolation(PathInterpolation::Spline));
    run(&mut sim, 80);
    assert_eq!((position(&sim, id), velocity(&sim, id)), (Vec3::Y, Vec3::ZERO));
}

#[test]
fn a_game_can_pause_reverse_and_seek_with_keys_or_without() {
    let keyed = through(&[(0.0, Vec3::ZERO), (10.0, Vec3::X * 20.0)]);
    for path in [keyed, KinematicDef::default().velocity(Vec3::X * 2.0)] {
        let (mut sim, id) = moving(path);
        let after = |sim: &mut Sim, ticks, x: f32, speed: f32| {
            run(sim, ticks);
            assert_near(position(sim, id), Vec3::X * x, 1e-5);
            assert_near(velocity(sim, id), Vec3::X * speed, 1e-3);
        };
        after(&mut sim, 60, 2.0, 2.0);
        steer(&mut sim, id, |path| path.paused = true);
        after(&mut sim, 60, 2.0, 0.0);
        steer(&mut sim, id, |path| path.paused = false);
        steer(&mut sim, id, Kinematic::reverse);
        after(&mut sim, 30, 1.0, -2.0);
        sim.edit(|world| world.set_path_time(id, 7.0)).unwrap();
        after(&mut sim, 0, 14.0, -2.0);
        after(&mut sim, 60, 12.0, -2.0);
        assert_eq!(sim.world().path_time(id).unwrap(), 6.0);
        let error =
            sim.edit(|world| world.get_mut::<Kinematic>(id).map(|path| path.speed = 1e9)).unwrap_err();
        assert!(error.to_string().contains("lift.kinematic.speed"), "{error}");
    }
}

#[test]
fn constant_motion_gathers_no_error_in_an_hour() {
    let (linear, spin) = (vec3(0.1, 0.0, -2.0), vec3(0.0, 0.6, 0.8) * FRAC_PI_2);
    let (mut sim, id) = started(scene_of(KinematicDef::default().velocity(linear).spin(spin), 10), "lift");
    run(&mut sim, 36_000);
    let transform = sim.world().transform(id).unwrap();
    assert_near(transform.position, linear * 3600.0, 1e-3);
    assert_near(transform.right(), Vec3::X, 1e-3);
    assert_eq!(sim.world().velocity(id).unwrap(), Velocity { linear, spin });
}

#[test]
fn constant_motion_carries_on_from_a_teleport_or_a_new_velocity() {
    let (mut sim, id) = moving(KinematicDef::default().velocity(Vec3::X));
    run(&mut sim, 60);
    sim.edit(|world| world.teleport(id, Vec3::Z)).unwrap();
    run(&mut sim, 60);
    sim.edit(|world| world.get_mut::<Velocity>(id).map(|velocity| velocity.linear = Vec3::Y)).unwrap();
    run(&mut sim, 60);
    assert_near(position(&sim, id), Vec3::ONE, 1e-6);
}

#[test]
fn a_bad_path_is_refused_with_its_key() {
    let refused = |path: KinematicDef, key: &str| {
        let error = refusal(scene_of(path, 60));
        assert!(error.contains(&format!("`kinematic.{key}")), "{error}");
    };
    refused(through(&[(1.0, Vec3::ZERO), (0.5, Vec3::X)]), "keys.1.time");
    refused(through(&[(1.0, Vec3::ZERO), (1.0, Vec3::X)]), "keys.1.time");
    refused(through(&[(f32::NAN, Vec3::ZERO)]), "keys.0.time");
    refused(through(&[(0.0, Vec3::X * 1e5)]), "keys.0.position");
    refused(through(&[(0.0, Vec3::X)]).spin(Vec3::Y), "keys`");
    refused(KinematicDef::default().velocity(Vec3::NAN), "velocity");
    let scales = vec![PathKey::at(0.0).scale(Vec3::ONE), PathKey::at(1.0).scale(-Vec3::ONE)];
    refused(KinematicDef::default().keys(scales), "keys.1.scale");
}

fn any_path() -> impl Strategy<Value = KinematicDef> {
    let vector = || prop::option::of([-3.0_f32..3.0, -3.0..3.0, -3.0..3.0].prop_map(Vec3::from_array));
    let keys = prop::collection::vec((0.01_f32..0.5, vector(), vector(), vector()), 1..6);
    let repeats = prop::sample::select(vec![Repeat::Loop, Repeat::Once, Repeat::PingPong]);
    let ways = prop::sample::select(vec![PathInterpolation::Linear, PathInterpolation::Spline]);
    (keys, repeats, ways).prop_map(|(keys, repeat, way)| {
        let keys = keys.into_iter().scan(0.0, |time, (gap, position, turn, size)| {
            let mut key = PathKey::at(std::mem::replace(time, *time + gap));
            (key.position, key.rotation) = (position, turn.map(Quat::from_scaled_axis));
            key.scale = size.map(|size| size.abs() + 0.01);
            Some(key)
        });
        KinematicDef::default().keys(keys.collect()).repeat(repeat).interpolation(way)
    })
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn the_velocity_of_any_path_is_the_one_achieved(path in any_path(), speed in -3.0_f32..3.0) {
        let (mut sim, id) = moving(path);
        sim.edit(|world| world.get_mut::<Kinematic>(id).map(|path| path.speed = speed)).unwrap();
        for _ in 0..120 {
            let before = sim.snapshot().instance(id).unwrap().clone();
            run(&mut sim, 1);
            let (after, velocity) = (sim.snapshot().instance(id).unwrap().clone(), sim.world().velocity(id).unwrap());
            prop_assert!(after.transform.rotation.is_normalized() && after.transform.scale.min_element() >= 0.01);
            if before.teleports == after.teleports {
                assert_near(before.transform.position + velocity.linear / 60.0, after.transform.position, 1e-4);
                let turned = Quat::from_scaled_axis(velocity.spin / 60.0) * before.transform.forward();
                assert_near(turned, after.transform.forward(), 1e-4);
            }
        }
        assert_repeatable(&mut sim, &InputFrame::default(), 20);
    }

    #[test]
    fn a_reversed_path_retraces_its_steps_exactly(path in any_path(), ticks in 1..200_u64) {
        let (mut sim, id) = moving(path.repeat(Repeat::PingPong));
        let start = sim.world().transform(id).unwrap();
        run(&mut sim, ticks);
        steer(&mut sim, id, Kinematic::reverse);
        run(&mut sim, ticks);
        prop_assert_eq!(sim.world().transform(id).unwrap(), start);
    }
}

#[test]
fn a_path_lasts_until_its_last_key() {
    let (sim, id) = moving(through(&[(0.0, Vec3::ZERO), (2.5, Vec3::X)]).repeat(Repeat::PingPong));
    assert_eq!(sim.world().path_duration(id), Ok(Some(2.5)));
    let (sim, id) = moving(KinematicDef::default().velocity(Vec3::X));
    assert_eq!(sim.world().path_duration(id), Ok(None));
}
