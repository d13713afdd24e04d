//! What goes on behind the picture: going to a far tick, verifying, finding events, reloading and saving.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tickwork_content::{Assets, Scene};
use tickwork_sim::Game;

use super::Session;
use crate::error::Result;
use crate::finding::{self, Verdict};
use crate::source::Files;
use crate::timeline::{Batch, Course, Outline, Playing, Recording, events_of};
use crate::twin::Twin;
use crate::work::{Job, Reporter, share};

/// Ticks whose events are handed over together.
const BATCH: u64 = 512;

#[derive(Default)]
pub(crate) struct Jobs {
    verdict: Option<Job<Verdict>>,
    marks: Option<Job<Batch>>,
    /// The last tick whose events that job may add: those after it were cut off, or noted as they were played.
    pub(super) marks_until: u64,
    reload: Option<Job<Reloaded>>,
    saves: Vec<Option<Job<Result<PathBuf>>>>,
}

impl Jobs {
    pub fn is_reloading(&self) -> bool {
        self.reload.is_some()
    }
}

/// A tick that is being gone to.
pub(super) struct Goal {
    pub tick: u64,
    /// Whether ticks past the end are to be played, with no key held.
    pub grows: bool,
    /// The name or `#id` of an object to select and look at there.
    pub culprit: Option<String>,
}

struct Reloaded {
    files: Files,
    warnings: Vec<String>,
    /// The files to watch besides those that are, if it failed. The mend may be in one on the way to the error.
    suspects: Vec<PathBuf>,
    outcome: Result<(Course, Assets)>,
}

impl<'g> Session<'g> {
    /// What is under way, and how far it has come.
    pub fn tasks(&self) -> Vec<(String, f32)> {
        let Jobs { verdict, marks, reload, saves, .. } = &self.jobs;
        let checking = if self.document.twin.is_some() { "Comparing" } else { "Verifying" };
        let jobs = [
            ("Reloading", reload.as_ref().map(Job::share)),
            (checking, verdict.as_ref().map(Job::share)),
            ("Finding events", marks.as_ref().map(Job::share)),
            ("Saving", saves.iter().flatten().next().map(Job::share)),
            ("Recording", self.timeline.recorded_share()),
        ];
        let span = |goal: &Goal| [self.timeline.course.span()[0], goal.tick];
        let going = self
            .goal
            .iter()
            .map(|it| (format!("Going to tick {}", it.tick), share(self.timeline.tick(), span(it))));
        going.chain(jobs.into_iter().filter_map(|(name, share)| Some((name.to_owned(), share?)))).collect()
    }

    /// Takes in what the jobs have come to.
    pub(super) fn collect(&mut self) {
        if let Some(reloaded) = Job::news(&mut self.jobs.reload) {
            self.jobs.reload = None;
            self.adopt(reloaded);
        }
        while let Some(verdict) = Job::news(&mut self.jobs.verdict) {
            self.heed(verdict);
        }
        let (deadline, until) = (self.workers.deadline(), self.jobs.marks_until);
        while let Some(batch) = Job::news(&mut self.jobs.marks) {
            self.timeline.marks.add(batch.into_iter().filter(|(tick, _)| *tick <= until));
            if Instant::now() >= deadline {
                break;
            }
        }
        for saved in self.jobs.saves.iter_mut().filter_map(Job::news) {
            if let Some(path) = self.notices.check(saved) {
                self.notices.tell(format!("Saved {}", path.display()));
            }
        }
        self.jobs.saves.retain(Option::is_some);
    }

    /// Pauses at a tick. If that is far off, the frames to come go the rest of the way.
    pub fn scrub(&mut self, tick: u64) {
        self.is_touched = true;
        self.go_to(Goal { tick, grows: false, culprit: None });
    }

    pub(super) fn go_to(&mut self, mut goal: Goal) {
        let [first, last] = self.timeline.course.span();
        goal.tick = goal.tick.clamp(first, if goal.grows { u64::MAX } else { last });
        if goal.tick != self.timeline.tick() {
            self.notices.error = None;
        }
        (self.pace.paused, self.goal) = (true, Some(goal));
        self.pursue();
    }

