//! The direction along which two convex pieces are farthest apart, or overlap least.
//!
//! Along any direction the separation is exact and cheap: one support point from each piece. So everything
//! here only proposes directions, and the best one wins; a poor proposal can never invent or hide an overlap
//! along the direction that is returned. Boxes and triangles have few enough candidates to try them all.

use super::gjk;
use super::piece::{Core, Piece, Polygon, sides};
use crate::math::{Mat3, Vec3, max, min};

/// By how much another direction must beat a face's, in metres. Smaller: the normal under a resting box
/// flickers. Larger: corners dip into each other before they are seen to.
const PREFER_FACE: f32 = 2e-4;
/// Edges whose cross product is shorter than the root of this are parallel, and give no direction.
const PARALLEL: f32 = 1e-5;
/// Rounds of improving on a direction for pieces that overlap.
const MAX_REFINEMENTS: usize = 6;

/// A direction, and how far apart two pieces are along it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// From the second piece to the first.
    pub normal: Vec3,
    pub separation: f32,
    /// A point of the first's core at which they are that near, if one is known.
    pub witness: Option<Vec3>,
}

impl Axis {
    const NONE: Self = Self { normal: Vec3::Y, separation: f32::MIN, witness: None };

    #[inline]
    pub fn along(a: &Piece<'_>, b: &Piece<'_>, normal: Vec3) -> Self {
        let separation = (a.support(-normal) - b.support(normal)).dot(normal) - a.radius - b.radius;
        Self { normal, separation, witness: None }
    }

    /// Takes on the other if it is better by more than `lead`.
    #[inline]
    fn consider(&mut self, other: Self, lead: f32) {
        if other.separation > self.separation + lead {
            *self = other;
        }
    }
}

/// The best axis; `None` if the two are more than `reach` apart.
#[inline]
pub(super) fn find(a: &Piece<'_>, b: &Piece<'_>, reach: f32) -> Option<Axis> {
    let axis = match (a.core, b.core) {
        (Core::Box, Core::Box) => box_and_box(a, b, reach),
        (Core::Box, Core::Triangle { normal, .. }) => box_and_triangle(a, b, normal, reach),
        (Core::Point, Core::Point) => Axis::along(a, b, (a.center - b.center).normalize_or(Vec3::Y)),
        (Core::Point, Core::Box) => Axis::along(a, b, away_from_box(b, a.center)),
        (Core::Box, Core::Point) => Axis::along(a, b, -away_from_box(a, b.center)),
        _ => any_two(a, b, reach),
    };
    (axis.separation <= reach).then_some(axis)
}

/// The direction from a box to a point, or the nearest way out for a point inside.
fn away_from_box(cuboid: &Piece<'_>, point: Vec3) -> Vec3 {
    let local = cuboid.along_axes(point - cuboid.center);
    let outside = local.abs() - cuboid.scale;
    let away = outside.max(Vec3::ZERO).normalize_or(Vec3::AXES[outside.max_position()]);
    cuboid.axes * (away * sides(local))
}

/// The best of a box's faces, given its separations from something along its axes and that thing's side.
#[inline]
fn best_face(cuboid: &Piece<'_>, separations: Vec3, toward: Vec3) -> Axis {
    let at = separations.max_position();
    Axis { normal: cuboid.axes.col(at) * sides(toward)[at], separation: separations[at], witness: None }
}

