//! The keys of `[navigation]` and of routes.

use tickwork_content::{Error, Found, Resources, Scene};
use tickwork_sim::Layers;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{AreaDef, LinkDef, LinkKind, Motion, RouteDef, SizeDef, StopDef};

const FLOOR: &str = "[[object]]\nname = 'floor'\nshape = { box = [8, 1, 8] }\nposition = [0, -0.5, 0]\n";

fn load(text: &str) -> Result<Scene, Error> {
    Scene::load(&Found::in_memory("level.toml", format!("{text}\n{FLOOR}").into_bytes()), &Resources::new())
}

#[test]
fn every_key_is_read() {
    let scene = load(
        r#"
        [navigation]
        radius = 0.25
        height = 1.5
        step_height = 0.2
        max_slope = 30
        cell_size = 0.1
        bounds = { min = [-3, -1, -3], max = [3, 1, 3] }
        layers = [1]
        collides_with = [0]
        search_budget = 100
        sizes.ogre = { radius = 1 }
        area = [{ name = "mud", box = [1, 1, 2], position = [1, 0, 0], cost = 3 }, { object = "door", closed = true }]
        link = [
            { from = [-2, 0, 0], to = [2, 0, 0], two_way = true, cost = 2, name = "hop", closed = true },
            { kind = "drop", from = [-2, 0, 1], to = [2, 0, 1] },
            { lift = "door", from = [-2, 0, 2], to = [2, 0, 2] },
        ]
        [prefab.guard]
        character = { patrol = ["door", [1, 0, 1]], run = true, radius = 0.25, height = 1.5 }
        [[object]]
        name = "door"
        shape = { box = [1, 2, 0.1] }
        [[object]]
        prefab = "guard"
        character = { go_to = [2, 0, 2] }
        [[object]]
        prefab = "guard"
        character = { player = 0 }
        "#,
    );
    let scene = scene.unwrap();
    let scene = scene.content().scene();
    let def = scene.navigation.as_deref().unwrap();
    let size = SizeDef::default().radius(0.25).height(1.5).step_height(0.2).max_slope(30_f32.to_radians());
    assert_eq!(
        (def.size, def.sizes["ogre"]),
        (size.cell_size(0.1), SizeDef::default().radius(1.0).height(2.0))
    );
    assert_eq!((def.layers, def.collides_with, def.search_budget), (Layers::only(1), Layers::only(0), 100));
    assert_eq!(def.bounds.unwrap().max, vec3(3.0, 1.0, 3.0));
    assert_eq!(
        def.areas,
        [AreaDef::new(Vec3::X, vec3(1.0, 1.0, 2.0)).name("mud").cost(3.0), AreaDef::of("door").closed(true)]
    );
    let link = |kind, z| LinkDef::new(kind, vec3(-2.0, 0.0, z), vec3(2.0, 0.0, z));
    let hop = link(LinkKind::Jump, 0.0).two_way(true).cost(2.0).name("hop").closed(true);
    assert_eq!(def.links, [hop, link(LinkKind::Drop, 1.0), link(LinkKind::Lift("door".to_owned()), 2.0)]);

    let route = |motion: &Motion| {
        if let Motion::Character(it) = motion { it.route.as_deref().cloned() } else { None }
    };
    let round = RouteDef::patrol([StopDef::from("door"), vec3(1.0, 0.0, 1.0).into()]);
    assert_eq!(route(&scene.prefabs["guard"].motion), Some(round.run(true)));
    assert_eq!(route(&scene.objects[1].motion), Some(RouteDef::go_to(vec3(2.0, 0.0, 2.0)).run(true)));
    assert_eq!(route(&scene.objects[2].motion), None);
}

#[test]
fn a_mistake_is_told_with_its_line() {
    let mistakes = [
        ("[[object]]\ncharacter = { go_to = 'floor' }", 2, "add a [navigation] table"),
        ("[navigation]\n[[object]]\ncharacter = { go_to = 'flor' }", 3, "did you mean \"floor\""),
        ("[navigation]\n[[object]]\ncharacter = { go_to = 3 }", 3, "an object's name in quotes, or a point"),
        ("[navigation]\n[[object]]\ncharacter = { patrol = [] }", 3, "at least one stop"),
        (
            "[navigation]\n[[object]]\ncharacter = { patrol = [1, 0, 2] }",
            3,
            "an object's name in quotes, or a point",
        ),
        (
            "[navigation]\n[[object]]\ncharacter = { player = 0, go_to = 'floor' }",
            3,
            "a character has one driver",
        ),
        ("[navigation]\nradios = 1", 2, "did you mean `radius`"),
        ("[navigation]\nradius = 0", 2, "must be from 0.01"),
        ("[navigation]\nheight = 0.5", 2, "at least twice the radius"),
        ("[navigation]\ncell_size = 0.001", 2, "must be from 0.01875 to 0.3"),
        ("[navigation]\nsearch_budget = 0", 2, "at least 1"),
        ("[navigation]\nbounds = { min = [1, 1, 1], max = [0, 2, 2] }", 2, "`min` must be less"),
        ("[navigation.sizes.rat]\nradius = 0.1\nmax_slope = 100", 3, "from 0° to 90°"),
        ("[navigation.area]\ncost = 2", 1, "[[navigation.area]]"),
        ("[[navigation.area]]\ncost = 2", 1, "needs an `object`, or a `box`"),
        ("[[navigation.area]]\nobject = 'floor'\ncost = 0.5", 3, "must be from 1 to 1000"),
        ("[[navigation.area]]\nobject = 'floor'\nposition = [1, 0, 0]", 3, "where its shape is"),
        ("[[navigation.area]]\nobject = 'it'\n[[object]]\nname = 'it'", 2, "\"it\" has no shape"),
        ("[[navigation.link]]\nfrom = [0, 0, 0]\nto = [9, 0, 0]", 3, "is not on the mesh"),
        ("[[navigation.link]]\nfrom = [0, 0, 0]\nto = [1, 0, 0]\nkind = 'lift'", 1, "`lift` is missing"),
        (
            "[[navigation.link]]\nfrom = [0, 0, 0]\nto = [1, 0, 0]\nkind = 'drop'\ntwo_way = true",
            5,
            "goes one way",
        ),
        ("[navigation]\n[[object]]\nshape = { box = [9000, 1, 9000] }", 1, "passes the limit"),
    ];
    for (text, line, cause) in mistakes {
        let error = load(text).unwrap_err().to_string();
        assert!(error.contains(&format!("level.toml:{line}:")) && error.contains(cause), "{text}\n{error}");
    }
}

#[test]
fn a_compound_is_baked_part_by_part() {
    let post = |x: f32| format!("{{ box = [3.4, 3, 0.2], position = [{x}, 1.5, 0] }}");
    let arch = format!("[navigation]\n[[object]]\nshape = {{ parts = [{}, {}] }}", post(-2.3), post(2.3));
    let scene = load(&arch).unwrap();
    let navigator = scene.content().navigator().unwrap();
    assert!(navigator.is_clear(Vec3::NEG_Z, Vec3::Z));
    assert!(navigator.path(vec3(3.0, 0.0, -1.0), vec3(3.0, 0.0, 1.0)).unwrap().length > 5.5);
}
