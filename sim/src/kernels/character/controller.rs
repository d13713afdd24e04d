//! One capsule during one tick: where it is, what is around it, and what it has touched.
//!
//! The capsule is never swept. A move is cut into *strides* of under half a radius, too short to tunnel, and each is
//! put right by the planes of what it overlaps where it ends. So every question is one of distance to a cached
//! triangle, and a capsule that starts in overlap needs no special case. `ground`, `air`, `wedge` and `depenetration`
//! each add their way of moving to [`Controller`].

use smallvec::SmallVec;

use super::planes::Plane;
use super::triangle_cache::{Contact, Filter, Obstacle, Owner, Role, Support, Surroundings, TriangleCache};
use crate::math::Vec3;
use crate::{Aabb, ObjectId};

/// The longest single move, in radii. Up to a half, the axis cannot reach a triangle, and the seams of a flat
/// surface cannot deflect a capsule that is pushed back off it.
const STRIDE: f32 = 0.45;
/// The most strides in one move; the rest of the move is lost. Empty space takes none.
pub(super) const MOST_STRIDES: u32 = 1024;
/// How often a stride looks for more obstacles where the last ones sent it.
pub(super) const ROUNDS: u32 = 5;
/// The gap, in metres, within which a thing counts as touched. Smaller: `contact` repeats along a wall.
pub(super) const TOUCHING: f32 = 0.003;
/// The most objects that a character reports touching on one tick.
pub(super) const MOST_TOUCHED: usize = 8;

/// What the kernel needs of a profile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub radius: f32,
    pub height: f32,
    pub step: f32,
    /// A surface is walkable if its normal is at least this high.
    pub cosine: f32,
}

/// An object that the capsule touched.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Collision {
    pub object: ObjectId,
    pub role: Role,
    /// In world space.
    pub point: Vec3,
    /// Towards the character.
    pub normal: Vec3,
}

/// Buffers that one thread reuses from character to character.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    /// Set by the caller: level directions in which no wall may deflect a walk.
    pub fences: Vec<Plane>,
    pub(super) near: TriangleCache,
    /// For a glance at some other place.
    pub(super) aside: TriangleCache,
    pub(super) contacts: Vec<Contact>,
    pub(super) touches: Vec<Support>,
    pub(super) planes: Vec<Plane>,
    pub(super) walls: Vec<Plane>,
    /// Each with a move that it makes.
    pub(super) platforms: Vec<(ObjectId, Vec3)>,
}

impl Buffers {
    /// Makes room, once, for more triangles than most levels put around a character, so that the first tight
    /// corner of a long match allocates nothing.
    pub fn reserve_once(&mut self) {
        const TRIANGLES: usize = 256;
        if self.platforms.capacity() == 0 {
            self.platforms.reserve(16);
            self.near.reserve(TRIANGLES);
            self.aside.reserve(TRIANGLES);
            self.contacts.reserve(TRIANGLES);
            self.touches.reserve(TRIANGLES);
            for planes in [&mut self.fences, &mut self.planes, &mut self.walls] {
                planes.reserve(TRIANGLES);
            }
        }
    }
}

pub(super) struct Controller<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub buffers: &'a mut Buffers,
    pub capsule: Capsule,
    /// The steepest walkable rise over run.
    pub tangent: f32,
    /// Where the feet began the tick. Every other position is relative to it.
    pub origin: Vec3,
    pub at: Vec3,
    /// How far rounding may have moved anything, in metres.
    pub slop: f32,
    pub filter: Filter,
    /// How deep the capsule already is in bodies and in platforms that it could not get out of. It may stay
    /// that deep, so that it can still walk.
    pub in_bodies: f32,
    pub in_platforms: f32,
    pub collisions: SmallVec<[Collision; MOST_TOUCHED]>,
}

impl<'a> Controller<'a> {
    pub fn new(
        surroundings: &'a dyn Surroundings,
        buffers: &'a mut Buffers,
        capsule: Capsule,
        feet: Vec3,
    ) -> Self {
        debug_assert!(capsule.radius > 0.0 && capsule.height >= 2.0 * capsule.radius, "a profile is checked");
        debug_assert!(capsule.cosine > 0.0 && capsule.cosine <= 1.0, "a wall is never walkable");
        buffers.near.forget();
        Self {
            surroundings,
            buffers,
            capsule,
            tangent: (1.0 - capsule.cosine * capsule.cosine).sqrt() / capsule.cosine,
            origin: feet,
            at: Vec3::ZERO,
            slop: (feet.abs().max_element() + 50.0) * 2.0 * f32::EPSILON,
            filter: Filter::All,
            in_bodies: 0.0,
            in_platforms: 0.0,
            collisions: SmallVec::new(),
        }
    }

