//! The places of one tile's grid at which the capsule stands, and which of them it walks between.
//!
//! Voxels are too coarse to say where a capsule fits, but they say where there is no doubt: on smooth floor with
//! nothing near, which is most of a level. Everywhere else the mover is asked.

use glam::{IVec2, Vec3A};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, Heightfield, HeightfieldBuilder};

use super::{Config, Face, Hindrance, Level, Stance, Tile};
use crate::Aabb;
use crate::math::{Vec3, max, min, vec3};

/// Where two spans merge with their tops level, the higher number wins.
const FLOOR: AreaType = AreaType(2);
/// Too steep to stand on, but it may be a kerb or a pipe that is stepped over.
const STEEP: AreaType = AreaType(1);
/// Cells that a climb is kept from one that fails. Fewer: walkers stick at the side of a ramp. More: narrow stairs are lost.
const CAUTION: i32 = 2;
/// The most floors over one another that Recast's spans can name.
const MOST_STOREYS: usize = 60;

/// No node.
pub(super) const NONE: u32 = u32::MAX;

/// A place at which the capsule stands. Directions are Recast's: −X, +Z, +X, −Z.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub cell: IVec2,
    pub stance: Stance,
    /// By direction: the node that it is joined to.
    pub next: [u32; 4],
    /// By direction: whether the neighbours in that one and the following are joined to each other, though
    /// neither is to the node diagonally opposite. The three are then half a cell.
    pub halves: [bool; 4],
    /// Whether it is on an edge, or a step from a neighbour.
    is_climb: bool,
}

/// How many cells away something may be and still matter to a capsule. Recast's distances run up to an eighth long.
fn influence(config: &Config) -> i32 {
    ((config.radius + config.margin()) / config.cell * 1.125 + 1.5).ceil() as i32
}

/// Cells that are voxelised around a tile.
pub(super) fn border(config: &Config) -> i32 {
    influence(config) + CAUTION + 1
}

pub(super) fn find(
    level: &mut dyn Level,
    faces: &[Face],
    tile: &Tile,
    config: &Config,
) -> Result<Vec<Node>, String> {
    let mut voxels = Voxels::new(faces, tile, config)?;
    let (candidates, certain) = voxels.classify(config);
    let mut floors =
        Floors { node_of: vec![NONE; candidates.len()], voxels, nodes: Vec::new(), hazards: Vec::new() };
    let [low, high] = tile.span;
    for cell in cells(low - CAUTION, high + CAUTION) {
        for span in floors.voxels.column(cell).filter(|&span| candidates[span].is_walkable()) {
            let floor = config.point(cell, floors.voxels.height(span));
            let stance = match certain[span].is_walkable() {
                true => Ok(Stance { feet: floor, normal: Vec3::Y, is_on_face: true }),
                false => level.stand(floor),
            };
            match stance {
                Ok(stance) => floors.add(level, (cell, span), stance, &certain, config),
                Err(Hindrance::Low) => floors.hazards.push((cell, floor.y)),
                Err(Hindrance::Tall) => {}
            }
        }
    }
    floors.shun_hazards(config);
    let mut nodes = floors.nodes;
    for at in 0..nodes.len() {
        if nodes[at].cell.clamp(low, high) != nodes[at].cell {
            cut_off(&mut nodes, at);
        }
    }
    mark_halves(level, &mut nodes, config);
    Ok(nodes)
}

/// Row by row, with both ends.
fn cells(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)))
}

struct Floors {
    voxels: Voxels,
    nodes: Vec<Node>,
    /// By span.
    node_of: Vec<u32>,
    /// Where a climb failed, with the height.
    hazards: Vec<(IVec2, f32)>,
}

