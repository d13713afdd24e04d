//! The file that a command is given, and playing it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Program;
use super::console::{remark, warn_of};
use super::exit::{Failure, Status};
use crate::content::{Found, InputScript, Model, Scene, levels_in};
use crate::harness::{FileError, Guide, RecordOptions, Replay};
use crate::{Game, InputFrame, PlayerInput, Sim};

/// How long a run lasts when nothing says.
const DEFAULT_TICKS: u64 = 600;

/// Something that a sim can start from.
pub(super) struct Input {
    pub path: PathBuf,
    pub stored: Stored,
}

pub(super) enum Stored {
    Scene(Scene),
    /// A replay or a save.
    Recording(Replay),
}

/// Whether a file is a replay or a save by its first bytes, or by its name if those are damaged.
pub(super) fn is_recording(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    let name = name.trim_end_matches(".partial");
    name.ends_with(".replay") || name.ends_with(".save") || path.is_file() && Replay::sniff(path)
}

pub(super) fn open_scene(program: &Program, path: &Path, seed: Option<u64>) -> Result<Scene, Failure> {
    read_scene(program, path, seed).inspect(|scene| warn_of(scene.warnings()))
}

/// [`open_scene`], without saying its warnings.
pub(super) fn read_scene(program: &Program, path: &Path, seed: Option<u64>) -> Result<Scene, Failure> {
    let refuse = |what| {
        Err(Failure::unusable(format_args!("{}: expected a scene file, but this is {what}", path.display())))
    };
    let file = Found::at(path)?;
    if is_recording(path) {
        return refuse("a replay or a save");
    } else if Model::is_model(path) {
        return refuse("a model; `inspect`, `render` and `view` take those");
    } else if path.metadata().is_ok_and(|found| found.is_file() && found.len() == 0) {
        return refuse("empty");
    }
    let scene = Scene::load_with(&file, &program.resources, |def| {
        def.settings.seed = seed.unwrap_or(def.settings.seed)
    });
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    scene
        .map_err(|error| match error.file() == path && path.is_file() && !is_toml {
            true => {
                error.with_help("it was read as a scene, as it is no replay, save or model of a known format")
            }
            false => error,
        })
        .map_err(Failure::from)
}

impl Input {
    pub fn open(program: &Program, path: &Path, seed: Option<u64>) -> Result<Self, Failure> {
        Self::open_with(program, path, seed, open_scene)
    }

    pub fn open_with(
        program: &Program,
        path: &Path,
        seed: Option<u64>,
        open_scene: fn(&Program, &Path, Option<u64>) -> Result<Scene, Failure>,
    ) -> Result<Self, Failure> {
        let stored = match (is_recording(path), seed) {
            (true, Some(_)) => {
                return Err(Failure::unusable(
                    "--seed is for scenes: a replay or a save holds its own random state",
                ));
            }
            (true, None) => {
                let replay = Replay::open(path)?;
                replay.lend_levels(levels_in(replay.asset_base(), &program.resources));
                Stored::Recording(replay)
            }
            (false, _) => Stored::Scene(open_scene(program, path, seed)?),
        };
        Ok(Self { path: path.to_owned(), stored })
    }

