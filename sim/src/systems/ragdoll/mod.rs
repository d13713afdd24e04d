//! Ragdolls.
//!
//! A [`plan`] is fitted while baking, and until it is turned on that is all there is of a ragdoll. Then each of its limbs
//! is an ordinary object with a body, held by ordinary joints ([`start`]). A tick has three parts here. [`begin`] sees to
//! what a game did to the owner, and makes and unmakes limbs. [`drive`] aims the joints before the bodies move. [`pose`]
//! then reads the bodies into the owner's posture, which is all that attachments and renderers know of it.

mod api;
mod drive;
mod plan;
mod pose;
mod readings;
mod start;
mod stop;
mod upkeep;

use serde::{Deserialize, Serialize};

pub use self::api::{Bone, Limb, RagdollMode, RagdollState};
pub(crate) use self::drive::aim_joints;
use self::plan::Plan;
pub(crate) use self::plan::{Plans, bake};
pub(crate) use self::pose::read_bodies;
pub(crate) use self::upkeep::begin;
use crate::kernels::rig::frame::JointFrame;
use crate::kernels::rig::ragdoll::MOST_LIMBS;
use crate::math::{Quat, Vec3};
use crate::scene::JointId;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::{Assembly, Part};
use crate::scene::ragdoll::{LimbOf, Limp};
use crate::{ObjectId, Rules, Transform, World};

/// A [`RagdollMode`], checked against a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Mode {
    strength: f32,
    /// The limb from which on it is physical; `None` for the whole.
    under: Option<u8>,
    /// Until it stops by itself.
    ticks_left: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LimbState {
    object: ObjectId,
    /// To its parent: the one with the limits, and the spring that pulls it to the animation.
    joint: Option<JointId>,
    motor: Option<JointId>,
    /// Where those are, in the parent's space.
    anchor: Vec3,
    /// How far the limits are turned from their place, to let in a pose that is outside them.
    slack: Quat,
    /// A mask of the earlier limbs that it started inside, and passes through until it is clear of them.
    tangled: u32,
    /// The solid that it started beyond, and is being drawn back through.
    snag: Option<ObjectId>,
}

/// A joint of the model, in the unscaled space of the limb that carries it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Pin {
    joint: u32,
    position: Vec3,
    rotation: Quat,
}

/// The component of an object whose ragdoll is on.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Ragdoll {
    mode: Mode,
    /// Ticks since it started.
    age: u32,
    /// By place in the plan. Under one joint, the limb that those hang from is an object with no body, and the rest are missing.
    /// It is empty in one that is on from the start, until the first step.
    limbs: Vec<Option<LimbState>>,
    /// In the order of their joints.
    pins: Vec<Pin>,
    /// Metres to a unit of the model; negative in a mirror.
    scale: f32,
    /// From 0 to 1: how closely the joints that are no bodies follow the animation. At 0 they are frozen.
    liveness: f32,
    /// From the pelvis to where the owner started.
    lead: Vec3,
    /// The owner as this system last saw it, to tell what a game has done since.
    placed: Transform,
    velocity: Vec3,
    disabled: bool,
}

reusing_clone!(Ragdoll { mode, age, limbs, pins, scale, liveness, lead, placed, velocity, disabled });

impl Ragdoll {
    fn check(&self) -> Checked {
        if self.limbs.len() > MOST_LIMBS {
            return Err(Invalid::new("limbs", format!("are more than the limit of {MOST_LIMBS}")));
        }
        check::within("mode.strength", self.mode.strength, 0.0..=1.0)?;
        check::within("liveness", self.liveness, 0.0..=1.0)?;
        check::transform(&self.placed).map_err(|invalid| invalid.under("placed"))?;
        check::rate("velocity", self.velocity)?;
        self.limbs.iter().flatten().try_for_each(|limb| check::rotation("limbs.slack", limb.slack))?;
        self.pins.iter().try_for_each(|pin| check::rotation("pins.rotation", pin.rotation))
    }

    fn limb(&self, at: usize) -> Option<&LimbState> {
        self.limbs.get(at)?.as_ref()
    }

