//! The direction along which two convex pieces are farthest apart, or overlap least.
//!
//! Along any direction the separation is exact and cheap: one support point from each piece. So everything here
//! only proposes directions, and the best one wins; a poor proposal can never invent or hide an overlap along the
//! direction that is returned. Boxes and triangles have few enough candidates to try them all, which is the
//! separating axis test (SAT). Balls and capsules have a closed form, and other pairs ask GJK.

use glam::DVec3;

use crate::geometry::gjk::Reach;
use crate::geometry::piece::{Core, Piece};
use crate::geometry::shapes::{Form, sides};
use crate::geometry::simplex::{Seed, areas, nearest_on_triangle};

/// By how much another direction must beat a face's, in metres. Smaller: the normal under a resting box
/// flickers. Larger: corners dip into each other before they are seen to.
const PREFER_FACE: f64 = 1e-4;
/// A face is the best axis if the nearest point is over it, and no deeper than this, in metres. A deeper one may have
/// reached round its edge.
const RESTING: f64 = 1e-3;
/// Edges whose cross product is shorter than the root of this are parallel, and give no direction.
const PARALLEL: f64 = 1e-6;

/// A direction, and how far apart two pieces are along it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// From the second piece to the first.
    pub normal: DVec3,
    pub separation: f64,
    /// A point of the first's core at which they are that near, if one is known.
    pub witness: Option<DVec3>,
    /// What GJK found it from, if it was asked.
    pub seed: Seed,
}

/// What helps a search for an axis along.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    pub reach: &'a Reach,
    /// Unit directions that were the best a moment ago.
    pub guesses: &'a [DVec3],
    pub seed: Seed,
    /// The best way out of an overlap that is no deeper than this lies near any other that is.
    pub shallow: f64,
}

impl Axis {
    const NONE: Self = Self { normal: DVec3::Y, separation: f64::MIN, witness: None, seed: Seed::NONE };

    #[inline]
    pub fn along(a: &Piece<'_>, b: &Piece<'_>, normal: DVec3) -> Self {
        Self { normal, separation: -a.height(-normal) - b.height(normal), ..Axis::NONE }
    }

    #[inline]
    pub fn exceeds(&self, reach: &Reach) -> bool {
        reach.is_exceeded(self.normal, self.separation)
    }

    /// Takes on the other if it is better by more than `lead`.
    #[inline]
    fn consider(&mut self, other: Self, lead: f64) {
        if other.separation > self.separation + lead {
            *self = other;
        }
    }
}

/// The best axis, or any that shows the two to be out of reach.
#[inline]
pub(super) fn find(a: &Piece<'_>, b: &Piece<'_>, hints: Hints<'_>) -> Axis {
    use Core::{Point, Segment, Triangle};
    let with_witness = |normal| Axis { witness: Some(a.center), ..Axis::along(a, b, normal) };
    match (a.core, b.core) {
        (Core::Form(Form::Cuboid(_)), Core::Form(Form::Cuboid(_))) => box_and_box(a, b, hints.reach),
        (Core::Form(Form::Cuboid(_)), Triangle) => box_and_triangle(a, b, hints.reach),
        (Core::Form(Form::Cuboid(_)), Point) => Axis::along(a, b, -away_from_box(a, b.center)),
        (Point, Core::Form(Form::Cuboid(_))) => with_witness(away_from_box(b, a.center)),
        (Point, Triangle) => with_witness(away_from_triangle(b, a.center)),
        (Point, Point) => with_witness((a.center - b.center).normalize_or(DVec3::Y)),
        (Point | Segment, Point | Segment) => between_lines(a, b).unwrap_or_else(|| any_two(a, b, hints)),
        _ => any_two(a, b, hints),
    }
}

/// For two segments, or a segment and a point, unless they cross.
#[inline]
fn between_lines(a: &Piece<'_>, b: &Piece<'_>) -> Option<Axis> {
    let (ours, theirs, apart) = (a.axes.y_axis, b.axes.y_axis, a.center - b.center);
    let (cosine, along_ours, along_theirs) = (ours.dot(theirs), apart.dot(ours), apart.dot(theirs));
    let (on_ours, on_theirs) =
        (|at: f64| at.clamp(-a.scale.y, a.scale.y), |at: f64| at.clamp(-b.scale.y, b.scale.y));
    let square = 1.0 - cosine * cosine;
    let first = if square > 1e-12 { on_ours((cosine * along_theirs - along_ours) / square) } else { 0.0 };
    let second = on_theirs(along_theirs + cosine * first);
    let first = on_ours(cosine * second - along_ours);
    let (normal, distance) = (apart + ours * first - theirs * second).normalize_and_length();
    let (separation, witness) = (distance - a.radius - b.radius, Some(a.center + ours * first));
    (distance > 1e-6).then_some(Axis { normal, separation, witness, seed: Seed::NONE })
}

