//! The triangles around one character, gathered once and asked many times.
//!
//! They are kept relative to where the character began its tick, so that rounding follows the size of the
//! character and not its distance from the world's origin.

use super::packet::TrianglePacket;
use crate::geometry::{MeshMemo, Solid};
use crate::math::{Vec3, max};
use crate::{Aabb, ObjectId, Velocity};

/// How an obstacle behaves when it meets a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It stays where it is, and always wins.
    Fixed,
    /// It moves whatever is in its way, so it can crush.
    Platform,
    /// It gives way.
    Body,
}

/// Something that blocks a character.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle<'a> {
    pub id: ObjectId,
    pub role: Role,
    pub solid: Solid<'a>,
    /// What it turns about.
    pub pivot: Vec3,
    pub velocity: Velocity,
}

impl Obstacle<'_> {
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity.linear + self.velocity.spin.cross(point - self.pivot)
    }
}

/// All that the kernel knows of the world.
pub(crate) trait Surroundings {
    /// Visits whatever may block the character in `region`, in an order that only the state decides.
    fn each(&self, region: &Aabb, visit: &mut dyn FnMut(&Obstacle<'_>));

    /// Triangles that are likely to be asked for.
    fn memo(&self) -> Option<&MeshMemo>;

    /// The top speed of any point of any platform.
    fn fastest_platform(&self) -> f32;

    /// Whether a body is too light to move the character by leaning into it.
    fn is_light(&self, _body: ObjectId) -> bool {
        false
    }

    /// Whether a body is so small and light that a walker kicks it, and does not step onto it.
    fn is_kicked(&self, _body: ObjectId) -> bool {
        false
    }
}

/// Which obstacles count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Filter {
    #[default]
    All,
    Fixed,
    NoBodies,
    Only(ObjectId),
}

impl Filter {
    pub fn admits(self, obstacle: &Obstacle<'_>) -> bool {
        match self {
            Self::All => true,
            Self::Fixed => obstacle.role == Role::Fixed,
            Self::NoBodies => obstacle.role != Role::Body,
            Self::Only(id) => obstacle.id == id,
        }
    }
}

/// Whose a triangle is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner {
    pub id: ObjectId,
    pub role: Role,
    /// Whether it has an inside, so that only the front of its faces can be met.
    pub convex: bool,
}

/// The capsule's nearest approach to one triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    pub owner: Owner,
    pub triangle: usize,
    pub point: Vec3,
    /// Towards the capsule.
    pub normal: Vec3,
    /// Negative for a gap.
    pub depth: f32,
    /// How much of the depth may be rounding, on account of the triangle's size.
    pub noise: f32,
    /// From the capsule's axis to the edge or corner that it is nearest; `None` against a face.
    pub pivot_distance: Option<f32>,
    /// Whether the axis itself meets the triangle.
    pub pierced: bool,
}

impl Contact {
    /// Whether it is deeper than rounding and `slop` explain.
    pub fn overlaps(&self, slop: f32) -> bool {
        self.depth > slop + self.noise
    }
}

/// Where the capsule, lowered from above, would come to rest on one triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    pub owner: Owner,
    pub triangle: usize,
    /// The height of the feet.
    pub feet: f32,
    pub point: Vec3,
    /// Towards the capsule.
    pub normal: Vec3,
    /// The height of the face's own normal; zero for what has no face.
    pub face: f32,
}

/// Nearer than this, in metres, the direction from a triangle to the axis is only rounding.
const PIERCED: f32 = 1e-4;

#[derive(Debug, Default)]
pub(super) struct TriangleCache {
    packets: Vec<TrianglePacket>,
    owners: Vec<Owner>,
    /// Every triangle that touches this is here.
    region: Aabb,
    filter: Filter,
    /// Whether the middle of the region is inside a solid, which may then have no triangle here.
    pub engulfed: bool,
}

/// The lanes whose bits are set.
fn lanes(bits: u32) -> impl Iterator<Item = usize> {
    (0..4).filter(move |lane| bits >> lane & 1 != 0)
}

impl TriangleCache {
    pub fn reserve(&mut self, triangles: usize) {
        self.packets.reserve(triangles / 4);
        self.owners.reserve(triangles);
    }

    pub fn forget(&mut self) {
        self.region = Aabb::EMPTY;
    }

    pub fn covers(&self, region: &Aabb, filter: Filter) -> bool {
        self.filter == filter && self.region.encloses(region)
    }

    pub fn is_empty(&self) -> bool {
        self.owners.is_empty()
    }

