//! Lowers a wheel onto the ground.
//!
//! The wheel is a true cylinder, so it rolls up a kerb and over a crack where a ray would jump and drop. It moves
//! across its own axle, which makes that a flat problem: a circle against what the two sides of the tyre cut out of
//! each triangle. The normal is always a face's own, so that an edge lifts a wheel and never kicks it back, and a seam
//! is not felt at all.

use super::{Suspension, Wheel};
use crate::geometry::Solid;
use crate::math::{Mat3, Vec2, Vec3, max, min, vec2, vec3};
use crate::{Aabb, Transform};

/// The cosine, from the suspension's own axis, of the steepest face that bears a wheel. Anything steeper is a wall.
const STEEPEST: f32 = 0.35;
/// Of two faces that bear a wheel within this many metres of one height, the flatter counts.
const TIE: f32 = 1e-4;

/// Where a wheel comes to rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landing {
    /// Metres above its place at rest.
    pub offset: f32,
    pub point: Vec3,
    pub normal: Vec3,
    /// The compound's part.
    pub part: Option<u16>,
    /// The highest bears the wheel.
    pub rank: f32,
}

/// One wheel, at its place at rest.
pub(crate) struct WheelCast {
    hub: Vec3,
    /// To the right along its axle, up its suspension, and forward.
    axes: Mat3,
    radius: f32,
    half_width: f32,
    pub droop: f32,
    /// How far above the hub an edge can bear it, and a face.
    ceilings: (f32, f32),
    /// Holds all that it can meet.
    pub region: Aabb,
    /// Where the last solid that it was [lowered](lower_onto) onto would bear it.
    pub landing: Option<Landing>,
}

impl WheelCast {
    /// `axes` are those of the body. A face lifts a wheel from as deep as the body's `center`, since a body that has
    /// landed on its belly must get up again.
    #[inline]
    pub fn new(
        wheel: &Wheel,
        (body, axes): (&Transform, &Mat3),
        center: Vec3,
        suspension: &Suspension,
    ) -> Self {
        let (Vec2 { x: right, y: ahead }, up) = (wheel.heading, axes.y_axis);
        let (axle, forward) =
            (axes.x_axis * ahead + axes.z_axis * right, axes.x_axis * right - axes.z_axis * ahead);
        let hub = body.position + *axes * (body.scale * wheel.position);
        let (radius, half_width) = (wheel.scaled_radius(body.scale), 0.5 * wheel.width * body.scale.x.abs());
        let edges = max(suspension.travel - 0.5 * radius, 0.0);
        let (low, high) = (-suspension.droop - radius, max(edges, (center - hub).dot(up)));
        let half = axle.abs() * half_width + up.abs() * (0.5 * (high - low)) + forward.abs() * radius;
        Self {
            hub,
            axes: Mat3::from_cols(axle, up, forward),
            radius,
            half_width,
            droop: suspension.droop,
            ceilings: (edges, high),
            region: Aabb::around(hub + up * (0.5 * (high + low)), half),
            landing: None,
        }
    }

    /// Whether a triangle in its own space is wholly to one side of it, seen from above.
    #[inline]
    fn misses(&self, corners: [Vec3; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| vec2(corner.x, corner.z));
        let (half, winding) = (vec2(self.half_width, self.radius), (b - a).perp_dot(c - a));
        let is_beyond = |from: Vec2, to: Vec2| {
            let edge = to - from;
            from.perp_dot(to) * winding.signum() < -(edge.y.abs() * half.x + edge.x.abs() * half.y)
        };
        is_beyond(a, b) | is_beyond(b, c) | is_beyond(c, a)
    }

    /// `None` unless it ranks above `least`.
    #[inline]
    fn onto_triangle(&self, [a, b, c]: [Vec3; 3], two_sided: bool, least: f32) -> Option<Landing> {
        let own = |corner: Vec3| self.axes.mul_transpose_vec3(corner - self.hub);
        let corners = [own(a), own(b), own(c)];
        if self.misses(corners) {
            return None;
        }
        let front = (b - a).cross(c - a).try_normalize()?;
        let side = if two_sided { front.dot(self.axes.y_axis).signum() } else { 1.0 };
        let (normal, local) = (front * side, self.axes.mul_transpose_vec3(front) * side);
        if local.y < STEEPEST {
            return None;
        }
        // No part of a triangle is above its plane.
        let upright = vec2(local.y, local.z).length();
        let depth = normal.dot(a - self.hub) + self.radius * upright + self.half_width * local.x.abs();
        let (on_plane, bonus) = (depth / local.y, TIE * local.y);
        if on_plane + bonus <= least {
            return None;
        }
        let reach = self.radius / upright;
        let lowest = vec3(-self.half_width.copysign(local.x), on_plane - local.y * reach, -local.z * reach);
        let (offset, height, along) = match covers(corners, lowest) {
            true => (lowest.y <= self.ceilings.1).then_some((on_plane, lowest.y, lowest.z))?,
            false => self.onto_edges(corners)?,
        };
        let point = self.hub + self.axes * vec3(0.0, height, along);
        (offset + bonus > least).then_some(Landing {
            offset,
            point,
            normal,
            part: None,
            rank: offset + bonus,
        })
    }

