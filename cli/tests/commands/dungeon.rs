//! A real level and a real character, from end to end.

use std::path::Path;

use crate::{Desk, Ran, assert_near, ticks_of};

fn played() -> Desk {
    let scenes = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/scenes");
    let desk = Desk::new();
    let mut run = desk.command("run --record d.replay --trace d.jsonl --inputs");
    run.args(["dungeon.inputs.toml", "dungeon.toml"].map(|name| scenes.join(name)));
    Ran::from(run.output().unwrap()).exits(0);
    desk
}

#[test]
#[ignore = "needs the model corpus"]
fn the_knight_takes_the_medkit_twice() {
    let desk = played();
    let trace = desk.trace("d.jsonl");
    let pickups = ticks_of(&trace, "pickup");
    assert!(
        pickups.len() == 2 && pickups[0].abs_diff(161) <= 2 && pickups[1].abs_diff(461) <= 2,
        "{pickups:?}"
    );
    assert_eq!(ticks_of(&trace, "respawn")[0], pickups[0] + 180);
    let hero = |tick: usize| &trace[tick]["objects"]["hero"];
    assert_near(&hero(300)["position"], &[38.13, 10.0, 2.21], 0.02);
    assert_near(&hero(600)["position"], &[48.13, 10.0, 2.21], 0.02);
    assert_eq!(hero(161)["animation"], serde_json::json!({ "Walking_A": 1.0 }));
    desk.run("verify d.replay").exits(0);
}

#[cfg(feature = "viewer")]
#[test]
#[ignore = "needs the model corpus and a graphics adapter"]
fn the_replay_finds_its_models() {
    let ran = played().run("render d.replay --tick 120 --viewer side --size 320x180 --out d.png").exits(0);
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}
