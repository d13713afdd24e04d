//! A local player's commands, on their way into inputs.

use std::collections::VecDeque;

use super::input::COMMAND_BYTES;

#[derive(Debug, Default)]
pub(super) struct Outbox {
    /// Packed, each at most [`COMMAND_BYTES`] long.
    waiting: VecDeque<Vec<u8>>,
    /// The frame that `sending` belongs to.
    frame: Option<u64>,
    sending: Vec<u8>,
    batch: u8,
}

impl Outbox {
    pub fn push(&mut self, command: Vec<u8>) {
        self.waiting.push_back(command);
    }

    /// The batch of commands that rides on `frame`: as many as fit, in order. While GGRS waits for a peer it is offered the
    /// same frame again and keeps only the first offer, so the answer for a frame never changes.
    pub fn for_frame(&mut self, frame: u64) -> (u8, &[u8]) {
        if self.frame.replace(frame) != Some(frame) {
            self.sending.clear();
            while let Some(command) =
                self.waiting.pop_front_if(|it| self.sending.len() + it.len() <= COMMAND_BYTES)
            {
                self.sending.extend(command);
            }
            self.batch = self.batch.wrapping_add(u8::from(!self.sending.is_empty()));
        }
        (self.batch, &self.sending)
    }
}
