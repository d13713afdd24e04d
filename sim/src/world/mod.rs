//! The world: the state, and what a game's systems may do with it.
//!
//! It knows no built-in system. Their components and resources are entries of the registry (`rules`), as a game's are;
//! their buffers are kept by type in [`Scratch`]; and where the world must tell or ask one something, it calls a function
//! that the system left in `hooks`. Methods such as `apply_impulse` and `animator` are in their systems' folders.

pub(crate) mod broad;
mod components;
mod each;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod hierarchy;
mod hooks;
pub(crate) mod ignoring;
pub(crate) mod input;
pub(crate) mod level;
pub(crate) mod names;
mod objects;
pub(crate) mod patch;
pub(crate) mod players;
pub(crate) mod query;
pub(crate) mod rules;
mod spawn;
pub(crate) mod state;
pub(crate) mod touches;
pub(crate) mod writes;

use std::sync::{Arc, Mutex};

pub use self::each::{ObjectIds, Query};
use self::touches::Touches;
use self::writes::Writes;
use crate::base::timers::Timers;
use crate::base::type_map::TypeMap;
use crate::math::Vec3;
use crate::scene::SoundId;
use crate::scene::check::Invalid;
use crate::scene::view::{Scenery, SoundCue};
use crate::world::broad::BroadPhase;
use crate::world::event::{Events, Payload};
use crate::world::players::Received;
use crate::world::rules::Bound;
use crate::world::rules::registry::position;
use crate::world::state::Tables;
use crate::world::state::ids::Directory;
use crate::world::state::resources::Resources;
use crate::{Content, Data, Detail, Error, Event, EventKind, Layers, ObjectId, Result, Rng, Rules, Threads};

/// The state of a sim, as its game sees it.
///
/// Objects are named by [`ObjectId`], and every list of them comes in id order. What a system writes is
/// checked when it returns: a NaN fails the step with the tick, system, object and field.
///
/// ```
/// use tickwork_sim::math::Vec3;
/// use tickwork_sim::{EventKind, Result, World};
///
/// /// A system: whatever a projectile hits turns to rubble.
/// fn shatter(world: &mut World) -> Result {
///     world.each_event(|world, event| match (event.kind, event.other) {
///         (EventKind::Hit, Some(target)) if world.exists(target) => {
///             world.spawn("rubble", world.transform(target)?.position + Vec3::Y)?;
///             world.despawn(target)
///         }
///         _ => Ok(()),
///     })
/// }
/// ```
pub struct World {
    // What never changes during a level.
    pub(crate) content: Arc<Content>,
    pub(crate) rules: Arc<Rules>,
    pub(crate) bound: Arc<Bound>,

    // The state.
    pub(crate) tick: u64,
    pub(crate) ecs: hecs::World,
    pub(crate) resources: Resources,

    // What one step takes in and gives out.
    pub(crate) commands: Vec<Received>,
    pub(crate) touches: Touches,
    pub(crate) events: Events,
    pub(crate) writes: Writes,

    // What can be made again from the state.
    pub(crate) directory: Directory,
    pub(crate) tables: Tables,
    pub(crate) broad: BroadPhase,
    pub(crate) scratch: Scratch,
    pub(crate) threads: Threads,
    pub(crate) timers: Timers,
}

/// Buffers that can be thrown away between any two ticks without changing a bit.
#[derive(Default)]
pub(crate) struct Scratch {
    pub builder: hecs::EntityBuilder,
    pub entities: Vec<hecs::Entity>,
    pub ordered: Vec<(ObjectId, hecs::Entity)>,
    /// The static layer, once a game has changed it.
    pub scenery: Mutex<Arc<Scenery>>,
    pub hierarchy: crate::world::hierarchy::Scratch,
    /// Each system's own, by its type.
    pub systems: TypeMap,
}

impl World {
    /// A world with no objects, not even the scene's.
    pub(crate) fn empty(
        content: Arc<Content>,
        rules: Arc<Rules>,
        bound: Arc<Bound>,
        threads: Threads,
    ) -> Self {
        let mut world = Self {
            resources: Resources::initial(&rules),
            content,
            rules,
            bound,
            tick: 0,
            ecs: hecs::World::new(),
            commands: Vec::new(),
            touches: Touches::default(),
            events: Events::default(),
            writes: Writes::default(),
            directory: Directory::default(),
            tables: Tables::default(),
            broad: BroadPhase::default(),
            scratch: Scratch::default(),
            threads,
            timers: Timers::default(),
        };
        world.tables.update(&world.ecs, &world.rules);
        world
    }

    pub(crate) fn discard_scratch(&mut self) {
        self.scratch = Scratch::default();
        self.broad = BroadPhase::default();
    }

    /// The tick of this state. During a step it is the tick that is being made, which its events carry.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The length of a tick, in seconds.
    #[inline]
    pub fn dt(&self) -> f32 {
        self.content.settings().dt()
    }

