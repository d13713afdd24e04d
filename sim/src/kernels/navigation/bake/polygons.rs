//! Merges triangles into convex polygons (Hertel and Mehlhorn's method, longest edges first), and drops the
//! islands that are of no use.

use smallvec::SmallVec;

use super::decimate::Surface;
use super::sets::DisjointSets;
use super::{Config, Level};
use crate::kernels::navigation::mesh::{MOST_CORNERS, Plane, Polygons};
use crate::math::Vec3;

/// The share of the tolerance on heights by which a polygon may be warped.
const UNEVEN: f32 = 0.2;

type Ring = SmallVec<[u32; 2 * MOST_CORNERS]>;

pub(super) fn merge(
    surface: &Surface,
    level: &mut dyn Level,
    zones: Vec<Vec<u32>>,
    config: &Config,
) -> Polygons {
    let (indices, triangles): (Vec<_>, Vec<_>) =
        (0_u32..).zip(&surface.triangles).filter_map(|(index, it)| Some((index, it.as_ref()?))).unzip();
    let mut rings: Vec<_> = triangles.iter().map(|it| Ring::from_slice(&it.corners)).collect();
    let (mut seams, mut islands) = (Vec::new(), DisjointSets::new(rings.len()));
    for (left, triangle) in (0..).zip(&triangles) {
        let [a, b, c] = triangle.corners;
        for [from, to] in [[a, b], [b, c], [c, a]].into_iter().filter(|[from, to]| from < to) {
            let Some(Ok(right)) = surface.along(to, from).map(|it| indices.binary_search(&it)) else {
                continue;
            };
            islands.join(left, right as u32);
            if triangles[right].zone == triangle.zone {
                seams.push((surface.offset(from, to).length_squared(), [from, to], [left, right as u32]));
            }
        }
    }
    let points = settle(surface, &mut rings, &mut islands, level, config);

    seams.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut merged = DisjointSets::new(rings.len());
    for (_, seam, sides) in seams {
        let [left, right] = sides.map(|side| merged.find(side) as usize);
        if let Some(ring) = joined(surface, [&rings[left], &rings[right]], seam)
            && is_flat(ring.iter().map(|&corner| points[corner as usize]), config)
        {
            (rings[left], rings[right]) = (Ring::new(), Ring::new());
            rings[merged.join(sides[0], sides[1]) as usize] = ring;
        }
    }

    let (mut polygons, mut numbers) = (Polygons { zones, ..Polygons::default() }, vec![None; points.len()]);
    for (ring, triangle) in rings.iter().zip(&triangles).filter(|(ring, _)| !ring.is_empty()) {
        for &corner in ring {
            let number = numbers[corner as usize].get_or_insert_with(|| {
                polygons.vertices.push(points[corner as usize]);
                polygons.vertices.len() as u32 - 1
            });
            polygons.corners.push(*number);
        }
        polygons.sides_and_zones.push([ring.len() as u32, triangle.zone]);
    }
    polygons
}

/// Gives each vertex the exact height of the feet. Empties the rings of islands that are specks, and of those
/// where the capsule cannot stand: voxels know only skins, and find floors inside solids too.
fn settle(
    surface: &Surface,
    rings: &mut [Ring],
    islands: &mut DisjointSets,
    level: &mut dyn Level,
    config: &Config,
) -> Vec<Vec3> {
    let mut points: Vec<_> = surface.vertices.iter().map(|it| config.point(it.at, it.height)).collect();
    let mut stands = vec![None; points.len()];
    let mut worth = vec![(0, 0); rings.len()];
    for (index, ring) in (0..).zip(&*rings) {
        let (area, votes) = &mut worth[islands.find(index) as usize];
        *area += surface.area([ring[0], ring[1], ring[2]]);
        for corner in ring.iter().map(|&corner| corner as usize) {
            let stands = *stands[corner].get_or_insert_with(|| {
                let stance = level.stand(points[corner]).ok();
                let near = stance.filter(|it| (it.feet.y - points[corner].y).abs() < config.tolerance());
                points[corner] = near.map_or(points[corner], |it| it.feet);
                stance.is_some()
            });
            *votes += if stands { 1_i64 } else { -1 };
        }
    }
    let speck = (config.radius / config.cell * config.radius / config.cell) as i64;
    for (index, ring) in (0..).zip(rings) {
        let (area, votes) = worth[islands.find(index) as usize];
        if area < speck || votes < 0 {
            ring.clear();
        }
    }
    points
}

/// Two rings without the edge that they share, if that is convex and not too large.
fn joined(surface: &Surface, [left, right]: [&Ring; 2], [from, to]: [u32; 2]) -> Option<Ring> {
    let mut ring = Ring::new();
    for (side, start) in [(left, to), (right, from)] {
        let at = side.iter().position(|&corner| corner == start)?;
        ring.extend(side.iter().cycle().skip(at).take(side.len() - 1).copied());
    }
    let turn = |at: usize| surface.area([0, 1, 2].map(|step| ring[(at + step) % ring.len()]));
    let is_convex = (0..ring.len()).all(|at| turn(at) >= 0 && !ring[..at].contains(&ring[at]));
    (ring.len() <= MOST_CORNERS && is_convex).then_some(ring)
}

fn is_flat(corners: impl Iterator<Item = Vec3>, config: &Config) -> bool {
    let corners: SmallVec<[Vec3; MOST_CORNERS]> = corners.collect();
    let plane = Plane::through(&corners);
    let level = crate::kernels::navigation::level;
    corners.iter().all(|&it| (plane.height(level(it)) - it.y).abs() <= config.tolerance() * UNEVEN)
}
