//! Rigid bodies.
//!
//! A tick wakes what was disturbed ([`sleep`]), lists the [`awake`] bodies with their [`parts`] and [`joints`], and
//! finds the [`pairs`] that may touch. The dynamics kernel steps those, the results are written back ([`write_back`]),
//! and still islands go to sleep.
//!
//! All that outlives a tick is in the [`Body`] component and two resources, which are a few flat lists in id order.
//! Everything is worked through in that order, so storage order and threads never show.

mod awake;
mod coupling;
mod exclusions;
mod forces;
mod inspect;
mod joints;
mod obstacles;
mod pairs;
mod parts;
mod sleep;
mod sleeping_set;
mod stages;
mod ties;
mod write_back;

use serde::{Deserialize, Serialize};

pub(crate) use self::coupling::{Inertial, bear, relieve};
pub(crate) use self::forces::{effective_mass, lean, push, stir};
pub use self::joints::Joint;
pub(crate) use self::joints::{
    check_joint, number_joints_after, outline_joints, reframe, remoor, set_supple,
};
use self::sleep::Bodies;
pub(crate) use self::sleeping_set::SleepingSet;
pub(crate) use self::stages::step;
pub(crate) use self::ties::{Tie, next_ties};
use crate::math::Vec3;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::scene::{Axes, BodyDef};
use crate::world::broad::Role;
use crate::{Content, Rules, Shape, Velocity};

/// The lightest and the heaviest body, in kilograms. Beyond them, squares of impulses leave the range of `f32`.
const MASSES: std::ops::RangeInclusive<f32> = 1e-6..=1e12;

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
    /// Kilograms, spread evenly through its shape and the solid shapes that are attached to it.
    pub mass: f32,
    /// Where the mass is centred, in the object's own space. With none, that is the middle of its shape.
    pub center_of_mass: Option<Vec3>,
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
    /// For how many ticks it has stayed near one pose, and how far it has moved and turned from that.
    lingered: u16,
    drift: [Vec3; 2],
    /// In how many parts its substeps are cut at least, and for how many more ticks.
    refinement: u8,
    refined_for: u16,
    /// How many solids were attached to it at its last step.
    attached: u16,
    /// Whether a `crush` has been reported, and has not ended.
    crushed: bool,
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
            center_of_mass: def.center_of_mass,
            damping: def.damping,
            rolling_resistance: def.rolling_resistance,
            gravity: def.gravity,
            sleep: def.sleep,
            lock_position: def.lock_position,
            lock_rotation: def.lock_rotation,
            asleep: false,
            still: 0,
            lingered: 0,
            drift: [Vec3::ZERO; 2],
            refinement: 1,
            refined_for: 0,
            attached: 0,
            crushed: false,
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
        self.center_of_mass.map_or(Ok(()), |center| check::position("center_of_mass", center))?;
        check::within("damping", self.damping, 0.0..=1e6)?;
        check::within("rolling_resistance", self.rolling_resistance, 0.0..=1.0)
    }

    /// Makes it awake, and starts its wait for sleep again.
    fn rouse(&mut self) {
        (self.asleep, self.still, self.lingered, self.drift) = (false, 0, 0, [Vec3::ZERO; 2]);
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
    rules.built_in_resource::<Bodies>("bodies", |bodies, _| bodies.check()).patched(wake_all);
    rules.hooks.motion::<Body>(Role::Body);
    rules.hooks.disturbed.push(sleep::disturb);
    joints::register(rules);
}

/// In an edited scene no contact is known any more, and what a sleeper lay on may be gone.
fn wake_all(world: &mut crate::World, _: &crate::world::patch::Patch<'_>) -> crate::Result {
    world.ecs.query_mut::<&mut Body>().into_iter().for_each(Body::rouse);
    Ok(())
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
            let advice =
                "use `hull` in place of `mesh`, or `decompose` if it is concave, or make it `kinematic`";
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
