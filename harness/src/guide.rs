//! Keeps a sim on the course of a recording that was made under other rules.
//!
//! The same inputs give such a sim another match, a little at first and then wholly. So it takes on each stored
//! state as it comes to it, and only the ticks between two of them are today's guess.

use tickwork_sim::{Game, RULES_VERSION, Rules, Sim};

use crate::error::{FileError, Result};
use crate::probe::Probe;
use crate::replay::{Keyframe, Replay};

/// Puts a sim that is fed a replay's inputs into each of its stored states. [`Player`](crate::Player) has its own.
#[doc(hidden)]
pub struct Guide {
    replay: Replay,
    probe: Probe,
    /// The first stored state from tick `looked_at` on.
    coming: Option<Keyframe>,
    looked_at: u64,
}

tickwork_sim::brief_debug!(Guide { replay });

impl Replay {
    /// Whether Tickwork's rules number, or the game's, is not the one that it was recorded under.
    pub fn has_other_rules(&self, game: &dyn Game) -> bool {
        let then = (self.info().rules, self.info().game_rules);
        Rules::of(game).is_ok_and(|now| then != (RULES_VERSION, now.game_version()))
    }
}

impl Guide {
    /// What to tell whoever watches.
    pub const NOTICE: &str = "it was made under other rules, so it follows its stored states, and the ticks between them \
        are approximate; --resimulate plays its inputs alone";

    /// A sim in the replay's first stored state, and its guide.
    ///
    /// # Errors
    /// As [`Replay::start`].
    pub fn start(replay: &Replay, game: &dyn Game) -> Result<(Sim, Self)> {
        let sim = replay.start_stored(game)?;
        let probe = Probe::new(&sim, replay.layout());
        Ok((sim, Self { replay: replay.clone(), probe, coming: None, looked_at: u64::MAX }))
    }

    /// Call it after each step. If a state is stored for the sim's tick, the sim is then in it.
    ///
    /// # Errors
    /// If the state cannot be read, or the game refuses it.
    pub fn correct(&mut self, sim: &mut Sim) -> Result {
        let tick = sim.tick();
        if tick < self.looked_at || self.coming.as_ref().is_some_and(|coming| coming.tick < tick) {
            (self.coming, self.looked_at) = (self.replay.keyframe_from(tick)?, tick);
        }
        let Some(stored) = self.coming.as_ref().filter(|coming| coming.tick == tick) else { return Ok(()) };
        // A sim that is there already keeps the fields that are newer than the recording.
        let now = self.probe.sums(sim);
        if now.same_state(&stored.sums) && now.digest == stored.sums.digest {
            return Ok(());
        }
        let mut load = || Ok(sim.correct(self.replay.content_at(tick)?, &stored.dump()?)?);
        load().map_err(|error: FileError| error.at(self.replay.path()))
    }
}
