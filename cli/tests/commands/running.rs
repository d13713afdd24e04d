//! `run`, `check` and `inspect`.

use serde_json::json;

use crate::{Desk, assert_near, ticks_of};

#[test]
fn a_run_lasts_to_the_end_of_its_inputs_or_600_ticks() {
    let desk = Desk::new();
    let ticks =
        |words: &str| desk.run(&format!("run level.toml --json {words}")).exits(0).json()["ticks"].clone();
    assert_eq!(
        ["", "--inputs walk.toml", "--inputs walk.toml --ticks 7", "--ticks 0"].map(ticks),
        [600, 130, 7, 0]
    );
}

#[test]
fn two_runs_differ_only_in_their_times_and_the_stages_lie_within_the_steps() {
    let desk = Desk::new();
    let [first, second] = [(); 2].map(|()| {
        let mut report = desk.run("run level.toml --ticks 30 --json").exits(0).json();
        let (stages, whole) = (report["stage_seconds"].take(), report["step_seconds"].take());
        let sum: f64 = stages.as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum();
        assert!(stages["characters"].is_number() && sum > 0.0 && sum <= whole.as_f64().unwrap(), "{stages}");
        report
    });
    assert_eq!(first, second);
}

#[test]
fn the_trace_has_every_tick_and_every_named_object() {
    let desk = Desk::new();
    let report = desk.run("run level.toml --inputs walk.toml --trace t.jsonl --json").exits(0).json();
    let trace = desk.trace("t.jsonl");
    assert!(trace.iter().map(|line| line["tick"].as_u64().unwrap()).eq(0..=130));
    assert_eq!(trace[130]["checksum"], report["checksum"]);
    assert_eq!((&report["objects"], &report["events"]["pickup"]), (&json!(6), &json!(1)));

    let objects = trace[120]["objects"].as_object().unwrap();
    assert!(objects.keys().eq(["eye", "floor", "gem", "hero", "puck"]));
    assert_near(&objects["puck"]["position"], &[2.0, 5.0, 0.0], 1e-4);
    assert_near(&objects["puck"]["rotation"], &[0.0, 1.0, 0.0, 0.0], 1e-4);
    assert_near(&objects["puck"]["spin"], &[0.0, 90.0, 0.0], 1e-3);
    assert_near(&objects["hero"]["velocity"], &[0.0, 0.0, -2.5], 1e-2);
    assert_eq!((&objects["hero"]["grounded"], objects["floor"].get("grounded")), (&json!(true), None));

    // 2.2 m to go at 2.5 m/s, from tick 10.
    assert_eq!(ticks_of(&trace, "pickup"), [63]);
    let pickup =
        trace[63]["events"].as_array().unwrap().iter().find(|event| event["kind"] == "pickup").unwrap();
    assert_eq!((&pickup["object"], &pickup["other"]), (&json!("gem"), &json!("hero")));
    assert_eq!([62, 63].map(|tick| trace[tick]["objects"]["gem"]["visible"].clone()), [true, false]);
}

#[test]
fn only_the_seed_changes_the_checksum() {
    let desk = Desk::new();
    let checksum =
        |words: &str| desk.run(&format!("run level.toml --json {words}")).exits(0).json()["checksum"].clone();
    assert_eq!(checksum("--threads 1"), checksum("--threads 3 --seed 0"));
    assert_ne!(checksum(""), checksum("--seed 1"));
}

#[test]
fn a_save_goes_on_bit_for_bit_in_another_process() {
    let desk = Desk::recorded();
    let checksum = |words: &str| desk.run(&format!("run --json {words}")).exits(0).json()["checksum"].clone();
    checksum("level.toml --inputs walk.toml --ticks 50 --save half.save");
    checksum("half.save --inputs walk.toml --save end.save");
    let straight = checksum("level.toml --inputs walk.toml --ticks 200");
    assert_eq!(checksum("half.save --inputs walk.toml --ticks 150"), straight);
    // Past the end of its inputs a player stays, as in a script.
    assert_eq!(checksum("end.save --ticks 70"), straight);
    assert_eq!(checksum("walk.replay --ticks 200"), straight);
}

#[test]
fn a_save_in_mid_collision_gives_equal_checksums_for_1000_more_ticks() {
    let desk = Desk::new();
    desk.write("bodies.toml", include_str!("../../../scenes/bodies.toml"));
    desk.run("run bodies.toml --ticks 1200 --trace whole.jsonl").exits(0);
    let whole = desk.trace("whole.jsonl");
    let struck = ticks_of(&whole, "contact").into_iter().find(|tick| (20..200).contains(tick)).unwrap();
    desk.run(&format!("run bodies.toml --ticks {struck} --save struck.save")).exits(0);
    desk.run("run struck.save --ticks 1000 --trace rest.jsonl").exits(0);
    let checksums =
        |lines: &[serde_json::Value]| lines.iter().map(|line| line["checksum"].clone()).collect::<Vec<_>>();
    assert_eq!(checksums(&desk.trace("rest.jsonl")), checksums(&whole[struck as usize..][..1001]));
}

#[test]
fn check_passes_a_scene_and_a_replay() {
    let desk = Desk::recorded();
    let report = desk.run("check level.toml --inputs walk.toml --json").exits(0).json();
    assert_eq!((&report["ok"], &report["ticks"]), (&json!(true), &json!(130)));
    assert_eq!(desk.run("check walk.replay --json").exits(0).json()["checksum"], report["checksum"]);
}

#[test]
fn inspect_knows_each_sort_of_file() {
    let desk = Desk::recorded();
    desk.write("quad.obj", "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0.1\nf 1 2 3 4\n");
    desk.run("run level.toml --ticks 5 --save s.save").exits(0);
    let inspect = |file: &str| desk.run(&format!("inspect {file} --json")).exits(0).json();
    let model = inspect("quad.obj");
    assert_eq!((&model["triangles"], &model["clips"], &model["joints"]), (&json!(2), &json!([]), &json!(0)));
    assert_eq!(model["bounds"], json!({ "min": [0.0, 0.0, 0.0], "max": [2.0, 1.0, 0.1] }));
    assert_eq!(inspect("level.toml")["motions"], json!({ "character": 2, "mover": 1, "static": 3 }));
    assert_eq!(inspect("walk.replay")["content_hash"], inspect("level.toml")["content_hash"]);
    assert_eq!((&inspect("s.save")["kind"], &inspect("s.save")["last_tick"]), (&json!("save"), &json!(5)));
    desk.run("inspect walk.replay").exits(0).says(&["last tick       130"]);
    desk.run("inspect quad.obj --clip Walk").exits(2).says(&["no clip \"Walk\""]);
}

#[test]
fn names_stay_text() {
    let desk = Desk::new();
    desk.write("odd.toml", "[[object]]\nname = \"a\\u001b[2J\\\"<é>\"");
    let shown = desk.run("inspect odd.toml").exits(0).says(&["\"<é>"]);
    assert!(!shown.out.contains('\u{1b}'));
    let line = desk.run("run odd.toml --ticks 0 --trace -").exits(0).json();
    assert!(line["objects"].get("a\u{1b}[2J\"<é>").is_some());
}
