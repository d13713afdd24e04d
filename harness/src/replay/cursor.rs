//! Reads a recording's steps in order, one chunk in memory at a time.

use std::collections::VecDeque;

use super::Replay;
use super::index::Mark;
use crate::error::Result;
use crate::format::chunk::Tag;
use crate::format::ticks::{Step, decode_steps};

pub(crate) struct Cursor {
    replay: Replay,
    /// The next chunk, and the tick that the chunks before it reach.
    place: Mark,
    /// Steps up to this tick are passed over.
    after: u64,
    ready: VecDeque<Step>,
}

impl Cursor {
    pub(super) fn new(replay: Replay, place: Mark, after: u64) -> Self {
        Self { replay, place, after, ready: VecDeque::new() }
    }

    pub fn next(&mut self) -> Result<Option<Step>> {
        self.peek()?;
        Ok(self.ready.pop_front())
    }

    pub fn peek(&mut self) -> Result<Option<&Step>> {
        self.fill().map_err(|error| error.at(self.replay.path()))?;
        Ok(self.ready.front())
    }

    fn fill(&mut self) -> Result {
        let open = &self.replay.0;
        while self.ready.is_empty() && self.place.offset < open.index.end {
            let chunk = open.storage.known_chunk(self.place.offset)?;
            if chunk.tag == Tag::Ticks {
                if chunk.number > self.after {
                    let steps = decode_steps(&chunk, self.place.tick, open.index.columns)?;
                    self.ready.extend(steps.into_iter().filter(|step| step.tick > self.after));
                }
                self.place.tick = chunk.number;
            }
            self.place.offset = chunk.end;
        }
        Ok(())
    }
}
