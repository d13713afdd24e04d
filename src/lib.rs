//! A deterministic 3D game simulation core. Input frames go in, fixed ticks run, and snapshots come out.
//!
//! The same scene and the same inputs give the same bits on every platform, on any number of threads, and
//! across any save and restore. When they don't, Tickwork names the tick, the object and the field.
//!
//! | To | Start at |
//! |---|---|
//! | Write a game's rules | [`Game`], [`Rules`], [`World`] |
//! | Load a scene | [`content::Scene`], or [`scene::SceneDef`] to make one in code |
//! | Step it, save it and roll it back | [`Sim`], [`History`], [`EventLedger`] |
//! | Record, verify and fuzz it | [`harness`] |
//! | Draw it | [`snapshot::Renderer`] |
//!
//! | Feature | Adds | Default |
//! |---|---|---|
//! | `threads` | Stepping on a thread pool | yes |
//! | `commands` | `tickwork::main`: the whole command line, for your game | yes |
//! | `net` | The dedicated server and its client | yes |
//! | `textures` | Image decoders, for a renderer of your own | yes |
//! | `wgpu` | The renderer and the `render` command | yes |
//! | `viewer` | The window and the `view` command | yes |
//! | `audio`, `gamepad` | Sound and gamepads in the viewer | no |
//! | `ggrs` | Rollback sessions over GGRS | no |
//! | `proptest` | Strategies for input frames | no |
//!
//! `viewer` needs Rust 1.95, and the rest 1.94.
//!
//! # What stays the same
//!
//! A program that uses what is documented here keeps working in later releases, as do scene keys, flags and stored
//! files. Items that are hidden from these pages are for Tickwork's own crates. Types of glam, serde, wgpu, GGRS and
//! proptest are part of this API: name them through [`math`], [`prelude`] and the re-exports beside their users, so that
//! you always have the version that Tickwork does. Support for a later major version of one would come beside it, under a
//! feature of its own.

pub use tickwork_content as content;
pub use tickwork_harness as harness;
#[cfg(feature = "net")]
pub use tickwork_net as net;
pub use tickwork_render_null as render_null;
#[cfg(feature = "wgpu")]
pub use tickwork_render_wgpu as render_wgpu;
pub use tickwork_sim::*;
#[cfg(feature = "viewer")]
pub use tickwork_viewer as viewer;

// The template of `new` is compiled in, and names this crate as a game does.
#[cfg(feature = "commands")]
extern crate self as tickwork;

#[cfg(feature = "commands")]
mod commands;
#[cfg(doctest)]
mod manual;
pub mod prelude;

#[cfg(feature = "commands")]
#[doc(hidden)]
pub use self::commands::{Cluster, Opened};
#[cfg(feature = "commands")]
pub use self::commands::{Program, main};
