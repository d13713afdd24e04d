//! `verify` and `fuzz` on several machines.
//!
//! The command runs as ever, on the machine that has the files, and hands its slow part to a [`Cluster`] as tasks of
//! plain bytes. Whatever a worker cannot answer is done here, so the result never depends on the workers. A worker learns
//! the flags by reading the same words, and asks for a later level by name when a run reaches one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use clap::Parser;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::args::{self, Command, CommandLine};
use super::exit::Failure;
use super::verify::{self, Verdict};
use super::{Program, fuzz};
use crate::content::Scene;
use crate::harness::{FuzzOptions, RecordOptions, Replay, save_bytes};
use crate::{Content, ErrorKind, Levels, Sim, value};

/// The most runs in one task. More: a worker that dies loses more work, and the search overshoots a failure by more.
const RUNS_IN_A_TASK: usize = 32;

/// Runs tasks elsewhere, each by a call of [`Program::work`]. Placing them, and trying them again, is its own affair.
#[doc(hidden)]
pub trait Cluster: Send + Sync {
    /// Gets ready, with this many threads if it is on this machine. It returns how many tasks can run at once.
    fn start(&self, threads: usize) -> Result<usize, String>;
    /// Sets what goes with every later task.
    fn share(&self, parts: &[Vec<u8>]) -> Result<(), String>;
    /// Starts a task.
    fn submit(&self, ticket: usize, parts: &[Vec<u8>]) -> Result<(), String>;
    /// Waits for any task to end. It has no answer if the cluster has given it up.
    fn wait(&self) -> Result<(usize, Option<Vec<u8>>), String>;
}

pub(super) struct Remote {
    pub cluster: Arc<dyn Cluster>,
    /// The command line, without the program's name.
    pub words: Vec<String>,
}

/// The first of the shared parts. The second is the scene, and one follows for each level.
#[derive(Serialize, Deserialize)]
struct Shared {
    words: Vec<String>,
    /// Each with why it cannot be loaded, if it cannot.
    levels: Vec<(String, Option<String>)>,
}

/// The first of a task's parts.
#[derive(Serialize, Deserialize)]
enum Task {
    /// The replay follows, and then each of the content files.
    Verify {
        path: String,
        content_files: Vec<String>,
    },
    Fuzz(Range<usize>),
}

#[derive(Serialize, Deserialize)]
enum Answer<T> {
    Done(Option<T>),
    NeedsLevels(BTreeSet<String>),
}

/// One command's use of a cluster.
struct Session<'a> {
    cluster: &'a dyn Cluster,
    slots: usize,
    shared: Shared,
    parts: Vec<Vec<u8>>,
    levels: Option<Arc<dyn Levels>>,
}

impl Remote {
    fn session(
        &self,
        common: &args::Common,
        scene: Vec<u8>,
        levels: Option<Arc<dyn Levels>>,
    ) -> Result<Session<'_>, Failure> {
        let slots = self.cluster.start(common.threads.count()).map_err(Failure::unusable)?.max(1);
        let shared = Shared { words: self.words.clone(), levels: Vec::new() };
        let parts = vec![Vec::new(), scene];
        let mut session = Session { cluster: &*self.cluster, slots, shared, parts, levels };
        session.share().map(|()| session)
    }

    /// The verdict on each file, where a worker reached one.
    pub fn verify(
        &self,
        args: &args::Verify,
        files: &[PathBuf],
        scene: Option<&Scene>,
        progress: impl Fn(),
    ) -> Result<Vec<Option<Verdict>>, Failure> {
        let mut verdicts = vec![None; files.len()];
        // Whether a replay is out of date on today's scene depends on the files around it.
        if args.bless && scene.is_some() {
            return Ok(verdicts);
        }
        let today = scene.map(|scene| value::to_bytes(scene.content().scene())).transpose()?;
        let mut session = self.session(&args.common, today.unwrap_or_default(), scene.map(Scene::levels))?;
        session.run(
            files.len(),
            |place| pack_replay(&files[place]),
            |place, verdict| {
                verdicts[place] = verdict.inspect(|_| progress());
                true
            },
        )?;
        Ok(verdicts)
    }

    /// How many runs pass before the first that fails.
    pub fn fuzz(&self, args: &args::Fuzz, start: &Sim, options: &FuzzOptions) -> Result<usize, Failure> {
        let save = save_bytes(start, RecordOptions::default())?;
        let mut session = self.session(&args.common, save, start.levels().cloned())?;
        let size = (args.runs / session.slots / 4).clamp(1, RUNS_IN_A_TASK);
        let runs = |place: usize| place * size..(place * size).saturating_add(size).min(args.runs);
        let mut passed = args.runs;
        session.run(
            args.runs.div_ceil(size),
            |place| Some(vec![serde_json::to_vec(&Task::Fuzz(runs(place))).ok()?]),
            |place, answer: Option<Vec<usize>>| {
                let here = || options.first_failing(start, runs(place));
                let failing = answer.map_or_else(here, |failing| failing.first().copied());
                passed = failing.map_or(passed, |run| run.min(passed));
                failing.is_none()
            },
        )?;
        Ok(passed)
    }
}

