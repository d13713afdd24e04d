//! Bounces, fast things, moving obstacles and the events of contact.

use crate::lab::*;

#[test]
fn a_ball_rises_to_the_square_of_its_restitution() {
    for (floor, rate) in FLOORS.into_iter().flat_map(|floor| [25, 60, 144].map(|rate| (floor, rate))) {
        for (radius, drop, restitution) in
            [(0.5, 2.0, 0.5), (0.05, 2.07, 0.5), (0.3, 7.0, 0.9), (0.3, 1.0, 1.0)]
        {
            let mut scene = floor.scene(rate, Transform::IDENTITY);
            scene.add(
                body("ball", Shape::Sphere { radius }, Vec3::Y * (drop + radius))
                    .surface(surface(0.5, restitution)),
            );
            let mut lab = Lab::new(scene);
            assert!(lab.run_until(2.0, |lab| lab.velocity("ball").linear.y > 0.1));
            assert!(lab.run_until(2.0, |lab| lab.velocity("ball").linear.y <= 0.0));
            let share = lab.lowest("ball") / (drop * restitution * restitution);
            assert!((0.93..1.005).contains(&share), "{drop} m on {floor:?} at {rate} Hz: {share}");
        }
    }
}

#[test]
fn a_bouncy_box_lands_flat_rises_level_and_comes_to_rest() {
    let mut scene = flat();
    scene.add(body("box", CUBE, Vec3::Y * 2.5).surface(surface(0.5, 0.6)));
    let mut lab = Lab::new(scene);
    assert!(lab.run_until(2.0, |lab| lab.velocity("box").linear.y > 0.1));
    let velocity = lab.velocity("box");
    assert!(velocity.linear.distance(Vec3::Y * 0.6 * (4.0 * G).sqrt()) < 0.15, "{velocity:?}");
    assert!(velocity.spin.length() < 0.2, "{velocity:?}");
    assert!(lab.run_until(10.0, |lab| lab.asleep("box")));
}

#[test]
fn equal_balls_that_meet_head_on_trade_velocities_at_any_speed() {
    for speed in [1.0, 20.0, 300.0] {
        let mut scene = weightless();
        let ball =
            |name, x: f32| body(name, Shape::Sphere { radius: 0.1 }, Vec3::X * x).surface(surface(0.5, 1.0));
        scene
            .add(ball("cue", -1.0).motion(BodyDef::default().velocity(Vec3::X * speed)))
            .add(ball("struck", 0.0));
        let mut lab = Lab::new(scene);
        assert!(lab.run_until(2.0, |lab| lab.velocity("struck").linear != Vec3::ZERO));
        assert!(
            lab.velocity("struck").linear.distance(Vec3::X * speed) < 0.002 * speed,
            "{:?}",
            lab.velocity("struck")
        );
        assert!(lab.velocity("cue").linear.length() < 0.002 * speed);
    }
}

/// A closed room 6 m wide about the origin of `frame`: one mesh, or six boxes 2 cm thick.
fn room(mesh: bool, rate: u32, frame: Transform) -> SceneDef {
    let mut scene = SceneDef::default();
    scene.settings.tick_rate = rate;
    if mesh {
        let mesh = scene.add_mesh(cuboid(Vec3::splat(3.0)));
        scene.add(ObjectDef::default().transform(frame).shape(Shape::Mesh(mesh)));
        return scene;
    }
    for side in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let wall = ObjectDef::default().at(frame.to_world(side * 3.01)).rotation(frame.rotation);
        scene.add(wall.shape(Shape::Box { size: Vec3::splat(6.04) - side.abs() * 6.02 }));
    }
    scene
}

