//! A running simulation, as its host sees it.

pub(crate) mod accumulator;
mod binding;
mod bytes;
mod commands;
pub(crate) mod fingerprint;
pub(crate) mod history;
pub(crate) mod migrate;

use std::sync::{Arc, OnceLock};

use crate::base::timers::Timers;
use crate::snapshot::Snapshot;
use crate::systems::{camera, overlap};
use crate::world::error::catching;
use crate::world::level::Level;
use crate::world::players;
use crate::world::rules::Bound;
use crate::{
    Checksums, Content, Detail, Error, ErrorKind, Event, EventKind, Fingerprint, Game, InputFrame,
    InputNames, Layout, Levels, RULES_VERSION, Result, Rng, Rules, SavedState, StateDump, Threads, World,
    tick,
};

/// A game being played: input frames go in, and events and snapshots come out.
///
/// The same content and inputs give the same bits on every platform, on any number of threads, and across any
/// save and restore. Nothing is global, so any number of sims can run in one process.
///
/// ```
/// use tickwork_sim::math::vec3;
/// use tickwork_sim::scene::{MoverDef, ObjectDef, SceneDef};
/// use tickwork_sim::{Content, InputFrame, Plain, Sim};
///
/// let mut scene = SceneDef::default();
/// scene.add(ObjectDef::named("puck").motion(MoverDef::default().velocity(vec3(6.0, 0.0, 0.0))));
/// let mut sim = Sim::new(Content::bake(scene)?, &Plain)?;
/// for _ in 0..60 {
///     sim.step(&InputFrame::default())?;
/// }
/// let puck = sim.world().find("puck")?;
/// assert!((sim.world().transform(puck)?.position.x - 6.0).abs() < 1e-4);
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
pub struct Sim {
    world: World,
    levels: Option<Arc<dyn Levels>>,
    layout: Arc<OnceLock<Layout>>,
    /// Why the last step stopped half-way.
    fault: Option<Error>,
    /// Lent to the world for each step, since a load or a new level replaces that.
    timers: Timers,
}

impl Sim {
    /// Starts a scene at tick 0. It fails if the scene's tuning or components don't suit the game.
    pub fn new(content: Arc<Content>, game: &dyn Game) -> Result<Self> {
        Self::starting_at(content, game, 0)
    }

    /// Starts a scene at any tick. Nothing but the number differs from a start at 0.
    pub fn starting_at(content: Arc<Content>, game: &dyn Game, tick: u64) -> Result<Self> {
        Self::begin(empty_world(content, Arc::new(Rules::of(game)?), Threads::default())?, tick)
    }

    /// Goes on from a state that was dumped with this content, as [`load`](Self::load) reads it. The game's
    /// `on_start` does not run.
    pub fn from_dump(content: Arc<Content>, game: &dyn Game, dump: &StateDump) -> Result<Self> {
        let mut world = empty_world(content, Arc::new(Rules::of(game)?), Threads::default())?;
        world.load(dump, None)?;
        world.validate_proxies();
        Ok(Self { world, levels: None, layout: Arc::default(), fault: None, timers: Timers::default() })
    }

    /// A new sim of the same game and scene, starting at the present tick.
    #[doc(hidden)]
    pub fn restarted(&self) -> Result<Self> {
        let sim = Self::begin(self.sibling(), self.tick())?;
        Ok(Self { levels: self.levels.clone(), layout: Arc::clone(&self.layout), ..sim })
    }

    fn begin(world: World, tick: u64) -> Result<Self> {
        let seed = world.content.settings().seed;
        Self::begin_seeded(world, tick, seed)
    }

    fn begin_seeded(mut world: World, tick: u64, seed: u64) -> Result<Self> {
        *world.rng() = Rng::new(seed);
        world.tick = tick;
        start(&mut world)?;
        world.events.begin(tick);
        Ok(Self { world, levels: None, layout: Arc::default(), fault: None, timers: Timers::default() })
    }

    /// Lends the sim threads. Only large jobs are shared out, so a small scene is no slower for it.
    pub fn set_threads(&mut self, threads: Threads) {
        self.world.threads = threads;
    }

