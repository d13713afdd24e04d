//! Finds the edges that are the only way into some part of a mesh, so that searches keep out of dead ends.
//!
//! These are the bridges of the graph of polygons (Tarjan's method). Number the polygons in the order of a
//! depth-first walk, and all that lies across a bridge is one run of numbers, or all but one run.

use super::mesh::{Edge, Link, NONE, Polygon};

/// The goals for which an edge may be worth crossing: a run of polygons' ranks, which may wrap around.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goals {
    first: u32,
    count: u32,
}

impl Goals {
    pub const NONE: Self = Self { first: 0, count: 0 };
    pub const ALL: Self = Self { first: 0, count: u32::MAX };

    #[inline]
    pub fn contains(self, rank: u32) -> bool {
        rank.wrapping_sub(self.first) < self.count
    }
}

struct Visit {
    polygon: u32,
    /// The edge by which it was entered, or [`NONE`].
    by: u32,
    /// How many of its ways out have been tried.
    tried: usize,
    /// The lowest rank that can be reached from it, or from below it, without going back by that edge.
    lowest: u32,
}

/// Gives each polygon its rank and its island, and each bridge its goals.
pub(super) fn mark(polygons: &mut [Polygon], edges: &mut [Edge], links: &[Link]) {
    let both_ways =
        |link: &Link| [[link.from.polygon, link.to.polygon], [link.to.polygon, link.from.polygon]];
    let mut hops: Vec<_> = links.iter().flat_map(both_ways).collect();
    hops.sort_unstable();
    let (mut stack, mut count) = (Vec::new(), 0);
    for root in 0..polygons.len() as u32 {
        let mut next = Some((root, NONE)).filter(|_| polygons[root as usize].rank == NONE);
        loop {
            if let Some((polygon, by)) = next.take() {
                (polygons[polygon as usize].rank, polygons[polygon as usize].island) = (count, root);
                stack.push(Visit { polygon, by, tried: 0, lowest: count });
                count += 1;
            }
            let Some(visit) = stack.last_mut() else { break };
            let sides = polygons[visit.polygon as usize].edges.clone();
            let linked = &hops[hops.partition_point(|hop| hop[0] < visit.polygon)..];
            let way = match visit.tried.checked_sub(sides.len()) {
                None => {
                    Some(sides.start + visit.tried as u32).map(|edge| (edges[edge as usize].beyond, edge))
                }
                Some(hop) => linked.get(hop).filter(|hop| hop[0] == visit.polygon).map(|hop| (hop[1], NONE)),
            };
            visit.tried += 1;
            match way {
                Some((other, edge))
                    if other == NONE || edge != NONE && edges[edge as usize].twin == visit.by => {}
                Some((other, _)) if polygons[other as usize].rank != NONE => {
                    visit.lowest = visit.lowest.min(polygons[other as usize].rank);
                }
                Some(_) => next = way,
                None => {
                    let (first, by, lowest) = (polygons[visit.polygon as usize].rank, visit.by, visit.lowest);
                    stack.pop();
                    stack.last_mut().into_iter().for_each(|parent| parent.lowest = parent.lowest.min(lowest));
                    if by != NONE && lowest == first {
                        let twin = edges[by as usize].twin;
                        edges[by as usize].goals = Goals { first, count: count - first };
                        edges[twin as usize].goals = Goals { first: count, count: first.wrapping_sub(count) };
                    }
                }
            }
        }
    }
}
