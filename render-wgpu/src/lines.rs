//! Debug lines.

use bytemuck::{Pod, Zeroable};
use tickwork_sim::math::Vec3;
use tickwork_sim::snapshot::{DebugKind, DebugLine};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LineEnd {
    position: Vec3,
    /// Linear; the alpha is how much of it shows through what is in front.
    color: [u8; 4],
}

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
        _ => [255, 255, 255],
    }
}

pub(crate) fn ends(lines: &[DebugLine]) -> impl Iterator<Item = LineEnd> + '_ {
    lines.iter().flat_map(|line| {
        let [r, g, b] = debug_color(line.kind);
        // Bones and contacts are nearly always inside something.
        let through = if matches!(line.kind, DebugKind::Skeleton | DebugKind::Contact | DebugKind::Joint) {
            230
        } else {
            32
        };
        [line.from, line.to].map(|position| LineEnd { position, color: [r, g, b, through] })
    })
}
