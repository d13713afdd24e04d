//! Criterion benchmarks: a tick of each workload, and the parts of rollback.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use tickwork_workloads::{Engine, Plan, Rollback, Run, TICKS, Tickwork, Workload, time};

/// Times ticks from the same ten seconds over and over, so that nothing walks off the level or comes to rest.
fn step(criterion: &mut Criterion, name: &str, plan: impl Fn() -> Plan) {
    let mut state = None;
    criterion.bench_function(&format!("step/{name}"), |bencher| {
        let (sim, start, played) = state.get_or_insert_with(|| {
            let plan = plan();
            let mut run = Run::new(Tickwork::new(&plan));
            let start = run.engine.save();
            run.advance(TICKS);
            assert_eq!(run.outcome().check(&plan), Ok(()));
            (run.engine, start, 0_u32)
        });
        let mut tick = |_| {
            if played.is_multiple_of(TICKS) {
                sim.restore(start);
            }
            *played += 1;
            time(|| sim.step())
        };
        bencher.iter_custom(|count| (0..count).map(&mut tick).sum::<Duration>());
    });
}

fn steps(criterion: &mut Criterion) {
    for workload in Workload::ALL {
        step(criterion, workload.name(), || workload.plan());
    }
    step(criterion, "crowd, animated", || Plan { animated: true, ..Workload::Crowd.plan() });
    step(criterion, "match, with 100,000 statics", || Workload::Match.plan().with_distant_statics(100_000));
}

fn rollback(criterion: &mut Criterion) {
    let mut sim = Run::new(Tickwork::new(&Workload::Match.plan())).engine;
    let earlier = sim.save();
    (0..8).for_each(|_| sim.step());
    let mut later = sim.save();
    criterion.bench_function("match/save", |bencher| bencher.iter(|| sim.save_into(&mut later)));
    criterion.bench_function("match/checksum", |bencher| bencher.iter(|| sim.checksum()));
    let mut turn = 0;
    criterion.bench_function("match/restore", |bencher| {
        bencher.iter(|| {
            turn ^= 1;
            sim.restore([&earlier, &later][turn]);
        });
    });
    criterion.bench_function("match/resimulate 8", |bencher| {
        bencher.iter(|| {
            sim.restore(&earlier);
            for _ in 0..8 {
                sim.step();
                sim.save_into(&mut later);
            }
        });
    });
}

criterion_group!(benches, steps, rollback);
criterion_main!(benches);
