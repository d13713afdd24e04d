//! Movers that have a shape.

use crate::World;

#[derive(Default)]
pub(crate) struct Scratch {}

/// Moves every active mover that has a `Collider` and no `Parent`, ghosts too (`Drift::advance` is the free flight).
pub(crate) fn step(_world: &mut World) {}
