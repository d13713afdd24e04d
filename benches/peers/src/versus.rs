//! The table of game workloads: Tickwork against Rapier, one thread each. A time is the median of 600 ticks.

use std::hint::black_box;
use std::time::Duration;

use tickwork_workloads::{Plan, Rollback, Run, TICKS, Tickwork, WARM_UP, Workload, time};

use crate::rapier::Rapier;
use crate::{Checked, Goal, TURN, check, milliseconds};

/// Ticks that a rollback goes back.
const WINDOW: usize = 8;

/// Prints a row for each measure of these workloads, and then what each side achieved.
pub fn table(workloads: &[Workload], with_peer: bool) -> Vec<Checked> {
    if workloads.is_empty() {
        return Vec::new();
    }
    println!("| {:<34} | Tickwork, ms | Rapier, ms |   Ratio | Must |  Aim |        |", "Workload");
    println!("|{}|-------------:|-----------:|--------:|-----:|-----:|--------|", "-".repeat(36));
    let (mut results, mut notes) = (Vec::new(), String::new());
    for &workload in workloads {
        let (name, plan) = (workload.name(), workload.plan());
        let (mut ours, mut theirs) =
            (Run::new(Tickwork::new(&plan)), with_peer.then(|| Run::new(Rapier::new(&plan))));
        ours.engine.time_stages();
        for _ in 0..TICKS / TURN {
            ours.advance(TURN);
            theirs.iter_mut().for_each(|theirs| theirs.advance(TURN));
        }
        let goal = match workload {
            Workload::Crowd => (30.0, 80.0),
            Workload::Bullets => (3.5, 6.0),
            Workload::Pile => (1.0, 1.5),
            Workload::Drift => (50.0, 100.0),
            Workload::Match => (5.0, 8.0),
        };
        row(&format!("{name}: step"), &ours.times, theirs.as_ref().map(|theirs| &*theirs.times), goal);
        if workload == Workload::Match {
            rollback_rows(&plan, with_peer);
        }
        notes += &format!(
            "- {name}\n  - Stages: {}\n  - Tickwork: {}\n",
            ours.engine.stages(TICKS),
            ours.outcome()
        );
        results.push(check("Tickwork", &ours, &plan));
        if let Some(theirs) = theirs {
            notes += &format!("  - Rapier: {}\n", theirs.outcome());
            results.push(check("Rapier", &theirs, &plan));
        }
    }
    println!("\n{notes}");
    results
}

fn row(name: &str, ours: &[Duration], theirs: Option<&[Duration]>, (must, aim): (f64, f64)) {
    let ours = milliseconds(ours);
    let (theirs, ratio, verdict) = theirs.map(milliseconds).map_or_else(Default::default, |theirs| {
        (format!("{theirs:.4}"), format!("{:.2}×", theirs / ours), Goal { must, aim }.verdict(theirs / ours))
    });
    println!(
        "| {name:<34} | {ours:>12.4} | {theirs:>10} | {ratio:>7} | {must:>3}× | {aim:>3}× | {verdict:<6} |"
    );
}

fn rollback_rows(plan: &Plan, with_peer: bool) {
    let (mut ours, mut theirs) =
        (Rewinder::new(Tickwork::new(plan)), with_peer.then(|| Rewinder::new(Rapier::new(plan))));
    for _ in 0..TICKS / TURN {
        ours.turn();
        theirs.iter_mut().for_each(Rewinder::turn);
    }
    let row = |name: &str, part: fn(&Costs) -> &[Duration], goal| {
        row(name, part(&ours.costs), theirs.as_ref().map(|theirs| part(&theirs.costs)), goal);
    };
    row("match: save", |costs| &costs.save, (10.0, 40.0));
    row("match: restore", |costs| &costs.restore, (10.0, 40.0));
    row("match: checksum", |costs| &costs.checksum, (8.0, 20.0));
    row("match: restore, 8 × (step, save)", |costs| &costs.resimulate, (9.0, 15.0));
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
            first.turn();
            second.turn();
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

    fn turn(&mut self) {
        (0..TURN).for_each(|_| self.tick());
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
