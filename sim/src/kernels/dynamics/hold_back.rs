//! Keeps joints together when continuous collision stops one of their bodies on its way, or a blow whips one round.

use std::f32::consts::TAU;

use super::RigidBody;
use super::joint::{JointConstraint, MainAxis, TOLERANCE, twist_and_swing};
use crate::Velocity;
use crate::math::{Quat, Vec3, max, min};

/// Sweeps over the joints. Fewer: the far end of a long chain runs on.
const MOST_SWEEPS: usize = 16;
/// A body is whipped if a tick gives it this many times the spin that it began with, and wild if that turns it by this many radians.
const WHIPPED: (f32, f32) = (3.0, 0.5);
/// How far apart a wild turn may leave a joint's anchors, in metres, unless the tick has parted them by under half of that.
/// If no body was whipped, it must have parted them by all of that.
const TORN: f32 = 2.0 * TOLERANCE.0;
/// The same for a supple joint after any blow, since that is solved only roughly.
const STRETCHED: f32 = 0.9 * TORN;
/// How far past a limit a wild turn may leave a rigid joint, in radians, unless the tick has taken it on by under a quarter of that.
const WRENCHED: f32 = 1.6 * TOLERANCE.1;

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
        let ends = self.bodies.map(|at| bodies.get(at as usize));
        // Squared. A limit may have taken the spin again by the end of the tick.
        let turn =
            |it: &RigidBody| max((it.end.velocity.spin * dt).length_squared(), it.end.turn.length_squared());
        // On a long arm, a smaller turn takes the arc as far from its tangent.
        let is_wild = |&(it, arm): &(&RigidBody, Vec3)| {
            turn(it) > WHIPPED.1 * WHIPPED.1 || turn(it) * turn(it) * arm.length_squared() > TORN * TORN
        };
        let arms = ends.into_iter().zip(self.anchors).filter_map(|(end, arm)| Some((end?, arm)));
        let mut wild = arms.filter(is_wild).peekable();
        // To stop a body that something drags would be to leave it behind.
        let any_wild = wild.peek().is_some();
        if !(any_wild || self.freedom.is_supple)
            || self.freedom.main == MainAxis::Distance
            || self.velocity != Velocity::default()
        {
            return None;
        }
        let is_whipped =
            wild.any(|(it, _)| turn(it) > (it.velocity.spin * (WHIPPED.0 * dt)).length_squared());
        let turns =
            ends.map(|end| end.map_or(Quat::IDENTITY, |it| it.end.rotation * it.rotation.conjugate()));
        let [ours, theirs] = [0, 1]
            .map(|side| ends[side].map_or(Vec3::ZERO, |it| it.end.shift) + turns[side] * self.anchors[side]);
        // Along a slider, they may be any way apart.
        let free = if self.freedom.main == MainAxis::Slide { self.frames[1] * Vec3::X } else { Vec3::ZERO };
        let across = |way: Vec3, axis: Vec3| (way - axis * way.dot(axis)).length();
        let apart = across(self.offset + ours - theirs, turns[1] * free);
        let parted = apart - across(self.offset + self.anchors[0] - self.anchors[1], free);
        if any_wild && apart > TORN && parted > if is_whipped { 0.5 * TORN } else { TORN } {
            return Some(0.2 / (parted / TOLERANCE.0));
        }
        if self.freedom.is_supple {
            return (apart > STRETCHED && parted > 0.1 * STRETCHED).then_some(0.5);
        }
        let past = self.past_limits([turns[0] * self.frames[0], turns[1] * self.frames[1]]);
        let wrench = past - max(self.past_limits(self.frames), 0.0);
        (past > WRENCHED && wrench > 0.25 * WRENCHED).then(|| 0.2 / (wrench / TOLERANCE.1))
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
