//! `fuzz`: generated inputs against the invariants.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{counted, say, say_json, shell_word};
use super::exit::{Failure, Outcome, Status};
use super::input::Input;
use super::{Program, args, outputs};
use crate::content::InputScript;
use crate::harness::{self, FuzzOptions, OutputFile, OutputKind};

pub(super) fn fuzz(program: &Program, args: &args::Fuzz) -> Outcome {
    let input = Input::open(program, &args.scene, None)?;
    let (sim, _) = input.start(program, None)?;
    let replay = args.out.clone().unwrap_or_else(|| unused_name(&args.scene));
    outputs::clear([(&*replay, OutputKind::Replay)], input.files())?;

    let options = options(args).jobs(args.common.threads.count());
    let quiet = Quiet::begin();
    let passed = program.remote.as_ref().map_or(Ok(0), |remote| remote.fuzz(args, &sim, &options))?;
    let report = harness::fuzz(&sim, &options.passed(passed));
    let mut json = json!({ "ok": report.failure.is_none(), "runs": report.runs, "ticks": report.ticks, "seed": args.seed });
    let Some(failure) = &report.failure else {
        let (runs, ticks) = (counted(report.runs, "run"), counted(report.ticks, "tick"));
        let text = format!("{}: every invariant held for {runs} of {ticks}", args.scene.display());
        return if args.common.json { say_json(&json) } else { say(text) }.map(|()| Status::Fine);
    };

    let inputs = InputScript::from_frames(sim.tick(), &failure.frames);
    let recorded = failure.record(&replay, &sim, input.record_options(None));
    drop(quiet);
    let script = OutputFile::unused(|number| match number {
        1 => replay.with_extension("inputs.toml"),
        _ => replay.with_extension(format!("{number}.inputs.toml")),
    });
    let written =
        OutputFile::write_whole(&script, OutputKind::Unnamed, inputs.to_toml(sim.input_names()).as_bytes());
    if args.common.json {
        (json["run"], json["tick"]) = (json!(failure.run), json!(failure.tick));
        (json["invariant"], json["message"]) = (json!(failure.invariant), json!(failure.message));
        (json["replay"], json["inputs"]) = (json!(replay.to_string_lossy()), json!(script.to_string_lossy()));
        json["entries"] = json!(inputs.entries());
        say_json(&json)?;
    } else {
        let (scene, entries) = (args.scene.display(), inputs.entries());
        say(format_args!(
            "{scene}: run {} of seed {} breaks {:?}",
            failure.run, args.seed, failure.invariant
        ))?;
        say(format_args!("  tick {}: {}", failure.tick, failure.message))?;
        say(format_args!("  shrunk to {}; input entries: {entries}", counted(failure.frames.len(), "tick")))?;
        say(format_args!("Watch it:  {} view {}", program.name, shell_word(&replay)))?;
        say(format_args!(
            "Edit it:   {} run {} --inputs {}",
            program.name,
            shell_word(&args.scene),
            shell_word(&script)
        ))?;
    }
    recorded?;
    written.map_err(|error| Failure::writing(&script, error))?;
    Ok(Status::Failed)
}

pub(super) fn options(args: &args::Fuzz) -> FuzzOptions {
    let options = FuzzOptions::default().runs(args.runs).seed(args.seed);
    args.players
        .into_iter()
        .fold(args.ticks.into_iter().fold(options, FuzzOptions::ticks), FuzzOptions::players)
}

/// In the working folder, and never an earlier failure's.
fn unused_name(scene: &Path) -> PathBuf {
    let stem = scene.file_stem().unwrap_or_default().display();
    OutputFile::unused(|number| match number {
        1 => PathBuf::from(format!("{stem}-failure.replay")),
        _ => PathBuf::from(format!("{stem}-failure-{number}.replay")),
    })
}

type Hook = Box<dyn Fn(&std::panic::PanicHookInfo<'_>) + Send + Sync>;

/// While it lives, only the first panic is printed: shrinking one repeats it hundreds of times.
struct Quiet(std::sync::Arc<Hook>);

impl Quiet {
    fn begin() -> Self {
        let loud = std::sync::Arc::new(std::panic::take_hook());
        let (hook, first) = (loud.clone(), std::sync::Once::new());
        std::panic::set_hook(Box::new(move |panic| first.call_once(|| hook(panic))));
        Self(loud)
    }
}

impl Drop for Quiet {
    fn drop(&mut self) {
        let loud = self.0.clone();
        if !std::thread::panicking() {
            std::panic::set_hook(Box::new(move |panic| loud(panic)));
        }
    }
}
