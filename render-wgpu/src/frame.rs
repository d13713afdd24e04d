//! What to draw, how well, and what it cost.

use serde::Serialize;
use tickwork_sim::ObjectId;
use tickwork_sim::scene::Flipbook;
use tickwork_sim::snapshot::{Snapshot, View};

/// One picture's worth of world: two ticks, a moment between them, and the places to look from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The tick before.
    pub previous: &'a Snapshot,
    /// The latest tick. Its debug lines are drawn, if it has any.
    pub current: &'a Snapshot,
    /// From 0 (`previous`) to 1 (`current`).
    pub blend: f32,
    /// Drawn in order, each over the last. With none, [`first_view`](crate::first_view) fills the target.
    pub viewports: Vec<Viewport>,
    /// An object to pick out with a glow.
    pub highlight: Option<ObjectId>,
}

impl<'a> Frame<'a> {
    /// The world `blend` of the way from `previous` to `current`.
    pub fn between(previous: &'a Snapshot, current: &'a Snapshot, blend: f32) -> Self {
        Self { previous, current, blend, viewports: Vec::new(), highlight: None }
    }

    /// One tick as it is.
    pub fn still(snapshot: &'a Snapshot) -> Self {
        Self::between(snapshot, snapshot, 1.0)
    }

    /// Adds a viewport. A bare [`View`] fills the target.
    #[must_use]
    pub fn through(mut self, viewport: impl Into<Viewport>) -> Self {
        self.viewports.push(viewport.into());
        self
    }

    /// The moment that it shows, in ticks.
    pub(crate) fn tick(&self) -> f64 {
        let (from, to) = (self.previous.tick as f64, self.current.tick as f64);
        from + (to - from) * f64::from(self.blend)
    }

    /// The frame that an object's flip-book shows; `None` once it has vanished.
    pub(crate) fn page(&self, id: ObjectId, book: &Flipbook) -> Option<u32> {
        let ticks = self.tick() - self.current.effects.flipbook_start(id) as f64;
        book.frame(ticks / f64::from(self.current.content.settings().tick_rate))
    }
}

/// A view, and the part of the target that shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// Drawn as given: blend it with [`View::blended`] first.
    pub view: View,
    /// Left, top, width and height, as shares of the target from 0 to 1.
    pub area: [f32; 4],
}

impl Viewport {
    /// `view` in `area`: left, top, width and height, as shares of the target.
    pub fn new(view: View, area: [f32; 4]) -> Self {
        Self { view, area }
    }

    /// Left, top, width and height in pixels, kept inside the target. Viewports that share an edge leave no gap.
    pub fn pixels(&self, target: [u32; 2]) -> [u32; 4] {
        let [left, top, width, height] = self.area;
        let edge = |share: f32, side: u32| ((share * side as f32).round() as u32).min(side);
        let (x, y) = (edge(left, target[0]), edge(top, target[1]));
        let (right, bottom) = (edge(left + width, target[0]), edge(top + height, target[1]));
        [x, y, right.saturating_sub(x), bottom.saturating_sub(y)]
    }
}

impl From<View> for Viewport {
    fn from(view: View) -> Self {
        Self::new(view, [0.0, 0.0, 1.0, 1.0])
    }
}

/// What to spend on a picture. The default is [`Quality::BEST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quality {
    /// Four samples a pixel, and anisotropic texture filtering.
    pub antialias: bool,
    /// The side of one shadow cascade, in texels; 0 for no shadows. Smaller: blurred shadows.
    pub shadow_size: u32,
    /// Darkens creases and the ground under things.
    pub ambient_occlusion: bool,
    /// Rules a faint one-metre grid on large, static, untextured shapes, so that size and speed show. A level with
    /// no colour of its own also gets one for its floors and another for its walls.
    pub grid: bool,
}

impl Quality {
    /// For a graphics card, or a still picture.
    pub const BEST: Self = Self { antialias: true, shadow_size: 2048, ambient_occlusion: true, grid: true };
    /// For playing on a software adapter.
    pub const FAST: Self = Self { antialias: false, shadow_size: 512, ambient_occlusion: false, grid: true };

    pub(crate) fn samples(self) -> u32 {
        if self.antialias { 4 } else { 1 }
    }
}

impl Default for Quality {
    fn default() -> Self {
        Self::BEST
    }
}

/// What one frame cost, over all of its viewports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// In every pass: shadows, depth, colour, sky and post-processing.
    pub draw_calls: u32,
    /// In every pass.
    pub triangles: u64,
    /// Objects in view, impostors included.
    pub instances: u32,
    /// Objects in view that were drawn as flat pictures.
    pub impostors: u32,
    /// Particles in view.
    pub particles: u32,
    /// Objects out of view.
    pub culled: u32,
    /// Bytes of transforms, tints, poses and lists of visible objects sent to the adapter.
    pub instance_bytes: u64,
}
