//! Times navigation. Name model files to measure those levels; the default is those of `../shared/models/levels`.

#![allow(clippy::disallowed_methods, reason = "timings and the peers' meshes never reach a state")]

mod crowd;
mod level;
mod paths;
mod peers;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut levels: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if levels.is_empty() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/models/levels");
        levels.extend(["dungeon.obj", "nav_test.obj", "zdm2.glb"].map(|name| folder.join(name)));
    }
    println!(
        "| Level | Baking | Polygons | Tickwork, µs | Detour | Detour on Recast's mesh | polyanya | Against the fastest | Over the shortest | Detour's |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|---:|---:|---:|");
    let too_long = levels.iter().filter(|level| !paths::measure(level)).count();
    if crowd::measure() && too_long == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
