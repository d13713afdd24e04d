//! Stepping out of a wedge: a slot between two floors, or a gap between a ramp and a wall.
//!
//! A step needs ground under the capsule, and a wedge has none. So the edge of a walkable face bears a wedged
//! capsule without it, but only on a way that ends on that face. A climb that led nowhere would slip back and
//! start again, as a tremble.

use super::GroundState;
use super::controller::Controller;
use super::ground::{Climb, Ground, StrideEnd};
use super::triangle_cache::Support;
use crate::math::Vec3;

/// The length of a stride when looking ahead, in radii.
const LOOK: f32 = 0.1;
/// How many of them may be needed to reach walkable ground.
const LOOKS: u32 = 15;

impl Controller<'_> {
    /// Goes one stride of `wish` up the lip of a walkable face, if there is a way out over one.
    pub fn step_out_of_wedge(&mut self, wish: Vec3) -> Option<GroundState> {
        if wish.length() <= self.slop || !self.leads_out(wish.normalize()) {
            return None;
        }
        let (feet, touch) = self.rise(wish.clamp_length_max(self.stride_length()))?;
        let ground = self.stand_on(feet, &touch);
        Some(match self.is_walkable(ground.normal) {
            true => GroundState::Ground(ground),
            false => GroundState::Wedged(Ground { normal: Vec3::Y, ..ground }),
        })
    }

    /// Whether keeping to `heading` would rise all the way to walkable ground.
    fn leads_out(&mut self, heading: Vec3) -> bool {
        let (start, collisions) = (self.at, self.collisions.clone());
        let mut is_out = false;
        for _ in 0..LOOKS {
            let Some((feet, touch)) = self.rise(heading * (self.capsule.radius * LOOK)) else { break };
            (self.at, is_out) = (feet, self.is_walkable(touch.normal));
            if is_out {
                break;
            }
        }
        (self.at, self.collisions) = (start, collisions);
        is_out
    }

    /// Where a stride would end, and on what, if that is higher.
    fn rise(&mut self, wish: Vec3) -> Option<(Vec3, Support)> {
        self.cover_stride(wish.length(), self.stride_length());
        let StrideEnd { feet, support } = self.stride(wish, Vec3::Y, Climb::Lips)?;
        support.filter(|_| feet.y > self.at.y).map(|touch| (feet, touch))
    }
}
