//! Spawners: an item is showing, is taken, and after a wait is showing again.
//!
//! A spawner is no collider. While its item shows, it looks for takers in reach ([`takers`]), so one that was
//! already standing there when the item came back takes it like any other.

mod takers;

use serde::{Deserialize, Serialize};

use self::takers::Starts;
use crate::math::{Quat, Vec3};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::clock;
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::{Collectors, Motion, SoundId, SpawnerDef};
use crate::world::error::catching;
use crate::world::hierarchy;
use crate::{
    Detail, EventKind, Kind, Object, ObjectId, Parent, Result, Rules, Sphere, Transform, Velocity, World,
    limits,
};

/// How fast an item turns, in radians a second.
const SPIN: f32 = std::f32::consts::FRAC_PI_4;

type Condition = dyn Fn(&World, Claim) -> bool + Send + Sync;

/// A game's say in who may collect: see [`Rules::may_collect`].
#[derive(Default)]
struct Conditions(Vec<Box<Condition>>);

/// One who is touching an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// Where the item is.
    pub spawner: ObjectId,
    /// The item's prefab.
    pub item: Kind,
    /// Who would take it: a character, unless the spawner is [collected by](SpawnerDef#structfield.collected_by) others too.
    pub character: ObjectId,
}

/// The component of an object that offers an item. While the item is away, the object is not `visible`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spawner {
    /// Ticks from a pickup until the item is back; 0 counts as 1.
    pub respawn_ticks: u64,
    item: Kind,
    /// Ticks until the item is back; 0 while it shows.
    wait: u64,
    /// Whether the pickup hid the object: one that was invisible anyway stays so.
    hidden: bool,
}

impl Spawner {
    /// The prefab that it shows.
    pub fn item(&self) -> Kind {
        self.item
    }

    /// Whether its item is there to be taken.
    pub fn is_showing(&self) -> bool {
        self.wait == 0
    }

    /// Ticks until its item is back; 0 while it shows.
    pub fn ticks_left(&self) -> u64 {
        self.wait
    }

    /// Brings its item back the next time that spawners are updated.
    pub fn restock(&mut self) {
        self.wait = self.wait.min(1);
    }
}

pub(crate) struct Baked {
    start: Spawner,
    collected_by: Collectors,
    /// In the spawner's space.
    reach: Sphere,
    /// Whether `reach` is the item's own, and so grows with the spawner's scale.
    fitted: bool,
    /// False if it has a way of moving of its own.
    spins: bool,
    sound: Option<SoundId>,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Spawner>("spawner", |_, _| Ok(())).shapeless();
}

impl Rules {
    /// Adds a condition on pickups: a medkit only for the hurt, a flag only for the other team. One
    /// that is refused is asked about again on each tick that it stays in reach.
    pub fn may_collect(&mut self, rule: impl Fn(&World, Claim) -> bool + Send + Sync + 'static) {
        self.extensions.of::<Conditions>().0.push(Box::new(rule));
    }
}

/// Errors name the whole key, as in `spawner.item`.
pub(crate) fn bake(baking: &Baking<'_>, def: &SpawnerDef) -> Checked<Baked> {
    let scene = baking.scene;
    let missing = || check::unknown("prefab", &def.item, scene.prefabs.keys().map(String::as_str));
    let item = scene.prefabs.get(&def.item).ok_or_else(|| Invalid::new("spawner.item", missing()))?;
    clock::check_seconds(def.respawn).map_err(|message| Invalid::new("spawner.respawn", message))?;
    check::within("spawner.radius", def.radius, 0.0..=limits::COORDINATE)?;
    check::sound(scene, "spawner.sound", def.sound)?;
    let fitted =
        baking.bounds_of(item).filter(|_| def.radius == 0.0).map(|it| placed(it.sphere, &item.transform));
    let respawn_ticks = scene.settings.ticks(def.respawn);
    Ok(Baked {
        start: Spawner { respawn_ticks, item: Kind::new(&def.item), wait: 0, hidden: false },
        collected_by: def.collected_by,
        reach: fitted.unwrap_or(Sphere { center: Vec3::ZERO, radius: def.radius }),
        fitted: fitted.is_some(),
        spins: baking.def.motion == Motion::Static,
        sound: def.sound,
    })
}

