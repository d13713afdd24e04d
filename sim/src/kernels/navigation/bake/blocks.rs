//! Covers joined floors with the squares of a quadtree, and welds every tile's into one surface of triangles.

use glam::IVec2;
use smallvec::SmallVec;

use super::decimate::{Surface, Vertex};
use super::floors::{NONE, Node};
use super::zones::Zones;
use super::{Config, TILE, Tile};
use crate::math::max;

/// A square's corners, in the order of every polygon of the mesh.
pub(super) const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];
/// The share of the tolerance on heights that squares may use.
const UNEVEN: f32 = 0.2;

/// A square of any size, or half a cell.
pub(super) struct Patch {
    origin: IVec2,
    size: i32,
    /// By corner.
    heights: [f32; 4],
    /// The corner that half a cell lacks.
    missing: Option<u8>,
    zone: u32,
}

impl Patch {
    pub fn square(origin: IVec2, size: i32, heights: [f32; 4], zone: u32) -> Self {
        Self { origin, size, heights, missing: None, zone }
    }

    fn corners(&self) -> impl Iterator<Item = Vertex> {
        let present = (0..4).filter(|&corner| self.missing != Some(corner as u8));
        present.map(|corner| Vertex {
            at: self.origin + CORNERS[corner] * self.size,
            height: self.heights[corner],
        })
    }
}

/// The square that has its first corner at some node.
#[derive(Clone, Copy, Default)]
struct Block {
    /// 0 for none.
    size: i32,
    corners: [u32; 4],
    zone: u32,
    /// How far its nodes are from the surface through its corners, at most.
    error: f32,
}

/// Adds the patches of one tile.
pub(super) fn cover(
    nodes: &[Node],
    tile: &Tile,
    zones: &mut Zones<'_>,
    config: &Config,
    patches: &mut Vec<Patch>,
) {
    let areas: Vec<_> = zones.near(&tile.region).collect();
    let height = |node: u32| nodes[node as usize].stance.feet.y;
    let mut zone_of = |origin: IVec2, height: f32| match areas.is_empty() {
        true => 0,
        false => zones.at(config.point(origin, height) + config.point(IVec2::ONE, 0.0) * 0.5, &areas),
    };
    let mut blocks = vec![Block::default(); nodes.len()];
    for (at, node) in (0..).zip(nodes) {
        let [_, up, right, _] = node.next;
        if let (Some(above), Some(beside)) = (nodes.get(up as usize), nodes.get(right as usize))
            && above.next[2] == beside.next[1]
            && above.next[2] != NONE
        {
            let zone = zone_of(node.cell, height(at));
            blocks[at as usize] =
                Block { size: 1, corners: [at, right, above.next[2], up], zone, error: 0.0 };
        }
        for side in (0..4).filter(|&side| node.halves[side]) {
            // The corner of the cell that this node is.
            let corner = [1, 0, 3, 2][side];
            let (origin, mut heights) = (node.cell - CORNERS[corner], [0.0; 4]);
            heights[corner] = height(at);
            heights[(corner + 1) % 4] = height(node.next[(side + 1) % 4]);
            heights[(corner + 3) % 4] = height(node.next[side]);
            let (missing, zone) = (Some((corner as u8 + 2) % 4), zone_of(origin, height(at)));
            patches.push(Patch { origin, size: 1, heights, missing, zone });
        }
    }
    let mut growing: Vec<_> = (0..nodes.len()).collect();
    for size in (1..=TILE.ilog2()).map(|level| 1 << level) {
        growing.retain(|&at| {
            let is_aligned = (nodes[at].cell.x | nodes[at].cell.y) & (size - 1) == 0;
            is_aligned && blocks[at].size * 2 == size && grow(&mut blocks, at, height, config)
        });
    }
    let whole = blocks.iter().zip(nodes).filter(|(block, _)| block.size > 0);
    patches
        .extend(whole.map(|(it, node)| Patch::square(node.cell, it.size, it.corners.map(height), it.zone)));
}

