//! A plan, played by Rapier as a careful user would play it.
//!
//! Characters are `KinematicCharacterController`s on parentless capsule colliders, and push boxes only where
//! there are some. Bullets are casts, not bodies. A scene in which no collider moves is never stepped.

use std::f32::consts::TAU;

use bincode::config::legacy;
use rapier3d::control::{
    CharacterAutostep, CharacterCollision, CharacterLength, KinematicCharacterController,
};
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::prelude::*;
use tickwork_sim::Rng;
use tickwork_sim::math::{Vec3, sin_cos};
use tickwork_workloads::{Block, Drifter, Engine, Guns, Plan, Rollback, Terrain, Workload};

const DT: f32 = 1.0 / 60.0;
const CAPSULE: Capsule =
    Capsule { segment: Segment { a: Vec3::new(0.0, -0.6, 0.0), b: Vec3::new(0.0, 0.6, 0.0) }, radius: 0.3 };
const FEET_TO_CENTER: Vec3 = Vec3::new(0.0, 0.9, 0.0);

/// The game's own state, which is saved beside Rapier's.
#[derive(Clone, Default, serde::Serialize)]
struct Play {
    tick: u32,
    rng: Rng,
    walkers: Vec<Walker>,
    bullets: Vec<Bullet>,
    /// Each spawner's place, and the tick from which it shows its item.
    spawners: Vec<(Vec3, u32)>,
    fired: u64,
    hits: u64,
}

#[derive(Clone, serde::Serialize)]
struct Walker {
    collider: ColliderHandle,
    velocity: Vec3,
}

#[derive(Clone, Copy, serde::Serialize)]
struct Bullet {
    position: Vec3,
    velocity: Vec3,
    expires: u32,
}

#[derive(Default)]
pub struct Rapier {
    pub world: PhysicsWorld,
    play: Play,
    guns: Guns,
    /// Whether bullets are spheres; otherwise they are rays.
    round_bullets: bool,
    terrain: Option<ColliderHandle>,
    boxes: Vec<RigidBodyHandle>,
    drifters: Vec<RigidBodyHandle>,
    collisions: Vec<CharacterCollision>,
    bytes: Vec<u8>,
}

impl Rapier {
    pub fn new(plan: &Plan) -> Self {
        let round_bullets = plan.workload == Workload::Bullets;
        let mut peer = Self { guns: plan.guns.clone(), round_bullets, ..Self::default() };
        let world = &mut peer.world;
        peer.terrain = plan.terrain.as_ref().map(|terrain| world.colliders.insert(terrain_collider(terrain)));
        for block in &plan.blocks {
            world.colliders.insert(block_collider(block));
        }
        for &feet in &plan.characters {
            let capsule = ColliderBuilder::new(SharedShape::new(CAPSULE)).translation(feet + FEET_TO_CENTER);
            peer.play
                .walkers
                .push(Walker { collider: world.colliders.insert(capsule), velocity: Vec3::ZERO });
        }
        for &center in &plan.boxes.centers {
            let half = plan.boxes.side / 2.0;
            let body = RigidBodyBuilder::dynamic().translation(center).can_sleep(plan.boxes.sleep);
            peer.boxes
                .push(world.insert(body, ColliderBuilder::cuboid(half, half, half).mass(plan.boxes.mass)).0);
        }
        for drifter in &plan.drifters {
            let body = RigidBodyBuilder::dynamic().translation(drifter.position).linvel(drifter.velocity);
            let body = body
                .angvel(drifter.spin)
                .linear_damping(Drifter::FRICTION)
                .angular_damping(Drifter::FRICTION);
            peer.drifters.push(world.insert_body(body.gravity_scale(0.0).can_sleep(false)));
        }
        if plan.drifters.is_empty() {
            world.step(); // Builds the tree that queries use.
        }
        peer.play.spawners = plan.spawners.iter().map(|&place| (place, 0)).collect();
        peer.play.bullets = (0..plan.guns.in_flight as u64).map(|fired| fire(&plan.guns, fired, 0)).collect();
        peer.play.fired = plan.guns.in_flight as u64;
        peer
    }

