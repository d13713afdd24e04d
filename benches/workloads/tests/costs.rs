//! What a tick may cost besides time, and that the workloads do their work.

use tickwork_workloads::{Engine, Plan, Rollback, Run, TICKS, Tickwork, Workload};

fn warm(plan: &Plan) -> Tickwork {
    let mut run = Run::new(Tickwork::new(plan));
    run.advance(TICKS);
    assert_eq!(run.outcome().check(plan), Ok(()));
    run.engine
}

#[test]
fn a_warm_match_allocates_nothing_and_saves_in_under_200_kb() {
    let mut sim = warm(&Workload::Match.plan());
    let counted = allocation_counter::measure(|| (0..TICKS).for_each(|_| sim.step()));
    assert_eq!(counted.count_total, 0);
    let bytes = sim.save().bytes();
    assert!(bytes < 200_000, "{bytes} bytes");
}

#[test]
fn distant_statics_add_nothing_to_a_saved_match() {
    let saved = |plan: Plan| Run::new(Tickwork::new(&plan)).engine.save().bytes();
    assert_eq!(saved(Workload::Match.plan()), saved(Workload::Match.plan().with_distant_statics(10_000)));
}

#[test]
fn every_workload_has_the_same_checksum_on_two_threads() {
    for workload in Workload::ALL {
        let plan = workload.plan();
        let [one, two] = [1, 2].map(|threads| {
            let mut sim = Tickwork::new(&plan).threads(threads);
            (0..15).for_each(|_| sim.step());
            sim.checksum()
        });
        assert_eq!(one, two, "{}", workload.name());
    }
}
