//! `run SAVE --scene`.

use serde_json::json;

use crate::{Desk, SCENE, assert_near};

fn saved() -> Desk {
    let desk = Desk::new();
    desk.run("run level.toml --inputs walk.toml --seed 5 --ticks 90 --save half.save").exits(0);
    desk
}

#[test]
fn a_save_goes_on_in_todays_scene_and_what_changed_is_said() {
    let desk = saved();
    let scene = SCENE.replace("'puck'", "'disc'").replace("walk_speed = 2.5", "walk_speed = 5");
    desk.write("level.toml", format!("[[object]]\nname = 'ball'\nmover = {{}}\n{scene}"));
    let words = "run half.save --scene level.toml --inputs walk.toml --trace t.jsonl --record on.replay --save on.save";
    let report =
        desk.run(&format!("{words} --json")).exits(0).says(&["dropped puck", "added ball, disc"]).json();
    assert_eq!([&report["dropped"], &report["added"]], [&json!(["puck"]), &json!(["ball", "disc"])]);
    let trace = desk.trace("t.jsonl");
    assert_eq!((&trace[0]["tick"], &trace[0]["objects"]["gem"]["visible"]), (&json!(90), &json!(false)));
    // 80 ticks at 2.5 m/s, and 40 at 5.
    assert_near(&trace[40]["objects"]["hero"]["position"], &[0.0, 0.0, -6.667], 0.02);
    desk.run("verify on.replay").exits(0);
    desk.run("check on.save --ticks 30").exits(0);
}

#[test]
fn in_an_unchanged_scene_it_goes_on_bit_for_bit() {
    let desk = saved();
    let checksum =
        |words: &str| desk.run(&format!("run half.save --json {words}")).exits(0).json()["checksum"].take();
    assert_eq!(checksum("--scene level.toml"), checksum(""));
}

#[test]
fn what_is_no_save_or_no_edit_is_refused_and_nothing_is_written() {
    let desk = saved();
    desk.run("run level.toml --record a.replay --ticks 1").exits(0);
    desk.run("run a.replay --scene level.toml").exits(2).says(&["--scene is for a save", "verify --scene"]);
    desk.run("run level.toml --scene level.toml").exits(2).says(&["this is a scene"]);
    let bot = |x| format!("[[object]]\nposition = [{x}, 0, 9]\ncharacter = {{ bot = 'wander' }}\n");
    desk.write("new.toml", SCENE.replace("[10, 0, 10]", "[11, 0, 10]") + &bot(1));
    desk.run("run half.save --scene new.toml --save b.save").exits(2).says(&[
        "new.toml",
        "object number 5",
        "no name",
    ]);
    desk.run("run half.save --scene level.toml --trace level.toml").exits(2);
    assert!(!desk.path("b.save").exists() && desk.read("level.toml") == SCENE.as_bytes());
}
