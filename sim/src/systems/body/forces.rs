//! Impulses, forces and torques.

use super::Body;
use super::parts::{mass_of, owner};
use super::sleep::Bodies;
use crate::kernels::dynamics::limited;
use crate::math::{Mat3, Vec3};
use crate::scene::check::Invalid;
use crate::{ObjectId, Parent, Result, Velocity, World};

/// The largest force, torque or impulse along an axis. It takes the heaviest body to the limit on speed.
const STRONGEST: f32 = 1e17;

/// How a body answers a push.
struct Response {
    center: Vec3,
    /// By world axis.
    inverse_mass: Vec3,
    inverse_inertia: Mat3,
}

/// `None` for anything but a body that is free to move.
fn response(world: &World, id: ObjectId) -> Option<Response> {
    let (body, transform, mass) = mass_of(world, id).filter(|_| !world.has::<Parent>(id))?;
    let (moves, turns) = body.freedom();
    Some(Response {
        center: mass.center_at(&transform),
        inverse_mass: moves / body.mass,
        inverse_inertia: mass.inverse_inertia(transform.rotation, turns) / body.mass,
    })
}

/// Wakes a body, and at the next step its island. Its contacts stay good, since it has not moved.
pub(crate) fn stir(world: &mut World, id: ObjectId) {
    let Some(body) = world.raw::<&mut Body>(id) else { return };
    let was_asleep = body.asleep;
    body.rouse();
    if was_asleep {
        world.resources.get_mut::<Bodies>().stirred.push(id);
    }
}

/// Changes a body's momentum, and its angular momentum by what `angular` makes of its centre of mass.
fn kick(world: &mut World, id: ObjectId, linear: Vec3, angular: impl FnOnce(Vec3) -> Vec3) {
    let Some(Response { center, inverse_mass, inverse_inertia }) = response(world, id) else { return };
    let (linear, spin) = (inverse_mass * linear, inverse_inertia * angular(center));
    let usable = |change: Vec3| if change.is_nan() { Vec3::ZERO } else { change };
    let Some(velocity) = world.raw::<&mut Velocity>(id) else { return };
    *velocity = Velocity {
        linear: limited(velocity.linear + usable(linear)),
        spin: limited(velocity.spin + usable(spin)),
    };
    let velocity = *velocity;
    world.broad.set_velocity(id, velocity);
    stir(world, id);
}

/// Applies an impulse at a point of a body or of what is attached to one, and wakes it. It does nothing to any other object.
pub(crate) fn push(world: &mut World, id: ObjectId, impulse: Vec3, point: Vec3) {
    if let Some(body) = owner(world, id) {
        kick(world, body, impulse, |center| (point - center).cross(impulse));
    }
}

/// Presses on a point of a body through the next step, as a weight does: it neither wakes it nor keeps it awake.
pub(crate) fn lean(world: &mut World, id: ObjectId, force: Vec3, point: Vec3) {
    let Some(Response { center, .. }) = response(world, id) else { return };
    if let Some(body) = world.raw::<&mut Body>(id).filter(|body| !body.asleep) {
        (body.force, body.torque) =
            (added(body.force, force), added(body.torque, (point - center).cross(force)));
    }
}

/// The sum of two forces or torques, kept finite.
fn added(sum: Vec3, more: Vec3) -> Vec3 {
    if more.is_nan() { sum } else { (sum + more).clamp(Vec3::splat(-STRONGEST), Vec3::splat(STRONGEST)) }
}

/// The mass that a body seems to have when it is pushed at `point` along a unit `direction`; `None` if it
/// cannot be moved that way.
pub(crate) fn effective_mass(world: &World, id: ObjectId, point: Vec3, direction: Vec3) -> Option<f32> {
    let Response { center, inverse_mass, inverse_inertia } = response(world, id)?;
    let arm = (point - center).cross(direction);
    Some(1.0 / ((inverse_mass * direction).dot(direction) + arm.dot(inverse_inertia * arm)))
        .filter(|mass| mass.is_finite())
}

