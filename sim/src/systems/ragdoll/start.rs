//! Turning a ragdoll on: bodies where the bones are shown, moving as those do.

use smallvec::SmallVec;

use super::plan::{LimbPlan, check_size};
use super::{LimbState, Mode, Owner, Pin, Ragdoll, bounded, drive, stop};
use crate::kernels::dynamics::limited;
use crate::kernels::rig::frame::{JointFrame, rotation_vector};
use crate::kernels::rig::ragdoll::{MOST_LIMBS, Range};
use crate::math::{Quat, Vec3, max};
use crate::scene::check::{self, Invalid};
use crate::scene::ragdoll::{LimbOf, Limp};
use crate::scene::{JointDef, JointKind};
use crate::systems::animation::{Posture, Recovery, animated_poses, model_frame, shown_poses};
use crate::systems::body;
use crate::{Body, Collider, ErrorKind, Layers, Object, ObjectId, Result, Transform, Velocity, World};

/// The fastest that a clip is taken to move a limb: in sizes of the model, and in radians, a second. Faster: a clip that
/// snaps from key to key throws the ragdoll.
const BRISKEST: (f32, f32) = (4.0, 20.0);
/// The fastest that the owner is taken to turn, in radians a second, unless it is a body. A player can snap round.
const OWNER_SPIN: f32 = 6.0;
/// A joint's friction, as a share of the torque that would hold its limb out level. Less: arms swing for long. More: it
/// lies as stiff as a doll.
const FRICTION: f32 = 0.06;
/// Of a limb. Less: an arm rolls about its length for long.
const ROLLING_RESISTANCE: f32 = 0.08;
/// With a joint this far outside its limits, in radians, the limbs pass through each other until it is eased in.
const FAR_OUT: f32 = 0.5;

pub(super) type PerLimb<T> = SmallVec<[T; MOST_LIMBS]>;

/// Makes the limbs, in place of any that it has.
pub(super) fn start(world: &mut World, owner: Owner<'_>, mode: Mode) -> Result {
    let Owner { id, origin, plan } = owner;
    let (transform, poses) = (world.transform(id)?, shown_poses(world, id, origin, &plan.rig));
    let mut frames = Vec::new();
    plan.rig.frames(&model_frame(world, origin, &transform), &poses, &mut frames);
    let scale = frames[plan.limbs[0].bone as usize].scale() / plan.limbs[0].rest_scale;
    let placed: PerLimb<_> = plan.limbs.iter().map(|it| it.place(&frames[it.bone as usize], scale)).collect();
    let fits = placed.iter().try_for_each(|it| check::position("position", it.position));
    check::transform(&transform)
        .and(check_size(plan.size * scale))
        .and(fits)
        .map_err(|invalid: Invalid| invalid.into_error(Some(world.label(id)), "ragdoll"))?;
    let limit = world.content.settings().max_objects;
    if world.object_count() + plan.limbs.len() > limit as usize {
        return Err(ErrorKind::ObjectLimit(limit).into());
    }
    let velocities = velocities(world, owner, &placed, scale)?;
    // What was physical and is no longer blends back. A whole ragdoll covers all that.
    let was_posed = world.has::<Posture>(id) || world.has::<Recovery>(id);
    if mode.under.is_none() || world.has::<Ragdoll>(id) {
        stop::stop(world, owner, if mode.under.is_some() { world.ticks(stop::BLEND) as u32 } else { 0 });
    }

    let holder = mode.under.map(|under| plan.holder(under));
    let is_physical =
        |at: usize| mode.under.is_none_or(|under| plan.is_under(at, under.into()) && Some(at) != holder);
    let mut ragdoll = Ragdoll {
        mode,
        scale,
        liveness: f32::from(mode.strength > 0.0 && !was_posed),
        lead: -frames[plan.limbs[0].bone as usize].position(),
        placed: transform,
        velocity: world.velocity(id)?.linear,
        ..Ragdoll::default()
    };
    for (at, limb) in plan.limbs.iter().enumerate() {
        let pose = Transform { position: bounded(transform.position + placed[at].position), ..placed[at] };
        let made =
            (is_physical(at) || Some(at) == holder).then(|| spawn(world, owner, limb, pose, velocities[at]));
        ragdoll.limbs.push(made.transpose()?);
        if let Some(state) = ragdoll.limb(at).filter(|_| is_physical(at)) {
            embody(world, owner, state.object, limb, (scale, mode.under.is_none()));
            join(world, owner, &mut ragdoll, at, &placed, frames[limb.bone as usize].position())?;
        }
    }
    let carrier = |joint: u32| usize::from(plan.carriers[joint as usize]);
    let pinned = plan.pinned.iter().copied().filter(|&joint| is_physical(carrier(joint)));
    ragdoll
        .pins
        .extend(pinned.map(|joint| Pin::new(joint, &frames[joint as usize], &placed[carrier(joint)])));
    let posture = Posture::of(&poses, |joint| is_physical(carrier(joint)));

    if mode.under.is_none() {
        go_limp(world, owner, &mut ragdoll, &placed)?;
    }
    drive::set_strength(world, owner, &mut ragdoll, mode.strength)?;
    let entity = world.entity_mut(id)?;
    world.ecs.insert(entity, (ragdoll, posture)).expect("it was just found");
    Ok(())
}

