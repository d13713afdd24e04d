//! Islands that sleep and wake, and their state across saves and rollbacks.

use crate::lab::*;
use crate::support;

const STACK: [&str; 3] = ["low", "middle", "top"];

/// Three boxes asleep on a table 2 m high, and a fourth asleep on the floor, well apart.
fn stack_on(table: ObjectDef) -> Lab {
    let mut scene = flat();
    scene.add(table.name("table").at(Vec3::Y * 1.9).shape(Shape::Box { size: vec3(2.0, 0.2, 2.0) }));
    for (level, name) in STACK.into_iter().enumerate() {
        scene.add(body(name, CUBE, Vec3::Y * (2.5 + level as f32)));
    }
    scene.add(body("apart", CUBE, vec3(9.0, 0.5, 0.0)));
    scene.add_prefab(
        "ball",
        ObjectDef::default()
            .shape(Shape::Sphere { radius: 0.3 })
            .motion(BodyDef::default().velocity(Vec3::X * 12.0)),
    );
    scene.add_prefab("post", ObjectDef::default().shape(CUBE));
    let mut lab = Lab::new(scene);
    assert!(lab.run_until(2.0, |lab| lab.asleep("top") && lab.asleep("apart")));
    lab
}

type Change = fn(&mut World, ObjectId) -> Result;

const REMOVALS: [(&str, Change); 7] = [
    ("despawned", |world, id| world.despawn(id)),
    ("disabled", |world, id| world.get_mut::<Object>(id).map(|it| it.enabled = false)),
    ("made a ghost", |world, id| world.get_mut::<Object>(id).map(|it| it.ghost = true)),
    ("teleported", |world, id| world.teleport(id, vec3(-20.0, 0.5, 0.0))),
    ("moved", |world, id| world.get_mut::<Transform>(id).map(|it| it.position.x -= 5.0)),
    ("put on no layer", |world, id| world.get_mut::<Collider>(id).map(|it| it.layers = Layers::NONE)),
    ("stripped of its shape", |world, id| world.remove::<Collider>(id).map(drop)),
];

#[test]
fn sleepers_fall_when_what_they_rest_on_goes() {
    let tables = [
        ObjectDef::default(),
        ObjectDef::default().motion(KinematicDef::default()),
        ObjectDef::default().motion(MoverDef::default()),
    ];
    for (table, (how, remove)) in tables.iter().flat_map(|table| REMOVALS.map(|removal| (table, removal))) {
        for (name, fall) in [("table", 2.0), ("low", 1.0)] {
            let mut lab = stack_on(table.clone());
            let id = lab.id(name);
            assert!(lab.edit(|world| remove(world, id)).step().asleep("apart"));
            let top = lab.run(3.0).position("top");
            assert!(
                top.distance(Vec3::Y * (4.5 - fall)) < 0.1,
                "{name} {how} ({:?}): the top is at {top}",
                table.motion
            );
            assert!(lab.asleep("top"));
        }
    }
}

#[test]
fn sleepers_follow_a_table_that_starts_to_move() {
    for speed in [-1.0, 1.0] {
        let keys = [(0.0, 0.0), (2.0, 0.0), (3.0, speed)]
            .map(|(time, up)| PathKey::at(time).position(Vec3::Y * (1.9 + up)));
        let mut lab = stack_on(
            ObjectDef::default().motion(KinematicDef::default().keys(keys.to_vec()).repeat(Repeat::Once)),
        );
        assert!(
            (lab.run(5.0).position("top").y - 4.5 - speed).abs() < 0.01 && lab.asleep("top"),
            "{}",
            lab.position("top")
        );
    }
}

