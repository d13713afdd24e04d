//! The points at which two pieces touch along an axis: one's face, clipped to the outline of the other's.

use glam::DVec3;

use super::axis::Axis;
use crate::geometry::piece::{Core, Piece, Polygon};
use crate::geometry::shapes::ball::Ball;

/// The squared sine of the angle under which two segments lie along each other, and touch at two points.
const ALONGSIDE: f64 = 0.01;
/// How far to either side of an edge a line may run, and still lie along it, in metres.
const ASTRIDE: f64 = 0.003;
/// The cosine of the angle within which a contact is with a face, and not with its edge.
const FLUSH: f64 = 0.999;
/// The same for a face that an ellipsoid may rock onto its shoulders on.
const OVER_FACE: f64 = 0.9;
/// The most that a turn is foreseen, in radians. Larger: the estimate of where it leads is no longer good.
const FARTHEST_TURN: f64 = 0.2;
/// Clipped points that are all this much farther apart than the pieces are have missed the nearest, in metres.
const MISSED: f64 = 2e-4;

/// Finds the points of a contact, and keeps only buffers.
#[derive(Default)]
pub(super) struct Clipper {
    ours: Polygon,
    theirs: Polygon,
    spare: Polygon,
    /// Points on the first piece's surface, each with its gap along the normal.
    pub points: Vec<(DVec3, f64)>,
}

impl Clipper {
    /// Whether the piece has a face with this unit normal.
    #[inline]
    pub fn has_face(&mut self, piece: &Piece<'_>, normal: DVec3) -> bool {
        /// The cosine of the angle within which two normals are one.
        const SAME: f64 = 0.999_999;
        if piece.is_triangle() {
            return piece.scale.dot(normal).abs() > SAME;
        }
        piece.feature(normal, &mut self.spare);
        self.spare.normal.dot(normal) > SAME
    }

    /// Finds the points of the first piece that face the second along `axis`, and says whether they meet with faces,
    /// edges or corners and not with curves. The first makes `turn` against the second within the tick.
    pub fn touch(&mut self, a: &Piece<'_>, b: &Piece<'_>, axis: &Axis, turn: DVec3) -> bool {
        let normal = axis.normal;
        a.feature(-normal, &mut self.ours);
        b.feature(normal, &mut self.theirs);
        let facing = [-self.ours.normal.dot(normal), self.theirs.normal.dot(normal)];
        let line = <[DVec3; 2]>::try_from(self.ours.corners()).ok().filter(|[p, q]| p != q);
        self.points.clear();
        self.clip_features(a, b, axis, facing);

        // A curved rim or a many-sided face is only approximated, and may have lost the point that matters most.
        let missed = self.points.iter().all(|point| point.1 > axis.separation + MISSED);
        if let Some(witness) = axis.witness.filter(|_| missed) {
            let witness = line.map_or(witness, |[p, q]| {
                p.lerp(q, ((witness - p).dot(q - p) / p.distance_squared(q)).clamp(0.0, 1.0))
            });
            self.points.push((witness - normal * a.radius, axis.separation));
        }
        // An oval rocks on a face at a point that runs along it, and the solver holds a point for the whole tick. Taken
        // at the start, it would lag, and feed the rocking; so it is taken half-way.
        let (oval, side) = if facing[1] > FLUSH { (a, -1.0) } else { (b, 1.0) };
        if (facing[0] > FLUSH || facing[1] > FLUSH) && !oval.is_polyhedron() {
            let run = oval.run(normal * side, (turn * (-0.5 * side)).clamp_length_max(FARTHEST_TURN));
            // Of a cap, only the lowest point runs, round the rim; and that jumps across when the cap drops level.
            let is_cap = facing[usize::from(side > 0.0)] > 0.0;
            let runs =
                |gap: f64| !is_cap || gap < axis.separation + 1e-6 && run.length() < 0.4 * oval.scale.x.abs();
            self.points.iter_mut().filter(|point| runs(point.1)).for_each(|point| point.0 += run);
        }
        (a.is_polyhedron() || facing[0] > 0.9999) && (b.is_polyhedron() || facing[1] > 0.9999)
    }

