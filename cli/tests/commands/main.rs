//! The `tickwork` command, run as a user runs it.

mod bad_input;
mod dungeon;
#[cfg(unix)]
mod faults;
mod games;
mod learning;
mod outputs;
mod patching;
mod paths;
mod pictures;
mod replays;
mod running;
mod serving;
mod soaking;

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value as Json;

/// A hero who walks into a gem, a spinning puck, and a bot that the seed steers.
const SCENE: &str = "
[prefab.gem]
shape = { sphere = 0.2 }

[[object]]
name = 'floor'
position = [0, -0.5, 0]
shape = { box = [40, 1, 40] }

[[object]]
name = 'hero'
character = { player = 0, walk_speed = 2.5 }

[[object]]
name = 'gem'
position = [0, 1, -3]
spawner = { item = 'gem', radius = 0.5 }

[[object]]
name = 'puck'
position = [0, 5, 0]
mover = { velocity = [1, 0, 0], spin = [0, 90, 0] }

[[object]]
position = [10, 0, 10]
character = { bot = 'wander' }

[[object]]
name = 'eye'
position = [0, 2, 6]
camera = {}
";

const WALK: &str = "[[input]]\nfrom = 10\nto = 130\nmove = [0, 1]\nyaw = 0\n";

/// An empty folder but for `level.toml` and `walk.toml`.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("level.toml", SCENE);
        desk.write("walk.toml", WALK);
        desk
    }

    /// With `walk.replay` too.
    fn recorded() -> Self {
        let desk = Self::new();
        desk.run("run level.toml --inputs walk.toml --record walk.replay").exits(0);
        desk
    }

    /// Adds `store.toml`, which shows `crate.obj`, whose material names `crate.png`.
    fn textured_crate(&self) {
        self.write("store.toml", "[[object]]\nmodel = 'crate.obj'");
        self.write("crate.obj", "mtllib crate.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
        self.write("crate.mtl", "newmtl wood\nmap_Kd crate.png\n");
        self.write("crate.png", "the only copy");
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The lines of a trace.
    #[track_caller]
    fn trace(&self, name: &str) -> Vec<Json> {
        String::from_utf8(self.read(name))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwork"));
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn run(&self, words: &str) -> Ran {
        self.command(words).output().unwrap().into()
    }
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, parts: &[&str]) -> Self {
        let text = format!("{}{}", self.out, self.err);
        assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
        self
    }

    /// All of standard output.
    #[track_caller]
    fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error} in:\n{}", self.out))
    }
}

#[track_caller]
fn assert_near(found: &Json, expected: &[f64], tolerance: f64) {
    let numbers: Vec<_> = found.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect();
    let close = numbers.len() == expected.len()
        && numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{numbers:?} is not {expected:?}");
}

/// The ticks of a trace that have an event of this kind.
fn ticks_of(trace: &[Json], kind: &str) -> Vec<u64> {
    let has = |line: &&Json| line["events"].as_array().unwrap().iter().any(|event| event["kind"] == kind);
    trace.iter().filter(has).map(|line| line["tick"].as_u64().unwrap()).collect()
}
