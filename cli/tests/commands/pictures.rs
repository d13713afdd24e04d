//! `render`, and what it and `view` say where they are not built in.

use crate::Desk;

#[cfg(not(feature = "viewer"))]
#[test]
fn a_headless_build_names_the_feature_that_it_lacks() {
    Desk::new().run("view level.toml").exits(2).says(&["`viewer` feature"]);
}

#[cfg(feature = "viewer")]
#[test]
fn bad_requests_are_refused_before_an_adapter_is_needed() {
    let desk = Desk::recorded();
    for (words, part) in [
        ("--out a.png --tick 131", "ends at 130"),
        ("--out a.png --viewer eey", "eye"),
        ("--out a.png --size 0x10", "--size"),
        ("--out a.png --ticks 5..5", "--ticks"),
        ("--out a.jpg", ".png"),
        ("--out a.png --clip Walk", "for models"),
    ] {
        desk.run(&format!("render walk.replay {words}")).exits(2).says(&[part]);
    }
    assert_eq!(desk.files(), ["level.toml", "walk.replay", "walk.toml"]);
}

#[cfg(feature = "viewer")]
#[test]
#[ignore = "needs a graphics adapter"]
fn a_replay_is_drawn_as_its_scene_is() {
    let desk = Desk::recorded();
    let picture = |words: &str| {
        desk.run(&format!("render {words} --size 96x64 --out p.png")).exits(0);
        desk.read("p.png")
    };
    let recorded = picture("walk.replay --tick 100");
    assert_eq!((&recorded[1..4], &recorded[16..24]), (&b"PNG"[..], &[0, 0, 0, 96, 0, 0, 0, 64][..]));
    assert_eq!(picture("level.toml --inputs walk.toml --tick 100 --viewer eye"), recorded);
    for other in ["walk.replay", "walk.replay --tick 100 --debug", "walk.replay --tick 100 --viewer hero"] {
        assert_ne!(picture(other), recorded);
    }
    desk.run("render walk.replay --ticks 0..12 --size 32x32 --out m.gif").exits(0).says(&["6 frames"]);
    assert!(desk.read("m.gif").starts_with(b"GIF89a"));
    desk.write("quad.obj", "v 0 0 0\nv 2 0 0\nv 2 1 0\nf 1 2 3\n");
    assert_ne!(picture("quad.obj"), recorded);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_of_a_replay_replaces_none_of_its_textures() {
    let desk = Desk::new();
    desk.textured_crate();
    desk.run("run store.toml --ticks 1 --record store.replay").exits(0);
    desk.run("render store.replay --out crate.png").exits(2).says(&["would replace"]);
    assert_eq!(desk.read("crate.png"), b"the only copy");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_clip_is_framed_where_it_takes_its_model() {
    let desk = Desk::new();
    // The corners of a triangle, one key's time, and where that key puts it.
    let numbers = [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 40., 0., 0.];
    desk.write("a.bin", numbers.map(f32::to_le_bytes).concat());
    let picture = |rest: i32, moment: &str| {
        let accessor = |at: u32, count: u32, kind: &str| {
            serde_json::json!({
                "bufferView": 0, "byteOffset": at * 4, "componentType": 5126, "count": count, "type": kind,
            })
        };
        let model = serde_json::json!({
            "asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "translation": [rest, 0, 0]}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "animations": [{
                "samplers": [{"input": 1, "output": 2}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
            }],
            "accessors": [accessor(0, 3, "VEC3"), accessor(9, 1, "SCALAR"), accessor(10, 1, "VEC3")],
            "bufferViews": [{"buffer": 0, "byteLength": 52}], "buffers": [{"uri": "a.bin"}],
        });
        desk.write("a.gltf", model.to_string());
        let ran = desk.run(&format!("render a.gltf --clip 0 {moment} --size 48x48 --out p.png")).exits(0);
        assert_eq!(ran.err, "");
        desk.read("p.png")
    };
    let at_rest_there = picture(40, "--time 0.5");
    assert_eq!([picture(0, "--time 0.5"), picture(0, "--tick 30")], [at_rest_there.clone(), at_rest_there]);
}

#[cfg(feature = "viewer")]
#[test]
#[ignore = "needs a graphics adapter"]
fn another_games_replay_and_save_are_drawn_from_their_stored_states() {
    let (desk, frozen) = (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/format-1"));
    let picture = |file: &str, words: &str| {
        let mut render = desk.command(&format!("render --size 96x64 --out p.png {words}"));
        let output = render.arg(format!("{frozen}/{file}")).output().unwrap();
        crate::Ran::from(output).exits(0).says(&["follows its stored states"]);
        desk.read("p.png")
    };
    // The first has passed a command of the game's, and the second a change of level.
    let pictures = [
        picture("visit.replay", "--tick 200"),
        picture("visit.replay", "--tick 400"),
        picture("visit.save", ""),
    ];
    assert!(pictures[0] != pictures[1] && pictures[1] != pictures[2]);
}
