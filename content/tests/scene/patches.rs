//! A running sim that moves into an edit of its scene.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tickwork_content::{InputScript, Scene};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{BodyDef, ObjectDef};
use tickwork_sim::{
    Body, Character, Collider, Content, InputFrame, Migration, ObjectId, Plain, PlayerInput, RagdollState,
    Result, Rng, Rules, Shape, Sim, World,
};

use crate::{assert_says, load, load_among};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    points: i32,
    most: i32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Suspects(Vec<ObjectId>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Code(u32);

/// Whoever has health starts with a code and a torch.
fn heist(rules: &mut Rules) {
    rules.name("heist");
    rules.component::<Health>("health");
    rules.component::<Code>("code");
    rules.resource::<Suspects>("suspects");
    rules.on_start(|world: &mut World| {
        world.spawn_empty(Vec3::ZERO)?;
        for id in world.objects_with::<Health>() {
            let (code, torch) = (Code(world.rng().bits()), world.spawn("torch", Vec3::ZERO)?);
            world.insert(id, code).and(world.attach_at(torch, id, Vec3::Y))?;
        }
        Ok(())
    });
}

const VAULT: &str = "
[prefab.torch]
[prefab.bag]
shape = { hull = 'rock.obj' }
body = { mass = 3 }
[prefab.smoke]

[[object]]
position = [0, -0.5, 0]
shape = { box = [60, 1, 60] }
[[object]]
name = 'hero'
character = { player = 0, walk_speed = 2 }
components.health = { points = 100, most = 100 }
[[object]]
name = 'crate'
position = [5, 3, 0]
shape = { box = [1, 1, 1] }
body = { mass = 10 }
[[object]]
name = 'wall'
position = [-9, 1, 0]
shape = { box = [1, 2, 9] }
[[object]]
name = 'glass'
position = [9, 1, 0]
shape = { box = [0.1, 2, 2] }
[[object]]
name = 'door'
position = [0, 1.1, 9]
shape = { box = [1, 2, 0.1] }
body = { mass = 25 }
joints = [{ kind = 'hinge', anchor = [-0.5, 0, 0], limits = [0, 110], motor = { speed = 30 } }]
";

const GUARD: &str = "[[object]]\nname = 'guard'\nposition = [3, 0, 3]\ncharacter = {}
components.health = { points = 50, most = 50 }\n";

fn walk(sim: &mut Sim, ticks: u32) {
    (0..ticks).for_each(|_| sim.step(&InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0))).unwrap());
}

/// The vault after a second, with a hurt hero, no glass, and a bag and some smoke that were spawned.
fn played(scene: &str) -> Sim {
    let mut sim = load(scene).unwrap().start(&heist).unwrap();
    let mischief = |world: &mut World| -> Result {
        let (hero, glass, bag) =
            (world.find("hero")?, world.find("glass")?, world.spawn("bag", Vec3::X * -4.0)?);
        let suspects = vec![hero, bag, glass, world.spawn("smoke", Vec3::ZERO)?, world.find("wall")?];
        world.resource_mut::<Suspects>()?.0 = suspects;
        world.get_mut::<Health>(hero)?.points = 70;
        world.set_name(bag, "loot").and(world.set_ignoring(hero, bag, true)).and(world.despawn(glass))
    };
    sim.edit(mischief).unwrap();
    walk(&mut sim, 60);
    sim
}

/// `sim` in the scene of this text.
fn patched(sim: &Sim, scene: &str) -> Result<(Sim, Migration), tickwork_content::Error> {
    let mut today = sim.fork();
    let migrated = load(scene).unwrap().migrate(&mut today);
    assert!(migrated.is_ok() || today.checksum() == sim.checksum(), "a refusal changes nothing");
    migrated.map(|migration| (today, migration))
}

fn get<T: tickwork_sim::Data>(sim: &Sim, name: &str) -> T {
    sim.world().get(sim.world().find(name).unwrap()).unwrap()
}

fn position(sim: &Sim, name: &str) -> Vec3 {
    get::<tickwork_sim::Transform>(sim, name).position
}

