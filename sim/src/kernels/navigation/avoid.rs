//! Keeping out of the way.
//!
//! What moves is avoided by optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha): each
//! neighbour rules out a half-plane of velocities, and the walker takes the allowed one nearest to its wish. That
//! alone stops dead before what stands still, so the wish is first turned to pass such things on one side.

use std::f32::consts::PI;

use smallvec::SmallVec;

use crate::math::{Vec2, asin, max, min};

/// Something round, as seen from above.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Disc {
    pub at: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

/// The velocities `v` with `v · normal ≥ offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfPlane {
    pub normal: Vec2,
    pub offset: f32,
}

impl HalfPlane {
    /// What keeps `me` off `other` for `horizon` seconds, if it does its `share` of the avoiding. An overlap is
    /// undone within `recovery` seconds. `None` for two on one spot.
    pub fn avoiding(me: &Disc, other: &Disc, share: f32, horizon: f32, recovery: f32) -> Option<Self> {
        let (apart, closing, radii) =
            (other.at - me.at, me.velocity - other.velocity, me.radius + other.radius);
        let (squared, outside) = (apart.length_squared(), apart.length_squared() - radii * radii);
        // The velocities that collide are a cone with a round tip. This is from the centre of that tip.
        let from_tip = closing - apart / horizon;
        let toward = from_tip.dot(apart);
        let (normal, least) = if outside <= 0.0 {
            let normal = -apart.try_normalize()?;
            (normal, (radii - squared.sqrt()) / recovery)
        } else if toward < 0.0 && toward * toward > radii * radii * from_tip.length_squared() {
            let normal = from_tip.try_normalize()?;
            (normal, (apart.dot(normal) + radii) / horizon)
        } else {
            let side = if apart.perp_dot(from_tip) >= 0.0 { 1.0 } else { -1.0 };
            let leg = (apart * outside.sqrt() + apart.perp() * (side * radii)) / squared;
            (leg.perp() * side, 0.0)
        };
        Some(Self { normal, offset: me.velocity.dot(normal) + (least - closing.dot(normal)) * share })
    }

    #[inline]
    pub fn allows(&self, velocity: Vec2) -> bool {
        velocity.dot(self.normal) >= self.offset - 1e-5
    }
}

/// The velocity nearest to `wish`, and no faster than `speed`, that the planes allow. They come in order of
/// importance, and one that cannot be met along with those before it is met as nearly as it can be.
pub(crate) fn nearest_allowed(wish: Vec2, speed: f32, planes: &mut [HalfPlane]) -> Vec2 {
    let mut velocity = wish;
    for at in 0..planes.len() {
        let (earlier, plane) = (&planes[..at], planes[at]);
        if plane.allows(velocity) {
            continue;
        }
        let reached = velocity.dot(plane.normal);
        let eased = [1.0, 0.5, 0.25]
            .map(|share| HalfPlane { offset: reached + (plane.offset - reached) * share, ..plane });
        velocity =
            eased.iter().find_map(|plane| nearest_along(plane, wish, speed, earlier)).unwrap_or(velocity);
        planes[at].offset = min(plane.offset, velocity.dot(plane.normal));
    }
    velocity
}

/// The same, on the boundary of one plane.
fn nearest_along(plane: &HalfPlane, wish: Vec2, speed: f32, others: &[HalfPlane]) -> Option<Vec2> {
    let (origin, direction) = (plane.normal * plane.offset, plane.normal.perp());
    let mut high = Some(speed * speed - plane.offset * plane.offset).filter(|&it| it >= 0.0)?.sqrt();
    let mut low = -high;
    for other in others {
        let (rate, lack) = (direction.dot(other.normal), other.offset - origin.dot(other.normal));
        match rate {
            1e-6.. => low = max(low, lack / rate),
            ..=-1e-6 => high = min(high, lack / rate),
            _ if lack > 1e-5 => return None,
            _ => {}
        }
    }
    (low <= high).then(|| origin + direction * wish.dot(direction).clamp(low, high))
}

/// Something that stands still: all that is within `radius` of a convex figure's corners, or between them.
#[derive(Clone, Debug)]
pub(crate) struct Obstacle {
    pub corners: SmallVec<[Vec2; 8]>,
    pub radius: f32,
}

impl Obstacle {
    /// The headings that run into it, as angles left of `heading`, and how far away its two sides are.
    fn shadow(&self, from: Vec2, heading: Vec2) -> [(f32, f32); 2] {
        let middle = self.corners.iter().sum::<Vec2>() / self.corners.len() as f32 - from;
        let angle = |base: Vec2, to: Vec2| crate::math::atan2(base.perp_dot(to), base.dot(to));
        let bearing = angle(heading, middle);
        self.corners.iter().fold([(f32::MAX, 0.0), (f32::MIN, 0.0)], |[low, high], &corner| {
            let distance = corner.distance(from);
            let (at, half) =
                (bearing + angle(middle, corner - from), asin(min(self.radius / max(distance, 1e-6), 1.0)));
            [
                if at - half < low.0 { (at - half, distance) } else { low },
                if at + half > high.0 { (at + half, distance) } else { high },
            ]
        })
    }

    /// Whether any of it may be within `reach` of a point.
    pub fn is_within(&self, point: Vec2, reach: f32) -> bool {
        let (low, high) =
            self.corners.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        point.distance(point.max(low).min(high)) < reach + self.radius
    }

    /// Whether the walk from `from`, for `length` along `heading`, runs into it.
    pub fn blocks(&self, from: Vec2, heading: Vec2, length: f32) -> bool {
        let local = |corner: &Vec2| Vec2::new(heading.dot(*corner - from), heading.perp_dot(*corner - from));
        let meets = |(a, b): (Vec2, Vec2)| {
            // The point of the side that is nearest to the line of the walk.
            let share =
                if (a.y < 0.0) != (b.y < 0.0) { a.y / (a.y - b.y) } else { f32::from(b.y.abs() < a.y.abs()) };
            let point = a + (b - a) * share;
            point.x > 0.0 && Vec2::new(max(point.x - length, 0.0), point.y).length() < self.radius
        };
        let pairs = (0..self.corners.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
        pairs.map(|(a, b)| (local(&self.corners[a]), local(&self.corners[b]))).any(meets)
    }
}

/// The nearest ways past the obstacles, on the right and on the left: each an angle left of `heading`, and how far
/// along it the last obstacle is. `None` for a side that would take more than a half turn.
pub(crate) fn detours(from: Vec2, heading: Vec2, obstacles: &[Obstacle]) -> [Option<(f32, f32)>; 2] {
    let shadows: SmallVec<[_; 16]> = obstacles.iter().map(|it| it.shadow(from, heading)).collect();
    [0, 1].map(|side| {
        let mut way = (0.0, 0.0);
        // Each shadow can turn the way only once.
        for _ in 0..shadows.len() {
            way =
                shadows.iter().find(|[low, high]| low.0 < way.0 && way.0 < high.0).map_or(way, |it| it[side]);
        }
        (way.0.abs() < PI).then_some(way)
    })
}
