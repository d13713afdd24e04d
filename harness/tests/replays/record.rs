//! The recorder, when things go wrong.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use tickwork_harness::*;
use tickwork_sim::{Game, Rng, Rules, World};

use crate::game::*;

fn record_file(path: &Path, ticks: u64, options: RecordOptions) {
    let mut sim = start(&GAME);
    let mut recorder = Recorder::create(path, &sim, options).unwrap();
    (0..ticks).for_each(|tick| recorder.step(&mut sim, &input(tick)).unwrap());
    recorder.finish(&sim).unwrap();
}

/// The test runs itself again as the process to kill.
#[test]
fn a_killed_recorder_leaves_all_but_its_last_second() {
    const VICTIM: &str = "TICKWORK_TEST_RECORD_TO";
    if let Some(path) = env::var_os(VICTIM) {
        let mut sim = start(&GAME);
        let mut recorder = Recorder::create(path, &sim, RecordOptions::default()).unwrap();
        for tick in 0..1_000_000 {
            recorder.step(&mut sim, &input(tick)).unwrap();
            println!("\ntick {}", sim.tick());
        }
        return;
    }
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::new(3));
    let path = folder.path().join("killed.replay");
    record_file(&path, 5, RecordOptions::default());
    let older = fs::read(&path).unwrap();
    for _ in 0..4 {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "record::a_killed_recorder_leaves_all_but_its_last_second", "--nocapture"]);
        let mut child = command.env(VICTIM, &path).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut ticks = lines.filter_map(|line| line.strip_prefix("tick ")?.parse::<u64>().ok());
        let moment = ticks.nth(rng.below(400) as usize).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let reached = ticks.max().unwrap_or(0).max(moment);

        let replay = Replay::open(folder.path().join("killed.replay.partial")).unwrap();
        let report = verified(&replay, &GAME);
        assert!(report.ticks + 60 >= reached, "{report}; the recorder reached tick {reached}");
        assert_eq!((report.exit_code(), report.cut_off, &report.divergence), (1, Some(report.ticks), &None));
        assert_eq!(fs::read(&path).unwrap(), older);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5, "each crash has left its own file");
}

#[test]
fn a_full_disk_is_reported_once_and_the_match_goes_on() {
    struct Disk<'a>(&'a mut Vec<u8>, usize);

    impl Write for Disk<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            match bytes.len().min(self.1 - self.0.len()) {
                0 => Err(io::ErrorKind::StorageFull.into()),
                room => self.0.write(&bytes[..room]),
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let room = record_with(&mut start(&GAME), 130, RecordOptions::default(), input).len();
    let (mut sim, mut written, mut errors) = (start(&GAME), Vec::new(), Vec::new());
    let mut recorder = Recorder::new(Disk(&mut written, room), &sim, RecordOptions::default()).unwrap();
    for tick in 0..400 {
        recorder.step(&mut sim, &input(tick)).unwrap();
        errors.extend(recorder.take_error());
    }
    assert!(matches!(errors[0].kind(), FileErrorKind::Io { kind: io::ErrorKind::StorageFull, .. }));
    assert_eq!((errors.len(), sim.tick(), recorder.finish(&sim).err()), (1, 400, errors.pop()));
    let report = verified(&Replay::from_bytes(written).unwrap(), &GAME);
    assert!(report.ticks >= 120 && report.cut_off.is_some() && report.divergence.is_none(), "{report}");
}

#[test]
fn the_input_that_a_system_panics_on_is_recorded_and_flushed() {
    let fragile = |rules: &mut Rules| {
        GAME.register(rules);
        rules.before_physics(|world: &mut World| {
            assert!(!world.pressed(ME, tickwork_sim::Buttons::FIRE), "misfire");
            Ok(())
        });
    };
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), start(&fragile));
    let mut recorder =
        Recorder::create(folder.path().join("a.replay"), &sim, RecordOptions::default()).unwrap();
    let error = (0..100).try_for_each(|tick| recorder.step(&mut sim, &input(tick))).unwrap_err();
    assert_eq!(error.tick(), Some(FIRE + 1));
    assert_says(&Replay::open(folder.path().join("a.replay")).unwrap_err(), "a.replay.partial");
    let flushed = Replay::open(folder.path().join("a.replay.partial")).unwrap();
    assert_eq!(flushed.inputs().last().unwrap().unwrap(), input(FIRE));

    recorder.finish(&sim).unwrap();
    let replay = Replay::open(folder.path().join("a.replay")).unwrap();
    assert_eq!(verified(&replay, &fragile).fault, Some(error));
    let mended = verified(&replay, &GAME);
    assert!(mended.ok(), "{mended}");
    assert_says(&mended, "no longer happens");
    let mut player = Player::new(&replay, &fragile).unwrap();
    player.seek(FIRE).unwrap();
    assert!(player.step().is_err() && !player.step().unwrap());
    player.seek(FIRE).unwrap();
    assert_eq!(player.next_input().unwrap(), Some(&input(FIRE)));
}

