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
        for joint in joints {
            let [Some(a), Some(b)] = joint.bodies.map(|at| bodies.get(at as usize).map(|body| body.end.lost))
            else {
                continue;
            };
            if (a - b).abs() < 1e-3 {
                continue;
            }
            let (side, share) = (usize::from(a > b), (1.0 - max(a, b)) / (1.0 - min(a, b)));
            let ahead = &mut bodies[joint.bodies[side] as usize];
            let (shift, turn) = (ahead.end.shift, ahead.end.turn);
            let travel = (shift + turn.cross(joint.anchors[side])).length();
            if (1.0 - share) * max(travel / TOLERANCE.0, turn.length() / TOLERANCE.1) > 0.25 {
                ahead.stop(share);
                settled = false;
            }
        }
        if settled {
            break;
        }
    }
}
