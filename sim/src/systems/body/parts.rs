//! What a body is made of: its own shape, and the solid shapes that are attached to it.

use smallvec::SmallVec;

use super::Body;
use crate::geometry::{MassProperties, Moments};
use crate::math::Vec3;
use crate::world::broad::{Colliders, Proxy};
use crate::world::hierarchy::lineage;
use crate::{Collider, Layers, ObjectId, Shape, Transform, World};

/// What stands in for the shape of a body that a game has left with none, or with a mesh. It meets nothing.
#[inline]
pub(super) fn stand_in() -> Collider {
    Collider::new(Shape::Sphere { radius: 0.5 }).collides_with(Layers::NONE)
}

/// The free body that an object is, or is attached to.
#[inline]
pub(super) fn owner(world: &World, id: ObjectId) -> Option<ObjectId> {
    lineage(world, id).last().filter(|&root| world.has::<Body>(root))
}

/// The solids that are attached to a body, in id order.
#[inline]
pub(super) fn attached<'a>(
    world: &World,
    colliders: &'a Colliders<'_>,
    id: ObjectId,
) -> SmallVec<[&'a Proxy; 8]> {
    if world.directory.children(id).next().is_none() {
        return SmallVec::new();
    }
    let members = world.family(id).filter(|&member| member != id);
    members.filter_map(|member| colliders.get(member)).filter(|proxy| !proxy.ghost).collect()
}

/// What a body itself collides as, and how its mass is spread through that and what is `attached`.
#[inline(always)]
pub(super) fn substance(
    colliders: &Colliders<'_>,
    (body, transform, collider): (&Body, &Transform, Option<&Collider>),
    attached: &[&Proxy],
) -> (Collider, MassProperties) {
    let mut collider = collider.copied().unwrap_or(stand_in());
    let mut moments = match colliders.geometry.moments(collider.shape, transform.scale) {
        Some(moments) => moments,
        None => {
            collider = stand_in();
            colliders.geometry.moments(collider.shape, transform.scale).expect("a ball has an inside")
        }
    };
    if !attached.is_empty() {
        moments = with_parts(colliders, transform, moments, attached);
    }
    if let Some(center) = body.center_of_mass {
        moments = moments.recentered(center * transform.scale);
    }
    (collider, moments.into())
}

fn with_parts(
    colliders: &Colliders<'_>,
    transform: &Transform,
    own: Moments,
    attached: &[&Proxy],
) -> Moments {
    let back = transform.rotation.conjugate();
    let placed = |part: &&Proxy| {
        let Transform { position, rotation, scale } = part.transform;
        // A mesh has no mass, but turns with the rest, and so counts for the body's size.
        let hollow = || {
            let sphere = colliders.geometry.bounds(part.collider.shape).sphere;
            let outer = sphere.radius * scale.abs().max_element();
            Moments { center: sphere.center * scale, ..Moments::centered(0.0, Vec3::ZERO, Vec3::MAX, outer) }
        };
        let own = colliders.geometry.moments(part.collider.shape, scale).unwrap_or_else(hollow);
        own.placed(back * (position - transform.position), back * rotation)
    };
    Moments::sum(attached.iter().map(placed).chain([own]))
}

/// A body with its pose and its mass; `None` for any other object.
pub(super) fn mass_of(world: &World, id: ObjectId) -> Option<(Body, Transform, MassProperties)> {
    let mut query =
        world.ecs.query_one::<(&Body, &Transform, Option<&Collider>)>(world.directory.entity(id)?);
    let (parts, colliders) = (query.get().ok()?, world.colliders());
    Some((*parts.0, *parts.1, substance(&colliders, parts, &attached(world, &colliders, id)).1))
}