impl Pin {
    pub(super) fn new(joint: u32, frame: &JointFrame, limb: &Transform) -> Self {
        let back = limb.rotation.conjugate();
        Self {
            joint,
            position: back * (frame.position() - limb.position),
            rotation: (back * frame.rotation).normalize(),
        }
    }
}

/// How each limb moves: as it does if it is a body already, and else with the owner and the clips.
fn velocities(
    world: &World,
    owner: Owner<'_>,
    placed: &[Transform],
    scale: f32,
) -> Result<PerLimb<Velocity>> {
    let Owner { id, origin, plan } = owner;
    let (transform, mut whole, dt) = (world.transform(id)?, world.velocity(id)?, world.dt());
    let center = world.center_of_mass(id).map(|center| center - transform.position);
    if center.is_err() {
        whole.spin = whole.spin.clamp_length_max(OWNER_SPIN);
    }
    let center = center.unwrap_or_default();
    let [before, now, after] = [-dt, 0.0, dt].map(|ahead| {
        let mut frames = Vec::new();
        let poses = animated_poses(world, id, origin, &plan.rig, ahead);
        plan.rig.frames(&model_frame(world, origin, &transform), &poses, &mut frames);
        plan.limbs.iter().map(|it| it.place(&frames[it.bone as usize], scale)).collect::<PerLimb<_>>()
    });
    // On the first frame of a clip there is no tick before to go by.
    let (from, to) = if before == now { (&now, &after) } else { (&before, &now) };
    let velocity = |at: usize| {
        let old = world.peek(id, |it: &Ragdoll| it.limb(at).map(|limb| limb.object)).flatten();
        old.filter(|&old| world.has::<Body>(old))
            .and_then(|old| world.peek(old, Velocity::clone))
            .unwrap_or_else(|| {
                let usable = |it: Vec3, most: f32| {
                    if it.is_finite() { (it / dt).clamp_length_max(most) } else { Vec3::ZERO }
                };
                let linear =
                    usable(to[at].position - from[at].position, BRISKEST.0 * plan.size * scale.abs());
                let spin =
                    usable(rotation_vector(to[at].rotation * from[at].rotation.conjugate()), BRISKEST.1);
                let carried = whole.linear + whole.spin.cross(placed[at].position - center);
                Velocity { linear: limited(carried + linear), spin: limited(whole.spin + spin) }
            })
    };
    Ok((0..plan.limbs.len()).map(velocity).collect())
}

fn spawn(
    world: &mut World,
    owner: Owner<'_>,
    limb: &LimbPlan,
    pose: Transform,
    velocity: Velocity,
) -> Result<LimbState> {
    let object = world.spawn_empty(pose)?;
    let entity = world.entity_mut(object)?;
    world
        .ecs
        .insert(entity, (LimbOf { owner: owner.id, joint: limb.bone }, velocity))
        .expect("it was just made");
    Ok(LimbState {
        object,
        joint: None,
        motor: None,
        anchor: Vec3::ZERO,
        slack: Quat::IDENTITY,
        tangled: 0,
        snag: None,
    })
}

