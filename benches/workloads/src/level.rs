//! The level that most workloads share: rolling ground with blocks on it.

use std::f32::consts::TAU;

use tickwork_sim::Rng;
use tickwork_sim::math::{Quat, Vec3, cos, sin, vec3};

/// Metres between the ground's vertices.
const CELL: f32 = 2.0;
/// How far a block reaches under the ground, so that no slope shows its underside.
const FOOTING: f32 = 1.0;

/// A static box.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Its middle.
    pub center: Vec3,
    /// Radians about Y.
    pub yaw: f32,
    /// Its full width, height and depth.
    pub size: Vec3,
}

impl Block {
    pub(crate) fn upright(center: Vec3, size: Vec3) -> Self {
        Self { center, yaw: 0.0, size }
    }

    /// Whether a point is within `margin` of it, seen from above.
    pub(crate) fn covers(&self, point: Vec3, margin: f32) -> bool {
        let local = (Quat::from_rotation_y(-self.yaw) * (point - self.center)).abs() - self.size * 0.5;
        local.x < margin && local.z < margin
    }
}

/// A triangle mesh.
#[derive(Clone, Debug)]
pub struct Terrain {
    /// The corners.
    pub points: Vec<Vec3>,
    /// Anticlockwise from above.
    pub triangles: Vec<[u32; 3]>,
}

/// The point of the ground at `x` and `z`.
pub(crate) fn ground(x: f32, z: f32) -> Vec3 {
    vec3(x, 2.0 * sin(0.08 * x) * cos(0.07 * z) + 0.5 * sin(0.3 * x + 1.0) * sin(0.27 * z), z)
}

/// A point of the ground within `reach` of the middle.
pub(crate) fn somewhere(rng: &mut Rng, reach: f32) -> Vec3 {
    ground(rng.range(-reach..reach), rng.range(-reach..reach))
}

/// Ground that reaches `reach` metres each way: 20,000 triangles at 100.
pub(crate) fn terrain(reach: f32) -> Terrain {
    grid(reach, (2.0 * reach / CELL).round() as u32, ground)
}

/// A square of `cells` by `cells` pairs of triangles, whose corners are on `ground`.
pub(crate) fn grid(reach: f32, cells: u32, ground: fn(f32, f32) -> Vec3) -> Terrain {
    let (row, place) = (cells + 1, |at: u32| (at as f32 / cells as f32 * 2.0 - 1.0) * reach);
    let quad = |cell: u32| {
        let corner = cell / cells * row + cell % cells;
        [[corner, corner + row, corner + 1], [corner + 1, corner + row, corner + row + 1]]
    };
    Terrain {
        points: (0..row * row).map(|at| ground(place(at % row), place(at / row))).collect(),
        triangles: (0..cells * cells).flat_map(quad).collect(),
    }
}

/// Turned boxes 1 to 4 m wide. One in four stands 0.2 m high, and the rest 2 m.
pub(crate) fn blocks(rng: &mut Rng, count: usize, reach: f32) -> Vec<Block> {
    let block = |at: usize| {
        let height = if at.is_multiple_of(4) { 0.2 } else { 2.0 };
        Block {
            center: somewhere(rng, reach - 3.0) + Vec3::Y * (height - FOOTING) * 0.5,
            yaw: rng.range(0.0..TAU),
            size: vec3(rng.range(1.0..4.0), height + FOOTING, rng.range(1.0..4.0)),
        }
    };
    (0..count).map(block).collect()
}

/// Six walls 0.2 m thick, around a room 20 m high that holds the ground.
pub(crate) fn room(reach: f32) -> impl Iterator<Item = Block> {
    let (center, half) = (Vec3::Y * 7.0, vec3(reach, 10.0, reach));
    [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].into_iter().map(move |side| {
        Block::upright(
            center + side * (half + 0.1),
            (half * 2.0 + 0.4) * (1.0 - side.abs()) + side.abs() * 0.2,
        )
    })
}
