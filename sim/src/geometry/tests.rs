//! The kernels against brute force and against each other.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Aabb;
use crate::math::{Quat, rotation, vec3};

fn point(reach: f32) -> impl Strategy<Value = Vec3> {
    [-reach..reach, -reach..reach, -reach..reach].prop_map(Vec3::from)
}

fn transform() -> impl Strategy<Value = Transform> {
    let stretched = (point(0.7), point(1.0)).prop_map(|(size, sign)| (size + 1.2) * sign.signum());
    let turn = prop_oneof![1 => Just(Quat::IDENTITY), 4 => point(3.0).prop_map(|a| rotation(a.x, a.y, a.z))];
    (point(1.5), turn, prop_oneof![Just(Vec3::ONE), stretched])
        .prop_map(|(position, rotation, scale)| Transform { position, rotation, scale })
}

const CONVEX: [Shape; 7] = [
    Shape::Box { size: vec3(1.0, 2.0, 0.5) },
    Shape::Sphere { radius: 0.7 },
    Shape::Ellipsoid { radii: vec3(0.4, 1.0, 0.7) },
    Shape::Capsule { radius: 0.4, height: 2.2 },
    Shape::Capsule { radius: 0.5, height: 1.2 },
    Shape::Cylinder { radius: 0.6, height: 1.4 },
    Shape::Hull(MeshId(0)),
];
const CUBE_MESH: Shape = Shape::Mesh(MeshId(0));

fn convex() -> impl Strategy<Value = Shape> {
    prop::sample::select(&CONVEX[..])
}

fn any_shape() -> impl Strategy<Value = Shape> {
    prop_oneof![4 => convex(), 1 => Just(CUBE_MESH)]
}

fn all_triangles(solid: &Solid) -> Vec<[Vec3; 3]> {
    let mut all = Vec::new();
    solid.triangles(&solid.aabb(), |_, corners| all.push(corners));
    all
}

fn unwelded(triangles: &[[Vec3; 3]]) -> MeshDef {
    let indices = (0..triangles.len() as u32).map(|at| [at * 3, at * 3 + 1, at * 3 + 2]);
    MeshDef::new(triangles.concat(), indices.collect())
}

/// A cube 2 m wide, as a mesh and as a hull.
fn cube() -> Geometry {
    let solid = Solid::Box { center: Vec3::ZERO, rotation: Quat::IDENTITY, half: Vec3::ONE };
    Geometry::new(&[unwelded(&all_triangles(&solid))], &[MeshId(0)], &[]).unwrap()
}

