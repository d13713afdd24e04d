//! A model's material and an object's look, combined for the shaders.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use tickwork_content::model::{self, Alpha, Material};
use tickwork_sim::Aabb;
use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::scene::{Flipbook, LookDef, TextureId, Wrap};
use wgpu::BindingResource::{Sampler, TextureView};

use super::texture::Sheet;
use crate::pipelines::Pipelines;

/// What of a look keeps two appearances from being drawn together, in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Finish {
    texture: Option<TextureId>,
    wrap: Wrap,
    tiling: [u32; 2],
    flipbook: Option<[u32; 3]>,
    switches: [bool; 2],
    impostor: Option<u32>,
}

impl Finish {
    pub fn of(look: &LookDef) -> Self {
        Self {
            texture: look.texture,
            wrap: look.wrap,
            tiling: look.tiling.map(f32::to_bits),
            flipbook: look.flipbook.map(|book| [book.columns, book.rows, book.fps.to_bits()]),
            switches: [look.cast_shadows, look.unlit],
            impostor: look.impostor.map(f32::to_bits),
        }
    }
}

/// `Material` in the shaders.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniform {
    pub color: [f32; 4],
    pub emissive: [f32; 3],
    pub cutoff: f32,
    pub center: Vec3,
    pub roughness: f32,
    pub half_size: Vec3,
    pub metallic: f32,
    pub tiling: Vec2,
    pub frames: Vec2,
    pub fps: f32,
    pub mapping: u32,
    pub unlit: u32,
    pub uses_alpha: u32,
}

impl Uniform {
    pub fn bind(
        &self,
        pipelines: &Pipelines,
        textures: [&wgpu::TextureView; 2],
        sampler: &wgpu::Sampler,
    ) -> wgpu::BindGroup {
        let buffer = pipelines.gpu.buffer("material", wgpu::BufferUsages::UNIFORM, &[*self]);
        let [colors, normals] = textures.map(TextureView);
        let resources = [buffer.as_entire_binding(), colors, normals, Sampler(sampler)];
        pipelines.gpu.bind(&pipelines.layouts.material, resources)
    }
}

/// Where texture coordinates come from: the `MAP_` constants of the shaders.
#[derive(Clone, Copy)]
enum Mapping {
    None,
    Mesh,
    Flat,
    Cylinder,
    Sphere,
    /// Along the axis nearest each normal, for a mesh that has no coordinates of its own.
    Faces,
}

/// What materials share.
pub(crate) struct Defaults {
    white: Sheet,
    samplers: HashMap<([wgpu::AddressMode; 2], bool), wgpu::Sampler>,
}

impl Defaults {
    pub fn new(pipelines: &Pipelines) -> Self {
        Self { white: Sheet::upload(&pipelines.gpu, &super::texture::white()), samplers: HashMap::new() }
    }

    /// A material for the sky and for lines, which read none. With a gap in their layout instead, some drivers
    /// lose the bind group after it.
    pub fn blank(&mut self, pipelines: &Pipelines) -> wgpu::BindGroup {
        let sampler = self.sampler(pipelines, None);
        Uniform::default().bind(pipelines, [&self.white.view; 2], &sampler)
    }

    /// The sampler that a material asks for; with none, a smooth one that repeats.
    pub fn sampler(&mut self, pipelines: &Pipelines, material: Option<&Material>) -> wgpu::Sampler {
        use wgpu::{AddressMode, FilterMode};
        let mode = |wrap| match wrap {
            model::Edge::Mirror => AddressMode::MirrorRepeat,
            model::Edge::Clamp => AddressMode::ClampToEdge,
            _ => AddressMode::Repeat,
        };
        let (modes, pixelated) =
            material.map_or(([AddressMode::Repeat; 2], false), |own| (own.wrap.map(mode), own.pixelated));
        // Software adapters filter anisotropically with a wide, slow blur.
        let software = pipelines.gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        let anisotropic = pipelines.quality.antialias && !software;
        let make = || {
            pipelines.gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: modes[0],
                address_mode_v: modes[1],
                mag_filter: if pixelated { FilterMode::Nearest } else { FilterMode::Linear },
                min_filter: FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if anisotropic && !pixelated { 8 } else { 1 },
                ..Default::default()
            })
        };
        self.samplers.entry((modes, pixelated)).or_insert_with(make).clone()
    }
}

/// One material, ready to draw with.
pub(crate) struct Paint {
    pub group: wgpu::BindGroup,
    pub alpha: Alpha,
    pub double_sided: bool,
}

impl Paint {
    pub(super) fn new(
        pipelines: &Pipelines,
        material: &Material,
        look: &LookDef,
        sheet: Option<&Sheet>,
        defaults: &mut Defaults,
        has_uvs: bool,
        bounds: &Aabb,
    ) -> Self {
        let alpha = match sheet {
            Some(sheet) if look.texture.is_some() && material.alpha == Alpha::Opaque => sheet.alpha,
            _ => material.alpha,
        };
        let mapping = match look.wrap {
            _ if sheet.is_none() => Mapping::None,
            Wrap::Flat => Mapping::Flat,
            Wrap::Cylinder => Mapping::Cylinder,
            Wrap::Sphere => Mapping::Sphere,
            _ if has_uvs => Mapping::Mesh,
            _ => Mapping::Faces,
        };
        let book = look.flipbook.unwrap_or(Flipbook::new(1, 1, 0.0));
        let uniform = Uniform {
            color: material.color,
            emissive: material.emissive,
            cutoff: if let Alpha::Cutout(cutoff) = alpha { cutoff } else { 0.0 },
            center: bounds.center(),
            roughness: material.roughness.clamp(0.15, 1.0),
            half_size: (bounds.size() * 0.5).max(Vec3::splat(1e-6)),
            metallic: material.metallic,
            tiling: look.tiling.into(),
            frames: Vec2::new(book.columns.max(1) as f32, book.rows.max(1) as f32),
            fps: book.fps,
            mapping: mapping as u32,
            unlit: u32::from(material.unlit || look.unlit),
            uses_alpha: u32::from(alpha != Alpha::Opaque),
        };
        let sampler = defaults.sampler(pipelines, Some(material).filter(|_| look.texture.is_none()));
        let group =
            uniform.bind(pipelines, [&sheet.unwrap_or(&defaults.white).view, &defaults.white.view], &sampler);
        Self { group, alpha, double_sided: material.double_sided }
    }
}
