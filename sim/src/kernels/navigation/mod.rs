//! The navigation mesh: baking it, searching it, and steering on it.
//!
//! The mesh holds the places where a character's *feet* can be, so it is already a radius clear of walls, and a
//! path is a line through it. All but heights is worked out as seen from above, with X and Z as a `Vec2`, and
//! "left" is the side of `Vec2::perp`. Ties go by index, and every loop is bounded by a count.

mod avoid;
mod bake;
mod bridges;
mod corridor;
mod funnel;
mod mesh;
mod nearby;
mod search;

pub(crate) use self::avoid::{Disc, HalfPlane, Obstacle, detours, nearest_allowed};
pub(crate) use self::bake::{Config, Face, Hindrance, Level, Stance, Volume, bake};
pub(crate) use self::corridor::Corridor;
pub(crate) use self::funnel::Corner;
pub(crate) use self::mesh::{Costs, Link, NavMesh, Place, Polygons, Reach};
pub(crate) use self::search::{Barrier, Search};
use crate::math::{Vec2, Vec3, max, vec2, vec3};

/// A point as seen from above.
#[inline]
pub(crate) fn level(point: Vec3) -> Vec2 {
    vec2(point.x, point.z)
}

/// The inverse of [`level`].
#[inline]
pub(crate) fn raised(point: Vec2, height: f32) -> Vec3 {
    vec3(point.x, height, point.y)
}

/// How far along a segment its nearest point to `point` is, from 0 to 1.
#[inline]
fn share_along(from: Vec2, to: Vec2, point: Vec2) -> f32 {
    ((point - from).dot(to - from) / max(from.distance_squared(to), 1e-12)).clamp(0.0, 1.0)
}

/// The point of a segment that is nearest to `point`.
#[inline]
pub(crate) fn nearest_on(from: Vec2, to: Vec2, point: Vec2) -> Vec2 {
    from + (to - from) * share_along(from, to, point)
}
