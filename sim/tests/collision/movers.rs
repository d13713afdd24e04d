use proptest::prelude::*;
use tickwork_sim::{EventKind, Filter, Object, Rng};

use super::*;
use crate::support::*;

pub fn mover(shape: Shape, at: Vec3, motion: MoverDef) -> ObjectDef {
    ObjectDef::named("mover").shape(shape).at(at).motion(motion)
}

pub fn grounded(sim: &Sim) -> bool {
    sim.world().get::<Object>(id(sim, "mover")).unwrap().is_grounded()
}

/// Floors at y = 0 around `x`: one box, 20 flush boxes, and a mesh.
fn floors(x: f32) -> [SceneDef; 3] {
    let tiles = (0..20).map(|at| block(vec3(x + at as f32 - 1.0, -0.5, 0.0), vec3(1.0, 1.0, 4.0)));
    let mut meshed = SceneDef::default();
    let mesh = meshed.add_mesh(sheet(40));
    meshed.add(ObjectDef::default().at(Vec3::X * x).shape(Shape::Mesh(mesh)).scale(Vec3::splat(20.0)));
    [scene([floor()]), scene(tiles), meshed]
}

#[test]
fn every_shape_lands_once_and_then_does_not_move_by_a_bit() {
    for (shape, rate) in SHAPES.into_iter().flat_map(|shape| [20, 60, 500].map(|rate| (shape, rate))) {
        for (floor, mut scene) in floors(70.0).into_iter().enumerate() {
            scene.add(mover(shape, vec3(70.0, 2.0, 0.0), moving(Vec3::X).friction(9.0).gravity(true)));
            let mut sim = start(at_rate(scene, rate));
            let events = run(&mut sim, 3 * u64::from(rate));
            let rest = position(&sim, "mover");
            assert!(grounded(&sim) && (rest.y - 0.5).abs() < 1.1e-3, "{shape:?} {rate} {floor} {rest}");
            assert!(
                floor == 1 || ticks_of(&events, EventKind::Contact).len() == 1,
                "{shape:?} {rate} {floor}"
            );
            assert_eq!(run(&mut sim, 20), []);
            assert_eq!(
                (position(&sim, "mover"), velocity(&sim, "mover")),
                (rest, Vec3::ZERO),
                "{shape:?} {rate} {floor}"
            );
        }
    }
}

#[test]
fn seams_neither_slow_nor_lift_it() {
    for (shape, speed) in SHAPES.into_iter().flat_map(|shape| [(shape, 5.0), (shape, 0.37)]) {
        for (floor, mut scene) in floors(40.0).into_iter().enumerate() {
            scene.add(mover(shape, vec3(40.0, 0.5, 0.0), moving(vec3(speed, 0.0, 0.2)).gravity(true)));
            let mut sim = start(scene);
            for tick in 0..180 {
                run(&mut sim, 1);
                let height = position(&sim, "mover").y - 0.5;
                assert!(grounded(&sim) && height.abs() < 1e-3, "{shape:?} {floor} {tick} {height}");
            }
            let distance = position(&sim, "mover").x - 40.0;
            assert!((distance / (3.0 * speed) - 1.0).abs() < 2e-3, "{shape:?} {floor} {distance}");
        }
    }
}

#[test]
fn it_slides_along_a_wall_and_stops_in_the_corner() {
    for (shape, of_meshes) in SHAPES.into_iter().flat_map(|shape| [(shape, false), (shape, true)]) {
        let mut scene = room(Transform::IDENTITY, 10.0, of_meshes);
        scene.add(mover(shape, vec3(8.0, 0.0, -8.0), moving(vec3(5.0, 0.0, 5.0))));
        let mut sim = start(scene);
        assert_eq!(ticks_of(&run(&mut sim, 120), EventKind::Contact).len(), 1);
        assert!((position(&sim, "mover").z - 2.0).abs() < 5e-3, "{shape:?} {}", position(&sim, "mover"));
        assert!(velocity(&sim, "mover").abs_diff_eq(Vec3::Z * 5.0, 5e-3) && !grounded(&sim));
        assert_eq!(ticks_of(&run(&mut sim, 120), EventKind::Contact).len(), 1);
        assert!(velocity(&sim, "mover").length() < 5e-3, "{shape:?} {}", velocity(&sim, "mover"));
    }
}

#[test]
fn it_slides_down_a_slope_as_gravity_says() {
    let tilt = rotation(0.0, 0.7, -0.5);
    for shape in SHAPES {
        let slider = mover(shape, tilt * Vec3::Y * 0.5, moving(Vec3::ZERO).gravity(true)).rotation(tilt);
        let mut sim = start(scene([floor().at(tilt * Vec3::NEG_Y * 0.5).rotation(tilt), slider]));
        assert_eq!(ticks_of(&run(&mut sim, 120), EventKind::Contact), [1], "{shape:?}");
        let expected = 0.5 * 9.81 * tickwork_sim::math::sin(0.5) * 4.0;
        assert!(((tilt.conjugate() * position(&sim, "mover")).x - expected).abs() < 0.01 && grounded(&sim));
    }
}

