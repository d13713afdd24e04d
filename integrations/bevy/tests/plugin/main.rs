//! The plugin in apps that have no window, on a clock that the tests turn.

mod failures;
mod input;
mod mirror;
mod pacing;
#[cfg(feature = "ggrs")]
mod peers;
#[cfg(feature = "render")]
mod render;
mod replays;
#[cfg(feature = "net")]
mod server;
mod support;
