//! 225 cars circle on 20,000 hilly triangles: Tickwork's vehicles against Rapier's ray-cast one.
//!
//! The same driver holds each car's speed on every tick. Both sides have the same body, wheels, springs, grip and engine.

use rapier3d::control::{DynamicRayCastVehicleController, WheelTuning};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder};
use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{BodyDef, MeshDef, ObjectDef, SceneDef, VehicleDef, WheelDef};
use tickwork_sim::{Content, Controls, Game, InputFrame, Rules, Shape, Sim, Threads, Vehicle};
use tickwork_workloads::rigid::{Layout, Physics, Trial};
use tickwork_workloads::{Stages, Terrain};

use crate::rapier::terrain_collider;
use crate::{Checked, Goal, SECOND_THREAD};

const TICKS: u32 = 500;
const TURN: u32 = 10;
const AGAINST_RAPIER: Goal = Goal { must: 1.2, aim: 2.0 };

const ROWS: u32 = 15;
const MASS: f32 = 1200.0;
const SIZE: Vec3 = vec3(1.8, 0.6, 4.0);
const RADIUS: f32 = 0.35;
/// Of a car's middle above the ground, at rest.
const HEIGHT: f32 = 0.65;
/// Metres a second.
const CRUISE: f32 = 6.0;
/// The tangent of the angle of the front wheels, which gives a circle of 6.6 m.
const LOCK: f32 = 0.4;
const WHEELBASE: f32 = 2.64;

fn ground(x: f32, z: f32) -> f32 {
    0.6 * (x / 8.0).sin() * (z / 8.0).cos()
}

fn terrain() -> Terrain {
    let place = |at: u32| at as f32 * 3.0 - 150.0;
    let point = |at: u32| vec3(place(at % 101), ground(place(at % 101), place(at / 101)), place(at / 101));
    let quad = |at: u32| [[at, at + 101, at + 1], [at + 1, at + 101, at + 102]];
    let cells = (0..100 * 100).map(|cell| cell / 100 * 101 + cell % 100);
    Terrain { points: (0..101 * 101).map(point).collect(), triangles: cells.flat_map(quad).collect() }
}

fn starts() -> impl Iterator<Item = Vec3> {
    let place = |at: u32| (at as f32 - 7.0) * 18.0;
    let start = move |(x, z): (f32, f32)| vec3(x, ground(x, z) + HEIGHT + 0.2, z);
    (0..ROWS * ROWS).map(move |at| start((place(at % ROWS), place(at / ROWS))))
}

/// The front two steer, and the rear two drive.
fn hubs() -> [Vec3; 4] {
    [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)]
        .map(|(x, z)| vec3(0.9 * x, -0.3, 0.5 * WHEELBASE * z))
}

fn throttle(speed: f32) -> f32 {
    (CRUISE - speed).clamp(0.0, 1.0)
}

pub struct Drivers;

impl Game for Drivers {
    fn register(&self, rules: &mut Rules) {
        rules.before_physics(|world| {
            world.each::<&mut Vehicle>(|_, car| {
                let steer = LOCK / car.handling.max_steer.tan();
                car.drive(Controls::default().throttle(throttle(car.speed())).steer(steer));
            })
        });
    }
}

pub fn our_car() -> ObjectDef {
    let wheels = hubs().map(|hub| WheelDef::new(hub, RADIUS).steer(hub.z < 0.0).drive(hub.z > 0.0));
    ObjectDef::default()
        .shape(Shape::Box { size: SIZE })
        .motion(BodyDef::default().mass(MASS))
        .vehicle(VehicleDef::new(wheels))
}

struct Ours(Sim);

impl Ours {
    fn new(threads: usize) -> Self {
        let (mut scene, Terrain { points, triangles }) = (SceneDef::default(), terrain());
        let mesh = scene.add_mesh(MeshDef::new(points, triangles));
        scene.add(ObjectDef::default().shape(Shape::Mesh(mesh)));
        scene.objects.extend(starts().map(|start| our_car().at(start)));
        let mut sim =
            Sim::new(Content::bake(scene).expect("it is a valid scene"), &Drivers).expect("it starts");
        sim.set_threads(Threads::new(threads));
        Stages::start(&mut sim);
        Self(sim)
    }
}

impl Physics for Ours {
    fn step(&mut self) {
        self.0.step(&InputFrame::default()).expect("nothing makes a step fail");
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let world = self.0.world();
        let poses =
            world.objects_with::<Vehicle>().map(|car| world.transform(car).expect("it was just listed"));
        poses.map(|pose| (pose.position, pose.rotation)).collect()
    }
}

