//! Moving the frames of a joint, for a system whose joints do not start in the pose that they are measured from.

use super::Joints;
use super::api::rouse;
use crate::World;
use crate::math::{Quat, Vec3};
use crate::scene::JointId;

/// A frame that moves less than this, in metres or as a quaternion, lets its bodies sleep on.
const UNNOTICED: f32 = 1e-5;

/// Says whether a joint is a limp ragdoll's, which may give more and is solved more cheaply.
pub(crate) fn set_supple(world: &mut World, id: JointId, supple: bool) {
    let list = &mut world.resources.get_mut::<Joints>().list;
    if let Ok(at) = list.binary_search_by_key(&id, |joint| joint.id) {
        list[at].supple = supple;
    }
}

/// Gives a joint its two frames, whose X is the axis, and its anchor on the other end. Each is in its own object's
/// space. It does nothing if the joint is gone.
pub(crate) fn reframe(world: &mut World, id: JointId, frames: [Quat; 2], to_anchor: Vec3) {
    let list = &mut world.resources.get_mut::<Joints>().list;
    let Ok(at) = list.binary_search_by_key(&id, |joint| joint.id) else { return };
    let (joint, frames) = (&mut list[at], frames.map(Quat::normalize));
    let is_same = joint.frames.iter().zip(frames).all(|(old, new)| old.abs_diff_eq(new, UNNOTICED))
        && joint.anchors[1].abs_diff_eq(to_anchor, UNNOTICED);
    if !is_same && to_anchor.is_finite() && frames.iter().all(|frame| frame.is_finite()) {
        (joint.frames, joint.anchors[1]) = (frames, to_anchor);
        let joint = *joint;
        rouse(world, &joint);
    }
}

/// Tells a joint where its end that is no body starts this tick from, once that and what hangs from it have been moved as one.
pub(crate) fn remoor(world: &mut World, id: JointId, from: &crate::Transform) {
    let list = &mut world.resources.get_mut::<Joints>().list;
    let found = list.binary_search_by_key(&id, |joint| joint.id).ok();
    if let Some(mooring) = found.and_then(|at| list[at].mooring.as_mut()) {
        (mooring.position, mooring.rotation) = (from.position, from.rotation);
    }
}
