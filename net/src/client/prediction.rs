//! Two sims: one that steps only the server's frames, and one that runs ahead of it on guesses.
//!
//! While the frames are as they were guessed, each tick is stepped once in each. When one is not, the second goes back to
//! the first and plays on again. So no state is saved in steady play, and every confirmed tick has its checksum compared.

use std::collections::VecDeque;
use std::sync::Arc;

use tickwork_harness::compare;
use tickwork_sim::{EventLedger, InputFrame, PlayerId, PlayerInput, SavedState, Sim};

use super::outbox::Outbox;
use super::{Confirmed, Desync, Stats};
use crate::error::Result;
use crate::frame::{Frame, last_inputs, trim};

pub(super) struct Prediction {
    pub confirmed: Sim,
    pub predicted: Sim,
    saved: SavedState,
    /// The last state that had the server's checksum. `confirmed` is a tick past it while it `is_wrong`.
    pub verified: Option<Confirmed>,
    is_wrong: bool,
    /// The server's frames from `confirmed` on.
    pub frames: VecDeque<Frame>,
    /// The tick after the last of them, and its inputs.
    pub decided: u64,
    pub latest: Vec<PlayerInput>,
    /// What `predicted` has stepped since `confirmed`, unless it `is_stale`.
    guesses: VecDeque<InputFrame>,
    is_stale: bool,
    /// The tick from which a guess made the game fail.
    ceiling: u64,
    /// The level that `predicted` may change to.
    open_level: Option<String>,
    pub ledger: EventLedger,
}

impl Prediction {
    pub fn new(sim: Sim) -> Self {
        let mut prediction = Self {
            predicted: sim.fork(),
            saved: sim.save(),
            verified: None,
            is_wrong: false,
            frames: VecDeque::new(),
            decided: sim.tick(),
            latest: Vec::new(),
            guesses: VecDeque::new(),
            is_stale: false,
            ceiling: u64::MAX,
            open_level: None,
            ledger: EventLedger::default(),
            confirmed: sim,
        };
        prediction.open_level(None);
        prediction
    }

    /// Starts from the server's state.
    pub fn start(&mut self, state: &[u8]) -> Result {
        self.confirmed.load_state_bytes(state)?;
        self.frames.clear();
        (self.decided, self.latest) = (self.confirmed.tick(), last_inputs(&self.confirmed));
        self.adopted();
        self.roll_back(&mut Stats::default())
    }

    /// The tick whose checksum differed, until it is corrected.
    pub fn desync(&self) -> Option<u64> {
        self.is_wrong.then(|| self.confirmed.tick())
    }

    /// Takes on the server's state, which is of the wrong tick or a later one that the frames have reached.
    pub fn correct(&mut self, theirs: Sim) -> Result<Desync> {
        let tick = self.confirmed.tick();
        let found =
            (theirs.tick() == tick).then(|| compare(&self.confirmed, &theirs).ok().flatten()).flatten();
        let (changes, more) = found.map(|found| (found.changes, found.more)).unwrap_or_default();
        self.frames.drain(..(theirs.tick() - tick) as usize);
        if theirs.tick() == tick {
            self.ledger.confirm(tick);
        }
        self.confirmed.restore(&theirs.save())?;
        self.adopted();
        Ok(Desync { tick, changes, more })
    }

    /// The ticks up to a state that was given were never played here, so what was guessed of them is withdrawn.
    fn adopted(&mut self) {
        let tick = self.confirmed.tick();
        if let Some(verified) = self.verified.filter(|verified| verified.tick < tick) {
            self.ledger.record(verified.tick + 1, &[]);
        }
        self.ledger.record(tick, &[]);
        self.ledger.confirm(tick);
        self.verified = Some(Confirmed { tick, checksum: self.confirmed.checksum() });
        (self.is_wrong, self.is_stale) = (false, true);
    }

    /// Steps the server's frames, as far as `until`.
    pub fn confirm(&mut self, until: u64) -> Result {
        while !self.is_wrong
            && self.confirmed.tick() < until
            && let Some(frame) = self.frames.pop_front()
        {
            let (before, sim) = (self.confirmed.tick(), &mut self.confirmed);
            match sim.step(&frame.input) {
                Err(error) if sim.tick() == before => return Err(error.into()),
                // The server did not fail on this tick, so a failure here is a difference like any other.
                stepped => self.is_wrong = stepped.is_err(),
            }
            let (tick, checksum) = (sim.tick(), sim.checksum());
            self.is_wrong |= checksum as u32 != frame.checksum;
            self.is_stale |= self.guesses.pop_front().is_none_or(|guess| guess != frame.input);
            if self.is_stale {
                self.ledger.record(tick, sim.events());
            }
            if !self.is_wrong {
                self.ledger.confirm(tick);
                self.verified = Some(Confirmed { tick, checksum });
            }
        }
        Ok(())
    }

    /// Plays up to `tick`, or as near as a guess can go.
    pub fn predict(&mut self, tick: u64, player: PlayerId, outbox: &mut Outbox, stats: &mut Stats) -> Result {
        if self.is_stale {
            self.roll_back(stats)?;
        }
        if self.open_level.as_deref() != self.confirmed.world().next_level() {
            self.open_level(self.confirmed.world().next_level().map(str::to_owned));
        }
        while self.predicted.tick() < tick.min(self.ceiling) {
            let now = self.predicted.tick();
            let mut frame = InputFrame::default();
            match self.frames.get((now - self.confirmed.tick()) as usize) {
                Some(known) => frame.clone_from(&known.input),
                None => {
                    frame.players.clone_from(&self.latest);
                    outbox.guess(&mut frame, player, now, self.decided);
                    trim(&mut frame.players);
                }
            }
            if self.predicted.step(&frame).is_ok() {
                self.ledger.record(now + 1, self.predicted.events());
                self.guesses.push_back(frame);
            } else if self.predicted.tick() == now {
                break;
            } else {
                // Half a tick is not for showing: play again, up to the last whole one.
                self.roll_back(&mut Stats::default())?;
                self.ceiling = now;
            }
        }
        Ok(())
    }

    fn roll_back(&mut self, stats: &mut Stats) -> Result {
        let depth = self.predicted.tick().saturating_sub(self.confirmed.tick());
        if depth > 0 {
            (stats.rollbacks, stats.rollback_depth) = (stats.rollbacks + 1, depth);
        }
        self.confirmed.save_into(&mut self.saved);
        self.predicted.restore(&self.saved)?;
        self.guesses.clear();
        (self.is_stale, self.ceiling) = (false, u64::MAX);
        Ok(())
    }

    /// Nothing is loaded on a guess: a prediction stops short of a change of level until the request is confirmed.
    fn open_level(&mut self, name: Option<String>) {
        let (levels, open) = (self.confirmed.levels().cloned(), name.clone());
        self.open_level = name;
        self.predicted.set_levels(Arc::new(move |name: &str| match &levels {
            Some(levels) if open.as_deref() == Some(name) => levels.load(name),
            _ => Err("the change is not confirmed".to_owned()),
        }));
    }

    /// Withdraws all that is not confirmed.
    pub fn conclude(&mut self) {
        if let Some(verified) = self.verified {
            self.ledger.record(verified.tick.saturating_add(1), &[]);
            self.ledger.record(u64::MAX, &[]);
        }
    }
}
