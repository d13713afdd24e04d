//! Hashing the state.
//!
//! A component's checksum is the sum of one hash per object, seeded by its id, and the whole is a sum over
//! components, seeded by their names. Sums don't care for order, so nothing is sorted, and neither hecs's
//! storage order nor the order of registration can show.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::value::Schema;
use crate::{EventKind, ObjectId, Rules, World};

/// The names and fields of the hashed components and resources of one build of a game, and the names of its events. A
/// recording keeps it, so that a later build can compare only what the recording knew.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    parts: Vec<(String, Schema)>,
    events: Vec<String>,
}

impl Layout {
    /// The names of its parts, in the order of [`Checksums::parts`].
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.parts.iter().map(|(name, _)| name.as_str())
    }

    /// The fields that the part of this name had.
    pub fn schema(&self, name: &str) -> Option<&Schema> {
        self.parts.iter().find(|(part, _)| part == name).map(|(_, schema)| schema)
    }

    /// The kinds of event that could happen.
    pub fn events(&self) -> &[String] {
        &self.events
    }

    pub(crate) fn of(rules: &Rules) -> Self {
        let components =
            rules.components.iter().filter(|entry| entry.hashed).map(|it| (it.name, it.ops.schema()));
        let resources =
            rules.resources.iter().filter(|entry| entry.hashed).map(|it| (it.name, it.ops.schema()));
        let events = EventKind::BUILT_IN.into_iter().map(EventKind::name);
        Self {
            parts: components.chain(resources).map(|(name, schema)| (name.to_owned(), schema)).collect(),
            events: events.chain(rules.events.iter().map(|it| it.name)).map(str::to_owned).collect(),
        }
    }
}

/// The checksum of each part of a [`Layout`], and of them all.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checksums {
    /// Under a sim's own layout, the same as [`Sim::checksum`](crate::Sim::checksum).
    pub total: u64,
    /// In the layout's order. A component that no object has, or that the game no longer registers, is 0.
    pub parts: Vec<u64>,
}

/// A part's share of the total: none if it is empty, so that registering a component changes no checksum.
fn share(name: &str, sum: u64) -> u64 {
    if sum == 0 { 0 } else { xxh3_64_with_seed(name.as_bytes(), sum) }
}

impl World {
    pub(crate) fn checksum(&self) -> u64 {
        let sums = self.component_sums(|at| self.rules.components[at].hashed.then_some(None));
        let components = self.rules.components.iter().zip(sums).map(|(entry, sum)| share(entry.name, sum));
        let resources = self.rules.resources.iter().zip(&self.resources.0).filter(|(entry, _)| entry.hashed);
        let resources = resources.map(|(entry, resource)| share(entry.name, entry.checksum(resource, None)));
        components.chain(resources).fold(self.tick_share(), u64::wrapping_add)
    }

    /// Hashes what `recorded` knew, as it knew it. `own` is this build's layout.
    pub(crate) fn checksums(&self, own: &Layout, recorded: &Layout, out: &mut Checksums) {
        // A part whose fields are unchanged takes the fast path.
        let schema = |name: &str| {
            let theirs = recorded.schema(name)?;
            Some((!std::ptr::eq(own, recorded) && own.schema(name) != Some(theirs)).then_some(theirs))
        };
        let wanted: SmallVec<[_; 64]> =
            self.rules.components.iter().map(|entry| schema(entry.name)).collect();
        let sums = self.component_sums(|at| wanted[at]);
        let part = |name: &str| match self.rules.components.iter().position(|entry| entry.name == name) {
            Some(at) => sums[at],
            None => {
                let mut resources = self.rules.resources.iter().zip(&self.resources.0);
                let found = resources.find(|(entry, _)| entry.name == name);
                found.map_or(0, |(entry, resource)| entry.checksum(resource, schema(name).flatten()))
            }
        };
        out.parts.clear();
        out.parts.extend(recorded.names().map(part));
        let shares = recorded.names().zip(&out.parts).map(|(name, &sum)| share(name, sum));
        out.total = shares.fold(self.tick_share(), u64::wrapping_add);
    }

    /// By place in the registry. `wanted` says whether to hash a component, and under which older schema.
    fn component_sums<'a>(
        &self,
        wanted: impl Fn(usize) -> Option<Option<&'a Schema>>,
    ) -> SmallVec<[u64; 64]> {
        let mut sums = SmallVec::<[u64; 64]>::from_elem(0_u64, self.rules.components.len());
        for (archetype, members) in self.tables.occupied(&self.ecs) {
            let Some(ids) = archetype.get::<&ObjectId>() else { continue };
            for at in members.iter().copied().map(usize::from) {
                let Some(recorded) = wanted(at) else { continue };
                sums[at] =
                    sums[at].wrapping_add(self.rules.components[at].ops.checksum(archetype, &ids, recorded));
            }
        }
        sums
    }

    fn tick_share(&self) -> u64 {
        xxh3_64_with_seed(b"tick", self.tick)
    }
}
