//! An object as one tick of the solver sees it.

use crate::geometry::mass::turned;
use crate::geometry::{Geometry, Solid};
use crate::kernels::dynamics::solver::FIXED;
use crate::math::{Vec3, min};
use crate::world::broad::{Proxy, Role};
use crate::{Aabb, Collider, ObjectId, Shape, Transform, Velocity};

/// What a contact can do to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// An awake body.
    Body,
    /// It gives way sideways according to its mass, and neither grips nor turns.
    Character,
    /// Nothing: it is static, or moves as something else decides.
    Obstacle,
}

/// One side of a contact, at the start of the tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Party {
    pub id: ObjectId,
    pub part: Part,
    /// In the solver.
    pub slot: u32,
    /// Whether it may have moved in a way that the solver did not see, so that its old points are no use.
    pub changed: bool,
    /// Whether it is under way, so that what touches it must stay awake. Never for a body.
    pub restless: bool,
    /// A body's centre of mass; otherwise the point that it turns about.
    pub center: Vec3,
    pub velocity: Velocity,
    /// A body's, from gravity and forces.
    pub acceleration: Vec3,
    /// 0 for an obstacle.
    pub inverse_mass: f32,
    /// The radii of balls about the centre that fit inside a body, and hold it. Unbounded for anything else.
    pub inner: f32,
    pub outer: f32,
    /// How far a body's turning carries its surface over the tick.
    pub turning: f32,
    /// The torque that resists its rolling, over the normal force.
    pub rolling: f32,
    pub collider: Collider,
    pub transform: Transform,
    /// Holds all that a body may touch within the tick.
    pub region: Aabb,
}

impl Party {
    /// Anything but an awake body. It has moved already, so it is put back where its velocity says that it
    /// started; but a character was stopped by bodies on its way, and so is taken as standing where it ended.
    #[inline]
    pub fn other(proxy: &Proxy, dt: f32) -> Self {
        let character = proxy.role == Role::Character;
        let velocity =
            if character || proxy.role == Role::Static { Velocity::default() } else { proxy.velocity };
        let transform = Transform {
            position: proxy.transform.position - velocity.linear * dt,
            rotation: turned(proxy.transform.rotation, -velocity.spin * dt),
            scale: proxy.transform.scale,
        };
        Self {
            id: proxy.id,
            part: if character { Part::Character } else { Part::Obstacle },
            slot: FIXED,
            changed: proxy.role != Role::Static,
            restless: velocity != Velocity::default() || proxy.role == Role::Body,
            center: transform.position,
            velocity,
            acceleration: Vec3::ZERO,
            inverse_mass: 0.0,
            inner: f32::MAX,
            outer: f32::MAX,
            turning: 0.0,
            rolling: 0.0,
            collider: proxy.collider,
            transform,
            region: proxy.aabb,
        }
    }

    #[inline]
    pub fn solid<'a>(&self, geometry: &'a Geometry) -> Solid<'a> {
        geometry.place(self.collider.shape, &self.transform)
    }

    /// Whether it meets things along `normal` with a face, an edge or a corner, and not with a curve.
    #[inline]
    pub fn lies_flat(&self, normal: Vec3) -> bool {
        match self.collider.shape {
            Shape::Box { .. } | Shape::Hull(_) | Shape::Mesh(_) => true,
            Shape::Cylinder { .. } => self.transform.up().dot(normal).abs() > 0.9999,
            _ => false,
        }
    }

    /// How much nearer a body's turning can bring it to anything: a ball's, not at all.
    #[inline]
    pub fn swing(&self) -> f32 {
        min(self.turning, self.outer - self.inner)
    }
}
