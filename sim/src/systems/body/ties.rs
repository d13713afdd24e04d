//! Ties: motors that last one tick, by which a system has the solver keep two bodies to the motion that it foresaw.

use super::awake::AwakeSet;
use crate::kernels::dynamics::joint::{Freedom, JointConstraint, JointMemory, MainAxis, UNLIMITED};
use crate::math::{Quat, Vec3};
use crate::{ObjectId, Velocity, World};

/// A tie is a distance joint this many metres long. Shorter: it swings as one body travels over the other.
const LENGTH: f32 = 100.0;

/// Drives the first body's `point` along a unit `direction` at `speed` over the second's, with up to `force`.
#[derive(Clone, Copy)]
pub(crate) struct Tie {
    pub bodies: [ObjectId; 2],
    pub point: Vec3,
    pub direction: Vec3,
    pub speed: f32,
    pub force: f32,
}

#[derive(Default)]
struct Ties(Vec<Tie>);

/// The ties of the next step. Their bodies are one island, and so sleep and wake together.
pub(crate) fn next_ties(world: &mut World) -> &mut Vec<Tie> {
    &mut world.scratch.systems.of::<Ties>().0
}

/// Adds those between awake bodies to a step's joints.
pub(super) fn link(world: &World, awake: &mut AwakeSet, joints: &mut Vec<JointConstraint>) {
    for tie in world.scratch.systems.get::<Ties>().iter().flat_map(|it| &it.0) {
        let [Some(a), Some(b)] = tie.bodies.map(|id| awake.index(id)) else { continue };
        let centers = [a, b].map(|at| {
            awake.bodies[at as usize].jointed = true;
            awake.bodies[at as usize].center
        });
        let free = Freedom { swing: Some(UNLIMITED), ..Freedom::new(MainAxis::Distance) };
        joints.push(JointConstraint {
            bodies: [a, b],
            velocity: Velocity::default(),
            offset: centers[0] - centers[1],
            anchors: [tie.point - centers[0] + tie.direction * LENGTH, tie.point - centers[1]],
            frames: [Quat::IDENTITY; 2],
            freedom: Freedom { motor_speed: tie.speed, motor_force: tie.force, ..free },
            memory: JointMemory { position: LENGTH, ..JointMemory::default() },
        });
    }
}
