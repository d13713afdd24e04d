use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwork_sim::math::{self, Vec3, vec3};
use tickwork_sim::scene::{
    BodyDef, Camera, KinematicDef, Light, LookDef, MoverDef, ObjectDef, PathKey, ProjectileDef, SceneDef,
};
use tickwork_sim::value::Value;
use tickwork_sim::{
    Body, Collider, Error, ErrorKind, EventKind, Kind, Look, Object, ObjectId, Rules, Shape, Sim, Transform,
    Velocity,
};

use crate::support::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub i32);

pub fn with_health(rules: &mut Rules) {
    rules.component::<Health>("health");
}

pub fn ball() -> ObjectDef {
    ObjectDef::default().shape(Shape::Sphere { radius: 0.5 })
}

fn yard() -> SceneDef {
    let mut scene = scene([floor(), ball().name("rock").kind("stone").at(vec3(3.0, 1.0, 0.0))]);
    let dart = ObjectDef::default().motion(MoverDef::default().velocity(vec3(0.0, 0.0, -6.0)));
    scene.add_prefab("dart", dart.component("health", Value::Int(3)).pool(4));
    scene.add_prefab("stone", ball());
    scene
}

fn game() -> Sim {
    Sim::new(bake(yard()), &with_health).unwrap()
}

