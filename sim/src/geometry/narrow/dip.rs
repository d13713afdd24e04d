//! Whether a solid on its path goes deeper into another than it should.

use super::axis::{self, Hints};
use super::pairs::{Approach, Mover};
use super::toi::Target;
use crate::geometry::gjk::Reach;
use crate::geometry::simplex::Seed;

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
        crate::math::max(crate::math::min(self.share * inner, self.most), self.least)
    }
}

/// If the body goes deeper into the other than it may, the share of the tick at which to stop it.
pub(crate) fn first_dip(body: &Mover<'_>, other: &Mover<'_>, allowance: Allowance) -> Option<f32> {
    let (approach, mut first) = (Approach::of(body, other), None::<f64>);
    approach.each_pair(body, other, 0.0, |sweep, sources| {
        let thickness = approach.thickness(body, other, &sources);
        let allowed = f64::from(allowance.depth(thickness as f32));
        let near = f64::from(approach.swing) - allowed;
        let reach = &Reach { near, travel: approach.travel.as_dvec3(), most: f64::MAX };
        // How deep it is already must not be overstated, so past the allowance only the very best axis will do.
        let shallow = f64::from(crate::math::min(0.5 * thickness as f32, allowance.most));
        let hints = Hints { reach, guesses: &[], seed: Seed::NONE, shallow };
        let start = axis::find(&sweep.ours.piece, &sweep.theirs.piece, hints);
        if start.exceeds(reach) {
            return;
        }
        let until = |gap: f64| {
            let outcome = sweep.run(
                start,
                Target { gap, tolerance: 0.02 * allowed, miss: 0.1 * allowed },
                hints.shallow,
            );
            outcome.clearance.is_none().then_some(outcome.time)
        };
        // What is too deep already may move, as long as that takes it hardly any deeper.
        let already = start.separation - 0.04 * allowed;
        let Some(time) = until(if already < -allowed { already } else { -allowed }) else { return };
        // Stopping well short leaves it room to move on the next tick.
        let time =
            if start.separation > -0.2 * allowed { until(-0.3 * allowed).unwrap_or(time) } else { time };
        first = Some(first.filter(|&first| first < time).unwrap_or(time));
    });
    first.map(|time| time as f32)
}