#[test]
fn anything_done_to_a_sleeper_wakes_its_island_and_no_other() {
    let changes: [Change; 7] = [
        |world, id| world.wake(id),
        |world, id| world.apply_impulse(id, Vec3::X * 0.1),
        |world, id| world.apply_torque(id, Vec3::Y),
        |world, id| world.get_mut::<Velocity>(id).map(|it| it.linear.y = 0.1),
        |world, id| world.get_mut::<Body>(id).map(|it| it.mass = 2.0),
        |world, id| world.get_mut::<Transform>(id).map(|it| it.scale.x = 0.9),
        |world, _| world.spawn("post", vec3(0.99, 4.6, 0.0)).map(drop),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut lab = stack_on(ObjectDef::default());
        let id = lab.id("top");
        lab.edit(|world| change(world, id)).step();
        assert!(STACK.iter().all(|name| !lab.asleep(name)) && lab.asleep("apart"), "change {number}");
        assert!(lab.run(2.0).asleep("low"), "change {number}");
    }
}

#[test]
fn a_stack_wakes_without_a_twitch_and_sleeps_without_a_change() {
    let mut lab = stack_on(ObjectDef::default());
    let (pose, id) = (lab.pose("top"), lab.id("low"));
    assert_eq!((lab.run(5.0).pose("top"), lab.velocity("top")), (pose, Velocity::default()));
    lab.edit(|world| world.wake(id));
    lab.run_until(1.0, |lab| {
        assert!(lab.position("top").distance(pose.position) < 2e-4, "{}", lab.position("top"));
        false
    });
    assert_eq!(lab.contacts().len(), 4);
}

#[test]
fn a_slow_drift_through_space_never_sleeps_and_a_still_body_does() {
    let mut scene = weightless();
    scene.add(body("slow", CUBE, Vec3::ZERO).motion(BodyDef::default().velocity(Vec3::X * 0.005)));
    scene.add(body("still", CUBE, Vec3::Y * 5.0)).add(body("wakeful", CUBE, Vec3::Y * 9.0).motion(wakeful()));
    let mut lab = Lab::new(scene);
    assert!((lab.run(10.0).position("slow").x - 0.05).abs() < 1e-4);
    assert!(lab.asleep("still") && !lab.asleep("wakeful"));
}

/// A sim of its own, with nothing but the stored state to go on.
fn reloaded(lab: &Lab) -> Lab {
    let mut fresh = Lab::new(lab.sim.content().scene().clone());
    fresh.sim.load_shuffled(&lab.sim.dump().unwrap(), 7).unwrap();
    fresh
}

#[test]
fn a_sleeping_stack_that_is_restored_and_struck_falls_the_same_way() {
    let mut straight = stack_on(ObjectDef::default());
    let (mut restored, mut loaded) = (stack_on(ObjectDef::default()), reloaded(&straight));
    let saved = restored.sim.save();
    restored.edit(|world| world.spawn("ball", vec3(-2.0, 2.6, 0.3)).map(drop)).run(1.0);
    restored.sim.restore(&saved).unwrap();
    for lab in [&mut straight, &mut restored, &mut loaded] {
        lab.edit(|world| world.spawn("ball", vec3(-3.0, 3.8, 0.1)).map(drop));
    }
    for _ in 0..300 {
        let checksum = straight.step().sim.checksum();
        assert_eq!([restored.step().sim.checksum(), loaded.step().sim.checksum()], [checksum; 2]);
    }
    assert!(straight.position("middle").y < 1.0, "{}", straight.position("middle"));
}

