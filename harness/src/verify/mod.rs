//! Plays a recording's inputs on today's code, and says what is no longer the same.
//!
//! Each tick's checksums give the first tick and component that differ. The run then goes on: to the next
//! stored state, for the object, the field and both values, and to the end, to say whether it mattered.

mod batch;
mod bless;
mod junit;
mod outcome;
mod report;

use std::path::Path;
use std::sync::Arc;

use tickwork_sim::value::Value;
use tickwork_sim::{Content, Event, Game, Levels, Sim, Threads};

pub use self::batch::{Shard, find_replays, verify_files};
pub use self::bless::bless;
pub use self::junit::junit;
use self::outcome::Tally;
pub use self::outcome::{Outcome, Tolerance};
pub use self::report::Report;
use crate::error::Result;
use crate::explain::{Divergence, EVENTS, Pair, SNAPSHOT};
use crate::format::sums::Sums;
use crate::format::ticks::Happening;
use crate::player::Run;
use crate::probe::Probe;
use crate::replay::Replay;

/// Stored states after a divergence that are searched for its values.
const SEARCHED: u32 = 8;

/// What to verify against, and how strictly.
#[derive(Clone, Default)]
pub struct VerifyOptions {
    scene: Option<Arc<Content>>,
    levels: Option<Arc<dyn Levels>>,
    assets: Option<std::path::PathBuf>,
    outcome: Option<Tolerance>,
    threads: Threads,
}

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
    pub fn asset_base(self, folder: impl Into<std::path::PathBuf>) -> Self {
        Self { assets: Some(folder.into()), ..self }
    }

    /// Passes a run whose bits differ, if its events and final positions are within the tolerance.
    #[must_use]
    pub fn outcome(self, tolerance: Tolerance) -> Self {
        Self { outcome: Some(tolerance), ..self }
    }

    /// Lends the sim threads.
    #[must_use]
    pub fn threads(self, threads: Threads) -> Self {
        Self { threads, ..self }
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
    let files = find_replays(&[path]).unwrap_or_else(|error| panic!("{error}"));
    let reports = verify_files(&files, 0, |file| verify_file(file, game, &VerifyOptions::default()), |_| ());
    let failed: Vec<_> = reports.iter().filter(|report| !report.ok()).map(Report::to_string).collect();
    assert!(failed.is_empty(), "{} of {} replays fail:\n{}", failed.len(), files.len(), failed.join("\n"));
}

fn play(replay: &Replay, game: &dyn Game, options: &VerifyOptions, report: &mut Report) -> Result {
    let (mut run, info) = (options.start(replay, game)?, replay.info());
    report.cut_off = info.cut_off.then_some(info.last_tick);
    report.tolerance = options.outcome;
    let mut watch = Watch::new(replay, &run.sim);
    watch.tick(&run.sim, &replay.first_keyframe()?.sums, &[])?;
    while let Some(step) = run.cursor.next()? {
        report.fault = run.sim.step(&step.input).err();
        if report.fault.is_some() {
            break;
        }
        watch.tick(&run.sim, &step.sums, &step.events)?;
        report.ticks += 1;
    }
    if let (Some((input, message)), None) = (replay.fault_input().zip(info.fault.as_ref()), &report.fault) {
        report.fault = run.sim.step(input).err();
        if report.fault.is_none() {
            report
                .notices
                .push(format!("the recorded run ended in an error that no longer happens: {message}"));
        }
    }
    watch.conclude(options.scene.is_some() || options.levels.is_some(), report);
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

/// Compares a run with its recording, tick by tick.
struct Watch<'r> {
    replay: &'r Replay,
    probe: Probe,
    /// The first difference of each sort.
    state: Option<Divergence>,
    events: Option<Divergence>,
    snapshot: Option<u64>,
    /// The stored state that will next be searched for the values, and how many may be.
    search: Option<crate::replay::Keyframe>,
    searches_left: u32,
    tally: Tally,
}

