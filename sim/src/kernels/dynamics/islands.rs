//! Islands: groups of bodies that contacts and joints connect, directly or through each other.
//!
//! They are built afresh at every tick, so that they do not depend on history, and serve three ends: an island sleeps
//! as one, has one number of substeps, and is solved on one thread unless it is large.

use std::ops::Range;

use super::contact::{Contact, ContactConstraint};
use super::joint::JointConstraint;
use super::mechanisms::Mechanisms;
use super::substeps::{self, Estimator, MOST_REFINEMENT};
use super::{NO_BODY, RigidBody, reserve};
use crate::base::sets;

/// A group of bodies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Island {
    /// Its body with the lowest index.
    pub first: u32,
    /// How many bodies, contacts and joints it has.
    pub counts: [u32; 3],
    /// In how many parts it needs each substep cut, and in how many they are.
    pub need: u8,
    pub refinement: u8,
    /// Whether it is a few loose bodies, among which there is a hard blow.
    pub is_jolted: bool,
    batch: u32,
}

impl Island {
    /// Whether it has so few bodies that each hard blow in it is worth more work. In a large pile something is always landing.
    #[inline]
    pub(super) fn is_small(&self) -> bool {
        self.counts[0] <= 16
    }
}

/// Whole islands that have the same substeps, and are solved together.
#[derive(Clone, Default)]
pub(crate) struct IslandBatch {
    pub refinement: u8,
    /// Of the bodies, the contacts and the joints, in their sorted lists.
    ranges: [Range<u32>; 3],
}

impl IslandBatch {
    /// A rough measure of what it costs to solve.
    pub fn work(&self) -> usize {
        let [bodies, contacts, joints] = self.ranges.clone().map(|range| range.len());
        (bodies / 2 + contacts + 2 * joints) * usize::from(self.refinement)
    }
}

/// The islands of one tick.
#[derive(Default)]
pub(crate) struct Islands {
    /// By body: its parent in a disjoint-set forest, and then its island.
    of: Vec<u32>,
    list: Vec<Island>,
    batches: Vec<IslandBatch>,
    /// The indices of the bodies, the contacts and the joints, batch by batch and otherwise in order.
    sorted: [Vec<u32>; 3],
    /// By body: its place in its sorted list.
    places: Vec<u32>,
    estimator: Estimator,
    pub(super) mechanisms: Mechanisms,
}

impl Islands {
    /// The work at which a batch is full. More: it leaves the cache, and threads get uneven shares. Less: lanes are
    /// left empty.
    pub const BATCH_WORK: usize = 1024;

    pub fn build(
        &mut self,
        bodies: &[RigidBody],
        (contacts, constraints): (&[Contact], &[ContactConstraint]),
        joints: &[JointConstraint],
        setting: substeps::Setting,
    ) {
        for list in [&mut self.of, &mut self.places].into_iter().chain(&mut self.sorted) {
            reserve(list, 4, bodies.len());
        }
        reserve(&mut self.list, 1, bodies.len());
        self.connect(
            bodies.len(),
            constraints.iter().map(|it| it.bodies).chain(joints.iter().map(|it| it.bodies)),
        );
        self.count(1, constraints.iter().map(|it| it.bodies[0]));
        self.count(2, joints.iter().map(|it| it.bodies[0]));
        self.mechanisms.build(bodies, joints);
        let joints_of = (joints, &self.mechanisms);
        self.estimator.refine(&mut self.list, &self.of, bodies, (contacts, constraints), joints_of, setting);
        self.deal();
        self.sort(0, 0..bodies.len() as u32);
        self.sort(1, constraints.iter().map(|it| it.bodies[0]));
        self.sort(2, joints.iter().map(|it| it.bodies[0]));
        self.places.resize(bodies.len(), 0);
        (0..).zip(&self.sorted[0]).for_each(|(place, &body)| self.places[body as usize] = place);
        debug_assert!(
            constraints
                .iter()
                .all(|it| it.bodies[1] == NO_BODY || self.of(it.bodies[0]) == self.of(it.bodies[1])),
            "threads write the bodies of different batches in place"
        );
    }

