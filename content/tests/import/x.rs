//! DirectX `.x`.

use tickwork_sim::math::Vec2;

use crate::samples::x::{FLAG, binary, compressed};
use crate::samples::{floats, shorts};
use crate::{
    assert_bounds, assert_near, assert_refused, assert_says, edited, load, load_all, playing, posed_points,
};

const HEADER: &str = "xof 0302txt 0064\n";
const TRIANGLE: &str = "3; 0;0;0;, 0;1;0;, 1;0;0;; 1; 3;0,1,2;;";

fn shifted(x: i32) -> String {
    format!("FrameTransformMatrix {{ 1,0,0,0,0,1,0,0,0,0,1,0,{x},0,0,1;; }}")
}

#[test]
fn frames_place_a_mesh_by_reference_under_loose_names() {
    let (left, right) = (shifted(-10), shifted(10));
    let text = format!(
        "{HEADER}// comment\nFrame Bip01 L Hand{{{left}{{ 3d.box }}}}\n# too\nframe{{{right}{{3d.box}}}} Mesh 3d.box{{{TRIANGLE}}}}}"
    );
    let model = load("a.x", text);
    assert_eq!((model.meshes.len(), model.parts.len(), &*model.rig.joints[0].name), (1, 2, "Bip01 L Hand"));
    assert_bounds(&model, [-10., 0., 0.], [11., 1., 0.]);
    assert_near(model.meshes[0].normals[0], [0., 0., 1.]);
}

#[test]
fn matrix_keys_match_rotation_keys_and_ticks_default_to_4800() {
    let keys = "4; 1; 9600; 16; 1,0,0,0, 0,0,-1,0, 0,1,0,0, 0,1,-1,1;;;";
    let text = edited(FLAG, "0; 2; 0;4; 1.0,0.0,0.0,0.0;;, 10;4; 0.70710678,0.70710678,0.0,0.0;;;", keys);
    let model = load("a.x", edited(&text, "AnimTicksPerSecond { 10; }", ""));
    assert_eq!(model.rig.clips[0].seconds, 2.0);
    let bent = posed_points(&load("a.x", FLAG), &playing(0, 1.0));
    posed_points(&model, &playing(0, 2.0)).into_iter().zip(bent).for_each(|(a, b)| assert_near(a, b.into()));
}

#[test]
fn unweighted_vertices_and_bones_with_no_frame_stay_put() {
    let text = edited(&edited(FLAG, "\"root\"; 2; 0,1; 1.0,1.0;", "\"root\"; 0;"), "\"tip\"", "\"lost\"");
    let (model, warnings) =
        load_all(&[("a.x", edited(&text, "Frame root {", &format!("Frame root {{ {}", shifted(5))).into())])
            .unwrap();
    assert_bounds(&model, [5., 0., 1.], [6., 2., 1.]);
    assert_says(&warnings[1], "the bone `lost` has no frame");
}

#[test]
fn normals_that_point_backward_are_turned_and_bent_ones_kept() {
    for (written, read) in [("0.0;0.0;1.0", [0., 0., 1.]), ("0.0;0.8;0.6", [0., 0.8, -0.6])] {
        let text = edited(FLAG, "Normals { 1; 0.0;0.0;-1.0", &format!("Normals {{ 1; {written}"));
        assert_near(load("a.x", text).meshes[0].normals[0], read);
    }
}

#[test]
fn what_is_left_out_is_a_warning() {
    let text =
        format!("{HEADER}CompressedAnimationSet run {{ 4; }} Frame {{ {{ gone }} Mesh {{ {TRIANGLE} }} }}");
    let (_, warnings) = load_all(&[("a.x", text.into())]).unwrap();
    assert_says(&warnings[0], "`run` is left out");
    assert_says(&warnings[1], "a frame refers to `gone`");
}

