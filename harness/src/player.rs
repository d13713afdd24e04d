//! Plays a recording on a sim of its own, forward and to any tick.
//!
//! A seek starts from the nearest state that this player would have reached itself. Stored keyframes are such
//! states while the rules and types are those of the recording, and while it follows them under other rules.
//! Otherwise the player keeps a few states of its own as it goes, spread ever more thinly, so that memory is bounded
//! either way.

pub(crate) mod viewing;

use tickwork_sim::{Game, InputFrame, SavedState, Sim, Threads};

use crate::error::{FileError, Result};
use crate::format::ticks::Step;
use crate::guide::Guide;
use crate::probe::Probe;
use crate::replay::{Cursor, Keyframe, Replay};

/// States of its own that a player keeps. Fewer: seeking in a recording that has diverged is slower.
const MOST_FRESH: usize = 32;

/// Plays a replay, and seeks in it.
///
/// ```no_run
/// use tickwork_harness::{Player, Replay};
///
/// let mut player = Player::new(&Replay::open("stairs.replay")?, &tickwork_sim::Plain)?;
/// player.seek(400)?;
/// while player.step()? {
///     println!("{}: {} events", player.sim().tick(), player.sim().events().len());
/// }
/// # Ok::<(), tickwork_harness::FileError>(())
/// ```
pub struct Player {
    run: Run,
    probe: Probe,
    /// Only while it follows the stored states of other rules.
    guide: Option<Guide>,
    trusts_keyframes: bool,
    diverged_at: Option<u64>,
    /// By rising tick, from the first.
    fresh: Vec<(u64, SavedState)>,
    fresh_every: u64,
    /// The last step failed, and may have left half a tick.
    failed: bool,
}

tickwork_sim::brief_debug!(Player { diverged_at });

/// A sim that is fed from a recording.
pub(crate) struct Run {
    pub replay: Replay,
    pub sim: Sim,
    pub cursor: Cursor,
}

impl Run {
    pub fn new(replay: &Replay, sim: Sim) -> Self {
        Self { replay: replay.clone(), cursor: replay.cursor(sim.tick()), sim }
    }
}

impl Player {
    /// A player at the recording's first tick. If that was made under other rules, the player follows its stored
    /// states: each is shown as it was recorded, and only the ticks between are played by today's rules.
    ///
    /// # Errors
    /// As [`Replay::start`].
    pub fn new(replay: &Replay, game: &dyn Game) -> Result<Self> {
        if !replay.has_other_rules(game) {
            return Self::resimulating(replay, game);
        }
        let (sim, guide) = Guide::start(replay, game)?;
        Self::with(replay, sim, Some(guide))
    }

    /// A player of the inputs alone, whatever the rules: it shows what they would do today.
    ///
    /// # Errors
    /// As [`Replay::start`].
    pub fn resimulating(replay: &Replay, game: &dyn Game) -> Result<Self> {
        Self::with(replay, replay.start(game)?, None)
    }

    fn with(replay: &Replay, sim: Sim, guide: Option<Guide>) -> Result<Self> {
        let (info, today) = (replay.info(), sim.fingerprint());
        let same_rules = (today.rules, today.game_rules) == (info.rules, info.game_rules);
        let mut player = Self {
            probe: Probe::new(&sim, replay.layout()),
            trusts_keyframes: guide.is_some() || (same_rules && sim.layout() == replay.layout()),
            guide,
            diverged_at: None,
            fresh: vec![(sim.tick(), sim.save())],
            fresh_every: info.tick_rate.into(),
            failed: false,
            run: Run::new(replay, sim),
        };
        player.compare(&replay.first_keyframe()?.sums);
        Ok(player)
    }

    /// The sim, at the tick that has been played to.
    pub fn sim(&self) -> &Sim {
        &self.run.sim
    }

    /// The sim, to go on with by other inputs.
    pub fn into_sim(self) -> Sim {
        self.run.sim
    }

    /// What is being played.
    pub fn replay(&self) -> &Replay {
        &self.run.replay
    }

    /// Lends the sim threads.
    pub fn set_threads(&mut self, threads: Threads) {
        self.run.sim.set_threads(threads);
    }

    /// Whether it follows the stored states of a recording that was made under other rules.
    pub fn is_following(&self) -> bool {
        self.guide.is_some()
    }

    /// The earliest tick played so far on which a step did not give the recorded state.
    pub fn diverged_at(&self) -> Option<u64> {
        self.diverged_at
    }

