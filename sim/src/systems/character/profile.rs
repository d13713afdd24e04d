//! How big a character is and how it moves.

use std::f32::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::kernels::character::Capsule;
use crate::math::{Vec3, cos, max, min};
use crate::scene::CharacterDef;
use crate::scene::check::{self, Checked, Invalid};
use crate::{Shape, limits};

/// One character's own sizes and speeds. A game may change any of them between ticks.
///
/// Changing the size here asks for no room: the character is eased out of whatever it then overlaps.
/// [`World::resize`](crate::World::resize) asks first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// Metres.
    pub radius: f32,
    /// Metres from the feet to the top: at least twice the radius.
    pub height: f32,
    /// Metres above the feet.
    pub eye_height: f32,
    /// Kilograms: who gives way to whom, and how heavy a body it can push.
    pub mass: f32,
    /// Level metres a second.
    pub walk_speed: f32,
    /// Level metres a second.
    pub run_speed: f32,
    /// Upward metres a second; 0 for one that cannot jump.
    pub jump_speed: f32,
    /// Metres a second squared, on the ground. `None` reaches any speed in one tick.
    pub acceleration: Option<f32>,
    /// How well it steers in the air, from 0 (not at all) to 1 (as on the ground).
    pub air_control: f32,
    /// Seconds after walking off an edge in which it can still jump.
    pub coyote_time: f32,
    /// Seconds for which a jump that is asked for in the air waits for a landing.
    pub jump_buffer: f32,
    /// The highest step that it climbs, in metres.
    pub step_height: f32,
    /// The steepest ground that it stands on, in radians.
    pub max_slope: f32,
    /// Whether its player's `use` picks up and puts down a body, and `fire` throws it.
    #[serde(default)]
    pub hands: bool,
    /// The heaviest body that it can pick up, in kilograms.
    #[serde(default = "CharacterDef::default_max_carry")]
    pub max_carry: f32,
}

const DEFAULT_RADIUS: f32 = 0.3;
const DEFAULT_HEIGHT: f32 = 1.8;
/// Where the eyes are unless told, as a share of the height.
const EYE_SHARE: f32 = 0.92;
/// The least radius, in metres. Smaller: the gaps that count as touching are no longer small beside it.
const LEAST_RADIUS: f32 = 0.01;
/// The acceleration of an `air_control` of a half, where the ground has none to take a share of.
const AIR_ACCELERATION: f32 = 20.0;
/// Added to `max_slope`, in radians, so that rounding cannot make a ramp of exactly that angle too steep.
const SLOPE_ALLOWANCE: f32 = 1e-3;

impl Profile {
    /// `model` is the size of the character's model, as scaled in the scene.
    pub(super) fn new(def: &CharacterDef, model: Option<Vec3>) -> Self {
        let (radius, height) = match model.map(|size| (size * def.body_scale).abs()) {
            // The narrower way: arms held out and tails are not what a doorway has to clear.
            Some(size) => (max(min(size.x, size.z) * 0.5, LEAST_RADIUS), max(size.y, 2.0 * LEAST_RADIUS)),
            None => (DEFAULT_RADIUS, DEFAULT_HEIGHT),
        };
        let height = def.height.unwrap_or(max(height, 2.0 * def.radius.unwrap_or(0.0)));
        Self {
            radius: def.radius.unwrap_or(max(min(radius, height * 0.5), LEAST_RADIUS)),
            height,
            eye_height: def.eye_height.unwrap_or(height * EYE_SHARE),
            mass: def.mass,
            walk_speed: def.walk_speed,
            run_speed: def.run_speed,
            jump_speed: def.jump_speed,
            acceleration: def.acceleration,
            air_control: def.air_control,
            coyote_time: def.coyote_time,
            jump_buffer: def.jump_buffer,
            step_height: def.step_height,
            max_slope: def.max_slope,
            hands: def.hands,
            max_carry: def.max_carry,
        }
    }

    pub(super) fn check(&self) -> Checked {
        check::within("radius", self.radius, LEAST_RADIUS..=limits::COORDINATE)?;
        check::size("height", self.height)?;
        if self.height < 2.0 * self.radius {
            let message =
                format!("is the full height, so it must be at least twice the radius of {}", self.radius);
            return Err(Invalid::new("height", message));
        }
        check::within("eye_height", self.eye_height, 0.0..=2.0 * limits::COORDINATE)?;
        check::within("mass", self.mass, 1e-6..=1e9)?;
        check::within("walk_speed", self.walk_speed, 0.0..=limits::SPEED)?;
        check::within("run_speed", self.run_speed, 0.0..=limits::SPEED)?;
        check::within("jump_speed", self.jump_speed, 0.0..=limits::SPEED)?;
        check::within("acceleration", self.acceleration.unwrap_or(0.0), 0.0..=1e9)?;
        check::within("air_control", self.air_control, 0.0..=1.0)?;
        check::within("coyote_time", self.coyote_time, 0.0..=60.0)?;
        check::within("jump_buffer", self.jump_buffer, 0.0..=60.0)?;
        check::within("step_height", self.step_height, 0.0..=limits::COORDINATE)?;
        check::within("max_carry", self.max_carry, 0.0..=1e9)?;
        if !(0.0..=FRAC_PI_2).contains(&self.max_slope) {
            let message = format!("must be from 0° to 90°, but is {}°", self.max_slope.to_degrees());
            return Err(Invalid::new("max_slope", message));
        }
        Ok(())
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape::Capsule { radius: self.radius, height: self.height }
    }

    pub(super) fn capsule(&self) -> Capsule {
        // Past 87°, a wall that leans by a hair would be a floor.
        let cosine = max(cos(self.max_slope + SLOPE_ALLOWANCE), 0.05);
        Capsule { radius: self.radius, height: self.height, step: self.step_height, cosine }
    }

    /// How fast steering can change the velocity; `None` for at once.
    pub(super) fn grip(&self, grounded: bool) -> Option<f32> {
        match self.acceleration {
            on_ground if grounded || self.air_control == 1.0 => on_ground,
            Some(acceleration) => Some(acceleration * self.air_control),
            None => Some(AIR_ACCELERATION * self.air_control / (1.0 - self.air_control)),
        }
    }
}
