//! Questions about the surface around a place. They spread from polygon to polygon, so they never change storey.

use smallvec::SmallVec;

use super::mesh::{Costs, Edge, NONE, NavMesh, Place};
use super::{level, nearest_on};
use crate::math::{Vec2, min};

/// The most polygons that are looked at around a walker.
const MOST_NEARBY: usize = 32;
/// How near a line may pass outside the mesh and be on it, in metres. Paths graze corners and run along walls.
const GRAZING: f32 = 2e-3;

/// A polygon that was reached.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub polygon: u32,
    /// The edge by which, and the place in the list of the polygon that it belongs to.
    pub step: u32,
    pub parent: usize,
}

pub(super) type Flood = SmallVec<[Reached; MOST_NEARBY]>;

impl NavMesh {
    /// Spreads breadth first across the edges that `crosses` admits, to at most `limit` polygons. It stops at
    /// one that `is_wanted`, and returns its place in the list.
    fn flood(
        &self,
        (start, limit): (u32, usize),
        found: &mut Flood,
        crosses: impl Fn(&Edge) -> bool,
        mut is_wanted: impl FnMut(usize, u32) -> bool,
    ) -> Option<usize> {
        found.clear();
        found.push(Reached { polygon: start, step: NONE, parent: 0 });
        for parent in 0..limit {
            let polygon = found.get(parent)?.polygon;
            if is_wanted(parent, polygon) {
                return Some(parent);
            }
            for (step, edge) in self.polygons[polygon as usize].edges.clone().zip(self.sides(polygon)) {
                if edge.beyond != NONE
                    && found.len() < limit
                    && crosses(edge)
                    && !found.iter().rev().any(|it| it.polygon == edge.beyond)
                {
                    found.push(Reached { polygon: edge.beyond, step, parent });
                }
            }
        }
        None
    }

    /// Whether one may walk across an edge. One who is in a closed zone may walk out of it.
    fn is_passable(&self, edge: &Edge, costs: &Costs) -> bool {
        edge.beyond != NONE && (self.is_open(edge.beyond, costs) || !self.is_open(edge.polygon, costs))
    }

    /// The place nearest to `point` that is a short walk from `from`, and its polygon's place in `found`.
    pub(super) fn slide(&self, from: Place, point: Vec2, costs: &Costs, found: &mut Flood) -> (Place, usize) {
        let reach = level(from.point).distance(point) + GRAZING;
        let crosses = |edge: &Edge| {
            nearest_on(edge.from, edge.to, point).distance(point) <= reach && self.is_passable(edge, costs)
        };
        let mut best = (f32::INFINITY, from, 0);
        self.flood((from.polygon, MOST_NEARBY), found, crosses, |at, polygon| {
            let place = self.clamp(polygon, point);
            let gap = level(place.point).distance_squared(point);
            if gap < best.0 {
                best = (gap, place, at);
            }
            gap == 0.0
        });
        (best.1, best.2)
    }

    /// Follows the straight line from a place to a point, through at most `limit` polygons that cost at most
    /// `dearest`. Returns the place in `found` of the first on which it ends, and that `is_end`.
    pub(super) fn trace(
        &self,
        (from, to): (Place, Vec2),
        (costs, dearest): (&Costs, f32),
        (found, limit): (&mut Flood, usize),
        is_end: impl Fn(Place) -> bool,
    ) -> Option<usize> {
        // Two edges of a convex polygon that both touch the line have the line between them on that polygon.
        let line = [level(from.point), to];
        let crosses =
            |edge: &Edge| touches(line, [edge.from, edge.to]) && self.cost(edge.beyond, costs) <= dearest;
        self.flood((from.polygon, limit), found, crosses, |_, polygon| {
            let place = self.clamp(polygon, to);
            level(place.point).distance_squared(to) <= GRAZING * GRAZING && is_end(place)
        })
    }

    /// Where the straight walk from a place to a point ends, if it stays on open polygons and that place `is_end`.
    pub fn walk(
        &self,
        from: Place,
        to: Vec2,
        costs: &Costs,
        is_end: impl Fn(Place) -> bool,
    ) -> Option<Place> {
        let mut found = Flood::new();
        let last = self.trace((from, to), (costs, f32::MAX), (&mut found, self.polygons.len()), is_end)?;
        Some(self.clamp(found[last].polygon, to))
    }

    /// Visits the ends of each wall within `reach` of a place. The mesh is on their left.
    pub fn walls(&self, place: Place, reach: f32, costs: &Costs, mut visit: impl FnMut(Vec2, Vec2)) {
        let point = level(place.point);
        let is_near =
            |edge: &Edge| nearest_on(edge.from, edge.to, point).distance_squared(point) <= reach * reach;
        let crosses = |edge: &Edge| is_near(edge) && self.is_passable(edge, costs);
        self.flood((place.polygon, MOST_NEARBY), &mut Flood::new(), crosses, |_, polygon| {
            let walls =
                self.sides(polygon).iter().filter(|edge| !self.is_passable(edge, costs) && is_near(edge));
            walls.for_each(|edge| visit(edge.from, edge.to));
            false
        });
    }
}

/// Whether two segments cross, or graze.
pub(super) fn touches([a, b]: [Vec2; 2], [c, d]: [Vec2; 2]) -> bool {
    let straddles = |from: Vec2, to: Vec2, p: Vec2, q: Vec2| {
        ((to - from).perp_dot(p - from) < 0.0) != ((to - from).perp_dot(q - from) < 0.0)
    };
    let gap = |from, to, point: Vec2| nearest_on(from, to, point).distance_squared(point);
    // For segments along one line the signs are rounding, and only the boxes tell.
    let boxes_meet = a.min(b).cmple(c.max(d) + GRAZING).all() && c.min(d).cmple(a.max(b) + GRAZING).all();
    boxes_meet
        && (straddles(a, b, c, d) && straddles(c, d, a, b)
            || min(min(gap(a, b, c), gap(a, b, d)), min(gap(c, d, a), gap(c, d, b))) <= GRAZING * GRAZING)
}
