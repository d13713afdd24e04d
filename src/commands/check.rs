//! `check`: the self-check of determinism.

use serde_json::json;

use super::console::{say, say_json};
use super::exit::{Outcome, Status};
use super::input::Input;
use super::{Program, args, json};
use crate::{ErrorKind, harness};

pub(super) fn check(program: &Program, args: &args::Check) -> Outcome {
    let input = Input::open(program, &args.play.file, None)?;
    let (mut sim, mut feed) = input.start(program, args.play.inputs.as_deref())?;
    sim.set_threads(args.common.threads.pool());
    let mut unreadable = None;
    let ticks = 0..args.play.ticks.unwrap_or(feed.length);
    let frames = ticks.map_while(|_| feed.next().cloned().map_err(|error| unreadable = Some(error)).ok());
    let report = harness::check(&sim, &**input.game(program)?, frames);
    unreadable.map_or(Ok(()), Err)?;
    let fault = report.failure.as_ref().and_then(|failure| failure.fault.as_ref());
    if fault.is_some_and(|error| matches!(error.kind(), ErrorKind::BadInput(_))) {
        // That is no finding about the game, and only the sim of that tick can say which line is at fault.
        let (mut sim, mut feed) = input.start(program, args.play.inputs.as_deref())?;
        for _ in 0..args.play.ticks.unwrap_or(feed.length) {
            sim.step(feed.next()?).map_err(|error| feed.blame(&sim, &error))?;
        }
    }

    if args.common.json {
        let file = args.play.file.to_string_lossy();
        let mut json = json!({ "file": file, "ok": report.ok(), "ticks": report.ticks, "checksum": json::hex(report.checksum) });
        if let Some(failure) = &report.failure {
            json["mode"] = json!(failure.mode.to_string());
            if let Some(found) = &failure.divergence {
                json::extend(&mut json, json::divergence(found, ["straight", "now"]));
            }
            if let Some(error) = &failure.fault {
                json["error"] = json!(error.to_string());
            }
        }
        say_json(&json)?;
    } else {
        say(format_args!("{}: {report}", args.play.file.display()))?;
    }
    Ok(Status::of(report.ok()).max(input.wholeness()))
}
