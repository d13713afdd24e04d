//! The scenes that Tickwork is measured on.
//!
//! A [`Plan`] is plain data, so that any engine can build the same scene from it. An [`Engine`] steps one, and a
//! [`Run`] times the steps and watches the [`Outcome`], because skipping work is not speed. The scenes of
//! rigid bodies alone, which physics engines are commonly compared on, are in [`rigid`].

mod level;
mod ours;
mod plan;
mod rig;
pub mod rigid;
mod run;
mod stages;

pub use self::level::{Block, Terrain};
pub use self::ours::Tickwork;
pub use self::plan::{Boxes, Drifter, Guns, Plan, Shot, Workload};
pub use self::run::{Engine, Outcome, Rollback, Run, TICKS, WARM_UP, median, time};
pub use self::stages::Stages;
