//! Where a ragdoll's limbs are, and how they move.

use super::Ragdoll;
use crate::base::id::IdTable;
use crate::kernels::dynamics::limited;
use crate::math::{Quat, Vec3};
use crate::scene::ragdoll::LimbOf;
use crate::{Body, ObjectId, Transform, Velocity, World};

type LimbParts<'a> = (&'a ObjectId, &'a Transform, Option<(&'a Body, &'a Velocity)>);

/// What is read of a limb. One that is no body has no mass.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    id: ObjectId,
    pub position: Vec3,
    pub rotation: Quat,
    momentum: Vec3,
    mass: f32,
    pub is_awake: bool,
}

impl Reading {
    #[inline(always)]
    fn of((&id, &Transform { position, rotation, .. }, body): LimbParts<'_>) -> Self {
        let (mass, linear) = body.map_or((0.0, Vec3::ZERO), |(body, velocity)| (body.mass, velocity.linear));
        Self {
            id,
            position,
            rotation,
            momentum: linear * mass,
            mass,
            is_awake: body.is_some_and(|it| !it.0.is_asleep()),
        }
    }
}

/// Those of all limbs, since one pass is much cheaper than a look-up for each.
#[derive(Default)]
pub(super) struct Readings {
    list: Vec<Reading>,
    /// Where each was when it was last listed.
    places: IdTable<u32>,
}

impl Readings {
    pub fn fill(&mut self, world: &mut World) {
        self.list.clear();
        self.list
            .extend(world.ecs.query_mut::<LimbParts<'_>>().with::<&LimbOf>().into_iter().map(Reading::of));
        (0..).zip(&self.list).for_each(|(at, limb)| *self.places.slot(limb.id) = at);
    }

    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Reading> {
        self.list.get(*self.places.get(id)? as usize).filter(|limb| limb.id == id)
    }
}

/// Whether all of its bodies sleep.
pub(super) fn is_asleep(world: &World, ragdoll: &Ragdoll) -> bool {
    ragdoll.each_limb().all(|(_, limb)| world.peek(limb.object, Body::is_asleep) != Some(false))
}

/// The velocity of its centre of mass.
pub(super) fn velocity(world: &mut World, ragdoll: &Ragdoll) -> Vec3 {
    mean_velocity(
        ragdoll.each_limb().filter_map(|(_, it)| world.raw::<LimbParts<'_>>(it.object).map(Reading::of)),
    )
}

pub(super) fn mean_velocity(limbs: impl Iterator<Item = Reading>) -> Vec3 {
    let (momentum, mass) =
        limbs.fold((Vec3::ZERO, f32::MIN_POSITIVE), |sum, it| (sum.0 + it.momentum, sum.1 + it.mass));
    limited(momentum / mass)
}
