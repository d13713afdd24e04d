//! What a ragdoll does before the bodies move: it aims its motors, and eases its limbs out of where they started.
//!
//! A motor is a second ball joint with only a spring, whose frames line up in the pose of the animation.

use super::plan::LimbPlan;
use super::start::PerLimb;
use super::{LimbState, Owner, Pin, Ragdoll, bounded, each_active};
use crate::kernels::dynamics::limited;
use crate::kernels::rig::frame::{JointFrame, rotation_vector};
use crate::math::{Quat, Vec3, min};
use crate::scene::{JointDef, JointKind, Spring};
use crate::systems::animation::{animated_poses, model_frame};
use crate::systems::body;
use crate::world::broad::{Role, Want};
use crate::world::hierarchy::{self, lineage};
use crate::{Body, ObjectId, Result, Transform, Velocity, World};

/// How fast a limb springs back to the animation at full strength, in hertz. Higher: a blow hardly shows.
const STIFFEST: f32 = 8.0;
/// The damping ratio of a motor. Higher: a limb creeps back. Lower: it wobbles.
const DAMPING: f32 = 0.5;
/// The highest frequency of a motor's spring, as a share of the substep rate. Higher: springs in a row shake each other.
const RESOLVED: f32 = 0.2;
/// How fast limits close on a pose that started outside them, in radians a second. Faster: it twitches.
const EASING: f32 = 1.5;
/// How fast they open for a clip that leaves them. Slower: they hold the motors back.
const YIELDING: f32 = 20.0;
/// Seconds over which the joints that are no bodies take up the animation again.
const WAKING: f32 = 0.2;
/// How fast a limb is drawn back through a wall, in sizes of the model a second, and for how many seconds at most.
const UNSNAGGING: (f32, f32) = (1.2, 2.0);

pub(crate) fn aim_joints(world: &mut World) {
    each_active(world, |world, owner, ragdoll, frames| {
        let is_driven = ragdoll.mode.strength > 0.0;
        if is_driven || !ragdoll.is_whole() {
            let Owner { id, origin, plan } = owner;
            let transform = world.peek(id, Transform::clone).unwrap_or_default();
            let poses = animated_poses(world, id, origin, &plan.rig, world.dt());
            plan.rig.frames(&model_frame(world, origin, &transform), &poses, frames);
            hold(world, owner, ragdoll, &transform, frames);
        }
        ragdoll.liveness = if is_driven { min(ragdoll.liveness + world.dt() / WAKING, 1.0) } else { 0.0 };
        let is_snagged = ragdoll.each_limb().any(|(_, limb)| limb.snag.is_some());
        let is_easing = !is_driven && ragdoll.is_easing();
        for at in 0..ragdoll.limbs.len().min(owner.plan.limbs.len()) {
            aim(world, owner, ragdoll, at, is_driven.then_some(frames));
            if !is_easing {
                untangle(world, ragdoll, at);
            }
            if is_snagged {
                unsnag(world, owner, ragdoll, at);
            }
        }
        for pin in ragdoll.pins.iter_mut().filter(|_| is_driven) {
            // A foot that hangs from an IK control moves against its shin, as a child of the shin would.
            let Some(&limb) = owner.plan.carriers.get(pin.joint as usize) else { continue };
            let limb = &owner.plan.limbs[usize::from(limb)];
            let now = Pin::new(
                pin.joint,
                &frames[pin.joint as usize],
                &limb.place(&frames[limb.bone as usize], ragdoll.scale),
            );
            if limb.bone != pin.joint && now.position.is_finite() && now.rotation.is_finite() {
                pin.position = pin.position.lerp(now.position, ragdoll.liveness);
                pin.rotation = pin.rotation.slerp(now.rotation, ragdoll.liveness).normalize();
            }
        }
    });
}