#[test]
fn an_edit_of_looks_changes_no_bit() {
    let sim = played(VAULT);
    let (today, migration) =
        patched(&sim, &VAULT.replace("name = 'wall'", "name = 'wall'\ncolor = [1, 0, 0]")).unwrap();
    assert_eq!((today.checksum(), migration), (sim.checksum(), Migration::default()));
    assert_ne!(today.content().look_hash(), sim.content().look_hash());
}

#[test]
fn what_was_played_stays_and_the_rest_is_todays() {
    let sim = played(VAULT);
    let edits = [
        (
            "[prefab.torch]",
            &*format!("{GUARD}[prefab.apple]\nshape = {{ mesh = 'puppet.gltf' }}\n[prefab.torch]"),
        ),
        ("[prefab.smoke]", ""),
        ("mass = 3", "mass = 4"),
        ("walk_speed = 2", "walk_speed = 4"),
        ("points = 100, most = 100", "points = 150, most = 150"),
        ("[5, 3, 0]", "[6, 3, 0]"),
        ("[-9, 1, 0]", "[-12, 1, 0]"),
        ("[0, 110]", "[0, 45]"),
    ];
    let scene = edits.iter().fold(VAULT.to_owned(), |scene, (old, new)| scene.replace(old, new));
    let (mut today, migration) = patched(&sim, &scene).unwrap();
    assert_eq!((migration.added, migration.restarted.len()), (vec!["guard".to_owned()], 0));
    assert!(
        matches!(&*migration.dropped, [it] if it.ends_with("(made from the prefab smoke)")),
        "{:?}",
        migration.dropped
    );

    assert_eq!(today.tick(), 60);
    for name in ["hero", "crate", "door", "loot"] {
        assert_eq!(position(&today, name), position(&sim, name), "{name}");
    }
    assert_eq!(position(&today, "wall").x, -12.0);
    assert_eq!(get::<Health>(&today, "hero"), Health { points: 70, most: 150 });
    assert_eq!(get::<Code>(&today, "hero"), get(&sim, "hero"));
    assert_eq!(
        (get::<Body>(&today, "loot").mass, get::<Character>(&today, "hero").profile.walk_speed),
        (4.0, 4.0)
    );
    assert!(matches!(get::<Collider>(&today, "loot").shape, Shape::Hull(mesh) if mesh.index() == 1));

    let world = today.world();
    let [hero, guard, loot] = ["hero", "guard", "loot"].map(|name| world.find(name).unwrap());
    let suspects = world.resource::<Suspects>().unwrap().0.iter();
    let suspects: Vec<_> = suspects.map(|&it| (world.name(it), world.exists(it))).collect();
    let expected = [
        (Some("hero"), true),
        (Some("loot"), true),
        (Some("glass"), false),
        (None, false),
        (Some("wall"), true),
    ];
    assert_eq!(suspects, expected);
    assert!(world.is_ignoring(hero, loot) && world.has::<Code>(guard));
    assert_eq!([hero, guard].map(|it| world.children(it).len()), [1, 1]);
    assert_eq!(world.object_count(), sim.world().object_count() + 1, "a guard and a torch, for the smoke");

    walk(&mut today, 120);
    assert!((position(&today, "hero").z + 10.0).abs() < 0.05);
    let joints = today.world().joints();
    assert_eq!(joints, sim.world().joints());
    assert!((today.world().joint(joints[0]).unwrap().angle.to_degrees() - 45.0).abs() < 1.0);
}

#[test]
fn a_removed_object_is_reported_and_lets_go_of_what_it_held() {
    let mut sim = played(VAULT);
    sim.edit(|world| world.attach(world.find("loot")?, world.find("crate")?)).unwrap();
    let (today, migration) =
        patched(&sim, &VAULT.replace("'crate'", "'barrel'").replace("'wall'", "'fence'")).unwrap();
    assert_eq!(migration.to_string(), "dropped crate, wall\nadded barrel, fence");
    assert_eq!(position(&today, "barrel"), vec3(5.0, 3.0, 0.0));
    assert_eq!(today.world().parent(today.world().find("loot").unwrap()), None);
    assert_eq!(position(&today, "loot"), position(&sim, "loot"));
}

