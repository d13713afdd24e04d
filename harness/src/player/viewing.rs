//! What a viewer needs of a recording, beyond playing it.

use std::sync::Arc;
use std::time::Duration;

use tickwork_sim::value::Value;
use tickwork_sim::{Content, Game, Levels, ObjectId, Rules};

use super::Player;
use crate::Replay;
use crate::error::Result;
use crate::guide::Guide;

/// An event as a recording holds it.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct StoredEvent {
    /// Its kind, and then any name or player after a space.
    pub what: Arc<str>,
    /// Its `object` and its `other`.
    pub objects: [Option<ObjectId>; 2],
    /// What else it carries.
    pub detail: Value,
}

impl Replay {
    /// What to tell whoever watches a recording through its [`stand_in`](Self::stand_in).
    #[doc(hidden)]
    pub const STAND_IN_NOTICE: &str = "its game is not in this program, so it follows its stored states, and the ticks \
        between them have physics but none of the game's rules; the game's own program shows it exactly";

    /// A game that can show this recording when its own is not at hand. It has no rules of its own, so a [`Player`]
    /// follows the stored states, and leaves out the real game's components and commands.
    pub fn stand_in(&self) -> impl Game + use<> {
        let info = self.info();
        // Only a game with a name may drop what a stored scene sets. Rules hold their name for good.
        let name: &'static str = if info.game.is_empty() { "stand-in" } else { info.game.clone().leak() };
        let version = info.game_rules.wrapping_add(1);
        move |rules: &mut Rules| {
            rules.name(name);
            rules.version(version);
            rules.ignore_unknown_commands();
        }
    }

    /// Each tick that was played, with its recorded events. It needs no game, and plays nothing.
    #[doc(hidden)]
    pub fn stored_events(&self) -> impl Iterator<Item = (u64, Vec<StoredEvent>)> + use<> {
        let mut cursor = self.cursor(self.info().first_tick);
        std::iter::from_fn(move || {
            let step = cursor.next().ok()??;
            let events = step.events.into_iter();
            let events =
                events.map(|it| StoredEvent { what: it.what, objects: it.objects, detail: it.detail });
            Some((step.tick, events.collect()))
        })
    }

    /// The ticks of the stored states on either side of `tick`: at or before it, and after it.
    #[doc(hidden)]
    pub fn stored_around(&self, tick: u64) -> [Option<u64>; 2] {
        let after = |tick: &u64| self.keyframe_tick_after(*tick).ok().flatten();
        let earlier = std::iter::successors(Some(self.keyframe_tick_before(tick)), after);
        [earlier.take_while(|&stored| stored <= tick).last(), after(&tick)]
    }
}

#[doc(hidden)]
impl Player {
    /// A player that follows the stored states whatever the rules, to show a run that today's code does not reproduce.
    pub fn following(replay: &Replay, game: &dyn Game) -> Result<Self> {
        let (sim, guide) = Guide::start(replay, game)?;
        Self::with(replay, sim, Some(guide))
    }

    /// A player of the inputs in today's scene and levels.
    pub fn on_scene(
        replay: &Replay,
        game: &dyn Game,
        scene: &Arc<Content>,
        levels: Arc<dyn Levels>,
    ) -> Result<Self> {
        let mut sim = replay.start_on(Some(scene), game)?;
        sim.set_levels(levels);
        Ok(Self { trusts_keyframes: false, ..Self::with(replay, sim, None)? })
    }

    /// A player of the inputs that never seeks by a stored state, since today's run is known to part from them.
    pub fn astray(replay: &Replay, game: &dyn Game) -> Result<Self> {
        Ok(Self { trusts_keyframes: false, ..Self::resimulating(replay, game)? })
    }

    /// The tick from which a [`seek`](Self::seek) would have to play.
    pub fn seek_starts_at(&self, tick: u64) -> u64 {
        let (replay, now) = (self.replay(), self.sim().tick());
        let before = tick.saturating_sub(1).max(replay.info().first_tick);
        let own = self.fresh[self.fresh.partition_point(|(tick, _)| *tick <= before) - 1].0;
        let kept = if self.trusts_keyframes { own.max(replay.keyframe_tick_before(before)) } else { own };
        if !self.failed && (kept..=tick).contains(&now) { now } else { kept }
    }

    /// Whether the present state is the one that was recorded: it is stored, or has the recorded checksums.
    pub fn is_as_recorded(&mut self) -> bool {
        let (replay, tick) = (self.replay().clone(), self.sim().tick());
        if self.is_following() && replay.stored_around(tick)[0] == Some(tick) {
            return true;
        }
        let step = tick.checked_sub(1).and_then(|before| replay.cursor(before).next().ok()?);
        step.is_some_and(|step| !self.probe.state_differs(&self.run.sim, &step.sums))
    }

    /// As [`Sim::set_clock`](tickwork_sim::Sim::set_clock).
    pub fn set_clock(&mut self, clock: Option<fn() -> Duration>) {
        self.run.sim.set_clock(clock);
    }
}
