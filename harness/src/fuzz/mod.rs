//! Plays generated inputs against invariants, and shrinks the first run that breaks one.

mod hands;
mod invariants;
mod plan;
mod shrink;
mod tour;

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use tickwork_sim::{Character, Command, Error, ErrorKind, InputFrame, Rng, Sim, Vehicle, limits};

pub(crate) use self::hands::Hands;
use self::invariants::{Breach, Invariants};
use self::plan::Plan;
use crate::error::{Printable, Result};
use crate::{RecordOptions, Recorder, jobs};

/// Runs whose results are held at once.
const BATCH: usize = 1024;

/// How much to fuzz. The same options give the same report, whatever the number of jobs.
#[derive(Clone, Debug)]
pub struct FuzzOptions {
    runs: usize,
    passed: usize,
    ticks: Option<u64>,
    seed: u64,
    jobs: usize,
    players: Option<u8>,
    commands: Vec<Command>,
}

impl Default for FuzzOptions {
    fn default() -> Self {
        Self { runs: 100, passed: 0, ticks: None, seed: 0, jobs: 0, players: None, commands: Vec::new() }
    }
}

impl FuzzOptions {
    /// How many runs to try. Default 100.
    #[must_use]
    pub fn runs(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// Steps in each run. Default: 30 seconds' worth.
    #[must_use]
    pub fn ticks(self, ticks: u64) -> Self {
        Self { ticks: Some(ticks), ..self }
    }

    /// Chooses the inputs. Default 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs to play at once. Default 0: one for each core.
    #[must_use]
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// How many players to play. Default: as many as the scene has characters and vehicles for, and at least one.
    #[must_use]
    pub fn players(self, players: u8) -> Self {
        Self { players: Some(players), ..self }
    }

    /// Adds a command that runs send now and then.
    #[must_use]
    pub fn command(mut self, command: Command) -> Self {
        self.commands.push(command);
        self
    }

    /// Takes the first so many runs as passed, since other machines have played them.
    #[doc(hidden)]
    #[must_use]
    pub fn passed(self, passed: usize) -> Self {
        Self { passed, ..self }
    }

    /// One machine's share of the search: the first of `runs`, counted from 0, that breaks an invariant.
    #[doc(hidden)]
    pub fn first_failing(&self, start: &Sim, runs: Range<usize>) -> Option<usize> {
        search(start, self, runs).map(|(run, ..)| run)
    }

    fn run_length(&self, start: &Sim) -> u64 {
        self.ticks.unwrap_or(30 * u64::from(start.content().settings().tick_rate))
    }
}

/// What fuzzing found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct FuzzReport {
    /// Runs up to and including the one that failed.
    pub runs: usize,
    /// Steps in a whole run.
    pub ticks: u64,
    /// The first failure, shrunk.
    pub failure: Option<FuzzFailure>,
}

/// The shortest inputs found that break an invariant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FuzzFailure {
    /// The number of the run that found it, from 1.
    pub run: usize,
    /// The tick on which the shrunk inputs break it.
    pub tick: u64,
    /// The name of the invariant: one of the game's, or `finite state`, `inside the world`,
    /// `not through a solid`, `not stuck in a solid`, `no panic` or `no error`.
    pub invariant: String,
    /// How it is broken.
    pub message: String,
    /// The shrunk inputs, from the sim's first tick.
    pub frames: Vec<InputFrame>,
    /// How many held inputs and commands they come to.
    pub entries: usize,
}

impl FuzzReport {
    /// Whether every invariant held.
    pub fn ok(&self) -> bool {
        self.failure.is_none()
    }
}

impl FuzzFailure {
    /// Writes the failure as a replay. `start` is the sim that was fuzzed.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn record(&self, path: impl AsRef<Path>, start: &Sim, options: RecordOptions) -> Result {
        record_failure(path.as_ref(), start, &self.frames, options)
    }
}

pub(crate) fn record_failure(
    path: &Path,
    start: &Sim,
    frames: &[InputFrame],
    options: RecordOptions,
) -> Result {
    let mut sim = start.fork();
    let mut recorder = Recorder::create(path, &sim, options)?;
    // A step that fails is the failure itself, and the recorder has kept its input.
    let _ = frames.iter().try_for_each(|frame| recorder.step(&mut sim, frame));
    recorder.finish(&sim).map(drop)
}

/// Plays generated inputs from the state of `start`, and checks the built-in invariants and the game's after
/// every step. A step that fails or panics is a failure too.
///
/// ```
/// use tickwork_harness::{FuzzOptions, fuzz};
/// use tickwork_sim::{Content, Plain, Sim};
///
/// let start = Sim::new(Content::bake(Default::default())?, &Plain)?;
/// let report = fuzz(&start, &FuzzOptions::default().seed(1).runs(2).ticks(60));
/// assert!(report.failure.is_none(), "{report}");
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
pub fn fuzz(start: &Sim, options: &FuzzOptions) -> FuzzReport {
    let ticks = options.run_length(start);
    let Some((run, plan, broken)) = search(start, options, options.passed..options.runs) else {
        return FuzzReport { runs: options.runs, ticks, failure: None };
    };
    let (plan, Broken { steps, invariant, message }) = shrink::shrink(start, plan, broken);
    let (frames, entries) = (plan.frames().take(steps as usize).collect(), plan.entries());
    let failure = FuzzFailure {
        run: run + 1,
        tick: start.tick().saturating_add(steps),
        invariant,
        message,
        frames,
        entries,
    };
    FuzzReport { runs: run + 1, ticks, failure: Some(failure) }
}