/// `None` for a file that cannot be used, which this machine then reports in its own words.
fn pack_replay(path: &Path) -> Option<Vec<Vec<u8>>> {
    let files = Replay::open(path).ok()?.content_files();
    let content_files =
        files.iter().filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect();
    let task = Task::Verify { path: path.to_string_lossy().into_owned(), content_files };
    let bytes = [path].into_iter().chain(files.iter().map(PathBuf::as_path)).map(|it| std::fs::read(it).ok());
    [serde_json::to_vec(&task).ok()].into_iter().chain(bytes).collect()
}

impl Session<'_> {
    fn share(&mut self) -> Result<(), Failure> {
        self.parts[0] = serde_json::to_vec(&self.shared)?;
        self.cluster.share(&self.parts).map_err(Failure::unusable)
    }

    /// Has the tasks `0..count` done, with only a few in memory at a time. `done` returns whether later ones still matter.
    fn run<T: DeserializeOwned>(
        &mut self,
        mut count: usize,
        task: impl Fn(usize) -> Option<Vec<Vec<u8>>>,
        mut done: impl FnMut(usize, Option<T>) -> bool,
    ) -> Result<(), Failure> {
        let cluster = self.cluster;
        let submit =
            |place| task(place).map(|parts| cluster.submit(place, &parts).map_err(Failure::unusable));
        let (mut next, mut pending) = (0, BTreeSet::new());
        loop {
            let (place, result) = if next < count && pending.len() < 4 * self.slots {
                next += 1;
                if submit(next - 1).transpose()?.is_some() {
                    pending.insert(next - 1);
                    continue;
                }
                (next - 1, None)
            } else if pending.is_empty() {
                return Ok(());
            } else {
                let (place, answer) = cluster.wait().map_err(Failure::unusable)?;
                if !pending.contains(&place) {
                    continue;
                }
                match answer.map(|bytes| serde_json::from_slice(&bytes)).transpose()? {
                    Some(Answer::Done(result)) => (place, result),
                    Some(Answer::NeedsLevels(names)) => {
                        self.add_levels(names)?;
                        if submit(place).transpose()?.is_some() {
                            continue;
                        }
                        (place, None)
                    }
                    None => (place, None),
                }
            };
            pending.remove(&place);
            if !done(place, result) {
                count = place;
                pending.retain(|&other| other < place);
            }
        }
    }

    fn add_levels(&mut self, mut names: BTreeSet<String>) -> Result<(), Failure> {
        names.retain(|name| self.shared.levels.iter().all(|level| level.0 != *name));
        if names.is_empty() {
            return Ok(());
        }
        for name in names {
            let level = self.levels.as_ref().map_or(Err(String::new()), |levels| levels.load(&name));
            let bytes = level.iter().map(|content| value::to_bytes(content.scene())).next().transpose()?;
            self.parts.push(bytes.unwrap_or_default());
            self.shared.levels.push((name, level.err()));
        }
        self.share()
    }
}

