//! The last few seconds, for showing a client the very tick on which it went wrong.
//!
//! Saving every tick would cost the server more than all its clients do. It saves a few times a second, and plays on from
//! there when it is asked, a little on each tick.

use std::collections::VecDeque;

use tickwork_sim::{InputFrame, SavedState, Sim};

const SAVES_A_SECOND: u32 = 4;
/// Fewer: a distant client is corrected, but not told what differed.
const SAVES: usize = 16;

#[derive(Default)]
pub(super) struct Past {
    /// With their ticks, oldest first.
    saves: VecDeque<(u64, SavedState)>,
    /// The inputs from the oldest save to the present.
    frames: VecDeque<InputFrame>,
    spare: Vec<InputFrame>,
}

impl Past {
    /// Saves the state that is about to be stepped, if that is due.
    pub fn save(&mut self, sim: &Sim) {
        let every = u64::from(sim.content().settings().tick_rate.div_ceil(SAVES_A_SECOND));
        if self.saves.back().is_some_and(|(tick, _)| sim.tick() - tick < every) {
            return;
        }
        let oldest = (self.saves.len() == SAVES).then(|| self.saves.pop_front()).flatten();
        let reused = oldest.map(|(tick, mut state)| {
            self.spare.extend(self.frames.drain(..(self.saves[0].0 - tick) as usize));
            sim.save_into(&mut state);
            state
        });
        self.saves.push_back((sim.tick(), reused.unwrap_or_else(|| sim.save())));
    }

    /// Keeps the frame that was stepped.
    pub fn push(&mut self, frame: &InputFrame) {
        let mut copy = self.spare.pop().unwrap_or_default();
        copy.clone_from(frame);
        self.frames.push_back(copy);
    }

    /// A sim at the last save that is not after `tick`.
    pub fn before(&self, tick: u64, present: &Sim) -> Option<Sim> {
        let (_, state) = self.saves.iter().rev().find(|(saved, _)| *saved <= tick)?;
        let mut sim = present.fork();
        sim.restore(state).ok().map(|()| sim)
    }

    /// Plays the tick after the sim's. False if that has been forgotten.
    pub fn step(&self, sim: &mut Sim) -> bool {
        let at = self.saves.front().and_then(|(first, _)| sim.tick().checked_sub(*first));
        at.and_then(|at| self.frames.get(at as usize)).is_some_and(|frame| sim.step(frame).is_ok())
    }
}