/// Every shape falls on rough ground, where a paddle turns and a character walks.
fn jumble() -> SceneDef {
    let mut scene = SceneDef::default();
    let ground = scene.add_mesh(grid(30, 1.0, |x, z| 0.01 * (x * x + z * z) + 0.05 * math::sin(x + 2.0 * z)));
    scene.add(ObjectDef::default().shape(Shape::Mesh(ground)));
    let paddle = support::block(vec3(2.5, 0.5, 0.0), vec3(3.0, 0.8, 0.2));
    scene.add(paddle.motion(KinematicDef::default().spin(Vec3::Y)));
    scene.add(ObjectDef::default().at(vec3(-1.0, 0.3, 3.0)).motion(CharacterDef::player(PlayerId(0))));
    for number in 0..24 {
        let (shape, turn) = (shape(&mut scene, number % 9, vec3(0.7, 0.8, 0.5)), number as f32);
        let at = vec3((number % 3) as f32 * 3.0 - 4.0, 0.8 + 0.3 * turn, 0.2 * math::cos(turn));
        let it = body(&number.to_string(), shape, at).rotation(rotation(turn, 2.0 * turn, 0.0));
        scene.add(it.surface(surface(0.6, (number % 4) as f32 * 0.2)));
    }
    scene.add(body("loner", CUBE, vec3(-1.0, 0.6, -3.0)));
    scene
}

#[test]
fn a_state_stored_in_mid_collision_goes_on_the_same_for_1000_ticks() {
    let mut straight = Lab::new(jumble());
    assert!(
        straight.run(0.8).sim.events().iter().any(|event| event.kind == EventKind::Contact)
            || straight.contacts().len() > 10
    );
    let mut loaded = reloaded(&straight);
    for _ in 0..1000 {
        assert_eq!(
            loaded.step().sim.checksum(),
            straight.step().sim.checksum(),
            "tick {}",
            loaded.sim.tick()
        );
    }
}

#[test]
fn rollbacks_reloads_and_threads_change_nothing() {
    fn meddle(world: &mut World) -> Result {
        let target = world.rng().below(24 * 20);
        match world.find(&target.to_string()) {
            Ok(id) if target.is_multiple_of(11) => world.despawn(id),
            Ok(id) => world.apply_impulse(id, Vec3::Y * 3.0),
            Err(_) => Ok(()),
        }
    }
    let game = |rules: &mut Rules| {
        rules.after_physics(meddle);
    };
    support::assert_deterministic(&support::bake(jumble()), &game, 300, |tick| {
        walking((tick / 50 % 3) as f32 - 1.0)
    });
}

#[test]
fn neighbours_that_are_barely_in_reach_do_not_keep_waking_each_other() {
    for gap in (0..60).map(|step| step as f32 * 5e-4) {
        // They land in turn, so their timers are out of step.
        let names = ["a", "b", "c", "d", "e", "f", "g"];
        for row in [&names[..2], &names] {
            let mut scene = flat();
            for (place, name) in (0_u8..).zip(row) {
                let at = vec3(0.6, 0.0, 0.8) * ((1.0 + gap) * f32::from(place));
                let height = 0.5 + 0.4 * f32::from(place * 3 % 5);
                scene.add(body(name, Shape::Sphere { radius: 0.5 }, at.with_y(height)));
            }
            let rests = Lab::new(scene).run_until(4.0, |lab| row.iter().all(|name| lab.asleep(name)));
            assert!(rests, "{} of them, {gap} m apart", row.len());
        }
    }
}

#[test]
fn a_body_that_rests_beside_a_sleeper_leaves_it_asleep_until_it_moves() {
    let mut scene = flat();
    scene.add(body("sleeper", CUBE, Vec3::Y * 0.5));
    scene.add(body("creeper", CUBE, vec3(1.05, 0.5, 0.0)).surface(surface(0.0, 0.0)).motion(wakeful()));
    let mut lab = Lab::new(scene);
    let id = lab.run(1.0).id("creeper");
    lab.edit(|world| {
        world.get_mut::<Body>(id)?.sleep = true;
        world.get_mut::<Transform>(id).map(|it| it.position.x = 1.021)?;
        world.get_mut::<Velocity>(id).map(|it| it.linear.x = -0.015)
    });
    assert!(!lab.run_until(0.4, |lab| !lab.asleep("sleeper")), "it is near, but slow");
    lab.edit(|world| world.apply_impulse(id, Vec3::NEG_X));
    assert!(lab.run_until(0.1, |lab| !lab.asleep("sleeper")));
}
