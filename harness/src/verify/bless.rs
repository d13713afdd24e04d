//! Accepts today's behaviour, by recording the stored inputs again.

use std::path::Path;

use tickwork_sim::Game;

use super::{Report, VerifyOptions, verify};
use crate::error::Result;
use crate::player::Run;
use crate::{Recorder, Replay};

/// Verifies a replay and, if anything about it is out of date, records it again from its inputs. The report
/// says what changed.
///
/// The old file is replaced in one rename, once the new one is whole and on the disk. It is kept if a step
/// fails before the inputs end, and, with a [`Tolerance`](super::Tolerance), if the outcome is not within it.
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
    let other_scene = options.scene.as_ref().is_some_and(|today| {
        let today = replay.adapt(today).map(|content| content.look_hash());
        today != replay.content().map(|content| content.look_hash())
    });
    let stale =
        other_scene || report.divergence.is_some() || report.cut_off.is_some() || !report.notices.is_empty();
    let played = report.error.is_none() && report.ticks == replay.info().last_tick - replay.info().first_tick;
    let accepted = report.tolerance.is_none() || report.divergence.is_none() || report.is_tolerated();
    if stale && played && accepted {
        report.error = record_again(&replay, path, game, options).err().map(|error| error.at(path));
        report.blessed = report.error.is_none();
    } else if stale {
        report.notices.push("not blessed: the recording is as it was".to_owned());
    }
    report
}

fn record_again(replay: &Replay, path: &Path, game: &dyn Game, options: &VerifyOptions) -> Result {
    let mut run = options.start(replay, game)?;
    let recording = options.assets.iter().fold(replay.record_options(), crate::RecordOptions::asset_base);
    let mut recorder = Recorder::again(path, &run.sim, recording)?;
    match feed(&mut run, &mut recorder) {
        Ok(()) => recorder.finish(&run.sim).map(drop),
        Err(error) => {
            recorder.discard();
            Err(error)
        }
    }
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