    fn connect(&mut self, count: usize, edges: impl Iterator<Item = [u32; 2]>) {
        self.of.clear();
        self.of.extend(0..count as u32);
        for [a, b] in edges.filter(|&[_, b]| b != NO_BODY) {
            sets::join(&mut self.of, a, b);
        }
        self.list.clear();
        // A parent has a lower index, and so has its island's number already.
        for body in 0..count {
            let parent = self.of[body] as usize;
            self.of[body] = if parent == body { self.list.len() as u32 } else { self.of[parent] };
            if parent == body {
                self.list.push(Island { first: body as u32, need: 1, refinement: 1, ..Island::default() });
            }
            self.list[self.of[body] as usize].counts[0] += 1;
        }
    }

    /// Counts one kind of item, given a body of each.
    fn count(&mut self, kind: usize, bodies: impl ExactSizeIterator<Item = u32>) {
        if let [only] = &mut self.list[..] {
            only.counts[kind] = bodies.len() as u32;
        } else {
            bodies.for_each(|body| self.list[self.of[body as usize] as usize].counts[kind] += 1);
        }
    }

    /// Puts each island in a batch, and leaves each batch with empty ranges at its place in the sorted lists.
    fn deal(&mut self) {
        self.batches.clear();
        self.batches.reserve(16);
        let mut open = [None::<usize>; MOST_REFINEMENT as usize + 1];
        for island in &mut self.list {
            let open = &mut open[usize::from(island.refinement)];
            let is_large = island.counts[1] + island.counts[2] > Self::BATCH_WORK as u32;
            let has_room =
                |at: &usize| self.batches[*at].work() < Self::BATCH_WORK * usize::from(island.refinement);
            let at = open.filter(|at| !is_large && has_room(at)).unwrap_or_else(|| {
                self.batches.push(IslandBatch { refinement: island.refinement, ..IslandBatch::default() });
                self.batches.len() - 1
            });
            *open = if is_large { *open } else { Some(at) };
            island.batch = at as u32;
            self.batches[at]
                .ranges
                .iter_mut()
                .zip(island.counts)
                .for_each(|(range, count)| range.end += count);
        }
        let mut starts = [0; 3];
        for batch in &mut self.batches {
            for (range, start) in batch.ranges.iter_mut().zip(&mut starts) {
                (*range, *start) = (*start..*start, *start + range.end);
            }
        }
    }

    /// A counting sort of one kind of item, given a body of each.
    fn sort(&mut self, kind: usize, bodies: impl ExactSizeIterator<Item = u32>) {
        if let [only] = &mut self.batches[..] {
            only.ranges[kind].end = bodies.len() as u32;
            self.sorted[kind].clear();
            return self.sorted[kind].extend(only.ranges[kind].clone());
        }
        self.sorted[kind].resize(bodies.len(), 0);
        for (index, body) in (0..).zip(bodies) {
            let range =
                &mut self.batches[self.list[self.of[body as usize] as usize].batch as usize].ranges[kind];
            self.sorted[kind][range.end as usize] = index;
            range.end += 1;
        }
    }

    pub fn list(&self) -> &[Island] {
        &self.list
    }

    /// The number of a body's island.
    #[inline]
    pub fn of(&self, body: u32) -> u32 {
        self.of[body as usize]
    }

    pub(super) fn batches(&self) -> &[IslandBatch] {
        &self.batches
    }

    fn members(&self, batch: &IslandBatch, kind: usize) -> &[u32] {
        &self.sorted[kind][batch.ranges[kind].start as usize..batch.ranges[kind].end as usize]
    }

    pub(super) fn bodies(&self, batch: &IslandBatch) -> &[u32] {
        self.members(batch, 0)
    }

    pub(super) fn contacts(&self, batch: &IslandBatch) -> &[u32] {
        self.members(batch, 1)
    }

    pub(super) fn joints(&self, batch: &IslandBatch) -> &[u32] {
        self.members(batch, 2)
    }

    /// A body's place among those of its batch.
    #[inline]
    pub(super) fn seat(&self, batch: &IslandBatch, body: u32) -> u32 {
        self.places[body as usize] - batch.ranges[0].start
    }
}