#[test]
fn a_step_that_was_not_recorded_stops_the_recording() {
    let mut sim = start(&GAME);
    let mut recorder = Recorder::new(Vec::new(), &sim, RecordOptions::default()).unwrap();
    sim.step(&input(0)).unwrap();
    recorder.step(&mut sim, &input(1)).unwrap();
    assert_says(&recorder.finish(&sim).unwrap_err(), "the sim is at tick 2, and the recorder expected 1");
}

#[test]
fn rotated_files_are_each_whole_and_share_one_scene() {
    let folder = tempfile::tempdir().unwrap();
    let (store, moved) = (folder.path().join("old/scenes"), folder.path().join("new"));
    let options = RecordOptions::default().rotate_every(100).content_store(&store).asset_base(&store);
    record_file(&folder.path().join("old/match.replay"), 250, options);
    fs::rename(folder.path().join("old"), &moved).unwrap();
    assert_replays(&moved, &GAME);
    let open = |name: &str| Replay::open(moved.join(name)).unwrap();
    let parts = ["match.replay", "match.0002.replay", "match.0003.replay"].map(open);
    assert_eq!(
        parts.each_ref().map(|part| (part.info().first_tick, part.info().last_tick)),
        [(0, 100), (100, 200), (200, 250)]
    );
    assert_eq!((parts[1].info().bytes.content, parts[1].asset_base()), (0, moved.join("scenes")));

    fs::remove_dir_all(moved.join("scenes")).unwrap();
    assert_says(&verified(&parts[1], &GAME), ".content, which is missing");
    parts[1].lend(bake(yard()));
    assert_verifies(&parts[1], &GAME);
}

#[test]
fn two_recorders_cannot_share_a_file() {
    let (folder, sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    let create = || Recorder::create(folder.path().join("a.replay"), &sim, RecordOptions::default());
    let first = create().unwrap();
    assert_says(&create().err().unwrap(), "another writer");
    first.finish(&sim).unwrap();
    assert_replays(folder.path(), &GAME);
}

#[test]
fn a_failed_sim_replaces_no_save() {
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    let path = folder.path().join("slot.save");
    tickwork_harness::write_save(&path, &sim, RecordOptions::default()).unwrap();
    sim.edit(|_| Err::<(), _>(tickwork_sim::Error::game("out of cheese"))).unwrap_err();
    assert_says(
        &tickwork_harness::write_save(&path, &sim, RecordOptions::default()).unwrap_err(),
        "out of cheese",
    );
    assert!(tickwork_harness::save_bytes(&sim, RecordOptions::default()).is_err());
    assert_says(&sim.state_bytes().unwrap_err(), "out of cheese");
    assert_says(&Recorder::create(&path, &sim, RecordOptions::default()).err().unwrap(), "out of cheese");
    assert!(Recorder::new(Vec::new(), &sim, RecordOptions::default()).is_err());
    assert_eq!(Replay::open(&path).unwrap().start(&GAME).unwrap().checksum(), start(&GAME).checksum());
}

#[test]
fn a_recorder_says_where_it_kept_the_recording_of_a_crash() {
    let (folder, sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    let create = || Recorder::create(folder.path().join("a.replay"), &sim, RecordOptions::default()).unwrap();
    assert!(create().notices().is_empty());
    let crash = fs::read(folder.path().join("a.replay.partial")).unwrap();
    assert_says(&create().notices()[0], "a.replay.1.partial");
    assert_eq!(fs::read(folder.path().join("a.replay.1.partial")).unwrap(), crash);
}

#[test]
fn a_file_that_takes_the_name_during_a_recording_is_not_replaced() {
    let (folder, sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    let path = folder.path().join("a.replay");
    let recorder = Recorder::create(&path, &sim, RecordOptions::default()).unwrap();
    fs::write(&path, "notes").unwrap();
    assert_says(&recorder.finish(&sim).unwrap_err(), "a.replay.partial");
    assert_eq!(fs::read(&path).unwrap(), b"notes");
    assert_verifies(&Replay::open(folder.path().join("a.replay.partial")).unwrap(), &GAME);
}

#[test]
fn a_run_that_is_still_rotating_is_not_set_aside() {
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), start(&GAME));
    let (path, options) = (folder.path().join("a.replay"), RecordOptions::default().rotate_every(10));
    let mut first = Recorder::create(&path, &sim, options.clone()).unwrap();
    (0..25).for_each(|tick| first.step(&mut sim, &input(tick)).unwrap());
    assert_says(&Recorder::create(&path, &sim, options).err().unwrap(), "another writer");
    first.finish(&sim).unwrap();
    assert_eq!(find_replays(&[folder.path()]).unwrap().len(), 3);
}
