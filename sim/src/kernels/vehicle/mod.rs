//! Cast wheels: a vehicle is one rigid body, which its wheels hold up and push along.
//!
//! A wheel has no mass and no collider. At the end of a tick it is lowered onto the ground ([`cast`]). At the start of
//! the next, [`forces`] finds what its spring and its tyre will bear over that tick, and the rigid-body solver takes
//! those as it takes gravity. So a vehicle adds no constraint to an island, and costs little more than a falling box.

mod cast;
mod controls;
mod forces;
mod tyre;
mod wheel;

use serde::{Deserialize, Serialize};

pub(crate) use self::cast::{Landing, WheelCast, lower_onto};
pub use self::controls::Controls;
pub(crate) use self::controls::steer;
pub(crate) use self::forces::{Chassis, Effort, solve};
pub(crate) use self::tyre::Load;
pub(crate) use self::wheel::Touch;
pub use self::wheel::{Wheel, WheelContact};
use crate::math::min;

/// A wheel's travel unless told, as a share of its radius.
const TRAVEL: f32 = 0.6;
/// The share of its travel by which a spring sags on Earth, unless its frequency is given.
const SAG: f32 = 0.55;
const EARTH: f32 = 9.81;

/// How a vehicle drives. No field depends on its mass, so the defaults suit a go-kart and a lorry alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Handling {
    /// Metres a second squared, from rest. It fades to nothing at the top speed. Default 4.5.
    pub acceleration: f32,
    /// Metres a second. Default 40.
    pub top_speed: f32,
    /// Metres a second. Default 10.
    pub reverse_speed: f32,
    /// Metres a second squared, where the tyres can bear it. Default 10.
    pub braking: f32,
    /// Radians at full lock. At speed it steers no more than the tyres can follow. Default 35°.
    pub max_steer: f32,
    /// The tyres' friction on a default surface. On another it goes as the square root of that one's. Default 1.1.
    pub grip: f32,
    /// Metres that a wheel can rise from its place at rest. Default: 0.6 of its radius.
    pub travel: Option<f32>,
    /// Hertz at which it bounces on its springs. Default: to suit the travel, 1.5 for a car.
    pub frequency: Option<f32>,
    /// Of that bounce: 0 goes on for ever, and 1 just does not overshoot. Default 0.5.
    pub damping: f32,
    /// The stiffness of the bar between the two wheels of an axle, as a share of a spring's. Default 0.5.
    pub anti_roll: f32,
    /// How much of their true leverage the tyres have to roll and pitch it. At 1, a box on wheels overturns in a
    /// hard bend. Default 0.35.
    pub tipping: f32,
}

impl Default for Handling {
    fn default() -> Self {
        Self {
            acceleration: 4.5,
            top_speed: 40.0,
            reverse_speed: 10.0,
            braking: 10.0,
            max_steer: 35_f32.to_radians(),
            grip: 1.1,
            travel: None,
            frequency: None,
            damping: 0.5,
            anti_roll: 0.5,
            tipping: 0.35,
        }
    }
}

setters!(Handling {
    acceleration: [f32], top_speed: [f32], reverse_speed: [f32], braking: [f32], max_steer: [f32], grip: [f32],
    travel: [some f32], frequency: [some f32], damping: [f32], anti_roll: [f32], tipping: [f32],
});

/// One wheel's suspension.
#[derive(Clone, Copy)]
pub(crate) struct Suspension {
    /// Metres that the wheel can rise from its place at rest, and sink.
    pub travel: f32,
    pub droop: f32,
    /// The square of its angular frequency.
    pub stiffness: f32,
}

impl Handling {
    /// For a wheel of `radius` metres. The spring is preloaded to bear `gravity` at rest, and hangs to where it bears nothing.
    #[inline]
    pub(crate) fn suspension(&self, radius: f32, gravity: f32) -> Suspension {
        let travel = self.travel.unwrap_or(TRAVEL * radius);
        let of_hertz = |hertz: f32| (std::f32::consts::TAU * hertz) * (std::f32::consts::TAU * hertz);
        let stiffness = self.frequency.map_or(EARTH / (SAG * travel), of_hertz);
        Suspension { travel, droop: min(gravity / stiffness, travel + 2.0 * radius), stiffness }
    }
}
