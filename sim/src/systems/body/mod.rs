//! Rigid bodies.
//!
//! A tick wakes what was disturbed ([`sleep`]), lists the awake bodies and what they may touch ([`roster`]),
//! finds their contacts ([`touch`], [`narrow`]), solves them ([`solver`]), writes the bodies back ([`outcome`])
//! and puts still islands to sleep. Only the first, second and fifth of these know of the world.
//!
//! All that outlives a tick is in the [`Body`] component and the [`Bodies`] resource, which is a few flat lists
//! in id order. Everything is worked through in that order, so storage order and threads never show.

mod forces;
mod outcome;
mod party;
mod roster;
mod sleep;
mod touch;

use serde::{Deserialize, Serialize};

pub(crate) use self::forces::{effective_mass, lean, push, stir};
use self::roster::Roster;
pub(crate) use self::sleep::is_asleep;
use self::sleep::{Bodies, Dormitory};
use self::touch::{Found, Setting};
use crate::kernels::dynamics::solver::{Solver, Tuning};
use crate::math::Vec3;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::{Axes, BodyDef};
use crate::world::broad::Role;
use crate::{Content, Rules, Shape, Velocity, World};

/// The lightest and the heaviest body, in kilograms. Beyond them, squares of impulses leave the range of `f32`.
const MASSES: std::ops::RangeInclusive<f32> = 1e-6..=1e12;
/// Below this tick rate, substeps are added so that each is no longer than it would be at this rate.
const FULL_RATE: u32 = 60;
/// How many times a tick's pairs are listed again because they woke an island. Past that, a sleeper stands
/// as an obstacle until the next tick.
const WAKING_ROUNDS: usize = 4;
/// The fewest pairs that are worth handing to another thread.
const PAIRS_PER_JOB: usize = 256;

/// The component of a rigid body. A game may change its fields at any time, which wakes it.
///
/// Its shape is in its [`Collider`](crate::Collider), and its [`Velocity`] is that of its centre of mass.
///
/// ```
/// use tickwork_sim::math::Vec3;
/// use tickwork_sim::scene::{BodyDef, ObjectDef, SceneDef};
/// use tickwork_sim::{Body, Content, Plain, Shape, Sim};
///
/// let mut scene = SceneDef::default();
/// scene.add(ObjectDef::named("crate").shape(Shape::Box { size: Vec3::ONE }).motion(BodyDef::default()));
/// let mut sim = Sim::new(Content::bake(scene)?, &Plain)?;
/// let id = sim.world().find("crate")?;
/// sim.edit(|world| {
///     world.get_mut::<Body>(id)?.mass = 20.0;
///     world.apply_impulse(id, Vec3::X * 40.0)
/// })?;
/// assert_eq!(sim.world().velocity(id)?.linear, Vec3::X * 2.0);
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Body {
    /// Kilograms, spread evenly through the shape.
    pub mass: f32,
    /// Velocity and spin decay as e^(−damping·t).
    pub damping: f32,
    /// The torque against rolling, as a share of load × radius.
    pub rolling_resistance: f32,
    /// Whether it falls.
    pub gravity: bool,
    /// Whether it may sleep once it is still.
    pub sleep: bool,
    /// World axes that it cannot move along.
    pub lock_position: Axes,
    /// World axes that it cannot turn about.
    pub lock_rotation: Axes,
    asleep: bool,
    /// For how many ticks it has been still.
    still: u16,
    /// Gathered for the next step.
    force: Vec3,
    torque: Vec3,
}

impl Default for Body {
    fn default() -> Self {
        Self::new(&BodyDef::default())
    }
}

impl Body {
    fn new(def: &BodyDef) -> Self {
        Self {
            mass: def.mass,
            damping: def.damping,
            rolling_resistance: def.rolling_resistance,
            gravity: def.gravity,
            sleep: def.sleep,
            lock_position: def.lock_position,
            lock_rotation: def.lock_rotation,
            asleep: false,
            still: 0,
            force: Vec3::ZERO,
            torque: Vec3::ZERO,
        }
    }

    /// Whether it lies still and is left out of the simulation until something disturbs it.
    pub fn is_asleep(&self) -> bool {
        self.asleep
    }

    fn check(&self) -> Checked {
        if self.mass <= 0.0 {
            let advice = "for something that nothing can push, use `kinematic`, or leave `body` out";
            return Err(Invalid::new("mass", format!("must be positive, but is {}; {advice}", self.mass)));
        }
        check::within("mass", self.mass, MASSES)?;
        check::within("damping", self.damping, 0.0..=1e6)?;
        check::within("rolling_resistance", self.rolling_resistance, 0.0..=1.0)
    }

    /// The acceleration that gravity gives it.
    #[inline]
    fn fall(&self, content: &Content) -> Vec3 {
        if self.gravity { content.settings().gravity } else { Vec3::ZERO }
    }

