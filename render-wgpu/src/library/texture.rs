//! Textures on the device.

use std::collections::HashMap;

use tickwork_content::Warning;
use tickwork_content::drawing::{alpha_of, halved, masked, normal_levels, opaque, placeholder};
use tickwork_content::model::{Alpha, Image, Texture};
use wgpu::TextureFormat;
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
    pub fn of_colors(gpu: &Gpu, texture: Texture) -> Self {
        let alpha = alpha_of(&texture);
        let levels: Vec<_> = std::iter::successors(Some(texture), halved).collect();
        Self { view: upload(gpu, &levels, TextureFormat::Rgba8UnormSrgb), alpha }
    }

    fn of_normals(gpu: &Gpu, texture: Texture) -> Self {
        Self { view: upload(gpu, &normal_levels(texture), TextureFormat::Rgba8Unorm), alpha: Alpha::Opaque }
    }
}

/// Uploads every level that the device has room for.
fn upload(gpu: &Gpu, levels: &[Texture], format: TextureFormat) -> wgpu::TextureView {
    let limit = gpu.device.limits().max_texture_dimension_2d;
    let levels = &levels[levels.partition_point(|level| level.width.max(level.height) > limit)..];
    let bytes = levels.iter().map(|level| level.pixels.as_flattened()).collect::<Vec<_>>().concat();
    let wanted = wgpu::TextureDescriptor {
        mip_level_count: levels.len() as u32,
        ..flat_texture([levels[0].width, levels[0].height], format, wgpu::TextureUsages::TEXTURE_BINDING)
    };
    let made = gpu.device.create_texture_with_data(&gpu.queue, &wanted, Default::default(), &bytes);
    made.create_view(&Default::default())
}

pub(crate) fn white() -> Texture {
    Texture::new(1, 1, vec![[255; 4]])
}

/// The textures of one material.
#[derive(Clone, Default)]
pub(crate) struct Sheets {
    pub colors: Option<Sheet>,
    pub normals: Option<Sheet>,
    pub glows: Option<Sheet>,
}

/// What an image is to be drawn as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    /// Colours and alpha.
    Clear,
    /// Colours alone.
    Solid,
    Glows,
    Normals,
}

/// Uploads each image once for each way in which it is used. It knows an image by its address, so it must not outlive any.
pub(super) struct Shelf<'a> {
    gpu: &'a Gpu,
    sheets: HashMap<([Option<*const Image>; 2], Usage), Option<Sheet>>,
    pub warnings: Vec<Warning>,
}

impl<'a> Shelf<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, sheets: HashMap::new(), warnings: Vec::new() }
    }

    /// Colours that can't be had are a placeholder, and any other image is left out.
    pub fn get(&mut self, image: Option<&'a Image>, mask: Option<&'a Image>, usage: Usage) -> Option<Sheet> {
        let key = ([image, mask].map(|image| image.map(std::ptr::from_ref)), usage);
        if !self.sheets.contains_key(&key) {
            let sheet = self.make(image, mask, usage);
            self.sheets.insert(key, sheet);
        }
        self.sheets[&key].clone()
    }

    fn make(&mut self, image: Option<&Image>, mask: Option<&Image>, usage: Usage) -> Option<Sheet> {
        let texture = image.map(|image| self.decode(image));
        let texture = match usage {
            Usage::Normals => return Some(Sheet::of_normals(self.gpu, texture??)),
            Usage::Glows => opaque(texture??),
            Usage::Solid => opaque(texture?.unwrap_or_else(placeholder)),
            Usage::Clear => {
                match (texture.map(|it| it.unwrap_or_else(placeholder)), mask.and_then(|it| self.decode(it)))
                {
                    (colors, Some(mask)) => masked(&colors.unwrap_or_else(white), &mask),
                    (colors, None) => colors?,
                }
            }
        };
        Some(Sheet::of_colors(self.gpu, texture))
    }

    /// An image whose file was not found has been reported by the assets already.
    fn decode(&mut self, image: &Image) -> Option<Texture> {
        let warn = |cause: tickwork_content::Error| {
            let warning = cause.with_help("what uses it is drawn without it until it is mended").into();
            if image.bytes.is_some() && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        };
        image.decode().map_err(warn).ok()
    }
}
