//! Jumps, falls and launches.

use tickwork_sim::math::{Quat, Vec3, max, rotation, vec3};
use tickwork_sim::{Buttons, CharacterState, EventKind};

use crate::course::*;

const G: f32 = 9.81;

fn jump() -> tickwork_sim::PlayerInput {
    idle().holding(Buttons::JUMP)
}

fn launch(run: &mut Run, velocity: Vec3) {
    let velocity = run.frame.rotation * velocity;
    run.change(|character| character.launch(velocity));
}

#[test]
fn a_held_button_jumps_once_to_the_same_height_at_any_rate() {
    for setting in settings() {
        let mut run = Course::new(setting).start(hero(), Vec3::ZERO);
        run.step(idle());
        let apex = run.hold(jump(), 3.0).iter().map(|tick| tick.feet.y).fold(0.0, max);
        ensure!(run, (apex - 25.0 / (2.0 * G)).abs() < 0.002, apex);
        let landings: Vec<_> = run.events.iter().filter(|event| event.kind == EventKind::Land).collect();
        ensure!(run, landings.len() == 1 && landings[0].object == Some(run.hero), landings);
        let contact = landings[0].contact().unwrap();
        ensure!(run, contact.normal.y > 0.999 && (contact.impulse / 70.0 - 5.0).abs() < 0.35, contact);
    }
}

#[test]
fn a_launch_flies_the_ballistic_arc() {
    for setting in settings() {
        for def in [hero(), hero().air_control(0.3), hero().acceleration(10.0)] {
            let mut run = Course::new(setting).start(def, Vec3::ZERO);
            run.hold(idle(), 0.1);
            launch(&mut run, vec3(0.0, 6.0, -8.0));
            for (number, tick) in (1..).zip(run.hold(idle(), 1.2)) {
                let t = number as f32 * run.dt();
                let arc = vec3(0.0, 6.0 * t - 0.5 * G * t * t, -8.0 * t);
                ensure!(run, !tick.grounded && tick.feet.distance(arc) < 2e-3, tick, arc);
            }
            run.hold(idle(), 0.1);
            ensure!(run, run.count(EventKind::Land) == 1);
        }
    }
}

#[test]
fn the_least_upward_launch_leaves_the_ground_and_a_level_one_skids() {
    let mut run = Course::new(PLAIN).start(hero(), Vec3::ZERO);
    run.step(idle());
    launch(&mut run, Vec3::Y * 0.3);
    assert!(!run.step(idle()).grounded);
    run.hold(idle(), 0.5);
    launch(&mut run, Vec3::X * 6.0);
    assert!(run.hold(idle(), 1.0).iter().all(|tick| tick.grounded && tick.moved.x >= 0.0));
    assert!((run.feet().x - 1.5).abs() < 0.1 && run.velocity() == Vec3::ZERO, "{}", run.feet());
}

#[test]
fn steering_bends_a_launch_but_cannot_speed_it_up() {
    let reach = |input| {
        let mut run = Course::new(PLAIN).start(hero(), Vec3::ZERO);
        launch(&mut run, vec3(0.0, 6.0, -8.0));
        run.hold(input, 1.0);
        run.feet()
    };
    assert!((reach(run()).z + 8.0).abs() < 1e-3);
    assert!((reach(idle().moving(0.0, -1.0)).z + 5.5).abs() < 1e-3);
    assert!(reach(idle().moving(1.0, 0.0)).x > 2.0);
}

#[test]
fn air_control_runs_from_none_to_full() {
    let drift = |control: f32| {
        let mut run = Course::new(PLAIN).start(hero().air_control(control), Vec3::ZERO);
        run.step(walk());
        run.step(walk().holding(Buttons::JUMP));
        run.hold(idle().moving(1.0, 0.0), 0.5).iter().map(|tick| tick.moved).sum::<Vec3>()
    };
    let [none, some, full] = [0.0, 0.3, 1.0].map(drift);
    assert!(none.x == 0.0 && (none.z + 1.25).abs() < 1e-3, "{none}");
    assert!(some.x > 0.3 && some.x < 1.0, "{some}");
    assert!((full.x - 1.25).abs() < 1e-3 && full.z == 0.0, "{full}");
}

