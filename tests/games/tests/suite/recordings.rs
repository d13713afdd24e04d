use std::path::{Path, PathBuf};

use tickwork::harness::{Replay, check, find_replays};
use tickwork::prelude::*;
use tickwork_test_games::game;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays")
}

fn recordings() -> impl Iterator<Item = (PathBuf, Replay)> {
    find_replays(&[folder()]).unwrap().into_iter().map(|file| (file.clone(), Replay::open(file).unwrap()))
}

#[test]
fn the_start_of_every_recording_passes_the_self_check() {
    for (file, replay) in recordings() {
        let game = game(&replay.info().game).unwrap();
        let report = check(&replay.start(game).unwrap(), game, replay.inputs().take(120).map(Result::unwrap));
        assert!(report.ok(), "{}: {report}", file.display());
    }
}

#[test]
fn a_sim_started_at_tick_2_to_the_40_moves_animates_and_respawns_as_one_started_at_0() {
    const LATE: u64 = 1 << 40;
    let mut seen = Vec::new();
    for (file, replay) in recordings().filter(|(_, replay)| replay.info().game.is_empty()) {
        let [mut early, mut late] =
            [0, LATE].map(|tick| Sim::starting_at(replay.content().unwrap(), &Plain, tick).unwrap());
        for frame in replay.inputs().map(Result::unwrap) {
            early.step(&frame).and(late.step(&frame)).unwrap();
            let (a, b) = (early.snapshot(), late.snapshot());
            assert_eq!(
                (a.instances, a.clips, a.cameras),
                (b.instances, b.clips, b.cameras),
                "{}",
                file.display()
            );
            let since = |sim: &Sim, start| {
                sim.events().iter().map(|it| (it.tick - start, it.kind, it.object)).collect::<Vec<_>>()
            };
            assert_eq!(since(&early, 0), since(&late, LATE));
            seen.extend(early.events().iter().map(|event| event.kind));
        }
    }
    assert!(
        [EventKind::Respawn, EventKind::Marker, EventKind::Land, EventKind::Hit]
            .iter()
            .all(|kind| seen.contains(kind))
    );
}

#[test]
fn a_state_in_which_a_character_is_also_a_mover_is_refused() {
    let mut sim = Replay::open(folder().join("course.replay")).unwrap().start(&Plain).unwrap();
    let (mut dump, hero) = (sim.dump().unwrap(), sim.world().find("hero").unwrap());
    let mover = tickwork::value::Value::of(&tickwork::Mover::default()).unwrap();
    dump.components.insert("mover".to_owned(), vec![(hero, mover)]);
    assert_eq!(
        sim.load(&dump).unwrap_err().to_string(),
        "cannot load the state: hero has a way of moving too many"
    );
}

#[test]
fn a_session_says_once_that_its_recording_stopped_and_plays_on() {
    use tickwork::harness::netplay::{Config, Session, ggrs};
    let folder = tempfile::tempdir().unwrap();
    let mut session = Session::new(tickwork_test_games::heist::start().unwrap());
    let options = tickwork::harness::RecordOptions::default().rotate_every(10);
    session.record(folder.path().join("m.replay"), options).unwrap();
    std::fs::write(folder.path().join("m.0002.replay"), "in the way").unwrap();
    let builder = ggrs::SessionBuilder::<Config>::new().with_check_distance(0);
    let (mut peers, mut errors) = (builder.start_synctest_session().unwrap(), Vec::new());
    for frame in 0..30 {
        for player in [0, 1].map(PlayerId) {
            peers.add_local_input(player.0.into(), session.input(player, PlayerInput::idle())).unwrap();
        }
        session.serve(peers.advance_frame().unwrap()).and_then(|()| session.confirm(frame)).unwrap();
        errors.extend(session.take_recording_error().map(|error| (frame, error.to_string())));
    }
    assert!(matches!(&errors[..], [(9, error)] if error.contains("m.0002.replay")), "{errors:?}");
    assert_eq!(session.confirmed_tick(), 30);
}
