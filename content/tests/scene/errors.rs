//! Bad scenes get the file, the line and the cause.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tickwork_content::Scene;

use crate::{assert_says, load, load_among};

#[track_caller]
fn refuses(keys: &str, parts: &[&str]) {
    assert_says(load(format!("[[object]]\n{keys}")).unwrap_err(), parts);
}

#[test]
fn an_error_shows_its_line() {
    let error = load("[[object]]\nname = 'a'\npostion = [0, 0, 0]\n").unwrap_err();
    let expected = "level.toml:3:1: unknown key `postion`; did you mean `position`?\n  | postion = [0, 0, 0]\n  | ^^^^^^^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn unknown_words_suggest_the_nearest() {
    refuses("colour = [1, 1, 1]", &["`color`"]);
    refuses("body = { mas = 1 }", &[":2:10", "`body`", "`mass`"]);
    refuses("character = { playr = 0 }", &["`player`"]);
    refuses("shape = { capsule = { radus = 1, height = 3 } }", &["`radius`?"]);
    refuses("light = { kind = 'pont' }", &["`point`"]);
    refuses("prefab = 'crat'\n[prefab.crate]", &[":2:10", "`crate`"]);
    refuses("body = { zzz = 1 }", &["the known ones are `mass`"]);
    assert_says(load("[[objects]]").unwrap_err(), &["`object`"]);
    assert_says(load("[world]\ntickrate = 1").unwrap_err(), &[":2:1", "`tick_rate`"]);
    assert_says(load("[prefab.unused]\nghots = true").unwrap_err(), &["`ghost`"]);
}

#[test]
fn values_of_the_wrong_form() {
    refuses("position = [nan, 0, 0]", &[":2:13", "position", "finite"]);
    refuses("position = [1e999, 0, 0]", &["finite"]);
    refuses("position = [1e39, 0, 0]", &["3e38"]);
    refuses("position = [1, 2]", &["three numbers", "a list of 2"]);
    refuses("body = { mass = '3' }", &["`body.mass`", "leave the quotes out"]);
    refuses("character = { player = 64 }", &["from 0 to 63"]);
    refuses("shape = { box = [1, 1, 1], sphere = 1 }", &["`sphere` can't go with `box`"]);
    refuses("mover = {}\nbody = {}", &[":3:1", "one way of moving"]);
    refuses("spawner = {}", &["`item` is missing"]);
    refuses("pool = 3", &["prefab"]);
    refuses("pool = 3\nprefab = 'a'\n[prefab.a]", &["can have a pool"]);
    assert_says(load("[object]").unwrap_err(), &["[[object]]"]);
    assert_says(load("[prefab]\nshape = 1").unwrap_err(), &["[prefab.NAME]"]);
    assert_says(load("format = 2\nfuture = 1").unwrap_err(), &["format 1, not 2"]);
    assert_says(load("[[input]]").unwrap_err(), &["input script"]);
    assert_says(load(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe\x81\x82").unwrap_err(), &["level.toml"]);
}

#[test]
fn errors_from_baking_find_their_lines() {
    refuses("name = 'a'\nshape = { box = [1, -1, 1] }", &["level.toml:3:", "\"a\"", "box = [1, -1, 1]"]);
    refuses("position = [0, 20000, 0]", &[":2:12"]);
    refuses("name = 'a'\nparent = 'b'\n[[object]]\nname = 'b'\nparent = 'a'", &["cycle", "| parent = "]);
    refuses("name = 'a'\n[[object]]\nname = 'a'", &[":4:8"]);
    refuses("[[object.children]]\n[[object.children]]\nshape.sphere = -1", &[":4:"]);
    refuses("model = 'puppet.gltf'\nanimation.play = 'wove'", &[":3:18", "wave"]);
    assert_says(load("[world]\ntick_rate = 0").unwrap_err(), &[":2:13", "1000"]);
    // The prefab is fine alone; only the object makes its key a fault.
    let text = "[prefab.a]\nshape.mesh = 'rock.obj'\n\n[[object]]\nprefab = 'a'\nbody = {}";
    assert_says(load(text).unwrap_err(), &["object number 1", "hull"]);
}

#[test]
fn missing_and_damaged_files() {
    refuses("sound = { play = 'ding.wav', pitch = 0 }", &[":2:38", "sound.pitch"]);
    refuses("spawner = { item = 'a', collected_by = ['bodies'] }", &[":2:41", "body"]);
    refuses("model = 'gone.glb'", &[":2:9", "gone.glb", "not found"]);
    refuses("spawner = { item = 'a', sound = 'bel' }\n[sounds]\nbell = 'ding.wav'", &["`bell`"]);
    assert_says(Scene::open("no/such.toml").unwrap_err(), &["no/such.toml", "no such file"]);
    let error =
        load_among("[[object]]\nmodel = 'bad.obj'", &[("bad.obj", "v 0 0 0\nf 1 2 3\n")]).unwrap_err();
    assert_says(error, &["bad.obj:2:"]);

    let scene = load("[[object]]\ntexture = 'gone.png'\n[[object]]\ntexture = 'gone.png'").unwrap();
    assert_eq!(scene.warnings().len(), 1);
    assert_says(&scene.warnings()[0], &["level.toml:2:11", "gone.png"]);
}

#[test]
fn deep_brackets_are_refused() {
    assert!(load(format!("[tuning]\na = {}", "[".repeat(100_000))).is_err());
    assert!(load(format!("[tuning{}]", ".a".repeat(100_000))).is_err());
    let keys = ["a"; 70].join(".");
    let nested = format!("[tuning]\na = {}1{}", format!("{{ {keys} = ").repeat(10), " }".repeat(10));
    assert_says(load(nested).unwrap_err(), &["limit of 256"]);
}

const RICH: &str = "format = 1\n[world]\nseed = 3\n[sounds]\nbell = 'ding.wav'
[prefab.a]\nshape = { hull = 'rock.obj' }\nbody = { mass = 2, lock_rotation = ['x'] }\nchildren = [{ name = \"é\" }]
[[object]]\nname = 'one'\nprefab = 'a'\nposition = [1, 2.5, -3]\ncolor = [1, 0, 0, 1]
[[object]]\nparent = 'one'\nspawner = { item = 'a', sound = 'bell' }\ncomponents.door = { to = [1, 2] }";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1500, ..Config::default() })]

    #[test]
    fn no_edit_panics_and_every_error_names_a_file(
        edits in prop::collection::vec((0..RICH.len(), 0..4_usize, r#"[-0-9a.,=\[\]{}"'\\\n “]{0,2}"#), 1..4),
    ) {
        let mut text = RICH.as_bytes().to_vec();
        for (at, removed, inserted) in edits {
            text.splice(at.min(text.len())..(at + removed).min(text.len()), inserted.bytes());
        }
        if let Err(error) = load(text) {
            prop_assert!(error.to_string().starts_with("level.toml"), "{error}");
        }
    }
}
