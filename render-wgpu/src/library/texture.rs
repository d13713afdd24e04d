//! Textures on the device.

use tickwork_content::drawing::{alpha_of, halved};
use tickwork_content::model::{Alpha, Texture};
use wgpu::util::DeviceExt;

use crate::gpu::{Gpu, flat_texture};

/// A texture on the device.
#[derive(Clone)]
pub(crate) struct Sheet {
    pub view: wgpu::TextureView,
    /// What its alpha seems to be for, where no material says.
    pub alpha: Alpha,
}

impl Sheet {
    /// Uploads every level that the device has room for.
    pub fn upload(gpu: &Gpu, texture: &Texture) -> Self {
        let smaller: Vec<_> = std::iter::successors(halved(texture), halved).collect();
        let limit = gpu.device.limits().max_texture_dimension_2d;
        let levels: Vec<_> = [texture]
            .into_iter()
            .chain(&smaller)
            .filter(|level| level.width.max(level.height) <= limit)
            .collect();
        let bytes = levels.iter().map(|level| level.pixels.as_flattened()).collect::<Vec<_>>().concat();
        let (format, usage) = (wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureUsages::TEXTURE_BINDING);
        let wanted = wgpu::TextureDescriptor {
            mip_level_count: levels.len() as u32,
            ..flat_texture([levels[0].width, levels[0].height], format, usage)
        };
        let made = gpu.device.create_texture_with_data(&gpu.queue, &wanted, Default::default(), &bytes);
        Self { view: made.create_view(&Default::default()), alpha: alpha_of(texture) }
    }
}

pub(crate) fn white() -> Texture {
    Texture::new(1, 1, vec![[255; 4]])
}
