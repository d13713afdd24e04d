//! `demo`: the whole pipeline on the built-in scene, with nothing to prepare.

use super::console::{say, say_json, shell_word};
use super::exit::{self, Outcome, Status};
use super::input::{Feed, Input, Stored};
use super::run::Run;
use super::{Program, args, outputs};
use crate::content::InputScript;
use crate::harness::{self, OutputFile, OutputKind, RecordOptions, Replay, VerifyOptions};

pub(super) fn demo(program: &Program, args: &args::Demo) -> Outcome {
    let name = program.built_in.as_deref().unwrap_or_default();
    let input = Input { path: name.into(), stored: Stored::Scene(program.built_in_scene()?) };
    let (mut sim, mut feed) = input.start(program, None)?;
    if let Some(script) = &program.demo_inputs {
        feed = Feed::script(InputScript::load(&program.built_in_file(script)?, sim.input_names())?, &sim);
    }
    let threads = args.common.threads.pool();
    sim.set_threads(threads.clone());
    let scratch = |number: u32| {
        let run = u64::from(std::process::id()) + u64::from(number - 1);
        std::env::temp_dir().join(format!("{}-demo-{run}.replay", program.name))
    };
    let path = args.record.clone().unwrap_or_else(|| OutputFile::unused(scratch));
    outputs::clear([(&*path, OutputKind::Replay)], [])?;

    exit::catch_signals();
    let mut run = Run::default();
    run.record(&path, &sim, RecordOptions::default());
    run.play(&mut sim, &mut feed, args.ticks);
    if run.status != Status::Fine {
        return Ok(run.status);
    }
    let replay = Replay::open(&path)?;
    let report =
        harness::verify(&replay, &**input.game(program)?, &VerifyOptions::default().threads(threads));

    if args.common.json {
        let mut json = run.json(&sim);
        (json["replay"], json["ok"]) = (path.to_string_lossy().into(), report.ok().into());
        say_json(&json)?;
    } else {
        let (program, file, middle) = (&program.name, shell_word(&path), sim.tick() / 2);
        say(format_args!("playing   {name}\n{}", run.summary(&sim)))?;
        say(format_args!("recorded  {} kB\nverified  {report}", replay.info().bytes.total.div_ceil(1000)))?;
        say(format_args!("\nWatch it:  {program} view {file}"))?;
        say(format_args!("Draw it:   {program} render {file} --tick {middle} --out demo.png"))?;
        say(format_args!("Play it:   {program} view"))?;
    }
    Ok(Status::of(report.ok()))
}
