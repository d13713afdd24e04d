//! A test game with what real games have: players who come and go, a door on a trigger, loot, scores that
//! outlast a level, tuning, a channel and a command. Its scenes are in `heist/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tickwork::prelude::*;

/// The game.
#[derive(Debug)]
pub struct Heist;

/// How many coins of each pickup a player keeps for the next player instead.
pub const SHARE: Channel = Channel::new(0);

/// Each player's coins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores(pub BTreeMap<u8, i32>);

/// A command: the sender gives coins away.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Give {
    /// Who gets them.
    pub to: u8,
    /// How many.
    pub coins: i16,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tuning {
    coins_per_pickup: i32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Trigger {
    opens: ObjectId,
}

#[derive(Clone, Serialize, Deserialize)]
struct Exit {
    to: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Opened;

impl Game for Heist {
    fn register(&self, rules: &mut Rules) {
        rules.name("heist");
        rules.tuning::<Tuning>();
        rules.component::<Trigger>("trigger");
        rules.component::<Exit>("exit");
        rules.carried_resource::<Scores>("scores");
        rules.event::<Opened>("opened");
        rules.channel("share", SHARE, 0..=5);
        rules.command::<Give>("give");
        rules.on_start(shut_doors);
        rules.on_start(|world| world.players().try_for_each(|player| admit(world, player)));
        rules.before_physics(come_and_go);
        rules.before_physics(give);
        rules.after_physics(react);
        rules.invariant("each player has one thief", one_thief_each);
    }
}

/// The folder of its scenes, script and recording.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("heist")
}

/// The first level, with the others beside it.
pub fn start() -> Result<Sim, tickwork::content::Error> {
    Scene::open(folder().join("street.toml"))?.start(&Heist)
}

/// The match that is recorded.
pub fn script(sim: &Sim) -> Result<InputScript, tickwork::content::Error> {
    InputScript::open(folder().join("heist.inputs.toml"), sim.input_names())
}

fn shut_doors(world: &mut World) -> Result {
    world.objects_with::<Trigger>().try_for_each(|plate| {
        let door = world.get::<Trigger>(plate)?.opens;
        world.get_mut::<Kinematic>(door).map(|door| door.paused = true)
    })
}

fn admit(world: &mut World, player: PlayerId) -> Result {
    let lane = world.transform(world.find("entrance")?)?.position + Vec3::X * f32::from(player.0 % 3);
    let thief = world.spawn("thief", lane)?;
    world.get_mut::<Character>(thief)?.control = Control::Player(player);
    world.resource_mut::<Scores>()?.0.entry(player.0).or_default();
    Ok(())
}

fn driver(world: &World, thief: ObjectId) -> Option<PlayerId> {
    world.with(thief, Character::player).ok().flatten()
}

fn come_and_go(world: &mut World) -> Result {
    world.each_event(|world, event| {
        let Some(player) = event.player() else { return Ok(()) };
        let thief = world.objects_with::<Character>().find(|&thief| driver(world, thief) == Some(player));
        match (event.kind, thief) {
            (EventKind::Joined, None) => admit(world, player),
            (EventKind::Left, Some(thief)) => world.despawn(thief),
            _ => Ok(()),
        }
    })
}

fn pay(world: &mut World, player: u8, coins: i32) -> Result {
    world.resource_mut::<Scores>().map(|scores| *scores.0.entry(player).or_default() += coins)
}

fn give(world: &mut World) -> Result {
    for (sender, Give { to, coins }) in world.commands::<Give>()? {
        sender.map_or(Ok(()), |sender| pay(world, sender.0, -i32::from(coins)))?;
        pay(world, to, coins.into())?;
    }
    Ok(())
}

fn react(world: &mut World) -> Result {
    let tuning = world.tuning::<Tuning>()?;
    world.each_event(|world, event| {
        let (Some(object), Some(thief)) = (event.object, event.other) else { return Ok(()) };
        let Some(player) = driver(world, thief) else { return Ok(()) };
        if event.kind == EventKind::Pickup {
            let shared = world.input(player).channel(SHARE).clamp(0, tuning.coins_per_pickup);
            pay(world, player.0, tuning.coins_per_pickup - shared)?;
            pay(world, (player.0 + 1) % 3, shared)?;
        } else if let (EventKind::Enter, Ok(exit)) = (event.kind, world.get::<Exit>(object)) {
            world.change_level(&exit.to);
        } else if let (EventKind::Enter, Ok(Trigger { opens })) = (event.kind, world.get(object))
            && std::mem::take(&mut world.get_mut::<Kinematic>(opens)?.paused)
        {
            world.emit(opens, thief, Opened)?;
        }
        Ok(())
    })
}

fn one_thief_each(world: &World) -> Result<(), String> {
    let mut drivers: Vec<_> =
        world.objects_with::<Character>().filter_map(|thief| driver(world, thief)).collect();
    drivers.sort();
    if drivers.iter().copied().eq(world.players()) {
        Ok(())
    } else {
        Err(format!("the thieves belong to {drivers:?}"))
    }
}
