//! Keeps joints together when continuous collision stops or lifts one of their bodies, or a blow whips one round.

use std::f32::consts::TAU;

use super::RigidBody;
use super::joint::{JointConstraint, MainAxis, TOLERANCE, twist_and_swing};
use crate::Velocity;
use crate::math::{Quat, Vec3, max, min};

/// Sweeps over the joints. Fewer: the far end of a long chain runs on.
const MOST_SWEEPS: usize = 16;
/// A body is whipped if a tick gives it this many times the spin that it began with, and wild if that turns it by this many radians.
const WHIPPED: (f32, f32) = (3.0, 0.5);
/// How far apart an upset may leave a joint's anchors, in metres, unless the tick has parted them by under half of that.
/// After a turn that is only wild, it must have parted them by all of that.
const TORN: f32 = 2.0 * TOLERANCE.0;
/// The same for a supple joint after any blow, since that is solved only roughly; and how much of that the tick must have added.
const STRETCHED: (f32, f32) = (0.9 * TORN, 0.09 * TORN);
/// How far past a limit an upset may leave a rigid joint, in radians, unless the tick has taken it on by under a quarter of that.
const WRENCHED: f32 = 1.6 * TOLERANCE.1;
/// The share of its tolerance by which a torn joint is let open in the tick.
const KEPT: f32 = 0.2;

/// What a tick has done to a body that its joints could not follow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Upset {
    /// It has turned so far that an anchor's arc leaves its tangent.
    Wild,
    /// And most of that spin is new.
    Whipped,
    /// It has been stopped, or lifted out of the level.
    Displaced,
}

impl Upset {
    #[inline]
    fn of(body: &RigidBody, arm: Vec3, dt: f32) -> Option<Self> {
        // Squared. A limit may have taken the spin again by the end of the tick.
        let turn = max((body.end.velocity.spin * dt).length_squared(), body.end.turn.length_squared());
        // On a long arm, a smaller turn takes the arc as far from its tangent.
        let is_wild = turn > WHIPPED.1 * WHIPPED.1 || turn * turn * arm.length_squared() > TORN * TORN;
        if body.end.displaced && !body.carried {
            Some(Self::Displaced)
        } else if is_wild && turn > (body.velocity.spin * (WHIPPED.0 * dt)).length_squared() {
            Some(Self::Whipped)
        } else {
            is_wild.then_some(Self::Wild)
        }
    }
}

/// Stops each body where the one that it is jointed to was stopped, unless that makes next to no difference.
pub(crate) fn hold_back(bodies: &mut [RigidBody], joints: &[JointConstraint], dt: f32) {
    if joints.is_empty() {
        return;
    }
    let mut any_stopped = bodies.iter().any(|body| body.jointed && body.end.lost > 0.0);
    for _ in 0..MOST_SWEEPS {
        let mut settled = true;
        for joint in joints.iter().filter(|_| any_stopped) {
            settled &= !joint.keep_in_step(bodies) & !joint.keep_to_arcs(bodies);
        }
        if !settled {
            continue;
        }
        // No substeps were set aside for such a blow. The next tick has them.
        for joint in joints {
            if let Some(share) = joint.tear(bodies, dt) {
                bodies[joint.bodies[0] as usize].stop(share);
                (settled, any_stopped) = (false, true);
            }
        }
        if settled {
            break;
        }
    }
}

impl JointConstraint {
    /// The share of the tick that it may keep, if that has torn it apart or wrenched it past a limit.
    #[inline]
    fn tear(&self, bodies: &[RigidBody], dt: f32) -> Option<f32> {
        // To stop a body that something drags would be to leave it behind.
        if self.freedom.main == MainAxis::Distance || self.velocity != Velocity::default() {
            return None;
        }
        let ends = self.bodies.map(|at| bodies.get(at as usize));
        let upset_at = |side: usize| Upset::of(ends[side]?, self.anchors[side], dt);
        let upset = upset_at(0).max(upset_at(1));
        if upset.is_none() && (!self.freedom.is_supple || self.is_still(ends)) {
            return None;
        }
        let turns =
            ends.map(|end| end.map_or(Quat::IDENTITY, |it| it.end.rotation * it.rotation.conjugate()));
        let (apart, parted) = self.opening(ends.map(|end| end.map_or(Vec3::ZERO, |it| it.end.shift)), turns);
        match upset {
            Some(Upset::Wild) if apart > TORN && parted > TORN => Some(KEPT * TOLERANCE.0 / parted),
            Some(Upset::Displaced | Upset::Whipped) if apart > TORN && parted > 0.5 * TORN => {
                Some(KEPT * TOLERANCE.0 / parted)
            }
            _ if self.freedom.is_supple => (apart > STRETCHED.0 && parted > STRETCHED.1).then_some(0.5),
            _ => self.wrench(turns).map(|wrench| KEPT * TOLERANCE.1 / wrench),
        }
    }

