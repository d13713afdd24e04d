//! The module inside the `tickwork` package: plain scenes, and the arena.

use tickwork::{Plain, Program};
use tickwork_arena::{Arena, DEMO, SCENE, files};

tickwork_python::module!(_native, Program::new(Plain).game(Arena).built_in(SCENE, files()).demo_inputs(DEMO));
