//! Disables what leaves the world's bounds.

use hecs::Archetype;

use crate::math::Vec3;
use crate::scene::check::{self, Invalid};
use crate::systems::mover;
use crate::world::hierarchy;
use crate::{EventKind, Object, ObjectId, Parent, Result, Transform, Velocity, World, limits};

/// `strays` is what [`mover::step`] said. Movers that are adrift can be very many, and it has just looked at each.
pub(crate) fn step(world: &mut World, strays: bool) -> Result {
    let bounds = world.content.bounds();
    let mut outside = std::mem::take(&mut world.scratch.ordered);
    outside.clear();
    let may_leave = |table: &&Archetype| {
        !table.is_empty() && table.has::<Velocity>() && (strays || !mover::is_adrift(table))
    };
    for table in world.ecs.archetypes().filter(may_leave) {
        let columns = (table.get::<&Transform>(), table.get::<&Object>(), table.get::<&ObjectId>());
        let (Some(transforms), Some(objects), Some(ids)) = columns else { continue };
        for ((transform, object), &id) in transforms.iter().zip(&*objects).zip(&*ids) {
            if !bounds.contains(transform.position) && object.is_active() {
                outside.extend(world.directory.entity(id).map(|entity| (id, entity)));
            }
        }
    }
    outside.sort_unstable_by_key(|&(id, _)| id);
    for &(id, _) in &outside {
        disable(world, id).map_err(|invalid| invalid.into_error(Some(world.label(id)), "transform"))?;
    }
    world.scratch.ordered = outside;
    Ok(())
}

fn disable(world: &mut World, id: ObjectId) -> Result<(), Invalid> {
    // What a parent carries out comes back with it.
    let carried =
        hierarchy::lineage(world, id).skip(1).any(|it| world.peek(it, Object::is_active) == Some(false));
    let Some((transform, object, parent)) =
        world.raw::<(&mut Transform, &mut Object, Option<&mut Parent>)>(id)
    else {
        return Ok(());
    };
    check::finite(transform)?;
    if carried {
        return Ok(());
    }
    let far = Vec3::splat(limits::COORDINATE);
    let pose = hierarchy::own_pose(transform, parent);
    (pose.position, object.enabled) = (pose.position.clamp(-far, far), false);
    world.events.push(EventKind::OutOfBounds, id, None);
    if world.update_proxy(id) {
        world.disturb(id);
    }
    hierarchy::settle_below(world, id);
    Ok(())
}
