//! Cameras. Their state is a resource that is left out of the checksum.

use crate::check::Checked;
use crate::scene::Camera;
use crate::snapshot::View;
use crate::{Content, ObjectId, PlayerId, Rules, Transform, World};

pub(crate) fn register(_rules: &mut Rules) {}

/// Errors name the key within `camera`.
pub(crate) fn check(_content: &Content, _camera: &Camera) -> Checked {
    Ok(())
}

/// A level has just started.
pub(crate) fn start(_world: &mut World) {}

pub(crate) fn step(_world: &mut World) {}

/// Where a camera that follows something is.
pub(crate) fn following(_world: &World, _id: ObjectId) -> Option<Transform> {
    None
}

pub(crate) fn capture(world: &World, cameras: &mut Vec<View>, _players: &mut Vec<(PlayerId, View)>) {
    for &(id, _) in &world.content.cameras {
        cameras.extend(world.transform(id).map(|eye| View { id: Some(id), ..View::new(eye) }));
    }
}
