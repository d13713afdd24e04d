//! Mechanisms: groups of bodies that joints alone connect.
//!
//! Each is put in the order in which [the direct solver](super::solver) eliminates its bodies: breadth first, backward.
//! That takes a tree from its leaves to its root, and a ring or a ladder from one end to the other, so that few bodies
//! are coupled at a time. A net has no such order, and is left to the soft steps.

use std::ops::Range;

use super::joint::JointConstraint;
use super::{NO_BODY, RigidBody, reserve};
use crate::math::max;

/// The most later bodies that one may be coupled to. More: small nets are solved directly, and slowly.
pub(super) const WIDEST: usize = 6;
/// Soft steps hand a load through a body too slowly if it weighs less than the heaviest by this ratio, or if the square
/// of an anchor's distance is this many times that of its radius of gyration. A limb or a link has about 3.
const UNEVEN: (f32, f32) = (40.0, 8.0);
/// The same for a body with one joint, whose rows single precision can then no longer tell apart. And the same if that joint may
/// stick: its anchors' give is a share of what the free lever yields, and so overshoots by more in each substep once that is held.
const LONGEST_LEVER: (f32, f32) = (1000.0, 16.0);

/// A group of jointed bodies.
#[derive(Clone, Debug, Default)]
pub(super) struct Mechanism {
    /// In the order of elimination.
    places: Range<u32>,
    /// Whether it can be solved directly.
    pub is_narrow: bool,
    /// Whether it always must be.
    pub is_uneven: bool,
    /// Whether it was at the end of the last tick.
    pub was_direct: bool,
    /// Whether it must stay so for now.
    pub is_held: bool,
    /// Whether any joint of it is not supple.
    pub is_rigid: bool,
    pub joints: u32,
    pub mass: f32,
    pub inverse_mean_mass: f32,
    heaviest: f32,
    /// One over the mass of the lightest body that is between two joints.
    give: f32,
    /// The square of about how far it reaches.
    pub size_squared: f32,
}

/// The later bodies of its mechanism that one is coupled to when it is eliminated, by their seats.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coupling {
    seats: [u32; WIDEST],
    len: u8,
}

impl Coupling {
    #[inline]
    pub fn seats(&self) -> &[u32] {
        &self.seats[..usize::from(self.len)]
    }

    /// Keeps them sorted. Says whether there was room.
    fn add(&mut self, seat: u32) -> bool {
        let (Err(at), len) = (self.seats().binary_search(&seat), usize::from(self.len)) else { return true };
        if len < WIDEST {
            self.seats.copy_within(at..len, at + 1);
            (self.seats[at], self.len) = (seat, self.len + 1);
        }
        len < WIDEST
    }
}

/// The mechanisms of one tick. Their order depends on `pairs` alone, and is kept for as long as those are the same.
#[derive(Default)]
pub(super) struct Mechanisms {
    /// The bodies of each joint.
    pairs: Vec<[u32; 2]>,
    list: Vec<Mechanism>,
    /// By body: the number of its mechanism, and its seat in that. Empty if there are no joints.
    of: Vec<(u32, u32)>,
    /// By body: where its neighbours start, one for each of its joints.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
    /// By place.
    order: Vec<u32>,
    couplings: Vec<Coupling>,
}

impl Mechanisms {
    pub fn build(&mut self, bodies: &[RigidBody], joints: &[JointConstraint]) {
        if self.of.len() != bodies.len() || !joints.iter().map(|it| &it.bodies).eq(&self.pairs) {
            self.arrange(bodies.len(), joints);
        }
        (0..self.list.len()).for_each(|number| self.measure(number, bodies));
        for joint in joints {
            let number = self.of[joint.bodies[0] as usize].0 as usize;
            self.list[number].joints += 1;
            if self.list[number].is_narrow {
                self.weigh(number, joint, bodies);
            }
        }
    }

    fn arrange(&mut self, bodies: usize, joints: &[JointConstraint]) {
        self.list.clear();
        self.of.clear();
        self.pairs.clear();
        if joints.is_empty() {
            return;
        }
        self.make_room(bodies);
        self.pairs.extend(joints.iter().map(|it| it.bodies));
        self.link(bodies, joints);
        self.of.resize(bodies, (NO_BODY, 0));
        self.order.clear();
        self.couplings.clear();
        for body in 0..bodies as u32 {
            if self.of[body as usize].0 == NO_BODY && self.joints_of(body) > 0 {
                self.gather(body);
            }
        }
    }

    fn make_room(&mut self, bodies: usize) {
        reserve(&mut self.pairs, 2, bodies);
        reserve(&mut self.list, 1, bodies);
        reserve(&mut self.of, 1, bodies);
        reserve(&mut self.starts, 2, bodies);
        reserve(&mut self.neighbours, 4, bodies);
        reserve(&mut self.order, 1, bodies);
        reserve(&mut self.couplings, 1, bodies);
    }

    /// Lists each body's neighbours, by a counting sort.
    fn link(&mut self, bodies: usize, joints: &[JointConstraint]) {
        let ends = joints.iter().flat_map(|&JointConstraint { bodies: [a, b], .. }| [(a, b), (b, a)]);
        let ends = ends.filter(|end| end.0 != NO_BODY);
        self.starts.clear();
        self.starts.resize(bodies + 2, 0);
        ends.clone().for_each(|(body, _)| self.starts[body as usize + 2] += 1);
        (2..self.starts.len()).for_each(|at| self.starts[at] += self.starts[at - 1]);
        self.neighbours.resize(self.starts[bodies + 1] as usize, 0);
        for (body, other) in ends {
            let next = &mut self.starts[body as usize + 1];
            self.neighbours[*next as usize] = other;
            *next += 1;
        }
    }

