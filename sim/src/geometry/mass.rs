//! Mass properties.
//!
//! Every shape is described by its second moments, the mean of r·rᵀ over its volume. Unlike an inertia tensor these
//! scale and add simply, so one closed form serves a shape at any scale, and no eigenvalues are needed.

use glam::{DMat3, DVec3};

use crate::math::{Mat3, Quat, Vec3, max, min};

/// The least inertia about any axis, as a share of the sum about three. Smaller: the inverse for a needle
/// is lost in rounding. Larger: a pole is too hard to twirl.
const LEAST_INERTIA: f32 = 2e-4;

/// How a solid of even density is spread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub volume: f32,
    pub center: Vec3,
    /// About the centre, for each kilogram.
    pub second: Mat3,
    /// The radius of a ball that fits inside its thinnest convex part.
    pub inner: f32,
    /// The radius of a ball about the centre that holds it.
    pub outer: f32,
    /// The radius that it rolls on; 0 if it has only flat faces.
    pub roundness: f32,
    /// Whether a ball of radius `inner` about the centre is inside it.
    pub solid_center: bool,
}

#[inline]
fn outer_product(v: Vec3) -> Mat3 {
    Mat3::from_cols(v * v.x, v * v.y, v * v.z)
}

impl Moments {
    /// Of a shape that is symmetric about its own axes, and has these half extents.
    #[inline]
    pub fn centered(volume: f32, second: Vec3, half: Vec3, outer: f32) -> Self {
        let (second, inner) = (Mat3::from_diagonal(second), half.min_element());
        Self { volume, center: Vec3::ZERO, second, inner, outer, roundness: 0.0, solid_center: true }
    }

    /// Of a convex solid, as a sum of tetrahedra that share its first corner.
    pub fn of_hull(points: &[Vec3], triangles: &[[u32; 3]]) -> Self {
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
            volume: (volume / 6.0) as f32,
            center,
            second: (second / volume - square(middle)).as_mat3(),
            inner: depths.min_by(f64::total_cmp).unwrap_or(0.0) as f32,
            outer: points.iter().fold(0.0, |most, point| max(most, point.distance(center))),
            roundness: 0.0,
            solid_center: true,
        }
    }

    /// Stretched along the axes.
    #[inline]
    pub fn scaled(&self, scale: Vec3) -> Self {
        if scale == Vec3::ONE {
            return *self;
        }
        let (stretch, size) = (Mat3::from_diagonal(scale), scale.abs());
        Self {
            volume: self.volume * size.element_product(),
            center: self.center * scale,
            second: stretch * self.second * stretch,
            inner: self.inner * size.min_element(),
            outer: self.outer * size.max_element(),
            roundness: self.roundness * size.element_sum() / 3.0,
            ..*self
        }
    }

    /// Turned, and then moved.
    pub fn placed(&self, position: Vec3, rotation: Quat) -> Self {
        let turn = Mat3::from_quat(rotation);
        Self { center: position + turn * self.center, second: turn * self.second * turn.transpose(), ..*self }
    }

    /// Of one or more solids together, by the parallel-axis rule.
    pub fn sum(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let volume: f64 = parts.clone().map(|part| f64::from(part.volume)).sum();
        let share = |part: &Self| (f64::from(part.volume) / volume) as f32;
        let center = parts.clone().map(|part| part.center * share(&part)).sum();
        let none = Self::centered(min(volume as f32, f32::MAX), Vec3::ZERO, Vec3::MAX, 0.0);
        parts.fold(Self { center, solid_center: false, ..none }, |all, part| Self {
            second: all.second + (part.second + outer_product(part.center - center)) * share(&part),
            inner: min(all.inner, part.inner),
            outer: max(all.outer, part.center.distance(center) + part.outer),
            roundness: max(all.roundness, part.roundness),
            ..all
        })
    }

    /// The same spread, about another centre.
    #[inline]
    pub fn recentered(&self, center: Vec3) -> Self {
        Self { center, outer: self.outer + center.distance(self.center), solid_center: false, ..*self }
    }
}

