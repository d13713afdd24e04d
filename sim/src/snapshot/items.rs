//! The rest of a spawner's item. The spawner itself looks like the item's root; its children and lights are pieces of the
//! spawner, as wheels are of a vehicle, and no objects.

use std::ops::RangeInclusive;

use super::{Instance, PlacedLight};
use crate::scene::components::Origin;
use crate::systems::animation::joint_at_rest;
use crate::{Content, Look, Object, ObjectId, Spawner, Transform, World, limits};

/// The numbers of an item's pieces, which follow those of wheels. What an item has past them is not shown.
const PIECES: RangeInclusive<u8> = 2 * limits::WHEELS as u8..=u8::MAX - 1;

/// A member of an item that is showing.
pub(super) struct Piece {
    pub id: ObjectId,
    pub origin: Origin,
    pub transform: Transform,
    /// `None` for the root, and for what has nothing to draw.
    pub instance: Option<Instance>,
}

impl Piece {
    pub fn light(&self, content: &Content) -> Option<PlacedLight> {
        let (position, direction) = (self.transform.position, self.transform.forward());
        Some(PlacedLight { id: Some(self.id), light: content.def(self.origin).light?, position, direction })
    }
}

/// Visits those that are drawn or give light, in no order.
pub(super) fn each_piece(world: &World, mut visit: impl FnMut(Piece)) {
    let (content, mut pending) = (&*world.content, Vec::new());
    let mut spawners = world.ecs.query::<(&ObjectId, &Object, &Transform, &Look, &Spawner)>();
    for (&id, _, at, look, spawner) in spawners.iter().filter(|it| it.1.visible && it.1.is_active()) {
        let Some(root) = content.prefab(spawner.item()) else { continue };
        pending.push((root, at.compose(&content.blueprint(root).start)));
        let mut numbers = PIECES;
        while let Some((origin, transform)) = pending.pop() {
            let blueprint = content.blueprint(origin);
            let children = blueprint.children.iter().filter(|&&it| content.blueprint(it).object.enabled);
            pending.extend(children.map(|&child| (child, placed(content, origin, &transform, child))));
            let appearance = blueprint.appearance.filter(|_| origin != root);
            if blueprint.object.visible
                && (appearance.is_some() || content.def(origin).light.is_some())
                && let Some(id) = numbers.next().map(|number| id.piece(number))
            {
                let (tint, teleports) = (look.tint.unwrap_or(blueprint.tint), look.teleports);
                let drawn = |it| Instance { tint, teleports, ..Instance::new(id, it, transform) };
                visit(Piece { id, origin, transform, instance: appearance.map(drawn) });
            }
        }
    }
}

fn placed(content: &Content, parent: Origin, at: &Transform, child: Origin) -> Transform {
    let frame =
        content.blueprint(child).joint.map(|joint| at.compose(&joint_at_rest(content, parent, joint)));
    frame.unwrap_or(*at).compose(&content.def(child).transform)
}