impl<'r> Watch<'r> {
    fn new(replay: &'r Replay, sim: &Sim) -> Self {
        let (probe, tally) = (Probe::new(sim, replay.layout()), Tally::new(replay.info().tick_rate));
        Self {
            replay,
            probe,
            state: None,
            events: None,
            snapshot: None,
            search: None,
            searches_left: SEARCHED,
            tally,
        }
    }

    fn tick(&mut self, sim: &Sim, recorded: &Sums, events: &[Happening]) -> Result {
        let (tick, replay) = (sim.tick(), self.replay);
        if self.state.is_none() {
            let now = self.probe.sums(sim);
            if !now.same_state(recorded) {
                let differing =
                    replay.layout().names().enumerate().filter(|&(at, _)| now.differs(at, recorded, at));
                self.state =
                    Some(Divergence::new(tick, differing.map(|(_, name)| name.to_owned()).collect()));
                self.search = replay.keyframe_from(tick)?;
            } else if now.digest != recorded.digest {
                self.snapshot.get_or_insert(tick);
            }
        }
        if let (Some(divergence), Some(keyframe)) =
            (&mut self.state, self.search.take_if(|it| it.tick == tick))
        {
            let pair = Pair { left: &keyframe.dump()?, right: &sim.dump()?, content: Some(sim.content()) };
            divergence.explain(&pair, replay.layout().names());
            self.searches_left -= 1;
            if !divergence.is_explained() && self.searches_left > 0 && tick < replay.last_keyframe_tick() {
                self.search = replay.keyframe_from(tick + 1)?;
            }
        }
        self.compare_events(sim, events);
        if self.state.is_some() && tick == replay.last_keyframe_tick() {
            let content = replay.content_at(tick).unwrap_or_else(|_| Arc::clone(sim.content()));
            let recorded = replay.stored_state(tick)?.unwrap_or_default();
            self.tally.positions([(&recorded, &content), (&sim.dump()?, sim.content())]);
        }
        Ok(())
    }

    fn compare_events(&mut self, sim: &Sim, recorded: &[Happening]) {
        let known =
            |event: &&Event| self.replay.layout().events().iter().any(|name| name == event.kind.name());
        let now: Vec<_> = sim.events().iter().filter(known).map(Happening::of).collect();
        if now == recorded {
            return self.tally.same(now.len());
        }
        let then = self.replay.content_at(sim.tick()).unwrap_or_else(|_| Arc::clone(sim.content()));
        self.tally.events(sim.tick(), [(recorded, &then), (&now, sim.content())]);
        let (left, right) = (describe(recorded, &then), describe(&now, sim.content()));
        if self.events.is_none() && left != right {
            self.events
                .insert(Divergence::new(sim.tick(), vec![EVENTS.into()]))
                .add(EVENTS, None, &left, &right);
        }
    }

    fn conclude(self, todays_scene: bool, report: &mut Report) {
        report.divergence = self.state.or(self.events);
        match self.snapshot {
            Some(tick) if todays_scene || report.divergence.is_some() => {
                report.notices.push(format!("its looks differ from tick {tick}"));
            }
            Some(tick) => report.divergence = Some(Divergence::new(tick, vec![SNAPSHOT.into()])),
            None => {}
        }
        if report.divergence.is_some() {
            let (last, played) =
                (self.replay.last_keyframe_tick(), self.replay.info().first_tick + report.ticks);
            report.outcome = Some(self.tally.finish((played >= last).then_some(last)));
        }
    }
}

/// A tick's events, as a list of sentences.
pub(crate) fn describe(events: &[Happening], content: &Content) -> Value {
    let sentence = |event: &Happening| {
        let objects = event.objects.iter().flatten().map(|&id| content.label(id));
        Value::Text([event.what.to_string()].into_iter().chain(objects).collect::<Vec<_>>().join(" "))
    };
    Value::List(events.iter().map(sentence).collect())
}