#[test]
fn nothing_leaves_a_room_at_300_metres_a_second() {
    let askew = Transform::at(vec3(40.0, 60.0, -50.0)).rotation(rotation(0.3, 0.8, 0.1));
    let sizes = [Vec3::splat(0.05), vec3(0.5, 0.6, 0.4), vec3(1.0, 0.03, 1.0), vec3(0.04, 1.2, 0.04)];
    for (mesh, rate, frame) in [
        (true, 60, Transform::IDENTITY),
        (false, 60, askew),
        (true, 20, askew),
        (false, 240, Transform::IDENTITY),
    ] {
        let mut scene = room(mesh, rate, frame);
        for number in 0..48 {
            let (shape, turn) = (shape(&mut scene, number, sizes[number / SHAPES % 4]), number as f32);
            // Into corners and seams, and everywhere else.
            let aims = [Vec3::ONE, vec3(1.0, -1.0, 0.0), rotation(turn, 2.4 * turn, 0.0) * Vec3::Z];
            let aim = frame.rotation * aims[(number % 5).min(2)].normalize();
            let def = BodyDef::default().velocity(aim * 300.0).spin(Vec3::X * (number % 7 * 10) as f32);
            let it = body(&number.to_string(), shape, frame.position)
                .rotation(rotation(turn, turn, 0.0))
                .motion(def);
            scene.add(
                it.surface(surface(0.3, (number / 24) as f32))
                    .layers(Layers::only(1))
                    .collides_with(Layers::DEFAULT),
            );
        }
        let mut lab = Lab::new(scene);
        lab.run_until(2.0, |lab| {
            for number in 0..48 {
                let (at, velocity) = (
                    frame.to_local(lab.sim.world().center_of_mass(lab.id(&number.to_string())).unwrap()),
                    lab.velocity(&number.to_string()),
                );
                assert!(at.abs().max_element() < 3.0, "{number} is at {at} (mesh: {mesh}, {rate} Hz)");
                assert!(velocity.linear.length() < 320.0, "{number} has sped up to {velocity:?}");
            }
            false
        });
    }
}

#[test]
fn a_body_that_is_struck_hard_is_not_driven_through_a_wall() {
    for (mesh, gap) in [true, false].into_iter().flat_map(|mesh| [0.0, 0.3, 1.5].map(|gap| (mesh, gap))) {
        let mut scene = room(mesh, 60, Transform::IDENTITY);
        scene.settings.gravity = Vec3::ZERO;
        scene.add(body("nail", Shape::Box { size: Vec3::splat(0.2) }, Vec3::X * (2.9 - gap)));
        scene.add(
            body("hammer", CUBE, Vec3::X * -2.0)
                .motion(BodyDef::default().mass(100.0).velocity(Vec3::X * 300.0)),
        );
        let mut lab = Lab::new(scene);
        lab.run(2.0);
        for name in ["nail", "hammer"] {
            assert!(
                lab.position(name).abs().max_element() < 2.95,
                "{name} is at {} (mesh: {mesh}, gap {gap})",
                lab.position(name)
            );
        }
    }
}

#[test]
fn a_fast_body_that_just_misses_is_not_deflected() {
    for number in 0..SHAPES {
        let mut scene = weightless();
        let shape = shape(&mut scene, number, Vec3::splat(0.4));
        scene.add(ObjectDef::default().shape(CUBE).rotation(Quat::from_rotation_y(0.5)));
        scene.add(
            body("it", shape, vec3(-7.0, 0.72, 0.0)).motion(BodyDef::default().velocity(Vec3::X * 200.0)),
        );
        let mut lab = Lab::new(scene);
        assert_eq!(lab.run(0.2).velocity("it").linear, Vec3::X * 200.0, "{shape:?}");
        assert!(lab.contacts().is_empty());
    }
}

#[test]
fn bodies_that_start_inside_something_come_out_gently() {
    for number in 0..SHAPES {
        let mut scene = weightless();
        let shape = shape(&mut scene, number, Vec3::splat(0.8));
        scene.add(ObjectDef::default().shape(Shape::Box { size: vec3(4.0, 2.0, 4.0) }));
        scene.add(body("sunk", shape, Vec3::Y * 0.9));
        scene.add(body("a", shape, Vec3::X * 9.0)).add(body("b", shape, Vec3::X * 9.0));
        let mut lab = Lab::new(scene);
        lab.run(1.0);
        assert!(lab.lowest("sunk") > 0.995, "{shape:?}: {}", lab.lowest("sunk"));
        assert!(lab.velocity("sunk").linear.length() < 0.5, "{shape:?}: {:?}", lab.velocity("sunk"));
        assert!(
            (0.4..1.5).contains(&lab.position("a").distance(lab.position("b"))),
            "{shape:?}: {}",
            lab.position("a")
        );
    }
}

