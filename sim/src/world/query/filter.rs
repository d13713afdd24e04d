//! Which objects a query may find.

use smallvec::SmallVec;

use crate::world::broad::{Proxy, Want};
use crate::world::hierarchy;
use crate::{Kind, Layers, ObjectId, World};

/// Which objects a query may find. The default takes every enabled solid, and no ghost.
///
/// ```
/// use tickwork_sim::{Filter, Layers, ObjectId};
///
/// fn enemies_of(me: ObjectId) -> Filter {
///     Filter::default().layers(Layers::only(2) | Layers::only(3)).excluding(me)
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    layers: Layers,
    kind: Option<Kind>,
    pub(crate) want: Want,
    excluded: SmallVec<[ObjectId; 4]>,
}

impl Default for Filter {
    fn default() -> Self {
        Self { layers: Layers::ALL, kind: None, want: Want::Solids, excluded: SmallVec::new() }
    }
}

impl Filter {
    /// Takes only objects that are on one of these layers.
    #[must_use]
    pub fn layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Takes only objects of this kind.
    #[must_use]
    pub fn kind(self, kind: impl Into<Kind>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Takes ghosts as well as solids.
    #[must_use]
    pub fn with_ghosts(self) -> Self {
        Self { want: Want::Both, ..self }
    }

    /// Takes ghosts, and no solids.
    #[must_use]
    pub fn only_ghosts(self) -> Self {
        Self { want: Want::Ghosts, ..self }
    }

    /// Leaves out one more object, everything that is attached to it, and the limbs of its ragdoll.
    #[must_use]
    pub fn excluding(mut self, id: ObjectId) -> Self {
        self.excluded.push(id);
        self
    }

    /// Ghosts and solids are told apart by the search itself.
    pub(crate) fn accepts(&self, world: &World, proxy: &Proxy) -> bool {
        self.layers.meets(proxy.collider.layers)
            && self.kind.is_none_or(|kind| kind == proxy.kind)
            && (self.excluded.is_empty()
                || !hierarchy::wholes(world, proxy.id).any(|id| self.excluded.contains(&id)))
    }
}
