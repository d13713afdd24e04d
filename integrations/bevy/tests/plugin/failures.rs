use std::fs;

use bevy::prelude::*;
use tickwork::harness::Replay;
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, YARD, sandbox};

/// Does what Bevy's file watcher does after a change.
fn reload(rig: &mut Rig, is_done: impl FnMut(&mut Rig) -> bool) {
    rig.world().resource::<AssetServer>().reload("yard.toml");
    rig.wait(is_done);
}

fn assert_error(rig: &Rig, state: MatchState, words: &str) {
    let errors = &rig.heard().errors;
    assert!(
        rig.state() == state && errors.len() == 1 && errors[0].contains(words),
        "{:?}: {errors:?}",
        rig.state()
    );
}

#[test]
fn a_missing_scene_fails_once_and_starts_when_it_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::in_folder(folder.path(), Match::new("yard.toml"));
    rig.ticks(5);
    assert_error(&rig, MatchState::Failed, "yard.toml");
    fs::write(folder.path().join("yard.toml"), YARD).unwrap();
    reload(&mut rig, |rig| rig.state() == MatchState::Playing);
    rig.assert_mirrored(true);
}

#[test]
fn paths_that_bevy_refuses_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["", "../yard.toml", "/yard.toml", "yard#", "yard.toml#a", "nowhere://yard.toml", "://", "."]
    {
        let rig = Rig::in_folder(folder.path(), Match::new(path));
        assert_error(&rig, MatchState::Failed, "");
    }
}

#[test]
fn a_broken_edit_names_its_line_and_the_match_goes_on_until_it_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("yard.toml", "include = ['things.toml']");
    write("things.toml", YARD);
    let mut rig = Rig::in_folder(folder.path(), Match::new("yard.toml"));
    rig.ticks(5);

    write("things.toml", &YARD.replace("kind =", "knid ="));
    reload(&mut rig, |rig| !rig.heard().errors.is_empty());
    rig.ticks(5);
    assert_error(&rig, MatchState::Playing, "things.toml:12:");
    assert_eq!(rig.simulation().tick(), 10);

    // This one loads, but does not suit the game.
    write("things.toml", &YARD.replace("kind = \"stone\"", "components = { health = 3 }"));
    reload(&mut rig, |rig| rig.heard().errors.len() == 2);
    assert!(rig.heard().errors[1].contains("health") && rig.simulation().tick() == 10);

    write("things.toml", &YARD.replace("marker", "torch"));
    reload(&mut rig, |rig| rig.simulation().tick() == 0);
    assert_eq!(rig.get::<Name>("torch").as_str(), "torch");
    rig.assert_mirrored(true);
}

#[test]
fn an_edit_does_not_replace_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let (file, recording) = (folder.path().join("yard.toml"), folder.path().join("a.replay"));
    fs::write(&file, YARD).unwrap();
    let mut rig =
        Rig::in_folder(folder.path(), Match::new("yard.toml").mode(Mode::Record(recording.clone())));
    rig.ticks(5);
    fs::write(&file, YARD.replace("marker", "torch")).unwrap();
    let is_edited = |rig: &mut Rig| {
        let scenes = rig.world().resource::<Assets<tickwork_bevy::SimScene>>();
        scenes.iter().any(|(_, scene)| scene.content().id("torch").is_some())
    };
    reload(&mut rig, is_edited);
    rig.ticks(5);
    rig.request(MatchRequest::Stop);
    assert_eq!(Replay::open(recording).unwrap().info().last_tick, 10);
}

#[test]
fn a_failed_step_leaves_the_last_picture_and_a_recording_of_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("a.replay");
    let mut rig = Rig::yard(Mode::Record(recording.clone()));
    rig.ticks(10);
    rig.act(Act::Fail);
    rig.request(MatchRequest::Step);
    rig.ticks(3);
    assert_error(&rig, MatchState::Failed, "puck");
    assert!((rig.get::<Transform>("puck").translation.x - 1.0).abs() < 1e-4);

    let mut again = Rig::yard(Mode::Replay(recording));
    again.ticks(20);
    assert_error(&again, MatchState::Failed, "tick 11");
    again.request(MatchRequest::Seek(10));
    assert_eq!(again.state(), MatchState::Playing);
    again.assert_mirrored(true);
}

#[test]
fn files_that_cannot_be_used_are_errors_and_stay_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.txt");
    fs::write(&notes, "these are no replay").unwrap();
    for mode in [Mode::Replay(notes.clone()), Mode::Record(notes.clone())] {
        assert_error(&Rig::yard(mode), MatchState::Failed, "notes.txt");
    }
    assert_eq!(fs::read_to_string(notes).unwrap(), "these are no replay");
}

#[test]
fn what_a_match_cannot_do_is_refused() {
    let mut rig = Rig::of(TickworkPlugin::idle(sandbox));
    rig.request(MatchRequest::Step);
    assert_error(&rig, MatchState::Idle, "no match");
    let mut rig = Rig::yard(Mode::Local);
    rig.request(MatchRequest::Seek(0));
    assert_error(&rig, MatchState::Playing, "only a replay");
}
