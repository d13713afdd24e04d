//! A small game and its scenes.

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};
use tickwork_harness::{RecordOptions, Recorder, Replay, Report, VerifyOptions, verify};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{CharacterDef, MoverDef, ObjectDef, SceneDef, SpawnerDef};
use tickwork_sim::value::Value;
use tickwork_sim::{Buttons, Content, Game, InputFrame, PlayerId, PlayerInput, Rules, Shape, Sim, World};

pub const ME: PlayerId = PlayerId(0);
/// The hero stands still until this tick's input, and fires on that one's.
pub const WALK: u64 = 30;
pub const FIRE: u64 = 70;

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Health {
    pub points: i32,
}

/// Firing costs the hero this much health.
pub struct Recoil(pub i32);

impl Game for Recoil {
    fn register(&self, rules: &mut Rules) {
        let cost = self.0;
        rules.name("recoil");
        rules.component::<Health>("health");
        rules.after_physics(move |world: &mut World| {
            if world.pressed(ME, Buttons::FIRE) {
                world.get_mut::<Health>(world.find("hero")?)?.points -= cost;
            }
            Ok(())
        });
    }
}

pub const GAME: Recoil = Recoil(10);

pub fn block(centre: Vec3, size: Vec3) -> ObjectDef {
    ObjectDef::default().at(centre).shape(Shape::Box { size })
}

/// A floor, a hero, a medkit 3 m ahead of it, and a puck that drifts.
pub fn yard() -> SceneDef {
    let health = Value::Map(vec![(Value::Text("points".into()), Value::Int(100))]);
    let mut scene = SceneDef::default();
    scene.add_prefab("kit", ObjectDef::default().shape(Shape::Sphere { radius: 0.3 }));
    scene.add(block(vec3(0.0, -0.5, 0.0), vec3(200.0, 1.0, 200.0)).name("floor"));
    scene.add(ObjectDef::named("hero").motion(CharacterDef::player(ME)).component("health", health));
    scene.add(ObjectDef::named("medkit").at(vec3(0.0, 1.0, -3.0)).spawner(SpawnerDef::new("kit")));
    scene.add(
        ObjectDef::named("puck").at(Vec3::splat(5.0)).motion(MoverDef::default().velocity(Vec3::X * 0.1)),
    );
    scene
}

pub fn bake(scene: SceneDef) -> Arc<Content> {
    Content::bake(scene).unwrap()
}

pub fn start(game: &dyn Game) -> Sim {
    Sim::new(bake(yard()), game).unwrap()
}

pub fn input(tick: u64) -> InputFrame {
    let walking = PlayerInput::idle().moving(0.0, if tick < WALK { 0.0 } else { 1.0 });
    InputFrame::solo(if tick == FIRE { walking.holding(Buttons::FIRE) } else { walking })
}

pub fn record_with(
    sim: &mut Sim,
    ticks: u64,
    options: RecordOptions,
    input: impl Fn(u64) -> InputFrame,
) -> Vec<u8> {
    let mut recorder = Recorder::new(Vec::new(), sim, options).unwrap();
    for _ in 0..ticks {
        let frame = input(sim.tick());
        recorder.step(sim, &frame).unwrap();
    }
    recorder.finish(sim).unwrap()
}

pub fn recorded(game: &dyn Game, ticks: u64, full: bool) -> Replay {
    Replay::from_bytes(record_with(&mut start(game), ticks, RecordOptions::default().full(full), input))
        .unwrap()
}

pub fn verified(replay: &Replay, game: &dyn Game) -> Report {
    verify(replay, game, &VerifyOptions::default())
}

#[track_caller]
pub fn assert_verifies(replay: &Replay, game: &dyn Game) {
    let report = verified(replay, game);
    assert!(report.ok(), "{report}");
}

#[track_caller]
pub fn assert_says(report: &impl ToString, words: &str) {
    let text = report.to_string();
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
