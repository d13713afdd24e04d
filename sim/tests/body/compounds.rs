//! Shapes of several parts, and solids that are attached to bodies.

use crate::lab::*;
use crate::support;

fn part(size: Vec3, at: Vec3) -> PartDef {
    PartDef::new(Shape::Box { size }).position(at)
}

/// A top 1 m wide, at a height of 0.75 m, on legs that stand at y = 0.
fn table(scene: &mut SceneDef, legs: u32) -> Shape {
    let leg = |at: u32| {
        let place =
            Quat::from_rotation_y(std::f32::consts::TAU * at as f32 / legs as f32) * vec3(0.4, 0.35, 0.0);
        PartDef::new(Shape::Cylinder { radius: 0.03, height: 0.7 }).position(place)
    };
    scene.add_compound([part(vec3(1.0, 0.05, 1.0), Vec3::Y * 0.725)].into_iter().chain((0..legs).map(leg)))
}

/// 0.4 m wide inside, with its floor's top at y = 0.
fn cup(scene: &mut SceneDef) -> Shape {
    let wall = |side: Vec3| part(vec3(0.48, 0.4, 0.48) - side.abs() * 0.44, side * 0.22 + Vec3::Y * 0.2);
    let walls = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(wall);
    scene.add_compound(walls.into_iter().chain([part(vec3(0.48, 0.04, 0.48), Vec3::Y * -0.02)]))
}

#[test]
fn two_boxes_have_the_mass_inertia_and_flight_of_the_box_that_they_make() {
    for scale in [Vec3::ONE, vec3(-0.5, 2.0, 1.5)] {
        let fly = |halves: bool| {
            let mut scene = weightless();
            let upright = PartDef::new(Shape::Box { size: vec3(0.4, 1.5, 1.0) })
                .rotation(Quat::from_rotation_z(90_f32.to_radians()));
            let two = scene
                .add_compound([part(vec3(0.5, 0.4, 1.0), Vec3::X * -0.75), upright.position(Vec3::X * 0.25)]);
            let shape = if halves { two } else { Shape::Box { size: vec3(2.0, 0.4, 1.0) } };
            scene.add(body("it", shape, Vec3::ZERO).scale(scale).motion(BodyDef::default().mass(7.0)));
            let mut lab = Lab::new(scene);
            let id = lab.id("it");
            let inertia = lab.sim.world().inertia(id).unwrap();
            lab.edit(|world| world.apply_impulse_at(id, vec3(1.0, 5.0, 2.0), vec3(0.4, 0.1, -0.2)));
            (inertia, lab.run(2.0).pose("it"))
        };
        let (two, one) = (fly(true), fly(false));
        assert!(two.0.abs_diff_eq(one.0, 1e-4), "{} and {}", two.0, one.0);
        assert!(
            two.1.position.distance(one.1.position) < 1e-3
                && two.1.rotation.abs_diff_eq(one.1.rotation, 1e-3)
        );
    }
}

#[test]
fn a_table_stands_on_three_legs_or_four_and_bears_a_crate() {
    for (floor, legs) in FLOORS.into_iter().flat_map(|floor| [(floor, 3), (floor, 4)]) {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let shape = table(&mut scene, legs);
        scene.add(
            body("table", shape, vec3(0.1, 0.1, 0.2))
                .rotation(rotation(0.05, 0.4, 0.0))
                .motion(wakeful().mass(10.0)),
        );
        scene.add(body("crate", Shape::Box { size: Vec3::splat(0.2) }, vec3(0.1, 1.1, 0.2)));
        scene.add(body("under", Shape::Sphere { radius: 0.1 }, vec3(0.1, 0.1, 0.2)));
        let mut lab = Lab::new(scene);
        lab.run(3.0).run_until(2.0, |lab| {
            let (at, velocity) = (lab.position("table"), lab.velocity("table"));
            assert!(
                at.y.abs() < 0.002 && velocity.spin.length() < 0.002,
                "{legs} legs on {floor:?}: {at}, {velocity:?}"
            );
            false
        });
        assert!(
            (lab.lowest("crate") - 0.75).abs() < 0.003
                && lab.position("under").distance(vec3(0.1, 0.1, 0.2)) < 0.001
        );
    }
}