    /// The offset at which it rests on the edges of a triangle in its own space, and the height and the way forward of
    /// that point.
    fn onto_edges(&self, [a, b, c]: [Vec3; 3]) -> Option<(f32, f32, f32)> {
        let mut best = None::<(f32, f32, f32)>;
        let mut offer = |from: Vec3, to: Vec3| {
            let found = self.onto_segment(vec2(from.z, from.y), vec2(to.z, to.y));
            if let Some(it) =
                found.filter(|it| it.1 <= self.ceilings.0 && best.is_none_or(|best| it.0 > best.0))
            {
                best = Some(it);
            }
        };
        // Where an edge crosses each side of the tyre. The second that does closes the outline there.
        let mut crossings = [None::<Vec3>; 2];
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let (left, right) = if from.x <= to.x { (from, to) } else { (to, from) };
            if right.x < -self.half_width || left.x > self.half_width {
                continue;
            }
            let mut ends = [left, right];
            for (side, x) in [-self.half_width, self.half_width].into_iter().enumerate() {
                if [left.x < x, right.x > x][side] {
                    ends[side] = left.lerp(right, (x - left.x) / (right.x - left.x));
                    crossings[side]
                        .replace(ends[side])
                        .into_iter()
                        .for_each(|first| offer(first, ends[side]));
                }
            }
            offer(ends[0], ends[1]);
        }
        best
    }

    /// The same for a segment in the wheel's plane, where X is forward.
    #[inline]
    fn onto_segment(&self, from: Vec2, to: Vec2) -> Option<(f32, f32, f32)> {
        let (near, far) = if from.x <= to.x { (from, to) } else { (to, from) };
        if far.x <= -self.radius || near.x >= self.radius {
            return None;
        }
        let point = if far.x > near.x {
            // The height of the hub is concave along the segment, and is greatest where the circle is tangent to it.
            let along = min(max(self.radius * (far - near).normalize_or_zero().y, near.x), far.x);
            vec2(along, near.y + (far.y - near.y) * ((along - near.x) / (far.x - near.x)))
        } else {
            vec2(near.x, max(near.y, far.y))
        };
        Some((point.y + max(self.radius * self.radius - point.x * point.x, 0.0).sqrt(), point.y, point.x))
    }
}

/// Finds each wheel's landing on one solid. `region` holds them all, so that a mesh's tree is walked once.
pub(crate) fn lower_onto(wheels: &mut [WheelCast], region: &Aabb, solid: &Solid<'_>) {
    wheels.iter_mut().for_each(|wheel| wheel.landing = None);
    solid.parts(region, |part, solid| {
        let two_sided = matches!(solid, Solid::Mesh(_));
        solid.triangles(region, |_, corners @ [a, b, c]| {
            let (low, high) = (a.min(b).min(c), a.max(b).max(c));
            for wheel in wheels.iter_mut() {
                if (low.cmple(wheel.region.max) & high.cmpge(wheel.region.min)).all() {
                    let least = wheel.landing.as_ref().map_or(-wheel.droop, |best| best.rank);
                    if let Some(landing) = wheel.onto_triangle(corners, two_sided, least) {
                        wheel.landing = Some(Landing { part, ..landing });
                    }
                }
            }
        });
    });
}

/// Whether a point is within a triangle, seen from above.
#[inline]
fn covers(corners: [Vec3; 3], point: Vec3) -> bool {
    let [a, b, c] = corners.map(|corner| vec2(corner.x - point.x, corner.z - point.z));
    let sides = vec3(a.perp_dot(b), b.perp_dot(c), c.perp_dot(a));
    sides.cmpge(Vec3::ZERO).all() || sides.cmple(Vec3::ZERO).all()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Geometry;
    use crate::math::Quat;
    use crate::{Rng, Shape};

    #[test]
    fn a_wheel_rests_where_a_swept_cylinder_does() {
        let (rng, geometry, mut met) = (&mut Rng::new(3), Geometry::default(), 0);
        let (wheel, body) = (Wheel::new(Vec3::ZERO, 0.4, 0.3), Transform::IDENTITY);
        let suspension = Suspension { travel: 2.0, droop: 2.0, stiffness: 1.0 };
        let mut casts = [WheelCast::new(&wheel, (&body, &Mat3::IDENTITY), Vec3::ZERO, &suspension)];
        let region = casts[0].region;
        let lying = Transform::at(Vec3::Y * 2.0).rotation(Quat::from_rotation_z(90_f32.to_radians()));
        let tyre = geometry.place(Shape::Cylinder { radius: 0.4, height: 0.3 }, &lying);
        for _ in 0..1000 {
            // Tilted so little that its top is the only face to land on, and its sides are walls.
            let rotation =
                Quat::from_scaled_axis(rng.direction() * 0.3) * Quat::from_rotation_y(rng.range(0.0..6.3));
            let half = vec3(rng.range(0.02..1.0), 0.001, rng.range(0.02..1.0));
            let slab = Solid::Box { center: rng.direction() * rng.range(0.0..0.7) - Vec3::Y, rotation, half };
            let swept = tyre.sweep(&slab, Vec3::NEG_Y * 4.0).map(|hit| 2.0 - 4.0 * hit.fraction);
            lower_onto(&mut casts, &region, &slab);
            if let (Some(swept), Some(landing)) = (swept, casts[0].landing) {
                assert!((swept - landing.offset).abs() < 0.02, "{slab:?}: {swept} {landing:?}");
                met += 1;
            }
        }
        assert!(met > 800, "{met}");
    }
}
