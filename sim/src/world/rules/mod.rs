//! Where a game says what it adds to the sim.

mod bound;
mod host;
pub(crate) mod packing;
pub(crate) mod registry;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use self::bound::Bound;
use self::packing::Packing;
pub use self::registry::Data;
use self::registry::{Check, ComponentOps, Describer, Entry, Reader, ResourceOps, Typed};
use super::hooks::Hooks;
use crate::base::type_map::TypeMap;
use crate::scene::view::HudItem;
use crate::value::Value;
use crate::{Buttons, Channel, ErrorKind, EventKind, InputNames, Result, World};

/// A game: its types and its systems.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use tickwork_sim::{EventKind, Game, Result, Rules, World};
///
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Health(i32);
///
/// struct Tag;
///
/// impl Game for Tag {
///     fn register(&self, rules: &mut Rules) {
///         rules.name("tag");
///         rules.component::<Health>("health"); // saved, hashed, diffed, and settable in scene files
///         rules.after_physics(take_damage);
///     }
/// }
///
/// fn take_damage(world: &mut World) -> Result {
///     world.each_event(|world, event| {
///         if let (EventKind::Hit, Some(target)) = (event.kind, event.other)
///             && let Ok(health) = world.get_mut::<Health>(target)
///         {
///             health.0 -= 10;
///         }
///         Ok(())
///     })
/// }
/// ```
pub trait Game: Send + Sync {
    /// Registers the game's types and systems. It is called once for each new sim.
    fn register(&self, rules: &mut Rules);
}

/// The game with no rules of its own, which plays plain scenes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plain;

impl Game for Plain {
    fn register(&self, _: &mut Rules) {}
}

/// A function that registers is a game.
impl<F: Fn(&mut Rules) + Send + Sync> Game for F {
    fn register(&self, rules: &mut Rules) {
        self(rules);
    }
}

/// Built-in components, resources, events and buttons that a later release adds start with this, so that they cannot
/// take a name that a game already has.
const RESERVED: &str = "tickwork_";

type Run = dyn Fn(&mut World) -> Result + Send + Sync;
type Holds = dyn Fn(&World) -> Result<(), String> + Send + Sync;
type Show = dyn Fn(&World, &mut Vec<HudItem>) + Send + Sync;

pub(crate) struct System {
    pub name: &'static str,
    pub run: Box<Run>,
}

impl System {
    fn new<F: Fn(&mut World) -> Result + Send + Sync + 'static>(run: F) -> Self {
        Self { name: std::any::type_name::<F>(), run: Box::new(run) }
    }
}

/// A game's registrations. Names go into stored files, so keep them; the order of types does not matter.
/// Systems of one stage run in the order in which they were added, and must keep no state of their own.
pub struct Rules {
    pub(crate) game: &'static str,
    pub(crate) version: u32,
    pub(crate) components: Vec<Entry<dyn ComponentOps>>,
    pub(crate) resources: Vec<Entry<dyn ResourceOps>>,
    pub(crate) events: Vec<Entry<Describer>>,
    pub(crate) commands: Vec<Entry<Reader>>,
    /// By command.
    pub(crate) packings: Vec<Packing>,
    pub(crate) tuning: Option<Entry<Reader>>,
    pub(crate) inputs: InputNames,
    pub(crate) on_start: Vec<System>,
    pub(crate) before_physics: Vec<System>,
    pub(crate) after_physics: Vec<System>,
    pub(crate) invariants: Vec<(&'static str, Box<Holds>)>,
    pub(crate) hud: Vec<Box<Show>>,
    pub(crate) hooks: Hooks,
    /// What a game registers with one system, by a type of that system's.
    pub(crate) extensions: TypeMap,
}

brief_debug!(Rules { game, version });

impl Rules {
    /// The sim's own registrations and then the game's.
    pub(crate) fn new(built_in: fn(&mut Self), game: &dyn Game) -> Result<Self> {
        let mut rules = Self {
            game: "",
            version: 0,
            components: Vec::new(),
            resources: Vec::new(),
            events: Vec::new(),
            commands: Vec::new(),
            packings: Vec::new(),
            tuning: None,
            inputs: InputNames::default(),
            on_start: Vec::new(),
            before_physics: Vec::new(),
            after_physics: Vec::new(),
            invariants: Vec::new(),
            hooks: Hooks::default(),
            extensions: TypeMap::default(),
            hud: Vec::new(),
        };
        built_in(&mut rules);
        let own: Vec<_> = rules.names().collect();
        game.register(&mut rules);
        if let Some(name) = rules.names().find(|name| name.starts_with(RESERVED) && !own.contains(name)) {
            return Err(ErrorKind::Registration(format!(
                "{name:?}: names that start with {RESERVED:?} are kept for the sim"
            ))
            .into());
        }
        rules.clash().map_or(Ok(rules), |clash| Err(ErrorKind::Registration(clash).into()))
    }

