//! Characters, through the public API.

mod air;
mod bodies;
mod carrying;
mod course;
mod crowd;
mod driving;
mod funnel;
mod loose;
mod overlap;
mod platforms;
mod properties;
mod riding;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod walking;
