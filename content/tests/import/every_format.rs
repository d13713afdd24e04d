//! What holds whatever the format.

use tickwork_content::{Error, Model, Place};
use tickwork_sim::math::{Vec2, Vec3};
use tickwork_sim::scene::AssetRef;

use crate::samples::{self, Files};
use crate::{
    areas, assert_bounds, assert_near, assert_refused, assert_says, load_all, playing, posed_points, utf16,
};

fn with_skin(mut files: Files) -> Model {
    files.push(("Textures/Skin.png", b"pixels".into()));
    let (model, warnings) = load_all(&files).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(warnings, []);
    model
}

#[test]
fn the_flag_has_one_shape_and_one_look() {
    for model in samples::flags().into_iter().map(with_skin) {
        assert_bounds(&model, [0., 0., 1.], [1., 2., 1.]);
        assert_eq!(areas(&model).len(), 2);
        areas(&model).into_iter().for_each(|area| assert_near(area, [0., 0., 1.]));
        let mesh = &model.meshes[0];
        for (vertex, point) in posed_points(&model, &[]).into_iter().enumerate() {
            assert!(mesh.uvs[vertex].abs_diff_eq(Vec2::new(point.x, 1.0 - point.y / 2.0), 1e-5));
            assert_near(mesh.normals[vertex], [0., 0., 1.]);
        }
        let material = &model.materials[mesh.material];
        assert_eq!(material.name, "red");
        assert_eq!(model.images[material.texture.unwrap()].bytes.as_deref(), Some(&b"pixels"[..]));
        let definition = model.definition(AssetRef::new("flag", 7));
        assert_eq!((definition.vertices, definition.bounds, definition.asset.hash), (4, model.bounds(), 7));
    }
}

#[test]
fn the_flag_bends_the_same_way() {
    for files in samples::flags().into_iter().filter(|files| files[0].0 != "a.obj") {
        let skinned = files[0].0 != "a.3ds";
        let model = with_skin(files);
        assert_eq!(model.bone_count(), if skinned { 2 } else { 0 });
        assert_eq!(model.rig.clips[0].seconds, 1.0);
        let tip = &model.rig.joints[model.rig.joint("tip").unwrap() as usize];
        assert_eq!(tip.parent, model.rig.joint("root"));
        for (rest, bent) in posed_points(&model, &[]).into_iter().zip(posed_points(&model, &playing(0, 1.0)))
        {
            let moves = rest.y > 1.0 || !skinned;
            assert_near(bent, if moves { Vec3::new(rest.x, 1.0, rest.y) } else { rest }.into());
        }
    }
}

#[test]
fn a_missing_texture_is_a_warning_and_leaves_the_colour() {
    for files in samples::flags() {
        let (model, warnings) = load_all(&files).unwrap();
        assert_says(warnings[0].to_string().to_lowercase(), "the texture `skin.png` was not found");
        assert_eq!(model.materials[model.meshes[0].material].color, [1., 0., 0., 1.]);
    }
}

#[test]
fn text_formats_read_the_same_however_they_were_saved() {
    let saves: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().replace('\n', " \t\n\n").into(),
        |text| utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
    ];
    let is_text =
        |files: &Files| files.iter().all(|(_, bytes)| bytes.iter().all(|byte| (1..128).contains(byte)));
    let texts: Vec<Files> = samples::flags().into_iter().filter(is_text).collect();
    assert_eq!(texts.len(), 4);
    for files in texts {
        let clean = format!("{:?}", with_skin(files.clone()));
        for save in saves {
            let saved = files.iter().map(|(name, bytes)| (*name, save(str::from_utf8(bytes).unwrap())));
            assert_eq!(format!("{:?}", with_skin(saved.collect())), clean, "{}", files[0].0);
        }
    }
}

/// An error, unless an Ogre mesh has lost only what follows its geometry: that is a warning.
fn report_of_cut(files: &Files) -> Error {
    match load_all(files) {
        Err(error) => error,
        Ok((model, warnings)) => {
            assert_eq!((files[0].0, model.triangle_count()), ("a.mesh", 2));
            assert_says(&warnings[0], "seems cut off");
            Error::clone(&warnings[0])
        }
    }
}

#[test]
fn a_file_cut_in_half_is_reported_with_a_place() {
    for mut files in samples::flags() {
        let cut = files[0].1.len() / 2 + 1;
        files[0].1.truncate(cut);
        let report = report_of_cut(&files);
        assert_eq!(report.file().to_str(), Some(files[0].0));
        assert!(matches!(report.place(), Some(Place::Byte(_) | Place::Line { .. })), "{report}");
    }
}

#[test]
fn no_cut_of_a_binary_file_goes_unnoticed() {
    let is_sized = |files: &Files| ["a.glb", "a.3ds", "a.mesh"].contains(&files[0].0);
    for mut files in samples::flags().into_iter().filter(is_sized) {
        while files[0].1.pop().is_some() {
            assert_eq!(report_of_cut(&files).file().to_str(), Some(files[0].0));
        }
    }
}

#[test]
fn what_is_not_a_model_is_named() {
    assert_refused("a.glb", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer");
    assert_refused("a.obj", "<!DOCTYPE html><html>", "web page");
    assert_refused("a.x", "", "empty");
    assert_refused("a.fbx", "Kaydara", "export one of .gltf, .glb, .obj, .x, .3ds, .mesh, .mesh.xml");
    for name in ["a.gltf", "a.obj", "a.x", "a.3ds", "a.mesh"] {
        assert_refused(name, "just some words", name);
    }
    assert!(Model::is_model("dir.toml/Fish.MESH.xml") && !Model::is_model("fish.skeleton.xml"));
}

#[test]
fn a_model_built_in_code_is_checked() {
    type Fault = fn(&mut Model);
    let faults: [(Fault, &str); 5] = [
        (|model| model.meshes[0].triangles[0][0] = 4, "no such vertex"),
        (|model| _ = model.meshes[0].uvs.pop(), "differ in length"),
        (|model| model.meshes[0].positions[0].x = f32::NAN, "not finite"),
        (|model| model.meshes[0].joints[0][3] = 2, "follows joint 2"),
        (|model| model.parts[0].first_morph = 1, "no weights"),
    ];
    for (spoil, message) in faults {
        let mut model = with_skin(vec![("a.glb", samples::gltf::flag().glb())]);
        spoil(&mut model);
        assert_says(model.check().unwrap_err(), message);
    }
}
