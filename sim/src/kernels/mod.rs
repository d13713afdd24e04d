//! The algorithms of the systems: slices in, slices out. None knows `World`, a scene or another kernel.

pub(crate) mod character;
pub(crate) mod dynamics;
pub(crate) mod navigation;
pub mod rig;
pub(crate) mod vehicle;