    /// Whether its bodies have moved too little to stretch it.
    #[inline]
    fn is_still(&self, ends: [Option<&RigidBody>; 2]) -> bool {
        let [Some(a), Some(b)] = ends else { return false };
        let swept = |body: &RigidBody, arm: Vec3| body.end.turn.length_squared() * arm.length_squared();
        let squares =
            a.end.shift.distance_squared(b.end.shift) + swept(a, self.anchors[0]) + swept(b, self.anchors[1]);
        3.0 * squares < STRETCHED.1 * STRETCHED.1
    }

    /// How far apart its anchors are once its bodies have moved and turned so, and how much of that is new.
    #[inline]
    fn opening(&self, shifts: [Vec3; 2], turns: [Quat; 2]) -> (f32, f32) {
        let before = self.offset + self.anchors[0] - self.anchors[1];
        let after =
            self.offset + (shifts[0] + turns[0] * self.anchors[0]) - (shifts[1] + turns[1] * self.anchors[1]);
        let [before, after] = if self.freedom.main == MainAxis::Slide {
            // Along a slider, they may be any way apart.
            let free = self.frames[1] * Vec3::X;
            [before.reject_from_normalized(free), after.reject_from_normalized(turns[1] * free)]
        } else {
            [before, after]
        };
        (after.length(), after.length() - before.length())
    }

    /// How much farther past a limit these turns of its bodies take it, if that is too far.
    fn wrench(&self, turns: [Quat; 2]) -> Option<f32> {
        let past = self.past_limits([turns[0] * self.frames[0], turns[1] * self.frames[1]]);
        let wrench = (past > WRENCHED).then(|| past - max(self.past_limits(self.frames), 0.0));
        wrench.filter(|&wrench| wrench > 0.25 * WRENCHED)
    }

    /// The angle by which these frames are past its limits of swing or twist.
    fn past_limits(&self, frames: [Quat; 2]) -> f32 {
        let (twist, swing) = twist_and_swing(frames);
        let [low, high] = if self.freedom.main == MainAxis::Twist { self.freedom.limits } else { [0.0; 2] };
        let off = twist - 0.5 * (low + high);
        let off = (off - (off / TAU).round() * TAU).abs();
        max(off - 0.5 * (high - low), swing - self.freedom.swing.unwrap_or(0.0))
    }

    /// Stops the end that has gone on for longer. Says whether it had to.
    fn keep_in_step(&self, bodies: &mut [RigidBody]) -> bool {
        let [Some(a), Some(b)] = self.bodies.map(|at| bodies.get(at as usize).map(|body| body.end.lost))
        else {
            return false;
        };
        if (a - b).abs() < 1e-3 {
            return false;
        }
        let (side, share) = (usize::from(a > b), (1.0 - max(a, b)) / (1.0 - min(a, b)));
        let ahead = &mut bodies[self.bodies[side] as usize];
        let (shift, turn) = (ahead.end.shift, ahead.end.turn);
        let travel = (shift + turn.cross(self.anchors[side])).length();
        let shows = (1.0 - share) * max(travel / TOLERANCE.0, turn.length() / TOLERANCE.1) > 0.25;
        if shows {
            ahead.stop(share);
        }
        shows
    }

    /// A body is stopped on the straight line between the ends of its path, which cuts across the arc that it swung on.
    /// So one that has swung far is stopped near the start, where the two are still together. Says whether any was.
    fn keep_to_arcs(&self, bodies: &mut [RigidBody]) -> bool {
        let mut any = false;
        for (index, anchor) in self.bodies.into_iter().zip(self.anchors) {
            let Some(body) = bodies.get_mut(index as usize) else { continue };
            let (lost, angle) = (body.end.lost, body.end.turn.length());
            // In tolerances, and times the share of its path that it kept.
            let stray = 0.5 * lost * angle * angle * max(anchor.length() / TOLERANCE.0, 0.5 / TOLERANCE.1);
            if stray > 0.6 * (1.0 - lost) {
                body.stop(0.5 * lost * (1.0 - lost) / stray);
                any = true;
            }
        }
        any
    }
}