#[test]
fn a_compound_slides_over_flush_boxes_without_a_hop() {
    for (floor, speed) in
        [Floor::Pavers, Floor::Tiles].into_iter().flat_map(|floor| [0.3, 3.0, 15.0].map(|it| (floor, it)))
    {
        let mut scene = floor.scene(60, Transform::IDENTITY);
        let sledge =
            scene.add_compound([-0.4, 0.0, 0.4].map(|x| part(vec3(0.4, 0.2, 0.6), vec3(x, 0.1, 0.0))));
        scene.add(
            body("it", sledge, Vec3::X * -8.0)
                .surface(surface(0.0, 0.0))
                .motion(wakeful().velocity(Vec3::X * speed)),
        );
        Lab::new(scene).run_until(math::min(16.0 / speed, 8.0), |lab| {
            let (at, velocity) = (lab.position("it"), lab.velocity("it").linear);
            assert!(
                at.y.abs() < 0.001 && velocity.distance(Vec3::X * speed) < 0.01 * speed,
                "{floor:?}: {at}, {velocity}"
            );
            false
        });
    }
}

#[test]
fn a_ball_stays_in_a_cup_that_moves_in_any_way() {
    let (along, spin) = (vec3(3.0, 0.0, 1.0), Vec3::Y * 4.0);
    let ways: [Motion; 3] = [
        KinematicDef::default().velocity(along).spin(spin).into(),
        MoverDef::default().velocity(along).into(),
        BodyDef::default().mass(20.0).velocity(along).into(),
    ];
    for way in ways {
        let mut scene = flat();
        let shape = cup(&mut scene);
        scene.add(
            ObjectDef::named("cup")
                .at(Vec3::Y * 0.05)
                .shape(shape)
                .surface(surface(0.05, 0.0))
                .motion(way.clone()),
        );
        // A mover pushes nothing, so its ball must be under way already.
        let start =
            BodyDef::default().velocity(if matches!(way, Motion::Mover(_)) { along } else { Vec3::ZERO });
        scene.add(body("ball", Shape::Sphere { radius: 0.08 }, Vec3::Y * 0.14).motion(start));
        let mut lab = Lab::new(scene);
        let inside = lab.run(4.0).pose("cup").to_local(lab.position("ball"));
        assert!(lab.position("cup").x > 2.0, "{way:?} is at {}", lab.position("cup"));
        assert!(inside.abs().max_element() < 0.13 && inside.y > 0.07, "{way:?} has it at {inside}");
    }
}

#[test]
fn casts_and_contacts_name_the_part_and_take_its_surface() {
    let mut scene = SceneDef::default();
    let pads = [part(Vec3::ONE, Vec3::X * -2.0), part(Vec3::ONE, Vec3::X * 2.0).surface(surface(0.5, 1.0))];
    let (pads, pair) = (
        scene.add_compound(pads),
        [0.2, -0.2].map(|y| PartDef::new(Shape::Sphere { radius: 0.1 }).position(Vec3::Y * y)),
    );
    let dumbbell = scene.add_compound(pair);
    scene.add(ObjectDef::named("pads").shape(pads));
    scene.add(body("dull", dumbbell, vec3(-2.0, 2.0, 0.0))).add(body(
        "lively",
        dumbbell,
        vec3(2.0, 2.0, 0.0),
    ));
    scene.add(ObjectDef::named("walker").at(vec3(2.4, 1.0, 0.4)).motion(CharacterDef::default().radius(0.1)));
    let mut lab = Lab::new(scene);
    let down =
        |x: f32| lab.sim.world().cast(Cast::ray(vec3(x, 0.9, -0.3), Vec3::NEG_Y, 5.0), &Filter::default());
    assert_eq!([-2.0, 0.0, 2.0].map(|x| down(x).map(|hit| hit.part)), [Some(Some(0)), None, Some(Some(1))]);
    assert_eq!(lab.sim.world().overlap_point(Vec3::ZERO, &Filter::default()).count(), 0);

    lab.run(0.6);
    let parts = |name: &str| {
        let event = lab.contacts().into_iter().find(|event| event.object == Some(lab.id(name))).unwrap();
        event.contact().map(|contact| (contact.part, contact.other_part))
    };
    assert_eq!(
        ["dull", "lively", "walker"].map(parts),
        [(Some(1), Some(0)), (Some(1), Some(1)), (None, Some(1))].map(Some)
    );
    assert!(lab.velocity("lively").linear.y > 3.0 && lab.velocity("dull").linear.y < 0.1);
}

