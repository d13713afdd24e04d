//! The bytes of replays and saves. The layout is in docs/formats.md.
//!
//! The types that bincode writes are frozen: a change to one is a new [`FORMAT`](chunk::FORMAT). What must outlive a
//! build (scenes, states, schemas and commands) sits inside them as self-describing bytes.

mod bits;
pub(crate) mod chunk;
mod inputs;
pub(crate) mod sums;
#[cfg(test)]
mod tests;
pub(crate) mod ticks;

use bincode::config;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickwork_sim::value;

use self::chunk::Chunk;
use crate::error::Result;

/// The first chunk. Its number is the first tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header<'a> {
    pub is_save: bool,
    pub rules: u32,
    pub game: &'a str,
    pub game_rules: u32,
    pub tick_rate: u32,
    /// Every tick has a keyframe.
    pub full: bool,
    /// The first state is what starting the scene gave.
    pub fresh: bool,
    /// A seed that the host chose in place of the scene's.
    pub seed: Option<u64>,
    /// The folder that asset paths start from, relative to this file's.
    pub assets: &'a str,
    /// The folder of `.content` files, relative to this file's.
    pub content_store: Option<&'a str>,
    pub layout: &'a [u8],
}

/// What follows the header in its chunk, as a value. A file may have none of it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// The name of the file that the first scene was read from, in the folder of the assets.
    pub scene_file: Option<String>,
    /// What its events carry follows the body of each chunk of ticks.
    pub event_details: bool,
}

/// A level, from the chunk's tick on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Level<'a> {
    pub name: Option<&'a str>,
    /// The hash of its scene's bytes, which is the number of the chunk that holds them.
    pub key: u64,
    /// What the recording build made of it.
    pub content_hash: u64,
}

/// The whole state of the chunk's tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct Keyframe<'a> {
    pub checksum: u64,
    pub digest: u64,
    pub columns: Vec<u64>,
    pub state: &'a [u8],
}

/// The step from the chunk's tick that failed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fault<'a> {
    pub message: &'a str,
    pub inputs: &'a [u8],
    pub commands: &'a [u8],
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, config::standard()).expect("the stored types are plain data")
}

/// Text and bytes are borrowed, and serde grows a list as its items arrive, so no length is taken on trust.
pub(crate) fn decode<'a, T: Deserialize<'a>>(chunk: &Chunk<'_>, body: &'a [u8]) -> Result<T> {
    decode_start(chunk, body).map(|(value, _)| value)
}

/// [`decode`], with the value that follows it in the body. A build that knows of no such value passes over it.
pub(crate) fn decode_with_tail<'a, T: Deserialize<'a>, Tail: DeserializeOwned + Default>(
    chunk: &Chunk<'_>,
    body: &'a [u8],
) -> Result<(T, Tail)> {
    let (start, length) = decode_start(chunk, body)?;
    match &body[length..] {
        [] => Ok((start, Tail::default())),
        tail => Ok((start, value::from_bytes(tail).map_err(|error| chunk.damaged(error))?)),
    }
}

fn decode_start<'a, T: Deserialize<'a>>(chunk: &Chunk<'_>, body: &'a [u8]) -> Result<(T, usize)> {
    let limited = config::standard().with_limit::<{ u32::MAX as usize }>();
    bincode::serde::borrow_decode_from_slice(body, limited).map_err(|error| chunk.damaged(error))
}

/// The name of the file that holds a shared scene.
pub(crate) fn content_file(key: u64) -> String {
    format!("{key:016x}.content")
}