#[test]
fn a_ceiling_ends_a_jump() {
    for setting in settings() {
        let mut run = Course::new(setting)
            .between(vec3(-9.0, 2.2, -9.0), vec3(9.0, 3.0, 9.0))
            .start(hero(), Vec3::ZERO);
        run.step(idle());
        let ticks = run.hold(walk().holding(Buttons::JUMP), 0.5);
        ensure!(run, (ticks.iter().map(|tick| tick.feet.y).fold(0.0, max) - 0.4).abs() < 1e-3);
        ensure!(
            run,
            run.character().is_grounded()
                && (run.feet().z + 2.5 * run.dt() * ticks.len() as f32).abs() < 1e-3,
            run.feet()
        );
    }
}

#[test]
fn no_speed_takes_it_through_a_sheet() {
    for setting in settings() {
        for speed in [20.0, 300.0, 20_000.0] {
            let wall =
                [vec3(-9.0, -9.0, -9.0), vec3(9.0, -9.0, -9.0), vec3(9.0, 9.0, -9.0), vec3(-9.0, 9.0, -9.0)];
            let course = || Course::empty(setting).terrain(4.0, |_, _| -5.0).quad(wall);
            let mut run = course().start(hero(), Vec3::ZERO);
            launch(&mut run, Vec3::NEG_Z * speed);
            run.hold(idle(), 0.6);
            ensure!(run, (run.feet().z + 8.7).abs() < 1e-3, speed, run.feet());
            let mut run = course().start(hero(), Vec3::ZERO);
            launch(&mut run, Vec3::NEG_Y * speed);
            run.hold(idle(), 0.6);
            ensure!(
                run,
                (run.feet().y + 5.0).abs() < 1e-3 && run.character().is_grounded(),
                speed,
                run.feet()
            );
        }
    }
}

#[test]
fn it_lands_on_a_walkable_slope_without_slipping_and_slides_down_a_steep_one() {
    for setting in settings() {
        let mut run = Course::new(setting).ramp(40.0).start(hero(), vec3(0.0, 6.0, -5.0));
        run.hold(idle(), 2.0);
        ensure!(
            run,
            run.character().is_grounded() && level(run.feet() - vec3(0.0, 0.0, -5.0)) < 1e-3,
            run.feet()
        );

        for input in [idle(), crate::course::run()] {
            let mut run = Course::new(setting).ramp(50.0).start(hero(), vec3(0.0, 5.0, -5.0));
            run.step(input);
            ensure!(run, run.character().state() == CharacterState::Air);
            run.hold(input, 2.0);
            ensure!(run, run.character().is_grounded() && run.feet().y.abs() < 1e-3, run.feet());
        }
    }
}

#[test]
fn in_a_steep_groove_it_rests_walks_and_can_jump_out() {
    for setting in settings() {
        let side = |course: Course, sign: f32| {
            let tilt = Quat::from_rotation_z(sign * 60_f32.to_radians());
            course.solid(tilt * vec3(0.0, -0.5, 0.0), vec3(9.0, 1.0, 30.0), tilt)
        };
        let mut run = side(side(Course::empty(setting), 1.0), -1.0).start(hero(), vec3(0.3, 2.0, 0.0));
        run.hold(idle(), 2.0);
        for tick in run.hold(idle(), 0.5) {
            ensure!(run, tick.grounded && tick.moved == Vec3::ZERO && (tick.feet.y - 0.3).abs() < 1e-3, tick);
        }
        ensure!(
            run,
            run.hold(walk(), 1.0).iter().all(|tick| tick.grounded) && run.feet().z < -2.49,
            run.feet()
        );
        ensure!(run, run.count(EventKind::Land) == 1);
        run.hold(jump(), 0.5);
        ensure!(run, run.feet().y > 1.5, run.feet());
    }
}

#[test]
fn a_jump_up_the_stairs_is_not_cut_short() {
    for setting in settings() {
        let mut run = Course::new(setting).stairs(20, 0.18, 0.3).start(hero(), Vec3::ZERO);
        run.hold(walk(), 1.0);
        ensure!(run, run.hold(walk().holding(Buttons::JUMP), 0.5).iter().all(|tick| !tick.grounded));
        run.hold(walk(), 0.5);
        ensure!(
            run,
            run.character().is_grounded() && run.count(EventKind::Land) == 1 && run.feet().z < -4.8,
            run.feet()
        );
    }
}

