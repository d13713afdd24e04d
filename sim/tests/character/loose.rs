//! Balls, bottles, seesaws, doors and other things that give way.

use proptest::prelude::*;
use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, JointDef, JointKind, ObjectDef, PartDef, Spring};
use tickwork_sim::{EventKind, Plain, Rng, Shape, Surface};

use crate::course::*;
use crate::support;

fn thing(shape: Shape, mass: f32, at: Vec3) -> ObjectDef {
    ObjectDef::named("thing").shape(shape).at(at).motion(BodyDef::default().mass(mass))
}

fn heavy(size: Vec3, mass: f32, at: Vec3) -> ObjectDef {
    thing(Shape::Box { size }, mass, at)
}

#[test]
fn a_ball_is_kicked_ahead_and_not_trodden_on() {
    for setting in settings() {
        for ((radius, mass, start), input) in
            [(0.11, 0.43, 2.0), (0.04, 0.06, 2.03), (0.2, 3.0, 2.06), (0.11, 0.43, 0.38)]
                .into_iter()
                .flat_map(|it| [(it, walk()), (it, run())])
        {
            let ball = thing(Shape::Sphere { radius }, mass, vec3(0.0, radius, -start));
            let gradual = hero().acceleration(if start > 2.05 { 20.0 } else { 1e4 });
            let mut run = Course::new(setting).with(ball).start(gradual, Vec3::ZERO);
            run.step(idle());
            let ticks = run.hold(input, 1.5);
            ensure!(run, ticks.iter().all(|tick| tick.grounded && tick.feet.y < 1e-3), radius, start, input);
            let (ball, pace) = (run.position("thing"), if input == walk() { 2.5 } else { 5.0 });
            ensure!(
                run,
                run.feet().z < -1.25 * pace && ball.z < run.feet().z - 0.2,
                radius,
                input,
                ball,
                run.feet()
            );
            ensure!(run, (ball.y - radius).abs() < 0.01, radius, input, ball);
        }
    }
}

#[test]
fn a_bottle_is_toppled() {
    for (setting, input) in settings().flat_map(|it| [(it, walk()), (it, run())]) {
        let bottle = thing(Shape::Cylinder { radius: 0.04, height: 0.28 }, 0.5, vec3(0.02, 0.14, -1.0));
        let mut run = Course::new(setting).with(bottle).start(hero(), Vec3::ZERO);
        ensure!(
            run,
            run.hold(input, if input == walk() { 0.4 } else { 0.2 }).iter().all(|tick| tick.feet.y < 1e-3),
            input
        );
        run.hold(idle(), 2.0);
        ensure!(
            run,
            run.position("thing").y < 0.05 && run.position("thing").z < -1.2,
            input,
            run.position("thing")
        );
    }
}

#[test]
fn what_is_heavy_flat_wide_or_stuck_is_still_stepped_on() {
    for setting in settings() {
        let kerb = |course: Course| course.between(vec3(-5.0, 0.0, -30.0), vec3(5.0, 0.3, -1.15));
        for (size, mass, is_backed) in [
            (Vec3::splat(0.3), 200.0, false),
            (vec3(0.3, 0.03, 0.3), 0.5, false),
            (vec3(1.2, 0.14, 1.0), 8.0, false),
            (Vec3::splat(0.3), 2.0, true),
        ] {
            let course = Course::new(setting).with(heavy(size, mass, vec3(0.0, 0.5 * size.y, -1.0)));
            let mut run = if is_backed { kerb(course) } else { course }.start(hero(), Vec3::ZERO);
            let highest = run.hold(walk(), 1.5).iter().map(|tick| tick.feet.y).fold(0.0, math::max);
            ensure!(run, highest > size.y - 0.01 && run.feet().z < -3.0, size, mass, highest, run.feet());
            ensure!(run, (run.position("thing").z + 1.0).abs() < 0.1, size, mass, run.position("thing"));
        }
    }
}

