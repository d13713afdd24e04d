//! The fixed joint, or weld.

use super::JointType;
use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis};
use crate::scene::JointSettings;

pub(super) struct Fixed;

impl JointType for Fixed {
    fn keys(&self) -> (&'static str, &'static [&'static str]) {
        ("fixed", &[])
    }

    fn freedom(&self, _: &JointSettings, _: f32) -> Freedom {
        Freedom { limits: [0.0; 2], ..Freedom::new(MainAxis::Twist) }
    }

    fn outline(&self, _: &Freedom, _: &[Transform; 2], _: &mut Pen<'_>) {}
}
