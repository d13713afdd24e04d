//! Cylinders.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::LazyLock;

use glam::DVec3;

use super::lathe::lathe;
use super::{ConvexForm, oval_extent, sides};
use crate::geometry::Mesh;
use crate::geometry::mass::Moments;
use crate::geometry::piece::{Piece, Polygon};
use crate::geometry::wireframe::Pen;
use crate::math::{Mat3, Vec3, max};
use crate::{Aabb, Transform};

/// The sine of the tilt of a cap that counts as level. Smaller: the corners wander under a standing barrel.
const LEVEL: f64 = 0.01;

pub(super) static FACETS: LazyLock<Mesh> =
    LazyLock::new(|| lathe([(0.0, 1.0), (1.0, 1.0), (1.0, -1.0), (0.0, -1.0)].into_iter()));

/// Radius 1, from −1 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cylinder;

impl ConvexForm for Cylinder {
    #[inline]
    fn support(&self, toward: DVec3) -> (DVec3, u8) {
        (toward.with_y(0.0).normalize_or_zero().with_y(sides(toward).y), 0)
    }

    /// A line down its side, or an octagon in a cap, with a corner at the cap's lowest point unless it is level.
    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon) {
        let local = piece.along_axes(direction);
        let tilt = local.with_y(0.0);
        let first =
            if tilt.length() > LEVEL { (tilt * piece.scale).normalize_or(DVec3::X) } else { DVec3::X };
        if local.y.abs() <= FRAC_1_SQRT_2 {
            return out.set(DVec3::ZERO, piece.upright(first, 1.0));
        }
        let second = DVec3::new(-first.z, 0.0, first.x);
        let half = [first, (first + second) * FRAC_1_SQRT_2, second, (second - first) * FRAC_1_SQRT_2];
        let (side, rim) = (sides(local).y, half.into_iter().chain(half.map(|spoke| -spoke)));
        out.set(piece.axes.y_axis * side, rim.map(|spoke| piece.to_world(spoke.with_y(side))));
    }

    fn contains(&self, point: Vec3) -> bool {
        point.y.abs() <= 1.0 && point.with_y(0.0).length_squared() <= 1.0
    }

    fn bounds(&self, axes: Mat3) -> Aabb {
        Aabb::around(Vec3::ZERO, oval_extent([axes.x_axis, axes.z_axis]) + axes.y_axis.abs())
    }

    #[inline]
    fn moments(&self, half: Vec3) -> Moments {
        let volume = std::f32::consts::TAU * half.element_product();
        let outer = Vec3::new(max(half.x, half.z), half.y, 0.0).length();
        let moments = Moments::centered(volume, half * half / Vec3::new(4.0, 3.0, 4.0), half, outer);
        Moments { roundness: (half.x + half.z) * 0.5, ..moments }
    }

    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        FACETS.placed(frame).triangles(region, visit);
    }

    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>) {
        pen.tube(frame, 1.0);
    }

    fn squareness(&self) -> f32 {
        std::f32::consts::SQRT_2
    }

    fn rocker(&self, scale: DVec3, toward: DVec3) -> Option<DVec3> {
        (toward.with_y(0.0).length() > LEVEL).then_some(scale.with_y(0.0))
    }
}
