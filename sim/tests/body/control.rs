//! Forces, locks, attachment, characters, and what is refused.

use crate::lab::*;
use crate::support;

fn floating(def: BodyDef) -> (Lab, ObjectId) {
    let mut scene = weightless();
    scene.add(body("it", CUBE, Vec3::ZERO).motion(def));
    let lab = Lab::new(scene);
    let id = lab.id("it");
    (lab, id)
}

#[test]
fn impulses_and_forces_follow_mass_and_inertia() {
    // A cube of 6 kg and 1 m has an inertia of 1 kg·m².
    let (at, moved, turned) = (Vec3::Y * 0.5, Vec3::X * 2.0, Vec3::Z * -6.0);
    type Push = fn(&mut World, ObjectId, Vec3) -> Result;
    let pushes: [(Push, usize, Vec3, Vec3); 6] = [
        (|world, id, _| world.apply_impulse(id, Vec3::X * 12.0), 1, moved, Vec3::ZERO),
        (|world, id, at| world.apply_impulse_at(id, Vec3::X * 12.0, at), 1, moved, turned),
        (|world, id, _| world.apply_angular_impulse(id, Vec3::Z * -6.0), 1, Vec3::ZERO, turned),
        (|world, id, _| world.apply_force(id, Vec3::X * 12.0), 60, moved, Vec3::ZERO),
        (|world, id, at| world.apply_force_at(id, Vec3::X * 12.0, at), 60, moved, turned),
        (|world, id, _| world.apply_torque(id, Vec3::Z * -6.0), 60, Vec3::ZERO, turned),
    ];
    for (push, ticks, linear, spin) in pushes {
        let (mut lab, id) = floating(BodyDef::default().mass(6.0));
        for _ in 0..ticks {
            lab.edit(|world| push(world, id, at)).step();
        }
        let velocity = lab.run(0.5).velocity("it");
        assert!(
            velocity.linear.distance(linear) < 1e-4 && velocity.spin.distance(spin) < 1e-4,
            "{velocity:?}"
        );
    }
}

#[test]
fn damping_is_the_same_at_any_tick_rate() {
    for rate in [25, 60, 144] {
        let mut scene = weightless();
        scene.settings.tick_rate = rate;
        scene.add(
            body("it", CUBE, Vec3::ZERO)
                .motion(BodyDef::default().damping(2.0).velocity(Vec3::X * 10.0).spin(Vec3::Y)),
        );
        let mut lab = Lab::new(scene);
        let velocity = lab.run(1.0).velocity("it");
        assert!(
            (velocity.linear.x - 1.3534).abs() < 1e-3 && (velocity.spin.y - 0.13534).abs() < 1e-4,
            "{velocity:?}"
        );
        assert!((lab.position("it").x / 4.323 - 1.0).abs() < 0.005);
        assert!(lab.run(6.0).asleep("it"));
    }
}

#[test]
fn a_locked_body_stays_upright_and_in_its_plane() {
    for number in 0..SHAPES {
        let mut scene = Floor::Sheet.scene(60, Transform::IDENTITY.rotation(rotation(0.2, 0.0, 0.1)));
        let (upright, plane) = (Axes { x: true, y: false, z: true }, Axes { x: false, y: false, z: true });
        let def = BodyDef::default()
            .lock_rotation(upright)
            .lock_position(plane)
            .velocity(Vec3::ONE)
            .spin(Vec3::ONE);
        let shape = shape(&mut scene, number % 5, vec3(0.4, 2.0, 0.6));
        scene.add(body("it", shape, Vec3::Y * 2.0).motion(def));
        let mut lab = Lab::new(scene);
        let id = lab.id("it");
        lab.run(1.0).edit(|world| world.apply_impulse_at(id, vec3(3.0, 0.0, 3.0), Vec3::Y * 3.0)).run(3.0);
        let pose = lab.pose("it");
        assert!(
            pose.up().distance(Vec3::Y) < 1e-6 && pose.position.z == 0.0 && pose.position.x > 0.3,
            "{shape:?}: {pose:?}"
        );
        assert!(lab.grounded("it"), "{shape:?}: {pose:?}");
    }
}

