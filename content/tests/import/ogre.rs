//! Ogre meshes, skeletons and material scripts.

use tickwork_content::model::{Alpha, Edge};
use tickwork_content::{Error, Model, Warning};
use tickwork_sim::math::Vec3;

use crate::samples::ogre::{MESH, SKELETON, binary_flag, xml_flag};
use crate::{assert_bounds, assert_near, assert_refused, assert_says, edited, load_all, playing, pose};

/// The XML flag, with its mesh (0), skeleton (1) or script (2) replaced.
fn flag_with(file: usize, text: &str) -> Result<(Model, Vec<Warning>), Error> {
    let mut files = xml_flag();
    files[file].1 = text.into();
    load_all(&files)
}

/// Where its morphs put the flag's third corner.
fn morphed(model: &Model, clip: u32, time: f32) -> Vec3 {
    let mut weights = Vec::new();
    model.rig.morphs(&playing(clip, time), &mut weights);
    let mesh = &model.meshes[0];
    mesh.morph_targets
        .iter()
        .zip(weights)
        .fold(mesh.positions[2], |at, (target, weight)| at + target.positions[2] * weight)
}

#[test]
fn poses_and_morph_keys_become_morph_targets() {
    let (model, _) = load_all(&xml_flag()).unwrap();
    assert_eq!(model.rig.clips.len(), 1);
    assert_near(morphed(&model, 0, 0.5), [1., 2.5, 1.]);
    for version in ["1.40", "1.100"] {
        let (model, _) = load_all(&binary_flag(version, false)).unwrap();
        assert_near(morphed(&model, 0, 0.5), [1., 2.5, 1.]);
        assert_near(morphed(&model, 1, 0.0), [2., 4., 2.]);
    }
}

#[test]
fn keys_are_relative_to_the_bone_and_return_to_the_first() {
    let turned = edited(
        SKELETON,
        "<scale factor=\"1\"/>",
        r#"<rotation angle="1.5707963"><axis x="0" y="1" z="0"/></rotation>"#,
    );
    let moved =
        edited(&edited(&turned, "<translate x=\"0\"", "<translate x=\"3\""), "length=\"1\"", "length=\"2\"");
    let (model, _) = flag_with(1, &moved).unwrap();
    let tip = |time| pose(&model, &playing(0, time))[model.rig.joint("tip").unwrap() as usize];
    assert_near(tip(0.0).w_axis.truncate(), [3., 1., 1.]);
    assert_near(tip(1.0).y_axis.truncate(), [1., 0., 0.]);
    assert_near(tip(1.5).w_axis.truncate(), [1.5, 1., 1.]);
}

#[test]
fn a_skeleton_borrows_animations_and_can_not_loop() {
    let link = |name: &str| {
        format!("<animationlinks><animationlink skeletonName=\"{name}\"/></animationlinks></skeleton>")
    };
    let mut files = xml_flag();
    files[1].1 = edited(SKELETON, "</skeleton>", &link("b.skeleton")).into();
    files.push((
        "b.skeleton.xml",
        edited(&SKELETON.replace("bend", "wave"), "</skeleton>", &link("a.skeleton")).into(),
    ));
    let names: Vec<_> =
        load_all(&files).unwrap().0.rig.clips.iter().map(|clip| clip.name.clone().unwrap()).collect();
    assert_eq!(names, ["bend", "wave"]);
}

#[test]
fn a_mesh_loads_without_its_skeleton_and_its_script() {
    let (model, warnings) = load_all(&[("a.mesh.xml", MESH.into()), ("only.png", vec![1])]).unwrap();
    assert_bounds(&model, [0., 0., 1.], [1., 2., 1.]);
    assert_says(&warnings[0], "the skeleton `a.skeleton` was not found");
    assert_says(&warnings[1], "no material script has `red`, so `only.png` is taken for its texture");
    assert!(model.images[0].bytes.is_some());
}

#[test]
fn scripts_are_found_in_the_usual_folders_and_set_how_a_pass_draws() {
    let script = "material \"red\"\n{technique{pass{\nlighting off\ncull_hardware none\nalpha_rejection greater 51\n\
        texture_unit{ texture my skin.png 2d 0\ntex_address_mode clamp\n}}}}";
    let files = [
        ("media/models/a.mesh.xml", MESH.into()),
        ("media/materials/scripts/all.material", script.into()),
        ("media/materials/textures/my skin.png", vec![1]),
    ];
    let (model, _) = load_all(&files).unwrap();
    let material = &model.materials[0];
    assert_eq!(
        (material.unlit, material.double_sided, material.alpha, material.wrap[0]),
        (true, true, Alpha::Cutout(0.2), Edge::Clamp)
    );
    assert!(model.images[0].bytes.is_some());
}

#[test]
fn faults_of_a_script_are_warnings() {
    for (script, message) in [
        ("material red : red {}", "inherits in a cycle"),
        ("material red : Gone {}", "no script has `material Gone`"),
        ("material red { technique { pass { diffuse 0,5 0 0 } } }", "`0,5` has a decimal comma"),
        ("material red {\ntechnique {", "a.material:2:12: the closing `}` is missing"),
        (&"{".repeat(100_000), "limit of 256 levels"),
    ] {
        assert_says(&flag_with(2, script).unwrap().1[0], message);
    }
}

#[test]
fn faults_name_their_file_line_and_cause() {
    for (file, from, to, message) in [
        (0, "v1=\"3\"", "v1=\"4\"", "a.mesh.xml:16:5: submesh 0: there is no vertex 4"),
        (0, "x=\"0\" y=\"2\"", "x=\"0,5\" y=\"2\"", "a.mesh.xml:6:61: x: `0,5` has a decimal comma"),
        (0, "boneindex=\"5\"", "boneindex=\"2\"", "a.mesh.xml:22:5: the skeleton has no bone 2"),
        (0, "vertexindex=\"3\"", "vertexindex=\"9\"", "a.mesh.xml:24:5: there is no vertex 9"),
        (0, "poseindex=\"0\"", "poseindex=\"1\"", "there is no pose 1"),
        (0, "</submeshes>", "</sub>", "this is not valid XML"),
        (0, "</mesh>", "", "cut off before `</mesh>`"),
        (1, "parent=\"root\"", "parent=\"tip\"", "a.skeleton.xml: node 0 `tip`: it is its own ancestor"),
        (1, "parent=\"root\"", "parent=\"hip\"", "a.skeleton.xml:6:18: parent: there is no bone `hip`"),
        (1, "id=\"5\"", "id=\"1\"", "two bones have the handle 1"),
    ] {
        assert_says(flag_with(file, &edited([MESH, SKELETON][file], from, to)).unwrap_err(), message);
    }
    assert_refused("a.mesh.xml", format!("<mesh>{}", "<a>".repeat(100_000)), "limit of 256 levels");
    assert_refused(
        "a.mesh",
        "\0\x10[MeshSerializer_v2.1 R2]\n",
        "`[MeshSerializer_v2.1 R2]` is not a mesh format of Ogre 1",
    );
}
