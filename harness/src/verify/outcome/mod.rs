//! Whether a divergence mattered: could a game have told the two runs apart?
//!
//! Three things are compared. Events, with what they carry, on every tick (`events`). Whole states, wherever the
//! recording stores one (`states`). And between stored states, the checksums of the parts that hold no decimals,
//! since for those any difference is one that counts (`exact`).

mod events;
mod exact;
mod states;
mod values;

use std::fmt;

pub(super) use self::events::EventTally;
pub(super) use self::exact::ExactParts;
pub(super) use self::states::StateTally;
use crate::error::Printable;
use crate::explain::{FieldChange, brief};

/// How far an outcome may move and still be the same.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// By how much a decimal may differ, in its own unit: metres for a position, radians for a rotation. Default 0.01.
    pub distance: f32,
    /// Ticks by which things may happen early or late, up to a second. Default 1.
    pub ticks: u64,
}

impl Tolerance {
    /// A tolerance of this many metres and ticks.
    pub fn new(distance: f32, ticks: u64) -> Self {
        Self { distance, ticks }
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::new(0.01, 1)
    }
}

/// How the events and states of a diverged run compare with the recording's.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Events in the recording.
    pub events: u64,
    /// Those that now happen on another tick.
    pub moved: u64,
    /// The most ticks that any moved by.
    pub largest_shift: u64,
    /// Those that no longer happen, or not with what they carried.
    pub missing: u64,
    /// Events that the recording lacks.
    pub extra: u64,
    /// The tick of the earliest event that changed, and what became of it.
    pub first_change: Option<(u64, String)>,
    /// The tick at which final positions were compared. `None` if the run failed before it, or its state is not stored.
    pub positions_at: Option<u64>,
    /// The largest distance between an object's recorded final position and its present one, in metres.
    pub distance: f32,
    /// That object, if any moved.
    pub farthest: Option<String>,
    /// Objects that exist at the end of only one of the runs.
    pub unmatched: u64,
    /// The first difference in anything but a decimal, with its tick. Between stored states it has no values.
    pub changed: Option<(u64, FieldChange)>,
    /// The most that any decimal of a state or an event is off by.
    pub drift: f32,
    /// That decimal, with its tick.
    pub drifted: Option<(u64, FieldChange)>,
}

impl Outcome {
    /// Whether it is the recorded outcome, give or take the tolerance.
    pub fn within(&self, tolerance: Tolerance) -> bool {
        let complete = self.missing + self.extra + self.unmatched == 0 && self.positions_at.is_some();
        let near = self.distance <= tolerance.distance && self.drift <= tolerance.distance;
        complete && near && self.changed.is_none() && self.largest_shift <= tolerance.ticks
    }

    fn note_change(&mut self, tick: u64, change: impl FnOnce() -> FieldChange) {
        if self.changed.as_ref().is_none_or(|first| tick < first.0) {
            self.changed = Some((tick, change()));
        }
    }

    fn note_drift(&mut self, tick: u64, drift: f32, change: impl FnOnce() -> FieldChange) {
        if drift > self.drift {
            (self.drift, self.drifted) = (drift, Some((tick, change())));
        }
    }
}

/// A few lines, each indented.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { events, moved, largest_shift, missing, extra, distance, unmatched, .. } = self;
        match &self.first_change {
            None => write!(f, "  events: the same {events}")?,
            Some((_, change)) => {
                write!(f, "  events: of {events}, {missing} missing, {extra} new and {moved} moved")?;
                if *moved > 0 {
                    write!(f, " by up to {largest_shift} ticks")?;
                }
                write!(f, "; first, {}", Printable(change))?;
            }
        }
        match (self.positions_at, &self.farthest) {
            (None, _) => write!(f, "\n  final positions: not compared")?,
            (_, None) => write!(f, "\n  final positions: the same")?,
            (_, Some(object)) if *distance < 1e-3 => {
                write!(f, "\n  final positions: within {distance:.1e} m; {} moved most", Printable(object))?;
            }
            (_, Some(object)) => {
                write!(f, "\n  final positions: {} moved most, by {distance:.3} m", Printable(object))?
            }
        }
        if *unmatched > 0 {
            write!(f, "; {unmatched} objects end in one run only")?;
        }
        let drifted = self.drifted.as_ref().filter(|_| self.drift > *distance);
        for (label, found) in [("changed", self.changed.as_ref()), ("furthest off", drifted)] {
            let Some((tick, change)) = found else { continue };
            write!(f, "\n  {label}: {} at tick {tick}", Printable(change.place()))?;
            if change.left.is_some() || change.right.is_some() {
                write!(
                    f,
                    ", recorded {}, now {}",
                    brief(change.left.as_ref()),
                    brief(change.right.as_ref())
                )?;
            }
        }
        Ok(())
    }
}
