//! How far ahead of a projectile there is no static solid.
//!
//! Most fly straight, and meet nothing on most ticks. One long look through the level's trees costs about as much as two
//! short ones, and spares all those until the projectile nears something. It looks at bounding boxes alone, of static
//! objects whether or not they have been changed since. So it only ever skips a search that would have found nothing,
//! and is scratch: no result depends on whether it is there.

use crate::Aabb;
use crate::geometry::{Geometry, Solid, slack};
use crate::math::{Vec3, max, min};
use crate::scene::content::scenery::StaticTree;

/// How many ticks of flight are looked at. More: the look is wasted on one that hits a moving thing.
const AHEAD: f32 = 12.0;
/// For how many ticks past the first box that it meets there is no new look. Fewer: one that skims the ground looks in vain.
const PAUSE: f32 = 2.0;
/// Metres to spare all round, for the rounding of its positions.
const ROOM: f32 = 0.01;

/// A straight stretch of flight.
#[derive(Clone, Copy, Default)]
pub(super) struct Corridor {
    origin: Vec3,
    /// A tick's travel.
    delta: Vec3,
    radius: f32,
    /// For how many ticks it is clear.
    clear: f32,
}

impl Corridor {
    /// The one ahead of a ball that moves by `delta` at every tick.
    pub fn ahead(origin: Vec3, delta: Vec3, radius: f32, solids: &StaticTree, geometry: &Geometry) -> Self {
        let way = delta * AHEAD;
        let radius = radius + ROOM + 16.0 * slack(origin.abs() + way.abs());
        let (half, per_metre) =
            (Vec3::splat(radius), way.map(|it| 1.0 / if it.abs() < 1e-20 { 1e-20 } else { it }));
        let mut clear = 1.0;
        let mut meet = |aabb: Aabb| {
            let (low, high) =
                ((aabb.min - half - origin) * per_metre, (aabb.max + half - origin) * per_metre);
            let entry = max(low.min(high).max_element(), 0.0);
            clear = if entry <= low.max(high).min_element() { min(entry, clear) } else { clear };
            clear
        };
        solids.tree.sweep(origin, way, half, |leaf| {
            let proxy = &solids.proxies[leaf as usize];
            if !matches!(proxy.collider.shape, crate::Shape::Mesh(_)) {
                return meet(proxy.aabb);
            }
            let Solid::Mesh(mesh) = proxy.solid(geometry) else { return meet(proxy.aabb) };
            let mut nearest = 1.0;
            mesh.sweep(origin, way, half, |_, corners| {
                nearest = meet(Aabb::of(corners));
                nearest
            });
            nearest
        });
        Self { origin, delta, radius, clear: clear * AHEAD }
    }

    /// Whether a tick's flight is clear of static solids; `None` if it is time for a new look.
    #[inline]
    pub fn clears(&self, origin: Vec3, delta: Vec3, radius: f32) -> Option<bool> {
        let way = origin - self.origin;
        let ticks = way.dot(delta) / delta.length_squared();
        let room = self.radius - radius - 0.5 * ROOM - 4.0 * slack(origin.abs() + delta.abs());
        let is_within =
            delta == self.delta && ticks >= 0.0 && (way - delta * ticks).abs().max_element() < room;
        if is_within && ticks + 1.001 < self.clear {
            return Some(true);
        }
        (is_within && self.clear < AHEAD && ticks < self.clear + PAUSE).then_some(false)
    }
}
