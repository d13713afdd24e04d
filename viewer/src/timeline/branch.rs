//! A run that is being played: its start, its inputs, and enough saved states to go back quickly.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use tickwork_content::InputScript;
use tickwork_sim::{Drag, InputFrame, SavedState, Sim};

/// Ticks between saved states near the present. Larger: rewinding stutters.
const SPACING: u64 = 16;
/// Saved states kept. They thin out with distance from the present, so memory is bounded however long the run.
const MOST_SAVED: usize = 96;
/// How long a script that does not say lasts at least, as in `run`.
const OPEN_ENDED: u64 = 600;

/// A script's inputs, if there is one, and then those that were played by hand.
pub(crate) struct Branch {
    pub start: Sim,
    pub sim: Sim,
    /// The furthest tick that has been played to.
    pub reached: u64,
    script: Option<Arc<InputScript>>,
    /// The tick on which the script gives way to `frames`.
    by_hand_from: u64,
    /// Whether that was chosen, and is not merely where the script ends.
    is_taken: bool,
    frames: Vec<InputFrame>,
    saved: BTreeMap<u64, Arc<SavedState>>,
}

impl Branch {
    pub fn new(sim: Sim, script: Option<InputScript>) -> Self {
        let tick = sim.tick();
        let end = |script: &InputScript| {
            script.end().max(tick.saturating_add(if script.is_open_ended() { OPEN_ENDED } else { 0 }))
        };
        Self {
            start: sim.fork(),
            saved: [(tick, sim.save().into())].into(),
            by_hand_from: script.as_ref().map_or(tick, end),
            script: script.map(Arc::new),
            is_taken: false,
            frames: Vec::new(),
            reached: tick,
            sim,
        }
    }

    /// One of its own, for another thread.
    pub fn fork(&self) -> Self {
        let (script, frames, saved) = (self.script.clone(), self.frames.clone(), self.saved.clone());
        Self { start: self.start.fork(), sim: self.sim.fork(), script, frames, saved, ..*self }
    }

    /// What was played by hand, from another start and after another version of the script. A drag of an object that
    /// the new scene lacks is left out.
    pub fn moved_to(self, start: Sim, script: Option<InputScript>) -> Self {
        let (mut fresh, mut frames) = (Self::new(start, script), self.frames);
        let mut alone = InputFrame::default();
        for frame in &mut frames {
            frame.commands.retain(|command| {
                alone.commands = vec![command.clone()];
                command.name != Drag::NAME || fresh.start.check_input(&alone).is_ok()
            });
        }
        if self.is_taken {
            (fresh.by_hand_from, fresh.is_taken, fresh.frames) = (self.by_hand_from, true, frames);
        }
        fresh
    }

    /// The tick from which it is played by hand, if any of it is.
    pub fn by_hand_from(&self) -> Option<u64> {
        (self.is_taken || self.script.is_none()).then_some(self.by_hand_from)
    }

    pub fn last_tick(&self) -> u64 {
        self.by_hand_from + self.frames.len() as u64
    }

    /// The input of the step from `tick`.
    pub fn frame(&self, tick: u64) -> Option<Cow<'_, InputFrame>> {
        match tick.checked_sub(self.by_hand_from) {
            Some(at) => self.frames.get(at as usize).map(Cow::Borrowed),
            None => self.scripted(tick).map(Cow::Owned),
        }
    }

    /// What the script says of a tick, whether or not it still drives.
    pub fn scripted(&self, tick: u64) -> Option<InputFrame> {
        let mut frame = InputFrame::default();
        self.script.as_ref()?.frame(tick, &mut frame);
        Some(frame)
    }

    /// Plays the next known input; false at the end.
    pub fn step(&mut self) -> tickwork_sim::Result<bool> {
        let Some(frame) = self.frame(self.sim.tick()).map(Cow::into_owned) else { return Ok(false) };
        let stepped = self.sim.step(&frame);
        self.note(stepped).map(|()| true)
    }

    /// Plays and stores one more input, at the end. `step` is [`Sim::step`], or a recorder's.
    pub fn extend(
        &mut self,
        frame: InputFrame,
        step: impl FnOnce(&mut Sim, &InputFrame) -> tickwork_sim::Result,
    ) -> tickwork_sim::Result {
        let stepped = step(&mut self.sim, &frame);
        // A tick that failed half-way still counts, so that it can be played again and looked at.
        if self.sim.tick() > self.last_tick() {
            self.frames.push(frame);
            self.is_taken = true;
        }
        self.note(stepped)
    }

    /// Goes toward a tick for as long as `goes_on` says. It arrives by a step wherever it can, so that the tick's events are
    /// there to see.
    pub fn seek(&mut self, tick: u64, mut goes_on: impl FnMut(u64) -> bool) -> tickwork_sim::Result {
        let nearest = self.saved.range(..tick).next_back().or(self.saved.first_key_value());
        if let Some((_, state)) = nearest.filter(|(saved, _)| !(**saved..=tick).contains(&self.sim.tick())) {
            self.sim.restore(state)?;
        }
        while self.sim.tick() < tick && self.step()? && goes_on(self.sim.tick()) {}
        Ok(())
    }

    /// Forgets everything after the present tick.
    pub fn cut(&mut self) {
        let now = self.sim.tick();
        (self.by_hand_from, self.is_taken, self.reached) = (self.by_hand_from.min(now), true, now);
        self.frames.truncate((now - self.by_hand_from) as usize);
        self.saved.retain(|&tick, _| tick <= now);
    }

    fn note(&mut self, stepped: tickwork_sim::Result) -> tickwork_sim::Result {
        self.reached = self.reached.max(self.sim.tick());
        stepped.inspect(|()| self.save())
    }

    fn save(&mut self) {
        let now = self.sim.tick();
        if !now.is_multiple_of(SPACING) || self.saved.contains_key(&now) {
            return;
        }
        self.saved.insert(now, self.sim.save().into());
        if self.saved.len() > MOST_SAVED {
            let ticks: Vec<u64> = self.saved.keys().copied().collect();
            let missed = |three: &[u64]| (three[2] - three[0]) as f64 / (three[1].abs_diff(now) + 1) as f64;
            if let Some(least) = ticks.windows(3).min_by(|a, b| missed(a).total_cmp(&missed(b))) {
                self.saved.remove(&least[1]);
            }
        }
    }
}
