//! Distance, depth and time of impact between any two convex pieces, by the Gilbert–Johnson–Keerthi method.
//!
//! GJK finds the gap between the pieces' cores. Cores that overlap are pulled just apart along the best direction
//! that is known, and GJK is asked for the direction between them, which is never worse. That first direction is the
//! caller's when the overlap along it is shallow, as it is for a contact that lasts, and otherwise comes from an
//! expanding polytope (EPA). Every answer is thus a direction that really separates the two by the distance given.
//!
//! Between pieces with corners, a search can start from the [`Seed`] that the last one left.
//!
//! A sweep is Newton's method on the gap, which is convex in time: each step stops short of the impact.

use glam::DVec3;

use super::depth::least_reach;
use super::piece::Piece;
use super::simplex::{Seed, Simplex};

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
    pub seed: Seed,
}

/// How far apart two pieces must be along a direction to be of no interest.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub near: f64,
    /// Of the first against the second. What this closes of the gap is added, up to the `most`.
    pub travel: DVec3,
    pub most: f64,
}

impl Reach {
    pub const ALL: Self = Self::within(f64::MAX);

    const fn within(near: f64) -> Self {
        Self { near, travel: DVec3::ZERO, most: 0.0 }
    }

    #[inline]
    pub fn is_exceeded(&self, normal: DVec3, distance: f64) -> bool {
        let closing = -self.travel.dot(normal);
        distance > self.near && distance > self.near + if closing < self.most { closing } else { self.most }
    }
}

impl Piece<'_> {
    /// How this stands to `other`, whether or not they overlap.
    pub fn gap(&self, other: &Self) -> Gap {
        self.gap_from(other, self.center - other.center, &Reach::ALL)
    }

    /// Whether they share a point.
    pub fn touches(&self, other: &Self) -> bool {
        let rounding = self.radius + other.radius;
        let apart =
            self.core_gap(other, self.center - other.center, &Reach::within(0.0), &mut Simplex::default());
        apart.is_none_or(|gap| gap.distance <= rounding)
    }

    /// [`gap`](Self::gap), from a guess at its normal. Once they are seen to be out of reach, any direction that shows it
    /// will do.
    pub fn gap_from(&self, other: &Self, guess: DVec3, reach: &Reach) -> Gap {
        let gap = self.core_gap(other, guess, reach, &mut Simplex::default()).unwrap_or_else(|| {
            let (depth, normal) =
                least_reach(|direction| other.support(direction) - self.support(-direction));
            self.polish(other, normal, -depth, Seed::NONE)
        });
        self.with_rounding(other, gap)
    }

    /// [`gap`](Self::gap), for pieces that are `distance` apart along a unit `normal` which is nearly the best.
    pub fn gap_near(&self, other: &Self, normal: DVec3, distance: f64, seed: Seed) -> Gap {
        self.with_rounding(other, self.polish(other, normal, distance + self.radius + other.radius, seed))
    }

    /// [`gap_from`](Self::gap_from), from a seed. `None` if the cores overlap, unless that is between the same features
    /// still, and no deeper than `shallow`.
    #[inline]
    pub fn gap_again(&self, other: &Self, seed: &Seed, reach: &Reach, shallow: f64) -> Option<Gap> {
        let mut simplex = Simplex::default();
        self.grow(other, seed, &mut simplex);
        let (nearest, inward) = (simplex.nearest, self.middle() - other.middle() - simplex.nearest);
        let gap = if nearest.dot(inward) > PRECISION * PRECISION {
            self.core_gap(other, nearest, reach, &mut simplex)?
        } else {
            let normal = simplex.plane()?.try_normalize()?;
            let normal = if normal.dot(inward) < 0.0 { -normal } else { normal };
            let distance = (self.support(-normal) - other.support(normal)).dot(normal);
            let is_same = distance > nearest.dot(normal) - 10.0 * PRECISION && distance > -shallow;
            is_same.then(|| Gap { distance, normal, point: simplex.witness(), seed: *seed })?
        };
        Some(self.with_rounding(other, gap))
    }

    #[inline]
    fn grow(&self, other: &Self, seed: &Seed, simplex: &mut Simplex) {
        simplex.grow(seed, |[ours, theirs]| self.corner(ours).zip(other.corner(theirs)));
    }

    #[inline]
    fn with_rounding(&self, other: &Self, gap: Gap) -> Gap {
        Gap {
            distance: gap.distance - self.radius - other.radius,
            point: gap.point + gap.normal * other.radius,
            ..gap
        }
    }

    /// Goes on from `simplex`, or from the `guess` if that is empty. `None` if the cores touch.
    fn core_gap(&self, other: &Self, guess: DVec3, reach: &Reach, simplex: &mut Simplex) -> Option<Gap> {
        let (mut best, mut at_most) = ((f64::MIN, DVec3::Y), f64::MAX);
        for _ in 0..MOST_STEPS {
            let normal = if simplex.is_empty() {
                guess.normalize_or(DVec3::Y)
            } else {
                let length = simplex.nearest.length();
                if length <= PRECISION {
                    return None;
                } else if length >= at_most {
                    break;
                }
                at_most = length;
                simplex.nearest * (1.0 / length)
            };
            let (ours, theirs) = (self.farthest(-normal), other.farthest(normal));
            let distance = (ours.0 - theirs.0).dot(normal);
            let is_beyond =
                distance > 0.0 && reach.is_exceeded(normal, distance - self.radius - other.radius);
            if distance > best.0 || is_beyond {
                best = (distance, normal);
            }
            if at_most - best.0 <= PRECISION || is_beyond {
                break;
            }
            simplex.push(ours.0 - theirs.0, theirs.0, [ours.1, theirs.1]);
            if !simplex.reduce() {
                return None;
            }
        }
        let seed = if self.has_corners() && other.has_corners() { simplex.seed() } else { Seed::NONE };
        (best.0 > 0.0).then(|| Gap { distance: best.0, normal: best.1, point: simplex.witness(), seed })
    }

    /// Improves on a direction along which the cores are `distance` apart, to the best one nearby.
    fn polish(&self, other: &Self, normal: DVec3, distance: f64, seed: Seed) -> Gap {
        let mut best = Gap { distance, normal, point: self.center, seed };
        for _ in 0..DEPTH_STEPS {
            let pull = best.normal * if best.distance < PULL { PULL - best.distance } else { 0.0 };
            let pulled = self.moved(pull);
            let mut simplex = Simplex::default();
            pulled.grow(other, &best.seed, &mut simplex);
            let Some(apart) = pulled.core_gap(other, best.normal, &Reach::ALL, &mut simplex) else { break };
            let (distance, before) = (apart.distance - pull.dot(apart.normal), best.distance);
            best = if distance >= before {
                Gap { distance, ..apart }
            } else {
                Gap { point: apart.point, seed: apart.seed, ..best }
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
            gap = self.moved(delta * fraction).gap_from(other, gap.normal, &Reach::ALL);
        }
        Some((fraction, gap))
    }
}
