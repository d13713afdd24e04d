//! Poses, animators, paths, spawners and cameras.

mod poses;
mod rigs;

use proptest::test_runner::{Config, RngSeed};
use tickwork_sim::math::Vec3;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not within {tolerance} of {expected}");
}
