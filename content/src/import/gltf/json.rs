//! The parts of a glTF document that Tickwork uses, under the names of the specification.
//!
//! Nothing here is validated beyond its type. Each index is checked where it is followed, so that a fault in
//! something unused, or an extension's empty stand-in, refuses no file.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::field::objects;

/// From the name of an attribute to its accessor.
pub(super) type Attributes = BTreeMap<String, usize>;

objects! {
    Header {
        asset: Asset,
        extensions_required: Vec<String>,
        materials: Value,
        textures: Value,
        images: Value,
        samplers: Value,
        cameras: Value,
    }
    Asset { version: Option<Value> }
    Document {
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
    }

    Scene { nodes: Vec<usize> }
    Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: [f32; 3],
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Vec<f32>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        instancing "EXT_mesh_gpu_instancing": Option<Instancing>,
        visibility "KHR_node_visibility": Visibility,
    }
    Visibility { visible: Option<bool> }
    Instancing { attributes: Attributes }
    Mesh { primitives: Vec<Primitive>, weights: Vec<f32> }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<usize>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { draco "KHR_draco_mesh_compression": Option<Draco> }
    Draco { buffer_view: usize, attributes: Attributes }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }

    Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    AnimationSampler { input: usize, output: usize, interpolation: Option<String> }

    Material {
        name: String,
        pbr_metallic_roughness: MetallicRoughness,
        emissive_factor: [f32; 3],
        emissive_texture: Option<TextureInfo>,
        normal_texture: Option<TextureInfo>,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<IgnoredAny>,
    }
    MaterialExtensions {
        unlit "KHR_materials_unlit": Option<IgnoredAny>,
        emissive "KHR_materials_emissive_strength": EmissiveStrength,
        glossy "KHR_materials_pbrSpecularGlossiness": Option<SpecularGlossiness>,
        transmission "KHR_materials_transmission": Transmission,
    }
    Transmission { transmission_factor: f32 }
    EmissiveStrength { emissive_strength: Option<f32> }
    SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureInfo>,
        glossiness_factor: Option<f32>,
    }
    TextureInfo { index: usize, tex_coord: usize, scale: Option<f32>, extensions: TextureInfoExtensions }
    TextureInfoExtensions { transform "KHR_texture_transform": Option<TextureTransform> }
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<usize> }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions }
    TextureExtensions {
        decoded "EXT_texture_webp" "MSFT_texture_dds": Option<Source>,
        undecoded "KHR_texture_basisu" "EXT_texture_avif": Option<Source>,
    }
    Source { source: Option<usize> }
    Sampler { mag_filter: usize, wrap_s: usize, wrap_t: usize }
    Image { name: Option<String>, uri: Option<String>, buffer_view: Option<usize> }

    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: usize,
        normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparseList, values: SparseList }
    SparseList { buffer_view: usize, byte_offset: usize, component_type: usize }
    BufferView { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, extensions: ViewExtensions }
    ViewExtensions { meshopt "EXT_meshopt_compression" "KHR_meshopt_compression": Option<Meshopt> }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    Buffer { uri: Option<String> }
}
