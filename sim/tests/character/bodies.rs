//! Characters and rigid bodies.

use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, ObjectDef};
use tickwork_sim::{CharacterState, EventKind, Shape};

use crate::course::*;

fn crate_of(mass: f32, size: Vec3, at: Vec3) -> ObjectDef {
    block(size).name("crate").at(at + Vec3::Y * size.y * 0.5).motion(BodyDef::default().mass(mass))
}

#[test]
fn a_light_crate_is_pushed_along_and_a_heavy_one_stays() {
    for setting in settings() {
        let pushed = |mass: f32| {
            let mut run =
                Course::new(setting).with(crate_of(mass, Vec3::ONE, Vec3::NEG_Z)).start(hero(), Vec3::ZERO);
            ensure!(
                run,
                run.hold(walk(), 1.5).iter().all(|tick| tick.grounded && tick.feet.y.abs() < 1e-3),
                mass
            );
            ensure!(run, mass > 10.0 || run.character().state() == CharacterState::Walk);
            let place = run.position("crate");
            ensure!(
                run,
                (place.y - 0.5).abs() < 0.01 && run.feet().z - place.z > 0.76,
                mass,
                place,
                run.feet()
            );
            -1.0 - place.z
        };
        let [light, middling, heavy] = [5.0, 100.0, 1000.0].map(pushed);
        assert!(
            light > 3.0 && (0.5..light - 0.5).contains(&middling) && heavy < 0.01,
            "{setting:?}: {light} {middling} {heavy}"
        );
    }
}

#[test]
fn a_crate_is_not_squeezed_through_a_wall() {
    for setting in settings() {
        let course =
            Course::new(setting).wall(vec3(0.0, 0.0, -2.0), 0.0).with(crate_of(2.0, Vec3::ONE, Vec3::NEG_Z));
        let mut run = course.start(hero(), Vec3::ZERO);
        run.hold(crate::course::run(), 2.0);
        ensure!(
            run,
            run.hold(crate::course::run(), 1.0).iter().all(|tick| tick.moved.length() < 1e-3),
            run.feet()
        );
        ensure!(run, run.position("crate").distance(vec3(0.0, 0.5, -1.5)) < 0.03, run.position("crate"));
    }
}

#[test]
fn it_stands_on_a_crate_of_any_mass_without_a_tremble() {
    for setting in settings() {
        for mass in [0.7, 20.0, 7000.0] {
            let mut run = Course::new(setting)
                .with(crate_of(mass, Vec3::ONE, Vec3::ZERO))
                .start(hero(), vec3(0.3, 1.5, 0.2));
            run.hold(idle(), 2.0);
            for tick in run.hold(idle(), 1.0) {
                ensure!(run, tick.grounded && tick.moved.length() < 1e-5, mass, tick);
            }
            ensure!(
                run,
                run.feet().distance(vec3(0.3, 1.0, 0.2)) < 0.01 && run.count(EventKind::Land) == 1,
                mass,
                run.feet()
            );
        }
    }
}

#[test]
fn it_rides_a_sliding_crate() {
    for setting in settings() {
        let course = Course::new(setting);
        let sliding = BodyDef::default().mass(200.0).velocity(course.frame().rotation * Vec3::X * 4.0);
        let mut run = course
            .with(crate_of(1.0, vec3(2.0, 0.5, 2.0), Vec3::ZERO).motion(sliding))
            .start(hero(), Vec3::Y * 0.5);
        ensure!(run, run.hold(idle(), 2.0).iter().all(|tick| tick.grounded));
        ensure!(
            run,
            run.feet().x > 1.0 && level(run.feet() - run.position("crate")) < 0.01,
            run.feet(),
            run.position("crate")
        );
    }
}

#[test]
fn a_boulder_knocks_it_back_and_a_ball_hardly_does() {
    for setting in settings() {
        let knocked = |mass: f32| {
            let course = Course::new(setting);
            let rolling = BodyDef::default().mass(mass).velocity(course.frame().rotation * Vec3::Z * 6.0);
            let ball = ObjectDef::named("ball")
                .shape(Shape::Sphere { radius: 0.6 })
                .at(vec3(0.0, 0.6, -1.5))
                .motion(rolling);
            let mut run = course.with(ball).start(hero(), Vec3::ZERO);
            for _ in 0..setting.rate {
                let tick = run.step(idle());
                ensure!(
                    run,
                    tick.grounded && level(tick.feet - run.position("ball")) > 0.7,
                    mass,
                    tick,
                    run.position("ball")
                );
            }
            run.feet().z
        };
        let [ball, boulder] = [1.0, 1000.0].map(knocked);
        assert!(ball < 0.05 && boulder > 1.5, "{setting:?}: {ball} {boulder}");
    }
}

