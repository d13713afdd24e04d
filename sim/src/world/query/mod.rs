//! Casts and overlaps, for games.
//!
//! The broad phase offers candidates in no fixed order, so every answer here is sorted, or breaks its ties by id.
//! A question that makes no sense (a NaN, a negative size, no direction) finds nothing.

mod cast;
mod filter;

pub use self::cast::{Cast, CastHit};
pub use self::filter::Filter;
use crate::geometry::Solid;
use crate::math::Vec3;
use crate::scene::check;
use crate::{Aabb, ObjectIds, Shape, Transform, World, limits};

/// No path within the limit on coordinates is longer, in metres.
pub(crate) const LONGEST: f32 = 4.0 * limits::COORDINATE;

pub(crate) fn within_reach(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(LONGEST)).all()
}

impl World {
    /// The objects that a shape would touch if it were at `transform`, in id order.
    ///
    /// A triangle mesh has no inside: only its surface can be touched.
    pub fn overlap(&self, shape: Shape, transform: impl Into<Transform>, filter: &Filter) -> ObjectIds {
        let Some(probe) = self.probe(shape, &transform.into()) else { return ObjectIds::default() };
        self.select(&probe.aabb(), filter, |solid| probe.overlaps(solid))
    }

    /// The objects that a point is inside, in id order.
    pub fn overlap_point(&self, point: Vec3, filter: &Filter) -> ObjectIds {
        self.select(&Aabb::new(point, point), filter, |solid| solid.contains(point))
    }

    fn select(&self, region: &Aabb, filter: &Filter, test: impl Fn(&Solid<'_>) -> bool) -> ObjectIds {
        let (colliders, mut found) = (self.colliders(), smallvec::SmallVec::<[_; 32]>::new());
        colliders.overlapping(region, filter.want, |proxy| {
            if filter.accepts(self, proxy) && test(&proxy.solid(colliders.geometry)) {
                found.push(proxy.id);
            }
        });
        found.into_iter().collect()
    }

    /// A game's shape in world space, if its numbers make sense. A sphere may be as small as a point.
    fn probe(&self, shape: Shape, transform: &Transform) -> Option<Solid<'_>> {
        let sized = match shape {
            Shape::Sphere { radius } => (0.0..=f32::INFINITY).contains(&radius),
            _ => check::shape(shape).is_ok() && self.content.geometry.has(shape),
        };
        let placed = within_reach(transform.position)
            && check::rotation("", transform.rotation).is_ok()
            && check::scale("", transform.scale).is_ok();
        let shape = match shape {
            Shape::Sphere { radius } => Shape::Sphere { radius: crate::math::min(radius, LONGEST) },
            other => other,
        };
        (sized && placed).then(|| self.content.geometry.place(shape, transform))
    }
}
