//! Things that stand, stack, slide and roll to rest.

use std::f32::consts::FRAC_PI_2;

use crate::lab::*;
use crate::support;

#[test]
fn every_shape_at_any_scale_comes_to_rest_on_the_floor() {
    let scales = [Vec3::ONE, Vec3::splat(0.2), vec3(-1.5, 0.6, 1.0)];
    for (floor, number) in FLOORS.into_iter().flat_map(|floor| (0..SHAPES).map(move |number| (floor, number)))
    {
        for scale in scales {
            let mut scene = floor.scene(60, Transform::IDENTITY);
            let shape = shape(&mut scene, number, vec3(0.8, 1.0, 0.6));
            scene.add(body("it", shape, vec3(0.3, 1.5, -0.2)).rotation(rotation(0.4, 0.7, 1.1)).scale(scale));
            let mut lab = Lab::new(scene);
            let case = format!("{shape:?} at {scale} on {floor:?}");
            assert!(lab.run_until(40.0, |lab| lab.asleep("it")), "{case} moves at {:?}", lab.velocity("it"));
            assert!(lab.lowest("it").abs() < 0.003, "{case} rests at {}", lab.lowest("it"));
            assert!(lab.grounded("it"), "{case}");
        }
    }
}

#[test]
fn a_box_holds_on_25_degrees_and_slides_on_28() {
    for (floor, rate) in FLOORS.into_iter().flat_map(|floor| [30, 60, 144].map(|rate| (floor, rate))) {
        for (size, yaw, place) in
            [(Vec3::ONE, 0.0, Vec3::ZERO), (vec3(0.3, 0.1, 0.8), 0.6, vec3(70.0, 20.0, -60.0))]
        {
            let slid = |degrees: f32| {
                let slope = Transform::at(place).rotation(rotation(degrees.to_radians(), yaw, 0.0));
                let mut scene = floor.scene(rate, slope);
                let start = slope.to_world(Vec3::Y * size.y * 0.5);
                let turn = slope.rotation * Quat::from_rotation_y(yaw);
                scene.add(body("box", Shape::Box { size }, start).rotation(turn).motion(wakeful()));
                slope.rotation.inverse() * (Lab::new(scene).run(3.0).position("box") - start)
            };
            let case = format!("{size} on {floor:?} at {rate} Hz");
            assert!(slid(25.0).length() < 0.002, "{case} crept {}", slid(25.0));
            let (sin, cos) = math::sin_cos(28_f32.to_radians());
            let (expected, slid) = (0.5 * G * (sin - 0.5 * cos) * 9.0, slid(28.0));
            assert!(
                (slid.z / expected - 1.0).abs() < 0.05 && slid.x.abs() < 0.01,
                "{case} slid {slid}, not {expected}"
            );
        }
    }
}

#[test]
fn a_pyramid_20_high_stands_and_sleeps() {
    for (floor, rate, pitch, frame) in [
        (Floor::Slab, 60, 1.0, Transform::IDENTITY),
        (Floor::Slab, 30, 1.05, Transform::IDENTITY),
        (Floor::Tiles, 60, 1.0, Transform::at(vec3(60.0, 30.0, -70.0)).rotation(Quat::from_rotation_y(0.5))),
    ] {
        let mut scene = floor.scene(rate, frame);
        for (row, place) in (0..20).flat_map(|row| (0..20 - row).map(move |place| (row, place))) {
            let at = vec3((place as f32 - 0.5 * (19 - row) as f32) * pitch, 0.5 + row as f32, 0.0);
            scene.add(
                body(&format!("{row}/{place}").replace('/', "-"), CUBE, frame.to_world(at))
                    .rotation(frame.rotation),
            );
        }
        let mut lab = Lab::new(scene);
        let start = lab.position("19-0");
        let moved = lab.run(10.0).position("19-0") - start;
        let case = format!("on {floor:?} at {rate} Hz the top moved {moved}");
        assert!(moved.with_y(0.0).length() < 0.005 && moved.y.abs() < 0.03, "{case}");
        assert!(lab.asleep("19-0") && lab.asleep("0-0"), "{case}");
    }
}

