//! What the cross-platform check runs on every native target. The recordings were made on x86-64.

use std::path::{Path, PathBuf};

use tickwork::content::Scene;
use tickwork::harness::{Replay, find_replays};
use tickwork_test_games::{heist, verify_bytes};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn every_recording_verifies() {
    let files = find_replays(&[root().join("replays"), heist::folder()]).unwrap();
    let verdicts = files.iter().map(|file| (file, verify_bytes(std::fs::read(file).unwrap())));
    let failures: Vec<_> = verdicts
        .filter_map(|(file, verdict)| Some(format!("{}: {}", file.display(), verdict.err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// This also keeps a scene from changing without its recording.
#[test]
fn every_scene_bakes_to_the_hash_of_its_recording() {
    let files = std::fs::read_dir(root().join("scenes")).unwrap().map(|entry| entry.unwrap().path());
    let scenes: Vec<_> = files
        .filter(|file| {
            file.to_string_lossy().ends_with(".toml") && !file.to_string_lossy().ends_with(".inputs.toml")
        })
        .collect();
    assert!(scenes.len() >= 5, "{scenes:?}");
    for scene in scenes {
        let replay =
            Replay::open(root().join("replays").join(scene.file_name().unwrap()).with_extension("replay"))
                .unwrap();
        assert_eq!(
            Scene::open(&scene).unwrap().content().hash(),
            replay.info().content_hash,
            "{}",
            scene.display()
        );
    }
}