#[test]
fn two_that_meet_head_on_stop_and_one_that_catches_up_follows() {
    for (speed, expected) in [(-3.0, 0.0), (1.0, 1.0)] {
        let other = ball("other", Vec3::X * 3.0, 0.5).motion(moving(Vec3::X * speed));
        let mut sim = start(scene([mover(SHAPES[1], Vec3::ZERO, moving(Vec3::X * 3.0)), other]));
        assert_eq!(ticks_of(&run(&mut sim, 180), EventKind::Contact).len(), 1);
        assert_eq!([velocity(&sim, "mover"), velocity(&sim, "other")], [Vec3::X * expected; 2]);
        assert!((1.0..1.02).contains(&(position(&sim, "other").x - position(&sim, "mover").x)));
    }
}

#[test]
fn one_that_starts_in_a_wall_comes_out_at_rest() {
    for (shape, floor) in SHAPES.into_iter().flat_map(|shape| floors(0.0).map(|floor| (shape, floor))) {
        let mut scene = floor;
        scene.add(mover(shape, vec3(0.2, 0.2, 0.1), moving(Vec3::ZERO)));
        let mut sim = start(scene);
        run(&mut sim, 3);
        assert!((position(&sim, "mover").y - 0.5).abs() < 2e-3, "{shape:?} {}", position(&sim, "mover"));
        assert_eq!(velocity(&sim, "mover"), Vec3::ZERO);
    }
}

#[test]
fn it_comes_to_rest_in_a_pit_of_triangles() {
    let rng = &mut Rng::new(4);
    for shape in SHAPES.into_iter().cycle().take(20) {
        let (mut scene, mut pit) = (SceneDef::default(), sheet(8));
        pit.points.iter_mut().for_each(|point| point.y = (point.x.abs() + point.z.abs()) * 0.5);
        let pit = scene.add_mesh(pit);
        scene.add(ObjectDef::default().shape(Shape::Mesh(pit)).scale(Vec3::splat(6.0)));
        let pose = any_pose(rng, 2.0);
        // Opposite faces meet in a level trough, along which only friction ends the coasting.
        let falling = moving(Vec3::ZERO).friction(1.5).gravity(true);
        scene.add(mover(shape, pose.position + Vec3::Y * 5.0, falling).rotation(pose.rotation));
        let mut sim = start(scene);
        run(&mut sim, 600);
        let rest = position(&sim, "mover");
        run(&mut sim, 10);
        assert!(grounded(&sim) && (0.2..1.5).contains(&rest.y), "{shape:?} {rest}");
        assert_eq!((position(&sim, "mover"), velocity(&sim, "mover")), (rest, Vec3::ZERO), "{shape:?}");
    }
}

#[test]
fn one_that_tumbles_stays_on_top_of_the_floor() {
    for (shape, mut scene) in SHAPES.into_iter().flat_map(|shape| floors(0.0).map(|floor| (shape, floor))) {
        scene.add(mover(shape, Vec3::Y, moving(Vec3::X).spin(vec3(5.0, 2.0, 9.0)).gravity(true)));
        let mut sim = start(scene);
        for _ in 0..120 {
            run(&mut sim, 1);
            let (pose, others) = (transform(&sim, "mover"), Filter::default().excluding(id(&sim, "mover")));
            assert!(
                pose.position.y > 0.25 && sim.world().overlap(shape, pose, &others).is_empty(),
                "{shape:?}"
            );
        }
        assert!((position(&sim, "mover").x - 2.0).abs() < 0.02, "{shape:?} {}", position(&sim, "mover"));
    }
}

#[test]
fn a_mesh_can_be_a_mover() {
    for mut scene in floors(0.0) {
        let mut wedge = sheet(2);
        wedge.points.iter_mut().for_each(|point| point.y = point.x.abs());
        let wedge = Shape::Mesh(scene.add_mesh(wedge));
        scene.add(mover(wedge, Vec3::Y, moving(Vec3::X).gravity(true)));
        let mut sim = start(scene);
        run(&mut sim, 120);
        assert!(grounded(&sim) && position(&sim, "mover").abs_diff_eq(Vec3::X * 2.0, 5e-3));
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn movers_stay_in_their_room_and_out_of_each_other(seed: u64, of_meshes: bool, speed in 1.0..300.0_f32) {
        let rng = &mut Rng::new(seed);
        let pose = any_pose(rng, 90.0);
        let mut scene = room(pose, 4.0, of_meshes);
        for (at, shape) in SHAPES.into_iter().enumerate() {
            let start = any_pose(rng, 0.01).rotation;
            let place = pose.to_world(vec3(at as f32 * 1.4 - 2.8, (at % 2) as f32 * 2.0, 0.0));
            scene.add(mover(shape, place, moving(rng.direction() * speed)).rotation(start).name(at.to_string()));
        }
        let mut sim = start(scene);
        for _ in 0..60 {
            run(&mut sim, 1);
            for (at, shape) in SHAPES.into_iter().enumerate() {
                let name = at.to_string();
                let (now, others) = (transform(&sim, &name), Filter::default().excluding(id(&sim, &name)));
                prop_assert!(pose.to_local(now.position).abs().max_element() < 4.0);
                prop_assert!(velocity(&sim, &name).length() <= speed * 1.0001);
                prop_assert_eq!(sim.world().overlap(shape, now.scale(Vec3::splat(0.995)), &others).len(), 0);
            }
        }
    }
}
