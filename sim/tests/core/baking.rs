use serde::{Deserialize, Serialize};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{MeshDef, MeshId, ModelId, MoverDef, ObjectDef, SceneDef, Settings};
use tickwork_sim::value::Value;
use tickwork_sim::{Content, ObjectId, Rules, Shape, Sim};

use crate::objects::ball;
use crate::support::*;

#[derive(Clone, Serialize, Deserialize)]
struct Trigger {
    door: ObjectId,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Tuning {
    damage: u8,
}

fn doors(rules: &mut Rules) {
    rules.name("doors");
    rules.component::<Trigger>("trigger");
    rules.tuning::<Tuning>();
}

fn table(key: &str, value: Value) -> Value {
    Value::Map(vec![(Value::Text(key.into()), value)])
}

fn refusal(scene: SceneDef) -> String {
    match Content::bake(scene) {
        Ok(content) => Sim::new(content, &doors).unwrap_err().to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_bad_object_is_refused_with_its_name_key_and_cause() {
    let it = || ObjectDef::named("it");
    let cases = [
        (it().at(vec3(0.0, f32::NAN, 0.0)), "`position.y`: is NaN"),
        (it().at(Vec3::X * 10_001.0), "`position.x`: is 10001, and the limit on coordinates is 10 km"),
        (it().scale(Vec3::ZERO), "`scale.x`: must be"),
        (it().shape(Shape::Box { size: vec3(1.0, -1.0, 1.0) }), "`shape.box.y`: must be from 0.0001"),
        (
            it().shape(Shape::Capsule { radius: 1.0, height: 1.0 }),
            "`shape.capsule.height`: is the full height",
        ),
        (it().shape(Shape::Mesh(MeshId(3))), "`shape`: refers to entry 3"),
        (it().shape(Shape::Sphere { radius: 9000.0 }).scale(Vec3::splat(9.0)), "`shape`: once scaled"),
        (it().model(ModelId(0)), "`model`: refers to entry 0"),
        (it().motion(MoverDef::default().friction(-1.0)), "`mover.friction`: must be from 0"),
        (it().parent("flor"), "`parent`: there is no object called \"flor\"; did you mean \"floor\"?"),
        (it().parent("it"), "`parent`: the parents form a cycle: \"it\" -> \"it\""),
        (it().parent("floor").bone("hand"), "`bone`: the parent has no model"),
        (it().child(ball().child(ball().scale(Vec3::NAN))), "`children.0.children.0.scale.x`"),
        (
            it().component("triger", Value::Unit),
            "`components.triger`: there is no component of this game called \"triger\"; did you mean \"trigger\"?",
        ),
        (
            it().component("trigger", table("door", Value::Text("flour".into()))),
            "`components.trigger.door`: there is no object called \"flour\"",
        ),
    ];
    for (object, expected) in cases {
        let message = refusal(scene([floor(), object]));
        assert!(message.starts_with(&format!("object \"it\", {expected}")), "{message}");
    }
}

#[test]
fn a_bad_scene_is_refused_with_the_cause() {
    let with = |change: &dyn Fn(&mut SceneDef)| {
        let mut scene = scene([floor(), ObjectDef::named("a").parent("floor")]);
        change(&mut scene);
        refusal(scene)
    };
    let chain = |at: usize| {
        ObjectDef::named(format!("n{}", at + 1)).parent(if at == 0 { "a".into() } else { format!("n{at}") })
    };
    let cases = [
        (
            with(&|it| it.settings = Settings::default().tick_rate(1001)),
            "[world], `tick_rate`: must be from 1 to the limit of 1000",
        ),
        (with(&|it| it.settings = Settings::default().max_objects(1)), "has 2 objects, and the limit is 1"),
        (with(&|it| it.objects.push(floor())), "another object is already called \"floor\""),
        (with(&|it| it.objects[0].parent = Some("a".into())), "\"floor\" -> \"a\" -> \"floor\""),
        (with(&|it| it.objects.extend((0..300).map(chain))), "past the limit of 256 levels"),
        (
            with(&|it| it.meshes.push(MeshDef::new(vec![Vec3::ZERO], vec![[0, 0, 1]]))),
            "uses point 1, and has only 1",
        ),
        (with(&|it| it.game = Some("chess".into())), "is for the game \"chess\", and this is \"doors\""),
        (with(&|it| it.tuning = Some(table("damage", Value::Int(300)))), "[tuning], `damage`"),
    ];
    for (message, expected) in cases {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_scene_sets_the_games_tuning_and_components_with_names_as_ids() {
    let plate = ObjectDef::named("plate").component("trigger", table("door", Value::Text("floor".into())));
    let mut scene = scene([plate, floor()]);
    scene.tuning = Some(table("damage", Value::Int(12)));
    let sim = Sim::new(bake(scene), &doors).unwrap();
    assert_eq!(sim.world().get::<Trigger>(id(&sim, "plate")).unwrap().door, id(&sim, "floor"));
    assert_eq!(sim.world().tuning::<Tuning>().unwrap().damage, 12);
}
