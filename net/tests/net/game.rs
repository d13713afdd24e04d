//! A small game with players who come and go, commands, and two levels.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::scene::{BodyDef, CharacterDef, ObjectDef, SceneDef};
use tickwork_sim::{
    Buttons, Channel, Command, Content, Error, Game, PlayerId, PlayerInput, Rng, Rules, Shape, Sim,
};

pub const GEAR: Channel = Channel::new(0);
/// Pressing it asks for the other level.
pub const TRAVEL: Buttons = Buttons::game(0);
/// Holding it for three ticks makes the game fail.
pub const OVERHEAT: Buttons = Buttons::game(1);

#[derive(Clone, Serialize, Deserialize)]
struct Note {
    number: u32,
    text: String,
}

pub fn note(number: u32, length: usize) -> Command {
    Command::of("note", &Note { number, text: "n".repeat(length) }).unwrap()
}

/// The sender and number of every note, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Notes(pub Vec<(Option<u8>, u32)>);

pub fn notes_of(sim: &Sim, sender: Option<u8>) -> Vec<u32> {
    let notes = sim.world().resource::<Notes>().unwrap().0.clone();
    notes.into_iter().filter(|note| note.0 == sender).map(|note| note.1).collect()
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub shots: u32,
    heat: u32,
    /// Bytes that do not compress, to make a state large.
    pub ballast: Vec<u32>,
}

pub fn rules(rules: &mut Rules) {
    rules.name("yard");
    rules.command::<Note>("note");
    rules.channel("gear", GEAR, 1..=5);
    rules.carried_resource::<Notes>("notes");
    rules.carried_resource::<Tally>("tally");
    rules.before_physics(|world| {
        for (sender, note) in world.commands::<Note>()? {
            world.resource_mut::<Notes>()?.0.push((sender.map(|it| it.0), note.number));
        }
        let hot = world.players().any(|player| world.input(player).buttons.contains(OVERHEAT));
        let shots = world.players().filter(|&player| world.pressed(player, Buttons::FIRE)).count();
        if world.players().any(|player| world.pressed(player, TRAVEL)) {
            world.change_level(if world.level() == Some("roof") { "yard" } else { "roof" });
        }
        let tally = world.resource_mut::<Tally>()?;
        (tally.shots, tally.heat) = (tally.shots + shots as u32, if hot { tally.heat + 1 } else { 0 });
        if tally.heat < 3 { Ok(()) } else { Err(Error::game("overheated")) }
    });
}

pub fn level(name: &str, tick_rate: u32) -> Arc<Content> {
    let mut scene = SceneDef::default();
    scene.settings.tick_rate = tick_rate;
    let spacing = if name == "roof" { 2.0 } else { 1.2 };
    scene.add(ObjectDef::default().at(Vec3::NEG_Y).shape(Shape::Box { size: vec3(400.0, 2.0, 400.0) }));
    let ball = ObjectDef::named("ball").at(vec3(0.5, 1.0, -2.0)).shape(Shape::Sphere { radius: 0.5 });
    scene.add(ball.motion(BodyDef::default()));
    for player in 0..4 {
        let hero = ObjectDef::named(format!("hero{player}")).at(Vec3::X * spacing * f32::from(player));
        scene.add(hero.motion(CharacterDef::player(PlayerId(player))));
    }
    Content::bake(scene).unwrap()
}

pub fn start_with(game: &dyn Game, tick_rate: u32, tick: u64) -> Sim {
    let [yard, roof] = ["yard", "roof"].map(|name| level(name, tick_rate));
    let mut sim = Sim::starting_at(Arc::clone(&yard), game, tick).unwrap();
    sim.set_levels(Arc::new(move |name: &str| Ok(Arc::clone(if name == "roof" { &roof } else { &yard }))));
    sim
}

pub fn start() -> Sim {
    start_with(&rules, 60, 0)
}

/// Input that changes every few ticks, so that guesses are often wrong.
pub fn restless(seed: u64, tick: u64) -> PlayerInput {
    let mut rng = Rng::new(seed.wrapping_mul(1 << 20) ^ (tick / 9));
    let input = PlayerInput::idle().moving(rng.range(-1.0..1.0), rng.range(-1.0..1.0));
    let input = if rng.chance(0.5) {
        input.with_yaw(rng.range(0.0..7.0)).with_pitch(rng.range(-2.0..2.0))
    } else {
        input
    };
    input.holding(Buttons(rng.below(16) & rng.below(16))).with_channel(GEAR, rng.below(6) as i32)
}