#[test]
fn a_tower_of_ten_stands_without_sleeping() {
    for shape in [CUBE, Shape::Cylinder { radius: 0.6, height: 1.0 }] {
        let mut scene = flat();
        for level in 0..10 {
            let at = vec3(0.02 * (level % 2) as f32, 0.5 + level as f32, 0.0);
            let turn = Quat::from_rotation_y(0.1 * level as f32);
            scene.add(body(&level.to_string(), shape, at).rotation(turn).motion(wakeful()));
        }
        let mut lab = Lab::new(scene);
        let top = lab.run(15.0).position("9");
        assert!(top.distance(vec3(0.02, 9.5, 0.0)) < 0.03, "{shape:?}: {top}");
        assert!(lab.velocity("9").linear.length() < 0.02, "{shape:?}: {:?}", lab.velocity("9"));
    }
}

#[test]
fn a_light_box_bears_one_a_hundred_times_its_mass() {
    for floor in FLOORS {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        scene.add(body("light", CUBE, Vec3::Y * 0.5));
        scene.add(body("heavy", CUBE, vec3(0.05, 1.6, 0.0)).motion(BodyDef::default().mass(100.0)));
        let mut lab = Lab::new(scene);
        assert!(lab.run_until(10.0, |lab| lab.asleep("heavy")), "{:?}", lab.velocity("heavy"));
        let off = lab.position("heavy") - vec3(0.05, 1.5, 0.0);
        assert!(off.y.abs() < 0.005 && off.length() < 0.01, "{floor:?}: {off}");
    }
}

#[test]
fn things_glide_over_seams() {
    let shapes = [CUBE, Shape::Sphere { radius: 0.5 }, Shape::Cylinder { radius: 0.4, height: 1.0 }];
    let frames =
        [Transform::IDENTITY, Transform::at(vec3(-50.0, 10.0, 60.0)).rotation(Quat::from_rotation_y(0.7))];
    for (floor, shape) in
        [Floor::Pavers, Floor::Tiles].into_iter().flat_map(|floor| shapes.map(|shape| (floor, shape)))
    {
        for (rate, speed, yaw, frame) in
            [(60, 5.0, 0.0, frames[0]), (30, 0.4, 0.0, frames[1]), (144, 20.0, 0.3, frames[1])]
        {
            let mut scene = floor.scene(rate, frame);
            let velocity = frame.right() * speed;
            let it = body("it", shape, frame.to_world(vec3(-9.3, 0.5, 0.1))).surface(surface(0.0, 0.0));
            scene.add(
                it.rotation(frame.rotation * Quat::from_rotation_y(yaw)).motion(wakeful().velocity(velocity)),
            );
            let mut lab = Lab::new(scene);
            lab.run_until(math::min(18.5 / speed, 8.0), |lab| {
                let (height, now) =
                    (lab.position("it").y - frame.position.y - 0.5, lab.velocity("it").linear);
                let case = format!("{shape:?} on {floor:?} at {speed} m/s and {rate} Hz");
                assert!(
                    height.abs() < 0.001 && now.distance(velocity) < 0.01 * speed,
                    "{case}: {height} up, at {now}"
                );
                false
            });
        }
    }
}

#[test]
fn a_thin_slab_dropped_askew_rests_on_top() {
    for (floor, rate) in FLOORS.into_iter().flat_map(|floor| [30, 60, 144].map(|rate| (floor, rate))) {
        for (height, tilt) in [(1.5, 0.3), (4.0, 0.9), (12.0, 1.4)] {
            let mut scene = floor.scene(rate, Transform::IDENTITY);
            let slab = Shape::Box { size: vec3(2.0, 0.03, 2.0) };
            scene.add(body("slab", slab, Vec3::Y * height).rotation(rotation(tilt, 0.4, 0.3 * tilt)));
            let mut lab = Lab::new(scene);
            assert!(
                lab.run_until(10.0, |lab| lab.asleep("slab")),
                "from {height} m on {floor:?} at {rate} Hz"
            );
            let rest = lab.position("slab").y;
            assert!((rest - 0.015).abs() < 0.002, "from {height} m on {floor:?} at {rate} Hz: {rest}");
        }
    }
}

