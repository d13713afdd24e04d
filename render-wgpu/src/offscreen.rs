//! Pictures with no window.

use std::sync::Arc;

use tickwork_content::{Assets, Warning};
use tickwork_sim::snapshot::{Renderer, Snapshot, View};

use crate::pipelines::COLOR;
use crate::{Frame, Gpu, Picture, Quality, RenderError, Stats, WgpuRenderer};

/// A renderer with a target of its own, which it reads back.
///
/// ```no_run
/// # use tickwork_render_wgpu::*;
/// # fn shoot(snapshot: &tickwork_sim::snapshot::Snapshot) -> Result<(), Box<dyn std::error::Error>> {
/// let picture = Offscreen::new([640, 360])?.picture(snapshot, first_view(snapshot, 16.0 / 9.0))?;
/// std::fs::write("shot.png", picture.to_png()?)?;
/// # Ok(()) }
/// ```
pub struct Offscreen {
    renderer: WgpuRenderer,
    target: wgpu::TextureView,
    stats: Stats,
}

tickwork_sim::brief_debug!(Offscreen { stats });

impl Offscreen {
    /// Opens a device for pictures of `size` pixels, at the best quality.
    pub fn new(size: [u32; 2]) -> Result<Self, RenderError> {
        Self::on(Gpu::headless()?, size, Quality::BEST)
    }

    /// Draws pictures of `size` pixels on a device that is open already.
    pub fn on(gpu: Gpu, size: [u32; 2], quality: Quality) -> Result<Self, RenderError> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        if !size.iter().all(|side| (1..=limit).contains(side)) {
            return Err(RenderError::Size { size, limit });
        }
        let target = gpu.guarded(|| gpu.canvas(size, COLOR, 1))?;
        Ok(Self { target, renderer: WgpuRenderer::new(gpu, quality)?, stats: Stats::default() })
    }

    /// See [`WgpuRenderer::set_assets`].
    pub fn set_assets(&mut self, assets: impl Into<Arc<Assets>>) {
        self.renderer.set_assets(assets);
    }

    /// See [`WgpuRenderer::take_warnings`].
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.renderer.take_warnings()
    }

    /// The renderer inside, for [picking](WgpuRenderer::pick).
    pub fn renderer(&mut self) -> &mut WgpuRenderer {
        &mut self.renderer
    }

    /// What the last frame cost.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// One tick, through one view.
    pub fn picture(&mut self, snapshot: &Snapshot, view: View) -> Result<Picture, RenderError> {
        self.draw(&Frame::still(snapshot).through(view))?;
        self.read()
    }

    /// Draws a frame, and leaves it on the device for [`read`](Self::read).
    pub fn draw(&mut self, frame: &Frame<'_>) -> Result<Stats, RenderError> {
        self.stats = self.renderer.draw(frame, &self.target, COLOR)?;
        Ok(self.stats)
    }

    /// Waits for the last frame.
    pub fn read(&self) -> Result<Picture, RenderError> {
        Picture::read(self.renderer.gpu(), self.target.texture())
    }
}

impl Renderer for Offscreen {
    type Error = RenderError;

    fn render(&mut self, previous: &Snapshot, current: &Snapshot, blend: f32) -> Result<(), RenderError> {
        self.draw(&Frame::between(previous, current, blend)).map(drop)
    }
}
