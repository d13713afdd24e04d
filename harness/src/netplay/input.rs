//! One player's input as GGRS carries it.

use serde::{Deserialize, Serialize};
use tickwork_sim::{Buttons, Channel, PlayerInput};

/// The bytes of commands that one player can send on one tick.
pub(super) const COMMAND_BYTES: usize = 64;
/// serde has arrays of up to 32.
const HALF: usize = COMMAND_BYTES / 2;

const PRESENT: u8 = 1;
const HAS_YAW: u8 = 2;
const HAS_PITCH: u8 = 4;

/// A player's input and commands for one tick. Every value has the same length on the wire, as GGRS requires,
/// and GGRS sends only what changed, so the unused parts cost next to nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetInput {
    flags: u8,
    movement: [i16; 2],
    yaw: u16,
    pitch: i16,
    buttons: u32,
    channels: [i32; Channel::COUNT],
    /// Counts the inputs that had commands. GGRS repeats an input when its delay is raised, and this shows it.
    pub(super) batch: u8,
    command_length: u8,
    commands: [[u8; HALF]; 2],
}

impl NetInput {
    /// `commands` are at most [`COMMAND_BYTES`] long.
    pub(super) fn new(input: PlayerInput, batch: u8, commands: &[u8]) -> Self {
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        let mut packed = Self {
            flags: flag(input.present, PRESENT)
                | flag(input.yaw.is_some(), HAS_YAW)
                | flag(input.pitch.is_some(), HAS_PITCH),
            movement: input.movement,
            yaw: input.yaw.unwrap_or(0),
            pitch: input.pitch.unwrap_or(0),
            buttons: input.buttons.0,
            channels: input.channels,
            batch,
            command_length: commands.len() as u8,
            commands: [[0; HALF]; 2],
        };
        packed.commands.as_flattened_mut()[..commands.len()].copy_from_slice(commands);
        packed
    }

    pub(super) fn player_input(&self) -> PlayerInput {
        let mut input = PlayerInput::default();
        input.present = self.flags & PRESENT != 0;
        input.movement = self.movement;
        input.yaw = (self.flags & HAS_YAW != 0).then_some(self.yaw);
        input.pitch = (self.flags & HAS_PITCH != 0).then_some(self.pitch);
        input.buttons = Buttons(self.buttons);
        input.channels = self.channels;
        input
    }

    /// None if a peer claims more than there can be.
    pub(super) fn commands(&self) -> &[u8] {
        self.commands.as_flattened().get(..usize::from(self.command_length)).unwrap_or_default()
    }
}

/// Guesses that a player goes on as before, but sends no command twice.
#[derive(Clone, Copy, Debug)]
pub struct Predictor;

impl ggrs::InputPredictor<NetInput> for Predictor {
    fn predict(previous: NetInput) -> NetInput {
        NetInput::new(previous.player_input(), previous.batch, &[])
    }
}
