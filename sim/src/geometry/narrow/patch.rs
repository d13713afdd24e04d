//! The points at which two pieces touch along an axis: one's face, clipped to the outline of the other's.

use super::axis::Axis;
use super::piece::{Core, Piece, Polygon};
use super::point::{ContactPoint, MAX_POINTS};
use crate::math::{Vec3, min};

/// Points nearer each other than this are one, in metres. Smaller: a seam doubles the point under a ball.
const SAME_POINT: f32 = 5e-4;
/// How much lower a point must be to count as lower, in metres. Smaller: rounding picks different points
/// under a resting face at every tick.
const LEVEL: f32 = 1e-4;
/// Points nearer each other than this share of a patch's length are on one ridge. Smaller: the two triangles of one
/// take the place of another.
const SAME_RIDGE: f32 = 0.03;
/// A point whose gap is this much wider than a ridge's gives way to it, in metres. Smaller: a crate on gentle ground
/// loses its corners. Larger: it rocks on ridges.
const DISTANT: f32 = 2e-3;
/// The depth that a point is credited with for each metre from the body's centre.
const OUTER_LEAD: f32 = 0.004;
/// The squared sine of the angle under which two segments lie along each other, and touch at two points.
const ALONGSIDE: f32 = 0.01;
/// The cosine of the angle within which a contact is with a face, and not with its edge.
const FLUSH: f32 = 0.999;
/// The most that a turn is foreseen, in radians. Larger: the estimate of where it leads is no longer good.
const FARTHEST_TURN: f32 = 0.2;
/// Room for a clipped polygon and a witness.
const MAX_CANDIDATES: usize = 25;

/// Up to four points that share a normal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Patch {
    /// From the second piece to the first.
    pub normal: Vec3,
    /// From the second's centre to the first's, when they touch.
    pub offset: Vec3,
    /// On the first's surface.
    pub points: [ContactPoint; MAX_POINTS],
    pub count: u8,
}

impl Patch {
    /// Takes in those of `all` that stand highest above the slope that its first points span, in place of its most
    /// distant ones if need be. The outline of a patch is enough on a plane, but on a mesh a body may rest on any
    /// ridge within it, and would drop each time that the ridge was left out.
    fn add_ridges(&mut self, all: &[ContactPoint]) {
        let [a, b, c, _] = self.points;
        let (first, normal) = (b.anchor - a.anchor, self.normal);
        let (second, climb) = match self.count {
            0 | 1 => return,
            2 => (normal.cross(first), 0.0),
            _ => (c.anchor - a.anchor, c.separation - a.separation),
        };
        // The gradient of the gap, over the plane across the normal.
        let slope = (second.cross(normal) * (b.separation - a.separation) + normal.cross(first) * climb)
            / first.cross(second).dot(normal);
        let rise =
            |point: &ContactPoint| a.separation + slope.dot(point.anchor - a.anchor) - point.separation;
        let apart = SAME_RIDGE * first.length();
        for _ in 1..MAX_POINTS {
            let kept = &self.points[..usize::from(self.count)];
            let covers = |it: &ContactPoint, point: &ContactPoint| {
                it.anchor.distance(point.anchor) < apart && it.separation < point.separation + LEVEL
            };
            let is_new = |point: &&ContactPoint| !kept.iter().any(|it| covers(it, point));
            let ridges = all.iter().filter(|point| rise(point) > LEVEL).filter(is_new);
            let Some(&ridge) = ridges.min_by(|p, q| p.separation.total_cmp(&q.separation)) else { return };
            let place = if kept.len() < MAX_POINTS {
                self.count += 1;
                kept.len()
            } else {
                let farthest =
                    (1..MAX_POINTS).max_by(|&p, &q| kept[p].separation.total_cmp(&kept[q].separation));
                let Some(place) = farthest.filter(|&at| kept[at].separation > ridge.separation + DISTANT)
                else {
                    return;
                };
                place
            };
            self.points[place] = ridge;
        }
    }
}

/// Points on their way to a patch.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidates {
    pub normal: Vec3,
    pub offset: Vec3,
    points: [ContactPoint; MAX_CANDIDATES],
    len: usize,
    /// They are of several triangles, and so need not lie in a plane.
    merged: bool,
}

impl Candidates {
    /// The least gap at any point; `f32::MAX` with none.
    pub fn separation(&self) -> f32 {
        self.points[..self.len].iter().fold(f32::MAX, |least, point| min(least, point.separation))
    }

