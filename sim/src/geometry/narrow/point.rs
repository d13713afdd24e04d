//! A point of a contact manifold.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::math::Vec3;

/// Four points span any flat patch well enough to hold a body still.
pub(crate) const MAX_POINTS: usize = 4;

/// One point of a manifold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct ContactPoint {
    /// From the body's centre of mass to its surface, along the world's axes.
    pub anchor: Vec3,
    /// The gap along the normal, in metres; negative in overlap.
    pub separation: f32,
}

impl ContactPoint {
    #[inline(always)]
    pub fn row(&self) -> f32x4 {
        f32x4::from([self.anchor.x, self.anchor.y, self.anchor.z, self.separation])
    }
}
