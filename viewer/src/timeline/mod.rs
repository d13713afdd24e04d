//! The run as a line that can be walked both ways.
//!
//! It is a replay, a branch that is being played, or a replay up to some tick and a branch from there. Only the end
//! of the branch takes new input. Taking control anywhere else cuts off what came after, and the recording, which
//! always holds exactly the branch, is written again up to that tick. A match on a server is neither: it has only its present.

mod branch;
mod marks;

use std::path::{Path, PathBuf};

use tickwork_harness::{OutputFile, Player, RecordOptions, Recorder};
use tickwork_sim::{InputFrame, Sim, Threads};

use self::branch::Branch;
pub(crate) use self::marks::Marks;
use crate::error::Result;
use crate::online::Online;

struct Past {
    player: Player,
    /// Runs ahead, a little on each frame, to find the replay's events.
    scout: Option<Player>,
    /// Its inputs from the branch's start on, for the players whom nobody has taken over.
    abandoned: Vec<InputFrame>,
}

pub(crate) struct Timeline {
    past: Option<Past>,
    branch: Option<Branch>,
    on_branch: bool,
    pub online: Option<Online>,
    pub marks: Marks,
    /// Where the branch is recorded.
    pub destination: Option<PathBuf>,
    options: RecordOptions,
    threads: Threads,
    recorder: Option<Recorder<OutputFile>>,
}

impl Timeline {
    /// Starts at `sim`, with nothing played yet.
    pub fn live(sim: Sim, options: RecordOptions) -> Self {
        Self::new(None, Some(Branch::new(sim)), options)
    }

    /// Starts at the beginning of a replay, which both players have open.
    pub fn of_replay(player: Player, scout: Player, options: RecordOptions) -> Self {
        Self::new(Some(Past { player, scout: Some(scout), abandoned: Vec::new() }), None, options)
    }

    pub fn joined(online: Online) -> Self {
        Self { online: Some(online), ..Self::new(None, None, RecordOptions::default()) }
    }

    fn new(past: Option<Past>, branch: Option<Branch>, options: RecordOptions) -> Self {
        let on_branch = branch.is_some();
        Self {
            past,
            branch,
            on_branch,
            online: None,
            marks: Marks::default(),
            destination: None,
            options,
            threads: Threads::default(),
            recorder: None,
        }
    }

    /// Lends threads to whichever sim is the present, now and later.
    pub fn set_threads(&mut self, threads: Threads) {
        self.past.iter_mut().for_each(|past| past.player.set_threads(threads.clone()));
        self.branch.iter_mut().for_each(|branch| branch.sim.set_threads(threads.clone()));
        self.threads = threads;
    }

    pub fn sim(&self) -> &Sim {
        match (&self.past, &self.branch) {
            (_, Some(branch)) if self.on_branch => &branch.sim,
            (Some(past), _) => past.player.sim(),
            (None, _) => self.online.as_ref().expect("with no replay or branch, it is online").client.sim(),
        }
    }

    pub fn tick(&self) -> u64 {
        self.sim().tick()
    }

    /// The first tick and the last.
    pub fn span(&self) -> [u64; 2] {
        let recorded = self.past.as_ref().map(|past| past.player.replay().info());
        let first = recorded.map(|info| info.first_tick).or(self.branch.as_ref().map(|it| it.start.tick()));
        let last = self.branch.as_ref().map(Branch::last_tick).or(recorded.map(|info| info.last_tick));
        [first, last].map(Option::unwrap_or_default)
    }

    /// Where a branch leaves the replay.
    pub fn fork(&self) -> Option<u64> {
        self.past.as_ref().and(self.branch.as_ref()).map(|branch| branch.start.tick())
    }

    /// Whether it ends in a branch.
    pub fn can_grow(&self) -> bool {
        self.branch.is_some()
    }

    /// Whether the next tick takes new input.
    pub fn is_live(&self) -> bool {
        self.online.is_some() || self.on_branch && self.tick() == self.span()[1]
    }

    /// Plays the next tick that is known already; false at the end.
    pub fn step(&mut self) -> Result<bool> {
        if !self.on_branch && self.fork() == Some(self.tick()) {
            self.seek(self.tick())?;
        }
        match (&mut self.past, &mut self.branch) {
            (_, Some(branch)) if self.on_branch => Ok(branch.step()?),
            (Some(past), _) => Ok(past.player.step()?),
            (None, _) => Ok(false),
        }
    }

    /// What the replay's players did on this tick, while a branch from it lasts.
    pub fn abandoned_input(&self) -> Option<&InputFrame> {
        self.past.as_ref()?.abandoned.get(self.tick().checked_sub(self.fork()?)? as usize)
    }