    pub fn game<'p>(&self, program: &'p Program) -> Result<&'p Arc<dyn Game>, Failure> {
        let name = match &self.stored {
            Stored::Scene(scene) => scene.content().scene().game.as_deref(),
            Stored::Recording(replay) => Some(&*replay.info().game),
        };
        program.game_called(name, &self.path)
    }

    /// The game to show it with: its own, or a stand-in for that of a recording, if this program lacks it.
    #[cfg(feature = "wgpu")]
    pub fn game_to_show(&self, program: &Program) -> Result<(Arc<dyn Game>, bool), Failure> {
        match (&self.stored, self.game(program)) {
            // Any game may have no name.
            (Stored::Recording(replay), Ok(game))
                if replay.info().game.is_empty() && !fits(replay, &**game) =>
            {
                Ok((Arc::new(replay.stand_in()), true))
            }
            (Stored::Recording(replay), Err(_)) => Ok((Arc::new(replay.stand_in()), true)),
            (_, own) => Ok((Arc::clone(own?), false)),
        }
    }

    /// The files that were read, which no output may replace.
    pub fn files(&self) -> Vec<&Path> {
        match &self.stored {
            Stored::Scene(scene) => scene.files().iter().map(PathBuf::as_path).collect(),
            Stored::Recording(_) => vec![&self.path],
        }
    }

    /// What a recording of it must know: where its assets are, and whether the user chose its seed.
    pub fn record_options(&self, seed: Option<u64>) -> RecordOptions {
        let options = RecordOptions::default();
        match &self.stored {
            Stored::Scene(scene) => {
                options.asset_base(scene.folder()).scene_file(self.path.clone()).seed(seed)
            }
            Stored::Recording(replay) => options
                .asset_base(replay.asset_base())
                .scene_file(replay.scene_file())
                .seed(replay.info().seed),
        }
    }

    /// Says so if it is a recording that was cut off, which fails a command that otherwise went well.
    pub fn wholeness(&self) -> Status {
        match &self.stored {
            Stored::Recording(replay) if replay.info().cut_off => {
                let (path, last) = (self.path.display(), replay.info().last_tick);
                remark("warning", format_args!("{path}: the recording was cut off, and ends at tick {last}"));
                Status::Failed
            }
            _ => Status::Fine,
        }
    }

    /// The replay, if it is one that was made under other rules than `game` has.
    pub fn of_other_rules(&self, game: &dyn Game) -> Option<&Replay> {
        let Stored::Recording(replay) = &self.stored else { return None };
        Some(replay).filter(|replay| !replay.info().is_save && replay.has_other_rules(game))
    }

    /// Says that it follows its stored states.
    pub fn note_following(&self) {
        remark("note", format_args!("{}: {}", self.path.display(), Guide::NOTICE));
    }

    /// A sim at its first tick, and its inputs: those of the file `script`, or else a replay's own.
    pub fn start(&self, program: &Program, script: Option<&Path>) -> Result<(Sim, Feed), Failure> {
        let game = &**self.game(program)?;
        let sim = match &self.stored {
            Stored::Scene(scene) => scene.start(game)?,
            Stored::Recording(replay) => replay.start(game)?,
        };
        let feed = match (script, &self.stored) {
            (Some(path), _) => Feed::script(InputScript::open(path, sim.input_names())?, &sim),
            (None, Stored::Recording(replay)) if !replay.info().is_save => Feed::recorded(replay, &sim),
            (None, _) => Feed::new(Source::Nothing, DEFAULT_TICKS, &sim),
        };
        Ok((sim, feed))
    }
}

/// Whether a game takes a recording's scene, and is more than no game at all if the recording has components of one.
#[cfg(feature = "wgpu")]
fn fits(replay: &Replay, game: &dyn Game) -> bool {
    let Ok(sim) = replay.start(game) else { return replay.content().is_err() };
    replay.layout().names().all(|name| sim.layout().schema(name).is_some())
        || !replay.start(&crate::Plain).is_ok_and(|plain| plain.layout() == sim.layout())
}

/// The input of each tick in turn.
pub(super) struct Feed {
    source: Source,
    /// Ticks to the end of the inputs, or the default if they have none.
    pub length: u64,
    tick: u64,
    frame: InputFrame,
}

enum Source {
    Script(InputScript),
    Recorded(Box<dyn Iterator<Item = Result<InputFrame, FileError>>>),
    Nothing,
}

impl Feed {
    fn new(source: Source, length: u64, sim: &Sim) -> Self {
        let mut frame = InputFrame::default();
        for player in sim.world().players() {
            frame.set(player, sim.world().input(player));
        }
        Self { source, length, tick: sim.tick(), frame }
    }

    pub fn recorded(replay: &Replay, sim: &Sim) -> Self {
        // A recording that ended in a fault also holds the input that caused it.
        let length = replay.info().last_tick - sim.tick() + u64::from(replay.info().fault.is_some());
        Self::new(Source::Recorded(Box::new(replay.inputs())), length, sim)
    }

    pub fn script(script: InputScript, sim: &Sim) -> Self {
        let least = if script.is_open_ended() { DEFAULT_TICKS } else { 0 };
        let length = script.end().saturating_sub(sim.tick()).max(least);
        Self::new(Source::Script(script), length, sim)
    }

    /// Why `sim` has failed a step. A script's command that it refused is given its line.
    pub fn blame(&self, sim: &Sim, error: &crate::Error) -> Failure {
        match (&self.source, error.kind()) {
            (Source::Script(script), crate::ErrorKind::BadInput(_)) => script.check_commands(sim).err(),
            _ => None,
        }
        .map_or_else(|| Failure::of_step(error), Failure::from)
    }

    pub fn next(&mut self) -> Result<&InputFrame, FileError> {
        match &mut self.source {
            Source::Script(script) => script.frame(self.tick, &mut self.frame),
            Source::Recorded(frames) => match frames.next() {
                Some(frame) => self.frame = frame?,
                None => let_go(&mut self.frame),
            },
            Source::Nothing => let_go(&mut self.frame),
        }
        self.tick = self.tick.saturating_add(1);
        Ok(&self.frame)
    }
}

/// Past the end of the inputs, as past the end of a script, players stay, and keep looking the same way.
fn let_go(frame: &mut InputFrame) {
    frame.commands.clear();
    for input in frame.players.iter_mut().filter(|input| input.present) {
        let angles = (input.yaw, input.pitch);
        *input = PlayerInput::idle();
        (input.yaw, input.pitch) = angles;
    }
}
