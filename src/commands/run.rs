//! `run`: steps a sim through the null renderer, writing what was asked for along the way.
//!
//! Whatever ends the run (its last tick, a signal, a closed pipe, a fault in the game), every file is finished.
//! An output that fails is reported and dropped, and the run goes on.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::json;

use super::console::{counted, remark, say, say_json};
use super::exit::{self, Failure, Outcome, Status};
use super::input::{Feed, Input, Stored};
use super::migrate::{self, Today};
use super::trace::Trace;
use super::{Program, args, json, outputs};
use crate::harness::{
    Guide, OutputFile, OutputKind, RecordOptions, Recorder, Replay, VerifyOptions, verify, write_save,
};
use crate::render_null::NullRenderer;
use crate::{Game, Sim};

pub(super) fn run(program: &Program, args: &args::Run) -> Outcome {
    let input = Input::open(program, &args.play.file, args.seed)?;
    let today = args.scene.as_deref().map(|path| Today::open(program, &input, path)).transpose()?;
    let (mut sim, mut feed, guide) = start(program, &input, args)?;
    let migration = today.as_ref().map(|today| today.take_in(&mut sim)).transpose()?;
    let follows = guide.is_some();
    sim.set_threads(args.common.threads.pool());
    if args.common.json {
        sim.set_clock(Some(clock));
    }
    let to_terminal = args.trace.as_deref().is_some_and(outputs::is_standard_output);
    let recording = if args.rotate.is_some() { OutputKind::RotatedReplay } else { OutputKind::Replay };
    let files = [
        outputs::named(&args.record, recording),
        outputs::named(&args.save, OutputKind::Save),
        outputs::named(&args.trace, OutputKind::Trace),
    ];
    let read = input.files().into_iter().chain(today.iter().flat_map(|today| today.input.files()));
    outputs::clear(files.into_iter().flatten(), read.chain(args.play.inputs.as_deref()))?;

    exit::catch_signals();
    let options = today.as_ref().map_or_else(|| input.record_options(args.seed), Today::record_options);
    let options = args.content_store.iter().fold(options, RecordOptions::content_store);
    let mut run =
        Run { trace: args.trace.as_deref().map(Trace::create).transpose()?, guide, ..Run::default() };
    if let Some(path) = &args.record {
        run.record(
            path,
            &sim,
            args.rotate.into_iter().fold(options.clone().full(args.full), RecordOptions::rotate_every),
        );
    }
    let played = run.play(&mut sim, &mut feed, args.play.ticks);
    if let (Some(path), true) = (&args.save, played) {
        run.note(write_save(path, &sim, options).map_err(Failure::from));
    }

    if args.common.json {
        let mut json = run.json(&sim);
        json["stage_seconds"] = stage_seconds(&sim).into();
        migration.iter().for_each(|migration| json::extend(&mut json, migrate::json(migration)));
        say_json(&json)?;
    } else if !to_terminal {
        say(run.summary(&sim))?;
    }
    if args.play.inputs.is_none() && !follows && today.is_none() {
        compare_with_recording(&input, &sim);
    }
    Ok(run.status.max(input.wholeness()))
}

fn clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

fn stage_seconds(sim: &Sim) -> serde_json::Map<String, serde_json::Value> {
    sim.stage_times().iter().map(|&(stage, time)| (stage.to_owned(), json!(time.as_secs_f64()))).collect()
}

/// The sim, its inputs and, for a replay of other rules, what keeps it on the recorded course.
fn start(program: &Program, input: &Input, args: &args::Run) -> Result<(Sim, Feed, Option<Guide>), Failure> {
    let (game, script) = (&**input.game(program)?, args.play.inputs.as_deref());
    let astray = |replay: &&Replay| args.record.is_none() || !is_reproduced(replay, game);
    let followed = input.of_other_rules(game).filter(|_| script.is_none() && !args.resimulate).filter(astray);
    let Some(replay) = followed else {
        return input.start(program, script).map(|(sim, feed)| (sim, feed, None));
    };
    if args.record.is_some() {
        return Err(Failure::unusable(format_args!(
            "{}: it was made under other rules, and today's cannot record the same match; with --resimulate they \
             record what its inputs do now",
            input.path.display()
        )));
    }
    input.note_following();
    let (sim, guide) = Guide::start(replay, game)?;
    let feed = Feed::recorded(replay, &sim);
    Ok((sim, feed, Some(guide)))
}

fn is_reproduced(replay: &Replay, game: &dyn Game) -> bool {
    let report = verify(replay, game, &VerifyOptions::default());
    report.error.is_none() && report.divergence.is_none()
}

