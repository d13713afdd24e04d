//! For the systems that work out their own forces on bodies: vehicles, characters and hands.

use super::Body;
use super::parts::{mass_of, owner};
use crate::math::{Mat3, Vec3};
use crate::{ObjectId, Velocity, World};

/// A free body, as a force finds it.
#[derive(Clone, Copy)]
pub(crate) struct Inertial {
    pub id: ObjectId,
    pub body: Body,
    pub center: Vec3,
    /// By world axis.
    pub inverse_mass: Vec3,
    pub inverse_inertia: Mat3,
    pub velocity: Velocity,
    /// The acceleration that gravity gives it.
    pub gravity: Vec3,
}

impl Inertial {
    /// Of the free body that an object is, or is attached to.
    #[inline]
    pub fn of(world: &World, id: ObjectId) -> Option<Self> {
        let id = owner(world, id)?;
        let (body, transform, mass) = mass_of(world, id)?;
        let (moves, turns) = body.freedom();
        Some(Self {
            id,
            body,
            center: mass.center_at(&transform),
            inverse_mass: moves / body.mass,
            inverse_inertia: mass.inverse_inertia(transform.rotation, turns) / body.mass,
            velocity: world.peek(id, Velocity::clone)?,
            gravity: body.fall(&world.content) * moves,
        })
    }

    #[inline]
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.linear + self.velocity.spin.cross(point - self.center)
    }

    /// Its velocity after `dt`, under gravity and the forces that it has been given so far.
    #[inline]
    pub fn coasting(&self, dt: f32) -> Velocity {
        Velocity {
            linear: self.velocity.linear + (self.gravity + self.inverse_mass * self.body.force) * dt,
            spin: self.velocity.spin + self.inverse_inertia * self.body.torque * dt,
        }
    }
}

/// Adds a force at a body's centre of mass, and a torque, to its next step, without waking it. A sleeper takes them too,
/// in case that step wakes it: [`relieve`] it afterwards.
pub(crate) fn bear(world: &mut World, id: ObjectId, force: Vec3, torque: Vec3) {
    if let Some(body) = world.raw::<&mut Body>(id) {
        let (force, torque) = (body.force + force, body.torque + torque);
        if (force.length_squared() + torque.length_squared()).is_finite() {
            (body.force, body.torque) = (force, torque);
        }
    }
}

/// Takes from a body the forces that it has slept through.
pub(crate) fn relieve(world: &mut World, id: ObjectId) {
    if let Some(body) = world.raw::<&mut Body>(id) {
        (body.force, body.torque) = (Vec3::ZERO, Vec3::ZERO);
    }
}
