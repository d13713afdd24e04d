//! Tickwork's materials and textures as Bevy's. Objects of one material and one tint share an asset, so Bevy batches them.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use tickwork::content::drawing::{alpha_of, halved, opaque, placeholder};
use tickwork::content::model::{self, Alpha, Edge, Model};
use tickwork::scene::{Flipbook, LookDef, TextureId};

use super::library::{Library, Source};
use crate::Simulation;

/// A material before any tint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Paint(usize);

#[derive(PartialEq, Eq, Hash)]
struct PaintKey {
    material: (Source, usize),
    texture: Option<TextureId>,
    tiling: [u32; 2],
    flipbook: Option<[u32; 3]>,
    unlit: bool,
    emissive: [u32; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Picture {
    OfLook(TextureId),
    /// With its edges, and whether it is pixelated and whether its alpha is ignored.
    OfModel(Source, usize, [Edge; 2], [bool; 2]),
}

#[derive(Default)]
pub(super) struct Materials {
    numbers: HashMap<PaintKey, Paint>,
    paints: Vec<StandardMaterial>,
    flipbooks: Vec<(Paint, Flipbook)>,
    images: HashMap<Picture, (Handle<Image>, Alpha)>,
    tinted: HashMap<(Paint, [u32; 4]), Handle<StandardMaterial>>,
    /// The size of `tinted` at which the unused are dropped: a game that fades a tint makes one on every tick.
    sweep_at: usize,
}

impl Materials {
    pub fn paint(
        &mut self,
        source: Source,
        model: &Model,
        number: usize,
        look: &LookDef,
        assets: &tickwork::content::Assets,
        images: &mut Assets<Image>,
    ) -> Paint {
        let own = &model.materials[number];
        let has_map = look.emissive_map.is_some() || own.emissive_map.is_some();
        let emissive = look.emissive.filter(|_| !has_map).unwrap_or(own.emissive);
        let key = PaintKey {
            material: (source, number),
            texture: look.texture,
            tiling: look.tiling.map(f32::to_bits),
            flipbook: look.flipbook.map(|book| [book.columns, book.rows, book.fps.to_bits()]),
            unlit: look.unlit,
            emissive: emissive.map(f32::to_bits),
        };
        if let Some(&paint) = self.numbers.get(&key) {
            return paint;
        }
        let switches = [own.pixelated, own.alpha == Alpha::Opaque];
        let picture = match (look.texture, own.texture) {
            (Some(id), _) => Some((Picture::OfLook(id), assets.texture(id))),
            (None, at) => {
                at.map(|at| (Picture::OfModel(source, at, own.wrap, switches), model.images.get(at)))
            }
        };
        let texture = picture
            .map(|(key, file)| self.images.entry(key).or_insert_with(|| upload(key, file, images)).clone());
        let alpha = match &texture {
            Some((_, alpha)) if look.texture.is_some() && own.alpha == Alpha::Opaque => *alpha,
            _ => own.alpha,
        };
        let paint = Paint(self.paints.len());
        self.paints.push(StandardMaterial {
            base_color: LinearRgba::from_f32_array(own.color).into(),
            base_color_texture: texture.map(|(handle, _)| handle),
            emissive: LinearRgba::from_f32_array_no_alpha(emissive),
            perceptual_roughness: own.roughness,
            // With no pictures of the surroundings to reflect, a rough metal keeps some diffuse light or it would be black.
            metallic: own.metallic * (1.0 - 0.75 * own.roughness),
            alpha_mode: match alpha {
                Alpha::Cutout(threshold) => AlphaMode::Mask(threshold),
                Alpha::Blend => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            double_sided: own.double_sided,
            cull_mode: (!own.double_sided).then_some(Face::Back),
            unlit: own.unlit || look.unlit,
            uv_transform: Affine2::from_scale(look.tiling.into()),
            ..default()
        });
        self.flipbooks.extend(look.flipbook.map(|book| (paint, book)));
        *self.numbers.entry(key).or_insert(paint)
    }

    pub fn tinted(
        &mut self,
        paint: Paint,
        tint: LinearRgba,
        store: &mut Assets<StandardMaterial>,
    ) -> Handle<StandardMaterial> {
        if self.tinted.len() >= self.sweep_at {
            self.tinted
                .retain(|_, handle| matches!(handle, Handle::Strong(users) if Arc::strong_count(users) > 1));
            self.sweep_at = self.tinted.len() * 2 + 64;
        }
        let make = || {
            let mut material = self.paints[paint.0].clone();
            material.base_color =
                LinearRgba::from_vec4(material.base_color.to_linear().to_vec4() * tint.to_vec4()).into();
            if tint.alpha < 1.0 {
                material.alpha_mode = AlphaMode::Blend;
            }
            store.add(material)
        };
        self.tinted.entry((paint, tint.to_f32_array().map(f32::to_bits))).or_insert_with(make).clone()
    }
}

/// An image with its smaller copies, and what its alpha seems to be for.
fn upload(
    picture: Picture,
    file: Option<&model::Image>,
    images: &mut Assets<Image>,
) -> (Handle<Image>, Alpha) {
    // A file that was not found has been reported with the level's assets.
    let decoded = file.filter(|file| file.bytes.is_some()).map(model::Image::decode);
    let texture =
        decoded.and_then(|it| it.inspect_err(|cause| warn!("{cause}")).ok()).unwrap_or_else(placeholder);
    let texture = if matches!(picture, Picture::OfModel(.., [_, true])) { opaque(texture) } else { texture };
    let size = Extent3d { width: texture.width, height: texture.height, depth_or_array_layers: 1 };
    let (alpha, levels) =
        (alpha_of(&texture), std::iter::successors(Some(texture), halved).collect::<Vec<_>>());
    let usage = RenderAssetUsages::default();
    let mut image = Image::new_uninit(size, TextureDimension::D2, TextureFormat::Rgba8UnormSrgb, usage);
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    image.data = Some(levels.iter().map(|level| level.pixels.as_flattened()).collect::<Vec<_>>().concat());
    let (edges, is_pixelated) = match picture {
        Picture::OfLook(_) => ([Edge::Repeat; 2], false),
        Picture::OfModel(_, _, edges, [is_pixelated, _]) => (edges, is_pixelated),
    };
    let [address_mode_u, address_mode_v] = edges.map(|edge| match edge {
        Edge::Mirror => ImageAddressMode::MirrorRepeat,
        Edge::Clamp => ImageAddressMode::ClampToEdge,
        _ => ImageAddressMode::Repeat,
    });
    let mag_filter = if is_pixelated { ImageFilterMode::Nearest } else { ImageFilterMode::Linear };
    let sampler = ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        ..ImageSamplerDescriptor::linear()
    };
    image.sampler = ImageSampler::Descriptor(sampler);
    (images.add(image), alpha)
}

/// Flip-books play by the tick, so that a replay shows the same frames.
pub(super) fn turn_pages(
    simulation: Res<Simulation>,
    mut library: ResMut<Library>,
    mut store: ResMut<Assets<StandardMaterial>>,
) {
    let seconds = simulation.tick() as f64 / f64::from(library.content.settings().tick_rate);
    let Materials { paints, flipbooks, tinted, .. } = &mut library.materials;
    for &(paint, book) in &*flipbooks {
        let (columns, rows) = (u64::from(book.columns.max(1)), u64::from(book.rows.max(1)));
        let frame = (seconds * f64::from(book.fps) + 1e-3) as u64 % (columns * rows);
        let (cell, corner) = (
            vec2(columns as f32, rows as f32).recip(),
            vec2((frame % columns) as f32, (frame / columns) as f32),
        );
        let page = Affine2::from_scale_angle_translation(cell, 0.0, corner * cell);
        if std::mem::replace(&mut paints[paint.0].uv_transform, page) != page {
            for (_, handle) in tinted.iter().filter(|(key, _)| key.0 == paint) {
                store.get_mut(handle).into_iter().for_each(|mut material| material.uv_transform = page);
            }
        }
    }
}
