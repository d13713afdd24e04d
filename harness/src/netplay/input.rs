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
/// Clear only in the blank that GGRS makes up, for the frames of the input delay and for a peer not yet heard from.
const GIVEN: u8 = 8;

/// The low half of the checksum of a confirmed frame; frame 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Report {
    pub frame: u32,
    pub checksum: u32,
}

/// The low bits of the frame that an input was offered on. Only its own peer reads it, so it makes no guess wrong.
#[derive(Clone, Copy, Debug, Default, Eq, Serialize, Deserialize)]
struct Mark(u8);

impl PartialEq for Mark {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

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
    mark: Mark,
    pub(super) report: Report,
    /// The number of its commands' batch. GGRS repeats and drops inputs when the delay changes, and this shows it.
    batch: u8,
    command_length: u8,
    commands: [[u8; HALF]; 2],
}

impl NetInput {
    /// `commands` are at most [`COMMAND_BYTES`] long.
    pub(super) fn new(input: PlayerInput, frame: u64, batch: u8, commands: &[u8], report: Report) -> Self {
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        let mut packed = Self {
            flags: GIVEN
                | flag(input.present, PRESENT)
                | flag(input.yaw.is_some(), HAS_YAW)
                | flag(input.pitch.is_some(), HAS_PITCH),
            movement: input.movement,
            yaw: input.yaw.unwrap_or(0),
            pitch: input.pitch.unwrap_or(0),
            buttons: input.buttons.0,
            channels: input.channels,
            mark: Mark(frame as u8),
            report,
            batch,
            command_length: commands.len() as u8,
            commands: [[0; HALF]; 2],
        };
        packed.commands.as_flattened_mut()[..commands.len()].copy_from_slice(commands);
        packed
    }

    pub(super) fn was_offered_on(&self, frame: u64) -> bool {
        self.flags & GIVEN != 0 && self.mark.0 == frame as u8
    }

    /// `None` for a blank.
    pub(super) fn player_input(&self) -> Option<PlayerInput> {
        let mut input = PlayerInput::default();
        input.present = self.flags & PRESENT != 0;
        input.movement = self.movement;
        input.yaw = (self.flags & HAS_YAW != 0).then_some(self.yaw);
        input.pitch = (self.flags & HAS_PITCH != 0).then_some(self.pitch);
        input.buttons = Buttons(self.buttons);
        input.channels = self.channels;
        (self.flags & GIVEN != 0).then_some(input)
    }

    /// Its commands, if they are the batch after `taken`, which then counts them. None if a peer claims more than there can be.
    pub(super) fn take_commands(&self, taken: &mut u8) -> &[u8] {
        if self.command_length == 0 || self.batch != taken.wrapping_add(1) {
            return &[];
        }
        *taken = self.batch;
        self.commands.as_flattened().get(..usize::from(self.command_length)).unwrap_or_default()
    }
}

/// Guesses that a player goes on as before, but sends no command twice.
#[derive(Clone, Copy, Debug)]
pub struct Predictor;

impl ggrs::InputPredictor<NetInput> for Predictor {
    fn predict(previous: NetInput) -> NetInput {
        NetInput { batch: 0, command_length: 0, commands: [[0; HALF]; 2], ..previous }
    }
}
