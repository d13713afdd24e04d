//! A layout's links, as Tickwork's joints.

use tickwork_sim::scene::{JointDef, JointKind, ObjectDef};

use super::Link;
use super::ours::name;

/// Joins the objects, of which there is one for each piece.
pub(super) fn join(objects: &mut [ObjectDef], links: &[Link]) {
    for &Link { pieces: [other, own], anchors } in links {
        objects[own].joints.push(JointDef::new(JointKind::Ball).to(name(other)).anchor(anchors[1]));
    }
}
