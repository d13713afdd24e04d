//! Prefabs and how objects override them.

use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{BodyDef, CharacterDef, MoverDef};
use tickwork_sim::{PlayerId, Shape};

use crate::{assert_says, definition, load};

const CRATE: &str = "[prefab.crate]
shape = { capsule = { radius = 1, height = 4 } }
body = { mass = 20, damping = 0.5 }
pool = 3
children = [{ name = 'lamp', light = {} }]
";

#[test]
fn tables_merge_key_by_key_through_a_chain() {
    let scene = definition(format!(
        "{CRATE}[prefab.heavy]\nprefab = 'crate'\nbody.mass = 80
        [[object]]\nprefab = 'heavy'\nbody.sleep = false\nshape.capsule.height = 3"
    ));
    let def = &scene.objects[0];
    assert_eq!(def.motion, BodyDef::default().mass(80.0).damping(0.5).sleep(false).into());
    assert_eq!(def.shape, Some(Shape::Capsule { radius: 1.0, height: 3.0 }));
    assert_eq!((def.kind.as_deref(), def.pool, def.children.len()), (Some("heavy"), 0, 1));
    assert_eq!((scene.prefabs["heavy"].kind.as_deref(), scene.prefabs["heavy"].pool), (None, 3));
}

#[test]
fn a_rival_choice_replaces_the_prefabs() {
    let scene = definition(format!(
        "{CRATE}[prefab.bot]\ncharacter = {{ bot = 'wander', mass = 50 }}
        [[object]]\nprefab = 'crate'\nshape.box = [1, 1, 1]\nmover = {{}}\nchildren = []
        [[object]]\nprefab = 'bot'\ncharacter.player = 1"
    ));
    let def = &scene.objects[0];
    assert_eq!((def.shape, &def.motion), (Some(Shape::Box { size: Vec3::ONE }), &MoverDef::default().into()));
    assert!(def.children.is_empty());
    assert_eq!(scene.objects[1].motion, CharacterDef::player(PlayerId(1)).mass(50.0).into());
}

#[test]
fn children_may_name_prefabs() {
    let scene = definition(
        "[prefab.wheel]\nshape.sphere = 1\n[prefab.cart]\nchildren = [{ prefab = 'wheel', scale = 2 }]
        [[object]]\nprefab = 'cart'",
    );
    let wheel = &scene.objects[0].children[0];
    assert_eq!((wheel.kind.as_deref(), wheel.shape), (Some("wheel"), Some(Shape::Sphere { radius: 1.0 })));
    assert_eq!(wheel.transform.scale, Vec3::splat(2.0));
}

#[test]
fn cycles_are_named() {
    let error = load("[prefab.a]\nprefab = 'b'\n[prefab.b]\nchildren = [{ prefab = 'a' }]").unwrap_err();
    assert_says(error, &["level.toml:4:", "a -> b -> a"]);
}

#[test]
fn a_few_lines_cannot_ask_for_a_billion_objects() {
    let level = |n: usize| {
        format!("[prefab.p{}]\nchildren = [{}]\n", n + 1, format!("{{ prefab = 'p{n}' }},").repeat(10))
    };
    let text = format!("[prefab.p0]\n{}", (0..9).map(level).collect::<String>());
    assert_says(load(text).unwrap_err(), &["limit of 1000000 objects"]);
}

#[test]
fn long_chains_stop_at_the_limit_on_nesting() {
    for (link, step) in [
        ("prefab = 'NEXT'", 1),
        ("children = [{ prefab = 'NEXT' }]", 1),
        ("children = [{ prefab = 'NEXT' }]", -1),
    ] {
        let name = |n: i32| format!("p{:04}", 5000 + n * step);
        let prefab = |n| format!("[prefab.{}]\n{}\n", name(n), link.replace("NEXT", &name(n + 1)));
        let text = format!("{}[prefab.{}]", (0..3000).map(prefab).collect::<String>(), name(3000));
        assert_says(load(text).unwrap_err(), &["limit of 256 levels"]);
    }
}

#[test]
fn a_chain_just_under_the_limit_loads() {
    let link = |n: u32| format!("[prefab.p{n}]\nchildren = [{{ prefab = 'p{}' }}]\n", n + 1);
    let text = format!("{}[prefab.p250]\n[[object]]\nprefab = 'p0'", (0..250).map(link).collect::<String>());
    let scene = load(text).unwrap();
    let family = std::iter::successors(scene.content().scene().objects.first(), |def| def.children.first());
    assert_eq!(family.count(), 251);
}
