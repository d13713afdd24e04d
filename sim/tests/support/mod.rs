//! What the sim's test binaries share. Each includes it with `#[path = "../support/mod.rs"] mod support;`.
#![allow(dead_code, reason = "no one binary uses all of it")]

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{ObjectDef, SceneDef};
use tickwork_sim::{
    Content, Event, EventKind, Game, History, InputFrame, ObjectId, Plain, Rng, Shape, Sim, Threads,
    Transform,
};

/// A seeded property test of this many cases, which writes no files.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0x71c4), failure_persistence: None, ..Config::default() }
}

pub fn scene(objects: impl IntoIterator<Item = ObjectDef>) -> SceneDef {
    let mut scene = SceneDef::default();
    scene.objects.extend(objects);
    scene
}

/// A static box of full `size`, centred on `center`.
pub fn block(center: Vec3, size: Vec3) -> ObjectDef {
    ObjectDef::default().at(center).shape(Shape::Box { size })
}

/// A 200 m floor called "floor", whose top is at y = 0.
pub fn floor() -> ObjectDef {
    block(vec3(0.0, -0.5, 0.0), vec3(200.0, 1.0, 200.0)).name("floor")
}

pub fn bake(scene: SceneDef) -> Arc<Content> {
    Content::bake(scene).unwrap_or_else(|error| panic!("{error}"))
}

pub fn start(scene: SceneDef) -> Sim {
    Sim::new(bake(scene), &Plain).unwrap()
}

pub fn id(sim: &Sim, name: &str) -> ObjectId {
    sim.world().find(name).unwrap()
}

pub fn transform(sim: &Sim, name: &str) -> Transform {
    sim.world().transform(id(sim, name)).unwrap()
}

pub fn position(sim: &Sim, name: &str) -> Vec3 {
    transform(sim, name).position
}

/// Steps with one input, and returns every event.
pub fn run_with(sim: &mut Sim, input: &InputFrame, ticks: u64) -> Vec<Event> {
    let mut events = Vec::new();
    for _ in 0..ticks {
        sim.step(input).unwrap();
        events.extend_from_slice(sim.events());
    }
    events
}

pub fn run(sim: &mut Sim, ticks: u64) -> Vec<Event> {
    run_with(sim, &InputFrame::default(), ticks)
}

pub fn ticks_of(events: &[Event], kind: EventKind) -> Vec<u64> {
    events.iter().filter(|event| event.kind == kind).map(|event| event.tick).collect()
}

/// Plays `ticks` ticks straight, with rollbacks over wrong inputs, reloaded in a shuffled order on every tick,
/// and on three threads, and asserts that all four agree on every checksum and event.
pub fn assert_deterministic(
    content: &Arc<Content>,
    game: &dyn Game,
    ticks: u64,
    input: impl Fn(u64) -> InputFrame,
) {
    let [mut straight, mut rolled, mut reloaded, mut threaded] =
        [(); 4].map(|()| Sim::new(Arc::clone(content), game).unwrap());
    threaded.set_threads(Threads::new(3).eager());
    let (mut history, mut rng) = (History::new(2), Rng::new(ticks));
    for tick in 0..ticks {
        if rng.chance(0.3) {
            history.save(&rolled);
            for _ in 0..=rng.below(4) {
                rolled.step(&input(u64::from(rng.below(ticks as u32)))).unwrap();
            }
            history.restore(&mut rolled, tick).unwrap();
        }
        reloaded.load_shuffled(&reloaded.dump().unwrap(), tick).unwrap();
        straight.step(&input(tick)).unwrap();
        for (mode, sim) in
            [("rolled back", &mut rolled), ("reloaded", &mut reloaded), ("threaded", &mut threaded)]
        {
            sim.step(&input(tick)).unwrap();
            if sim.checksum() != straight.checksum() {
                let (ours, theirs) = (straight.dump().unwrap(), sim.dump().unwrap());
                let components =
                    ours.components.iter().filter(|(name, rows)| theirs.components.get(*name) != Some(rows));
                let resources =
                    ours.resources.iter().filter(|(name, it)| theirs.resources.get(*name) != Some(it));
                let parts: Vec<_> = components.map(|it| it.0).chain(resources.map(|it| it.0)).collect();
                panic!("{mode} differs at tick {}, in {parts:?}", tick + 1);
            }
            assert_eq!(sim.events(), straight.events(), "{mode}, tick {}", tick + 1);
        }
    }
}
