//! The stages of a tick over the batches of some islands, colour by colour.

use std::ops::Range;

use bytemuck::Zeroable;

use super::Step;
use super::body::SolverBody;
use super::contact_batch::ContactBatch;
use super::graph::{Colouring, Edge};
use super::jacobian::{BodyPair, Ends};
use super::joint_batch::JointBatch;
use super::shared::Shared;
use crate::Threads;
use crate::base::lanes::{Lanes, MAX_WIDTH};
use crate::kernels::dynamics::contact::{Contact, ContactConstraint};
use crate::kernels::dynamics::joint::JointConstraint;

/// The fewest constraints that are worth handing to another thread. Fewer: handing them over takes longer than
/// solving them.
const CONSTRAINTS_PER_JOB: usize = 96;

/// All that a batch reads and writes.
pub(super) struct Context<'a> {
    pub bodies: Shared<'a, SolverBody>,
    pub contacts: &'a Shared<'a, Contact>,
    pub constraints: &'a Shared<'a, ContactConstraint>,
    pub joints: &'a Shared<'a, JointConstraint>,
    pub step: &'a Step,
}

/// Constraints of one kind that share no free body, one to a lane. `pair` holds their bodies' velocities.
pub(super) trait Batch<L>: Zeroable + Send {
    /// Takes on these edges, at most one for each lane.
    fn assign(&mut self, members: &[u32], edges: &[Edge]);
    fn ends(&self) -> &Ends;
    /// Loads the constraints, and applies the impulses that the last tick ended with.
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// Before the bodies move, with the bias that undoes errors of position.
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// After they move, without it.
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// Stores what the next tick starts from, and the impulses over this one.
    fn store(&self, context: &Context<'_>);
}

impl Edge {
    /// The bodies and the constraint of each lane. Spare lanes repeat the first constraint.
    #[inline]
    pub fn deal(members: &[u32], edges: &[Self]) -> (Ends, [u32; MAX_WIDTH]) {
        let (mut ends, mut indices) = (Ends::zeroed(), [edges[members[0] as usize].index; MAX_WIDTH]);
        for (lane, edge) in members.iter().map(|&at| &edges[at as usize]).enumerate() {
            (ends.a[lane], ends.b[lane], indices[lane]) = (edge.a, edge.b, edge.index);
        }
        (ends, indices)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Prepare,
    Solve,
    Relax,
    Store,
}

/// Batches of some width.
pub(super) trait Batches: Send + Sync {
    /// Deals the edges into batches. The first `joints` of them are joints, and the rest contacts.
    fn deal(&mut self, colouring: &Colouring, edges: &[Edge], joints: usize);
    fn run(&mut self, stage: Stage, context: &Context<'_>, threads: &Threads);
}

/// The batches of one kind. The list never shrinks, since a batch is large and is overwritten anyway.
struct Rack<B> {
    batches: Vec<B>,
    used: usize,
}

/// The constraints of some islands, in lanes of type `L`.
pub(super) struct Colours<L> {
    joints: Rack<JointBatch<L>>,
    contacts: Rack<ContactBatch<L>>,
    /// For each colour, its batches of joints and of contacts.
    colours: Vec<[Range<usize>; 2]>,
}

impl<L> Default for Colours<L> {
    fn default() -> Self {
        Self {
            joints: Rack { batches: Vec::new(), used: 0 },
            contacts: Rack { batches: Vec::new(), used: 0 },
            colours: Vec::with_capacity(64),
        }
    }
}

impl<B> Rack<B> {
    fn deal<L: Lanes>(&mut self, members: &[u32], edges: &[Edge]) -> Range<usize>
    where
        B: Batch<L>,
    {
        let start = self.used;
        for members in members.chunks(L::WIDTH) {
            if self.used == self.batches.len() {
                self.batches.push(B::zeroed());
            }
            self.batches[self.used].assign(members, edges);
            self.used += 1;
        }
        start..self.used
    }
}

/// Lets `work` change the velocities of each batch in turn. Each use is a function of its own, which keeps them small.
#[inline(never)]
fn each<L: Lanes, B: Batch<L>>(
    batches: &mut [B],
    context: &Context<'_>,
    work: impl Fn(&mut B, &mut BodyPair<L>),
) {
    L::enabled(
        #[inline(always)]
        || {
            for batch in batches {
                let mut pair = batch.ends().read(&context.bodies, |body| &body.velocity);
                work(batch, &mut pair);
                batch.ends().write(&pair, &context.bodies);
            }
        },
    );
}

fn run<L: Lanes, B: Batch<L>>(batches: &mut [B], stage: Stage, context: &Context<'_>, threads: &Threads) {
    if batches.is_empty() {
        return;
    }
    threads.split(batches, CONSTRAINTS_PER_JOB / L::WIDTH, |batches| match stage {
        Stage::Prepare => each(
            batches,
            context,
            #[inline(always)]
            |batch, pair| batch.prepare(pair, context),
        ),
        Stage::Solve => each(
            batches,
            context,
            #[inline(always)]
            |batch, pair| batch.solve(pair, context),
        ),
        Stage::Relax => each(
            batches,
            context,
            #[inline(always)]
            |batch, pair| batch.relax(pair, context),
        ),
        Stage::Store => L::enabled(
            #[inline(always)]
            || {
                for batch in batches {
                    batch.store(context);
                }
            },
        ),
    });
}

impl<L: Lanes> Batches for Colours<L> {
    fn deal(&mut self, colouring: &Colouring, edges: &[Edge], joints: usize) {
        (self.joints.used, self.contacts.used) = (0, 0);
        self.colours.clear();
        for group in colouring.groups() {
            let (of_joints, of_contacts) =
                group.split_at(group.partition_point(|&at| (at as usize) < joints));
            self.colours.push([self.joints.deal(of_joints, edges), self.contacts.deal(of_contacts, edges)]);
        }
    }

    fn run(&mut self, stage: Stage, context: &Context<'_>, threads: &Threads) {
        // Storing writes to no body, so it need not wait for one colour after another.
        let all = [[0..self.joints.used, 0..self.contacts.used]];
        for [joints, contacts] in if stage == Stage::Store { &all[..] } else { &self.colours } {
            run(&mut self.joints.batches[joints.clone()], stage, context, threads);
            run(&mut self.contacts.batches[contacts.clone()], stage, context, threads);
        }
    }
}
