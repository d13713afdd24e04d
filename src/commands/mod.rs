//! The whole command line, for any game: `run`, `verify`, `check`, `fuzz`, `render`, `view` and the rest.
//!
//! Each command only reads its arguments, calls the library, and prints.

mod args;
mod binding;
mod check;
mod cluster;
mod console;
mod demo;
mod diff;
mod exit;
mod fuzz;
mod input;
mod inspect;
mod json;
mod migrate;
mod net;
mod new;
mod outputs;
mod path;
#[cfg(feature = "wgpu")]
mod render;
mod run;
mod soak;
mod trace;
mod verify;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Command, CommandLine};
use self::exit::{Failure, Outcome, Status};
#[doc(hidden)]
pub use self::{binding::Opened, cluster::Cluster};
use crate::content::{Found, Resources, Scene};
use crate::{Game, Rules};

/// Runs the command line for one game.
///
/// ```no_run
/// use tickwork::prelude::*;
///
/// struct Tag;
///
/// impl Game for Tag {
///     fn register(&self, rules: &mut Rules) {
///         rules.name("tag");
///     }
/// }
///
/// fn main() -> std::process::ExitCode {
///     tickwork::main(Tag)
/// }
/// ```
pub fn main(game: impl Game + 'static) -> ExitCode {
    Program::new(game).run()
}

/// A command line for several games, or with a scene built in.
///
/// ```no_run
/// use tickwork::content::Resources;
/// use tickwork::{Plain, Program, Rules};
///
/// let mut files = Resources::new();
/// files.add_file("yard.toml", b"game = 'tag'");
/// Program::new(Plain).game(|rules: &mut Rules| rules.name("tag")).built_in("yard.toml", files).run();
/// ```
#[must_use]
pub struct Program {
    name: String,
    version: String,
    games: Vec<Arc<dyn Game>>,
    built_in: Option<String>,
    demo_inputs: Option<String>,
    /// Searched after a scene's own locations.
    resources: Resources,
    /// Where `verify` and `fuzz` send their work, if not to threads.
    remote: Option<cluster::Remote>,
}

tickwork_sim::brief_debug!(Program { name, version, built_in });

impl Program {
    /// A program whose `game` plays the scenes that name it, and those that name none.
    pub fn new(game: impl Game + 'static) -> Self {
        let called = std::env::args_os().next().unwrap_or_default();
        Self {
            name: Path::new(&called).file_stem().map_or("tickwork".into(), |name| name.display().to_string()),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            games: vec![Arc::new(game)],
            built_in: None,
            demo_inputs: None,
            resources: Resources::new(),
            remote: None,
        }
    }

    /// Adds a game, for the scenes and recordings that give its name.
    pub fn game(mut self, game: impl Game + 'static) -> Self {
        self.games.push(Arc::new(game));
        self
    }

    /// Sets what `--version` prints before Tickwork's own.
    pub fn version(mut self, version: &str) -> Self {
        self.version = format!("{version} (tickwork {})", env!("CARGO_PKG_VERSION"));
        self
    }

    /// Builds in `files`, which any scene or recording may then use. `scene` is the one among them that
    /// `demo` plays and a bare `view` opens.
    pub fn built_in(mut self, scene: &str, files: Resources) -> Self {
        self.built_in = Some(scene.to_owned());
        self.resources.extend(&files);
        self
    }

    /// Names the input script, among the built-in files, that `demo` plays by.
    pub fn demo_inputs(mut self, script: &str) -> Self {
        self.demo_inputs = Some(script.to_owned());
        self
    }

