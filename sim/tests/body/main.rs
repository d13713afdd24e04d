//! Rigid bodies, through the public interface.

mod control;
mod impacts;
mod lab;
mod laws;
mod resting;
mod sleeping;
#[path = "../support/mod.rs"]
mod support;
