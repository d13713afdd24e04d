//! Keeping up with what a game writes.
//!
//! A game gets plain `&mut` references, so the sim learns what was written only after the fact. Each one
//! that is handed out is logged, and when the system returns, exactly those values are checked. A write that
//! can move a collider is also *unsettled* until the next call that changes the world. Only the last can be,
//! since the borrow has ended by then, and queries in between look at that one object directly.

use crate::scene::check;
use crate::world::hierarchy;
use crate::{ObjectId, Parent, Result, Transform, World};

/// How far a quaternion's squared length may be from 1 before it is scaled back. Tighter: writing back an
/// unchanged rotation would change its bits.
const UNIT_SLACK: f32 = 1e-5;

#[derive(Debug, Default)]
pub(crate) struct Writes {
    /// Each written component, by its place in the registry.
    components: Vec<(usize, ObjectId)>,
    resources: Vec<usize>,
    pub unsettled: Option<ObjectId>,
    /// Something was written that attached objects have to follow.
    moved_parent: bool,
}

impl Writes {
    pub fn clear(&mut self) {
        self.components.clear();
        self.resources.clear();
        (self.unsettled, self.moved_parent) = (None, false);
    }

    /// Whether attached objects may have yet to follow a write.
    pub fn may_have_moved_parent(&self) -> bool {
        self.moved_parent || self.unsettled.is_some()
    }

    pub fn resource(&mut self, at: usize) {
        if !self.resources.contains(&at) {
            self.resources.push(at);
        }
    }
}

impl World {
    /// Logs that a game holds, or just held, the component at `at` of the registry. Any earlier write is settled.
    pub(super) fn wrote(&mut self, at: usize, id: ObjectId) {
        debug_assert!(self.writes.unsettled.is_none_or(|last| last == id), "at most one object is unsettled");
        if self.writes.components.last() != Some(&(at, id)) {
            self.writes.components.push((at, id));
        }
        if self.rules.components[at].physical {
            self.writes.unsettled = Some(id);
        }
    }

    /// Tells the broad phase and the bodies of the last write. Every call that changes the world starts with it.
    #[inline]
    pub(crate) fn settle_write(&mut self) {
        let Some(id) = self.writes.unsettled.take() else { return };
        let Some((transform, parent)) = self.raw::<(&mut Transform, Option<&Parent>)>(id) else {
            return;
        };
        if (transform.rotation.length_squared() - 1.0).abs() > UNIT_SLACK
            && transform.rotation.length_squared().is_normal()
        {
            transform.rotation = transform.rotation.normalize();
        }
        let (parent, sound) = (parent.map(|parent| parent.id), check::transform(transform).is_ok());
        // A game can overwrite one object's `Parent` with another's.
        if parent.is_some_and(|parent| !self.directory.is_linked(parent, id)) {
            self.directory.rebuild_links(&mut self.ecs);
        }
        self.writes.moved_parent |= parent.is_some() || self.directory.children(id).next().is_some();
        if self.update_proxy(id) && sound {
            self.disturb(id);
        }
    }

    /// Checks all that was written since the last call, and lets attached objects follow.
    pub(crate) fn finish_writes(&mut self) -> Result {
        self.settle_write();
        for &(at, id) in &self.writes.components {
            let Some(entity) = self.directory.entity(id).and_then(|entity| self.ecs.entity(entity).ok())
            else {
                continue;
            };
            let entry = &self.rules.components[at];
            entry
                .ops
                .check(entity, &self.content)
                .map_err(|invalid| invalid.into_error(Some(self.label(id)), entry.name))?;
        }
        for &at in &self.writes.resources {
            let entry = &self.rules.resources[at];
            entry
                .ops
                .check(&self.resources.0[at], &self.content)
                .map_err(|invalid| invalid.into_error(None, entry.name))?;
        }
        if self.writes.moved_parent {
            hierarchy::settle(self);
        }
        self.writes.clear();
        Ok(())
    }
}