    /// Lends it a clock, which gives the time since any fixed moment, to time the stages of its ticks by. No result
    /// depends on it. Each call starts the [`stage_times`](Self::stage_times) afresh, and `None` stops the timing.
    pub fn set_clock(&mut self, clock: Option<fn() -> std::time::Duration>) {
        self.timers = Timers::new(clock);
    }

    /// The time that each stage of the tick has taken since [`set_clock`](Self::set_clock), by its name. The names are
    /// for people, and may change between releases.
    pub fn stage_times(&self) -> &[(&'static str, std::time::Duration)] {
        self.timers.totals()
    }

    /// Says where the levels that the game asks for come from.
    pub fn set_levels(&mut self, levels: Arc<dyn Levels>) {
        self.levels = Some(levels);
    }

    /// What [`set_levels`](Self::set_levels) was given.
    pub fn levels(&self) -> Option<&Arc<dyn Levels>> {
        self.levels.as_ref()
    }

    /// Turns state *t* into state *t* + 1.
    ///
    /// A bad frame, or a level that cannot be loaded, is refused and changes nothing. Any other error leaves half a
    /// tick behind: the sim can still be looked at, and returns the same error until a state is restored or loaded.
    pub fn step(&mut self, input: &InputFrame) -> Result {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let next = self
            .tick()
            .checked_add(1)
            .ok_or_else(|| Error::refused("this is the last tick that can be counted"))?;
        let due = self.world.resources.get::<Level>().due();
        let level =
            due.map(|name| self.prepare_level(name, next)).transpose().map_err(|error| error.at(next))?;
        let content = level.as_ref().map_or(&self.world.content, |world| &world.content);
        let commands = players::admit(input, &self.world.rules, content).map_err(|error| error.at(next))?;

        let changed = level.map(|level| self.world = level).is_some();
        let world = &mut self.world;
        (world.tick, world.commands) = (next, commands);
        world.events.begin(next);
        world.touches.clear();
        let started = if changed { begin_level(world) } else { Ok(()) };
        std::mem::swap(&mut world.timers, &mut self.timers);
        let stepped = started.and_then(|()| tick::step(world, input));
        std::mem::swap(&mut world.timers, &mut self.timers);
        self.conclude(stepped)
    }

    /// Steps many sims once each, side by side on `threads`. One that fails stops no other.
    /// The results are in the order of the sims.
    pub fn step_all<'a>(
        sims: impl IntoIterator<Item = (&'a mut Self, &'a InputFrame)>,
        threads: &Threads,
    ) -> Vec<Result> {
        let mut jobs: Vec<_> = sims.into_iter().map(|(sim, input)| (sim, input, Ok(()))).collect();
        threads.for_each(&mut jobs, &mut Vec::<()>::new(), 1, |(), jobs| {
            jobs.iter_mut().for_each(|(sim, input, result)| *result = sim.step(input));
        });
        jobs.into_iter().map(|(_, _, result)| result).collect()
    }

