//! The lowest layer: numbers, ids and threads. It knows nothing else of the crate.

#[macro_use]
mod macros;

pub(crate) mod id;
pub(crate) mod lanes;
pub mod limits;
pub mod math;
pub(crate) mod packed;
pub(crate) mod rng;
pub(crate) mod sets;
pub(crate) mod threads;
pub(crate) mod timers;
pub(crate) mod transform;
pub(crate) mod type_map;
