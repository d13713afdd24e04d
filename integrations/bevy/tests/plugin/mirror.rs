use std::fs;

use bevy::prelude::*;
use proptest::prelude::*;
use tickwork::scene::{BodyDef, ObjectDef, SceneDef};
use tickwork::{Content, Plain, Shape, math};
use tickwork_bevy::prelude::*;

use crate::support::{Act, Rig, TICK, YARD, count};

fn x(rig: &Rig, name: &str) -> f32 {
    rig.get::<Transform>(name).translation.x
}

#[test]
fn every_object_is_an_entity_with_its_name_and_kind() {
    let mut rig = Rig::yard(Mode::Local);
    rig.assert_mirrored(true);
    assert_eq!((rig.count::<SimObject>(), rig.get::<Name>("marker").as_str()), (6, "marker"));
    assert_eq!(rig.get::<SimObject>("wall").kind(), Kind::new("stone"));

    rig.act(Act::Spawn("spark".into()));
    let id = rig.simulation().world().objects_of_kind("spark").next().unwrap();
    let entity = rig.world().resource::<ObjectMap>().entity(id).unwrap();
    assert_eq!(rig.world().get::<Name>(entity).unwrap().as_str(), format!("spark {id}"));
    assert_eq!(rig.world().get::<Transform>(entity).unwrap().translation, Vec3::Y * 9.0);

    let child = rig.world_mut().spawn(ChildOf(entity)).id();
    rig.act(Act::Despawn(id.to_bits()));
    let map = rig.world().resource::<ObjectMap>();
    assert_eq!((map.entity(id), map.object(entity)), (None, None));
    assert!(rig.world().get_entity(child).is_err());
}

#[test]
fn motion_is_blended_at_any_frame_rate_and_a_teleport_is_not() {
    let mut rig = Rig::yard(Mode::Local);
    let mut seconds = 0.0;
    for fifths in [7, 1, 1, 2, 18, 5, 3, 11, 2] {
        rig.frame(TICK / 5 * fifths);
        seconds += 0.004 * fifths as f32;
        // The picture is one tick behind.
        assert!((x(&rig, "puck") - 5.0 * (seconds - 0.02)).abs() < 1e-4, "at {seconds} s");
    }
    rig.act(Act::Teleport(rig.id("puck"), -40.0));
    assert!((x(&rig, "puck") + 39.9).abs() < 1e-4);
}

#[test]
fn a_static_object_can_be_moved_hidden_tinted_and_despawned() {
    let mut rig = Rig::yard(Mode::Local);
    let (wall, entity) = (rig.id("wall"), rig.entity("wall"));
    rig.act(Act::Nudge(wall));
    rig.frame(TICK / 2);
    assert_eq!(rig.get::<Transform>("wall").translation.z, -29.5);
    rig.act(Act::Redden(wall));
    assert_eq!((rig.get::<Transform>("wall").translation.z, rig.get("wall")), (-29.0, Tint(LinearRgba::RED)));
    rig.act(Act::Show(wall, false));
    assert_eq!((rig.entity("wall"), rig.get("wall")), (entity, Visibility::Hidden));
    rig.act(Act::Despawn(rig.id("marker")));
    rig.act(Act::Despawn(wall));
    rig.assert_mirrored(false);
}

#[test]
fn a_level_replaces_every_entity_even_if_it_follows_itself() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("yard.toml"), YARD).unwrap();
    fs::write(folder.path().join("cave.toml"), YARD.replace("marker", "torch")).unwrap();
    let mut rig = Rig::in_folder(folder.path(), Match::new("yard.toml"));
    for (done, (level, landmark)) in
        [("yard", "marker"), ("cave", "torch"), ("cave", "torch")].into_iter().enumerate()
    {
        let before = rig.entity("puck");
        rig.act(Act::Level(level.into()));
        // The change falls early in a frame of many ticks.
        [12, 12].into_iter().for_each(|ticks| rig.frame(TICK * ticks));
        assert_eq!(count(&rig.heard().new, EventKind::Level), done + 1);
        assert!(rig.world().get_entity(before).is_err() && rig.get::<Name>(landmark).as_str() == landmark);
        rig.assert_mirrored(false);
    }
}

