//! The self-check: one run, made in every way that must not matter.
//!
//! All the sims go in step, so a mismatch is caught on its tick with both states at hand, and the inputs can
//! stream. They are compared in the order of [`Mode`], so that the plainest way of showing a bug gets the blame.

use std::fmt;
use std::sync::Arc;

use tickwork_sim::value::{self, Value};
use tickwork_sim::{Error, ErrorKind, Game, InputFrame, Rng, Sim, Threads};

use crate::error::Printable;
use crate::explain::{Divergence, EVENTS, Pair, SNAPSHOT};
use crate::fuzz::Hands;
use crate::probe::Probe;

/// Ticks in the longest rollback.
const LONGEST_ROLLBACK: u32 = 8;

/// A way of making a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Step after step on one thread: what the others are compared with.
    Straight,
    /// The same again, beside it.
    Repeated,
    /// With rollbacks of 1 to 8 ticks over wrong inputs.
    Rollback,
    /// Serialized and loaded into a new sim, in a shuffled storage order, before every step.
    Reload,
    /// On this many threads.
    Threads(usize),
}

const MODES: [Mode; 5] = [Mode::Repeated, Mode::Rollback, Mode::Reload, Mode::Threads(2), Mode::Threads(7)];

/// What the self-check found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct CheckReport {
    /// Steps on which all agreed.
    pub ticks: u64,
    /// The straight run's last checksum.
    pub checksum: u64,
    /// The first mismatch or error.
    pub failure: Option<CheckFailure>,
}

/// A run that failed, or differed from the straight one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CheckFailure {
    /// Which run.
    pub mode: Mode,
    /// How it differs. The left values are the straight run's.
    pub divergence: Option<Divergence>,
    /// How it failed.
    pub fault: Option<Error>,
}

impl CheckReport {
    /// Whether all agreed.
    pub fn ok(&self) -> bool {
        self.failure.is_none()
    }
}

/// Plays `inputs` from the state of `start`, which is of `game`: straight, again, with mispredicted rollbacks,
/// reloaded on every tick, and on 2 and 7 threads. State, events and snapshots must agree on every tick.
pub fn check(start: &Sim, game: &dyn Game, inputs: impl IntoIterator<Item = InputFrame>) -> CheckReport {
    let (mut sim, first) = (start.fork(), start.tick());
    let failure = run(&mut sim, game, inputs.into_iter()).err().map(|failure| *failure);
    let ticks = (sim.tick() - first).saturating_sub(failure.is_some().into());
    CheckReport { ticks, checksum: sim.checksum(), failure }
}

/// [`check`] in one line of a test.
///
/// ```
/// use tickwork_sim::{Content, InputFrame, Plain, Sim};
///
/// let sim = Sim::new(Content::bake(Default::default())?, &Plain)?;
/// tickwork_harness::assert_deterministic(&sim, &Plain, vec![InputFrame::default(); 60]);
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
///
/// # Panics
/// With the report, if the check fails.
#[track_caller]
pub fn assert_deterministic(start: &Sim, game: &dyn Game, inputs: impl IntoIterator<Item = InputFrame>) {
    let report = check(start, game, inputs);
    assert!(report.ok(), "{report}");
}

type Checked<T = ()> = Result<T, Box<CheckFailure>>;

impl Mode {
    fn failed(self) -> impl Fn(Error) -> Box<CheckFailure> {
        move |error| Box::new(CheckFailure { mode: self, divergence: None, fault: Some(error) })
    }
}

fn run(straight: &mut Sim, game: &dyn Game, inputs: impl Iterator<Item = InputFrame>) -> Checked {
    straight.set_threads(Threads::default());
    let mut probe = Probe::new(straight, straight.layout());
    // Every other run is a copy, so starting is checked apart. A later level may start only on what it is handed.
    if straight.world().level().is_none() {
        let restart = || Sim::starting_at(Arc::clone(straight.content()), game, straight.tick());
        let [once, again] = [(); 2].map(|()| restart().map_err(Mode::Straight.failed()));
        let once = once?;
        Variant::new(Mode::Repeated, again?).compare(&once, [once.checksum(), probe.digest(&once)])?;
    }

    let mut variants = MODES.map(|mode| Variant::new(mode, straight.fork()));
    let hands = Hands::new(straight.input_names());
    for input in inputs {
        straight.step(&input).map_err(Mode::Straight.failed())?;
        let expected = [straight.checksum(), probe.digest(straight)];
        for variant in &mut variants {
            variant.step(game, &hands, &input).map_err(variant.mode.failed())?;
            variant.compare(straight, expected)?;
        }
    }
    Ok(())
}

struct Variant {
    mode: Mode,
    sim: Sim,
    probe: Probe,
    rng: Rng,
    /// Steps until the next rollback.
    wait: u32,
}

impl Variant {
    fn new(mode: Mode, mut sim: Sim) -> Self {
        if let Mode::Threads(count) = mode {
            sim.set_threads(Threads::new(count).eager());
        }
        Self { mode, probe: Probe::new(&sim, sim.layout()), sim, rng: Rng::new(0), wait: 0 }
    }

