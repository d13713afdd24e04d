//! Rays, and shapes that are moved along a line.

use super::{Filter, LONGEST};
use crate::math::{Vec3, min};
use crate::{ObjectId, Shape, Transform, World};

/// A ray, or a shape that moves in a straight line without turning.
///
/// The direction need not have length 1, and the distance may be infinite. A cast that starts with its centre
/// inside an object hits it at distance 0. One that starts touching an object hits it only if it heads into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cast {
    shape: Shape,
    start: Transform,
    direction: Vec3,
    distance: f32,
}

impl Cast {
    /// A ray from `origin`, `distance` metres long.
    pub fn ray(origin: Vec3, direction: Vec3, distance: f32) -> Self {
        Self::sphere(origin, 0.0, direction, distance)
    }

    /// A sphere whose centre starts at `origin`.
    pub fn sphere(origin: Vec3, radius: f32, direction: Vec3, distance: f32) -> Self {
        Self::shape(Shape::Sphere { radius }, origin, direction, distance)
    }

    /// Any shape. A mesh or a hull must be one that the scene uses as such.
    pub fn shape(shape: Shape, start: impl Into<Transform>, direction: Vec3, distance: f32) -> Self {
        Self { shape, start: start.into(), direction, distance }
    }
}

/// Where a [`Cast`] meets an object.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CastHit {
    /// What it met.
    pub object: ObjectId,
    /// How far it went first, in metres.
    pub distance: f32,
    /// On the object's surface.
    pub point: Vec3,
    /// Out of the object's surface, towards the cast.
    pub normal: Vec3,
    /// The triangle's place in its mesh, if the object is one.
    pub triangle: Option<u32>,
    /// The part's place in its compound, if the object is one.
    pub part: Option<u32>,
}

impl World {
    /// The first object that a cast meets. Of several at one distance, it is the one with the lowest id.
    ///
    /// ```
    /// use tickwork_sim::math::{Vec3, vec3};
    /// use tickwork_sim::scene::{ObjectDef, SceneDef};
    /// use tickwork_sim::{Cast, Content, Filter, Plain, Shape, Sim};
    ///
    /// let mut scene = SceneDef::default();
    /// scene.add(ObjectDef::named("floor").shape(Shape::Box { size: vec3(10.0, 2.0, 10.0) }));
    /// let sim = Sim::new(Content::bake(scene)?, &Plain)?;
    ///
    /// let down = Cast::ray(vec3(0.0, 5.0, 0.0), Vec3::NEG_Y, 8.0);
    /// let hit = sim.world().cast(down, &Filter::default()).unwrap();
    /// assert_eq!((hit.distance, hit.normal), (4.0, Vec3::Y));
    /// # Ok::<(), tickwork_sim::Error>(())
    /// ```
    pub fn cast(&self, cast: Cast, filter: &Filter) -> Option<CastHit> {
        let mut first: Option<(f32, CastHit)> = None;
        self.each_hit(cast, filter, |fraction, hit| {
            if first.is_none_or(|(earliest, first)| (fraction, hit.object) < (earliest, first.object)) {
                first = Some((fraction, hit));
            }
            first.map_or(1.0, |first| first.0)
        });
        first.map(|first| first.1)
    }

    /// Every object that a cast meets, once each, from near to far and then by id.
    pub fn cast_all(&self, cast: Cast, filter: &Filter) -> Vec<CastHit> {
        let mut hits = Vec::new();
        self.each_hit(cast, filter, |fraction, hit| {
            hits.push((fraction, hit));
            1.0
        });
        hits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.object.cmp(&b.1.object)));
        hits.into_iter().map(|(_, hit)| hit).collect()
    }

    /// `visit` gets the share of the way to each hit, and returns the share past which it wants no more.
    fn each_hit(&self, cast: Cast, filter: &Filter, mut visit: impl FnMut(f32, CastHit) -> f32) {
        let (Some(probe), Some(direction), true) = (
            self.probe(cast.shape, &cast.start),
            cast.direction.as_dvec3().try_normalize(),
            cast.distance > 0.0,
        ) else {
            return;
        };
        let length = min(cast.distance, LONGEST);
        let (colliders, aabb, delta) = (self.colliders(), probe.aabb(), direction.as_vec3() * length);
        let mut reach = 1.0;
        colliders.sweep(aabb.center(), delta, aabb.size() * 0.5, filter.want, |proxy| {
            if filter.accepts(self, proxy)
                && let Some(impact) = probe.sweep(&proxy.solid(colliders.geometry), delta)
            {
                let crate::geometry::Impact { fraction, point, normal, triangle, parts } = impact;
                let part = parts[1].map(u32::from);
                reach = visit(
                    fraction,
                    CastHit { object: proxy.id, distance: fraction * length, point, normal, triangle, part },
                );
            }
            reach
        });
    }
}
