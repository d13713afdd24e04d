//! Scenes that are made of several files.

use tickwork_content::Scene;
use tickwork_sim::scene::BodyDef;
use tickwork_sim::value::Value;

use crate::{ROCK, assert_says, load_among, write};

#[test]
fn a_scene_lies_over_what_it_includes_and_a_shared_file_counts_once() {
    let common =
        "[tuning]\na = 1\nb = 1\n[prefab.ball]\nshape.sphere = 1\nbody.mass = 5\n[[object]]\nname = 'sun'";
    let others = [
        ("common.toml", common),
        ("left.toml", "include = ['common.toml']\n[tuning]\nb = 2\nc = 2"),
        ("right.toml", "include = 'common.toml'\n[tuning]\nc = 3"),
    ];
    let text =
        "include = ['left.toml', 'right.toml']\n[prefab.ball]\nbody.damping = 1\n[[object]]\nprefab = 'ball'";
    let scene = load_among(text, &others).unwrap();
    let scene = scene.content().scene();
    let tuning = ["a", "b", "c"].map(|key| scene.tuning.as_ref().unwrap().get(key).cloned());
    assert_eq!(tuning, [1, 2, 3].map(|number| Some(Value::Int(number))));
    assert_eq!(scene.objects.len(), 2);
    assert_eq!(scene.objects[1].motion, BodyDef::default().mass(5.0).damping(1.0).into());
}

#[test]
fn paths_start_from_the_file_that_holds_them() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    write(at, "maps/one.toml", "include = ['../kit/rocks.toml']\n[[object]]\nprefab = 'rock'");
    write(
        at,
        "kit/rocks.toml",
        "world.resources = ['art']\n[prefab.rock]\nmodel = 'rock.obj'\ntexture = 'moss.png'",
    );
    write(at, "kit/rock.obj", ROCK);
    write(at, "kit/art/moss.png", "pixels");
    write(at, "maps/rock.obj", "not this one");
    let scene = Scene::open(at.join("maps/one.toml")).unwrap();
    assert_eq!(scene.content().scene().models[0].asset.path, "../kit/rock.obj");
    assert_eq!(scene.content().scene().textures[0].path, "../kit/art/moss.png");
    assert_eq!(scene.files().len(), 4);
}

#[test]
fn a_cycle_is_named_and_its_files_are_still_watched() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.toml", "include = ['sub/b.toml']");
    write(folder.path(), "sub/b.toml", "\ninclude = ['../a.toml']");
    let (scene, files) = Scene::open_watching(folder.path().join("a.toml"));
    assert_says(scene.unwrap_err(), &["b.toml:2:12", "cycle", "a.toml -> "]);
    assert_eq!(files.len(), 2);
}

#[test]
fn a_chain_stops_at_the_limit() {
    let files: Vec<_> =
        (0..300).map(|n| (format!("{n}.toml"), format!("include = '{}.toml'", n + 1))).collect();
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    assert_says(load_among("include = '0.toml'", &files).unwrap_err(), &["limit of 256"]);
}

#[test]
fn a_fault_is_shown_in_the_file_that_has_it() {
    let text = "include = ['kit.toml']\n[prefab.ball]\nbody.damping = 1";
    let error = |kit| load_among(text, &[("kit.toml", kit)]).unwrap_err();
    assert_says(
        error("[prefab.ball]\nshape.sphere = 1\nbody.mass = -5"),
        &["kit.toml:3:13", "body.mass = -5"],
    );
    assert_says(error("\n\nx = "), &["kit.toml:3:", "named at level.toml:1"]);
    assert_says(load_among(text, &[]).unwrap_err(), &["level.toml:1:12", "kit.toml", "not found"]);
}
