//! Rays and moving spheres against a solid, in closed form.
//!
//! A moving sphere meets a shape where its centre meets the shape grown by the radius: a face moved out along
//! its normal, or a capsule around an edge. The arithmetic is double precision on single-precision corners, so
//! rounding opens no gap between two triangles. A ray has no radius to cover a seam between two objects, so
//! for rays each face is widened by the rounding of its coordinates.
//!
//! Every sweep, here and in [`pair`](super::pair), follows one rule about its start. If its centre is inside the
//! solid, it hits at once. If it merely touches or overlaps, it hits at once only when it is moving deeper, so a
//! ray can leave the surface that it bounced off and a crate can slide along the floor.

use glam::DVec3;

use super::simplex::{nearest_on_segment, nearest_on_triangle};
use super::{PlacedMesh, Solid, slack};
use crate::math::{Quat, Vec3};

/// The sine of the shallowest approach that counts from a touching start. Smaller: rounding stops a slide.
const GRAZE: f64 = 1e-5;

/// Where a sweep first meets a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Impact {
    /// The share of the motion that was free, from 0 to 1.
    pub fraction: f32,
    /// On the solid that was hit.
    pub point: Vec3,
    /// Out of the solid that was hit.
    pub normal: Vec3,
    /// Which of its triangles, if it is a mesh.
    pub triangle: Option<u32>,
    /// The parts of what moved and of what was hit, for each that is a compound.
    pub parts: [Option<u16>; 2],
}

impl Impact {
    #[inline]
    pub(super) fn new(fraction: f32, point: Vec3, normal: Vec3) -> Self {
        Self { fraction, point, normal, triangle: None, parts: [None; 2] }
    }

    /// A sweep that starts inside.
    pub(super) fn inside(point: Vec3, delta: Vec3) -> Self {
        Self::new(0.0, point, (-delta).normalize_or(Vec3::Y))
    }

    /// Replaces `best` if this is earlier, or as early and on a lower triangle or part.
    #[inline]
    pub(super) fn improve(self, best: &mut Option<Self>) {
        if best.is_none_or(|best| {
            (self.fraction, self.triangle, self.parts) < (best.fraction, best.triangle, best.parts)
        }) {
            *best = Some(self);
        }
    }
}

/// Whether a motion goes into a surface.
#[inline]
pub(super) fn closes(delta: DVec3, normal: DVec3) -> bool {
    delta.dot(normal) < -GRAZE * delta.length()
}

impl Solid<'_> {
    /// Where a sphere that moves from `origin` by `delta` first meets this. With radius 0 it is a ray.
    #[inline]
    pub fn sweep_sphere(&self, origin: Vec3, delta: Vec3, radius: f32) -> Option<Impact> {
        let ball = || Ball::new(origin, delta, radius);
        match *self {
            Self::Mesh(mesh) => sweep_mesh(&mesh, origin, delta, radius),
            Self::Box { center, rotation, half } => ball().against_box(center, rotation, half),
            Self::Sphere { center, radius } => ball().against_capsule(center, center, radius),
            Self::Capsule { a, b, radius } => ball().against_capsule(a, b, radius),
            Self::Convex(_) => Self::Sphere { center: origin, radius }.sweep_pieces(self, delta),
            Self::Compound(_) => Self::Sphere { center: origin, radius }.sweep_parts(self, delta),
        }
    }
}

fn sweep_mesh(mesh: &PlacedMesh, origin: Vec3, delta: Vec3, radius: f32) -> Option<Impact> {
    let (ball, mut best) = (Ball::new(origin, delta, radius), None);
    mesh.sweep(origin, delta, Vec3::splat(radius), |index, corners| {
        let relative = |at: usize| corners[at].as_dvec3() - ball.origin;
        if let Some(touch) = ball.against_triangle([relative(0), relative(1), relative(2)]) {
            Impact { triangle: Some(index), ..ball.impact(touch) }.improve(&mut best);
        }
        best.map_or(1.0, |best| best.fraction)
    });
    best
}

/// A moving sphere. Its methods take shapes relative to where it starts.
#[derive(Clone, Copy)]
struct Ball {
    origin: DVec3,
    delta: DVec3,
    radius: f64,
    /// Metres of doubt in the coordinates around it.
    slack: f64,
}

#[derive(Clone, Copy)]
struct Touch {
    fraction: f64,
    normal: DVec3,
    /// From the centre at that time to the surface: the radius, unless it started deeper.
    reach: f64,
}