#[test]
fn declared_data_and_effects_stand_in_for_the_usual_objects() {
    let half = 0.5_f32.to_bits();
    let data = format!("DeclData {{ 2; 0;0;6;0;, 1;0;5;0;; 9; 0,0,0, 0,{half},0, 0,0,{half}; }}");
    let effect = r#"EffectInstance { "a.fx"; EffectParamDWord { "n"; 1; } EffectParamString { "DiffuseMap"; "wood.dds"; } }"#;
    let materials =
        format!("MeshMaterialList {{ 1; 1; 0;; Material {{ 0;0;0;0;; 0; 0;0;0;; 0;0;0;; {effect} }} }}");
    let model = load("a.x", format!("{HEADER}Mesh {{ {TRIANGLE} {data} {materials} }}"));
    assert_eq!(model.meshes[0].uvs, [Vec2::ZERO, Vec2::new(0., 0.5), Vec2::new(0.5, 0.)]);
    assert_eq!((&*model.images[0].name, model.materials[0].color), ("wood.dds", [1.0; 4]));
}

#[test]
fn a_compressed_block_may_refer_back_into_the_one_before() {
    let first = format!("Mesh {{ {TRIANGLE} }}{}", " ".repeat(258)).into_bytes()[..258].to_vec();
    let stored = [&[1][..], &shorts(&[258, !258]), &first].concat();
    // One fixed-code block: copy 258 bytes from 258 back.
    let copy = [0x1b, 0x0d, 0x01, 0x00];
    let block = |body: &[u8]| [&shorts(&[258, body.len() as u16 + 2])[..], b"CK", body].concat();
    let file = [b"xof 0303tzip0032".to_vec(), shorts(&[16 + 516, 0]), block(&stored), block(&copy)].concat();
    assert_eq!(load("a.x", file).triangle_count(), 2);
}

#[test]
fn faults_of_text_name_their_line_and_cause() {
    for (from, to, message) in [
        ("4;0,3,2,1", "4;0,3,2,4", "a.x:11:16: there is no vertex 4: there are only 4"),
        ("4; 0.0;0.0;-1.0;,", "4; 0,5;0,5;-1,5;,", "a.x:10:8: `0,5` has a decimal comma"),
        ("red { 1.0;", "red { 1,000000;", "a.x:4:16: `1,000000` has a decimal comma"),
        ("4; 0.0;0.0;-1.0;,", "4; 1.#INF00;0.0;-1.0;,", "a.x:10:8: a number is not finite"),
        ("Coords { 4;", "Coords { 4000000000;", "is a count too high?"),
        ("1; 1; 0;;", "1; 1; 1;;", "there is no material 1"),
        ("Key { 0;", "Key { 7;", "there is no key of type 7"),
        ("Frame tip {", "Frame tip { { root }", "is its own ancestor"),
        ("Frame root {", "} Frame root {", "a `}` too many"),
        ("\"tip\"", "\"tip", "the closing `\"` is missing"),
    ] {
        assert_refused("a.x", edited(FLAG, from, to), message);
    }
    assert_refused("a.x", format!("{HEADER}{}", "Frame {".repeat(100_000)), "limit of 256 levels");
}

#[test]
fn faults_of_binary_name_their_byte_and_cause() {
    assert_refused(
        "a.x",
        [&binary(FLAG, false)[..16], &floats(&[0.1])].concat(),
        "at byte 16: 52429 is not a token",
    );
    for (at, bytes, message) in [
        (16, &[0xff; 4][..], "at byte 16: it would unpack to 4294967295 bytes"),
        (16, &[0, 0, 0, 0x20], "would grow to"),
        (16, &[99, 0, 0, 0], "more than the 99 bytes that it states"),
        (26, &[0xff], "at byte 20: a compressed block is damaged"),
    ] {
        let mut file = compressed(FLAG.as_bytes());
        file[at..at + bytes.len()].copy_from_slice(bytes);
        assert_refused("a.x", file, message);
    }
}
