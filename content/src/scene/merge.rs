//! Lays one table over another, key by key: an object over its prefab, a file over what it includes.
//!
//! Tables merge; anything else, lists included, is replaced. Some keys rule each other out, as `box` and
//! `sphere` do. Keeping both would make it impossible to give one crate another shape, so the upper table's
//! choice drops the lower one's.

use super::motion::MOTIONS;
use super::navigation::DRIVERS;
use super::shape::SHAPES;
use crate::document::{Data, Entry, Node};

/// Which part of a scene a table is, as far as merging cares.
#[derive(Clone, Copy)]
pub(super) enum Part {
    File,
    Prefabs,
    Object,
    Shape,
    Character,
    Kinematic,
    Plain,
}

impl Part {
    fn inside(self, key: &str) -> Self {
        match (self, key) {
            (Self::File, "prefab") => Self::Prefabs,
            (Self::Prefabs, _) => Self::Object,
            (Self::Object, "shape") => Self::Shape,
            (Self::Object, "character") => Self::Character,
            (Self::Object, "kinematic") => Self::Kinematic,
            _ => Self::Plain,
        }
    }

    /// The keys that can't stand beside `key`.
    fn rivals(self, key: &str) -> &'static [&'static str] {
        match (self, key) {
            (Self::Object, _) if MOTIONS.contains(&key) => &MOTIONS,
            (Self::Shape, _) => &SHAPES,
            (Self::Character, _) if DRIVERS.contains(&key) => &DRIVERS,
            (Self::Kinematic, "keys") => &["velocity", "spin"],
            (Self::Kinematic, "velocity" | "spin") => &["keys"],
            _ => &[],
        }
    }
}

pub(super) fn merge(lower: &Node, upper: &Node, part: Part) -> Node {
    let (Data::Table(below), Data::Table(above)) = (&lower.data, &upper.data) else {
        return upper.clone();
    };
    let survives = |entry: &&Entry| {
        upper.entry(&entry.key).is_none()
            && part.rivals(&entry.key).iter().all(|key| upper.entry(key).is_none())
    };
    let laid_over = |entry: &Entry| match lower.get(&entry.key) {
        Some(under) => Entry { node: merge(under, &entry.node, part.inside(&entry.key)), ..entry.clone() },
        None => entry.clone(),
    };
    Node::table(upper.at, below.iter().filter(survives).cloned().chain(above.iter().map(laid_over)).collect())
}