/// Joins the block at `at` with the three beside it, if they are alike and nearly flat.
fn grow(blocks: &mut [Block], at: usize, height: impl Fn(u32) -> f32, config: &Config) -> bool {
    let first = blocks[at];
    let parts = first.corners.map(|node| blocks[node as usize]);
    let [_, right, far, up] = parts;
    if parts.iter().any(|part| part.size != first.size || part.zone != first.zone)
        || right.corners[3] != first.corners[2]
        || right.corners[2] != far.corners[1]
        || up.corners[2] != far.corners[3]
    {
        return false;
    }
    let corners = [0, 1, 2, 3].map(|corner| parts[corner].corners[corner]);
    let sag = |middle: u32, a: u32, b: u32| (height(middle) - (height(a) + height(b)) * 0.5).abs();
    let error = (0..4).fold(0.0, |error, side| {
        let along = sag(parts[side].corners[(side + 1) % 4], corners[side], corners[(side + 1) % 4]);
        let across = sag(first.corners[2], corners[side], corners[(side + 2) % 4]);
        max(error, max(along, across) + parts[side].error)
    });
    if error > config.tolerance() * UNEVEN {
        return false;
    }
    first.corners.iter().for_each(|&node| blocks[node as usize].size = 0);
    blocks[at] = Block { size: first.size * 2, corners, zone: first.zone, error };
    true
}

/// Triangles that meet only along whole edges. Corners are the same if they are in one column and on one storey.
pub(super) fn weld(patches: &[Patch], config: &Config) -> Surface {
    let storey = config.height * 0.25;
    let mut vertices: Vec<_> = patches.iter().flat_map(Patch::corners).collect();
    vertices
        .sort_unstable_by(|a, b| (a.at.y, a.at.x).cmp(&(b.at.y, b.at.x)).then(a.height.total_cmp(&b.height)));
    vertices.dedup_by(|later, first| later.at == first.at && later.height - first.height < storey);
    // Both are sorted by the line that a vertex is on, and then by its place along it.
    let rows: Vec<_> = (0..).zip(&vertices).map(|(index, it)| ([it.at.y, it.at.x], index)).collect();
    let mut columns: Vec<_> = rows.iter().map(|&([z, x], index)| ([x, z], index)).collect();
    columns.sort_unstable();

    let (mut triangles, mut ring) = (Vec::new(), Vec::new());
    for patch in patches {
        let corners: SmallVec<[Vertex; 4]> = patch.corners().collect();
        ring.clear();
        for (side, from) in corners.iter().enumerate() {
            let gap = |&&(_, index): &&([i32; 2], u32)| (vertices[index as usize].height - from.height).abs();
            let here = between(&rows, [from.at.y, from.at.x], [from.at.y, from.at.x + 1]).iter();
            ring.extend(here.min_by(|a, b| gap(a).total_cmp(&gap(b))).map(|it| it.1));
            if patch.size > 1 {
                let to = corners[(side + 1) % 4];
                let (list, line, [a, b]) = match side % 2 {
                    0 => (&rows, from.at.y, [from.at.x, to.at.x]),
                    _ => (&columns, from.at.x, [from.at.y, to.at.y]),
                };
                let is_on_side = |&&([_, along], index): &&([i32; 2], u32)| {
                    let height =
                        from.height + (to.height - from.height) * ((along - a) as f32 / (b - a) as f32);
                    (vertices[index as usize].height - height).abs() < storey
                };
                let start = ring.len();
                let inner = between(list, [line, a.min(b) + 1], [line, a.max(b)]);
                ring.extend(inner.iter().filter(is_on_side).map(|it| it.1));
                if b < a {
                    ring[start..].reverse();
                }
            }
        }
        if ring.len() <= 4 {
            triangles.extend(ring[1..].windows(2).map(|pair| ([ring[0], pair[0], pair[1]], patch.zone)));
        } else {
            let (middle, height) = (vertices.len() as u32, patch.heights.iter().sum::<f32>() * 0.25);
            vertices.push(Vertex { at: patch.origin + patch.size / 2, height });
            let spokes = ring.iter().zip(ring.iter().cycle().skip(1));
            triangles.extend(spokes.map(|(&a, &b)| ([middle, a, b], patch.zone)));
        }
    }
    Surface::new(vertices, triangles)
}

/// The entries from `low` up to but not including `high`.
fn between(list: &[([i32; 2], u32)], low: [i32; 2], high: [i32; 2]) -> &[([i32; 2], u32)] {
    let rest = &list[list.partition_point(|entry| entry.0 < low)..];
    &rest[..rest.iter().take_while(|entry| entry.0 < high).count()]
}