fn box_and_box(a: &Piece<'_>, b: &Piece<'_>, reach: f32) -> Axis {
    // The second's axes and the way from it to the first, along the first's axes.
    let turn = a.axes.transpose() * b.axes;
    let apart = a.along_axes(a.center - b.center);
    let (spread, apart_in_b) = (turn.abs(), turn.mul_transpose_vec3(apart));
    let mut best = best_face(b, apart_in_b.abs() - b.scale - spread.mul_transpose_vec3(a.scale), apart_in_b);
    best.consider(best_face(a, apart.abs() - a.scale - spread * b.scale, apart), PREFER_FACE * 0.25);
    if best.separation > reach {
        return best;
    }
    let mut edges = Axis::NONE;
    for (at, edge) in [turn.x_axis, turn.y_axis, turn.z_axis].into_iter().enumerate() {
        // Three directions at once: each of the first's axes crossed with this edge.
        let (next, last) = ((at + 1) % 3, (at + 2) % 3);
        let width = spread.col(last) * b.scale[next] + spread.col(next) * b.scale[last];
        let distances = edge.cross(apart);
        edges.consider(best_edge(a, edge, distances.abs() - width, distances), 0.0);
    }
    best.consider(edges, PREFER_FACE);
    best
}

/// The best of the three directions that a box's axes make with a unit `edge`, given in the box's frame.
/// `gaps` are from the box's centre to the other piece and `toward` the box's side, along each unscaled cross product.
#[inline]
fn best_edge(cuboid: &Piece<'_>, edge: Vec3, gaps: Vec3, toward: Vec3) -> Axis {
    let (half, size) = (cuboid.scale, edge.abs());
    let width = Vec3::new(
        half.y * size.z + half.z * size.y,
        half.z * size.x + half.x * size.z,
        half.x * size.y + half.y * size.x,
    );
    let parts = edge * edge;
    let squares = Vec3::new(parts.y + parts.z, parts.z + parts.x, parts.x + parts.y);
    let lengths = squares.map(|square| max(square, PARALLEL).sqrt());
    let separations = Vec3::select(squares.cmpgt(Vec3::splat(PARALLEL)), (gaps - width) / lengths, Vec3::MIN);
    let at = separations.max_position();
    let normal = cuboid.axes * (Vec3::AXES[at].cross(edge) * (sides(toward)[at] / lengths[at]));
    Axis { normal, separation: separations[at], witness: None }
}

fn box_and_triangle(cuboid: &Piece<'_>, triangle: &Piece<'_>, normal: Vec3, reach: f32) -> Axis {
    let mut best = Axis::along(cuboid, triangle, normal);
    if best.separation > reach || is_over_face(triangle, normal, cuboid.support(-normal)) {
        return best;
    }
    let [p, q, r] = triangle.corners().map(|corner| cuboid.along_axes(corner - cuboid.center));
    // Along each axis, the greater of the gaps on the two sides, and which side the box is then on.
    let span = |low: Vec3, high: Vec3| (low.max(-high), -(low + high));
    let (gaps, toward) = span(p.min(q).min(r), p.max(q).max(r));
    best.consider(best_face(cuboid, gaps - cuboid.scale, toward), PREFER_FACE * 0.25);
    if best.separation > reach {
        return best;
    }
    let mut edges = Axis::NONE;
    for [from, to, opposite] in [[p, q, r], [q, r, p], [r, p, q]] {
        let edge = (to - from).normalize_or(Vec3::X);
        let (near, far) = (edge.cross(from), edge.cross(opposite));
        let (gaps, toward) = span(near.min(far), near.max(far));
        edges.consider(best_edge(cuboid, edge, gaps, toward), 0.0);
    }
    best.consider(edges, PREFER_FACE);
    best
}

/// Whether a point is straight above or below the face of a box or a triangle that has this normal.
#[inline]
fn is_over_face(piece: &Piece<'_>, normal: Vec3, point: Vec3) -> bool {
    match piece.core {
        Core::Box => {
            let flat = (point - piece.center).reject_from_normalized(normal);
            piece.along_axes(flat).abs().cmple(piece.scale).all()
        }
        Core::Triangle { .. } => {
            let [a, b, c] = piece.corners().map(|corner| corner - point);
            let turns = Mat3::from_cols(a.cross(b), b.cross(c), c.cross(a)).mul_transpose_vec3(normal);
            turns.cmpge(Vec3::ZERO).all() || turns.cmple(Vec3::ZERO).all()
        }
        _ => false,
    }
}

