//! Standing, driving, steering and braking on the level, and what is drawn of it.

use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, Handling, ObjectDef, PartDef, VehicleDef, WheelDef};
use tickwork_sim::snapshot::Snapshot;
use tickwork_sim::{Content, Controls, EventKind, Object, Plain, Shape, Surface, Vehicle};

use crate::course::*;
use crate::garage::*;
use crate::support;

#[test]
fn it_rests_with_its_wheels_where_they_were_given_and_sleeps() {
    for (car, setting) in outings() {
        let lopsided = BodyDef::default().mass(car.mass).center_of_mass(vec3(0.2, 0.0, -0.4));
        let mut run = plain(setting).with(car.at(Vec3::Y * 0.5).motion(lopsided)).play(&Plain);
        run.go(idle(), 5.0);
        ensure!(run, run.is_asleep() && (run.feet().y - car.height()).abs() < 2e-3, car, run.feet());
        let vehicle = run.vehicle();
        ensure!(run, vehicle.wheels().iter().all(|wheel| wheel.compression().abs() < 2e-3), vehicle);
        let loads: Vec<f32> = vehicle.wheels().iter().map(|wheel| wheel.contact().unwrap().load).collect();
        ensure!(run, (loads.iter().sum::<f32>() / (9.81 * car.mass) - 1.0).abs() < 0.01, loads);
        ensure!(run, loads[1] > loads[0] && loads[0] > loads[2], loads);
        ensure!(run, run.sim.world().get::<Object>(run.hero).unwrap().is_grounded());
        run.go(throttle(), 1.0);
        ensure!(run, run.feet().z < -1.0, run.feet());
    }
}

#[test]
fn any_car_speeds_up_stops_and_backs_in_a_straight_line() {
    for (car, setting) in outings() {
        let mut run = car.start(plain(setting));
        run.go(throttle(), 5.0);
        let (speed, from) = (run.vehicle().speed(), run.feet());
        ensure!(run, (17.0..21.0).contains(&speed) && from.x.abs() < 0.02, car, speed, from);
        let wheel = run.vehicle().wheels()[if car.drive[0] { 2 } else { 0 }];
        ensure!(run, (wheel.spin() * car.radius / speed - 1.0).abs() < 0.02, wheel);
        run.drive(brake(), 3.5, |run| ensure!(run, run.up().y > 0.99, car, run.up()));
        let deceleration = speed * speed / (2.0 * (from.z - run.feet().z));
        ensure!(
            run,
            (8.0..11.0).contains(&deceleration) && run.velocity().length() < 0.02,
            car,
            deceleration
        );
        run.go(idle().moving(0.0, -1.0), 8.0);
        ensure!(run, (-10.0..-9.0).contains(&run.vehicle().speed()), car, run.vehicle().speed());
        ensure!(run, run.feet().x.abs() < 0.05 && run.count(EventKind::Contact) == 0, car, run.feet());
    }
}

#[test]
fn the_throttle_against_its_way_brakes_first() {
    let mut run = SALOON.start(plain(PLAIN));
    run.go(throttle(), 3.0);
    run.go(idle().moving(0.0, -1.0), 2.0);
    assert!(run.vehicle().speed() < -2.0, "{}", run.vehicle().speed());
}

#[test]
fn full_throttle_over_many_triangles_is_straight_and_smooth() {
    for (car, setting) in outings() {
        let strips =
            (-4..4).flat_map(|x| (-10..240).map(move |z| vec3(x as f32 * 0.75, 0.0, z as f32 * -0.5)));
        let tile = |course: Course, at: Vec3| match setting.mesh {
            true => course.quad([at, at + Vec3::Z * 0.5, at + vec3(0.75, 0.0, 0.5), at + Vec3::X * 0.75]),
            false => course.between(at - Vec3::Y, at + vec3(0.75, 0.0, 0.5)),
        };
        let mut run = car.start(strips.fold(Course::empty(setting), tile));
        run.go(throttle(), 2.0);
        run.drive(throttle(), 5.0, |run| {
            ensure!(
                run,
                run.velocity().y.abs() < 5e-3 && run.feet().x.abs() < 0.05,
                car,
                run.velocity(),
                run.feet()
            );
            ensure!(run, run.vehicle().wheels().iter().all(|wheel| wheel.contact().is_some()), car);
        });
        ensure!(run, run.feet().z < -85.0 && run.count(EventKind::Contact) == 0, car, run.feet());
    }
}

#[test]
fn it_turns_the_way_it_is_steered_about_the_centre_that_its_wheels_give() {
    for ((car, setting), side) in outings().zip([1.0, -1.0].into_iter().cycle()) {
        let mut run = car.start(plain(setting));
        run.edit(|world, car| world.get_mut::<Vehicle>(car).map(|it| it.handling.top_speed = 3.0));
        run.go(idle().moving(side, 1.0), 3.0);
        let vehicle = run.vehicle();
        let (spin, [left, right]) = (
            run.sim.world().velocity(run.hero).unwrap().spin.y,
            [0, 1].map(|at| vehicle.wheels()[at].steering()),
        );
        let expected = 0.66 * car.size.z / math::tan(35_f32.to_radians());
        ensure!(
            run,
            (vehicle.speed() / (-side * spin) / expected - 1.0).abs() < 0.12,
            car,
            vehicle.speed(),
            spin
        );
        ensure!(run, side * left > 0.4 && right > left + 0.05 && vehicle.speed() > 2.5, car, left, right);
    }
}