    #[inline]
    fn around(&self, body: u32) -> Range<usize> {
        self.starts[body as usize] as usize..self.starts[body as usize + 1] as usize
    }

    /// Makes a mechanism of all that is jointed to `root`.
    fn gather(&mut self, root: u32) {
        let (number, start) = (self.list.len() as u32, self.order.len());
        self.of[root as usize].0 = number;
        self.order.push(root);
        let mut next = start;
        while let Some(&index) = self.order.get(next) {
            for &other in &self.neighbours[self.around(index)] {
                if other != NO_BODY && std::mem::replace(&mut self.of[other as usize].0, number) == NO_BODY {
                    self.order.push(other);
                }
            }
            next += 1;
        }
        self.order[start..].reverse();
        (0..).zip(&self.order[start..]).for_each(|(seat, &body)| self.of[body as usize].1 = seat);
        let (places, is_narrow) = (start as u32..self.order.len() as u32, self.couple(start));
        self.list.push(Mechanism { places, is_narrow, ..Mechanism::default() });
    }

    /// Starts a mechanism's figures afresh, with those of its bodies.
    fn measure(&mut self, number: usize, bodies: &[RigidBody]) {
        let Mechanism { places, is_narrow, .. } = self.list[number].clone();
        let (members, root) = (self.members(&self.list[number]).0, self.order[places.end as usize - 1]);
        let mut it = Mechanism { places, is_narrow, ..Mechanism::default() };
        for &index in members.iter().filter(|_| is_narrow) {
            let body = &bodies[index as usize];
            let reach = body.center.distance(bodies[root as usize].center) + body.mass.outer;
            (it.mass, it.size_squared) =
                (it.mass + 1.0 / body.inverse_mass, max(it.size_squared, reach * reach));
            it.heaviest = max(it.heaviest, 1.0 / body.inverse_mass);
            it.give = max(it.give, if self.joints_of(index) > 1 { body.inverse_mass } else { 0.0 });
        }
        it.inverse_mean_mass = members.len() as f32 / it.mass;
        it.is_uneven = it.heaviest * it.give > UNEVEN.0;
        self.list[number] = it;
    }

    /// Works out the couplings of the latest mechanism, and says whether they are few enough.
    fn couple(&mut self, start: usize) -> bool {
        self.couplings.resize(self.order.len(), Coupling::default());
        for (seat, place) in (0..).zip(start..self.order.len()) {
            let mut own = self.couplings[place];
            let others = self.neighbours[self.around(self.order[place])].iter().filter(|&&it| it != NO_BODY);
            let mut later = others.map(|&other| self.of[other as usize].1).filter(|&other| other > seat);
            if !later.all(|other| own.add(other)) {
                return false;
            }
            self.couplings[place] = own;
            // Eliminating a body couples all its later ones, which the first of them hands on in its turn.
            if let [first, rest @ ..] = own.seats()
                && !rest.iter().all(|&other| self.couplings[start + *first as usize].add(other))
            {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn weigh(&mut self, number: usize, joint: &JointConstraint, bodies: &[RigidBody]) {
        let at_end = if joint.freedom.may_stick() { LONGEST_LEVER.1 } else { LONGEST_LEVER.0 };
        for side in 0..2 {
            let (index, anchor) = (joint.bodies[side], joint.anchors[side]);
            let Some(body) = bodies.get(index as usize) else { continue };
            let square = anchor.length_squared();
            let most = if self.joints_of(index) > 1 { UNEVEN.1 } else { at_end };
            // No body's inertia across an arm is under a quarter of the sum about its axes.
            let is_long = square > most * 0.25 * body.mass.inertia.diagonal().element_sum()
                && square > most * body.inertia_across(anchor);
            let it = &mut self.list[number];
            (it.is_uneven, it.size_squared) = (it.is_uneven | is_long, max(it.size_squared, square));
        }
        let it = &mut self.list[number];
        it.was_direct |= joint.memory.direct;
        it.is_held |= joint.memory.held > 0;
        it.is_rigid |= !joint.freedom.is_supple;
    }

    /// How many joints hold a body.
    #[inline]
    pub fn joints_of(&self, body: u32) -> usize {
        if self.of.is_empty() { 0 } else { self.around(body).len() }
    }

    /// The number of a body's mechanism, if that can be solved directly.
    #[inline]
    pub fn number(&self, body: u32) -> Option<u32> {
        let number = self.of.get(body as usize)?.0;
        self.list.get(number as usize)?.is_narrow.then_some(number)
    }

    #[inline]
    pub fn get(&self, number: u32) -> &Mechanism {
        &self.list[number as usize]
    }

    /// A body's place among those of its mechanism.
    #[inline]
    pub fn seat(&self, body: u32) -> u32 {
        self.of[body as usize].1
    }

    /// A mechanism's bodies and their couplings, by seat.
    pub fn members(&self, mechanism: &Mechanism) -> (&[u32], &[Coupling]) {
        let places = mechanism.places.start as usize..mechanism.places.end as usize;
        (&self.order[places.clone()], &self.couplings[places])
    }
}
