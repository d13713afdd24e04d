//! How a body's mass is spread, from its shape.
//!
//! Every shape is described by its second moments, the mean of r·rᵀ over its volume. Unlike an inertia
//! tensor these scale simply, so one closed form serves a shape at any scale, and no eigenvalues are needed.

use glam::{DMat3, DVec3};

use crate::geometry::Geometry;
use crate::math::{Mat3, Quat, Vec3, max};
use crate::{Shape, Transform};

/// The least inertia about any axis, as a share of the sum about three. Smaller: the inverse for a needle
/// is lost in rounding. Larger: a pole is too hard to twirl.
const LEAST_INERTIA: f32 = 2e-4;

/// The shape of an even spread of one kilogram.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    center: Vec3,
    /// About the centre.
    second: Mat3,
    /// The radii of balls about the centre that fit inside the shape, and hold it.
    inner: f32,
    outer: f32,
}

impl Moments {
    /// Of a convex solid, as a sum of tetrahedra that share its first corner.
    pub(crate) fn of_hull(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let origin = points[0].as_dvec3();
        let faces =
            triangles.iter().map(|face| face.map(|corner| points[corner as usize].as_dvec3() - origin));
        let square = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        let (mut volume, mut first, mut second) = (0.0, DVec3::ZERO, DMat3::ZERO);
        for [a, b, c] in faces.clone() {
            let part = a.dot(b.cross(c));
            volume += part;
            first += (a + b + c) * (part / 4.0);
            second += (square(a) + square(b) + square(c) + square(a + b + c)) * (part / 20.0);
        }
        let middle = first / volume;
        let center = (origin + middle).as_vec3();
        let depths =
            faces.filter_map(|[a, b, c]| Some((b - a).cross(c - a).try_normalize()?.dot(a - middle).abs()));
        Self {
            center,
            second: (second / volume - square(middle)).as_mat3(),
            inner: depths.min_by(f64::total_cmp).unwrap_or(0.0) as f32,
            outer: points.iter().fold(0.0, |most, point| max(most, point.distance(center))),
        }
    }
}

/// A shape's mass, per kilogram, along the object's own axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    /// The centre of mass, from the object's position.
    pub center: Vec3,
    pub inertia: Mat3,
    /// Whether the inertia is the same about every axis, as a cube's or a ball's is.
    pub even: bool,
    /// The radii of balls about the centre that fit inside the shape, and hold it.
    pub inner: f32,
    pub outer: f32,
    /// The radius that it rolls on; 0 if it has only flat faces.
    pub roundness: f32,
}

impl Spread {
    /// `None` for a shape with no inside.
    #[inline]
    pub fn of(geometry: &Geometry, shape: Shape, scale: Vec3) -> Option<Self> {
        let size = scale.abs();
        let centered = |second: Vec3, half: Vec3, outer: f32, roundness: f32| {
            Self::new(Vec3::ZERO, Mat3::from_diagonal(second), half.min_element(), outer, roundness)
        };
        let ellipsoid = |radii: Vec3| {
            centered(radii * radii / 5.0, radii, radii.max_element(), radii.element_sum() / 3.0)
        };
        Some(match shape {
            Shape::Box { size: full } => {
                let half = full * size * 0.5;
                centered(half * half / 3.0, half, half.length(), 0.0)
            }
            Shape::Sphere { radius } => ellipsoid(size * radius),
            Shape::Ellipsoid { radii } => ellipsoid(size * radii),
            Shape::Cylinder { radius, height } => {
                let half = size * Vec3::new(radius, height * 0.5, radius);
                let outer = Vec3::new(max(half.x, half.z), half.y, 0.0).length();
                centered(half * half / Vec3::new(4.0, 3.0, 4.0), half, outer, (half.x + half.z) * 0.5)
            }
            Shape::Capsule { radius, height } => {
                let (radii, reach) = (size * radius, max(height * 0.5 / radius - 1.0, 0.0));
                // For a radius of 1: a tube, and two half balls whose own centres are 3/8 beyond its ends.
                let tube = reach / (reach + 2.0 / 3.0);
                let across = tube / 4.0 + (1.0 - tube) / 5.0;
                let along = tube * reach * reach / 3.0 + (1.0 - tube) * (0.2 + reach * (reach + 0.75));
                let outer = radii.max_element() + reach * radii.y;
                centered(
                    radii * radii * Vec3::new(across, along, across),
                    radii,
                    outer,
                    (radii.x + radii.z) * 0.5,
                )
            }
            Shape::Hull(id) => {
                let Moments { center, second, inner, outer } = geometry.hull(id)?.moments;
                let stretch = Mat3::from_diagonal(scale);
                let (inner, outer) = (inner * size.min_element(), outer * size.max_element());
                Self::new(center * scale, stretch * second * stretch, inner, outer, 0.0)
            }
            Shape::Mesh(_) => return None,
        })
    }

    #[inline]
    fn new(center: Vec3, second: Mat3, inner: f32, outer: f32, roundness: f32) -> Self {
        let sum = second.diagonal().element_sum();
        let even = second == Mat3::from_diagonal(Vec3::splat(second.x_axis.x));
        let mut inertia = Mat3::from_diagonal(Vec3::splat(sum)) - second;
        // Only a needle has a small inertia, and its other two are then about `sum` each.
        if !even && (inertia / sum).determinant() < 2.0 * LEAST_INERTIA {
            inertia += Mat3::from_diagonal(Vec3::splat(2.0 * LEAST_INERTIA * sum));
        }
        Self { center, inertia, even, inner, outer, roundness }
    }

