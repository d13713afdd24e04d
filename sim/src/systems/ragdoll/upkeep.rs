//! The start of a tick: ragdolls start and end, and keep up with what a game has done to their owners.

use super::drive::nudge;
use super::{Owner, Ragdoll, bounded, each_owner, scratch, start, stop};
use crate::math::Vec3;
use crate::scene::ragdoll::LimbOf;
use crate::world::hierarchy;
use crate::{EventKind, Object, ObjectId, Result, Transform, Velocity, World};

/// Before anything that is attached has followed, since it spawns and despawns.
pub(crate) fn begin(world: &mut World) -> Result {
    despawn_orphans(world)?;
    each_owner::<Ragdoll, _>(world, |world, owner| {
        let pending = world.peek(owner.id, |it: &Ragdoll| it.limbs.is_empty().then_some(it.mode)).flatten();
        if let Some(mode) = pending.filter(|_| world.peek(owner.id, Object::is_active) == Some(true)) {
            start::start(world, owner, mode)?;
        }
        let is_over = owner.with(world, |world, ragdoll| {
            keep_up(world, owner, ragdoll);
            let left = ragdoll.mode.ticks_left.as_mut().filter(|_| !ragdoll.disabled);
            left.is_some_and(|left| std::mem::replace(left, left.saturating_sub(1)) == 0)
        });
        if is_over == Some(true) {
            stop::stop(world, owner, world.ticks(stop::BLEND) as u32);
        }
        world.settle_write();
        Ok(())
    })
}

/// Despawns the limbs whose owner is gone.
fn despawn_orphans(world: &mut World) -> Result {
    if world.ecs.query_mut::<&LimbOf>().into_iter().len() == 0 {
        return Ok(());
    }
    let mut ids = std::mem::take(&mut scratch(world).ids);
    ids.clear();
    let mut limbs = world.ecs.query::<(&ObjectId, &LimbOf)>();
    ids.extend(limbs.iter().filter(|it| !world.exists(it.1.owner)).map(|it| *it.0));
    drop(limbs);
    ids.sort_unstable();
    let result = ids.iter().try_for_each(|&id| if world.exists(id) { world.despawn(id) } else { Ok(()) });
    scratch(world).ids = ids;
    result
}

/// Moves, throws, disables and enables the limbs as a game has their owner. A limb that has left the world's bounds takes
/// the owner with it.
pub(super) fn keep_up(world: &mut World, owner: Owner<'_>, ragdoll: &mut Ragdoll) {
    let parts = world.raw::<(&Transform, &Velocity, &Object)>(owner.id);
    let Some((&transform, &velocity, &object)) = parts else { return };
    let mut is_active = object.is_active();
    if ragdoll.is_whole() {
        let shift = transform.position - std::mem::replace(&mut ragdoll.placed.position, transform.position);
        let change = velocity.linear - std::mem::replace(&mut ragdoll.velocity, velocity.linear);
        let (bounds, mut is_lost) = (world.content.bounds(), false);
        for (_, limb) in ragdoll.each_limb() {
            if shift != Vec3::ZERO && world.parent(owner.id).is_none() {
                change_limb(world, limb.object, |pose, _| pose.position = bounded(pose.position + shift));
            }
            if change != Vec3::ZERO {
                nudge(world, limb.object, change);
            }
            // Only one with no proxy can be disabled.
            if world.broad.has(limb.object) {
                continue;
            }
            let parts = world.raw::<(&Transform, &Object)>(limb.object);
            is_lost |= parts.is_some_and(|(pose, it)| {
                !it.enabled && !(bounds.min.cmplt(pose.position) & pose.position.cmplt(bounds.max)).all()
            });
        }
        if is_lost && is_active && !ragdoll.disabled {
            change_limb(world, owner.id, |_, object| object.enabled = false);
            world.events.push(EventKind::OutOfBounds, owner.id, None);
            is_active = false;
        }
    }
    if std::mem::replace(&mut ragdoll.disabled, !is_active) == is_active {
        for (_, limb) in ragdoll.each_limb() {
            change_limb(world, limb.object, |_, object| object.enabled = is_active);
        }
    }
}

fn change_limb(world: &mut World, id: ObjectId, change: impl FnOnce(&mut Transform, &mut Object)) {
    let Some((transform, object)) = world.raw::<(&mut Transform, &mut Object)>(id) else { return };
    change(transform, object);
    if world.update_proxy(id) {
        world.disturb(id);
    }
    hierarchy::settle_below(world, id);
}
