//! A player's inputs and commands, from when they are made until they come back in a frame.

use std::collections::VecDeque;

use tickwork_sim::{InputFrame, PlayerId, PlayerInput};

use crate::frame::{Packed, Turns};
use crate::limits;
use crate::stream::Log;
use crate::wire::Put;

/// Commands that are sent and not yet played. More: after a long silence they would pass the server's limit.
const IN_FLIGHT: usize = limits::QUEUED_COMMANDS / 2;

/// It outlives a connection, so that a command which was under way when that broke is played once all the same.
#[derive(Debug)]
pub(super) struct Outbox {
    pub log: Log,
    turns: Turns,
    inputs: VecDeque<(u64, PlayerInput)>,
    /// With the tick that each was sent for.
    sent: VecDeque<(u64, Packed)>,
    /// With the first tick that each may be sent for.
    waiting: VecDeque<(u64, Packed)>,
    played: u64,
}

impl Outbox {
    pub fn new(tick_rate: u32) -> Self {
        let (log, inputs, sent, waiting) = Default::default();
        Self { log, turns: Turns::new(0, tick_rate), inputs, sent, waiting, played: 0 }
    }

    /// Starts a new stream at `tick`, by when the server had played so many of this client's commands.
    pub fn restart(&mut self, tick: u64, tick_rate: u32, played: u64) {
        self.sent.drain(..(played.saturating_sub(self.played) as usize).min(self.sent.len()));
        self.sent.append(&mut self.waiting);
        *self = Self {
            turns: Turns::new(tick, tick_rate),
            waiting: self.sent.split_off(0),
            played,
            ..Self::new(tick_rate)
        };
    }

    /// False if it is full.
    pub fn queue(&mut self, not_before: u64, command: Packed) -> bool {
        let has_room = self.sent.len() + self.waiting.len() < limits::QUEUED_COMMANDS;
        self.waiting.extend(has_room.then_some((not_before, command)));
        has_room
    }

    /// The first tick that has no turn yet.
    pub fn next_tick(&self) -> u64 {
        self.turns.next
    }

    /// Sends the turn of `tick`, with as many commands as the server allows.
    pub fn take_turn(&mut self, tick: u64, input: PlayerInput) {
        let mut record = Vec::new();
        self.turns.put(&mut record, tick, input);
        self.inputs.push_back((tick, input));
        while self.sent.len() < IN_FLIGHT
            && let Some((_, command)) = self
                .waiting
                .pop_front_if(|(due, command)| *due <= tick && self.turns.allowance.spend(command))
        {
            record.counted(&command.bytes);
            self.sent.push_back((tick, command));
        }
        self.log.push(&record);
    }

    /// The oldest command has come back in a frame.
    pub fn played(&mut self) {
        self.sent.pop_front();
        self.played += 1;
    }

    /// Puts the player's own part into the guess for `tick`, when the server's frames have come up to `decided`.
    pub fn guess(&mut self, frame: &mut InputFrame, player: PlayerId, tick: u64, decided: u64) {
        while self.inputs.get(1).is_some_and(|(next, _)| *next <= decided) {
            self.inputs.pop_front();
        }
        let due = self.inputs.partition_point(|(at, _)| *at <= tick);
        if let Some((_, input)) = due.checked_sub(1).map(|last| self.inputs[last]) {
            frame.set(player, input);
        }
        // One that missed its tick is played on the first that it can be.
        let commands = self.sent.iter().filter(|(at, _)| decided.max(*at) == tick);
        frame.commands.extend(commands.map(|(_, packed)| packed.command.clone().player(player)));
    }
}
