//! What to play, and how.

use std::path::PathBuf;

use tickwork::Threads;

use crate::SceneSource;

/// A match to start.
#[derive(Clone, Debug)]
pub struct Match {
    pub(crate) scene: SceneSource,
    pub(crate) mode: Mode,
    pub(crate) last_tick: u64,
    pub(crate) threads: Threads,
}

impl Match {
    /// A local match on `scene`, with no end.
    pub fn new(scene: impl Into<SceneSource>) -> Self {
        Self { scene: scene.into(), mode: Mode::Local, last_tick: u64::MAX, threads: Threads::default() }
    }

    /// Sets where its input comes from.
    #[must_use]
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Ends it on exactly this tick, however many a frame has room for. An online match is not one player's to end, and
    /// goes on.
    #[must_use]
    pub fn last_tick(self, last_tick: u64) -> Self {
        Self { last_tick, ..self }
    }

    /// Lends the sim threads, with the `threads` feature.
    #[must_use]
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
    }
}

/// Where a match's input comes from. Nothing else in an app need change with it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Mode {
    /// From this app. When the scene's asset is loaded again, the match starts again on it.
    #[default]
    Local,
    /// From this app, and recorded to this file. The file is finished when the match ends, fails or is stopped, and when
    /// the app exits.
    Record(PathBuf),
    /// From the replay in this file, which holds its own scene.
    Replay(PathBuf),
    /// From this app and its peers, with rollback.
    #[cfg(feature = "ggrs")]
    Ggrs(crate::Peers),
    /// From a dedicated server, with prediction.
    #[cfg(feature = "net")]
    Join(crate::Join),
}
