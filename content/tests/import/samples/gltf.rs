//! Writes glTF.

use base64::Engine;
use serde_json::{Value, json};

use super::{CORNERS, HALF_ROOT, UVS, floats, shorts};

pub const BYTE: u32 = 5121;
pub const SHORT: u32 = 5123;
pub const FLOAT: u32 = 5126;

pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    /// One node with one primitive, which has these positions and nothing else.
    pub fn of(positions: &[f32]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut gltf = Self { json, buffer: Vec::new() };
        gltf.floats("VEC3", positions);
        gltf
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor(&mut self, kind: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "type": kind, "componentType": component, "count": count}),
        )
    }

    pub fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        let width = match kind {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        self.accessor(kind, FLOAT, values.len() / width, &floats(values))
    }

    /// Four vectors, all zero but one.
    pub fn sparse(&mut self, element: u8, value: [f32; 3]) -> usize {
        let indices = json!({"bufferView": self.view(&[element]), "componentType": BYTE});
        let sparse =
            json!({"count": 1, "indices": indices, "values": {"bufferView": self.view(&floats(&value))}});
        self.push("accessors", json!({"type": "VEC3", "componentType": FLOAT, "count": 4, "sparse": sparse}))
    }

    /// With its buffer in a `data:` URI.
    pub fn text(mut self) -> Vec<u8> {
        let data = base64::engine::general_purpose::STANDARD.encode(&self.buffer);
        self.json["buffers"][0]["uri"] = format!("data:application/octet-stream;base64,{data}").into();
        serde_json::to_vec_pretty(&self.json).unwrap()
    }

    pub fn glb(self) -> Vec<u8> {
        let mut json = serde_json::to_vec(&self.json).unwrap();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = word(28 + json.len() + self.buffer.len());
        [
            b"glTF",
            &word(2)[..],
            &total,
            &word(json.len()),
            b"JSON",
            &json,
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ]
        .concat()
    }
}

/// A child comes before its parent, and one morph target lifts the third corner by 1.
pub fn flag() -> Gltf {
    let mut gltf = Gltf::of(&CORNERS);
    let attributes = json!({
        "POSITION": 0,
        "NORMAL": gltf.floats("VEC3", &[0., 0., 1.].repeat(4)),
        "TEXCOORD_0": gltf.floats("VEC2", &UVS),
        "JOINTS_0": gltf.accessor("VEC4", BYTE, 4, &[0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0]),
        "WEIGHTS_0": gltf.floats("VEC4", &[1., 0., 0., 0., 1., 0., 0., 0., 0.98, 0., 0., 0., 0., 1., 0., 0.]),
    });
    let indices = gltf.accessor("SCALAR", SHORT, 6, &shorts(&[0, 1, 2, 0, 2, 3]));
    let targets = json!([{"POSITION": gltf.sparse(2, [0., 1., 0.])}]);
    *gltf.primitive() =
        json!({"attributes": attributes, "indices": indices, "material": 0, "targets": targets});
    let bind = |y, z| [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., y, z, 1.];
    let binds = gltf.floats("MAT4", &[bind(0., 0.), bind(-1., -1.)].concat());
    let input = gltf.floats("SCALAR", &[0., 1.]);
    let turn = gltf.floats("VEC4", &[0., 0., 0., 1., HALF_ROOT, 0., 0., HALF_ROOT]);
    let json = &mut gltf.json;
    json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [50, 0, 0]},
        {"name": "tip", "translation": [0, 1, 1]},
        {"name": "root", "children": [1]},
    ]);
    json["scenes"] = json!([{"nodes": [0, 2]}]);
    json["skins"] = json!([{"joints": [2, 1], "inverseBindMatrices": binds}]);
    json["animations"] = json!([{
        "name": "bend",
        "samplers": [{"input": input, "output": turn}, {"input": input, "output": input, "interpolation": "STEP"}],
        "channels": [
            {"sampler": 0, "target": {"node": 1, "path": "rotation"}},
            {"sampler": 1, "target": {"node": 0, "path": "weights"}},
        ],
    }]);
    let pbr = json!({"baseColorFactor": [1, 0, 0, 1], "baseColorTexture": {"index": 0}});
    json["materials"] = json!([{"name": "red", "pbrMetallicRoughness": pbr}]);
    json["textures"] = json!([{"source": 0}]);
    json["images"] = json!([{"uri": "skin.png"}]);
    gltf
}

