//! Capsules.

use std::sync::LazyLock;

use glam::DVec3;

use super::lathe::{bowl, dome, lathe};
use super::{ConvexForm, oval_extent, sides};
use crate::geometry::Mesh;
use crate::geometry::mass::Moments;
use crate::geometry::piece::{Piece, Polygon};
use crate::geometry::wireframe::Pen;
use crate::math::{Mat3, Quat, Vec3, max};
use crate::{Aabb, Transform};

/// Its caps are centred at ±1.
pub(super) static FACETS: LazyLock<Mesh> = LazyLock::new(|| lathe(dome(1.0).chain(bowl(1.0))));

/// Two balls of radius 1, centred at ±`reach`, and what is between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub reach: f32,
}

impl Capsule {
    /// The capsule around a segment, and its frame.
    pub(in crate::geometry) fn around(a: Vec3, b: Vec3, radius: f32) -> (Self, Transform) {
        let axis = (b - a).normalize_or(Vec3::Y);
        let axis = if axis.y < 0.0 { -axis } else { axis };
        let rotation = Quat::from_xyzw(axis.z, 0.0, -axis.x, 1.0 + axis.y).normalize();
        let frame = Transform { position: (a + b) * 0.5, rotation, scale: Vec3::splat(radius) };
        (Self { reach: a.distance(b) * 0.5 / radius }, frame)
    }
}

impl ConvexForm for Capsule {
    #[inline]
    fn support(&self, toward: DVec3) -> (DVec3, u8) {
        (toward.normalize_or(DVec3::Y) + DVec3::Y * (f64::from(self.reach) * sides(toward).y), 0)
    }

    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon) {
        let side = (piece.along_axes(direction) * piece.scale).normalize_or(DVec3::Y);
        out.set(DVec3::ZERO, piece.upright(side, self.reach.into()));
    }

    fn contains(&self, point: Vec3) -> bool {
        point.with_y(max(point.y.abs() - self.reach, 0.0)).length_squared() <= 1.0
    }

    fn bounds(&self, axes: Mat3) -> Aabb {
        let ball = oval_extent([axes.x_axis, axes.y_axis, axes.z_axis]);
        Aabb::around(Vec3::ZERO, ball + axes.y_axis.abs() * self.reach)
    }

    #[inline(always)]
    fn moments(&self, radii: Vec3) -> Moments {
        // For a radius of 1: a tube, and two half balls whose own centres are 3/8 beyond its ends.
        let reach = self.reach;
        let tube = reach / (reach + 2.0 / 3.0);
        let across = 0.2 + 0.05 * tube;
        let along = tube * (reach * reach / 3.0) + (1.0 - tube) * (0.2 + reach * (reach + 0.75));
        let volume = std::f32::consts::TAU * (reach + 2.0 / 3.0) * radii.element_product();
        let second = radii * radii * Vec3::new(across, along, across);
        let half = radii.with_y(radii.y * (1.0 + reach));
        let moments = Moments::centered(volume, second, half, radii.max_element() + reach * radii.y);
        Moments { roundness: (radii.x + radii.z) * 0.5, inner: radii.min_element(), ..moments }
    }

    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        FACETS.placed(frame).stretched_triangles(self.reach, region, visit);
    }

    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>) {
        pen.rounded(frame, self.reach);
    }

    fn squareness(&self) -> f32 {
        std::f32::consts::SQRT_2
    }

    fn rocker(&self, scale: DVec3, _: DVec3) -> Option<DVec3> {
        Some(scale)
    }
}