    pub fn stride_length(&self) -> f32 {
        self.capsule.radius * STRIDE
    }

    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.capsule.cosine
    }

    /// Holds the capsule where it is, and all that it touches.
    pub fn bounds(&self) -> Aabb {
        let Capsule { radius, height, .. } = self.capsule;
        Aabb::new(self.at - Vec3::new(radius, 0.0, radius), self.at + Vec3::new(radius, height, radius))
            .grown(TOUCHING + self.slop)
    }

    pub fn world_bounds(&self) -> Aabb {
        let Aabb { min, max } = self.bounds();
        Aabb::new(min + self.origin, max + self.origin)
    }

    /// The middle of the capsule, in world space.
    pub fn middle(&self) -> Vec3 {
        self.origin + self.at + Vec3::Y * (self.capsule.height * 0.5)
    }

    /// Makes sure that every triangle in `region` is at hand, gathering `spare` metres more if it must gather.
    pub fn cover(&mut self, region: Aabb, spare: f32) {
        if !self.buffers.near.covers(&region, self.filter) {
            self.buffers.near.gather(self.surroundings, self.origin, region.grown(spare), self.filter);
        }
    }

    /// Lists the platforms within `reach` for which `moved` has an answer.
    pub fn list_platforms(&mut self, reach: f32, moved: impl Fn(&Obstacle<'_>) -> Option<Vec3>) {
        let (region, platforms) = (self.world_bounds().grown(reach), &mut self.buffers.platforms);
        platforms.clear();
        self.surroundings.each(&region, &mut |obstacle| {
            if obstacle.role == Role::Platform {
                platforms.extend(moved(obstacle).map(|by| (obstacle.id, by)));
            }
        });
    }

    /// Runs `moves` as if there were only the obstacles that `filter` admits.
    pub fn among<T>(&mut self, filter: Filter, moves: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.filter, filter);
        let result = moves(self);
        self.filter = before;
        result
    }

    /// Lists the contacts within `margin` of the capsule at `feet`, which must be covered.
    ///
    /// An edge that lies behind a face which is also met is a seam or is buried, and is left out: the face
    /// keeps the capsule off it, and its own normal would deflect the capsule from a flat surface.
    pub fn probe(&mut self, feet: Vec3, margin: f32) {
        let Buffers { near, contacts, .. } = &mut *self.buffers;
        near.contacts(feet, self.capsule.radius, self.capsule.height, margin, contacts);
        for index in (0..contacts.len()).rev() {
            let edge = contacts[index];
            let hides = |face: &Contact| {
                face.pivot_distance.is_none()
                    && !face.pierced
                    && face.owner.role == edge.owner.role
                    && face.depth >= edge.depth
                    && face.normal.dot(edge.point - face.point) <= self.slop
            };
            if edge.pivot_distance.is_some() && contacts.iter().any(hides) {
                contacts.swap_remove(index);
            }
        }
        for contact in contacts {
            contact.depth -= match contact.owner.role {
                Role::Fixed => 0.0,
                Role::Platform => self.in_platforms,
                Role::Body if contact.normal.y >= self.capsule.cosine => 0.0,
                Role::Body => self.in_bodies,
            };
        }
    }

    /// Whether `shift` gets nearer to `wish` than staying would, and is no faster. Curved obstacles are taken for their tangents,
    /// which can send a capsule backwards out of a narrow gap. With such moves refused, a steady push can only
    /// advance, so it cannot tremble.
    pub fn is_progress(&self, wish: Vec3, shift: Vec3) -> bool {
        let length = wish.length();
        wish.distance(shift) <= length + 2.0 * self.slop
            && shift.with_y(0.0).length() <= 1.01 * length + 4.0 * self.slop
    }

    pub fn note(&mut self, owner: Owner, point: Vec3, normal: Vec3) {
        let collision = Collision { object: owner.id, role: owner.role, point: self.origin + point, normal };
        if let Some(known) = self.collisions.iter_mut().find(|known| known.object == owner.id) {
            *known = collision;
        } else if self.collisions.len() < MOST_TOUCHED {
            self.collisions.push(collision);
        }
    }

    /// Notes whatever the last probe found touching.
    pub fn note_contacts(&mut self) {
        for index in 0..self.buffers.contacts.len() {
            let contact = self.buffers.contacts[index];
            if contact.depth > -TOUCHING - self.in_bodies - self.in_platforms {
                self.note(contact.owner, contact.point, contact.normal);
            }
        }
    }
}