#[test]
fn more_bodies_in_one_place_than_there_are_colours_come_apart() {
    let mut scene = flat();
    for number in 0..70 {
        let turn = number as f32;
        let at = vec3(math::sin(turn), 2.0 + math::sin(2.3 * turn), math::cos(1.7 * turn)) * 0.2;
        scene.add(body(&number.to_string(), Shape::Sphere { radius: 0.3 }, at));
    }
    let mut lab = Lab::new(scene);
    lab.run(3.0);
    let places: Vec<Vec3> = (0..70).map(|number| lab.position(&number.to_string())).collect();
    for (at, place) in places.iter().enumerate() {
        assert!(
            place.y > 0.29 && places[..at].iter().all(|other| other.distance(*place) > 0.58),
            "{at} is at {place}"
        );
    }
}

#[test]
fn a_platform_carries_a_box_and_a_turntable_turns_one() {
    let platform = |def: KinematicDef| {
        let mut scene = SceneDef::default();
        scene.add(ObjectDef::named("platform").shape(Shape::Box { size: vec3(8.0, 1.0, 8.0) }).motion(def));
        scene.add(body("box", CUBE, vec3(2.0, 1.0, 0.0)));
        Lab::new(scene)
    };
    let (up, down) = (
        KinematicDef::default().velocity(vec3(1.0, 2.0, 0.0)),
        KinematicDef::default().velocity(Vec3::Y * -2.0),
    );
    let (creeping, turning) =
        (KinematicDef::default().velocity(Vec3::Z * 0.01), KinematicDef::default().spin(Vec3::Y * 0.5));
    for def in [up, down, creeping, turning] {
        let mut lab = platform(def.clone());
        let aboard = |lab: &Lab| lab.pose("platform").to_local(lab.position("box"));
        let settled = aboard(lab.run(1.5));
        assert!((settled.y - 1.0).abs() < 0.002, "{def:?}: {settled}");
        lab.run_until(4.0, |lab| {
            assert!(
                aboard(lab).distance(settled) < 0.01 && lab.grounded("box"),
                "{def:?}: {settled} to {}",
                aboard(lab)
            );
            false
        });
    }
}

#[test]
fn a_moving_wall_wakes_a_box_and_pushes_it_along() {
    for (floor, speed) in FLOORS.into_iter().flat_map(|floor| [0.5, 2.0].map(|speed| (floor, speed))) {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let wall = ObjectDef::named("wall")
            .at(vec3(-0.6 - 2.0 * speed, 1.0, 0.0))
            .shape(Shape::Box { size: vec3(0.2, 2.0, 6.0) });
        scene.add(wall.motion(KinematicDef::default().velocity(Vec3::X * speed))).add(body(
            "box",
            CUBE,
            Vec3::Y * 0.5,
        ));
        let mut lab = Lab::new(scene);
        assert!(lab.run(1.5).asleep("box"));
        let ahead = lab.run(3.5).position("box") - lab.position("wall");
        assert!(ahead.distance(vec3(0.6, -0.5, 0.0)) < 0.02, "{floor:?} at {speed} m/s: {ahead}");
    }
}

#[test]
fn a_thin_fast_bat_strikes_a_small_ball_asleep_or_awake() {
    for (sleep, start) in
        [true, false].into_iter().flat_map(|sleep| [-40.1, -40.3, -40.5].map(|start| (sleep, start)))
    {
        let mut scene = weightless();
        let bat = ObjectDef::default().at(Vec3::X * start).shape(Shape::Box { size: vec3(0.02, 1.0, 1.0) });
        scene.add(bat.motion(KinematicDef::default().velocity(Vec3::X * 40.0)));
        let ball = body("ball", Shape::Sphere { radius: 0.04 }, Vec3::ZERO).surface(surface(0.5, 0.5));
        scene.add(ball.motion(BodyDef::default().sleep(sleep)));
        let velocity = Lab::new(scene).run(1.2).velocity("ball").linear;
        assert!(velocity.distance(Vec3::X * 60.0) < 0.1, "from {start}, sleep {sleep}: {velocity}");
    }
}