    /// The name that the game gave itself; empty if none.
    pub fn game_name(&self) -> &'static str {
        self.game
    }

    /// The number that the game gave its rules.
    pub fn game_version(&self) -> u32 {
        self.version
    }

    /// The names of its buttons, channels and commands.
    pub fn input_names(&self) -> &InputNames {
        &self.inputs
    }

    /// Names the game. A scene's `game` key, stored files and lobbies go by it.
    pub fn name(&mut self, name: &'static str) {
        self.game = name;
    }

    /// Sets the game's rules number. Raise it when the same inputs would give another outcome.
    pub fn version(&mut self, version: u32) {
        self.version = version;
    }

    /// Registers a component: saved, restored, hashed, diffed, inspected and settable in scene files.
    pub fn component<T: Data>(&mut self, name: &'static str) {
        self.built_in_component::<T>(name, |_, _| Ok(())).fixed = false;
    }

    /// Registers a resource: one value for the whole world, which starts each level as its default.
    pub fn resource<T: Data + Default>(&mut self, name: &'static str) {
        self.built_in_resource::<T>(name, |_, _| Ok(()));
    }

    /// Registers a resource that keeps its value across a change of level. Object ids in it mean nothing there.
    pub fn carried_resource<T: Data + Default>(&mut self, name: &'static str) {
        self.built_in_resource::<T>(name, |_, _| Ok(())).carried();
    }

    /// Registers an event, which systems send with [`World::emit`].
    pub fn event<T: Data>(&mut self, name: &'static str) {
        self.events.push(Entry::new::<T>(name, Box::new(|event| Value::of(&event.payload::<T>()?).ok())));
    }

    /// Registers a command, which arrives in input frames and which systems read with [`World::commands`].
    pub fn command<T: Data>(&mut self, name: &'static str) {
        self.commands.push(reader::<T>(name));
        self.packings.push(Packing::of::<T>());
        self.inputs.add_command::<T>(name);
    }

    /// Registers the type of a scene's `[tuning]` table, which systems read with [`World::tuning`]. Give it
    /// `#[serde(default)]` if scenes may leave keys out.
    pub fn tuning<T: Data>(&mut self) {
        self.tuning = Some(reader::<Arc<T>>("tuning"));
    }

    /// Names one of the game's own buttons, made with [`Buttons::game`].
    pub fn button(&mut self, name: &'static str, button: Buttons) {
        self.inputs.buttons.push((name, button));
    }

    /// Names one of the game's own channels, with the values that scripts and the fuzzer may give it.
    pub fn channel(&mut self, name: &'static str, channel: Channel, values: RangeInclusive<i32>) {
        self.inputs.channels.push((name, channel, values));
    }

    /// Adds a system that runs once when a level starts, with the scene's objects in place.
    pub fn on_start(&mut self, system: impl Fn(&mut World) -> Result + Send + Sync + 'static) {
        self.on_start.push(System::new(system));
    }

    /// Adds a system that runs each tick after the input is read and before anything moves.
    pub fn before_physics(&mut self, system: impl Fn(&mut World) -> Result + Send + Sync + 'static) {
        self.before_physics.push(System::new(system));
    }