/// Moves the object that a partial ragdoll hangs from to where the animation has it.
///
/// A character reaches any speed and heading within a tick, which would whip the limbs. So they are first carried along with
/// its turn, its jump and its change of speed, and feel only the animation, gravity and blows.
fn hold(
    world: &mut World,
    owner: Owner<'_>,
    ragdoll: &mut Ragdoll,
    transform: &Transform,
    frames: &[JointFrame],
) {
    let Some(at) = ragdoll.mode.under.map(|under| owner.plan.holder(under)) else { return };
    let (limb, dt) = (&owner.plan.limbs[at], world.dt());
    let linear = limited(world.velocity(owner.id).unwrap_or_default().linear);
    let (was, old) = (
        std::mem::replace(&mut ragdoll.placed, *transform),
        std::mem::replace(&mut ragdoll.velocity, linear),
    );
    let (start, turn) = (transform.position - linear * dt, transform.rotation * was.rotation.conjugate());
    if (start, transform.rotation, linear) != (was.position, was.rotation, old) {
        for (_, state) in ragdoll.each_limb() {
            if let Some((pose, velocity)) = world.raw::<(&mut Transform, &mut Velocity)>(state.object) {
                pose.position = bounded(start + turn * (pose.position - was.position));
                pose.rotation = (turn * pose.rotation).normalize();
                *velocity = Velocity {
                    linear: limited(linear + turn * (velocity.linear - old)),
                    spin: limited(turn * velocity.spin),
                };
            }
            if world.update_proxy(state.object) {
                world.disturb(state.object);
            }
        }
    }
    let now = limb.place(&frames[limb.bone as usize], ragdoll.scale);
    let holder = ragdoll.limb(at).and_then(|it| world.raw::<(&mut Transform, &mut Velocity)>(it.object));
    let Some((pose, velocity)) = holder.filter(|_| now.position.is_finite() && now.rotation.is_finite())
    else {
        return;
    };
    let from =
        std::mem::replace(pose, Transform { position: bounded(transform.position + now.position), ..now });
    *velocity =
        hierarchy::velocity_between((from.position, from.rotation), (pose.position, pose.rotation), dt);
    let joints = ragdoll.each_limb().flat_map(|(_, limb)| [limb.joint, limb.motor]).flatten();
    joints.for_each(|joint| body::remoor(world, joint, &from));
}

/// Adds to the velocity of a limb that is a body.
pub(super) fn nudge(world: &mut World, id: ObjectId, change: Vec3) {
    if let Some((velocity, _)) = world.raw::<(&mut Velocity, &Body)>(id) {
        velocity.linear = limited(velocity.linear + change);
        let velocity = *velocity;
        world.broad.set_velocity(id, velocity);
        body::stir(world, id);
    }
}

/// How far outside its limits a limb is, when it and its parent have these rotations.
pub(super) fn excess(limb: &LimbPlan, [own, parent]: [Quat; 2]) -> Quat {
    limb.range.excess((parent * limb.frames[1]).conjugate() * own * limb.frames[0])
}

/// Moves a limb's limits toward their place, or toward where they let in the `animation`, and aims its motor at that.
fn aim(
    world: &mut World,
    owner: Owner<'_>,
    ragdoll: &mut Ragdoll,
    at: usize,
    animation: Option<&[JointFrame]>,
) {
    let (limb, scale, liveness) = (&owner.plan.limbs[at], ragdoll.scale, ragdoll.liveness);
    let Some(state @ &mut LimbState { joint: Some(joint), .. }) = ragdoll.limbs[at].as_mut() else { return };
    let (goal, speed) = match animation.zip(limb.parent) {
        None if state.slack == Quat::IDENTITY => return,
        None => (Quat::IDENTITY, EASING),
        Some((frames, parent)) => {
            let [own, parent] =
                [limb, &owner.plan.limbs[parent]].map(|it| it.place(&frames[it.bone as usize], scale));
            let anchor = parent.to_local(frames[limb.bone as usize].position());
            if !(anchor.is_finite() && own.rotation.is_finite()) {
                return;
            }
            state.anchor = state.anchor.lerp(anchor, liveness);
            let target = parent.rotation.conjugate() * own.rotation * limb.frames[0];
            state
                .motor
                .into_iter()
                .for_each(|it| body::reframe(world, it, [limb.frames[0], target], state.anchor));
            (excess(limb, [own.rotation, parent.rotation]), YIELDING)
        }
    };
    let (way, step) = (rotation_vector(goal * state.slack.conjugate()), speed * world.dt());
    let next = (Quat::from_scaled_axis(way.clamp_length_max(step)) * state.slack).normalize();
    state.slack = if way.length() > step { next } else { goal };
    body::reframe(world, joint, [limb.frames[0], limb.frames[1] * state.slack], state.anchor);
}

