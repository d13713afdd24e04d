//! The lines that shapes are outlined with.

use std::f32::consts::TAU;

use crate::Transform;
use crate::math::{Vec3, sin_cos};

/// Lines in a circle.
const SEGMENTS: u32 = 32;

/// Hands each line, by its two ends, to a function.
pub(crate) struct Pen<'a>(pub &'a mut dyn FnMut(Vec3, Vec3));

impl Pen<'_> {
    pub fn line(&mut self, from: Vec3, to: Vec3) {
        (self.0)(from, to);
    }

    /// A capsule of radius 1 whose caps are centred at ±`reach`.
    pub fn rounded(&mut self, frame: &Transform, reach: f32) {
        self.tube(frame, reach);
        for (up, across) in [Vec3::Y, Vec3::NEG_Y].into_iter().flat_map(|up| [(up, Vec3::X), (up, Vec3::Z)]) {
            self.arc(frame, up * reach, [across, up], [0.0, 0.5 * TAU]);
        }
    }

    /// Circles of radius 1 at ±`reach`, and four lines between them.
    pub fn tube(&mut self, frame: &Transform, reach: f32) {
        let up = Vec3::Y * reach;
        self.arc(frame, up, [Vec3::X, Vec3::Z], [0.0, TAU]);
        if reach > 0.0 {
            self.arc(frame, -up, [Vec3::X, Vec3::Z], [0.0, TAU]);
            for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
                self.line(frame.to_world(side - up), frame.to_world(side + up));
            }
        }
    }

    /// Part of a circle, between two angles from the first axis towards the second. It goes round at most once.
    pub fn arc(&mut self, frame: &Transform, center: Vec3, axes: [Vec3; 2], [from, to]: [f32; 2]) {
        let span = crate::math::min(to - from, TAU);
        let segments = ((span / TAU * SEGMENTS as f32).round() as u32).max(1);
        let point = |segment: u32| {
            let (sin, cos) = sin_cos(from + span * segment as f32 / segments as f32);
            frame.to_world(center + axes[0] * cos + axes[1] * sin)
        };
        (0..segments).for_each(|segment| self.line(point(segment), point(segment + 1)));
    }
}
