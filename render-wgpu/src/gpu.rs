//! A device, and the few kinds of buffer and texture that the renderer keeps on it.

use bytemuck::Pod;
use wgpu::util::DeviceExt;

use crate::RenderError;

/// A device and its queue. Clones share them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// Makes buffers, textures and pipelines.
    pub device: wgpu::Device,
    /// Runs the work.
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// A device that the host has opened.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue }
    }

    /// Opens the best adapter that can draw to `surface`, with all of its limits, for a host that has no device
    /// yet. `WGPU_POWER_PREF=low` prefers an integrated one.
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<(wgpu::Adapter, Self), RenderError> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|cause| RenderError::NoAdapter(cause.to_string()))?;
        if !adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::VERTEX_STORAGE) {
            return Err(RenderError::Unsupported);
        }
        let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&wanted)).map_err(RenderError::device)?;
        Ok((adapter, Self { device, queue }))
    }

    /// Opens a device with no window. `WGPU_BACKEND` chooses among backends.
    pub fn headless() -> Result<Self, RenderError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        Ok(Self::open(&instance, None)?.1)
    }

    /// Runs `work`, and returns as an error what wgpu would otherwise panic with.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T, RenderError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let done = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.first().map_or(Ok(done), |error| Err(RenderError::device(error)))
    }

    pub(crate) fn buffer<T: Pod>(&self, label: &str, usage: wgpu::BufferUsages, items: &[T]) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        })
    }

    pub(crate) fn blank_buffer(&self, label: &str, usage: wgpu::BufferUsages, size: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// A texture to draw into, and then to sample or copy unless it has several samples.
    pub(crate) fn canvas(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        samples: u32,
    ) -> wgpu::TextureView {
        use wgpu::TextureUsages as Usage;
        let afterwards = match (samples, format.has_depth_aspect()) {
            (1, true) => Usage::TEXTURE_BINDING,
            (1, false) => Usage::TEXTURE_BINDING | Usage::COPY_SRC,
            _ => Usage::empty(),
        };
        let wanted = wgpu::TextureDescriptor {
            sample_count: samples,
            ..flat_texture(size, format, Usage::RENDER_ATTACHMENT | afterwards)
        };
        self.device.create_texture(&wanted).create_view(&Default::default())
    }

    /// A bind group whose bindings are numbered in order.
    pub(crate) fn bind<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource<'_>; N],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Waits for a texture of four-byte texels, and returns them row by row with no padding.
    pub(crate) fn read(&self, texture: &wgpu::Texture) -> Result<Vec<[u8; 4]>, RenderError> {
        /// Rows copied at a time, so that a large picture needs no buffer past the device's limit.
        const BAND: u32 = 1024;
        let (width, height) = (texture.width(), texture.height());
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let mut texels = Vec::with_capacity(width as usize * height as usize);
        for y in (0..height).step_by(BAND as usize) {
            let rows = BAND.min(height - y);
            let buffer =
                self.blank_buffer("read-back", wgpu::BufferUsages::MAP_READ, u64::from(stride * rows));
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: 0, y, z: 0 },
                    ..texture.as_image_copy()
                },
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                wgpu::Extent3d { width, height: rows, depth_or_array_layers: 1 },
            );
            self.queue.submit([encoder.finish()]);
            // A failure to map shows as an error from `get_mapped_range`.
            buffer.map_async(wgpu::MapMode::Read, .., |_| {});
            self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
            for row in buffer.get_mapped_range(..).map_err(RenderError::device)?.chunks(stride as usize) {
                texels.extend_from_slice(bytemuck::cast_slice(&row[..width as usize * 4]));
            }
        }
        Ok(texels)
    }
}

/// A two-dimensional texture of one level and one sample.
pub(crate) fn flat_texture(
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

/// Starts a pass that clears what it draws to. Depth is reversed, so 0 is far away.
pub(crate) fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    label: &str,
    colors: &[Option<wgpu::RenderPassColorAttachment<'_>>],
    depth: Option<&wgpu::TextureView>,
) -> wgpu::RenderPass<'e> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: colors,
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

/// An attachment that starts as zeros.
pub(crate) fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() }
}

/// A list on the device that remembers what it holds, and so uploads only what changed.
pub(crate) struct Mirror<T> {
    label: &'static str,
    buffer: wgpu::Buffer,
    held: Vec<T>,
}

impl<T: Pod> Mirror<T> {
    pub fn new(gpu: &Gpu, label: &'static str, usage: wgpu::BufferUsages) -> Self {
        Self { label, buffer: gpu.blank_buffer(label, usage, 16 * size_of::<T>() as u64), held: Vec::new() }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    pub fn held(&self) -> &[T] {
        &self.held
    }

    /// Replaces everything from `start` on with `items`. Returns the bytes uploaded.
    pub fn write(&mut self, gpu: &Gpu, start: usize, items: &[T]) -> u64 {
        let old = &self.held[start..];
        let differs =
            |&at: &usize| old.get(at).map(bytemuck::bytes_of) != Some(bytemuck::bytes_of(&items[at]));
        let first = (0..items.len()).find(differs).unwrap_or(items.len());
        let last = (first..items.len()).rfind(differs).map_or(first, |at| at + 1);
        let mut changed = start + first..start + last;
        self.held.truncate(start);
        self.held.extend_from_slice(items);

        let needed = size_of_val(self.held.as_slice()) as u64;
        if needed > self.buffer.size() {
            let roomy = (needed + needed / 2).min(gpu.device.limits().max_storage_buffer_binding_size);
            self.buffer =
                gpu.blank_buffer(self.label, self.buffer.usage(), roomy.max(needed).next_multiple_of(16));
            changed = 0..self.held.len();
        }
        let bytes: &[u8] = bytemuck::cast_slice(&self.held[changed.clone()]);
        if !bytes.is_empty() {
            gpu.queue.write_buffer(&self.buffer, (changed.start * size_of::<T>()) as u64, bytes);
        }
        bytes.len() as u64
    }
}