/// The first of `runs`, counted from 0, that breaks an invariant.
fn search(start: &Sim, options: &FuzzOptions, runs: Range<usize>) -> Option<(usize, Plan, Broken)> {
    let (ticks, hands) = (options.run_length(start), Hands::new(start.input_names()));
    let earliest = AtomicUsize::new(usize::MAX);
    let try_run = |run: usize| {
        let plan =
            (run < earliest.load(Ordering::Relaxed)).then(|| generate(start, &hands, options, run, ticks))?;
        let broken = play(start, &plan, ticks)?;
        earliest.fetch_min(run, Ordering::Relaxed);
        Some((run, plan, broken))
    };
    let end = runs.end;
    let batch = |first: usize| jobs::map(BATCH.min(end - first), options.jobs, |run| try_run(first + run));
    runs.step_by(BATCH).flat_map(batch).flatten().next()
}

/// [`fuzz`] in one line of a test.
///
/// # Panics
/// With the report, if an invariant breaks.
#[track_caller]
pub fn assert_invariants(start: &Sim, options: &FuzzOptions) {
    let report = fuzz(start, options);
    assert!(report.ok(), "{report}");
}

fn generate(start: &Sim, hands: &Hands, options: &FuzzOptions, run: usize, ticks: u64) -> Plan {
    let (world, rate) = (start.world(), start.content().settings().tick_rate);
    let mut rng = Rng::new(xxhash_rust::xxh3::xxh3_64_with_seed(&(run as u64).to_le_bytes(), options.seed));
    let characters = world.objects_with::<Character>();
    let seated = characters.as_slice().iter().filter_map(|&id| world.with(id, Character::player).ok()?);
    let driven =
        world.objects_with::<Vehicle>().filter_map(|id| world.with(id, |it: &Vehicle| it.player).ok()?);
    let seated = seated.chain(driven);
    let players = options
        .players
        .map_or_else(|| seated.map(|player| usize::from(player.0) + 1).max().unwrap_or(1), usize::from);
    let mut tracks = vec![Vec::new(); players.min(limits::PLAYERS)];
    if run % 2 == 1 && world.navigator().is_ok() {
        tracks = tour::tours(start, tracks.len(), ticks - ticks / 4, &mut rng);
    }
    tracks.iter_mut().for_each(|track| track.extend(hands.play(ticks, rate, &mut rng)));
    let command = |second: u64| {
        let command = rng.pick(&options.commands).filter(|_| rng.chance(0.5))?;
        Some((second + u64::from(rng.below(rate)), command.clone()))
    };
    Plan { tracks, commands: (0..ticks).step_by(rate as usize).filter_map(command).collect() }
}

/// An invariant that does not hold after so many steps.
struct Broken {
    steps: u64,
    invariant: String,
    message: String,
}

fn play(start: &Sim, plan: &Plan, limit: u64) -> Option<Broken> {
    let mut steps = 0_u64;
    let run = || -> Result<(), Breach> {
        let (mut sim, mut built_in) = (start.fork(), Invariants::new(start));
        let mut holds =
            |sim: &Sim| built_in.check(sim).and_then(|()| sim.check_invariants().map_err(classify));
        holds(&sim)?;
        for (_, frame) in (0..limit).zip(plan.frames()) {
            steps += 1;
            sim.step(&frame).map_err(classify)?;
            holds(&sim)?;
        }
        Ok(())
    };
    let (invariant, message) = jobs::catch(run).unwrap_or_else(|panic| Err(("no panic", panic))).err()?;
    Some(Broken { steps, invariant: invariant.to_owned(), message })
}

fn classify(error: Error) -> Breach {
    let name = match error.kind() {
        ErrorKind::Invariant { name, message, .. } => return (*name, message.clone()),
        ErrorKind::BadValue { .. } => "finite state",
        ErrorKind::Panic(_) => "no panic",
        _ => "no error",
    };
    (name, error.to_string())
}

impl fmt::Display for FuzzReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(FuzzFailure { run, tick, invariant, message, frames, entries }) = &self.failure else {
            return write!(f, "{} runs of {} ticks break no invariant", self.runs, self.ticks);
        };
        writeln!(
            f,
            "run {run} breaks \"{}\" at tick {tick}\n  {}",
            Printable(invariant),
            Printable(message)
        )?;
        write!(f, "  shrunk to {} ticks; input entries: {entries}", frames.len())
    }
}
