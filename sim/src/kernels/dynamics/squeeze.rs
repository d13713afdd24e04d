//! Ellipsoids that are squeezed hard.
//!
//! The point at which an ellipsoid bears runs along it as it turns, so a load makes a spring that turns it back. The solver holds
//! each point for a tick. Once that spring is quicker than a tick, it overshoots by more each time, and the body rattles. So the
//! spring is integrated implicitly: for the tick, the body has the inertia that slows it enough, and keeps its angular momentum.

use super::contact::{Contact, ContactConstraint};
use super::{Fixture, RigidBody, reserve};
use crate::Shape;
use crate::math::{Mat3, Vec3};

/// The most of a rocking that a tick may cover, in radians of its phase. Larger: it overshoots. Smaller: it is slow to settle.
const QUICKEST: f32 = 1.0;

/// A buffer.
#[derive(Default)]
pub(crate) struct Squeeze {
    /// By body: the sum of its contacts' impulses, as sizes and as vectors. What the two differ by squeezes it.
    loads: Vec<(f32, Vec3)>,
}

#[inline]
fn is_oval(body: &RigidBody, own: &Fixture) -> bool {
    matches!(own.collider.shape, Shape::Ellipsoid { .. } | Shape::Sphere { .. })
        && !body.mass.even
        && body.attached.is_empty()
}

impl Squeeze {
    /// `bodies` are the rigid ones alone. A tick has so many plain `substeps`.
    pub fn steady(
        &mut self,
        bodies: &mut [RigidBody],
        fixtures: &[Fixture],
        (contacts, constraints): (&[Contact], &[ContactConstraint]),
        substeps: u32,
        dt: f32,
    ) {
        if !bodies.iter().zip(fixtures).any(|(body, own)| is_oval(body, own)) {
            return;
        }
        reserve(&mut self.loads, 1, bodies.len());
        self.loads.clear();
        self.loads.resize(bodies.len(), Default::default());
        for (contact, constraint) in contacts.iter().zip(constraints) {
            let load: f32 = contact.impulses.iter().sum();
            for (index, push) in constraint.bodies.into_iter().zip([load, -load]) {
                if let Some(it) = self.loads.get_mut(index as usize) {
                    *it = (it.0 + load, it.1 + contact.normal * push);
                }
            }
        }
        for ((body, own), (load, net)) in bodies.iter_mut().zip(fixtures).zip(&self.loads) {
            if is_oval(body, own) {
                slow(body, (load - net.length()) * body.inverse_mass * substeps as f32 * dt);
            }
        }
    }
}

/// `squeeze` is the force on each kilogram, times the square of the tick.
fn slow(body: &mut RigidBody, squeeze: f32) {
    let own @ Vec3 { x, y, z } = body.mass.inertia.diagonal();
    // About each axis, by how much the radius of its flat side exceeds its half thickness. That is nothing if it is round.
    let levers = Vec3::new(y - z, z - x, x - y).abs() * (5.0 / body.mass.inner);
    let inertia = own.max(levers * (squeeze / (QUICKEST * QUICKEST)));
    if inertia != own {
        let spin = body.rotation.conjugate() * body.velocity.spin * (own / inertia);
        (body.mass.inertia, body.velocity.spin) =
            (Mat3::from_diagonal(inertia), body.rotation * spin * body.turns);
    }
}
