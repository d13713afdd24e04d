//! Characters on bodies and movers, which they follow on the same tick.

use tickwork_sim::math::{Vec3, vec3, yaw_of};
use tickwork_sim::scene::{BodyDef, Motion, MoverDef, ObjectDef, PartDef};
use tickwork_sim::{Buttons, Plain, Shape, Surface};

use crate::course::*;

/// A deck whose top is at height 0, on each thing that moves after characters do: as itself, and as its child.
fn rides(setting: Setting, velocity: Vec3, spin: f32) -> impl Iterator<Item = Course> {
    let (velocity, spin) = (Course::empty(setting).frame().rotation * velocity, Vec3::Y * spin);
    let body = BodyDef::default().mass(1e7).gravity(false).velocity(velocity).spin(spin);
    let motions: [Motion; 2] = [body.into(), MoverDef::default().velocity(velocity).spin(spin).into()];
    motions.into_iter().flat_map(|it| [(it.clone(), false), (it, true)]).map(move |(motion, as_child)| {
        let deck = block(vec3(12.0, 1.0, 12.0)).at(Vec3::Y * -0.5);
        let whole =
            if as_child { block(Vec3::ONE).at(Vec3::Y * -2.0).child(deck.at(Vec3::Y * 1.5)) } else { deck };
        Course::empty(setting).with(whole.name("ride").motion(motion))
    })
}

fn aboard(run: &Run, name: &str) -> Vec3 {
    run.transform(run.id("ride")).to_local(run.transform(run.id(name)).position)
}

#[test]
fn a_rider_and_what_it_wears_keep_their_place_on_every_tick() {
    for (setting, (velocity, spin)) in settings().flat_map(|it| {
        [(vec3(20.0, 0.0, 0.0), 0.0), (vec3(1.0, 3.0, 0.0), 0.0), (vec3(0.0, -3.0, 2.0), 1.0)]
            .map(|motion| (it, motion))
    }) {
        for (number, course) in rides(setting, velocity, spin).enumerate() {
            let rider = ObjectDef::named("hero").at(vec3(2.0, 0.0, 1.0)).motion(hero());
            let mut run = course.with(rider.child(ObjectDef::named("hat").at(Vec3::Y * 1.8))).play(&Plain);
            let start = [aboard(&run, "hero"), aboard(&run, "hero/hat")];
            for _ in 0..setting.rate {
                ensure!(run, run.step(idle()).grounded, number, velocity);
                let now = [aboard(&run, "hero"), aboard(&run, "hero/hat")];
                ensure!(
                    run,
                    (0..2).all(|at| now[at].distance(start[at]) < 3e-3),
                    number,
                    velocity,
                    start,
                    now
                );
                ensure!(
                    run,
                    spin != 0.0 || run.velocity().distance(velocity) < 0.05,
                    number,
                    velocity,
                    run.velocity()
                );
            }
            let facing = run.transform(run.hero).relative_to(&run.transform(run.id("ride"))).forward();
            ensure!(run, yaw_of(facing).abs() < 1e-3 && run.character().speed() < 1e-3, number, facing);
        }
    }
}

#[test]
fn a_jump_aboard_is_as_on_land() {
    for (setting, velocity) in
        settings().flat_map(|it| [(it, vec3(20.0, 0.0, 0.0)), (it, vec3(0.0, 4.0, -3.0))])
    {
        for (number, course) in rides(setting, velocity, 0.0).enumerate() {
            let mut run = course.start(hero(), Vec3::ZERO);
            run.hold(idle(), 0.2);
            let (start, mut highest) = (aboard(&run, "hero"), 0.0);
            for _ in 0..setting.rate * 3 / 2 {
                run.step(idle().holding(Buttons::JUMP));
                highest = tickwork_sim::math::max(highest, aboard(&run, "hero").y - start.y);
                ensure!(
                    run,
                    level(aboard(&run, "hero") - start) < 0.01,
                    number,
                    velocity,
                    aboard(&run, "hero")
                );
            }
            ensure!(
                run,
                (highest - 1.274).abs() < 0.02 && run.character().is_grounded(),
                number,
                velocity,
                highest
            );
        }
    }
}

#[test]
fn cargo_that_travels_with_a_rider_does_not_strike_it() {
    for setting in settings() {
        let course = rides(setting, Vec3::X * 20.0, 0.0).next().unwrap();
        let cargo = BodyDef::default().mass(200.0).velocity(course.frame().rotation * Vec3::X * 20.0);
        let course = course.with(block(Vec3::ONE).name("cargo").at(vec3(-1.6, 0.5, 0.0)).motion(cargo));
        let mut run = course.start(hero(), Vec3::ZERO);
        run.hold(idle(), 0.1);
        run.hold(idle().moving(-1.0, 0.0), 1.0);
        run.hold(idle(), 1.0);
        let (hero, cargo) = (aboard(&run, "hero"), aboard(&run, "cargo"));
        ensure!(run, (hero.x + 0.8).abs() < 0.04 && (cargo.x + 1.6).abs() < 0.02, hero, cargo);
    }
}

#[test]
fn a_wall_takes_a_rider_off() {
    for setting in settings() {
        for course in rides(setting, Vec3::Z * -10.0, 0.0) {
            let mut run =
                course.between(vec3(-9.0, 0.5, -3.02), vec3(9.0, 30.0, -3.0)).start(hero(), Vec3::ZERO);
            ensure!(run, run.hold(idle(), 0.7).iter().all(|tick| tick.feet.z > -2.701), run.feet());
            ensure!(run, run.feet().z < -2.69, run.feet());
        }
    }
}

#[test]
fn each_part_of_a_mover_grips_a_body_by_its_own_surface() {
    let mut course = Course::empty(PLAIN);
    let slab = |x: f32| PartDef::new(Shape::Box { size: vec3(4.0, 1.0, 20.0) }).position(Vec3::X * x);
    let deck = course.scene.add_compound([slab(-2.0), slab(2.0).surface(Surface::new(0.0, 0.0))]);
    course = course.with(
        ObjectDef::default()
            .shape(deck)
            .at(Vec3::Y * -0.5)
            .motion(MoverDef::default().velocity(Vec3::Z * 2.0)),
    );
    for (name, x) in [("hero", -2.0), ("on ice", 2.0)] {
        course = course.with(block(Vec3::ONE).name(name).at(vec3(x, 0.5, 0.0)).motion(BodyDef::default()));
    }
    let mut run = course.play(&Plain);
    crate::support::run(&mut run.sim, 120);
    assert!(
        run.position("hero").z > 3.4 && run.position("on ice").z.abs() < 0.01,
        "{}",
        run.position("on ice")
    );
}
