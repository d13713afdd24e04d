//! Simplifies a surface of triangles by removing vertices and flipping edges.
//!
//! Either change replaces a few triangles with others that all wind the same way, so the surface never folds,
//! however its storeys lie over one another. Removed vertices stay as witnesses, on the triangle or the border that
//! covers them, so that errors do not add up. An outline may shrink by over a cell, and grow only by less than the
//! margin that was left for it.

use std::collections::BTreeMap;

use glam::IVec2;
use smallvec::SmallVec;

use super::Config;
use crate::kernels::navigation::share_along;
use crate::math::{Vec2, max};

/// How far an outline may move outwards, in cells. With the sag of a diagonal it is within the margin.
const OUTWARD: f32 = 0.2;
/// How far it may move inwards in each round, in cells. Straight runs go first, so that true corners stay.
const INWARD: [f32; 4] = [0.01, 0.75, 1.5, 1.5];
/// How far the border between two zones may move, in cells.
const SIDEWAYS: f32 = 0.75;
/// The share of the tolerance on heights that is used here.
const UNEVEN: f32 = 0.55;
/// A vertex with more triangles than this waits until its neighbours have gone.
const MOST_AROUND: usize = 24;
/// Bounds the passes of each round. Each removes a share of what can go, so far fewer are needed.
const MOST_PASSES: u32 = 200;

#[derive(Clone, Copy, Debug)]
pub(super) struct Vertex {
    pub at: IVec2,
    pub height: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Triangle {
    pub corners: [u32; 3],
    pub zone: u32,
    witnesses: Vec<u32>,
}

type Fill = SmallVec<[([u32; 3], u32); 8]>;
type Ring = SmallVec<[u32; 12]>;
/// Runs of the neighbours of a vertex, each with its zone.
type Sectors = SmallVec<[(Ring, u32); 2]>;

pub(super) struct Surface {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<Option<Triangle>>,
    /// By vertex: its triangles.
    around: Vec<SmallVec<[u32; 8]>>,
    /// By the two ends of a border, the lower first: the vertices that it has replaced.
    replaced: BTreeMap<[u32; 2], Vec<u32>>,
}

/// One triangle of a vertex, by its other two corners.
#[derive(Clone, Copy)]
struct Wedge {
    from: u32,
    to: u32,
    zone: u32,
}

pub(super) fn simplify(surface: &mut Surface, config: &Config) {
    let tolerance = config.tolerance() * UNEVEN;
    for inward in INWARD {
        // A vertex is tried again only when its triangles have changed, and not in the same pass, so that the
        // triangles grow evenly and stay few around each vertex.
        let mut due = vec![0; surface.vertices.len()];
        let mut left: Vec<_> = (0..due.len() as u32).collect();
        for pass in 0..MOST_PASSES {
            left.retain(|&vertex| !surface.around[vertex as usize].is_empty());
            let mut changed = false;
            for &vertex in &left {
                if due[vertex as usize] == pass
                    && let Some(fill) = surface.remove(vertex, inward, tolerance)
                {
                    fill.iter().flat_map(|it| it.0).for_each(|corner| due[corner as usize] = pass + 1);
                    changed = true;
                }
            }
            if !changed {
                break;
            }
        }
        surface.make_delaunay(tolerance);
    }
}

impl Surface {
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<([u32; 3], u32)>) -> Self {
        let mut around = vec![SmallVec::new(); vertices.len()];
        for (index, (corners, _)) in (0..).zip(&triangles) {
            corners.iter().for_each(|&corner| around[corner as usize].push(index));
        }
        let triangle = |(corners, zone)| Some(Triangle { corners, zone, witnesses: Vec::new() });
        Self {
            vertices,
            triangles: triangles.into_iter().map(triangle).collect(),
            around,
            replaced: BTreeMap::new(),
        }
    }

    /// Twice the area of a triangle; negative if it winds the wrong way.
    pub fn area(&self, [a, b, c]: [u32; 3]) -> i64 {
        let at = |vertex: u32| self.vertices[vertex as usize].at;
        let (first, second) = (at(b) - at(a), at(c) - at(a));
        i64::from(first.x) * i64::from(second.y) - i64::from(first.y) * i64::from(second.x)
    }

    /// From one vertex to another, in cells.
    pub fn offset(&self, from: u32, to: u32) -> Vec2 {
        (self.vertices[to as usize].at - self.vertices[from as usize].at).as_vec2()
    }

    fn wedge(&self, vertex: u32, triangle: u32) -> Wedge {
        let Triangle { corners, zone, .. } = self.triangle(triangle);
        let at = usize::from(corners[1] == vertex) + 2 * usize::from(corners[2] == vertex);
        Wedge { from: corners[(at + 1) % 3], to: corners[(at + 2) % 3], zone: *zone }
    }

    fn triangle(&self, index: u32) -> &Triangle {
        self.triangles[index as usize].as_ref().expect("vertices list only triangles that exist")
    }

