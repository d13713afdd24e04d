//! Convex polygons, the links between them, and finding the one that a point is on.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::bridges::{self, Goals};
use super::{level, nearest_on, raised};
use crate::Aabb;
use crate::geometry::Tree;
use crate::limits;
use crate::math::{Vec2, Vec3, max, min};

/// The most corners of a polygon.
pub(super) const MOST_CORNERS: usize = 6;
/// No polygon, or no edge.
pub(super) const NONE: u32 = u32::MAX;

/// A mesh as it is baked and stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Polygons {
    #[serde(with = "crate::base::packed")]
    pub vertices: Vec<Vec3>,
    /// Each polygon's vertices in turn, with its inside on the left.
    #[serde(with = "crate::base::packed")]
    pub corners: Vec<u32>,
    /// By polygon.
    #[serde(with = "crate::base::packed")]
    pub sides_and_zones: Vec<[u32; 2]>,
    /// By zone: the areas and links whose costs apply in it.
    pub zones: Vec<Vec<u32>>,
    pub links: Vec<Link>,
}

impl Polygons {
    pub fn len(&self) -> usize {
        self.sides_and_zones.len()
    }

    /// Whether every index is in range, given how many areas and links the scene has. Nothing panics on or is
    /// trapped by a mesh that passes, whatever its shape.
    pub fn is_sound(&self, regions: usize) -> bool {
        let is_near = |point: Vec3| point.abs().cmple(Vec3::splat(4.0 * limits::COORDINATE)).all();
        let is_zone = |zone: u32| (zone as usize) < self.zones.len();
        let is_place = |place: Place| (place.polygon as usize) < self.len() && is_near(place.point);
        self.len() <= limits::NAVIGATION_POLYGONS
            && self.vertices.iter().all(|&vertex| is_near(vertex))
            && self.corners.iter().all(|&corner| (corner as usize) < self.vertices.len())
            && self
                .sides_and_zones
                .iter()
                .all(|it| (3..=MOST_CORNERS as u32).contains(&it[0]) && is_zone(it[1]))
            && self.sides_and_zones.iter().map(|it| it[0] as usize).sum::<usize>() == self.corners.len()
            && self.zones.iter().flatten().all(|&region| (region as usize) < regions)
            && self.links.iter().all(|link| {
                is_place(link.from)
                    && is_place(link.to)
                    && is_zone(link.zone)
                    && (link.region as usize) < regions
                    && (0.0..=limits::COORDINATE).contains(&link.rise)
            })
    }
}

/// A point on the mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub polygon: u32,
    pub point: Vec3,
}

/// A way from one place to another that is not a walk. It goes one way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub from: Place,
    pub to: Place,
    pub zone: u32,
    /// Its number among the scene's areas and links.
    pub region: u32,
    /// For a jump: how far its top is above the higher end.
    pub rise: f32,
}

/// How far from a point the mesh may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub sideways: f32,
    pub above: f32,
    pub below: f32,
}

/// By zone: what a metre costs. It is at least 1, and infinite if the zone is closed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Costs(SmallVec<[f32; 16]>);

impl Costs {
    #[inline]
    pub fn of(&self, zone: u32) -> f32 {
        self.0[zone as usize]
    }

    pub fn close(&mut self, zone: u32) {
        self.0[zone as usize] = f32::INFINITY;
    }
}

/// The heights of a polygon.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    center: Vec3,
    gradient: Vec2,
}

impl Plane {
    /// By Newell's method.
    pub fn through(corners: &[Vec3]) -> Self {
        let center = corners.iter().sum::<Vec3>() / corners.len() as f32;
        let pairs = corners.iter().zip(corners.iter().cycle().skip(1));
        let normal: Vec3 = pairs.map(|(&a, &b)| (b - center).cross(a - center)).sum();
        Self { center, gradient: -level(normal) / max(normal.y, 1e-9) }
    }

