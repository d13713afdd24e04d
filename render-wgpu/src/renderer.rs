//! The renderer that a host drives.

use std::sync::Arc;

use tickwork_content::drawing::first_view;
use tickwork_content::{Assets, Warning};
use tickwork_sim::math::{Mat4, Vec3};
use tickwork_sim::{Content, ObjectId};
use wgpu::BufferUsages;

use crate::batch::{self, Batcher, Purpose};
use crate::camera::clip_from_world;
use crate::canvas::{Canvas, Shared};
use crate::gpu::{Gpu, Mirror, begin_pass, cleared};
use crate::library::Library;
use crate::lines::{self, LineEnd};
use crate::pipelines::{DEPTH, Pass, Pipelines, Projection, SLOTS};
use crate::stage::Stage;
use crate::{Frame, Quality, RenderError, Stats, Viewport, impostor};

/// Draws snapshots on a device, and into targets, that the host owns.
///
/// ```no_run
/// # use tickwork_render_wgpu::*;
/// # use tickwork_sim::snapshot::Snapshot;
/// # fn frame(device: wgpu::Device, queue: wgpu::Queue, texture: &wgpu::Texture, previous: &Snapshot, current: &Snapshot) -> Result<(), RenderError> {
/// let mut renderer = WgpuRenderer::new(Gpu::new(device, queue), Quality::BEST)?;
/// // Then, on each frame:
/// let target = texture.create_view(&Default::default());
/// let stats = renderer.draw(&Frame::between(previous, current, 0.5), &target, texture.format())?;
/// # Ok(()) }
/// ```
pub struct WgpuRenderer {
    pipelines: Pipelines,
    assets: Arc<Assets>,
    level: Option<(Library, Stage)>,
    /// One for each viewport of the last frame.
    canvases: Vec<Option<Canvas>>,
    atlas: wgpu::TextureView,
    lines: Mirror<LineEnd>,
    batcher: Batcher,
    warnings: Vec<Warning>,
}

tickwork_sim::brief_debug!(WgpuRenderer {});

impl WgpuRenderer {
    /// A renderer with no assets yet. The device needs no optional feature.
    ///
    /// # Errors
    /// If the device has no storage buffers, as under WebGL 2, or no memory for the shadows.
    pub fn new(gpu: Gpu, quality: Quality) -> Result<Self, RenderError> {
        if gpu.device.limits().max_storage_buffers_per_shader_stage == 0 {
            return Err(RenderError::Unsupported);
        }
        gpu.guarded(|| Self::build(gpu.clone(), quality))
    }

    fn build(gpu: Gpu, mut quality: Quality) -> Self {
        const SMALLEST_CASCADE: u32 = 64;
        if quality.shadow_size > 0 {
            let largest = gpu.device.limits().max_texture_dimension_2d / 2;
            quality.shadow_size = quality.shadow_size.clamp(SMALLEST_CASCADE, largest);
        }
        Self {
            assets: Arc::default(),
            level: None,
            canvases: Vec::new(),
            atlas: gpu.canvas([(quality.shadow_size * 2).max(1); 2], DEPTH, 1),
            lines: Mirror::new(&gpu, "debug lines", BufferUsages::VERTEX),
            batcher: Batcher::default(),
            warnings: Vec::new(),
            pipelines: Pipelines::new(gpu, quality),
        }
    }

    /// The device that it draws with.
    pub fn gpu(&self) -> &Gpu {
        &self.pipelines.gpu
    }

    /// Sets the models and textures that snapshots name; call it again when the level changes. An object whose
    /// model is not among them is drawn from its shape.
    pub fn set_assets(&mut self, assets: impl Into<Arc<Assets>>) {
        self.assets = assets.into();
        self.level = None;
    }

    /// What could not be drawn as it should since the last call, such as a texture that would not decode.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    /// Draws a frame over the whole of `target`, which is a view in `format` of a texture's largest level, and
    /// submits the work. What no viewport covers is black. The colours shown are the same whether or not the format
    /// is sRGB; a floating-point target gets linear light.
    ///
    /// # Errors
    /// If the target is not of that format, cannot be drawn to, or the device runs out of memory.
    pub fn draw(
        &mut self,
        frame: &Frame<'_>,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Result<Stats, RenderError> {
        self.gpu().clone().guarded(|| self.submit(frame, target, format))
    }

