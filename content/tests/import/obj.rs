//! OBJ and MTL, and through them the cutting of polygons.

use std::f32::consts::TAU;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickwork_content::model::{Alpha, Role};
use tickwork_sim::math::{self, Vec2, Vec3};

use crate::samples::OBJ;
use crate::{areas, assert_bounds, assert_near, assert_refused, assert_says, load, load_all};

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn polygon(points: &[Vec3]) -> String {
    let vertices: String = points.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z)).collect();
    format!("{vertices}f{}", (1..=points.len()).map(|index| format!(" {index}")).collect::<String>())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_concave_polygon_is_covered_once(radii in prop::collection::vec(0.2_f32..5.0, 4..40), turn in any::<[i8; 3]>()) {
        let rotation = math::rotation(turn[0].into(), turn[1].into(), turn[2].into());
        let step = TAU / radii.len() as f32;
        let corner = |(n, radius): (usize, &f32)| rotation * (Vec2::from_angle(step * n as f32) * radius).extend(3.0);
        let model = load("a.obj", polygon(&radii.iter().enumerate().map(corner).collect::<Vec<_>>()));
        let area: f32 = (0..radii.len()).map(|n| radii[n] * radii[(n + 1) % radii.len()] * step.sin() / 2.0).sum();
        let pieces: Vec<f32> = areas(&model).iter().map(|area| area.dot(rotation * Vec3::Z)).collect();
        prop_assert_eq!(pieces.len(), radii.len() - 2);
        prop_assert!(pieces.iter().all(|&piece| piece > -1e-4));
        prop_assert!((pieces.iter().sum::<f32>() / area - 1.0).abs() < 1e-3);
    }
}

#[test]
fn corners_in_a_line_and_keyholes_keep_their_triangle_count() {
    let keyhole = [[0, 0], [2, 0], [4, 0], [4, 4], [0, 4], [0, 0], [1, 1], [1, 3], [3, 3], [3, 1], [1, 1]];
    let model = load("a.obj", polygon(&keyhole.map(|[x, y]| Vec3::new(x as f32, y as f32, 0.0))));
    assert_eq!(model.triangle_count(), 9);
    assert_eq!(areas(&model).iter().map(|area| area.z.abs()).sum::<f32>(), 12.0);
    assert_eq!(load("a.obj", polygon(&[Vec3::ONE; 5])).triangle_count(), 3);
}

#[test]
fn a_scribble_is_cut_as_a_fan_and_an_endless_one_refused() {
    let scribble = |corners: u16| {
        let corner = |n: u16| (Vec2::from_angle(f32::from(n) * 2.9) * f32::from(n + 1)).extend(0.0);
        polygon(&(0..corners).map(corner).collect::<Vec<_>>())
    };
    let fan: Vec<[u32; 3]> = (2..10_000).map(|corner| [0, corner - 1, corner]).collect();
    assert_eq!(load("a.obj", scribble(10_000)).meshes[0].triangles, fan);
    assert_refused("a.obj", scribble(10_001), "over the limit of 10000 corners");
}

#[test]
fn comments_continued_lines_late_vertices_and_stripped_normals_are_read() {
    let model =
        load("a.obj", "f 1/0/7 2//8 \\\r\n 3/4 # last\nl 1 2\nv 0 0 0 1\n\tv +1. 0 0#x\nv 0 .2e1 0\nv 9 9 9");
    assert_bounds(&model, [0., 0., 0.], [1., 2., 0.]);
    assert_near(model.meshes[0].normals[0], [0., 0., 1.]);
    let model = load("a.obj", format!("{CORNERS}vn -1.#IND00 1.#QNAN0 nan\nvt nan 0\nf 1/1/1 2/1/1 3/1/1"));
    assert_near(model.meshes[0].normals[0], [0., 0., 1.]);
}

#[test]
fn smoothing_groups_share_normals_and_welding_shares_points() {
    let roof = |smoothing: &str| load("a.obj", format!("{CORNERS}v 0 0 1\n{smoothing}\nf 1 2 3\nf 1 4 2"));
    assert_eq!((roof("s off").vertex_count(), roof("s 1").vertex_count()), (6, 4));
    assert_near(roof("s 1").meshes[0].normals[0], Vec3::new(0., 1., 1.).normalize().into());
    assert_eq!(roof("s off").collision_mesh().points.len(), 4);
}

