//! Tests that span Tickwork's crates, and the part of the cross-platform check that runs on each target.

pub mod heist;
pub mod museum;
#[cfg(target_arch = "wasm32")]
mod wasm;

use tickwork::harness::{Replay, VerifyOptions, verify};
use tickwork::{Game, Plain};

/// The game of this name, among those that the repository has recordings of.
pub fn game(name: &str) -> Result<&'static dyn Game, String> {
    match name {
        "" => Ok(&Plain),
        "arena" => Ok(&tickwork_arena::Arena),
        "heist" => Ok(&heist::Heist),
        "museum" => Ok(&museum::Museum),
        other => Err(format!("there is no game called {other:?}")),
    }
}

/// Verifies a replay, and says how many ticks it has or what is wrong.
pub fn verify_bytes(bytes: Vec<u8>) -> Result<u64, String> {
    let replay = Replay::from_bytes(bytes).map_err(|error| error.to_string())?;
    let info = replay.info();
    let baked = replay.content().map_err(|error| error.to_string())?.hash();
    if baked != info.content_hash {
        return Err(format!(
            "its scene bakes to {baked:016x} here, and was recorded as {:016x}",
            info.content_hash
        ));
    }
    let report = verify(&replay, game(&info.game)?, &VerifyOptions::default());
    if report.ok() { Ok(report.ticks) } else { Err(report.to_string()) }
}