    /// `seconds` in ticks, rounded to the nearest.
    pub fn ticks(&self, seconds: f32) -> u64 {
        self.content.settings().ticks(seconds)
    }

    /// What never changes during this level.
    pub fn content(&self) -> &Arc<Content> {
        &self.content
    }

    /// The layers of these names in the scene's `[world]`, as one set.
    pub fn layers(&self, names: &[&str]) -> Result<Layers> {
        let add = |set, name: &&str| Ok(set | self.content.settings().layer(name).map_err(Error::refused)?);
        names.iter().try_fold(Layers::NONE, add)
    }

    /// The random generator.
    pub fn rng(&mut self) -> &mut Rng {
        self.resources.get_mut()
    }

    /// One of the game's resources.
    pub fn resource<T: Data>(&self) -> Result<&T> {
        let resource =
            position::<T, _>(&self.rules.resources).and_then(|at| self.resources.0[at].downcast_ref());
        resource.ok_or_else(|| Error::unregistered::<T>("resource"))
    }

    /// One of the game's resources, to change.
    pub fn resource_mut<T: Data>(&mut self) -> Result<&mut T> {
        let at =
            position::<T, _>(&self.rules.resources).ok_or_else(|| Error::unregistered::<T>("resource"))?;
        self.writes.resource(at);
        Ok(self.resources.0[at].downcast_mut().expect("resources are in the order of the registry"))
    }

    /// The scene's `[tuning]` table. It is shared, so the world may be changed while it is held.
    pub fn tuning<T: Data>(&self) -> Result<Arc<T>> {
        let tuning = self.bound.tuning.as_ref().and_then(|tuning| tuning.downcast_ref());
        tuning.cloned().ok_or_else(|| Error::unregistered::<T>("tuning"))
    }

    /// This tick's events so far, in the order in which they happened.
    pub fn events(&self) -> &[Event] {
        self.events.as_slice()
    }

    /// Calls `react` for each of this tick's events so far. Events that it causes are not visited.
    pub fn each_event(&mut self, mut react: impl FnMut(&mut Self, &Event) -> Result) -> Result {
        (0..self.events().len()).try_for_each(|at| {
            let event = self.events()[at].clone();
            react(self, &event)
        })
    }

    /// Sends one of the game's events, about up to two objects. Later systems and the host see it.
    pub fn emit<T: Data>(
        &mut self,
        object: impl Into<Option<ObjectId>>,
        other: impl Into<Option<ObjectId>>,
        payload: T,
    ) -> Result {
        let at = position::<T, _>(&self.rules.events).ok_or_else(|| Error::unregistered::<T>("event"))?;
        let name = self.rules.events[at].name;
        crate::scene::check::finite(&payload).map_err(|invalid| invalid.into_error(None, name))?;
        let payload = Payload::new(&payload).map_err(|why| Invalid::new("", why).into_error(None, name))?;
        self.events.push(EventKind::Game(name), object, other).with(Detail::Game(payload));
        Ok(())
    }

    /// The fields of one of the game's events, for traces and inspectors.
    pub fn describe_event(&self, event: &Event) -> Option<crate::value::Value> {
        self.rules
            .events
            .iter()
            .find(|entry| entry.name == event.kind.name())
            .and_then(|entry| (entry.ops)(event))
    }

    /// Starts one of the scene's sounds at an object, as a `sound` event. Sounds cannot affect a run, so a name
    /// that the scene lacks is silence, not an error.
    pub fn play_sound(&mut self, name: &str, at: ObjectId) -> Result {
        let (position, velocity) = (self.transform(at)?.position, self.velocity(at)?.linear);
        self.cue(name, Some(at), position, velocity);
        Ok(())
    }

    /// Starts one of the scene's sounds at a point; see [`play_sound`](Self::play_sound).
    pub fn play_sound_at(&mut self, name: &str, position: Vec3) -> Result {
        crate::scene::check::position("position", position)
            .map_err(|invalid| invalid.into_error(None, "sound"))?;
        self.cue(name, None, position, Vec3::ZERO);
        Ok(())
    }

    /// A sound that starts at an object, for an event to carry.
    pub(crate) fn cue_at(&self, id: ObjectId, sound: Option<SoundId>) -> Option<SoundCue> {
        let (sound, position) = (sound?, self.transform(id).ok()?.position);
        Some(SoundCue {
            sound,
            object: Some(id),
            position,
            velocity: self.velocity(id).unwrap_or_default().linear,
        })
    }

    fn cue(&mut self, name: &str, object: Option<ObjectId>, position: Vec3, velocity: Vec3) {
        let cue = self.content.sound(name).map(|sound| SoundCue { sound, object, position, velocity });
        self.events.push(EventKind::Sound, object, None).sound = cue;
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "World(tick {}, {} objects)", self.tick, self.object_count())
    }
}
