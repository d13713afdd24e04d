//! `diff`: the first difference between two replays or two saves.

use serde_json::json;

use super::console::{say, say_json};
use super::exit::{Outcome, Status};
use super::{Program, args, json};
use crate::harness::{self, Replay};

pub(super) fn diff(program: &Program, args: &args::Diff) -> Outcome {
    let (a, b) = (Replay::open(&args.a)?, Replay::open(&args.b)?);
    // The files of any game can be compared; with its rules at hand, at the very tick.
    let game = program.game_called(Some(&a.info().game), &args.a).ok();
    let diff = harness::diff(&a, &b, game.map(|game| &**game))?;
    let whole = !a.info().cut_off && !b.info().cut_off;
    if args.common.json {
        let part = |found: &Option<_>| found.as_ref().map(|found| json::divergence(found, ["a", "b"]));
        let mut report =
            json!({ "same": diff.same(), "differences": diff.differences, "notices": diff.notices });
        json::extend(&mut report, part(&diff.state).or_else(|| part(&diff.input)).unwrap_or_default());
        (report["input"], report["state"]) = (json!(part(&diff.input)), json!(part(&diff.state)));
        say_json(&report)?;
    } else {
        say(&diff)?;
    }
    Ok(Status::of(diff.same() && whole))
}
