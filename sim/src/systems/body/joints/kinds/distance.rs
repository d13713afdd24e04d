//! The distance joint: a rod, a rope or a spring.

use super::{JointType, driven, outline_travel};
use crate::Transform;
use crate::geometry::Pen;
use crate::kernels::dynamics::joint::{Freedom, MainAxis, UNLIMITED};
use crate::math::{Quat, Vec3};
use crate::scene::JointSettings;

pub(super) struct Distance;

impl JointType for Distance {
    fn keys(&self) -> (&'static str, &'static [&'static str]) {
        ("distance", &["limits", "motor", "spring", "friction"])
    }

    fn freedom(&self, settings: &JointSettings, start: f32) -> Freedom {
        /// Metres. A rod shorter than this has no direction, and holds the anchors together instead.
        const SHORTEST: f32 = 1e-3;
        let is_rod = settings.motor.is_none() && settings.spring.is_none();
        let limits = settings.limits.or(is_rod.then_some([start; 2]));
        let free = match limits {
            Some([_, high]) if high < SHORTEST => Freedom::new(MainAxis::Twist),
            // Anchors that meet pass through each other.
            Some([0.0, high]) => driven(MainAxis::Distance, settings, Some([-UNLIMITED, high]), 0.0),
            _ => driven(MainAxis::Distance, settings, limits, 0.0),
        };
        Freedom { swing: Some(UNLIMITED), rest: start, ..free }
    }

    fn outline(&self, freedom: &Freedom, [ours, theirs]: &[Transform; 2], pen: &mut Pen<'_>) {
        let along = Quat::from_rotation_arc(Vec3::X, (ours.position - theirs.position).normalize_or(Vec3::X));
        if freedom.limits[1] < UNLIMITED {
            outline_travel(
                &theirs.rotation(along),
                freedom.limits.map(|limit| crate::math::max(limit, 0.0)),
                pen,
            );
        }
    }
}
