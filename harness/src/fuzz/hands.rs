//! Inputs like a player's: held for a while, mostly forward, with taps in between.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::ops::RangeInclusive;

use tickwork_sim::{Buttons, Channel, InputFrame, InputNames, PlayerInput, Rng};

/// The controls of one game.
pub(crate) struct Hands {
    buttons: Vec<Buttons>,
    channels: Vec<(Channel, RangeInclusive<i32>)>,
}

/// One input, held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gesture {
    pub input: PlayerInput,
    pub ticks: u64,
}

impl Hands {
    pub fn new(names: &InputNames) -> Self {
        let channels = names.channels.iter().map(|(_, channel, values)| (*channel, values.clone()));
        Self {
            buttons: names.buttons.iter().map(|&(_, button)| button).collect(),
            channels: channels.filter(|(_, values)| !values.is_empty()).collect(),
        }
    }

    /// One player's gestures, for at least `ticks`. Each call has habits of its own, and leaves some buttons
    /// alone: a run that always jumps would never find what only walking does.
    pub fn play(&self, ticks: u64, rate: u32, rng: &mut Rng) -> Vec<Gesture> {
        let habits: Vec<f32> =
            self.buttons.iter().map(|_| [0.0, 0.1, 0.5, 0.9][rng.below(4) as usize]).collect();
        let pace: f32 = [0.5, 2.0, 4.0][rng.below(3) as usize];
        let absence = if rng.chance(0.25) { 0.05 } else { 0.0 };
        let (mut gestures, mut total) = (Vec::<Gesture>::new(), 0);
        while total < ticks {
            let (input, seconds) = match gestures.last() {
                _ if rng.chance(absence) => (PlayerInput::default(), rng.range(0.0..1.0)),
                Some(last) if last.input.present && rng.chance(0.25) => {
                    (last.input.holding(self.press(&habits, rng)), rng.range(0.0..0.15))
                }
                _ => (self.pose(rng).holding(self.press(&habits, rng)), rng.range(0.1..1.5) * pace),
            };
            let length = ((seconds * rate as f32) as u64).max(1);
            gestures.push(Gesture { input, ticks: length });
            total += length;
        }
        gestures
    }

    /// Makes a frame wrong in the ways that a prediction can be: other input, a player who is or is not there,
    /// a command that never came.
    pub fn garble(&self, frame: &mut InputFrame, rng: &mut Rng) {
        frame.players.resize(frame.players.len().max(1), PlayerInput::default());
        for input in &mut frame.players {
            let buttons = self.press(&[0.5; 32], rng);
            *input = if rng.chance(0.1) { PlayerInput::default() } else { self.pose(rng).holding(buttons) };
        }
        frame.commands.retain(|_| rng.chance(0.5));
    }

    fn press(&self, chances: &[f32], rng: &mut Rng) -> Buttons {
        let held = self.buttons.iter().zip(chances).filter(|(_, chance)| rng.chance(**chance));
        held.fold(Buttons::NONE, |all, (&button, _)| all | button)
    }

    fn pose(&self, rng: &mut Rng) -> PlayerInput {
        let (right, forward) = match rng.below(10) {
            0 => (rng.range(-1.0..1.0), rng.range(-1.0..1.0)),
            1..=3 => (rng.below(3) as f32 - 1.0, rng.below(3) as f32 - 1.0),
            _ => (0.0, 1.0),
        };
        // Levels are built along the axes, and so are their seams.
        let yaw = if rng.chance(0.2) { rng.below(8) as f32 * TAU / 8.0 } else { rng.range(0.0..TAU) };
        let pitch = if rng.chance(0.3) { rng.range(-FRAC_PI_2..FRAC_PI_2) } else { 0.0 };
        let input = PlayerInput::idle().moving(right, forward).with_yaw(yaw).with_pitch(pitch);
        self.channels.iter().fold(input, |input, (channel, values)| {
            let (least, most) = (i64::from(*values.start()), i64::from(*values.end()));
            let value = match rng.below(6) {
                0 => least,
                1 => most,
                2 => 0_i64.clamp(least, most),
                _ => least + i64::from(rng.bits()) % (most - least + 1),
            };
            input.with_channel(*channel, value as i32)
        })
    }
}
