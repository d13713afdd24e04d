//! Runs one workload and nothing else, for a profiler.
//!
//! ```sh
//! cargo run --release -p tickwork-workloads --example profile -- crowd [TICKS] [THREADS] [TIMES]
//! ```

use std::process::ExitCode;

use tickwork_workloads::{Rollback, Run, TICKS, Tickwork, Workload, median};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next();
    let workload = Workload::ALL.into_iter().find(|workload| name.as_deref() == Some(workload.name()));
    let mut number = |default: u32| arguments.next().map_or(Some(default), |text| text.parse().ok());
    let (Some(workload), Some(ticks @ 1..), Some(threads @ 1..=256), Some(times @ 1..=10)) =
        (workload, number(TICKS), number(1), number(1))
    else {
        eprintln!("usage: profile {} [TICKS] [THREADS] [TIMES]", Workload::ALL.map(Workload::name).join("|"));
        return ExitCode::from(2);
    };
    let plan = workload.scaled(times as usize);
    let mut run = Run::new(Tickwork::new(&plan).threads(threads as usize));
    run.advance(ticks);
    let checksum = run.engine.checksum();
    println!(
        "{}: {:.1?} a tick; {}; checksum {checksum:016x}",
        workload.name(),
        median(&run.times),
        run.outcome()
    );
    run.outcome().check(&plan).map_or_else(
        |reason| {
            eprintln!("wrong outcome: {reason}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