fn distance(a: &Solid, b: &Solid) -> f32 {
    let mut least = f32::MAX;
    a.contacts(b, 100.0, |contact| least = crate::math::min(least, contact.distance));
    least
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_tree_finds_what_a_scan_finds(
        boxes in prop::collection::vec((point(8.0), point(1.5)), 0..90), origin in point(8.0), delta in point(9.0),
    ) {
        let boxes: Vec<Aabb> = boxes.into_iter().map(|(center, half)| Aabb::around(center, half.abs())).collect();
        let (tree, region) = (Tree::build(&boxes), Aabb::around(origin, delta.abs()));
        let mut found = Vec::new();
        tree.overlapping(&region, |item| found.push(item as usize));
        found.sort_unstable();
        prop_assert_eq!(found, (0..boxes.len()).filter(|&at| boxes[at].overlaps(&region)).collect::<Vec<_>>());

        let reached = |aabb: &Aabb| {
            let solid = Solid::Box { center: aabb.center(), rotation: Quat::IDENTITY, half: aabb.size() * 0.5 + 0.3 };
            solid.sweep_sphere(origin, delta, 0.0).map_or(1.0, |impact| impact.fraction)
        };
        let mut nearest = 1.0;
        tree.sweep(origin, delta, Vec3::splat(0.3), |item| {
            nearest = crate::math::min(nearest, reached(&boxes[item as usize]));
            nearest
        });
        prop_assert_eq!(nearest, boxes.iter().map(reached).fold(1.0, crate::math::min));
    }

    #[test]
    fn facets_lie_on_the_surface_and_face_outward(shape in convex(), pose in transform(), probe in point(2.0)) {
        let geometry = cube();
        let solid = geometry.place(shape, &pose);
        let region = Aabb::around(probe, Vec3::splat(0.4));
        let mut near = Vec::new();
        solid.triangles(&region, |_, corners| near.push(corners));
        for corners @ [a, b, c] in all_triangles(&solid).into_iter().step_by(11) {
            prop_assert!(solid.aabb().grown(1e-5).contains(a));
            prop_assert!((b - a).cross(c - a).dot(a - pose.position) > 0.0);
            prop_assert!(solid.contains(a.lerp(pose.position, 1e-3)) && !solid.contains(a.lerp(pose.position, -1e-3)));
            prop_assert!(!region.contains((a + b + c) / 3.0) || near.contains(&corners));
        }
    }

    #[test]
    fn a_sweep_stops_where_the_gap_closes(
        shapes in (convex(), any_shape()), poses in (transform(), transform()), from in point(4.0), aim in point(2.0),
    ) {
        let geometry = cube();
        let (mover, target) = (geometry.place(shapes.0, &poses.0).moved(from), geometry.place(shapes.1, &poses.1));
        if distance(&mover, &target) > 1e-3 {
            let delta = aim - from;
            let impact = mover.sweep(&target, delta);
            let free = impact.map_or(1.0, |impact| impact.fraction);
            for step in 0..=8 {
                prop_assert!(distance(&mover.moved(delta * free * step as f32 / 8.0), &target) > -1e-4);
            }
            if let Some(impact) = impact {
                let (there, dot) = (mover.moved(delta * free), Solid::Sphere { center: impact.point, radius: 1e-3 });
                prop_assert!(dot.overlaps(&there) && dot.overlaps(&target));
                prop_assert!(!there.moved(impact.normal * 1e-3).overlaps(&target));
            }
        }
    }

    #[test]
    fn closed_forms_agree_with_the_general_sweep(
        shape in any_shape(), pose in transform(), origin in point(3.0), aim in point(2.0),
        radius in prop_oneof![Just(0.0), 0.01..1.0_f32],
    ) {
        let geometry = cube();
        let (solid, delta) = (geometry.place(shape, &pose), aim - origin);
        let general = Solid::Sphere { center: origin, radius }.sweep_pieces(&solid, delta);
        match (solid.sweep_sphere(origin, delta, radius), general) {
            (Some(closed), Some(general)) => {
                prop_assert!((closed.fraction - general.fraction).abs() < 1e-3, "{closed:?} {general:?}");
                prop_assert!(closed.normal.dot(general.normal) > 0.999, "{closed:?} {general:?}");
                prop_assert!(closed.point.distance(general.point) < 5e-3, "{closed:?} {general:?}");
            }
            (closed, general) => prop_assert_eq!(closed, general),
        }
    }

    #[test]
    fn the_way_out_of_an_overlap_ends_touching(shapes in (convex(), convex()), poses in (transform(), transform())) {
        let geometry = cube();
        let (a, b) = (geometry.place(shapes.0, &poses.0), geometry.place(shapes.1, &poses.1));
        let mut found = None;
        a.contacts(&b, 100.0, |contact| found = Some(contact));
        let contact = found.unwrap();
        prop_assert_eq!(a.overlaps(&b), contact.distance <= 0.0);
        let after = distance(&a.moved(contact.normal * -contact.distance), &b);
        prop_assert!((-1e-4..2e-3).contains(&after), "{contact:?} leaves {after}");
    }

    #[test]
    fn rays_cannot_leave_a_mesh_by_an_edge_or_a_corner(
        pose in transform(), away in point(100.0), from in point(0.9), along in -1.0..1.5_f32, sides in point(1.0),
    ) {
        let (geometry, pose) = (cube(), Transform { position: away, ..pose });
        let origin = pose.to_world(from);
        let seam = pose.to_world(vec3(1.0, crate::math::min(along, 1.0), 1.0) * sides.signum());
        let impact = geometry.place(CUBE_MESH, &pose).sweep_sphere(origin, (seam - origin) * 2.0, 0.0);
        prop_assert!(impact.is_some_and(|impact| impact.point.distance(seam) < 5e-3), "{impact:?}");
    }

    #[test]
    fn a_hull_holds_its_points(points in prop::collection::vec(point(3.0), 6..60), snapped: bool, pose in transform()) {
        let points: Vec<Vec3> = points.into_iter().map(|at| pose.to_world(if snapped { at.round() } else { at })).collect();
        if let Some(hull) = Hull::around(&points) {
            let solid = Solid::Convex(Convex { form: Form::Hull(&hull), frame: Transform::IDENTITY });
            prop_assert_eq!(hull.mesh.indices().len(), hull.mesh.points().len() * 2 - 4);
            let held = |&center| Solid::Sphere { center, radius: 1e-3 }.overlaps(&solid);
            prop_assert!(points.iter().all(held));
            prop_assert!(solid.contains(hull.middle()));
        } else {
            prop_assert!(snapped);
        }
    }
}

#[test]
fn a_hull_of_a_finely_divided_box_has_eight_corners() {
    let pose = Transform::at(vec3(3.0, 1.0, -2.0)).rotation(rotation(0.3, 0.9, 2.0));
    let grid =
        (0..1000).map(|at| pose.to_world(vec3((at % 10) as f32, (at / 10 % 10) as f32, (at / 100) as f32)));
    let hull = Hull::around(&grid.collect::<Vec<_>>()).unwrap();
    assert_eq!((hull.mesh.points().len(), hull.faces.len()), (8, 6));
}

#[test]
fn a_flat_hull_is_refused() {
    for points in [vec![], vec![Vec3::ONE; 5], vec![Vec3::X, Vec3::Y, Vec3::Z, vec3(1.0, 1.0, -1.0)]] {
        assert_eq!(Geometry::new(&[MeshDef::new(points, vec![])], &[MeshId(0)], &[]).unwrap_err(), MeshId(0));
    }
}

#[test]
fn the_tree_takes_boxes_that_coincide_or_crowd_towards_a_point() {
    let shrinking = std::iter::successors(Some(1e4_f32), |at| Some(at * 0.99));
    for places in [vec![1.0; 5000], shrinking.take(5000).collect()] {
        let boxes: Vec<Aabb> =
            places.iter().map(|&at| Aabb::around(Vec3::splat(at), Vec3::splat(at))).collect();
        let mut count = 0;
        Tree::build(&boxes).overlapping(&Aabb::new(Vec3::ZERO, Vec3::ZERO), |_| count += 1);
        assert_eq!(count, 5000);
    }
}
