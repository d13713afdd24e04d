//! Files as real exporters write them: compressed, with extensions, with maps, and with faults in their textures.

use base64::Engine;
use serde_json::{Value, json};
use tickwork_content::model::{Alpha, Role};
use tickwork_sim::math::{Vec2, Vec3};

use crate::samples::gltf::{Gltf, draco, flag, meshopt};
use crate::samples::{CORNERS, OBJ};
use crate::{
    areas, assert_bounds, assert_near, assert_refused, assert_says, edited, load, load_all, playing,
};

fn loaded(gltf: Gltf) -> (tickwork_content::Model, Vec<tickwork_content::Warning>) {
    load_all(&[("a.glb", gltf.glb()), ("skin.png", vec![1])]).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn compressed_meshes_are_their_plain_twins() {
    for gltf in [draco(), meshopt()] {
        let (model, warnings) = loaded(gltf);
        assert_bounds(&model, [0., 0., 1.], [1., 2., 1.]);
        assert!(
            areas(&model).iter().all(|area| area.abs_diff_eq(Vec3::Z, 1e-3)) && model.triangle_count() == 2
        );
        assert!(model.meshes[0].normals.iter().all(|normal| normal.abs_diff_eq(Vec3::Z, 0.01)));
        assert_eq!(warnings, []);
    }
    let mesh = &loaded(draco()).0.meshes[0];
    let placed = |(point, uv): (&Vec3, &Vec2)| uv.abs_diff_eq(Vec2::new(point.x, point.y / 2.0), 1e-3);
    assert!(mesh.uvs.len() == 4 && mesh.positions.iter().zip(&mesh.uvs).all(placed));
    for (mut gltf, cause) in
        [(draco(), "primitive 0: its Draco data can't be"), (meshopt(), "buffer view 0: ")]
    {
        gltf.buffer[0] ^= 0x55;
        assert_refused("a.glb", gltf.glb(), cause);
    }
}

#[test]
fn an_extension_that_changes_only_looks_is_a_warning() {
    for name in
        ["KHR_materials_clearcoat", "KHR_texture_basisu", "KHR_lights_punctual", "KHR_animation_pointer"]
    {
        let mut gltf = flag();
        gltf.json["extensionsRequired"] = json!([name]);
        assert_says(&loaded(gltf).1[0], name);
    }
    let mut gltf = flag();
    gltf.json["extensionsRequired"] = json!(["ACME_toon"]);
    gltf.json["materials"][0]["extensions"] = json!({"ACME_toon": {}});
    assert_says(&loaded(gltf).1[0], "ACME_toon is left out");
}

#[test]
fn a_texture_may_be_named_only_by_an_extension() {
    for name in ["EXT_texture_webp", "MSFT_texture_dds", "KHR_texture_basisu"] {
        let mut gltf = flag();
        gltf.json["extensionsRequired"] = json!([name]);
        gltf.json["textures"] = json!([{"extensions": {name: {"source": 0}}}]);
        let (model, _) = loaded(gltf);
        assert_eq!((model.materials[0].texture, model.images[0].bytes.is_some()), (Some(0), true), "{name}");
    }
}

#[test]
fn whole_numbers_may_be_decimals_and_keys_may_come_twice_or_be_null() {
    fn with_decimals(value: &mut Value) {
        match value {
            Value::Number(number) => *value = json!(number.as_f64()),
            Value::Array(items) => items.iter_mut().for_each(with_decimals),
            Value::Object(entries) => entries.values_mut().for_each(with_decimals),
            _ => {}
        }
    }
    let mut gltf = flag();
    with_decimals(&mut gltf.json);
    let text = String::from_utf8(gltf.text()).unwrap();
    assert!(text.contains("\"count\": 4.0"));
    let twice = edited(&text, "\"name\": \"tip\"", "\"name\": \"x\", \"mesh\": null, \"name\": \"tip\"");
    let [clean, rough] = [flag().text(), twice.into()].map(|bytes| load("a.gltf", bytes));
    assert_eq!((&rough.rig, rough.collision_mesh()), (&clean.rig, clean.collision_mesh()));
    let half = edited(&text, "\"mesh\": 0.0", "\"mesh\": 0.5");
    assert_refused("a.gltf", half, "`0.5`, expected a whole number");
}

#[test]
fn default_morph_weights_move_the_collision_mesh_and_the_bounds() {
    for (owner, weight) in [("meshes", 1.0), ("nodes", 0.5)] {
        let mut gltf = Gltf::of(&CORNERS[..9]);
        gltf.primitive()["targets"] = json!([{"POSITION": gltf.floats("VEC3", &[0., 0., 2.].repeat(3))}]);
        gltf.json[owner][0]["weights"] = json!([weight]);
        let (model, z) = (load("a.glb", gltf.glb()), 1.0 + 2.0 * weight as f32);
        assert_bounds(&model, [0., 0., z], [1., 2., z]);
        assert!(model.collision_mesh().points.iter().all(|point| point.z == z));
    }
}

#[test]
fn a_pose_has_its_own_bounds() {
    let bounds = tickwork_content::drawing::posed_bounds(&load("a.glb", flag().glb()), &playing(0, 1.0));
    assert_near(bounds.min, [0., 0., 1.]);
    assert_near(bounds.max, [1., 1., 3.]);
}

#[test]
fn a_mark_counts_with_the_name_of_a_mesh_after_it() {
    for (name, role) in [
        ("Ivy-nocol_Plane.001", Role::DrawOnly),
        ("Ivy_nocol.002_Plane_Leaves", Role::DrawOnly),
        ("Ramp-colonly_Ivy-nocol", Role::CollisionOnly),
        ("Ivy-nocol level", Role::DrawOnly),
        ("Mono_nocolour_Plane", Role::Both),
        ("nocol_Plane", Role::Both),
    ] {
        for keyword in ["o", "g"] {
            let model = load("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{keyword} {name}\nf 1 2 3"));
            assert_eq!(model.parts[0].role, role, "{name}");
        }
    }
}

