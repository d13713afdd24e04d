//! The round shapes as triangles, for callers that only understand those. They are constants, made on first use.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use super::Mesh;
use crate::math::{Vec3, sin_cos};

/// Sides around Y. With 48, a flat side is at most 0.2% of the radius inside the true surface.
const SIDES: u32 = 48;
/// Rings from a pole to the equator.
const RINGS: u32 = SIDES / 4;

/// Radius 1.
pub(super) static BALL: LazyLock<Mesh> = LazyLock::new(|| lathe(dome(0.0).chain(bowl(0.0).skip(1))));
/// Radius 1, with its caps centred at ±1.
pub(super) static CAPSULE: LazyLock<Mesh> = LazyLock::new(|| lathe(dome(1.0).chain(bowl(1.0))));
/// Radius 1, from −1 to 1.
pub(super) static CYLINDER: LazyLock<Mesh> =
    LazyLock::new(|| lathe([(0.0, 1.0), (1.0, 1.0), (1.0, -1.0), (0.0, -1.0)].into_iter()));

/// Makes them now, so that no tick has to.
pub(super) fn prepare() {
    for mesh in [&BALL, &CAPSULE, &CYLINDER] {
        LazyLock::force(mesh);
    }
}

/// Radius and height, from the top pole down to an equator at `lift`.
fn dome(lift: f32) -> impl DoubleEndedIterator<Item = (f32, f32)> {
    (0..=RINGS).map(move |ring| {
        let (radius, height) =
            if ring == RINGS { (1.0, 0.0) } else { sin_cos(TAU * ring as f32 / SIDES as f32) };
        (radius, height + lift)
    })
}

fn bowl(drop: f32) -> impl Iterator<Item = (f32, f32)> {
    dome(drop).rev().map(|(radius, height)| (radius, -height))
}

/// Turns a profile, given from top to bottom, about Y.
fn lathe(profile: impl Iterator<Item = (f32, f32)>) -> Mesh {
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
