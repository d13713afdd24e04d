//! The command line's words, and their help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use super::net::args as net;

/// Stands for the program's name in the examples, until it is known.
pub(super) const PROGRAM: &str = "{program}";

/// The widest or tallest picture, which is also the limit for textures.
const LARGEST_SIDE: u32 = crate::limits::TEXTURE_SIDE;
/// More threads than this is a slip of the finger, and would exhaust the process table.
const MOST_THREADS: usize = 1024;

/// A deterministic 3D simulation: run scenes, record them, and learn what changed.
#[derive(Parser)]
#[command(
    after_help = "Exit status: 0 fine; 1 a check failed; 2 bad usage or unusable input; 130 interrupted.

Start with:
  {program} demo
  {program} help run"
)]
pub(super) struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Play the built-in scene headless, record it and verify the recording
    #[command(after_help = "Example:\n  {program} demo --record demo.replay")]
    Demo(Demo),
    /// Simulate a scene, a replay or a save, with no window
    #[command(after_help = "Examples:
  {program} run level.toml --inputs walk.toml --record walk.replay --trace walk.jsonl
  {program} run level.toml --ticks 300 --save half.save
  {program} run half.save --ticks 300
  {program} run half.save --scene level.toml --ticks 0 --save patched.save")]
    Run(Run),
    /// Play replays again and compare every tick
    #[command(after_help = "Examples:
  {program} verify replays/
  {program} verify walk.replay --scene level.toml
  {program} verify replays/ --shard 2/8 --junit report.xml")]
    Verify(Verify),
    /// Find the first difference between two replays or two saves
    #[command(after_help = "Example:\n  {program} diff before.replay after.replay")]
    Diff(Diff),
    /// Check that rollbacks, reloads and threads change nothing
    #[command(after_help = "Example:\n  {program} check level.toml --inputs walk.toml")]
    Check(Check),
    /// Play generated inputs against the invariants, and shrink a failure to a short replay
    #[command(after_help = "Example:\n  {program} fuzz level.toml --runs 200 --seed 7 --out failure.replay")]
    Fuzz(Fuzz),
    /// Try the laws of the physics on generated cases, and print a failing one as a scene
    #[command(
        after_help = "Examples:\n  {program} soak --seconds 600\n  {program} soak castle.glb --cases 100000 --seed 7"
    )]
    Soak(Soak),
    /// Draw a tick, or a range of ticks, to an image with no window
    #[command(after_help = "Examples:
  {program} render walk.replay --tick 120 --viewer side --out walk.png
  {program} render level.toml --inputs walk.toml --ticks 0..180 --size 480x270 --out walk.gif
  {program} render knight.glb --clip Idle --time 0.5 --out knight.png")]
    Render(Render),
    /// Open a scene, a replay, a save or a model in the viewer
    #[command(
        after_help = "Examples:\n  {program} view level.toml --record play.replay\n  {program} view play.replay --scene level.toml\n  {program} view before.replay after.replay\n  {program} view level.toml --join 127.0.0.1:7777"
    )]
    View(View),
    /// Run a dedicated server
    #[command(after_help = "Examples:
  {program} serve level.toml --players 2 --record match.replay
  {program} serve level.toml --listen 0.0.0.0:7777 --public 203.0.113.5:7777 --key server.key")]
    Serve(net::Serve),
    /// Play or watch a match on a server, with no window
    #[command(after_help = "Example:\n  {program} join 127.0.0.1:7777 --scene level.toml --inputs walk.toml")]
    Join(net::Join),
    /// Write a new secret key for a server
    #[command(after_help = "Example:\n  {program} key server.key")]
    Key(net::Key),
    /// Write a ticket that lets a user into a running server
    #[command(
        after_help = "Example:\n  {program} ticket 203.0.113.5:7777 --key server.key --user 1 --out 1.ticket"
    )]
    Ticket(net::Ticket),
    /// Find the way between two points of a scene's navigation mesh
    #[command(after_help = "Example:\n  {program} path level.toml --from 0,0,0 --to 12.5,3,-8")]
    Path(super::path::Path),
    /// Describe a model, a scene, a replay or a save
    #[command(after_help = "Examples:
  {program} inspect walk.replay
  {program} inspect fox.glb --clip Walk --time 0.25 --json")]
    Inspect(Inspect),
    /// Write a minimal game with a scene, a recording and a replay test
    #[command(after_help = "Example:\n  {program} new my-game && cd my-game && cargo test")]
    New(New),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <({program} completions bash)")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// What every command that simulates and reports takes.
