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

#[test]
fn blessing_on_one_scene_spares_the_replays_of_another() {
    let desk = Desk::new();
    desk.write("twin.toml", SCENE.replace("[0, 1, -3]", "[0, 1, -4]"));
    desk.write("suite/readme.txt", "");
    for scene in ["level", "twin"] {
        desk.run(&format!("run {scene}.toml --inputs walk.toml --record suite/{scene}.replay")).exits(0);
    }
    let twin = desk.read("suite/twin.replay");
    desk.write("level.toml", SCENE.replace("2.5", "2.7"));
    desk.run("verify suite --scene level.toml --bless").exits(1).says(&["not blessed", "twin.toml"]);
    assert_eq!(desk.read("suite/twin.replay"), twin);
    desk.run("verify suite/level.replay --scene level.toml").exits(0);

    desk.write("other.toml", "[[object]]\nname = 'ball'\nshape.sphere = 1\nbody = {}");
    desk.run("verify suite/twin.replay --scene other.toml --bless").exits(1).says(&["another scene"]);
    assert_eq!(desk.read("suite/twin.replay"), twin);
    // Named by itself, a replay may move to an edited copy of its scene.
    desk.run("verify suite/twin.replay --scene level.toml --bless").exits(0);
}

#[test]
fn a_cut_off_replay_is_never_blessed() {
    let desk = Desk::recorded();
    let whole = desk.read("walk.replay");
    desk.write("cut.replay", &whole[..whole.len() - 40]);
    desk.run("verify cut.replay --bless").exits(1).says(&["not blessed", "cut off"]);
    assert_eq!(desk.read("cut.replay"), whole[..whole.len() - 40]);
}

#[test]
fn a_moved_wall_is_named_with_its_key() {
    let desk = Desk::new();
    let walled =
        |z: i32| format!("{SCENE}[[object]]\nname = 'wall'\nposition = [0, 1, {z}]\nshape.box = [9, 2, 1]");
    desk.write("level.toml", walled(-30));
    desk.run("run level.toml --inputs walk.toml --record walk.replay").exits(0);
    for (z, status) in [(-31, 0), (-2, 1)] {
        desk.write("level.toml", walled(z));
        let ran = desk.run("verify walk.replay --scene level.toml").exits(status);
        assert!(!ran.says(&["`position.z` of wall was -30.0"]).out.contains("looks"));
        let change =
            json!([{ "object": "wall", "field": "position.z", "recorded": -30.0, "now": f64::from(z) }]);
        assert_eq!(desk.run("verify walk.replay --scene level.toml --json").json()[0]["scene"], change);
    }
}

#[test]
fn run_follows_the_stored_states_of_other_rules() {
    use tickwork::harness::{RecordOptions, Recorder};
    use tickwork::prelude::*;

    // Under these rules the puck also rose.
    let older = |rules: &mut Rules| {
        rules.version(7);
        rules.before_physics(|world: &mut World| {
            world.get_mut::<Transform>(world.find("puck")?).map(|puck| puck.position.y += 0.125)
        });
    };
    let desk = Desk::new();
    let mut sim = Scene::open(desk.path("level.toml")).unwrap().start(&older).unwrap();
    let mut recorder = Recorder::create(desk.path("old.replay"), &sim, RecordOptions::default()).unwrap();
    (0..130).for_each(|_| recorder.step(&mut sim, &InputFrame::default()).unwrap());
    recorder.finish(&sim).unwrap();

    let heights = |words: &str| {
        desk.run(&format!("run old.replay --trace t.jsonl {words}")).exits(0);
        [120, 130].map(|tick| desk.trace("t.jsonl")[tick]["objects"]["puck"]["position"][1].clone())
    };
    assert_eq!(heights(""), [20.0, 21.25]);
    assert_eq!(heights("--resimulate"), [5.0, 5.0]);
    desk.run("run old.replay").exits(0).says(&["other rules", "--resimulate"]);
    desk.run("run old.replay --record new.replay").exits(2).says(&["--resimulate"]);
    desk.run("verify old.replay").exits(1).says(&["--outcome --bless"]);
}
