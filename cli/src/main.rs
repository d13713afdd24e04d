//! The `tickwork` command: plain scenes, and the arena.

use std::process::ExitCode;

use tickwork::{Plain, Program};
use tickwork_arena::{Arena, DEMO, SCENE, files};

fn main() -> ExitCode {
    Program::new(Plain).game(Arena).built_in(SCENE, files()).demo_inputs(DEMO).run()
}