#[test]
fn another_way_of_moving_or_a_moved_hinge_starts_again() {
    let edits = [
        ("body = { mass = 10 }", ""),
        ("[0, 1.1, 9]", "[4, 1.1, 9]"),
        ("[-9, 1, 0]", "[-9, 5, 0]\nbody = {}"),
    ];
    let scene = edits.iter().fold(VAULT.to_owned(), |scene, (old, new)| scene.replace(old, new));
    let (mut today, migration) = patched(&played(VAULT), &scene).unwrap();
    assert_eq!(migration.to_string(), "restarted crate, door");
    walk(&mut today, 90);
    assert_eq!(position(&today, "crate"), vec3(5.0, 3.0, 0.0));
    assert!((position(&today, "wall").y - 1.0).abs() < 0.02);
    let hinge = today.world().joint(today.world().joints()[0]).unwrap();
    assert!(
        hinge.anchors[0].distance(vec3(3.5, 1.1, 9.0)) < 0.01
            && (hinge.angle.to_degrees() - 45.0).abs() < 2.0
    );
}

#[test]
fn joints_come_and_go_with_each_of_two_patches_and_a_broken_one_stays_so() {
    let hung = VAULT.replace(
        "body = { mass = 10 }",
        "body = { mass = 10 }\njoints = [{ kind = 'ball', anchor = [0, 1, 0] }]",
    );
    let (mut first, _) = patched(&played(VAULT), &hung).unwrap();
    walk(&mut first, 30);
    assert!((position(&first, "crate").y - 3.0).abs() < 0.01);
    first.edit(|world| world.remove_joint(world.joints_of(world.find("door")?)[0])).unwrap();
    assert_eq!(
        patched(&first, &format!("{GUARD}{hung}")).unwrap().0.world().joints(),
        first.world().joints()
    );
    assert_eq!(patched(&first, VAULT).unwrap().0.world().joints(), []);
}

#[test]
fn unnamed_objects_are_known_by_where_they_began_and_a_doubt_is_refused() {
    let coins = |places: &[i32]| {
        let coin = |x| {
            format!(
                "[[object]]\nkind = 'coin'\nposition = [{x}, 4, 20]\nshape = {{ sphere = 0.5 }}\nbody = {{}}\n"
            )
        };
        format!("{VAULT}{}", String::from_iter(places.iter().map(coin)))
    };
    let heights = |sim: &Sim| {
        let places =
            sim.world().objects_of_kind("coin").map(|it| sim.world().transform(it).unwrap().position);
        Vec::from_iter(places.map(|it| (it.x.round() as i32, it.y > 3.0)))
    };
    let sim = played(&coins(&[2, 4, 6]));
    let (today, migration) =
        patched(&sim, &coins(&[0, 6, 2, 4]).replace("body = {}", "body = { mass = 2 }")).unwrap();
    assert_eq!(heights(&today), [(0, true), (6, false), (2, false), (4, false)]);
    assert_eq!(migration.to_string(), "added object number 7 (coin)");
    assert_eq!(patched(&sim, &coins(&[2, 6])).unwrap().1.to_string(), "dropped object number 8 (coin)");

    let doubt = patched(&sim, &coins(&[2, 5, 6])).unwrap_err();
    assert_says(
        doubt,
        &["level.toml", "object number 8 (coin) of the old scene has no name", "name today's"],
    );
    let named = coins(&[2, 5, 6]).replace("position = [5, 4", "name = 'five'\nposition = [5, 4");
    assert_eq!(patched(&sim, &named).unwrap().1.to_string(), "dropped object number 8 (coin)\nadded five");
    assert_eq!(
        heights(&patched(&played(&coins(&[2])), &coins(&[9])).unwrap().0),
        [(2, false)],
        "the only one"
    );
}

