//! What appeared and went between two snapshots.

use std::collections::BTreeMap;

use super::{Instance, Snapshot};
use crate::ObjectId;

/// The instances that an engine mirroring the sim has to make and remove. Remove first: an id is in both lists
/// if it now stands for something that looks different, as it can after a rollback or a change of level.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// In id order.
    pub went: Vec<ObjectId>,
    /// In id order.
    pub appeared: Vec<ObjectId>,
}

impl Snapshot {
    /// What changed since `earlier`, which may be any snapshot: of a skipped, later or rolled-back tick too.
    pub fn changes_since(&self, earlier: &Self) -> Changes {
        let same_statics = self.scenery.revision == earlier.scenery.revision;
        let same_level = self.content.look_hash() == earlier.content.look_hash();
        let looks = |snapshot: &Self| -> BTreeMap<_, _> {
            let statics: &[Instance] = if same_statics { &[] } else { &snapshot.scenery.instances };
            snapshot
                .instances
                .iter()
                .chain(statics)
                .map(|instance| (instance.id, instance.appearance))
                .collect()
        };
        let (before, now) = (looks(earlier), looks(self));
        let only_in = |these: &BTreeMap<ObjectId, _>, those: &BTreeMap<ObjectId, _>| {
            these
                .iter()
                .filter(|&(id, look)| !same_level || those.get(id) != Some(look))
                .map(|(&id, _)| id)
                .collect()
        };
        Changes { went: only_in(&before, &now), appeared: only_in(&now, &before) }
    }
}
