//! Distance, depth and time of impact between any two convex pieces.
//!
//! A piece is a sharp core and a radius around it. GJK finds the gap between the cores, in double precision:
//! in single precision a 200 m wall leaves no digits for a millimetre. When the cores overlap, a small
//! expanding polytope finds the way out. That is polished for curves by pulling the pieces apart along it and
//! asking GJK for the direction between them, which is never worse. Every answer is thus a direction that
//! really separates the two.
//!
//! A sweep is Newton's method on the gap, which is convex in time: each step stops short of the impact.

use glam::{DMat3, DVec3};

use super::depth::least_reach;
use super::{Convex, Form, Solid};
use crate::math::Vec3;

/// Metres. GJK stops when its bounds are this close. Larger: normals on curves wobble.
const PRECISION: f64 = 1e-7;
/// A sweep stops this far from the surface, in metres, where the gap still has a direction.
const STANDOFF: f64 = 1e-6;
/// Flat pieces need a handful of steps, and curved ones up to about 40.
const MOST_STEPS: usize = 64;
/// More: deep overlaps of curved pieces get a shorter way out, at the cost of one GJK each.
const DEPTH_STEPS: usize = 8;
/// How far apart, in metres, the depth search holds the pieces. Larger: it converges more slowly.
const PULL: f64 = 1e-3;

/// All that is within `radius` of a convex core.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece<'a> {
    core: Core<'a>,
    center: DVec3,
    radius: f64,
}

/// Relative to the piece's centre.
#[derive(Clone, Copy, Debug)]
enum Core<'a> {
    /// From minus this to plus this; a point if it is zero.
    Segment(DVec3),
    Triangle([DVec3; 3]),
    Box(DMat3),
    Convex(Form<'a>, DMat3),
}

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

impl<'a> Piece<'a> {
    /// `None` for a mesh.
    pub fn of(solid: &Solid<'a>) -> Option<Self> {
        let axes = |rotation: crate::math::Quat, scale: Vec3| {
            DMat3::from_quat(rotation.as_dquat()) * DMat3::from_diagonal(scale.as_dvec3())
        };
        let (core, center, radius) = match *solid {
            Solid::Sphere { center, radius } => (Core::Segment(DVec3::ZERO), center.as_dvec3(), radius),
            Solid::Capsule { a, b, radius } => {
                let (a, b) = (a.as_dvec3(), b.as_dvec3());
                (Core::Segment((b - a) * 0.5), (a + b) * 0.5, radius)
            }
            Solid::Box { center, rotation, half } => {
                (Core::Box(axes(rotation, half)), center.as_dvec3(), 0.0)
            }
            Solid::Convex(Convex { form, frame }) => {
                (Core::Convex(form, axes(frame.rotation, frame.scale)), frame.position.as_dvec3(), 0.0)
            }
            Solid::Mesh(_) => return None,
        };
        Some(Self { core, center, radius: radius.into() })
    }

    pub fn triangle(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        let center = (a + b + c) / 3.0;
        Self { core: Core::Triangle([a - center, b - center, c - center]), center, radius: 0.0 }
    }

    fn moved(&self, by: DVec3) -> Self {
        Self { center: self.center + by, ..*self }
    }

    /// A point of the core that is farthest along `direction`.
    fn support(&self, direction: DVec3) -> DVec3 {
        let side = |along: f64| if along < 0.0 { -1.0 } else { 1.0 };
        self.center
            + match self.core {
                Core::Segment(half) => half * side(half.dot(direction)),
                Core::Triangle(corners) => farthest(corners.into_iter(), direction),
                Core::Box(axes) => axes * (axes.transpose() * direction).map(side),
                Core::Convex(form, axes) => {
                    let local = axes.transpose() * direction;
                    axes * match form {
                        Form::Ball => local.normalize_or_zero(),
                        Form::Capsule { reach } => {
                            local.normalize_or_zero() + DVec3::Y * (f64::from(reach) * side(local.y))
                        }
                        Form::Cylinder => local.with_y(0.0).normalize_or_zero().with_y(side(local.y)),
                        Form::Hull(hull) => farthest(hull.mesh.points().iter().map(|p| p.as_dvec3()), local),
                    }
                }
            }
    }

    /// How this stands to `other`, whether or not they overlap.
    pub fn gap(&self, other: &Self) -> Gap {
        self.gap_from(other, self.center - other.center)
    }

    /// Whether they share a point.
    pub fn touches(&self, other: &Self) -> bool {
        let apart = self.core_gap(other, self.center - other.center);
        apart.is_none_or(|gap| gap.distance <= self.radius + other.radius)
    }

    fn gap_from(&self, other: &Self, guess: DVec3) -> Gap {
        let Gap { distance, normal, point } =
            self.core_gap(other, guess).unwrap_or_else(|| self.core_depth(other));
        Gap { distance: distance - self.radius - other.radius, normal, point: point + normal * other.radius }
    }

    /// `None` if the cores touch.
    fn core_gap(&self, other: &Self, guess: DVec3) -> Option<Gap> {
        let mut simplex = Simplex::default();
        let mut best = Gap { distance: f64::MIN, normal: DVec3::Y, point: other.center };
        let (mut normal, mut at_most) = (guess.normalize_or(DVec3::Y), f64::MAX);
        for _ in 0..MOST_STEPS {
            let theirs = other.support(normal);
            let difference = self.support(-normal) - theirs;
            if difference.dot(normal) > best.distance {
                (best.distance, best.normal) = (difference.dot(normal), normal);
            }
            if at_most - best.distance <= PRECISION {
                break;
            }
            let (nearest, point) = simplex.add(difference, theirs)?;
            let length = nearest.length();
            if length <= PRECISION {
                return None;
            } else if length >= at_most {
                break;
            }
            (normal, at_most, best.point) = (nearest / length, length, point);
        }
        (best.distance > 0.0).then_some(best)
    }

