//! A layout, played by Rapier with its default solver settings. Bodies of one form share one shape.

use rapier3d::prelude::*;
use tickwork_sim::math::{Quat, Vec3};
use tickwork_workloads::rigid::{Form, Layout, Physics, Role};

use crate::rapier::{block_collider, terrain_collider};

pub struct Rapier {
    world: PhysicsWorld,
    pieces: Vec<RigidBodyHandle>,
    pusher: Option<RigidBodyHandle>,
    ticks: u32,
}

impl Rapier {
    pub fn new(layout: &Layout) -> Self {
        let mut world = PhysicsWorld { gravity: Layout::GRAVITY, ..PhysicsWorld::default() };
        world.integration_parameters.dt = Layout::DT;
        // Tickwork and Box3D warm start their joints, and Rapier's manual advises it for stiff assemblies.
        world.integration_parameters.warmstart_joints = true;
        let surfaced =
            |collider: ColliderBuilder| collider.friction(Layout::FRICTION).restitution(layout.restitution);
        for collider in
            layout.terrain.iter().map(terrain_collider).chain(layout.blocks.iter().map(block_collider))
        {
            world.colliders.insert(surfaced(collider));
        }
        if let Some(dolls) = &layout.dolls {
            return Self {
                pieces: super::dolls::add_to_rapier(&mut world, dolls),
                world,
                pusher: None,
                ticks: 0,
            };
        }
        let groups = if layout.collide { InteractionGroups::all() } else { InteractionGroups::none() };
        let colliders = layout.forms.iter().map(|form| surfaced(collider(form)).collision_groups(groups));
        let colliders: Vec<_> = colliders.map(|collider| collider.mass(Layout::MASS)).collect();
        let (mut pieces, mut pusher) = (Vec::new(), None);
        for piece in &layout.pieces {
            let body = match piece.role {
                Role::Free => RigidBodyBuilder::dynamic().can_sleep(layout.sleep),
                Role::Fixed => RigidBodyBuilder::fixed(),
                Role::Pusher => RigidBodyBuilder::kinematic_position_based(),
            };
            let (body, _) = world.insert(body.translation(piece.position), colliders[piece.form].clone());
            pusher = pusher.or((piece.role == Role::Pusher).then_some(body));
            pieces.push(body);
        }
        for link in &layout.links {
            let joint =
                SphericalJointBuilder::new().local_anchor1(link.anchors[0]).local_anchor2(link.anchors[1]);
            world.insert_impulse_joint(
                pieces[link.pieces[0]],
                pieces[link.pieces[1]],
                joint.contacts_enabled(false),
            );
        }
        Self { world, pieces, pusher, ticks: 0 }
    }
}

pub(super) fn collider(form: &Form) -> ColliderBuilder {
    match *form {
        Form::Box(size) => ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        Form::Ball(radius) => ColliderBuilder::ball(radius),
        Form::Capsule { radius, half_length } => ColliderBuilder::capsule_y(half_length, radius),
        Form::Hull(ref points) => ColliderBuilder::convex_hull(points).expect("no hull is flat"),
    }
}

impl Physics for Rapier {
    fn step(&mut self) {
        self.ticks += 1;
        if let Some(pusher) = self.pusher {
            self.world.bodies[pusher].set_next_kinematic_translation(Layout::pusher_at(self.ticks));
        }
        self.world.step();
    }

    fn poses(&self) -> Vec<(Vec3, Quat)> {
        let poses = self.pieces.iter().map(|&body| self.world.bodies[body].position());
        poses.map(|pose| (pose.translation, pose.rotation)).collect()
    }
}
