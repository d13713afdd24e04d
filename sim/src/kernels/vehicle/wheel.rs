//! A wheel: what it is, and what it is doing.

use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec2, Vec3, atan2};
use crate::{ObjectId, Transform};

/// One wheel of a [`Vehicle`](crate::Vehicle). A game may change its fields at any time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wheel {
    /// Its centre at rest, in the body's space.
    pub position: Vec3,
    /// Metres, before the body's scale.
    pub radius: f32,
    /// Metres, before the body's scale.
    pub width: f32,
    /// Whether it turns with the steering.
    pub steer: bool,
    /// Whether the engine drives it.
    pub drive: bool,
    /// Multiplies the vehicle's grip.
    pub grip: f32,
    /// Metres above its place at rest.
    pub(crate) offset: f32,
    /// The way that it points: to the right, and forward.
    pub(crate) heading: Vec2,
    /// Radians that it has rolled forward, within a turn, and radians a second.
    pub(crate) angle: f32,
    pub(crate) spin: f32,
    pub(crate) touch: Option<Touch>,
}

/// Where a wheel meets the ground, and what it carries over from the last tick there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Touch {
    pub object: ObjectId,
    pub point: Vec3,
    pub normal: Vec3,
    /// That of the ground's surface.
    pub friction: f32,
    /// Of the ground there, over the last tick.
    pub velocity: Vec3,
    /// Newtons on the body: to the right, along the normal, and forward.
    pub force: Vec3,
    /// Metres that a tyre which grips has been pulled from where it gripped; `None` for one that rolls.
    pub stretch: Option<Vec3>,
    /// Metres a second of the tread over the ground: to the right, and forward.
    pub slip: Vec2,
}

/// Where a wheel meets the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelContact {
    /// What it stands on.
    pub object: ObjectId,
    /// Under the middle of the tread, in world space.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
    /// Newtons that it bore over the last tick.
    pub load: f32,
    /// How fast the tread slides over the ground, in metres a second: to the right, and forward. That is negative for a
    /// wheel that spins as it drives forward, and positive for one that skids to a stop.
    pub slip: Vec2,
}

impl Wheel {
    pub(crate) fn new(position: Vec3, radius: f32, width: f32) -> Self {
        Self {
            position,
            radius,
            width,
            steer: false,
            drive: false,
            grip: 1.0,
            offset: 0.0,
            heading: Vec2::Y,
            angle: 0.0,
            spin: 0.0,
            touch: None,
        }
    }

    /// Where it ended the last tick on the ground; `None` in the air.
    pub fn contact(&self) -> Option<WheelContact> {
        self.touch.map(|Touch { object, point, normal, force, slip, .. }| WheelContact {
            object,
            point,
            normal,
            load: force.y,
            slip,
        })
    }

    /// How fast it rolls forward, in radians a second.
    pub fn spin(&self) -> f32 {
        self.spin
    }

    /// How far it is steered to the right, in radians.
    pub fn steering(&self) -> f32 {
        atan2(self.heading.x, self.heading.y)
    }

    /// How far it has risen from its place at rest, in metres.
    pub fn compression(&self) -> f32 {
        self.offset
    }

    /// Where it is in the world, given its body's transform: sprung, steered and rolled. Its axle is its X axis.
    pub fn transform(&self, body: &Transform) -> Transform {
        let turn = Quat::from_rotation_y(-self.steering()) * Quat::from_rotation_x(-self.angle);
        Transform {
            position: body.to_world(self.position) + body.up() * self.offset,
            rotation: (body.rotation * turn).normalize(),
            scale: Vec3::new(body.scale.x, body.scale.y, body.scale.y),
        }
    }

    /// Its radius on a body of this scale.
    #[inline]
    pub(crate) fn scaled_radius(&self, scale: Vec3) -> f32 {
        self.radius * scale.y.abs()
    }
}
