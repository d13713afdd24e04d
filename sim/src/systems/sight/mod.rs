//! What an object can see.
//!
//! A target is looked for straight ahead, and at its middle, top, bottom and sides and the part of its box that
//! is nearest. It is seen if one of those gazes is inside the cone, meets it within range, and is not blocked on
//! the way. So a head above a wall is seen, though a sliver between two gazes may not be.

use std::f32::consts::TAU;

use crate::geometry::slack;
use crate::math::{Vec3, cos, min};
use crate::world::broad::Colliders;
use crate::world::query::{Cast, Filter, LONGEST, within_reach};
use crate::{Aabb, Layers, Object, ObjectId, ObjectIds, Result, World};

/// How far from its middle to its box a target is looked at. Larger: gazes miss round shapes.
const SPREAD: f32 = 0.85;

/// How far and how widely something sees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sight {
    /// Metres.
    pub range: f32,
    /// The full angle of the cone, in radians. A full turn sees all around.
    pub fov: f32,
    /// The layers of the solids that hide things: leave out glass. Default: all.
    pub blocked_by: Layers,
}

setters!(Sight { blocked_by: [Layers] });

impl Sight {
    /// A cone `fov` radians wide and `range` metres long, which any solid blocks.
    pub fn new(range: f32, fov: f32) -> Self {
        Self { range, fov, blocked_by: Layers::ALL }
    }
}

struct Eye {
    viewer: ObjectId,
    position: Vec3,
    forward: Vec3,
    range: f32,
    /// The cosine of half the cone.
    least_ahead: f32,
    blocked_by: Layers,
}

impl World {
    /// Whether nothing that the filter takes lies between two points. Either may be on a surface.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3, filter: &Filter) -> bool {
        let distance = from.distance(to) - 4.0 * slack(from.abs() + to.abs());
        within_reach(from)
            && within_reach(to)
            && self.cast(Cast::ray(from, to - from, distance), filter).is_none()
    }

    /// Whether `viewer` sees `target`. A character looks from its eyes, with its pitch, and any other object
    /// from its position along its forward. A target with no shape is a point.
    pub fn can_see(&self, viewer: ObjectId, target: ObjectId, sight: Sight) -> Result<bool> {
        let (eye, place) = (self.eye_of(viewer, sight)?, self.transform(target)?.position);
        let active = self.peek(target, Object::is_active) == Some(true);
        Ok(active && eye.is_some_and(|eye| self.sees(&self.colliders(), &eye, target, place)))
    }

    /// The objects with a shape, among those that the filter takes, that `viewer` sees: in id order, and never
    /// itself or what is attached to it.
    pub fn seen_by(&self, viewer: ObjectId, sight: Sight, filter: &Filter) -> Result<ObjectIds> {
        let Some(eye) = self.eye_of(viewer, sight)? else { return Ok(ObjectIds::default()) };
        let (colliders, filter) = (self.colliders(), filter.clone().excluding(viewer));
        let mut seen = smallvec::SmallVec::<[_; 32]>::new();
        colliders.overlapping(&Aabb::around(eye.position, Vec3::splat(eye.range)), filter.want, |proxy| {
            if filter.accepts(self, proxy) && self.sees(&colliders, &eye, proxy.id, proxy.transform.position)
            {
                seen.push(proxy.id);
            }
        });
        Ok(seen.into_iter().collect())
    }

    /// `None` if the numbers make no sense.
    fn eye_of(&self, viewer: ObjectId, sight: Sight) -> Result<Option<Eye>> {
        let pose = self.eye(viewer)?;
        let usable = sight.range > 0.0 && sight.fov > 0.0 && within_reach(pose.position);
        Ok(usable.then(|| Eye {
            viewer,
            position: pose.position,
            forward: pose.forward(),
            range: min(sight.range, LONGEST),
            least_ahead: if sight.fov < TAU { cos(sight.fov * 0.5) } else { f32::MIN },
            blocked_by: sight.blocked_by,
        }))
    }

    fn sees(&self, colliders: &Colliders<'_>, eye: &Eye, target: ObjectId, place: Vec3) -> bool {
        let blockers = Filter::default().layers(eye.blocked_by).excluding(eye.viewer).excluding(target);
        let gaze = |point: Vec3| {
            let direction = (point - eye.position).normalize_or(eye.forward);
            (direction.dot(eye.forward) >= eye.least_ahead).then_some(direction)
        };
        let clear = |to: Vec3| self.line_of_sight(eye.position, to, &blockers);
        let Some(proxy) = colliders.get(target) else {
            return gaze(place).is_some() && place.distance(eye.position) <= eye.range && clear(place);
        };
        let (solid, middle, half) =
            (proxy.solid(colliders.geometry), proxy.aabb.center(), proxy.aabb.size() * 0.5 * SPREAD);
        let side = (middle - eye.position).cross(Vec3::Y).normalize_or(Vec3::X) * half;
        let (up, nearest) = (Vec3::Y * half, eye.position.max(middle - half).min(middle + half));
        let ahead = eye.position + eye.forward;
        [middle, middle + up, middle - up, middle + side, middle - side, nearest, ahead]
            .into_iter()
            .filter_map(|point| solid.sweep_sphere(eye.position, gaze(point)? * eye.range, 0.0))
            .any(|impact| clear(impact.point))
    }
}
