//! Manifolds, and how many points that share a normal are reduced to them.

use serde::{Deserialize, Serialize};

use crate::math::{Vec3, min};

/// Four points span any flat patch well enough to hold a body still.
pub(crate) const MAX_POINTS: usize = 4;
/// Points nearer each other than this are one, in metres. Smaller: a seam doubles the point under a ball.
const SAME_POINT: f32 = 5e-4;
/// How much lower a point must be to count as lower, in metres. Smaller: rounding picks different points
/// under a resting face at every tick.
const LEVEL: f32 = 1e-4;
/// The depth that a point is credited with for each metre from the body's centre, or from the points already chosen.
const OUTER_LEAD: f32 = 0.004;
/// A point that is this much lower than all but the deepest of an outline is the next to be met, in metres. Smaller: more
/// manifolds under a face that lies flat. Larger: what rocks sinks in on it, and is kept rocking by being pushed out.
const NEXT: f32 = 1e-3;

/// One point of a [`Manifold`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct ContactPoint {
    /// From the body's centre of mass to its surface, along the world's axes.
    pub anchor: Vec3,
    /// The gap along the normal, in metres; negative in overlap.
    pub separation: f32,
}

/// Up to four points that share a normal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Manifold {
    /// What the caller named the pair.
    pub pair: u32,
    /// From the other solid to the body.
    pub normal: Vec3,
    /// From the other's pivot to the body's, when they touch.
    pub offset: Vec3,
    /// The share of the tick after which they touch, if nothing stops them first.
    pub time: f32,
    /// Of each that is a compound, the part that is nearest.
    pub parts: [Option<u16>; 2],
    /// How far the two may move against each other before a curve has taken the points or the normal elsewhere, in metres.
    pub lasting: f32,
    /// Whether the normal is that of a face of the other solid.
    pub on_face: bool,
    pub points: [ContactPoint; MAX_POINTS],
    pub count: u8,
}

impl Manifold {
    #[inline]
    pub fn points(&self) -> &[ContactPoint] {
        &self.points[..usize::from(self.count)]
    }

    #[inline]
    fn push(&mut self, point: ContactPoint) -> Vec3 {
        self.points[usize::from(self.count)] = point;
        self.count += 1;
        point.anchor
    }

    /// Takes the outline of `all`: the deepest point, the one farthest from it, and the farthest to each side of the
    /// line between them. Where both of those are on one side, the fourth is the one that adds most to the triangle.
    #[inline]
    pub(super) fn outline(&mut self, all: &[ContactPoint]) {
        let normal = self.normal;
        // Under a level face, it is a corner that counts as deepest, and not some point on a seam.
        let depth = |point: &ContactPoint| (OUTER_LEAD * point.anchor.length() - point.separation, *point);
        let deeper = |best: (f32, _), next: (f32, _)| if next.0 > best.0 + 0.1 * LEVEL { next } else { best };
        let Some((_, first)) = all.iter().map(depth).reduce(deeper) else { return };
        let a = self.push(first);
        let Some(b) = best(all, SAME_POINT * SAME_POINT, |point| point.distance_squared(a)) else { return };
        let b = self.push(b);
        let (across, least) = (normal.cross(b - a), SAME_POINT * a.distance(b));
        let Some(c) = best(all, least, |point| across.dot(point - a).abs()) else { return };
        let c = self.push(c);
        let inward = if across.dot(c - a) > 0.0 { normal } else { -normal };
        let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (from, (to - from).cross(inward)));
        let outside = |point: Vec3| Vec3::from(sides.map(|(from, out)| out.dot(point - from))).max_element();
        best(all, least, outside).map(|d| self.push(d));
    }

    /// Whether a flat contact has left out of its outline a point that it would rock onto before any other.
    #[inline]
    pub(super) fn is_next(&self, point: &ContactPoint) -> bool {
        let [deepest, rest @ ..] = &self.points;
        (usize::from(self.count), self.lasting) == (MAX_POINTS, f32::MAX)
            && rest.iter().all(|it| it.separation > point.separation + NEXT)
            && point.anchor != deepest.anchor
    }

    /// Those of `all` that stand out from the slope that this outline spans, as a manifold of their own. An outline
    /// is enough on a plane, but on a mesh or on several parts a body may rest on any ridge within it, and would drop
    /// each time that the ridge was left out. So too for the corners that a tilted face would rock onto first.
    pub(super) fn ridges(&self, all: &[ContactPoint]) -> Option<Self> {
        let [a, b, c, d] = self.points;
        let (first, normal) = (b.anchor - a.anchor, self.normal);
        // One of three points, and the gradient of the gap over their plane.
        let plane = |a: ContactPoint, b: ContactPoint, c: ContactPoint| {
            let (first, second) = (b.anchor - a.anchor, c.anchor - a.anchor);
            let (rise, climb) = (b.separation - a.separation, c.separation - a.separation);
            (a, (second.cross(normal) * rise + normal.cross(first) * climb) / first.cross(second).dot(normal))
        };
        let planes = match self.count {
            0 | 1 => return None,
            2 => [plane(a, b, ContactPoint { anchor: a.anchor + normal.cross(first), ..a }); 2],
            3 => [plane(a, b, c); 2],
            // The fourth need not be in the plane of the rest, and has its own with the side that it is beyond.
            _ => {
                let up = normal * first.cross(c.anchor - a.anchor).dot(normal);
                let beyond = |(p, q): (ContactPoint, ContactPoint)| {
                    (q.anchor - p.anchor).cross(up).dot(d.anchor - p.anchor)
                };
                let (p, q) = [(b, c), (c, a)]
                    .into_iter()
                    .fold((a, b), |best, side| if beyond(side) > beyond(best) { side } else { best });
                [plane(a, b, c), plane(p, q, d)]
            }
        };
        let stands_out = |point: &&ContactPoint| {
            let is_over = |(on, slope): &(ContactPoint, Vec3)| {
                on.separation + slope.dot(point.anchor - on.anchor) > point.separation + LEVEL
            };
            planes.iter().any(is_over) || self.is_next(point)
        };
        let mut ridges = Self { count: 0, ..*self };
        for _ in 0..MAX_POINTS {
            let rank = |point: &ContactPoint| {
                let lower = self.points().iter().chain(ridges.points());
                let lower = lower.filter(|it| it.separation < point.separation + LEVEL);
                let room = lower.fold(first.length(), |room, it| min(room, it.anchor.distance(point.anchor)));
                (room > SAME_POINT).then_some((point.separation - OUTER_LEAD * room, *point))
            };
            let ranked = all.iter().filter(stands_out).filter_map(rank);
            let Some((_, ridge)) = ranked.min_by(|p, q| p.0.total_cmp(&q.0)) else { break };
            ridges.push(ridge);
        }
        (ridges.count > 0).then_some(ridges)
    }
}

/// The point with the highest score over `least`. A later one must win by a little, so that rounding does not choose
/// among equals.
#[inline]
fn best(all: &[ContactPoint], least: f32, score: impl Fn(Vec3) -> f32) -> Option<ContactPoint> {
    let better = |(most, best), point: &ContactPoint| {
        let score = score(point.anchor);
        if score > most { (score * 1.01, Some(*point)) } else { (most, best) }
    };
    all.iter().fold((least, None), better).1
}
