//! 3D Studio `.3ds`.

use std::f32::consts::{FRAC_PI_2, TAU};

use tickwork_sim::math::Vec3;

use crate::samples::tds::{AT_ORIGIN, NO_PARENT, chunk, file, flag_object, node, object, red, track};
use crate::{areas, assert_bounds, assert_near, assert_refused, load, playing, pose};

const POSITIONS: u16 = 0xb020;
const ROTATIONS: u16 = 0xb021;
const SCALES: u16 = 0xb022;

fn flag_with(nodes: &[&[u8]]) -> Vec<u8> {
    file(&[&red(), &flag_object("flag", AT_ORIGIN)], nodes)
}

#[test]
fn an_object_that_no_track_places_stays_as_stored() {
    let matrix = [0., 2., 0., -2., 0., 0., 0., 0., 2., 5., 5., 5.];
    for nodes in [vec![], node("flag", 0, NO_PARENT, &[])] {
        let model = load("a.3ds", file(&[&flag_object("flag", matrix)], &[&nodes]));
        assert_bounds(&model, [0., 0., 1.], [1., 2., 1.]);
        assert_eq!(model.rig.clips, []);
    }
}

#[test]
fn a_mirrored_object_faces_outward_whether_or_not_its_track_is_mirrored() {
    let mut matrix = AT_ORIGIN;
    matrix[0] = -1.0;
    for scale in [1., -1.] {
        let node = node("flag", 0, NO_PARENT, &[&track(SCALES, &[(0, &[scale, 1., 1.])])]);
        let model = load("a.3ds", file(&[&flag_object("flag", matrix)], &[&node]));
        assert_bounds(&model, [0., 0., 1.], [1., 2., 1.]);
        assert_near(areas(&model)[0], [0., 0., 1.]);
    }
}

#[test]
fn instances_share_a_mesh_and_follow_their_parents() {
    let up = track(POSITIONS, &[(0, &[0., 0., 10.])]);
    let model = load("a.3ds", flag_with(&[&node("flag", 0, NO_PARENT, &[&up]), &node("flag", 1, 0, &[&up])]));
    assert_eq!((model.meshes.len(), model.parts.len()), (1, 2));
    assert_bounds(&model, [0., 10., 1.], [1., 22., 1.]);
}

#[test]
fn faces_are_smoothed_where_their_groups_overlap_even_across_a_seam() {
    let points = [0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 0., 0., 0., 1., 1., 0., 0.];
    let normal = |a, b| {
        load("a.3ds", file(&[&object("roof", &points, &[[0, 1, 2, a], [3, 4, 5, b]], AT_ORIGIN)], &[])).meshes
            [0]
        .normals[0]
    };
    assert_near(normal(0b011, 0b100), [0., 1., 0.]);
    assert_near(normal(0, 0), [0., 1., 0.]);
    assert_near(normal(0b010, 0b110), Vec3::new(0., 1., -1.).normalize().into());
}

#[test]
fn rotation_keys_add_up_and_may_be_whole_turns() {
    let keys: [(u16, &[f32]); 3] =
        [(0, &[FRAC_PI_2, 0., 0., -1.]), (30, &[TAU, 0., 0., -1.]), (60, &[FRAC_PI_2, -1., 0., 0.])];
    let model = load("a.3ds", flag_with(&[&node("flag", 0, NO_PARENT, &[&track(ROTATIONS, &keys)])]));
    for (time, x_axis) in
        [(0.0, [0., 0., -1.]), (0.25, [-1., 0., 0.]), (0.5, [0., 0., 1.]), (2.0, [0., 1., 0.])]
    {
        assert_near(pose(&model, &playing(0, time))[0].x_axis.truncate(), x_axis);
    }
}

#[test]
fn positions_follow_a_spline_that_keeps_a_steady_speed_steady() {
    let keys: [(u16, &[f32]); 3] = [(0, &[0., 0., 0.]), (30, &[1., 0., 4.]), (120, &[4., 0., 0.])];
    let model = load("a.3ds", flag_with(&[&node("flag", 0, NO_PARENT, &[&track(POSITIONS, &keys)])]));
    assert_near(pose(&model, &playing(0, 0.5))[0].w_axis.truncate(), [0.5, 2.5, 0.]);
    assert_eq!(model.rig.clips[0].seconds, 4.0);
}

#[test]
fn faults_name_their_byte_and_cause() {
    let faces = |points: &[f32]| file(&[&object("a", points, &[[0, 1, 2, 0]], AT_ORIGIN)], &[]);
    assert_refused("a.3ds", faces(&[0.; 6]), "at byte 164: there is no vertex 2");
    assert_refused("a.3ds", faces(&[f32::INFINITY; 9]), "at byte 34: a number is not finite");
    let vertices = chunk(0x4000, &[b"a\0", &chunk(0x4100, &[&chunk(0x4110, &[&[0xff; 4]])])]);
    assert_refused("a.3ds", file(&[&vertices], &[]), "786420 bytes are needed, and 2 are left");
    assert_refused(
        "a.3ds",
        flag_with(&[&node("a", 0, 1, &[]), &node("b", 1, 0, &[])]),
        "is its own ancestor",
    );
    assert_refused(
        "a.3ds",
        flag_with(&[&node("a", 0, 9, &[])]),
        "the parent of `a`, node 9, is not in the file",
    );
    let spin = track(ROTATIONS, &[(0, &[0.; 4]), (1, &[1e30, 1., 0., 0.])]);
    assert_refused("a.3ds", flag_with(&[&node("a", 0, NO_PARENT, &[&spin])]), "would grow to");
}
