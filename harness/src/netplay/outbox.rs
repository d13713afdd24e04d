//! A local player's presses and commands, on their way into inputs.
//!
//! GGRS drops some of what it is offered, and does not say so: all but the first offer while it waits for a peer, and a
//! few frames when the input delay is lowered. So each input is marked with its frame, and what is found never to have
//! been played is offered again. Peers take batches of commands only in the order of their numbers.

use std::collections::VecDeque;

use tickwork_sim::{Buttons, PlayerInput};

use super::input::{COMMAND_BYTES, NetInput, Report};

/// Offers that are remembered. GGRS holds no more inputs than this.
const OFFERS: usize = 128;

#[derive(Debug)]
struct Batch {
    number: u8,
    bytes: Vec<u8>,
    /// The frame that it was offered on, unless it is to be offered again.
    offered: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    /// Packed, each at most [`COMMAND_BYTES`] long.
    waiting: VecDeque<Vec<u8>>,
    /// Not yet seen to be played.
    batches: VecDeque<Batch>,
    last_number: u8,
    /// The buttons of the last sample, and those that have gone down and are in no offer yet.
    held: Buttons,
    pressed: Buttons,
    last_offer: Option<(u64, NetInput)>,
    /// The frames of the offers that have not been played, each with the buttons that went down in it.
    offers: VecDeque<(u64, Buttons)>,
}

impl Outbox {
    pub fn push(&mut self, command: Vec<u8>) {
        self.waiting.push_back(command);
    }

    /// Looks at input that no frame may take.
    pub fn sample(&mut self, input: PlayerInput) {
        self.pressed.0 |= input.buttons.0 & !self.held.0;
        self.held = input.buttons;
    }

    /// What rides on `frame`. The answer for a frame never changes.
    pub fn offer(&mut self, frame: u64, mut input: PlayerInput, report: impl FnOnce() -> Report) -> NetInput {
        self.sample(input);
        let before = match self.last_offer {
            Some((last, offer)) if last == frame => return offer,
            last => last.and_then(|(_, offer)| offer.player_input()).unwrap_or_default().buttons,
        };
        // A button that is down already must come up for a tick before it can be pressed again.
        let (now, later) = (self.pressed.0 & !before.0, self.pressed.0 & before.0);
        (input.buttons.0, self.pressed.0) = ((input.buttons.0 | now) & !later, later);
        if self.offers.len() == OFFERS {
            self.offers.pop_front();
        }
        self.offers.push_back((frame, Buttons(now)));

        self.fill_batch();
        let batch = self.batches.iter_mut().find(|batch| batch.offered.is_none());
        let (number, bytes) = batch.map_or((0, &[][..]), |batch| {
            batch.offered = Some(frame);
            (batch.number, &batch.bytes)
        });
        self.last_offer.insert((frame, NetInput::new(input, frame, number, bytes, report()))).1
    }

    fn fill_batch(&mut self) {
        if self.waiting.is_empty()
            || self.batches.len() >= OFFERS
            || self.batches.iter().any(|it| it.offered.is_none())
        {
            return;
        }
        let mut bytes = Vec::new();
        while let Some(command) = self.waiting.pop_front_if(|it| bytes.len() + it.len() <= COMMAND_BYTES) {
            bytes.extend(command);
        }
        self.last_number = self.last_number.wrapping_add(1);
        self.batches.push_back(Batch { number: self.last_number, bytes, offered: None });
    }

    /// One of its own inputs is played for the first time, after which the last batch that was taken is `taken`.
    pub fn played(&mut self, input: &NetInput, taken: u8) {
        let Some(at) = self.offers.iter().position(|(frame, _)| input.was_offered_on(*frame)) else { return };
        let (frame, held) = (self.offers[at].0, input.player_input().unwrap_or_default().buttons);
        self.offers.drain(..=at).for_each(|(_, pressed)| self.pressed.0 |= pressed.0 & !held.0);
        self.batches.pop_front_if(|batch| batch.number == taken);
        if self.batches.front().is_some_and(|batch| batch.offered.is_some_and(|offered| offered <= frame)) {
            self.batches.iter_mut().for_each(|batch| batch.offered = None);
        }
    }
}
