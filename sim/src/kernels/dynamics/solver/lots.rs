//! Cuts a large problem into lots of whole islands, and solves them one by one.
//!
//! The solver goes over its batches nine times a tick, and they take four times the memory of their contacts. A
//! lot's batches stay in the cache from the first pass to the last, and each thread can take a lot of its own.
//! Islands share no free body, and a contact gets the same colour either way, so the cuts change no bit.

use super::bench::{Bench, Lot};
use super::{FIXED, Link, Slots, Tuning};
use crate::Threads;
use crate::kernels::dynamics::contact::Contact;
use crate::kernels::dynamics::islands::Islands;

/// A lot is full at this many contacts. More: its batches leave the second-level cache. Fewer: its colours leave
/// more lanes empty.
const FULL: usize = 512;

#[derive(Default)]
pub(super) struct Lots {
    islands: Islands,
    /// By an island's root: how many contacts it has.
    sizes: Vec<usize>,
    /// By slot: a body's lot, and its slot there.
    homes: Vec<usize>,
    seats: Vec<u32>,
    lots: Vec<Lot>,
    used: usize,
    /// One for each thread, with the lot that is on it.
    benches: Vec<(usize, Bench)>,
}

impl Lots {
    /// Deals the islands into lots, and says whether that was worth it: not if one island is most of the problem.
    pub fn cut(&mut self, links: &[Link], bodies: usize, threads: &Threads) -> bool {
        let full = threads.grain(FULL);
        if links.len() <= 2 * full {
            return false;
        }
        self.islands.reset(bodies);
        links.iter().filter(|link| link.b_is_free).for_each(|link| self.islands.join(link.a, link.b));
        self.sizes.clear();
        self.sizes.resize(bodies, 0);
        links.iter().for_each(|link| self.sizes[self.islands.root(link.a) as usize] += 1);
        if self.sizes.iter().any(|&size| 2 * size > links.len()) {
            return false;
        }

        self.homes.resize(bodies, 0);
        self.seats.resize(bodies, FIXED);
        self.used = 0;
        let mut filled = full;
        for slot in FIXED + 1..bodies as u32 {
            let root = self.islands.root(slot);
            if root == slot {
                if filled >= full {
                    self.open_lot();
                    filled = 0;
                }
                filled += self.sizes[slot as usize];
            }
            let lot = if root == slot { self.used - 1 } else { self.homes[root as usize] };
            (self.homes[slot as usize], self.seats[slot as usize]) = (lot, self.lots[lot].seat(slot));
        }
        for (index, link) in (0..).zip(links) {
            self.lots[self.homes[link.a as usize]].contacts.push(index);
        }
        true
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.used
    }

    fn open_lot(&mut self) {
        if self.used == self.lots.len() {
            self.lots.push(Lot::default());
        }
        self.lots[self.used].clear();
        self.used += 1;
    }

    /// Solves what [`cut`](Self::cut) has dealt.
    pub fn solve(
        &mut self,
        slots: &mut Slots,
        contacts: &mut [Contact],
        links: &mut [Link],
        tuning: &Tuning,
        threads: &Threads,
    ) {
        slots.begin();
        self.benches.resize_with(threads.count(), Default::default);
        for first in (0..self.used).step_by(threads.count()) {
            let benches = &mut self.benches[..threads.count().min(self.used - first)];
            benches.iter_mut().zip(first..).for_each(|((place, _), lot)| *place = lot);
            threads.for_each(benches, &mut Vec::<()>::new(), 1, |(), benches| {
                for (lot, bench) in benches {
                    bench.load(&self.lots[*lot], &self.seats, slots, contacts, links);
                    bench.solve(tuning);
                }
            });
            benches.iter().for_each(|(lot, bench)| bench.store(&self.lots[*lot], slots, contacts, links));
        }
    }
}
