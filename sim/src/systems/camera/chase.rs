//! The third-person camera's eye, one tick at a time.
//!
//! The eye closes a fixed share of the gap to its place behind the head in each unit of time, and is then
//! pulled in along the line from the head to the first thing in the way. What is kept for the next tick
//! is the eye after the pull: so a wall takes effect at once, and the way back out is as smooth as any
//! other move.

use crate::math::{self, Quat, Vec3};

/// The share of the gap that is left after 1/60 s.
const KEPT: f32 = 0.9;

/// The share of the gap that one tick of `dt` seconds closes.
pub(super) fn closing(dt: f32) -> f32 {
    1.0 - math::powf(KEPT, 60.0 * dt)
}

/// How far above its subject's head a camera at `angle` is, while the subject looks up by `pitch`.
pub(super) fn tilted(angle: f32, pitch: f32) -> f32 {
    /// Radians. Steeper: the eye trails past the top as the subject walks, and the picture turns over.
    const STEEPEST: f32 = 1.3;
    (angle - pitch).clamp(math::min(angle, -STEEPEST), math::max(angle, STEEPEST))
}

/// Whom a camera follows, and from where.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chase {
    pub(super) head: Vec3,
    /// The way that the subject faces.
    pub(super) yaw: f32,
    pub(super) distance: f32,
    pub(super) angle: f32,
}

impl Chase {
    /// The view from its place.
    fn facing(&self) -> Quat {
        math::rotation(-self.angle, self.yaw, 0.0)
    }

    /// Where the eye settles when nothing is in the way.
    pub(super) fn place(&self) -> Vec3 {
        self.head + self.facing() * Vec3::Z * self.distance
    }

    /// The view of the head from `eye`. From straight above, or from the head itself, the line to it has
    /// no heading, and the subject's is taken.
    pub(super) fn look(&self, eye: Vec3) -> Quat {
        const NEAR: f32 = 1e-3;
        let line = self.head - eye;
        if line.length() < NEAR {
            self.facing()
        } else if math::hypot(line.x, line.z) < NEAR {
            math::rotation(math::pitch_of(line), self.yaw, 0.0)
        } else {
            math::facing(line)
        }
    }
}
