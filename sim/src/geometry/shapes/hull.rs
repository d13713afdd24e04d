//! Convex hulls.

use std::ops::Range;

use glam::{DVec2, DVec3};
use wide::f32x4;

use super::ConvexForm;
use crate::base::lanes::{Lanes, Wide3, row};
use crate::geometry::mass::Moments;
use crate::geometry::piece::{FACE_CORNERS, Piece, Polygon};
use crate::geometry::wireframe::Pen;
use crate::geometry::{Mesh, quickhull};
use crate::math::{Mat3, Vec3, max};
use crate::{Aabb, Transform};

/// Corners this near a face's plane, as a share of the hull's size, are on it. Smaller: rounding splits flat faces.
/// Larger: contacts are off by as much.
const FLAT: f64 = 1e-4;

/// The convex hull of a mesh's points, in the mesh's space.
pub(crate) struct Hull {
    /// Its corners, and its faces as triangles that wind outward.
    pub mesh: Mesh,
    /// The corners again, four at a time, from `center`. The last is repeated to fill the lanes.
    packed: Vec<Wide3<f32x4>>,
    pub(in crate::geometry) faces: Vec<Face>,
    /// The corners around each face, in order.
    rings: Vec<u8>,
    /// By corner, the faces that meet there.
    fans: Vec<Vec<u16>>,
    /// The mean of its corners.
    center: Vec3,
    moments: Moments,
}

crate::brief_debug!(Hull { center });

/// Triangles that lie in one plane.
pub(in crate::geometry) struct Face {
    normal: DVec3,
    ring: Range<usize>,
}

impl Hull {
    /// `None` if the points lie in one plane.
    pub(in crate::geometry) fn around(points: &[Vec3]) -> Option<Self> {
        let (corners, triangles) = quickhull::build(points)?;
        let (faces, rings) = merge_faces(&corners, &triangles);
        let mut fans = vec![Vec::new(); corners.len()];
        for (number, face) in (0..).zip(&faces) {
            rings[face.ring.clone()].iter().for_each(|&corner| fans[usize::from(corner)].push(number));
        }
        let center = corners.iter().map(|corner| corner.as_dvec3()).sum::<DVec3>() / corners.len() as f64;
        let center = center.as_vec3();
        let pack = |four: &[Vec3]| Wide3::gather(|lane| row(four[lane.min(four.len() - 1)] - center, 0.0)).0;
        let (packed, moments) =
            (corners.chunks(4).map(pack).collect(), Moments::of_hull(&corners, &triangles));
        (faces.len() >= 4).then(|| Self {
            mesh: Mesh::new(corners, triangles),
            packed,
            faces,
            rings,
            fans,
            center,
            moments,
        })
    }

    /// The number of a corner that is farthest along `toward`.
    #[inline]
    fn farthest(&self, toward: DVec3) -> u8 {
        /// From here on, a whole number is in the low bits of an `f32`.
        const WHOLE: f32 = 8_388_608.0;
        let toward = Wide3::splat(toward.as_vec3());
        let (mut highest, mut best) = (f32x4::splat(f32::MIN), f32x4::ZERO);
        let mut numbers = f32x4::from([0.0, 1.0, 2.0, 3.0]) + WHOLE;
        for corners in &self.packed {
            let heights = corners.dot(toward);
            best = (heights.above(highest) & numbers).larger(best);
            (highest, numbers) = (heights.larger(highest), numbers + 4.0);
        }
        // Which lane wins cannot be foreseen, so it is found without a branch. The first of equals is no repeat.
        let [a, b, c, d] = highest.to_array();
        let lane = highest.simd_eq(f32x4::splat(max(max(a, b), max(c, d)))).bits().trailing_zeros();
        best.as_array()[lane as usize & 3].to_bits() as u8
    }

    #[inline]
    fn point(&self, number: usize) -> DVec3 {
        self.mesh.points()[number].as_dvec3()
    }
}

/// Joins the triangles that share a plane into polygons, the largest first, since its plane is the surest.
fn merge_faces(corners: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<Face>, Vec<u8>) {
    let tolerance = FLAT * f64::from(Aabb::of(corners.iter().copied()).size().max_element());
    let corner = |at: usize| corners[at].as_dvec3();
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|at| corner(at as usize));
        (b - a).cross(c - a)
    };
    let mut left = triangles.to_vec();
    left.sort_by(|a, b| area(a).length_squared().total_cmp(&area(b).length_squared()));
    let (mut faces, mut rings) = (Vec::new(), Vec::new());
    while let Some(seed) = left.pop() {
        let Some(normal) = area(&seed).try_normalize() else { continue };
        let is_on = |at: u32| (corner(at as usize) - corner(seed[0] as usize)).dot(normal).abs() <= tolerance;
        let joins = |it: &mut [u32; 3]| it.iter().all(|&at| is_on(at)) && area(it).dot(normal) >= 0.0;
        let members = left.extract_if(.., joins).chain([seed]).flatten();
        let (u, v) = normal.any_orthonormal_pair();
        let flat = |at: u32| (DVec2::new(corner(at as usize).dot(u), corner(at as usize).dot(v)), at as u8);
        let start = rings.len();
        rings.extend(outline(members.map(flat).collect()));
        faces.push(Face { normal, ring: start..rings.len() });
    }
    (faces, rings)
}

