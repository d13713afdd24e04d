//! Cuts a large problem into lots of whole islands, and solves them one by one.
//!
//! The solver goes over its batches nine times a tick, and they take four times the memory of their contacts. A
//! lot's batches stay in the cache from the first pass to the last, and each thread can take a lot of its own.
//! Islands share no free body, and a contact gets the same colour either way, so the cuts change no bit.

use super::{FIXED, Link, Slots, Solver, Tuning};
use crate::Threads;
use crate::body::contact::Contact;
use crate::body::islands::Islands;

/// A lot is full at this many contacts. More: its batches leave the second-level cache. Fewer: its colours leave
/// more lanes empty.
const FULL: usize = 512;

#[derive(Default)]
pub(super) struct Lots {
    islands: Islands,
    /// By an island's root: how many contacts it has.
    sizes: Vec<usize>,
    /// By slot.
    seats: Vec<Seat>,
    lots: Vec<Lot>,
    used: usize,
    /// One for each thread.
    benches: Vec<Bench>,
}

/// Where a body is solved.
#[derive(Clone, Copy, Default)]
struct Seat {
    lot: u32,
    slot: u32,
}

/// Places in the whole problem, in order.
#[derive(Default)]
struct Lot {
    slots: Vec<u32>,
    contacts: Vec<u32>,
}

/// A lot as a problem of its own.
#[derive(Default)]
struct Bench {
    lot: usize,
    solver: Solver,
    contacts: Vec<Contact>,
    links: Vec<Link>,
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

        self.seats.clear();
        self.seats.resize(bodies, Seat::default());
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
            let lot = if root == slot { self.used as u32 - 1 } else { self.seats[root as usize].lot };
            let slots = &mut self.lots[lot as usize].slots;
            slots.push(slot);
            self.seats[slot as usize] = Seat { lot, slot: slots.len() as u32 };
        }
        for (index, link) in (0..).zip(links) {
            self.lots[self.seats[link.a as usize].lot as usize].contacts.push(index);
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
        self.lots[self.used].slots.clear();
        self.lots[self.used].contacts.clear();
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
        self.benches.resize_with(threads.count(), Bench::default);
        for first in (0..self.used).step_by(threads.count()) {
            let benches = &mut self.benches[..threads.count().min(self.used - first)];
            benches.iter_mut().zip(first..).for_each(|(bench, lot)| bench.lot = lot);
            threads.for_each(benches, &mut Vec::<()>::new(), 1, |(), benches| {
                for bench in benches {
                    bench.load(&self.lots[bench.lot], &self.seats, slots, contacts, links);
                    bench.solver.solve_whole(
                        &mut bench.contacts,
                        &mut bench.links,
                        tuning,
                        &Threads::default(),
                    );
                }
            });
            benches.iter().for_each(|bench| bench.store(&self.lots[bench.lot], slots, contacts, links));
        }
    }
}

impl Bench {
    fn load(&mut self, lot: &Lot, seats: &[Seat], slots: &Slots, contacts: &[Contact], links: &[Link]) {
        self.solver.clear();
        let mut copy = |slot: u32| {
            let at = slot as usize;
            self.solver.add(slots.first[at], slots.inertia[at], slots.drives[at])
        };
        lot.slots.iter().for_each(|&slot| _ = copy(slot));
        self.contacts.clear();
        self.contacts.extend(lot.contacts.iter().map(|&at| contacts[at as usize]));
        self.links.clear();
        self.links.extend(lot.contacts.iter().map(|&at| {
            let link = links[at as usize];
            // What nothing can push may touch several lots, and each gets a copy.
            let b =
                if link.b_is_free || link.b == FIXED { seats[link.b as usize].slot } else { copy(link.b) };
            Link { a: seats[link.a as usize].slot, b, ..link }
        }));
    }

    fn store(&self, lot: &Lot, slots: &mut Slots, contacts: &mut [Contact], links: &mut [Link]) {
        for (&slot, own) in lot.slots.iter().zip(FIXED + 1..) {
            slots.velocities[slot as usize] = self.solver.velocity(own);
            slots.moved[slot as usize] = self.solver.moved(own);
        }
        for (&at, (contact, link)) in lot.contacts.iter().zip(self.contacts.iter().zip(&self.links)) {
            (contacts[at as usize], links[at as usize].impulse) = (*contact, link.impulse);
        }
    }
}