/// Makes, tunes or removes the motors.
pub(super) fn set_strength(
    world: &mut World,
    owner: Owner<'_>,
    ragdoll: &mut Ragdoll,
    strength: f32,
) -> Result {
    ragdoll.mode.strength = strength;
    let settings = world.content.settings();
    let highest = min(RESOLVED * (settings.substeps * settings.tick_rate.max(60)) as f32, 1000.0);
    for (state, limb) in ragdoll.limbs.iter_mut().zip(&owner.plan.limbs) {
        let Some(state) = state else { continue };
        // Motors in a row would ring through joints that give.
        state.joint.into_iter().for_each(|joint| body::set_supple(world, joint, strength == 0.0));
        // A stiff spring that carries more than its own two bodies needs as much more damping.
        let spring = Spring::new(min(STIFFEST * strength * limb.gearing, highest), DAMPING * limb.gearing);
        let joint = state
            .joint
            .filter(|&it| strength > 0.0 && world.has_joint(it))
            .map(|it| world.joint(it))
            .transpose()?;
        match (state.motor.filter(|&motor| world.has_joint(motor)), joint) {
            (Some(motor), Some(_)) => world.edit_joint(motor, |it| it.spring = Some(spring))?,
            (Some(motor), None) => world.remove_joint(motor)?,
            (None, Some(joint)) => {
                let anchor = world.transform(state.object)?.to_local(joint.anchors[0]);
                let def =
                    JointDef::new(JointKind::Ball).anchor(anchor).to_anchor(state.anchor).spring(spring);
                state.motor = Some(world.add_joint(state.object, joint.other, &def)?);
            }
            (None, None) => {}
        }
        state.motor = state.motor.filter(|_| joint.is_some());
    }
    Ok(())
}

/// Lets a limb collide with those that it started inside, once it is clear of them.
fn untangle(world: &World, ragdoll: &mut Ragdoll, at: usize) {
    let Some(&LimbState { object, tangled, .. }) = ragdoll.limb(at).filter(|it| it.tangled != 0) else {
        return;
    };
    let colliders = world.colliders();
    let solid = |id: ObjectId| colliders.get(id).map(|proxy| proxy.solid(colliders.geometry));
    let is_inside =
        |other: &LimbState| solid(object).zip(solid(other.object)).is_some_and(|(a, b)| a.overlaps(&b));
    let left = ragdoll.each_limb().filter(|(other, limb)| tangled >> other & 1 == 1 && is_inside(limb));
    let left = left.fold(0, |mask, (other, _)| mask | 1 << other);
    ragdoll.limbs[at].iter_mut().for_each(|limb| limb.tangled = left);
}

