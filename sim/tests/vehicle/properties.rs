//! What holds for any vehicle on any ground.

use proptest::prelude::*;
use tickwork_sim::math::{self, Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, Handling, KinematicDef, ObjectDef, VehicleDef, WheelDef};
use tickwork_sim::{Buttons, Game, InputFrame, Plain, PlayerId, PlayerInput, Rng, Rules, Sim, World};

use crate::course::*;
use crate::garage::*;
use crate::support;

fn any_car(rng: &mut Rng) -> Car {
    let size = vec3(rng.range(1.4..2.2), rng.range(0.4..1.6), rng.range(3.0..5.5));
    let drive = [[true, false], [false, true], [true, true]][rng.below(3) as usize];
    Car { mass: rng.range(800.0..3000.0), size, radius: rng.range(0.25..0.5), drive }
}

fn any_input(rng: &mut Rng) -> PlayerInput {
    let buttons = if rng.chance(0.15) { Buttons::JUMP } else { Buttons::NONE };
    idle().moving(rng.range(-1.5..1.5), rng.range(-0.7..1.5)).holding(buttons)
}

fn any_setting(rng: &mut Rng) -> Setting {
    settings().nth(rng.below(6) as usize).unwrap()
}

fn hills(setting: Setting, rng: &mut Rng) -> Course {
    let (height, x, z) = (rng.range(0.0..0.3), rng.range(0.2..1.0), rng.range(0.2..1.0));
    plain(setting).terrain(1.0, |across, along| height * math::sin(across * x) * math::sin(along * z))
}

/// For each kilogram, leaving out the springs.
fn energy(run: &Run, car: &Car) -> f32 {
    let world = run.sim.world();
    let spin = world.velocity(run.hero).unwrap().spin;
    let turning = spin.dot(world.inertia(run.hero).unwrap() * spin) / car.mass;
    0.5 * (run.velocity().length_squared() + turning) + 9.81 * run.feet().y
}

proptest! {
    #![proptest_config(support::cases(24))]

    #[test]
    fn no_driving_on_the_level_overturns_a_car_and_the_brakes_always_stop_it(seed: u64) {
        let rng = &mut Rng::new(seed);
        let car = any_car(rng);
        let mut run = car.start(plain(any_setting(rng)));
        for _ in 0..10 {
            run.drive(any_input(rng), rng.range(0.1..1.2), |run| {
                ensure!(run, run.up().y > 0.97 && (run.feet().y - car.height()).abs() < 0.05, car, run.up(), run.feet());
            });
        }
        run.go(brake(), 8.0);
        ensure!(run, run.is_asleep(), car, run.velocity());
    }

    #[test]
    fn a_car_that_is_thrown_on_hills_gains_no_energy_and_stays_above_them(seed: u64) {
        let rng = &mut Rng::new(seed);
        let (car, setting) = (any_car(rng), any_setting(rng));
        let thrown = BodyDef::default().mass(car.mass).velocity(rng.direction() * rng.range(0.0..8.0)).spin(rng.direction());
        let object = car.on(Vec3::Y * rng.range(3.0..5.0), Quat::from_scaled_axis(rng.direction() * rng.range(0.0..1.0)));
        let mut run = hills(setting, rng).with(object.motion(thrown)).play(&Plain);
        let start = energy(&run, &car);
        run.drive(idle(), 6.0, |run| ensure!(run, energy(run, &car) < start + 0.1 && run.feet().y > 0.0, car, start, energy(run, &car)));
    }

    #[test]
    fn any_values_that_load_step_and_load_again(seed: u64) {
        let rng = &mut Rng::new(seed);
        let wild = |rng: &mut Rng, values: &[f32]| values[rng.below(values.len() as u32) as usize];
        let wheel = |rng: &mut Rng| {
            let position = rng.direction() * wild(rng, &[0.0, 1.0, 1.0, 5000.0]);
            let wheel = WheelDef::new(position, wild(rng, &[1e-4, 0.4, 2.0, 10_000.0])).width(wild(rng, &[0.0, 0.2, 100.0]));
            wheel.steer(rng.chance(0.5)).drive(rng.chance(0.5)).grip(wild(rng, &[0.0, 1.0, 100.0]))
        };
        let mut handling = Handling::default();
        for field in [&mut handling.acceleration, &mut handling.top_speed, &mut handling.braking, &mut handling.grip, &mut handling.damping] {
            *field = wild(rng, &[0.0, 1.0, 100.0]);
        }
        handling.frequency = rng.chance(0.5).then(|| wild(rng, &[0.1, 1000.0]));
        handling.travel = rng.chance(0.5).then(|| wild(rng, &[1e-4, 10_000.0]));
        let wheels: Vec<_> = (0..=rng.below(7)).map(|_| wheel(rng)).collect();
        let mut body = BodyDef::default().mass(wild(rng, &[1e-6, 1000.0, 1e12]));
        (body.lock_position.y, body.lock_rotation.x, body.gravity) = (rng.chance(0.2), rng.chance(0.2), rng.chance(0.8));
        let vehicle = VehicleDef::new(wheels).player(PlayerId(0)).handling(handling.anti_roll(wild(rng, &[0.0, 10.0])));
        let slab = block(vec3(6.0, 0.1, 6.0)).at(Vec3::Y * 0.05).motion(BodyDef::default().mass(wild(rng, &[1e-6, 50.0])));
        let setting = Setting { rate: wild(rng, &[1.0, 60.0, 1000.0]) as u32, ..PLAIN };
        let car = SALOON.at(Vec3::Y * 0.1).scale(Vec3::splat(wild(rng, &[1.0, 1.0, -1.0, 0.01]))).motion(body).vehicle(vehicle);
        let mut run = plain(setting).with(slab).with(car).play(&Plain);
        for _ in 0..40 {
            run.sim.step(&InputFrame::solo(any_input(rng))).unwrap();
        }
        let loaded = Sim::from_dump(run.sim.world().content().clone(), &Plain, &run.sim.dump().unwrap()).unwrap();
        prop_assert_eq!(loaded.checksum(), run.sim.checksum());
    }
}