    fn step(&mut self, game: &dyn Game, hands: &Hands, input: &InputFrame) -> Result<(), Error> {
        match self.mode {
            Mode::Rollback if self.wait > 0 => self.wait -= 1,
            Mode::Rollback => self.mispredict(hands, input)?,
            Mode::Reload => {
                let unreadable = |error: value::ValueError| ErrorKind::BadState(error.to_string());
                let bytes = value::to_bytes(&self.sim.dump()?).map_err(unreadable)?;
                let dump = value::from_bytes(&bytes).map_err(unreadable)?;
                let mut fresh = Sim::from_dump(Arc::clone(self.sim.content()), game, &dump)?;
                self.sim.levels().into_iter().for_each(|levels| fresh.set_levels(Arc::clone(levels)));
                fresh.load_shuffled(&dump, self.rng.bits().into())?;
                self.sim = fresh;
            }
            _ => {}
        }
        self.sim.step(input)
    }

    fn mispredict(&mut self, hands: &Hands, right: &InputFrame) -> Result<(), Error> {
        let (saved, depth) = (self.sim.save(), 1 + self.rng.below(LONGEST_ROLLBACK));
        let mut wrong = right.clone();
        for _ in 0..depth {
            if wrong == *right || self.rng.chance(0.3) {
                hands.garble(&mut wrong, &mut self.rng);
            }
            // A future that never happens may fail; going back must mend that too.
            if self.sim.step(&wrong).is_err() {
                break;
            }
        }
        self.wait = self.rng.below(depth);
        self.sim.restore(&saved)
    }

    fn compare(&mut self, straight: &Sim, [checksum, digest]: [u64; 2]) -> Checked {
        let sim = &self.sim;
        let mut divergence = Divergence::new(straight.tick(), Vec::new());
        if sim.checksum() != checksum {
            let (theirs, layout) =
                (Probe::new(straight, straight.layout()).columns(straight).to_vec(), straight.layout());
            let differing = layout
                .names()
                .zip(theirs)
                .zip(self.probe.columns(sim))
                .filter(|((_, theirs), ours)| theirs != *ours);
            divergence.components.extend(differing.map(|((name, _), _)| name.to_owned()));
        } else if sim.events() != straight.events() {
            divergence.components.push(EVENTS.into());
            divergence.add(EVENTS, None, &events(straight), &events(sim));
        } else if self.probe.digest(sim) != digest {
            divergence.components.push(SNAPSHOT.into());
        } else {
            return Ok(());
        }
        let (left, right) =
            (straight.dump().map_err(Mode::Straight.failed())?, sim.dump().map_err(self.mode.failed())?);
        divergence.explain(
            &Pair { left: &left, right: &right, content: Some(sim.content()) },
            ["look"].into_iter(),
        );
        Err(Box::new(CheckFailure { mode: self.mode, divergence: Some(divergence), fault: None }))
    }
}

fn events(sim: &Sim) -> Value {
    let describe = |event: &tickwork_sim::Event| {
        let objects: Vec<_> =
            event.object.iter().chain(&event.other).map(|&id| sim.world().label(id)).collect();
        let detail = sim
            .world()
            .describe_event(event)
            .map_or_else(|| format!("{:?}", event.detail), |it| it.to_string());
        Value::Text(format!("{} {} {detail}", event.kind.name(), objects.join(" ")))
    };
    Value::List(sim.events().iter().map(describe).collect())
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Straight => f.write_str("straight"),
            Self::Repeated => f.write_str("repeated"),
            Self::Rollback => f.write_str("rollback"),
            Self::Reload => f.write_str("reload"),
            Self::Threads(count) => write!(f, "{count}-thread"),
        }
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(CheckFailure { mode, divergence, fault }) = &self.failure else {
            let (ticks, checksum) = (self.ticks, self.checksum);
            let threads = if cfg!(feature = "threads") { ", and on 2 and 7 threads" } else { "" };
            return write!(
                f,
                "{ticks} ticks agree straight, repeated, rolled back, reloaded{threads}: checksum {checksum:016x}"
            );
        };
        if let Some(error) = fault {
            write!(f, "the {mode} run fails: {}", Printable(error))?;
        }
        let Some(divergence) = divergence else { return Ok(()) };
        write!(f, "the {mode} run differs from the straight one at tick {}", divergence.tick)?;
        divergence.write(f, ["straight", &mode.to_string()])?;
        let cause = match mode {
            Mode::Straight | Mode::Repeated => "a static, a captured variable, a clock or a HashMap's order",
            Mode::Rollback => {
                "state that a restore misses: a static, a captured variable, or an Arc or Cell in a component"
            }
            Mode::Reload => "a field that serde skips or changes, or a dependence on storage order",
            Mode::Threads(_) => "a thread-local, or a result that depends on how work is shared out",
        };
        write!(f, "\n  look for {cause}")
    }
}