/// Makes a limb a body that collides as its owner did, or if the ragdoll is not `whole`, with nothing.
fn embody(world: &mut World, owner: Owner<'_>, id: ObjectId, limb: &LimbPlan, (scale, whole): (f32, bool)) {
    let def = world.content.def(owner.origin);
    let shape = limb.shape(scale).0;
    let authored =
        Collider { shape, surface: def.surface, layers: def.layers, collides_with: def.collides_with };
    let mut collider = Collider { shape, ..world.peek(owner.id, Collider::clone).unwrap_or(authored) };
    if !whole {
        (collider.layers, collider.collides_with) = (Layers::NONE, Layers::NONE);
    }
    let mut body = Body::default();
    (body.mass, body.rolling_resistance) = (limb.mass, ROLLING_RESISTANCE);
    let flags =
        world.peek(owner.id, |it: &Object| (it.ghost && whole, it.ignore_collisions)).unwrap_or_default();
    world.raw::<&mut Object>(id).into_iter().for_each(|it| (it.ghost, it.ignore_collisions) = flags);
    if let Some(entity) = world.directory.entity(id) {
        world.ecs.insert(entity, (body, collider)).expect("it was just made");
    }
    world.update_proxy(id);
    world.disturb(id);
}

/// Joins a limb to its parent at `pivot`, with limits that are turned just far enough to let in the pose that it has.
fn join(
    world: &mut World,
    owner: Owner<'_>,
    ragdoll: &mut Ragdoll,
    at: usize,
    placed: &[Transform],
    pivot: Vec3,
) -> Result {
    let limb = &owner.plan.limbs[at];
    let Some((parent, other)) = limb.parent.and_then(|it| Some((it, ragdoll.limb(it)?.object))) else {
        return Ok(());
    };
    let def = match limb.range {
        Range::Hinge(limits) => JointDef::new(JointKind::Hinge).limits(limits),
        Range::Ball { swing, twist } => JointDef::new(JointKind::Ball).swing(swing).twist(twist),
    };
    let gravity = max(world.content.settings().gravity.length(), 1.0);
    let def = def
        .anchor(placed[at].to_local(pivot))
        .friction(FRICTION * gravity * limb.moment * ragdoll.scale.abs());
    let Some(state) = &mut ragdoll.limbs[at] else { return Ok(()) };
    let joint = world.add_joint(state.object, other, &def)?;
    (state.joint, state.anchor) = (Some(joint), placed[parent].to_local(pivot));
    state.slack = drive::excess(limb, [placed[at].rotation, placed[parent].rotation]);
    body::reframe(world, joint, [limb.frames[0], limb.frames[1] * state.slack], state.anchor);
    Ok(())
}

/// Takes the owner itself out of the way, and notes what its limbs start inside.
fn go_limp(world: &mut World, owner: Owner<'_>, ragdoll: &mut Ragdoll, placed: &[Transform]) -> Result {
    world.detach(owner.id)?;
    let entity = world.entity_mut(owner.id)?;
    let collider = world.ecs.remove_one::<Collider>(entity).ok();
    world.ecs.insert_one(entity, Limp { collider }).expect("it was just found");
    if world.update_proxy(owner.id) {
        world.disturb(owner.id);
    }
    let is_far_out = ragdoll.each_limb().any(|(_, limb)| rotation_vector(limb.slack).length() > FAR_OUT);
    for at in 0..placed.len() {
        // A limb that is caught on another while its limits close would be flung once it slipped free.
        let overlaps = match is_far_out {
            true => (1 << at) - 1,
            false => owner.plan.overlaps(&world.content.geometry, placed, at, ragdoll.scale),
        };
        let snag = drive::barrier(world, owner, ragdoll, at).map(|barrier| barrier.0);
        if let Some(limb) = &mut ragdoll.limbs[at] {
            (limb.tangled, limb.snag) = (overlaps & !owner.plan.limbs[at].overlaps, snag);
        }
    }
    Ok(())
}
