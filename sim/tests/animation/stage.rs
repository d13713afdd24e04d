//! Scenes and runs that the tests here share.

use std::sync::Arc;

use tickwork_sim::math::Vec3;
use tickwork_sim::scene::{AnimationDef, CharacterDef, ModelDef, ObjectDef, SceneDef};
use tickwork_sim::{Content, InputFrame, ObjectId, PlayerId, Sim};

use crate::rigs::puppet;
pub use crate::support::{block, cases, run, run_with, ticks_of};
use crate::support::{floor, scene, start};

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not within {tolerance} of {expected}");
}

/// A floor whose top is at y = 0.
pub fn floored() -> SceneDef {
    scene([floor()])
}

/// Player 0's character, of the default size.
pub fn hero() -> ObjectDef {
    ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0)).radius(0.3_f32).height(1.8_f32))
}

/// Adds `object` with the puppet's model and this animation.
pub fn add_puppet(scene: &mut SceneDef, object: ObjectDef, animation: AnimationDef) {
    let model = scene.add_model(ModelDef::default().rig(Arc::new(puppet())).vertices(24));
    scene.add(object.model(model).animation(animation));
}

/// A sim of one object called "puppet".
pub fn animated(animation: AnimationDef) -> (Sim, ObjectId) {
    let mut scene = SceneDef::default();
    add_puppet(&mut scene, ObjectDef::named("puppet"), animation);
    started(scene, "puppet")
}

/// A sim of the scene, and its object of this name.
pub fn started(scene: SceneDef, name: &str) -> (Sim, ObjectId) {
    let sim = start(scene);
    let id = sim.world().find(name).unwrap();
    (sim, id)
}

pub fn refusal(scene: SceneDef) -> String {
    Content::bake(scene).unwrap_err().to_string()
}

pub fn position(sim: &Sim, id: ObjectId) -> Vec3 {
    sim.world().transform(id).unwrap().position
}

/// A clip's share of its layer; 0 if it has none.
pub fn weight(sim: &Sim, id: ObjectId, clip: &str) -> f32 {
    sim.world().clip(id, clip).unwrap().map_or(0.0, |sample| sample.weight)
}

/// Asserts that the next `ticks` are the same after a restore, and in a sim loaded in another storage order.
pub fn assert_repeatable(sim: &mut Sim, frame: &InputFrame, ticks: u64) {
    let (saved, mut loaded) = (sim.save(), sim.fork());
    loaded.load_shuffled(&sim.dump().unwrap(), 7).unwrap();
    let outcome = |sim: &mut Sim| (run_with(sim, frame, ticks), sim.checksum(), sim.snapshot().cameras);
    let straight = outcome(sim);
    sim.restore(&saved).unwrap();
    assert_eq!(outcome(sim), straight);
    assert_eq!(outcome(&mut loaded), straight);
}
