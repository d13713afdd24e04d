//! Runs Tickwork and Rapier on the same scenes, in one process, and prints their times.
//!
//! ```sh
//! cargo run --release --manifest-path benches/rapier/Cargo.toml [-- WORD...]
//! ```
//!
//! Each time is the median of 600 ticks. The two things compared take turns, half a second of game time each, so
//! that a busy machine slows both. A missed ratio is only reported; a wrong outcome exits with status 1.

mod also;
mod peer;
mod versus;

use std::process::ExitCode;
use std::time::Duration;

use tickwork_workloads::{Engine, Plan, Run, TICKS, Workload, median};

/// Ticks in one side's turn.
const TURN: u32 = 30;

type Extra = fn() -> Checked;

const EXTRAS: [(&str, Extra); 5] = [
    ("threads", also::threads),
    ("scaling", also::scaling),
    ("statics", also::statics),
    ("animation", also::animation),
    ("memory", also::memory),
];

/// Whether the outcomes were right.
type Checked = Result<(), String>;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let known: Vec<&str> =
        Workload::ALL.map(Workload::name).into_iter().chain(EXTRAS.map(|extra| extra.0)).collect();
    if let Some(word) = words.iter().find(|word| !known.contains(&word.as_str())) {
        eprintln!("unknown part {word:?}: give any of {}, or nothing for all", known.join(", "));
        return ExitCode::from(2);
    }
    let wanted = |name: &str| words.is_empty() || words.iter().any(|word| word == name);
    let workloads: Vec<Workload> =
        Workload::ALL.into_iter().filter(|workload| wanted(workload.name())).collect();
    let mut results = versus::table(&workloads);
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
