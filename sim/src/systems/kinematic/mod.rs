//! Objects that follow a path, or move at a constant rate. Nothing stops them.
//!
//! Each has a clock of its own, and its pose is a function of that clock: nothing is summed tick by tick,
//! so a lift is in the same place on its millionth trip, and pausing, reversing and seeking are all just
//! changes to the clock.

mod drift;
mod own_path;
mod path;

use serde::{Deserialize, Serialize};

use self::drift::Drift;
pub(crate) use self::own_path::{OwnPath, follow_own};
use self::path::Path;
use crate::math::Vec3;
use crate::scene::KinematicDef;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::clock::{self, Clock, LONGEST};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::world::broad::Role;
use crate::world::hierarchy::{self, own_pose, velocity_between};
use crate::{Content, Error, Look, Object, ObjectId, Parent, Result, Rules, Transform, Velocity, World};

/// The clock of an object that follows a path or moves at a constant rate.
///
/// ```
/// use tickwork_sim::{Kinematic, ObjectId, Result, World};
///
/// fn call_back(world: &mut World, lift: ObjectId) -> Result {
///     let path = world.get_mut::<Kinematic>(lift)?;
///     path.paused = false;
///     path.reverse();
///     Ok(())
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kinematic {
    /// Path seconds per second, within ±1,000; negative runs it backward. It starts at 1.
    pub speed: f32,
    /// True: it stands still, and keeps its speed for later.
    pub paused: bool,
    /// In beats.
    time: i64,
    /// For an object with no keys.
    drift: Option<Drift>,
}

impl Kinematic {
    /// Sends it back the way that it came.
    pub fn reverse(&mut self) {
        self.speed = -self.speed;
    }

    fn check(&self) -> Checked {
        clock::check_speed(self.speed).map_err(|message| Invalid::new("speed", message))?;
        clock::check_beats("time", self.time)?;
        self.drift.iter().try_for_each(|drift| drift.check().map_err(|invalid| invalid.under("drift")))
    }

    fn rate(&self) -> f32 {
        if self.paused { 0.0 } else { self.speed }
    }

    /// Takes one step along keys, and says whether it jumped from one end of a loop to the other.
    fn follow(&mut self, path: &Path, pose: &mut Transform, velocity: &mut Velocity, dt: f32) -> bool {
        let (from, stride) = (path.wrap(self.time), clock::stride(self.rate()));
        let (before, jumped) = (path.pose(from, pose), path.jumps(from + stride));
        self.time = path.wrap(from + stride);
        *pose = path.pose(self.time, pose);
        // A jump is no speed: it would fling whatever stands on the object. It keeps the speed that it had.
        if !jumped {
            *velocity =
                velocity_between((before.position, before.rotation), (pose.position, pose.rotation), dt);
        }
        jumped
    }

    /// Moves an object with no keys to `time`.
    fn drift_to(&mut self, time: i64, clock: Clock, pose: &mut Transform, velocity: &mut Velocity) {
        let (from, rate) = (self.time, self.rate());
        self.time = time.clamp(-LONGEST, LONGEST);
        let drift = self.drift.get_or_insert_default();
        drift.catch_up(clock, from, pose, velocity);
        (pose.position, pose.rotation) = drift.pose(clock, self.time);
        *velocity = drift.report(rate);
    }
}

pub(crate) enum Baked {
    Drift(Velocity),
    Keys(Path),
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Kinematic>("kinematic", |it, _| it.check());
    rules.built_in_component::<OwnPath>("tickwork_path", OwnPath::check);
    rules.hooks.motion::<Kinematic>(Role::Kinematic);
}

/// Errors name the whole key, as in `kinematic.speed`.
pub(crate) fn bake(baking: &Baking<'_>, def: &KinematicDef) -> Checked<Baked> {
    let baked = || {
        check::rate("velocity", def.velocity)?;
        check::rate("spin", def.spin)?;
        match (def.keys.is_empty(), def.velocity == Vec3::ZERO && def.spin == Vec3::ZERO) {
            (true, _) => Ok(Baked::Drift(Velocity { linear: def.velocity, spin: def.spin })),
            (false, true) => Path::new(def, Clock::new(baking.scene.settings.tick_rate)).map(Baked::Keys),
            (false, false) => Err(Invalid::new(
                "keys",
                "give either keys, or a velocity and spin; for both, attach one object to another",
            )),
        }
    };
    baked().map_err(|invalid| invalid.under("kinematic"))
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(Kinematic { speed: 1.0, paused: false, time: 0, drift: None });
        assembly.velocity = Some(match self {
            Baked::Drift(velocity) => *velocity,
            Baked::Keys(path) => {
                let pose = own_pose(&mut assembly.transform, assembly.parent.as_mut());
                *pose = path.pose(0, pose);
                Velocity::default()
            }
        });
    }
}