/// A file of one compressed primitive, whose buffer is `packed` in base64.
fn compressed(extension: &str, packed: &str, mut json: Value) -> Gltf {
    (json["asset"], json["extensionsRequired"]) = (json!({"version": "2.0"}), json!([extension]));
    Gltf { json, buffer: base64::engine::general_purpose::STANDARD.decode(packed).unwrap() }
}

/// The flag's rectangle, as `draco_encoder -qp 14` packs it.
pub fn draco() -> Gltf {
    const NAME: &str = "KHR_draco_mesh_compression";
    let packed = "RFJBQ08CAgEBAAAABAICAgAAAR//ARH/ARH/ARED/wAAAAAAAQAAAQAJAwAAAgEDCQIAAQIBAQkDAAIDAQEBAA8DASAvASADAPCD+P8D\
        AADg/wcAAAAAAAAAAP8/AAAAAAAAAAAAAAAAgD8AAABADgUBAQALAwEgHwEgAwAghBwzADQDAAIAAACAAoBwAAAAAP8DAAAAAAAAAAAAAAAAgD8K\
        BgMBAQEBAUABAP8AAAB/AAAA/wJEQAg=";
    let accessors =
        ["VEC3", "VEC2", "VEC3"].map(|kind| json!({"type": kind, "componentType": FLOAT, "count": 4}));
    let attributes = json!({"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 2});
    let extensions = json!({NAME: {"bufferView": 0, "attributes": attributes}});
    let meshes = json!([{"primitives": [{"attributes": attributes, "extensions": extensions}]}]);
    let json = json!({"nodes": [{"mesh": 0}], "meshes": meshes, "accessors": accessors, "buffers": [{}]});
    let mut gltf = compressed(NAME, packed, json);
    gltf.json["bufferViews"] = json!([{"buffer": 0, "byteLength": gltf.buffer.len()}]);
    gltf
}

/// The flag's rectangle, as `gltfpack -cc` packs it.
pub fn meshopt() -> Gltf {
    const NAME: &str = "EXT_meshopt_compression";
    let packed = "oAABMwAAAEA/AQQAAAABDAAAAH4AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACgAAAAAAAAAAAAAAAAAAAAAAAAAAAA\
        AAAAAAAAAAAAAAAAAH8AAAAA4fAAAHaHVmd4qYZliWiYAWkAAAA=";
    let view = |[offset, length, stride, count]: [usize; 4], mode: &str, filter: &str| {
        let packed = json!({
            "buffer": 0, "byteOffset": offset, "byteLength": length, "byteStride": stride, "count": count,
            "mode": mode, "filter": filter,
        });
        json!({"buffer": 1, "byteLength": stride * count, "byteStride": stride, "extensions": {NAME: packed}})
    };
    let views = [
        view([0, 56, 8, 4], "ATTRIBUTES", "NONE"),
        view([56, 37, 4, 4], "ATTRIBUTES", "OCTAHEDRAL"),
        view([96, 19, 2, 6], "TRIANGLES", "NONE"),
    ];
    let accessors = json!([
        {"bufferView": 0, "componentType": SHORT, "count": 4, "type": "VEC3"},
        {"bufferView": 1, "componentType": 5120, "count": 4, "type": "VEC3", "normalized": true},
        {"bufferView": 2, "componentType": SHORT, "count": 6, "type": "SCALAR"},
    ]);
    let scale = [2.0 / 16383.0; 3];
    let nodes = json!([{"mesh": 0, "translation": [0, 0, 1], "scale": scale}]);
    let meshes = json!([{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2}]}]);
    let json = json!({"nodes": nodes, "meshes": meshes, "accessors": accessors, "bufferViews": views, "buffers": [{}, {}]});
    compressed(NAME, packed, json)
}
