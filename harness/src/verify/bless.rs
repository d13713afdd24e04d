//! Accepts today's behaviour, by recording the stored inputs again.

use std::path::Path;
use std::sync::Arc;

use tickwork_sim::Game;

use super::scene::is_an_edit;
use super::{Report, TO_NEW_RULES, VerifyOptions, verify};
use crate::error::Result;
use crate::player::Run;
use crate::{Recorder, Replay};

/// Verifies a replay and, if anything about it is out of date, records it again from its inputs. The report
/// says what changed.
///
/// The old file is replaced in one rename, once the new one is whole and on the disk. It is kept if it is cut off,
/// if a step fails before the inputs end, if it is not of the scene that the options give, and, with a
/// [`Tolerance`](super::Tolerance), if the outcome is not within it.
pub fn bless(path: impl AsRef<Path>, game: &dyn Game, options: &VerifyOptions) -> Report {
    let path = path.as_ref();
    let replay = match Replay::open(path) {
        Ok(replay) if replay.info().is_save => {
            return Report::unusable(path, crate::FileError::refused("a save has no inputs to record again"));
        }
        Ok(replay) => replay,
        Err(error) => return Report::unusable(path, error),
    };
    let mut report = verify(&replay, game, options);
    let edited = options.scene.as_ref().is_some_and(|today| {
        let today = replay.adapt(today).map(|content| content.look_hash());
        today != replay.content().map(|content| content.look_hash())
    });
    if !edited && report.divergence.is_none() && report.cut_off.is_none() && report.notices.is_empty() {
        return report;
    }
    match objection(&replay, &report, options) {
        Some(reason) => {
            report.notices.push(format!("not blessed, since {reason}: the recording is as it was"))
        }
        None => match record_again(replay, path, game, options) {
            Ok(notices) => {
                report.notices.retain(|notice| notice != TO_NEW_RULES);
                report.notices.extend(notices);
                report.blessed = true;
            }
            Err(error) => report.error = Some(error.at(path)),
        },
    }
    report
}

/// Why recording it again would lose something.
fn objection(replay: &Replay, report: &Report, options: &VerifyOptions) -> Option<String> {
    let info = replay.info();
    if info.cut_off {
        Some("it is cut off, and would pass for whole".into())
    } else if let Some(other) = other_scene(replay, options) {
        Some(format!("it is a run of {other}"))
    } else if report.error.is_some() || report.ticks != info.last_tick - info.first_tick {
        Some("it does not play to its end".into())
    } else if report.tolerance.is_some() && report.divergence.is_some() && !report.is_tolerated() {
        Some("its outcome has changed".into())
    } else {
        None
    }
}

/// What it was recorded on, if that is not an earlier version of today's scene.
fn other_scene(replay: &Replay, options: &VerifyOptions) -> Option<String> {
    let (today, recorded) = (options.scene.as_ref()?, replay.content());
    if recorded.as_ref().is_ok_and(|recorded| recorded.hash() == today.hash()) {
        return None;
    }
    if let (Some(then), Some(now)) = (replay.scene_file(), &options.scene_file) {
        // The recordings may have been moved away from their scenes.
        let places = [then.clone(), now.with_file_name(then.file_name().unwrap_or_default())];
        match places.iter().find(|file| file.is_file()) {
            Some(file) if file.canonicalize().ok() == now.canonicalize().ok() => return None,
            Some(file) if !options.named_alone => return Some(file.display().to_string()),
            _ => {}
        }
    }
    let alike = recorded.is_ok_and(|recorded| is_an_edit(recorded.scene(), today.scene()));
    (!alike).then(|| "another scene".into())
}

/// Returns the recorder's notices.
fn record_again(
    replay: Replay,
    path: &Path,
    game: &dyn Game,
    options: &VerifyOptions,
) -> Result<Vec<String>> {
    let mut run = options.start(&replay, game)?;
    let mut recording = options.assets.iter().fold(replay.record_options(), crate::RecordOptions::asset_base);
    if options.scene_file.is_some() {
        recording = recording.scene_file(options.scene_file.clone());
    }
    let mut recorder = Recorder::again(path, &run.sim, recording)?;
    if let Err(error) = feed(&mut run, &mut recorder) {
        recorder.discard();
        return Err(error);
    }
    // On Windows, not every file system lets a file be replaced while it is open.
    let Run { mut sim, replay: reader, cursor } = run;
    sim.set_levels(Arc::new(|_: &str| Err(String::new())));
    drop((replay, reader, cursor));
    let notices = recorder.notices().to_vec();
    recorder.finish(&sim).map(|_| notices)
}

fn feed(run: &mut Run, recorder: &mut Recorder) -> Result {
    for input in run.replay.inputs() {
        let (input, is_last) = (input?, run.sim.tick() == run.replay.info().last_tick);
        recorder.input(&input);
        let result = run.sim.step(&input);
        recorder.result(&run.sim, &result);
        recorder.take_error().map_or(Ok(()), Err)?;
        // The input that the recorded run failed on may fail again, and is kept either way.
        if !is_last {
            result?;
        }
    }
    Ok(())
}
