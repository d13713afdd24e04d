//! A small, complete shooter, written on Tickwork's public API alone.
//!
//! Sixteen bots and any players who join fight in a desert fort, through a warm-up, a match and a scoreboard, round
//! after round. A kill is a point, and carrying the core from the vault to the keep is three. `tickwork demo` plays it
//! headless, a bare `tickwork view` joins it, and a bare `tickwork serve` hosts it.

mod bots;
mod buggy;
mod cores;
mod fighters;
mod hands;
mod hud;
mod pickups;
mod rounds;
mod weapons;

use tickwork::content::Resources;
use tickwork::prelude::*;

// For the tests: the sample's state is free to change.
#[doc(hidden)]
pub use self::rounds::{Contestant, Match, Phase, Seat};

/// The game.
#[derive(Clone, Copy, Debug)]
pub struct Arena;

/// The scene among [`files`] that a match starts from.
pub const SCENE: &str = "arena.toml";
/// The input script among [`files`] for a match of bots alone.
pub const DEMO: &str = "demo.inputs.toml";

/// The numbers of `rules.toml`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tuning {
    bots: u8,
    warm_up_seconds: f32,
    match_seconds: f32,
    scoreboard_seconds: f32,
    respawn_seconds: f32,
    /// The score that ends a match early.
    kills_to_win: i32,
    bullet_damage: i32,
    shot_seconds: f32,
    grenade_seconds: f32,
    blast_damage: i32,
    blast_radius: f32,
    /// Newton-seconds on a crate at the blast's centre.
    blast_impulse: f32,
}

impl Game for Arena {
    fn register(&self, rules: &mut Rules) {
        rules.name("arena");
        rules.version(2);
        rules.tuning::<Tuning>();
        rounds::register(rules);
        fighters::register(rules);
        bots::register(rules);
        rules.before_physics(hands::act);
        buggy::register(rules);
        cores::register(rules);
        weapons::register(rules);
        pickups::register(rules);
        rules.hud(hud::show);
    }
}

/// The scenes, models and sounds, which are built into the program.
pub fn files() -> Resources {
    let mut files = Resources::new();
    macro_rules! embed {
        ($folder:literal: $($name:literal),*) => {
            $(files.add_file(concat!($folder, $name), include_bytes!(concat!("../assets/", $folder, $name)));)*
        };
    }
    embed!("": "arena.toml", "rules.toml", "demo.inputs.toml");
    embed!("models/": "robot.gltf", "yard.obj", "paints.mtl", "buggy.obj", "core.obj", "crate.obj", "door.obj");
    embed!("models/": "medkit.obj", "ammunition.obj", "engine.wav", "hum.wav", "theme.wav");
    embed!("models/": "robot-step.wav", "robot-pickup.wav", "robot-shot.wav", "robot-blast.wav");
    files
}

/// Loads the built-in scene.
///
/// ```
/// let mut sim = tickwork_arena::scene()?.start(&tickwork_arena::Arena)?;
/// sim.step(&Default::default())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scene() -> Result<Scene, tickwork::content::Error> {
    let files = files();
    Scene::load(&files.find(SCENE, None).expect("the scene is built in"), &files)
}
