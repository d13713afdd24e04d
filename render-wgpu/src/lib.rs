//! Draws Tickwork snapshots with wgpu. It sees snapshots and assets, and never a sim or a window.
//!
//! - [`WgpuRenderer`] draws a [`Frame`] on a device, and into a target, that the host owns.
//! - [`Offscreen`] opens a device of its own and returns a [`Picture`]; an [`Animation`] collects several.
//!
//! A frame goes one way through the crate. `library` puts a level's models and materials on the device, once.
//! `stage` gives each object a slot and keeps its matrix and pose current. For each viewport, `lighting` and `shadow`
//! choose the projections, `batch` culls each into a few instanced draws, `particles` works out the
//! sprites, and `canvas` runs the passes.

mod batch;
mod camera;
mod canvas;
mod error;
mod frame;
mod gpu;
mod impostor;
mod library;
mod lighting;
mod lines;
mod offscreen;
mod particles;
mod picture;
mod pipelines;
mod posing;
mod renderer;
mod shadow;
mod stage;

#[doc(inline)]
pub use tickwork_content::drawing::{debug_color, first_view, framing, overview, scene_bounds};
/// The version of wgpu that this crate is built with, for a host to use too.
pub use wgpu;

pub use self::error::RenderError;
pub use self::frame::{Frame, Quality, Stats, Viewport};
pub use self::gpu::Gpu;
pub use self::offscreen::Offscreen;
pub use self::picture::{Animation, AnimationFormat, Picture};
pub use self::renderer::WgpuRenderer;
