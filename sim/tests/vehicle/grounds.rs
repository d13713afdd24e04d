//! Slopes, ramps, kerbs, ferries, planks and bridges.

use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{
    BodyDef, JointDef, JointKind, KinematicDef, Motion, MoverDef, ObjectDef, PathKey, Repeat,
};
use tickwork_sim::{Body, EventKind, Plain, Surface, Velocity};

use crate::course::*;
use crate::garage::*;

fn on_slope(car: Car, setting: Setting, degrees: f32, heading: f32) -> (Course, ObjectDef) {
    let tilt = Quat::from_rotation_x(degrees.to_radians());
    let course = Course::empty(setting).solid(tilt * Vec3::Y * -0.5, vec3(100.0, 1.0, 100.0), tilt);
    (course, car.on(Vec3::ZERO, tilt * Quat::from_rotation_y(heading.to_radians())))
}

#[test]
fn a_braked_car_does_not_creep_on_a_slope_whichever_way_it_faces() {
    for ((car, setting), heading) in
        outings().flat_map(|it| [0.0, 50.0, 90.0, 180.0].map(|heading| (it, heading)))
    {
        let (course, object) = on_slope(car, setting, if heading == 50.0 { 25.0 } else { 15.0 }, heading);
        // Awake, so that sleep cannot hide a creep.
        let mut run = course.with(object.motion(BodyDef::default().mass(car.mass).sleep(false))).play(&Plain);
        let start = run.feet();
        run.go(brake(), 2.0);
        let settled = run.feet();
        run.go(brake(), 10.0);
        ensure!(
            run,
            run.feet().distance(settled) < 1e-3 && settled.distance(start) < 0.03,
            car,
            heading,
            start,
            settled,
            run.feet()
        );
    }
}

#[test]
fn a_laden_car_holds_on_a_slope_and_a_parked_one_rolls_once_it_is_let_go() {
    for setting in settings() {
        let (course, car) = on_slope(SALOON, setting, 15.0, 0.0);
        let above = car.transform.to_world(Vec3::Y * 0.55);
        let load = block(vec3(1.0, 0.5, 1.0)).at(above).rotation(car.transform.rotation);
        let car = car.vehicle(SALOON.vehicle().parked(true));
        let mut run = course.with(car).with(load.motion(BodyDef::default().mass(600.0))).play(&Plain);
        crate::support::run(&mut run.sim, 3 * u64::from(setting.rate));
        let settled = run.feet();
        crate::support::run(&mut run.sim, 5 * u64::from(setting.rate));
        ensure!(run, run.feet().distance(settled) < 2e-3 && run.is_asleep(), settled, run.feet());
        run.go(idle(), 2.0);
        ensure!(run, run.feet().z > 2.0, run.feet());
    }
}

#[test]
fn it_climbs_a_hill_from_rest() {
    for (car, setting) in outings() {
        let (course, object) = on_slope(car, setting, 15.0, 0.0);
        let mut run = course.with(object).play(&Plain);
        run.go(throttle(), 4.0);
        ensure!(run, run.feet().z < -8.0 && run.feet().x.abs() < 0.05, car, run.feet());
    }
}

#[test]
fn it_jumps_a_ramp_and_lands_on_its_wheels() {
    for (car, setting) in outings() {
        let tilt = Quat::from_rotation_x(12_f32.to_radians());
        let ramp = vec3(0.0, 0.0, -35.0) + tilt * vec3(0.0, -0.5, -3.0);
        let (mut run, mut aloft) = (car.start(plain(setting).solid(ramp, vec3(6.0, 1.0, 8.0), tilt)), 0.0);
        run.drive(throttle(), 8.0, |run| {
            aloft +=
                run.dt() * f32::from(run.vehicle().wheels().iter().all(|wheel| wheel.contact().is_none()));
            ensure!(run, run.up().y > 0.7 && run.feet().y < 3.5 + car.height(), car, run.up(), run.feet());
        });
        ensure!(run, (0.5..1.5).contains(&aloft) && run.feet().x.abs() < 1.0, car, aloft, run.feet());
        ensure!(
            run,
            (run.feet().y - car.height()).abs() < 0.02 && run.vehicle().speed() > 20.0,
            car,
            run.feet()
        );
    }
}

