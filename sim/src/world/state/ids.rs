//! Which ids are in use, and where their objects are stored.
//!
//! An id is a generational index: a slot, and how many objects have had it before. Which slot comes next is state
//! ([`Ids`]), while where an object is in hecs is not ([`Directory`]), and is worked out again after every restore.

use std::collections::BTreeMap;

use hecs::Entity;
use serde::{Deserialize, Serialize};

use crate::scene::check::{Checked, Invalid};
use crate::{Content, ObjectId, Parent, limits};

/// The allocation of ids. It is state, so that a rollback hands out the same ids again.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ids {
    /// By slot: the generation of its object, or of the next one.
    generations: Vec<u32>,
    /// Slots to reuse, last first.
    free: Vec<u32>,
    /// The static objects that a game changed or despawned, ascending. The content's copy of these is void.
    changed: Vec<u32>,
}

reusing_clone!(Ids { generations, free, changed });

impl Ids {
    /// `None` once every slot is in use.
    pub fn allocate(&mut self) -> Option<ObjectId> {
        let slot = self.free.pop().or_else(|| {
            (self.generations.len() < limits::OBJECTS).then(|| {
                self.generations.push(0);
                self.generations.len() as u32 - 1
            })
        })?;
        Some(ObjectId::live(slot, self.generations[slot as usize]))
    }

    pub fn release(&mut self, id: ObjectId) {
        debug_assert_eq!(u64::from(self.generations[id.index()]), id.generation(), "an id is released once");
        // A slot that has had every generation is never used again, so no id comes round twice.
        if let Some(next) = self.generations[id.index()].checked_add(1) {
            self.generations[id.index()] = next;
            self.free.push(id.index() as u32);
        }
    }

    pub fn mark_changed(&mut self, id: ObjectId) {
        debug_assert!(id.is_scenery(), "only a static object has a copy in the content");
        if let Err(at) = self.changed.binary_search(&(id.index() as u32)) {
            self.changed.insert(at, id.index() as u32);
        }
    }

    pub fn changed(&self) -> &[u32] {
        &self.changed
    }

    pub fn reserve(&mut self, more: usize) {
        self.generations.reserve(more);
        self.free.reserve(self.generations.len() + more);
    }

    pub fn check(&self, content: &Content) -> Checked {
        let mut free = self.free.clone();
        free.sort_unstable();
        let sound = |list: &[u32], end: usize| {
            list.is_sorted_by(|a, b| a < b) && list.last().is_none_or(|&last| (last as usize) < end)
        };
        if self.generations.len() <= limits::OBJECTS
            && sound(&free, self.generations.len())
            && sound(&self.changed, content.statics.objects.len())
        {
            return Ok(());
        }
        Err(Invalid::new("", "lists a slot twice, or one that does not exist"))
    }

    /// Whether a stored state may have objects with exactly these ids.
    pub fn admits(&self, objects: &BTreeMap<ObjectId, impl Sized>) -> bool {
        let issued = |id: &ObjectId| match id.is_scenery() {
            true => id.generation() == 0 && self.changed.binary_search(&(id.index() as u32)).is_ok(),
            false => self.generations.get(id.index()).is_some_and(|&now| u64::from(now) == id.generation()),
        };
        let taken =
            |&slot: &u32| objects.contains_key(&ObjectId::live(slot, self.generations[slot as usize]));
        objects.keys().all(issued) && !self.free.iter().any(taken)
    }
}

/// From ids to hecs's entities, and to their children. It is derived from the state, and no result depends on an `Entity`.
#[derive(Debug, Default)]
pub(crate) struct Directory {
    slots: Vec<Option<(ObjectId, Entity)>>,
    /// The changed static objects: where each is now, or `None` if it was despawned.
    changed: BTreeMap<ObjectId, Option<Entity>>,
    /// Each parent with each of its children that is in the state, in order.
    links: Vec<(ObjectId, ObjectId)>,
}

impl Directory {
    /// Where an object is in the state. `None` if it is gone, or is a static object still in the content.
    #[inline]
    pub fn entity(&self, id: ObjectId) -> Option<Entity> {
        if id.is_scenery() {
            return self.changed.get(&id).copied().flatten();
        }
        self.slots.get(id.index())?.filter(|&(holder, _)| holder == id).map(|(_, entity)| entity)
    }

    /// Whether the content's copy of a static object is void.
    #[inline]
    pub fn is_changed(&self, id: ObjectId) -> bool {
        !self.changed.is_empty() && self.changed.contains_key(&id)
    }

    /// How many static objects have left the content, for the state or for good.
    pub fn changed_statics(&self) -> usize {
        self.changed.len()
    }

    #[inline]
    pub fn set(&mut self, id: ObjectId, entity: Option<Entity>) {
        if id.is_scenery() {
            self.changed.insert(id, entity);
            return;
        }
        if self.slots.len() <= id.index() {
            self.slots.resize(id.index() + 1, None);
        }
        debug_assert!(
            entity.is_none() || self.slots[id.index()].is_none(),
            "a slot has one object at a time"
        );
        self.slots[id.index()] = entity.map(|entity| (id, entity));
    }

    pub fn reserve(&mut self, more: usize) {
        self.slots.reserve(more);
        self.links.reserve(more);
    }

    pub fn children(&self, parent: ObjectId) -> impl Iterator<Item = ObjectId> {
        let from = &self.links[self.links.partition_point(|link| link.0 < parent)..];
        from.iter().take_while(move |link| link.0 == parent).map(|link| link.1)
    }

    /// Whether any object of the state is attached to another.
    pub fn has_links(&self) -> bool {
        !self.links.is_empty()
    }

    pub fn is_linked(&self, parent: ObjectId, child: ObjectId) -> bool {
        self.links.binary_search(&(parent, child)).is_ok()
    }

    pub fn link(&mut self, parent: ObjectId, child: ObjectId) {
        if let Err(at) = self.links.binary_search(&(parent, child)) {
            self.links.insert(at, (parent, child));
        }
    }

    pub fn unlink(&mut self, parent: ObjectId, child: ObjectId) {
        if let Ok(at) = self.links.binary_search(&(parent, child)) {
            self.links.remove(at);
        }
    }

    pub fn rebuild_links(&mut self, ecs: &mut hecs::World) {
        self.links.clear();
        self.links
            .extend(ecs.query_mut::<(&Parent, &ObjectId)>().into_iter().map(|(parent, &id)| (parent.id, id)));
        self.links.sort_unstable();
    }

    pub fn rebuild(&mut self, ecs: &mut hecs::World, ids: &Ids) {
        self.slots.clear();
        self.slots.resize(ids.generations.len(), None);
        self.changed.clear();
        self.changed.extend(ids.changed.iter().map(|&index| (ObjectId::scenery(index), None)));
        for (entity, &id) in ecs.query_mut::<(Entity, &ObjectId)>() {
            self.set(id, Some(entity));
        }
        self.rebuild_links(ecs);
    }
}
