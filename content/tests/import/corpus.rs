//! Real models, against the figures that other readers gave for them.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tickwork_content::Model;
use tickwork_sim::math::Vec3;

use crate::{playing, pose, posed_points};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/models")
}

fn expected(section: &str) -> serde_json::Map<String, Value> {
    let all: Value = serde_json::from_slice(&std::fs::read(folder().join("expected.json")).unwrap()).unwrap();
    all[section].as_object().filter(|section| !section.is_empty()).unwrap().clone()
}

fn open(name: &str) -> Model {
    Model::open(folder().join(name)).unwrap_or_else(|error| panic!("{error}"))
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

fn vector(value: &Value) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| number(&value[axis])))
}

#[test]
#[ignore = "needs ../shared/models"]
fn every_model_has_its_expected_figures() {
    for (name, expected) in expected("models") {
        let model = open(&name);
        assert_eq!(model.triangle_count(), expected["triangles"], "{name}");
        assert_eq!(model.bone_count(), expected["joints"], "{name}");
        assert_eq!(model.morph_target_count(), expected["morph_targets"], "{name}");
        let aabb = model.bounds().aabb;
        let tolerance = 1e-4 * aabb.size().max_element();
        if let Some(bounds) = expected.get("bounds") {
            let [a, b] =
                ["min", "max"].map(|end| vector(&bounds[end])).map(|v| match name.split('/').next() {
                    Some("x") => Vec3::new(v.x, v.y, -v.z),
                    Some("3ds") => Vec3::new(v.x, v.z, -v.y),
                    _ => v,
                });
            assert!(
                aabb.min.abs_diff_eq(a.min(b), tolerance) && aabb.max.abs_diff_eq(a.max(b), tolerance),
                "{name}: {aabb:?}"
            );
        }
        if let Some(clips) = expected["clips"].as_array() {
            assert_eq!(model.rig.clips.len(), clips.len(), "{name}");
            for (clip, expected) in model.rig.clips.iter().zip(clips) {
                assert_eq!(clip.name.as_deref(), expected["name"].as_str(), "{name}");
                assert!(
                    (clip.seconds - number(&expected["seconds"])).abs() < 1e-4,
                    "{name}: {:?}",
                    clip.name
                );
            }
        }
        let poses = &expected["joint_world_positions"];
        for sample in poses["samples"].as_array().into_iter().flatten() {
            let joints =
                pose(&model, &playing(number(&poses["clip_index"]) as u32, number(&sample["seconds"])));
            for (joint, position) in sample["joints"].as_object().unwrap() {
                let found = joints[model.rig.joint(joint).unwrap() as usize].w_axis.truncate();
                assert!(found.abs_diff_eq(vector(position), tolerance), "{name}: {joint} is at {found}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn faces_are_wound_the_way_their_normals_point() {
    for name in expected("models").keys() {
        let (mut agreement, mut area) = (0.0, 0.0);
        for mesh in &open(name).meshes {
            for triangle in &mesh.triangles {
                let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
                agreement += (b - a).cross(c - a).dot(mesh.normals[triangle[0] as usize]);
                area += (b - a).cross(c - a).length();
            }
        }
        assert!(agreement > 0.5 * area, "{name}: {agreement} of {area}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn the_keys_of_a_bind_clip_give_the_bind_pose() {
    let wuson = open("x/Testwuson.X");
    let rest = posed_points(&wuson, &[]);
    let farthest = |clip, time| {
        let moved = posed_points(&wuson, &playing(clip, time));
        moved.iter().zip(&rest).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
    };
    assert!(farthest(2, 0.0) < 1e-3, "{}", farthest(2, 0.0));
    assert!((0.1..1.5).contains(&farthest(0, 0.3)), "{}", farthest(0, 0.3));
}

#[test]
#[ignore = "needs ../shared/models"]
fn the_fish_swims_alike_in_every_encoding() {
    let fish = ["ogre/fish/fish.mesh", "ogre/fish-v1.8/fish.mesh", "ogre/fish-xml/fish.mesh.xml"].map(open);
    let swimming = fish.each_ref().map(|fish| posed_points(fish, &playing(0, 0.5)));
    for other in &swimming[1..] {
        assert!(other.iter().zip(&swimming[0]).all(|(a, b)| a.abs_diff_eq(*b, 1e-3)));
    }
    assert!(posed_points(&fish[0], &[]).iter().zip(&swimming[0]).any(|(a, b)| a.distance(*b) > 0.5));
}

#[test]
#[ignore = "needs ../shared/models"]
fn rotation_keys_add_up_to_the_matrix_that_the_cube_was_saved_with() {
    let end = pose(&open("3ds/RotatingCube.3DS"), &playing(0, 10.0))[0];
    assert!(end.x_axis.truncate().abs_diff_eq(Vec3::new(-0.071, -0.993, 0.090), 1e-3));
    assert!(end.z_axis.truncate().abs_diff_eq(Vec3::new(-0.084, -0.084, -0.993), 1e-3));
}

#[test]
#[cfg(feature = "textures")]
#[ignore = "needs ../shared/models"]
fn every_texture_has_its_expected_pixels() {
    for (name, expected) in expected("textures") {
        let bytes = std::fs::read(folder().join(&name)).unwrap();
        let texture = tickwork_content::model::Image::new(name.clone(), bytes).decode().unwrap();
        assert_eq!(
            (&expected["width"], &expected["height"]),
            (&texture.width.into(), &texture.height.into()),
            "{name}"
        );
        let levels = if matches!(expected["format"].as_str(), Some("JPEG" | "DDS")) { 3.0 } else { 0.06 };
        for channel in 0..4 {
            let corner = f32::from(texture.pixels[0][channel]);
            assert!((corner - number(&expected["top_left_rgba"][channel])).abs() <= levels, "{name}");
        }
        let sum =
            |channel: usize| texture.pixels.iter().map(|pixel| u64::from(pixel[channel])).sum::<u64>() as f32;
        let mean = Vec3::from([0, 1, 2].map(sum)) / texture.pixels.len() as f32;
        assert!(mean.abs_diff_eq(vector(&expected["mean_rgb"]), levels), "{name}: {mean}");
    }
}

#[test]
#[ignore = "needs ../shared/models"]
fn a_draco_model_bends_as_its_plain_twin_does() {
    let [packed, plain] = ["gltf/draco/RiggedSimple.gltf", "gltf/draco/RiggedSimple.glb"].map(open);
    assert_eq!(packed.triangle_count(), plain.triangle_count());
    for samples in [&[][..], &playing(0, 1.0)] {
        let [ours, theirs] = [&packed, &plain].map(|model| posed_points(model, samples));
        for (these, those) in [(&ours, &theirs), (&theirs, &ours)] {
            assert!(these.iter().all(|point| those.iter().any(|other| point.distance(*other) < 0.02)));
        }
    }
}