/// The levels that a worker was sent.
struct SentLevels {
    levels: BTreeMap<String, Result<Arc<Content>, String>>,
    missing: Mutex<BTreeSet<String>>,
}

impl Levels for SentLevels {
    fn load(&self, name: &str) -> Result<Arc<Content>, String> {
        self.levels.get(name).cloned().unwrap_or_else(|| {
            self.missing.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
            Err("it has not been sent yet".to_owned())
        })
    }
}

impl SentLevels {
    fn answer<T: Serialize>(&self, result: Option<T>) -> Result<Vec<u8>, Failure> {
        let missing = std::mem::take(&mut *self.missing.lock().unwrap_or_else(PoisonError::into_inner));
        let answer = if missing.is_empty() { Answer::Done(result) } else { Answer::NeedsLevels(missing) };
        Ok(serde_json::to_vec(&answer)?)
    }
}

fn bake(scene: &[u8]) -> Result<Arc<Content>, Failure> {
    Ok(Content::bake(value::from_bytes(scene)?)?)
}

impl Program {
    /// Does one task of a [`Cluster`], on one thread. It may write files in `folder`, which must be empty.
    #[doc(hidden)]
    pub fn work(&self, shared: &[&[u8]], task: &[&[u8]], folder: &Path) -> Result<Vec<u8>, String> {
        self.try_work(shared, task, folder).map_err(|failure| failure.message)
    }

    fn try_work(&self, shared: &[&[u8]], task: &[&[u8]], folder: &Path) -> Result<Vec<u8>, Failure> {
        let malformed = || Failure::unusable("the task is not one of this build's");
        let ([shared, scene, scenes @ ..], [task, files @ ..]) = (shared, task) else {
            return Err(malformed());
        };
        let Shared { words, levels } = serde_json::from_slice(shared)?;
        let levels = levels.into_iter().zip(scenes).map(|((name, error), scene)| match error {
            Some(error) => Ok((name, Err(error))),
            None => Ok((name, Ok(bake(scene)?))),
        });
        let levels = levels.collect::<Result<_, Failure>>()?;
        let levels = Arc::new(SentLevels { levels, missing: Mutex::default() });
        let line = CommandLine::try_parse_from([&self.name].into_iter().chain(&words))?;
        match (line.command, serde_json::from_slice(task)?) {
            (Command::Verify(args), Task::Verify { path, content_files }) => {
                let names = ["task.replay"].into_iter().chain(content_files.iter().map(String::as_str));
                for (name, bytes) in names.zip(files) {
                    std::fs::write(folder.join(Path::new(name).file_name().ok_or_else(malformed)?), bytes)?;
                }
                let mut options = verify::strictness(&args);
                if args.scene.is_some() {
                    options = options.scene(bake(scene)?).levels(levels.clone());
                }
                let copy = [folder.join("task.replay")];
                let mut report = verify::verify_each(self, &copy, &options, false, 1, || ()).remove(0);
                report.file = Some(path.into());
                // These name the copy.
                let of_files = report.error.is_some()
                    || report.fault.as_ref().is_some_and(|it| matches!(it.kind(), ErrorKind::Level { .. }));
                let current = report.ok() && report.divergence.is_none() && report.notices.is_empty();
                let to_bless = args.bless && (!current || Replay::open(&copy[0])?.info().is_save);
                levels.answer((!of_files && !to_bless).then(|| Verdict::from(&report)))
            }
            (Command::Fuzz(args), Task::Fuzz(runs)) => {
                let save = Replay::from_bytes(*scene)?;
                let mut start =
                    save.start(&**self.find_game(&save.info().game).map_err(Failure::unusable)?)?;
                start.set_levels(levels.clone());
                let failing = fuzz::options(&args).jobs(1).first_failing(&start, runs);
                levels.answer(Some(Vec::from_iter(failing)))
            }
            _ => Err(malformed()),
        }
    }
}
