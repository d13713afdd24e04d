//! Being carried, turned, pushed and crushed.

use tickwork_sim::math::{Quat, Vec3, max, min, vec3, yaw_of};
use tickwork_sim::scene::{KinematicDef, MeshDef, PathKey, Repeat};
use tickwork_sim::{Buttons, EventKind, Shape};

use crate::course::*;

/// Adds a box, or its triangles, that moves at a constant rate.
fn moving(mut course: Course, center: Vec3, size: Vec3, velocity: Vec3, spin: f32) -> Course {
    let mut object = block(size).name(format!(
        "platform{}",
        course.scene.objects.iter().filter(|object| object.name.is_some()).count()
    ));
    if course.setting.mesh {
        let side = |corner: u32, bit: u32| (corner >> bit & 1) as f32 - 0.5;
        let points = (0..8).map(|n| size * vec3(side(n, 0), side(n, 1), side(n, 2))).collect();
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let triangles = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        object = object.shape(Shape::Mesh(course.scene.add_mesh(MeshDef::new(points, triangles))));
    }
    let motion = KinematicDef::default().velocity(course.frame().rotation * velocity).spin(Vec3::Y * spin);
    course.with(object.at(center).motion(motion))
}

/// A platform whose top is at height 0.
fn lift(course: Course, velocity: Vec3, spin: f32) -> Course {
    moving(course, Vec3::NEG_Y * 0.25, vec3(8.0, 0.5, 8.0), velocity, spin)
}

fn aboard(run: &Run) -> Vec3 {
    run.feet() - run.position("platform0") - Vec3::Y * 0.25
}

#[test]
fn on_a_lift_it_is_always_grounded_and_keeps_its_place() {
    for setting in settings() {
        for velocity in
            [Vec3::Y * 2.0, Vec3::Y * -2.0, vec3(3.0, 1.0, -2.0), Vec3::Y * 25.0, vec3(25.0, -20.0, 0.0)]
        {
            let mut run = lift(Course::empty(setting), velocity, 0.0).start(hero(), Vec3::ZERO);
            for _ in 0..2 * setting.rate {
                let tick = run.step(idle());
                ensure!(run, tick.grounded && aboard(&run).length() < 5e-4, velocity, tick, aboard(&run));
                ensure!(run, run.velocity().distance(velocity) < 0.02, velocity, run.velocity());
            }
            ensure!(run, run.hold(walk(), 1.0).iter().all(|tick| tick.grounded), velocity);
            ensure!(run, aboard(&run).distance(Vec3::NEG_Z * 2.5) < 5e-3, velocity, aboard(&run));
            ensure!(run, run.count(EventKind::Land) + run.count(EventKind::Crush) == 0, velocity);
        }
    }
}

#[test]
fn a_jump_from_a_lift_is_the_same_jump_as_from_land() {
    for setting in settings() {
        for velocity in [Vec3::Y * -3.0, Vec3::Y * 3.0, Vec3::Y * 20.0, vec3(20.0, 0.0, 0.0)] {
            let mut run =
                lift(Course::empty(setting), velocity, 0.0).start(hero().jump_speed(3.0), Vec3::ZERO);
            run.hold(idle(), 0.2);
            let mut apex = 0.0;
            for number in 0..setting.rate {
                let tick = run.step(idle().holding(Buttons::JUMP));
                apex = max(apex, aboard(&run).y);
                ensure!(run, !tick.grounded || number as f32 * run.dt() > 0.55, velocity, tick);
            }
            ensure!(
                run,
                (apex - 9.0 / 19.62).abs() < 0.01 && aboard(&run).length() < 0.01,
                velocity,
                apex,
                aboard(&run)
            );
            ensure!(run, run.count(EventKind::Land) == 1, velocity);
        }
    }
}

#[test]
fn it_lands_on_a_lift_that_comes_to_meet_it() {
    for setting in settings() {
        for speed in [-1.0, 2.0, 40.0] {
            let mut run = lift(Course::empty(setting), Vec3::Y * speed, 0.0).start(hero(), Vec3::Y * 3.0);
            for _ in 0..3 * setting.rate / 2 {
                run.step(idle());
                ensure!(run, aboard(&run).y > -1e-3, speed, aboard(&run));
            }
            ensure!(
                run,
                aboard(&run).length() < 1e-3 && run.count(EventKind::Land) == 1,
                speed,
                aboard(&run)
            );
        }
    }
}

#[test]
fn a_turntable_turns_it_unless_the_yaw_is_given() {
    for setting in settings() {
        let start = || lift(Course::empty(setting), Vec3::ZERO, 0.5).start(hero(), Vec3::X * 3.0);
        let mut run = start();
        run.hold(idle(), 4.0);
        let turn = Quat::from_rotation_y(2.0);
        ensure!(run, run.feet().distance(turn * Vec3::X * 3.0) < 2e-3, run.feet());
        ensure!(run, run.transform(run.hero).rotation.angle_between(turn * run.frame.rotation) < 2e-3);

        let mut run = start();
        run.hold(idle().with_yaw(1.0), 1.0);
        ensure!(run, (yaw_of(run.transform(run.hero).forward()) - 1.0).abs() < 1e-3);
        ensure!(run, (run.character().turned() - 0.5 * run.dt()).abs() < 1e-4);
    }
}

