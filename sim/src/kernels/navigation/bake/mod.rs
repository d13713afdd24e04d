//! From a level's triangles to the polygons on which a character's feet can be.
//!
//! The mesh must not promise a way that the character cannot walk, so voxels only propose and the character's own
//! mover decides. The level is taken a tile at a time:
//!
//! 1. [`floors`] finds the floors of each column of a grid, with Recast's voxels. A floor near a wall, a step or a
//!    ceiling is kept only if the capsule stands there, and joined to the next only if it walks there and back.
//! 2. [`blocks`] covers the joined floors with squares, as large as they can be, and welds all tiles' into triangles.
//! 3. [`decimate`] removes vertices while the outline and the heights stay within their tolerances.
//! 4. [`polygons`] merges the triangles into convex polygons.
//!
//! Recast's own later stages are not used: they erode in whole voxels, which shuts doorways that a character
//! passes, and they cut corners by more than a voxel. Here corners are points of the grid, so every test of
//! orientation is exact, and each step leaves a valid mesh whatever the level is like.

mod blocks;
mod decimate;
mod floors;
mod polygons;
mod sets;
mod zones;

use glam::IVec2;

use self::blocks::Patch;
pub(crate) use self::zones::Volume;
use self::zones::Zones;
use super::{Polygons, level};
use crate::Aabb;
use crate::limits;
use crate::math::{Vec2, Vec3, max, vec3};

/// Cells along a tile. Fewer: more of the work is the tiles' borders. More: fewer tiles are bare floor.
const TILE: i32 = 128;
/// The most tiles in a level's box, which bounds the time that it takes to find that a level is too large.
const MOST_TILES: u64 = 1 << 18;
/// How far the capsule is kept from walls, in cells. It pays for the corners that straight edges cut.
const MARGIN: f32 = 0.28;

/// Whom a mesh is for, and how fine its grid is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Config {
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    /// A surface is walkable if its normal is at least this high.
    pub cosine: f32,
    /// Metres between the grid's points: from a sixteenth of the radius to all of it.
    pub cell: f32,
}

impl Config {
    /// How far clear of walls a [`Level`] must stand the capsule, in metres.
    pub fn margin(&self) -> f32 {
        MARGIN * self.cell
    }

    /// How far the mesh may be above or below the feet, in metres. It is far less than lies between two storeys.
    pub fn tolerance(&self) -> f32 {
        self.height * 0.2
    }

    /// The most that walkable ground rises from one point of the grid to the next.
    fn rise(&self) -> f32 {
        self.cell * (1.0 - self.cosine * self.cosine).sqrt() / self.cosine
    }

    fn point(&self, cell: IVec2, height: f32) -> Vec3 {
        vec3(cell.x as f32 * self.cell, height, cell.y as f32 * self.cell)
    }
}

/// A triangle of the level, anticlockwise from its front.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Face {
    pub corners: [Vec3; 3],
    /// False for the skin of a solid, which can be stood on only from the front.
    pub two_sided: bool,
}

/// A capsule at rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stance {
    pub feet: Vec3,
    /// From what bears it.
    pub normal: Vec3,
    /// Whether that is a flat face, and not an edge or something round.
    pub is_on_face: bool,
}

/// What keeps a capsule from standing somewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Hindrance {
    /// A step that is too high, or ground that is too steep.
    Low,
    /// A wall or a ceiling.
    Tall,
}

/// The static solids, and the mover that meets them.
pub(crate) trait Level {
    /// Visits every triangle that may touch `region`.
    fn faces(&self, region: &Aabb, visit: &mut dyn FnMut(Face));

    /// How the capsule stands over the point `floor`.
    fn stand(&mut self, floor: Vec3) -> Result<Stance, Hindrance>;

    /// Whether it walks straight from one stance to the other.
    fn walks(&mut self, from: Stance, to: Stance) -> bool;
}

/// Bakes the part of a level that is within `bounds`. An error says which limit was passed.
pub(crate) fn bake(
    level: &mut dyn Level,
    bounds: &Aabb,
    volumes: &[Volume],
    config: &Config,
) -> Result<Polygons, String> {
    let (mut zones, mut faces) = (Zones::new(volumes, config), Vec::new());
    let (mut patches, detailed) = survey(level, bounds, &zones, config)?;
    for tile in detailed {
        tile.gather(level, &mut faces);
        let floors = floors::find(level, &faces, &tile, config)?;
        blocks::cover(&floors, &tile, &mut zones, config, &mut patches);
        if patches.len() > limits::NAVIGATION_POLYGONS * 32 {
            return Err(too_many_polygons());
        }
    }
    let mut surface = blocks::weld(&patches, config);
    drop(patches);
    decimate::simplify(&mut surface, config);
    let polygons = polygons::merge(&surface, level, zones.into_sets(), config);
    if polygons.len() > limits::NAVIGATION_POLYGONS { Err(too_many_polygons()) } else { Ok(polygons) }
}

fn too_many_polygons() -> String {
    format!("the mesh would have more polygons than the limit of {}", limits::NAVIGATION_POLYGONS)
}