#[derive(Args, Clone, Copy)]
pub(super) struct Common {
    #[command(flatten)]
    pub threads: Threads,
    /// Print only JSON on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Clone, Copy)]
pub(super) struct Threads {
    /// Threads to use; the results are the same [default: one a core]
    #[arg(long = "threads", value_name = "N", value_parser = threads)]
    count: Option<NonZeroUsize>,
}

impl Threads {
    pub fn count(self) -> usize {
        self.count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn pool(self) -> crate::Threads {
        crate::Threads::new(self.count())
    }
}

#[derive(Args)]
pub(super) struct Demo {
    /// Where to keep the recording [default: in the temporary folder]
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub record: Option<PathBuf>,
    /// Ticks to play
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

/// What to play, and for how long.
#[derive(Args)]
pub(super) struct Play {
    /// What to start from
    #[arg(value_name = "SCENE|REPLAY|SAVE")]
    pub file: PathBuf,
    /// An input script; its ticks are absolute. It replaces a replay's own inputs
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
    /// Ticks to step [default: to the end of the inputs, else 600]
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
}

#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    pub play: Play,
    /// Play only the inputs of a replay that was made under other rules, in place of following its stored states
    #[arg(long)]
    pub resimulate: bool,
    /// Go on from a save in today's version of its scene, matching objects by name
    #[arg(long, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Start a scene's random generator from this, in place of its own seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Write a replay
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub record: Option<PathBuf>,
    /// Record the state of every tick, so that a divergence is explained at the very tick
    #[arg(long, requires = "record")]
    pub full: bool,
    /// Start another replay file after every N ticks: NAME.0002.replay, and so on
    #[arg(long, value_name = "N", requires = "record", value_parser = clap::value_parser!(u64).range(1..))]
    pub rotate: Option<u64>,
    /// Keep the scene in this folder, so that many recordings share one copy
    #[arg(long, value_name = "DIR")]
    pub content_store: Option<PathBuf>,
    /// Write the last state, to go on from later
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub save: Option<PathBuf>,
    /// Write a line of JSON for every tick; - is standard output
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Verify {
    /// Replays, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Play the stored inputs on this scene, in place of the stored one
    #[arg(long, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// Pass if all that a game can observe agrees, whatever the last bits of its decimals do
    #[arg(long)]
    pub outcome: bool,
    /// How far a position, or any other decimal, may differ under --outcome [default: 0.01]
    #[arg(long, value_name = "METRES", requires = "outcome", value_parser = amount)]
    pub tolerance: Option<f32>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub junit: Option<PathBuf>,
    /// Verify only the K-th of N equal shares, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<crate::harness::Shard>,
    /// Record again from the stored inputs, and say what changed
    #[arg(long)]
    pub bless: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Diff {
    /// A replay or a save
    pub a: PathBuf,
    /// Another of the same sort
    pub b: PathBuf,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    pub play: Play,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Fuzz {
    /// The scene to play
    pub scene: PathBuf,
    /// How many runs to try
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub runs: usize,
    /// Ticks in each run [default: 30 seconds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub ticks: Option<u64>,
    /// Players in the generated input [default: as many as the scene has characters and vehicles for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=crate::limits::PLAYERS as i64))]
    pub players: Option<u8>,
    /// Chooses the inputs: the same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Where to write a failure's replay; its input script goes beside it [default: SCENE-failure.replay]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Soak {
    /// Model files to play on as meshes, besides the generated levels
    #[arg(value_name = "LEVEL")]
    pub levels: Vec<PathBuf>,
    /// Stop after this long [default: 60, unless --cases is given]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub seconds: Option<u64>,
    /// Stop after at least this many cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub cases: Option<u64>,
    /// Chooses the cases [default: a fresh one, from the clock]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(super) struct Render {
    /// What to draw
    #[arg(value_name = "SCENE|REPLAY|SAVE|MODEL")]
    pub file: PathBuf,
    /// The image to write: a .png, or with --ticks a .gif or an animated .png
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The tick to draw [default: the first]
    #[arg(long, value_name = "N")]
    pub tick: Option<u64>,
    /// Draw the ticks from A up to B as an animated image
    #[arg(long, value_name = "A..B", conflicts_with = "tick", value_parser = span)]
    pub ticks: Option<(u64, u64)>,
    /// An input script
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
    /// Play only the inputs of a replay that was made under other rules, in place of following its stored states
    #[arg(long)]
    pub resimulate: bool,
    /// Pixels across and down
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: (u32, u32),
    /// The object to look through [default: the first camera]
    #[arg(long, value_name = "NAME")]
    pub viewer: Option<String>,
    /// Draw collision shapes, bounding volumes, contacts and skeletons
    #[arg(long)]
    pub debug: bool,
    #[command(flatten)]
    pub pose: Pose,
    #[command(flatten)]
    pub threads: Threads,
}

/// A moment of one of a model's clips.
#[derive(Args)]
pub(super) struct Pose {
    /// Pose a model by this clip
    #[arg(long, value_name = "NAME|INDEX")]
    pub clip: Option<String>,
    /// Seconds into the clip [default: 0]
    #[arg(long, value_name = "SECONDS", requires = "clip", value_parser = amount)]
    pub time: Option<f32>,
}

#[derive(Args)]
pub(super) struct View {
    /// What to open [default: the built-in scene]
    #[arg(value_name = "SCENE|REPLAY|SAVE|MODEL")]
    pub file: Option<PathBuf>,
    /// A second replay or save, to show as a see-through twin from where the two first differ
    #[arg(value_name = "TWIN", conflicts_with_all = ["scene", "inputs", "resimulate", "server"])]
    pub twin: Option<PathBuf>,
    /// Play a replay's inputs in today's scene, with the recorded run as its twin
    #[arg(long, value_name = "FILE", requires = "file", conflicts_with_all = ["inputs", "resimulate", "server"])]
    pub scene: Option<PathBuf>,
    /// Play a scene by this input script
    #[arg(long, value_name = "FILE", conflicts_with_all = ["resimulate", "server"])]
    pub inputs: Option<PathBuf>,
    /// Write what is played as a replay
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub record: Option<PathBuf>,
    /// Players at this machine; 2 splits the screen
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    pub players: u8,
    /// Start paused at this tick [default: the start, or where a replay fails]
    #[arg(long, value_name = "N")]
    pub tick: Option<u64>,
    /// Play only the inputs of a replay that was made under other rules, in place of following its stored states
    #[arg(long)]
    pub resimulate: bool,
    /// Play on the server at HOST:PORT, which began with this scene
    #[arg(long = "join", value_name = "ADDR", value_parser = net::address)]
    #[arg(conflicts_with_all = ["record", "players", "tick", "resimulate"])]
    pub server: Option<std::net::SocketAddr>,
    #[command(flatten)]
    pub entry: net::Entry,
    /// The window's size [default: the last one]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<(u32, u32)>,
    /// Where keys and settings are kept [default: tickwork/viewer.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Args)]
pub(super) struct Inspect {
    /// A model, a scene, a replay or a save
    pub file: PathBuf,
    #[command(flatten)]
    pub pose: Pose,
    /// Print only JSON on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct New {
    /// The folder to make; its name is the game's
    pub dir: PathBuf,
    /// Depend on the Tickwork in this git repository [default: the one that this program was built from]
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    pub git: Option<String>,
    /// Depend on the Tickwork in this folder
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
}

fn pair<T: std::str::FromStr>(text: &str, separator: &str) -> Option<(T, T)> {
    let (first, second) = text.split_once(separator)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

/// For an output that can't share standard output with the command's report.
pub(super) fn named_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path: PathBuf| match super::outputs::is_standard_output(&path) {
        true => Err("this output needs a file's name; standard output has the report"),
        false => Ok(path),
    })
}

fn threads(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MOST_THREADS);
    count.ok_or(format!("expected a whole number from 1 to {MOST_THREADS}"))
}

fn amount(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok().filter(|number: &f32| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a number that is not negative, with a point for decimals, as in 0.5")
}

fn span(text: &str) -> Result<(u64, u64), &'static str> {
    pair(text, "..").filter(|(from, to)| from < to).ok_or("expected A..B with A before B, as in 0..120")
}

fn size(text: &str) -> Result<(u32, u32), String> {
    let fits = |side: &u32| (1..=LARGEST_SIDE).contains(side);
    let size =
        pair(&text.replace(['X', '×'], "x"), "x").filter(|(width, height)| fits(width) && fits(height));
    size.ok_or(format!("expected WxH with each side from 1 to the limit of {LARGEST_SIDE}, as in 1280x720"))
}