/// The plane that stands on a triangle's edge.
struct Side {
    corner: DVec3,
    /// As long as the edge.
    outward: DVec3,
}

impl Side {
    #[inline(always)]
    fn new(from: DVec3, to: DVec3, front: DVec3) -> Self {
        Self { corner: from, outward: (to - from).cross(front) }
    }

    /// Whether a point is outside by more than `margin`.
    #[inline(always)]
    fn excludes(&self, point: DVec3, margin: f64) -> bool {
        let beyond = (point - self.corner).dot(self.outward);
        beyond * beyond.abs() > margin * margin * self.outward.length_squared()
    }
}

impl Ball {
    #[inline]
    fn new(origin: Vec3, delta: Vec3, radius: f32) -> Self {
        // A long ray's own length says nothing about the place that it hits, so it counts for little.
        let slack = slack(origin.abs() + delta.abs().min(Vec3::splat(100.0))).into();
        Self { origin: origin.as_dvec3(), delta: delta.as_dvec3(), radius: radius.into(), slack }
    }

    #[inline]
    fn impact(&self, Touch { fraction, normal, reach }: Touch) -> Impact {
        let point = (self.origin + self.delta * fraction - normal * reach).as_vec3();
        Impact::new(fraction as f32, point, normal.as_vec3())
    }

    fn inside(&self) -> Impact {
        Impact::inside(self.origin.as_vec3(), self.delta.as_vec3())
    }

    /// The start rule, for a sphere whose centre is `reach` from a surface that it overlaps.
    fn at_start(&self, normal: DVec3, reach: f64) -> Option<Touch> {
        closes(self.delta, normal).then_some(Touch { fraction: 0.0, normal, reach })
    }

    #[inline]
    fn against_triangle(&self, corners: [DVec3; 3]) -> Option<Touch> {
        let [a, b, c] = corners;
        let front = (b - a).cross(c - a).try_normalize()?;
        let (normal, height) =
            if front.dot(a) <= 0.0 { (front, -front.dot(a)) } else { (-front, front.dot(a)) };
        let (speed, gap) = (-normal.dot(self.delta), height - self.radius);
        if gap > speed && gap > 0.0 {
            return None;
        }
        let sides = [Side::new(a, b, front), Side::new(b, c, front), Side::new(c, a, front)];
        let fraction = if gap > 0.0 { gap / speed } else { 0.0 };
        let (arrival, on_face) = (self.delta * fraction, Touch { fraction, normal, reach: self.radius });
        let over_face = |point: DVec3, widen: f64| !sides.iter().any(|side| side.excludes(point, widen));
        if self.radius <= self.slack {
            // A ray that starts on a mesh can't tell which side it is on, so it takes the front.
            return match height <= self.slack {
                true => self.at_start(front, 0.0).filter(|_| over_face(DVec3::ZERO, self.slack)),
                false => over_face(arrival, self.slack).then_some(on_face),
            };
        }
        if gap > 0.0 && over_face(arrival, 0.0) {
            return Some(on_face);
        }
        // Most near misses cross the plane well to one side, and need no look at the edges.
        let departure =
            self.delta * if speed > height + self.radius { (height + self.radius) / speed } else { 1.0 };
        if sides
            .iter()
            .any(|side| side.excludes(arrival, self.radius) && side.excludes(departure, self.radius))
        {
            return None;
        }
        if gap <= 0.0 {
            let [u, v, w] = nearest_on_triangle(corners);
            let away = -(a * u + b * v + c * w);
            if away.length_squared() <= self.radius * self.radius {
                let reach = away.length();
                return self.at_start(if reach > self.slack { away / reach } else { normal }, reach);
            }
        }
        self.against_edges([(a, b), (b, c), (c, a)].into_iter())
    }

    fn against_edges(&self, edges: impl Iterator<Item = (DVec3, DVec3)>) -> Option<Touch> {
        let touches = edges.filter_map(|(from, to)| self.against_segment(from, to, self.radius));
        touches.min_by(|a, b| a.fraction.total_cmp(&b.fraction))
    }

