//! Steps, stairs and ledges.

use tickwork_sim::math::{Quat, Vec3, tan, vec3};
use tickwork_sim::scene::ObjectDef;
use tickwork_sim::{Buttons, EventKind, Shape};

use crate::course::*;

/// Every place, at every rate and speed at which steps are known to go wrong.
fn paces() -> impl Iterator<Item = (Setting, f32)> {
    let rates = settings().flat_map(|setting| [30, 60, 300].map(|rate| Setting { rate, ..setting }));
    rates.flat_map(|setting| [0.2, 5.0].map(|speed| (setting, speed)))
}

#[test]
fn a_step_up_to_the_step_height_is_always_climbed_at_full_speed() {
    for (setting, speed) in paces() {
        for (rise, right) in [(0.25, 0.0), (0.25, 1.0), (0.05, 0.0), (0.35, 0.3)] {
            let mut run = Course::new(setting)
                .stairs(1, rise, 1.0)
                .start(hero().walk_speed(speed), vec3(0.0, 0.0, -0.65));
            for tick in run.hold(idle().moving(right, 1.0), 0.65 / speed) {
                ensure!(
                    run,
                    tick.grounded && (level(tick.moved) / run.dt() / speed - 1.0).abs() < 0.02,
                    speed,
                    rise,
                    tick
                );
            }
            ensure!(run, (run.feet().y - rise).abs() < 1e-4, speed, rise, run.feet());
        }
    }
}

#[test]
fn a_higher_step_is_never_climbed() {
    for (setting, speed) in paces() {
        for (rise, def) in
            [(0.45, hero()), (0.36, hero()), (0.25, hero().step_height(0.2)), (0.45, hero().radius(0.6))]
        {
            let start = vec3(0.0, 0.0, def.radius.unwrap_or(0.3) - 0.95);
            let mut run = Course::new(setting).stairs(1, rise, 1.0).start(def.walk_speed(speed), start);
            for tick in run.hold(idle().moving(0.3, 1.0), 1.0) {
                ensure!(
                    run,
                    tick.grounded && tick.feet.y.abs() < 1e-4 && tick.moved.z < 1e-4,
                    speed,
                    rise,
                    tick
                );
            }
        }
    }
}

#[test]
fn stairs_are_climbed_and_descended_grounded_on_every_tick() {
    for setting in settings() {
        for (rise, tread, radius) in
            [(0.18, 0.28, 0.3), (0.35, 0.4, 0.3), (0.3, 0.2, 0.3), (0.2, 0.3, 0.1), (0.2, 0.25, 0.8)]
        {
            for speed in [1.0, 5.0] {
                let def = hero().walk_speed(speed).radius(radius);
                let mut run = Course::new(setting).stairs(8, rise, tread).start(def, Vec3::ZERO);
                for (forward, height) in [(1.0, 8.0 * rise), (-1.0, 0.0)] {
                    for tick in run.hold(idle().moving(0.0, forward), 5.0 / speed) {
                        ensure!(run, tick.grounded, rise, tread, speed, forward, tick);
                        ensure!(
                            run,
                            (level(tick.moved) / run.dt() / speed - 1.0).abs() < 0.01,
                            rise,
                            tread,
                            speed,
                            tick
                        );
                    }
                    ensure!(run, (run.feet().y - height).abs() < 1e-3, rise, tread, speed, run.feet());
                }
            }
        }
    }
}

#[test]
fn it_stands_still_anywhere_on_a_step() {
    for setting in settings() {
        let mut run = Course::new(setting).stairs(3, 0.3, 0.35).start(hero(), vec3(0.0, 0.0, -0.6));
        for _ in 0..setting.rate {
            run.step(idle().moving(0.0, 0.5));
            let tick = run.step(idle());
            ensure!(run, tick.grounded && tick.moved == Vec3::ZERO, tick);
        }
    }
}

#[test]
fn stairs_are_climbed_while_leaning_on_a_wall() {
    for setting in settings() {
        let mut run = Course::new(setting)
            .stairs(8, 0.2, 0.3)
            .wall(vec3(0.3, 0.0, 0.0), -90.0)
            .start(hero(), Vec3::ZERO);
        for forward in [0.8, -0.8] {
            for tick in run.hold(idle().moving(0.6, forward), 2.0) {
                ensure!(run, tick.grounded && (tick.moved.z / run.dt() + 2.5 * forward).abs() < 0.02, tick);
            }
        }
    }
}

#[test]
fn a_wall_of_flush_bricks_is_no_stair() {
    for (setting, speed) in paces() {
        let row = |course: Course, n: i32| {
            course.between(vec3(-9.0, n as f32 * 0.16, -1.0), vec3(9.0, (n + 1) as f32 * 0.16, -0.3))
        };
        let mut run = (0..14).fold(Course::new(setting), row).start(hero().walk_speed(speed), Vec3::ZERO);
        let input = idle().moving(0.6, 0.8);
        for tick in run.hold(input, 0.3) {
            ensure!(run, tick.feet.y.abs() < 1e-4 && tick.moved.x / run.dt() > 0.58 * speed, speed, tick);
        }
        for tick in run.hold(input.holding(Buttons::JUMP), 1.2) {
            ensure!(run, !tick.grounded || tick.feet.y < 1e-4, speed, tick);
        }
    }
}

