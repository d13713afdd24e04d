//! The difference between two live sims.

use tickwork_sim::Sim;

use crate::explain::{Divergence, Pair};

/// The fields in which two sims of one game differ, of those that a checksum covers. `None` if there are none.
///
/// # Errors
/// If one of the game's types cannot be serialized.
pub fn compare(left: &Sim, right: &Sim) -> tickwork_sim::Result<Option<Divergence>> {
    let pair = Pair { left: &left.dump()?, right: &right.dump()?, content: Some(left.content()) };
    let mut divergence = Divergence::new(left.tick(), Vec::new());
    divergence.explain(&pair, left.layout().names());
    Ok((!divergence.changes.is_empty()).then_some(divergence))
}