    /// Plays new input. It does nothing unless the timeline [is live](Self::is_live).
    pub fn extend(&mut self, frame: InputFrame) -> Result {
        let live = self.is_live();
        let Some(branch) = self.branch.as_mut().filter(|_| live) else { return Ok(()) };
        let stepped = branch.extend(frame, |sim, frame| match &mut self.recorder {
            Some(recorder) => recorder.step(sim, frame),
            None => sim.step(frame),
        });
        self.marks.note(&branch.sim);
        stepped?;
        self.recorder.as_mut().and_then(Recorder::take_error).map_or(Ok(()), |error| Err(error.into()))
    }

    /// Goes to a tick, or to the nearer end.
    pub fn seek(&mut self, tick: u64) -> Result {
        let [first, last] = self.span();
        let tick = tick.clamp(first, last);
        self.on_branch = self.branch.as_ref().is_some_and(|branch| tick >= branch.start.tick());
        match (&mut self.past, &mut self.branch) {
            (_, Some(branch)) if self.on_branch => Ok(branch.seek(tick)?),
            (Some(past), _) => Ok(past.player.seek(tick)?),
            (None, _) => Ok(()),
        }
    }

    /// Makes the present tick the end, so that new input follows it.
    pub fn take_control(&mut self) -> Result {
        if self.is_live() {
            return Ok(());
        }
        let tick = self.tick();
        match (&mut self.past, &mut self.branch) {
            (_, Some(branch)) if self.on_branch => branch.cut(),
            (Some(past), branch) => {
                let replay = past.player.replay();
                let later = replay.inputs().skip((tick - replay.info().first_tick) as usize);
                past.abandoned = later.map_while(|frame| frame.ok()).collect();
                *branch = Some(Branch::new(past.player.sim().fork()));
            }
            (None, _) => {}
        }
        self.on_branch = true;
        self.marks.by_tick.retain(|&marked, _| marked <= tick);
        self.restart_recording()
    }

    /// Plays the inputs so far from another start, and comes back to the same tick. If any of that fails, nothing
    /// changes.
    pub fn replay_from(&mut self, start: Sim) -> Result {
        let mut fresh = Self::live(start, self.options.clone());
        fresh.set_threads(self.threads.clone());
        for frame in self.branch.iter().flat_map(|branch| &branch.frames) {
            fresh.extend(frame.clone())?;
        }
        fresh.seek(self.tick())?;
        (self.branch, self.marks) = (fresh.branch, fresh.marks);
        self.restart_recording()
    }

    /// Looks one tick further for the replay's events; false when there is no more to find.
    pub fn scout(&mut self) -> bool {
        let end = self.fork().unwrap_or(u64::MAX);
        let Some(past) = &mut self.past else { return false };
        past.scout.take_if(|scout| scout.sim().tick() >= end || !matches!(scout.step(), Ok(true)));
        past.scout.as_ref().inspect(|scout| self.marks.note(scout.sim())).is_some()
    }

    /// Records the branch, from its start, to the destination if there are both.
    pub fn restart_recording(&mut self) -> Result {
        self.recorder.take().into_iter().for_each(Recorder::discard);
        if let (Some(path), Some(branch)) = (&self.destination, &self.branch) {
            self.recorder = Some(record(branch, path, &self.options)?.0);
        }
        Ok(())
    }

    /// Writes the branch so far to a file of its own; false if there is no branch.
    pub fn save_copy(&self, path: &Path) -> Result<bool> {
        let Some(branch) = &self.branch else { return Ok(false) };
        let (recorder, sim) = record(branch, path, &self.options)?;
        recorder.finish(&sim)?;
        Ok(true)
    }

    /// Drops a recording of nothing, so that it replaces no file.
    pub fn discard_if_unplayed(&mut self) {
        if self.branch.as_ref().is_none_or(|branch| branch.frames.is_empty()) {
            self.recorder.take().into_iter().for_each(Recorder::discard);
        }
    }

    /// Completes the recording, and says where it is.
    pub fn finish(&mut self) -> Result<Option<PathBuf>> {
        self.online.as_mut().map_or(Ok(()), Online::leave)?;
        let (Some(recorder), Some(branch)) = (self.recorder.take(), &mut self.branch) else {
            return Ok(None);
        };
        // A failure on the last tick is part of what was recorded.
        branch.seek(branch.last_tick()).ok();
        recorder.finish(&branch.sim)?;
        Ok(self.destination.clone())
    }
}

/// A recorder that has caught up with the branch, and the sim that it followed.
fn record(branch: &Branch, path: &Path, options: &RecordOptions) -> Result<(Recorder<OutputFile>, Sim)> {
    let mut sim = branch.start.fork();
    let mut recorder = Recorder::create(path, &sim, options.clone())?;
    // Only the last tick can fail, and the recorder keeps that too.
    branch.frames.iter().try_for_each(|frame| recorder.step(&mut sim, frame)).ok();
    Ok((recorder, sim))
}
