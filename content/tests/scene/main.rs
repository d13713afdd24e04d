//! Scene files, input scripts and assets.

mod assets;
mod bodies;
mod cases;
mod characters;
mod effects;
mod errors;
mod game;
mod includes;
mod keys;
mod layers;
mod long;
mod patches;
mod prefabs;
mod ragdolls;
mod saved;
mod scripts;
mod vehicles;

use std::path::Path;

use tickwork_content::{Error, Found, Resources, Scene};
use tickwork_sim::scene::{ObjectDef, SceneDef};

/// A tetrahedron.
const ROCK: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// One triangle on the node `arm`, which the clip `wave` moves.
const PUPPET: &str = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"name":"arm","mesh":0}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
"animations":[{"name":"wave","samplers":[{"input":1,"output":0}],
  "channels":[{"sampler":0,"target":{"node":0,"path":"translation"}}]}],
"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,0]},
  {"bufferView":1,"componentType":5126,"count":3,"type":"SCALAR","min":[0],"max":[2]}],
"bufferViews":[{"buffer":0,"byteLength":36},{"buffer":0,"byteOffset":36,"byteLength":12}],
"buffers":[{"byteLength":48,"uri":"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAgD8AAABA"}]}"#;

/// Loads `level.toml` from among these files and a few assets, all in memory.
fn load_among(text: impl AsRef<[u8]>, others: &[(&str, &str)]) -> Result<Scene, Error> {
    let mut resources = Resources::new();
    let assets =
        [("rock.obj", ROCK), ("puppet.gltf", PUPPET), ("wall.png", "pixels"), ("ding.wav", "samples")];
    for (name, text) in assets.iter().chain(others) {
        resources.add_file(name, text.as_bytes().to_vec());
    }
    Scene::load(&Found::in_memory("level.toml", text.as_ref().to_vec()), &resources)
}

fn load(text: impl AsRef<[u8]>) -> Result<Scene, Error> {
    load_among(text, &[])
}

#[track_caller]
fn definition(text: impl AsRef<[u8]>) -> SceneDef {
    load(text).unwrap_or_else(|error| panic!("{error}")).content().scene().clone()
}

/// The only object of a scene with these keys.
#[track_caller]
fn object(keys: &str) -> ObjectDef {
    definition(format!("[[object]]\n{keys}")).objects.remove(0)
}

#[track_caller]
fn assert_says(error: impl std::fmt::Display, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}
