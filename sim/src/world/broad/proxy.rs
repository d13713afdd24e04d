//! An object as collision sees it.

use hecs::Satisfies;

use crate::geometry::{Geometry, Solid};
use crate::math::Vec3;
use crate::systems::body::Body;
use crate::systems::character::{self, Character};
use crate::systems::kinematic::Kinematic;
use crate::systems::mover::{Carried, Mover};
use crate::{Aabb, Collider, Kind, Object, ObjectId, Parent, Transform, Velocity};

/// What moves a collider.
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

pub(super) type Parts<'a> = (
    (&'a ObjectId, &'a Object, &'a Transform, &'a Collider),
    (Option<&'a Velocity>, Option<&'a Parent>, Option<&'a Carried>),
    (Satisfies<&'a Character>, Satisfies<&'a Body>, Satisfies<&'a Mover>, Satisfies<&'a Kinematic>),
);

#[inline]
pub(super) fn proxy_of(geometry: &Geometry, parts: <Parts<'_> as hecs::Query>::Item<'_>) -> Option<Proxy> {
    let (
        (&id, object, transform, collider),
        (velocity, parent, carried),
        (character, body, mover, kinematic),
    ) = parts;
    let role = match () {
        () if parent.is_some() || kinematic => Role::Kinematic,
        () if character => Role::Character,
        () if body => Role::Body,
        () if mover => Role::Mover,
        () => Role::Static,
    };
    let own = velocity.copied().unwrap_or_default();
    let velocity = match (parent, carried) {
        (Some(parent), _) => parent.achieved,
        (None, Some(carried)) => carried.plus(own),
        (None, None) => own,
    };
    let transform =
        if character { character::capsule_transform(transform, collider.shape) } else { *transform };
    Proxy::new(geometry, id, role, object, &transform, collider, velocity)
}
