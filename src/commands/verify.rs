//! `verify`: plays replays again, side by side, and reports each.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::console::{counted, remark, say, say_json};
use super::exit::{Failure, Outcome, Status};
use super::input::open_scene;
use super::{Program, args, json, outputs};
use crate::harness::{
    self, FieldChange, FileError, FileErrorKind, OutputFile, OutputKind, Replay, Report, TestCase, Tolerance,
    VerifyOptions,
};

/// A report as it is printed, which can go from one machine to another.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Verdict {
    case: TestCase,
    json: serde_json::Value,
}

impl From<&Report> for Verdict {
    fn from(report: &Report) -> Self {
        Self { case: report.into(), json: to_json(report) }
    }
}

pub(super) fn verify(program: &Program, args: &args::Verify) -> Outcome {
    let all = harness::find_replays(&args.paths)?;
    let mut read = all.clone();
    let mut options = strictness(args);
    let scene = args.scene.as_ref().map(|path| open_scene(program, path, None)).transpose()?;
    if let Some((path, scene)) = args.scene.as_ref().zip(scene.as_ref()) {
        if let Some(name) = &scene.content().scene().game {
            // Here a fault in the scene gets its line, and is reported once.
            scene.start(&**program.game_called(Some(name), path)?)?;
        }
        read.extend_from_slice(scene.files());
        options = options.scene(scene.content().clone()).levels(scene.levels()).asset_base(scene.folder());
        options = options.scene_file(path).named_alone(all == args.paths && all.len() == 1);
    }
    outputs::clear(outputs::named(&args.junit, OutputKind::Junit), read.iter().map(PathBuf::as_path))?;
    let files = match args.shard {
        Some(shard) => shard.select(all),
        None => all,
    };
    if files.len() == 1 {
        options = options.threads(args.common.threads.pool());
    }

    let bar = progress_bar(files.len());
    let remote = match &program.remote {
        Some(remote) => remote.verify(args, &files, scene.as_ref(), || bar.inc(1))?,
        None => vec![None; files.len()],
    };
    let left: Vec<_> = files.into_iter().zip(&remote).filter(|it| it.1.is_none()).map(|it| it.0).collect();
    let here = verify_each(program, &left, &options, args.bless, args.common.threads.count(), || bar.inc(1));
    bar.finish_and_clear();
    let mut here = here.iter().map(Verdict::from);
    conclude(args, remote.into_iter().filter_map(|verdict| verdict.or_else(|| here.next())).collect())
}

pub(super) fn strictness(args: &args::Verify) -> VerifyOptions {
    let mut tolerance = Tolerance::default();
    tolerance.distance = args.tolerance.unwrap_or(tolerance.distance);
    if args.outcome { VerifyOptions::default().outcome(tolerance) } else { VerifyOptions::default() }
}

pub(super) fn verify_each(
    program: &Program,
    files: &[PathBuf],
    options: &VerifyOptions,
    bless: bool,
    jobs: usize,
    progress: impl Fn() + Sync,
) -> Vec<Report> {
    harness::verify_files(files, jobs, |path| verify_file(program, path, options, bless), |_| progress())
}

fn conclude(args: &args::Verify, verdicts: Vec<Verdict>) -> Outcome {
    let (cases, json): (Vec<_>, Vec<_>) = verdicts.into_iter().map(|it| (it.case, it.json)).unzip();
    let junit = args.junit.as_deref().map_or(Ok(()), |path| {
        OutputFile::write_whole(path, OutputKind::Junit, harness::junit_of(&cases).as_bytes())
            .map_err(|error| Failure::writing(path, error))
    });
    let status = |case: &TestCase| match case.exit_code {
        0 => Status::Fine,
        1 => Status::Failed,
        _ => Status::Unusable,
    };
    let (unusable, played): (Vec<_>, Vec<_>) =
        cases.iter().partition(|case| status(case) == Status::Unusable);
    unusable.into_iter().for_each(|case| remark("error", &case.text));
    if args.common.json {
        say_json(&json)?;
    } else {
        played.into_iter().try_for_each(|case| say(&case.text))?;
        if cases.len() != 1 {
            let passed = cases.iter().filter(|case| status(case) == Status::Fine).count();
            let (all, failed) = (counted(cases.len(), "replay"), cases.len() - passed);
            say(format_args!("{all}: {passed} passed, {failed} failed"))?;
        }
    }
    junit?;
    Ok(cases.iter().map(status).max().unwrap_or_default())
}

/// It shows only on a terminal.
fn progress_bar(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} replays, {eta} left");
    ProgressBar::new(files as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

fn verify_file(program: &Program, path: &Path, options: &VerifyOptions, bless: bool) -> Report {
    let attempt = || {
        let replay = Replay::open(path)?;
        let game = program.find_game(&replay.info().game).map_err(FileErrorKind::Refused)?;
        if !bless {
            return Ok(harness::verify(&replay, &**game, options));
        }
        drop(replay);
        Ok(harness::bless(path, &**game, options))
    };
    attempt().unwrap_or_else(|error: FileError| Report::unusable(path, error))
}

fn to_json(report: &Report) -> serde_json::Value {
    let file = report.file.as_deref().map(Path::to_string_lossy);
    let mut json = json!({ "file": file, "ok": report.ok(), "ticks": report.ticks });
    if let Some(found) = &report.divergence {
        json::extend(&mut json, json::divergence(found, ["recorded", "now"]));
    }
    let extras = [
        ("error", report.error.as_ref().map(|error| json!(error.to_string()))),
        ("fault", report.fault.as_ref().map(|fault| json!(fault.to_string()))),
        ("cut_off", report.cut_off.map(|tick| json!(tick))),
        ("outcome", report.outcome.as_ref().map(outcome_json)),
        (
            "scene",
            (!report.scene_changes.is_empty())
                .then(|| report.scene_changes.iter().map(change_json).collect()),
        ),
        ("notices", (!report.notices.is_empty()).then(|| json!(report.notices))),
        ("blessed", report.blessed.then_some(json!(true))),
    ];
    json::extend(
        &mut json,
        extras.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    );
    json
}

fn outcome_json(outcome: &harness::Outcome) -> serde_json::Value {
    json!({
        "events_moved": outcome.moved,
        "largest_shift": outcome.largest_shift,
        "events_missing": outcome.missing,
        "events_extra": outcome.extra,
        "positions_at": outcome.positions_at,
        "distance": json::number(outcome.distance),
        "farthest": outcome.farthest,
        "objects_unmatched": outcome.unmatched,
        "changed": outcome.changed.as_ref().map(dated),
        "drift": json::number(outcome.drift),
        "drifted": outcome.drifted.as_ref().map(dated),
    })
}

fn dated((tick, change): &(u64, FieldChange)) -> serde_json::Value {
    let mut json = change_json(change);
    (json["tick"], json["component"]) = (json!(tick), json!(change.component));
    json
}

fn change_json(change: &FieldChange) -> serde_json::Value {
    let [recorded, now] = [&change.left, &change.right].map(|side| side.as_ref().map(json::value));
    json!({ "object": change.object, "field": change.field, "recorded": recorded, "now": now })
}
