//! From an object's components to its proxy.

use crate::geometry::Geometry;
use crate::scene::components::Carried;
use crate::scene::proxy::{Proxy, Role, capsule_transform};
use crate::{Collider, Object, ObjectId, Parent, Transform, Velocity};

pub(super) type Parts<'a> = (
    (&'a ObjectId, &'a Object, &'a Transform, &'a Collider),
    (Option<&'a Velocity>, Option<&'a Parent>, Option<&'a Carried>),
);

/// `role` is that of the object's way of moving, whether or not it is attached.
#[inline]
pub(super) fn proxy_of(geometry: &Geometry, role: Role, parts: Parts<'_>) -> Option<Proxy> {
    let ((&id, object, transform, collider), (velocity, parent, carried)) = parts;
    let own = velocity.copied().unwrap_or_default();
    let velocity = match (parent, carried) {
        (Some(parent), _) => parent.achieved,
        (None, Some(carried)) => carried.plus(own),
        (None, None) => own,
    };
    let transform =
        if role == Role::Character { capsule_transform(transform, collider.shape) } else { *transform };
    let role = if parent.is_some() { Role::Kinematic } else { role };
    Proxy::new(geometry, id, role, object, &transform, collider, velocity)
}