    /// Does what the process's arguments say.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os().skip(1))
    }

    /// Does what `arguments` say; the program's name is not among them.
    ///
    /// It is meant to be all that the process does: `demo`, `run`, `view`, `serve` and `join` take over Ctrl-C and SIGTERM for good.
    pub fn run_with(self, arguments: impl IntoIterator<Item: Into<OsString>>) -> ExitCode {
        ExitCode::from(self.status(arguments) as u8)
    }

    fn status(&self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Status {
        let words = [OsString::from(&self.name)].into_iter().chain(arguments.into_iter().map(Into::into));
        let parsed = self
            .grammar()
            .try_get_matches_from(words)
            .and_then(|found| CommandLine::from_arg_matches(&found));
        match parsed {
            Ok(line) => self.dispatch(line.command).unwrap_or_else(Failure::report),
            Err(usage) => {
                let _ = usage.print();
                if usage.use_stderr() { Status::Unusable } else { Status::Fine }
            }
        }
    }

    fn dispatch(&self, command: Command) -> Outcome {
        match command {
            Command::Demo(args) => demo::demo(self, &args),
            Command::Run(args) => run::run(self, &args),
            Command::Verify(args) => verify::verify(self, &args),
            Command::Diff(args) => diff::diff(self, &args),
            Command::Check(args) => check::check(self, &args),
            Command::Fuzz(args) => fuzz::fuzz(self, &args),
            Command::Soak(args) => soak::soak(self, &args),
            #[cfg(feature = "wgpu")]
            Command::Render(args) => render::render(self, &args),
            #[cfg(not(feature = "wgpu"))]
            Command::Render(_) => Err(left_out("render", "wgpu")),
            #[cfg(feature = "viewer")]
            Command::View(args) => view::view(self, &args),
            #[cfg(not(feature = "viewer"))]
            Command::View(_) => Err(left_out("view", "viewer")),
            Command::Serve(args) => net::serve(self, &args),
            Command::Join(args) => net::join(self, &args),
            Command::Key(args) => net::key(&args),
            Command::Ticket(args) => net::ticket(&args),
            Command::Path(args) => path::path(self, &args),
            Command::Inspect(args) => inspect::inspect(self, &args),
            Command::New(args) => new::new(&args),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut self.grammar(), &self.name, &mut script);
                console::emit(&script).map(|()| Status::Fine)
            }
        }
    }

    /// The arguments and their help, under this program's name.
    fn grammar(&self) -> clap::Command {
        let named = |command: clap::Command| {
            let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            // So that `--ticks -1` is a bad value of `--ticks`, not an unknown option.
            command.after_help(examples.replace(args::PROGRAM, &self.name)).mut_args(|arg| {
                let has_value = arg.get_action().takes_values();
                arg.allow_negative_numbers(has_value)
            })
        };
        named(CommandLine::command())
            .name(self.name.clone())
            .version(self.version.clone())
            .mut_subcommands(named)
            .mut_subcommand("demo", |demo| demo.hide(self.built_in.is_none()))
    }

    /// The game called `name`, or the first if a scene names none. `file` is what asks for it.
    fn game_called(&self, name: Option<&str>, file: &Path) -> Result<&Arc<dyn Game>, Failure> {
        let game = name.map_or(Ok(&self.games[0]), |name| self.find_game(name));
        game.map_err(|reason| Failure::unusable(format_args!("{}: {reason}", file.display())))
    }

    fn find_game(&self, name: &str) -> Result<&Arc<dyn Game>, String> {
        let mut known = Vec::new();
        for game in &self.games {
            match Rules::of(&**game).map_err(|clash| clash.to_string())?.game_name() {
                own if own == name => return Ok(game),
                other => known.push(game_label(other)),
            }
        }
        let (wanted, program, known) = (game_label(name), &self.name, known.join(" and "));
        Err(format!("this is for {wanted}, but {program} plays {known}; use that game's own program"))
    }

    fn built_in_file(&self, name: &str) -> Result<Found, Failure> {
        let missing =
            || Failure::unusable(format_args!("{name:?} is not among this program's built-in files"));
        self.resources.find(name, None).ok_or_else(missing)
    }

    fn built_in_scene(&self) -> Result<Scene, Failure> {
        let name = self
            .built_in
            .as_ref()
            .ok_or_else(|| Failure::unusable("this program has no built-in scene: name a file"))?;
        Ok(Scene::load(&self.built_in_file(name)?, &self.resources)?)
    }
}

fn game_label(name: &str) -> String {
    if name.is_empty() {
        "a game with no name (plain scenes)".to_owned()
    } else {
        format!("the game {name:?}")
    }
}

#[allow(dead_code, reason = "a build with every feature leaves nothing out")]
fn left_out(command: &str, feature: &str) -> Failure {
    Failure::unusable(format_args!(
        "this build has no `{command}`: build it with tickwork's `{feature}` feature, which is on by default"
    ))
}