#[test]
fn no_steering_at_any_speed_rolls_it_over_or_spins_it() {
    for ((car, setting), seconds) in outings().zip([2.0, 4.0, 7.0, 10.0].into_iter().cycle()) {
        let mut run = plain(setting).with(car.at(Vec3::Z * 350.0)).play(&Plain);
        run.go(throttle(), seconds);
        let mut hardest = 0.0;
        let swerves = [(1.0, 1.0), (-1.0, 1.0), (1.0, 0.0), (-1.0, 0.0)].map(|(x, y)| idle().moving(x, y));
        for input in swerves.into_iter().chain([brake().moving(1.0, 0.0)]) {
            run.drive(input, 1.5, |run| {
                let own = run.rotation().conjugate() * run.velocity();
                let tail = run.vehicle().wheels()[2].contact().map_or(0.0, |it| it.slip.x.abs());
                ensure!(
                    run,
                    run.up().y > 0.98 && tail < 0.1 + 0.25 * own.z.abs(),
                    car,
                    seconds,
                    input,
                    run.up(),
                    own,
                    tail
                );
                hardest =
                    math::max(hardest, (run.sim.world().velocity(run.hero).unwrap().spin.y * own.z).abs());
            });
        }
        ensure!(run, hardest > 6.0, car, seconds, hardest);
    }
}

#[test]
fn an_anti_roll_bar_lessens_the_lean_in_a_bend() {
    let lean = |anti_roll: f32| {
        let car = VAN
            .at(Vec3::ZERO)
            .vehicle(VAN.vehicle().handling(Handling::default().anti_roll(anti_roll).top_speed(12.0)));
        let mut run = plain(PLAIN).with(car).play(&Plain);
        run.go(idle().moving(0.5, 1.0), 8.0);
        (run.rotation() * Vec3::X).y
    };
    let (soft, stiff) = (lean(0.0), lean(1.0));
    assert!(stiff > 0.0 && (2.5..3.5).contains(&(soft / stiff)), "{soft} {stiff}");
}

#[test]
fn on_ice_the_wheels_spin_and_lock() {
    let icy = |part: bool| {
        let (mut course, ice) = (Course::empty(PLAIN), Surface::new(0.005, 0.0));
        let slab = Shape::Box { size: vec3(200.0, 1.0, 200.0) };
        let floor = match part {
            true => ObjectDef::default().shape(course.scene.add_compound([PartDef::new(slab).surface(ice)])),
            false => ObjectDef::default().shape(slab).surface(ice),
        };
        SALOON.start(course.with(floor.at(Vec3::Y * -0.5)))
    };
    for mut run in [icy(false), icy(true)] {
        run.go(throttle(), 4.0);
        let slip = |run: &Run, at: usize| run.vehicle().wheels()[at].contact().unwrap().slip.y;
        assert!((1.0..2.5).contains(&run.vehicle().speed()), "{}", run.vehicle().speed());
        assert!(slip(&run, 0).abs() < 0.01 && slip(&run, 2) < -5.0, "{:?}", run.vehicle());
        run.go(brake(), 0.6);
        assert!(slip(&run, 0) > 0.5 && run.vehicle().wheels()[0].spin().abs() < 0.01, "{:?}", run.vehicle());
    }
}

#[test]
fn a_game_drives_one_that_has_no_player_and_overrules_one_that_has() {
    let unmanned = VehicleDef::new(SALOON.vehicle().wheels);
    for (vehicle, holds) in [(unmanned, true), (SALOON.vehicle(), false)] {
        let mut run = plain(PLAIN).with(SALOON.at(Vec3::ZERO).vehicle(vehicle)).play(&Plain);
        run.go(idle(), 2.0);
        run.edit(|world, car| {
            world.get_mut::<Vehicle>(car).map(|it| it.drive(Controls::default().throttle(7.0)))
        });
        run.go(idle(), 1.0 / 60.0);
        assert!(run.velocity().z < -0.05 && run.vehicle().controls().throttle == 1.0);
        run.go(idle(), 1.0);
        assert_eq!(run.velocity().z < -4.0, holds);
    }
}

