//! Objects that change their way of moving.

use proptest::prelude::*;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{
    BodyDef, CharacterDef, JointDef, JointKind, KinematicDef, MeshDef, Motion, MoverDef, ObjectDef, PathKey,
    ProjectileDef, SpawnerDef,
};
use tickwork_sim::{
    Body, Character, Collider, EventKind, InputFrame, PlayerId, PlayerInput, Rules, Shape, Sim, Velocity,
    World,
};

use crate::support::*;

fn cube(name: &str, at: Vec3) -> ObjectDef {
    block(at, Vec3::ONE).name(name)
}

fn change(sim: &mut Sim, name: &str, motion: impl Into<Motion>) {
    sim.edit(|world| world.set_motion(world.find(name)?, motion)).unwrap();
}

fn path() -> KinematicDef {
    let key = |time: f32| PathKey::at(time).position(vec3(time * 2.0, 2.0, 0.0));
    KinematicDef::default().keys(vec![key(0.0), key(4.0)])
}

fn motions() -> [Motion; 7] {
    [
        Motion::Static,
        MoverDef::default().gravity(true).velocity(Vec3::X).into(),
        KinematicDef::default().velocity(Vec3::Z).into(),
        path().into(),
        CharacterDef::player(PlayerId(0)).into(),
        BodyDef::default().mass(20.0).spin(Vec3::X).into(),
        ProjectileDef::default().velocity(Vec3::NEG_Z).into(),
    ]
}

#[test]
fn from_any_way_to_any_other_it_moves_as_if_the_scene_had_said_so() {
    let walking = InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0));
    // The bystanders have the same place among the state's objects as the static one has among the content's.
    let stage = |motion: &Motion| {
        let body = cube("body", vec3(9.0, 0.5, 0.0)).motion(BodyDef::default());
        let walker = ObjectDef::named("walker").at(Vec3::X * -9.0).motion(CharacterDef::player(PlayerId(0)));
        [0, 1].map(|first| {
            let others =
                if first == 0 { [body.clone(), walker.clone()] } else { [walker.clone(), body.clone()] };
            let it = cube("it", Vec3::Y * 2.0).motion(motion.clone());
            start(scene(others.into_iter().chain([it, floor()])))
        })
    };
    for (from, to) in motions().iter().flat_map(|from| motions().map(move |to| (from.clone(), to))) {
        for (mut changed, mut authored) in stage(&from).into_iter().zip(stage(&to)) {
            let it = id(&changed, "it");
            change(&mut changed, "it", to.clone());
            for sim in [&mut changed, &mut authored] {
                run_with(sim, &walking, 70);
            }
            assert_eq!(id(&changed, "it"), it);
            for name in ["it", "body", "walker"] {
                let (ours, theirs) = (position(&changed, name), position(&authored, name));
                // It keeps a speed that it had.
                let keeps = name == "it" && matches!(to, Motion::Character(_)) && from != Motion::Static;
                assert!(
                    keeps || ours.distance(theirs) < 1e-3,
                    "{name}: {ours}, {theirs}: {from:?} to {to:?}"
                );
            }
        }
    }
}

#[test]
fn a_shelf_that_breaks_loose_takes_its_load_along_and_a_frozen_one_holds_it() {
    let load = cube("load", Vec3::Y * 4.0).motion(BodyDef::default());
    let mut sim = start(scene([floor(), cube("shelf", Vec3::Y * 3.0), load]));
    run(&mut sim, 90);
    assert!(sim.world().get::<Body>(id(&sim, "load")).unwrap().is_asleep());
    change(&mut sim, "shelf", BodyDef::default());
    run(&mut sim, 20);
    change(&mut sim, "shelf", Motion::Static);
    let frozen = position(&sim, "shelf");
    assert!((frozen.y - 2.45).abs() < 0.05, "{frozen}");
    run(&mut sim, 90);
    assert_eq!(position(&sim, "shelf"), frozen);
    assert!((position(&sim, "load").y - frozen.y - 1.0).abs() < 0.02);
    assert!(!sim.world().has::<Velocity>(id(&sim, "shelf")));
}

