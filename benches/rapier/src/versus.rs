//! The table: Tickwork against Rapier, one thread each.

use std::hint::black_box;
use std::time::Duration;

use tickwork_workloads::{Plan, Rollback, TICKS, Tickwork, WARM_UP, Workload, time};

use crate::peer::Rapier;
use crate::{Checked, TURN, check, milliseconds, race, verdict};

/// Ticks that a rollback goes back.
const WINDOW: usize = 8;

/// Prints a row for each measure of these workloads, and then what each side achieved.
pub fn table(workloads: &[Workload]) -> Vec<Checked> {
    if workloads.is_empty() {
        return Vec::new();
    }
    println!("| {:<34} | Tickwork, ms | Rapier, ms |   Ratio | Must |  Aim |        |", "Workload");
    println!("|{}|-------------:|-----------:|--------:|-----:|-----:|--------|", "-".repeat(36));
    let (mut results, mut outcomes) = (Vec::new(), String::new());
    for &workload in workloads {
        let plan = workload.plan();
        let (ours, theirs) = race(Tickwork::new(&plan), Rapier::new(&plan));
        let goal = match workload {
            Workload::Crowd => (12.0, 30.0),
            Workload::Bullets => (2.0, 5.0),
            Workload::Pile => (1.0, 1.5),
            Workload::Drift => (25.0, 100.0),
            Workload::Match => (2.0, 4.0),
        };
        row(&format!("{}: step", workload.name()), &ours.times, &theirs.times, goal);
        if workload == Workload::Match {
            rollback_rows(&plan);
        }
        outcomes += &format!("- {}: {}. Rapier: {}.\n", workload.name(), ours.outcome(), theirs.outcome());
        results.extend([check("Tickwork", &ours, &plan), check("Rapier", &theirs, &plan)]);
    }
    println!("\nOutcomes:\n{outcomes}");
    results
}

fn row(name: &str, ours: &[Duration], theirs: &[Duration], (must, aim): (f64, f64)) {
    let (ours, theirs) = (milliseconds(ours), milliseconds(theirs));
    let ratio = theirs / ours;
    let verdict = if ratio >= aim { "aim" } else { verdict(ratio >= must) };
    println!(
        "| {name:<34} | {ours:>12.4} | {theirs:>10.4} | {ratio:>6.2}× | {must:>3}× | {aim:>3}× | {verdict:<6} |"
    );
}

fn rollback_rows(plan: &Plan) {
    let (ours, theirs) = Rewinder::race(Tickwork::new(plan), Rapier::new(plan));
    row("match: save", &ours.save, &theirs.save, (10.0, 40.0));
    row("match: restore", &ours.restore, &theirs.restore, (10.0, 40.0));
    row("match: checksum", &ours.checksum, &theirs.checksum, (8.0, 20.0));
    row("match: restore, 8 × (step, save)", &ours.resimulate, &theirs.resimulate, (3.0, 8.0));
}

/// What each part of rollback took, on each tick.
#[derive(Default)]
pub struct Costs {
    pub save: Vec<Duration>,
    pub restore: Vec<Duration>,
    pub checksum: Vec<Duration>,
    pub resimulate: Vec<Duration>,
}

/// Plays as a peer that mispredicts every tick: it goes back [`WINDOW`] ticks, catches up, and steps once more.
pub struct Rewinder<E: Rollback> {
    engine: E,
    /// The oldest is first, and the last is the present.
    saves: Vec<E::Saved>,
    costs: Costs,
}

impl<E: Rollback> Rewinder<E> {
    pub fn race<F: Rollback>(first: E, second: F) -> (Costs, Costs) {
        let (mut first, mut second) = (Self::new(first), Rewinder::new(second));
        for _ in 0..TICKS / TURN {
            (0..TURN).for_each(|_| first.tick());
            (0..TURN).for_each(|_| second.tick());
        }
        (first.costs, second.costs)
    }

    fn new(mut engine: E) -> Self {
        (0..WARM_UP).for_each(|_| engine.step());
        let step_and_save = |_| {
            engine.step();
            engine.save()
        };
        let saves = (0..=WINDOW).map(step_and_save).collect();
        Self { engine, saves, costs: Costs::default() }
    }

    fn tick(&mut self) {
        let Self { engine, saves, costs } = self;
        let restore = time(|| engine.restore(&saves[0]));
        let catch_up = time(|| {
            for saved in &mut saves[1..] {
                engine.step();
                engine.save_into(saved);
            }
        });
        costs.restore.push(restore);
        costs.resimulate.push(restore + catch_up);
        engine.step();
        saves.rotate_left(1);
        costs.save.push(time(|| engine.save_into(&mut saves[WINDOW])));
        costs.checksum.push(time(|| _ = black_box(engine.checksum())));
    }
}