pub fn add_rapier_car(world: &mut PhysicsWorld, start: Vec3) -> DynamicRayCastVehicleController {
    // For each kilogram of the car, as Tickwork's defaults give for these wheels.
    let (stiffness, damping, travel) = (85.0 / 4.0, 9.2 / 4.0, 0.21);
    let tuning = WheelTuning {
        suspension_stiffness: stiffness,
        suspension_compression: damping,
        suspension_damping: damping,
        max_suspension_travel: 2.0 * travel,
        friction_slip: 1.1,
        max_suspension_force: 10.0 * MASS * 9.81,
        ..WheelTuning::default()
    };
    let shape = ColliderBuilder::cuboid(SIZE.x / 2.0, SIZE.y / 2.0, SIZE.z / 2.0).mass(MASS);
    let (body, _) = world.insert(RigidBodyBuilder::dynamic().translation(start), shape);
    let mut car = DynamicRayCastVehicleController::new(body);
    for hub in hubs() {
        let length = travel + 9.81 / (4.0 * stiffness);
        let wheel = car.add_wheel(hub + Vec3::Y * travel, Vec3::NEG_Y, Vec3::X, length, RADIUS, &tuning);
        let curvature = LOCK / WHEELBASE;
        wheel.steering = if hub.z < 0.0 { -LOCK.atan2(1.0 - curvature * hub.x) } else { 0.0 };
    }
    car
}

pub fn drive_rapier_cars(world: &mut PhysicsWorld, cars: &mut [DynamicRayCastVehicleController]) {
    let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = world;
    for car in cars {
        let force = 0.5 * MASS * 4.5 * throttle(car.current_vehicle_speed.abs());
        car.wheels_mut()[2..].iter_mut().for_each(|wheel| wheel.engine_force = force);
        let filter = QueryFilter::default().exclude_rigid_body(car.chassis);
        let queries =
            broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter);
        car.update_vehicle(Layout::DT, queries);
    }
}

struct Rapier {
    world: PhysicsWorld,
    cars: Vec<DynamicRayCastVehicleController>,
}

impl Rapier {
    fn new() -> Self {
        let mut world = PhysicsWorld { gravity: Layout::GRAVITY, ..PhysicsWorld::default() };
        world.integration_parameters.dt = Layout::DT;
        world.colliders.insert(terrain_collider(&terrain()));
        let cars = starts().map(|start| add_rapier_car(&mut world, start)).collect();
        Self { world, cars }
    }
}

impl Physics for Rapier {
    fn step(&mut self) {
        drive_rapier_cars(&mut self.world, &mut self.cars);
        self.world.step();
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let poses = self.cars.iter().map(|car| self.world.bodies[car.chassis].position());
        poses.map(|pose| (pose.translation, pose.rotation)).collect()
    }
}

/// One side's trial, and the metres that its cars have driven in all.
struct Side<P> {
    trial: Trial<P>,
    driven: f32,
}

impl<P: Physics> Side<P> {
    fn new(physics: P) -> Self {
        Self { trial: Trial::new(physics), driven: 0.0 }
    }

    fn take_turn(&mut self) {
        let before = self.trial.physics.poses();
        self.trial.advance(TURN);
        let after = self.trial.physics.poses();
        self.driven += before.iter().zip(&after).map(|(from, to)| from.0.distance(to.0)).sum::<f32>();
    }

    /// Every car must be on its wheels and on its own circle, and they must have kept their speed.
    fn check(&self, who: &str) -> Checked {
        let is_lost = |(start, (now, rotation)): &(Vec3, (Vec3, Quat))| {
            let height = now.y - ground(now.x, now.z);
            !((*rotation * Vec3::Y).y > 0.98 && (height - HEIGHT).abs() < 0.1 && now.distance(*start) < 17.0)
        };
        let lost = starts().zip(self.trial.physics.poses()).filter(is_lost).count();
        let driven = self.driven / (ROWS * ROWS) as f32;
        println!("  - {who}: {driven:.1} m driven by each, {lost} off their wheels or their circles");
        match lost == 0 && (driven - 45.0).abs() < 2.0 {
            true => Ok(()),
            false => Err(format!("cars, {who}: {driven:.1} m driven where 45 were due, and {lost} lost")),
        }
    }
}

pub fn race() -> Checked {
    let ([mut one, mut two], mut peer) =
        ([1, 2].map(|threads| Side::new(Ours::new(threads))), Side::new(Rapier::new()));
    for _ in 0..TICKS / TURN {
        one.take_turn();
        two.take_turn();
        peer.take_turn();
    }
    let [alone, paired, theirs] =
        [one.trial.milliseconds(), two.trial.milliseconds(), peer.trial.milliseconds()];
    let (ratio, gain) = (theirs / alone, alone / paired);
    println!(
        "- cars: {alone:.3} ms a tick, and Rapier {theirs:.3}: {ratio:.2}× ({AGAINST_RAPIER}): {}",
        AGAINST_RAPIER.verdict(ratio)
    );
    println!(
        "  - On two threads {paired:.3} ms: {gain:.2}× ({SECOND_THREAD}): {}",
        SECOND_THREAD.verdict(gain)
    );
    println!("  - Stages on one thread: {}", Stages::of(&one.trial.physics.0, TICKS));
    if one.trial.physics.0.checksum() != two.trial.physics.0.checksum() {
        return Err("cars has another checksum on two threads".to_owned());
    }
    one.check("Tickwork").and(peer.check("Rapier"))
}
