//! What a binding to another language needs of a [`Program`]: its files and its commands, within a process that goes on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use super::cluster::{Cluster, Remote};
use super::input::{Input, Stored, read_scene};
use crate::content::{Scene, levels_in};
use crate::harness::Replay;
use crate::{Game, Sim};

/// A sim at the first tick of a scene, a replay or a save.
#[doc(hidden)]
pub struct Opened {
    pub sim: Sim,
    pub game: Arc<dyn Game>,
    pub replay: Option<Replay>,
    /// Where its assets and later levels are.
    pub folder: PathBuf,
    pub scene_file: Option<PathBuf>,
    /// The seed that was chosen in place of the scene's.
    pub seed: Option<u64>,
    pub warnings: Vec<String>,
}

tickwork_sim::brief_debug!(Opened { sim, replay });

#[doc(hidden)]
impl Program {
    /// Sets what its messages call it.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Opens a file as `run` does, or else the built-in scene. It prints nothing.
    pub fn open(&self, path: Option<&Path>, seed: Option<u64>) -> Result<Opened, String> {
        let input = match path {
            Some(path) => {
                Input::open_with(self, path, seed, read_scene).map_err(|failure| failure.message)?
            }
            None => {
                let name = self.built_in.as_ref().ok_or("this game has no built-in scene: name a file")?;
                let file = self.built_in_file(name).map_err(|failure| failure.message)?;
                let scene = Scene::load_with(&file, &self.resources, |def| {
                    def.settings.seed = seed.unwrap_or(def.settings.seed);
                });
                Input { path: name.into(), stored: Stored::Scene(scene.map_err(|error| error.to_string())?) }
            }
        };
        self.opened(input, seed)
    }

    /// Opens the bytes of a save, whose later levels are in `folder`.
    pub fn open_save(&self, bytes: &[u8], folder: &Path) -> Result<Opened, String> {
        let save = Replay::from_bytes(bytes).map_err(|error| error.to_string())?;
        save.lend_levels(levels_in(folder, &self.resources));
        self.opened(Input { path: "the save".into(), stored: Stored::Recording(save) }, None)
    }

    fn opened(&self, input: Input, seed: Option<u64>) -> Result<Opened, String> {
        let game = Arc::clone(input.game(self).map_err(|failure| failure.message)?);
        let (sim, _) = input.start(self, None).map_err(|failure| failure.message)?;
        Ok(match input.stored {
            Stored::Scene(scene) => {
                let warnings = scene.warnings().iter().map(ToString::to_string).collect();
                let (folder, scene_file) = (scene.folder().to_owned(), Some(input.path));
                Opened { sim, game, replay: None, folder, scene_file, seed, warnings }
            }
            Stored::Recording(replay) => {
                let (folder, scene_file, seed) =
                    (replay.asset_base(), replay.scene_file(), replay.info().seed);
                Opened { sim, game, replay: Some(replay), folder, scene_file, seed, warnings: Vec::new() }
            }
        })
    }

    /// [`run_with`](Self::run_with), with the exit status as a number. `verify` and `fuzz` use `cluster`.
    pub fn run_on(mut self, arguments: Vec<OsString>, cluster: Option<Arc<dyn Cluster>>) -> u8 {
        let words = arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        self.remote = cluster.map(|cluster| Remote { cluster, words });
        self.status(arguments) as u8
    }
}
