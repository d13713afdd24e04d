//! Characters, through the public API.

mod air;
mod bodies;
mod course;
mod crowd;
mod driving;
mod funnel;
mod overlap;
mod platforms;
mod properties;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod walking;
