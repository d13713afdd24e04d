//! Characters in vehicles.

use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{Camera, CharacterDef, ObjectDef, VehicleDef};
use tickwork_sim::{Plain, PlayerId};

use crate::course::*;
use crate::garage::*;

const SEAT: Vec3 = vec3(-0.4, -0.3, 0.0);

/// A car with no player of its own, and player 0 seated in it.
fn boarded(course: Course) -> Run {
    let car = SALOON.at(Vec3::ZERO).vehicle(VehicleDef::new(SALOON.vehicle().wheels));
    let driver = ObjectDef::named("driver").at(Vec3::Z * 10.0).motion(CharacterDef::player(PlayerId(0)));
    let mut run = course.with(car).with(driver).play(&Plain);
    run.edit(|world, car| world.seat(world.find("driver")?, car, SEAT));
    run
}

fn unseat(run: &mut Run) -> bool {
    run.edit(|world, _| world.unseat(world.find("driver")?))
}

#[test]
fn a_seated_player_drives_rides_along_and_gets_out_beside_it() {
    for setting in settings() {
        let mut run = boarded(plain(setting));
        run.drive(throttle(), 3.0, |run| {
            let seat = run.transform(run.hero).to_world(SEAT);
            ensure!(run, run.transform(run.id("driver")).position.distance(seat) < 1e-4);
        });
        ensure!(run, run.feet().z < -15.0 && run.feet().x.abs() < 0.1 && run.up().y > 0.999, run.feet());
        ensure!(run, unseat(&mut run));
        let aside = run.position("driver") - run.feet();
        ensure!(run, (aside.x + 1.3).abs() < 0.02 && aside.z.abs() < 0.05, aside);
        let out = run.position("driver");
        run.go(idle(), 4.0);
        ensure!(
            run,
            run.is_asleep()
                && run.position("driver").y.abs() < 1e-3
                && run.position("driver").z < out.z - 2.0
        );
        let parked = run.feet();
        run.go(idle().moving(-1.0, 0.0), 1.0);
        ensure!(run, run.feet() == parked && run.position("driver").x < -3.0, run.position("driver"));
    }
}

#[test]
fn one_gets_out_through_what_it_ignores_but_not_through_what_only_the_car_does() {
    for (ignorer, side) in [("driver", -1.0), ("hero", 1.0)] {
        let field = block(vec3(0.2, 4.0, 9.0)).name("field").at(vec3(-1.3, 2.0, 0.0));
        let mut run = boarded(plain(PLAIN).with(field));
        run.edit(|world, _| world.set_ignoring(world.find(ignorer)?, world.find("field")?, true));
        ensure!(run, unseat(&mut run) && run.position("driver").x * side > 1.2, run.position("driver"));
    }
}

#[test]
fn nobody_gets_out_into_a_wall_or_through_one() {
    let beside = |course: Course, x: f32| course.between(vec3(x - 0.01, 0.0, -9.0), vec3(x + 0.01, 5.0, 9.0));
    let across = |course: Course, z: f32| course.between(vec3(-9.0, 0.0, z - 0.01), vec3(9.0, 5.0, z + 0.01));
    for setting in settings() {
        let mut run = boarded(beside(plain(setting), -0.95));
        ensure!(run, unseat(&mut run) && run.position("driver").x > 1.2, run.position("driver"));
        let pen = || across(across(beside(beside(plain(setting), -1.1), 1.1), -2.2), 2.2);
        let mut run = boarded(pen());
        ensure!(run, unseat(&mut run) && run.position("driver").y > 0.95, run.position("driver"));
        let mut run = boarded(pen().between(vec3(-9.0, 2.3, -9.0), vec3(9.0, 2.4, 9.0)));
        ensure!(run, !unseat(&mut run) && run.sim.world().parent(run.id("driver")) == Some(run.hero));
    }
}

#[test]
fn only_a_character_is_seated_and_only_in_a_vehicle() {
    let mut run = boarded(plain(PLAIN));
    let (car, driver) = (run.hero, run.id("driver"));
    assert!(unseat(&mut run));
    run.edit(|world, _| {
        assert!(world.seat(car, car, SEAT).unwrap_err().to_string().contains("character"));
        assert!(world.seat(driver, driver, SEAT).unwrap_err().to_string().contains("vehicle"));
        assert!(world.unseat(driver).unwrap_err().to_string().contains("driver is not seated"));
        Ok(())
    });
}

#[test]
fn each_player_looks_through_the_camera_that_follows_their_car() {
    let mut course = plain(PLAIN);
    for (name, player) in [("rival", 1), ("hero", 0)] {
        let car = SALOON.at(Vec3::X * 9.0 * f32::from(player)).name(name);
        let camera = ObjectDef::named(format!("behind {name}")).camera(Camera::default().follow(name));
        course = course.with(car.vehicle(SALOON.vehicle().player(PlayerId(player)))).with(camera);
    }
    let mut run = course.play(&Plain);
    run.go(idle(), 0.1);
    let views: Vec<_> = run.sim.snapshot().players.iter().map(|(_, view)| view.id).collect();
    assert_eq!(views, ["behind hero", "behind rival"].map(|name| Some(run.id(name))));
}