    /// The input of the coming step; `None` at the end.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn next_input(&mut self) -> Result<Option<&InputFrame>> {
        let at_end = self.run.sim.tick() == self.run.replay.info().last_tick && !self.failed;
        let fault = self.run.replay.fault_input().filter(|_| at_end);
        Ok(self.run.cursor.peek()?.filter(|_| !self.failed).map(|step| &step.input).or(fault))
    }

    /// Plays one step, and returns false if there was none left. If the recorded run ended in a failed step,
    /// that one is played too.
    ///
    /// # Errors
    /// If the step fails, or the file can no longer be read. Seeking recovers from the first.
    pub fn step(&mut self) -> Result<bool> {
        let Some(input) = self.next_input()?.cloned() else { return Ok(false) };
        let recorded = self.run.cursor.next()?;
        if let Err(error) = self.run.sim.step(&input) {
            self.failed = true;
            return Err(FileError::from(error).at(self.replay().path()));
        }
        if let Some(Step { sums, .. }) = recorded {
            self.compare(&sums);
            self.guide.iter_mut().try_for_each(|guide| guide.correct(&mut self.run.sim))?;
            self.remember();
        }
        Ok(true)
    }

    /// Goes to a tick, forward or back. The sim then has that tick's events too.
    ///
    /// # Errors
    /// If the recording does not hold the tick, or as [`step`](Self::step).
    pub fn seek(&mut self, tick: u64) -> Result {
        let (replay, now) = (self.replay().clone(), self.sim().tick());
        let (first, last) = (replay.info().first_tick, replay.info().last_tick);
        if !(first..=last).contains(&tick) {
            let reason = format_args!("it has no tick {tick}: it runs from tick {first} to tick {last}");
            return Err(FileError::refused(reason).at(replay.path()));
        }
        // Events come only of a step, so start from before the tick.
        let before = tick.saturating_sub(1).max(first);
        let own = &self.fresh[self.fresh.partition_point(|(tick, _)| *tick <= before) - 1];
        let stored = Some(replay.keyframe_tick_before(before))
            .filter(|&stored| self.trusts_keyframes && stored > own.0);
        if self.failed || !(stored.unwrap_or(own.0)..=tick).contains(&now) {
            match stored.map(|tick| replay.keyframe_from(tick)).transpose()?.flatten() {
                Some(keyframe) => self.jump_to(&keyframe)?,
                None => {
                    self.run.sim.restore(&own.1).map_err(|error| FileError::from(error).at(replay.path()))?;
                    (self.run.cursor, self.failed) = (replay.cursor(own.0), false);
                }
            }
        }
        self.play_to(tick).or_else(|error| {
            // Today's rules may fail on the way to a state that the recorded ones reached.
            let stored =
                replay.keyframe_from(tick)?.filter(|stored| stored.tick == tick && self.is_following());
            self.jump_to(&stored.ok_or(error)?)
        })
    }

    fn play_to(&mut self, tick: u64) -> Result {
        while self.sim().tick() < tick && self.step()? {}
        Ok(())
    }

    fn jump_to(&mut self, keyframe: &Keyframe) -> Result {
        let Run { replay, sim, cursor } = &mut self.run;
        let mut load = || Ok(sim.load_with(replay.content_at(keyframe.tick)?, &keyframe.dump()?)?);
        load().map_err(|error: FileError| error.at(replay.path()))?;
        (*cursor, self.failed) = (replay.cursor(keyframe.tick), false);
        Ok(())
    }

    fn compare(&mut self, recorded: &crate::format::sums::Sums) {
        let tick = self.sim().tick();
        if self.diverged_at.is_none_or(|known| tick < known)
            && self.probe.state_differs(&self.run.sim, recorded)
        {
            (self.diverged_at, self.trusts_keyframes) = (Some(tick), self.guide.is_some());
        }
    }

    fn remember(&mut self) {
        let tick = self.sim().tick();
        if self.trusts_keyframes
            || self.fresh.last().is_some_and(|last| tick.saturating_sub(last.0) < self.fresh_every)
        {
            return;
        }
        if self.fresh.len() == MOST_FRESH {
            self.fresh = std::mem::take(&mut self.fresh).into_iter().step_by(2).collect();
            self.fresh_every *= 2;
        }
        self.fresh.push((tick, self.sim().save()));
    }
}
