//! Round shapes as triangles, for callers that only understand those.

use std::f32::consts::TAU;

use crate::geometry::Mesh;
use crate::math::{Vec3, sin_cos};

/// Sides around Y. With 48, a flat side is at most 0.2% of the radius inside the true surface.
const SIDES: u32 = 48;
/// Rings from a pole to the equator.
const RINGS: u32 = SIDES / 4;

/// Radius and height, from the top pole down to an equator at `lift`.
pub(super) fn dome(lift: f32) -> impl DoubleEndedIterator<Item = (f32, f32)> {
    (0..=RINGS).map(move |ring| {
        let (radius, height) =
            if ring == RINGS { (1.0, 0.0) } else { sin_cos(TAU * ring as f32 / SIDES as f32) };
        (radius, height + lift)
    })
}

/// The same from an equator at −`drop` down to the bottom pole.
pub(super) fn bowl(drop: f32) -> impl Iterator<Item = (f32, f32)> {
    dome(drop).rev().map(|(radius, height)| (radius, -height))
}

/// Turns a profile, given from top to bottom, about Y.
pub(super) fn lathe(profile: impl Iterator<Item = (f32, f32)>) -> Mesh {
    let ring = |(radius, height): (f32, f32)| {
        (0..SIDES).map(move |side| {
            let (sin, cos) = sin_cos(TAU * side as f32 / SIDES as f32);
            Vec3::new(radius * sin, height, radius * cos)
        })
    };
    let points: Vec<Vec3> = profile.flat_map(ring).collect();
    let quad = |at: u32| {
        let next = at - at % SIDES + (at + 1) % SIDES;
        [[at, at + SIDES, next + SIDES], [at, next + SIDES, next]]
    };
    let triangles = (0..points.len() as u32 - SIDES).flat_map(quad).collect();
    Mesh::new(points, triangles)
}