#[test]
fn what_cannot_be_carried_is_refused_with_the_cause() {
    let sim = played(VAULT);
    for (scene, cause) in [
        (format!("world.tick_rate = 30\n{VAULT}"), "count 60 ticks a second, and today's scene has 30"),
        (format!("{VAULT}[[object]]\nname = 'loot'"), "the game has called an object \"loot\""),
        (format!("[prefab.torch]\n{GUARD}"), "this is another scene"),
        (VAULT.replace("most = 100", "mots = 100"), "level.toml:14:"),
    ] {
        assert_says(patched(&sim, &scene).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_sim_in_a_later_level_goes_into_todays_file_of_that_level() {
    let scene = |cellar: &str| load_among(VAULT, &[("cellar.toml", cellar)]).unwrap();
    let mut sim = scene(&format!("[prefab.torch]\n{GUARD}")).start(&heist).unwrap();
    sim.edit(|world| {
        world.change_level("cellar");
        Ok(())
    })
    .unwrap();
    walk(&mut sim, 20);
    let migration =
        scene(&format!("[prefab.torch]\n[[object]]\nname = 'rat'\n{GUARD}")).migrate(&mut sim).unwrap();
    assert_eq!((migration.to_string(), sim.world().level()), ("added rat".to_owned(), Some("cellar")));
}

/// Between them, these scenes have every system.
#[test]
fn every_sample_scene_goes_on_with_its_objects_shuffled_and_others_before_them() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenes");
    let names = [
        "animation",
        "compounds",
        "joints",
        "movers",
        "navigation",
        "platforms",
        "ragdolls",
        "range",
        "vehicles",
    ];
    for (seed, name) in (0..).zip(names) {
        let scene = Scene::open(folder.join(format!("{name}.toml"))).unwrap();
        let mut sim = scene.start(&Plain).unwrap();
        let script = InputScript::open(folder.join(format!("{name}.inputs.toml")), sim.input_names())
            .unwrap_or_default();
        let play = |sim: &mut Sim, ticks| {
            let mut frame = InputFrame::default();
            for _ in 0..ticks {
                script.frame(sim.tick(), &mut frame);
                sim.step(&frame).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        };
        play(&mut sim, 100);

        let mut def = scene.content().scene().clone();
        Rng::new(seed).shuffle(&mut def.objects);
        let ball = ObjectDef::named("new ball").at(Vec3::Y * 500.0).shape(Shape::Sphere { radius: 1.0 });
        def.objects.splice(..0, [ObjectDef::named("new mark"), ball.motion(BodyDef::default())]);
        def.add_prefab("a new prefab", ObjectDef::default());
        let mut today = sim.fork();
        let migration =
            today.migrate(Content::bake(def).unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(migration.to_string(), "added new mark, new ball", "{name}");
        assert_eq!(today.world().object_count(), sim.world().object_count() + 2, "{name}");
        assert_eq!(today.world().joints(), sim.world().joints(), "{name}");
        for (ticks, tolerance) in [(0, 0.0), (2, 0.02)] {
            [&mut sim, &mut today].into_iter().for_each(|sim| play(sim, ticks));
            for (object, _) in sim.world().names() {
                let off = position(&today, object).distance(position(&sim, object));
                assert!(off <= tolerance, "{name}: {object} is {off} m off after {ticks} ticks");
            }
        }
        play(&mut today, 30);
    }
}

#[test]
fn a_fallen_ragdoll_that_is_fitted_otherwise_falls_again() {
    let scene = Scene::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenes/ragdolls.toml")).unwrap();
    let (mut sim, mut def) = (scene.start(&Plain).unwrap(), scene.content().scene().clone());
    walk(&mut sim, 30);
    let limp = |sim: &Sim| {
        let is_limp = |id| sim.world().ragdoll_state(id) == Ok(RagdollState::Active);
        Vec::from_iter(sim.world().names().filter(|it| is_limp(it.1)).map(|it| it.0.to_owned()))
    };
    let fallen = limp(&sim);
    for model in &mut def.models {
        let rig = std::sync::Arc::make_mut(&mut model.rig);
        rig.clips.extend(rig.clips.first().cloned());
    }
    let migration = sim.migrate(Content::bake(def).unwrap()).unwrap();
    assert!(!fallen.is_empty() && fallen.iter().all(|it| migration.restarted.contains(it)), "{migration}");
    walk(&mut sim, 10);
    assert_eq!(limp(&sim), fallen);
}
