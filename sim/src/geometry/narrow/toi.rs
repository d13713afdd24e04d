//! Time of impact between two convex pieces that travel and turn, by bilateral advancement.
//!
//! The pieces are apart for as long as they are apart along any one axis, and that takes only support points to
//! check. So the best axis is found, time is advanced to where the gap along it closes, and the best axis is found
//! again, until it is the true gap that has closed. Turning makes that gap a curve, which is followed in steps too
//! short for a corner to dip by more than the tolerance between two of them.

use glam::{DQuat, DVec3};

use super::axis::{self, Axis, Hints};
use crate::geometry::gjk::Reach;
use crate::geometry::piece::{Core, Piece};
use crate::math::Vec3;

/// How often the axis is found again. Past that, the pieces are taken to touch where they have got to.
const MOST_AXES: usize = 64;
/// The most steps over a tick along one axis. Fewer: the corners of what spins very fast are missed.
const MOST_STEPS: f64 = 48.0;
const ROOT_STEPS: usize = 12;

/// How a solid moves over one tick: its pivot in a straight line, and the rest turning steadily about that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Path {
    pub pivot: Vec3,
    pub travel: Vec3,
    /// An axis scaled by an angle.
    pub turn: Vec3,
}

/// A piece at the start of its path.
#[derive(Clone, Copy)]
pub(super) struct Moving<'a> {
    pub piece: Piece<'a>,
    pub pivot: DVec3,
    pub travel: DVec3,
    /// As far as it shows: none for a ball about its own centre.
    pub turn: DVec3,
}

impl<'a> Moving<'a> {
    #[inline]
    pub fn new(piece: Piece<'a>, path: &Path) -> Self {
        let pivot = path.pivot.as_dvec3();
        let shows = !(matches!(piece.core, Core::Point) && piece.center == pivot);
        let turn = if shows { path.turn.as_dvec3() } else { DVec3::ZERO };
        Self { piece, pivot, travel: path.travel.as_dvec3(), turn }
    }

    /// How far it has turned after this share of the tick.
    #[inline]
    pub fn rotation(&self, time: f64) -> DQuat {
        /// The squared angle under which three terms of each series are exact enough.
        const SMALL: f64 = 0.04;
        let turn = self.turn * time;
        let square = turn.length_squared();
        if square > SMALL {
            return DQuat::from_scaled_axis(turn);
        }
        let axis = turn * (0.5 - square * (1.0 / 48.0 - square * (1.0 / 3840.0)));
        let w = 1.0 - square * (0.125 - square * (1.0 / 384.0 - square * (1.0 / 46_080.0)));
        DQuat::from_xyzw(axis.x, axis.y, axis.z, w)
    }

    #[inline]
    pub fn at(&self, time: f64) -> Piece<'a> {
        if time == 0.0 || self.turn == DVec3::ZERO {
            return self.piece.moved(self.travel * time);
        }
        self.piece.turned(self.rotation(time), self.pivot).moved(self.travel * time)
    }

    /// How far it reaches along a unit direction at that time.
    #[inline]
    fn height(&self, direction: DVec3, time: f64) -> f64 {
        let own =
            if self.turn == DVec3::ZERO { direction } else { self.rotation(time).conjugate() * direction };
        self.piece.height(own) + self.pivot.dot(direction - own) + self.travel.dot(direction) * time
    }
}

/// Two pieces on their paths.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    pub ours: Moving<'a>,
    pub theirs: Moving<'a>,
    /// Whether an axis turns with the second piece, as suits a wall. Otherwise it holds still, as suits a wheel.
    pub rides: bool,
    /// The most that the gap along any axis can accelerate, over a tick squared.
    pub curvature: f64,
}

/// The gap at which a sweep ends, and by how much it may stop short of that or miss it.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub gap: f64,
    pub tolerance: f64,
    pub miss: f64,
}

/// How a sweep ended.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    /// When the gap closed; or if it never did, from when `axis` shows that.
    pub time: f64,
    pub axis: Axis,
    /// The least gap along the axis from then on, if it never closed.
    pub clearance: Option<f64>,
}

impl Sweep<'_> {
    /// The gap at `time` along an axis that had this normal at the time `since`.
    #[inline]
    fn gap(&self, normal: DVec3, since: f64, time: f64) -> f64 {
        let turns = self.rides && self.theirs.turn != DVec3::ZERO;
        let normal = if turns { self.theirs.rotation(time - since) * normal } else { normal };
        -self.ours.height(-normal, time) - self.theirs.height(normal, time)
    }

    /// Follows the pieces from the start of the tick, where `axis` is the best.
    #[inline]
    pub fn run(&self, mut axis: Axis, target: Target, shallow: f64) -> Outcome {
        let mut time = 0.0;
        for _ in 0..MOST_AXES {
            if axis.separation <= target.gap + target.tolerance {
                break;
            }
            time = match self.march(&axis, time, target) {
                Ok(closed) => closed,
                Err(least) => return Outcome { time, axis, clearance: Some(least) },
            };
            let (ours, theirs) = (self.ours.at(time), self.theirs.at(time));
            let hints = Hints { reach: &Reach::ALL, guesses: &[axis.normal], seed: axis.seed, shallow };
            axis = axis::find(&ours, &theirs, hints);
        }
        Outcome { time, axis, clearance: None }
    }

    /// When the gap along an axis closes to the target, from `start` on; or else the least that it gets.
    #[inline]
    pub fn march(&self, axis: &Axis, start: f64, target: Target) -> Result<f64, f64> {
        let gap = |time: f64| self.gap(axis.normal, start, time) - target.gap;
        let (mut low, end) = ((start, axis.separation - target.gap), (1.0, gap(1.0)));
        let mut least = if end.1 < low.1 { end.1 } else { low.1 };
        // A curve sags under its chord by at most an eighth of its curvature.
        let sag = 0.125 * self.curvature * (1.0 - start) * (1.0 - start);
        let steps = if sag <= target.miss || sag < least { 1.0 } else { (sag / target.miss).sqrt().ceil() };
        let steps = if steps < MOST_STEPS { steps } else { MOST_STEPS };
        for step in 1..=steps as u32 {
            let time = start + (1.0 - start) * f64::from(step) / steps;
            let high = if step == steps as u32 { end } else { (time, gap(time)) };
            if high.1 < 0.0 {
                return Ok(root(gap, low, high, target.tolerance));
            }
            (low, least) = (high, if high.1 < least { high.1 } else { least });
        }
        Err(least + target.gap)
    }
}

/// A time at which `gap` is from 0 to `tolerance`, between one at which it is more and one at which it is negative.
/// Failing that, the latest at which it was seen to be more.
#[inline]
fn root(gap: impl Fn(f64) -> f64, mut low: (f64, f64), mut high: (f64, f64), tolerance: f64) -> f64 {
    for step in 0..ROOT_STEPS {
        // The secant is quick, and halving keeps it from creeping up on the root from one side.
        let share = if step % 3 == 2 { 0.5 } else { (low.1 - 0.25 * tolerance) / (low.1 - high.1) };
        let time = low.0 + (high.0 - low.0) * share.clamp(0.0, 1.0);
        match gap(time) {
            found if found < 0.0 => high = (time, found),
            found if found <= 0.5 * tolerance => return time,
            found => low = (time, found),
        }
    }
    low.0
}
