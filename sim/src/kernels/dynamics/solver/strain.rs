//! Finds the islands in which a heavy body squeezes a light one, and solves them in shorter substeps.
//!
//! Contacts are solved one after another, so a pass hands on only as much of a load as the light body in between
//! can hold, and it is driven into the floor while the rest builds up. That takes about √ratio substeps, whatever
//! their length: shorter substeps make the dent shallower in step, where more passes would by their root.

use super::bench::{Bench, Lot};
use super::{FIXED, Link, Slots, Tuning};
use crate::kernels::dynamics::contact::Contact;
use crate::kernels::dynamics::islands::Islands;
use crate::math::{Vec3, max, min};

/// The mass ratio that plain substeps bear. Larger: light things dent the floor. Smaller: slower.
const BEARABLE: f32 = 6.0;
/// The substeps a second that bear 100:1, and the most parts that a substep is cut in to reach that.
const FINE: (f32, u32) = (960.0, 4);
/// The most contacts in an island that is solved finely. More: one heavy body makes a large pile five times as slow.
const LARGEST: u32 = 512;
/// A body is squeezed when this much of two normals points each way along an axis. Larger: one that is caught
/// askew is missed. Smaller: one that lies in a dip counts.
const OPPOSED: f32 = 0.25;

/// What is known of a body from its contacts, and at an island's root, of the island.
#[derive(Clone, Copy, Default)]
struct Load {
    /// Masks of the axes along which it is pushed forward, and back.
    pushed: [u32; 2],
    contacts: u32,
    heaviest: f32,
    /// One over the mass of the lightest body that is squeezed.
    give: f32,
}

impl Load {
    fn push(&mut self, normal: Vec3) {
        self.pushed[0] |= normal.cmpgt(Vec3::splat(OPPOSED)).bitmask();
        self.pushed[1] |= normal.cmplt(Vec3::splat(-OPPOSED)).bitmask();
    }

    fn is_strained(&self) -> bool {
        self.contacts <= LARGEST && self.heaviest * self.give > BEARABLE
    }
}

#[derive(Default)]
pub(super) struct Strain {
    islands: Islands,
    /// These two are by slot.
    loads: Vec<Load>,
    seats: Vec<u32>,
    lot: Lot,
    /// Made when it is first needed.
    bench: Option<Box<Bench>>,
}

impl Strain {
    /// Solves the strained islands on a copy, and says whether there were any.
    pub fn solve(&mut self, slots: &Slots, contacts: &[Contact], links: &[Link], tuning: &Tuning) -> bool {
        let parts = ((FINE.0 / tuning.rate + 0.5) as u32).min(FINE.1);
        if parts < 2 || !is_uneven(slots) {
            return false;
        }
        self.weigh(slots, contacts, links);
        self.gather(links);
        if self.lot.contacts.is_empty() {
            return false;
        }
        let bench = self.bench.get_or_insert_default();
        bench.load(&self.lot, &self.seats, slots, contacts, links);
        bench.solve_finely(tuning, parts);
        true
    }

    /// Puts what [`solve`](Self::solve) came to in place of the plain results.
    pub fn store(&self, slots: &mut Slots, contacts: &mut [Contact], links: &mut [Link]) {
        self.bench.iter().for_each(|bench| bench.store(&self.lot, slots, contacts, links));
    }

    fn weigh(&mut self, slots: &Slots, contacts: &[Contact], links: &[Link]) {
        self.islands.reset(slots.inertia.len());
        self.loads.clear();
        self.loads.resize(slots.inertia.len(), Load::default());
        for (link, contact) in links.iter().zip(contacts) {
            self.loads[link.a as usize].push(contact.normal);
            if link.b_is_free {
                self.loads[link.b as usize].push(-contact.normal);
                self.islands.join(link.a, link.b);
            }
        }
        links.iter().for_each(|link| self.loads[self.islands.root(link.a) as usize].contacts += 1);
        for (slot, inertia) in (0..).zip(&slots.inertia).filter(|(_, inertia)| inertia.give() > 0.0) {
            let [forward, back] = self.loads[slot as usize].pushed;
            let island = &mut self.loads[self.islands.root(slot) as usize];
            island.heaviest = max(island.heaviest, 1.0 / inertia.give());
            if forward & back != 0 {
                island.give = max(island.give, inertia.give());
            }
        }
    }

    fn gather(&mut self, links: &[Link]) {
        self.lot.clear();
        self.seats.clear();
        self.seats.extend((0..self.loads.len() as u32).map(|slot| {
            if self.loads[self.islands.root(slot) as usize].is_strained() {
                self.lot.seat(slot)
            } else {
                FIXED
            }
        }));
        let seated = (0..).zip(links).filter(|(_, link)| self.seats[link.a as usize] != FIXED);
        self.lot.contacts.extend(seated.map(|(index, _)| index));
    }
}

/// Whether any two bodies differ enough in mass. Most scenes stop here.
fn is_uneven(slots: &Slots) -> bool {
    let gives = slots.inertia.iter().map(|inertia| inertia.give()).filter(|&give| give > 0.0);
    let (least, most) =
        gives.fold((f32::MAX, 0.0), |(least, most), give| (min(least, give), max(most, give)));
    most * (1.0 / least) > BEARABLE
}
