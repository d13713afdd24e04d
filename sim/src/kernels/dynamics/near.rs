//! What is kept of a body and something that is near it, whether or not they touch.
//!
//! In a pile, most such pairs do not touch and are not about to. One that was found so is left alone until its bodies have
//! used up its slack. And one that is searched again starts from the corners at which the last search ended.

use serde::{Deserialize, Serialize};

use super::RigidBody;
use crate::ObjectId;
use crate::geometry::narrow::Seed;
use crate::math::{Vec3, max};

/// The state of one pair.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NearPair {
    pub pair: (ObjectId, ObjectId),
    pub seed: Seed,
    /// If they have no contact: how much farther they may move against each other before they might, in metres.
    pub slack: f32,
}

impl NearPair {
    /// Drops the pairs before this one from the front of a sorted list, and returns what is known of it.
    #[inline]
    pub fn take(sorted: &mut &[Self], pair: (ObjectId, ObjectId)) -> Self {
        *sorted = &sorted[sorted.iter().take_while(|it| it.pair < pair).count()..];
        sorted.first().copied().filter(|it| it.pair == pair).unwrap_or(Self {
            pair,
            seed: Seed::NONE,
            slack: 0.0,
        })
    }

    /// Takes from its slack what its bodies have moved in the tick.
    #[inline]
    pub(super) fn wear(&mut self, [ours, theirs]: [Move; 2]) {
        let motion = ours.shift.distance(theirs.shift) + ours.swing + theirs.swing;
        self.slack = max(self.slack - motion, 0.0);
    }
}

/// How far a body has travelled in the tick, and how much nearer to anything its turning can have brought it.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    shift: Vec3,
    swing: f32,
}

impl Move {
    #[inline]
    pub fn of(body: &RigidBody) -> Self {
        Self { shift: body.end.shift, swing: body.radii().swing(body.end.turn) }
    }
}
