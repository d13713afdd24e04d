//! What is kept of a touch from one tick to the next.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::ObjectId;
use crate::base::lanes::row;
pub(crate) use crate::geometry::narrow::{ContactPoint, MAX_POINTS};
use crate::math::{Vec3, min};

/// A flat patch where a body touches something, or may within the tick. Two convex shapes have one; a body
/// on a mesh has one for each direction in which the mesh pushes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Contact {
    /// Of two bodies, the one with the lower id.
    pub body: ObjectId,
    pub other: ObjectId,
    /// The direction in which the body is pushed.
    pub normal: Vec3,
    /// How much farther the two may move against each other before the points are found afresh, in metres.
    pub slack: f32,
    /// What to add to an anchor to measure it from the other's centre.
    pub offset: Vec3,
    pub count: u8,
    /// Whether the pair's touch has been reported.
    pub touching: bool,
    pub points: [ContactPoint; MAX_POINTS],
    /// This and the next three are the impulses of the last substep, from which the next tick starts.
    pub impulses: [f32; MAX_POINTS],
    pub friction: Vec3,
    pub twist: f32,
    pub rolling: Vec3,
    /// How far the two have slid while friction should have held them.
    pub creep: Vec3,
}

impl Contact {
    /// With no points and no impulses.
    pub fn between(body: ObjectId, other: ObjectId, normal: Vec3) -> Self {
        Self {
            body,
            other,
            normal,
            slack: 0.0,
            offset: Vec3::ZERO,
            points: Default::default(),
            impulses: [0.0; MAX_POINTS],
            friction: Vec3::ZERO,
            twist: 0.0,
            rolling: Vec3::ZERO,
            creep: Vec3::ZERO,
            count: 0,
            touching: false,
        }
    }

    /// What contacts are sorted by.
    #[inline]
    pub fn pair(&self) -> (ObjectId, ObjectId) {
        (self.body, self.other)
    }

    #[inline]
    pub fn points(&self) -> &[ContactPoint] {
        &self.points[..usize::from(self.count).min(MAX_POINTS)]
    }

    #[inline]
    pub fn points_mut(&mut self) -> &mut [ContactPoint] {
        &mut self.points[..usize::from(self.count).min(MAX_POINTS)]
    }

    /// The least gap at any point.
    #[inline]
    pub fn separation(&self) -> f32 {
        self.points().iter().fold(f32::MAX, |least, point| min(least, point.separation))
    }

    /// Takes over the load that `old` bore, each point's on the nearest of its own. That keeps the sum even
    /// when the points change in number, which matching them one to one would not.
    pub fn inherit(&mut self, old: &Self) {
        for (from, impulse) in old.points().iter().zip(old.impulses) {
            let distance = |at: &usize| self.points[*at].anchor.distance_squared(from.anchor);
            if let Some(at) = (0..self.points().len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                self.impulses[at] += impulse;
            }
        }
        self.friction += old.friction;
        self.twist += old.twist;
        self.rolling += old.rolling;
        self.creep = old.creep;
    }

    /// Makes the impulses those of a substep that is `factor` times as long.
    pub fn scale_impulses(&mut self, factor: f32) {
        self.impulses = self.impulses.map(|impulse| impulse * factor);
        self.friction *= factor;
        self.twist *= factor;
        self.rolling *= factor;
    }

    /// Whether the solver left every number finite.
    #[inline]
    pub fn is_finite(&self) -> bool {
        let impulses = f32x4::from(self.impulses) + row(self.friction, self.twist);
        let rest = row(self.rolling + self.creep + self.normal + self.offset, self.slack);
        self.points.iter().fold(impulses + rest, |sum, point| sum + point.row()).is_finite().all()
    }
}