    /// Goes on toward the goal, for as long as a frame can spare.
    pub(super) fn pursue(&mut self) {
        let Some(goal) = self.goal.take() else { return };
        let (deadline, heard) = (self.workers.deadline(), self.sounds.len());
        let in_time = |_| Instant::now() < deadline;
        let sought = self.timeline.course.seek(goal.tick, in_time);
        let mut is_over = self.notices.check(sought).unwrap_or(true);
        while goal.grows
            && is_over
            && self.timeline.is_live()
            && self.timeline.tick() < goal.tick
            && self.advance()
        {
            is_over = in_time(0);
        }
        self.sounds.truncate(heard);
        if !(is_over && self.bring_twin(deadline)) {
            self.goal = Some(goal);
            return self.jumped();
        }
        self.jumped();
        if let Some(id) = goal.culprit.and_then(|label| crate::probe::find(self.timeline.sim(), &label)) {
            self.select(Some(id));
            self.focus_on(id);
        }
    }

    /// Brings the twin toward the present tick, and says whether it has come as near as it can.
    pub(super) fn bring_twin(&mut self, deadline: Instant) -> bool {
        let (tick, Some(twin)) = (self.timeline.tick(), &mut self.twin) else { return true };
        twin.course.seek(tick, |_| Instant::now() < deadline).unwrap_or_else(|error| {
            self.notices.warn(format!("{}: {error}", twin.names[1]));
            true
        })
    }

    /// Starts verifying the replay, or comparing it with its twin.
    pub(super) fn start_verdict(&mut self) {
        let (Some(reel), game) = (self.timeline.course.reel().cloned(), self.game) else { return };
        let own_game = (!self.document.stands_in).then_some(game);
        self.finding = None;
        self.jobs.verdict = match (self.document.twin.clone(), reel.verify_options()) {
            (Some(twin), _) => Some(self.workers.start(move |reporter| {
                reporter.send(Verdict::Found(finding::of_pair([&reel.replay, &twin.replay], own_game)))
            })),
            (None, Some(options)) => {
                Some(self.workers.start(move |reporter| finding::of_replay(&reel, game, options, reporter)))
            }
            (None, None) => None,
        };
    }

    fn heed(&mut self, verdict: Verdict) {
        let (tick, culprit) = match verdict {
            Verdict::Passes { notices } => {
                let file = self.document.files.path.clone().unwrap_or_default();
                return notices.iter().for_each(|it| self.notices.warn(format!("{}: {it}", file.display())));
            }
            Verdict::Parts(tick) => {
                let parted = self.part_from_recording();
                self.notices.check(parted);
                (Some(tick), None)
            }
            Verdict::Found(finding) => {
                finding.summary().iter().for_each(|text| self.notices.echo(text));
                let finding = self.finding.insert(finding);
                (finding.best_seen_at, finding.object.clone())
            }
        };
        if let Some(tick) = tick.filter(|_| !self.is_touched) {
            self.go_to(Goal { tick, grows: false, culprit });
        }
    }

    /// Today's run is not the recorded one: it may no longer seek by stored states, and the recorded one becomes its twin.
    fn part_from_recording(&mut self) -> Result {
        let course = &self.timeline.course;
        let trusted =
            course.reel().filter(|it| matches!(it.playing, Playing::Inputs) && course.fork().is_none());
        let Some(reel) = trusted.cloned() else { return Ok(()) };
        let (tick, paused) = (self.tick(), self.pace.paused);
        self.timeline.replace(Course::of_replay(reel.played(Playing::Astray), self.game)?)?;
        self.start_marks();
        let twin = self.recorded_twin();
        self.go_to(Goal { tick, grows: false, culprit: None });
        self.pace.paused = paused;
        twin
    }

    pub(super) fn recorded_twin(&mut self) -> Result {
        let Some(reel) = self.timeline.course.reel() else { return Ok(()) };
        let recorded = Course::of_replay(reel.played(Playing::StoredStates), self.game)?;
        self.twin = Some(Twin::new(recorded, ["today", "recorded"]));
        Ok(())
    }

    /// Starts finding the events of the ticks that are known. A replay has them stored; any other run is played again.
    pub(super) fn start_marks(&mut self) {
        let (course, game) = (&self.timeline.course, self.game);
        let span = course.span();
        self.jobs.marks_until = span[1];
        self.jobs.marks = match course.reel().filter(|reel| reel.is_as_recorded()).cloned() {
            _ if span[0] == span[1] => None,
            Some(reel) => Some(self.workers.start(move |reporter| {
                let ticks = reel.replay.stored_events();
                hand_over(
                    ticks.map(|(tick, all)| (tick, all.into_iter().map(|it| (tick, it)).collect())),
                    span,
                    reporter,
                )
            })),
            None => {
                let outline = course.outline();
                Some(self.workers.start(move |reporter| {
                    let Ok(mut course) = outline.open(game) else { return };
                    let ticks = (span[0] + 1..=span[1]).map_while(|tick| {
                        course.seek(tick, |_| true).ok()?;
                        Some((tick, events_of(course.sim()).collect()))
                    });
                    hand_over(ticks, span, reporter);
                }))
            }
        };
    }

