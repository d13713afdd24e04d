//! What a new user meets first: `demo`, `--help`, `completions` and `new`.

use std::process::Command;

use crate::{Desk, Ran};

#[test]
fn demo_records_a_replay_that_verifies() {
    let desk = Desk::new();
    desk.run("demo --ticks 120 --record d.replay").exits(0).says(&["120 ticks", "tickwork view d.replay"]);
    desk.run("verify d.replay").exits(0);
    assert_eq!(desk.run("demo --ticks 5 --record e.replay --json").exits(0).json()["ok"], true);
}

#[test]
fn each_command_has_an_example_and_is_completed() {
    let desk = Desk::new();
    let completions = desk.run("completions zsh").exits(0).out;
    for name in
        ["demo", "run", "verify", "diff", "check", "fuzz", "render", "view", "inspect", "new", "completions"]
    {
        desk.run(&format!("{name} --help")).exits(0).says(&["Example", &format!("tickwork {name} ")]);
        assert!(completions.contains(&format!("'{name}:")), "{name}");
    }
    desk.run("").exits(2).says(&["Usage"]);
    desk.run("verfy x").exits(2).says(&["verify"]);
}

#[test]
fn new_writes_a_game_with_its_recording() {
    let desk = Desk::new();
    desk.run("new Space.Race").exits(0);
    let manifest = String::from_utf8(desk.read("Space.Race/Cargo.toml")).unwrap();
    assert!(manifest.contains("name = \"space-race\"") && manifest.contains("path = "), "{manifest}");
    assert_eq!(
        desk.run("inspect Space.Race/replays/walk.replay --json").exits(0).json()["game"],
        "space-race"
    );
    desk.run("new Space.Race").exits(2).says(&["not an empty folder"]);

    desk.run("new test --git file:///srv/tickwork").exits(0).says(&["\"my-test\""]);
    assert!(
        String::from_utf8(desk.read("test/Cargo.toml")).unwrap().contains("git = \"file:///srv/tickwork\"")
    );
    desk.run("new third --path .").exits(2);
    assert!(!desk.path("third").exists());
}

#[test]
#[ignore = "builds a whole game"]
fn a_new_games_tests_pass() {
    let desk = Desk::new();
    desk.run("new coins").exits(0);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--no-default-features", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
    // The quickest build: no optimisation, not even of the sim, and no debug information.
    cargo.args(["--release", "--config", "profile.release.opt-level=0"]);
    Ran::from(cargo.current_dir(desk.path("coins")).output().unwrap()).exits(0).says(&["2 passed"]);
}
