//! From a driver's controls to the angle of each wheel and the pull of the engine.

use serde::{Deserialize, Serialize};

use super::{Handling, Wheel};
use crate::math::{Vec2, Vec3, max, min, tan, vec2};

/// Radians of steering that are allowed beyond what the tyres can follow. Fewer: it runs wide at speed. More: it skids.
const SPARE_LOCK: f32 = 0.035;
/// Over this speed against it, in metres a second, the throttle brakes first.
const REVERSING: f32 = 0.5;

/// What a driver does on one tick. The default coasts straight on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Controls {
    /// From −1 (backward) to 1. Against the way that the vehicle is going, it brakes first.
    pub throttle: f32,
    /// From −1 (left) to 1.
    pub steer: f32,
    /// From 0 to 1. It overrules the throttle.
    pub brake: f32,
}

setters!(Controls { throttle: [f32], steer: [f32], brake: [f32] });

impl Controls {
    /// Each within its range.
    pub(crate) fn clamped(self) -> Self {
        let Self { throttle, steer, brake } = self;
        Self {
            throttle: throttle.clamp(-1.0, 1.0),
            steer: steer.clamp(-1.0, 1.0),
            brake: brake.clamp(0.0, 1.0),
        }
    }

    /// What they come to for a vehicle that goes forward at `speed`.
    pub(super) fn pedals(self, speed: f32) -> Self {
        match self.throttle * speed < 0.0 && speed.abs() > REVERSING {
            true => Self { throttle: 0.0, brake: max(self.brake, self.throttle.abs()), ..self },
            false => Self { throttle: self.throttle * (1.0 - self.brake), ..self },
        }
    }
}

impl Handling {
    /// The speed that a throttle of this sign ends at.
    pub(super) fn speed_limit(&self, throttle: f32) -> f32 {
        if throttle < 0.0 { self.reverse_speed } else { self.top_speed }
    }

    /// The acceleration that the engine gives at `speed`.
    pub(super) fn pull(&self, throttle: f32, speed: f32) -> f32 {
        let reached = speed / max(self.speed_limit(throttle), f32::MIN_POSITIVE);
        self.acceleration * throttle * max(1.0 - reached * reached, 0.0)
    }
}

/// Points the wheels for `steering`, from −1 to 1, so that all roll about one centre: Ackermann's geometry. That centre is
/// level with the wheels that do not steer, so any that are behind those turn the other way.
pub(crate) fn steer(
    wheels: &mut [Wheel],
    handling: &Handling,
    scale: Vec3,
    steering: f32,
    (speed, gravity): (f32, f32),
) {
    wheels.iter_mut().for_each(|wheel| wheel.heading = Vec2::Y);
    if steering == 0.0 {
        return;
    }
    let all_steer = wheels.iter().all(|wheel| wheel.steer);
    let fixed = wheels.iter().filter(|wheel| all_steer || !wheel.steer);
    let pivot = fixed.clone().map(|wheel| wheel.position).sum::<Vec3>() / fixed.count() as f32;
    let place = |wheel: &Wheel| (wheel.position - pivot) * scale;
    let steered = wheels.iter().filter(|wheel| wheel.steer);
    let wheelbase = steered.map(|wheel| place(wheel).z.abs()).fold(1e-4, max);
    let followed = wheelbase * handling.grip * gravity / max(speed * speed, 1e-6) + SPARE_LOCK;
    let curvature = steering * min(tan(handling.max_steer), followed) / wheelbase;
    for wheel in wheels.iter_mut().filter(|wheel| wheel.steer) {
        let Vec3 { x, z, .. } = place(wheel);
        wheel.heading = vec2(-curvature * z, max(1.0 - curvature * x, 0.1)).normalize_or(Vec2::Y);
    }
}