    /// The limbs that there are, each with its place in the plan.
    fn each_limb(&self) -> impl Iterator<Item = (usize, &LimbState)> + Clone {
        self.limbs.iter().enumerate().filter_map(|(at, limb)| Some((at, limb.as_ref()?)))
    }

    /// Whether any limits are still out of their place.
    fn is_easing(&self) -> bool {
        self.each_limb().any(|(_, limb)| limb.slack != Quat::IDENTITY)
    }

    /// Whether the whole of it is physical.
    fn is_whole(&self) -> bool {
        !self.limbs.is_empty() && self.mode.under.is_none()
    }
}

/// An object that has a ragdoll.
#[derive(Clone, Copy)]
struct Owner<'a> {
    id: ObjectId,
    origin: Origin,
    plan: &'a Plan,
}

pub(crate) struct Baked {
    plan: std::sync::Arc<Plan>,
    /// How it starts, if it is on from the start.
    start: Option<Mode>,
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.velocity.get_or_insert_default();
        if let Some(mode) = self.start {
            assembly.builder.add(Ragdoll { mode, ..Ragdoll::default() });
        }
    }
}

#[derive(Default)]
struct Scratch {
    frames: Vec<JointFrame>,
    ids: Vec<ObjectId>,
    readings: readings::Readings,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Ragdoll>("tickwork_ragdoll", |it, _| it.check());
    rules.built_in_component::<LimbOf>("tickwork_limb", |_, _| Ok(()));
    rules.built_in_component::<Limp>("tickwork_limp", |it, content| {
        it.collider.iter().try_for_each(|collider| check::collider_in(collider, content))
    });
    rules.hooks.exclusions.push(drive::exclusions);
}

impl<'a> Owner<'a> {
    fn of(world: &World, content: &'a crate::Content, id: ObjectId) -> Option<Self> {
        let origin = world.peek(id, Origin::clone)?;
        Some(Self { id, origin, plan: &content.blueprint(origin).part::<Baked>()?.plan })
    }

    /// Lends its ragdoll, if it has one, to code that also changes the world.
    fn with<R>(self, world: &mut World, work: impl FnOnce(&mut World, &mut Ragdoll) -> R) -> Option<R> {
        let mut ragdoll = std::mem::take(world.raw::<&mut Ragdoll>(self.id)?);
        let result = work(world, &mut ragdoll);
        *world.raw::<&mut Ragdoll>(self.id)? = ragdoll;
        Some(result)
    }
}

/// Visits the objects that have a ragdoll and a `T`, in id order.
fn each_owner<T: hecs::Component, E>(
    world: &mut World,
    mut visit: impl FnMut(&mut World, Owner<'_>) -> Result<(), E>,
) -> Result<(), E> {
    if world.ecs.query_mut::<&T>().into_iter().len() == 0 {
        return Ok(());
    }
    let (content, mut ids) = (std::sync::Arc::clone(&world.content), std::mem::take(&mut scratch(world).ids));
    ids.clear();
    ids.extend(world.ecs.query_mut::<&ObjectId>().with::<&T>());
    ids.sort_unstable();
    let result =
        ids.iter().try_for_each(|&id| Owner::of(world, &content, id).map_or(Ok(()), |it| visit(world, it)));
    scratch(world).ids = ids;
    result
}

/// The same for those that are on and enabled, with the ragdoll and a buffer for frames.
fn each_active(
    world: &mut World,
    mut visit: impl FnMut(&mut World, Owner<'_>, &mut Ragdoll, &mut Vec<JointFrame>),
) {
    let Ok(()) = each_owner::<Ragdoll, std::convert::Infallible>(world, |world, owner| {
        let mut frames = std::mem::take(&mut scratch(world).frames);
        owner.with(world, |world, ragdoll| {
            if !ragdoll.limbs.is_empty() && !ragdoll.disabled {
                visit(world, owner, ragdoll, &mut frames);
            }
        });
        scratch(world).frames = frames;
        Ok(())
    });
}

fn scratch(world: &mut World) -> &mut Scratch {
    world.scratch.systems.of()
}

/// A position within the limit on coordinates.
fn bounded(position: Vec3) -> Vec3 {
    position.clamp(Vec3::splat(-crate::limits::COORDINATE), Vec3::splat(crate::limits::COORDINATE))
}