    /// When the centre, which starts farther away, comes within `reach` of a segment.
    fn against_segment(&self, from: DVec3, to: DVec3, reach: f64) -> Option<Touch> {
        let (axis, span) = (to - from, from.distance_squared(to));
        let mut end = from;
        if span > 0.0 {
            // Enter the endless tube first. Beyond an end of the segment, only that end's cap can be hit.
            let flat = |vector: DVec3| vector - axis * (vector.dot(axis) / span);
            let (offset, motion) = (flat(from), flat(self.delta));
            let within = offset.length_squared() <= reach * reach;
            let fraction = if within { 0.0 } else { entry(offset, motion, reach)? };
            let along = (self.delta * fraction - from).dot(axis);
            if (0.0..=span).contains(&along) {
                let normal = (motion * fraction - offset).normalize_or(DVec3::Y);
                return Some(Touch { fraction, normal, reach: self.radius });
            }
            end = if along < 0.0 { from } else { to };
        }
        let fraction = entry(end, self.delta, reach)?;
        Some(Touch {
            fraction,
            normal: (self.delta * fraction - end).normalize_or(DVec3::Y),
            reach: self.radius,
        })
    }

    fn against_capsule(&self, a: Vec3, b: Vec3, radius: f32) -> Option<Impact> {
        let (from, to, radius) = (a.as_dvec3() - self.origin, b.as_dvec3() - self.origin, f64::from(radius));
        let away = -from.lerp(to, nearest_on_segment(from, to));
        let reach = radius + self.radius;
        let touch = if away.length_squared() > reach * reach {
            self.against_segment(from, to, reach)
        } else if away.length() < radius - self.slack {
            return Some(self.inside());
        } else {
            self.at_start(away.normalize_or(DVec3::Y), away.length() - radius)
        };
        touch.map(|touch| self.impact(touch))
    }

    #[inline]
    fn against_box(&self, center: Vec3, rotation: Quat, half: Vec3) -> Option<Impact> {
        let (turn, half) = (rotation.as_dquat(), half.as_dvec3());
        let (mut start, mut delta) = (self.origin - center.as_dvec3(), self.delta);
        let turned = rotation.xyz() != Vec3::ZERO;
        if turned {
            (start, delta) = (turn.conjugate() * start, turn.conjugate() * delta);
        }
        let local = Self { delta, ..*self };
        let outside = start.abs() - half;
        let away = outside.max(DVec3::ZERO);
        let touch = if away.length_squared() > self.radius * self.radius {
            local.against_box_from(start, half)?
        } else if outside.max_element() < -self.slack {
            return Some(self.inside());
        } else {
            let face = DVec3::AXES[outside.max_position()];
            local.at_start(away.normalize_or(face) * start.signum(), away.length())?
        };
        let normal = if turned { (turn * touch.normal).normalize() } else { touch.normal };
        Some(self.impact(Touch { normal, ..touch }))
    }

    /// In the box's own space, from a start that is clear of it.
    #[inline]
    fn against_box_from(&self, start: DVec3, half: DVec3) -> Option<Touch> {
        let (mut fraction, mut face) = (0.0, None);
        for axis in 0..3 {
            let gap = start[axis].abs() - half[axis] - self.radius;
            let speed = -self.delta[axis] * start[axis].signum();
            if gap > 0.0 && gap <= speed {
                if gap / speed >= fraction {
                    (fraction, face) = (gap / speed, Some(axis));
                }
            } else if gap > self.slack {
                return None;
            }
        }
        let mut beyond = (start + self.delta * fraction).abs() - half;
        if let Some(axis) = face {
            beyond[axis] = 0.0;
            if beyond.max_element() <= self.slack {
                return Some(Touch {
                    fraction,
                    normal: DVec3::AXES[axis] * start[axis].signum(),
                    reach: self.radius,
                });
            }
        }
        // It has already left the grown box, or else it entered beside an edge.
        if self.radius == 0.0 || beyond.max_element() > self.radius + self.slack {
            return None;
        }
        self.against_edges((0..12).map(|edge: usize| {
            let (along, mut corner) = (edge / 4, half);
            corner[(along + 1) % 3] *= if edge & 1 == 0 { 1.0 } else { -1.0 };
            corner[(along + 2) % 3] *= if edge & 2 == 0 { 1.0 } else { -1.0 };
            (corner - start, corner - DVec3::AXES[along] * (2.0 * half[along]) - start)
        }))
    }
}

/// The share of `motion` after which a point at the origin is within `reach` of `center`.
#[inline]
fn entry(center: DVec3, motion: DVec3, reach: f64) -> Option<f64> {
    let (closing, clear) = (center.dot(motion), center.length_squared() - reach * reach);
    let discriminant = closing * closing - motion.length_squared() * clear;
    if closing <= 0.0 || discriminant < 0.0 {
        return None;
    }
    let fraction = clear / (closing + discriminant.sqrt());
    (fraction <= 1.0).then_some(if fraction > 0.0 { fraction } else { 0.0 })
}
