//! Outlines of collision shapes and bounding volumes.
//!
//! Everything with a shape is outlined. Only what is in the state also gets its three bounding volumes: those of
//! a level's every wall would hide the picture.

use std::f32::consts::TAU;

use super::{DebugKind, DebugLine};
use crate::geometry::{Convex, Form, Solid, box_corners};
use crate::math::{Quat, Vec3, sin_cos};
use crate::world::broad::{Proxy, Want};
use crate::{Aabb, Object, ObjectId, Projectile, Transform, World};

/// Lines in a circle.
const SEGMENTS: u32 = 32;
/// Lines after which no more meshes are outlined. More: a large level takes gigabytes.
const MOST_LINES: usize = 1 << 20;

pub(super) fn outlines(world: &World, lines: &mut Vec<DebugLine>) {
    let colliders = world.colliders();
    let mut live: Vec<&Proxy> = colliders.live().collect();
    live.sort_unstable_by_key(|proxy| proxy.id);
    let mut all = live.clone();
    colliders.overlapping_static(&Aabb::new(Vec3::MIN, Vec3::MAX), Want::Both, |proxy| all.push(proxy));
    for proxy in all {
        let kind = if proxy.ghost { DebugKind::Ghost } else { DebugKind::Shape };
        Pen { lines, kind }.solid(&proxy.solid(colliders.geometry));
    }
    for proxy in live {
        let bounds = world.content.shape_bounds(proxy.collider.shape).transformed(&proxy.transform);
        let (aabb, sphere, ellipsoid) = (bounds.aabb, bounds.sphere, bounds.ellipsoid);
        Pen { lines, kind: DebugKind::Aabb }.cuboid(aabb.center(), Quat::IDENTITY, aabb.size() * 0.5);
        Pen { lines, kind: DebugKind::Sphere }.sphere(sphere.center, sphere.radius);
        let frame =
            Transform { position: ellipsoid.center, rotation: ellipsoid.rotation, scale: ellipsoid.radii };
        Pen { lines, kind: DebugKind::Ellipsoid }.rounded(&frame, 0.0);
    }
    let mut query = world.ecs.query::<(&ObjectId, &Object, &Transform, &Projectile)>();
    let mut projectiles: Vec<_> = query.iter().filter(|parts| parts.1.is_active()).collect();
    projectiles.sort_unstable_by_key(|parts| *parts.0);
    for (_, _, transform, projectile) in projectiles {
        Pen { lines, kind: DebugKind::Shape }.sphere(transform.position, projectile.radius);
    }
}

struct Pen<'a> {
    lines: &'a mut Vec<DebugLine>,
    kind: DebugKind,
}

impl Pen<'_> {
    fn line(&mut self, from: Vec3, to: Vec3) {
        self.lines.push(DebugLine { from, to, kind: self.kind });
    }

    fn solid(&mut self, solid: &Solid<'_>) {
        match *solid {
            Solid::Sphere { center, radius } => self.sphere(center, radius),
            Solid::Box { center, rotation, half } => self.cuboid(center, rotation, half),
            Solid::Capsule { a, b, radius } => {
                let (frame, reach) = crate::geometry::capsule_frame(a, b, radius);
                self.rounded(&frame, reach);
            }
            Solid::Convex(Convex { form: Form::Ball, frame }) => self.rounded(&frame, 0.0),
            Solid::Convex(Convex { form: Form::Capsule { reach }, frame }) => self.rounded(&frame, reach),
            Solid::Convex(Convex { form: Form::Cylinder, frame }) => self.tube(&frame, 1.0),
            Solid::Convex(Convex { form: Form::Hull(_), .. }) | Solid::Mesh(_) => {
                solid.triangles(&solid.aabb(), |_, [a, b, c]| {
                    if self.lines.len() < MOST_LINES {
                        [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| self.line(from, to));
                    }
                });
            }
        }
    }

    fn cuboid(&mut self, center: Vec3, rotation: Quat, half: Vec3) {
        let corners = box_corners(center, rotation, half);
        for axis in [1, 2, 4] {
            (0..8)
                .filter(|corner| corner & axis == 0)
                .for_each(|at| self.line(corners[at], corners[at | axis]));
        }
    }

    fn sphere(&mut self, center: Vec3, radius: f32) {
        self.rounded(&Transform::at(center).scale(Vec3::splat(radius)), 0.0);
    }

    /// A capsule of radius 1 whose caps are centred at ±`reach`.
    fn rounded(&mut self, frame: &Transform, reach: f32) {
        self.tube(frame, reach);
        for up in [Vec3::Y, Vec3::NEG_Y] {
            [Vec3::X, Vec3::Z]
                .into_iter()
                .for_each(|across| self.arc(frame, up * reach, [across, up], SEGMENTS / 2));
        }
    }

    /// Circles of radius 1 at ±`reach`, and four lines between them.
    fn tube(&mut self, frame: &Transform, reach: f32) {
        let up = Vec3::Y * reach;
        self.arc(frame, up, [Vec3::X, Vec3::Z], SEGMENTS);
        if reach > 0.0 {
            self.arc(frame, -up, [Vec3::X, Vec3::Z], SEGMENTS);
            for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
                self.line(frame.to_world(side - up), frame.to_world(side + up));
            }
        }
    }

    /// Part of a circle, which starts on the first axis and turns towards the second.
    fn arc(&mut self, frame: &Transform, center: Vec3, axes: [Vec3; 2], segments: u32) {
        let point = |segment: u32| {
            let (sin, cos) = sin_cos(TAU * segment as f32 / SEGMENTS as f32);
            frame.to_world(center + axes[0] * cos + axes[1] * sin)
        };
        (0..segments).for_each(|segment| self.line(point(segment), point(segment + 1)));
    }
}
