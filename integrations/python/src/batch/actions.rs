//! From a row of numbers between −1 and 1 to a player's input.

use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::RangeInclusive;

use pyo3::prelude::*;
use tickwork::math::yaw_of;
use tickwork::{Buttons, Channel, InputNames, PlayerInput, Transform};

use crate::errors::{bad_input, unknown};

const BUILT_IN: [&str; 6] = ["move", "move.x", "move.y", "turn", "yaw", "pitch"];

pub struct Actions {
    pub columns: Vec<(String, Control)>,
    /// Radians in a tick, at 1.
    turn: f32,
}

#[derive(PartialEq)]
pub enum Control {
    Right,
    Forward,
    Turn,
    Yaw,
    Pitch,
    Button(Buttons),
    Channel(Channel, RangeInclusive<i32>),
}

impl Actions {
    pub fn new(wanted: &[String], names: &InputNames, turn: f32) -> PyResult<Self> {
        let mut columns = Vec::<(String, Control)>::new();
        for name in wanted {
            for name in if name == "move" { vec!["move.x", "move.y"] } else { vec![&**name] } {
                let control = Control::named(name, names)?;
                let both_turn = |other: &Control| {
                    [other, &control].iter().all(|it| matches!(it, Control::Turn | Control::Yaw))
                };
                if let Some((other, _)) = columns.iter().find(|it| it.1 == control || both_turn(&it.1)) {
                    return Err(bad_input(format_args!(
                        "the actions {other:?} and {name:?} set the same thing"
                    )));
                }
                columns.push((name.to_owned(), control));
            }
        }
        Ok(Self { columns, turn })
    }

    /// `pose` is that of the player's object, if it has one, and `last` the player's input on the last tick.
    pub fn input(&self, row: &[f32], pose: impl Fn() -> Option<Transform>, last: PlayerInput) -> PlayerInput {
        let (mut input, mut movement) = (PlayerInput::idle(), [0.0; 2]);
        for ((_, control), amount) in self.columns.iter().zip(row.iter().map(|it| it.clamp(-1.0, 1.0))) {
            match control {
                Control::Right => movement[0] = amount,
                Control::Forward => movement[1] = amount,
                Control::Turn => {
                    let now = pose().map(|pose| yaw_of(pose.forward())).or(last.yaw_radians());
                    input = input.with_yaw(now.unwrap_or(0.0) + amount * self.turn);
                }
                Control::Yaw => input = input.with_yaw(amount * PI),
                Control::Pitch => input = input.with_pitch(amount * FRAC_PI_2),
                Control::Button(button) if amount > 0.0 => input.buttons |= *button,
                Control::Button(_) => {}
                Control::Channel(channel, range) => {
                    // Each value gets an equal share of the interval.
                    let (low, high) = (f64::from(*range.start()), f64::from(*range.end()));
                    let value = low + (f64::from(amount) + 1.0) / 2.0 * (high - low + 1.0);
                    input = input.with_channel(*channel, value.floor().min(high) as i32);
                }
            }
        }
        input.moving(movement[0], movement[1])
    }
}

impl Control {
    fn named(name: &str, names: &InputNames) -> PyResult<Self> {
        let (buttons, channels) = (names.buttons.iter(), names.channels.iter());
        let button = buttons.clone().find(|it| it.0 == name).map(|it| Self::Button(it.1));
        let channel = channels.clone().find(|it| it.0 == name).map(|it| Self::Channel(it.1, it.2.clone()));
        button.or(channel).map(Ok).unwrap_or_else(|| match name {
            "move.x" => Ok(Self::Right),
            "move.y" => Ok(Self::Forward),
            "turn" => Ok(Self::Turn),
            "yaw" => Ok(Self::Yaw),
            "pitch" => Ok(Self::Pitch),
            _ => {
                let known = BUILT_IN.into_iter().chain(buttons.map(|it| it.0)).chain(channels.map(|it| it.0));
                Err(unknown("action", name, known))
            }
        })
    }
}
