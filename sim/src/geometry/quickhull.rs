//! Convex hulls, built by quickhull with exact arithmetic.
//!
//! The points are snapped to whole multiples of the last place of the largest coordinate, so "which side of
//! this face" is an integer determinant that is never wrong, and the surface stays closed and convex whatever
//! the input. The hull grows from a tetrahedron, always towards the point that is farthest outside. It stops
//! when none is outside by more than [`TOLERANCE`], or at [`MOST_CORNERS`] with the best hull so far.

use glam::DVec3;

use crate::Aabb;
use crate::math::Vec3;

/// More: every query on a rounded hull slows in step. Fewer: it shrinks; a ball of 256 is about 1% small.
const MOST_CORNERS: usize = 256;
/// As a share of the hull's size. Smaller: rounding turns flat faces into slivers. Larger: thin plates are refused.
const TOLERANCE: f64 = 2e-5;

/// The corners of the points' convex hull, and its faces as triangles that wind outward; `None` if it is flat.
pub(super) fn build(points: &[Vec3]) -> Option<(Vec<Vec3>, Vec<[u32; 3]>)> {
    Builder::new(points)?.finish()
}

struct Face {
    corners: [usize; 3],
    /// Exact: the cross product of two edges stays under 2⁵³.
    normal: DVec3,
    /// The points that are outside this face and not listed by another.
    outside: Vec<usize>,
    /// The height of the farthest of those, and the one to add next.
    peak: Option<(f64, usize)>,
}

struct Builder {
    /// In whole cells.
    points: Vec<DVec3>,
    /// Metres: a power of two.
    cell: f64,
    middle: DVec3,
    tolerance: f64,
    faces: Vec<Face>,
}

impl Builder {
    fn new(points: &[Vec3]) -> Option<Self> {
        let aabb = Aabb::of(points.iter().copied());
        let largest = aabb.min.abs().max(aabb.max.abs()).max_element();
        let cell = f64::from(largest.next_up()) - f64::from(largest);
        (!points.is_empty() && cell.is_finite()).then(|| Self {
            points: points.iter().map(|point| (point.as_dvec3() / cell).round()).collect(),
            cell,
            middle: aabb.center().as_dvec3() / cell,
            tolerance: f64::from(aabb.size().max_element()) / cell * TOLERANCE + 2.0,
            faces: Vec::new(),
        })
    }

    fn finish(mut self) -> Option<(Vec<Vec3>, Vec<[u32; 3]>)> {
        self.start()?;
        for _ in 4..MOST_CORNERS {
            let peaks = self.faces.iter().filter_map(|face| face.peak);
            let Some((_, apex)) = peaks.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            self.reach(apex);
        }
        let mut used: Vec<usize> = self.faces.iter().flat_map(|face| face.corners).collect();
        used.sort_unstable();
        used.dedup();
        let renumber = |corner: usize| used.partition_point(|&other| other < corner) as u32;
        let faces = self.faces.iter().map(|face| face.corners.map(renumber)).collect();
        Some((used.iter().map(|&corner| (self.points[corner] * self.cell).as_vec3()).collect(), faces))
    }

    /// The greatest `measure` among the points, and a point that has it. Of those that nearly tie, the one
    /// farthest from the middle is a true corner, where another might lie along an edge.
    fn extreme(
        &self,
        among: impl Iterator<Item = usize> + Clone,
        measure: impl Fn(DVec3) -> f64,
    ) -> Option<(f64, usize)> {
        let most = among.clone().map(|at| measure(self.points[at])).max_by(f64::total_cmp)?;
        let tied = among.filter(|&at| measure(self.points[at]) >= most - self.tolerance * 0.5);
        let spread = |at: &usize| self.points[*at].distance_squared(self.middle);
        Some((most, tied.max_by(|a, b| spread(a).total_cmp(&spread(b)))?))
    }

    fn start(&mut self) -> Option<()> {
        let all = 0..self.points.len();
        let farthest = |measure: &dyn Fn(DVec3) -> f64| {
            let (distance, at) = self.extreme(all.clone(), measure)?;
            (distance > self.tolerance).then_some(at)
        };
        let a = farthest(&|point| point.distance(self.middle))?;
        let origin = self.points[a];
        let b = farthest(&|point| point.distance(origin))?;
        let line = (self.points[b] - origin).normalize();
        let c = farthest(&|point| (point - origin).cross(line).length())?;
        let normal = line.cross(self.points[c] - origin).normalize();
        let d = farthest(&|point| (point - origin).dot(normal).abs())?;
        let (b, c) = if (self.points[d] - origin).dot(normal) > 0.0 { (c, b) } else { (b, c) };
        self.add_faces(&[[a, b, c], [b, a, d], [c, b, d], [a, c, d]], all.collect());
        Some(())
    }

    /// Replaces the faces that `apex` sees with a fan from their outline to it.
    fn reach(&mut self, apex: usize) {
        let (seen, kept): (Vec<Face>, Vec<Face>) =
            std::mem::take(&mut self.faces).into_iter().partition(|face| {
                let offset = (self.points[apex] - self.points[face.corners[0]]).to_array();
                face.normal.to_array().iter().zip(offset).map(|(&n, d)| n as i128 * d as i128).sum::<i128>()
                    > 0
            });
        self.faces = kept;
        let sides = |face: &Face| [0, 1, 2].map(|at| (face.corners[at], face.corners[(at + 1) % 3]));
        let edges: Vec<(usize, usize)> = seen.iter().flat_map(sides).collect();
        let outline = edges.iter().filter(|&&(from, to)| !edges.contains(&(to, from)));
        let fan: Vec<[usize; 3]> = outline.map(|&(from, to)| [from, to, apex]).collect();
        self.add_faces(&fan, seen.into_iter().flat_map(|face| face.outside).collect());
    }

    fn add_faces(&mut self, faces: &[[usize; 3]], mut loose: Vec<usize>) {
        for &corners in faces {
            let [a, b, c] = corners.map(|corner| self.points[corner]);
            let normal = (b - a).cross(c - a);
            let unit = normal.normalize_or_zero();
            let height = |point: DVec3| (point - a).dot(unit);
            let outside: Vec<usize> =
                loose.extract_if(.., |at| height(self.points[*at]) > self.tolerance).collect();
            let peak = self.extreme(outside.iter().copied(), height);
            self.faces.push(Face { corners, normal, outside, peak });
        }
    }
}