#[test]
fn a_kerb_is_climbed_and_a_crack_is_crossed_at_any_speed() {
    for ((car, setting), run_up) in outings().zip([3.0, 20.0, 60.0, 100.0].into_iter().cycle()) {
        let course = plain(setting).between(vec3(-5.0, -1.0, -run_up - 4.0), vec3(5.0, 0.15, -run_up));
        let mut run = car.start(course.between(vec3(-5.0, -1.0, -400.0), vec3(5.0, 0.15, -run_up - 4.08)));
        run.drive(throttle(), 9.0, |run| {
            ensure!(
                run,
                run.up().y > 0.98 && run.feet().y < car.height() + 0.3,
                car,
                run_up,
                run.up(),
                run.feet()
            );
        });
        ensure!(
            run,
            (run.feet().y - car.height() - 0.15).abs() < 0.01 && run.vehicle().speed() > 26.0,
            car,
            run.feet()
        );
    }
}

#[test]
fn a_drop_is_taken_without_a_bounce_and_sunken_wheels_come_up() {
    for ((car, setting), drop) in outings().zip([1.0, 4.0, 15.0, -0.25].into_iter().cycle()) {
        let (mut run, mut landed) = (plain(setting).with(car.at(Vec3::Y * drop)).play(&Plain), false);
        run.drive(idle(), 6.0, |run| {
            landed |= run.feet().y < car.height();
            ensure!(run, !landed || run.feet().y < car.height() + 0.12, car, drop, run.feet());
        });
        ensure!(
            run,
            run.is_asleep() && run.feet().distance(Vec3::Y * car.height()) < 0.02,
            car,
            drop,
            run.feet()
        );
    }
}

#[test]
fn a_wall_stops_it_and_is_not_climbed() {
    for (car, setting) in outings() {
        let mut run = car.start(plain(setting).wall(Vec3::Z * -20.0, 0.0));
        run.drive(throttle(), 7.0, |run| {
            ensure!(run, run.feet().z > -20.0 && run.up().y > 0.9, car, run.feet())
        });
        ensure!(run, (run.feet().y - car.height()).abs() < 0.05, car, run.feet());
        ensure!(
            run,
            run.velocity().length() < 0.05 && run.count(EventKind::Contact) > 0,
            car,
            run.velocity()
        );
    }
}

fn deck() -> ObjectDef {
    block(vec3(16.0, 1.0, 24.0)).name("deck").at(Vec3::Y * -0.5)
}

#[test]
fn a_ferry_carries_it_whatever_moves_that() {
    for (setting, velocity) in
        settings().zip([vec3(2.0, 0.0, 0.0), vec3(0.0, 0.0, -3.0), vec3(1.0, 0.5, 2.0)].into_iter().cycle())
    {
        let raft = BodyDef::default().mass(1e9).gravity(false).velocity(velocity);
        let turning = KinematicDef::default().velocity(velocity).spin(Vec3::Y * 0.3);
        let motions: [Motion; 4] = [
            KinematicDef::default().velocity(velocity).into(),
            turning.into(),
            MoverDef::default().velocity(velocity).into(),
            raft.into(),
        ];
        for (motion, as_child) in motions.into_iter().flat_map(|it| [(it.clone(), false), (it, true)]) {
            let hull = block(Vec3::ONE).at(Vec3::Y * -2.0).child(deck().at(Vec3::Y * 1.5));
            let ferry = if as_child { hull } else { deck() }.name("ferry").motion(motion.clone());
            let mut run =
                Course::empty(setting).with(ferry).with(SALOON.at(vec3(3.0, 0.0, 2.0))).play(&Plain);
            let aboard = |run: &Run| run.transform(run.hero).relative_to(&run.transform(run.id("ferry")));
            run.go(brake(), 3.0);
            let settled = aboard(&run);
            run.go(brake(), 10.0);
            let (moved, turned) = (
                aboard(&run).position.distance(settled.position),
                aboard(&run).rotation.angle_between(settled.rotation),
            );
            ensure!(
                run,
                moved < 0.01 && turned < 0.01 && run.vehicle().speed().abs() < 0.02,
                motion,
                as_child,
                moved,
                turned
            );
            ensure!(
                run,
                run.vehicle().wheels().iter().all(|it| it.compression().abs() < 0.02),
                motion,
                as_child
            );
        }
    }
}

