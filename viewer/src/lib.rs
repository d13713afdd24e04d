//! Tickwork's viewer: play a scene, step through a replay, or look at a model, for any game.
//!
//! ```no_run
//! use tickwork_viewer::{Options, Source, view};
//!
//! let mut options = Options::default();
//! options.record = Some("played.replay".into());
//! view(&tickwork_sim::Plain, Source::Scene("level.toml".into()), &options)?;
//! # Ok::<(), tickwork_viewer::ViewError>(())
//! ```
//!
//! Everything that decides something is in `session` and the modules under it, which know no window and are told
//! the time. `window` feeds them events and draws what they say; `overlay` shows and edits them.

mod camera;
mod error;
mod input;
mod notices;
mod overlay;
mod pace;
mod probe;
mod session;
mod settings;
mod showcase;
#[cfg(feature = "audio")]
mod sound;
mod source;
#[cfg(test)]
mod tests;
mod timeline;
mod watch;
mod window;

use std::path::PathBuf;

use tickwork_content::{Resources, Scene};
use tickwork_sim::{Game, Threads};

/// The version of winit that the viewer is built with.
pub use winit;

pub use self::error::ViewError;
use self::session::Session;
use self::settings::{Settings, SettingsFile};

/// What to open.
#[non_exhaustive]
pub enum Source {
    /// A scene file. It is loaded again, and the inputs so far are played in it, whenever it or a file that it
    /// names changes.
    Scene(PathBuf),
    /// A scene that is loaded already, with the file to load it again from unless it is built into the game.
    Loaded(Box<Scene>, Option<PathBuf>),
    /// A replay or a save. One that fails to verify opens at the tick where it does.
    Replay(PathBuf),
    /// A model, shown with its clips.
    Model(PathBuf),
}

/// How to open it. Every field has a default.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Where to record what is played. Default: nowhere, but for a branch from a replay, which goes beside it.
    pub record: Option<PathBuf>,
    /// Players at this machine: 1, the default, or 2 in split screen.
    pub players: u8,
    /// The window's size, in place of the remembered one.
    pub size: Option<[u32; 2]>,
    /// A tick to start at, paused.
    pub tick: Option<u64>,
    /// The file that remembers the window and the keys; with `None`, nothing is. Default: `tickwork/viewer.toml` in
    /// the user's configuration folder.
    pub settings: Option<PathBuf>,
    /// Files built into the game, which scenes and replays may name. Default: none.
    pub resources: Resources,
    /// For stepping.
    pub threads: Threads,
    /// Also gets each warning and error that the window shows. Default: nothing does.
    pub warn: fn(&str),
    /// Asked several times a second; true closes the window as the user would. Default: never.
    pub should_close: fn() -> bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            record: None,
            players: 1,
            size: None,
            tick: None,
            settings: SettingsFile::usual_path(),
            resources: Resources::new(),
            threads: Threads::default(),
            warn: |_| {},
            should_close: || false,
        }
    }
}

/// Opens a window and runs until it is closed. Returns the path of the recording, if one was made.
///
/// Call it on the main thread, and once in a process: window systems allow no more.
///
/// # Errors
/// If the source or the settings cannot be used, the recording cannot be written, or there is no display or adapter.
pub fn view(game: &dyn Game, source: Source, options: &Options) -> Result<Option<PathBuf>, ViewError> {
    let file = options.settings.as_deref().map(SettingsFile::open).transpose().map_err(ViewError::Invalid)?;
    let mut settings = file.as_ref().map_or_else(Settings::default, SettingsFile::settings);
    let remembered = settings.size;
    settings.size = options.size.unwrap_or(remembered);
    let mut session = Session::open(game, source, options, settings)?;
    let shown = window::run(&mut session, options);
    if shown.is_err() {
        session.timeline.discard_if_unplayed();
    }
    // What was played is kept even if the device failed.
    let recorded = session.timeline.finish();
    shown?;
    if options.size.is_some() {
        session.settings.size = remembered;
    }
    if let Some(Err(cause)) = file.map(|file| file.save(&session.settings)) {
        (options.warn)(&format!("the settings were not saved: {cause}"));
    }
    recorded
}
