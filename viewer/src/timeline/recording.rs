//! The recording of a branch. When it has to start again, it catches up on a sim of its own, a little on each frame.

use std::path::Path;

use tickwork_harness::{OutputFile, RecordOptions, Recorder};
use tickwork_sim::{InputFrame, Sim};

use super::Branch;
use crate::error::Result;

pub(crate) struct Recording {
    recorder: Recorder<OutputFile>,
    /// At the last tick that is recorded. `None` once the branch's own sim is recorded as it is played.
    behind: Option<Sim>,
}

impl Recording {
    pub fn start(branch: &Branch, path: &Path, options: &RecordOptions) -> Result<Self> {
        let sim = branch.start.fork();
        Ok(Self { recorder: Recorder::create(path, &sim, options.clone())?, behind: Some(sim) })
    }

    /// The last tick that is recorded, while more has been played. Only the last tick can fail, and that is kept too.
    pub fn lags_at(&self, branch: &Branch) -> Option<u64> {
        self.behind.as_ref().filter(|sim| sim.tick() < branch.reached && sim.fault().is_none()).map(Sim::tick)
    }

    /// Records what has been played, for as long as `goes_on` says.
    pub fn catch_up(&mut self, branch: &Branch, mut goes_on: impl FnMut(u64) -> bool) {
        while let Some(frame) = self.lags_at(branch).and_then(|tick| branch.frame(tick))
            && let Some(sim) = &mut self.behind
            && self.recorder.step(sim, &frame).is_ok()
            && goes_on(sim.tick())
        {}
    }

    /// Steps the sim at the branch's end, and records that unless it lags.
    pub fn step(&mut self, sim: &mut Sim, frame: &InputFrame) -> tickwork_sim::Result {
        self.behind.take_if(|own| own.tick() == sim.tick());
        if self.behind.is_some() { sim.step(frame) } else { self.recorder.step(sim, frame) }
    }

    /// A failure to write, once.
    pub fn check(&mut self) -> Result {
        self.recorder.take_error().map_or(Ok(()), |error| Err(error.into()))
    }

    pub fn discard(self) {
        self.recorder.discard();
    }

    /// Completes the file. `progress` is told each tick that had still to be recorded.
    pub fn finish(mut self, branch: &mut Branch, mut progress: impl FnMut(u64)) -> Result {
        self.catch_up(branch, |tick| {
            progress(tick);
            true
        });
        if self.behind.is_none() {
            // A failure on the last tick is part of what was recorded.
            branch.seek(branch.reached, |_| true).ok();
        }
        self.recorder.finish(self.behind.as_ref().unwrap_or(&branch.sim))?;
        Ok(())
    }
}
