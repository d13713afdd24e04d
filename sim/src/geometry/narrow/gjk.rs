//! The distance between two convex cores, by the Gilbert–Johnson–Keerthi method.
//!
//! The simplex is in `f64`. A resting gap is a ten-thousandth of a metre beside a floor a hundred metres
//! wide, and in `f32` the direction across it would be noise.

use glam::DVec3;

use super::piece::Piece;
use crate::math::Vec3;

/// Curved shapes only approach their answer; flat ones reach it in a few rounds.
const MAX_ROUNDS: usize = 40;
/// How near the bounds on the distance must come, in metres. Larger: round things roll off level floors.
const TOLERANCE: f64 = 2e-7;
/// Cores that are nearer than this overlap, as far as a direction goes.
const TOUCHING: f64 = 1e-6;

/// The shortest way from one core to another that is apart from it.
pub(super) struct Gap {
    /// From the second to the first.
    pub direction: Vec3,
    /// The first's nearest point.
    pub witness: Vec3,
}

/// A point of the difference of the two cores, and the point of the first that made it.
#[derive(Clone, Copy, Default)]
struct Corner {
    difference: DVec3,
    first: DVec3,
}

/// The point of a simplex that is nearest the origin, and the corners that it lies among.
#[derive(Clone, Copy, Default)]
struct Nearest {
    point: Corner,
    corners: [Corner; 4],
    len: usize,
}

impl Nearest {
    fn blend(parts: &[(Corner, f64)]) -> Self {
        let mut nearest = Self { len: parts.len(), ..Self::default() };
        for (place, &(corner, weight)) in nearest.corners.iter_mut().zip(parts) {
            *place = corner;
            nearest.point.difference += corner.difference * weight;
            nearest.point.first += corner.first * weight;
        }
        nearest
    }

    fn square(&self) -> f64 {
        self.point.difference.length_squared()
    }

    fn nearer(self, other: Self) -> Self {
        if other.square() < self.square() { other } else { self }
    }

    fn on_segment(a: Corner, b: Corner) -> Self {
        let edge = b.difference - a.difference;
        let along = -a.difference.dot(edge) / edge.length_squared();
        if along >= 1.0 {
            Self::blend(&[(b, 1.0)])
        } else if along > 0.0 {
            Self::blend(&[(a, 1.0 - along), (b, along)])
        } else {
            Self::blend(&[(a, 1.0)])
        }
    }

    /// `new` is the corner just added, which any nearer point must involve.
    fn on_triangle(new: Corner, b: Corner, c: Corner) -> Self {
        let [p, q, r] = [new.difference, b.difference, c.difference];
        let normal = (q - p).cross(r - p);
        let areas = DVec3::new(q.cross(r).dot(normal), r.cross(p).dot(normal), p.cross(q).dot(normal));
        if areas.cmpgt(DVec3::ZERO).all() {
            let weights = areas / areas.element_sum();
            return Self::blend(&[(new, weights.x), (b, weights.y), (c, weights.z)]);
        }
        Self::on_segment(new, b).nearer(Self::on_segment(new, c))
    }

    /// With one more corner; `None` if the origin is then inside.
    fn with(&self, new: Corner) -> Option<Self> {
        let [b, c, d, _] = self.corners;
        match self.len {
            1 => Some(Self::on_segment(new, b)),
            2 => Some(Self::on_triangle(new, b, c)),
            _ => {
                let outside = |[u, v, opposite]: &[Corner; 3]| {
                    let normal = (u.difference - new.difference).cross(v.difference - new.difference);
                    normal.dot(new.difference) * normal.dot(opposite.difference - new.difference) >= 0.0
                };
                let faces = [[b, c, d], [c, d, b], [d, b, c]].into_iter().filter(outside);
                faces.map(|[u, v, _]| Self::on_triangle(new, u, v)).reduce(Self::nearer)
            }
        }
    }
}

/// The gap between two cores, starting from a guess at its direction; `None` if they overlap.
pub(super) fn gap(a: &Piece<'_>, b: &Piece<'_>, guess: Vec3) -> Option<Gap> {
    let corner = |direction: Vec3| {
        let first = a.support(-direction).as_dvec3();
        Corner { difference: first - b.support(direction).as_dvec3(), first }
    };
    let mut nearest = Nearest::blend(&[(corner(guess), 1.0)]);
    // The direction along which the two were found farthest apart, which the last one need not be.
    let mut best = (f64::MIN, guess);
    for _ in 0..MAX_ROUNDS {
        let distance = nearest.square().sqrt();
        if distance < TOUCHING {
            return None;
        }
        let direction = nearest.point.difference / distance;
        let new = corner(direction.as_vec3());
        let apart = new.difference.dot(direction);
        if apart > best.0 {
            best = (apart, direction.as_vec3());
        }
        if distance - best.0 < TOLERANCE {
            break;
        }
        let next = nearest.with(new)?;
        if next.square() >= nearest.square() {
            break;
        }
        nearest = next;
    }
    (best.0 > 0.0).then(|| Gap { direction: best.1, witness: nearest.point.first.as_vec3() })
}