/// A body's mass, for each kilogram, along its own axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MassProperties {
    /// The centre of mass, from the object's position.
    pub center: Vec3,
    pub inertia: Mat3,
    /// Whether the inertia is the same about every axis, as a cube's or a ball's is.
    pub even: bool,
    /// As in [`Moments`].
    pub inner: f32,
    pub outer: f32,
    pub roundness: f32,
    /// The most that turning about the centre can bring its surface nearer to anything: for a ball, nothing.
    pub relief: f32,
    /// Whether it is round about its Y axis, so that turning about that changes nothing.
    pub lathed: bool,
}

impl From<Moments> for MassProperties {
    #[inline(always)]
    fn from(Moments { center, second, inner, outer, roundness, solid_center, .. }: Moments) -> Self {
        let sum = second.diagonal().element_sum();
        let even = second == Mat3::from_diagonal(Vec3::splat(second.x_axis.x));
        let mut inertia = Mat3::from_diagonal(Vec3::splat(sum)) - second;
        // Only a needle has a small inertia, and its other two are then about `sum` each.
        if !even && (inertia * (1.0 / sum)).determinant() < 2.0 * LEAST_INERTIA {
            inertia += Mat3::from_diagonal(Vec3::splat(2.0 * LEAST_INERTIA * sum));
        }
        let relief = if solid_center { outer - inner } else { 2.0 * outer };
        let lathed = solid_center && roundness > 0.0 && second.x_axis.x == second.z_axis.z;
        Self { center, inertia, even, inner, outer, roundness, relief, lathed }
    }
}

impl MassProperties {
    /// The centre of mass, in the world.
    #[inline]
    pub fn center_at(&self, transform: &crate::Transform) -> Vec3 {
        if self.center == Vec3::ZERO {
            transform.position
        } else {
            transform.position + transform.rotation * self.center
        }
    }

    /// About half of the middle one of its three sizes.
    #[inline]
    pub fn width(&self) -> f32 {
        let inertia = self.inertia.diagonal();
        let middle = inertia.element_sum() - inertia.min_element() - inertia.max_element();
        max(3.0 * (0.5 * inertia.element_sum() - middle), 0.0).sqrt()
    }

    /// Whether its own axes are its principal ones, as those of every primitive are.
    #[inline]
    pub fn is_diagonal(&self) -> bool {
        (self.inertia.x_axis.y, self.inertia.x_axis.z, self.inertia.y_axis.z) == (0.0, 0.0, 0.0)
    }

    /// The inverse inertia along the world's axes, for a body that may turn only about those where `free` is 1.
    #[inline]
    pub fn inverse_inertia(&self, rotation: Quat, free: Vec3) -> Mat3 {
        if self.even {
            return Mat3::from_diagonal(free / self.inertia.x_axis.x);
        }
        if self.is_diagonal() && free == Vec3::ONE {
            let turn = Mat3::from_quat(rotation);
            return turn.mul_diagonal_scale(self.inertia.diagonal().recip()) * turn.transpose();
        }
        // Brought near 1 first, since a determinant is a length to the sixth power.
        let (turn, per_unit) = (Mat3::from_quat(rotation), 1.0 / self.inertia.diagonal().max_element());
        if free == Vec3::ONE {
            return turn * ((self.inertia * per_unit).inverse() * per_unit) * turn.transpose();
        }
        let keep = Mat3::from_diagonal(free);
        let world = keep * turn * (self.inertia * per_unit) * turn.transpose() * keep;
        keep * (world + Mat3::from_diagonal(1.0 - free)).inverse() * keep * per_unit
    }

    /// Twice the energy of a spin, for each kilogram.
    #[inline]
    pub fn spin_energy(&self, rotation: Quat, spin: Vec3) -> f32 {
        if self.even {
            return self.inertia.x_axis.x * spin.length_squared();
        }
        let local = rotation.conjugate() * spin;
        local.dot(self.inertia * local)
    }

