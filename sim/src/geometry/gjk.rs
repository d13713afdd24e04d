//! Distance, depth and time of impact between any two convex pieces, by the Gilbert–Johnson–Keerthi method.
//!
//! GJK finds the gap between the pieces' cores. Cores that overlap are pulled just apart along the best direction
//! that is known, and GJK is asked for the direction between them, which is never worse. That first direction is the
//! caller's when the overlap along it is shallow, as it is for a contact that lasts, and otherwise comes from an
//! expanding polytope (EPA). Every answer is thus a direction that really separates the two by the distance given.
//!
//! A sweep is Newton's method on the gap, which is convex in time: each step stops short of the impact.

use glam::DVec3;

use super::depth::least_reach;
use super::piece::Piece;
use super::simplex::Simplex;

/// Metres. GJK stops when its bounds are this close. Larger: normals on curves wobble.
const PRECISION: f64 = 1e-7;
/// A sweep stops this far from the surface, in metres, where the gap still has a direction.
const STANDOFF: f64 = 1e-6;
/// Flat pieces need a handful of steps, and curved ones up to about 40.
const MOST_STEPS: usize = 64;
/// More: deep overlaps of curved pieces get a shorter way out, at the cost of one GJK each.
const DEPTH_STEPS: usize = 8;
/// How far apart, in metres, the depth search holds the pieces. Larger: it converges more slowly.
const PULL: f64 = 2e-4;

/// How one piece stands to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    /// Negative when they overlap.
    pub distance: f64,
    /// From the other piece towards this one.
    pub normal: DVec3,
    /// On the other piece.
    pub point: DVec3,
}

impl Piece<'_> {
    /// How this stands to `other`, whether or not they overlap.
    pub fn gap(&self, other: &Self) -> Gap {
        self.gap_from(other, self.center - other.center, f64::MAX)
    }

    /// Whether they share a point.
    pub fn touches(&self, other: &Self) -> bool {
        let rounding = self.radius + other.radius;
        let apart = self.core_gap(other, self.center - other.center, rounding, &mut Simplex::default());
        apart.is_none_or(|gap| gap.distance <= rounding)
    }

    /// [`gap`](Self::gap), from a guess at its normal. Once they are seen to be over `reach` apart, any direction that
    /// shows it will do.
    pub fn gap_from(&self, other: &Self, guess: DVec3, reach: f64) -> Gap {
        let apart = self.core_gap(other, guess, reach + self.radius + other.radius, &mut Simplex::default());
        let gap = apart.unwrap_or_else(|| {
            let (depth, normal) =
                least_reach(|direction| other.support(direction) - self.support(-direction));
            self.polish(other, normal, -depth)
        });
        self.with_rounding(other, gap)
    }

    /// [`gap`](Self::gap), for pieces that are `distance` apart along a unit `normal` which is nearly the best.
    pub fn gap_near(&self, other: &Self, normal: DVec3, distance: f64) -> Gap {
        self.with_rounding(other, self.polish(other, normal, distance + self.radius + other.radius))
    }

    #[inline]
    fn with_rounding(&self, other: &Self, Gap { distance, normal, point }: Gap) -> Gap {
        Gap { distance: distance - self.radius - other.radius, normal, point: point + normal * other.radius }
    }

    /// `None` if the cores touch.
    #[inline]
    fn core_gap(&self, other: &Self, guess: DVec3, reach: f64, simplex: &mut Simplex) -> Option<Gap> {
        let mut best = Gap { distance: f64::MIN, normal: DVec3::Y, point: other.center };
        let (mut normal, mut at_most) = (guess.normalize_or(DVec3::Y), f64::MAX);
        for _ in 0..MOST_STEPS {
            let theirs = other.support(normal);
            let difference = self.support(-normal) - theirs;
            if difference.dot(normal) > best.distance {
                (best.distance, best.normal) = (difference.dot(normal), normal);
            }
            if at_most - best.distance <= PRECISION || best.distance > reach {
                break;
            }
            let nearest = simplex.add(difference, theirs)?;
            let length = nearest.length();
            if length <= PRECISION {
                return None;
            } else if length >= at_most {
                break;
            }
            (normal, at_most) = (nearest * (1.0 / length), length);
        }
        best.point = simplex.witness();
        (best.distance > 0.0).then_some(best)
    }

    /// Improves on a direction along which the cores are `distance` apart, to the best one nearby.
    fn polish(&self, other: &Self, normal: DVec3, distance: f64) -> Gap {
        let mut best = Gap { distance, normal, point: self.center };
        for _ in 0..DEPTH_STEPS {
            let pull = best.normal * if best.distance < PULL { PULL - best.distance } else { 0.0 };
            let mut simplex = Simplex::default();
            let Some(apart) = self.moved(pull).core_gap(other, best.normal, f64::MAX, &mut simplex) else {
                break;
            };
            let (distance, before) = (apart.distance - pull.dot(apart.normal), best.distance);
            best = if distance >= before {
                Gap { distance, ..apart }
            } else {
                Gap { point: apart.point, ..best }
            };
            let is_face = self.is_polyhedron() && other.is_polyhedron() && simplex.is_over_face(pull);
            if distance <= before + PRECISION || pull == DVec3::ZERO || is_face {
                break;
            }
        }
        best
    }

    /// When this, moving by `delta`, first closes on `other`, if that is no later than `limit`.
    pub fn sweep(&self, other: &Self, delta: DVec3, limit: f64) -> Option<(f64, Gap)> {
        let (mut fraction, mut gap) = (0.0, self.gap(other));
        for _ in 0..MOST_STEPS {
            if gap.distance <= 2.0 * STANDOFF {
                return (fraction > 0.0 || super::sweep::closes(delta, gap.normal))
                    .then_some((fraction, gap));
            }
            let speed = -gap.normal.dot(delta);
            if gap.distance - STANDOFF > speed * (limit - fraction) {
                return None;
            }
            fraction += (gap.distance - STANDOFF) / speed;
            gap = self.moved(delta * fraction).gap_from(other, gap.normal, f64::MAX);
        }
        Some((fraction, gap))
    }
}