#[test]
fn a_node_that_its_file_hides_still_collides() {
    let mut gltf = Gltf::of(&CORNERS[..9]);
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility", "GODOT_single_root"]);
    gltf.json["nodes"][0]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    let (model, warnings) = loaded(gltf);
    assert_eq!(
        (model.rig.joints[0].hidden, model.collision_mesh().triangles.len(), warnings.len()),
        (true, 1, 0)
    );
}

#[test]
fn glass_blends_and_maps_keep_their_strength_and_place() {
    let mut gltf = flag();
    let tiled = |times: f32| json!({"KHR_texture_transform": {"scale": [times, times]}});
    let material = &mut gltf.json["materials"][0];
    material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = tiled(2.0);
    material["normalTexture"] = json!({"index": 0, "scale": 0.5, "extensions": tiled(8.0)});
    material["emissiveTexture"] = json!({"index": 0, "extensions": tiled(2.0)});
    material["emissiveFactor"] = json!([1, 0.5, 0]);
    material["extensions"] = json!({"KHR_materials_transmission": {"transmissionFactor": 1}});
    let (model, _) = loaded(gltf);
    let material = &model.materials[0];
    assert!(material.alpha == Alpha::Blend && material.color[3] < 0.7 && material.metallic == 0.0);
    let (bumps, glow) = (material.normal_map.unwrap(), material.emissive_map.unwrap());
    assert_eq!((bumps.strength[0], bumps.transform.transform_point2(Vec2::ONE)), (0.5, Vec2::splat(4.0)));
    assert_eq!((material.emissive, glow.strength, model.images.len()), ([0.0; 3], [1.0, 0.5, 0.0], 1));
}

#[test]
fn an_mtl_file_has_masks_glows_and_bumps() {
    let mtl = "newmtl red\nKe 0 0 0\nd 0\nmap_d holes.png\nmap_Ke glow.png\nmap_Bump -bm 0.5 bumps.png\n";
    let images = ["holes.png", "glow.png", "bumps.png"];
    let files =
        [("a.obj", OBJ.into()), ("a.mtl", mtl.into())].into_iter().chain(images.map(|name| (name, vec![1])));
    let (model, warnings) = load_all(&files.collect::<Vec<_>>()).unwrap();
    let material = &model.materials[0];
    let (glow, bumps) = (material.emissive_map.unwrap(), material.normal_map.unwrap());
    assert_eq!(
        [material.alpha_map.unwrap(), glow.image, bumps.image].map(|at| &*model.images[at].name),
        images
    );
    assert_eq!((material.alpha, material.color[3]), (Alpha::Cutout(0.5), 1.0));
    assert_eq!((glow.strength, bumps.strength[0], warnings.len()), ([1.0; 3], 0.5, 0));
}

#[test]
fn a_texture_that_cannot_be_read_is_a_warning() {
    let cut = base64::engine::general_purpose::STANDARD.encode("image");
    for (pointer, value, cause) in [
        (
            "/images/0",
            json!({"uri": format!("data:image/png;base64,*{cut}")}),
            "image 0: its base64 is damaged",
        ),
        ("/images/0", json!({"bufferView": 99}), "image 0: there is no buffer view 99"),
        ("/images/0", json!({}), "image 0: it has neither"),
        ("/textures/0", json!({"source": 7}), "material 0: there is no image 7"),
        ("/textures/0", json!({}), "texture 0 has no image"),
        ("/textures", json!([]), "there is no texture 0"),
    ] {
        let mut gltf = flag();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        let (model, warnings) = loaded(gltf);
        assert_eq!((model.triangle_count(), warnings.len()), (2, 1));
        assert_says(&warnings[0], cause);
    }
}
