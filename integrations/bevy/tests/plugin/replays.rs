use std::fs;
use std::path::Path;

use tickwork::harness::{RecordOptions, Replay, VerifyOptions, verify, write_save};
use tickwork::{Event, Rules};
use tickwork_bevy::SceneSource;
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, TICK, YARD, sandbox, scene};

/// Records 60 ticks: a spark on tick 11, the wall's end on 12, and another level from 29. The app exits in mid-match.
fn record(folder: &Path) -> (Vec<Event>, u64) {
    fs::write(folder.join("yard.toml"), YARD).unwrap();
    fs::write(folder.join("cave.toml"), YARD.replace("marker", "torch")).unwrap();
    let mut rig = Rig::in_folder(folder, Match::new("yard.toml").mode(Mode::Record(folder.join("a.replay"))));
    rig.input().seat(0).set(PlayerInput::idle().moving(0.0, 1.0)).tap(Buttons::FIRE);
    rig.ticks(10);
    rig.act(Act::Spawn("spark".into()));
    rig.act(Act::Despawn(rig.id("wall")));
    rig.act(Act::Level("cave".into()));
    rig.ticks(47);
    (rig.heard().new.clone(), rig.simulation().sim().checksum())
}

fn playing(folder: &Path) -> Match {
    Match::new("gone.toml").mode(Mode::Replay(folder.join("a.replay")))
}

#[test]
fn a_recording_is_finished_on_exit_and_plays_back_whatever_is_pressed() {
    let folder = tempfile::tempdir().unwrap();
    let (events, checksum) = record(folder.path());
    let replay = Replay::open(folder.path().join("a.replay")).unwrap();
    assert!(!replay.info().cut_off && verify(&replay, &sandbox, &VerifyOptions::default()).ok());
    assert_eq!(replay.scene_file().unwrap().file_name().unwrap(), "yard.toml");

    let mut rig = Rig::in_folder(folder.path(), playing(folder.path()));
    rig.input().seat(0).tap(Buttons::USE).send(Act::Fail.command());
    (0..10).for_each(|_| rig.frame(TICK * 7));
    assert_eq!((rig.state(), rig.simulation().sim().checksum()), (MatchState::Ended, checksum));
    assert_eq!((&rig.heard().new, &rig.heard().errors), (&events, &vec![]));
    rig.assert_mirrored(true);
}

#[test]
fn a_seek_brings_the_entities_of_its_tick_and_no_events() {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path());
    let mut rig = Rig::in_folder(folder.path(), playing(folder.path()));
    let floor = rig.entity("floor");
    for (tick, objects) in [(11, 7), (20, 6), (3, 6), (60, 6), (11, 7)] {
        rig.request(MatchRequest::Seek(tick));
        assert_eq!((rig.simulation().tick(), rig.count::<SimObject>()), (tick, objects));
        assert_eq!(rig.state(), if tick == 60 { MatchState::Ended } else { MatchState::Playing });
        rig.assert_mirrored(true);
        assert!(tick != 3 || rig.entity("floor") == floor, "within a level, entities stay");
    }
    rig.request(MatchRequest::Seek(61));
    assert_eq!((rig.state(), rig.heard().new.len()), (MatchState::Playing, 0));
    assert_eq!(rig.heard().errors, ["the replay has no tick 61: it runs from tick 0 to tick 60"]);
}

#[test]
fn a_replay_can_be_started_and_sought_at_once() {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path());
    let mut rig = Rig::yard(Mode::Local);
    rig.world_mut().write_message(MatchRequest::Start(playing(folder.path())));
    rig.request(MatchRequest::Seek(40));
    assert_eq!((rig.simulation().world().level(), rig.simulation().tick()), (Some("cave"), 40));
    rig.assert_mirrored(true);
}

#[test]
fn a_replay_that_the_game_no_longer_gives_is_reported_once() {
    let folder = tempfile::tempdir().unwrap();
    record(folder.path());
    let changed = |rules: &mut Rules| {
        sandbox(rules);
        rules.after_physics(
            |world| if world.tick() == 5 { world.despawn(world.find("puck")?) } else { Ok(()) },
        );
    };
    let mut rig = Rig::of(TickworkPlugin::starting(changed, playing(folder.path())));
    rig.ticks(9);
    assert_eq!((rig.state(), rig.heard().errors.len()), (MatchState::Playing, 1));
    assert!(rig.heard().errors[0].contains("from tick 5"), "{:?}", rig.heard().errors);
}

#[test]
fn a_match_goes_on_from_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut rig) = (folder.path().join("a.save"), Rig::yard(Mode::Local));
    rig.ticks(20);
    write_save(&path, rig.simulation().sim(), RecordOptions::default()).unwrap();
    rig.ticks(5);
    let checksum = rig.simulation().sim().checksum();

    rig.request(MatchRequest::Start(Match::new(SceneSource::Save(path))));
    rig.assert_mirrored(true);
    rig.ticks(5);
    assert_eq!((rig.simulation().tick(), rig.simulation().sim().checksum()), (25, checksum));

    rig.request(MatchRequest::Start(Match::new(scene(YARD))));
    assert_eq!(rig.simulation().tick(), 0);
}
