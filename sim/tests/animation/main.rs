//! Poses, animators, paths, spawners and cameras.

mod bones;
mod cameras;
mod clips;
mod gaits;
mod paths;
mod poses;
mod rigs;
mod sounds;
mod spawners;
mod stage;
#[path = "../support/mod.rs"]
mod support;
mod weights;