impl Floors {
    /// Adds a node, and joins it to those before it.
    fn add(
        &mut self,
        level: &mut dyn Level,
        (cell, span): (IVec2, usize),
        stance: Stance,
        certain: &[AreaType],
        config: &Config,
    ) {
        let mut node =
            Node { cell, stance, next: [NONE; 4], halves: [false; 4], is_climb: !stance.is_on_face };
        self.node_of[span] = self.nodes.len() as u32;
        for (back, forth) in [(0, 2), (3, 1)] {
            let Some(other) = self.voxels.neighbour(cell, span, back) else { continue };
            let Some(earlier) = self.nodes.get_mut(self.node_of[other] as usize) else { continue };
            let is_easy = certain[span].is_walkable() && certain[other].is_walkable()
                || is_gentle(earlier.stance, stance, config);
            if earlier.next[forth] == NONE && (is_easy || walks_both_ways(level, earlier.stance, stance)) {
                (earlier.next[forth], node.next[usize::from(back)]) =
                    (self.node_of[span], self.node_of[other]);
            } else {
                self.hazards.extend([(cell, stance.feet.y), (earlier.cell, earlier.stance.feet.y)]);
            }
            (earlier.is_climb, node.is_climb) = (earlier.is_climb || !is_easy, node.is_climb || !is_easy);
        }
        self.nodes.push(node);
    }

    /// Gives up the climbs that are near one that failed. There, success turns on the last centimetre, or on the
    /// heading and the length of a stride.
    fn shun_hazards(&mut self, config: &Config) {
        for &(middle, height) in &self.hazards {
            let around = cells(middle - CAUTION, middle + CAUTION).flat_map(|cell| self.voxels.column(cell));
            for at in around.map(|span| self.node_of[span] as usize) {
                let is_near = |node: &Node| (node.stance.feet.y - height).abs() < config.step + config.radius;
                if self.nodes.get(at).is_some_and(|node| node.is_climb && is_near(node)) {
                    cut_off(&mut self.nodes, at);
                }
            }
        }
    }
}

fn cut_off(nodes: &mut [Node], at: usize) {
    for (direction, other) in std::mem::replace(&mut nodes[at].next, [NONE; 4]).into_iter().enumerate() {
        nodes.get_mut(other as usize).into_iter().for_each(|other| other.next[(direction + 2) % 4] = NONE);
    }
}

fn mark_halves(level: &mut dyn Level, nodes: &mut [Node], config: &Config) {
    for (at, side) in (0..nodes.len()).flat_map(|at| (0..4).map(move |side| (at, side))) {
        let following = (side + 1) % 4;
        let neighbour = |direction: usize| nodes.get(nodes[at].next[direction] as usize);
        if let (Some(first), Some(second)) = (neighbour(side), neighbour(following))
            && first.next[following] == NONE
            && second.next[side] == NONE
        {
            let (a, b) = (first.stance, second.stance);
            nodes[at].halves[side] = is_gentle(a, b, config) || walks_both_ways(level, a, b);
        }
    }
}

/// Whether nothing could stop the capsule between two neighbouring stances.
fn is_gentle(a: Stance, b: Stance, config: &Config) -> bool {
    let borne_at = |stance: Stance| stance.feet.y + config.radius * (1.0 - stance.normal.y);
    min(a.normal.y, b.normal.y) >= config.cosine
        && (a.feet.y - b.feet.y).abs() <= config.rise()
        && (borne_at(a) - borne_at(b)).abs() <= config.step
}

fn walks_both_ways(level: &mut dyn Level, a: Stance, b: Stance) -> bool {
    level.walks(a, b) && level.walks(b, a)
}

/// A tile's open spans. Recast is given cells as its units, so that it cuts triangles at whole numbers.
struct Voxels {
    field: CompactHeightfield,
    /// The point of the grid in the middle of column (0, 0).
    origin: IVec2,
    /// The height of voxel 0, and of each voxel.
    base: f32,
    quantum: f32,
    /// In voxels: the headroom that no capsule on any slope can touch.
    roomy: u8,
}