#[test]
fn a_ghost_compound_is_entered_by_its_parts_and_not_between_them() {
    let mut scene = SceneDef::default();
    let gate = scene.add_compound([-2.0, 2.0].map(|x| part(Vec3::ONE, Vec3::X * x)));
    scene.add(ObjectDef::default().shape(gate).ghost(true));
    scene.add(body("on", CUBE, vec3(2.0, 3.0, 0.0))).add(body("between", CUBE, Vec3::Y * 3.0));
    let mut lab = Lab::new(scene);
    let entered: Vec<_> = lab.run(2.0).events(EventKind::Enter).iter().map(|event| event.other).collect();
    assert_eq!(entered, [Some(lab.id("on"))]);
}

#[test]
fn a_low_centre_of_mass_rights_a_ball() {
    let mut scene = flat();
    let weighted = BodyDef::default().center_of_mass(Vec3::Y * -0.3).damping(1.0);
    scene.add(
        body("it", Shape::Sphere { radius: 0.5 }, Vec3::Y * 0.5)
            .rotation(rotation(2.0, 0.3, 0.0))
            .motion(weighted),
    );
    let mut lab = Lab::new(scene);
    assert!(
        lab.run_until(20.0, |lab| lab.asleep("it")) && lab.pose("it").up().y > 0.99,
        "{:?}",
        lab.pose("it")
    );
    assert!((lab.sim.world().center_of_mass(lab.id("it")).unwrap().y - 0.2).abs() < 0.005);
}

#[test]
fn a_body_rests_with_a_solid_child_inside_it_and_on_one_under_it() {
    for (at, rests_at) in [(vec3(0.0, -0.2, 0.45), 0.5), (vec3(0.0, -0.7, 0.0), 0.8)] {
        let mut scene = flat();
        let child = support::block(at, vec3(0.6, 0.2, 0.6)).name("child");
        scene.add(body("crate", CUBE, Vec3::Y).child(child));
        let mut lab = Lab::new(scene);
        assert!(lab.run_until(3.0, |lab| lab.asleep("crate")), "{:?}", lab.velocity("crate"));
        assert!(lab.position("crate").distance(Vec3::Y * rests_at) < 0.003, "{}", lab.position("crate"));

        // Without the child it is a plain crate again.
        let child = lab.id("crate/child");
        lab.edit(|world| world.despawn(child)).run(2.0);
        assert!(
            lab.asleep("crate") && (lab.position("crate").y - 0.5).abs() < 0.003,
            "{}",
            lab.position("crate")
        );
    }
}

#[test]
fn an_attached_solid_shares_the_mass_and_passes_on_blows() {
    let mut scene = weightless();
    scene.add(body("hub", CUBE, Vec3::ZERO).child(support::block(Vec3::X * 2.0, Vec3::ONE)));
    scene.add(
        body("ball", Shape::Sphere { radius: 0.2 }, vec3(2.0, 0.0, -4.0))
            .motion(BodyDef::default().velocity(Vec3::Z * 3.0)),
    );
    let mut lab = Lab::new(scene);
    assert_eq!(lab.sim.world().center_of_mass(lab.id("hub")), Ok(Vec3::X));
    let (momentum, angular, _) = lab.totals();
    assert!(lab.run(0.9).asleep("hub"));
    let (momentum_now, angular_now, _) = lab.run(0.6).totals();
    assert!(lab.velocity("hub").spin.y < -0.5, "{:?}", lab.velocity("hub"));
    assert!(
        momentum_now.distance(momentum) < 0.003 && angular_now.distance(angular) < 0.1,
        "{momentum_now}, {angular_now}"
    );
}

