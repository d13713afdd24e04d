//! How a collider got to where it is within the tick, for what must not miss it on the way.
//!
//! A way with no turn in it is one straight sweep. One that turns is followed in short steps, as one of the two saw it, so
//! that this one stays where it ended and the other does all the moving.

use super::{Proxy, Role};
use crate::geometry::{Geometry, Impact};
use crate::kernels::dynamics::turned;
use crate::math::{Quat, Vec3, max, min, sin};
use crate::{Aabb, Parent, Shape, Transform, World};

/// A turn that moves no point farther than this is left out, in metres. It is also the most that one step skips.
const SLIGHT: f32 = 0.02;
/// The most that a step turns, in radians. Larger: its straight sweep cuts the corner.
const STEP: f32 = 0.04;
const MOST_STEPS: f32 = 96.0;

/// A collider's way through the tick.
#[derive(Clone, Copy)]
pub(crate) struct Passage<'a> {
    /// As it ended.
    pub proxy: &'a Proxy,
    /// Of its position.
    pub travel: Vec3,
    /// An axis scaled by an angle; zero if it is slight.
    turn: Vec3,
    /// The farthest that this takes any point from the straight way.
    pub swing: f32,
    /// Whether its position goes round with the turn, as that of something on a parent does.
    arcs: bool,
}

/// The square of how far from its position it reaches, as far as turning shows that.
#[inline]
fn reach_squared(proxy: &Proxy) -> f32 {
    let Transform { position, scale, .. } = proxy.transform;
    if matches!(proxy.collider.shape, Shape::Sphere { .. }) && scale == Vec3::splat(scale.x) {
        return 0.0;
    }
    (proxy.aabb.min - position).abs().max((proxy.aabb.max - position).abs()).length_squared()
}

/// The ends of the steps that cover so many of them, as shares of the whole.
fn steps(count: f32) -> impl Iterator<Item = f32> {
    let count = min(max(count.ceil(), 1.0), MOST_STEPS);
    (1..=count as u32).map(move |step| step as f32 / count)
}

impl<'a> Passage<'a> {
    #[inline(always)]
    pub fn new(world: &World, proxy: &'a Proxy, travel: Vec3, turn: Vec3) -> Self {
        let straight = Self { proxy, travel, turn: Vec3::ZERO, swing: 0.0, arcs: false };
        let is_slight = || turn.length_squared() * reach_squared(proxy) <= SLIGHT * SLIGHT;
        if turn == Vec3::ZERO || proxy.role != Role::Kinematic && is_slight() {
            return straight;
        }
        let (angle, arcs) = (turn.length(), proxy.role == Role::Kinematic && world.has::<Parent>(proxy.id));
        let swing =
            min(angle, 2.0) * (reach_squared(proxy).sqrt() + if arcs { 0.25 * travel.length() } else { 0.0 });
        if swing > SLIGHT { Self { turn, swing, arcs, ..straight } } else { straight }
    }

    /// The same for a body whose `travel` is that of its centre of mass.
    pub fn about(self, center: Vec3) -> Self {
        let arm = self.proxy.transform.position - center;
        Self { travel: self.travel + arm - turned(Quat::IDENTITY, -self.turn) * arm, ..self }
    }

    #[inline]
    pub fn turns(&self) -> bool {
        self.swing > 0.0
    }

    /// Holds all that it passed through.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        self.proxy.aabb.swept(-self.travel).grown(self.swing)
    }

    /// Its pose after this share of the tick.
    fn at(&self, time: f32) -> Transform {
        let (end, left) = (self.proxy.transform, 1.0 - time);
        let mut way = self.travel * left;
        if self.arcs {
            let (axis, angle) = self.turn.normalize_and_length();
            let across = self.travel.reject_from_normalized(axis);
            let chord = turned(Quat::IDENTITY, self.turn * (0.5 * time)) * across;
            way += chord * (sin(0.5 * angle * left) / sin(0.5 * angle)) - across * left;
        }
        Transform { position: end.position - way, rotation: turned(end.rotation, self.turn * -left), ..end }
    }

    /// Where a pose of that time would be if it were carried along with this to the end of the tick.
    fn carries(&self, pose: Transform, time: f32) -> Transform {
        let (then, turn) = (self.at(time).position, turned(Quat::IDENTITY, self.turn * (1.0 - time)));
        let position = self.proxy.transform.position + turn * (pose.position - then);
        Transform { position, rotation: turn * pose.rotation, ..pose }
    }

    /// Where a ball that goes from `origin` by `delta` in the tick first meets it, on its pose at the end; and the ball's way
    /// over a whole tick, as it saw that then.
    #[inline]
    pub fn meets_ball(
        &self,
        geometry: &Geometry,
        (origin, delta): (Vec3, Vec3),
        radius: f32,
    ) -> Option<(Impact, Vec3)> {
        let (solid, way) = (self.proxy.solid(geometry), delta - self.travel);
        if !self.turns() {
            return solid.sweep_sphere(origin + self.travel, way, radius).map(|impact| (impact, way));
        }
        // Only the part of the tick for which the ball is in reach is stepped through.
        let (start, far) = (origin + self.travel - self.proxy.aabb.center(), self.swing + radius);
        let (far, square) = (far + 0.5 * self.proxy.aabb.size().length(), max(way.length_squared(), 1e-12));
        let nearest = -start.dot(way) / square;
        let half = (max(far * far - (start + way * nearest).length_squared(), 0.0) / square).sqrt();
        let (first, last) = (max(nearest - half, 0.0), min(nearest + half, 1.0));
        if first >= last {
            return None;
        }
        let seen = |time: f32| (time, self.carries(Transform::at(origin + delta * time), time).position);
        let mut before = seen(first);
        steps(self.turn.length() * (last - first) / STEP).find_map(|share| {
            let (end, to) = seen(first + (last - first) * share);
            let (time, from) = std::mem::replace(&mut before, (end, to));
            let impact = solid.sweep_sphere(from, to - from, radius).filter(|_| end > time)?;
            let fraction = time + (end - time) * impact.fraction;
            Some((Impact { fraction, ..impact }, (to - from) / (end - time)))
        })
    }

    /// Whether the two met on their ways.
    #[inline]
    pub fn meets(&self, geometry: &Geometry, other: &Self) -> bool {
        if !self.turns() && !other.turns() {
            let way = other.travel - self.travel;
            let moved = || other.proxy.solid(geometry).moved(-way);
            return way != Vec3::ZERO && moved().sweep(&self.proxy.solid(geometry), way).is_some();
        }
        // A step sweeps without turning, which is truer of the smaller.
        let (held, moving) = if reach_squared(self.proxy).sqrt() < reach_squared(other.proxy).sqrt() {
            (other, self)
        } else {
            (self, other)
        };
        let (solid, angle) = (held.proxy.solid(geometry), self.turn.length() + other.turn.length());
        let seen = |time: f32| held.carries(moving.at(time), time);
        let mut before = seen(0.0).position;
        steps(angle * max(1.0 / STEP, reach_squared(moving.proxy).sqrt() / SLIGHT)).map(seen).any(|pose| {
            let way = pose.position - std::mem::replace(&mut before, pose.position);
            let placed = geometry.place(moving.proxy.collider.shape, &pose);
            placed.aabb().swept(-way).overlaps(&held.proxy.aabb)
                && (placed.overlaps(&solid)
                    || way != Vec3::ZERO && placed.moved(-way).sweep(&solid, way).is_some())
        })
    }
}
