//! glTF and GLB.

use serde_json::{Value, json};
use tickwork_content::model::{Alpha, Edge, Role};
use tickwork_sim::math::{Mat4, Vec2, Vec3};

use crate::samples::gltf::{BYTE, Gltf, SHORT, flag};
use crate::samples::{CORNERS, floats, shorts};
use crate::{areas, assert_bounds, assert_near, assert_refused, load, load_all, playing, posed_points};

const TRIANGLE: [f32; 9] = [0., 0., 0., 1., 0., 0., 0., 1., 0.];

fn with_nodes(nodes: Value) -> Vec<u8> {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["nodes"] = nodes;
    gltf.glb()
}

#[test]
fn an_external_buffer_is_found_by_its_escaped_name() {
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.json["buffers"] = json!([{"uri": "data/Mod%C3%A8le%201.bin"}, {"uri": "unused.bin"}]);
    let text = gltf.json.to_string();
    let (model, _) =
        load_all(&[("m/a.gltf", text.clone().into()), ("m/data/modèle 1.bin", gltf.buffer)]).unwrap();
    assert_bounds(&model, [0., 0., 0.], [1., 1., 0.]);
    assert_refused("a.gltf", text, "buffer 0: the file `data/Mod%C3%A8le%201.bin` was not found");
}

#[test]
fn strips_and_fans_face_one_way_and_get_flat_normals() {
    for (mode, order) in [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut gltf = Gltf::of(&CORNERS);
        gltf.primitive()["indices"] = gltf.accessor("SCALAR", BYTE, 4, &order).into();
        gltf.primitive()["mode"] = mode.into();
        let model = load("a.glb", gltf.glb());
        assert_eq!(areas(&model), [Vec3::Z; 2]);
        assert_eq!(model.meshes[0].normals, [Vec3::Z; 6]);
    }
}

#[test]
fn interleaved_and_quantised_attributes_are_read() {
    let mut gltf = Gltf::of(&[]);
    let view = gltf.view(&shorts(&[0, 0, 0, 65535, 0, 0, 7, 0, 0, 0, 65535, 0, 0, 9, 0, 0, 0, 65535]));
    gltf.json["bufferViews"][view]["byteStride"] = 12.into();
    let accessor = |offset| json!({"bufferView": view, "byteOffset": offset, "type": "VEC3", "componentType": SHORT, "count": 3});
    gltf.json["accessors"] = json!([accessor(0), accessor(6)]);
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    gltf.primitive()["attributes"]["COLOR_0"] = 1.into();
    let model = load("a.glb", gltf.glb());
    assert_bounds(&model, [0., 0., 0.], [7., 9., 0.]);
    assert_eq!(model.meshes[0].colors, [[1., 0., 0., 1.], [0., 1., 0., 1.], [0., 0., 1., 1.]]);
}

#[test]
fn sparse_morph_targets_follow_their_weights() {
    let mut gltf = flag();
    gltf.json["meshes"][0]["weights"] = json!([0.25]);
    let model = load("a.glb", gltf.glb());
    assert_eq!(model.meshes[0].morph_targets[0].positions, [Vec3::ZERO, Vec3::ZERO, Vec3::Y, Vec3::ZERO]);
    assert_eq!(model.rig.morph_weights, [0.25]);
    let mut weights = Vec::new();
    model.rig.morphs(&playing(0, 1.0), &mut weights);
    assert_eq!(weights, [1.0]);
}

#[test]
fn mirrored_nodes_face_outward() {
    let matrix = Mat4::from_scale(Vec3::new(1., -1., 1.)).to_cols_array();
    for node in [json!({"mesh": 0, "scale": [-1, 1, 1]}), json!({"mesh": 0, "matrix": matrix})] {
        assert_near(areas(&load("a.glb", with_nodes(json!([node]))))[0], [0., 0., 0.5]);
    }
}

#[test]
fn any_affine_matrix_places_its_node_exactly() {
    let axes = [
        [1., 0., 0., 2., 1., 0., 0., 0., 1.],
        [0., 2., 1., 3., 1., 0., 1., 1., 4.],
        [0., 0., 0., 0., 0., 2., 0., 1., 0.],
        [1., 1., 0., 2., 2., 0., 0., 0., 0.],
    ];
    for axes in axes {
        let matrix = Mat4::from_mat3_translation(
            tickwork_sim::math::Mat3::from_cols_array(&axes),
            Vec3::new(5., 6., 7.),
        );
        let model = load("a.glb", with_nodes(json!([{"mesh": 0, "matrix": matrix.to_cols_array()}])));
        assert!(crate::pose(&model, &[])[model.parts[0].joint].abs_diff_eq(matrix, 1e-5), "{axes:?}");
    }
}

#[test]
fn only_the_default_scene_is_placed_and_roles_are_inherited() {
    let nodes = json!([{"name": "Walls-colonly", "children": [1, 2]}, {"mesh": 0}, {"mesh": 0, "name": "ivy-nocol"}, {"mesh": 0}]);
    let model = load("a.glb", with_nodes(nodes));
    assert_eq!(
        model.parts.iter().map(|part| part.role).collect::<Vec<_>>(),
        [Role::CollisionOnly, Role::DrawOnly]
    );
    assert_eq!(
        (model.meshes.len(), model.triangle_count(), model.collision_mesh().triangles.len()),
        (1, 2, 1)
    );
}