impl Voxels {
    fn new(faces: &[Face], tile: &Tile, config: &Config) -> Result<Self, String> {
        let extent = Aabb::of(faces.iter().flat_map(|face| face.corners));
        let base = max(extent.min.y, tile.region.min.y);
        let tall = max(min(extent.max.y, tile.region.max.y) - base, 0.0);
        let roomy = config.height + 2.0 * config.radius * (1.0 / max(config.cosine, 0.2) - 1.0);
        // Recast keeps headroom in a byte, and heights in two.
        let quantum = max(roomy / 250.0, tall / 65_000.0);
        let origin = tile.span[0] - border(config);
        let columns = (tile.span[1] + border(config) + 1 - origin).as_vec2();
        let aabb = Aabb3d { min: Vec3::ZERO, max: vec3(columns.x, tall / quantum + 2.0, columns.y) };
        let builder = HeightfieldBuilder { aabb, cell_size: 1.0, cell_height: 1.0 };
        let mut solid = builder.build().map_err(|error| error.to_string())?;
        let corner = config.point(origin, base) - vec3(config.cell * 0.5, quantum * 1.5, config.cell * 0.5);
        let scale = vec3(config.cell, quantum, config.cell);
        // In this order a wall that rises from a floor is steep, and one that only reaches up to it is not.
        for area in [FLOOR, STEEP, AreaType::NOT_WALKABLE] {
            for face in faces.iter().filter(|face| area_of(face, config) == area) {
                let corners = face.corners.map(|point| Vec3A::from((point - corner) / scale));
                solid.rasterize_triangle(corners, area, 1).map_err(|error| error.to_string())?;
            }
        }
        // These two err towards passable, since the mover has the last word.
        let headroom = max((config.height - config.radius) / quantum, 1.0) as u16;
        let climb = ((config.step + config.rise()) / quantum + 2.0) as u16;
        solid.filter_walkable_low_height_spans(headroom);
        if tall / quantum > f32::from(headroom) * MOST_STOREYS as f32 && storeys(&solid) > MOST_STOREYS {
            let place = config.point(tile.origin, base);
            return Err(format!(
                "near {place:.0} more floors lie over one another than the limit of {MOST_STOREYS}"
            ));
        }
        let field = solid.into_compact(headroom, climb).map_err(|error| error.to_string())?;
        Ok(Self {
            field,
            origin,
            base: corner.y - quantum * 0.5,
            quantum,
            roomy: (roomy / quantum + 2.0) as u8,
        })
    }

    /// By span: whether the capsule may stand there, and whether it surely does.
    fn classify(&mut self, config: &Config) -> (Vec<AreaType>, Vec<AreaType>) {
        let all = self.field.areas.clone();
        // Less than any wall takes. It is all that ledges take: about half the radius.
        self.field.erode_walkable_area(max(config.radius / config.cell - 1.71, 1.0) as u16);
        let candidates = std::mem::replace(&mut self.field.areas, all);
        let smooth = (min(config.rise(), config.step) / self.quantum + 1.0) as u16;
        let (width, depth) = (i32::from(self.field.width), i32::from(self.field.height));
        for cell in cells(IVec2::ZERO, IVec2::new(width, depth) - 1) {
            for span in self.column(self.origin + cell) {
                let spans = &self.field.spans;
                let is_step = |direction| {
                    let other = self.neighbour(self.origin + cell, span, direction);
                    other.is_some_and(|other| spans[other].y.abs_diff(spans[span].y) > smooth)
                };
                if self.field.areas[span] != FLOOR
                    || spans[span].height() < self.roomy
                    || is_step(0)
                    || is_step(3)
                {
                    self.field.areas[span] = AreaType::NOT_WALKABLE;
                }
            }
        }
        self.field.erode_walkable_area(influence(config) as u16);
        (candidates, std::mem::take(&mut self.field.areas))
    }

    fn column(&self, cell: IVec2) -> std::ops::Range<usize> {
        let local = cell - self.origin;
        self.field.cell_at(local.x as u16, local.y as u16).index_range()
    }

    fn neighbour(&self, cell: IVec2, span: usize, direction: u8) -> Option<usize> {
        let (local, layer) = (cell - self.origin, self.field.spans[span].con(direction)?);
        Some(self.field.con_indices(local.x, local.y, direction, layer).2)
    }

    fn height(&self, span: usize) -> f32 {
        self.base + f32::from(self.field.spans[span].y) * self.quantum
    }
}

fn area_of(face: &Face, config: &Config) -> AreaType {
    match face.normal().y {
        up if up < 0.0 && !face.two_sided => AreaType::NOT_WALKABLE,
        up if up.abs() >= config.cosine => FLOOR,
        _ => STEEP,
    }
}

/// The most floors in any column.
fn storeys(solid: &Heightfield) -> usize {
    let column = |&first| std::iter::successors(first, |&key| solid.span(key).next);
    let floors = |first| column(first).filter(|&key| solid.span(key).area.is_walkable()).count();
    solid.spans.iter().map(floors).max().unwrap_or(0)
}
