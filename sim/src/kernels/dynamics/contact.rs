//! What is kept of a touch from one tick to the next.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::ObjectId;
use crate::base::lanes::row;
pub(crate) use crate::geometry::narrow::{ContactPoint, MAX_POINTS};
use crate::math::{Vec3, min};

/// A manifold where a body touches something, or may within the tick, with its impulses. Two convex shapes have one;
/// a mesh or a compound has one for each direction in which it pushes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Contact {
    /// The body, or the attached object that is a part of it. Of two such, the one with the lower id.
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
    /// Whether the normal is that of a face of the other.
    #[serde(default)]
    pub on_face: bool,
    /// For each that is a compound, the part that is nearest, plus one.
    #[serde(default)]
    pub parts: [u16; 2],
    pub points: [ContactPoint; MAX_POINTS],
    /// This and the next three are the impulses of a plain substep at the end of the tick, from which the next tick starts.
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
            on_face: false,
            parts: [0; 2],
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

    /// The parts of the body and of the other, for each that is a compound.
    #[inline]
    pub fn parts(&self) -> [Option<u16>; 2] {
        self.parts.map(|part| part.checked_sub(1))
    }

    /// Hands its load on for the warm start, each point's to the nearest point among those `heirs` whose normal is
    /// like its own. That keeps the sum even when the points change in number, which matching them one to one would not.
    #[inline]
    pub fn bequeath(&self, heirs: &mut [Self]) {
        /// The cosine of the largest turn of a normal over which a load is kept.
        const ALIKE: f32 = 0.9;
        /// A point that has turned out to be this far off, in metres, takes no load: one pass would not shed it all.
        const PARTED: f32 = 0.008;
        let mut main = (0.0, None);
        for (from, impulse) in self.points().iter().zip(self.impulses).filter(|(_, impulse)| *impulse > 0.0) {
            let mut nearest = (f32::MAX, None);
            for (number, heir) in
                heirs.iter().enumerate().filter(|(_, it)| it.normal.dot(self.normal) > ALIKE)
            {
                let turn = heir.normal.distance_squared(self.normal) * from.anchor.length_squared();
                for (at, point) in heir.points().iter().enumerate() {
                    let distance = point.anchor.distance_squared(from.anchor) + turn;
                    nearest = if distance < nearest.0 { (distance, Some((number, at))) } else { nearest };
                }
            }
            let Some((number, at)) = nearest.1 else { return };
            if heirs[number].points[at].separation > PARTED {
                continue;
            }
            heirs[number].impulses[at] += impulse;
            main = if impulse > main.0 { (impulse, Some(number)) } else { main };
        }
        if let Some(heir) = main.1.map(|number| &mut heirs[number]) {
            heir.friction += self.friction;
            heir.twist += self.twist;
            heir.rolling += self.rolling;
            heir.creep = self.creep;
        }
    }

    /// Whether the solver left every number finite.
    #[inline]
    pub fn is_finite(&self) -> bool {
        let impulses = f32x4::from(self.impulses) + row(self.friction, self.twist);
        let rest = row(self.rolling + self.creep + self.normal + self.offset, self.slack);
        self.points
            .iter()
            .fold(impulses + rest, |sum, point| sum + row(point.anchor, point.separation))
            .is_finite()
            .all()
    }
}

/// What the solver must know of a contact besides its points, for one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ContactConstraint {
    /// The second may be [`NO_BODY`](super::NO_BODY).
    pub bodies: [u32; 2],
    pub fixtures: [u32; 2],
    /// How many the contact has.
    pub points: u8,
    pub friction: f32,
    /// The torque that resists rolling, over the normal force: a length.
    pub rolling: f32,
    /// The least radius at which friction acts against twisting.
    pub bluntness: f32,
    /// An impulse that moves the two less than this for each unit is against locked axes, and is not tried.
    pub least_response: f32,
    pub restitution: f32,
    /// Of the heavier to the lighter, if both are bodies; or what a [crack](super::wedge) amounts to.
    pub mass_ratio: f32,
    /// Whether the body is about to strike an obstacle or another body at speed.
    pub is_hard: bool,
    /// The acceleration with which gravity closes the gap.
    pub fall: f32,
    /// The lever by which turning uses up [`Contact::slack`].
    pub reach: f32,
    /// The share of the tick after which the two touch, if nothing stops them first.
    pub time: f32,
    /// The least gap at the start of the tick.
    pub gap: f32,
    /// The results: the normal impulse over the whole tick, the energy that rolling has taken, and the least gap.
    pub impulse: f32,
    pub loss: f32,
    pub end_gap: f32,
    /// Whether it had an impulse at any time, though relaxing may have taken all of that back.
    pub has_pushed: bool,
}