#[test]
fn a_sleeping_car_wakes_when_its_lift_starts_or_its_floor_goes() {
    let key = |time: f32, y: f32| PathKey::at(time).position(Vec3::Y * (y - 0.5));
    let lift =
        KinematicDef::default().keys(vec![key(0.0, 0.0), key(2.0, 0.0), key(4.0, -2.0)]).repeat(Repeat::Once);
    let mut run = SALOON.start(Course::empty(PLAIN).with(deck().motion(lift)));
    run.go(idle(), 1.9);
    assert!(run.is_asleep());
    run.go(idle(), 5.0);
    assert!(run.is_asleep() && (run.feet().y + 2.0 - SALOON.height()).abs() < 2e-3, "{}", run.feet());

    let mut run = SALOON.start(Course::empty(PLAIN).with(deck()));
    run.go(idle(), 2.0);
    run.edit(|world, _| world.despawn(world.find("deck")?));
    run.go(idle(), 0.5);
    assert!((run.velocity().y + 4.905).abs() < 0.01, "{}", run.velocity());
}

#[test]
fn a_driven_wheel_pushes_a_loose_plank_back_and_a_parked_one_lets_it_sleep() {
    for (setting, mass) in settings().zip([2.0, 10.0, 40.0, 5.0].into_iter().cycle()) {
        let plank = block(vec3(0.5, 0.05, 2.0))
            .name("plank")
            .at(vec3(0.9, 0.025, 1.32))
            .surface(Surface::new(0.5, 0.0));
        let course = Course::empty(setting)
            .with(block(vec3(200.0, 1.0, 200.0)).at(Vec3::Y * -0.5).surface(Surface::new(0.2, 0.0)));
        let mut run = course
            .with(plank.motion(BodyDef::default().mass(mass)))
            .with(SALOON.at(Vec3::Y * 0.05))
            .play(&Plain);
        run.go(brake(), 5.0);
        let (plank, start) = (run.id("plank"), run.position("plank"));
        ensure!(
            run,
            run.is_asleep() && run.sim.world().get::<Body>(plank).unwrap().is_asleep(),
            mass,
            run.velocity()
        );
        ensure!(
            run,
            run.vehicle().wheels()[3].contact().unwrap().object == plank && (start.y - 0.025).abs() < 0.01,
            mass,
            start
        );
        run.drive(throttle(), 2.0, |run| {
            let speed = run.sim.world().velocity(plank).unwrap().linear.length();
            ensure!(
                run,
                speed < 15.0 && (0.01..0.5).contains(&run.position("plank").y),
                mass,
                speed,
                run.position("plank")
            );
        });
        ensure!(
            run,
            run.position("plank").z > start.z + 0.5 && run.feet().z < -3.0,
            mass,
            run.position("plank"),
            run.feet()
        );
    }
}

#[test]
fn a_car_and_its_raft_keep_their_momentum() {
    let raft = deck().motion(BodyDef::default().mass(3600.0)).surface(Surface::default());
    let ice = block(vec3(100.0, 1.0, 100.0)).at(Vec3::Y * -1.5).surface(Surface::new(0.0, 0.0));
    let mut run = SALOON.start(Course::empty(PLAIN).with(ice).with(raft));
    run.go(throttle(), 1.0);
    let raft = run.sim.world().get::<Velocity>(run.id("deck")).unwrap().linear;
    assert!(
        raft.z > 1.0 && (3.0 * raft + run.velocity()).with_y(0.0).length() < 0.02,
        "{raft} {}",
        run.velocity()
    );
}

