//! Everything that can affect a later tick, and the four things that are done to all of it at once:
//! copying (`saved`), hashing (`checksum`), describing (`dump`) and sending (`bytes`).

mod checksum;
mod dump;
mod encode;
pub(crate) mod ids;
pub(crate) mod resources;
mod saved;

use hecs::Archetype;
use smallvec::SmallVec;

pub use self::checksum::{Checksums, Layout};
pub use self::dump::StateDump;
pub use self::saved::SavedState;
use crate::{ObjectId, Rules};

/// The components of a table, as ascending places in the registry.
type Members = SmallVec<[u16; 16]>;

/// The registered components of each of hecs's archetypes. Those are only ever appended, and so is this.
#[derive(Debug, Default)]
pub(crate) struct Tables(Vec<Members>);

impl Tables {
    /// Catches up with the archetypes that were made since the last call.
    #[inline]
    pub fn update(&mut self, ecs: &hecs::World, rules: &Rules) {
        if ecs.archetypes().len() > self.0.len() {
            self.0.extend(ecs.archetypes().skip(self.0.len()).map(|archetype| members(archetype, rules)));
        }
    }

    /// The archetypes that hold objects, with their components.
    fn occupied<'a>(&'a self, ecs: &'a hecs::World) -> impl Iterator<Item = (&'a Archetype, &'a Members)> {
        assert_eq!(ecs.archetypes().len(), self.0.len(), "`update` follows every change of structure");
        ecs.archetypes().zip(&self.0).filter(|(archetype, _)| !archetype.is_empty())
    }
}

fn members(archetype: &Archetype, rules: &Rules) -> Members {
    let places = (0..).zip(&rules.components).filter(|(_, entry)| archetype.has_dynamic(entry.type_id));
    let members: Members = places.map(|(place, _)| place).collect();
    let present = archetype.component_types().len() - usize::from(archetype.has::<ObjectId>());
    assert_eq!(members.len(), present, "a built-in system added a component that it did not register");
    members
}
