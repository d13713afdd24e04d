//! How a host opens the viewer.

use std::path::PathBuf;
use std::sync::Arc;

use tickwork_content::Resources;
use tickwork_sim::{Threads, setters};

use crate::settings::SettingsFile;

pub(crate) type Warn = Arc<dyn Fn(&str) + Send + Sync>;

/// How to open a [`Source`](crate::Source). Every field has a default.
#[derive(Clone)]
pub struct ViewOptions {
    /// Where to record what is played. Default: nowhere, but for a branch from a replay, which goes beside it.
    pub record: Option<PathBuf>,
    /// Players at this machine: 1, the default, or 2 in split screen.
    pub players: u8,
    /// The window's size, in place of the remembered one.
    pub size: Option<[u32; 2]>,
    /// A tick to start at, paused.
    pub tick: Option<u64>,
    /// Plays only the inputs of a replay that was made under other rules, in place of following its stored states.
    pub resimulate: bool,
    /// A second replay or save, shown as a see-through twin of the first.
    pub twin: Option<PathBuf>,
    /// A scene to play a replay's inputs in, with the recorded run as its twin.
    pub scene: Option<PathBuf>,
    /// An input script to play a scene or a save by.
    pub inputs: Option<PathBuf>,
    /// Says that the game is a replay's `stand_in`: the replay is shown from its stored states, and cannot be branched.
    pub stands_in: bool,
    /// The file that remembers the window and the keys; with `None`, nothing is. Default: `tickwork/viewer.toml` in
    /// the user's configuration folder.
    pub settings: Option<PathBuf>,
    /// Files built into the game, which scenes and replays may name. Default: none.
    pub resources: Resources,
    /// For stepping.
    pub threads: Threads,
    pub(crate) warn: Warn,
    pub(crate) should_close: Arc<dyn Fn() -> bool + Send + Sync>,
}

tickwork_sim::brief_debug!(ViewOptions { record, players, size, tick, settings, threads });

impl Default for ViewOptions {
    fn default() -> Self {
        Self {
            record: None,
            players: 1,
            size: None,
            tick: None,
            resimulate: false,
            twin: None,
            scene: None,
            inputs: None,
            stands_in: false,
            settings: SettingsFile::usual_path(),
            resources: Resources::new(),
            threads: Threads::default(),
            warn: Arc::new(|_| {}),
            should_close: Arc::new(|| false),
        }
    }
}

setters!(ViewOptions {
    record: [some PathBuf], players: [u8], size: [some [u32; 2]], tick: [some u64], settings: [some PathBuf],
    resources: [Resources], threads: [Threads], resimulate: [bool], twin: [some PathBuf], scene: [some PathBuf],
    inputs: [some PathBuf], stands_in: [bool],
});

impl ViewOptions {
    /// Gives `warn` each warning and error that the window shows.
    #[must_use]
    pub fn on_warning(self, warn: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { warn: Arc::new(warn), ..self }
    }

    /// Asks `should_close` several times a second; true closes the window as the user would.
    #[must_use]
    pub fn close_when(self, should_close: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { should_close: Arc::new(should_close), ..self }
    }
}
