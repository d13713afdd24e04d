//! The part of a snapshot that says how far each effect has got.

use serde::{Deserialize, Serialize};

use super::LookDef;
use super::emitter::Emitter;
use crate::ObjectId;
use crate::rig::Rig;

/// The emitters, flip-books and hidden nodes of one tick, for static objects and all others alike.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Effects {
    /// Those that give off particles, or whose particles are still alive.
    pub emitters: Vec<Emitter>,
    /// The tick on which the flip-book of each of these objects started, in id order.
    pub flipbooks: Vec<(ObjectId, u64)>,
    /// The tick on which all other flip-books started: the level's first.
    pub since: u64,
    /// The nodes that a game has shown or hidden, by id and then by joint.
    pub nodes: Vec<NodeSwitch>,
}

/// A node of an object's model that is not as the object's look has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeSwitch {
    /// The object.
    pub id: ObjectId,
    /// An index into its model's [`Rig::joints`].
    pub joint: u32,
    /// False: neither it nor what is under it is drawn.
    pub visible: bool,
}

impl Effects {
    /// The tick on which an object's flip-book showed its first frame.
    pub fn flipbook_start(&self, id: ObjectId) -> u64 {
        self.flipbooks.binary_search_by_key(&id, |it| it.0).map_or(self.since, |at| self.flipbooks[at].1)
    }

    /// The part of [`nodes`](Self::nodes) that is about one object.
    pub fn nodes_of(&self, id: ObjectId) -> &[NodeSwitch] {
        let rest = &self.nodes[self.nodes.partition_point(|it| it.id < id)..];
        &rest[..rest.partition_point(|it| it.id == id)]
    }
}

impl LookDef {
    /// For each joint of the object's model, whether the meshes at it are hidden, once `switches` have had their say.
    pub fn hidden_nodes(&self, rig: &Rig, switches: &[NodeSwitch]) -> Vec<bool> {
        let mut hidden: Vec<_> =
            rig.joints.iter().map(|joint| joint.hidden || self.hide.contains(&joint.name)).collect();
        for switch in switches {
            hidden.get_mut(switch.joint as usize).into_iter().for_each(|it| *it = !switch.visible);
        }
        for (at, joint) in rig.joints.iter().enumerate() {
            hidden[at] |= joint.parent.is_some_and(|parent| hidden[parent as usize]);
        }
        hidden
    }
}
