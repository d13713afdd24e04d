//! A replay, and how it is to be played. Any thread can open a player of its own from one.

use std::sync::Arc;

use tickwork_harness::{Player, Replay, VerifyOptions};
use tickwork_sim::{Content, Game, Levels};

use crate::error::Result;

#[derive(Clone)]
pub(crate) enum Playing {
    /// Its inputs, which are taken to give what was recorded.
    Inputs,
    /// Its inputs, which are known to give something else.
    Astray,
    /// Its stored states, and its inputs only between them.
    StoredStates,
    /// Its inputs, in today's scene.
    OnScene(Arc<Content>, Arc<dyn Levels>),
}

#[derive(Clone)]
pub(crate) struct Reel {
    pub replay: Replay,
    pub playing: Playing,
}

impl Reel {
    pub fn played(&self, playing: Playing) -> Self {
        Self { replay: self.replay.clone(), playing }
    }

    pub fn open(&self, game: &dyn Game) -> Result<Player> {
        let replay = &self.replay;
        Ok(match &self.playing {
            Playing::Inputs => Player::resimulating(replay, game),
            Playing::Astray => Player::astray(replay, game),
            Playing::StoredStates => Player::following(replay, game),
            Playing::OnScene(scene, levels) => Player::on_scene(replay, game, scene, Arc::clone(levels)),
        }?)
    }

    pub fn span(&self) -> [u64; 2] {
        [self.replay.info().first_tick, self.replay.info().last_tick]
    }

    /// Whether what it shows is what the file says happened.
    pub fn is_as_recorded(&self) -> bool {
        matches!(self.playing, Playing::Inputs | Playing::StoredStates)
    }

    /// How to verify it; `None` if it is only followed.
    pub fn verify_options(&self) -> Option<VerifyOptions> {
        match self.playing.clone() {
            Playing::Inputs | Playing::Astray => Some(VerifyOptions::default()),
            Playing::OnScene(scene, levels) => Some(VerifyOptions::default().scene(scene).levels(levels)),
            Playing::StoredStates => None,
        }
    }
}
