//! Whole islands, taken out of a problem and solved as a problem of their own.

use super::{FIXED, Link, Slots, Solver, Tuning};
use crate::Threads;
use crate::kernels::dynamics::contact::Contact;

/// The places of some islands' bodies and contacts in the whole problem, in order.
#[derive(Default)]
pub(super) struct Lot {
    slots: Vec<u32>,
    pub contacts: Vec<u32>,
}

impl Lot {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.contacts.clear();
    }

    /// Takes in the body of this slot, and returns the slot that it will have on a bench.
    pub fn seat(&mut self, slot: u32) -> u32 {
        self.slots.push(slot);
        self.slots.len() as u32
    }
}

/// A copy of a lot, and a solver for it.
#[derive(Default)]
pub(super) struct Bench {
    solver: Solver,
    contacts: Vec<Contact>,
    links: Vec<Link>,
}

impl Bench {
    /// `seats` has, by slot, what [`Lot::seat`] returned, and [`FIXED`] for itself.
    pub fn load(&mut self, lot: &Lot, seats: &[u32], slots: &Slots, contacts: &[Contact], links: &[Link]) {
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
            let b = if link.b_is_free || link.b == FIXED { seats[link.b as usize] } else { copy(link.b) };
            Link { a: seats[link.a as usize], b, ..link }
        }));
    }

    pub fn solve(&mut self, tuning: &Tuning) {
        self.solver.solve_whole(&mut self.contacts, &mut self.links, tuning, &Threads::default());
    }

    /// Solves with each substep of `tuning` cut in `parts`. What is counted by the substep is converted on the
    /// way in and out, so the next tick may be solved either way.
    pub fn solve_finely(&mut self, tuning: &Tuning, parts: u32) {
        let share = 1.0 / parts as f32;
        for drive in &mut self.solver.slots.drives {
            drive.kept = crate::math::powf(drive.kept, share);
        }
        // A turntable starts half a substep behind.
        let Slots { first, drives, .. } = &mut self.solver.slots;
        for at in self.links.iter().filter(|link| !link.b_is_free).map(|link| link.b as usize) {
            first[at] = first[at].plus(drives[at].acceleration, 0.5 * tuning.substep() * (1.0 - share));
        }
        self.contacts.iter_mut().for_each(|contact| contact.scale_impulses(share));
        self.solve(&Tuning::new(tuning.dt, tuning.substeps * parts));
        self.contacts.iter_mut().for_each(|contact| contact.scale_impulses(parts as f32));
    }

    pub fn store(&self, lot: &Lot, slots: &mut Slots, contacts: &mut [Contact], links: &mut [Link]) {
        for (&slot, own) in lot.slots.iter().zip(FIXED + 1..) {
            slots.velocities[slot as usize] = self.solver.velocity(own);
            slots.moved[slot as usize] = self.solver.moved(own);
        }
        for (&at, (contact, link)) in lot.contacts.iter().zip(self.contacts.iter().zip(&self.links)) {
            (contacts[at as usize], links[at as usize].impulse) = (*contact, link.impulse);
        }
    }
}