#[test]
fn the_id_of_a_despawned_object_never_reaches_the_next_in_its_slot() {
    let checked = game().edit(|world| {
        let old = world.spawn("dart", Vec3::ZERO)?;
        world.get_mut::<Health>(old)?.0 = -1;
        world.get_mut::<Look>(old)?.tint = Some([1.0; 4]);
        world.despawn(old)?;
        let new = world.spawn("dart", Vec3::X)?;
        assert_ne!(old, new);
        assert_eq!(world.get::<Health>(new)?, Health(3), "a reused object starts clean");
        assert_eq!(world.get::<Look>(new)?, Look::default());
        let dead = Error::from(ErrorKind::NoSuchObject(old));
        assert_eq!(world.transform(old), Err(dead.clone()));
        assert_eq!(world.despawn(old), Err(dead.clone()));
        assert_eq!(world.insert(old, Health(1)), Err(dead));
        assert!(!world.exists(ObjectId::from_bits(u64::MAX)));
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_prefab_flies_the_way_that_it_was_spawned_facing() {
    let mut sim = game();
    let dart = sim
        .edit(|world| world.spawn("dart", Transform::at(Vec3::Y).rotation(math::facing(Vec3::X))))
        .unwrap();
    assert_eq!(sim.events()[0].kind, EventKind::Spawn);
    run(&mut sim, 60);
    assert!(sim.world().transform(dart).unwrap().position.abs_diff_eq(vec3(6.0, 1.0, 0.0), 1e-4));
    assert_eq!(sim.world().kind(dart), Ok(Kind::new("dart")));
    let error = sim.edit(|world| world.spawn("drat", Vec3::ZERO)).unwrap_err();
    assert!(error.to_string().contains("did you mean \"dart\""), "{error}");
}

#[test]
fn queries_run_in_id_order_and_kinds_include_static_objects() {
    let checked = game().edit(|world| {
        let mut darts = (0..6).map(|_| world.spawn("dart", Vec3::ZERO)).collect::<Result<Vec<_>, _>>()?;
        world.despawn(darts.remove(1))?;
        darts.push(world.spawn("dart", Vec3::ZERO)?);
        world.remove::<Health>(darts[0])?;
        world.insert(darts[0], Health(9))?;
        darts.sort();
        let mut seen = Vec::new();
        world.each::<(&mut Health, Option<&Velocity>)>(|id, _| seen.push(id))?;
        assert_eq!(seen, darts);
        assert_eq!(world.objects_with::<Health>().as_slice(), darts);
        let stone = world.spawn("stone", Vec3::Y)?;
        assert_eq!(world.objects_of_kind("stone").as_slice(), [stone, world.find("rock")?]);
        assert_eq!((world.objects().len(), world.object_count()), (9, 9));
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_static_object_enters_the_state_only_when_it_is_changed_and_leaves_it_on_a_rollback() {
    let mut sim = game();
    let (rock, before, saved) = (id(&sim, "rock"), sim.snapshot(), sim.save());
    assert!(sim.dump().unwrap().components.is_empty());
    assert_eq!((before.scenery.instances.len(), before.instances.len()), (2, 0));

    sim.edit(|world| world.teleport(rock, Vec3::X * 50.0)).unwrap();
    let moved = sim.snapshot();
    assert_eq!((moved.scenery.instances.len(), moved.instances.len()), (1, 1));
    assert_ne!(moved.scenery.revision, before.scenery.revision);
    assert!(Arc::ptr_eq(&moved.scenery, &sim.snapshot().scenery));
    assert_eq!(moved.instance(rock).unwrap().blended(before.instance(rock), 0.5).position.x, 50.0);
    assert_eq!(moved.changes_since(&before), Default::default());

    sim.edit(|world| world.despawn(rock)).unwrap();
    let gone = sim.snapshot();
    assert_eq!((sim.world().exists(rock), sim.world().label(rock).as_str()), (false, "rock"));
    assert_eq!(gone.changes_since(&before).went, [rock]);

    sim.restore(&saved).unwrap();
    assert_eq!(position(&sim, "rock"), vec3(3.0, 1.0, 0.0));
    assert_eq!(sim.snapshot().scenery.revision, before.scenery.revision);
    assert_eq!(sim.snapshot().changes_since(&gone).appeared, [rock]);
}

#[test]
fn an_id_that_a_rollback_gave_to_another_prefab_both_went_and_appeared() {
    let mut scene = yard();
    scene.add_prefab("brick", block(Vec3::ZERO, Vec3::ONE));
    let mut sim = Sim::new(bake(scene), &with_health).unwrap();
    let saved = sim.save();
    let guess = sim.edit(|world| world.spawn("stone", Vec3::Y)).unwrap();
    let guessed = sim.snapshot();
    sim.restore(&saved).unwrap();
    assert_eq!(sim.edit(|world| world.spawn("brick", Vec3::Y)), Ok(guess));
    let changes = sim.snapshot().changes_since(&guessed);
    assert_eq!((changes.went, changes.appeared), (vec![guess], vec![guess]));
}

#[test]
fn invisible_and_disabled_objects_are_not_drawn_and_only_the_first_moves() {
    let mover = || ball().ghost(true).motion(MoverDef::default().velocity(Vec3::X));
    let mut sim = start(scene([mover().name("unseen").visible(false), mover().name("off").enabled(false)]));
    run(&mut sim, 60);
    assert!(sim.snapshot().instances.is_empty());
    assert!((position(&sim, "unseen").x - 1.0).abs() < 1e-5);
    assert_eq!(position(&sim, "off").x, 0.0);
    let off = id(&sim, "off");
    sim.edit(|world| world.get_mut::<Object>(off).map(|object| object.enabled = true)).unwrap();
    assert_eq!(sim.snapshot().instances.len(), 1);
}

#[test]
fn looks_change_neither_the_content_hash_nor_a_checksum() {
    let lit = |light: Light, lens: Camera| {
        let mut scene = yard();
        scene.add(ObjectDef::default().light(light)).add(ObjectDef::named("eye").camera(lens));
        scene
    };
    let mut dressed = lit(Light::default().intensity(3.0), Camera::default().follow("rock"));
    dressed.objects[1].look = LookDef::default().color([1.0, 0.0, 0.0, 1.0]);
    let scenes = [lit(Light::default(), Camera::default()), dressed];
    let [mut plain, mut dressed] = scenes.map(|scene| Sim::new(bake(scene), &with_health).unwrap());
    assert_eq!(plain.fingerprint().check(&dressed.fingerprint()), Ok(()));
    assert_ne!(plain.content().look_hash(), dressed.content().look_hash());
    for sim in [&mut plain, &mut dressed] {
        sim.edit(|world| world.spawn("dart", Vec3::Y).and(world.teleport(world.find("rock")?, Vec3::Z)))
            .unwrap();
        run(sim, 5);
    }
    assert_eq!(plain.checksum(), dressed.checksum());
    dressed.load_state_bytes(&plain.state_bytes().unwrap()).unwrap();
    assert_eq!(dressed.snapshot().instance(id(&dressed, "rock")).unwrap().tint, [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn all_that_a_rule_can_read_of_a_light_or_a_camera_is_in_the_content_hash() {
    let lamp = || ObjectDef::default().light(Light::default());
    let eye = || ObjectDef::named("eye").camera(Camera::default());
    let scenes = [
        vec![],
        vec![lamp()],
        vec![lamp().at(Vec3::X * 0.001)],
        vec![lamp().enabled(false)],
        vec![lamp().name("lamp")],
        vec![lamp().child(lamp())],
        vec![lamp(), lamp()],
        vec![eye()],
        vec![eye().at(Vec3::Y)],
        // Without its lens it comes before the floor, and so has another id.
        vec![eye(), floor()],
        vec![ObjectDef::named("eye"), floor()],
    ];
    let hashes = scenes.map(|objects| bake(scene(objects)).hash());
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), hashes.len());
}

#[test]
fn a_contact_is_one_event_and_stamps_both_objects() {
    let puck = ball().name("puck").at(vec3(0.0, 1.0, 0.0)).motion(MoverDef::default().gravity(true));
    for ignored in [false, true] {
        let mut sim = start(scene([floor().ignore_collisions(ignored), puck.clone()]));
        let (puck, floor) = (id(&sim, "puck"), id(&sim, "floor"));
        let events = run(&mut sim, 60);
        assert!((position(&sim, "puck").y - 0.5).abs() < 0.02, "it still blocks");
        if ignored {
            assert_eq!((events.len(), sim.world().last_collision(puck)), (0, Ok(None)));
            continue;
        }
        // Half a metre of free fall takes 19.2 ticks.
        assert!(matches!(ticks_of(&events, EventKind::Contact)[..], [19 | 20]), "{events:?}");
        assert_eq!(sim.world().touching(floor).as_slice(), [puck]);
        assert_eq!(sim.world().last_collision(floor), Ok(Some(60)));
        sim.edit(|world| world.teleport(puck, Vec3::Y * 50.0)).unwrap();
        run(&mut sim, 10);
        assert_eq!([puck, floor].map(|it| sim.world().last_collision(it).unwrap()), [Some(60); 2]);
    }
}

#[test]
fn visiting_a_body_without_changing_it_lets_it_sleep() {
    let game = |rules: &mut Rules| rules.before_physics(|world| world.each::<&mut Velocity>(|_, _| {}));
    let resting = block(Vec3::Y * 0.5, Vec3::ONE).name("crate").motion(BodyDef::default());
    let mut sim = Sim::new(bake(scene([floor(), resting])), &game).unwrap();
    run(&mut sim, 120);
    assert!(sim.world().get::<Body>(id(&sim, "crate")).unwrap().is_asleep());
}

#[test]
fn a_projectile_cannot_be_given_a_collider() {
    let mut sim = start(scene([ObjectDef::named("shot").motion(ProjectileDef::default())]));
    let refused =
        sim.edit(|world| world.insert(world.find("shot")?, Collider::new(Shape::Sphere { radius: 1.0 })));
    assert!(refused.unwrap_err().to_string().contains("cannot have a collider"));
}

#[test]
fn a_path_that_loops_meets_a_ghost_once_a_lap() {
    let keys = vec![PathKey::at(0.0).position(Vec3::ZERO), PathKey::at(1.0).position(Vec3::X * 10.0)];
    let gate = ball().at(Vec3::X * 5.0).ghost(true);
    let mut sim = start(scene([gate, ball().motion(KinematicDef::default().keys(keys))]));
    assert_eq!(ticks_of(&run(&mut sim, 180), EventKind::Enter).len(), 3);
}

#[test]
fn a_prefab_is_spawned_by_its_kind() {
    let mut scene = scene([]);
    scene.add_prefab("medkit", ObjectDef::default().at(Vec3::Y));
    let mut sim = start(scene);
    let id = sim.edit(|world| world.spawn_kind(Kind::new("medkit"), Vec3::X)).unwrap();
    assert_eq!(sim.world().kind(id), Ok(Kind::new("medkit")));
    assert_eq!(sim.world().transform(id).unwrap().position, vec3(1.0, 1.0, 0.0));
    let refusal = sim.edit(|world| world.spawn_kind(Kind::new("armour"), Vec3::X)).unwrap_err();
    assert!(refusal.to_string().contains("there is no prefab"), "{refusal}");
}
