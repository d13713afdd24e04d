//! What Tickwork's renderers share, so that a scene looks alike in each. None of it knows a graphics API.

mod framing;
mod maps;
mod shapes;
mod texels;

use tickwork_sim::snapshot::DebugKind;

pub use self::framing::{corners, first_view, framing, overview, overview_of, posed_bounds, scene_bounds};
pub use self::maps::{masked, normal_levels, opaque};
pub use self::shapes::Form;
pub use self::texels::{alpha_of, halved, placeholder};

/// The linear colour that debug lines of a kind are drawn in.
pub fn debug_color(kind: DebugKind) -> [u8; 3] {
    match kind {
        DebugKind::Shape => [10, 230, 30],
        DebugKind::Ghost => [10, 200, 255],
        DebugKind::Aabb => [255, 200, 5],
        DebugKind::Sphere => [30, 60, 255],
        DebugKind::Ellipsoid => [220, 20, 255],
        DebugKind::Contact => [255, 8, 8],
        DebugKind::Joint => [255, 90, 0],
        DebugKind::NavMesh => [5, 110, 90],
        DebugKind::NavPath => [255, 60, 140],
        DebugKind::Impulse => [255, 255, 60],
        DebugKind::Spawner => [120, 255, 170],
        DebugKind::Model => [140, 140, 200],
        DebugKind::Game(color) => color,
        _ => [255, 255, 255],
    }
}