#[test]
fn a_look_is_added_once_to_each_entity_of_its_kind() {
    #[derive(Component)]
    struct Glow;

    let mut rig = Rig::yard(Mode::Local);
    rig.add_look("spark", |In(spark): In<Entity>, mut commands: Commands, map: Res<ObjectMap>| {
        assert!(map.object(spark).is_some());
        commands.entity(spark).with_child(Glow);
    });
    ["spark", "ember", "spark"].into_iter().for_each(|prefab| rig.act(Act::Spawn(prefab.into())));
    rig.ticks(3);
    assert_eq!(rig.count::<Glow>(), 2);
    rig.request(MatchRequest::Stop);
    assert_eq!((rig.count::<Glow>(), rig.count::<SimObject>(), rig.state()), (0, 0, MatchState::Idle));
}

#[test]
fn an_app_may_despawn_an_entity() {
    let mut rig = Rig::yard(Mode::Local);
    let (id, entity) = (ObjectId::from_bits(rig.id("wall")), rig.entity("wall"));
    rig.world_mut().despawn(entity);
    rig.ticks(2);
    assert_eq!(rig.world().resource::<ObjectMap>().entity(id), None);
    rig.act(Act::Nudge(id.to_bits()));
    rig.act(Act::Redden(id.to_bits()));
    rig.assert_mirrored(false);
}

#[test]
fn an_app_may_hide_what_moves() {
    let mut rig = Rig::yard(Mode::Local);
    let puck = rig.entity("puck");
    rig.world_mut().entity_mut(puck).insert(Visibility::Hidden);
    rig.ticks(3);
    assert_eq!(rig.get::<Visibility>("puck"), Visibility::Hidden);
}

#[test]
fn nothing_is_written_for_objects_at_rest() {
    #[derive(Resource, Default)]
    struct Writes(usize);
    type Written = Or<(Changed<Transform>, Changed<Visibility>, Changed<Tint>)>;

    let mut scene = SceneDef::default();
    scene.add(
        ObjectDef::default().at(math::Vec3::NEG_Y).shape(Shape::Box { size: math::vec3(99.0, 1.0, 9.0) }),
    );
    for at in 0..20 {
        let cube = ObjectDef::default().at(math::vec3(at as f32 * 2.0, 0.1, 0.0));
        scene.add(cube.shape(Shape::Box { size: math::Vec3::ONE }).motion(BodyDef::default()));
    }
    let mut rig = Rig::of(TickworkPlugin::new(Plain, Content::bake(scene).unwrap()));
    rig.add_systems(Update, |written: Query<(), Written>, mut writes: ResMut<Writes>| {
        writes.0 += written.count()
    });
    let mut writes = |frames| {
        rig.insert_resource(Writes(0));
        rig.ticks(frames);
        rig.world().resource::<Writes>().0
    };
    assert!(writes(150) > 100);
    assert_eq!(writes(20), 0);
    rig.assert_mirrored(true);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..default() })]

    #[test]
    fn the_entities_follow_whatever_the_game_does(steps in prop::collection::vec((0..7, any::<prop::sample::Index>(), 5..20_u32), 1..30)) {
        let mut rig = Rig::yard(Mode::Local);
        for (what, target, fifths) in steps {
            let objects = rig.simulation().world().objects();
            let id = (!objects.is_empty()).then(|| target.get(objects.as_slice()).to_bits());
            let act = match (what, id) {
                (0, Some(id)) => Act::Despawn(id),
                (1, Some(id)) => Act::Teleport(id, fifths as f32),
                (2, Some(id)) => Act::Nudge(id),
                (3, Some(id)) => Act::Show(id, fifths % 2 == 0),
                (4, _) => Act::Spawn("ember".into()),
                _ => Act::Spawn("spark".into()),
            };
            rig.input().send_as_host(act.command());
            rig.frame(TICK / 5 * fifths);
            rig.assert_mirrored(false);
        }
        rig.request(MatchRequest::Step);
        rig.assert_mirrored(true);
        prop_assert_eq!(rig.state(), MatchState::Playing);
    }
}
