//! Characters that are put where they do not fit, or grow.

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::ObjectDef;
use tickwork_sim::{Collider, EventKind, Shape};

use crate::course::*;

#[test]
fn placed_half_inside_a_wall_it_is_out_in_30_ticks_and_not_launched() {
    for setting in settings().chain([Setting { rate: 1000, ..PLAIN }]) {
        for (thickness, axis) in [(1.0, 0.0), (0.1, 0.0), (1.0, 0.15), (1.0, 0.29)] {
            let course = Course::new(setting).between(vec3(-5.0, 0.0, -thickness), vec3(5.0, 3.0, 0.0));
            let mut run = course.start(hero(), Vec3::Z * axis);
            for _ in 0..30 {
                let tick = run.step(idle());
                ensure!(
                    run,
                    tick.moved.length() < 0.07 && run.velocity().length() < 0.01,
                    thickness,
                    axis,
                    tick
                );
            }
            ensure!(
                run,
                run.feet().distance(Vec3::Z * 0.3) < 1e-3 && run.character().is_grounded(),
                thickness,
                axis,
                run.feet()
            );
        }
    }
}

#[test]
fn it_leaves_any_solid_that_swallows_it() {
    let shapes = [
        Shape::Box { size: vec3(4.0, 6.0, 4.0) },
        Shape::Sphere { radius: 2.0 },
        Shape::Cylinder { radius: 2.0, height: 6.0 },
        Shape::Capsule { radius: 2.0, height: 8.0 },
        Shape::Ellipsoid { radii: vec3(2.0, 5.0, 2.5) },
    ];
    for (setting, shape) in settings().flat_map(|setting| shapes.map(|shape| (setting, shape))) {
        let course = Course::new(setting).with(ObjectDef::default().shape(shape).at(Vec3::Y));
        let mut run = course.start(hero(), vec3(0.4, 0.0, 0.0));
        (0..40).for_each(|_| _ = run.step(idle()));
        ensure!(run, (2.2..2.5).contains(&level(run.feet())) && run.feet().y > -1e-3, shape, run.feet());
    }
}

#[test]
fn sunk_into_the_floor_it_comes_up() {
    for setting in settings() {
        for depth in [0.01, 0.2, 0.45] {
            let mut run = Course::new(setting).start(hero(), Vec3::NEG_Y * depth);
            (0..30).for_each(|_| _ = run.step(idle()));
            ensure!(run, run.feet().length() < 1e-3 && run.character().is_grounded(), depth, run.feet());
        }
    }
}

#[test]
fn from_a_slot_too_narrow_for_it_it_finds_a_free_place() {
    for setting in settings() {
        let side =
            |course: Course, x: f32| course.between(vec3(x - 0.05, 0.0, -1.0), vec3(x + 0.05, 3.0, 1.0));
        let mut run = side(side(Course::new(setting), -0.25), 0.25).start(hero(), Vec3::ZERO);
        run.hold(idle(), 1.0);
        let feet = run.feet();
        ensure!(
            run,
            (feet.x.abs() > 0.599 || feet.z.abs() > 1.2) && feet.length() < 1.5 && feet.y.abs() < 1e-3,
            feet
        );
        ensure!(run, run.count(EventKind::Crush) == 0);
    }
}

#[test]
fn standing_up_under_a_low_ceiling_is_refused_until_there_is_room() {
    for setting in settings() {
        let mut run = Course::new(setting)
            .between(vec3(-5.0, 1.4, -3.0), vec3(5.0, 2.0, -1.0))
            .start(hero(), Vec3::ZERO);
        let (hero, eyes) = (run.hero, run.character().profile.eye_height);
        run.hold(walk(), 1.0);
        ensure!(run, (run.feet().z + 0.7).abs() < 1e-3, run.feet());
        ensure!(run, run.resize(0.3, 1.0));
        ensure!(run, run.character().profile.eye_height < 1.0);
        for _ in 0..2 * setting.rate {
            let tick = run.step(walk());
            let stood = tick.feet.z < -0.75 && run.resize(0.3, 1.8);
            ensure!(run, stood == (tick.feet.z < -3.2999), tick);
        }
        let shape = run.sim.world().get::<Collider>(hero).unwrap().shape;
        ensure!(run, shape == Shape::Capsule { radius: 0.3, height: 1.8 }, shape);
        ensure!(run, (run.character().profile.eye_height - eyes).abs() < 1e-5);
    }
}

#[test]
fn widening_moves_it_off_a_wall_but_is_refused_in_a_corridor() {
    let course = || Course::new(PLAIN).wall(vec3(0.0, 0.0, -0.3), 0.0);
    let mut run = course().start(hero(), Vec3::ZERO);
    assert!(run.resize(0.5, 1.8));
    run.hold(idle(), 0.5);
    assert!((run.feet().z - 0.2).abs() < 1e-3, "{}", run.feet());

    let mut run = course().wall(vec3(0.0, 0.0, 0.5), 180.0).start(hero(), Vec3::ZERO);
    assert!(!run.resize(0.5, 1.8));
    let error = run.sim.edit(|world| world.resize(run.hero, 0.5, 0.9)).unwrap_err().to_string();
    assert!(error.contains("hero") && error.contains("twice the radius"), "{error}");
    assert_eq!(run.character().profile.radius, 0.3);
}