    /// Adds the other's points, under the normal of whichever is deeper.
    pub fn merge(&mut self, other: &Self) {
        self.merged = true;
        if other.separation() < self.separation() - LEVEL {
            (self.normal, self.offset) = (other.normal, other.offset);
        }
        for &point in &other.points[..other.len] {
            if self.len == MAX_CANDIDATES {
                let Patch { points, count, .. } = self.reduce();
                self.points[..MAX_POINTS].copy_from_slice(&points);
                self.len = usize::from(count);
            }
            self.push(point);
        }
    }

    #[inline]
    fn push(&mut self, point: ContactPoint) {
        if let Some(place) = self.points.get_mut(self.len) {
            *place = point;
            self.len += 1;
        }
    }

    /// Changes each point, and keeps those for which `keep` then holds.
    #[inline]
    pub fn retain(&mut self, keep: impl Fn(&mut ContactPoint) -> bool) {
        let len = std::mem::take(&mut self.len);
        for at in 0..len {
            let mut point = self.points[at];
            if keep(&mut point) {
                self.push(point);
            }
        }
    }

    /// At most four of the points.
    pub fn reduce(&self) -> Patch {
        let mut patch = self.outline();
        if self.merged {
            patch.add_ridges(&self.points[..self.len]);
        }
        patch
    }

    /// The deepest point, the one farthest from it, and the farthest to each side of the line between them.
    /// Where both of those are on one side, the fourth is the one that adds most to the triangle.
    fn outline(&self) -> Patch {
        let (normal, all) = (self.normal, &self.points[..self.len]);
        let mut patch = Patch { normal, offset: self.offset, ..Patch::default() };
        // Under a level face, it is a corner that counts as deepest, and not some point on a seam.
        let depth = |point: &ContactPoint| (OUTER_LEAD * point.anchor.length() - point.separation, *point);
        let deeper = |best: (f32, _), next: (f32, _)| if next.0 > best.0 + 0.1 * LEVEL { next } else { best };
        let Some((_, first)) = all.iter().map(depth).reduce(deeper) else { return patch };
        // A later point must win by a little, so that rounding does not choose among equals.
        let best = |least: f32, score: &dyn Fn(Vec3) -> f32| {
            let better = |(most, best), point: &ContactPoint| {
                let score = score(point.anchor);
                if score > most { (score * 1.01, Some(*point)) } else { (most, best) }
            };
            all.iter().fold((least, None), better).1
        };
        let mut add = |point: ContactPoint| {
            patch.points[usize::from(patch.count)] = point;
            patch.count += 1;
            point.anchor
        };
        let a = add(first);
        let Some(b) = best(SAME_POINT * SAME_POINT, &|point| point.distance_squared(a)).map(&mut add) else {
            return patch;
        };
        let (across, least) = (normal.cross(b - a), SAME_POINT * a.distance(b));
        let Some(c) = best(least, &|point| across.dot(point - a).abs()).map(&mut add) else { return patch };
        let inward = if across.dot(c - a) > 0.0 { normal } else { -normal };
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (from, (to - from).cross(inward)));
        let outside = |point: Vec3| Vec3::from(sides.map(|(from, out)| out.dot(point - from))).max_element();
        best(least, &outside).map(add);
        patch
    }
}

