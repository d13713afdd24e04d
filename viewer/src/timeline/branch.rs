//! A run that is being played: its start, its inputs, and enough saved states to go back quickly.

use std::collections::BTreeMap;

use tickwork_sim::{InputFrame, SavedState, Sim};

/// Ticks between saved states near the present. Larger: rewinding stutters.
const SPACING: u64 = 16;
/// Saved states kept. They thin out with distance from the present, so memory is bounded however long the run.
const MOST_SAVED: usize = 96;

pub(crate) struct Branch {
    pub start: Sim,
    pub sim: Sim,
    /// From the start's tick on.
    pub frames: Vec<InputFrame>,
    saved: BTreeMap<u64, SavedState>,
}

impl Branch {
    pub fn new(sim: Sim) -> Self {
        Self { start: sim.fork(), saved: [(sim.tick(), sim.save())].into(), sim, frames: Vec::new() }
    }

    pub fn last_tick(&self) -> u64 {
        self.start.tick() + self.frames.len() as u64
    }

    fn position(&self) -> usize {
        (self.sim.tick() - self.start.tick()) as usize
    }

    /// Plays the next stored input; false at the end.
    pub fn step(&mut self) -> tickwork_sim::Result<bool> {
        let Some(frame) = self.frames.get(self.position()) else { return Ok(false) };
        self.sim.step(frame)?;
        self.save();
        Ok(true)
    }

    /// Plays and stores one more input, at the end. `step` is [`Sim::step`], or a recorder's.
    pub fn extend(
        &mut self,
        frame: InputFrame,
        step: impl FnOnce(&mut Sim, &InputFrame) -> tickwork_sim::Result,
    ) -> tickwork_sim::Result {
        let stepped = step(&mut self.sim, &frame);
        // A tick that failed half-way still counts, so that it can be played again and looked at.
        if self.position() > self.frames.len() {
            self.frames.push(frame);
        }
        stepped.inspect(|()| self.save())
    }

    /// Arrives by a step wherever it can, so that the tick's events are there to see.
    pub fn seek(&mut self, tick: u64) -> tickwork_sim::Result {
        let nearest = self.saved.range(..tick).next_back().or(self.saved.first_key_value());
        if let Some((_, state)) = nearest.filter(|(saved, _)| !(**saved..=tick).contains(&self.sim.tick())) {
            self.sim.restore(state)?;
        }
        while self.sim.tick() < tick && self.step()? {}
        Ok(())
    }

    /// Forgets everything after the present tick.
    pub fn cut(&mut self) {
        self.frames.truncate(self.position());
        self.saved.retain(|&tick, _| tick <= self.sim.tick());
    }

    fn save(&mut self) {
        let now = self.sim.tick();
        if !now.is_multiple_of(SPACING) || self.saved.contains_key(&now) {
            return;
        }
        self.saved.insert(now, self.sim.save());
        if self.saved.len() > MOST_SAVED {
            let ticks: Vec<u64> = self.saved.keys().copied().collect();
            let missed = |three: &[u64]| (three[2] - three[0]) as f64 / (three[1].abs_diff(now) + 1) as f64;
            if let Some(least) = ticks.windows(3).min_by(|a, b| missed(a).total_cmp(&missed(b))) {
                self.saved.remove(&least[1]);
            }
        }
    }
}