#[test]
fn a_sliding_plank_stops_where_friction_says_and_keeps_its_line() {
    for floor in FLOORS {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let plank = body("plank", Shape::Box { size: vec3(2.0, 0.3, 0.5) }, vec3(-3.0, 0.15, 0.0));
        scene.add(
            plank.rotation(Quat::from_rotation_y(0.7)).motion(BodyDef::default().velocity(Vec3::X * 6.0)),
        );
        let slid = Lab::new(scene).run(3.0).position("plank") - vec3(-3.0, 0.15, 0.0);
        assert!((slid.x / (36.0 / G) - 1.0).abs() < 0.02 && slid.z.abs() < 0.03, "{floor:?}: {slid}");
    }
}

#[test]
fn a_skidding_ball_rolls_on_at_five_sevenths_of_its_speed() {
    for floor in FLOORS {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let def = BodyDef::default().velocity(Vec3::X * 3.5).rolling_resistance(0.0);
        scene.add(body("ball", Shape::Sphere { radius: 0.25 }, vec3(-8.0, 0.25, 0.3)).motion(def));
        let velocity = Lab::new(scene).run(5.0).velocity("ball");
        assert!(velocity.linear.distance(Vec3::X * 2.5) < 0.01, "{floor:?}: {velocity:?}");
        assert!(velocity.spin.distance(Vec3::Z * -10.0) < 0.05, "{floor:?}: {velocity:?}");
    }
}

#[test]
fn a_barrel_rolls_straight_and_comes_to_rest() {
    for floor in FLOORS {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let barrel = body("barrel", Shape::Cylinder { radius: 0.4, height: 1.0 }, vec3(-8.0, 0.4, 0.2));
        let def = BodyDef::default().velocity(Vec3::X * 2.0).spin(Vec3::Z * -5.0);
        scene.add(barrel.rotation(rotation(90_f32.to_radians(), 0.0, 0.0)).motion(def));
        let mut lab = Lab::new(scene);
        assert!(lab.run_until(20.0, |lab| lab.asleep("barrel")), "{floor:?}: {:?}", lab.velocity("barrel"));
        // Its energy is 3/4 m v², and it loses 0.02 m g for each metre.
        let (rolled, expected) = (lab.position("barrel") - vec3(-8.0, 0.4, 0.2), 3.0 / (0.02 * G));
        assert!((rolled.x / expected - 1.0).abs() < 0.03 && rolled.z.abs() < 0.1, "{floor:?}: {rolled}");
    }
}

#[test]
fn a_heap_of_every_shape_settles_on_rough_ground() {
    let mut scene = SceneDef::default();
    let ground = |x: f32, z: f32| 0.06 * (x * x + z * z) + 0.1 * math::sin(2.0 * x) * math::cos(1.7 * z);
    let bowl = scene.add_mesh(grid(24, 0.7, ground));
    scene.add(ObjectDef::default().shape(Shape::Mesh(bowl)));
    for number in 0..30 {
        let (shape, turn) = (shape(&mut scene, number, vec3(0.7, 0.8, 0.5)), number as f32);
        let at = vec3(math::sin(turn * 2.4), 1.5 + 0.6 * turn, math::cos(turn * 2.4));
        scene.add(body(&number.to_string(), shape, at).rotation(rotation(turn, 2.0 * turn, 0.5 * turn)));
    }
    let mut lab = Lab::new(scene);
    let names: Vec<String> = (0..30).map(|number| number.to_string()).collect();
    let settled = lab.run_until(60.0, |lab| names.iter().all(|name| lab.asleep(name)));
    for name in &names {
        let at = lab.position(name);
        assert!(at.y > ground(at.x, at.z) + 0.05, "{name} is at {at}");
    }
    assert!(settled, "{:?}", names.iter().map(|name| lab.velocity(name).linear.length()).collect::<Vec<_>>());
}