    fn core_depth(&self, other: &Self) -> Gap {
        let (depth, normal) = least_reach(|direction| other.support(direction) - self.support(-direction));
        let mut best = Gap { distance: -depth, normal, point: self.center };
        for _ in 0..DEPTH_STEPS {
            let pull = best.normal * (PULL - best.distance);
            let Some(apart) = self.moved(pull).core_gap(other, best.normal) else { break };
            let distance = apart.distance - pull.dot(apart.normal);
            best.point = apart.point;
            if distance <= best.distance + PRECISION {
                break;
            }
            best = Gap { distance, ..apart };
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
            gap = self.moved(delta * fraction).gap_from(other, gap.normal);
        }
        Some((fraction, gap))
    }
}

fn farthest(points: impl Iterator<Item = DVec3>, direction: DVec3) -> DVec3 {
    let reaches = points.map(|point| (point.dot(direction), point));
    reaches.fold((f64::MIN, DVec3::ZERO), |best, next| if next.0 > best.0 { next } else { best }).1
}

/// Up to four differences between a point of one core and a point of the other.
#[derive(Default)]
struct Simplex {
    differences: [DVec3; 4],
    theirs: [DVec3; 4],
    len: usize,
}

impl Simplex {
    /// Adds a corner, and drops those that the point nearest the origin doesn't need. Returns that point and its
    /// witness on the other core, or `None` if the origin is enclosed.
    fn add(&mut self, difference: DVec3, theirs: DVec3) -> Option<(DVec3, DVec3)> {
        (self.differences[self.len], self.theirs[self.len]) = (difference, theirs);
        let [a, b, c, _] = self.differences;
        let weights = match self.len {
            0 => [1.0, 0.0, 0.0, 0.0],
            1 => {
                let along = nearest_on_segment(a, b);
                [1.0 - along, along, 0.0, 0.0]
            }
            2 => {
                let [a, b, c] = nearest_on_triangle([a, b, c]);
                [a, b, c, 0.0]
            }
            _ => nearest_on_tetrahedron(self.differences)?,
        };
        let (mut nearest, mut witness) = (DVec3::ZERO, DVec3::ZERO);
        self.len = 0;
        for (at, weight) in weights.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0) {
            nearest += self.differences[at] * weight;
            witness += self.theirs[at] * weight;
            (self.differences[self.len], self.theirs[self.len]) = (self.differences[at], self.theirs[at]);
            self.len += 1;
        }
        // The weighted sum cancels badly near the origin, where its direction matters most. A plane does not.
        let [a, b, c, _] = self.differences;
        if let (3, Some(normal)) = (self.len, (b - a).cross(c - a).try_normalize()) {
            nearest = normal * normal.dot(a);
        }
        Some((nearest, witness))
    }
}

/// How far along from `a` to `b` the point nearest the origin is.
pub(super) fn nearest_on_segment(a: DVec3, b: DVec3) -> f64 {
    let (along, span) = (a.dot(a - b), a.distance_squared(b));
    if along <= 0.0 {
        0.0
    } else if along >= span {
        1.0
    } else {
        along / span
    }
}

/// The weights of the corners at the point nearest the origin. The triangle may have no area.
pub(super) fn nearest_on_triangle(corners: [DVec3; 3]) -> [f64; 3] {
    let [a, b, c] = corners;
    let normal = (b - a).cross(c - a);
    let areas = [(b, c), (c, a), (a, b)].map(|(from, to)| from.cross(to - from).dot(normal));
    if areas.iter().all(|&area| area > 0.0) {
        return areas.map(|area| area / (areas[0] + areas[1] + areas[2]));
    }
    let (mut least, mut best) = (f64::MAX, [1.0, 0.0, 0.0]);
    for from in 0..3 {
        let to = (from + 1) % 3;
        let along = nearest_on_segment(corners[from], corners[to]);
        let distance = corners[from].lerp(corners[to], along).length_squared();
        if distance < least {
            (least, best) = (distance, [0.0; 3]);
            (best[from], best[to]) = (1.0 - along, along);
        }
    }
    best
}

/// As [`nearest_on_triangle`], among the faces that hold the newest corner; `None` if the origin is inside.
fn nearest_on_tetrahedron(corners: [DVec3; 4]) -> Option<[f64; 4]> {
    let [a, b, c, d] = corners;
    let volume = |a: DVec3, b: DVec3, c: DVec3| a.dot((b - a).cross(c - a));
    let volumes = [volume(b, c, d), volume(c, a, d), volume(a, b, d), volume(b, a, c)];
    if volumes.iter().all(|&volume| volume > 0.0) || volumes.iter().all(|&volume| volume < 0.0) {
        return None;
    }
    let (mut least, mut best) = (f64::MAX, [0.0, 0.0, 0.0, 1.0]);
    for (first, second) in [(0, 1), (1, 2), (2, 0)] {
        let [u, v, w] = nearest_on_triangle([corners[first], corners[second], d]);
        let distance = (corners[first] * u + corners[second] * v + d * w).length_squared();
        if distance < least {
            (least, best) = (distance, [0.0, 0.0, 0.0, w]);
            (best[first], best[second]) = (u, v);
        }
    }
    Some(best)
}