    /// By axis, 1 where it may move and 0 where it may not; and the same for turning.
    #[inline]
    fn freedom(&self) -> (Vec3, Vec3) {
        let free = |locks: Axes| Vec3::from([locks.x, locks.y, locks.z].map(|locked| f32::from(!locked)));
        (free(self.lock_position), free(self.lock_rotation))
    }
}

pub(crate) struct Baked {
    body: Body,
    velocity: Velocity,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Body>("body", |body, _| body.check()).physical();
    rules.built_in_resource::<Bodies>("bodies", |bodies, _| bodies.check());
    rules.hooks.motion::<Body>(Role::Body);
    rules.hooks.disturbed.push(sleep::disturb);
}

pub(crate) fn bake(baking: &Baking<'_>, def: &BodyDef) -> Checked<Baked> {
    match baking.def.shape {
        None => {
            let advice = "add a `shape`, or use `mover` with `gravity = true` for something that only falls";
            return Err(Invalid::new(
                "body",
                format!("a body takes its inertia from its shape, and has none; {advice}"),
            ));
        }
        Some(Shape::Mesh(_)) => {
            let advice = "use `hull` in place of `mesh`, or make it `kinematic`";
            return Err(Invalid::new(
                "shape.mesh",
                format!("a triangle mesh has no inside, so it cannot be a body; {advice}"),
            ));
        }
        Some(_) => {}
    }
    let body = Body::new(def);
    body.check().map_err(|invalid| invalid.under("body"))?;
    check::rate("body.velocity", def.velocity)?;
    check::rate("body.spin", def.spin)?;
    Ok(Baked { body, velocity: Velocity { linear: def.velocity, spin: def.spin } })
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.body);
        assembly.velocity = Some(self.velocity);
    }
}

/// Buffers. Nothing in them is read before it is written in the same tick.
#[derive(Default)]
struct Scratch(Option<Box<Buffers>>);

#[derive(Default)]
struct Buffers {
    roster: Roster,
    solver: Solver,
    /// One for each job of the narrow phase; the first ends up with all.
    found: Vec<Found>,
    outcome: outcome::Outcome,
    dormitory: Dormitory,
}

/// Makes room for `each` items a body, so that a tick which is busier than any before need not allocate. Very
/// large scenes are left to grow as they must.
fn reserve<T>(list: &mut Vec<T>, each: usize, bodies: usize) {
    list.reserve((each * bodies.clamp(16, 1024)).saturating_sub(list.len()));
}

pub(crate) fn step(world: &mut World) {
    let mut buffers = world.scratch.systems.of::<Scratch>().0.take().unwrap_or_default();
    let mut state = std::mem::take(world.resources.get_mut::<Bodies>());
    simulate(world, &mut state, &mut buffers);
    *world.resources.get_mut::<Bodies>() = state;
    world.scratch.systems.of::<Scratch>().0 = Some(buffers);
}

fn simulate(world: &mut World, state: &mut Bodies, buffers: &mut Buffers) {
    let Buffers { roster, solver, found, outcome, dormitory } = buffers;
    let settings = world.content.settings();
    let substeps = (settings.substeps * FULL_RATE).div_ceil(settings.tick_rate.min(FULL_RATE));
    let tuning = Tuning::new(settings.dt(), substeps);

    dormitory.wake_disturbed(world, state);
    for round in 1..=WAKING_ROUNDS {
        roster.list(world, &state.disturbed, solver, &tuning);
        if round == WAKING_ROUNDS || !dormitory.wake_touched(world, state, roster) {
            break;
        }
    }
    roster.complete(world, &state.disturbed, solver);
    state.disturbed.clear();
    if roster.members.is_empty() {
        return state.awake.clear();
    }

    let bodies = roster.members.len() + state.sleeping();
    state.make_room(bodies);
    dormitory.make_room(bodies);
    roster.make_room(bodies);

    let setting = Setting::of(&world.content);
    found.iter_mut().for_each(Found::clear);
    found.resize_with(found.len().max(1), Found::default);
    found[0].make_room(bodies);
    world.threads.for_each(&mut roster.pairs, found, PAIRS_PER_JOB, |found, pairs| {
        found.find(pairs, &roster.parties, &state.awake, &setting);
    });
    let Some((found, rest)) = found.split_first_mut() else { return };
    rest.iter().for_each(|more| found.append(more));
    found.follow_turntables(roster, solver, &tuning);

    solver.solve(&mut found.contacts, &mut found.links, &tuning, &world.threads);
    outcome.apply(world, roster, solver, found, &mut state.disturbed);
    std::mem::swap(&mut state.awake, &mut found.contacts);
    dormitory.settle(world, state, roster, found);
    outcome::publish(world, roster);
}
