//! The slider, or prismatic joint.

use super::{JointType, driven, outline_travel};
use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis, UNLIMITED};
use crate::scene::JointSettings;

pub(super) struct Slider;

impl JointType for Slider {
    fn keys(&self) -> (&'static str, &'static [&'static str]) {
        ("slider", &["limits", "motor", "spring", "friction"])
    }

    fn freedom(&self, settings: &JointSettings, start: f32) -> Freedom {
        driven(MainAxis::Slide, settings, settings.limits, start)
    }

    fn outline(&self, freedom: &Freedom, frames: &[Transform; 2], pen: &mut Pen<'_>) {
        if freedom.limits[1] < UNLIMITED {
            outline_travel(&frames[1], freedom.limits, pen);
        }
    }
}
