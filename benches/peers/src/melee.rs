//! Rollback of the match with 16 ragdolls that never sleep and 4 cars that circle: Tickwork against Rapier.

use std::f32::consts::FRAC_PI_2;

use rapier3d::control::DynamicRayCastVehicleController;
use rapier3d::prelude::RigidBodyHandle;
use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::{Content, Game, ObjectId, Rules, Sim, Transform, Vehicle};
use tickwork_workloads::rigid::Dolls;
use tickwork_workloads::{Engine, Guns, Plan, Rollback, Tickwork, Workload};

use crate::rapier::Rapier;
use crate::versus::Rewinder;
use crate::{Checked, cars, milliseconds, verdict};

const AGAINST_RAPIER: f64 = 5.0;
/// Ticks after which the outcome is checked.
const CHECKED_AT: u32 = 150;

struct Melee {
    plan: Plan,
    dolls: Dolls,
    cars: Vec<Vec3>,
}

impl Melee {
    fn new() -> Self {
        let plan = Workload::Match.plan();
        // They drop among the boxes and the shots, at places that are clear of blocks.
        let lying = |(at, &place): (usize, &Vec3)| {
            let turn = Quat::from_rotation_y(at as f32) * Quat::from_rotation_x(FRAC_PI_2);
            Transform::at(place + Vec3::Y * 1.8 - turn * Vec3::Y).rotation(turn)
        };
        let dolls = Dolls::new(plan.spawners.iter().take(16).enumerate().map(lying).collect(), false);
        // A car starts in the widest clearing of each quarter of the level.
        let ground = &plan.terrain.as_ref().expect("the match has ground").points;
        let room =
            |point: &Vec3| plan.blocks.iter().map(|it| it.center.distance(*point)).fold(f32::MAX, f32::min);
        let start = |(x, z): (f32, f32)| {
            let quarter =
                ground.iter().filter(|it| [it.x * x, it.z * z].iter().all(|far| (15.0..80.0).contains(far)));
            *quarter.max_by(|a, b| room(a).total_cmp(&room(b))).expect("it has points") + Vec3::Y * 1.2
        };
        let cars = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(start).to_vec();
        Self { plan, dolls, cars }
    }

    /// The sim, and where its limbs and its cars are after so many ticks.
    fn ours(&self, ticks: u32) -> (Tickwork, [Vec<Vec3>; 2]) {
        let mut scene = Tickwork::scene(&self.plan);
        self.dolls.add_to(&mut scene);
        scene.objects.extend(self.cars.iter().map(|&start| cars::our_car().at(start)));
        let content = Content::bake(scene).expect("it is a valid scene");
        let mut sim = Sim::new(content, &GunsAndDrivers(self.plan.guns.clone())).expect("it starts");
        let ids = [self.dolls.start(&mut sim), sim.world().objects_with::<Vehicle>().collect()];
        (0..ticks).for_each(|_| sim.step(&Default::default()).expect("nothing makes a step fail"));
        let place = |&id: &ObjectId| sim.world().transform(id).expect("only bullets are despawned").position;
        let places = ids.map(|ids| ids.iter().map(place).collect());
        (Tickwork::of(sim), places)
    }

    fn theirs(&self, ticks: u32) -> (Peer, [Vec<Vec3>; 2]) {
        let mut base = Rapier::new(&self.plan);
        let limbs = crate::rigid::dolls::add_to_rapier(&mut base.world, &self.dolls);
        let cars: Vec<_> =
            self.cars.iter().map(|&start| cars::add_rapier_car(&mut base.world, start)).collect();
        let handles = [limbs, cars.iter().map(|car| car.chassis).collect()];
        let mut peer = Peer { base, cars };
        (0..ticks).for_each(|_| peer.step());
        let place = |&body: &RigidBodyHandle| peer.base.world.bodies[body].translation();
        let places = handles.map(|handles| handles.iter().map(place).collect());
        (peer, places)
    }

    /// Each ragdoll must have landed in one piece, and each car have driven off.
    fn check(&self, who: &str, [limbs, cars]: &[Vec<Vec3>; 2]) -> Checked {
        let has_landed = |(limbs, start): &(&[Vec3], &Transform)| {
            let fall = start.to_world(Vec3::Y).y - limbs[0].y;
            (0.2..3.0).contains(&fall) && limbs.iter().all(|limb| limb.distance(limbs[0]) < 1.2)
        };
        let landed = limbs.chunks(self.dolls.limbs.len()).zip(&self.dolls.places).filter(has_landed).count();
        let driven =
            cars.iter().zip(&self.cars).filter(|(now, start)| (3.0..15.0).contains(&now.distance(**start)));
        match (landed, driven.count()) {
            (16, 4) => Ok(()),
            (landed, driven) => {
                Err(format!("melee, {who}: {landed} ragdolls landed whole, and {driven} cars drove"))
            }
        }
    }
}

struct GunsAndDrivers(Guns);

impl Game for GunsAndDrivers {
    fn register(&self, rules: &mut Rules) {
        self.0.register(rules);
        cars::Drivers.register(rules);
    }
}

struct Peer {
    base: Rapier,
    cars: Vec<DynamicRayCastVehicleController>,
}

impl Engine for Peer {
    fn step(&mut self) {
        cars::drive_rapier_cars(&mut self.base.world, &mut self.cars);
        self.base.step();
    }

    fn travellers(&self) -> Vec<Vec3> {
        self.base.travellers()
    }

    fn boxes(&self) -> Vec<(Vec3, bool)> {
        self.base.boxes()
    }

    fn hits(&self) -> u64 {
        self.base.hits()
    }
}

impl Rollback for Peer {
    type Saved = Self;

    fn save(&self) -> Self {
        Self { base: self.base.save(), cars: self.cars.clone() }
    }

    fn save_into(&self, saved: &mut Self) {
        saved.restore(self);
    }

    fn restore(&mut self, saved: &Self) {
        self.base.restore(&saved.base);
        self.cars.clone_from(&saved.cars);
    }

    fn checksum(&mut self) -> u64 {
        self.base.checksum()
    }
}

pub fn race() -> Checked {
    let melee = Melee::new();
    let (ours, theirs) = Rewinder::race(melee.ours(0).0, melee.theirs(0).0);
    let [ours, theirs] = [ours, theirs].map(|costs| milliseconds(&costs.resimulate));
    let ((sim, places), ratio) = (melee.ours(CHECKED_AT), theirs / ours);
    println!(
        "- melee, restore and 8 × (step, save): {ours:.2} ms, and Rapier {theirs:.2}: {ratio:.2}× (must reach {AGAINST_RAPIER}×): {}",
        verdict(ratio >= AGAINST_RAPIER)
    );
    println!("  - Its rollback state: {:.0} kB", sim.save().size_in_bytes() as f64 / 1e3);
    melee.check("Tickwork", &places).and(melee.check("Rapier", &melee.theirs(CHECKED_AT).1))
}