    /// The triangle that has the edge from one vertex to another.
    pub fn along(&self, from: u32, to: u32) -> Option<u32> {
        let [a, b] = [from, to].map(|vertex| &self.around[vertex as usize]);
        let has_edge = |&triangle: &u32| {
            self.triangle(triangle).corners.contains(&from) && self.wedge(from, triangle).from == to
        };
        if a.len() < b.len() { a } else { b }.iter().copied().find(has_edge)
    }

    /// A vertex's neighbours in order, cut wherever the zone changes, and whether they go all the way round.
    /// `None` where separate fans meet in a point.
    fn sectors(&self, vertex: u32) -> Option<(Sectors, bool)> {
        let wedges: SmallVec<[Wedge; 12]> =
            self.around[vertex as usize].iter().map(|&triangle| self.wedge(vertex, triangle)).collect();
        let before = |wedge: &Wedge| wedges.iter().find(|other| other.to == wedge.from);
        let open = wedges.iter().find(|wedge| before(wedge).is_none());
        let border = || wedges.iter().find(|wedge| before(wedge).is_some_and(|it| it.zone != wedge.zone));
        let first = *open.or_else(border).or(wedges.first())?;
        let (mut sectors, mut wedge) = (Sectors::new(), first);
        for count in 1..=wedges.len() {
            if sectors.last().is_none_or(|sector| sector.1 != wedge.zone) {
                sectors.push((Ring::from_slice(&[wedge.from]), wedge.zone));
            }
            sectors.last_mut()?.0.push(wedge.to);
            if count < wedges.len() {
                wedge = *wedges.iter().find(|next| next.from == wedge.to && next.from != first.from)?;
            }
        }
        Some((sectors, open.is_none()))
    }

    /// Removes a vertex if the tolerances allow, and returns the triangles that took the place of its own.
    fn remove(&mut self, vertex: u32, inward: f32, tolerance: f32) -> Option<Fill> {
        if self.around[vertex as usize].len() > MOST_AROUND {
            return None;
        }
        let (mut sectors, is_closed) = self.sectors(vertex)?;
        let (last, first) = (*sectors[0].0.last()?, sectors[0].0[0]);
        let is_inner = sectors.len() == 1 && is_closed;
        let mut replaced = Vec::new();
        if is_inner {
            sectors[0].0.pop();
        } else {
            let sway = match (sectors.len(), is_closed) {
                (1, false) => [inward, OUTWARD],
                (2, true) => [crate::math::min(inward, SIDEWAYS); 2],
                _ => return None,
            };
            let earlier = |end: u32| self.replaced.get(&ends(end, vertex)).into_iter().flatten();
            replaced.extend([vertex].iter().chain(earlier(last)).chain(earlier(first)));
            // A border that is there already may be met only by giving up the last triangle before it.
            let is_taken = self.along(last, first).or(self.along(first, last)).is_some();
            if is_taken && !self.is_ear(&sectors, [last, first])
                || !replaced.iter().all(|&old| self.is_near_border([last, first], old, sway, tolerance))
            {
                return None;
            }
        }
        let mut fill = Fill::new();
        sectors.into_iter().try_for_each(|(ring, zone)| self.clip_ears(ring, zone, &mut fill))?;
        let old = self.around[vertex as usize].clone();
        self.replace(&old, &fill, Some(vertex), tolerance)?;
        if !is_inner {
            self.replaced.remove(&ends(last, vertex));
            self.replaced.remove(&ends(first, vertex));
            self.replaced.insert(ends(last, first), replaced);
        }
        Some(fill)
    }

    /// Whether a sector is one triangle, which has more of its own zone across the edge between `ends`.
    fn is_ear(&self, sectors: &[(Ring, u32)], [last, first]: [u32; 2]) -> bool {
        sectors.iter().zip([[last, first], [first, last]]).any(|((ring, zone), [from, to])| {
            ring.len() == 2 && self.along(from, to).is_some_and(|other| self.triangle(other).zone == *zone)
        })
    }

    /// Whether a border, with the surface on its left, passes near enough to a vertex that it replaces.
    fn is_near_border(
        &self,
        [from, to]: [u32; 2],
        old: u32,
        [inward, outward]: [f32; 2],
        tolerance: f32,
    ) -> bool {
        let (edge, point) = (self.offset(from, to), self.offset(from, old));
        let share = share_along(Vec2::ZERO, edge, point);
        let [a, b, height] = [from, to, old].map(|vertex| self.vertices[vertex as usize].height);
        point.distance(edge * share) <= if self.area([from, to, old]) > 0 { outward } else { inward }
            && (a + (b - a) * share - height).abs() <= tolerance
    }

