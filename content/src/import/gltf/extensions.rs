//! What to do about each extension that a file requires.
//!
//! One that is not read stops the load only if it could change the shape. Otherwise the model collides as it should, and
//! is only drawn more plainly.

use serde_json::Value;

use super::json::Header;
use crate::Error;
use crate::import::{Importer, Result};

/// Those that are read, or that ask nothing of a reader.
const READ: [&str; 15] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "GODOT_single_root",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// Extensions are named `VENDOR_scope_feature`. These are how the names go on for those that leave a model's shape alone.
const HARMLESS: [&str; 16] = [
    "animation_pointer",
    "audio",
    "blend",
    "camera",
    "environment",
    "image",
    "interactivity",
    "light",
    "lod",
    "material",
    "node_hoverability",
    "node_selectability",
    "packing",
    "technique",
    "texture",
    "xmp",
];

pub(super) fn check(header: &Header, importer: &mut Importer<'_>) -> Result<()> {
    let unread = header.extensions_required.iter().map(String::as_str).filter(|name| !READ.contains(name));
    let (plainer, lacking): (Vec<_>, Vec<_>) = unread.partition(|name| changes_only_looks(name, header));
    if !lacking.is_empty() {
        let cause = format!("the file requires {}, which Tickwork does not support", lacking.join(" and "));
        return Err(Error::because(cause).with_help("export it again without that extension or compression"));
    }
    for name in plainer {
        importer.warn(Error::because(match name {
            "KHR_lights_punctual" => format!("the lights of {name} are left out: give the scene its own"),
            _ => format!("{name} is left out, which changes only how the model looks"),
        }));
    }
    Ok(())
}

/// By its name, or because it is found on materials, their textures or cameras.
fn changes_only_looks(name: &str, header: &Header) -> bool {
    let scope = name.split_once('_').map_or("", |(_, scope)| scope);
    let Header { materials, textures, images, samplers, cameras, .. } = header;
    HARMLESS.iter().any(|start| scope.starts_with(start))
        || [materials, textures, images, samplers, cameras].into_iter().any(|list| has_key(list, name))
}

/// The parser's own limit on nesting bounds the recursion.
fn has_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        Value::Object(entries) => entries.iter().any(|(name, item)| name == key || has_key(item, key)),
        _ => false,
    }
}
