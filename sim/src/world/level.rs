//! Changing level.
//!
//! A request is state, and takes effect a fixed number of ticks later, so every peer and every replay changes
//! on the same tick. The delay is longer than a rollback can reach: by the time that any peer steps into the
//! change, the request is confirmed, so nothing is ever loaded on a guess.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Content, World};

/// Where a sim gets the levels that its game asks for. The sim itself opens no file.
pub trait Levels: Send + Sync {
    /// The content of the scene that a game calls `name`, or why there is none. A rollback across a change
    /// asks again, so keep what is slow to make.
    fn load(&self, name: &str) -> Result<Arc<Content>, String>;

    /// What a step asks: [`load`](Self::load), for a level that begins at `tick`. A recording needs the tick, since
    /// a server may have played two versions of one name.
    fn load_at(&self, name: &str, tick: u64) -> Result<Arc<Content>, String> {
        let _ = tick;
        self.load(name)
    }
}

impl<F: Fn(&str) -> Result<Arc<Content>, String> + Send + Sync> Levels for F {
    fn load(&self, name: &str) -> Result<Arc<Content>, String> {
        self(name)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Level {
    /// `None` for the scene that the sim started with.
    pub current: Option<String>,
    pub next: Option<String>,
    /// Steps to go before the one that changes to `next`.
    pub wait: u32,
}

impl Level {
    /// The level that the coming step changes to.
    pub fn due(&self) -> Option<&str> {
        self.next.as_deref().filter(|_| self.wait == 0)
    }
}

impl World {
    /// Asks for another scene. After the world's `level_delay`, every object is replaced by the new scene's, and
    /// `on_start` runs again. The tick, the players, the random generator and carried resources go on.
    /// While one request waits, others are ignored.
    pub fn change_level(&mut self, name: &str) {
        let wait = self.content.settings().level_delay - 1;
        let level = self.resources.get_mut::<Level>();
        if level.next.is_none() {
            (level.next, level.wait) = (Some(name.to_owned()), wait);
        }
    }

    /// The name of the present level; `None` for the scene that the sim started with.
    pub fn level(&self) -> Option<&str> {
        self.resources.get::<Level>().current.as_deref()
    }

    /// The level that has been asked for, which a host may start loading in the background.
    pub fn next_level(&self) -> Option<&str> {
        self.resources.get::<Level>().next.as_deref()
    }
}

pub(crate) fn count_down(world: &mut World) {
    let level = world.resources.get_mut::<Level>();
    level.wait = level.wait.saturating_sub(1);
}
