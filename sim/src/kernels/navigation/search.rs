//! A* over polygons.
//!
//! A polygon is entered at the point of its edge that is best for going on to the goal, not at the edge's middle.
//! Across open ground that is the straight line, however the ground was cut up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::level;
use super::mesh::{Costs, NONE, NavMesh, Place};
use super::nearby::touches;
use crate::Rng;
use crate::math::{Vec2, Vec3, max, min};

/// Metres that a path will go out of its way not to cross a barrier.
const SHUNNING: f32 = 1000.0;
/// What a metre costs on the way out of a closed zone. It is dear, so that the way is the shortest.
const LEAVING: f32 = 1000.0;
/// The estimate of the rest of a path, over the straight line. At 1, many nearly equal ways are all looked at; above
/// it, a path may be longer than the best by that much.
const HASTE: f32 = 1.02;
/// How many points are drawn before a random one is given up.
const MOST_DRAWS: u32 = 256;

/// A level line that a walker could not get across, though the mesh says that it can.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Barrier {
    pub from: Vec3,
    pub to: Vec3,
    /// It bars nothing that is half of this above or below it.
    pub height: f32,
}

impl Barrier {
    fn bars(&self, line: [Vec2; 2], low: f32, high: f32) -> bool {
        (low - self.height * 0.5..=high + self.height * 0.5).contains(&self.from.y)
            && touches(line, [level(self.from), level(self.to)])
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The search that it belongs to, doubled; plus one when it is closed.
    stamp: u32,
    /// The step that entered it, and where.
    step: u32,
    at: Vec2,
    spent: f32,
    /// With the estimate of the rest.
    total: f32,
}

/// Memory that searches reuse. No result depends on what it held before.
#[derive(Default)]
pub(crate) struct Search {
    nodes: Vec<Node>,
    stamp: u32,
    /// The bits of a total, and then a polygon.
    open: BinaryHeap<Reverse<u64>>,
    /// Polygons, each with the sum of the weights so far.
    reached: Vec<(u32, f32)>,
    /// The path that was last found.
    pub steps: Vec<u32>,
    /// How many polygons the last search looked at.
    pub work: u32,
}

impl Search {
    fn begin(&mut self, mesh: &NavMesh) {
        if self.stamp >= u32::MAX - 3 {
            (self.stamp, self.nodes) = (0, Vec::new());
        }
        if self.nodes.len() < mesh.polygons.len() {
            self.nodes.resize(mesh.polygons.len(), Node::default());
            self.open.reserve(mesh.polygons.len());
            self.steps.reserve(mesh.polygons.len());
        }
        (self.stamp, self.work) = (self.stamp + 2, 0);
        self.open.clear();
        self.steps.clear();
    }

    /// Looks for the cheapest path, and says whether there is one. It looks at each polygon at most once.
    pub fn find(
        &mut self,
        mesh: &NavMesh,
        costs: &Costs,
        from: Place,
        to: Place,
        barriers: &[Barrier],
    ) -> bool {
        self.begin(mesh);
        if mesh.island(from.polygon) != mesh.island(to.polygon) || !mesh.is_open(to.polygon, costs) {
            return false;
        }
        let (goal, last_rate) = (level(to.point), mesh.cost(to.polygon, costs));
        let rank = mesh.polygons[to.polygon as usize].rank;
        self.offer(from.polygon, NONE, level(from.point), 0.0, 0.0);
        while let Some(Reverse(key)) = self.open.pop() {
            let index = key as u32;
            let node = self.nodes[index as usize];
            if node.stamp != self.stamp {
                continue;
            }
            if index == to.polygon {
                self.retrace(mesh, index);
                return true;
            }
            (self.nodes[index as usize].stamp, self.work) = (self.stamp + 1, self.work + 1);
            let polygon = &mesh.polygons[index as usize];
            let is_leaving = costs.of(polygon.zone).is_infinite();
            let rate = if is_leaving { LEAVING } else { costs.of(polygon.zone) };
            let across = |polygon: u32, line: [Vec2; 2]| {
                let aabb = &mesh.boxes[polygon as usize];
                barriers.iter().filter(|it| it.bars(line, aabb.min.y, aabb.max.y)).count() as f32 * SHUNNING
            };
            let arrive = |search: &mut Self, next: u32, step: u32, [out, at]: [Vec2; 2], cost: f32| {
                let mut spent = node.spent + node.at.distance(out) * rate + cost;
                let mut rest = at.distance(goal) * if next == to.polygon { last_rate } else { HASTE };
                if !barriers.is_empty() {
                    spent += across(index, [node.at, out]);
                    rest += if next == to.polygon { across(next, [at, goal]) } else { 0.0 };
                }
                search.offer(next, step, at, spent, spent + rest);
            };
            for (step, edge) in polygon.edges.clone().zip(mesh.sides(index)) {
                if edge.goals.contains(rank)
                    && self.is_unsettled(edge.beyond)
                    && (is_leaving || mesh.is_open(edge.beyond, costs))
                {
                    let at = crossing(node.at, goal, edge.from, edge.to);
                    arrive(self, edge.beyond, step, [at; 2], 0.0);
                }
            }
            for step in polygon.links.clone().map(|link| link + mesh.edges.len() as u32) {
                let Some(link) = mesh.link(step).filter(|link| costs.of(link.zone).is_finite()) else {
                    continue;
                };
                if self.is_unsettled(link.to.polygon) && mesh.is_open(link.to.polygon, costs) {
                    let (start, end) = (link.from.point, link.to.point);
                    let line = [level(start), level(end)];
                    let barred =
                        barriers.iter().filter(|it| it.bars(line, min(start.y, end.y), max(start.y, end.y)));
                    let cost = start.distance(end) * costs.of(link.zone) + barred.count() as f32 * SHUNNING;
                    arrive(self, link.to.polygon, step, line, cost);
                }
            }
        }
        false
    }

