//! Python's `Input` and `Command` as a frame, rounded exactly as an input script's are.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use tickwork::{Command, InputFrame, PlayerId, PlayerInput, Sim, limits};

use crate::errors::{bad_input, unknown};
use crate::values::from_python;

const MOVE_UNITS: f64 = 10_000.0;
const DEGREE_UNITS: f64 = 100.0;

#[derive(FromPyObject)]
pub struct Input {
    #[pyo3(attribute("move"))]
    movement: [f32; 2],
    yaw: Option<Angle>,
    pitch: Option<Angle>,
    buttons: Vec<String>,
    channels: BTreeMap<String, i64>,
    present: bool,
}

#[derive(FromPyObject)]
enum Angle {
    Degrees(f64),
    /// The word "own".
    Own(#[expect(dead_code, reason = "Python has checked the word")] String),
}

#[derive(FromPyObject)]
pub struct Order<'py> {
    name: String,
    value: Bound<'py, PyAny>,
    player: Option<i64>,
}

pub fn player_id(number: i64) -> PyResult<PlayerId> {
    let last = limits::PLAYERS - 1;
    let id = u8::try_from(number).ok().filter(|&number| usize::from(number) <= last).map(PlayerId);
    id.ok_or_else(|| {
        bad_input(format_args!("players are numbered from 0 to {last}, and {number} is none of them"))
    })
}

/// The players who are there let go of everything, and keep looking the same way.
pub fn resting(sim: &Sim) -> InputFrame {
    let mut frame = InputFrame::default();
    for player in sim.world().players() {
        let (last, mut input) = (sim.world().input(player), PlayerInput::idle());
        (input.yaw, input.pitch) = (last.yaw, last.pitch);
        frame.set(player, input);
    }
    frame
}

pub fn frame(sim: &Sim, inputs: &[(i64, Input)], commands: &[Order<'_>]) -> PyResult<InputFrame> {
    let mut frame = resting(sim);
    for (player, input) in inputs {
        let player = player_id(*player)?;
        let input = input.quantised(sim, frame.player(player))?;
        frame.set(player, input);
    }
    for order in commands {
        let known = &sim.input_names().commands;
        if !known.contains(&&*order.name) {
            return Err(unknown("command", &order.name, known.iter().copied()));
        }
        let mut command = Command::new(&order.name, from_python(&order.value, 0)?);
        command.player = order.player.map(player_id).transpose()?;
        frame.commands.push(command);
    }
    Ok(frame)
}

impl Input {
    fn quantised(&self, sim: &Sim, last: PlayerInput) -> PyResult<PlayerInput> {
        let (names, mut input) = (sim.input_names(), PlayerInput::idle());
        input.movement =
            match self.movement.map(|part| i16::try_from((f64::from(part) * MOVE_UNITS).round() as i64)) {
                [Ok(right), Ok(forward)] => [right, forward],
                _ => input.moving(self.movement[0], self.movement[1]).movement,
            };
        let units = |degrees: f64| (degrees * DEGREE_UNITS).round() as i64;
        input.yaw = angle(self.yaw.as_ref(), last.yaw, |degrees| {
            u16::try_from(units(degrees)).unwrap_or(units(degrees.rem_euclid(360.0)) as u16)
        });
        input.pitch = angle(self.pitch.as_ref(), last.pitch, |degrees| {
            units(degrees).clamp(i16::MIN.into(), i16::MAX.into()) as i16
        });
        for name in &self.buttons {
            let found = names.buttons.iter().find(|known| known.0 == name);
            input.buttons |=
                found.ok_or_else(|| unknown("button", name, names.buttons.iter().map(|it| it.0)))?.1;
        }
        for (name, &value) in &self.channels {
            let found = names.channels.iter().find(|known| known.0 == name);
            let (_, channel, range) =
                found.ok_or_else(|| unknown("channel", name, names.channels.iter().map(|it| it.0)))?;
            let (low, high) = (range.start(), range.end());
            input.channels[channel.index()] =
                i32::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| {
                    bad_input(format_args!("the channel {name:?} goes from {low} to {high}, but is {value}"))
                })?;
        }
        Ok(if self.present { input } else { PlayerInput::default() })
    }
}

fn angle<T>(given: Option<&Angle>, last: Option<T>, quantise: impl Fn(f64) -> T) -> Option<T> {
    match given {
        None => last,
        Some(Angle::Own(_)) => None,
        Some(&Angle::Degrees(degrees)) => Some(quantise(degrees)),
    }
}
