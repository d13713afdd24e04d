//! Slices that several threads write in place.
//!
//! The invariant is the solver's: within one stage, an item that some job writes is neither read nor written by any
//! other. Bodies are safe because a colour never has one twice, and everything else because it belongs to one batch.
//! The graph asserts the first as it colours, and the islands the second as they are dealt into batches.

#![allow(unsafe_code, reason = "the solver's in-place writes")]

use std::marker::PhantomData;

use crate::base::lanes::{Lanes, MAX_WIDTH};

/// A mutable slice, lent to all the jobs of one stage.
pub(super) struct Shared<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: by the invariant above, no two threads reach an item while one of them writes it.
unsafe impl<T: Send + Sync> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    pub fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    /// The caller must be done with it before it calls [`update`](Self::update) on the same item.
    #[inline(always)]
    pub fn get(&self, index: u32) -> &T {
        assert!((index as usize) < self.len);
        // SAFETY: it is in bounds, and no other job writes it.
        unsafe { &*self.start.add(index as usize) }
    }

    /// The item that each lane names.
    #[inline(always)]
    pub fn pick<L: Lanes>(&self, indices: &[u32; MAX_WIDTH]) -> [&T; MAX_WIDTH] {
        assert!(self.has_all::<L>(indices));
        // SAFETY: they are in bounds, and no other job writes them.
        std::array::from_fn(|lane| unsafe { &*self.start.add(indices[lane % L::WIDTH] as usize) })
    }

    /// Changes the item that each lane names, unless that is the first.
    #[inline(always)]
    pub fn update_lanes<L: Lanes>(&self, indices: &[u32; MAX_WIDTH], change: impl Fn(usize, &mut T)) {
        assert!(self.has_all::<L>(indices));
        for (lane, &index) in indices.iter().enumerate().take(L::WIDTH).filter(|it| *it.1 != 0) {
            // SAFETY: it is in bounds, no other job reaches it, and the reference does not outlive the call.
            change(lane, unsafe { &mut *self.start.add(index as usize) });
        }
    }

    /// With no branch for each lane, so that it is one vector comparison.
    #[inline(always)]
    fn has_all<L: Lanes>(&self, indices: &[u32; MAX_WIDTH]) -> bool {
        let len = u32::try_from(self.len).unwrap_or(u32::MAX);
        indices[..L::WIDTH].iter().fold(true, |all, &index| all & (index < len))
    }

    #[inline(always)]
    pub fn update<R>(&self, index: u32, change: impl FnOnce(&mut T) -> R) -> R {
        assert!((index as usize) < self.len);
        // SAFETY: it is in bounds, no other job reaches it, and the reference does not outlive the call.
        change(unsafe { &mut *self.start.add(index as usize) })
    }
}