    fn submit(
        &mut self,
        frame: &Frame<'_>,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Stats {
        let gpu = self.pipelines.gpu.clone();
        let size = [target.texture().width(), target.texture().height()];
        let (library, mut stage) = self.take_level(&frame.current.content);
        let mut stats = Stats { instance_bytes: stage.update(&gpu, &library, frame), ..Stats::default() };
        let room = gpu.device.limits().max_buffer_size as usize / size_of::<[LineEnd; 2]>() * 2;
        self.lines.write(&gpu, 0, &lines::ends(&frame.current.debug).take(room).collect::<Vec<_>>());

        let fallback = frame.viewports.is_empty().then(|| default_viewport(frame, size));
        let viewports = if fallback.is_some() { fallback.as_slice() } else { &frame.viewports };
        self.canvases.resize_with(viewports.len(), || None);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut black = cleared(target);
        black.ops.load = wgpu::LoadOp::Clear(wgpu::Color::BLACK);
        begin_pass(&mut encoder, "clear", &[Some(black)], None);
        let mut shared = Shared {
            frame,
            library: &library,
            stage: &stage,
            lines: &self.lines,
            atlas: &self.atlas,
            batcher: &mut self.batcher,
            pipelines: &mut self.pipelines,
            stats: &mut stats,
        };
        for (viewport, kept) in viewports.iter().zip(&mut self.canvases) {
            let [x, y, width, height] = viewport.pixels(size);
            if width > 0 && height > 0 {
                kept.take_if(|canvas| canvas.size != [width, height]);
                let canvas = kept.get_or_insert_with(|| Canvas::new(shared.pipelines, [width, height]));
                canvas.paint(&mut encoder, &viewport.view, &mut shared);
                canvas.show(&mut encoder, (target, format), [x, y], &mut shared);
            }
        }
        gpu.queue.submit([encoder.finish()]);
        self.level = Some((library, stage));
        stats
    }

    /// The object that the last frame showed at `pixel` of a target of `size`, as seen through `viewport`: the
    /// drawn triangles count, in their pose. It waits for the device.
    pub fn pick(
        &mut self,
        viewport: &Viewport,
        size: [u32; 2],
        pixel: [u32; 2],
    ) -> Result<Option<ObjectId>, RenderError> {
        self.gpu().clone().guarded(|| self.find(viewport, size, pixel))?
    }

    fn find(
        &mut self,
        viewport: &Viewport,
        size: [u32; 2],
        pixel: [u32; 2],
    ) -> Result<Option<ObjectId>, RenderError> {
        let [left, top, width, height] = viewport.pixels(size).map(|pixels| pixels as f32);
        let (x, y) = (pixel[0] as f32 + 0.5 - left, pixel[1] as f32 + 0.5 - top);
        let inside = (0.0..width).contains(&x) && (0.0..height).contains(&y);
        let Some((library, stage)) = self.level.as_ref().filter(|_| inside) else { return Ok(None) };
        let one_pixel = Mat4::from_translation(Vec3::new(width - 2.0 * x, 2.0 * y - height, 0.0))
            * Mat4::from_scale(Vec3::new(width, height, 1.0))
            * clip_from_world(&viewport.view, width / height);
        self.batcher.slots.clear();
        let batch = self.batcher.gather(stage, library, one_pixel, &viewport.view, Purpose::Picking);
        if batch.solid.is_empty() {
            return Ok(None);
        }
        let gpu = self.pipelines.gpu.clone();
        let projection = Projection::new(one_pixel, viewport.view.eye.position.extend(1.0))
            .serving(&viewport.view, height);
        let storage = [stage.records.buffer(), stage.poses.buffer(), &library.offsets];
        let scene =
            self.pipelines.bind_scene(&gpu.buffer("picking", BufferUsages::UNIFORM, &[projection]), storage);
        let [found, depth] = [SLOTS, DEPTH].map(|format| gpu.canvas([1, 1], format, 1));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = begin_pass(&mut encoder, "picking", &[Some(cleared(&found))], Some(&depth));
        pass.set_vertex_buffer(0, gpu.buffer("picking", BufferUsages::VERTEX, &self.batcher.slots).slice(..));
        pass.set_bind_group(0, &scene, &Projection::offset(0));
        batch::record(
            &mut pass,
            Pass::Picking,
            &batch.solid,
            library,
            &mut self.pipelines,
            &mut Stats::default(),
        );
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        let slot = u32::from_le_bytes(gpu.read(found.texture())?[0]).checked_sub(1);
        Ok(slot.and_then(|slot| stage.items.get(slot as usize)).map(|item| item.id))
    }

    fn take_level(&mut self, content: &Arc<Content>) -> (Library, Stage) {
        self.level.take().filter(|(library, _)| Arc::ptr_eq(&library.content, content)).unwrap_or_else(|| {
            let mut library = Library::load(&self.pipelines, content, &self.assets, &mut self.warnings);
            impostor::bake_all(&mut library, &mut self.pipelines);
            (library, Stage::new(&self.pipelines.gpu, self.pipelines.quality.grid))
        })
    }
}

fn default_viewport(frame: &Frame<'_>, size: [u32; 2]) -> Viewport {
    let view = first_view(frame.current, size[0] as f32 / size[1] as f32);
    frame.previous.cameras.first().map_or(view, |before| view.blended(before, frame.blend)).into()
}