#[test]
fn a_wheel_that_is_locked_in_place_is_turned_by_what_lands_on_it() {
    let mut scene = SceneDef::default();
    let hinge = BodyDef::default().lock_position(Axes { x: true, y: true, z: true }).lock_rotation(Axes {
        x: true,
        y: true,
        z: false,
    });
    scene.add(body("plank", Shape::Box { size: vec3(4.0, 0.1, 1.0) }, Vec3::ZERO).motion(hinge));
    scene.add(body("weight", Shape::Sphere { radius: 0.2 }, vec3(-1.5, 3.0, 0.3)));
    let mut lab = Lab::new(scene);
    let spin = lab.run(1.5).velocity("plank").spin;
    assert!(lab.position("plank") == Vec3::ZERO && spin.z > 1.0 && spin.with_z(0.0) == Vec3::ZERO, "{spin}");
}

#[test]
fn an_attached_body_is_held_until_it_is_let_go() {
    let mut scene = flat();
    scene.add(ObjectDef::named("hook").at(Vec3::Y * 5.0).motion(MoverDef::default().velocity(Vec3::X)));
    scene.add(body("it", CUBE, Vec3::Y * 0.5));
    let mut lab = Lab::new(scene);
    let (id, hook) = (lab.id("it"), lab.id("hook"));
    assert!(lab.run(1.0).asleep("it"));
    lab.edit(|world| world.attach_at(id, hook, Transform::at(Vec3::NEG_Y)))
        .edit(|world| world.apply_force(id, Vec3::Y * 1e6));
    assert!(lab.run(1.0).position("it").distance(vec3(2.0, 4.0, 0.0)) < 1e-3);
    let rest = lab.edit(|world| world.detach(id)).run(3.0).position("it");
    assert!((rest.y - 0.5).abs() < 0.002 && rest.x > 2.7 && lab.asleep("it"), "{rest}");
}

#[test]
fn a_body_that_has_lost_its_shape_still_moves() {
    let (mut lab, id) = floating(BodyDef::default());
    lab.edit(|world| world.remove::<Collider>(id).map(drop)).run(2.0);
    lab.edit(|world| world.get_mut::<Velocity>(id).map(|velocity| velocity.linear = Vec3::X));
    assert!(lab.run(1.0).position("it").distance(Vec3::X) < 1e-4, "{}", lab.position("it"));
}

#[test]
fn a_body_that_cannot_work_is_refused_with_advice() {
    let refusal = |build: &dyn Fn(&mut SceneDef) -> ObjectDef| {
        let mut scene = SceneDef::default();
        let object = build(&mut scene);
        scene.add(object);
        Content::bake(scene).unwrap_err().to_string()
    };
    let sheet = |scene: &mut SceneDef| scene.add_mesh(grid(2, 1.0, |_, _| 0.0));
    let with = |def: BodyDef| refusal(&|_| body("it", CUBE, Vec3::ZERO).motion(def.clone()));
    for (message, parts) in [
        (refusal(&|_| ObjectDef::named("it").motion(BodyDef::default())), ["`body`", "add a `shape`"]),
        (refusal(&|scene| body("it", Shape::Mesh(sheet(scene)), Vec3::ZERO)), ["`shape.mesh`", "use `hull`"]),
        (refusal(&|scene| body("it", Shape::Hull(sheet(scene)), Vec3::ZERO)), ["flat", "thin `box`"]),
        (with(BodyDef::default().mass(0.0)), ["`body.mass`", "use `kinematic`"]),
        (with(BodyDef::default().mass(-2.0)), ["`body.mass`", "must be positive, but is -2"]),
        (with(BodyDef::default().mass(f32::NAN)), ["`body.mass`", "NaN"]),
        (with(BodyDef::default().damping(-1.0)), ["`body.damping`", "but is -1"]),
        (with(BodyDef::default().spin(Vec3::INFINITY)), ["`body.spin", "inf"]),
    ] {
        assert!(message.contains("\"it\"") && parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_bad_push_is_an_error_and_a_huge_one_is_not() {
    let error = |change: fn(&mut World, ObjectId) -> Result| {
        let (mut lab, id) = floating(BodyDef::default());
        lab.sim.edit(|world| change(world, id)).unwrap_err().to_string()
    };
    assert!(error(|world, id| world.apply_force(id, Vec3::NAN)).contains("it.body.force: must be finite"));
    assert!(error(|world, id| world.apply_impulse_at(id, Vec3::X, Vec3::INFINITY)).contains("it.body.point"));
    assert!(
        error(|world, id| world.get_mut::<Body>(id).map(|body| body.mass = 0.0)).contains("it.body.mass")
    );
    assert!(
        error(|world, _| world.spawn_empty(Vec3::ZERO).and_then(|id| world.wake(id)))
            .contains("has no `body`")
    );

    let (mut lab, id) = floating(BodyDef::default().mass(1e-6));
    let huge = Vec3::splat(1e17);
    lab.edit(|world| {
        world.apply_impulse_at(id, huge, -huge.with_x(0.0)).and(world.apply_force_at(
            id,
            huge,
            huge.with_x(0.0),
        ))
    });
    assert!(lab.step().velocity("it").linear.is_finite() && lab.velocity("it").spin.is_finite());
}

fn with_hero(mut scene: SceneDef) -> Lab {
    scene.add(ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0))));
    Lab::new(scene)
}