    #[inline]
    pub fn height(&self, point: Vec2) -> f32 {
        self.center.y + self.gradient.dot(point - level(self.center))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Polygon {
    pub edges: Range<u32>,
    /// Those that start on it.
    pub links: Range<u32>,
    pub zone: u32,
    /// Polygons of different islands have no path between them, whatever is open.
    pub island: u32,
    /// Its place in the order of [`Goals`].
    pub rank: u32,
}

/// A side of one polygon. To one who leaves by it, `to` is on the left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: Vec2,
    pub to: Vec2,
    /// The polygon across it, and that one's side; or [`NONE`].
    pub beyond: u32,
    pub twin: u32,
    pub polygon: u32,
    /// Of `from`.
    pub height: f32,
    pub goals: Goals,
}

/// A mesh, ready to be searched. A *step* of a path is the number of an edge, or of a link counted after the edges.
#[derive(Debug)]
pub(crate) struct NavMesh {
    pub(super) polygons: Vec<Polygon>,
    pub(super) edges: Vec<Edge>,
    pub(super) boxes: Vec<Aabb>,
    links: Vec<Link>,
    planes: Vec<Plane>,
    zones: Vec<Vec<u32>>,
    tree: Tree,
}

impl NavMesh {
    /// The polygons must be [sound](Polygons::is_sound).
    pub fn new(stored: &Polygons) -> Self {
        let mut links = stored.links.clone();
        links.sort_by_key(|link| link.from.polygon);
        let (mut polygons, mut edges, mut ends) = (Vec::new(), Vec::<Edge>::new(), Vec::new());
        let (mut boxes, mut planes) = (Vec::new(), Vec::new());
        for (polygon, &[sides, zone]) in (0..).zip(&stored.sides_and_zones) {
            let first = edges.len() as u32;
            let ring = &stored.corners[first as usize..][..sides as usize];
            let corners: SmallVec<[Vec3; MOST_CORNERS]> =
                ring.iter().map(|&it| stored.vertices[it as usize]).collect();
            for (at, next) in (0..ring.len()).map(|at| (at, (at + 1) % ring.len())) {
                ends.push(([ring[at], ring[next]], edges.len() as u32));
                let (from, to, height) = (level(corners[at]), level(corners[next]), corners[at].y);
                edges.push(Edge { from, to, beyond: NONE, twin: NONE, polygon, height, goals: Goals::NONE });
            }
            let before = |polygon: u32| links.partition_point(|link| link.from.polygon < polygon) as u32;
            let links = before(polygon)..before(polygon + 1);
            polygons.push(Polygon { edges: first..first + sides, links, zone, island: 0, rank: NONE });
            planes.push(Plane::through(&corners));
            boxes.push(Aabb::of(corners));
        }
        ends.sort_unstable();
        for &([from, to], edge) in &ends {
            let other =
                ends.get(ends.partition_point(|it| it.0 < [to, from])).filter(|it| it.0 == [to, from]);
            if let Some(&(_, twin)) = other.filter(|it| from < to && edges[it.1 as usize].twin == NONE) {
                let (mine, theirs) = (edges[edge as usize].polygon, edges[twin as usize].polygon);
                (edges[edge as usize].twin, edges[edge as usize].beyond) = (twin, theirs);
                (edges[twin as usize].twin, edges[twin as usize].beyond) = (edge, mine);
                (edges[edge as usize].goals, edges[twin as usize].goals) = (Goals::ALL, Goals::ALL);
            }
        }
        bridges::mark(&mut polygons, &mut edges, &links);
        Self { tree: Tree::build(&boxes), polygons, edges, boxes, links, planes, zones: stored.zones.clone() }
    }

