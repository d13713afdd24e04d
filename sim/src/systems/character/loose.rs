//! Which solids are bodies or parts of them, and how heavy: noted once a tick, for the threads that move characters.

use crate::base::id::IdTable;
use crate::world::broad::{Proxy, Role};
use crate::world::hierarchy;
use crate::{Body, Collider, ObjectId, Parent, World};

#[derive(Default)]
pub(super) struct LooseSolids {
    /// Of each body. The other slots are stale.
    masses: IdTable<f32>,
    /// The solids that are attached to a body, with its mass, or to a mover. Sorted.
    parts: Vec<(ObjectId, Option<f32>)>,
}

impl LooseSolids {
    pub fn survey(&mut self, world: &World) {
        for (id, body) in &mut world.ecs.query::<(&ObjectId, &Body)>() {
            *self.masses.slot(*id) = body.mass;
        }
        self.parts.clear();
        for (&id, _) in &mut world.ecs.query::<(&ObjectId, &Parent)>().with::<&Collider>() {
            let Some(root) = hierarchy::lineage(world, id).last() else { continue };
            let mass = world.peek(root, |body: &Body| body.mass);
            let entity = world.directory.entity(root).and_then(|it| world.ecs.entity(it).ok());
            let role = entity.map(|it| world.rules.hooks.role_of(it));
            if matches!(role, Some(Role::Body | Role::Mover)) {
                self.parts.push((id, mass));
            }
        }
        self.parts.sort_unstable_by_key(|part| part.0);
    }

    fn part(&self, id: ObjectId) -> Option<Option<f32>> {
        self.parts.binary_search_by_key(&id, |part| part.0).ok().map(|at| self.parts[at].1)
    }

    /// The mass of the body that a solid is, or is a part of.
    #[inline]
    pub fn mass(&self, proxy: &Proxy) -> Option<f32> {
        match proxy.role {
            Role::Body => self.masses.get(proxy.id).copied(),
            Role::Kinematic => self.part(proxy.id).flatten(),
            _ => None,
        }
    }

    /// Whether a solid moves after the characters have.
    pub fn moves_late(&self, proxy: &Proxy) -> bool {
        matches!(proxy.role, Role::Body | Role::Mover) || self.part(proxy.id).is_some()
    }
}
