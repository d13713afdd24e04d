//! Runs one workload or rigid-body scene and nothing else, for a profiler.
//!
//! ```sh
//! cargo run --release -p tickwork-workloads --example profile -- crowd [TICKS] [THREADS] [TIMES]
//! cargo run --release -p tickwork-workloads --example profile -- junkyard [TICKS] [THREADS]
//! ```

use std::process::ExitCode;

use tickwork_workloads::rigid::{Ours, Scene, Trial};
use tickwork_workloads::{Plan, Rollback, Run, TICKS, Tickwork, Workload, median};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or_default();
    let workload = Workload::ALL.into_iter().find(|workload| workload.name() == name);
    let scene = Scene::ALL.into_iter().find(|scene| scene.name() == name);
    let mut number = |default: u32| arguments.next().map_or(Some(default), |text| text.parse().ok());
    let checked = match (workload, scene, number(scene.map_or(TICKS, Scene::ticks)), number(1), number(1)) {
        (Some(workload), _, Some(ticks @ 1..), Some(threads @ 1..=256), Some(times @ 1..=10)) => {
            game(&workload.scaled(times as usize), ticks, threads as usize)
        }
        (_, Some(scene), Some(ticks @ 1..), Some(threads @ 1..=256), Some(1)) => {
            rigid(scene, ticks, threads as usize)
        }
        _ => {
            eprintln!(
                "usage: profile {} [TICKS] [THREADS] [TIMES]",
                Workload::ALL.map(Workload::name).join("|")
            );
            eprintln!("       profile {} [TICKS] [THREADS]", Scene::ALL.map(Scene::name).join("|"));
            return ExitCode::from(2);
        }
    };
    checked.map_or_else(
        |reason| {
            eprintln!("wrong outcome: {reason}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn game(plan: &Plan, ticks: u32, threads: usize) -> Result<(), String> {
    let mut run = Run::new(Tickwork::new(plan).threads(threads));
    run.engine.time_stages();
    run.advance(ticks);
    let (name, checksum) = (plan.workload.name(), run.engine.checksum());
    println!("{name}: {:.1?} a tick; {}; checksum {checksum:016x}", median(&run.times), run.outcome());
    println!("  mean ms by stage: {}", run.engine.stages(ticks));
    run.outcome().check(plan)
}

fn rigid(scene: Scene, ticks: u32, threads: usize) -> Result<(), String> {
    let layout = scene.layout();
    let mut trial = Trial::new(Ours::new(&layout, threads));
    trial.advance(ticks);
    let (name, outcome, checksum) = (scene.name(), trial.outcome(&layout), trial.physics.checksum());
    println!("{name}: {:.2} ms a tick; {outcome}; checksum {checksum:016x}", trial.milliseconds());
    println!("  mean ms by stage: {}", trial.physics.stages());
    outcome.check()
}
