//! A model's material and an object's look, combined for the shaders.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use tickwork_content::model::{self, Alpha, Map, Material};
use tickwork_sim::math::{Mat3, Vec2, Vec3, Vec4};
use tickwork_sim::scene::{Billboard, LookDef, TextureId, Wrap};
use wgpu::BindingResource::{Sampler, TextureView};

use super::Shell;
use super::geometry::Piece;
use super::texture::{Sheet, Sheets};
use crate::pipelines::Pipelines;

/// What of a look keeps two appearances from being drawn together, in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Finish {
    textures: [Option<TextureId>; 3],
    emissive: Option<[u32; 3]>,
    billboard: Option<Billboard>,
    hide: Vec<String>,
    wrap: Wrap,
    tiling: [u32; 2],
    flipbook: Option<[u32; 2]>,
    switches: [bool; 2],
    impostor: Option<u32>,
}

impl Finish {
    pub fn of(look: &LookDef) -> Self {
        Self {
            textures: [look.texture, look.normal_map, look.emissive_map],
            emissive: look.emissive.map(|color| color.map(f32::to_bits)),
            billboard: look.billboard,
            hide: look.hide.clone(),
            wrap: look.wrap,
            tiling: look.tiling.map(f32::to_bits),
            flipbook: look.flipbook.map(|book| [book.columns, book.rows]),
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
    /// Where the shell's bones at rest start among the poses.
    pub rest_bones: u32,
    pub mapping: u32,
    pub unlit: u32,
    pub uses_alpha: u32,
    /// What multiplies the emissive map; zero if there is none.
    pub glow: [f32; 3],
    /// What multiplies the normal map's slopes; zero if there is none.
    pub bumps: f32,
    /// The two rows that take texture coordinates to the normal map's, and the two to the emissive map's.
    pub map_rows: [[Vec4; 2]; 2],
    /// One of the shaders' `BILLBOARD_` constants.
    pub billboard: u32,
    pub padding: [u32; 3],
}

impl Uniform {
    pub fn bind(
        &self,
        pipelines: &Pipelines,
        textures: [&wgpu::TextureView; 3],
        sampler: &wgpu::Sampler,
    ) -> wgpu::BindGroup {
        let buffer = pipelines.gpu.buffer("material", wgpu::BufferUsages::UNIFORM, &[*self]);
        let [colors, normals, glows] = textures.map(TextureView);
        let resources = [buffer.as_entire_binding(), colors, normals, glows, Sampler(sampler)];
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
        Self { white: Sheet::of_colors(&pipelines.gpu, super::texture::white()), samplers: HashMap::new() }
    }

    /// A material for the sky, lines and plain particles, which read none. With a gap in their layout instead, some drivers
    /// lose the bind group after it.
    pub fn blank(&mut self, pipelines: &Pipelines) -> wgpu::BindGroup {
        let sampler = self.sampler(pipelines, None);
        Uniform::default().bind(pipelines, [&self.white.view; 3], &sampler)
    }

    /// The material of particles that have a texture.
    pub fn sprite(&mut self, pipelines: &Pipelines, sheet: &Sheet) -> wgpu::BindGroup {
        let sampler = self.sampler(pipelines, None);
        Uniform { mapping: Mapping::Mesh as u32, ..Uniform::default() }.bind(
            pipelines,
            [&sheet.view; 3],
            &sampler,
        )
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
    /// `laid_on` holds the textures of `look`, which replace the piece's own.
    pub(super) fn new(
        pipelines: &Pipelines,
        defaults: &mut Defaults,
        shell: &Shell,
        piece: &Piece,
        look: &LookDef,
        laid_on: &Sheets,
    ) -> Self {
        let (material, own) = &shell.materials[piece.material];
        let colors = laid_on.colors.as_ref().or(own.colors.as_ref());
        let (normals, bumps) = chosen(&laid_on.normals, &own.normals, material.normal_map);
        let (glows, glow) = chosen(&laid_on.glows, &own.glows, material.emissive_map);
        let alpha = match &laid_on.colors {
            Some(sheet) if material.alpha == Alpha::Opaque => sheet.alpha,
            _ => material.alpha,
        };
        let mapping = match look.wrap {
            _ if colors.or(normals).or(glows).is_none() => Mapping::None,
            Wrap::Flat => Mapping::Flat,
            Wrap::Cylinder => Mapping::Cylinder,
            Wrap::Sphere => Mapping::Sphere,
            _ if piece.has_uvs => Mapping::Mesh,
            _ => Mapping::Faces,
        };
        // Where there is a map, the look's colour scales it and does not shine by itself.
        let by_map = look.emissive_map.is_some() || look.emissive.is_some() && glows.is_some();
        let emissive = if by_map { [0.0; 3] } else { look.emissive.unwrap_or(material.emissive) };
        let frames = look.flipbook.map_or([1; 2], |book| [book.columns, book.rows]);
        let uniform = Uniform {
            color: material.color,
            emissive,
            cutoff: if let Alpha::Cutout(cutoff) = alpha { cutoff } else { 0.0 },
            center: shell.bounds.center(),
            roughness: material.roughness.clamp(0.15, 1.0),
            half_size: (shell.bounds.size() * 0.5).max(Vec3::splat(1e-6)),
            metallic: material.metallic,
            tiling: look.tiling.into(),
            frames: frames.map(|count| count.max(1) as f32).into(),
            rest_bones: shell.rest()[0],
            mapping: mapping as u32,
            unlit: u32::from(material.unlit || look.unlit),
            uses_alpha: u32::from(alpha != Alpha::Opaque),
            glow: look.emissive.filter(|_| glows.is_some()).unwrap_or(glow.strength),
            bumps: bumps.strength[0],
            map_rows: [bumps, glow].map(|map| rows(&map.transform)),
            billboard: look.billboard.map_or(0, |it| 1 + u32::from(it == Billboard::Upright)),
            padding: [0; 3],
        };
        let sampler = defaults.sampler(pipelines, Some(material).filter(|_| look.texture.is_none()));
        let views = [colors, normals, glows].map(|sheet| &sheet.unwrap_or(&defaults.white).view);
        Self { group: uniform.bind(pipelines, views, &sampler), alpha, double_sided: material.double_sided }
    }
}

/// The look's map if it has one, or else the material's. With neither, its strength is zero.
fn chosen<'a>(
    laid_on: &'a Option<Sheet>,
    own: &'a Option<Sheet>,
    map: Option<Map>,
) -> (Option<&'a Sheet>, Map) {
    match (laid_on, own.as_ref().zip(map)) {
        (Some(sheet), _) => (Some(sheet), Map::new(0)),
        (None, Some((sheet, map))) => (Some(sheet), map),
        (None, None) => (None, Map::new(0).strength([0.0; 3])),
    }
}

fn rows(transform: &Mat3) -> [Vec4; 2] {
    [0, 1].map(|row| transform.row(row).extend(0.0))
}
