//! The table of rigid-body scenes: Tickwork on one thread and on two, against Rapier and Box3D on one.

mod box3d;
pub mod dolls;
mod rapier;

use std::fmt::Write;

use tickwork_workloads::rigid::{Ours, Physics, Scene, Trial};

use self::box3d::Box3d;
use self::rapier::Rapier;
use crate::{Checked, Goal, SECOND_THREAD};

/// Ticks in one side's turn.
const TURN: u32 = 10;
const AGAINST_THE_FASTER: Goal = Goal { must: 1.2, aim: 2.0 };

/// Prints a row for each scene, and then what each side achieved. `ticks` is in place of each scene's own.
pub fn table(scenes: &[Scene], ticks: Option<u32>, with_peers: bool) -> Vec<Checked> {
    if scenes.is_empty() {
        return Vec::new();
    }
    println!(
        "Mean ms a tick. Against the faster peer: {AGAINST_THE_FASTER}. From a second thread: {SECOND_THREAD}.\n"
    );
    println!(
        "| Scene          | Ticks | Tickwork |   Rapier |    Box3D | Against faster | 2 threads | Gain           |"
    );
    println!(
        "|----------------|------:|---------:|---------:|---------:|----------------|----------:|----------------|"
    );
    let mut notes = String::new();
    let race = |&scene: &Scene| race(scene, ticks.unwrap_or(scene.ticks()), with_peers, &mut notes);
    let results = scenes.iter().flat_map(race).collect();
    println!("\n{notes}");
    results
}

fn race(scene: Scene, ticks: u32, with_peers: bool, notes: &mut String) -> Vec<Checked> {
    let (name, layout) = (scene.name(), scene.layout());
    let [mut one, mut two] = [1, 2].map(|threads| Trial::new(Ours::new(&layout, threads)));
    let mut peers: Vec<(&str, Box<Trial<dyn Physics>>)> = Vec::new();
    if with_peers {
        peers.push(("Rapier", Box::new(Trial::new(Rapier::new(&layout)))));
        peers.push(("Box3D", Box::new(Trial::new(Box3d::new(&layout)))));
    }
    for played in (0..ticks).step_by(TURN as usize) {
        let turn = TURN.min(ticks - played);
        one.advance(turn);
        two.advance(turn);
        peers.iter_mut().for_each(|(_, peer)| peer.advance(turn));
    }

    let (alone, paired) = (one.milliseconds(), two.milliseconds());
    let times: Vec<f64> = peers.iter().map(|(_, peer)| peer.milliseconds()).collect();
    let [rapier, box3d] = [0, 1].map(|at| times.get(at).map_or(String::new(), |time| format!("{time:.2}")));
    let judged = |ratio: f64, goal: Goal| format!("{ratio:>6.2}× {:<6}", goal.verdict(ratio));
    let faster = times.into_iter().reduce(f64::min);
    let ratio = faster.map_or(String::new(), |time| judged(time / alone, AGAINST_THE_FASTER));
    let gain = judged(alone / paired, SECOND_THREAD);
    println!(
        "| {name:<14} | {ticks:>5} | {alone:>8.2} | {rapier:>8} | {box3d:>8} | {ratio:<14} | {paired:>9.2} | {gain} |"
    );

    let same = one.physics.checksum() == two.physics.checksum();
    let mut note = |line: String| writeln!(notes, "{line}").expect("a String takes any text");
    note(format!("- {name}: {} bits on two threads", if same { "the same" } else { "OTHER" }));
    note(format!("  - Stages on one thread: {}", one.physics.stages()));
    note(format!("  - Stages on two threads: {}", two.physics.stages()));
    let mut results = vec![same.then_some(()).ok_or(format!("{name} has another checksum on two threads"))];
    let theirs = peers.iter().map(|(who, peer)| (*who, peer.outcome(&layout)));
    for (who, outcome) in [("Tickwork", one.outcome(&layout))].into_iter().chain(theirs) {
        note(format!("  - {who}: {outcome}"));
        results.push(outcome.check().map_err(|reason| format!("{name}, {who}: {reason}")));
    }
    results
}