    #[inline]
    fn is_unsettled(&self, polygon: u32) -> bool {
        self.nodes.get(polygon as usize).is_some_and(|node| node.stamp != self.stamp + 1)
    }

    #[inline]
    fn offer(&mut self, polygon: u32, step: u32, at: Vec2, spent: f32, total: f32) {
        let node = &mut self.nodes[polygon as usize];
        if node.stamp != self.stamp || total < node.total {
            *node = Node { stamp: self.stamp, step, at, spent, total };
            self.open.push(Reverse(u64::from(total.to_bits()) << 32 | u64::from(polygon)));
        }
    }

    fn retrace(&mut self, mesh: &NavMesh, mut polygon: u32) {
        // Each polygon was entered from one that was closed before it, so this ends at the start.
        while self.nodes[polygon as usize].step != NONE {
            self.steps.push(self.nodes[polygon as usize].step);
            polygon = mesh.ends(self.nodes[polygon as usize].step)[0];
        }
        self.steps.reverse();
    }

    /// A place that is drawn evenly from those that can be reached without going farther than about `radius`.
    pub fn random_place(
        &mut self,
        mesh: &NavMesh,
        costs: &Costs,
        from: Place,
        radius: f32,
        rng: &mut Rng,
    ) -> Place {
        self.begin(mesh);
        let center = level(from.point);
        let window = |polygon: u32| {
            let aabb = &mesh.boxes[polygon as usize];
            let low = level(aabb.min).max(center - radius);
            (low, (level(aabb.max).min(center + radius) - low).max(Vec2::ZERO))
        };
        self.reached.clear();
        self.reached.push((from.polygon, 0.0));
        self.nodes[from.polygon as usize].stamp = self.stamp + 1;
        let (mut next, mut total) = (0, 0.0);
        while let Some(&(index, _)) = self.reached.get(next) {
            total += window(index).1.element_product();
            (self.reached[next].1, next) = (total, next + 1);
            let links = mesh.polygons[index as usize].links.clone().map(|link| &mesh.links()[link as usize]);
            let linked = links.filter(|link| costs.of(link.zone).is_finite()).map(|link| link.to.polygon);
            for other in mesh.sides(index).iter().map(|edge| edge.beyond).chain(linked) {
                if self.is_unsettled(other)
                    && mesh.is_open(other, costs)
                    && level(mesh.clamp(other, center).point).distance(center) <= radius
                {
                    self.nodes[other as usize].stamp = self.stamp + 1;
                    self.reached.push((other, 0.0));
                }
            }
        }
        let draw = |_| {
            let share = rng.unit() * total;
            let (polygon, _) = *self.reached.get(self.reached.partition_point(|it| it.1 <= share))?;
            let (low, size) = window(polygon);
            let point = low + size * Vec2::new(rng.unit(), rng.unit());
            (mesh.contains(polygon, point) && point.distance(center) <= radius)
                .then(|| mesh.place(polygon, point))
        };
        (0..MOST_DRAWS).find_map(draw).unwrap_or(from)
    }
}

/// The point of the segment from `a` to `b` by which the way from `start` to `goal` is shortest.
#[inline]
fn crossing(start: Vec2, goal: Vec2, a: Vec2, b: Vec2) -> Vec2 {
    let (edge, start, goal) = (b - a, start - a, goal - a);
    let (near, far) = (edge.perp_dot(start).abs(), edge.perp_dot(goal).abs());
    let along = edge.dot(start) * far + edge.dot(goal) * near;
    a + edge * (along / max((near + far) * edge.length_squared(), 1e-20)).clamp(0.0, 1.0)
}