    /// The centre of mass, in the world.
    #[inline]
    pub fn center_at(&self, transform: &Transform) -> Vec3 {
        if self.center == Vec3::ZERO {
            transform.position
        } else {
            transform.position + transform.rotation * self.center
        }
    }

    /// The inverse inertia along the world's axes, for a body that may turn only about those where `free` is 1.
    #[inline]
    pub fn inverse_inertia(&self, rotation: Quat, free: Vec3) -> Mat3 {
        if self.even {
            return Mat3::from_diagonal(free / self.inertia.x_axis.x);
        }
        // Brought near 1 first, since a determinant is a length to the sixth power.
        let (turn, unit) = (Mat3::from_quat(rotation), self.inertia.diagonal().max_element());
        if free == Vec3::ONE {
            return turn * ((self.inertia / unit).inverse() / unit) * turn.transpose();
        }
        let keep = Mat3::from_diagonal(free);
        let world = keep * turn * (self.inertia / unit) * turn.transpose() * keep;
        keep * (world + Mat3::from_diagonal(1.0 - free)).inverse() * keep / unit
    }

    /// The spin of a free body once it has turned from one rotation to another over `dt`.
    ///
    /// Euler's equations make an uneven body wobble. They are stepped by the implicit midpoint rule, which keeps
    /// both energy and angular momentum. The solver held the inertia still through the tick, so the result is
    /// also capped at the energy that it believed in.
    pub fn wobble(&self, spin: Vec3, from: Quat, to: Quat, dt: f32) -> Vec3 {
        /// Radians a tick past which the steps below need not converge, and the spin is left as it is.
        const FASTEST: f32 = 1.0;
        let inertia = self.inertia / self.inertia.diagonal().max_element();
        let energy = |spin: Vec3| spin.dot(inertia * spin);
        let start = to.conjugate() * spin;
        let mut middle = start;
        if spin.length() * dt < FASTEST {
            let cross = |v: Vec3| Mat3::from_cols(v.cross(Vec3::X), v.cross(Vec3::Y), v.cross(Vec3::Z));
            for _ in 0..2 {
                let momentum = inertia * middle;
                let error = inertia * (middle - start) + middle.cross(momentum) * (0.5 * dt);
                let slope = inertia + (cross(middle) * inertia - cross(momentum)) * (0.5 * dt);
                middle -= slope.try_inverse().map_or(Vec3::ZERO, |inverse| inverse * error);
            }
        }
        let end = middle * 2.0 - start;
        let (allowed, found) = (energy(from.conjugate() * spin), energy(end));
        to * if found > allowed { end * (max(allowed, 0.0) / found).sqrt() } else { end }
    }
}

/// `rotation`, turned further by a world axis scaled by an angle.
#[inline]
pub(crate) fn turned(rotation: Quat, turn: Vec3) -> Quat {
    /// The squared angle under which three terms of each series are exact in `f32`.
    const SMALL: f32 = 0.04;
    let square = turn.length_squared();
    if square == 0.0 {
        return rotation;
    }
    let step = if square < SMALL {
        let axis = turn * (0.5 - square * (1.0 / 48.0 - square / 3840.0));
        Quat::from_xyzw(axis.x, axis.y, axis.z, 1.0 - square * (0.125 - square / 384.0))
    } else {
        Quat::from_scaled_axis(turn)
    };
    (step * rotation).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{MeshDef, MeshId};
    use crate::math::vec3;

    #[test]
    fn every_shape_agrees_with_a_sum_over_its_inside() {
        let wedge = vec![
            vec3(0.0, 0.0, 0.0),
            vec3(1.0, 0.0, 0.2),
            vec3(0.1, 0.9, 0.0),
            vec3(0.3, 0.2, 0.8),
            Vec3::ONE,
        ];
        let geometry = Geometry::new(&[MeshDef::new(wedge, vec![[0, 1, 2]])], &[MeshId(0)]).unwrap();
        let shapes = [
            Shape::Box { size: vec3(1.0, 2.0, 0.5) },
            Shape::Sphere { radius: 0.7 },
            Shape::Ellipsoid { radii: vec3(0.3, 0.9, 0.5) },
            Shape::Capsule { radius: 0.4, height: 2.0 },
            Shape::Cylinder { radius: 0.6, height: 1.0 },
            Shape::Hull(MeshId(0)),
        ];
        for (shape, scale) in
            shapes.into_iter().flat_map(|shape| [(shape, Vec3::ONE), (shape, vec3(-2.0, 0.7, 1.3))])
        {
            let solid = geometry.place(shape, &Transform::IDENTITY.scale(scale));
            let (aabb, cells) = (solid.aabb(), 40);
            let cell =
                |at: i32| vec3((at % cells) as f32, (at / cells % cells) as f32, (at / cells / cells) as f32);
            let grid = (0..cells.pow(3)).map(|at| aabb.min + aabb.size() * (cell(at) + 0.5) / cells as f32);
            let inside: Vec<Vec3> = grid.filter(|&point| solid.contains(point)).collect();
            let center = inside.iter().sum::<Vec3>() / inside.len() as f32;
            let spread = Spread::of(&geometry, shape, scale).unwrap();
            assert!(spread.center.distance(center) < 0.01, "{shape:?}");
            assert!(inside.iter().all(|point| point.distance(spread.center) <= spread.outer));
            for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE.normalize()] {
                let sum: f32 =
                    inside.iter().map(|&point| (point - center).cross(axis).length_squared()).sum();
                let ratio = axis.dot(spread.inertia * axis) * inside.len() as f32 / sum;
                assert!((ratio - 1.0).abs() < 0.02, "{shape:?} at {scale} about {axis}: {ratio}");
                assert!(solid.contains(spread.center + axis * spread.inner * 0.999));
            }
        }
    }
}