#[test]
fn it_tips_a_seesaw_that_it_drives_over() {
    for setting in settings() {
        let tilt = Quat::from_rotation_x(math::asin(0.1));
        let ramp = block(vec3(4.0, 0.05, 12.0)).name("ramp").at(vec3(0.0, 0.63, -10.0)).rotation(tilt);
        let ramp =
            ramp.motion(BodyDef::default().mass(200.0)).joint(JointDef::new(JointKind::Hinge).axis(Vec3::X));
        let (mut run, mut highest) = (SALOON.start(plain(setting).with(ramp)), 0.0);
        run.drive(idle().moving(0.0, 0.35), 9.0, |run| {
            highest = math::max(highest, run.feet().y - SALOON.height())
        });
        let tipped = run.transform(run.id("ramp")).forward().y;
        ensure!(
            run,
            tipped < -0.08 && (0.5..1.1).contains(&highest) && run.feet().z < -20.0,
            tipped,
            highest,
            run.feet()
        );
    }
}

/// Ten planks on hinges, whose middle is at the origin and whose ends are `sag` higher.
fn bridge(setting: Setting, sag: f32, mass: f32) -> Course {
    let knot = |at: u8| {
        vec3(0.0, sag * (f32::from(at) * 0.2 - 1.0) * (f32::from(at) * 0.2 - 1.0) - 0.05, f32::from(at) - 5.0)
    };
    (0..10).fold(Course::empty(setting), |course, at| {
        let (a, b) = (knot(at), knot(at + 1));
        let hinge =
            |z: f32| JointDef::new(JointKind::Hinge).axis(Vec3::X).anchor(Vec3::Z * z * a.distance(b));
        let plank = block(vec3(3.0, 0.1, 0.95))
            .name(format!("plank{at}"))
            .at((a + b) * 0.5)
            .rotation(math::facing(a - b));
        let plank =
            plank.joint(if at == 0 { hinge(-0.5) } else { hinge(-0.5).to(format!("plank{}", at - 1)) });
        course
            .with(if at == 9 { plank.joint(hinge(0.5)) } else { plank }.motion(BodyDef::default().mass(mass)))
    })
}

#[test]
fn a_hanging_bridge_bears_its_weight_and_lets_it_drive_off() {
    for (setting, (sag, mass)) in
        settings().zip([(0.5, 40.0), (0.5, 40.0), (0.0, 15.0), (0.3, 150.0), (0.6, 15.0), (0.0, 40.0)])
    {
        let bank = bridge(setting, sag, mass).between(vec3(-9.0, -2.0, -90.0), vec3(9.0, sag, -5.1));
        let mut run = bank.with(SALOON.at(Vec3::Y * 0.08 * sag)).play(&Plain);
        run.drive(brake(), 8.0, |run| {
            ensure!(run, run.feet().y < SALOON.height() + 0.1, sag, mass, run.feet())
        });
        let (mut borne, world) = (0.0, run.sim.world());
        let ends = [world.joints()[0], world.joints()[10]];
        run.drive(brake(), 2.0, |run| {
            ensure!(
                run,
                run.velocity().length() < 0.3 && level(run.feet()) < 0.2,
                sag,
                mass,
                run.feet(),
                run.velocity()
            );
            borne += ends.iter().map(|&end| run.sim.world().joint(end).unwrap().force.y).sum::<f32>()
                * run.dt()
                / 2.0;
        });
        ensure!(run, (borne / (9.81 * (SALOON.mass + 10.0 * mass)) - 1.0).abs() < 0.05, sag, mass, borne);
        run.drive(throttle(), 3.0, |run| {
            ensure!(run, run.up().y > 0.9 && run.feet().y < sag + 1.2, sag, mass, run.feet())
        });
        ensure!(run, run.feet().z < -9.0 && run.feet().x.abs() < 0.5, sag, mass, run.feet());
    }
}
