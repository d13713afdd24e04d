//! `serve`, `join`, `key` and `ticket`.

pub(super) mod args;
mod join;
mod secrets;
mod serve;

use std::path::Path;

pub(super) use self::join::join;
#[cfg(feature = "viewer")]
pub(super) use self::join::{client_of, socket_to};
pub(super) use self::secrets::{key, ticket};
pub(super) use self::serve::serve;
use super::Program;
use super::exit::Failure;
use super::input::{Input, Stored, read_scene};
use crate::net::NetError;

/// The scene in `path`, or else the built-in one. Its warnings are left to the caller.
pub(super) fn scene_in(program: &Program, path: Option<&Path>) -> Result<Input, Failure> {
    let scene = path.map_or_else(|| program.built_in_scene(), |path| read_scene(program, path, None))?;
    Ok(Input {
        path: path.unwrap_or(Path::new("the built-in scene")).to_owned(),
        stored: Stored::Scene(scene),
    })
}

pub(super) fn warn_of_scene(input: &Input) {
    if let Stored::Scene(scene) = &input.stored {
        super::console::warn_of(scene.warnings());
    }
}

/// Of a match that was under way.
pub(super) fn failure_in_play(error: NetError) -> Failure {
    match error {
        NetError::Sim(error) => Failure::of_step(&error),
        error => Failure::failed(error),
    }
}
