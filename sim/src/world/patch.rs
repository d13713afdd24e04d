//! What a built-in resource is given when a state moves into an edit of its scene.
//!
//! Ids have changed by then, so a list that is kept in their order must be sorted again, and one that the scene fills
//! must take on the edit. `sim/migrate/` does all the rest.

use std::collections::{BTreeMap, BTreeSet};

use crate::scene::components::Origin;
use crate::value::Value;
use crate::world::rules::registry::position;
use crate::{Content, Data, ObjectId, Result, Rules, World};

/// Fills in one resource, which is at its default, in a world that has its objects.
pub(crate) type Patched = fn(&mut World, &Patch<'_>) -> Result;

pub(crate) struct Patch<'a> {
    pub rules: &'a Rules,
    /// The scene that the state was of.
    pub then: &'a Content,
    /// Today's blueprint for each of that scene's that has one.
    pub origins: &'a BTreeMap<Origin, Origin>,
    /// Each resource by its name, in the order of [`versions`](Self::versions).
    pub resources: [BTreeMap<String, Value>; 4],
    pub new: &'a BTreeSet<ObjectId>,
}

impl Patch<'_> {
    /// A resource, with today's ids: as it was saved, as the old scene began, as today's begins, and as that is after
    /// the game's `on_start`.
    pub fn versions<T: Data + Default>(&self) -> Result<[T; 4]> {
        Ok([self.version(0)?, self.version(1)?, self.version(2)?, self.version(3)?])
    }

    pub fn saved<T: Data + Default>(&self) -> Result<T> {
        self.version(0)
    }

    fn version<T: Data + Default>(&self, version: usize) -> Result<T> {
        let name = position::<T, _>(&self.rules.resources).map(|at| self.rules.resources[at].name);
        let value = name.and_then(|name| self.resources[version].get(name));
        Ok(value.map(Value::read_stored).transpose()?.unwrap_or_default())
    }

    /// Whether today's scene has added the object.
    pub fn is_new(&self, id: ObjectId) -> bool {
        self.new.contains(&id)
    }
}