/// The normals of a box's or a triangle's faces that look toward `point`.
#[inline]
pub(super) fn faces_toward(piece: &Piece<'_>, point: Vec3) -> impl Iterator<Item = Vec3> + use<> {
    let (normals, count) = match piece.core {
        Core::Box => {
            let side = sides(piece.along_axes(point - piece.center));
            ([piece.axes.x_axis * side.x, piece.axes.y_axis * side.y, piece.axes.z_axis * side.z], 3)
        }
        Core::Triangle { normal, .. } => ([normal; 3], 1),
        _ => ([Vec3::ZERO; 3], 0),
    };
    normals.into_iter().take(count)
}

fn any_two(a: &Piece<'_>, b: &Piece<'_>, reach: f32) -> Axis {
    let mut best = Axis::NONE;
    faces_toward(b, a.middle()).for_each(|normal| best.consider(Axis::along(a, b, normal), 0.0));
    if best.separation > reach {
        return best;
    }
    // Most contacts are of something that stands well inside a face of the level.
    let lowest = a.support(-best.normal);
    if best.separation > f32::MIN && is_over_face(b, best.normal, lowest) {
        return Axis { witness: Some(lowest), ..best };
    }
    faces_toward(a, b.middle()).for_each(|normal| best.consider(Axis::along(a, b, -normal), 0.0));
    best.consider(Axis::along(a, b, (a.middle() - b.middle()).normalize_or(Vec3::Y)), 0.0);
    if best.separation > reach {
        return best;
    }
    let found = match gjk::gap(a, b, best.normal) {
        Some(gap) => Axis { witness: Some(gap.witness), ..Axis::along(a, b, gap.direction) },
        None => least_overlap(a, b, best),
    };
    snap_to_face(a, b, found)
}

/// For cores that overlap: pulls them just apart along the best direction so far, and takes the direction of
/// the gap that opens, which is never worse. A shrunken copy of the smaller piece gives the first direction.
fn least_overlap(a: &Piece<'_>, b: &Piece<'_>, mut best: Axis) -> Axis {
    let (size_a, size_b) = (a.size(), b.size());
    let shrunken = |share: f32| {
        if size_a <= size_b || matches!(b.core, Core::Triangle { .. }) {
            gjk::gap(&shrink(a, share), b, best.normal)
        } else {
            gjk::gap(a, &shrink(b, share), best.normal)
        }
    };
    if let Some(gap) = [0.9, 0.5, 0.0].into_iter().find_map(shrunken) {
        best.consider(Axis::along(a, b, gap.direction), 0.0);
    }
    let clearance = 2e-3 * min(size_a + a.radius, size_b + b.radius) + 1e-5;
    for _ in 0..MAX_REFINEMENTS {
        let lift = best.normal * (clearance - (best.separation + a.radius + b.radius));
        let Some(gap) = gjk::gap(&a.shifted(lift), b, best.normal) else { break };
        let before = best.separation;
        best.consider(Axis::along(a, b, gap.direction), 0.0);
        best.witness = Some(gap.witness - lift);
        if best.separation - before < 1e-6 {
            break;
        }
    }
    best
}

/// A piece scaled about its middle.
fn shrink<'a>(piece: &Piece<'a>, share: f32) -> Piece<'a> {
    Piece { center: piece.middle().lerp(piece.center, share), scale: piece.scale * share, ..*piece }
}

/// The normal of a face, if one is all but as good as `axis`, which an iteration only approached.
fn snap_to_face(a: &Piece<'_>, b: &Piece<'_>, axis: Axis) -> Axis {
    let mut face = Polygon::EMPTY;
    for (piece, sign) in [(b, 1.0), (a, -1.0)] {
        piece.feature(axis.normal * sign, &mut face);
        let normal = face.normal * sign;
        if normal.dot(axis.normal) > 0.9995 {
            let snapped = Axis::along(a, b, normal);
            if snapped.separation > axis.separation - PREFER_FACE * 0.25 {
                return Axis { witness: axis.witness, ..snapped };
            }
        }
    }
    axis
}
