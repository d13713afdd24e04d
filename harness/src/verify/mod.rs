//! Plays a recording's inputs on today's code, and says what is no longer the same.

mod batch;
mod bless;
mod junit;
mod outcome;
mod report;
mod scene;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwork_sim::{Content, Game, Levels, Sim, Threads};

pub use self::batch::{Shard, find_replays, verify_files};
pub use self::bless::bless;
pub use self::junit::{TestCase, junit, junit_of};
pub use self::outcome::{Outcome, Tolerance};
pub use self::report::Report;
use self::watch::Watch;
use crate::error::Result;
use crate::player::Run;
use crate::replay::Replay;

const TO_NEW_RULES: &str = "to move a suite to new rules, `verify --outcome --bless` records again those whose outcome \
    holds; watch the rest with `view --resimulate`, and accept them with `verify --bless`";

/// What to verify against, and how strictly.
#[derive(Clone, Default)]
pub struct VerifyOptions {
    scene: Option<Arc<Content>>,
    levels: Option<Arc<dyn Levels>>,
    assets: Option<PathBuf>,
    scene_file: Option<PathBuf>,
    named_alone: bool,
    outcome: Option<Tolerance>,
    threads: Threads,
    onlooker: Option<Arc<Onlooker>>,
}

type Onlooker = dyn Fn(u64, Option<u64>) -> bool + Send + Sync;

tickwork_sim::brief_debug!(VerifyOptions { scene, assets, outcome, threads });

impl VerifyOptions {
    /// Plays today's scene in place of the stored one. A change in looks alone is then only a notice.
    #[must_use]
    pub fn scene(self, scene: Arc<Content>) -> Self {
        Self { scene: Some(scene), ..self }
    }

    /// Takes later levels from here in place of the stored ones.
    #[must_use]
    pub fn levels(self, levels: Arc<dyn Levels>) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// The folder that the asset paths of today's scene start from, for [`bless`] to store.
    #[must_use]
    pub fn asset_base(self, folder: impl Into<PathBuf>) -> Self {
        Self { assets: Some(folder.into()), ..self }
    }

    /// The file that today's scene was read from. By it, [`bless`] knows the recordings of that scene from others'.
    #[must_use]
    pub fn scene_file(self, file: impl Into<PathBuf>) -> Self {
        Self { scene_file: Some(file.into()), ..self }
    }

    /// Says that the user named this one recording, so that [`bless`] may move it to an edited copy of its scene.
    #[doc(hidden)]
    #[must_use]
    pub fn named_alone(self, named_alone: bool) -> Self {
        Self { named_alone, ..self }
    }

    /// Passes a run whose bits differ, if all that a game can observe is the same: decimals within the tolerance, and
    /// the rest exactly.
    #[must_use]
    pub fn outcome(self, tolerance: Tolerance) -> Self {
        Self { outcome: Some(tolerance), ..self }
    }

    /// Lends the sim threads.
    #[must_use]
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
    }

    /// Tells `goes_on` each tick that has been played, and the first that has differed. False ends the run there.
    #[doc(hidden)]
    #[must_use]
    pub fn while_watched(self, goes_on: impl Fn(u64, Option<u64>) -> bool + Send + Sync + 'static) -> Self {
        Self { onlooker: Some(Arc::new(goes_on)), ..self }
    }

    fn start(&self, replay: &Replay, game: &dyn Game) -> Result<Run> {
        let mut sim = replay.start_on(self.scene.as_ref(), game)?;
        sim.set_threads(self.threads.clone());
        self.levels.iter().for_each(|levels| sim.set_levels(Arc::clone(levels)));
        Ok(Run::new(replay, sim))
    }
}

/// Plays a replay and compares every tick. For one in memory it needs no files, clock or threads.
pub fn verify(replay: &Replay, game: &dyn Game, options: &VerifyOptions) -> Report {
    let mut report = Report::new(replay.path());
    if let Err(error) = play(replay, game, options, &mut report) {
        report.error = Some(error.at(replay.path()));
    }
    report
}

