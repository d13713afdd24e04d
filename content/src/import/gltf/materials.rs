//! Materials and their images, read when a primitive first uses them. A texture's faults are warnings.

use std::sync::Arc;

use tickwork_sim::math::{self, Mat3, Vec2};

use super::data::{self, Data};
use super::json;
use crate::Error;
use crate::import::{Importer, Result, lookup, mesh};
use crate::model::{Alpha, Edge, Image, Map, Material};

const NEAREST: usize = 9728;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

/// How much of what is behind it clear glass covers, and frosted glass. Less: a pane can't be seen at all.
const GLASS: [f32; 2] = [0.2, 0.6];

fn color_texture(material: &json::Material) -> Option<&json::TextureInfo> {
    let diffuse = || material.extensions.glossy.as_ref()?.diffuse_texture.as_ref();
    material.pbr_metallic_roughness.base_color_texture.as_ref().or_else(diffuse)
}

/// The texture whose coordinates a mesh of this material keeps.
pub(super) fn main_texture(material: &json::Material) -> Option<&json::TextureInfo> {
    color_texture(material).or(material.normal_texture.as_ref()).or(material.emissive_texture.as_ref())
}

impl json::TextureInfo {
    /// Which of a primitive's sets of coordinates it uses.
    pub fn set(&self) -> usize {
        self.extensions.transform.as_ref().and_then(|it| it.tex_coord).unwrap_or(self.tex_coord)
    }

    /// From that set to the image.
    pub fn transform(&self) -> Mat3 {
        self.extensions.transform.as_ref().map_or(Mat3::IDENTITY, |it| {
            let ((sin, cos), scale) = (math::sin_cos(-it.rotation), it.scale.map_or(Vec2::ONE, Vec2::from));
            let (across, down) = (Vec2::new(cos, sin) * scale.x, Vec2::new(-sin, cos) * scale.y);
            Mat3::from_cols(across.extend(0.0), down.extend(0.0), Vec2::from(it.offset).extend(1.0))
        })
    }
}

pub(super) struct Materials<'a> {
    data: &'a Data<'a>,
    /// The model's index for each of the file's that has been read.
    materials: Vec<Option<usize>>,
    images: Vec<Option<usize>>,
}

impl<'a> Materials<'a> {
    pub fn new(data: &'a Data<'a>) -> Self {
        let json::Document { materials, images, .. } = data.document;
        Self { data, materials: vec![None; materials.len()], images: vec![None; images.len()] }
    }

    /// The model's index for the file's material.
    pub fn index(&mut self, index: Option<usize>, importer: &mut Importer<'_>) -> Result<usize> {
        let Some(index) = index else { return Ok(importer.plain_material()) };
        if let Some(known) = *lookup(&self.materials, index, "material")? {
            return Ok(known);
        }
        let json = &self.data.document.materials[index];
        let mut material = untextured(json);
        if let Some(main) = main_texture(json) {
            self.sample_as(main, &mut material);
            let mut map = |info: Option<&json::TextureInfo>, strength| {
                let map = self.map(info?, main, importer).map(|map| map.strength(strength));
                map.map_err(|fault| importer.warn(fault.within(format_args!("material {index}")))).ok()
            };
            let bumps = json.normal_texture.as_ref();
            material.texture = map(color_texture(json), [1.0; 3]).map(|map| map.image);
            material.normal_map = map(bumps, [bumps.and_then(|it| it.scale).unwrap_or(1.0); 3]);
            material.emissive_map = map(json.emissive_texture.as_ref(), emission(json));
        }
        Ok(*self.materials[index].insert(importer.add_material(material)))
    }