#[test]
fn the_heavier_end_of_a_seesaw_goes_down() {
    for setting in settings() {
        for (plank, load, hinged) in
            [(10.0, 30.0, false), (3.0, 50.0, true), (40.0, 30.0, true), (10.0, 110.0, false)]
        {
            let grippy = |object: ObjectDef| object.surface(Surface::new(1.0, 0.0));
            let board = grippy(heavy(vec3(4.0, 0.06, 0.8), plank, Vec3::Y * 0.43)).name("plank");
            let course = match hinged {
                true => Course::new(setting).with(board.joint(JointDef::new(JointKind::Hinge).axis(Vec3::Z))),
                false => Course::new(setting).between(vec3(-0.1, 0.0, -0.5), vec3(0.1, 0.4, 0.5)).with(board),
            };
            let course = course.with(grippy(heavy(Vec3::splat(0.4), load, vec3(1.5, 0.66, 0.0))));
            let mut run = course.start(hero(), vec3(-1.5, 0.46, 0.0));
            run.hold(idle(), 4.0);
            let (own, other) = (run.feet().y, run.position("thing").y - 0.2);
            ensure!(
                run,
                if load < 70.0 { own < 0.2 && other > 0.7 } else { own > 0.7 && other < 0.2 },
                plank,
                load,
                own,
                other
            );
            ensure!(
                run,
                run.hold(idle(), 0.5).iter().all(|tick| tick.grounded && tick.moved.length() < 1e-4),
                plank,
                load
            );
        }
    }
}

#[test]
fn a_heavy_box_that_slides_into_it_is_never_deep_in_it() {
    for setting in settings() {
        for (mass, speed, input, is_backed) in [
            (300.0, 4.0, walk(), false),
            (2000.0, 8.0, run(), false),
            (500.0, 2.0, idle(), false),
            (1000.0, 1.2, idle(), true),
        ] {
            let course = if is_backed {
                Course::new(setting).wall(Vec3::Z * 0.6, 180.0)
            } else {
                Course::new(setting)
            };
            let sliding = BodyDef::default().mass(mass).velocity(course.frame().rotation * Vec3::Z * speed);
            let slab = heavy(vec3(6.0, 2.0, 2.0), mass, vec3(0.0, 1.0, -2.0))
                .motion(sliding)
                .surface(Surface::new(0.0, 0.0));
            let mut run = course.with(slab).start(hero(), Vec3::ZERO);
            for _ in 0..2 * setting.rate {
                let tick = run.step(input);
                let overlap = run.position("thing").z + 1.0 - (tick.feet.z - 0.3);
                ensure!(
                    run,
                    overlap < if is_backed { 0.1 } else { 0.05 } && tick.grounded,
                    mass,
                    speed,
                    overlap,
                    tick
                );
            }
            ensure!(
                run,
                run.count(EventKind::Contact) >= 3 && (!is_backed || run.feet().z < 0.301),
                mass,
                run.feet()
            );
        }
    }
}

#[test]
fn it_pushes_a_body_by_a_child_or_by_a_part() {
    for setting in settings() {
        let pushed = |mass: f32, as_child: bool| {
            let (mut course, bumper) = (Course::new(setting), Shape::Box { size: vec3(2.0, 1.0, 0.5) });
            let core = heavy(Vec3::ONE, mass, vec3(0.0, 0.5, -2.0));
            let parts =
                [PartDef::new(Shape::Box { size: Vec3::ONE }), PartDef::new(bumper).position(Vec3::Z * 0.75)];
            let object = match as_child {
                true => core.child(ObjectDef::default().shape(bumper).at(Vec3::Z * 0.75)),
                false => core.shape(course.scene.add_compound(parts)),
            };
            let mut run = course.with(object).start(hero(), Vec3::ZERO);
            run.hold(walk(), 1.5);
            ensure!(
                run,
                run.count(EventKind::Crush) == 0 && run.feet().z - run.position("thing").z > 1.25,
                mass,
                run.feet()
            );
            -2.0 - run.position("thing").z
        };
        let (child, part, heavy) = (pushed(20.0, true), pushed(20.0, false), pushed(1000.0, true));
        assert!(
            child > 2.5 && (child - part).abs() < 0.2 && heavy < 0.01,
            "{setting:?}: {child} {part} {heavy}"
        );
    }
}

#[test]
fn walking_into_a_door_opens_it() {
    for setting in settings() {
        for (mass, hertz, aside, input) in [
            (25.0, 0.0, 0.0, walk()),
            (25.0, 0.0, 0.1, run()),
            (1.0, 0.0, 0.15, walk()),
            (40.0, 0.5, 0.1, walk()),
            (200.0, 0.0, 0.15, walk()),
        ] {
            let hinge = JointDef::new(JointKind::Hinge)
                .anchor(Vec3::X * -0.5)
                .limits([0.0, 1.9])
                .spring(Spring::new(hertz, 1.0));
            let course = Course::new(setting)
                .with(heavy(vec3(1.0, 2.0, 0.05), mass, vec3(0.0, 1.02, -1.0)).joint(hinge));
            let frame = course
                .between(vec3(-5.0, 0.0, -1.05), vec3(-0.56, 3.0, -0.95))
                .between(vec3(0.56, 0.0, -1.05), vec3(5.0, 3.0, -0.95));
            let mut run = frame.start(hero(), Vec3::X * aside);
            let (door, mut widest) = (run.sim.world().joints()[0], 0.0);
            for _ in 0..3 * setting.rate {
                ensure!(run, run.step(input).grounded, mass);
                let joint = run.sim.world().joint(door).unwrap();
                ensure!(run, joint.anchors[0].distance(joint.anchors[1]) < 0.02, mass, joint);
                widest = math::max(widest, joint.angle);
            }
            ensure!(run, run.feet().z < -4.0 && widest > 0.8, mass, hertz, run.feet(), widest);
        }
    }
}

