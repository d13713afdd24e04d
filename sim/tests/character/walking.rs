//! Floors, walls, corners and slopes.

use tickwork_sim::math::{Quat, Vec3, sin, tan, vec3};
use tickwork_sim::scene::ObjectDef;
use tickwork_sim::{Buttons, EventKind, Shape};

use crate::course::*;

#[test]
fn a_flat_mesh_is_walked_at_full_speed_and_grounded_on_every_tick() {
    for (setting, pitch) in settings().zip([0.25, 0.5, 1.0, 2.0, 4.0, 0.4]) {
        for (input, speed) in [(walk(), 2.5), (idle().moving(0.6, 0.8).holding(Buttons::RUN), 5.0)] {
            let mut run = Course::empty(setting).terrain(pitch, |_, _| 0.0).start(hero(), Vec3::ZERO);
            for tick in run.hold(input, 1.5) {
                ensure!(run, tick.grounded && tick.feet.y.abs() < 1e-4, tick);
                ensure!(run, (level(tick.moved) / run.dt() - speed).abs() < 0.005, tick);
            }
            ensure!(run, run.count(EventKind::Land) == 0);
        }
    }
}

#[test]
fn hills_change_no_level_speed() {
    for setting in settings() {
        let hills = |x: f32, z: f32| 0.5 * sin(1.3 * z) + 0.2 * sin(x);
        let mut run = Course::empty(setting).terrain(0.5, hills).start(hero(), vec3(0.0, 0.0, 0.0));
        for tick in run.hold(crate::course::run(), 1.5) {
            ensure!(run, tick.grounded && (level(tick.moved) / run.dt() - 5.0).abs() < 0.01, tick);
        }
    }
}

#[test]
fn running_into_a_wall_slides_along_it_with_no_stalled_tick() {
    for setting in settings() {
        for degrees in [45.0_f32, 10.0, 80.0] {
            // The wall is of panels, so that there are seams to catch on.
            let panel = |course: Course, n: i32| {
                course.between(vec3(n as f32, 0.0, -1.3), vec3(n as f32 + 1.0, 3.0, -0.3))
            };
            let mut run = (-1..12).fold(Course::new(setting), panel).start(hero(), Vec3::ZERO);
            let (along, into) = tickwork_sim::math::sin_cos(degrees.to_radians());
            for tick in run.hold(idle().moving(along, into).holding(Buttons::RUN), 2.0) {
                ensure!(run, (tick.moved.x / run.dt() - 5.0 * along).abs() < 0.01, degrees, tick);
                ensure!(
                    run,
                    tick.grounded && tick.feet.z.abs() < 2e-4 && tick.feet.y.abs() < 1e-4,
                    degrees,
                    tick
                );
            }
            ensure!(run, (run.feet().x - 10.0 * along).abs() < 0.005, run.feet());
        }
    }
}

fn assert_settles(run: &mut Run, input: tickwork_sim::PlayerInput, what: impl std::fmt::Debug) {
    run.hold(input, 3.0);
    for tick in run.hold(input, 0.5) {
        ensure!(run, tick.moved.length() < 1e-4 && tick.grounded, what, tick);
    }
}

#[test]
fn pushing_into_a_corner_settles_at_its_tip() {
    for setting in settings() {
        for degrees in [20.0_f32, 60.0, 90.0, 120.0, 150.0] {
            let (tip, turn) = (vec3(0.05, 0.0, -4.0), 90.0 - degrees / 2.0);
            let mut run = Course::new(setting).wall(tip, turn).wall(tip, -turn).start(hero(), Vec3::ZERO);
            assert_settles(&mut run, idle().moving(0.05, 1.0).holding(Buttons::RUN), degrees);
            let expected = tip + Vec3::Z * 0.3 / sin(degrees.to_radians() / 2.0);
            ensure!(run, run.feet().distance(expected) < 1e-3, degrees, run.feet());
        }
    }
}