/// [`verify`], for a file that is not open yet.
pub fn verify_file(path: impl AsRef<Path>, game: &dyn Game, options: &VerifyOptions) -> Report {
    let path = path.as_ref();
    Replay::open(path)
        .map_or_else(|error| Report::unusable(path, error), |replay| verify(&replay, game, options))
}

/// A whole regression suite in one line of a test: verifies a replay, or every one in a folder.
///
/// ```no_run
/// tickwork_harness::assert_replays("replays", &tickwork_sim::Plain);
/// ```
///
/// # Panics
/// With the report of each that fails, or if there is none.
#[track_caller]
pub fn assert_replays(path: impl AsRef<Path>, game: &dyn Game) {
    assert_replays_with(path, game, &VerifyOptions::default());
}

/// [`assert_replays`] on today's scene, or by the outcome.
///
/// # Panics
/// With the report of each that fails, or if there is none.
#[track_caller]
pub fn assert_replays_with(path: impl AsRef<Path>, game: &dyn Game, options: &VerifyOptions) {
    let files = find_replays(&[path]).unwrap_or_else(|error| panic!("{error}"));
    let reports = verify_files(&files, 0, |file| verify_file(file, game, options), |_| ());
    let failed: Vec<_> = reports.iter().filter(|report| !report.ok()).map(Report::to_string).collect();
    assert!(failed.is_empty(), "{} of {} replays fail:\n{}", failed.len(), files.len(), failed.join("\n"));
}

fn play(replay: &Replay, game: &dyn Game, options: &VerifyOptions, report: &mut Report) -> Result {
    let (mut run, info) = (options.start(replay, game)?, replay.info());
    report.cut_off = info.cut_off.then_some(info.last_tick);
    report.tolerance = options.outcome;
    let mut watch = Watch::new(replay, &run.sim, options);
    watch.tick(&run.sim, &replay.first_keyframe()?.sums, &[])?;
    while let Some(step) = run.cursor.next()? {
        report.fault = run.sim.step(&step.input).err();
        if report.fault.is_some() {
            break;
        }
        watch.tick(&run.sim, &step.sums, &step.events)?;
        report.ticks += 1;
        if options.onlooker.as_ref().is_some_and(|goes_on| !goes_on(step.tick, watch.first_difference())) {
            return Err(crate::FileError::refused("it was not played to its end"));
        }
    }
    if let (Some((input, message)), None) = (replay.fault_input().zip(info.fault.as_ref()), &report.fault) {
        report.fault = run.sim.step(input).err();
        if report.fault.is_none() {
            report
                .notices
                .push(format!("the recorded run ended in an error that no longer happens: {message}"));
        }
    }
    watch.conclude(report);
    note_rules(replay, &run.sim, report);
    Ok(())
}

fn note_rules(replay: &Replay, sim: &Sim, report: &mut Report) {
    let (then, now) = (replay.info(), sim.fingerprint());
    for (whose, then, now) in
        [("Tickwork's", then.rules, now.rules), ("the game's", then.game_rules, now.game_rules)]
    {
        if then != now {
            report
                .notices
                .push(format!("it was recorded under {whose} rules {then}, and they are {now} now"));
        }
    }
    if (then.rules, then.game_rules) != (now.rules, now.game_rules) && !report.ok() {
        report.notices.push(TO_NEW_RULES.to_owned());
    }
    let changed =
        sim.layout().names().filter(|name| sim.layout().schema(name) != replay.layout().schema(name));
    let events = sim.layout().events().iter().filter(|name| !replay.layout().events().contains(name));
    let changed: Vec<_> = changed.chain(events.map(String::as_str)).collect();
    if !changed.is_empty() {
        let names = changed.join("`, `");
        report.notices.push(format!(
            "only what the recording knew is compared, and these are new or changed: `{names}`"
        ));
    }
}
