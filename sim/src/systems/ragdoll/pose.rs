//! From the bodies to the bones, and to the owner.

use super::readings::{Reading, mean_velocity};
use super::start::PerLimb;
use super::{Owner, Ragdoll, bounded, each_active, each_owner, scratch};
use crate::kernels::rig::frame::{JointFrame, normalized};
use crate::math::{Vec3, max};
use crate::systems::animation::{Posture, Recovery, animated_poses, model_frame, shown_poses};
use crate::{Object, Parent, Transform, Velocity, World};

/// Seconds that the owner takes to get from where it stood to the pelvis. Shorter: a camera that follows it jumps.
const CATCHING_UP: f32 = 0.25;

/// After the bodies and the clips have moved, and before what is attached follows.
pub(crate) fn read_bodies(world: &mut World) {
    let Ok(()) = each_owner::<Recovery, std::convert::Infallible>(world, |world, owner| {
        fade(world, owner);
        Ok(())
    });
    if world.ecs.query_mut::<&Ragdoll>().into_iter().len() == 0 {
        return;
    }
    let mut readings = std::mem::take(&mut scratch(world).readings);
    readings.fill(world);
    each_active(world, |world, owner, ragdoll, frames| {
        ragdoll.age = ragdoll.age.saturating_add(1);
        let limbs: PerLimb<_> =
            ragdoll.limbs.iter().map(|limb| readings.get(limb.as_ref()?.object)).collect();
        follow(world, owner, ragdoll, &limbs, frames);
    });
    scratch(world).readings = readings;
}

fn follow(
    world: &mut World,
    owner: Owner<'_>,
    ragdoll: &mut Ragdoll,
    limbs: &[Option<&Reading>],
    frames: &mut Vec<JointFrame>,
) {
    let Owner { id, origin, plan } = owner;
    let Some(mut transform) = world.peek(id, Transform::clone) else { return };
    let lead = max(1.0 - ragdoll.age as f32 * world.dt() / CATCHING_UP, 0.0);
    let is_settled = ragdoll.is_whole() && ragdoll.liveness == 0.0 && ragdoll.lead == Vec3::ZERO;
    if is_settled
        && ragdoll.velocity == Vec3::ZERO
        && transform == ragdoll.placed
        && !limbs.iter().flatten().any(|limb| limb.is_awake)
    {
        return;
    }
    let mut poses = match ragdoll.is_whole() {
        true => shown_poses(world, id, origin, &plan.rig),
        false => animated_poses(world, id, origin, &plan.rig, 0.0),
    };
    if ragdoll.is_whole() {
        if ragdoll.liveness > 0.0 {
            let animated = animated_poses(world, id, origin, &plan.rig, 0.0);
            poses.iter_mut().zip(&animated).for_each(|(pose, to)| *pose = pose.lerp(to, ragdoll.liveness));
        }
        let pin = ragdoll.pins.iter().find(|pin| pin.joint == plan.limbs[0].bone);
        if let (Some(Some(pelvis)), Some(pin), false) = (limbs.first(), pin, world.has::<Parent>(id)) {
            transform.position =
                bounded(pelvis.position + pelvis.rotation * pin.position + ragdoll.lead * lead);
        }
        (ragdoll.placed, ragdoll.velocity) =
            (transform, mean_velocity(limbs.iter().flatten().map(|limb| **limb)));
        ragdoll.lead = if lead > 0.0 { ragdoll.lead } else { Vec3::ZERO };
        if let Some((pose, velocity)) = world.raw::<(&mut Transform, &mut Velocity)>(id) {
            (*pose, *velocity) = (transform, Velocity { linear: ragdoll.velocity, spin: Vec3::ZERO });
        }
    }
    // A body that carries its own partial ragdoll has moved since the holder was placed.
    let from = ragdoll.placed;
    let turn = (transform.rotation != from.rotation).then(|| transform.rotation * from.rotation.conjugate());
    let placed = |&Reading { position, rotation, .. }: &Reading| match turn {
        Some(turn) => (turn * (position - from.position), turn * rotation),
        None => (position - from.position, rotation),
    };

    let (model, mut pins) = (model_frame(world, origin, &transform), ragdoll.pins.iter().peekable());
    frames.clear();
    for (at, (joint, pose)) in (0..).zip(plan.rig.joints.iter().zip(&mut poses)) {
        let parent = joint.parent.map_or(model, |parent| frames[parent as usize]);
        let limb = limbs.get(usize::from(plan.carriers[at as usize])).copied().flatten();
        let bears_pins = plan.bears_pins[at as usize];
        if let (Some(pin), Some(limb)) = (pins.next_if(|pin| pin.joint == at), limb) {
            let (position, rotation) = placed(limb);
            let (position, rotation) = (position + rotation * pin.position, rotation * pin.rotation);
            parent.turn_child(pose, rotation);
            parent.move_child(pose, position);
            frames.push(if bears_pins { parent.then_at(pose, position, rotation) } else { parent });
        } else {
            *pose = normalized(pose);
            frames.push(if bears_pins { parent.then(pose) } else { parent });
        }
    }
    if let Some(Posture { joints, poses: kept }) = world.raw::<&mut Posture>(id) {
        for (&joint, kept) in joints.iter().zip(kept) {
            *kept = *poses.get(joint as usize).unwrap_or(kept);
        }
    }
}

/// One step of the blend back into the animation. The fallen pose keeps its heading if the owner turns meanwhile.
fn fade(world: &mut World, owner: Owner<'_>) {
    let parts = world.raw::<(hecs::Entity, &mut Recovery, &Transform, &Object)>(owner.id);
    let Some((entity, recovery, &now, _)) = parts.filter(|it| it.3.is_active()) else { return };
    recovery.left = recovery.left.saturating_sub(1);
    if recovery.left == 0 {
        _ = world.ecs.remove_one::<Recovery>(entity);
    } else if let Some(heading) = recovery.heading.filter(|&heading| heading != now.rotation) {
        recovery.heading = Some(now.rotation);
        let mut from = std::mem::take(&mut recovery.from);
        rebase(world, owner, &mut from, &now.rotation(heading), &now);
        world.raw::<&mut Recovery>(owner.id).expect("it was just found").from = from;
    }
}

/// Keeps the limbs of a whole posture where they are in the world while the owner goes from one pose to another.
pub(super) fn rebase(
    world: &mut World,
    owner: Owner<'_>,
    posture: &mut Posture,
    from: &Transform,
    to: &Transform,
) {
    let Owner { origin, plan, .. } = owner;
    if posture.poses.len() != plan.carriers.len() {
        return;
    }
    let [before, after] = [from, to].map(|it| model_frame(world, origin, it));
    let frames = &mut scratch(world).frames;
    plan.rig.frames(&before, &posture.poses, frames);
    for (at, (joint, pose)) in (0..).zip(plan.rig.joints.iter().zip(&mut posture.poses)) {
        let (parent, was) =
            (joint.parent.map_or(after, |parent| frames[parent as usize]), frames[at as usize]);
        if plan.pinned.binary_search(&at).is_ok() {
            parent.turn_child(pose, was.rotation);
            parent.move_child(pose, was.position() + (from.position - to.position));
        }
        frames[at as usize] = parent.then(pose);
    }
}
