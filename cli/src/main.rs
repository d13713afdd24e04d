//! The `tickwork` command: plain scenes, and the arena.

use std::process::ExitCode;

use tickwork::{Plain, Program};
use tickwork_arena::{Arena, SCENE, files};

fn main() -> ExitCode {
    Program::new(Plain).game(Arena).built_in(SCENE, files()).run()
}
