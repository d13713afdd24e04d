//! Navigation, through the public API.

mod agents;
mod areas;
mod crowds;
mod derived;
mod links;
mod paths;
mod properties;
#[path = "../support/mod.rs"]
mod support;
mod yard;