#[test]
fn a_thrown_ball_does_not_pass_through_a_character() {
    for speed in [5.0, 200.0] {
        let mut scene = flat();
        let def = BodyDef::default().mass(0.2).gravity(false).velocity(Vec3::X * speed);
        scene.add(
            body("ball", Shape::Sphere { radius: 0.1 }, vec3(-2.0, 1.0, 0.0))
                .surface(surface(0.5, 0.5))
                .motion(def),
        );
        let mut lab = with_hero(scene);
        let back = -lab.run(0.5).velocity("ball").linear.x / speed;
        assert!(
            (back - 0.5).abs() < 0.01
                && lab.contacts().iter().any(|event| event.object == Some(lab.id("ball"))),
            "{back}"
        );
    }
}

#[test]
fn a_heavy_body_pushes_a_character_along() {
    let mut scene = flat();
    let def = BodyDef::default().mass(2000.0).velocity(Vec3::X * 2.0);
    scene.add(
        body("block", Shape::Box { size: Vec3::splat(2.0) }, vec3(-2.0, 1.0, 0.0))
            .surface(surface(0.0, 0.0))
            .motion(def),
    );
    let mut lab = with_hero(scene);
    let (block, hero) = (lab.run(2.0).position("block"), lab.position("hero"));
    assert!(block.x > 1.0 && hero.x > block.x + 1.25, "the block is at {block} and the hero at {hero}");
}

#[test]
fn a_character_pushes_a_light_crate_up_to_a_wall_and_a_tonne_not_at_all() {
    for (mass, end) in [(10.0, -3.5), (1000.0, -1.5)] {
        let mut scene = flat();
        scene.add(support::block(vec3(0.0, 1.0, -4.01), vec3(8.0, 2.0, 0.02)));
        scene.add(body("crate", CUBE, vec3(0.0, 0.5, -1.5)).motion(BodyDef::default().mass(mass)));
        let mut lab = with_hero(scene);
        lab.run(1.0).input = walking(1.0);
        let at = lab.run(5.0).position("crate");
        assert!(at.distance(vec3(0.0, 0.5, end)) < 0.02, "{mass} kg: {at}");
    }
}

#[test]
fn a_crate_on_a_characters_head_falls_when_it_walks_off() {
    let mut scene = flat();
    let upright = BodyDef::default().lock_rotation(Axes { x: true, y: true, z: true });
    scene.add(body("crate", CUBE, Vec3::Y * 2.4).motion(upright));
    let mut lab = with_hero(scene);
    assert!(
        (lab.run(2.0).position("crate").y - 2.3).abs() < 0.02 && lab.asleep("crate"),
        "{}",
        lab.position("crate")
    );
    lab.input = walking(1.0);
    assert!((lab.run(2.0).position("crate").y - 0.5).abs() < 0.01);
}