/// The direction from a box to a point, or the nearest way out for a point inside.
fn away_from_box(cuboid: &Piece<'_>, point: DVec3) -> DVec3 {
    let local = cuboid.along_axes(point - cuboid.center);
    let outside = local.abs() - cuboid.scale;
    let away = outside.max(DVec3::ZERO).normalize_or(DVec3::AXES[outside.max_position()]);
    cuboid.axes * (away * sides(local))
}

fn away_from_triangle(triangle: &Piece<'_>, point: DVec3) -> DVec3 {
    let (corners, face) = (triangle.corners().map(|corner| corner - point), triangle.normal_toward(point));
    match nearest_on_triangle(corners) {
        weights if weights.iter().all(|&weight| weight > 0.0) => face,
        [u, v, w] => (corners[0] * -u - corners[1] * v - corners[2] * w).normalize_or(face),
    }
}

/// The best of a box's faces, given its separations from something along its axes and that thing's side.
#[inline]
fn best_face(cuboid: &Piece<'_>, separations: DVec3, toward: DVec3) -> Axis {
    let at = separations.max_position();
    Axis { normal: cuboid.axes.col(at) * sides(toward)[at], separation: separations[at], ..Axis::NONE }
}

fn box_and_box(a: &Piece<'_>, b: &Piece<'_>, reach: &Reach) -> Axis {
    // The second's axes and the way from it to the first, along the first's axes.
    let turn = a.axes.transpose() * b.axes;
    let apart = a.along_axes(a.center - b.center);
    let (spread, apart_in_b) = (turn.abs(), turn.mul_transpose_vec3(apart));
    let mut best = best_face(b, apart_in_b.abs() - b.scale - spread.mul_transpose_vec3(a.scale), apart_in_b);
    best.consider(best_face(a, apart.abs() - a.scale - spread * b.scale, apart), PREFER_FACE * 0.25);
    if best.exceeds(reach) {
        return best;
    }
    let mut edges = Axis { separation: best.separation + PREFER_FACE, ..best };
    for (at, edge) in [turn.x_axis, turn.y_axis, turn.z_axis].into_iter().enumerate() {
        // Three directions at once: each of the first's axes crossed with this edge.
        let (next, last) = ((at + 1) % 3, (at + 2) % 3);
        let width = spread.col(last) * b.scale[next] + spread.col(next) * b.scale[last];
        let distances = edge.cross(apart);
        try_edges(a, edge, distances.abs() - width, distances, &mut edges);
    }
    if edges.normal == best.normal { best } else { edges }
}

/// Tries the three directions that a box's axes make with a unit `edge`, given in the box's frame. `gaps` are from
/// the box's centre to the other piece and `toward` the box's side, along each unscaled cross product.
#[inline]
fn try_edges(cuboid: &Piece<'_>, edge: DVec3, gaps: DVec3, toward: DVec3, best: &mut Axis) {
    let (half, size) = (cuboid.scale, edge.abs());
    for (at, next, last) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        let gap = gaps[at] - half[next] * size[last] - half[last] * size[next];
        let square = edge[next] * edge[next] + edge[last] * edge[last];
        // Compared as signed squares, so that only a winner costs a root.
        if square > PARALLEL && gap * gap.abs() > best.separation * best.separation.abs() * square {
            let scale = 1.0 / square.sqrt();
            let normal = cuboid.axes * (DVec3::AXES[at].cross(edge) * (sides(toward)[at] * scale));
            *best = Axis { normal, separation: gap * scale, ..Axis::NONE };
        }
    }
}

