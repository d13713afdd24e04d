//! An object as collision sees it.

use crate::geometry::{Geometry, Solid};
use crate::math::Vec3;
use crate::{Aabb, Collider, Kind, Object, ObjectId, Shape, Transform, Velocity};

/// What moves a collider: its motion type. A system claims one for its component when it registers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nothing but a game.
    Static,
    Mover,
    /// A path or a parent. An attached body or character is held, and so is this too.
    Kinematic,
    Character,
    Body,
}

/// All that collision needs to know of an active object with a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proxy {
    /// Exact.
    pub aabb: Aabb,
    pub id: ObjectId,
    pub role: Role,
    pub kind: Kind,
    pub ghost: bool,
    pub ignore_collisions: bool,
    pub collider: Collider,
    /// Places the shape. A character's is the middle of its capsule.
    pub transform: Transform,
    pub velocity: Velocity,
}

impl Proxy {
    /// `None` if the object is not active.
    #[inline]
    pub fn new(
        geometry: &Geometry,
        id: ObjectId,
        role: Role,
        object: &Object,
        transform: &Transform,
        collider: &Collider,
        velocity: Velocity,
    ) -> Option<Self> {
        object.is_active().then(|| Self {
            aabb: geometry.place(collider.shape, transform).aabb(),
            id,
            role,
            kind: object.kind,
            ghost: object.ghost,
            ignore_collisions: object.ignore_collisions,
            collider: *collider,
            transform: *transform,
            velocity,
        })
    }

    #[inline]
    pub fn solid<'a>(&self, geometry: &'a Geometry) -> Solid<'a> {
        geometry.place(self.collider.shape, &self.transform)
    }

    /// The velocity of the point of it that is at `point`.
    #[inline]
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.linear + self.velocity.spin.cross(point - self.transform.position)
    }
}

/// Where a character's capsule is: upright on its feet, and unscaled.
#[inline]
pub(crate) fn capsule_transform(transform: &Transform, capsule: Shape) -> Transform {
    let height = if let Shape::Capsule { height, .. } = capsule { height } else { 0.0 };
    Transform::at(transform.position + Vec3::Y * (height * 0.5))
}