    /// Triangulates a ring, the ear with the shortest cut first. `None` if it crosses itself or has no area.
    fn clip_ears(&self, mut ring: Ring, zone: u32, fill: &mut Fill) -> Option<()> {
        while ring.len() > 2 {
            let count = ring.len();
            let ear = |at: usize| [ring[(at + count - 1) % count], ring[at], ring[(at + 1) % count]];
            let mut best = None::<(f32, usize)>;
            for at in 0..count {
                let [a, b, c] = ear(at);
                let cut = self.offset(a, c).length_squared();
                let holds = |&other: &u32| {
                    ![a, b, c].contains(&other)
                        && [[c, a], [a, b], [b, c]]
                            .iter()
                            .all(|&[from, to]| self.area([from, to, other]) >= 0)
                };
                if best.is_none_or(|best| cut < best.0) && self.area([a, b, c]) > 0 && !ring.iter().any(holds)
                {
                    best = Some((cut, at));
                }
            }
            fill.push((ear(best?.1), zone));
            ring.remove(best?.1);
        }
        Some(())
    }

    /// Puts `fill` in the place of the `old` triangles, unless that takes the surface too far from a witness.
    fn replace(&mut self, old: &[u32], fill: &Fill, removed: Option<u32>, tolerance: f32) -> Option<()> {
        let mut kept = SmallVec::<[(usize, u32); 16]>::new();
        for &witness in removed.iter().chain(old.iter().flat_map(|&it| &self.triangle(it).witnesses)) {
            let mut errors =
                fill.iter().enumerate().filter_map(|(at, it)| Some((at, self.error(it.0, witness)?)));
            match errors.next() {
                Some((_, error)) if error > tolerance => return None,
                // One that leaves no trace has neighbours that speak for it.
                Some((_, error)) if Some(witness) == removed && error < tolerance * 0.1 => {}
                Some((at, _)) => kept.push((at, witness)),
                None => {}
            }
        }
        for &index in old {
            for corner in self.triangles[index as usize].take().into_iter().flat_map(|it| it.corners) {
                self.around[corner as usize].retain(|other| *other != index);
            }
        }
        debug_assert!(fill.len() <= old.len(), "the new triangles take the old ones' places");
        for (at, (&index, &(corners, zone))) in old.iter().zip(fill).enumerate() {
            let witnesses = kept.iter().filter(|it| it.0 == at).map(|it| it.1).collect();
            self.triangles[index as usize] = Some(Triangle { corners, zone, witnesses });
            corners.iter().for_each(|&corner| self.around[corner as usize].push(index));
        }
        Some(())
    }

    /// How far a vertex is above or below a triangle, if it is within it.
    fn error(&self, [a, b, c]: [u32; 3], vertex: u32) -> Option<f32> {
        let height =
            |corner: u32| self.vertices[corner as usize].height - self.vertices[vertex as usize].height;
        let (mut sum, mut total) = (0.0, 0.0);
        for [corner, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            let weight = Some(self.area([from, to, vertex])).filter(|&area| area >= 0)? as f32;
            (sum, total) = (sum + weight * height(corner), total + weight);
        }
        Some((sum / max(total, 1.0)).abs())
    }

    /// Flips edges until no triangle is thinner than it need be (Lawson's method).
    fn make_delaunay(&mut self, tolerance: f32) {
        let edges = |&Triangle { corners: [a, b, c], .. }: &Triangle| [[a, b], [b, c], [c, a]];
        let mut doubted: Vec<_> =
            self.triangles.iter().flatten().flat_map(edges).filter(|[a, b]| a < b).collect();
        for _ in 0..doubted.len() * 64 {
            let Some([a, b]) = doubted.pop() else { break };
            let (Some(left), Some(right)) = (self.along(a, b), self.along(b, a)) else { continue };
            let (Wedge { to: c, zone, .. }, Wedge { to: d, zone: other, .. }) =
                (self.wedge(a, left), self.wedge(b, right));
            let fill = Fill::from_slice(&[([c, a, d], zone), ([d, b, c], zone)]);
            if zone == other
                && fill.iter().all(|it| self.area(it.0) > 0)
                && self.is_in_circle([a, b, c], d)
                && self.crossing_gap([a, b], [c, d]) <= tolerance
                && self.replace(&[left, right], &fill, None, tolerance).is_some()
            {
                doubted.extend([[c, a], [a, d], [d, b], [b, c]]);
            }
        }
    }

    fn is_in_circle(&self, corners: [u32; 3], vertex: u32) -> bool {
        let term = |at: usize| {
            let arm = self.vertices[corners[at] as usize].at - self.vertices[vertex as usize].at;
            let opposite = self.area([corners[(at + 1) % 3], corners[(at + 2) % 3], vertex]);
            (i128::from(arm.x).pow(2) + i128::from(arm.y).pow(2)) * i128::from(opposite)
        };
        (0..3).map(term).sum::<i128>() > 0
    }

    /// How far apart in height two edges are where they cross.
    fn crossing_gap(&self, first: [u32; 2], second: [u32; 2]) -> f32 {
        let height = |[a, b]: [u32; 2], [c, d]: [u32; 2]| {
            let [near, far] = [a, b].map(|end| self.area([c, d, end]).abs() as f32);
            let [from, to] = [a, b].map(|end| self.vertices[end as usize].height);
            from + (to - from) * (near / (near + far))
        };
        (height(first, second) - height(second, first)).abs()
    }
}

fn ends(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}
