//! Verifies `replays/` in a build where Rapier has chosen parry's features.

use std::path::Path;

use rapier3d::prelude::{ColliderBuilder, ColliderSet};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut colliders = ColliderSet::new();
    colliders.insert(ColliderBuilder::ball(1.0));
    assert_eq!(colliders.len(), 1);

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays");
    for file in tickwork::harness::find_replays(&[folder])? {
        let verdict = tickwork_test_games::verify_bytes(std::fs::read(&file)?);
        verdict.map_err(|report| format!("{}: {report}", file.display()))?;
        println!("{} verifies", file.display());
    }
    Ok(())
}