/// The convex outline of numbered points in a plane, by Andrew's monotone chain.
fn outline(mut points: Vec<(DVec2, u8)>) -> impl Iterator<Item = u8> {
    points.sort_by(|a, b| a.0.x.total_cmp(&b.0.x).then(a.0.y.total_cmp(&b.0.y)));
    let mut ring: Vec<(DVec2, u8)> = Vec::new();
    for _ in 0..2 {
        let start = ring.len();
        for &point in &points {
            while matches!(ring[start..], [.., a, b] if (b.0 - a.0).perp_dot(point.0 - a.0) <= 0.0) {
                ring.pop();
            }
            ring.push(point);
        }
        ring.pop();
        points.reverse();
    }
    ring.into_iter().map(|point| point.1)
}

impl ConvexForm for Hull {
    #[inline]
    fn support(&self, toward: DVec3) -> (DVec3, u8) {
        let number = self.farthest(toward);
        (self.point(number.into()), number)
    }

    #[inline]
    fn corner(&self, number: u8) -> Option<DVec3> {
        Some(self.point(usize::from(number).min(self.fans.len() - 1)))
    }

    /// A face with very many corners keeps an even spread of them.
    fn feature(&self, piece: &Piece<'_>, direction: DVec3, out: &mut Polygon) {
        let local = piece.along_axes(direction);
        let (top, inverse) = (usize::from(self.farthest(local * piece.scale)), piece.scale.recip());
        let mut best = (f64::MIN, None);
        for face in self.fans[top].iter().map(|&face| &self.faces[usize::from(face)]) {
            let normal = face.normal * inverse;
            let facing = normal.dot(local) * normal.dot(local).abs() / normal.length_squared();
            best = if facing > best.0 { (facing, Some(face)) } else { best };
        }
        let Some(face) = best.1 else { return out.set(DVec3::ZERO, [piece.to_world(self.point(top))]) };
        let ring = &self.rings[face.ring.clone()];
        let place = |corner: u8| piece.to_world(self.point(corner.into()));
        let normal = piece.axes * (face.normal * inverse).normalize_or_zero();
        if ring.len() <= FACE_CORNERS {
            return out.set(normal, ring.iter().copied().map(place));
        }
        let start = ring.iter().position(|&corner| usize::from(corner) == top).unwrap_or(0);
        let spread = |at: usize| ring[(start + at * ring.len() / FACE_CORNERS) % ring.len()];
        out.set(normal, (0..FACE_CORNERS).map(spread).map(place));
    }

    fn contains(&self, point: Vec3) -> bool {
        self.mesh.indices().iter().all(|face| {
            let [a, b, c] = face.map(|corner| self.point(corner as usize));
            (b - a).cross(c - a).dot(point.as_dvec3() - a) <= 0.0
        })
    }

    fn bounds(&self, axes: Mat3) -> Aabb {
        let (rows, mut spans) = (axes.transpose().to_cols_array_2d(), [[f32x4::ZERO; 2]; 3]);
        let rows = rows.map(|row| Wide3::splat(row.into()));
        for corners in &self.packed {
            for ([low, high], heights) in spans.iter_mut().zip(rows.map(|row| corners.dot(row))) {
                (*low, *high) = (heights.smaller(*low), heights.larger(*high));
            }
        }
        let side = |end: usize, pick: fn(f32x4, f32x4) -> f32x4| {
            let [a, b, c, d] = f32x4::transpose([spans[0][end], spans[1][end], spans[2][end], f32x4::ZERO]);
            Vec3::from_slice(pick(pick(a, b), pick(c, d)).as_array())
        };
        let bounds = Aabb::new(side(0, Lanes::smaller), side(1, Lanes::larger));
        Aabb::new(bounds.min + axes * self.center, bounds.max + axes * self.center)
    }

    #[inline]
    fn moments(&self, scale: Vec3) -> Moments {
        self.moments.scaled(scale)
    }

    fn triangles(&self, frame: &Transform, region: &Aabb, visit: &mut dyn FnMut(u32, [Vec3; 3])) {
        self.mesh.placed(frame).triangles(region, visit);
    }

    fn outline(&self, frame: &Transform, pen: &mut Pen<'_>) {
        let place = |corner: u8| frame.to_world(self.mesh.points()[usize::from(corner)]);
        for ring in self.faces.iter().map(|face| &self.rings[face.ring.clone()]) {
            for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                pen.line(place(from), place(to));
            }
        }
    }

    fn is_polyhedron(&self) -> bool {
        true
    }

    fn middle(&self) -> Vec3 {
        self.center
    }
}