    /// Changes the world from outside, to set up a test or a tool. No recording or peer learns of it: in a
    /// match, send a command instead. An error fails the sim as one in a system does.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut World) -> Result<R>) -> Result<R> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let result = tick::guarded(&mut self.world, change);
        self.conclude(result)
    }

    fn conclude<R>(&mut self, result: Result<R>) -> Result<R> {
        let world = &mut self.world;
        world.events.number();
        world.tables.update(&world.ecs, &world.rules);
        let result = result.map_err(|error| error.at(world.tick));
        self.fault = result.as_ref().err().cloned();
        result
    }

    /// Why the last step stopped half-way, if it did.
    pub fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    /// The tick of the present state.
    pub fn tick(&self) -> u64 {
        self.world.tick
    }

    /// The present state.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What never changes during this level.
    pub fn content(&self) -> &Arc<Content> {
        &self.world.content
    }

    /// The events of the last step; none after a restore.
    pub fn events(&self) -> &[Event] {
        self.world.events()
    }

    /// The names of the game's buttons, channels and commands.
    pub fn input_names(&self) -> &InputNames {
        &self.world.rules.inputs
    }

    /// Whether [`step`](Self::step) would take this frame. A server checks its clients' commands with it.
    pub fn check_input(&self, input: &InputFrame) -> Result {
        players::admit(input, &self.world.rules, &self.world.content).map(drop)
    }

    /// What a peer must share with this sim.
    pub fn fingerprint(&self) -> Fingerprint {
        let rules = &self.world.rules;
        Fingerprint {
            content: self.content().hash(),
            rules: RULES_VERSION,
            game: rules.game.to_owned(),
            game_rules: rules.version,
        }
    }

    /// The first of the game's invariants that does not hold.
    pub fn check_invariants(&self) -> Result {
        self.world.rules.invariants.iter().try_for_each(|(name, holds)| {
            let broken = |message| Error::from(ErrorKind::Invariant { name, message });
            catching(|| holds(&self.world).map_err(broken)).map_err(|error| error.at(self.tick()))
        })
    }

    /// What renderers draw of this tick.
    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot::empty(Arc::clone(self.content()));
        self.snapshot_into(&mut snapshot);
        snapshot
    }

    /// [`snapshot`](Self::snapshot), in the memory of an older one.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) {
        crate::snapshot::capture(&self.world, snapshot);
    }

    /// Adds collision shapes, bounding volumes, contacts, skeletons and the game's own lines and labels to this tick's snapshot.
    pub fn add_debug_lines(&self, snapshot: &mut Snapshot) {
        crate::snapshot::add_debug_lines(&self.world, snapshot);
    }

    /// A hash of all of the state that rules can read: the same on every platform.
    pub fn checksum(&self) -> u64 {
        self.world.checksum()
    }

    /// The names and fields of the hashed components and resources.
    #[doc(hidden)]
    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(&self.world.rules))
    }

    /// The checksum of each part of `layout`: this sim's own, or an older build's, whose components and fields
    /// alone are then hashed.
    #[doc(hidden)]
    pub fn checksums(&self, layout: &Layout, out: &mut Checksums) {
        self.world.checksums(self.layout(), layout, out);
    }

    /// A copy of the state.
    pub fn save(&self) -> SavedState {
        let mut saved = self.world.save();
        saved.fault.clone_from(&self.fault);
        saved
    }

    /// [`save`](Self::save), in the memory of an older one.
    pub fn save_into(&self, saved: &mut SavedState) {
        self.world.save_into(saved);
        saved.fault.clone_from(&self.fault);
    }

    /// Goes back, or forward, to a state that any sim of this game saved.
    pub fn restore(&mut self, saved: &SavedState) -> Result {
        self.world.restore(saved)?;
        self.world.validate_proxies();
        self.fault.clone_from(&saved.fault);
        Ok(())
    }

    /// A sim of its own in the same state, for looking ahead.
    #[must_use]
    pub fn fork(&self) -> Self {
        let mut fork = Self {
            timers: Timers::default(),
            world: self.sibling(),
            levels: self.levels.clone(),
            layout: Arc::clone(&self.layout),
            fault: None,
        };
        fork.restore(&self.save()).expect("a fork has the same rules");
        fork
    }

    /// The state as named values. It fails only if one of the game's types cannot be serialized.
    pub fn dump(&self) -> Result<StateDump> {
        self.world.dump()
    }

    /// The bytes of [`dump`](Self::dump), less which scene it is of, in a small part of the memory.
    #[doc(hidden)]
    pub fn dump_bytes(&self) -> Result<Vec<u8>> {
        self.world.dump_bytes()
    }

    /// Takes on a state that was dumped with this content, and refuses one of any other. A field, component or resource that the dump lacks takes
    /// its default, and one that the game no longer has is dropped. An error changes nothing.
    pub fn load(&mut self, dump: &StateDump) -> Result {
        self.adopt(self.sibling(), dump, None)
    }

    /// [`load`](Self::load), for a state that was dumped with other content, such as a later level.
    pub fn load_with(&mut self, content: Arc<Content>, dump: &StateDump) -> Result {
        if Arc::ptr_eq(&content, self.content()) {
            return self.load(dump);
        }
        self.adopt(
            empty_world(content, Arc::clone(&self.world.rules), self.world.threads.clone())?,
            dump,
            None,
        )
    }

    /// [`load_with`](Self::load_with), for another state of the present tick, whose events therefore stay.
    #[doc(hidden)]
    pub fn correct(&mut self, content: Arc<Content>, dump: &StateDump) -> Result {
        let events = std::mem::take(&mut self.world.events);
        let loaded = self.load_with(content, dump);
        self.world.events = events;
        loaded
    }

    /// [`load`](Self::load), with the objects stored in an order that `seed` shuffles. Nothing may depend on it,
    /// so a test can step this sim beside one that was not loaded, and compare their checksums.
    pub fn load_shuffled(&mut self, dump: &StateDump, seed: u64) -> Result {
        self.adopt(self.sibling(), dump, Some(seed))
    }

    fn adopt(&mut self, mut world: World, dump: &StateDump, shuffle: Option<u64>) -> Result {
        world.load(dump, shuffle)?;
        world.validate_proxies();
        (self.world, self.fault) = (world, None);
        Ok(())
    }

    /// An empty world of the same level.
    fn sibling(&self) -> World {
        let World { content, rules, bound, threads, .. } = &self.world;
        World::empty(Arc::clone(content), Arc::clone(rules), Arc::clone(bound), threads.clone())
    }

    pub(crate) fn load_level(&self, name: &str, begins: Option<u64>) -> Result<Arc<Content>> {
        let missing = || "this sim was given no levels: call `Sim::set_levels`".to_owned();
        let content = self.levels.as_ref().ok_or_else(missing).and_then(|levels| match begins {
            Some(tick) => levels.load_at(name, tick),
            None => levels.load(name),
        });
        content.map_err(|cause| ErrorKind::Level { name: name.to_owned(), cause }.into())
    }

    /// The next level's world, with what is carried over and no objects yet.
    fn prepare_level(&self, name: &str, tick: u64) -> Result<World> {
        let refuse = |cause: String| Error::from(ErrorKind::Level { name: name.to_owned(), cause });
        let content = self.load_level(name, Some(tick))?;
        let (rate, now) = (content.settings().tick_rate, self.content().settings().tick_rate);
        if rate != now {
            return Err(refuse(format!("its tick rate is {rate}, and the match runs at {now}")));
        }
        let world = empty_world(content, Arc::clone(&self.world.rules), self.world.threads.clone());
        let mut world = world.map_err(|error| refuse(error.to_string()))?;
        carry_resources(&self.world, &mut world);
        world.resources.get_mut::<Level>().current = Some(name.to_owned());
        Ok(world)
    }
}

