//! What wheels stand on: finding it, and how it moves.

use smallvec::SmallVec;

use super::Vehicle;
use crate::kernels::vehicle::{Landing, Touch, WheelCast, lower_onto};
use crate::math::{Mat3, Quat, Vec2, Vec3};
use crate::systems::body::Inertial;
use crate::world::broad::{Colliders, Proxy, Role, Want};
use crate::world::hierarchy::lineage;
use crate::{Aabb, Body, ObjectId, Transform, World};

/// The strength of the gravity that a vehicle's springs are preloaded for.
pub(super) fn gravity(world: &World, body: &Body) -> f32 {
    if body.gravity { world.content.settings().gravity.length() } else { 0.0 }
}

/// Lowers the wheels of a vehicle that is at `transform`. A wheel that stays on the ground keeps its forces.
pub(super) fn lower(
    world: &World,
    colliders: &Colliders<'_>,
    id: ObjectId,
    vehicle: &mut Vehicle,
    body: (&Body, &Transform),
) {
    let (body, transform) = body;
    let gravity = gravity(world, body);
    let (axes, me) = (Mat3::from_quat(transform.rotation), colliders.get(id));
    let center = me.map_or(transform.position, |me| me.aabb.center());
    let mut casts = SmallVec::<[WheelCast; 6]>::new();
    let mut found = SmallVec::<[Option<(Landing, &Proxy)>; 6]>::from_elem(None, vehicle.wheels.len());
    let mut region = Aabb::EMPTY;
    for wheel in &vehicle.wheels {
        let suspension = vehicle.handling.suspension(wheel.scaled_radius(transform.scale), gravity);
        let cast = WheelCast::new(wheel, (transform, &axes), center, &suspension);
        region = region.union(&cast.region);
        casts.push(cast);
    }
    if let Some(me) = me.filter(|me| !me.ghost && me.role == Role::Body) {
        colliders.overlapping(&region, Want::Solids, |other| {
            let is_mine = || {
                other.id == id || other.role == Role::Kinematic && lineage(world, other.id).any(|it| it == id)
            };
            if other.role == Role::Character || is_mine() || !colliders.may_meet(me, other) {
                return;
            }
            lower_onto(&mut casts, &region, &other.solid(colliders.geometry));
            for (cast, best) in casts.iter().zip(&mut found) {
                let beats =
                    |it: &Landing| best.is_none_or(|(best, of)| (it.rank, of.id) > (best.rank, other.id));
                *best = cast.landing.filter(beats).map(|landing| (landing, other)).or(*best);
            }
        });
    }
    for ((wheel, cast), found) in vehicle.wheels.iter_mut().zip(&casts).zip(&found) {
        let found = found.filter(|it| (it.0.point + it.0.offset).is_finite());
        wheel.offset = found.map_or(-cast.droop, |it| it.0.offset);
        wheel.touch = found.map(|(Landing { point, normal, part, .. }, other)| Touch {
            object: other.id,
            point,
            normal,
            friction: colliders.geometry.surface(&other.collider, part).friction,
            velocity: wheel.touch.map_or(Vec3::ZERO, |it| it.velocity),
            force: wheel.touch.map_or(Vec3::ZERO, |it| it.force),
            stretch: wheel.touch.and_then(|it| it.stretch),
            slip: wheel.touch.map_or(Vec2::ZERO, |it| it.slip),
        });
    }
    vehicle.lowered_at = Some((transform.position, transform.rotation));
}

/// Stretches each tyre that grips by how far the body has just moved over its ground.
pub(super) fn stretch(vehicle: &mut Vehicle, transform: &Transform, dt: f32) {
    let Some((position, rotation)) = vehicle.lowered_at else { return };
    let turn = transform.rotation * rotation.conjugate();
    for touch in vehicle.wheels.iter_mut().filter_map(|wheel| wheel.touch.as_mut()) {
        let Some(stretch) = &mut touch.stretch else { continue };
        // Where the tyre's forces act.
        let arm = touch.point - position;
        let arm = arm - touch.normal * (arm.dot(touch.normal) * (1.0 - vehicle.handling.tipping));
        let moved = transform.position - position + (turn * arm - arm) - touch.velocity * dt;
        *stretch += if moved.is_finite() { moved } else { Vec3::ZERO };
    }
}

/// The mean velocity over this tick of a point of something that is driven, and has moved already.
fn carry(proxy: &Proxy, point: Vec3, dt: f32) -> Vec3 {
    let crate::Velocity { linear, spin } = proxy.velocity;
    if spin == Vec3::ZERO {
        return linear;
    }
    let arm = point - (proxy.transform.position - linear * dt);
    linear + (Quat::from_scaled_axis(spin * dt) * arm - arm) / dt
}

/// Notes how a wheel's ground moves, and returns that if it is a body.
#[inline]
pub(super) fn feel(world: &World, colliders: &Colliders<'_>, touch: &mut Touch) -> Option<Inertial> {
    touch.velocity = Vec3::ZERO;
    let proxy = colliders.get(touch.object).filter(|it| it.role != Role::Static)?;
    let body = Inertial::of(world, proxy.id);
    // What is attached to a body or a mover has so far moved only against that.
    let root = lineage(world, proxy.id).skip(1).last().and_then(|root| colliders.get(root));
    let driven = [Some(proxy).filter(|it| it.role != Role::Body), root.filter(|it| it.role == Role::Mover)];
    let own: Vec3 = driven.into_iter().flatten().map(|it| carry(it, touch.point, world.dt())).sum();
    touch.velocity = own + body.map_or(Vec3::ZERO, |body| body.velocity_at(touch.point));
    body
}
