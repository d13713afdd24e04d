//! The game that the files of `tests/format-1` were recorded with. It is frozen with them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tickwork::prelude::*;

/// The game.
#[derive(Debug)]
pub struct Museum;

const WAVE: Buttons = Buttons::game(0);
const TIP: Channel = Channel::new(1);

/// What visitors have left behind, on any level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// Fees and tips.
    pub takings: i64,
    /// Who signed under each name.
    pub signatures: BTreeMap<String, Option<PlayerId>>,
}

/// A command: the sender signs the ledger. An empty name fails the step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sign {
    /// What they write.
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tuning {
    fee: u16,
}

#[derive(Clone, Serialize, Deserialize)]
struct Doorway {
    to: String,
    guard: ObjectId,
    tolls: Vec<u8>,
    sign: Signpost,
}

#[derive(Clone, Serialize, Deserialize)]
enum Signpost {
    Blank,
    Arrow { degrees: f64 },
}

#[derive(Clone, Serialize, Deserialize)]
struct Paid(u16);

impl Game for Museum {
    fn register(&self, rules: &mut Rules) {
        rules.name("museum");
        rules.version(3);
        rules.tuning::<Tuning>();
        rules.component::<Doorway>("doorway");
        rules.carried_resource::<Ledger>("ledger");
        rules.event::<Paid>("paid");
        rules.command::<Sign>("sign");
        rules.button("wave", WAVE);
        rules.channel("tip", TIP, 0..=9);
        rules.before_physics(act);
        rules.after_physics(react);
    }
}

/// The folder of its scenes and recordings.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../format-1")
}

fn act(world: &mut World) -> Result {
    for (sender, Sign { name }) in world.commands::<Sign>()? {
        if name.is_empty() {
            return Err(Error::game("nobody signed"));
        }
        world.resource_mut::<Ledger>()?.signatures.insert(name, sender);
    }
    if world.pressed(PlayerId(0), WAVE) {
        let tip = world.input(PlayerId(0)).channel(TIP);
        world.resource_mut::<Ledger>()?.takings += i64::from(tip);
        world.shoot("dart", vec3(2.0, 1.0, 0.0), Vec3::X, world.find("visitor")?)?;
        world.get_mut::<Transform>(world.find("ramp")?)?.position.x += 1.0;
    }
    Ok(())
}

fn react(world: &mut World) -> Result {
    let fee = world.tuning::<Tuning>()?.fee;
    world.each_event(|world, event| {
        let Some(object) = event.object else { return Ok(()) };
        if event.kind == EventKind::Pickup {
            world.resource_mut::<Ledger>()?.takings += i64::from(fee);
            world.emit(object, event.other, Paid(fee))?;
        } else if let (EventKind::Enter, Ok(doorway)) = (event.kind, world.get::<Doorway>(object)) {
            world.change_level(&doorway.to);
        }
        Ok(())
    })
}