#[test]
fn cargo_that_becomes_a_body_leaves_its_parent_at_that_speed_and_joints_stay() {
    let truck = ObjectDef::named("truck").motion(KinematicDef::default().velocity(Vec3::X * 6.0));
    let sign = cube("sign", vec3(0.0, 5.0, 9.0)).motion(BodyDef::default());
    let hinge = JointDef::new(JointKind::Hinge).anchor(Vec3::X).axis(Vec3::Z);
    let mut sim = start(scene([floor(), truck.child(cube("cargo", Vec3::Y * 5.0)), sign.joint(hinge)]));
    change(&mut sim, "sign", Motion::Static);
    run(&mut sim, 10);
    assert_eq!(position(&sim, "sign"), vec3(0.0, 5.0, 9.0));
    change(&mut sim, "truck/cargo", BodyDef::default());
    change(&mut sim, "sign", BodyDef::default());
    run(&mut sim, 30);
    let cargo = id(&sim, "truck/cargo");
    let velocity = sim.world().velocity(cargo).unwrap().linear;
    assert!(
        sim.world().parent(cargo).is_none() && velocity.distance(vec3(6.0, -4.9, 0.0)) < 0.05,
        "{velocity}"
    );
    let arm = position(&sim, "sign") - vec3(1.0, 5.0, 9.0);
    assert!((arm.length() - 1.0).abs() < 0.01 && arm.y < -0.5, "{arm}");
}

#[test]
fn a_character_pushes_a_crate_that_was_static() {
    let hero = ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0)));
    let anvil = cube("anvil", vec3(9.0, 0.5, 0.0)).motion(BodyDef::default().mass(9000.0));
    let mut sim = start(scene([cube("crate", vec3(0.0, 0.5, -2.0)), floor(), anvil, hero]));
    let walking = InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0));
    run_with(&mut sim, &walking, 60);
    assert!(position(&sim, "hero").z > -1.3);
    change(&mut sim, "crate", BodyDef::default().mass(10.0));
    let events = run_with(&mut sim, &walking, 90);
    assert!(position(&sim, "crate").z < -4.0 && ticks_of(&events, EventKind::Spawn).is_empty());
}

#[test]
fn what_a_scene_could_not_have_is_refused_and_changes_nothing() {
    let mut def = scene([ObjectDef::named("hero").motion(CharacterDef::default())]);
    let mut mesh = MeshDef::default();
    (mesh.points, mesh.triangles) = (vec![Vec3::ZERO, Vec3::X, Vec3::Z], vec![[0, 1, 2]]);
    let mesh = Shape::Mesh(def.add_mesh(mesh));
    def.add(ObjectDef::named("level").shape(mesh)).add_prefab("gem", ObjectDef::default());
    def.add(ObjectDef::named("gem").spawner(SpawnerDef::new("gem")));
    let mut sim = start(def);
    let before = sim.checksum();
    for (name, cause) in
        [("level", "has no inside"), ("hero", "has none; add a `shape`"), ("gem", "it is a spawner")]
    {
        let refusal = sim.edit(|world| Ok(world.set_motion(world.find(name)?, BodyDef::default()))).unwrap();
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.contains(name) && refusal.contains(cause), "{refusal}");
    }
    assert_eq!(sim.checksum(), before);

    let hero = id(&sim, "hero");
    sim.edit(|world| {
        world.insert(hero, Collider::new(Shape::Sphere { radius: 0.5 }))?;
        world.set_motion(hero, BodyDef::default())
    })
    .unwrap();
    assert!(sim.world().has::<Body>(hero) && !sim.world().has::<Character>(hero));
}

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn any_changes_are_deterministic(seed: u64) {
        let mut def = scene([floor()]);
        def.settings.seed = seed;
        for (at, motion) in (0_u8..).zip(motions()) {
            let it = cube(&format!("it {at}"), vec3(f32::from(at % 3), 0.6 + f32::from(at), 0.0)).kind("it");
            def.add(it.motion(motion).child(block(Vec3::Z, Vec3::splat(0.4)).kind("it")));
        }
        let game = |rules: &mut Rules| {
            let changes = |world: &mut World| {
                let (all, ways) = (world.objects_of_kind("it"), motions());
                let (it, way) = (world.rng().pick(all.as_slice()).copied(), world.rng().pick(&ways).cloned());
                it.zip(way).filter(|_| world.rng().chance(0.3)).map_or(Ok(()), |(it, way)| world.set_motion(it, way))
            };
            rules.before_physics(changes);
            rules.after_physics(changes);
        };
        assert_deterministic(&bake(def), &game, 90, |_| InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0)));
    }
}
