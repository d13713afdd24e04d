//! Whether a solid on its path goes deeper into another than it should.

use super::axis::{self, Hints};
use super::pairs::{Approach, Mover};
use super::toi::Target;
use crate::geometry::gjk::Reach;
use crate::geometry::simplex::Seed;
use crate::math::{Vec3, max, min};

/// How deep one piece may go into another.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// As a share of the radius of a ball that fits in the thinner piece. It must be under 1, so that no centre passes
    /// through a triangle.
    pub share: f32,
    /// At most so many metres.
    pub most: f32,
    /// But always so many: what the body is in already.
    pub least: f32,
}

impl Allowance {
    /// Metres, for a piece that a ball of this radius fits in.
    #[inline]
    pub fn depth(&self, inner: f32) -> f32 {
        max(min(self.share * inner, self.most), self.least)
    }
}

/// Where a body is to be stopped.
#[derive(Clone, Copy)]
pub(crate) struct Dip {
    /// A share of the tick.
    pub time: f32,
    /// From the other solid to the body.
    pub normal: Vec3,
    /// How much deeper it is by then, if it was deep already, in metres.
    pub sunk: f32,
}

/// Whether the body goes deeper into the other than it may.
pub(crate) fn first_dip(body: &Mover<'_>, other: &Mover<'_>, allowance: Allowance) -> Option<Dip> {
    let (approach, mut first) = (Approach::of(body, other), None::<Dip>);
    approach.each_pair(body, other, 0.0, |pieces, sources| {
        let thickness = approach.thickness(body, other, &sources);
        let allowed = f64::from(allowance.depth(thickness as f32));
        let near = f64::from(approach.swing) - allowed;
        let reach = &Reach { near, travel: approach.travel.as_dvec3(), most: f64::MAX };
        // How deep it is already must not be overstated, so past the allowance only the very best axis will do.
        let shallow = f64::from(min(0.5 * thickness as f32, allowance.most));
        let hints = Hints { reach, guesses: &[], seed: Seed::NONE, shallow };
        let start = axis::find(pieces[0], pieces[1], hints);
        if start.exceeds(reach) {
            return;
        }
        let sweep = approach.sweep(body, other, pieces);
        let until = |gap: f64| {
            let outcome = sweep.run(
                start,
                Target { gap, tolerance: 0.02 * allowed, miss: 0.1 * allowed },
                hints.shallow,
            );
            outcome.clearance.is_none().then_some(outcome)
        };
        // What is too deep already may move, as long as that takes it hardly any deeper.
        let already = start.separation - 0.04 * allowed;
        let Some(stop) = until(if already < -allowed { already } else { -allowed }) else { return };
        // Stopping well short leaves it room to move on the next tick.
        let is_shallow = start.separation > -0.2 * allowed;
        let stop = if is_shallow { until(-0.3 * allowed).unwrap_or(stop) } else { stop };
        let sunk =
            if already < -allowed { max((start.separation - stop.axis.separation) as f32, 0.0) } else { 0.0 };
        let dip = Dip { time: stop.time as f32, normal: stop.axis.normal.as_vec3(), sunk };
        first = Some(first.filter(|first| first.time <= dip.time).unwrap_or(dip));
    });
    first
}
