//! Outlines of collision shapes and bounding volumes.
//!
//! Everything with a shape is outlined. Only what is in the state also gets its three bounding volumes: those of
//! a level's every wall would hide the picture.

use super::{DebugKind, DebugLine};
use crate::geometry::{Pen, Solid};
use crate::math::Quat;
use crate::math::Vec3;
use crate::systems::body::outline_joints;
use crate::world::broad::{Proxy, Want};
use crate::{Aabb, Object, ObjectId, Projectile, Transform, World};

/// Lines after which no more of a mesh is outlined. More: a large level takes gigabytes.
const MOST_LINES: usize = 1 << 20;

fn draw(lines: &mut Vec<DebugLine>, kind: DebugKind, what: impl FnOnce(&mut Pen<'_>)) {
    what(&mut Pen(&mut |from, to| lines.push(DebugLine { from, to, kind })));
}

pub(super) fn outlines(world: &World, lines: &mut Vec<DebugLine>) {
    let colliders = world.colliders();
    let mut live: Vec<&Proxy> = colliders.live().collect();
    live.sort_unstable_by_key(|proxy| proxy.id);
    let mut all = live.clone();
    colliders.overlapping_static(&Aabb::new(Vec3::MIN, Vec3::MAX), Want::Both, |proxy| all.push(proxy));
    for proxy in all {
        let (kind, solid) =
            (if proxy.ghost { DebugKind::Ghost } else { DebugKind::Shape }, proxy.solid(colliders.geometry));
        let most = if matches!(solid, Solid::Mesh(_)) { MOST_LINES } else { usize::MAX };
        solid.outline(&mut Pen(&mut |from, to| {
            lines.extend((lines.len() < most).then_some(DebugLine { from, to, kind }))
        }));
    }
    for proxy in live {
        let bounds = world.content.shape_bounds(proxy.collider.shape).transformed(&proxy.transform);
        let (aabb, sphere, ellipsoid) = (bounds.aabb, bounds.sphere, bounds.ellipsoid);
        let cuboid = Solid::Box { center: aabb.center(), rotation: Quat::IDENTITY, half: aabb.size() * 0.5 };
        draw(lines, DebugKind::Aabb, |pen| cuboid.outline(pen));
        draw(lines, DebugKind::Sphere, |pen| {
            pen.rounded(&Transform::at(sphere.center).scale(Vec3::splat(sphere.radius)), 0.0)
        });
        let frame =
            Transform { position: ellipsoid.center, rotation: ellipsoid.rotation, scale: ellipsoid.radii };
        draw(lines, DebugKind::Ellipsoid, |pen| pen.rounded(&frame, 0.0));
    }
    let mut query = world.ecs.query::<(&ObjectId, &Object, &Transform, &Projectile)>();
    let mut projectiles: Vec<_> = query.iter().filter(|parts| parts.1.is_active()).collect();
    projectiles.sort_unstable_by_key(|parts| *parts.0);
    for (_, _, transform, projectile) in projectiles {
        draw(lines, DebugKind::Shape, |pen| {
            pen.rounded(&Transform::at(transform.position).scale(Vec3::splat(projectile.radius)), 0.0)
        });
    }
    draw(lines, DebugKind::Shape, |pen| crate::systems::vehicle::outline_wheels(world, pen));
    draw(lines, DebugKind::Joint, |pen| outline_joints(world, pen));
}