    /// Replaces the triangles with those in `region`, which is relative to `origin`.
    pub fn gather(&mut self, surroundings: &dyn Surroundings, origin: Vec3, region: Aabb, filter: Filter) {
        self.packets.clear();
        self.owners.clear();
        (self.region, self.filter, self.engulfed) = (region, filter, false);
        let region = Aabb::new(region.min + origin, region.max + origin);
        surroundings.each(&region, &mut |obstacle| {
            if !filter.admits(obstacle) {
                return;
            }
            let convex = !matches!(obstacle.solid, Solid::Mesh(_));
            let owner = Owner { id: obstacle.id, role: obstacle.role, convex };
            self.engulfed |= convex && obstacle.solid.contains(region.center());
            match obstacle.solid {
                Solid::Sphere { center, radius } => self.push(owner, [center - origin; 3], radius),
                Solid::Capsule { a, b, radius } => {
                    self.push(owner, [a - origin, b - origin, b - origin], radius)
                }
                Solid::Mesh(ref mesh) => mesh.recall(surroundings.memo(), &region, |[a, b, c]| {
                    self.push(owner, [a - origin, b - origin, c - origin], 0.0);
                }),
                ref solid => solid.triangles(&region, |_, [a, b, c]| {
                    self.push(owner, [a - origin, b - origin, c - origin], 0.0);
                }),
            }
        });
        self.packets.iter_mut().for_each(TrianglePacket::seal);
    }

    #[inline]
    fn push(&mut self, owner: Owner, corners: [Vec3; 3], rounding: f32) {
        let (packet, lane) = (self.owners.len() / 4, self.owners.len() % 4);
        if lane == 0 {
            self.packets.push(TrianglePacket::EMPTY);
        }
        debug_assert_eq!(self.packets.len(), packet + 1, "triangle n is in lane n % 4 of packet n / 4");
        self.packets[packet].set(lane, corners, rounding);
        self.owners.push(owner);
    }

    /// Whether there is nothing here but fixed faces whose normals are at least `cosine` high.
    pub fn is_open_ground(&self, cosine: f32) -> bool {
        let level: u32 = self.packets.iter().map(|packet| packet.level_lanes(cosine).count_ones()).sum();
        level as usize == self.owners.len()
            && !self.engulfed
            && self.owners.iter().all(|owner| owner.role == Role::Fixed)
    }

    /// Lists the triangles within `margin` of the capsule that stands at `feet`.
    pub fn contacts(&self, feet: Vec3, radius: f32, height: f32, margin: f32, found: &mut Vec<Contact>) {
        found.clear();
        let (bottom, length) = (feet + Vec3::Y * radius, max(height - 2.0 * radius, 0.0));
        for (index, packet) in self.packets.iter().enumerate() {
            let nearest = packet.nearest(bottom, length);
            let reach = packet.rounding + (radius + margin);
            for lane in lanes(nearest.squared.simd_lt(reach * reach).to_bitmask()) {
                let (point, rounding) = (nearest.point.lane(lane), packet.rounding.as_array()[lane]);
                let distance = nearest.squared.as_array()[lane].sqrt();
                let pierced = distance < PIERCED;
                let (normal, apart) = match pierced {
                    true => way_out(packet.normal.lane(lane), point.y, length),
                    false => (nearest.offset.lane(lane) / distance, distance),
                };
                found.push(Contact {
                    owner: self.owners[index * 4 + lane],
                    triangle: index * 4 + lane,
                    point: bottom + point + normal * rounding,
                    normal,
                    depth: radius + rounding - apart,
                    noise: packet.extent(lane) * 2.0 * f32::EPSILON,
                    pivot_distance: (nearest.on_face >> lane & 1 == 0 && !pierced).then_some(distance),
                    pierced: pierced && rounding == 0.0,
                });
            }
        }
    }

    /// Visits each triangle over or under a sphere that is lowered along the upright line through `line`.
    #[inline]
    pub fn touches(&self, line: Vec3, radius: f32, mut visit: impl FnMut(Support)) {
        for (index, packet) in self.packets.iter().enumerate() {
            let rest = packet.rest(line, radius);
            for lane in lanes(rest.hit) {
                let (point, rounding) = (rest.point.lane(lane), packet.rounding.as_array()[lane]);
                let (center, owner) = (rest.center.as_array()[lane], self.owners[index * 4 + lane]);
                let normal = (Vec3::Y * center - point) * (1.0 / (radius + rounding));
                let face = packet.normal.lane(lane).y;
                visit(Support {
                    owner,
                    triangle: index * 4 + lane,
                    feet: line.y + (center - radius),
                    point: line + point + normal * rounding,
                    normal,
                    face: if owner.convex { face } else { face.abs() },
                });
            }
        }
    }
}

/// For an axis of `length` that meets a face at height `at`: the side that most of the axis is on, or else the
/// front, and how far the rest reaches behind.
fn way_out(face: Vec3, at: f32, length: f32) -> (Vec3, f32) {
    let face = if face == Vec3::ZERO { Vec3::X } else { face };
    let normal = if face.y * (length * 0.5 - at) < -PIERCED { -face } else { face };
    (normal, -max(normal.y * at, normal.y * (at - length)))
}
