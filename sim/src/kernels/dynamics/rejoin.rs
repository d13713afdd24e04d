//! Puts back together the joints that a tick has pulled apart.
//!
//! A blow goes down a chain at one link for each pass of the solver, and until it arrives the joints stretch. Past a
//! tolerance the bodies are simply moved back, with no change of speed but what their new height costs. That is
//! projection. It never undoes more than this tick did, so a joint that starts apart is mended gently by the solver.

use std::f32::consts::TAU;

use super::islands::Islands;
use super::joint::{JointConstraint, MainAxis, TOLERANCE};
use super::{NO_BODY, RigidBody, turned};
use crate::math::{Quat, Vec3, atan2, max, min};

/// Sweeps over an island's joints. Fewer: the stretch is only handed on to the next link.
const MOST_SWEEPS: usize = 16;
/// The sweeps that also turn bodies. More: a small angle at the root of a chain swings its end far.
const TURNING_SWEEPS: usize = 5;
/// The most joints in an island that is projected. In a larger one the sweeps would not get across.
pub(super) const MOST_JOINTS: u32 = 64;

/// How far the first end of a joint is from where it may be, and how far turned.
#[derive(Clone, Copy)]
struct Strain {
    linear: Vec3,
    angular: Vec3,
}

fn excess(value: f32, [low, high]: [f32; 2]) -> f32 {
    value - max(min(value, high), low)
}

impl JointConstraint {
    /// Once each end has moved and turned by so much since the start of the tick.
    fn strain(&self, [a, b]: [(Vec3, Quat); 2]) -> Strain {
        let apart = self.offset + a.0 - b.0 + a.1 * self.anchors[0] - b.1 * self.anchors[1];
        let (frames, freedom) = ([a.1 * self.frames[0], b.1 * self.frames[1]], &self.freedom);
        let [own, axis] = frames.map(|frame| frame * Vec3::X);
        let (linear, twist_limits) = match freedom.main {
            MainAxis::Twist => (apart, freedom.limits),
            MainAxis::Slide => {
                let travel = apart.dot(axis);
                (apart - axis * (travel - excess(travel, freedom.limits)), [0.0; 2])
            }
            MainAxis::Distance => {
                let linear = apart.normalize_or_zero() * excess(apart.length(), freedom.limits);
                return Strain { linear, angular: Vec3::ZERO };
            }
        };
        let (between, across) = (frames[1].conjugate() * frames[0], axis.cross(own));
        let mut twist = 2.0 * atan2(between.x * between.w.signum(), between.w.abs());
        if freedom.main == MainAxis::Twist && freedom.swing.is_none() {
            twist += TAU * ((self.memory.position - twist) / TAU).round();
        }
        let swing = excess(atan2(across.length(), axis.dot(own)), [0.0, freedom.swing.unwrap_or(0.0)]);
        let angular = across.normalize_or_zero() * swing
            + (axis + own).normalize_or_zero() * excess(twist, twist_limits);
        Strain { linear, angular }
    }

    /// What this tick has added to its strain, past the tolerance; `None` if that is nothing to speak of.
    fn overstrain(&self, bodies: &[RigidBody], dt: f32) -> Option<Strain> {
        let moored = (self.velocity.linear * dt, turned(Quat::IDENTITY, self.velocity.spin * dt));
        let moved = |body: &RigidBody| (body.end.shift, body.end.rotation * body.rotation.conjugate());
        let now = self.strain(self.bodies.map(|at| bodies.get(at as usize).map_or(moored, moved)));
        let before = self.strain([(Vec3::ZERO, Quat::IDENTITY); 2]);
        let past = |now: Vec3, before: Vec3, tolerance: f32| {
            let allowed = max(before.length(), tolerance);
            if now.length() > allowed + 0.03 * tolerance {
                now * (1.0 - allowed / now.length())
            } else {
                Vec3::ZERO
            }
        };
        let linear = past(now.linear, before.linear, TOLERANCE.0);
        let angular = past(now.angular, before.angular, TOLERANCE.1);
        (linear != Vec3::ZERO || angular != Vec3::ZERO).then_some(Strain { linear, angular })
    }

    /// Moves its bodies so as to undo a strain. They go halves whatever their masses, or a light one between two heavy
    /// ones would be handed back and forth.
    fn project(&self, Strain { linear, angular }: Strain, bodies: &mut [RigidBody]) {
        let share = if self.bodies[1] == NO_BODY { 1.0 } else { 0.5 };
        for (index, share) in self.bodies.into_iter().zip([-share, share]) {
            let Some(body) = bodies.get_mut(index as usize) else { continue };
            let rotation = turned(body.end.rotation, angular * body.turns * share);
            body.displace(body.end.shift + linear * body.moves * share, rotation);
        }
    }
}

/// Buffers.
#[derive(Default)]
pub(crate) struct Rejoin {
    /// The islands that have a strained joint, and their joints.
    islands: Vec<u32>,
    joints: Vec<u32>,
}

impl Rejoin {
    /// After the solver. `bodies` are the rigid ones alone.
    pub fn project(
        &mut self,
        bodies: &mut [RigidBody],
        joints: &[JointConstraint],
        islands: &Islands,
        dt: f32,
    ) {
        let island = |joint: &JointConstraint| islands.of(joint.bodies[0]);
        super::reserve(&mut self.islands, 1, joints.len());
        super::reserve(&mut self.joints, 1, joints.len());
        self.islands.clear();
        let strained = joints.iter().filter(|joint| joint.memory.strained).map(island);
        self.islands.extend(strained.filter(|&at| islands.list()[at as usize].counts[2] <= MOST_JOINTS));
        if self.islands.is_empty() {
            return;
        }
        self.islands.sort_unstable();
        self.joints.clear();
        self.joints.extend(
            (0..joints.len() as u32)
                .filter(|&at| self.islands.binary_search(&island(&joints[at as usize])).is_ok()),
        );
        self.joints.sort_unstable_by_key(|&at| (island(&joints[at as usize]), at));
        for own in self.joints.chunk_by(|&a, &b| island(&joints[a as usize]) == island(&joints[b as usize])) {
            for sweep in 0..MOST_SWEEPS {
                let mut settled = true;
                for joint in own.iter().map(|&at| &joints[at as usize]) {
                    let strain = joint.overstrain(bodies, dt);
                    let strain = strain.map(|it| {
                        if sweep < TURNING_SWEEPS { it } else { Strain { angular: Vec3::ZERO, ..it } }
                    });
                    if let Some(strain) =
                        strain.filter(|it| it.linear != Vec3::ZERO || it.angular != Vec3::ZERO)
                    {
                        joint.project(strain, bodies);
                        settled = false;
                    }
                }
                if settled {
                    break;
                }
            }
        }
    }
}

/// After continuous collision: a body that was stopped on its way holds back what is jointed to it.
pub(crate) fn hold_back(bodies: &mut [RigidBody], joints: &[JointConstraint], dt: f32) {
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
            if (a - b).abs() > 1e-3 && joint.overstrain(bodies, dt).is_some() {
                bodies[joint.bodies[usize::from(a > b)] as usize].stop((1.0 - max(a, b)) / (1.0 - min(a, b)));
                settled = false;
            }
        }
        if settled {
            break;
        }
    }
}
