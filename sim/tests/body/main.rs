//! Rigid bodies, through the public interface.

mod compounds;
mod control;
mod edges;
mod impacts;
mod joining;
mod joints;
mod lab;
mod laws;
mod mechanisms;
mod resting;
mod sleeping;
mod stacks;
#[path = "../support/mod.rs"]
mod support;