    /// The spin of a free body once it has turned from one rotation to another over `dt`.
    ///
    /// The gyroscopic torque of Euler's equations makes an uneven body wobble. It is stepped by the implicit midpoint
    /// rule, which keeps both energy and angular momentum. The solver held the inertia still meanwhile, so the result
    /// is also capped at the energy that it believed in.
    pub fn wobble(&self, spin: Vec3, from: Quat, to: Quat, dt: f32) -> Vec3 {
        /// Radians past which the steps below need not converge, and the spin is left as it is.
        const FASTEST: f32 = 1.0;
        /// Radians under which one step is exact in `f32`.
        const SLOW: f32 = 0.02;
        /// Radians under which two steps need no slope, where the inertia is simple to divide by.
        const GENTLE: f32 = 0.06;
        let inertia = self.inertia * (1.0 / self.inertia.diagonal().max_element());
        let energy = |spin: Vec3| spin.dot(inertia * spin);
        let (start, angle) = (to.conjugate() * spin, spin.length() * dt);
        let mut middle = start;
        let cross = |v: Vec3| Mat3::from_cols_array(&[0.0, v.z, -v.y, -v.z, 0.0, v.x, v.y, -v.x, 0.0]);
        let is_gentle = angle < GENTLE && self.is_diagonal();
        if is_gentle {
            let step = |middle: Vec3| {
                start - middle.cross(inertia.diagonal() * middle) * (0.5 * dt / inertia.diagonal())
            };
            middle = step(step(start));
        }
        for _ in 0..u8::from(angle < FASTEST && !is_gentle) * (1 + u8::from(angle > SLOW)) {
            let momentum = inertia * middle;
            let error = inertia * (middle - start) + middle.cross(momentum) * (0.5 * dt);
            let slope = inertia + (cross(middle) * inertia - cross(momentum)) * (0.5 * dt);
            middle -= slope.try_inverse().map_or(Vec3::ZERO, |inverse| inverse * error);
        }
        let end = middle * 2.0 - start;
        let (allowed, found) = (energy(from.conjugate() * spin), energy(end));
        to * if found > allowed { end * (max(allowed, 0.0) / found).sqrt() } else { end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Geometry, MeshDef, MeshId};
    use crate::math::vec3;
    use crate::{Shape, Transform};

    #[test]
    fn every_shape_agrees_with_a_sum_over_its_inside() {
        let wedge = vec![
            vec3(0.0, 0.0, 0.0),
            vec3(1.0, 0.0, 0.2),
            vec3(0.1, 0.9, 0.0),
            vec3(0.3, 0.2, 0.8),
            Vec3::ONE,
        ];
        let geometry = Geometry::new(&[MeshDef::new(wedge, vec![[0, 1, 2]])], &[MeshId(0)], &[]).unwrap();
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
            let mass = MassProperties::from(geometry.moments(shape, scale).unwrap());
            let volume = aabb.size().element_product() * inside.len() as f32 / cells.pow(3) as f32;
            assert!(
                (geometry.moments(shape, scale).unwrap().volume / volume - 1.0).abs() < 0.02,
                "{shape:?}"
            );
            assert!(mass.center.distance(center) < 0.01, "{shape:?}");
            assert!(inside.iter().all(|point| point.distance(mass.center) <= mass.outer));
            for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE.normalize()] {
                let sum: f32 =
                    inside.iter().map(|&point| (point - center).cross(axis).length_squared()).sum();
                let ratio = axis.dot(mass.inertia * axis) * inside.len() as f32 / sum;
                assert!((ratio - 1.0).abs() < 0.02, "{shape:?} at {scale} about {axis}: {ratio}");
                assert!(solid.contains(mass.center + axis * mass.inner * 0.999));
            }
        }
    }
}