fn placed(sphere: Sphere, by: &Transform) -> Sphere {
    Sphere { center: by.to_world(sphere.center), radius: sphere.radius * by.scale.abs().max_element() }
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.start);
        if self.spins {
            assembly.velocity = Some(Velocity { linear: Vec3::ZERO, spin: Vec3::Y * SPIN });
        }
    }
}

#[derive(Default)]
struct Scratch {
    /// This tick's respawns and pickups: the spawner, and who took its item.
    news: Vec<(ObjectId, Option<ObjectId>)>,
    starts: Starts,
}

/// Notes where takers are, before anything moves.
pub(crate) fn begin(world: &mut World) {
    let mut starts = std::mem::take(&mut world.scratch.systems.of::<Scratch>().starts);
    starts.note(world);
    world.scratch.systems.of::<Scratch>().starts = starts;
}

/// Turns the items. It comes before attached objects are placed, so that a spawner's children keep up.
pub(crate) fn spin(world: &mut World) {
    let (dt, mut last) = (world.dt(), (Vec3::ZERO, Quat::IDENTITY));
    let parts =
        world.ecs.query_mut::<(&Origin, &Object, &mut Transform, Option<&mut Parent>, &mut Velocity)>();
    for (&origin, object, transform, parent, velocity) in parts.with::<&Spawner>() {
        if object.is_active() && world.content.blueprint(origin).part::<Baked>().is_some_and(|it| it.spins) {
            if last.0.to_array().map(f32::to_bits) != velocity.spin.to_array().map(f32::to_bits) {
                last = (velocity.spin, Quat::from_scaled_axis(velocity.spin * dt));
            }
            let pose = hierarchy::own_pose(transform, parent);
            (pose.rotation, velocity.linear) = ((last.1 * pose.rotation).normalize(), Vec3::ZERO);
        }
    }
}

pub(crate) fn step(world: &mut World) -> Result {
    let Scratch { mut news, mut starts } = std::mem::take(world.scratch.systems.of());
    news.clear();
    let mut showing = false;
    for (&id, spawner, object) in world.ecs.query_mut::<(&ObjectId, &mut Spawner, &mut Object)>() {
        if object.is_active() && spawner.wait > 0 {
            spawner.wait -= 1;
            if spawner.wait == 0 {
                object.visible |= std::mem::take(&mut spawner.hidden);
                news.push((id, None));
            }
        }
        showing |= spawner.wait == 0;
    }
    news.sort_unstable();
    if showing {
        starts.land_shots(world);
        catching(|| {
            takers::find(world, &starts, &mut news);
            Ok(())
        })?;
    }
    news.sort_unstable();
    news.iter().for_each(|&(id, taker)| announce(world, id, taker));
    *world.scratch.systems.of() = Scratch { news, starts };
    Ok(())
}

/// Reports a respawn, or carries out a pickup.
fn announce(world: &mut World, id: ObjectId, taker: Option<ObjectId>) {
    let Some((spawner, object, &origin)) = world.raw::<(&mut Spawner, &mut Object, &Origin)>(id) else {
        return;
    };
    let item = Detail::Kind(spawner.item);
    if taker.is_none() {
        world.events.push(EventKind::Respawn, id, None).with(item);
        return;
    }
    (spawner.wait, spawner.hidden) = (spawner.respawn_ticks.max(1), std::mem::take(&mut object.visible));
    let sound = world.content.blueprint(origin).part::<Baked>().and_then(|baked| baked.sound);
    let sound = world.cue_at(id, sound);
    world.events.push(EventKind::Pickup, id, taker).with(item).sound = sound;
}
