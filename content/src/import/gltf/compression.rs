//! Draco primitives and meshopt buffer views, unpacked.

use std::collections::BTreeMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};
use draco_gltf::meshopt::{MeshoptFilter, MeshoptMode, decode_buffer_view};
use tickwork_sim::limits;

use super::data::{Accessor, Data};
use super::json;
use crate::Error;
use crate::import::{Importer, Result, lookup};

/// The bytes of a buffer view, from the `packed` ones that `json` names.
pub(super) fn meshopt(json: &json::Meshopt, packed: &[u8], importer: &mut Importer<'_>) -> Result<Vec<u8>> {
    let length = json.count.saturating_mul(json.byte_stride);
    importer.spend::<u8>(length)?;
    let mut bytes = vec![0; length];
    let mut decode = || {
        let mode = MeshoptMode::from_name(&json.mode)?;
        let filter = MeshoptFilter::from_name(json.filter.as_deref().unwrap_or("NONE"))?;
        decode_buffer_view(&mut bytes, packed, mode, filter, json.count, json.byte_stride)
    };
    decode().map_err(Error::because)?;
    Ok(bytes)
}

/// What stands in for the accessors of a Draco primitive.
pub(super) struct Draco {
    pub indices: Vec<u32>,
    /// By accessor: the components of an element, and all of them as little-endian floats.
    attributes: BTreeMap<usize, (usize, Vec<u8>)>,
}

impl Draco {
    /// `None` if the primitive is not compressed, or has a plain copy too.
    pub fn of(json: &json::Primitive, data: &Data<'_>, importer: &mut Importer<'_>) -> Result<Option<Self>> {
        let accessors = &data.document.accessors;
        let positions = json.attributes.get("POSITION").and_then(|&index| accessors.get(index));
        let plain = positions.is_some_and(|positions| data.is_backed(positions));
        let Some(draco) = json.extensions.draco.as_ref().filter(|_| !plain) else { return Ok(None) };
        let most = DecodeLimits::default()
            .with_max_faces(
                (limits::TRIANGLES as u64).min(importer.allowance() / size_of::<[u32; 3]>() as u64),
            )
            .with_max_decoded_bytes(importer.allowance());
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(data.view(draco.buffer_view)?).with_limits(most), &mut mesh)
            .map_err(|error| Error::because(format!("its Draco data can't be decoded: {error}")))?;
        let mut attributes = BTreeMap::new();
        for (name, &id) in &draco.attributes {
            let Some(&index) = json.attributes.get(name) else { continue };
            let attribute = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
            let attribute = attribute
                .ok_or_else(|| Error::because(format!("its Draco data has no {name} (number {id})")))?;
            let normalized = lookup(accessors, index, "accessor")?.normalized || name.starts_with("COLOR_");
            let full = match attribute.data_type() {
                DataType::Int8 if normalized => 127.0,
                DataType::Uint8 if normalized => 255.0,
                DataType::Int16 if normalized => 32767.0,
                DataType::Uint16 if normalized => 65535.0,
                _ => 1.0,
            };
            let width = usize::from(attribute.num_components());
            importer.spend::<f32>(mesh.num_points().saturating_mul(width))?;
            let values = attribute.read_f32s(mesh.num_points(), width);
            let bytes = values.into_iter().flat_map(|value| (value / full).to_le_bytes()).collect();
            attributes.insert(index, (width, bytes));
        }
        Ok(Some(Self {
            indices: mesh.faces().as_flattened().iter().map(|point| point.0).collect(),
            attributes,
        }))
    }

    /// As [`Data::accessor`], if it is one of those that were compressed.
    pub fn accessor(&self, index: usize, widths: &[usize]) -> Option<Result<Accessor<'_>>> {
        let (width, bytes) = self.attributes.get(&index)?;
        let wrong = || Error::because(format!("{width} components in its Draco data are wrong here"));
        Some(widths.contains(width).then(|| Accessor::of_floats(bytes, *width)).ok_or_else(wrong))
    }
}