#[test]
fn a_heavy_load_does_not_change_the_damping_of_what_it_squeezes() {
    // The sled is solved in shorter substeps while it is squeezed, and a frictionless load must change nothing else.
    let slid = |load: f32| {
        let (mut scene, ice) = (flat(), surface(0.0, 0.0));
        let sled = body("sled", Shape::Box { size: vec3(8.0, 0.5, 2.0) }, Vec3::Y * 0.25).surface(ice);
        let level = Axes { x: true, y: true, z: true };
        scene.add(sled.motion(wakeful().velocity(Vec3::X * 2.0).damping(1.0).lock_rotation(level)));
        scene.add(body("load", CUBE, Vec3::Y).motion(wakeful().mass(load)));
        Lab::new(scene).run(1.0).velocity("sled").linear.x
    };
    for load in [1.0, 100.0] {
        assert!((slid(load) / (2.0 * math::exp(-1.0)) - 1.0).abs() < 0.02, "{load} kg: {}", slid(load));
    }
}

#[test]
fn what_lies_across_ridges_rests_on_them() {
    // Each is longer than the ground's ripples, so the points that bear it are not at its ends.
    let shapes = [
        Shape::Capsule { radius: 0.2, height: 2.0 },
        Shape::Cylinder { radius: 0.2, height: 2.0 },
        Shape::Box { size: vec3(0.8, 2.0, 0.2) },
    ];
    for (shape, place) in shapes.into_iter().flat_map(|shape| (0..25).map(move |place| (shape, place as f32)))
    {
        let mut scene = SceneDef::default();
        let ground = scene.add_mesh(grid(24, 0.5, |x, z| 0.004 * math::sin(5.0 * x) * math::cos(3.0 * z)));
        scene.add(ObjectDef::default().shape(Shape::Mesh(ground)));
        let lying = rotation(90_f32.to_radians(), 0.7 * place, 0.0);
        scene.add(body("it", shape, vec3(0.11 * place, 0.25, -0.07 * place)).rotation(lying));
        let mut lab = Lab::new(scene);
        assert!(
            lab.run_until(10.0, |lab| lab.asleep("it")),
            "{shape:?} at {place}: {:?}",
            lab.velocity("it")
        );
    }
}

#[test]
fn a_pebble_stops_rocking() {
    let forms = [
        (Shape::Ellipsoid { radii: Vec3::ONE }, vec3(2.0, 1.0, 1.5)),
        (Shape::Ellipsoid { radii: Vec3::ONE }, vec3(1.3, 1.0, 3.0)),
        (Shape::Capsule { radius: 1.0, height: 4.0 }, vec3(2.0, 1.0, 1.0)),
        (Shape::Cylinder { radius: 1.0, height: 3.0 }, vec3(2.0, 1.0, 1.0)),
    ];
    for ((shape, scale), size) in forms.into_iter().flat_map(|it| [0.01, 0.03, 0.1].map(|size| (it, size))) {
        for (floor, tilt) in [(Floor::Slab, 0.26), (Floor::Tiles, 0.6)] {
            // Each lies on its flattest side, and is tipped along its longest curve.
            let lying = matches!(shape, Shape::Capsule { .. } | Shape::Cylinder { .. });
            let turn =
                Quat::from_rotation_z(tilt) * Quat::from_rotation_x(if lying { FRAC_PI_2 } else { 0.0 });
            let mut scene = floor.scene(60, Transform::IDENTITY);
            scene.add(body("it", shape, vec3(0.3, 1.6 * size, 0.6)).rotation(turn).scale(scale * size));
            let mut lab = Lab::new(scene);
            let rests = lab.run_until(15.0, |lab| lab.asleep("it"));
            assert!(rests, "{shape:?} by {} on {floor:?}: {:?}", scale * size, lab.velocity("it"));
        }
    }
}