#[test]
fn a_jump_may_be_late_by_the_coyote_time_and_early_by_the_buffer() {
    for (allowance, wait, jumps) in [(0.0, 0, false), (0.1, 5, true), (0.1, 6, false)] {
        let course = Course::empty(PLAIN).between(vec3(-1.0, -1.0, -1.0), vec3(1.0, 0.0, 1.0));
        let mut run = course.start(hero().coyote_time(allowance), Vec3::ZERO);
        while run.step(walk()).grounded {}
        (0..wait).for_each(|_| _ = run.step(walk()));
        assert_eq!(run.step(jump()).moved.y > 0.0, jumps, "{wait} ticks late");
        run.step(idle());
        assert!(run.step(jump()).moved.y < 0.08, "there is no second jump");

        // A fall of 1.2 m lands on its 30th tick.
        let mut run = Course::new(PLAIN).start(hero().jump_buffer(allowance), Vec3::Y * 1.2);
        (0..29 - wait).for_each(|_| _ = run.step(idle()));
        run.hold(jump(), 2.0);
        assert_eq!(run.count(EventKind::Land), 1 + usize::from(jumps), "{wait} ticks early");
    }
}

/// Adds boxes, each a centre, a size and a turn in degrees.
fn cluttered(rate: u32, boxes: &[[[f32; 3]; 3]]) -> Course {
    boxes.iter().fold(Course::new(Setting { rate, ..PLAIN }), |course, &[center, size, turn]| {
        let [pitch, yaw, roll] = turn.map(f32::to_radians);
        course.solid(center.into(), size.into(), rotation(pitch, yaw, roll))
    })
}

#[test]
fn one_that_presses_into_a_pocket_or_a_corner_stands_there_and_can_jump() {
    let pocket = [
        [[3.13842, 1.1877, -2.83697], [1.66926, 0.36731, 1.33158], [51.39431, 14.01279, 11.14869]],
        [[3.91647, 0.13507, -1.36069], [0.30231, 0.28965, 2.59674], [49.43946, 33.61903, 53.72063]],
        [[4.0, 0.0, 0.0], [0.4, 30.0, 40.0], [0.0; 3]],
    ];
    let bank = [
        [[-1.37084, -0.32139, -1.37084], [10.0, 1.0, 10.0], [50.0, 45.0, 0.0]],
        [[-1.6, 3.0, 0.0], [0.2, 10.0, 12.0], [0.0; 3]],
        [[0.0, 3.0, -1.6], [12.0, 10.0, 0.2], [0.0; 3]],
    ];
    let shelves = [
        [[1.2616, 1.26611, -0.39047], [1.48933, 0.14336, 1.59938], [0.0, 40.60748, 0.0]],
        [[1.35549, 0.28278, -0.99412], [1.56769, 0.15724, 0.136], [0.0, 43.97644, 0.0]],
        [[2.9921, 1.99104, -2.26577], [2.29228, 0.55803, 2.02594], [0.0, 77.61688, 0.0]],
    ];
    // Here the wall turns a push into the slope.
    let nook = [
        [[-1.80173, 1.89867, -2.31172], [2.77477, 0.18383, 0.74662], [13.72737, 20.7064, 40.795]],
        [[-3.7386, 1.10894, -2.65223], [2.44379, 0.75868, 2.43205], [14.0226, 18.85084, 35.05298]],
        [[0.0, 0.0, -4.0], [40.0, 30.0, 0.4], [0.0; 3]],
    ];
    // Each with its tick rate, size, start, input, and the tick of a first jump.
    for (boxes, rate, (radius, height), feet, input, jump) in [
        (pocket, 60, (0.3, 1.8), vec3(3.5, 1.04157, -2.34354), run().with_yaw(-0.992_94), None),
        (bank, 60, (0.3, 1.8), Vec3::ZERO, run().with_yaw(30_f32.to_radians()), Some(10)),
        (shelves, 144, (0.15, 1.8), vec3(2.36815, 0.0, -1.08949), walk().with_yaw(0.270_6), Some(48)),
        (nook, 60, (0.6, 3.0), vec3(-2.13867, 1.51111, -3.2), run().with_yaw(-0.5378), None),
    ] {
        let mut run = cluttered(rate, &boxes).start(hero().radius(radius).height(height), feet);
        for tick in 0..3 * rate {
            run.step(if jump == Some(tick) { input.holding(input.buttons | Buttons::JUMP) } else { input });
        }
        let landings = run.count(EventKind::Land);
        ensure!(
            run,
            run.hold(input, 1.0).iter().all(|tick| tick.grounded && tick.moved.length() < 1e-4),
            feet
        );
        ensure!(run, run.count(EventKind::Land) == landings, feet);
        ensure!(run, !run.step(input.holding(input.buttons | Buttons::JUMP)).grounded, feet);
    }
}
