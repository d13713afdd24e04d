//! `soak`: generated cases against the laws of the physics.

mod case;
mod laws;
mod level;
mod round;
mod text;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use self::round::{CASES_A_ROUND, Soak, SoakFailure};
use super::console::{counted, say, say_json, shell_word};
use super::exit::{Failure, Outcome, Status};
use super::{Program, args};
use crate::harness::{OutputFile, OutputKind, side_by_side};

/// Rounds for each thread between two looks at the clock.
const ROUNDS_AT_A_TIME: u64 = 16;
/// Seconds, when neither a time nor a number of cases is given.
const USUAL_TIME: u64 = 60;

pub(super) fn soak(program: &Program, args: &args::Soak) -> Outcome {
    let clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
    let (seed, threads) = (args.seed.unwrap_or_else(clock), args.common.threads.count().max(1));
    let (soak, start) = (Soak::new(seed, &args.levels)?, Instant::now());
    let time = args.seconds.or(args.cases.is_none().then_some(USUAL_TIME)).map(Duration::from_secs);
    let (mut next, mut cases, mut failure) = (0, 0, None);
    let is_enough = |cases: u64| args.cases.is_some_and(|enough| cases >= enough);
    while failure.is_none() && !is_enough(cases) && time.is_none_or(|time| start.elapsed() < time) {
        let needed = args.cases.map_or(u64::MAX, |enough| (enough - cases).div_ceil(CASES_A_ROUND));
        let count = needed.min(ROUNDS_AT_A_TIME * threads as u64);
        let rounds = side_by_side(count as usize, threads, |at| soak.round(next + at as u64));
        next += count;
        for round in rounds {
            let round = round?;
            if failure.is_none() && !is_enough(cases) {
                (cases, failure) = (cases + round.cases, round.failures.into_iter().next());
            }
        }
    }
    let mut json = json!({ "ok": failure.is_none(), "seed": seed, "cases": cases });
    let Some(failure) = failure else {
        let text = format!("seed {seed}: every law held in {}", counted(cases, "case"));
        return if args.common.json { say_json(&json) } else { say(text) }.map(|()| Status::Fine);
    };
    let folder = OutputFile::unused(|number| PathBuf::from(format!("soak-failure-{number}")));
    let scene = folder.join("case.toml");
    if args.common.json {
        (json["law"], json["tick"]) = (json!(failure.law), json!(failure.tick));
        (json["message"], json["scene"]) = (json!(failure.message), json!(scene.to_string_lossy()));
        say_json(&json)?;
    } else {
        failure.scene.lines().try_for_each(say)?;
        say(format_args!("\n# Seed {seed}, round {}: {}", failure.round, failure.message))?;
        say(format_args!("# Watch it:  {} view {}", program.name, shell_word(&scene)))?;
    }
    write(&failure, &folder, &scene).map_err(|error| Failure::writing(&folder, error))?;
    Ok(Status::Failed)
}

fn write(failure: &SoakFailure, folder: &Path, scene: &Path) -> std::io::Result<()> {
    std::fs::create_dir(folder)?;
    let meshes = failure.meshes.iter().map(|(name, text)| (folder.join(name), text));
    meshes
        .chain([(scene.to_owned(), &failure.scene)])
        .try_for_each(|(path, text)| OutputFile::write_whole(&path, OutputKind::Unnamed, text.as_bytes()))
}
