//! Boxes.

use glam::DVec3;

use super::{ConvexForm, sides};
use crate::geometry::mass::Moments;
use crate::geometry::piece::{Piece, Polygon};
use crate::geometry::wireframe::Pen;
use crate::math::{Mat3, Vec3};
use crate::{Aabb, Transform};

/// By their corners, anticlockwise from outside.
const FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// From −1 to 1 along each axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cuboid;

/// Bits 0, 1 and 2 of a corner's number choose its side in x, y and z.
fn corners(frame: &Transform) -> [Vec3; 8] {
    let turn = Mat3::from_quat(frame.rotation);
    std::array::from_fn(|corner| {
        let side = |bit: usize| if corner >> bit & 1 == 0 { -1.0 } else { 1.0 };
        frame.position + turn * (frame.scale * Vec3::new(side(0), side(1), side(2)))
    })
}

impl ConvexForm for Cuboid {
    #[inline]
    fn support(&self, toward: DVec3) -> (DVec3, u8) {
        (sides(toward), toward.cmpge(DVec3::ZERO).bitmask() as u8)
    }

    #[inline]
    fn corner(&self, number: u8) -> Option<DVec3> {
        Some(DVec3::from([0, 1, 2].map(|bit| if number >> bit & 1 == 0 { -1.0 } else { 1.0 })))
    }

    #[inline]
    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon) {
        let local = piece.along_axes(direction);
        let at = local.abs().max_position();
        let normal = piece.axes.col(at) * sides(local)[at];
        let middle = piece.center + normal * piece.scale[at];
        let [u, v] = [(at + 1) % 3, (at + 2) % 3].map(|at| piece.axes.col(at) * piece.scale[at]);
        out.set(normal, [middle + u + v, middle - u + v, middle - u - v, middle + u - v]);
    }

    fn contains(&self, point: Vec3) -> bool {
        point.abs().cmple(Vec3::ONE).all()
    }

    fn bounds(&self, axes: Mat3) -> Aabb {
        Aabb::around(Vec3::ZERO, axes.abs() * Vec3::ONE)
    }

    #[inline(always)]
    fn moments(&self, half: Vec3) -> Moments {
        Moments::centered(8.0 * half.element_product(), half * half / 3.0, half, half.length())
    }

    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        let corners = corners(frame);
        for (index, triangle) in (0..).zip(FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]])) {
            let triangle = triangle.map(|corner| corners[corner]);
            if Aabb::of(triangle).overlaps(region) {
                visit(index, triangle);
            }
        }
    }

    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>) {
        let corners = corners(frame);
        for axis in [1, 2, 4] {
            (0..8).filter(|at| at & axis == 0).for_each(|at| pen.line(corners[at], corners[at | axis]));
        }
    }

    fn is_polyhedron(&self) -> bool {
        true
    }
}
