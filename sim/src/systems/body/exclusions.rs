//! The pairs that are kept from colliding: jointed bodies, limbs that overlap, and what ignores each other.

use super::awake::AwakeSet;
use crate::ObjectId;
use crate::kernels::dynamics::Fixture;
use crate::world::ignoring::Ignored;

/// The pairs of one tick.
#[derive(Default)]
pub(super) struct Exclusions {
    /// As the ids of bodies or obstacles, in any order.
    pub pairs: Vec<(ObjectId, ObjectId)>,
    /// By member: the [`bit`] of each member near it in the list that it passes through. What is jointed was mostly spawned together.
    near: Vec<u64>,
    /// For the rest, by member: its latest link, plus one. Each link is something that it passes through, and the link before.
    heads: Vec<u32>,
    links: Vec<(ObjectId, u32)>,
    pub ignored: Ignored,
}

/// What stands for one member in the mask of another, if they are near enough in the list.
#[inline]
fn bit(own: u32, other: u32) -> Option<u64> {
    1_u64.checked_shl(other.wrapping_sub(own).wrapping_add(u64::BITS / 2))
}

impl Exclusions {
    /// Files the pairs under their members.
    pub fn index(&mut self, awake: &AwakeSet) {
        self.links.clear();
        self.near.clear();
        self.heads.clear();
        if self.pairs.is_empty() {
            return;
        }
        self.links.reserve(2 * self.pairs.capacity());
        self.near.resize(awake.members.len(), 0);
        self.heads.resize(awake.members.len(), 0);
        for &(a, b) in &self.pairs {
            let (first, second) = (awake.index(a), awake.index(b));
            for (own, theirs, other) in [(first, second, b), (second, first, a)] {
                let Some(own) = own else { continue };
                if let Some(bit) = theirs.and_then(|theirs| bit(own, theirs)) {
                    self.near[own as usize] |= bit;
                } else {
                    self.links.push((other, self.heads[own as usize]));
                    self.heads[own as usize] = self.links.len() as u32;
                }
            }
        }
    }

    /// Whether a fixture of a member and another are among them.
    #[inline]
    pub fn contains(&self, awake: &AwakeSet, ours: &Fixture, other: &Fixture) -> bool {
        if self.ignored.contains(ours.id, other.id) {
            return true;
        }
        let Some(near) = self.near.get(ours.body as usize) else { return false };
        if other.body as usize >= awake.members.len() {
            return self.is_linked(ours, other.id);
        }
        match bit(ours.body, other.body) {
            Some(bit) => near & bit != 0,
            // A member's own fixture has its index.
            None => self.is_linked(ours, awake.fixtures[other.body as usize].id),
        }
    }

    /// The same for a static object.
    #[inline]
    pub fn has(&self, ours: &Fixture, other: ObjectId) -> bool {
        self.ignored.contains(ours.id, other) || self.is_linked(ours, other)
    }

    #[inline]
    fn is_linked(&self, ours: &Fixture, theirs: ObjectId) -> bool {
        let link = |at: u32| self.links.get((at as usize).wrapping_sub(1));
        let head = self.heads.get(ours.body as usize).and_then(|&at| link(at));
        std::iter::successors(head, |it| link(it.1)).any(|it| it.0 == theirs)
    }
}