#[test]
fn toys_lorries_trikes_and_compounds_drive_too() {
    let toy = Car { mass: 0.5, size: vec3(0.18, 0.06, 0.4), radius: 0.035, ..SALOON };
    let mut course = plain(PLAIN);
    let parts = [(vec3(1.8, 0.6, 4.0), Vec3::ZERO), (vec3(1.6, 0.6, 2.0), vec3(0.0, 0.6, 0.5))];
    let cab =
        course.scene.add_compound(parts.map(|(size, at)| PartDef::new(Shape::Box { size }).position(at)));
    let axle =
        |z: f32| [-1.1, 1.1].map(|x| WheelDef::new(vec3(x, -1.0, z), 0.5).steer(z < 0.0).drive(z > 0.0));
    let lorry = Car { mass: 20_000.0, size: vec3(2.4, 2.0, 9.0), radius: 0.5, ..SALOON };
    let mut trike = SALOON.vehicle();
    trike.wheels.remove(0);
    trike.wheels[0].position.x = 0.0;
    let scene = course.scene;
    for (car, height) in [
        (toy.at(Vec3::ZERO), toy.height()),
        (SALOON.at(Vec3::ZERO).shape(cab), SALOON.height()),
        (SALOON.at(Vec3::Y * SALOON.height()).scale(Vec3::splat(2.0)), 2.0 * SALOON.height()),
        (SALOON.at(Vec3::ZERO).vehicle(trike), SALOON.height()),
        (
            lorry.at(Vec3::ZERO).vehicle(
                VehicleDef::new([-3.0, 2.0, 3.2].map(axle).concat()).player(tickwork_sim::PlayerId(0)),
            ),
            lorry.height(),
        ),
    ] {
        let mut course = Course::empty(PLAIN);
        course.scene = scene.clone();
        let mut run = course.with(car).play(&Plain);
        run.go(idle(), 2.0);
        assert!(run.is_asleep() && (run.feet().y / height - 1.0).abs() < 0.01, "{} {height}", run.feet());
        run.go(throttle(), 2.0);
        assert!(run.feet().z < -6.0 && run.feet().x.abs() < 0.02, "{} {height}", run.feet());
        run.go(idle().moving(0.5, 0.2), 2.0);
        assert!(run.feet().x > 1.0 && run.up().y > 0.98, "{} {height}", run.feet());
    }
}

#[test]
fn wheels_are_drawn_rolling_and_steered() {
    let mut hidden = SALOON.vehicle();
    hidden.wheels[3].visible = false;
    let mut run = plain(PLAIN).with(SALOON.at(Vec3::ZERO).vehicle(hidden)).play(&Plain);
    assert_eq!(run.sim.world().content().hash(), SALOON.start(plain(PLAIN)).sim.world().content().hash());
    run.go(idle().moving(1.0, 1.0), 0.5);
    let before: Snapshot = run.sim.snapshot();
    run.go(idle().moving(1.0, 1.0), 1.0 / 60.0);
    let (now, body) = (run.sim.snapshot(), run.transform(run.hero));
    assert_eq!(now.instances.len(), 1 + 3 * 2);
    assert_eq!(now.changes_since(&before), Default::default());
    let mut shown = Vec::new();
    run.sim.world().each_shown(|it| shown.push((it.id, it.appearance(&now.content), it.transform)));
    assert!(now.instances.iter().all(|it| shown.contains(&(it.id, Some(it.appearance), it.transform))));
    // A tyre is a cylinder about its own Y.
    for (tyre, wheel) in now.instances[1..].iter().step_by(2).zip(run.vehicle().wheels()) {
        let (pose, earlier) = (tyre.transform, before.instance(tyre.id).unwrap().transform);
        let axle = body.rotation * Quat::from_rotation_y(-wheel.steering()) * Vec3::X;
        assert!(pose.up().dot(axle).abs() > 0.9999 && wheel.steer == (wheel.steering() > 0.4), "{wheel:?}");
        assert!(
            (pose.position.y - SALOON.radius).abs() < 0.01 && !run.sim.world().exists(tyre.id),
            "{pose:?}"
        );
        let rolled = (pose.rotation * earlier.rotation.conjugate()).to_scaled_axis().dot(-axle);
        assert!(rolled > 0.03 && (rolled * 60.0 / wheel.spin() - 1.0).abs() < 0.05, "{rolled} {wheel:?}");
    }
}

#[test]
fn what_is_missing_or_wrong_is_a_load_error_that_names_it() {
    let error = |object: ObjectDef| Content::bake(support::scene([object])).unwrap_err().to_string();
    let with = |change: fn(&mut VehicleDef)| {
        let mut vehicle = SALOON.vehicle();
        change(&mut vehicle);
        error(SALOON.at(Vec3::ZERO).vehicle(vehicle))
    };
    for (found, expected) in [
        (error(block(Vec3::ONE).vehicle(SALOON.vehicle())), "has no `body`"),
        (with(|it| it.wheels.clear()), "`vehicle.wheels`: a vehicle needs wheels"),
        (with(|it| it.wheels = it.wheels.repeat(9)), "has 36 wheels, and the limit is 32"),
        (with(|it| it.wheels[2].radius = 0.0), "vehicle.wheels.2.radius"),
        (with(|it| it.wheels[1].position.x = f32::NAN), "vehicle.wheels.1.position.x"),
        (with(|it| it.handling.max_steer = 2.0), "`vehicle.max_steer`: must be from 0 to 80"),
        (with(|it| it.player = Some(tickwork_sim::PlayerId(64))), "vehicle.player"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}
