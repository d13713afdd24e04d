//! Outlines of collision shapes and bounding volumes.

use super::DebugLine;
use crate::World;

pub(super) fn outlines(_world: &World, _lines: &mut Vec<DebugLine>) {}