#[test]
fn vertex_colours_are_made_linear() {
    let model = load("a.obj", "v 0 0 0\nv 1 0 0 0.5 0 1\nv 0 1 0 255 0 0\nf 1 2 3");
    let colors: Vec<Vec3> = model.meshes[0].colors.iter().map(|color| Vec3::from_slice(color)).collect();
    colors
        .into_iter()
        .zip([[1., 1., 1.], [0.21404, 0., 1.], [1., 0., 0.]])
        .for_each(|(a, b)| assert_near(a, b));
}

#[test]
fn names_mark_objects_as_collision_only_or_draw_only() {
    let model = load(
        "a.obj",
        format!("{CORNERS}o Ramp-colonly.001\nf 1 2 3\no grass_nocol\nf 1 2 3\nf 1 2 3\no protocol\nf 1 2 3"),
    );
    let roles: Vec<Role> = model.parts.iter().map(|part| part.role).collect();
    assert_eq!(roles, [Role::CollisionOnly, Role::DrawOnly, Role::Both]);
    assert_eq!(model.collision_mesh().triangles.len(), 2);
}

#[test]
fn materials_are_found_across_letter_case_and_foreign_paths() {
    let obj = ["mtllib My Things.MTL\nusemtl Я #1\n".as_bytes(), CORNERS.as_bytes(), b"f 1 2 3"].concat();
    let mtl = "newmtl я #1\nTr 0.25\nmap_Kd -bm 1 C:\\Work\\стена 2.png\n";
    let (model, warnings) =
        load_all(&[("a.obj", obj), ("my things.mtl", mtl.into()), ("Стена 2.png", vec![1])]).unwrap();
    assert_eq!(warnings, []);
    assert_eq!((model.materials[0].color, model.materials[0].alpha), ([1., 1., 1., 0.75], Alpha::Blend));
    assert!(model.images[0].bytes.is_some());
}

#[test]
fn what_is_skipped_is_a_warning() {
    let text = format!("{CORNERS}cstype bezier\nf 1 2\nf 3\nf 1 2 3");
    let (model, warnings) = load_all(&[("a.obj", text.into())]).unwrap();
    assert_eq!((model.triangle_count(), warnings.len()), (1, 2));
    assert_says(&warnings[0], "a.obj:4:1: `cstype` and any other unknown statements were skipped");
    assert_says(&warnings[1], "a.obj:5:1: this and any other faces with under 3 corners");
}

#[test]
fn faults_of_a_library_are_warnings() {
    assert_says(
        &load_all(&[("a.obj", OBJ.into())]).unwrap().1[0],
        "the material library `a.mtl` was not found",
    );
    let (_, warnings) =
        load_all(&[("a.obj", OBJ.into()), ("a.mtl", "newmtl red\nKd 0,5 0 0".into())]).unwrap();
    assert_says(&warnings[0], "a.mtl:2:4: `0,5` has a decimal comma");
}

#[test]
fn faults_name_their_line_and_cause() {
    for (line, message) in [
        ("v 1,5 0 0", "a.obj:4:3: `1,5` has a decimal comma"),
        ("v 1 2", "a.obj:4:6: 3 numbers are needed, not 2"),
        ("v 1 2 1e39", "a.obj:4:7: `1e39` is not a finite number"),
        ("v 1 2 \u{1b}x", "\\u{1b}x"),
        ("v\u{a0}1 2 3", "a.obj:4:1: `v\u{a0}1` is not a statement"),
        ("f 1 2 4", "a.obj:4:7: there is no vertex 4: there are only 3"),
        ("f 1 2 -4", "a.obj:4:7: there is no vertex -4"),
        ("f 0 1 2", "indices start at 1"),
        ("vn 0 0 1\nf 1//1 2//1 3//2", "a.obj:5:13: there is no normal 2"),
        ("f 1 2", "a.obj:4:6: the file is cut off inside a face"),
        ("p 1", "the file has no faces"),
        ("v 1e20 0 0\nf 1 2 4", "over the limit of 1e12 units"),
    ] {
        assert_refused("a.obj", format!("{CORNERS}{line}"), message);
    }
}
