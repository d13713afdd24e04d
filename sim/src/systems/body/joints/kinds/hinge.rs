//! The hinge, or revolute joint.

use super::{JointType, driven, outline_twist};
use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis};
use crate::scene::JointSettings;

pub(super) struct Hinge;

impl JointType for Hinge {
    fn keys(&self) -> (&'static str, &'static [&'static str]) {
        ("hinge", &["limits", "motor", "spring", "friction"])
    }

    fn freedom(&self, settings: &JointSettings, _: f32) -> Freedom {
        driven(MainAxis::Twist, settings, settings.limits, 0.0)
    }

    fn outline(&self, freedom: &Freedom, frames: &[Transform; 2], pen: &mut Pen<'_>) {
        outline_twist(freedom, frames, pen);
    }
}
