//! With a navigation mesh, the fuzzer reaches what lies far away.

use tickwork_harness::{FuzzOptions, fuzz};
use tickwork_sim::math::vec3;
use tickwork_sim::scene::{CharacterDef, ObjectDef, SceneDef};
use tickwork_sim::{Rules, Sim, World};

use crate::game::*;

fn keep_out_of_the_last_lane(rules: &mut Rules) {
    rules.invariant("not in the last lane", |world: &World| {
        let feet =
            world.find("hero").and_then(|hero| world.transform(hero)).map_err(|it| it.to_string())?.position;
        if feet.z < 12.0 { Ok(()) } else { Err(format!("at {feet}")) }
    });
}

/// Seven lanes of 12 m, which are joined at alternate ends.
fn maze(has_mesh: bool) -> Sim {
    let mut scene = SceneDef::default();
    scene.navigation = has_mesh.then(Box::default);
    scene.add(block(vec3(0.0, -0.5, 7.0), vec3(13.0, 1.0, 15.0)));
    for x in [-6.1, 6.1] {
        scene.add(block(vec3(x, 2.0, 7.0), vec3(0.2, 4.0, 14.2)));
    }
    for lane in 0..=7_u8 {
        let x = if lane % 7 == 0 { 0.0 } else { [-1.0, 1.0][usize::from(lane % 2)] };
        scene.add(block(vec3(x, 2.0, f32::from(lane) * 2.0), vec3(12.0, 4.0, 0.2)));
    }
    scene.add(ObjectDef::named("hero").at(vec3(0.0, 0.5, 1.0)).motion(CharacterDef::player(ME)));
    Sim::new(bake(scene), &keep_out_of_the_last_lane).unwrap()
}

#[test]
fn the_end_of_a_maze_is_reached_with_a_mesh_and_not_without() {
    let options = FuzzOptions::default().runs(40).ticks(1200);
    assert!(fuzz(&maze(false), &options).ok());
    let mut sim = maze(true);
    let failure = fuzz(&sim, &options).failure.expect("a tour gets there");
    assert_eq!(failure.invariant, "not in the last lane");
    failure.frames.iter().for_each(|frame| sim.step(frame).unwrap());
    assert!(sim.check_invariants().is_err());
}