#[test]
fn a_crate_on_its_head_neither_crushes_it_nor_holds_it() {
    for setting in settings() {
        let mut run =
            Course::new(setting).with(crate_of(300.0, Vec3::ONE, Vec3::Y * 2.2)).start(hero(), Vec3::ZERO);
        ensure!(run, run.hold(idle(), 0.6).iter().all(|tick| tick.grounded && tick.feet.y.abs() < 1e-3));
        run.hold(crate::course::run(), 2.0);
        ensure!(run, run.feet().z < -5.0 && run.count(EventKind::Crush) == 0, run.feet());
    }
}

#[test]
fn its_weight_tips_a_plank_that_it_walks_out_on() {
    let course = Course::new(PLAIN).between(vec3(-2.0, 0.0, -1.0), vec3(2.0, 2.0, 4.0));
    let mut run =
        course.with(crate_of(30.0, vec3(1.0, 0.1, 4.0), Vec3::Y * 2.0)).start(hero(), Vec3::Y * 2.1);
    run.hold(idle(), 2.0);
    assert!((run.feet().y - 2.1).abs() < 0.01, "{}", run.feet());
    run.hold(walk(), 0.75);
    run.hold(idle(), 2.0);
    assert!(run.feet().y < 1.5, "{}", run.feet());
}

/// Balls, pipes and lumps of `radius`, each lying along X.
fn litter(radius: f32) -> [(Shape, Quat); 5] {
    let lying = Quat::from_rotation_z(90_f32.to_radians());
    [
        (Shape::Sphere { radius }, Quat::IDENTITY),
        (Shape::Cylinder { radius, height: 2.0 }, lying),
        (Shape::Capsule { radius, height: 4.0 * radius }, lying),
        (Shape::Ellipsoid { radii: vec3(1.3, 1.0, 1.1) * radius }, Quat::IDENTITY),
        (Shape::Box { size: Vec3::splat(2.0 * radius) }, Quat::IDENTITY),
    ]
}

#[test]
fn standing_on_something_that_rolls_does_not_sweep_it_away() {
    for radius in [0.04, 0.08, 0.11, 0.2, 0.29, 0.35, 0.5] {
        for ((shape, turn), step) in litter(radius).into_iter().flat_map(|it| (0..6).map(move |at| (it, at)))
        {
            let (mass, aside) = ([0.45, 8.0][step % 2], 0.02 + 0.04 * step as f32);
            let thing = ObjectDef::named("thing").shape(shape).at(Vec3::Y * radius).rotation(turn);
            let mut run = Course::new(PLAIN)
                .with(thing.motion(BodyDef::default().mass(mass)))
                .start(hero(), vec3(0.02, 2.0 * radius + 0.02, aside));
            let fastest = run.hold(idle(), 3.0).iter().map(|tick| level(tick.moved)).fold(0.0, math::max);
            ensure!(run, fastest / run.dt() < 1.0, shape, mass, aside, fastest / run.dt());
        }
    }
}

#[test]
fn a_boulder_on_its_head_sends_it_hardly_faster_than_that_falls() {
    for (mass, aside) in [500.0, 5000.0].into_iter().flat_map(|mass| [0.05, 0.2, 0.5].map(|x| (mass, x))) {
        let boulder = ObjectDef::default().shape(Shape::Sphere { radius: 0.4 }).at(vec3(aside, 5.0, 0.0));
        let mut run =
            Course::new(PLAIN).with(boulder.motion(BodyDef::default().mass(mass))).start(hero(), Vec3::ZERO);
        let speeds = (0..120).map(|_| (run.step(idle()), level(run.velocity())).1);
        let fastest = speeds.fold(0.0, math::max);
        // A fall of 4.6 m ends at 9.5 m/s.
        ensure!(run, (1.0..11.0).contains(&fastest), mass, aside, fastest);
    }
}
