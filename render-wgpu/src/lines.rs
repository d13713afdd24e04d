//! Debug lines.

use bytemuck::{Pod, Zeroable};
use tickwork_content::drawing::debug_color;
use tickwork_sim::math::Vec3;
use tickwork_sim::snapshot::{DebugKind, DebugLine};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LineEnd {
    position: Vec3,
    /// Linear; the alpha is how much of it shows through what is in front.
    color: [u8; 4],
}

pub(crate) fn ends(lines: &[DebugLine]) -> impl Iterator<Item = LineEnd> + '_ {
    lines.iter().flat_map(|line| {
        let [r, g, b] = debug_color(line.kind);
        // Bones and contacts are nearly always inside something.
        let through = match line.kind {
            DebugKind::Skeleton | DebugKind::Contact | DebugKind::Impulse | DebugKind::Joint => 230,
            DebugKind::Game(_) => 110,
            _ => 32,
        };
        [line.from, line.to].map(|position| LineEnd { position, color: [r, g, b, through] })
    })
}