/// The points of the first piece that face the second along `axis`. It makes `turn` against the second within the tick.
#[inline]
pub(super) fn touch(a: &Piece<'_>, b: &Piece<'_>, axis: &Axis, turn: Vec3, out: &mut Candidates) {
    let normal = axis.normal;
    (out.normal, out.len, out.merged) = (normal, 0, false);
    let (mut of_a, mut of_b) = (Polygon::EMPTY, Polygon::EMPTY);
    a.feature(-normal, &mut of_a);
    b.feature(normal, &mut of_b);
    let rounding = a.radius + b.radius;
    let line = <[Vec3; 2]>::try_from(of_a.corners()).ok().filter(|[p, q]| p.distance_squared(*q) > 0.0);
    let mut lowest = f32::MAX;
    let mut add = |on_a: Vec3, gap: f32| {
        // No point is nearer than the pieces are, though a face that is not quite flat may say so.
        let separation = crate::math::max(gap - rounding, axis.separation);
        lowest = min(lowest, separation);
        out.push(ContactPoint { anchor: on_a - normal * a.radius, separation });
    };
    let (facing_a, facing_b) = (-of_a.normal.dot(normal), of_b.normal.dot(normal));
    let gap = axis.separation + rounding;
    match (of_a.corners(), of_b.corners()) {
        (&[point], [origin, _, _, ..]) => {
            add(point, gap);
            // As a long ellipsoid tumbles, its lowest point runs along it faster than a tick can follow.
            for shoulder in a.shoulders(-normal).filter(|_| facing_b > 0.9) {
                of_a.set(Vec3::ZERO, [shoulder]);
                clip(&mut of_a, &of_b, normal, |at| add(at, (at - *origin).dot(of_b.normal) / facing_b));
            }
        }
        (&[point], _) if matches!(a.core, Core::Point) || of_b.corners().len() > 1 => add(point, gap),
        (_, &[point]) => add(point + normal * gap, gap),
        _ if facing_b > 0.1 && facing_b >= facing_a - 1e-3 => {
            let (origin, slope) = (of_b.corners()[0], of_b.normal / facing_b);
            clip(&mut of_a, &of_b, normal, |point| add(point, (point - origin).dot(slope)));
        }
        _ if facing_a > 0.1 => {
            let (origin, slope) = (of_a.corners()[0], of_a.normal / facing_a);
            clip(&mut of_b, &of_a, normal, |point| {
                let gap = (point - origin).dot(slope);
                add(point + normal * gap, gap);
            });
        }
        (&[p, q], &[r, s]) => alongside([p, q], [r, s], normal, &mut add),
        _ => {}
    }
    // A curved rim or a many-sided face is only approximated, and may have lost the point that matters most.
    if let Some(witness) = axis.witness.filter(|_| lowest > axis.separation + 5.0 * LEVEL) {
        let witness = line.map_or(witness, |[p, q]| {
            p.lerp(q, ((witness - p).dot(q - p) / p.distance_squared(q)).clamp(0.0, 1.0))
        });
        out.push(ContactPoint { anchor: witness - normal * a.radius, separation: axis.separation });
    }
    // An oval rocks on a face at a point that runs along it, and the solver holds a point for the whole tick. Taken
    // at the start, it would lag, and feed the rocking; so it is taken half-way.
    let (oval, side) = if facing_b > FLUSH { (a, -1.0) } else { (b, 1.0) };
    if (facing_a > FLUSH || facing_b > FLUSH) && !oval.is_polyhedron() {
        let run = oval.run(normal * side, (turn * (-0.5 * side)).clamp_length_max(FARTHEST_TURN));
        out.points[..out.len].iter_mut().for_each(|point| point.anchor += run);
    }
}

/// Cuts `subject` to the prism that `outline` sweeps along `direction`, and visits the corners that remain.
#[inline]
fn clip(subject: &mut Polygon, outline: &Polygon, direction: Vec3, visit: impl FnMut(Vec3)) {
    let corners = outline.corners();
    let [first, .., last] = *corners else { return };
    let winding = (corners[corners.len() / 2] - first).cross(last - first).dot(direction);
    let up = if winding < 0.0 { -direction } else { direction };
    let mut spare = Polygon::EMPTY;
    let (mut from, mut to, mut previous) = (subject, &mut spare, last);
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
fn cut(corners: &[Vec3], depth: impl Fn(Vec3) -> f32, out: &mut Polygon) -> bool {
    let Some(&last) = corners.last().filter(|_| corners.iter().any(|&corner| depth(corner) < 0.0)) else {
        return false;
    };
    out.set(Vec3::ZERO, []);
    let mut previous = (last, depth(last));
    for (at, &corner) in corners.iter().enumerate() {
        let here = depth(corner);
        let closes_segment = at == 0 && corners.len() == 2;
        if (here < 0.0) != (previous.1 < 0.0) && !closes_segment {
            // From the nearer end, which keeps the digits when the other is a far corner of the floor.
            let ((near, near_depth), (far, far_depth)) = if here.abs() < previous.1.abs() {
                ((corner, here), previous)
            } else {
                (previous, (corner, here))
            };
            out.push(near + (far - near) * (near_depth / (near_depth - far_depth)));
        }
        if here >= 0.0 {
            out.push(corner);
        }
        previous = (corner, here);
    }
    true
}

/// For segments that are nearly parallel: the ends of the stretch of the first that lies beside the second.
fn alongside([p, q]: [Vec3; 2], [r, s]: [Vec3; 2], normal: Vec3, mut add: impl FnMut(Vec3, f32)) {
    let (first, second) = (q - p, s - r);
    let length = second.length_squared();
    if first.cross(second).length_squared() >= ALONGSIDE * first.length_squared() * length {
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
