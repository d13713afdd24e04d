//! Bodies that run into a narrow crack of the level.
//!
//! A push from one wall of a crack mostly drives a body into the other, so a pass of the solver takes off only a small share of
//! its speed. It would sink in, be held there under a great load, and work its way out again over seconds. That is how a
//! heavy body fares on a light one, so the walls' contacts are given the mass ratio that is as hard to solve, and the blow is
//! struck in as many passes as it takes.

use std::ops::Range;

use super::NO_BODY;
use super::contact::{Contact, ContactConstraint};
use crate::math::max;

/// The speed from which a body is driven into a crack, in metres a second. Larger: it sinks in.
pub(super) const DRIVEN: f32 = 0.5;
/// The cosines of the widest angle between the walls of a crack, and of the narrowest. Past that they are a chute's.
const NARROW: Range<f32> = 0.9..0.999_95;

/// Raises the mass ratio of those of one fixture's contacts that are with the walls of a crack.
#[inline]
pub(super) fn gear(contacts: &[Contact], constraints: &mut [ContactConstraint]) {
    for (at, contact) in contacts.iter().enumerate() {
        if constraints[at].bodies[1] != NO_BODY {
            continue;
        }
        for before in 0..at {
            let cosine = -contact.normal.dot(contacts[before].normal);
            if NARROW.contains(&cosine) && constraints[before].bodies[1] == NO_BODY {
                let ratio = 1.0 / (1.0 - cosine * cosine);
                for wall in [before, at] {
                    constraints[wall].mass_ratio = max(constraints[wall].mass_ratio, ratio);
                }
            }
        }
    }
}