#[test]
fn a_seated_driver_does_not_shove_the_van() {
    let mut scene = flat();
    scene.add(
        body("van", Shape::Box { size: vec3(2.0, 2.0, 4.0) }, Vec3::Y)
            .motion(BodyDef::default().mass(1500.0)),
    );
    scene.add(ObjectDef::named("driver").at(Vec3::X * 5.0).motion(CharacterDef::default()));
    let mut lab = Lab::new(scene);
    let (van, driver) = (lab.id("van"), lab.id("driver"));
    lab.run(1.0).edit(|world| world.attach_at(driver, van, Transform::at(vec3(0.4, -0.7, -1.2))));
    assert!(
        lab.run(3.0).asleep("van") && lab.position("van").distance(Vec3::Y) < 0.003,
        "{}",
        lab.position("van")
    );
}

#[test]
fn a_concave_mesh_decomposes_into_a_shape_with_its_hollow() {
    // A trough: one closed mesh, whose cross-section is a U.
    let outline =
        [(-1.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.7, 1.0), (0.7, 0.3), (-0.7, 0.3), (-0.7, 1.0), (-1.0, 1.0)];
    let points = [-0.5, 0.5].into_iter().flat_map(|z| outline.map(|(x, y)| vec3(x, y, z))).collect();
    let sides = (0..8).flat_map(|at| [[at, (at + 1) % 8, at + 8], [at + 8, (at + 1) % 8, (at + 1) % 8 + 8]]);
    let cap = [[0, 1, 4], [0, 4, 5], [1, 2, 3], [1, 3, 4], [0, 5, 6], [0, 6, 7]];
    let caps = cap.into_iter().flat_map(|[a, b, c]: [u32; 3]| [[a, c, b], [a + 8, b + 8, c + 8]]);
    let mut scene = flat();
    let trough = scene.add_decomposed(&MeshDef::new(points, sides.chain(caps).collect())).unwrap();
    scene.add(body("trough", trough, Vec3::Y * 0.1).motion(BodyDef::default().mass(30.0)));
    scene.add(body("ball", Shape::Sphere { radius: 0.2 }, Vec3::Y * 2.0));
    let mut lab = Lab::new(scene);
    assert!(lab.run(3.0).position("trough").length() < 0.01, "{}", lab.position("trough"));
    assert!((lab.lowest("ball") - 0.3).abs() < 0.05, "the ball lies at {}", lab.lowest("ball"));
}

#[test]
fn a_bad_compound_says_what_to_use() {
    let refusal = |parts: &dyn Fn(&mut SceneDef) -> Vec<PartDef>| {
        let mut scene = SceneDef::default();
        let parts = parts(&mut scene);
        let shape = scene.add_compound(parts);
        scene.add(body("it", shape, Vec3::ZERO));
        Content::bake(scene).unwrap_err().to_string()
    };
    let sheet = |scene: &mut SceneDef| scene.add_mesh(grid(1, 1.0, |_, _| 0.0));
    for (message, words) in [
        (refusal(&|_| Vec::new()), ["`shape.parts`", "no parts"]),
        (
            refusal(&|scene| vec![PartDef::new(CUBE), PartDef::new(Shape::Mesh(sheet(scene)))]),
            ["`shape.parts.1.mesh`", "`decompose`"],
        ),
        (refusal(&|scene| vec![PartDef::new(Shape::Hull(sheet(scene)))]), ["`shape.parts.0`", "thin `box`"]),
        (refusal(&|_| vec![part(vec3(1.0, 0.0, 1.0), Vec3::ZERO)]), ["`shape.parts.0.box.y`", "0.0001"]),
        (refusal(&|_| vec![PartDef::new(CUBE); 1025]), ["1025 parts", "limit is 1024"]),
    ] {
        assert!(message.contains("\"it\"") && words.iter().all(|word| message.contains(word)), "{message}");
    }
}
