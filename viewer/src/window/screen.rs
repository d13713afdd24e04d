//! The window, its surface and the two renderers that draw to it.

use std::sync::Arc;

use tickwork_content::Assets;
use tickwork_render_wgpu::{Frame, Gpu, Quality, RenderError, Stats, WgpuRenderer};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Window};

use super::surface::{Health, Repair};
use crate::error::{Result, ViewError};
use crate::session::Session;
use crate::settings::{Graphics, Settings};

pub(super) struct Screen {
    pub window: Arc<Window>,
    title: String,
    pub health: Health,
    pub renderer: WgpuRenderer,
    pub egui: egui_winit::State,
    painter: egui_wgpu::Renderer,
    instance: wgpu::Instance,
    /// `None` only between a loss and its repair.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    software: bool,
    quality: Quality,
    assets: Arc<Assets>,
    /// The first error that the device reported.
    fault: Arc<std::sync::OnceLock<String>>,
}

fn no_display(cause: impl ToString) -> ViewError {
    ViewError::NoDisplay(cause.to_string())
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop, title: String, settings: &Settings) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title(&title)
            .with_inner_size(winit::dpi::LogicalSize::new(settings.size[0], settings.size[1]))
            .with_fullscreen(settings.fullscreen.then_some(Fullscreen::Borderless(None)));
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_display)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance
            .create_surface(window.clone())
            .map_err(|cause| RenderError::NoAdapter(cause.to_string()))?;
        let (adapter, gpu) = Gpu::open(&instance, Some(&surface))?;
        let fault = Arc::new(std::sync::OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        gpu.device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        gpu.device.set_device_lost_callback(move |_, cause| drop(on_loss.set(cause)));

        let unusable = || RenderError::NoAdapter("none can draw to this window".into());
        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or_else(unusable)?;
        // egui blends best in a format that does not encode sRGB by itself.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let offered = surface.get_capabilities(&adapter).formats;
        config.format = offered.into_iter().find(|format| plain.contains(format)).unwrap_or(config.format);

        let context = egui::Context::default();
        crate::overlay::style(&context);
        let largest = gpu.device.limits().max_texture_dimension_2d as usize;
        let software = adapter.get_info().device_type == wgpu::DeviceType::Cpu;
        let quality = quality(settings, software);
        Ok(Self {
            health: Health::new(window.inner_size().into()),
            egui: egui_winit::State::new(context, egui::ViewportId::ROOT, &window, None, None, Some(largest)),
            painter: egui_wgpu::Renderer::new(&gpu.device, config.format, Default::default()),
            renderer: WgpuRenderer::new(gpu, quality)?,
            assets: Arc::default(),
            surface: Some(surface),
            window,
            title,
            instance,
            config,
            software,
            quality,
            fault,
        })
    }

    /// The size of what is drawn, in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    /// Follows the settings and the level.
    fn adopt(&mut self, session: &Session<'_>) -> Result {
        let mode = if session.settings.vsync {
            wgpu::PresentMode::AutoVsync
        } else {
            wgpu::PresentMode::AutoNoVsync
        };
        if std::mem::replace(&mut self.config.present_mode, mode) != mode {
            self.health.needs(Repair::Configure);
        }
        let wanted = quality(&session.settings, self.software);
        if std::mem::replace(&mut self.quality, wanted) != wanted {
            self.renderer = WgpuRenderer::new(self.renderer.gpu().clone(), wanted)?;
            self.assets = Arc::default();
        }
        if !Arc::ptr_eq(&self.assets, &session.level.1) {
            self.assets = session.level.1.clone();
            self.renderer.set_assets(self.assets.clone());
            let title = session.document.title(&session.level.0);
            if std::mem::replace(&mut self.title, title) != self.title {
                self.window.set_title(&self.title);
            }
        }
        Ok(())
    }

    fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let Some(repair) = self.health.before_frame() else { return Ok(None) };
        self.surface.take_if(|_| repair == Repair::Recreate);
        let surface = match &mut self.surface {
            Some(surface) => surface,
            none => none.insert(self.instance.create_surface(self.window.clone()).map_err(no_display)?),
        };
        if repair != Repair::None {
            let device = &self.renderer.gpu().device;
            [self.config.width, self.config.height] =
                self.health.size().map(|side| side.min(device.limits().max_texture_dimension_2d));
            surface.configure(device, &self.config);
        }
        Ok(self.health.acquired(surface.get_current_texture()))
    }

    /// Draws the world and the overlay; `None` if there is nothing to draw to just now.
    pub fn draw(&mut self, session: &Session<'_>, mut overlay: egui::FullOutput) -> Result<Option<Stats>> {
        let gpu = self.renderer.gpu().clone();
        let mut textures = std::mem::take(&mut overlay.textures_delta);
        for (id, deltas) in textures.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(&gpu.device, &gpu.queue, id, delta));
        }
        let unused = std::mem::take(&mut textures.free);
        self.adopt(session)?;
        let stats = self.acquire()?.map(|texture| {
            let target = texture.texture.create_view(&Default::default());
            let mut frame =
                Frame::between(&session.previous.snapshot, &session.current.snapshot, session.blend());
            frame.viewports = session.viewports().into_iter().map(|(_, viewport)| viewport).collect();
            frame.highlight = session.selected;
            let stats = self.renderer.draw(&frame, &target, self.config.format);
            self.paint(&gpu, &target, overlay);
            self.window.pre_present_notify();
            gpu.queue.present(texture);
            stats
        });
        unused.iter().for_each(|id| self.painter.free_texture(id));
        let stats = stats.transpose()?;
        self.fault.get().map_or(Ok(stats), |cause| Err(RenderError::Device(cause.clone()).into()))
    }

    fn paint(&mut self, gpu: &Gpu, target: &wgpu::TextureView, overlay: egui::FullOutput) {
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: self.size(),
            pixels_per_point: overlay.pixels_per_point,
        };
        let jobs = self.egui.egui_ctx().tessellate(overlay.shapes, overlay.pixels_per_point);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &jobs, &screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color =
            wgpu::RenderPassColorAttachment { view: target, depth_slice: None, resolve_target: None, ops };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        self.painter.render(&mut pass.forget_lifetime(), &jobs, &screen);
        gpu.queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}

fn quality(settings: &Settings, software: bool) -> Quality {
    let fast = settings.graphics == Graphics::Fast || (settings.graphics == Graphics::Auto && software);
    let mut quality = if fast { Quality::FAST } else { Quality::BEST };
    quality.grid = settings.grid;
    quality
}