/// The first solid that is no body on the way from the pelvis to the far end of a limb, with its normal there.
///
/// An animated arm goes through walls that its character stays out of. Contacts alone would push it on out of the far side.
pub(super) fn barrier(
    world: &World,
    owner: Owner<'_>,
    ragdoll: &Ragdoll,
    at: usize,
) -> Option<(ObjectId, Vec3)> {
    let colliders = world.colliders();
    let (ours, is_snagged) =
        ragdoll.limb(at).and_then(|it| Some((colliders.get(it.object)?, it.snag.is_some())))?;
    let chain = std::iter::successors(Some(at), |&it| owner.plan.limbs.get(it)?.parent);
    let mut way: PerLimb<Vec3> =
        chain.filter_map(|it| Some(colliders.get(ragdoll.limb(it)?.object)?.transform.position)).collect();
    let size = world.content.shape_bounds(ours.collider.shape).aabb.size() * ours.transform.scale.abs();
    let (axis, outward) = (ours.transform.rotation * Vec3::AXES[size.max_position()], way[0] - *way.get(1)?);
    way.insert(
        0,
        way[0] + axis * (0.5 * (size.max_element() - size.min_element())).copysign(axis.dot(outward)),
    );
    // One that is on its way back must get well clear, or a mesh may push it out of the far side again.
    let radius = if is_snagged { 0.25 * size.min_element() } else { 0.0 };
    way.windows(2).rev().find_map(|ends| {
        let (from, line, mut first) = (ends[1], ends[0] - ends[1], None::<(f32, ObjectId, Vec3)>);
        colliders.sweep(from, line, Vec3::splat(radius), Want::Solids, |proxy| {
            if matches!(proxy.role, Role::Static | Role::Kinematic | Role::Mover)
                && proxy.collider.meets(&ours.collider)
                && !world.is_ignoring(proxy.id, ours.id)
                && let Some(hit) = proxy.solid(colliders.geometry).sweep_sphere(from, line, radius)
                // A pelvis that is itself inside something shows no way out.
                && hit.fraction > 0.0
                && first.is_none_or(|first| (hit.fraction, proxy.id) < (first.0, first.1))
                && !lineage(world, proxy.id).any(|it| it == owner.id)
            {
                first = Some((hit.fraction, proxy.id, hit.normal));
            }
            1.0
        });
        first.map(|(_, id, normal)| (id, normal))
    })
}

/// Draws a limb that started beyond a wall back through it, and lets it collide with that again once it is on this side.
fn unsnag(world: &mut World, owner: Owner<'_>, ragdoll: &mut Ragdoll, at: usize) {
    let Some(&LimbState { object, .. }) = ragdoll.limb(at) else { return };
    let found = barrier(world, owner, ragdoll, at).filter(|_| ragdoll.age as f32 * world.dt() < UNSNAGGING.1);
    ragdoll.limbs[at].iter_mut().for_each(|limb| limb.snag = found.map(|it| it.0));
    if let (Some((wall, normal)), Ok(ours)) = (found, world.velocity(object)) {
        let speed = (ours.linear - world.velocity(wall).unwrap_or_default().linear).dot(normal);
        let wanted = UNSNAGGING.0 * owner.plan.size * ragdoll.scale.abs();
        nudge(world, object, normal * crate::math::max(wanted - speed, 0.0));
    }
}

/// The hook that lists the pairs that are not to collide, besides those that are jointed.
pub(super) fn exclusions(world: &World, pairs: &mut Vec<(ObjectId, ObjectId)>) {
    for (&id, ragdoll) in &mut world.ecs.query::<(&ObjectId, &Ragdoll)>() {
        let Some(owner) = Owner::of(world, &world.content, id).filter(|_| ragdoll.is_whole()) else {
            continue;
        };
        for (state, limb) in ragdoll.limbs.iter().zip(&owner.plan.limbs) {
            let Some(state) = state else { continue };
            let mask = state.tangled | limb.overlaps;
            let others =
                ragdoll.each_limb().take_while(|it| mask >> it.0 != 0).filter(|it| mask >> it.0 & 1 == 1);
            let others = others.map(|it| it.1.object).chain(state.snag);
            pairs.extend(others.map(|other| (state.object.min(other), state.object.max(other))));
        }
    }
}