fn compare_with_recording(input: &Input, sim: &Sim) {
    let Stored::Recording(replay) = &input.stored else { return };
    let info = replay.info();
    if sim.tick() == info.last_tick && info.checksum.is_some_and(|recorded| recorded != sim.checksum()) {
        remark(
            "warning",
            "the run ends on another checksum than the recording; `verify` says whether and where they part",
        );
    }
}

/// A run's outputs, and what it has come to.
#[derive(Default)]
pub(super) struct Run<'a> {
    recorder: Option<Recorder<OutputFile>>,
    trace: Option<Trace<'a>>,
    guide: Option<Guide>,
    renderer: NullRenderer,
    ticks: u64,
    stepping: Duration,
    events: BTreeMap<&'static str, u64>,
    pub status: Status,
}

impl Run<'_> {
    pub fn record(&mut self, path: &Path, sim: &Sim, options: RecordOptions) {
        let created = Recorder::create(path, sim, options).map(|recorder| self.recorder = Some(recorder));
        self.note(created.map_err(Failure::from));
    }

    /// Steps `ticks` times, or to the end of the inputs, and finishes the files. False if a step failed, so
    /// that the sim holds no state worth keeping.
    pub fn play(&mut self, sim: &mut Sim, feed: &mut Feed, ticks: Option<u64>) -> bool {
        let played = self.steps(sim, feed, ticks.unwrap_or(feed.length));
        let whole = played.is_ok();
        self.note(played);
        if let Some(trace) = self.trace.take() {
            self.note(trace.finish());
        }
        if let Some(recorder) = self.recorder.take() {
            self.note(recorder.finish(sim).map(drop).map_err(Failure::from));
        }
        whole
    }

    fn steps(&mut self, sim: &mut Sim, feed: &mut Feed, ticks: u64) -> Result<(), Failure> {
        let mut snapshot = sim.snapshot();
        loop {
            let wanted = self.write_trace(sim);
            self.renderer.check(&snapshot).map_err(Failure::failed)?;
            if self.ticks == ticks || !wanted {
                return Ok(());
            } else if exit::interrupted() {
                remark("interrupted", format_args!("stopping at tick {}", sim.tick()));
                self.status = Status::Interrupted;
                return Ok(());
            }
            self.step(sim, feed)?;
            sim.snapshot_into(&mut snapshot);
        }
    }

    fn step(&mut self, sim: &mut Sim, feed: &mut Feed) -> Result<(), Failure> {
        let frame = feed.next()?;
        if let Some(recorder) = &mut self.recorder {
            recorder.input(frame);
        }
        let started = Instant::now();
        let stepped = sim.step(frame);
        self.stepping += started.elapsed();
        if let Some(recorder) = &mut self.recorder {
            recorder.result(sim, &stepped);
            if let Some(error) = recorder.take_error() {
                self.recorder = None;
                self.note(Err(Failure::unusable(format_args!("{error}; the run goes on, unrecorded"))));
            }
        }
        stepped.map_err(|error| feed.blame(sim, &error))?;
        self.guide.iter_mut().try_for_each(|guide| guide.correct(sim))?;
        self.ticks += 1;
        sim.events().iter().for_each(|event| *self.events.entry(event.kind.name()).or_default() += 1);
        Ok(())
    }

    /// False once the trace's reader has gone.
    fn write_trace(&mut self, sim: &Sim) -> bool {
        self.trace.as_mut().map_or(Ok(true), |trace| trace.write(sim)).unwrap_or_else(|failure| {
            self.trace = None;
            self.note(Err(failure));
            true
        })
    }

    fn note(&mut self, result: Result<(), Failure>) {
        self.status = self.status.max(result.map_or_else(Failure::report, |()| Status::Fine));
    }

    pub fn json(&self, sim: &Sim) -> serde_json::Value {
        json!({
            "ticks": self.ticks,
            "objects": sim.world().object_count(),
            "checksum": json::hex(sim.checksum()),
            "step_seconds": self.stepping.as_secs_f64(),
            "events": self.events,
            "last_tick": sim.tick(),
            "ok": self.status == Status::Fine,
        })
    }

    pub fn summary(&self, sim: &Sim) -> String {
        let seconds = self.ticks as f64 / f64::from(sim.content().settings().tick_rate);
        let (ticks, objects) = (counted(self.ticks, "tick"), counted(sim.world().object_count(), "object"));
        let each = self.stepping.as_secs_f64() * 1e3 / self.ticks.max(1) as f64;
        let events: Vec<_> = self.events.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let events = if events.is_empty() { "none".to_owned() } else { events.join(", ") };
        let (tick, checksum) = (sim.tick(), json::hex(sim.checksum()));
        format!(
            "ran       {ticks} ({seconds:.1} s) with {objects}, {each:.3} ms a step\nevents    {events}\nchecksum  {checksum} at tick {tick}"
        )
    }
}
