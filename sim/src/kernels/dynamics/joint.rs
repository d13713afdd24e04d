//! A joint as the solver sees it: two frames, and what they may do against each other.
//!
//! Every kind of joint is the same seven rows, of which it locks some and leaves the rest free. The frames' X axes are
//! the joint's axis. Its *main* freedom, along or about that axis, is the one with limits and a motor.

use serde::{Deserialize, Serialize};

use crate::Velocity;
use crate::math::{Quat, Vec3, atan2};

/// Stands for no limit, on a position or a force. Its products with masses and rates stay finite.
pub(crate) const UNLIMITED: f32 = 1e18;

/// How far a joint may be from where it should be, in metres and in radians, before its mechanism is solved directly.
/// Smaller: slower.
pub(super) const TOLERANCE: (f32, f32) = (0.01, 0.05);

/// How far the first of a joint's frames is twisted against the second, from −π to π, and how far their axes have swung apart.
pub(crate) fn twist_and_swing([ours, theirs]: [Quat; 2]) -> (f32, f32) {
    let (between, axes) = (theirs.conjugate() * ours, [ours * Vec3::X, theirs * Vec3::X]);
    let twist = 2.0 * atan2(between.x * between.w.signum(), between.w.abs());
    (twist, atan2(axes[0].cross(axes[1]).length(), axes[0].dot(axes[1])))
}

/// What the main freedom of a joint measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MainAxis {
    /// The turn about the axis. The anchors stay together.
    Twist,
    /// The travel along the axis. Nothing turns.
    Slide,
    /// The distance between the anchors. All else is free.
    Distance,
}

/// What a joint allows, in metres or radians.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Freedom {
    pub main: MainAxis,
    /// Whether the two axes may swing apart, and how far.
    pub swing: Option<f32>,
    /// If they are equal, it is locked.
    pub limits: [f32; 2],
    /// With a target, the motor's speed is the most that it goes at.
    pub motor_speed: f32,
    pub motor_target: Option<f32>,
    pub motor_force: f32,
    /// The spring's angular frequency, its damping ratio, and where it pulls to.
    pub frequency: f32,
    pub damping: f32,
    pub rest: f32,
    pub friction: f32,
    /// Whether it is of flesh, whose angles may give a little under a blow.
    pub is_supple: bool,
}

impl Freedom {
    /// With no limit, motor, spring or friction.
    pub const fn new(main: MainAxis) -> Self {
        Self {
            main,
            swing: None,
            limits: [-UNLIMITED, UNLIMITED],
            motor_speed: 0.0,
            motor_target: None,
            motor_force: 0.0,
            frequency: 0.0,
            damping: 0.0,
            rest: 0.0,
            friction: 0.0,
            is_supple: false,
        }
    }

    /// Whether it has locks, and beside them a freedom that friction, a motor, a spring or a limit may hold still.
    #[inline]
    pub(super) fn may_stick(&self) -> bool {
        let has_limits = self.limits[0] < self.limits[1] && self.limits != [-UNLIMITED, UNLIMITED];
        let has_cone = self.swing.is_some_and(|swing| swing < UNLIMITED);
        self.main != MainAxis::Distance
            && (has_limits || has_cone || self.motor_force + self.frequency + self.friction > 0.0)
    }

    /// Whether all that it does is hold the anchors together.
    #[inline]
    pub(super) fn is_point(&self) -> bool {
        (self.main, self.swing, self.limits) == (MainAxis::Twist, Some(UNLIMITED), [-UNLIMITED, UNLIMITED])
            && self.motor_force + self.frequency + self.friction == 0.0
    }
}

/// What the solver keeps of a joint from one tick to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JointMemory {
    /// Of a plain substep: the six rows that may be locked; the spring and the friction of the two swings and the main
    /// row; the motor; and the lower, upper and cone limits.
    pub impulses: [[f32; 4]; 4],
    /// Of the main freedom, with whole turns counted. Not kept for a joint that swings.
    pub position: f32,
    /// On the first body, as the mean over the tick: newtons, and newton-metres.
    pub force: Vec3,
    pub torque: Vec3,
    /// Whether it was being solved directly.
    pub direct: bool,
    /// For how many more ticks it must be, however it fares.
    pub held: u16,
}

/// A joint for one tick. Vectors and rotations are the world's, at the start of the tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointConstraint {
    /// The second may be [`NO_BODY`](super::NO_BODY), and then has this velocity.
    pub bodies: [u32; 2],
    pub velocity: Velocity,
    /// From the second's centre to the first's.
    pub offset: Vec3,
    /// From each one's centre.
    pub anchors: [Vec3; 2],
    pub frames: [Quat; 2],
    pub freedom: Freedom,
    pub memory: JointMemory,
}