#[test]
fn a_press_does_not_squeeze_a_box_through_the_floor() {
    for floor in FLOORS {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let press = ObjectDef::default().at(Vec3::Y * 1.5).shape(Shape::Box { size: vec3(5.0, 1.0, 5.0) });
        scene.add(press.motion(KinematicDef::default().velocity(Vec3::NEG_Y)));
        scene.add(body("box", Shape::Box { size: Vec3::splat(0.4) }, Vec3::Y * 0.2));
        let at = Lab::new(scene).run(6.0).position("box");
        assert!((at.y - 0.2).abs() < 0.01, "{floor:?}: {at}");
    }
}

#[test]
fn a_landing_is_reported_once_with_its_point_normal_and_impulse() {
    for floor in [Floor::Slab, Floor::Sheet, Floor::Tiles] {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        scene.add(body("box", CUBE, vec3(2.0, 2.5, -1.0)).motion(BodyDef::default().mass(3.0)));
        scene.add(body("quiet", CUBE, vec3(-2.0, 2.5, 0.0)).ignore_collisions(true));
        let mut lab = Lab::new(scene);
        assert!(!lab.run(0.3).grounded("box"));
        assert!(lab.run(3.0).asleep("box") && lab.grounded("box"));
        assert!((lab.position("quiet").y - 0.5).abs() < 0.002);
        let id = lab.id("box");
        lab.edit(|world| world.apply_impulse(id, Vec3::X * 2.0)).run(2.0);

        let [event] = &lab.contacts()[..] else { panic!("{floor:?}: {:?}", lab.contacts()) };
        let contact = event.contact().unwrap();
        assert_eq!((event.tick, event.object, event.other), (39, Some(id), Some(lab.id("floor"))));
        assert!(
            contact.point.distance(vec3(2.0, 0.0, -1.0)) < 0.2 && contact.normal.distance(Vec3::Y) < 1e-4,
            "{contact:?}"
        );
        assert!((contact.impulse / (3.0 * G * 39.0 / 60.0) - 1.0).abs() < 0.02, "{contact:?}");
    }
}

#[test]
fn each_bounce_is_a_new_contact() {
    let mut scene = flat();
    scene.add(body("ball", Shape::Sphere { radius: 0.2 }, Vec3::Y * 1.2).surface(surface(0.5, 1.0)));
    assert_eq!(Lab::new(scene).run(4.5).contacts().len(), 5);
}

#[test]
fn ghosts_and_other_layers_are_passed_through() {
    let mut scene = flat();
    scene.add(
        ObjectDef::default().at(Vec3::Y * 2.0).shape(Shape::Box { size: vec3(9.0, 0.5, 9.0) }).ghost(true),
    );
    scene.add(body("solid", CUBE, Vec3::Y * 4.0));
    scene.add(body("ghost", CUBE, vec3(0.0, 6.0, 0.0)).ghost(true));
    scene.add(body("apart", CUBE, vec3(0.0, 8.0, 0.0)).collides_with(Layers::only(3)));
    let mut lab = Lab::new(scene);
    assert!((lab.run(2.0).position("solid").y - 0.5).abs() < 0.002);
    assert!(
        (lab.position("ghost").y - (6.0 - 2.0 * G)).abs() < 0.05
            && (lab.position("apart").y - (8.0 - 2.0 * G)).abs() < 0.05
    );
}

#[test]
fn a_landing_at_100_to_1_barely_dents_the_floor_with_the_light_body() {
    for (floor, kind) in FLOORS.into_iter().flat_map(|floor| [0, 1, 3, 4].map(|kind| (floor, kind))) {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let light = shape(&mut scene, kind, Vec3::ONE);
        scene.add(body("light", light, Vec3::Y * 0.5));
        scene.add(body("heavy", CUBE, Vec3::Y * 4.0).motion(BodyDef::default().mass(100.0)));
        let mut lab = Lab::new(scene);
        let deepest = (0..60).fold(0.0, |deepest, _| math::max(deepest, -lab.step().lowest("light")));
        assert!(deepest < 0.025, "{light:?} on {floor:?} went {deepest} m deep");
    }
}
