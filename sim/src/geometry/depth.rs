//! The shortest way out of a convex set that holds the origin, by an expanding polytope of bounded size.
//!
//! The polytope starts as any tetrahedron of the set's points, and always grows past its face that is nearest
//! the origin. The answer is the best direction that was tried, so stopping early costs only a longer way out.

use glam::DVec3;
use smallvec::SmallVec;

/// Corners added at most. Fewer: hulls with many faces get a longer way out.
const MOST_STEPS: usize = 28;
/// A closed surface of triangles has twice as many faces as corners, less four.
const MOST_FACES: usize = 2 * (MOST_STEPS + 4);
/// Metres. A face this close to the set's surface is on it.
const FLUSH: f64 = 1e-9;

#[derive(Clone, Copy)]
struct Face {
    corners: [u8; 3],
    normal: DVec3,
    reach: f64,
}

/// The unit direction in which the set reaches least far, and how far. `support` gives a farthest point.
pub(super) fn least_reach(support: impl Fn(DVec3) -> DVec3) -> (f64, DVec3) {
    let mut best = (f64::MAX, DVec3::Y);
    expand(|direction| {
        let point = support(direction);
        if point.dot(direction) < best.0 {
            best = (point.dot(direction), direction);
        }
        point
    });
    best
}

/// Gives up with `None` on a set, or a face, too flat to go on with.
fn expand(mut probe: impl FnMut(DVec3) -> DVec3) -> Option<()> {
    // Up goes first, so that it wins ties.
    let (a, b) = (probe(DVec3::Y), probe(DVec3::NEG_Y));
    let mut farther = |direction: DVec3| {
        let (ahead, behind) = (probe(direction), probe(-direction));
        if (ahead - a).dot(direction) >= (a - behind).dot(direction) { ahead } else { behind }
    };
    let c = farther((b - a).try_normalize()?.any_orthonormal_vector());
    let normal = (b - a).cross(c - a).try_normalize()?;
    let d = farther(normal);
    let mut points = [DVec3::ZERO; MOST_STEPS + 4];
    points[..4].copy_from_slice(&if (d - a).dot(normal) > 0.0 { [a, c, b, d] } else { [a, b, c, d] });

    let mut faces: SmallVec<[Face; MOST_FACES]> = SmallVec::new();
    for corners in [[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]] {
        faces.push(face(&points, corners)?);
    }
    for newest in 4..points.len() {
        let nearest = *faces.iter().min_by(|a, b| a.reach.total_cmp(&b.reach))?;
        let apex = probe(nearest.normal);
        let sees = |face: &Face| apex.dot(face.normal) > face.reach + FLUSH;
        if !sees(&nearest) {
            break;
        }
        points[newest] = apex;
        let mut outline: SmallVec<[(u8, u8); 3 * MOST_FACES]> = SmallVec::new();
        for &Face { corners: [a, b, c], .. } in faces.iter().filter(|face| sees(face)) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                match outline.iter().position(|&edge| edge == (to, from)) {
                    Some(shared) => _ = outline.swap_remove(shared),
                    None => outline.push((from, to)),
                }
            }
        }
        faces.retain(|face| !sees(face));
        if faces.len() + outline.len() > MOST_FACES {
            return None;
        }
        for (from, to) in outline {
            faces.push(face(&points, [from, to, newest as u8])?);
        }
    }
    Some(())
}

fn face(points: &[DVec3], corners: [u8; 3]) -> Option<Face> {
    let [a, b, c] = corners.map(|corner| points[usize::from(corner)]);
    let normal = (b - a).cross(c - a).try_normalize()?;
    Some(Face { corners, normal, reach: normal.dot(a) })
}