impl Rules {
    /// What a game registers, after the sim's own, without starting a sim. It fails if two registrations clash.
    pub fn of(game: &dyn Game) -> Result<Self> {
        Self::new(tick::register, game)
    }
}

fn empty_world(content: Arc<Content>, rules: Arc<Rules>, threads: Threads) -> Result<World> {
    let bound = Arc::new(Bound::new(&rules, &content)?);
    Ok(World::empty(content, rules, bound, threads))
}

/// Copies the resources that outlast a level.
fn carry_resources(from: &World, to: &mut World) {
    let resources = from.resources.0.iter().zip(&mut to.resources.0);
    for (entry, (from, to)) in from.rules.resources.iter().zip(resources).filter(|(entry, _)| entry.carried) {
        entry.ops.copy(from, to);
    }
}

/// Puts a level's objects in place, and runs the game's `on_start`.
fn start(world: &mut World) -> Result {
    // No system need ever write a resource, so its default is checked here.
    for (entry, resource) in world.rules.resources.iter().zip(&world.resources.0) {
        entry.ops.check(resource, &world.content).map_err(|invalid| invalid.into_error(None, entry.name))?;
    }
    world.populate();
    world.reserve_pools();
    let started = tick::run(world, &Arc::clone(&world.rules).on_start);
    world.tables.update(&world.ecs, &world.rules);
    started?;
    overlap::end_inactive(world);
    camera::start(world);
    crate::systems::sound::step(world);
    Ok(())
}

fn begin_level(world: &mut World) -> Result {
    let name = Arc::from(world.level().unwrap_or_default());
    world.events.push(EventKind::Level, None, None).with(Detail::Name(name));
    start(world)
}

impl std::fmt::Debug for Sim {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sim").field(&self.world).finish()
    }
}