#[test]
fn a_needle_stops_rocking_on_a_crate_whichever_is_listed_first() {
    for (length, mass) in [(0.05, 0.5), (0.08, 27.0), (0.12, 7.5)] {
        for order in [[0, 1], [1, 0]] {
            let radii = vec3(0.01, length, 0.011);
            let objects = [
                body("crate", Shape::Box { size: vec3(0.3, 0.16, 0.4) }, vec3(0.0, 0.08, 0.0))
                    .motion(BodyDef::default().mass(1.5)),
                body("needle", Shape::Ellipsoid { radii }, vec3(0.03, 0.19, 0.02))
                    .rotation(Quat::from_rotation_z(1.48))
                    .motion(BodyDef::default().mass(mass)),
            ];
            let mut scene = Floor::Slab.scene(30, Transform::IDENTITY);
            for at in order {
                scene.add(objects[at].clone());
            }
            let (mut lab, case) = (Lab::new(scene), format!("{length} m, {mass} kg, {order:?}"));
            let rests = lab.run_until(6.0, |lab| {
                assert!(lab.position("needle").y > 0.16, "{case}: sunk to {}", lab.position("needle"));
                lab.asleep("needle")
            });
            assert!(rests, "{case}: {:?}", lab.velocity("needle"));
        }
    }
}

#[test]
fn a_crate_keeps_its_seat_on_a_turntable_for_as_long_as_friction_can_hold_it() {
    // The last needs more than the 4.9 m/s² that it can get.
    let cases = [(0.3, 3.0, true), (1.05, 3.0, true), (-2.0, 1.0, true), (1.5, 3.0, false)];
    for ((spin, radius, holds), load) in
        cases.map(|it| (it, None)).into_iter().chain([(cases[1], Some(10.0))])
    {
        let mut scene = SceneDef::default();
        let table =
            support::block(Vec3::Y * -0.5, vec3(40.0, 1.0, 40.0)).name("table").surface(surface(0.5, 0.0));
        scene.add(table.motion(KinematicDef::default().spin(Vec3::Y * spin)));
        let along = BodyDef::default().velocity(Vec3::NEG_Z * spin * radius).spin(Vec3::Y * spin);
        scene.add(body("it", CUBE, vec3(radius, 0.5, 0.0)).surface(surface(0.5, 0.0)).motion(along.clone()));
        let slab = body("load", Shape::Box { size: vec3(1.0, 0.1, 1.0) }, vec3(radius, 1.05, 0.0));
        scene.objects.extend(load.map(|mass| slab.motion(along.mass(mass))));
        let mut lab = Lab::new(scene);
        let seat = |lab: &Lab| lab.pose("table").to_local(lab.position("it"));
        let first = seat(lab.run(1.0));
        let crept = seat(lab.run(20.0)).distance(first);
        assert!(if holds { crept < 0.02 } else { crept > 1.0 }, "{spin} rad/s at {radius} m: {crept}");
    }
}

#[test]
fn a_barrel_that_wobbles_on_its_rim_comes_to_rest() {
    for (rate, radius, tilt) in [(30, 0.3, 0.2), (60, 0.13, 0.15), (60, 0.17, 0.08), (144, 0.03, 0.05)] {
        let mut scene = Floor::Slab.scene(rate, Transform::IDENTITY);
        let motion = BodyDef::default().velocity(Vec3::Z * 0.3).spin(vec3(1.5, 0.0, 0.0));
        let barrel =
            body("barrel", Shape::Cylinder { radius, height: 0.34 }, Vec3::Y * (0.17 + radius * tilt));
        scene.add(barrel.rotation(Quat::from_rotation_z(tilt)).surface(surface(1.0, 0.0)).motion(motion));
        assert!(Lab::new(scene).run_until(30.0, |lab| lab.asleep("barrel")), "{radius} m at {rate} Hz");
    }
}

#[test]
fn a_box_that_lands_hard_on_a_lighter_one_does_not_hop() {
    for ratio in [2.0, 3.5, 5.5] {
        let mut scene = flat();
        scene.add(body("low", Shape::Box { size: Vec3::splat(0.2) }, Vec3::Y * 0.1));
        let motion = BodyDef::default().mass(ratio).velocity(Vec3::NEG_Y * 9.0);
        scene.add(body("high", Shape::Box { size: Vec3::splat(0.4) }, Vec3::Y * 0.75).motion(motion));
        Lab::new(scene).run(0.05).run_until(1.0, |lab| {
            assert!((lab.position("high").y - 0.4).abs() < 0.01, "{ratio}: {}", lab.position("high"));
            false
        });
    }
}
