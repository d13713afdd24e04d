//! What the world, and the systems below, need of systems that they cannot name.
//!
//! A system fills in its hooks when it registers. They are plain functions, so they hold no state.

use std::any::TypeId;

use hecs::{Archetype, EntityRef};

use crate::math::Vec3;
use crate::scene::components::Origin;
use crate::scene::proxy::Role;
use crate::{Data, ObjectId, Result, Transform, World};

/// Is told of something that has just happened to an object.
pub(crate) type Listener = fn(&mut World, ObjectId);

type Spawned = fn(&mut World, &[(Origin, ObjectId)]) -> Result;

type Exclude = fn(&World, &mut Vec<(ObjectId, ObjectId)>);

pub(crate) struct Hooks {
    /// A collider was spawned, despawned, disabled, or changed by a game. Called in the order of registration.
    pub disturbed: Vec<Listener>,
    /// Any object was teleported. Called in the order of registration.
    pub teleported: Vec<Listener>,
    /// A scene's objects, or a prefab's, were made from these blueprints, which are in order. It is called only if the
    /// content [has relations](crate::Content::has_relations).
    pub spawned: Vec<Spawned>,
    /// Where a joint of an object's model is, in the object's space.
    pub joint_pose: fn(&World, ObjectId, u32) -> Transform,
    /// Adds pairs that are not to collide on this tick, each a body and a body or an obstacle, with the lower id first.
    pub exclusions: Vec<Exclude>,
    /// The mass of an object that is no rigid body, but gives way to them.
    pub pushable_mass: fn(&World, ObjectId) -> Option<f32>,
    /// The velocity at which such an object is about to go along with the body or the mover that it rides.
    pub riding: fn(&World, ObjectId) -> Vec3,
    /// Adds to the velocity of such an object, leaving it no faster than the given speed or than it was.
    pub knock: fn(&mut World, ObjectId, Vec3, f32),
    motions: Vec<Motion>,
}

/// A component that is a way of moving. An object has at most one.
struct Motion {
    type_id: TypeId,
    has: fn(EntityRef<'_>) -> bool,
    role: Role,
}

impl Default for Hooks {
    fn default() -> Self {
        Self {
            disturbed: Vec::new(),
            teleported: Vec::new(),
            spawned: Vec::new(),
            exclusions: Vec::new(),
            joint_pose: |_, _, _| Transform::IDENTITY,
            pushable_mass: |_, _| None,
            riding: |_, _| Vec3::ZERO,
            knock: |_, _, _, _| {},
            motions: Vec::new(),
        }
    }
}

impl Hooks {
    /// Makes the component `T` a way of moving, which gives its object's collider `role`.
    pub fn motion<T: Data>(&mut self, role: Role) {
        debug_assert!(!self.is_motion(TypeId::of::<T>()), "a component has one role");
        self.motions.push(Motion { type_id: TypeId::of::<T>(), has: |entity| entity.has::<T>(), role });
    }

    pub fn is_motion(&self, component: TypeId) -> bool {
        self.motions.iter().any(|motion| motion.type_id == component)
    }

    /// The role of an object's way of moving.
    #[inline]
    pub fn role_of(&self, entity: EntityRef<'_>) -> Role {
        self.motions.iter().find(|motion| (motion.has)(entity)).map_or(Role::Static, |motion| motion.role)
    }

    /// The same for all the objects of a table.
    #[inline]
    pub fn role_in(&self, table: &Archetype) -> Role {
        self.motions.iter().find(|it| table.has_dynamic(it.type_id)).map_or(Role::Static, |it| it.role)
    }
}

impl World {
    /// Tells the systems that a collider changed by other means than their own motion: see [`Hooks::disturbed`].
    pub(crate) fn disturb(&mut self, id: ObjectId) {
        self.notify(|hooks| &hooks.disturbed, id);
    }

    pub(super) fn notify(&mut self, listeners: impl Fn(&Hooks) -> &[Listener], id: ObjectId) {
        for at in 0..listeners(&self.rules.hooks).len() {
            listeners(&self.rules.hooks)[at](self, id);
        }
    }
}
