//! The names that a game gives, and poses that it reads and sets through a parent.

use tickwork_sim::math::{Quat, Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, ObjectDef};
use tickwork_sim::{EventKind, Result, Sim, Transform, World};

use crate::support::*;

fn guard_room() -> Sim {
    let mut def = scene([floor(), ObjectDef::named("hero").motion(CharacterDef::default().eye_height(1.5))]);
    let gun = ObjectDef::named("gun").child(ObjectDef::named("sight")).child(ObjectDef::default());
    def.add_prefab("guard", ObjectDef::default().child(gun));
    start(def)
}

fn hire(world: &mut World, name: &str) -> Result<tickwork_sim::ObjectId> {
    let guard = world.spawn("guard", Vec3::ZERO)?;
    world.set_name(guard, name).map(|()| guard)
}

#[test]
fn a_spawned_object_is_found_and_labelled_by_its_name_until_its_last_event_is_told() {
    let mut sim = guard_room();
    let unnamed = sim.save();
    let guard = sim.edit(|world| hire(world, "Åsa")).unwrap();
    let names: Vec<_> = sim.world().names().map(|it| it.0).collect();
    assert_eq!(names, ["floor", "hero", "Åsa", "Åsa/gun", "Åsa/gun/sight"]);
    sim.load(&sim.dump().unwrap()).unwrap();
    assert_eq!((id(&sim, "Åsa"), sim.world().label(guard)), (guard, "Åsa".to_owned()));
    assert!(sim.world().find("Asa").unwrap_err().to_string().ends_with("did you mean \"Åsa\"?"));

    let next = sim.edit(|world| world.despawn(guard).and_then(|()| hire(world, "Åsa"))).unwrap();
    let gone = sim.events().iter().find(|event| event.kind == EventKind::Despawn).unwrap().object.unwrap();
    assert_eq!((sim.world().name(gone), id(&sim, "Åsa")), (Some("Åsa"), next));
    run(&mut sim, 1);
    assert_eq!(sim.world().name(guard), None);
    sim.restore(&unnamed).unwrap();
    assert!(sim.world().find("Åsa").is_err());
}

#[test]
fn a_name_is_unique_among_what_exists() {
    let mut sim = guard_room();
    let (hero, guard) = (id(&sim, "hero"), sim.edit(|world| hire(world, "a")).unwrap());
    let other = sim.edit(|world| hire(world, "b")).unwrap();
    let long = "x".repeat(1025);
    for (id, name, cause) in [
        (other, "a", "cannot name b: another object is already called \"a\""),
        (other, "hero", "already called \"hero\""),
        (other, "#1", "cannot be empty or start with #"),
        (other, "", "cannot be empty"),
        (other, &long, "the limit on a name is 1024 bytes"),
        (hero, "heroine", "keeps the name that the scene gives it"),
    ] {
        let refusal = sim.edit(|world| Ok(world.set_name(id, name))).unwrap().unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    sim.edit(|world| world.despawn(hero).and(world.set_name(guard, "a")).and(world.set_name(guard, "hero")))
        .unwrap();
    assert_eq!((id(&sim, "hero"), sim.world().parent(id(&sim, "hero/gun"))), (guard, Some(guard)));
    assert!(sim.world().find("a").is_err());
}

#[test]
fn the_eye_is_where_the_character_has_just_been_put() {
    let mut sim = guard_room();
    let hero = id(&sim, "hero");
    sim.edit(|world| {
        world.teleport(hero, Vec3::X * 5.0)?;
        assert_eq!(world.eye(hero)?, Transform::at(vec3(5.0, 1.5, 0.0)));
        let cart = world.spawn_empty(Transform::IDENTITY.scale(Vec3::splat(2.0)))?;
        world.attach_at(hero, cart, Vec3::Y)?;
        world.get_mut::<Transform>(cart)?.position.z = 7.0;
        assert_eq!(world.eye(hero)?, Transform::at(vec3(0.0, 3.5, 7.0)));
        assert_eq!(world.eye(cart)?, Transform::at(Vec3::Z * 7.0));
        Ok(())
    })
    .unwrap();
}

#[test]
fn attaching_keeps_an_objects_size_and_its_pose_is_read_and_set_in_its_parents_space() {
    let turned = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    let cart = ObjectDef::named("cart").at(Vec3::X * 10.0).rotation(turned).scale(vec3(2.0, 4.0, 2.0));
    let bag =
        ObjectDef::named("bag").scale(Vec3::splat(0.5)).child(ObjectDef::named("tag").at(Vec3::Y * 2.0));
    let mut sim = start(scene([cart, bag]));
    let [cart, bag, tag] = ["cart", "bag", "bag/tag"].map(|name| id(&sim, name));
    sim.edit(|world| {
        assert_eq!(world.local_transform(bag), world.transform(bag));
        world.attach_at(bag, cart, Vec3::Y)?;
        assert_eq!(world.transform(bag)?.scale, Vec3::splat(0.5));
        let local = world.local_transform(bag)?;
        assert_eq!(local, Transform::at(Vec3::Y).scale(vec3(0.25, 0.125, 0.25)));

        world.set_local_transform(bag, Transform { position: Vec3::NEG_Z, ..local })?;
        assert!(world.transform(tag)?.position.distance(vec3(8.0, 1.0, 0.0)) < 1e-5);
        assert!(world.set_local_transform(bag, Transform::at(Vec3::NAN)).is_err());

        world.attach_at(bag, cart, Transform::IDENTITY.scale(Vec3::splat(3.0)))?;
        assert_eq!(world.transform(bag)?.scale, vec3(6.0, 12.0, 6.0));
        Ok(())
    })
    .unwrap();
    let mut cuts = Vec::new();
    sim.world().each_shown(|it| cuts.extend((it.id == tag).then_some(it.teleports)));
    assert_eq!(cuts, [1], "only the jump to a new parent is a cut");
}
