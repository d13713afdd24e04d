//! A match that is played from a recording.

use bevy::log::warn;
use tickwork::harness::{Guide, Player, Replay};
use tickwork::{Accumulator, Game, Sim};

use super::{Context, Driver, Elapsed, Result, game_clock};
use crate::{Match, MatchError, MatchState};

pub(crate) struct Replaying {
    pub player: Player,
    clock: Accumulator,
    last_tick: u64,
    has_diverged: bool,
}

impl Replaying {
    pub(super) fn new(replay: &Replay, game: &dyn Game, wanted: &Match) -> Result<Self> {
        let mut player = Player::new(replay, game)?;
        player.set_threads(wanted.threads.clone());
        if player.is_following() {
            warn!("{}", Guide::NOTICE);
        }
        Ok(Self { clock: game_clock(player.sim()), player, last_tick: wanted.last_tick, has_diverged: false })
    }

    fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.sim().tick() >= self.last_tick || self.player.next_input()?.is_none())
    }

    fn play(&mut self, ticks: u32, context: &mut Context<'_>) -> Result<MatchState> {
        context.input.forget_match();
        for left in (0..ticks).rev() {
            if self.is_at_end()? || !self.player.step()? {
                break;
            }
            context.stepped(self.player.sim(), left);
        }
        if let Some(tick) = self.player.diverged_at().filter(|_| !self.player.is_following())
            && !std::mem::replace(&mut self.has_diverged, true)
        {
            context.news.errors.push(MatchError::Diverged(tick));
        }
        Ok(if self.is_at_end()? { MatchState::Ended } else { MatchState::Playing })
    }
}

impl Driver for Replaying {
    fn sim(&self) -> &Sim {
        self.player.sim()
    }

    fn blend(&self) -> f32 {
        self.clock.blend()
    }

    fn advance(&mut self, elapsed: Elapsed, context: &mut Context<'_>) -> Result<MatchState> {
        let ticks = self.clock.advance(elapsed.game);
        self.play(ticks, context)
    }

    fn step_once(&mut self, context: &mut Context<'_>) -> Result<Option<MatchState>> {
        self.play(1, context).map(Some)
    }

    fn seek(&mut self, tick: u64, context: &mut Context<'_>) -> Result<Option<MatchState>> {
        let (info, from) = (self.player.replay().info(), self.sim().tick());
        let (first, last) = (info.first_tick, info.last_tick);
        if !(first..=last).contains(&tick) {
            let reason = format!("the replay has no tick {tick}: it runs from tick {first} to tick {last}");
            context.news.errors.push(MatchError::Refused(reason));
            return Ok(None);
        }
        if info.levels.iter().any(|&(begins, _)| (begins <= from) != (begins <= tick)) {
            context.tracker.forget_level();
        }
        self.player.seek(tick)?;
        self.play(0, context).map(Some)
    }
}
