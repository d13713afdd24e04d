//! A change that is spread over some ticks.

use serde::{Deserialize, Serialize};

/// How a fade or a change spends its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ease {
    /// At one rate.
    #[default]
    Linear,
    /// Slowly at both ends.
    InOut,
}

/// The progress of a change. It keeps no starting value: each step closes a share of the gap that is
/// left, so a change that interrupts another starts from wherever that one had got to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ramp {
    left: u32,
    ticks: u32,
    ease: Ease,
}

/// The share of the remaining gap that one step closes.
#[derive(Clone, Copy)]
pub(super) struct Share(f32);

impl Share {
    pub(super) const NONE: Self = Self(0.0);
    pub(super) const ALL: Self = Self(1.0);

    /// Moves `value` towards `goal`, and never past it.
    pub(super) fn close(self, value: &mut f32, goal: f32) {
        let moved = *value + (goal - *value) * self.0;
        let short = if *value < goal { moved < goal } else { moved > goal };
        *value = if self.0 < 1.0 && short { moved } else { goal };
    }
}

impl Ramp {
    pub(super) const DONE: Self = Self { left: 0, ticks: 0, ease: Ease::Linear };

    pub(super) fn new(ticks: u32, ease: Ease) -> Self {
        Self { left: ticks, ticks, ease }
    }

    pub(super) fn is_done(&self) -> bool {
        self.left == 0
    }

    pub(super) fn step(&mut self) -> Share {
        if self.left <= 1 || self.left > self.ticks {
            *self = Self::DONE;
            return Share::ALL;
        }
        let before = self.gap();
        self.left -= 1;
        Share((1.0 - self.gap() / before) as f32)
    }

    /// How much of the way is still to go. Both curves are symmetric, so it is the curve of the time left.
    fn gap(&self) -> f64 {
        let left = f64::from(self.left) / f64::from(self.ticks);
        match self.ease {
            Ease::Linear => left,
            Ease::InOut => left * left * (3.0 - 2.0 * left),
        }
    }
}