/// Sorts the tiles, quickly, into those that are one bare floor, as finished patches, and those that need voxels.
fn survey(
    level: &dyn Level,
    bounds: &Aabb,
    zones: &Zones<'_>,
    config: &Config,
) -> Result<(Vec<Patch>, Vec<Tile>), String> {
    let (mut bare, mut detailed, mut faces) = (Vec::new(), Vec::new(), Vec::new());
    if bounds.is_empty() {
        return Ok((bare, detailed));
    }
    let low = (self::level(bounds.min) / config.cell).ceil().as_ivec2();
    let high = (self::level(bounds.max) / config.cell).floor().as_ivec2();
    let (first, last) = (low.div_euclid(IVec2::splat(TILE)), high.div_euclid(IVec2::splat(TILE)));
    let too_large = |limit: String| {
        let size = bounds.size();
        format!("the level is {:.0} by {:.0} m, and in cells of {} m {limit}", size.x, size.z, config.cell)
    };
    if (last.x - first.x + 1) as u64 * (last.y - first.y + 1) as u64 > MOST_TILES {
        return Err(too_large(format!("its box passes the limit of {} cells", MOST_TILES << 14)));
    }
    for index in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z))) {
        let tile = Tile::new(index * TILE, [low, high], bounds, config);
        tile.gather(level, &mut faces);
        match tile.bare_floor(&faces, config).filter(|_| !zones.touch(&tile.region)) {
            Some(patch) => bare.push(patch),
            None if faces.is_empty() => {}
            None => detailed.push(tile),
        }
        if detailed.len() * (TILE * TILE) as usize > limits::NAVIGATION_CELLS {
            return Err(too_large(format!("it passes the limit of {} cells", limits::NAVIGATION_CELLS)));
        }
    }
    Ok((bare, detailed))
}

/// A square of the grid. It shares the points along its sides with its neighbours.
struct Tile {
    origin: IVec2,
    /// Its first and last points that are within the bounds.
    span: [IVec2; 2],
    /// Holds all that bears on those points.
    region: Aabb,
}

impl Tile {
    fn new(origin: IVec2, [low, high]: [IVec2; 2], bounds: &Aabb, config: &Config) -> Self {
        let (span, border) = ([origin.max(low), (origin + TILE).min(high)], floors::border(config) + 1);
        let region = Aabb::new(
            config.point(span[0] - border, bounds.min.y),
            config.point(span[1] + border, bounds.max.y + config.height),
        );
        Self { origin, span, region }
    }

    fn gather(&self, level: &dyn Level, faces: &mut Vec<Face>) {
        faces.clear();
        level.faces(&self.region, &mut |face| faces.push(face));
    }

    /// The whole tile as one patch, if it lies within a walkable triangle or quadrilateral with nothing on it.
    fn bare_floor(&self, faces: &[Face], config: &Config) -> Option<Patch> {
        let mut tops = faces.iter().filter(|face| face.two_sided || face.normal().y > 0.0);
        let (floor, other) = (tops.next()?, tops.next());
        let ([origin, ..], normal) = (floor.corners, floor.normal());
        let depth = |corner: &Vec3| normal.dot(origin - *corner) * normal.y.signum();
        let is_alone = tops.next().is_none()
            && faces.iter().all(|face| face.corners.iter().all(|corner| depth(corner) > -1e-3))
            && other.is_none_or(|face| face.corners.iter().all(|corner| depth(corner) < 1e-3));
        let (low, high) = (level(self.region.min), level(self.region.max));
        let square = [low, high, Vec2::new(low.x, high.y), Vec2::new(high.x, low.y)];
        let is_within =
            floor.encloses(&square, other) && other.is_none_or(|it| it.encloses(&square, Some(floor)));
        let heights = blocks::CORNERS.map(|corner| {
            let point = config.point(self.origin + corner * TILE, origin.y);
            origin.y + depth(&point) / normal.y.abs()
        });
        let is_whole = self.span == [self.origin, self.origin + TILE]
            && heights.iter().all(|height| (self.region.min.y..=self.region.max.y).contains(height));
        (is_alone && is_within && is_whole && normal.y.abs() >= max(config.cosine, 0.5))
            .then(|| Patch::square(self.origin, TILE, heights, 0))
    }
}

impl Face {
    /// Zero if it has no area.
    fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// Whether, seen from above, the points are inside each of its edges but one that it shares with `other`.
    fn encloses(&self, points: &[Vec2], other: Option<&Self>) -> bool {
        (0..3).all(|edge| {
            let [a, b, c] = [0, 1, 2].map(|step| self.corners[(edge + step) % 3]);
            let side = |point: Vec2| level(b - a).perp_dot(point - level(a));
            let is_shared = other.is_some_and(|other| {
                other.corners.contains(&a)
                    && other.corners.contains(&b)
                    && other.corners.iter().any(|&far| side(level(far)) * side(level(c)) < 0.0)
            });
            is_shared || points.iter().all(|&point| side(point) * side(level(c)) > 0.0)
        })
    }
}