#[test]
fn gpu_instances_are_placed() {
    let mut gltf = Gltf::of(&TRIANGLE);
    let attributes = json!({"TRANSLATION": gltf.floats("VEC3", &[0., 0., 0., 0., 0., 5.])});
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    assert_bounds(&load("a.glb", gltf.glb()), [0., 0., 0.], [1., 1., 5.]);
}

#[test]
fn the_strongest_four_of_eight_joints_are_kept() {
    let mut gltf = flag();
    gltf.primitive()["attributes"]["JOINTS_1"] = gltf.accessor("VEC4", BYTE, 4, &[1; 16]).into();
    gltf.primitive()["attributes"]["WEIGHTS_1"] =
        gltf.floats("VEC4", &[0.25, 0.01, 0.5, 0.25].repeat(4)).into();
    let model = load("a.glb", gltf.glb());
    assert_eq!(
        (model.meshes[0].joints[0], model.meshes[0].weights[0]),
        ([0, 1, 1, 1], [0.5, 0.25, 0.125, 0.125])
    );
    assert_near(posed_points(&model, &playing(0, 1.0))[0], [0., 0.5, 0.5]);
}

#[test]
fn materials_keep_their_image_sampler_and_texture_transform() {
    let mut gltf = flag();
    gltf.json["images"][0] = json!({"bufferView": gltf.view(b"image")});
    gltf.json["samplers"] = json!([{"wrapS": 33071, "magFilter": 9728}]);
    gltf.json["textures"][0]["sampler"] = 0.into();
    let material = &mut gltf.json["materials"][0];
    material["alphaMode"] = "MASK".into();
    let transform = json!({"offset": [10, 20], "scale": [2, 3], "rotation": std::f32::consts::FRAC_PI_2});
    material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": transform});
    let model = load("a.glb", gltf.glb());
    let material = &model.materials[0];
    assert_eq!(
        (material.alpha, material.wrap, material.pixelated),
        (Alpha::Cutout(0.5), [Edge::Clamp, Edge::Repeat], true)
    );
    assert_eq!(model.images[0].bytes.as_deref(), Some(&b"image"[..]));
    assert!(model.meshes[0].uvs[1].abs_diff_eq(Vec2::new(13., 18.), 1e-5));
}

#[test]
fn faults_name_the_object_and_the_cause() {
    for (pointer, value, message) in [
        ("/asset/version", json!("1.0"), "this is glTF 1.0"),
        ("/accessors/0/count", json!(3), "mesh 0, primitive 0: there is no vertex 3"),
        ("/accessors/0/count", json!(u64::MAX), "accessor 0: its 18446744073709551615 elements run past"),
        ("/accessors/1/count", json!(3), "NORMAL has 3 elements for 4 vertices"),
        ("/accessors/1/type", json!("VEC2"), "the type `VEC2` is wrong here"),
        ("/bufferViews/0/byteLength", json!(9999), "buffer view 0 runs past"),
        ("/nodes/0/mesh", json!(4), "there is no mesh 4"),
        ("/nodes/1", json!({"children": [2]}), "is its own ancestor"),
        ("/nodes/0", json!({"children": [1]}), "node 1 is a child of both node 0 and node 2"),
        ("/nodes/1/translation", json!([1e39, 0, 0]), "number out of range"),
        ("/nodes/1/name", json!(5), "a.glb:1:"),
        ("/skins/0/joints", json!([2]), "follows joint 1, but its skin has only 1"),
        ("/animations/0/samplers/0/input", json!(0), "animation 0: channel 0: accessor 0"),
    ] {
        let mut gltf = flag();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused("a.glb", gltf.glb(), message);
    }
    let mut gltf = flag();
    gltf.json["extensionsRequired"] = json!(["KHR_materials_unlit", "ACME_mesh_folding"]);
    assert_refused("a.glb", gltf.glb(), "requires ACME_mesh_folding, which");
    let mut gltf = Gltf::of(&TRIANGLE);
    gltf.buffer[..4].copy_from_slice(&floats(&[f32::NAN]));
    assert_refused(
        "a.glb",
        gltf.glb(),
        "node 0: mesh 0, primitive 0: the position of vertex 0 is not finite",
    );
}

#[test]
fn a_small_file_can_not_ask_for_much() {
    let chain: Vec<Value> = (1..300).map(|next| json!({"children": [next]})).chain([json!({})]).collect();
    assert_refused("a.glb", with_nodes(chain.into()), "limit of 256 levels");
    for (count, message) in
        [(3_000_000_000_u64, "limit of 20000000 triangles"), (30_000_000, "would grow to")]
    {
        let mut gltf = Gltf::of(&TRIANGLE);
        gltf.json["accessors"][0] = json!({"type": "VEC3", "componentType": 5126, "count": count});
        assert_refused("a.glb", gltf.glb(), message);
    }
}
