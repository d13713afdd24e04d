//! Vehicles, as they are authored.

use serde::{Deserialize, Serialize};

use super::ModelId;
use crate::PlayerId;
pub use crate::kernels::vehicle::Handling;
use crate::math::Vec3;

/// Puts a body on wheels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct VehicleDef {
    /// Whose `move` steers and drives it, and whose `jump` brakes. With none, its driver or the game does.
    pub player: Option<PlayerId>,
    /// Whether it starts with its brakes on. They hold until someone drives it.
    pub parked: bool,
    /// At least one.
    pub wheels: Vec<WheelDef>,
    /// Its engine, brakes, tyres and springs.
    pub handling: Handling,
}

setters!(VehicleDef { player: [some PlayerId], parked: [bool], handling: [Handling] });

impl VehicleDef {
    /// A vehicle on these wheels.
    pub fn new(wheels: impl IntoIterator<Item = WheelDef>) -> Self {
        Self { wheels: wheels.into_iter().collect(), ..Self::default() }
    }
}

/// One wheel. It rolls along the body's forward, and is sprung along its up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WheelDef {
    /// Its centre at rest, in the body's space.
    pub position: Vec3,
    /// Metres.
    pub radius: f32,
    /// Metres. Default: 0.7 of its radius.
    pub width: Option<f32>,
    /// Whether it turns with the steering.
    pub steer: bool,
    /// Whether the engine drives it.
    pub drive: bool,
    /// Multiplies the vehicle's grip. Default 1.
    pub grip: f32,
    /// False: not drawn.
    pub visible: bool,
    /// What is drawn, with its axle along X. With none, a plain wheel is.
    pub model: Option<ModelId>,
}

impl Default for WheelDef {
    fn default() -> Self {
        Self::new(Vec3::ZERO, 0.35)
    }
}

setters!(WheelDef {
    width: [some f32], steer: [bool], drive: [bool], grip: [f32], visible: [bool], model: [some ModelId],
});

impl WheelDef {
    /// A wheel that only rolls and brakes.
    pub const fn new(position: Vec3, radius: f32) -> Self {
        Self {
            position,
            radius,
            width: None,
            steer: false,
            drive: false,
            grip: 1.0,
            visible: true,
            model: None,
        }
    }
}
