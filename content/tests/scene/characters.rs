//! Scenes with characters that engines get wrong, played with default settings. The first line of each says what must happen.

use tickwork_content::{InputScript, Scene};
use tickwork_sim::math::{Vec3, max};
use tickwork_sim::{InputFrame, Plain};

/// Plays a case with its script, if it has one, and returns where two of its objects were after each tick.
fn play(name: &str, ticks: u64, watched: [&str; 2]) -> Vec<[Vec3; 2]> {
    let path = format!("{}/tests/scene/cases/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut sim = Scene::open(format!("{path}.toml")).unwrap().start(&Plain).unwrap();
    let script = std::path::PathBuf::from(format!("{path}.inputs.toml"));
    let script = script.exists().then(|| InputScript::open(script, sim.input_names()).unwrap());
    let mut frame = InputFrame::default();
    let step = |tick| {
        script.iter().for_each(|script| script.frame(tick, &mut frame));
        sim.step(&frame).unwrap();
        watched.map(|name| sim.world().transform(sim.world().find(name).unwrap()).unwrap().position)
    };
    (0..ticks).map(step).collect()
}

fn highest(ticks: &[[Vec3; 2]]) -> f32 {
    ticks.iter().map(|[first, _]| first.y).fold(f32::MIN, max)
}

#[test]
fn a_runner_kicks_a_football() {
    let ticks = play("football", 90, ["hero", "ball"]);
    let [hero, ball] = ticks[89];
    assert!(highest(&ticks) < 1e-3 && hero.z < -7.2 && ball.z < hero.z - 0.35, "{hero} {ball}");
}

#[test]
fn seventy_kilograms_lift_thirty() {
    let ticks = play("seesaw", 300, ["hero", "crate"]);
    let [hero, load] = ticks[299];
    assert!(highest(&ticks) < 0.47 && hero.y < 0.2 && load.y > 0.9, "{} {hero} {load}", highest(&ticks));
}

#[test]
fn a_jump_in_a_narrow_gap_is_whole() {
    let height = highest(&play("gap-jump", 330, ["hero"; 2]));
    assert!((height - 1.274).abs() < 0.005, "{height}");
}

#[test]
fn two_walkers_get_through_a_funnel() {
    let ends = play("funnel", 420, ["walker0", "walker1"])[419];
    assert!(ends.iter().all(|end| end.z < -6.0), "{ends:?}");
}
