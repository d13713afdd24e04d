//! Debug lines: outlines of collision shapes, bounding volumes and contacts, and what each system adds.
//!
//! Everything with a shape is outlined. Only what is in the state also gets its three bounding volumes: those of
//! a level's every wall would hide the picture.

use super::draw::{arrow, cuboid};
use super::{DebugKind, DebugLine, Snapshot};
use crate::geometry::{Pen, Solid};
use crate::math::{self, Vec3};
use crate::scene::Motion;
use crate::scene::components::Origin;
use crate::systems::body::outline_joints;
use crate::systems::{animation, navigation};
use crate::world::broad::{Proxy, Want};
use crate::{Aabb, Collider, Object, ObjectId, Projectile, Spawner, Transform, World};

/// Lines after which no more of a mesh is outlined. More: a large level takes gigabytes.
const MOST_LINES: usize = 1 << 20;
/// The length at which a contact's normal is drawn, and what each tenfold of its force adds to its impulse's, in metres.
const NORMAL_LENGTH: f32 = 0.25;

pub(crate) fn add_debug_lines(world: &World, snapshot: &mut Snapshot) {
    let lines = &mut snapshot.debug;
    outlines(world, lines);
    without_colliders(world, lines);
    for (_, _, contact) in world.last_touches() {
        let along = |length: f32| contact.point + contact.normal * length;
        draw(lines, DebugKind::Contact, |pen| pen.line(contact.point, along(NORMAL_LENGTH)));
        let tenfolds = math::log10(1.0 + contact.impulse / world.dt());
        if tenfolds > 0.0 && tenfolds.is_finite() {
            draw(lines, DebugKind::Impulse, |pen| arrow(pen, contact.point, along(NORMAL_LENGTH * tenfolds)));
        }
    }
    animation::skeletons(world, lines);
    navigation::debug_lines(world, lines);
    super::draw::of_game(world, snapshot);
}

fn draw(lines: &mut Vec<DebugLine>, kind: DebugKind, what: impl FnOnce(&mut Pen<'_>)) {
    what(&mut Pen(&mut |from, to| lines.push(DebugLine { from, to, kind })));
}

fn outlines(world: &World, lines: &mut Vec<DebugLine>) {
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
        draw(lines, DebugKind::Aabb, |pen| cuboid(pen, &aabb, &Transform::IDENTITY));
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

/// Spawners, and objects that have only a model.
fn without_colliders(world: &World, lines: &mut Vec<DebugLine>) {
    for id in world.objects().filter(|&id| !world.has::<Collider>(id)) {
        let active =
            world.peek(id, Origin::clone).filter(|_| world.peek(id, Object::is_active) == Some(true));
        let Some(def) = active.map(|origin| world.content.def(origin)) else { continue };
        if let (Some(spawner), Ok(at), Ok(item)) = (&def.spawner, world.transform(id), world.bounds(id)) {
            let reach = match spawner.radius {
                0.0 => Transform::at(item.sphere.center).scale(Vec3::splat(item.sphere.radius)),
                radius => Transform::at(at.position).scale(Vec3::splat(radius)),
            };
            draw(lines, DebugKind::Spawner, |pen| match world.peek(id, Spawner::is_showing) {
                Some(true) => pen.rounded(&reach, 0.0),
                _ => pen.tube(&reach, 0.0),
            });
        } else if !matches!(def.motion, Motion::Projectile(_)) {
            outline_object(world, id, DebugKind::Model, lines);
        }
    }
}

/// An object's shape, or else the box around its model at rest.
pub(super) fn outline_object(world: &World, id: ObjectId, kind: DebugKind, lines: &mut Vec<DebugLine>) {
    let (Some(origin), Ok(at)) = (world.peek(id, Origin::clone), world.transform(id)) else { return };
    let content = &*world.content;
    if let Some(shape) = world.peek(id, |collider: &Collider| collider.shape) {
        let placed = world.colliders().get(id).map_or(at, |proxy| proxy.transform);
        draw(lines, kind, |pen| content.geometry.place(shape, &placed).outline(pen));
    } else if let Some(model) = content.model(origin) {
        let frame = at.compose(&content.blueprint(origin).model_offset());
        draw(lines, kind, |pen| cuboid(pen, &model.bounds.aabb, &frame));
    }
}
