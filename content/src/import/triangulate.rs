//! Polygons into triangles, concave ones included.

use earcut::Earcut;
use tickwork_sim::math::{Vec2, Vec3};

/// Corners of a concave polygon. Cutting ears can take time in the square of their number.
pub(super) const CONCAVE_CORNERS: usize = 10_000;

/// Twice the area of a polygon, along its normal.
pub(super) fn area_normal(points: &[Vec3]) -> Vec3 {
    points.windows(2).skip(1).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum()
}

#[derive(Default)]
pub(super) struct Triangulator {
    earcut: Earcut<f64>,
    flat: Vec<Vec2>,
    indices: Vec<u32>,
}

impl Triangulator {
    /// Two fewer triangles than `points` has corners, wound as it is; `None` past [`CONCAVE_CORNERS`].
    pub fn triangulate(&mut self, points: &[Vec3]) -> Option<&[[u32; 3]]> {
        let count = points.len() as u32;
        self.indices.clear();
        if count == 3 || self.flatten(points).is_none() || self.fan_covers() {
            self.fan(count);
        } else if points.len() > CONCAVE_CORNERS {
            return None;
        } else if self.is_tangled() {
            self.fan(count);
        } else {
            let flat = self.flat.iter().map(|point| point.as_dvec2().to_array());
            self.earcut.earcut(flat, &[], &mut self.indices);
            for triangle in self.indices.as_chunks_mut::<3>().0 {
                let [a, b, c] = triangle.map(|corner| self.flat[corner as usize].as_dvec2());
                if (b - a).perp_dot(c - a) < 0.0 {
                    triangle.swap(1, 2);
                }
            }
            // Corners in a line make no ear. Empty triangles stand in, so that counts depend on no rounding.
            self.indices.resize(3 * (points.len() - 2), 0);
        }
        Some(self.indices.as_chunks().0)
    }

    fn fan(&mut self, count: u32) {
        self.indices.extend((2..count).flat_map(|corner| [0, corner - 1, corner]));
    }

    /// Whether its edges cross more often than it has corners. Such a scribble has no inside to cover, and
    /// the search for its ears takes time in the cube of its corners.
    fn is_tangled(&self) -> bool {
        let side = |edge: &[Vec2], point: Vec2| (edge[1] - edge[0]).perp_dot(point - edge[0]);
        let parts = |a: &[Vec2], b: &[Vec2]| side(a, b[0]) * side(a, b[1]) < 0.0;
        let edges = self.flat.windows(2);
        let pairs = edges.clone().enumerate().flat_map(|(n, a)| edges.clone().take(n).map(move |b| (a, b)));
        pairs.filter(|(a, b)| parts(a, b) && parts(b, a)).nth(self.flat.len()).is_some()
    }

    /// Drops the axis that the polygon faces, so that it runs anticlockwise. `None` if it faces none.
    fn flatten(&mut self, points: &[Vec3]) -> Option<()> {
        let normal = area_normal(points).try_normalize()?;
        let axis = normal.abs().max_position();
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let (u, v) = if normal[axis] > 0.0 { (u, v) } else { (v, u) };
        self.flat.clear();
        self.flat.extend(points.iter().map(|point| Vec2::new(point[u], point[v])));
        Some(())
    }

    /// Whether no triangle of the fan from the first corner is turned over.
    fn fan_covers(&self) -> bool {
        let first = self.flat[0];
        self.flat[1..].windows(2).all(|edge| (edge[0] - first).perp_dot(edge[1] - first) >= 0.0)
    }
}