/// `use` gets in and out, and `fire` swaps the spare car for a new one.
struct Joyride;

impl Game for Joyride {
    fn register(&self, rules: &mut Rules) {
        rules.before_physics(|world: &mut World| {
            let (driver, car) = (world.find("driver")?, world.find("hero")?);
            if world.pressed(PlayerId(0), Buttons::FIRE) {
                world.objects_of_kind("spare").try_for_each(|id| world.despawn(id))?;
                world.spawn("spare", vec3(-5.0, 1.0, -3.0))?;
            }
            match (world.pressed(PlayerId(0), Buttons::USE), world.parent(driver)) {
                (true, None) => world.seat(driver, car, Vec3::ZERO),
                (true, Some(_)) => world.unseat(driver).map(drop),
                _ => Ok(()),
            }
        });
    }
}

#[test]
fn vehicles_are_the_same_across_rollback_reload_and_threads() {
    let mut course = hills(PLAIN, &mut Rng::new(1)).with(SALOON.at(Vec3::Y * 0.5));
    course.scene.add_prefab("spare", HATCHBACK.at(Vec3::ZERO));
    let raft = block(vec3(8.0, 0.2, 8.0)).at(vec3(15.0, 0.1, 0.0)).motion(BodyDef::default().mass(300.0));
    let ferry = block(vec3(8.0, 0.2, 8.0))
        .at(vec3(-15.0, 0.1, 0.0))
        .motion(KinematicDef::default().spin(Vec3::Y * 0.3));
    course = course
        .with(raft)
        .with(ferry)
        .with(ObjectDef::named("driver").at(Vec3::Z * 12.0).motion(CharacterDef::default()));
    for (name, x) in [("left", 13.5), ("right", 16.5), ("turned", -15.0)] {
        let vehicle =
            if x > 15.0 { VAN.vehicle() } else { VehicleDef::new(VAN.vehicle().wheels).parked(true) };
        course = course.with(VAN.at(vec3(x, 0.2, 0.0)).name(name).vehicle(vehicle));
    }
    let input = |tick: u64| {
        let (input, press) =
            (any_input(&mut Rng::new(tick / 25)), [Buttons::USE, Buttons::FIRE][(tick / 40 % 2) as usize]);
        InputFrame::solo(if tick > 200 {
            brake()
        } else if tick % 40 == 5 {
            input.holding(press)
        } else {
            input
        })
    };
    support::assert_deterministic(&support::bake(course.scene), &Joyride, 400, input);
}