    #[inline]
    fn clip_features(&mut self, a: &Piece<'_>, b: &Piece<'_>, axis: &Axis, [facing_a, facing_b]: [f64; 2]) {
        let Self { ours, theirs, spare, points } = self;
        let (normal, rounding) = (axis.normal, a.radius + b.radius);
        let mut add = |on_a: DVec3, gap: f64| {
            // No point is nearer than the pieces are, though a face that is not quite flat may say so.
            let separation = if gap - rounding > axis.separation { gap - rounding } else { axis.separation };
            points.push((on_a - normal * a.radius, separation));
        };
        let gap = axis.separation + rounding;
        // A line that lies along an edge of a face is on the very side of its prism, where a cut could fall anywhere.
        let lines = match (ours.corners(), theirs.corners()) {
            (&[p, q], face @ [_, _, _, ..]) if facing_b < FLUSH => {
                edge_under([p, q], face, normal).map(|it| ([p, q], it))
            }
            (face @ [_, _, _, ..], &[r, s]) if facing_a < FLUSH => {
                edge_under([r, s], face, -normal).map(|it| (it, [r, s]))
            }
            _ => None,
        };
        if let Some((first, second)) = lines {
            return alongside(first, second, normal, add);
        }
        match (ours.corners(), theirs.corners()) {
            (&[point], [_]) if matches!(a.core, Core::Point) => add(point, gap),
            (&[origin, ..], &[point]) if b.is_oval() && facing_a > OVER_FACE => {
                add(point + normal * gap, gap);
                for shoulder in Ball::shoulders(b, normal) {
                    theirs.set(DVec3::ZERO, [shoulder]);
                    clip(theirs, spare, ours, normal, |point| {
                        let gap = (point - origin).dot(ours.normal) / facing_a;
                        add(point + normal * gap, gap);
                    });
                }
            }
            (_, &[point]) => add(point + normal * gap, gap),
            (&[point], &[origin, ..]) => {
                let is_oval = a.is_oval() && facing_b > OVER_FACE;
                if axis.witness.is_some() {
                    add(point, gap);
                } else {
                    clip(ours, spare, theirs, normal, |point| add(point, gap));
                }
                for shoulder in is_oval.then(|| Ball::shoulders(a, -normal)).into_iter().flatten() {
                    ours.set(DVec3::ZERO, [shoulder]);
                    let slope = theirs.normal / facing_b;
                    clip(ours, spare, theirs, normal, |point| add(point, (point - origin).dot(slope)));
                }
            }
            (_, &[origin, ..]) if facing_b > 0.1 && facing_b >= facing_a - 1e-6 => {
                let slope = theirs.normal / facing_b;
                clip(ours, spare, theirs, normal, |point| add(point, (point - origin).dot(slope)));
            }
            (&[origin, ..], _) if facing_a > 0.1 => {
                let slope = ours.normal / facing_a;
                clip(theirs, spare, ours, normal, |point| {
                    let gap = (point - origin).dot(slope);
                    add(point + normal * gap, gap);
                });
            }
            (&[p, q], &[r, s]) => alongside([p, q], [r, s], normal, &mut add),
            _ => {}
        }
    }
}

/// Cuts `subject` to the prism that `outline` sweeps along `direction`, and visits the corners that remain.
#[inline]
fn clip(
    subject: &mut Polygon,
    spare: &mut Polygon,
    outline: &Polygon,
    direction: DVec3,
    visit: impl FnMut(DVec3),
) {
    let corners = outline.corners();
    let [first, _, .., last] = *corners else { return };
    let winding = (corners[corners.len() / 2] - first).cross(last - first).dot(direction);
    let up = if winding < 0.0 { -direction } else { direction };
    let (mut from, mut to, mut previous) = (subject, spare, last);
    for &corner in corners {
        let inward = up.cross(corner - previous);
        if cut(from.corners(), |point| inward.dot(point - corner), to) {
            std::mem::swap(&mut from, &mut to);
        }
        previous = corner;
    }
    from.corners().iter().copied().for_each(visit);
}

/// Writes the part of a polygon or a segment where `depth` is not negative, and returns true, unless that is
/// all of it.
#[inline]
fn cut(corners: &[DVec3], depth: impl Fn(DVec3) -> f64, out: &mut Polygon) -> bool {
    let Some(&last) = corners.last().filter(|_| corners.iter().any(|&corner| depth(corner) < 0.0)) else {
        return false;
    };
    out.set(DVec3::ZERO, []);
    let mut previous = (last, depth(last));
    for (at, &corner) in corners.iter().enumerate() {
        let here = depth(corner);
        let closes_segment = at == 0 && corners.len() == 2;
        if (here < 0.0) != (previous.1 < 0.0) && !closes_segment {
            out.push(corner + (previous.0 - corner) * (here / (here - previous.1)));
        }
        if here >= 0.0 {
            out.push(corner);
        }
        previous = (corner, here);
    }
    true
}

/// The edge of a face that is farthest along `normal`, if the line lies along that.
#[inline]
fn edge_under(line: [DVec3; 2], face: &[DVec3], normal: DVec3) -> Option<[DVec3; 2]> {
    let (mut previous, mut best) = (*face.last()?, (f64::MIN, line));
    for &corner in face {
        let height = (previous + corner).dot(normal);
        (best, previous) = (if height > best.0 { (height, [previous, corner]) } else { best }, corner);
    }
    let [from, to] = best.1;
    let (side, along) = (normal.cross(to - from), line[1] - line[0]);
    let is_over = |end: &DVec3| side.dot(*end - from).abs() < ASTRIDE * side.length();
    (line.iter().all(is_over) && are_parallel(along, to - from)).then_some(best.1)
}

#[inline]
fn are_parallel(first: DVec3, second: DVec3) -> bool {
    first.cross(second).length_squared() < ALONGSIDE * first.length_squared() * second.length_squared()
}

/// For segments that are nearly parallel: the ends of the stretch of the first that lies beside the second.
fn alongside([p, q]: [DVec3; 2], [r, s]: [DVec3; 2], normal: DVec3, mut add: impl FnMut(DVec3, f64)) {
    let (first, second) = (q - p, s - r);
    let length = second.length_squared();
    if !are_parallel(first, second) {
        return;
    }
    let (start, end) = ((p - r).dot(second) / length, (q - r).dot(second) / length);
    let ends = [start.clamp(0.0, 1.0), end.clamp(0.0, 1.0)];
    if ends[0] != ends[1] {
        for along in ends {
            let point = p + first * ((along - start) / (end - start));
            add(point, (point - (r + second * along)).dot(normal));
        }
    }
}
