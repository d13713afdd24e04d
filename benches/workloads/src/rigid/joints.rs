//! A layout's links, as Tickwork's joints.

use tickwork_sim::scene::{JointDef, JointKind, ObjectDef};

use super::Link;

/// Joins the objects, of which there is one for each piece.
pub(super) fn join(objects: &mut [ObjectDef], links: &[Link]) {
    for &Link { pieces: [other, own], anchors } in links {
        let name = format!("piece{other}");
        objects[own].joints.push(JointDef::new(JointKind::Ball).to(name.clone()).anchor(anchors[1]));
        objects[other].name = Some(name);
    }
}