    /// Adds a system that runs at the end of each tick, and sees its events.
    pub fn after_physics(&mut self, system: impl Fn(&mut World) -> Result + Send + Sync + 'static) {
        self.after_physics.push(System::new(system));
    }

    /// Adds something that must hold after every tick. The fuzzer and tests check it; `step` does not.
    pub fn invariant(
        &mut self,
        name: &'static str,
        holds: impl Fn(&World) -> Result<(), String> + Send + Sync + 'static,
    ) {
        self.invariants.push((name, Box::new(holds)));
    }

    /// Adds a function that fills in each snapshot's HUD.
    pub fn hud(&mut self, show: impl Fn(&World, &mut Vec<HudItem>) + Send + Sync + 'static) {
        self.hud.push(Box::new(show));
    }

    pub(crate) fn built_in_component<T: Data>(
        &mut self,
        name: &'static str,
        check: Check<T>,
    ) -> &mut Entry<dyn ComponentOps> {
        let at = self.components.len();
        self.components.push(Entry { fixed: true, ..Entry::new::<T>(name, Box::new(Typed(check))) });
        &mut self.components[at]
    }

    pub(crate) fn built_in_resource<T: Data + Default>(
        &mut self,
        name: &'static str,
        check: Check<T>,
    ) -> &mut Entry<dyn ResourceOps> {
        let at = self.resources.len();
        self.resources.push(Entry::new::<T>(name, Box::new(Typed(check))));
        &mut self.resources[at]
    }

    /// Whether states of these rules and of `other` have their types in the same places.
    pub(crate) fn same_types(&self, other: &Self) -> bool {
        let types = |rules: &Self| {
            let components = rules.components.iter().map(|entry| entry.type_id);
            components.chain(rules.resources.iter().map(|entry| entry.type_id)).collect::<Vec<_>>()
        };
        std::ptr::eq(self, other) || types(self) == types(other)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        let parts = self.components.iter().map(|it| it.name).chain(self.resources.iter().map(|it| it.name));
        parts.chain(self.events.iter().map(|it| it.name)).chain(self.inputs.buttons.iter().map(|it| it.0))
    }

    /// The first name, type or number that is registered twice.
    fn clash(&self) -> Option<String> {
        fn twice<K: PartialEq>(keys: impl Iterator<Item = (&'static str, K)>) -> Option<String> {
            let keys: Vec<_> = keys.collect();
            keys.iter().enumerate().find_map(|(at, (name, key))| {
                let (earlier, _) =
                    keys[..at].iter().find(|(other, other_key)| other == name || other_key == key)?;
                Some(if earlier == name {
                    format!("the name {name:?} is taken, by the sim or by an earlier registration")
                } else {
                    format!("{earlier:?} and {name:?} register the same type or number")
                })
            })
        }
        fn keys<Ops: ?Sized>(
            entries: &[Entry<Ops>],
            group: u8,
        ) -> impl Iterator<Item = (&'static str, (u8, Option<std::any::TypeId>))> {
            entries.iter().map(move |entry| (entry.name, (group, Some(entry.type_id))))
        }
        let id = ("id", (0, Some(std::any::TypeId::of::<crate::ObjectId>())));
        // Games were free to take the names of the kinds that came after the first release.
        let built_in_events = (1..)
            .zip(EventKind::BUILT_IN)
            .take(EventKind::FIRST_RELEASE)
            .map(|(number, kind)| (kind.name(), (number, None)));
        twice([id].into_iter().chain(keys(&self.components, 0)).chain(keys(&self.resources, 1)))
            .or_else(|| twice(built_in_events.chain(keys(&self.events, 0))))
            .or_else(|| twice(keys(&self.commands, 0)))
            .or_else(|| twice(self.inputs.buttons.iter().copied()))
            .or_else(|| twice(self.inputs.channels.iter().map(|(name, channel, _)| (*name, *channel))))
    }
}

fn reader<T: Data>(name: &'static str) -> Entry<Reader> {
    Entry::new::<T>(name, Box::new(|value, content| Ok(Box::new(content.read::<T>(value)?))))
}