fn box_and_triangle(cuboid: &Piece<'_>, triangle: &Piece<'_>, reach: &Reach) -> Axis {
    let mut best = Axis::along(cuboid, triangle, triangle.normal_toward(cuboid.center));
    let is_plain = || is_over_face(triangle, best.normal, cuboid.support(-best.normal));
    if best.exceeds(reach) || best.separation > -RESTING && is_plain() {
        return best;
    }
    let [p, q, r] = triangle.corners().map(|corner| cuboid.along_axes(corner - cuboid.center));
    // Along each axis, the greater of the gaps on the two sides, and which side the box is then on.
    let span = |low: DVec3, high: DVec3| (low.max(-high), -(low + high));
    let (gaps, toward) = span(p.min(q).min(r), p.max(q).max(r));
    best.consider(best_face(cuboid, gaps - cuboid.scale, toward), PREFER_FACE * 0.25);
    if best.exceeds(reach) {
        return best;
    }
    let mut edges = Axis { separation: best.separation + PREFER_FACE, ..best };
    for [from, to, opposite] in [[p, q, r], [q, r, p], [r, p, q]] {
        let edge = (to - from).normalize_or(DVec3::X);
        let (near, far) = (edge.cross(from), edge.cross(opposite));
        let (gaps, toward) = span(near.min(far), near.max(far));
        try_edges(cuboid, edge, gaps, toward, &mut edges);
    }
    if edges.normal == best.normal { best } else { edges }
}

/// Whether a point is straight above or below the face of a box or a triangle that has this normal.
#[inline]
fn is_over_face(piece: &Piece<'_>, normal: DVec3, point: DVec3) -> bool {
    match piece.core {
        Core::Form(Form::Cuboid(_)) => {
            let flat = (point - piece.center).reject_from_normalized(normal);
            piece.along_axes(flat).abs().cmple(piece.scale).all()
        }
        Core::Triangle => areas(piece.corners().map(|corner| corner - point)).iter().all(|&area| area >= 0.0),
        _ => false,
    }
}

/// The normals of a box's or a triangle's faces that look toward `point`.
#[inline]
pub(super) fn faces_toward(piece: &Piece<'_>, point: DVec3) -> impl Iterator<Item = DVec3> + use<> {
    let (normals, count) = match piece.core {
        Core::Form(Form::Cuboid(_)) => {
            let side = sides(piece.along_axes(point - piece.center));
            ([piece.axes.x_axis * side.x, piece.axes.y_axis * side.y, piece.axes.z_axis * side.z], 3)
        }
        Core::Triangle => ([piece.normal_toward(point); 3], 1),
        _ => ([DVec3::ZERO; 3], 0),
    };
    normals.into_iter().take(count)
}

fn any_two(a: &Piece<'_>, b: &Piece<'_>, Hints { reach, guesses, seed, shallow }: Hints<'_>) -> Axis {
    let (mut face, middles) = (Axis::NONE, (a.middle(), b.middle()));
    faces_toward(b, middles.0).for_each(|normal| face.consider(Axis::along(a, b, normal), 0.0));
    if face.exceeds(reach) {
        return face;
    }
    // Most contacts are of something that stands well inside a face of the level.
    if face.separation > -RESTING && is_over_face(b, face.normal, a.support(-face.normal)) {
        return Axis { witness: Some(a.support(-face.normal)), ..face };
    }
    faces_toward(a, middles.1).for_each(|normal| face.consider(Axis::along(a, b, -normal), 0.0));
    let again = if seed.is_empty() { None } else { a.gap_again(b, &seed, reach, shallow) };
    let gap = if let Some(gap) = again {
        gap
    } else {
        let mut best = face;
        // Most triangles that are near are beside the body, and the way from one to its middle shows that.
        let beside = (b.is_triangle() && seed.is_empty()).then(|| away_from_triangle(b, middles.0));
        for &guess in beside.iter().chain(guesses) {
            let axis = Axis::along(a, b, guess);
            if axis.exceeds(reach) {
                return axis;
            }
            best.consider(axis, 0.0);
        }
        match best.separation {
            _ if best.exceeds(reach) => return best,
            apart if apart + a.radius + b.radius > RESTING => a.gap_from(b, best.normal, reach),
            apart if apart > -shallow => a.gap_near(b, best.normal, apart, seed),
            _ => a.gap_from(b, if guesses.is_empty() { middles.0 - middles.1 } else { best.normal }, reach),
        }
    };
    let (witness, seed) = (Some(gap.point + gap.normal * (gap.distance + a.radius)), gap.seed);
    // An iteration only approaches a face's normal, so the face wins if it is all but as good.
    let is_face = face.normal.dot(gap.normal) > 0.9995 && face.separation > gap.distance - PREFER_FACE * 0.25;
    if is_face && !reach.is_exceeded(gap.normal, gap.distance) {
        return Axis { witness, seed, ..face };
    }
    Axis { normal: gap.normal, separation: gap.distance, witness, seed }
}
