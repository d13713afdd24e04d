//! What is inside ghosts.

use crate::{Rules, World};

#[derive(Default)]
pub(crate) struct Scratch {}

pub(crate) fn register(_rules: &mut Rules) {}

pub(crate) fn step(_world: &mut World) {}

/// Ends the overlaps of what the game's systems have just despawned or disabled, on the same tick.
pub(crate) fn sweep_up(_world: &mut World) {}