#[test]
fn a_gap_that_is_too_narrow_stops_it_dead_and_one_that_fits_does_not() {
    for setting in settings() {
        for gap in [0.3_f32, 0.5, 0.58, 0.598, 0.61] {
            let post = |side: f32| (vec3(side * (gap / 2.0 + 1.0) + 0.02, 1.0, -2.0), vec3(2.0, 2.0, 1.0));
            let [(left, size), (right, _)] = [post(-1.0), post(1.0)];
            let course =
                Course::new(setting).solid(left, size, Quat::IDENTITY).solid(right, size, Quat::IDENTITY);
            let mut run = course.start(hero(), Vec3::ZERO);
            if gap < 0.6 {
                assert_settles(&mut run, crate::course::run(), gap);
                let touching = -1.5 + (0.09 - gap * gap / 4.0).sqrt();
                ensure!(run, (-0.002..0.02).contains(&(run.feet().z - touching)), gap, run.feet());
            } else {
                run.hold(crate::course::run(), 1.0);
                ensure!(run, run.feet().z < -4.8, run.feet());
            }
        }
    }
}

#[test]
fn a_ceiling_that_closes_on_the_floor_stops_it_without_a_tremble() {
    for setting in settings() {
        for degrees in [3.0_f32, 20.0, 60.0] {
            let tilt = Quat::from_rotation_x(-degrees.to_radians());
            let course = Course::new(setting).solid(
                vec3(0.0, 1.8, -3.0) + tilt * Vec3::Y * 0.5,
                vec3(9.0, 1.0, 9.0),
                tilt,
            );
            let mut run = course.start(hero(), Vec3::ZERO);
            assert_settles(&mut run, crate::course::run(), degrees);
            ensure!(
                run,
                run.feet().y.abs() < 1e-4 && (-3.0..-2.8).contains(&run.feet().z),
                degrees,
                run.feet()
            );
        }
        let course = Course::new(setting).ramp(20.0).between(vec3(-9.0, 2.5, -9.0), vec3(9.0, 3.0, 9.0));
        let mut run = course.start(hero(), Vec3::ZERO);
        assert_settles(&mut run, crate::course::run(), "ramp");
        ensure!(run, (run.feet().y - 0.7).abs() < 1e-3, run.feet());
    }
}

#[test]
fn twenty_flush_boxes_are_one_floor() {
    for setting in settings() {
        for (input, speed) in [(walk(), 2.5), (run(), 5.0)] {
            let tile = |course: Course, n: i32| {
                course.between(vec3(-0.5, -1.0, -n as f32 - 0.5), vec3(0.5, 0.0, 0.5 - n as f32))
            };
            let mut run = (0..20).fold(Course::empty(setting), tile).start(hero(), Vec3::ZERO);
            for tick in run.hold(input, 19.0 / speed) {
                ensure!(run, (level(tick.moved) / run.dt() / speed - 1.0).abs() < 0.002, tick);
                ensure!(run, tick.grounded && tick.feet.y.abs() < 1e-4, tick);
            }
        }
    }
}

#[test]
fn a_slope_within_the_limit_is_climbed_stood_on_and_descended() {
    for setting in settings() {
        for (degrees, limit) in [(44.0_f32, 45.0_f32), (45.0, 45.0), (10.0, 45.0), (29.0, 30.0), (64.0, 65.0)]
        {
            let mut run =
                Course::new(setting).ramp(degrees).start(hero().max_slope(limit.to_radians()), Vec3::ZERO);
            for tick in run.hold(walk(), 2.0) {
                ensure!(
                    run,
                    tick.grounded && (level(tick.moved) / run.dt() - 2.5).abs() < 0.01,
                    degrees,
                    tick
                );
            }
            ensure!(run, run.feet().y >= 4.0 * tan(degrees.to_radians()) - 0.01, degrees, run.feet());
            for tick in run.hold(idle(), 1.0) {
                ensure!(run, tick.grounded && tick.moved == Vec3::ZERO, degrees, tick);
            }
            for tick in run.hold(idle().moving(0.0, -1.0).holding(Buttons::RUN), 1.0) {
                ensure!(
                    run,
                    tick.grounded && (level(tick.moved) / run.dt() - 5.0).abs() < 0.02,
                    degrees,
                    tick
                );
            }
        }
    }
}