    pub fn polygon_count(&self) -> usize {
        self.polygons.len()
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn island(&self, polygon: u32) -> u32 {
        self.polygons[polygon as usize].island
    }

    /// The costs of its zones, given that of each area and link: the dearest that applies.
    pub fn costs(&self, region: impl Fn(u32) -> f32, costs: &mut Costs) {
        costs.0.clear();
        costs.0.extend(self.zones.iter().map(|set| set.iter().fold(1.0, |cost, &it| max(cost, region(it)))));
    }

    #[inline]
    pub fn cost(&self, polygon: u32, costs: &Costs) -> f32 {
        costs.of(self.polygons[polygon as usize].zone)
    }

    #[inline]
    pub fn is_open(&self, polygon: u32, costs: &Costs) -> bool {
        self.cost(polygon, costs).is_finite()
    }

    /// The ends of each side of a polygon.
    pub fn outline(&self, polygon: u32) -> impl Iterator<Item = [Vec3; 2]> {
        let corners = self.sides(polygon).iter().map(|edge| raised(edge.from, edge.height));
        corners.clone().zip(corners.cycle().skip(1)).map(<[Vec3; 2]>::from)
    }

    #[inline]
    pub(super) fn sides(&self, polygon: u32) -> &[Edge] {
        let Range { start, end } = self.polygons[polygon as usize].edges;
        &self.edges[start as usize..end as usize]
    }

    /// The link that a step takes, if it is not across an edge.
    #[inline]
    pub fn link(&self, step: u32) -> Option<&Link> {
        self.links.get((step as usize).checked_sub(self.edges.len())?)
    }

    /// Whether a step leads anywhere.
    pub fn is_step(&self, step: u32) -> bool {
        self.link(step).is_some() || self.edges.get(step as usize).is_some_and(|edge| edge.beyond != NONE)
    }

    /// The polygons that a step leaves and enters.
    #[inline]
    pub(super) fn ends(&self, step: u32) -> [u32; 2] {
        match self.link(step) {
            Some(link) => [link.from.polygon, link.to.polygon],
            None => [self.edges[step as usize].polygon, self.edges[step as usize].beyond],
        }
    }

    #[inline]
    pub(super) fn contains(&self, polygon: u32, point: Vec2) -> bool {
        self.sides(polygon).iter().all(|edge| (edge.to - edge.from).perp_dot(point - edge.from) >= 0.0)
    }

    /// The place of a polygon that is over or under a point within it.
    #[inline]
    pub(super) fn place(&self, polygon: u32, point: Vec2) -> Place {
        let (height, aabb) = (self.planes[polygon as usize].height(point), &self.boxes[polygon as usize]);
        Place { polygon, point: raised(point, height.clamp(aabb.min.y, aabb.max.y)) }
    }

    /// The place of a polygon that is nearest to a point, as seen from above.
    pub(super) fn clamp(&self, polygon: u32, point: Vec2) -> Place {
        if self.contains(polygon, point) {
            return self.place(polygon, point);
        }
        // Not only the sides that it is outside: of two in a line, rounding may put it outside the farther alone.
        let mut best = (f32::INFINITY, point);
        for edge in self.sides(polygon) {
            let nearest = nearest_on(edge.from, edge.to, point);
            if nearest.distance_squared(point) < best.0 {
                best = (nearest.distance_squared(point), nearest);
            }
        }
        self.place(polygon, best.1)
    }

    /// The nearest place within reach, on a polygon that is wanted. A point belongs to the floor under it rather
    /// than to the storey over its head, so heights count for less downwards; and not at all within `tolerance`.
    pub fn nearest(
        &self,
        point: Vec3,
        reach: Reach,
        tolerance: f32,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<Place> {
        // Most points are on the mesh, and a small box finds that sooner.
        let right_here =
            Reach { sideways: 0.0, above: min(tolerance, reach.above), below: min(tolerance, reach.below) };
        [right_here, reach]
            .into_iter()
            .find_map(|reach| self.nearest_within(point, reach, tolerance, &wanted))
    }

    fn nearest_within(
        &self,
        point: Vec3,
        reach: Reach,
        tolerance: f32,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<Place> {
        let Reach { sideways, above, below } = reach;
        let region = Aabb::new(
            point - Vec3::new(sideways, below, sideways),
            point + Vec3::new(sideways, above, sideways),
        );
        let mut best = None::<(f32, Place)>;
        self.tree.overlapping(&region, |polygon| {
            let place = self.clamp(polygon, level(point));
            let (aside, up) = (level(place.point).distance_squared(level(point)), place.point.y - point.y);
            let rise = max(max(up - tolerance, 0.0) * 2.0, (-up - tolerance) * 0.25);
            let score = aside + rise * rise + up * up * 1e-4;
            let is_better = best.is_none_or(|best| (score, polygon) < (best.0, best.1.polygon));
            if is_better && aside <= sideways * sideways && (-below..=above).contains(&up) && wanted(polygon)
            {
                best = Some((score, place));
            }
        });
        best.map(|best| best.1)
    }
}
