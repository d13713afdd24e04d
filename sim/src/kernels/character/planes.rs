//! The nearest point that a set of planes allows.
//!
//! Solved exactly rather than by relaxation: a corner of any angle then has one answer, the same on every tick,
//! and planes that allow nothing are known for a squeeze instead of showing as a tremble. Planes are taken one
//! at a time. When one is broken the answer must lie on it, which leaves the same problem one dimension down.

use crate::math::{Vec3, max, min};

/// The squared sine under which two planes count as parallel. Smaller: their crease is mostly rounding.
const PARALLEL: f32 = 1e-8;

/// Allows the moves that go at least `offset` along `normal`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl Plane {
    /// How far `point` is on the wrong side.
    pub fn depth(&self, point: Vec3) -> f32 {
        self.offset - self.normal.dot(point)
    }
}

/// The point nearest to `wish` that breaks no plane by more than `slop`, if there is one.
pub(crate) fn project(wish: Vec3, planes: &[Plane], slop: f32) -> Option<Vec3> {
    let mut best = wish;
    for (count, plane) in planes.iter().enumerate() {
        if plane.depth(best) > slop {
            best = onto_plane(wish, plane, &planes[..count], slop)?;
        }
    }
    Some(best)
}

fn onto_plane(wish: Vec3, plane: &Plane, others: &[Plane], slop: f32) -> Option<Vec3> {
    let nearest = wish + plane.normal * plane.depth(wish);
    let mut best = nearest;
    for (count, other) in others.iter().enumerate() {
        if other.depth(best) > slop {
            let crease = plane.normal.cross(other.normal);
            let sine_squared = crease.length_squared();
            if sine_squared < PARALLEL {
                // Facing the same way, they differ by rounding. Face to face, they leave no room.
                best = (plane.normal.dot(other.normal) > 0.0)
                    .then(|| best + other.normal * other.depth(best))?;
                continue;
            }
            let point = nearest + crease.cross(plane.normal) * (other.depth(nearest) / sine_squared);
            best = onto_line(point, crease / sine_squared.sqrt(), &others[..count], slop)?;
        }
    }
    Some(best)
}

fn onto_line(point: Vec3, direction: Vec3, planes: &[Plane], slop: f32) -> Option<Vec3> {
    let (mut low, mut high) = (f32::MIN, f32::MAX);
    for plane in planes {
        let (rate, depth) = (plane.normal.dot(direction), plane.depth(point) - slop);
        if rate * rate < PARALLEL {
            if depth > 0.0 {
                return None;
            }
        } else if rate > 0.0 {
            low = max(low, depth / rate);
        } else {
            high = min(high, depth / rate);
        }
    }
    (low <= high).then(|| point + direction * 0.0_f32.clamp(low, high))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::vec3;

    fn plane(normal: Vec3, offset: f32) -> Plane {
        Plane { normal: normal.normalize(), offset }
    }

    #[test]
    fn a_sharp_corner_is_met_at_its_tip() {
        let walls =
            [plane(vec3(1.0, 0.0, 0.02), 0.0), plane(vec3(-1.0, 0.0, 0.02), 0.0), plane(Vec3::Y, 0.0)];
        let tip = project(vec3(0.01, -1.0, -1.0), &walls, 1e-7).unwrap();
        assert!(tip.length() < 1e-5, "{tip}");
    }

    #[test]
    fn a_crease_keeps_the_motion_along_it() {
        let planes = [plane(Vec3::X, 0.5), plane(Vec3::Y, 0.0)];
        assert_eq!(project(vec3(-1.0, -1.0, 3.0), &planes, 0.0), Some(vec3(0.5, 0.0, 3.0)));
    }

    #[test]
    fn a_squeeze_has_no_answer() {
        assert_eq!(project(Vec3::ZERO, &[plane(Vec3::Y, 0.0), plane(Vec3::NEG_Y, 0.01)], 1e-5), None);
        let pen = [vec3(1.0, 0.0, 0.0), vec3(-1.0, 0.0, 1.0), vec3(-1.0, 0.0, -1.0)]
            .map(|normal| plane(normal, 0.01));
        assert_eq!(project(Vec3::ZERO, &pen, 1e-5), None);
    }
}