    fn walk(&mut self) {
        let controller = KinematicCharacterController {
            offset: CharacterLength::Absolute(0.02),
            autostep: Some(CharacterAutostep {
                max_height: CharacterLength::Absolute(0.3),
                min_width: CharacterLength::Absolute(0.1),
                include_dynamic_bodies: false,
            }),
            snap_to_ground: Some(CharacterLength::Absolute(0.3)),
            ..KinematicCharacterController::default()
        };
        let Self { world, play, collisions, .. } = self;
        for walker in &mut play.walkers {
            if play.tick % 120 == 1 {
                let (sin, cos) = sin_cos(play.rng.range(0.0..TAU));
                walker.velocity = Vec3::new(sin * 2.5, walker.velocity.y, cos * 2.5);
            }
            walker.velocity.y += world.gravity.y * DT;
            let pose = *world.colliders[walker.collider].position();
            let filter = QueryFilter::default().exclude_collider(walker.collider);
            let queries = world.query_pipeline_with_filter(filter);
            collisions.clear();
            let moved =
                controller.move_shape(DT, &queries, &CAPSULE, &pose, walker.velocity * DT, |collision| {
                    collisions.extend(world.colliders[collision.handle].parent().map(|_| collision));
                });
            if moved.grounded {
                walker.velocity.y = 0.0;
            }
            let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = world;
            let mut queries =
                broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter);
            controller.solve_character_collision_impulses(DT, &mut queries, &CAPSULE, 70.0, &*collisions);
            colliders[walker.collider].set_translation(pose.translation + moved.translation);
        }
    }

    fn shoot(&mut self) {
        let Self { world, play, guns, .. } = self;
        for bullet in &mut play.bullets {
            let queries = world.query_pipeline();
            let hit = if self.round_bullets {
                let (pose, options) =
                    (Pose::from_translation(bullet.position), ShapeCastOptions::with_max_time_of_impact(DT));
                let hit = queries.cast_shape(&pose, bullet.velocity, &Ball::new(0.02), options);
                hit.map(|(collider, hit)| (collider, hit.time_of_impact))
            } else {
                let hit =
                    queries.cast_ray_and_get_normal(&Ray::new(bullet.position, bullet.velocity), DT, true);
                hit.map(|(collider, hit)| (collider, hit.time_of_impact))
            };
            bullet.position += bullet.velocity * hit.map_or(DT, |hit| hit.1);
            if let Some(body) = hit.and_then(|(collider, _)| world.colliders[collider].parent()) {
                world.bodies[body].apply_impulse_at_point(bullet.velocity * 0.01, bullet.position, true);
            }
            if hit.is_some() || play.tick >= bullet.expires {
                play.hits += u64::from(hit.is_some());
                *bullet = fire(guns, play.fired, play.tick);
                play.fired += 1;
            }
        }
    }

    fn offer_items(&mut self) {
        let Play { walkers, spawners, tick, .. } = &mut self.play;
        for walker in walkers {
            let center = self.world.colliders[walker.collider].translation();
            for (place, from) in spawners.iter_mut().filter(|spawner| spawner.1 <= *tick) {
                let offset = *place - center;
                let gap = offset - Vec3::Y * offset.y.clamp(CAPSULE.segment.a.y, CAPSULE.segment.b.y);
                if gap.length_squared() < (Plan::PICKUP_RADIUS + CAPSULE.radius).powi(2) {
                    *from = *tick + 300;
                }
            }
        }
    }

    /// Makes this a copy of all of `other` that changes: a save one way, and a restore the other.
    fn copy_state(&mut self, other: &Self) {
        let (to, from) = (&mut self.world, &other.world);
        to.islands.clone_from(&from.islands);
        to.broad_phase.clone_from(&from.broad_phase);
        to.narrow_phase.clone_from(&from.narrow_phase);
        to.bodies.clone_from(&from.bodies);
        to.colliders.clone_from(&from.colliders);
        to.impulse_joints.clone_from(&from.impulse_joints);
        self.play.clone_from(&other.play);
    }
}

impl Rollback for Rapier {
    type Saved = Self;

    fn save(&self) -> Self {
        let mut saved = Self::default();
        saved.copy_state(self);
        saved
    }

    fn save_into(&self, saved: &mut Self) {
        saved.copy_state(self);
    }

    fn restore(&mut self, saved: &Self) {
        self.copy_state(saved);
    }

    /// Serializes all that changes, which leaves out the terrain, and hashes it.
    fn checksum(&mut self) -> u64 {
        let world = &self.world;
        let parts = (&world.islands, &world.broad_phase, &world.narrow_phase, &world.bodies, &self.play);
        self.bytes.clear();
        bincode::serde::encode_into_std_write(parts, &mut self.bytes, legacy())
            .expect("a Vec takes any bytes");
        for (_, collider) in world.colliders.iter().filter(|(handle, _)| Some(*handle) != self.terrain) {
            bincode::serde::encode_into_std_write(collider, &mut self.bytes, legacy())
                .expect("a Vec takes any bytes");
        }
        xxhash_rust::xxh3::xxh3_64(&self.bytes)
    }
}

pub fn terrain_collider(terrain: &Terrain) -> ColliderBuilder {
    let Terrain { points, triangles } = terrain.clone();
    ColliderBuilder::trimesh_with_flags(points, triangles, TriMeshFlags::FIX_INTERNAL_EDGES)
        .expect("the terrain is a valid mesh")
}

pub fn block_collider(block: &Block) -> ColliderBuilder {
    let cuboid = ColliderBuilder::cuboid(block.size.x / 2.0, block.size.y / 2.0, block.size.z / 2.0);
    cuboid.translation(block.center).rotation(Vec3::Y * block.yaw)
}

fn fire(guns: &Guns, fired: u64, tick: u32) -> Bullet {
    let shot = guns.shot(fired);
    Bullet { position: shot.origin, velocity: shot.velocity, expires: tick + guns.lifetime }
}

impl Engine for Rapier {
    fn step(&mut self) {
        self.play.tick += 1;
        self.walk();
        if !self.world.bodies.is_empty() || !self.play.walkers.is_empty() {
            self.world.step();
        }
        self.shoot();
        self.offer_items();
    }

    fn travellers(&self) -> Vec<Vec3> {
        let walkers =
            self.play.walkers.iter().map(|walker| self.world.colliders[walker.collider].translation());
        walkers.chain(self.drifters.iter().map(|&body| self.world.bodies[body].translation())).collect()
    }

    fn boxes(&self) -> Vec<(Vec3, bool)> {
        let bodies = self.boxes.iter().map(|&body| &self.world.bodies[body]);
        bodies.map(|body| (body.translation(), !body.is_sleeping())).collect()
    }

    fn hits(&self) -> u64 {
        self.play.hits
    }
}
