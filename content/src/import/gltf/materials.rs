//! Materials and their images, read when a primitive first uses them.

use std::sync::Arc;

use super::data::{self, Data};
use super::json;
use crate::Error;
use crate::import::{Importer, Result, lookup, mesh};
use crate::model::{Alpha, Edge, Image, Material};

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

/// The texture that gives `material` its colour.
pub(super) fn color_texture(material: &json::Material) -> Option<&json::TextureInfo> {
    let diffuse = || material.extensions.glossy.as_ref()?.diffuse_texture.as_ref();
    material.pbr_metallic_roughness.base_color_texture.as_ref().or_else(diffuse)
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
        if let Some(info) = color_texture(json) {
            let textured = self.add_texture(&mut material, info.index, importer);
            textured.map_err(|error| error.within(format_args!("material {index}")))?;
        }
        Ok(*self.materials[index].insert(importer.add_material(material)))
    }

    fn add_texture(
        &mut self,
        material: &mut Material,
        index: usize,
        importer: &mut Importer<'_>,
    ) -> Result<()> {
        let texture = lookup(&self.data.document.textures, index, "texture")?;
        if let Some(sampler) = texture.sampler {
            let sampler = lookup(&self.data.document.samplers, sampler, "sampler")?;
            material.pixelated = sampler.mag_filter == NEAREST;
            material.wrap = [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
                CLAMP_TO_EDGE => Edge::Clamp,
                MIRRORED_REPEAT => Edge::Mirror,
                _ => Edge::Repeat,
            });
        }
        if let Some(source) = texture.source {
            if lookup(&self.images, source, "image")?.is_none() {
                let image = self
                    .image(source, importer)
                    .map_err(|error| error.within(format_args!("image {source}")));
                self.images[source] = Some(image?);
            }
            material.texture = self.images[source];
        }
        Ok(())
    }

    fn image(&self, index: usize, importer: &mut Importer<'_>) -> Result<usize> {
        let json = &self.data.document.images[index];
        let bytes = match (&json.uri, json.buffer_view) {
            (Some(uri), _) => match data::embedded(uri) {
                Some(bytes) => bytes?,
                None => return Ok(importer.image(uri, importer.file)),
            },
            (None, Some(view)) => {
                let bytes = self.data.view(view)?;
                importer.spend::<u8>(bytes.len())?;
                Arc::from(bytes)
            }
            (None, None) => return Err(Error::because("it has neither a URI nor a buffer view")),
        };
        let name = json.name.clone().unwrap_or_else(|| format!("image {index}"));
        let name = format!("{}#{name}", importer.file.path().display());
        importer.model.images.push(Image { name, bytes: Some(bytes) });
        Ok(importer.model.images.len() - 1)
    }
}

/// Only the colour texture is drawn. A factor that scales another texture is a maximum, not a value, and
/// taken alone would make the whole surface glow or turn to metal.
fn untextured(json: &json::Material) -> Material {
    let (pbr, glossy) = (&json.pbr_metallic_roughness, json.extensions.glossy.as_ref());
    let roughness = glossy.and_then(|glossy| glossy.glossiness_factor).map(|gloss| 1.0 - gloss);
    let plain = Material::default();
    let mapped = pbr.metallic_roughness_texture.is_some();
    let strength = json.extensions.emissive.emissive_strength.unwrap_or(1.0);
    Material {
        name: json.name.clone(),
        color: pbr
            .base_color_factor
            .or(glossy.and_then(|g| g.diffuse_factor))
            .unwrap_or(plain.color)
            .map(mesh::unit),
        emissive: json
            .emissive_factor
            .map(|value| if json.emissive_texture.is_some() { 0.0 } else { value * strength }),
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
    }
}