#[test]
fn a_door_that_opens_the_other_way_holds() {
    for setting in settings() {
        let hinge = JointDef::new(JointKind::Hinge).anchor(Vec3::X * -0.5).limits([-1.9, 0.0]);
        let course =
            Course::new(setting).with(heavy(vec3(1.0, 2.0, 0.05), 25.0, vec3(0.0, 1.02, -1.0)).joint(hinge));
        let mut run = course.start(hero(), Vec3::ZERO);
        run.hold(crate::course::run(), 2.0);
        ensure!(run, run.feet().distance(Vec3::Z * -0.675) < 0.04, run.feet());
    }
}

#[test]
fn a_jump_while_pressed_into_a_gap_that_is_too_narrow_is_whole() {
    for setting in settings() {
        for (gap, degrees) in
            [0.3, 0.5, 0.57, 0.585].into_iter().flat_map(|gap| [3.0_f32, 20.0, 50.0].map(|it| (gap, it)))
        {
            let turn = Quat::from_rotation_y(degrees.to_radians());
            let course = Course::new(setting).between(vec3(-1.3, 0.0, -15.0), vec3(-0.3, 6.0, 15.0));
            let funnel = vec3(gap - 0.3, 3.0, -4.0) + turn * vec3(0.1, 0.0, 4.0);
            let mut run = course.solid(funnel, vec3(0.2, 6.0, 8.0), turn).start(hero(), vec3(0.01, 0.0, 3.0));
            run.hold(crate::course::run(), 2.5);
            let ticks = run.hold(crate::course::run().holding(tickwork_sim::Buttons::JUMP), 1.1);
            let highest = ticks.iter().map(|tick| tick.feet.y).fold(0.0, math::max);
            ensure!(
                run,
                (highest - 1.274).abs() < 0.01 && run.feet().y < 1e-3 && run.feet().z > -4.0,
                gap,
                degrees,
                highest,
                run.feet()
            );
        }
    }
}

proptest! {
    #![proptest_config(support::cases(12))]

    #[test]
    fn nobody_is_hurried_over_a_floor_of_loose_boxes(seed: u64) {
        let rng = &mut Rng::new(seed);
        let setting = settings().nth(rng.below(6) as usize).unwrap();
        let pen = [0.0, 90.0, 180.0, 270.0_f32].map(|it| (Quat::from_rotation_y(it.to_radians()) * Vec3::Z * -3.5, it));
        let mut course = pen.into_iter().fold(Course::new(setting), |course, (at, degrees)| course.wall(at, degrees));
        let (side, mass) = (rng.range(0.15..0.6), [0.5, 1.0, 5.0, 20.0][rng.below(4) as usize]);
        let pitch = side * rng.range(1.05..1.8);
        for at in 0..100 {
            let size = Vec3::splat(side).with_y(side * rng.range(0.5..1.0));
            let place = vec3((at % 10) as f32 - 4.5, 0.0, (at / 10) as f32 - 4.5) * math::min(pitch, 0.64);
            course = course.with(block(size).at(place + Vec3::Y * size.y * 0.5).motion(BodyDef::default().mass(mass)));
        }
        let names = ["hero", "b", "c", "d", "e", "f"];
        for (at, name) in (0..).zip(names) {
            let feet = vec3((at % 3) as f32 - 1.0, side + 0.01, (at / 3) as f32 - 0.5);
            course = course.with(ObjectDef::named(name).at(feet).motion(CharacterDef::wanderer()));
        }
        course.scene.settings.seed = seed;
        let (mut run, mut walked) = (course.play(&Plain), 0.0);
        for _ in 0..5 * setting.rate {
            let before = names.map(|name| run.position(name));
            run.step(idle());
            for (name, before) in names.into_iter().zip(before) {
                let speed = level(run.position(name) - before) / run.dt();
                ensure!(run, speed < 1.25 * 2.5 + 0.01, seed, name, side, mass, speed, run.sim.tick(), run.sim.world().get::<tickwork_sim::Character>(run.id(name)));
                walked += speed * run.dt();
            }
        }
        ensure!(run, walked > 15.0, seed, side, mass, walked);
    }
}
