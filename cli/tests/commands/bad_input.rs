//! Bad input exits 2 with its place and cause, and harms no file.

use crate::Desk;

#[test]
fn each_fault_is_named_and_the_outputs_are_untouched() {
    let desk = Desk::recorded();
    let mut damaged = desk.read("walk.replay");
    damaged[60] ^= 1;
    desk.write("damaged.replay", damaged);
    desk.write("typo.toml", "[[object]]\npostion = [0, 0, 0]");
    desk.write("nan.toml", "[[object]]\nposition = [0, nan, 0]");
    desk.write("small.toml", "[[object]]\nshape = { sphere = -1 }");
    desk.write("other.toml", "game = 'chess'");
    desk.write("keys.toml", "[[input]]\nbuttons = ['jmup']");
    desk.write("empty.toml", "");
    desk.write("pasted.toml", "```toml\nformat = 1\n```");
    desk.write("ship.fbx", "Kaydara FBX Binary  \0\x1a\0\x01");
    for name in ["out.replay", "out.save", "out.jsonl"] {
        desk.write(name, "precious");
    }
    let before = desk.files();
    for (words, parts) in [
        ("gone.toml", &["gone.toml", "no such file"][..]),
        (".", &["folder"]),
        ("empty.toml", &["empty"]),
        ("typo.toml", &["typo.toml:2:1", "`position`"]),
        ("nan.toml", &["nan.toml:2:16", "finite"]),
        ("small.toml", &["small.toml:2:"]),
        ("other.toml", &["\"chess\""]),
        ("walk.toml", &["input script"]),
        ("damaged.replay", &["damaged.replay", "byte"]),
        ("level.toml --inputs keys.toml", &["keys.toml:2:", "`jump`"]),
        ("level.toml --inputs level.toml", &["this is a scene"]),
        ("level.toml --inputs empty.toml", &["empty.toml", "is empty"]),
        ("pasted.toml", &["pasted.toml:1:", "Markdown"]),
        ("ship.fbx", &["ship.fbx", "known format"]),
        ("level.toml --ticks -1", &["'-1'", "--ticks"]),
        ("level.toml --threads 0", &["--threads"]),
        ("walk.replay --seed 1", &["--seed"]),
    ] {
        let ran =
            desk.run(&format!("run {words} --record out.replay --save out.save --trace out.jsonl --json"));
        assert_eq!(ran.exits(2).says(parts).out, "");
    }
    assert_eq!(desk.files(), before);
    assert!(["out.replay", "out.save", "out.jsonl"].iter().all(|name| desk.read(name) == b"precious"));
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let desk = Desk::recorded();
    desk.write("crash.replay.partial", desk.read("walk.replay"));
    desk.write("outer.toml", "include = ['level.toml']");
    desk.textured_crate();
    let contents = || desk.files().iter().map(|name| desk.read(name)).collect::<Vec<_>>();
    let before = contents();
    for words in [
        "run level.toml --record ./level.toml",
        "run outer.toml --save level.toml",
        "run level.toml --inputs walk.toml --trace walk.toml",
        "run walk.replay --record walk.replay",
        "run crash.replay.partial --record crash.replay",
        "run level.toml --record same --save same",
        "verify walk.replay --junit walk.replay",
        "fuzz level.toml --out level.toml",
        "render crate.obj --out crate.png",
        "render store.toml --out crate.png",
        "run store.toml --save crate.mtl",
        "view crate.obj --record crate.mtl",
    ] {
        desk.run(words).exits(2).says(&["would replace"]);
    }
    assert_eq!(contents(), before);
}

#[test]
fn an_output_that_cannot_be_made_is_refused_before_the_run() {
    let desk = Desk::new();
    desk.run("run level.toml --ticks 99999999999 --record a.replay --save no/such.save")
        .exits(2)
        .says(&["no/such.save"]);
    for output in ["--trace .", "--record folder/", "--record -"] {
        assert_eq!(desk.run(&format!("run level.toml {output}")).exits(2).out, "");
    }
    assert_eq!(desk.files(), ["level.toml", "walk.toml"]);
}
