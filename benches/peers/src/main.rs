//! Runs Tickwork, Rapier and Box3D on the same scenes, in one process, and prints their times.
//!
//! ```sh
//! cargo run --release --manifest-path benches/peers/Cargo.toml --config benches/peers/release.toml [-- WORD...]
//! ```
//!
//! A word names a part to run; with none, all run. `rigid` is all the rigid-body scenes, a number is how many ticks
//! each of those runs for, and `ours` leaves out the peers.
//!
//! The things compared take short turns, so that a busy machine slows all of them. A missed ratio is only reported; a
//! wrong outcome exits with status 1.

mod also;
mod cars;
mod melee;
mod rapier;
mod rigid;
mod versus;

use std::fmt;
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::Duration;

use tickwork_workloads::rigid::Scene;
use tickwork_workloads::{Engine, Plan, Run, TICKS, Workload, median};

/// Ticks in one side's turn.
const TURN: u32 = 30;

type Extra = fn() -> Checked;

const EXTRAS: [(&str, Extra); 7] = [
    ("cars", cars::race),
    ("melee", melee::race),
    ("threads", also::threads),
    ("scaling", also::scaling),
    ("statics", also::statics),
    ("animation", also::animation),
    ("memory", also::memory),
];

/// Whether the outcomes were right.
type Checked = Result<(), String>;

/// A ratio that must be reached, and one to aim for.
#[derive(Clone, Copy)]
struct Goal {
    must: f64,
    aim: f64,
}

const SECOND_THREAD: Goal = Goal { must: 1.6, aim: 1.9 };

impl Goal {
    fn verdict(self, ratio: f64) -> &'static str {
        if ratio >= self.aim { "aim" } else { verdict(ratio >= self.must) }
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "must reach {}×, aim {}×", self.must, self.aim)
    }
}

fn main() -> ExitCode {
    let known =
        ["rigid"].into_iter().chain(Scene::ALL.map(Scene::name)).chain(Workload::ALL.map(Workload::name));
    let known: Vec<&str> = known.chain(EXTRAS.map(|extra| extra.0)).collect();
    let (mut parts, mut ticks, mut with_peers) = (Vec::new(), None, true);
    for word in std::env::args().skip(1) {
        if let Ok(count) = word.parse::<NonZeroU32>() {
            ticks = Some(count.get());
        } else if word == "ours" {
            with_peers = false;
        } else if known.contains(&word.as_str()) {
            parts.push(word);
        } else {
            eprintln!("unknown part {word:?}: give any of {}, or nothing for all", known.join(", "));
            eprintln!("`ours` leaves out the peers, and a number sets the ticks of the rigid-body scenes");
            return ExitCode::from(2);
        }
    }
    let wanted = |name: &str| parts.is_empty() || parts.iter().any(|part| part == name);
    let scenes: Vec<Scene> =
        Scene::ALL.into_iter().filter(|scene| wanted("rigid") || wanted(scene.name())).collect();
    let workloads: Vec<Workload> =
        Workload::ALL.into_iter().filter(|workload| wanted(workload.name())).collect();
    if with_peers
        && !scenes.is_empty()
        && !option_env!("CFLAGS").is_some_and(|flags| flags.contains("-DNDEBUG"))
    {
        eprintln!(
            "Box3D was built with its assertions, which slow it: give cargo `--config benches/peers/release.toml`"
        );
        return ExitCode::from(2);
    }
    let mut results = rigid::table(&scenes, ticks, with_peers);
    results.extend(versus::table(&workloads, with_peers));
    results.extend(EXTRAS.iter().filter(|extra| wanted(extra.0)).map(|extra| extra.1()));
    let wrong: Vec<String> = results.into_iter().filter_map(Result::err).collect();
    wrong.iter().for_each(|reason| eprintln!("wrong outcome: {reason}"));
    ExitCode::from(u8::from(!wrong.is_empty()))
}

/// Plays both to the end, in turns.
fn race<A: Engine, B: Engine>(first: A, second: B) -> (Run<A>, Run<B>) {
    let (mut first, mut second) = (Run::new(first), Run::new(second));
    for _ in 0..TICKS / TURN {
        first.advance(TURN);
        second.advance(TURN);
    }
    (first, second)
}

fn check(who: &str, run: &Run<impl Engine>, plan: &Plan) -> Checked {
    run.outcome().check(plan).map_err(|reason| format!("{}, {who}: {reason}", plan.workload.name()))
}

fn milliseconds(times: &[Duration]) -> f64 {
    median(times).as_secs_f64() * 1e3
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
