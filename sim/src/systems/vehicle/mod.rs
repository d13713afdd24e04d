//! Vehicles: bodies on cast wheels.
//!
//! Before the bodies move, [`step`] gives each vehicle the forces of its wheels, and presses back on what they stand on.
//! Once everything has moved, [`follow_ground`] lowers the wheels again. So what a game reads and a renderer draws is
//! where the ground is now, and the next tick starts from that.

mod ground;
mod looks;
mod seats;
mod system;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::looks::{bake_looks, each_drawn_wheel, outline_wheels};
pub(crate) use self::system::{follow_ground, step};
pub use crate::kernels::vehicle::{Controls, Wheel, WheelContact};
use crate::math::{Quat, Vec3};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::{Handling, Motion, VehicleDef, WheelDef};
use crate::{ObjectId, PlayerId, Rules, limits};

/// A wheel's width unless told, as a share of its radius.
const WIDTH: f32 = 0.7;

/// The component of a body on wheels. A game may change its fields, and its wheels', at any time.
///
/// ```
/// use tickwork_sim::{Controls, ObjectId, Result, Vehicle, World};
///
/// /// Drives at full throttle, and eases off while a tyre is sliding.
/// fn race(world: &mut World, car: ObjectId) -> Result {
///     let vehicle = world.get_mut::<Vehicle>(car)?;
///     let slides = vehicle.wheels().iter().filter_map(|wheel| wheel.contact()).any(|it| it.slip.length() > 3.0);
///     vehicle.drive(Controls::default().throttle(if slides { 0.3 } else { 1.0 }));
///     Ok(())
/// }
/// ```
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Vehicle {
    /// Its engine, brakes, tyres and springs.
    pub handling: Handling,
    /// Whose `move` steers and drives it, and whose `jump` brakes.
    pub player: Option<PlayerId>,
    /// The character at the wheel. With no `player`, that character's player drives, for as long as it is
    /// [seated](crate::World::seat).
    pub driver: Option<ObjectId>,
    controls: Controls,
    /// What the game has asked for the next step.
    asked: Option<Controls>,
    /// Where the steering wheel has got to, from −1 to 1.
    steering: f32,
    speed: f32,
    /// Where the body was when the wheels were last lowered.
    lowered_at: Option<(Vec3, Quat)>,
    wheels: SmallVec<[Wheel; 4]>,
}

reusing_clone!(Vehicle { handling, player, driver, controls, asked, steering, speed, lowered_at, wheels });

impl Vehicle {
    /// Replaces what its player does on the next physics step. With no player, the controls hold until they are replaced.
    pub fn drive(&mut self, controls: Controls) {
        self.asked = Some(controls);
    }

    /// What it was driven with on the last tick, or has been told to be on the next.
    pub fn controls(&self) -> Controls {
        self.asked.unwrap_or(self.controls)
    }

    /// How fast it went forward over its ground at the start of the last tick, in metres a second.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// In the order of the scene.
    pub fn wheels(&self) -> &[Wheel] {
        &self.wheels
    }

    /// The same, to change.
    pub fn wheels_mut(&mut self) -> &mut [Wheel] {
        &mut self.wheels
    }

    fn check(&self) -> Checked {
        if let Some(PlayerId(number)) = self.player.filter(|it| usize::from(it.0) >= limits::PLAYERS) {
            let message = format!("is {number}, and the limit is {} players, from 0", limits::PLAYERS);
            return Err(Invalid::new("player", message));
        }
        check_handling(&self.handling)?;
        check::within("steering", self.steering, -1.0..=1.0)?;
        let advice = match self.wheels.len() {
            0 => "a vehicle needs wheels, and has none; list them, as in wheels = [{ position = [0.9, -0.4, -1.3], \
                  radius = 0.35, steer = true, drive = true }, ...]"
                .to_owned(),
            count if count > limits::WHEELS => format!("has {count} wheels, and the limit is {}", limits::WHEELS),
            _ => {
                let each = |(at, wheel)| check_wheel(wheel).map_err(|it| it.under(&format!("wheels.{at}")));
                return self.wheels.iter().enumerate().try_for_each(each);
            }
        };
        Err(Invalid::new("wheels", advice))
    }
}

fn check_handling(it: &Handling) -> Checked {
    check::within("acceleration", it.acceleration, 0.0..=1000.0)?;
    check::within("top_speed", it.top_speed, 0.0..=limits::SPEED)?;
    check::within("reverse_speed", it.reverse_speed, 0.0..=limits::SPEED)?;
    check::within("braking", it.braking, 0.0..=1000.0)?;
    check::within("max_steer", (it.max_steer.to_degrees() * 1e3).round() / 1e3, 0.0..=80.0)?;
    check::within("grip", it.grip, 0.0..=100.0)?;
    it.travel.map_or(Ok(()), |travel| check::size("travel", travel))?;
    it.frequency.map_or(Ok(()), |hertz| check::within("frequency", hertz, 0.1..=1000.0))?;
    check::within("damping", it.damping, 0.0..=100.0)?;
    check::within("anti_roll", it.anti_roll, 0.0..=10.0)?;
    check::within("tipping", it.tipping, 0.0..=1.0)
}

fn check_wheel(wheel: &Wheel) -> Checked {
    check::position("position", wheel.position)?;
    check::size("radius", wheel.radius)?;
    check::within("width", wheel.width, 0.0..=limits::COORDINATE)?;
    check::within("grip", wheel.grip, 0.0..=100.0)?;
    wheel.touch.map_or(Ok(()), |touch| check::within("touch.friction", touch.friction, 0.0..=100.0))
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Vehicle>("tickwork_vehicle", |vehicle, _| vehicle.check());
}

pub(crate) fn bake(baking: &Baking<'_>, def: &VehicleDef) -> Checked<Vehicle> {
    if !matches!(baking.def.motion, Motion::Body(_)) {
        let advice = "give it a `shape` and a `body`, as in body = { mass = 1200 }";
        return Err(Invalid::new(
            "vehicle",
            format!("a vehicle is a body on wheels, and this has no `body`; {advice}"),
        ));
    }
    if let Some(at) =
        def.wheels.iter().position(|it| it.model.is_some_and(|id| id.index() >= baking.scene.models.len()))
    {
        return Err(Invalid::new(
            format!("vehicle.wheels.{at}.model"),
            "refers to a model that the scene does not have",
        ));
    }
    let wheel = |&WheelDef { position, radius, width, steer, drive, grip, .. }: &WheelDef| Wheel {
        steer,
        drive,
        grip,
        ..Wheel::new(position, radius, width.unwrap_or(WIDTH * radius))
    };
    let vehicle = Vehicle {
        handling: def.handling,
        player: def.player,
        driver: None,
        controls: Controls::default().brake(f32::from(def.parked)),
        asked: None,
        steering: 0.0,
        speed: 0.0,
        lowered_at: None,
        wheels: def.wheels.iter().map(wheel).collect(),
    };
    vehicle.check().map_err(|invalid| invalid.under("vehicle"))?;
    Ok(vehicle)
}

impl Part for Vehicle {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.clone());
    }
}
