//! Bodies in the colours of their state, in place of their own.

use egui::ecolor::Hsva;
use tickwork_sim::snapshot::Snapshot;
use tickwork_sim::{Body, World};

/// Linear RGB.
pub(crate) const AWAKE: [f32; 3] = [1.0, 0.36, 0.06];
pub(crate) const ASLEEP: [f32; 3] = [0.13, 0.22, 0.55];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Coloring {
    #[default]
    Own,
    Sleep,
    /// A hue for each island, darker while it sleeps.
    Island,
}

impl Coloring {
    /// Tints each body in a snapshot of `world`, with what is attached to it.
    pub fn apply(self, world: &World, snapshot: &mut Snapshot) {
        if self == Self::Own {
            return;
        }
        let islands = world.islands();
        for instance in &mut snapshot.instances {
            let root = std::iter::successors(Some(instance.id.whole()), |&id| world.parent(id)).last();
            let found = root.and_then(|root| islands.binary_search_by_key(&root, |it| it.0).ok());
            let Some((body, island)) = found.map(|at| islands[at]) else { continue };
            let asleep = world.with(body, Body::is_asleep).unwrap_or_default();
            // Steps of the golden ratio keep the hues of neighbouring ids far apart.
            let hue = (island.to_bits() as u32).wrapping_mul(0x9e37_79b9) as f32 / u32::MAX as f32;
            let [r, g, b] = match self {
                Self::Island => Hsva::new(hue, 0.9, if asleep { 0.35 } else { 1.0 }, 1.0).to_rgb(),
                _ if asleep => ASLEEP,
                _ => AWAKE,
            };
            instance.tint = [r, g, b, 1.0];
        }
    }
}
