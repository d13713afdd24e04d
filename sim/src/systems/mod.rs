//! The built-in systems, a folder each. One joins a kernel to the world, and brings its own methods of `World`.

pub(crate) mod animation;
pub(crate) mod body;
pub(crate) mod camera;
pub(crate) mod carry;
pub(crate) mod character;
pub(crate) mod contact;
pub(crate) mod drag;
pub(crate) mod effects;
pub(crate) mod kinematic;
pub(crate) mod mover;
pub(crate) mod navigation;
pub(crate) mod overlap;
pub(crate) mod projectile;
pub(crate) mod ragdoll;
pub(crate) mod sight;
pub(crate) mod sound;
pub(crate) mod spawner;
pub(crate) mod vehicle;
pub(crate) mod world_bounds;
