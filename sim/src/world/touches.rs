//! The touches that systems report during a step, from which `contact` events are made.

use crate::{Contact, ObjectId};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// The one that moved into the other.
    pub object: ObjectId,
    pub other: ObjectId,
    pub contact: Contact,
}

/// The touches of the step that is running, or of the last one.
#[derive(Debug, Default)]
pub(crate) struct Touches {
    list: Vec<Touch>,
    /// Their objects again, the lower id first, since on most ticks that is all that is read of most.
    pairs: Vec<(ObjectId, ObjectId)>,
}

impl Touches {
    pub fn clear(&mut self) {
        self.list.clear();
        self.pairs.clear();
    }

    /// Reports that two solids touch on this tick; the normal points from `other` to `object`. Of several reports
    /// of one pair the hardest counts, and of those the first, so their order must not depend on storage order.
    #[inline]
    pub fn report(&mut self, object: ObjectId, other: ObjectId, contact: Contact) {
        debug_assert_ne!(object, other, "nothing touches itself");
        self.list.push(Touch { object, other, contact });
        self.pairs.push((object.min(other), object.max(other)));
    }

    /// Moves the other's reports to the end of these.
    pub fn append(&mut self, other: &mut Self) {
        self.list.append(&mut other.list);
        self.pairs.append(&mut other.pairs);
    }

    pub fn pairs(&self) -> &[(ObjectId, ObjectId)] {
        &self.pairs
    }

    pub fn as_slice(&self) -> &[Touch] {
        &self.list
    }
}
