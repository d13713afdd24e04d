//! Keeps joints together when continuous collision stops one of their bodies on its way.

use super::RigidBody;
use super::joint::{JointConstraint, TOLERANCE};
use crate::math::{max, min};

/// Sweeps over the joints. Fewer: the far end of a long chain runs on.
const MOST_SWEEPS: usize = 16;

/// Stops each body where the one that it is jointed to was stopped, unless that makes next to no difference.
pub(crate) fn hold_back(bodies: &mut [RigidBody], joints: &[JointConstraint]) {
    if joints.is_empty() || !bodies.iter().any(|body| body.jointed && body.end.lost > 0.0) {
        return;
    }
    for _ in 0..MOST_SWEEPS {
        let mut settled = true;
        joints.iter().for_each(|joint| settled &= !joint.keep_in_step(bodies) & !joint.keep_to_arcs(bodies));
        if settled {
            break;
        }
    }
}

impl JointConstraint {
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
