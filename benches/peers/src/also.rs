//! Tickwork against itself: threads, growth, and what must cost nothing.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use tickwork_workloads::{Engine, Plan, Rollback, TICKS, Tickwork, WARM_UP, Workload};

use crate::versus::Rewinder;
use crate::{Checked, SECOND_THREAD, check, milliseconds, race, verdict};

pub fn threads() -> Checked {
    let (plan, before) = (Workload::Crowd.plan(), hop());
    let (mut one, mut two) = race(Tickwork::new(&plan), Tickwork::new(&plan).threads(2));
    let gain = milliseconds(&one.times) / milliseconds(&two.times);
    println!("- Two threads on crowd: {gain:.2}× as fast ({SECOND_THREAD}): {}", SECOND_THREAD.verdict(gain));
    println!(
        "  A cache line took {before:.0} ns from one core to the other before that, and {:.0} ns after",
        hop()
    );
    if one.engine.checksum() != two.engine.checksum() {
        return Err("crowd has another checksum on two threads".to_owned());
    }
    check("two threads", &two, &plan)
}

/// Nanoseconds for one thread to see what another wrote. A virtual machine's cores may share a cache at one moment and be
/// on different dies the next, and that decides what a second thread gains.
fn hop() -> f64 {
    let (turn, start) = (AtomicU32::new(0), Instant::now());
    let play = |side: u32| {
        while start.elapsed() < Duration::from_millis(50) {
            // Reading the clock takes as long as a hop, so it is done seldom.
            for _ in 0..10_000 {
                let now = turn.load(Ordering::Relaxed);
                if now % 2 == side {
                    turn.store(now + 1, Ordering::Relaxed);
                }
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| play(1));
        play(0);
    });
    start.elapsed().as_secs_f64() * 1e9 / f64::from(turn.into_inner().max(1))
}

pub fn scaling() -> Checked {
    let results = Workload::ALL.map(|workload| {
        let plans = [workload.plan(), workload.scaled(10)];
        let [(small, small_bytes), (large, large_bytes)] = plans.each_ref().map(built);
        let (small, large) = race(small, large);
        let (time, memory) =
            (milliseconds(&large.times) / milliseconds(&small.times), large_bytes / small_bytes);
        println!(
            "- Ten times {}: {time:.1}× the time, {memory:.1}× the memory (at most 13×): {}",
            workload.name(),
            verdict(time <= 13.0 && memory <= 13.0)
        );
        check("ten times", &large, &plans[1])
    });
    results.into_iter().collect()
}

/// A new sim, and the most bytes that one holds while it is baked and runs for a second.
fn built(plan: &Plan) -> (Tickwork, f64) {
    let held = allocation_counter::measure(|| {
        let mut sim = Tickwork::new(plan);
        (0..WARM_UP).for_each(|_| sim.step());
    });
    (Tickwork::new(plan), held.bytes_max as f64)
}

pub fn statics() -> Checked {
    let (bare, crowded) = (Workload::Match.plan(), Workload::Match.plan().with_distant_statics(100_000));
    let steps = race(Tickwork::new(&bare), Tickwork::new(&crowded));
    let costs = Rewinder::race(Tickwork::new(&bare), Tickwork::new(&crowded));
    for (name, before, after) in [
        ("step", &steps.0.times, &steps.1.times),
        ("save", &costs.0.save, &costs.1.save),
        ("restore", &costs.0.restore, &costs.1.restore),
        ("checksum", &costs.0.checksum, &costs.1.checksum),
    ] {
        let more = (milliseconds(after) / milliseconds(before) - 1.0) * 100.0;
        println!(
            "- 100,000 distant statics, match {name}: {more:+.1}% (at most 10%): {}",
            verdict(more <= 10.0)
        );
    }
    check("with statics", &steps.1, &crowded)
}

pub fn animation() -> Checked {
    let (plain, plan) = (Workload::Crowd.plan(), Plan { animated: true, ..Workload::Crowd.plan() });
    let (still, animated) = race(Tickwork::new(&plain), Tickwork::new(&plan));
    let more = milliseconds(&animated.times) - milliseconds(&still.times);
    println!("- Animating the crowd: {more:+.3} ms (under 0.2 ms): {}", verdict(more < 0.2));
    check("animated", &animated, &plan)
}

pub fn memory() -> Checked {
    let mut sim = Tickwork::new(&Workload::Match.plan());
    (0..TICKS).for_each(|_| sim.step());
    let count = allocation_counter::measure(|| (0..TICKS).for_each(|_| sim.step())).count_total;
    println!("- Allocations in {TICKS} warm match ticks: {count} (none): {}", verdict(count == 0));
    let kilobytes = sim.save().size_in_bytes() as f64 / 1e3;
    println!("- A match rollback state: {kilobytes:.0} kB (under 200 kB): {}", verdict(kilobytes < 200.0));
    Ok(())
}