    /// Starts reading the files again, and playing the inputs so far in what they now say. Time stands still meanwhile.
    pub(super) fn reload(&mut self) {
        if self.document.files.root().is_none() {
            return;
        } else if self.timeline.course.fork().is_some() {
            return self.notices.tell("A branch from a replay keeps the scene that it began in".into());
        }
        let (mut files, outline, game) =
            (self.document.files.clone(), self.timeline.course.outline(), self.game);
        let ticks = [self.timeline.course.branch().map_or(0, |branch| branch.reached), self.tick()];
        self.jobs.reload = Some(self.workers.start(move |reporter| {
            let (mut warnings, mut suspects) = (Vec::new(), Vec::new());
            let read = files.reload(&mut warnings);
            if let Some(root) = files.root().filter(|_| read.is_err()) {
                suspects = Scene::open_watching(root).1;
            }
            let outcome = read.and_then(|()| play_again(&files, outline, ticks, game, reporter));
            reporter.send(Reloaded { files, warnings, suspects, outcome });
        }));
        self.collect();
    }

    /// On an error, what was open stays.
    fn adopt(&mut self, Reloaded { files, warnings, suspects, outcome }: Reloaded) {
        self.notices.error = None;
        let Some((course, assets)) = self.notices.check(outcome) else {
            return self.document.watch.add([files.sources(), suspects].concat());
        };
        let (tick, paused) = (self.tick(), self.pace.paused);
        let selected = self.selected.map(|id| self.timeline.sim().world().label(id));
        self.document.watch.replace(files.sources());
        (self.document.files, self.document.warnings, self.hold) = (files, warnings, None);
        let recorded = self.timeline.replace(course);
        self.show_level(Arc::new(assets));
        self.go_to(Goal { tick, grows: false, culprit: None });
        self.pace.paused = paused;
        self.select(selected.and_then(|label| crate::probe::find(self.timeline.sim(), &label)));
        self.start_marks();
        self.start_verdict();
        if self.notices.check(recorded).is_some() {
            self.notices.tell(format!("Reloaded, and played to tick {}", self.tick()));
        }
    }

    /// Starts writing what has been played to a file of its own. That goes on to its end even if the window closes.
    pub(super) fn save_copy(&mut self) {
        let Some(mut branch) = self.timeline.course.branch().map(crate::timeline::Branch::fork) else {
            return self.notices.tell("Nothing has been played: take control first".into());
        };
        let path = self.document.spare_path("take");
        let started = Recording::start(&branch, &path, &self.timeline.options);
        let Some(recording) = self.notices.check(started) else { return };
        self.jobs.saves.push(Some(self.workers.start(move |reporter| {
            let span = [branch.start.tick(), branch.reached];
            reporter
                .send(recording.finish(&mut branch, |tick| _ = reporter.reached(tick, span)).map(|()| path));
        })));
    }
}

/// Plays to each of `ticks` in turn, in the files as they now are.
fn play_again(
    files: &Files,
    old: Outline,
    ticks: [u64; 2],
    game: &dyn Game,
    reporter: &Reporter<Reloaded>,
) -> Result<(Course, Assets)> {
    let mut course = files.restart(old.open(game)?, game)?;
    for tick in ticks {
        course.seek(tick, |at| reporter.reached(at, [0, ticks[0].max(ticks[1])]))?;
    }
    let assets = files.assets(course.sim().content());
    Ok((course, assets))
}

fn hand_over(ticks: impl Iterator<Item = (u64, Batch)>, span: [u64; 2], reporter: &Reporter<Batch>) {
    let mut batch = Batch::new();
    for (tick, mut events) in ticks.take_while(|(tick, _)| reporter.reached(*tick, span)) {
        batch.append(&mut events);
        if tick.is_multiple_of(BATCH) {
            reporter.send(std::mem::take(&mut batch));
        }
    }
    reporter.send(batch);
}
