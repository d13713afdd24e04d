//! Splits a concave mesh into convex parts.
//!
//! Props are often modelled as separate convex pieces, such as a seat and four legs, and those are kept exactly. The
//! rest goes to parry's V-HACD. What comes out is stored in the scene, so playing never depends on its bits.

use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use super::{MeshDef, quickhull};
use crate::Aabb;
use crate::math::Vec3;

/// A piece is convex if no face lies deeper than this inside its hull, as a share of its least size.
const DENT: f32 = 0.02;
/// The thickness that a flat piece is given, as a share of the whole mesh's size.
const SHEET: f32 = 0.004;
/// Concave pieces past this many are decomposed together, which bounds the time. More: a detailed prop bakes slowly.
const MOST_APART: usize = 8;
/// The most hulls of one decomposition. More: bodies are slow. Fewer: hollows fill up.
const MOST_HULLS: u32 = 64;

/// The convex hull of some points; a flat one is thickened by so many metres. `None` for a line or a point.
pub(crate) fn solid_hull(points: &[Vec3], thickness: f32) -> Option<MeshDef> {
    let thickened = || {
        let first = *points.first()?;
        let farthest = |measure: &dyn Fn(Vec3) -> f32| {
            points.iter().map(|&point| point - first).max_by(|a, b| measure(*a).total_cmp(&measure(*b)))
        };
        let along = farthest(&Vec3::length_squared)?;
        let lift = along.cross(farthest(&|it| it.cross(along).length_squared())?).try_normalize()?
            * (0.5 * thickness);
        quickhull::build(&points.iter().flat_map(|&point| [point - lift, point + lift]).collect::<Vec<_>>())
    };
    quickhull::build(points).or_else(thickened).map(|(points, triangles)| MeshDef::new(points, triangles))
}

/// The hulls that make up a checked mesh.
pub(crate) fn decompose(mesh: &MeshDef) -> Vec<MeshDef> {
    let thickness = SHEET * Aabb::of(mesh.points.iter().copied()).size().max_element();
    let (mut hulls, mut concave) = (Vec::new(), Vec::new());
    for piece in pieces(mesh) {
        match solid_hull(&piece.points, thickness) {
            Some(hull) if is_its_hull(&piece, &hull, thickness) => hulls.push(hull),
            Some(_) => concave.push(piece),
            None => {}
        }
    }
    if concave.len() > MOST_APART {
        let mut all = MeshDef::default();
        for piece in concave.drain(..) {
            all.triangles.extend(piece.triangles.iter().map(|it| it.map(|at| at + all.points.len() as u32)));
            all.points.extend(piece.points);
        }
        concave.push(all);
    }
    let parameters =
        VHACDParameters { concavity: 0.002, max_convex_hulls: MOST_HULLS, ..VHACDParameters::default() };
    for MeshDef { points, triangles } in &concave {
        let parts = VHACD::decompose(&parameters, points, triangles, true)
            .compute_primitive_intersections(points, triangles);
        hulls.extend(parts.iter().filter_map(|part| solid_hull(part, thickness)));
    }
    hulls
}

/// The groups of triangles that shared corners connect.
fn pieces(mesh: &MeshDef) -> Vec<MeshDef> {
    let welded = super::mesh::welded(&mesh.points);
    let mut sets = welded.clone();
    for &[a, b, c] in &mesh.triangles {
        [b, c].into_iter().for_each(|other| crate::base::sets::join(&mut sets, a, other));
    }
    let mut triangles: Vec<_> = mesh
        .triangles
        .iter()
        .map(|it| (crate::base::sets::root(&mut sets, it[0]), it.map(|at| welded[at as usize])))
        .collect();
    triangles.sort_by_key(|it| it.0);
    let piece = |triangles: &[(u32, [u32; 3])]| {
        let mut used: Vec<u32> = triangles.iter().flat_map(|it| it.1).collect();
        used.sort_unstable();
        used.dedup();
        let renumber = |at: u32| used.partition_point(|&other| other < at) as u32;
        let points = used.iter().map(|&at| mesh.points[at as usize]).collect();
        MeshDef::new(points, triangles.iter().map(|it| it.1.map(renumber)).collect())
    };
    triangles.chunk_by(|a, b| a.0 == b.0).map(piece).collect()
}

/// Whether a piece's faces lie on its hull, and cover it. An open bowl's do the first, and not the second.
fn is_its_hull(piece: &MeshDef, hull: &MeshDef, thickness: f32) -> bool {
    let faces = |mesh: &MeshDef| {
        mesh.triangles.iter().map(|it| it.map(|at| mesh.points[at as usize])).collect::<Vec<_>>()
    };
    let (own, outer) = (faces(piece), faces(hull));
    let normal = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a);
    let planes: Vec<_> =
        outer.iter().filter_map(|face| Some((normal(face).try_normalize()?, face[0]))).collect();
    let depth = |point: Vec3| {
        planes.iter().fold(f32::MAX, |least, it| crate::math::min(least, it.0.dot(it.1 - point)))
    };
    let inner = depth(hull.points.iter().sum::<Vec3>() / hull.points.len() as f32);
    let area = |faces: &[[Vec3; 3]]| faces.iter().map(|face| normal(face).length()).sum::<f32>();
    let covers = area(&own) * if inner <= thickness { 2.0 } else { 1.0 } > 0.95 * area(&outer);
    covers
        && own
            .iter()
            .all(|&[a, b, c]| depth((a + b + c) / 3.0) <= crate::math::max(2.0 * DENT * inner, thickness))
}