#[test]
fn a_slope_past_the_limit_can_be_neither_walked_nor_jumped_up() {
    for setting in settings() {
        for (degrees, limit) in [(46.0_f32, 45.0_f32), (60.0, 45.0), (85.0, 45.0), (31.0, 30.0)] {
            let tessellated = |_: f32, z: f32| (-1.0 - z).clamp(0.0, 9.0) * tan(degrees.to_radians());
            for course in
                [Course::new(setting).ramp(degrees), Course::empty(setting).terrain(0.25, tessellated)]
            {
                let mut run = course.start(hero().max_slope(limit.to_radians()), Vec3::ZERO);
                for tick in run.hold(idle().moving(0.1, 1.0).holding(Buttons::RUN), 1.0) {
                    ensure!(run, tick.grounded && tick.feet.y.abs() < 1e-3, degrees, tick);
                }
                for number in 0..3 * setting.rate {
                    let tick = run.step(if number % 2 == 0 { walk().holding(Buttons::JUMP) } else { walk() });
                    ensure!(run, tick.feet.y < 1.28 && (!tick.grounded || tick.feet.y < 1e-3), degrees, tick);
                }
                run.hold(walk(), 1.5);
                ensure!(run, run.feet().y < 1e-3 && run.count(EventKind::Land) >= 2, degrees, run.feet());
            }
        }
    }
}

#[test]
fn round_shapes_are_walked_around_and_stood_on() {
    let shapes = [
        Shape::Sphere { radius: 1.0 },
        Shape::Capsule { radius: 0.5, height: 2.0 },
        Shape::Cylinder { radius: 0.5, height: 2.0 },
        Shape::Ellipsoid { radii: vec3(0.7, 1.0, 0.5) },
    ];
    for (setting, shape) in settings().flat_map(|setting| shapes.map(|shape| (setting, shape))) {
        let course = || Course::new(setting).with(ObjectDef::default().shape(shape).at(vec3(0.2, 1.0, -3.0)));
        let mut run = course().start(hero(), Vec3::ZERO);
        for tick in run.hold(walk(), 4.0) {
            ensure!(run, tick.grounded && tick.feet.y.abs() < 1e-4 && tick.moved.x < 1e-4, shape, tick);
        }
        ensure!(run, run.feet().z < -5.0 && run.feet().x < -0.55, shape, run.feet());

        let mut run = course().start(hero(), vec3(0.2, 3.0, -3.0));
        run.hold(idle(), 1.0);
        ensure!(
            run,
            run.character().is_grounded() && run.feet().distance(vec3(0.2, 2.0, -3.0)) < 0.01,
            shape,
            run.feet()
        );
    }
}

#[test]
fn a_kilometre_out_it_still_walks_slides_and_climbs() {
    for mesh in [false, true] {
        let setting = Setting { offset: vec3(980.0, 400.0, -970.0), yaw: 2.0, mesh, rate: 60 };
        let mut run = Course::new(setting)
            .stairs(4, 0.25, 0.4)
            .wall(vec3(0.3, 0.0, 0.0), -90.0)
            .start(hero(), Vec3::ZERO);
        for tick in run.hold(idle().moving(0.6, 0.8), 2.0) {
            ensure!(
                run,
                tick.grounded && (tick.moved.z / run.dt() + 2.0).abs() < 0.02 && tick.feet.x.abs() < 1e-3,
                tick
            );
        }
        ensure!(run, (run.feet().y - 1.0).abs() < 1e-3, run.feet());
    }
}

#[test]
fn a_wall_that_leans_by_a_hair_is_still_a_wall() {
    for lean in [-3e-3, 1e-6, 1e-4, 3e-3, 2e-2] {
        let sheet = [
            vec3(-9.0, 0.0, -0.5),
            vec3(9.0, 0.0, -0.5),
            vec3(9.0, 4.0, -0.5 - lean),
            vec3(-9.0, 4.0, -0.5 - lean),
        ];
        let mut run = Course::new(PLAIN).quad(sheet).start(hero(), Vec3::X * -8.0);
        for tick in run.hold(idle().moving(1.0, 0.03), 6.0) {
            ensure!(run, tick.feet.z > -0.2001 - lean.abs() * 0.075 && tick.feet.y.abs() < 1e-4, lean, tick);
        }
    }
}
