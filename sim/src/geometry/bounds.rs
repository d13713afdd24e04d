//! Bounding volumes.

use serde::{Deserialize, Serialize};

use crate::Transform;
use crate::math::{Mat3, Quat, Vec3};

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Aabb {
    /// Holds nothing; the start of a union.
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    /// The box between two corners.
    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The box that reaches `half` each way from `center`.
    #[inline]
    pub fn around(center: Vec3, half: Vec3) -> Self {
        Self::new(center - half, center + half)
    }

    /// The smallest box that holds the points.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(&Self::new(point, point)))
    }

    /// Whether it holds no point at all.
    pub fn is_empty(&self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The middle.
    #[inline]
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The full width, height and depth.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The smallest box that holds both.
    #[inline]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// This, with each face moved out by `margin`.
    #[inline]
    #[must_use]
    pub fn grown(&self, margin: f32) -> Self {
        Self::new(self.min - margin, self.max + margin)
    }

    /// All that this passes through when it moves by `delta`.
    #[inline]
    #[must_use]
    pub fn swept(&self, delta: Vec3) -> Self {
        Self::new(self.min + delta.min(Vec3::ZERO), self.max + delta.max(Vec3::ZERO))
    }

    /// Whether they share a point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// Whether the point is inside or on a face.
    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    /// Whether both corners of `other` are in it.
    #[inline]
    pub(crate) fn encloses(&self, other: &Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The box around this one once it is scaled, turned and moved.
    #[inline]
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let half = Mat3::from_quat(transform.rotation).abs() * (self.size() * 0.5 * transform.scale.abs());
        Self::around(transform.to_world(self.center()), half)
    }
}

/// A bounding sphere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sphere {
    /// The middle.
    pub center: Vec3,
    /// Metres.
    pub radius: f32,
}

impl Sphere {
    /// Whether the point is inside or on the surface.
    pub fn contains(&self, point: Vec3) -> bool {
        point.distance_squared(self.center) <= self.radius * self.radius
    }
}

/// A bounding ellipsoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ellipsoid {
    /// The middle.
    pub center: Vec3,
    /// Turns its axes into the world's.
    pub rotation: Quat,
    /// Along its own axes, in metres.
    pub radii: Vec3,
}

impl Ellipsoid {
    /// Whether the point is inside or on the surface.
    pub fn contains(&self, point: Vec3) -> bool {
        (self.rotation.conjugate() * (point - self.center) / self.radii).length_squared() <= 1.0
    }
}

/// Three volumes, each of which holds the whole of a shape or a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bounds {
    /// Along the axes.
    pub aabb: Aabb,
    /// Centred on the box.
    pub sphere: Sphere,
    /// Centred on the box, with its proportions.
    pub ellipsoid: Ellipsoid,
}

/// The least radius of an ellipsoid, in metres, so that one around a flat mesh still has an inside.
const THINNEST: f32 = 1e-4;

impl Bounds {
    /// The volumes around a cloud of points; around the origin if there are none.
    pub fn fit(points: &[Vec3]) -> Self {
        let points = if points.is_empty() { &[Vec3::ZERO] } else { points };
        let aabb = Aabb::of(points.iter().copied());
        let center = aabb.center();
        let half = (aabb.size() * 0.5).max(Vec3::splat(THINNEST));
        let farthest = |unit: Vec3| {
            let squares = points.iter().map(|&point| ((point - center) / unit).length_squared());
            squares.fold(0.0, crate::math::max).sqrt()
        };
        Self::centered(aabb, farthest(Vec3::ONE), half * crate::math::max(farthest(half), 1.0))
    }

    pub(super) fn centered(aabb: Aabb, radius: f32, radii: Vec3) -> Self {
        let center = aabb.center();
        Self {
            aabb,
            sphere: Sphere { center, radius },
            ellipsoid: Ellipsoid { center, rotation: Quat::IDENTITY, radii },
        }
    }

    /// These volumes, fitted in an object's own space, once the object is scaled, turned and moved.
    #[must_use]
    pub fn transformed(&self, transform: &Transform) -> Self {
        let scale = transform.scale.abs();
        let center = transform.to_world(self.sphere.center);
        let radius = self.sphere.radius * scale.max_element();
        // Rounding moves a point by a few units in the last place of its coordinates.
        let slack = (transform.position.abs().max_element() + center.abs().max_element() + radius) * 1e-6;
        let radii = self.ellipsoid.radii * scale;
        Self {
            aabb: self.aabb.transformed(transform).grown(slack),
            sphere: Sphere { center, radius: radius + slack },
            ellipsoid: Ellipsoid {
                center,
                rotation: transform.rotation,
                radii: radii * (1.0 + slack / crate::math::max(radii.min_element(), THINNEST)),
            },
        }
    }
}
