//! What a scene holds for a game: tuning, components and further levels.

use serde::{Deserialize, Serialize};
use tickwork_sim::{InputFrame, ObjectId, Plain, Rules, World};

use crate::{assert_says, load, load_among};

#[derive(Clone, Serialize, Deserialize)]
struct Tuning {
    speed: f32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Trigger {
    opens: ObjectId,
}

fn vault(rules: &mut Rules) {
    rules.name("vault");
    rules.tuning::<Tuning>();
    rules.component::<Trigger>("trigger");
    rules.after_physics(|world: &mut World| {
        if world.level().is_none() {
            world.change_level("maps/cellar");
        }
        Ok(())
    });
}

const VAULT: &str = "game = 'vault'
tuning.speed = 2
[prefab.plate]
components.trigger.opens = 'door'
[[object]]
name = 'door'
[[object]]
name = 'plate'
prefab = 'plate'";

#[test]
fn tuning_and_components_reach_the_game() {
    let sim = load(VAULT).unwrap().start(&vault).unwrap();
    let world = sim.world();
    assert_eq!(world.tuning::<Tuning>().unwrap().speed, 2.0);
    assert_eq!(
        world.get::<Trigger>(world.find("plate").unwrap()).unwrap().opens,
        world.find("door").unwrap()
    );
}

#[test]
fn a_games_own_keys_get_the_same_errors() {
    let error = |from, to| load(VAULT.replace(from, to)).unwrap().start(&vault).unwrap_err();
    assert_says(error("speed", "sped"), &["level.toml:2:", "speed"]);
    assert_says(error("= 2", "= 'fast'"), &["level.toml:2:16"]);
    assert_says(error("opens = 'door'", "opens = 'dor'"), &["level.toml:4:28", "door"]);
    assert_says(error("trigger", "triger"), &["level.toml:4:", "trigger"]);
    assert_says(load(VAULT).unwrap().start(&Plain).unwrap_err(), &["level.toml:1:8", "vault"]);
}

#[test]
fn a_level_is_found_beside_the_first_scene() {
    let play = |others: &[(&str, &str)]| {
        let mut sim = load_among(VAULT, others).unwrap().start(&vault).unwrap();
        (0..30).try_for_each(|_| sim.step(&InputFrame::default())).map(|()| sim)
    };
    let sim = play(&[("maps/cellar.toml", "tuning.speed = 5")]).unwrap();
    assert_eq!(sim.world().tuning::<Tuning>().unwrap().speed, 5.0);
    assert_says(play(&[]).unwrap_err(), &["maps/cellar", "no scene file maps/cellar.toml"]);
    assert_says(play(&[("maps/cellar.toml", "\nbad = 1")]).unwrap_err(), &["maps/cellar.toml:2:1"]);
}
