//! Saving and restoring in memory: the fast path of rollback.
//!
//! A saved state is a copy of each of hecs's tables, column by column. Restoring does not rebuild the world.
//! An object's id is a column like any other, and an `Entity` means nothing, so it is enough to give each
//! table the saved *number* of rows and copy the columns back over them. Projectiles change the structure on
//! most ticks, but the count only by a few, so a restore is a handful of spawns and a few block copies.

use std::sync::Arc;

use super::Members;
use super::ids::Ids;
use super::resources::Resources;
use crate::world::rules::Bound;
use crate::world::rules::registry::Erased;
use crate::{Content, Error, ErrorKind, ObjectId, Result, Rules, World};

/// A copy of a sim's whole state. It shares the content, and saving into it again reuses its memory.
pub struct SavedState {
    content: Arc<Content>,
    rules: Arc<Rules>,
    bound: Arc<Bound>,
    tick: u64,
    resources: Resources,
    /// Tables that are no longer in use stay, empty, for their memory.
    tables: Vec<Table>,
    /// The step had failed, so this is half a tick.
    pub(crate) fault: Option<Error>,
}

struct Table {
    members: Members,
    ids: Vec<ObjectId>,
    columns: Vec<Erased>,
}

impl SavedState {
    /// The tick that it holds.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The memory that its objects and resources take, leaving out what components hold on the heap.
    pub fn size_in_bytes(&self) -> usize {
        let row = |table: &Table| {
            let columns = table.members.iter().map(|&at| self.rules.components[usize::from(at)].ops.size());
            size_of::<ObjectId>() + columns.sum::<usize>()
        };
        let resources =
            self.rules.resources.iter().zip(&self.resources.0).map(|(entry, it)| entry.ops.bytes(it));
        self.tables.iter().map(|table| table.ids.len() * row(table)).chain(resources).sum()
    }

    fn table(&self, members: &Members) -> Option<&Table> {
        self.tables.iter().find(|table| table.members == *members)
    }
}

impl std::fmt::Debug for SavedState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SavedState(tick {})", self.tick)
    }
}

/// `Arc::clone_from` without the atomic writes when nothing changes.
fn share<T>(to: &mut Arc<T>, from: &Arc<T>) {
    if !Arc::ptr_eq(to, from) {
        *to = Arc::clone(from);
    }
}

impl World {
    pub(crate) fn save(&self) -> SavedState {
        let mut saved = SavedState {
            content: Arc::clone(&self.content),
            rules: Arc::clone(&self.rules),
            bound: Arc::clone(&self.bound),
            tick: self.tick,
            resources: Resources::initial(&self.rules),
            tables: Vec::new(),
            fault: None,
        };
        self.save_into(&mut saved);
        saved
    }

    pub(crate) fn save_into(&self, saved: &mut SavedState) {
        if !Arc::ptr_eq(&saved.rules, &self.rules) {
            *saved = self.save();
            return;
        }
        share(&mut saved.content, &self.content);
        share(&mut saved.bound, &self.bound);
        saved.tick = self.tick;
        saved.resources.copy_from(&self.resources, &self.rules);
        saved.tables.iter_mut().for_each(|table| table.ids.clear());
        for (archetype, members) in self.tables.occupied(&self.ecs) {
            let entries = members.iter().map(|&at| &self.rules.components[usize::from(at)]);
            let at = saved.tables.iter().position(|table| table.members == *members).unwrap_or_else(|| {
                let columns = entries.clone().map(|entry| entry.ops.new_column()).collect();
                saved.tables.push(Table { members: members.clone(), ids: Vec::new(), columns });
                saved.tables.len() - 1
            });
            let table = &mut saved.tables[at];
            table.ids.extend_from_slice(archetype.get::<&ObjectId>().as_deref().unwrap_or_default());
            entries.zip(&mut table.columns).for_each(|(entry, column)| entry.ops.save(archetype, column));
        }
    }

    pub(crate) fn restore(&mut self, saved: &SavedState) -> Result {
        if !Arc::ptr_eq(&self.rules, &saved.rules) && !self.rules.same_types(&saved.rules) {
            return Err(ErrorKind::BadState("it was saved by a sim of another game".to_owned()).into());
        }
        if !Arc::ptr_eq(&self.content, &saved.content) {
            self.content = Arc::clone(&saved.content);
            self.discard_scratch();
        }
        share(&mut self.bound, &saved.bound);
        self.match_row_counts(saved);
        for (archetype, members) in self.tables.occupied(&self.ecs) {
            let table = saved.table(members).expect("only saved tables have rows");
            if let Some(mut ids) = archetype.get::<&mut ObjectId>() {
                ids.copy_from_slice(&table.ids);
            }
            for (&at, column) in members.iter().zip(&table.columns) {
                self.rules.components[usize::from(at)].ops.restore(column, archetype);
            }
        }
        debug_assert_eq!(
            self.ecs.len() as usize,
            saved.tables.iter().map(|table| table.ids.len()).sum(),
            "every row was overwritten"
        );
        self.tick = saved.tick;
        self.resources.copy_from(&saved.resources, &self.rules);
        self.derive_from_state();
        Ok(())
    }

    /// Spawns and despawns until each table is as long as the saved one. What the rows hold is overwritten next.
    fn match_row_counts(&mut self, saved: &SavedState) {
        let surplus = &mut self.scratch.entities;
        for (archetype, members) in self.tables.occupied(&self.ecs) {
            let wanted = saved.table(members).map_or(0, |table| table.ids.len());
            let ids = archetype.get::<&ObjectId>();
            let extra = ids.as_deref().and_then(|ids| ids.get(wanted..)).unwrap_or_default();
            surplus.extend(extra.iter().rev().filter_map(|&id| self.directory.entity(id)));
        }
        for entity in surplus.drain(..) {
            self.ecs.despawn(entity).expect("the directory lists live entities");
        }
        for table in saved.tables.iter().filter(|table| !table.ids.is_empty()) {
            let live = self.tables.occupied(&self.ecs).find(|(_, members)| **members == table.members);
            for row in live.map_or(0, |(archetype, _)| archetype.len() as usize)..table.ids.len() {
                let builder = self.scratch.builder.add(table.ids[row]);
                for (&at, column) in table.members.iter().zip(&table.columns) {
                    self.rules.components[usize::from(at)].ops.add(column, row, builder);
                }
                self.ecs.spawn(builder.build());
            }
            self.tables.update(&self.ecs, &self.rules);
        }
    }

    /// Brings all that is not state into line with a state that was just put in place.
    pub(super) fn derive_from_state(&mut self) {
        self.tables.update(&self.ecs, &self.rules);
        self.directory.rebuild(&mut self.ecs, self.resources.get::<Ids>());
        self.writes.clear();
        self.touches.clear();
        self.events.begin(self.tick);
        self.commands.clear();
        self.broad.invalidate();
    }
}
