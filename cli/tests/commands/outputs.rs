//! A file is replaced only when the user named it and it is of the kind being written.

use std::fs;

use crate::Desk;

const LEDGE: &str = "world.bounds = { min = [-50, -3, -50], max = [50, 50, 50] }
    object = [{ position = [0, -0.5, 0], shape.box = [4, 1, 4] }, { name = 'hero', character.player = 0 }]";

impl Desk {
    fn contents(&self) -> Vec<(String, Vec<u8>)> {
        self.files().into_iter().map(|name| (name.clone(), self.read(&name))).collect()
    }

    /// The command fails with these words, and no file changes.
    #[track_caller]
    fn refuses(&self, words: &str, parts: &[&str]) {
        let before = self.contents();
        self.run(words).exits(2).says(parts);
        assert!(self.contents() == before, "`{words}` changed a file");
    }
}

#[test]
fn what_a_crash_left_is_kept_and_the_user_is_told_where() {
    let desk = Desk::recorded();
    for (number, crash) in [(1, "first"), (2, "second")] {
        desk.write("walk.replay.partial", crash);
        let kept = format!("walk.replay.{number}.partial");
        desk.run("run level.toml --ticks 5 --record walk.replay").exits(0).says(&[&kept]);
        assert_eq!(desk.read(&kept), crash.as_bytes());
    }
    assert_eq!(desk.read("walk.replay.1.partial"), b"first");
    desk.write("walk.replay.partial", "third");
    desk.refuses("run level.toml --record walk.replay --save walk.toml", &["walk.toml"]);
}

#[test]
fn an_output_replaces_its_own_kind_and_no_other() {
    let desk = Desk::recorded();
    desk.write("notes.txt", "my notes");
    let writers = [
        ("run level.toml --ticks 3 --record", "a.replay"),
        ("run level.toml --ticks 3 --save", "a.save"),
        ("run level.toml --ticks 3 --trace", "a.jsonl"),
        ("verify walk.replay --junit", "a.xml"),
    ];
    for (command, own) in [writers, writers].concat() {
        desk.run(&format!("{command} {own}")).exits(0);
    }
    for (command, own) in writers {
        let others = writers.map(|writer| writer.1).into_iter().chain(["walk.toml", "notes.txt"]);
        for other in others.filter(|other| *other != own) {
            desk.refuses(&format!("{command} {other}"), &[other, "would replace"]);
        }
    }
    desk.refuses("fuzz level.toml --out a.save", &["a save"]);
    desk.refuses("demo --record a.save", &["a save"]);
    desk.write("notes.png", "no picture");
    desk.refuses("render level.toml --out notes.png", &["not a picture"]);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let desk = Desk::recorded();
    let mut permissions = fs::metadata(desk.path("walk.replay")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(desk.path("walk.replay"), permissions).unwrap();
    desk.refuses("run level.toml --record walk.replay", &["read-only"]);
    desk.write("level.toml", crate::SCENE.replace("2.5", "2.6"));
    desk.refuses("verify walk.replay --scene level.toml --bless", &["read-only"]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_outlast_a_replacement() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::recorded();
    fs::set_permissions(desk.path("walk.replay"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("walk.toml", desk.path("walk.replay.partial")).unwrap();
    symlink("later.save", desk.path("link.save")).unwrap();
    desk.run("run level.toml --ticks 3 --record walk.replay --save link.save").exits(0);
    assert_eq!(fs::metadata(desk.path("walk.replay")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(desk.read("walk.toml"), crate::WALK.as_bytes());
    assert!(desk.path("link.save").is_symlink() && desk.path("later.save").is_file());
}

#[test]
fn rotating_spares_what_it_reads_and_what_is_no_replay() {
    let desk = Desk::new();
    desk.run("run level.toml --ticks 35 --rotate 10 --record m.replay").exits(0);
    desk.refuses("run m.0002.replay --rotate 2 --record m.replay", &["m.0002.replay", "an input"]);
    desk.refuses("run level.toml --rotate 9 --record n.replay --save n.0003.replay", &["another output"]);
    desk.write("m.0009.replay", "my notes");
    desk.refuses("run level.toml --rotate 10 --record m.replay", &["m.0009.replay"]);
}

#[test]
fn an_older_rotated_run_is_kept_whole_and_apart() {
    for (again, segments) in [("--rotate 10", 2), ("", 1)] {
        let desk = Desk::new();
        desk.run("run level.toml --ticks 35 --rotate 10 --record m.replay").exits(0);
        let older = desk.contents().into_iter().filter(|(name, _)| name.ends_with(".replay"));
        let older: Vec<_> = older.collect();
        desk.run(&format!("run level.toml --ticks 15 --seed 1 {again} --record m.replay"))
            .exits(0)
            .says(&[".old1"]);
        assert_eq!(desk.run("verify . --json").exits(0).json().as_array().unwrap().len(), segments);
        assert_eq!(older.len(), 4);
        assert!(older.iter().all(|(name, bytes)| desk.read(&format!("{name}.old1")) == *bytes));
        desk.run("verify m.0004.replay.old1").exits(0);
    }
}

#[test]
fn fuzz_writes_its_script_beside_a_hand_written_one() {
    let desk = Desk::new();
    desk.write("ledge.toml", LEDGE);
    desk.write("a.inputs.toml", crate::WALK);
    let report = desk.run("fuzz ledge.toml --runs 8 --ticks 600 --out a.replay --json").exits(1).json();
    assert_eq!(
        (desk.read("a.inputs.toml"), &report["inputs"]),
        (crate::WALK.into(), &"a.2.inputs.toml".into())
    );
    desk.run("run ledge.toml --inputs a.2.inputs.toml").exits(0).says(&["1 out_of_bounds"]);
}
