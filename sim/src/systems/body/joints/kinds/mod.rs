//! The kinds of joint, a file each. A kind says which settings it takes, what it leaves free, and how it is drawn.

mod ball;
mod distance;
mod fixed;
mod hinge;
mod slider;

use std::f32::consts::TAU;

use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis, UNLIMITED};
use crate::math::Vec3;
use crate::scene::{JointKind, JointSettings};

pub(super) trait JointType {
    /// Its name in a scene file, and the keys that it takes of `limits`, `swing`, `twist`, `motor`, `spring` and `friction`.
    fn keys(&self) -> (&'static str, &'static [&'static str]);

    /// What it allows. `start` is what its main freedom measured when it was made.
    fn freedom(&self, settings: &JointSettings, start: f32) -> Freedom;

    /// Draws its limits. The frames are the two ends', with X along the axis and scaled to a size that can be seen.
    fn outline(&self, freedom: &Freedom, frames: &[Transform; 2], pen: &mut Pen<'_>);
}

#[inline]
pub(super) fn of(kind: JointKind) -> &'static dyn JointType {
    match kind {
        JointKind::Fixed => &fixed::Fixed,
        JointKind::Hinge => &hinge::Hinge,
        JointKind::Slider => &slider::Slider,
        JointKind::Ball => &ball::Ball,
        JointKind::Distance => &distance::Distance,
    }
}

/// A main freedom with the settings' motor, spring and friction, and these limits. All are measured from `zero`.
#[inline]
fn driven(main: MainAxis, settings: &JointSettings, limits: Option<[f32; 2]>, zero: f32) -> Freedom {
    let mut freedom = Freedom { friction: settings.friction, rest: zero, ..Freedom::new(main) };
    if let Some(limits) = limits {
        freedom.limits = limits.map(|limit| limit + zero);
    }
    if let Some(motor) = settings.motor {
        let cap = if motor.speed == 0.0 { UNLIMITED } else { motor.speed.abs() };
        freedom.motor_speed = if motor.target.is_some() { cap } else { motor.speed };
        freedom.motor_target = motor.target.map(|target| target + zero);
        freedom.motor_force = motor.max_force.unwrap_or(UNLIMITED);
    }
    if let Some(spring) = settings.spring {
        (freedom.frequency, freedom.damping) = (TAU * spring.frequency, spring.damping);
    }
    freedom
}

/// The fan through which the first end may turn about the axis, and a spoke where it is.
fn outline_twist(freedom: &Freedom, [ours, theirs]: &[Transform; 2], pen: &mut Pen<'_>) {
    pen.line(ours.position, ours.to_world(Vec3::Y));
    if freedom.limits[1] < UNLIMITED {
        pen.arc(theirs, Vec3::ZERO, [Vec3::Y, Vec3::Z], freedom.limits);
        for (sin, cos) in freedom.limits.map(crate::math::sin_cos) {
            pen.line(theirs.position, theirs.to_world(Vec3::new(0.0, cos, sin)));
        }
    }
}

/// The stretch of a line between two distances along the X of `frame`, with a ring at each end.
fn outline_travel(frame: &Transform, limits: [f32; 2], pen: &mut Pen<'_>) {
    let ends = limits.map(|limit| Vec3::X * (limit / frame.scale.x));
    pen.line(frame.to_world(ends[0]), frame.to_world(ends[1]));
    ends.into_iter().for_each(|end| pen.arc(frame, end, [Vec3::Y * 0.25, Vec3::Z * 0.25], [0.0, TAU]));
}