/// Vectors are in world space. Each call wakes the body, and is an error for an object that is not one or for a
/// number that is not finite. An attached body is held, and feels nothing.
impl World {
    /// Changes a body's momentum at once, in newton-seconds, without turning it.
    pub fn apply_impulse(&mut self, id: ObjectId, impulse: Vec3) -> Result {
        self.admit_push(id, &[("impulse", impulse)])?;
        kick(self, id, impulse, |_| Vec3::ZERO);
        Ok(())
    }

    /// Strikes a body at a point, in newton-seconds.
    pub fn apply_impulse_at(&mut self, id: ObjectId, impulse: Vec3, point: Vec3) -> Result {
        self.admit_push(id, &[("impulse", impulse), ("point", point)])?;
        kick(self, id, impulse, |center| (point - center).cross(impulse));
        Ok(())
    }

    /// Changes a body's angular momentum at once, in newton-metre-seconds.
    pub fn apply_angular_impulse(&mut self, id: ObjectId, impulse: Vec3) -> Result {
        self.admit_push(id, &[("angular_impulse", impulse)])?;
        kick(self, id, Vec3::ZERO, |_| impulse);
        Ok(())
    }

    /// Pushes a body's centre of mass through the next physics step, in newtons. Forces add up.
    pub fn apply_force(&mut self, id: ObjectId, force: Vec3) -> Result {
        self.admit_push(id, &[("force", force)])?;
        self.load_body(id, force, |_| Vec3::ZERO);
        Ok(())
    }

    /// Pushes a body at a point through the next physics step, in newtons.
    pub fn apply_force_at(&mut self, id: ObjectId, force: Vec3, point: Vec3) -> Result {
        self.admit_push(id, &[("force", force), ("point", point)])?;
        self.load_body(id, force, |center| (point - center).cross(force));
        Ok(())
    }

    /// Turns a body through the next physics step, in newton-metres. Torques add up.
    pub fn apply_torque(&mut self, id: ObjectId, torque: Vec3) -> Result {
        self.admit_push(id, &[("torque", torque)])?;
        self.load_body(id, Vec3::ZERO, |_| torque);
        Ok(())
    }

    /// Wakes a body, and with it all that it touches.
    pub fn wake(&mut self, id: ObjectId) -> Result {
        self.admit_push(id, &[])?;
        stir(self, id);
        Ok(())
    }

    /// Where a body's centre of mass is. That is its position only if its shape is symmetric about that.
    pub fn center_of_mass(&self, id: ObjectId) -> Result<Vec3> {
        let (_, transform, mass) = mass_of(self, id).ok_or_else(|| self.absence::<Body>(id))?;
        Ok(mass.center_at(&transform))
    }

    /// A body's inertia tensor about its centre of mass, along the world's axes, in kg·m².
    pub fn inertia(&self, id: ObjectId) -> Result<Mat3> {
        let (body, transform, mass) = mass_of(self, id).ok_or_else(|| self.absence::<Body>(id))?;
        let turn = Mat3::from_quat(transform.rotation);
        Ok(turn * mass.inertia * turn.transpose() * body.mass)
    }

    fn admit_push(&self, id: ObjectId, vectors: &[(&str, Vec3)]) -> Result {
        self.get::<Body>(id)?;
        match vectors.iter().find(|(_, vector)| !vector.abs().cmple(Vec3::splat(STRONGEST)).all()) {
            Some((key, vector)) => {
                let invalid =
                    Invalid::new(*key, format!("must be finite and within {STRONGEST:e}, but is {vector}"));
                Err(invalid.into_error(Some(self.label(id)), "body"))
            }
            None => Ok(()),
        }
    }

    fn load_body(&mut self, id: ObjectId, force: Vec3, torque: impl FnOnce(Vec3) -> Vec3) {
        let active = self.peek(id, crate::Object::is_active) == Some(true);
        let Some(torque) = response(self, id).filter(|_| active).map(|response| torque(response.center))
        else {
            return;
        };
        if let Some(body) = self.raw::<&mut Body>(id) {
            (body.force, body.torque) = (added(body.force, force), added(body.torque, torque));
        }
        stir(self, id);
    }
}