    fn sample_as(&self, info: &json::TextureInfo, material: &mut Material) {
        let json::Document { textures, samplers, .. } = self.data.document;
        let Some(sampler) = textures.get(info.index).and_then(|it| samplers.get(it.sampler?)) else { return };
        material.pixelated = sampler.mag_filter == NEAREST;
        material.wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
            CLAMP_TO_EDGE => Edge::Clamp,
            MIRRORED_REPEAT => Edge::Mirror,
            _ => Edge::Repeat,
        });
    }

    fn map(
        &mut self,
        info: &json::TextureInfo,
        main: &json::TextureInfo,
        importer: &mut Importer<'_>,
    ) -> Result<Map> {
        let (index, document) = (info.index, self.data.document);
        if info.set() != main.set() {
            return Err(Error::because(format!(
                "texture {index} needs a second set of coordinates, so it is left out"
            )));
        }
        let texture = lookup(&document.textures, index, "texture")?;
        let json::TextureExtensions { decoded, undecoded } = &texture.extensions;
        let source = texture.source.or_else(|| decoded.as_ref().or(undecoded.as_ref())?.source);
        let source = source.ok_or_else(|| Error::because(format!("texture {index} has no image")))?;
        let image = match *lookup(&self.images, source, "image")? {
            Some(known) => known,
            None => self.image(source, importer),
        };
        self.images[source] = Some(image);
        Ok(Map::new(image).relative(info.transform(), main.transform()))
    }

    fn image(&self, index: usize, importer: &mut Importer<'_>) -> usize {
        let json = &self.data.document.images[index];
        let bytes = match (&json.uri, json.buffer_view) {
            (Some(uri), _) => match data::embedded(uri) {
                Some(bytes) => bytes,
                None => return importer.image(uri, importer.file),
            },
            (None, Some(view)) => self
                .data
                .view(view)
                .and_then(|bytes| importer.spend::<u8>(bytes.len()).map(|()| Arc::from(bytes))),
            (None, None) => Err(Error::because("it has neither a URI nor a buffer view")),
        };
        let bytes = bytes.map_err(|fault| importer.warn(fault.within(format_args!("image {index}")))).ok();
        let name = json.name.clone().unwrap_or_else(|| format!("image {index}"));
        let name = format!("{}#{name}", importer.file.path().display());
        importer.model.images.push(Image { name, bytes });
        importer.model.images.len() - 1
    }
}

fn emission(json: &json::Material) -> [f32; 3] {
    let strength = json.extensions.emissive.emissive_strength.unwrap_or(1.0);
    json.emissive_factor.map(|value| value * strength)
}

/// No map of roughness or metal is drawn. A factor that scales one is a maximum, not a value, and taken alone would
/// turn the whole surface to metal.
fn untextured(json: &json::Material) -> Material {
    let (pbr, glossy) = (&json.pbr_metallic_roughness, json.extensions.glossy.as_ref());
    let roughness = glossy.and_then(|glossy| glossy.glossiness_factor).map(|gloss| 1.0 - gloss);
    let plain = Material::default();
    let mapped = pbr.metallic_roughness_texture.is_some();
    let mut material = Material {
        name: json.name.clone(),
        color: pbr
            .base_color_factor
            .or(glossy.and_then(|g| g.diffuse_factor))
            .unwrap_or(plain.color)
            .map(mesh::unit),
        emissive: if json.emissive_texture.is_some() { [0.0; 3] } else { emission(json) },
        roughness: mesh::unit(pbr.roughness_factor.or(roughness).unwrap_or(1.0))
            * if mapped { plain.roughness } else { 1.0 },
        metallic: if mapped || glossy.is_some() {
            0.0
        } else {
            mesh::unit(pbr.metallic_factor.unwrap_or(1.0))
        },
        alpha: match &*json.alpha_mode {
            "MASK" => Alpha::Cutout(mesh::unit(json.alpha_cutoff.unwrap_or(0.5))),
            "BLEND" => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: json.double_sided,
        unlit: json.extensions.unlit.is_some(),
        ..plain
    };
    // Nothing is refracted, so glass blends.
    let clear = mesh::unit(json.extensions.transmission.transmission_factor);
    if clear > 0.0 {
        let covers = GLASS[0] + (GLASS[1] - GLASS[0]) * material.roughness;
        let own = if material.alpha == Alpha::Opaque { 1.0 } else { material.color[3] };
        (material.color[3], material.alpha) = (own * (1.0 - clear * (1.0 - covers)), Alpha::Blend);
        material.metallic *= 1.0 - clear;
    }
    material
}