#[test]
fn low_things_with_no_tread_are_stepped_over() {
    for (setting, speed) in paces().filter(|(setting, _)| setting.rate == 60) {
        let across = |y: f32, z: f32| [vec3(-9.0, y, z), vec3(9.0, y, z)];
        let sheet = |course: Course, [a, b]: [Vec3; 2], [d, c]: [Vec3; 2]| course.quad([a, b, c, d]);
        let top = across(0.3, -0.4 - 0.3 / tan(1.0));
        let bevel = sheet(sheet(Course::new(setting), across(0.0, -0.4), top), top, across(0.3, -9.0));
        let fence = sheet(Course::new(setting), across(0.0, -0.5), across(0.2, -0.5));
        let pipe = ObjectDef::default().shape(Shape::Capsule { radius: 0.12, height: 9.0 });
        let pipe = Course::new(setting)
            .with(pipe.at(vec3(0.0, 0.12, -0.55)).rotation(Quat::from_rotation_z(90_f32.to_radians())));
        for (name, course) in [("bevel", bevel), ("fence", fence), ("pipe", pipe)] {
            let mut run = course.start(hero().walk_speed(speed), Vec3::ZERO);
            let ticks = run.hold(walk(), 1.0 / speed);
            ensure!(
                run,
                ticks.iter().all(|tick| tick.grounded) && run.feet().z < -0.99,
                name,
                speed,
                run.feet()
            );
        }
    }
}

#[test]
fn a_step_under_a_low_ceiling_is_climbed_only_if_the_head_fits() {
    for (setting, speed) in paces().filter(|(setting, _)| setting.rate == 60) {
        for (ceiling, fits) in [(2.06, true), (1.95, false)] {
            let course = Course::new(setting)
                .stairs(1, 0.25, 1.0)
                .between(vec3(-9.0, ceiling, -9.0), vec3(9.0, 3.0, 9.0));
            let mut run = course.start(hero().walk_speed(speed), vec3(0.0, 0.0, -0.6));
            for tick in run.hold(walk(), 1.0 / speed) {
                ensure!(
                    run,
                    tick.grounded && tick.feet.y + 1.8 < ceiling + 1e-3 && tick.moved.z < 1e-4,
                    speed,
                    tick
                );
            }
            ensure!(run, (run.feet().z < -1.5) == fits, speed, ceiling, run.feet());
        }
    }
}

#[test]
fn a_ledge_is_fallen_from_and_not_snapped_down() {
    for (setting, speed) in paces() {
        let course = Course::new(setting).between(vec3(-9.0, 0.0, 0.0), vec3(9.0, 1.0, 9.0));
        let mut run = course.start(hero().walk_speed(speed), Vec3::Y);
        for tick in run.hold(walk(), 0.3 / speed + 0.7) {
            ensure!(run, !tick.grounded || tick.feet.y > 0.91 || tick.feet.y < 1e-4, speed, tick);
        }
        ensure!(run, run.feet().y.abs() < 1e-4 && run.count(EventKind::Land) == 1, speed, run.feet());
    }
}

/// Two floors at height 0, with a slot between them along X.
fn slot(setting: Setting, width: f32) -> Course {
    Course::empty(setting)
        .between(vec3(-20.0, -3.0, -20.0), vec3(20.0, 0.0, -width / 2.0))
        .between(vec3(-20.0, -3.0, width / 2.0), vec3(20.0, 0.0, 20.0))
}

#[test]
fn one_that_is_wedged_in_a_slot_walks_out_of_it() {
    for (setting, width) in settings().flat_map(|it| [0.46, 0.52, 0.58].map(|width| (it, width))) {
        for degrees in [0.0_f32, 40.0, 70.0, 180.0] {
            let mut run = slot(setting, width).start(hero(), Vec3::Y * 0.1);
            run.hold(idle(), 1.0);
            ensure!(run, run.feet().y < -0.1 && run.character().is_grounded(), width, run.feet());
            let ticks = run.hold(walk().with_yaw(setting.yaw + degrees.to_radians()), 1.0);
            let is_steady =
                |tick: &Tick| tick.grounded && tick.moved.y > -1e-3 && level(tick.moved) < 2.55 * run.dt();
            ensure!(run, ticks.iter().all(is_steady), width, degrees, ticks);
            ensure!(run, run.feet().y.abs() < 1e-3 && level(run.feet()) > 2.3, width, degrees, run.feet());
        }
    }
}

#[test]
fn a_wedged_character_stays_still_under_a_way_out_that_is_too_low() {
    for setting in settings() {
        let mut run = slot(setting, 0.56)
            .between(vec3(-20.0, 1.66, -20.0), vec3(20.0, 3.0, 20.0))
            .start(hero(), Vec3::Y * -0.17);
        run.hold(idle(), 1.0);
        let ticks = run.hold(walk().with_yaw(setting.yaw), 1.0);
        ensure!(run, ticks.iter().all(|tick| tick.grounded && tick.moved.length() < 1e-3), ticks);
    }
}

#[test]
fn a_gap_between_a_ramp_a_wall_and_a_rail_is_no_trap() {
    for setting in settings() {
        let tilt = Quat::from_rotation_z(44_f32.to_radians());
        let mut run = Course::empty(setting)
            .solid(vec3(0.0, -0.1, -5.1) + tilt * vec3(0.0, -0.5, 0.0), vec3(10.0, 1.0, 10.0), tilt)
            .between(vec3(-1.3, -5.0, -10.0), vec3(-0.3, 5.0, 5.0))
            .between(vec3(-0.3, 1.0, 0.32), vec3(5.0, 1.2, 0.5))
            .start(hero(), vec3(0.001, 0.02, 0.019));
        run.hold(idle(), 1.0);
        ensure!(run, run.character().ground().is_some_and(|ground| ground.normal == Vec3::Y), run.feet());
        run.hold(walk().with_yaw(setting.yaw), 1.0);
        ensure!(run, run.feet().z < -2.0 && run.character().is_grounded(), run.feet());
    }
}
