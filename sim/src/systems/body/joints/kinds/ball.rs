//! The ball, or spherical joint.

use super::{JointType, driven, outline_twist};
use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis, UNLIMITED};
use crate::math::{Vec3, sin_cos};
use crate::scene::JointSettings;

pub(super) struct Ball;

impl JointType for Ball {
    fn keys(&self) -> (&'static str, &'static [&'static str]) {
        ("ball", &["swing", "twist", "motor", "spring", "friction"])
    }

    fn freedom(&self, settings: &JointSettings, _: f32) -> Freedom {
        // The solver needs locked rows to come first, so no twist at all is a very narrow one.
        let twist = settings.twist.map(|[low, high]| [low, crate::math::max(high, low + 1e-4)]);
        Freedom {
            swing: Some(settings.swing.unwrap_or(UNLIMITED)),
            ..driven(MainAxis::Twist, settings, twist, 0.0)
        }
    }

    fn outline(&self, freedom: &Freedom, frames: &[Transform; 2], pen: &mut Pen<'_>) {
        outline_twist(freedom, frames, pen);
        if let Some((sin, cos)) = freedom.swing.filter(|&cone| cone < UNLIMITED).map(sin_cos) {
            let (frame, middle) = (&frames[1], Vec3::X * cos);
            pen.arc(frame, middle, [Vec3::Y * sin, Vec3::Z * sin], [0.0, std::f32::consts::TAU]);
            for side in [Vec3::Y, Vec3::Z, Vec3::NEG_Y, Vec3::NEG_Z] {
                pen.line(frame.position, frame.to_world(middle + side * sin));
            }
        }
    }
}
