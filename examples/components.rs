//! A game's own component and event, on a scene that is made in code.
//!
//! `cargo run --example components`

use tickwork::prelude::*;
use tickwork::scene::{CharacterDef, ObjectDef, SceneDef};
use tickwork::value::Value;

#[derive(Clone, Serialize, Deserialize)]
struct Health(i32);

#[derive(Clone, Serialize, Deserialize)]
struct Burnt {
    left: i32,
}

fn register(rules: &mut Rules) {
    rules.component::<Health>("health");
    rules.event::<Burnt>("burnt");
    rules.after_physics(burn);
}

/// Whatever stands in the fire loses health twice a second.
fn burn(world: &mut World) -> Result {
    if !world.tick().is_multiple_of(world.ticks(0.5)) {
        return Ok(());
    }
    for victim in world.inside(world.find("fire")?) {
        let health = world.get_mut::<Health>(victim)?;
        health.0 -= 10;
        let left = health.0;
        world.emit(victim, None, Burnt { left })?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = SceneDef::default();
    scene.add(ObjectDef::default().at(Vec3::NEG_Y).shape(Shape::Box { size: vec3(40.0, 2.0, 40.0) }));
    scene.add(
        ObjectDef::named("fire").at(vec3(0.0, 0.0, -4.0)).shape(Shape::Sphere { radius: 2.0 }).ghost(true),
    );
    scene.add(
        ObjectDef::named("hero")
            .motion(CharacterDef::player(PlayerId(0)))
            .component("health", Value::of(&Health(100))?),
    );

    let mut sim = Sim::new(Content::bake(scene)?, &register)?;
    for _ in 0..240 {
        sim.step(&InputFrame::solo(PlayerInput::idle().moving(0.0, 1.0)))?;
        for burnt in sim.events().iter().filter_map(Event::payload::<Burnt>) {
            println!("tick {}: burnt, {} left", sim.tick(), burnt.left);
        }
    }
    Ok(())
}