fn path_of<'a>(content: &'a Content, (&origin, own): (&Origin, Option<&'a OwnPath>)) -> Option<&'a Path> {
    if let Some(own) = own {
        return own.path(content);
    }
    if let Baked::Keys(path) = content.blueprint(origin).part()? { Some(path) } else { None }
}

#[derive(Default)]
struct Scratch {
    /// The objects that jumped from one end of a loop to the other on this tick, in id order.
    jumpers: Vec<ObjectId>,
}

type Source<'a> = (&'a Origin, Option<&'a OwnPath>);
type Parts<'a> = (&'a mut Kinematic, Source<'a>, &'a mut Transform, Option<&'a mut Parent>, &'a mut Velocity);

pub(crate) fn step(world: &mut World) {
    let (dt, clock) = (world.dt(), Clock::new(world.content.settings().tick_rate));
    let mut jumpers = std::mem::take(&mut world.scratch.systems.of::<Scratch>().jumpers);
    jumpers.clear();
    for (parts, object, &id) in world.ecs.query_mut::<(Parts<'_>, &Object, &ObjectId)>() {
        let (kinematic, source, transform, parent, velocity) = parts;
        let pose = own_pose(transform, parent);
        match path_of(&world.content, source) {
            _ if !object.is_active() => {}
            Some(path) => jumpers.extend(kinematic.follow(path, pose, velocity, dt).then_some(id)),
            None => {
                kinematic.drift_to(kinematic.time + clock::stride(kinematic.rate()), clock, pose, velocity)
            }
        }
    }
    if !jumpers.is_empty() {
        jumpers.sort_unstable();
        land(world, &jumpers);
    }
    world.scratch.systems.of::<Scratch>().jumpers = jumpers;
    world.update_proxies::<&Kinematic>();
}

/// Whether this tick's [`step`] took it from one end of a loop to the other, and so not by the way its velocity says.
pub(crate) fn has_jumped(world: &World, id: ObjectId) -> bool {
    let Some(scratch) = world.scratch.systems.get::<Scratch>() else { return false };
    hierarchy::lineage(world, id).any(|id| scratch.jumpers.binary_search(&id).is_ok())
}

/// Finishes the jumps of some objects, in id order: what is attached comes along with no speed, and nothing is
/// drawn on the way.
fn land(world: &mut World, jumpers: &[ObjectId]) {
    for &id in jumpers {
        if world.update_proxy(id) {
            world.disturb(id);
        }
    }
    let carried = hierarchy::settle_all_below(world, jumpers);
    for id in jumpers.iter().copied().chain(carried) {
        crate::systems::overlap::jumped(world, id);
        if let Some(look) = world.raw::<&mut Look>(id) {
            look.teleports = look.teleports.wrapping_add(1);
        }
    }
}

impl World {
    /// Seconds along a kinematic object's path. A loop's starts again at 0, and a ping-pong's counts on
    /// through the way back.
    pub fn path_time(&self, id: ObjectId) -> Result<f32> {
        Ok(Clock::new(self.content.settings().tick_rate).seconds(self.get::<Kinematic>(id)?.time) as f32)
    }

    /// The time of a kinematic object's last key; `None` if it has no keys.
    pub fn path_duration(&self, id: ObjectId) -> Result<Option<f32>> {
        self.get::<Kinematic>(id)?;
        let clock = Clock::new(self.content.settings().tick_rate);
        let (origin, own) = (self.get::<Origin>(id)?, self.peek(id, OwnPath::clone));
        Ok(path_of(&self.content, (&origin, own.as_ref())).map(|path| clock.seconds(path.length()) as f32))
    }

    /// Puts a kinematic object where it is at `seconds`, at once. It is a teleport: it carries only what is
    /// attached to it.
    pub fn set_path_time(&mut self, id: ObjectId, seconds: f32) -> Result {
        self.get::<Kinematic>(id)?
            .check()
            .map_err(|invalid| invalid.into_error(Some(self.label(id)), "kinematic"))?;
        clock::check_seconds(seconds)
            .map_err(|cause| Error::refused(format!("{}: {cause}", self.label(id))))?;
        let entity = self.entity_mut(id)?;
        let clock = Clock::new(self.content.settings().tick_rate);
        if let Ok((kinematic, source, transform, parent, velocity)) =
            self.ecs.query_one_mut::<Parts<'_>>(entity)
        {
            let pose = own_pose(transform, parent);
            match path_of(&self.content, source) {
                Some(path) => {
                    kinematic.time = path.wrap(clock.beats(seconds));
                    *pose = path.pose(kinematic.time, pose);
                }
                None => kinematic.drift_to(clock.beats(seconds), clock, pose, velocity),
            }
            let far = Vec3::splat(crate::limits::COORDINATE);
            pose.position = pose.position.clamp(-far, far);
        }
        land(self, &[id]);
        Ok(())
    }
}
