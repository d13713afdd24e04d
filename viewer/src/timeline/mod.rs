//! The run as a line that can be walked both ways.
//!
//! It is a replay, a branch that is being played, or a replay up to some tick and a branch from there. Only the end
//! of the branch takes new input. Taking control anywhere else cuts off what came after, and the recording, which
//! always holds exactly the branch, is written again up to that tick. A match on a server is neither: it has only its present.

mod branch;
mod course;
mod marks;
mod recording;
mod reel;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tickwork_harness::{FileError, RecordOptions};
use tickwork_sim::{InputFrame, Sim, Threads};

pub(crate) use self::branch::Branch;
pub(crate) use self::course::{Course, Outline};
pub(crate) use self::marks::{Batch, Mark, Marks, Sieve, events_of};
pub(crate) use self::recording::Recording;
pub(crate) use self::reel::{Playing, Reel};
use crate::error::Result;
use crate::online::Online;

pub(crate) struct Timeline {
    /// Empty on a server.
    pub course: Course,
    pub online: Option<Online>,
    pub marks: Marks,
    /// Rises whenever ticks that were known become others.
    pub revision: u64,
    /// Where the branch is recorded.
    pub destination: Option<PathBuf>,
    pub options: RecordOptions,
    /// The replay's inputs from the present on, while a branch from it lasts, each with its tick.
    abandoned: Option<(u64, Inputs)>,
    threads: Threads,
    recording: Option<Recording>,
}

type Inputs = Box<dyn Iterator<Item = std::result::Result<InputFrame, FileError>>>;

impl Timeline {
    pub fn new(course: Course, options: RecordOptions) -> Self {
        Self {
            course,
            options,
            online: None,
            marks: Marks::default(),
            revision: 0,
            destination: None,
            abandoned: None,
            threads: Threads::default(),
            recording: None,
        }
    }

    pub fn joined(online: Online) -> Self {
        Self { online: Some(online), ..Self::new(Course::default(), RecordOptions::default()) }
    }

    /// Lends threads to whichever sim is the present, now and later.
    pub fn set_threads(&mut self, threads: Threads) {
        self.course.past.iter_mut().for_each(|(_, player)| player.set_threads(threads.clone()));
        self.course.branch.iter_mut().for_each(|branch| branch.sim.set_threads(threads.clone()));
        self.threads = threads;
    }

    /// Starts the present sim's stage times afresh.
    pub fn time_stages(&mut self) {
        fn clock() -> Duration {
            static START: LazyLock<Instant> = LazyLock::new(Instant::now);
            START.elapsed()
        }
        self.course.past.iter_mut().for_each(|(_, player)| player.set_clock(Some(clock)));
        self.course.branch.iter_mut().for_each(|branch| branch.sim.set_clock(Some(clock)));
    }

    pub fn sim(&self) -> &Sim {
        self.online.as_ref().map_or_else(|| self.course.sim(), |online| online.client.sim())
    }

    pub fn tick(&self) -> u64 {
        self.sim().tick()
    }

    /// Whether the next tick takes new input.
    pub fn is_live(&self) -> bool {
        self.online.is_some() || self.course.on_branch && self.tick() == self.course.span()[1]
    }

    /// What the replay or the script has for this tick, which goes on driving the players whom nobody has taken over.
    pub fn abandoned_input(&mut self) -> Option<InputFrame> {
        let tick = self.tick();
        let Some(reel) = self.course.reel() else { return self.course.branch()?.scripted(tick) };
        self.abandoned.take_if(|(next, _)| *next > tick);
        let (next, inputs) =
            self.abandoned.get_or_insert_with(|| (reel.span()[0], Box::new(reel.replay.inputs())));
        inputs.nth((tick - std::mem::replace(next, tick + 1)) as usize)?.ok()
    }

    /// Plays new input. It does nothing unless the timeline [is live](Self::is_live).
    pub fn extend(&mut self, frame: InputFrame) -> Result {
        let live = self.is_live();
        let Some(branch) = self.course.branch.as_mut().filter(|_| live) else { return Ok(()) };
        let before = branch.sim.tick();
        let stepped = branch.extend(frame, |sim, frame| match &mut self.recording {
            Some(recording) => recording.step(sim, frame),
            None => sim.step(frame),
        });
        self.marks.add(events_of(&branch.sim).filter(|(tick, _)| *tick > before));
        stepped?;
        self.recording.as_mut().map_or(Ok(()), Recording::check)
    }

    /// Makes the present tick the end, so that new input follows it.
    pub fn take_control(&mut self) -> Result {
        if self.is_live() {
            return Ok(());
        }
        let course = &mut self.course;
        match course.branch.as_mut().filter(|_| course.on_branch) {
            Some(branch) => branch.cut(),
            None => course.branch = Some(Branch::new(course.sim().fork(), None)),
        }
        (course.on_branch, self.revision) = (true, self.revision + 1);
        self.marks.cut(self.tick());
        self.restart_recording()
    }

    /// Takes another course in place of its own.
    pub fn replace(&mut self, course: Course) -> Result {
        (self.course, self.marks, self.revision) = (course, Marks::default(), self.revision + 1);
        self.set_threads(self.threads.clone());
        self.restart_recording()
    }

    /// Records the branch, from its start, to the destination if there are both.
    pub fn restart_recording(&mut self) -> Result {
        self.recording.take().into_iter().for_each(Recording::discard);
        if let (Some(path), Some(branch)) = (&self.destination, &self.course.branch) {
            self.recording = Some(Recording::start(branch, path, &self.options)?);
        }
        Ok(())
    }

    /// How much of what has been played is recorded, while that is not all.
    pub fn recorded_share(&self) -> Option<f32> {
        let branch = self.course.branch()?;
        let tick = self.recording.as_ref()?.lags_at(branch)?;
        Some(crate::work::share(tick, [branch.start.tick(), branch.reached]))
    }

    /// Lets a recording that lags catch up, until `deadline`.
    pub fn record_until(&mut self, deadline: Instant) -> Result {
        let (Some(recording), Some(branch)) = (&mut self.recording, &self.course.branch) else {
            return Ok(());
        };
        recording.catch_up(branch, |_| Instant::now() < deadline);
        recording.check()
    }

    /// Whether it has a branch with any tick in it.
    pub fn is_played(&self) -> bool {
        self.course.branch().is_some_and(|branch| branch.reached > branch.start.tick())
    }

    /// Drops a recording of nothing, so that it replaces no file.
    pub fn discard_if_unplayed(&mut self) {
        if !self.is_played() {
            self.recording.take().into_iter().for_each(Recording::discard);
        }
    }

    /// Completes the recording, and says where it is.
    pub fn finish(&mut self) -> Result<Option<PathBuf>> {
        self.online.as_mut().map_or(Ok(()), Online::leave)?;
        let (Some(recording), Some(branch)) = (self.recording.take(), &mut self.course.branch) else {
            return Ok(None);
        };
        recording.finish(branch, drop)?;
        Ok(self.destination.clone())
    }
}
