//! `verify`, `diff` and `fuzz`.

use serde_json::json;

use crate::{Desk, SCENE};

#[test]
fn a_changed_scene_is_traced_to_its_tick_and_then_blessed() {
    let desk = Desk::new();
    desk.run("run level.toml --inputs walk.toml --record walk.replay --full").exits(0);
    desk.run("verify walk.replay --scene level.toml").exits(0);
    desk.write("level.toml", SCENE.replace("velocity = [1, 0, 0]", "velocity = [2, 0, 0]"));
    let report = desk.run("verify walk.replay --scene level.toml --json").exits(1).json();
    let report = &report[0];
    assert_eq!(
        (&report["file"], &report["ok"], &report["object"]),
        (&json!("walk.replay"), &json!(false), &json!("puck"))
    );
    assert_eq!((&report["recorded"], &report["now"]), (&json!(1.0), &json!(2.0)));
    assert_eq!(report["tick"], report["values_at"]);

    desk.run("verify walk.replay").exits(0);
    desk.run("verify walk.replay --scene level.toml --bless").exits(0);
    desk.run("verify walk.replay --scene level.toml").exits(0);
}

#[test]
fn one_bad_file_stops_no_other() {
    let desk = Desk::recorded();
    let whole = desk.read("walk.replay");
    desk.write("suite/a.replay", &whole);
    desk.write("suite/b.replay", "not a replay");
    desk.write("suite/deep/c.replay", &whole);
    let reports = desk.run("verify suite --json --junit report.xml").exits(2).json();
    assert_eq!([0, 1, 2].map(|at| reports[at]["ok"].clone()), [true, false, true]);
    assert_eq!(String::from_utf8(desk.read("report.xml")).unwrap().matches("<testcase").count(), 3);

    let share = |number| {
        desk.run(&format!("verify suite --json --shard {number}/2")).json().as_array().unwrap().len()
    };
    assert_eq!(share(1) + share(2), 3);
    desk.run("verify suite --shard 3/2").exits(2);
    desk.write("empty/readme.txt", "");
    desk.run("verify empty").exits(2);
}

#[test]
fn a_cut_off_replay_plays_and_fails() {
    let desk = Desk::new();
    desk.run("run level.toml --record long.replay").exits(0);
    let whole = desk.read("long.replay");
    desk.write("cut.replay", &whole[..whole.len() - 40]);
    for command in ["verify", "run", "inspect"] {
        desk.run(&format!("{command} cut.replay")).exits(1).says(&["cut off"]);
    }
}

#[test]
fn diff_tells_equal_files_from_other_inputs() {
    let desk = Desk::recorded();
    desk.run("run walk.replay --record again.replay").exits(0);
    assert_eq!(desk.run("diff walk.replay again.replay --json").exits(0).json()["same"], true);
    desk.write("late.toml", crate::WALK.replace("from = 10", "from = 12"));
    desk.run("run level.toml --inputs late.toml --record late.replay --save late.save").exits(0);
    assert_eq!(desk.run("diff walk.replay late.replay --json").exits(1).json()["input"]["tick"], 10);
    desk.run("run walk.replay --save walk.save").exits(0);
    desk.run("diff walk.save late.save").exits(1).says(&["hero"]);
}

#[test]
fn fuzz_leaves_a_replay_and_a_script_that_both_fall_off_the_edge() {
    let desk = Desk::new();
    let ledge = "world.bounds = { min = [-50, -3, -50], max = [50, 50, 50] }
        object = [{ position = [0, -0.5, 0], shape.box = [4, 1, 4] }, { name = 'hero', character.player = 0 }]";
    desk.write("ledge.toml", ledge);
    let report = desk.run("fuzz ledge.toml --runs 8 --ticks 600 --json").exits(1).json();
    assert!(report["entries"].as_u64().unwrap() < 10, "{report}");
    let played = desk.run("run ledge-failure.replay --json").exits(0).json();
    let scripted = desk.run("run ledge.toml --inputs ledge-failure.inputs.toml --json").exits(0).json();
    assert_eq!((&played["events"]["out_of_bounds"], &played["checksum"]), (&json!(1), &scripted["checksum"]));

    desk.run("fuzz level.toml --runs 2 --ticks 60 --out none.replay").exits(0);
    assert!(!desk.path("none.replay").exists());
}
