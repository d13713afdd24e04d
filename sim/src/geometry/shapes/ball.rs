//! Spheres and ellipsoids.

use std::sync::LazyLock;

use glam::DVec3;

use super::lathe::{bowl, dome, lathe};
use super::{ConvexForm, oval_extent};
use crate::geometry::Mesh;
use crate::geometry::mass::Moments;
use crate::geometry::piece::{Piece, Polygon};
use crate::geometry::wireframe::Pen;
use crate::math::{Mat3, Vec3};
use crate::{Aabb, Transform};

/// The tangent of the angle to an ellipsoid's shoulders, before scaling. Smaller: a blow spins it past them. Larger: it
/// dips between.
const SHOULDER: f64 = 0.75;

pub(super) static FACETS: LazyLock<Mesh> = LazyLock::new(|| lathe(dome(0.0).chain(bowl(0.0).skip(1))));

/// Radius 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball;

impl Ball {
    /// Points of an ellipsoid to each side of its farthest along `direction`, the ways that it is long. As it tumbles,
    /// its lowest point runs along it faster than a tick can follow, and these hold it up.
    pub(in crate::geometry) fn shoulders(piece: &Piece<'_>, direction: DVec3) -> impl Iterator<Item = DVec3> {
        let farthest = (piece.along_axes(direction) * piece.scale).normalize_or(DVec3::Y);
        (0..3).filter(|&at| piece.scale[at] > 1.2 * piece.scale.min_element()).flat_map(move |at| {
            let aside = DVec3::AXES[at].reject_from_normalized(farthest).normalize_or_zero();
            [-aside, aside].map(|aside| piece.to_world((farthest + aside * SHOULDER).normalize()))
        })
    }
}

impl ConvexForm for Ball {
    #[inline]
    fn support(&self, toward: DVec3) -> (DVec3, u8) {
        (toward.normalize_or(DVec3::Y), 0)
    }

    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon) {
        out.set(DVec3::ZERO, [piece.support(direction)]);
    }

    fn contains(&self, point: Vec3) -> bool {
        point.length_squared() <= 1.0
    }

    fn bounds(&self, axes: Mat3) -> Aabb {
        Aabb::around(Vec3::ZERO, oval_extent([axes.x_axis, axes.y_axis, axes.z_axis]))
    }

    #[inline(always)]
    fn moments(&self, radii: Vec3) -> Moments {
        let volume = 4.0 / 3.0 * std::f32::consts::PI * radii.element_product();
        let moments = Moments::centered(volume, radii * radii / 5.0, radii, radii.max_element());
        Moments { roundness: radii.element_sum() / 3.0, ..moments }
    }

    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        FACETS.placed(frame).triangles(region, visit);
    }

    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>) {
        pen.rounded(frame, 0.0);
    }

    fn squareness(&self) -> f32 {
        1.0
    }

    fn rocker(&self, scale: DVec3, _: DVec3) -> Option<DVec3> {
        Some(scale)
    }
}
