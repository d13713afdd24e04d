//! Tickwork's viewer: play a scene, step through a replay, or look at a model, for any game.
//!
//! ```no_run
//! use tickwork_viewer::{ViewOptions, Source, view};
//!
//! let options = ViewOptions::default().record("played.replay");
//! view(&tickwork_sim::Plain, Source::Scene("level.toml".into()), &options)?;
//! # Ok::<(), tickwork_viewer::ViewError>(())
//! ```
//!
//! Everything that decides something is in `session` and the modules under it, which know no window and are told
//! the time. `window` feeds them events and draws what they say; `overlay` shows and edits them.

mod camera;
mod coloring;
mod error;
mod finding;
mod input;
mod lens;
mod notices;
mod online;
mod options;
mod overlay;
mod pace;
mod probe;
mod series;
mod session;
mod settings;
mod showcase;
#[cfg(feature = "audio")]
mod sound;
mod source;
#[cfg(test)]
mod tests;
mod timeline;
mod twin;
mod watch;
mod window;
mod work;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use tickwork_content::Scene;
use tickwork_net::{Client, ClientSocket};
use tickwork_sim::Game;

pub use self::error::ViewError;
use self::online::Online;
pub use self::options::ViewOptions;
use self::session::Session;
use self::settings::{Settings, SettingsFile};
use self::work::Workers;

/// What to open.
#[derive(Debug)]
#[non_exhaustive]
pub enum Source {
    /// A scene file. It is loaded again, and the inputs so far are played in it, whenever it or a file that it
    /// names changes.
    Scene(PathBuf),
    /// A scene that is loaded already. Make it with [`Source::loaded`].
    #[non_exhaustive]
    Loaded {
        /// What is played.
        scene: Box<Scene>,
        /// Where it is loaded again from.
        file: Option<PathBuf>,
    },
    /// A replay or a save. One that fails to verify opens at the tick where it does.
    Replay(PathBuf),
    /// A model, shown with its clips.
    Model(PathBuf),
    /// A match on a server. Make it with [`Source::joined`].
    #[non_exhaustive]
    Joined {
        /// What the server began with.
        scene: Box<Scene>,
        #[doc(hidden)]
        online: Box<Online>,
    },
}

impl Source {
    /// A scene that is loaded already. Given its `file`, it is loaded again on a change as [`Scene`](Self::Scene) is:
    /// with the options' resources, and without what `Scene::load_with` adjusted.
    pub fn loaded(scene: Scene, file: Option<PathBuf>) -> Self {
        Self::Loaded { scene: scene.into(), file }
    }

    /// A match on a server, for a client whose sim was started from `scene`. The window opens once it is let in.
    pub fn joined(scene: Scene, client: Client, socket: ClientSocket) -> Self {
        let online = Online { client, socket, smoothing: Default::default(), failure: None };
        Self::Joined { scene: scene.into(), online: online.into() }
    }
}

/// What came of a [`view`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Viewed {
    /// The replay that was made, if one was.
    pub recording: Option<PathBuf>,
}

/// Opens a window and runs until it is closed.
///
/// Call it on the main thread, and once in a process: window systems allow no more.
///
/// # Errors
/// If the source or the settings cannot be used, the recording cannot be written, or there is no display or adapter.
pub fn view(game: &dyn Game, source: Source, options: &ViewOptions) -> Result<Viewed, ViewError> {
    let file = options.settings.as_deref().map(SettingsFile::open).transpose().map_err(ViewError::Invalid)?;
    let mut settings = file.as_ref().map_or_else(Settings::default, SettingsFile::settings);
    let remembered = settings.size;
    settings.size = options.size.unwrap_or(remembered);
    let (recording, mut settings) = std::thread::scope(|scope| -> Result<_, ViewError> {
        let mut session = Session::open(game, source, options, settings, Workers::on_threads(scope))?;
        let recording = keeping_the_recording(&mut session, |session| window::run(session, options))?;
        Ok((recording, session.settings))
    })?;
    if options.size.is_some() {
        settings.size = remembered;
    }
    if let Some(Err(cause)) = file.map(|file| file.save(&settings)) {
        (options.warn)(&format!("the settings were not saved: {cause}"));
    }
    Ok(Viewed { recording })
}

/// Shows a session, and completes its recording however that ends: the device may fail, and anything may panic.
fn keeping_the_recording<'g>(
    session: &mut Session<'g>,
    show: impl FnOnce(&mut Session<'g>) -> Result<(), ViewError>,
) -> Result<Option<PathBuf>, ViewError> {
    let shown = panic::catch_unwind(AssertUnwindSafe(|| show(session)));
    if !matches!(shown, Ok(Ok(()))) {
        session.timeline.discard_if_unplayed();
    }
    let recorded = session.timeline.finish();
    shown.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
    recorded
}
