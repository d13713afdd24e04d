//! Which bodies lie asleep, for code that asks that of many.

use super::Body;
use crate::base::id::IdTable;
use crate::{Collider, Object, ObjectId, Parent, Velocity, World};

/// It is true of the moment when it was filled.
#[derive(Default)]
pub(crate) struct SleepingSet {
    ids: IdTable<Option<ObjectId>>,
}

impl SleepingSet {
    /// Those that are free, enabled and solid.
    pub fn fill(&mut self, world: &mut World) {
        self.clear();
        let bodies = world.ecs.query_mut::<(&ObjectId, &Body, &Object, &Velocity)>().with::<&Collider>();
        for (&id, body, object, velocity) in bodies.without::<&Parent>() {
            self.note(
                id,
                body.asleep && object.is_active() && !object.ghost && *velocity == Velocity::default(),
            );
        }
    }

    #[inline]
    pub(super) fn note(&mut self, id: ObjectId, sleeps: bool) {
        *self.ids.slot(id) = sleeps.then_some(id);
    }

    pub(super) fn clear(&mut self) {
        self.ids.reset();
    }

    #[inline]
    pub fn contains(&self, id: ObjectId) -> bool {
        self.ids.get(id) == Some(&Some(id))
    }
}
