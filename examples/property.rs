//! A property test: whatever a player does, a character stays inside a closed room.
//!
//! `cargo run --example property --features proptest`. In a game's tests, write the same with `proptest!`.

use proptest::prop_assert;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tickwork::harness::{RecordOptions, strategy};
use tickwork::prelude::*;
use tickwork::scene::{CharacterDef, ObjectDef, SceneDef};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = SceneDef::default();
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::NEG_Y] {
        scene.add(ObjectDef::default().at(side * 4.0).shape(Shape::Box { size: 10.0 - side.abs() * 8.0 }));
    }
    scene.add(ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0))));
    let start = Sim::new(Content::bake(scene)?, &Plain)?;
    let hero = start.world().find("hero")?;

    let config =
        Config { cases: 50, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&strategy::frames(start.input_names(), 1, 300), |frames| {
        // A failure is left as a replay, for `tickwork view`.
        strategy::play(&start, &frames, "outside.replay", RecordOptions::default(), |sim| {
            let feet = sim.world().transform(hero)?.position;
            prop_assert!(feet.abs().max_element() < 3.001, "the hero is at {feet}");
            Ok(())
        })
    })?;
    println!("the hero stayed inside in 50 generated runs");
    Ok(())
}