#[test]
fn a_moving_wall_pushes_it_along_at_any_speed_without_turning_it() {
    for setting in settings() {
        for speed in [0.05, 2.0, 40.0] {
            let course = moving(
                Course::new(setting),
                vec3(0.0, 1.5, 0.4),
                vec3(4.0, 3.0, 0.1),
                Vec3::NEG_Z * speed,
                0.0,
            );
            let mut run = course.start(hero(), Vec3::ZERO);
            let facing = run.transform(run.hero).rotation;
            for tick in run.hold(idle(), min(2.0, 20.0 / speed)) {
                ensure!(run, tick.grounded && tick.feet.y.abs() < 1e-4, speed, tick);
            }
            ensure!(run, (run.position("platform0").z - run.feet().z - 0.35).abs() < 1e-3, speed, run.feet());
            ensure!(
                run,
                run.transform(run.hero).rotation == facing && run.count(EventKind::Crush) == 0,
                speed
            );
        }
    }
}

#[test]
fn a_wall_scrapes_it_off_a_platform() {
    for setting in settings() {
        let course = Course::empty(setting).between(vec3(-9.0, 0.1, -3.0), vec3(9.0, 3.0, -2.0));
        let mut run = lift(course, Vec3::NEG_Z * 3.0, 0.0).start(hero(), Vec3::ZERO);
        ensure!(run, run.hold(idle(), 2.5).iter().all(|tick| tick.feet.z > -1.701 || tick.feet.y < -1.0));
        ensure!(run, !run.character().is_grounded() && run.count(EventKind::Crush) == 0, run.feet());
    }
}

#[test]
fn a_press_crushes_it_once_and_not_through_the_floor() {
    for setting in settings() {
        for speed in [0.5, 3.0, 30.0] {
            let floor = Course::empty(setting).terrain(4.0, |_, _| 0.0);
            let mut run = moving(floor, Vec3::Y * 2.5, vec3(6.0, 1.0, 6.0), Vec3::NEG_Y * speed, 0.0)
                .start(hero(), Vec3::ZERO);
            for tick in run.hold(idle(), 4.0 / speed + 1.0) {
                ensure!(run, tick.feet.y > -1e-3 && tick.feet.is_finite(), speed, tick);
            }
            let crushes: Vec<_> = run.events.iter().filter(|event| event.kind == EventKind::Crush).collect();
            ensure!(run, crushes.len() == 1 && crushes[0].other == Some(run.id("platform0")), speed, crushes);
            ensure!(
                run,
                crushes[0].object == Some(run.hero)
                    && (crushes[0].tick as f32 - 1.5) * run.dt() <= 0.2 / speed,
                speed,
                crushes
            );
            ensure!(
                run,
                run.feet().length() < 1e-3 && run.character().crushed_by().is_none(),
                speed,
                run.feet()
            );
        }
    }
}

#[test]
fn a_ram_crushes_it_against_a_wall_and_a_lift_against_a_ceiling() {
    for setting in settings() {
        let sheet = |z: f32| [vec3(-9.0, 0.0, z), vec3(9.0, 0.0, z), vec3(9.0, 9.0, z), vec3(-9.0, 9.0, z)];
        let course = moving(
            Course::new(setting).quad(sheet(-1.0)),
            vec3(0.0, 2.0, 1.0),
            vec3(6.0, 4.0, 0.5),
            Vec3::NEG_Z * 2.0,
            0.0,
        );
        let mut run = course.start(hero(), Vec3::ZERO);
        ensure!(run, run.hold(idle(), 2.0).iter().all(|tick| tick.feet.z > -0.701 && tick.feet.y > -1e-3));
        ensure!(run, run.count(EventKind::Crush) == 1, run.events);

        let course = Course::empty(setting).terrain(4.0, |_, _| 3.0);
        let mut run = lift(course, Vec3::Y * 2.0, 0.0).start(hero(), Vec3::ZERO);
        ensure!(run, run.hold(idle(), 2.0).iter().all(|tick| tick.feet.y < 1.201));
        ensure!(run, run.count(EventKind::Crush) == 1, run.events);
    }
}

#[test]
fn under_a_press_that_has_stopped_it_can_walk_free() {
    let keys = [(0.0, 2.5), (1.0, 2.2)].map(|(time, y)| PathKey::at(time).position(Vec3::Y * y));
    let press = block(vec3(2.0, 1.0, 2.0))
        .at(Vec3::Y * 2.5)
        .motion(KinematicDef::default().keys(keys.into()).repeat(Repeat::Once));
    let mut run = Course::new(PLAIN).with(press).start(hero(), Vec3::ZERO);
    run.hold(idle(), 2.0);
    assert!(run.character().crushed_by().is_some() && run.feet().length() < 1e-3, "{}", run.feet());
    run.hold(walk(), 1.0);
    assert!(run.character().crushed_by().is_none() && run.feet().z < -2.4, "{}", run.feet());
    assert_eq!(run.count(EventKind::Crush), 1);
}

#[test]
fn it_stays_behind_when_its_platform_is_teleported_and_falls_when_it_is_gone() {
    let course = || lift(Course::empty(PLAIN), Vec3::X, 0.0);
    for despawn in [false, true] {
        let mut run = course().start(hero(), Vec3::ZERO);
        run.hold(idle(), 0.5);
        let platform = run.id("platform0");
        run.edit(
            |world, _| {
                if despawn { world.despawn(platform) } else { world.teleport(platform, Vec3::Z * 50.0) }
            },
        );
        run.hold(idle(), 0.5);
        assert!(run.feet().z == 0.0 && run.feet().y < -1.0, "{}", run.feet());
    }
}

#[test]
fn growing_into_a_wall_while_on_a_platform_is_no_crush() {
    for setting in settings() {
        let course = Course::empty(setting).wall(vec3(0.0, 0.0, -0.3), 0.0);
        let mut run = lift(course, Vec3::Y * 0.3, 0.0).start(hero(), Vec3::ZERO);
        run.hold(idle(), 0.2);
        run.change(|character| character.profile.radius = 0.6);
        run.hold(idle(), 0.5);
        ensure!(run, run.count(EventKind::Crush) == 0 && (run.feet().z - 0.3).abs() < 1e-3, run.feet());
    }
}
