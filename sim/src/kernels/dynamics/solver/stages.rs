//! The stages of a tick over the batches of some islands, colour by colour.

use std::ops::Range;

use bytemuck::Zeroable;

use super::Step;
use super::body::SolverBody;
use super::contact_batch::ContactBatch;
use super::direct::ScalarRow;
use super::graph::{Colouring, Edge};
use super::jacobian::{BodyPair, Ends};
use super::joint_batch::JointBatch;
use super::point_batch::PointBatch;
use super::shared::Shared;
use crate::Threads;
use crate::base::lanes::{Lanes, MAX_WIDTH};
use crate::kernels::dynamics::contact::{Contact, ContactConstraint};
use crate::kernels::dynamics::joint::JointConstraint;
use crate::math::Vec3;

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

/// The constraints in the lanes of a batch.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Members {
    pub ends: Ends,
    /// Spare lanes repeat the first.
    pub indices: [u32; MAX_WIDTH],
    pub len: usize,
    /// A bit for each lane of joints: whether it is left to the [direct solver](super::direct), and whether it asks to be.
    pub direct: u8,
    pub strained: u8,
}

impl Members {
    #[inline]
    fn of(members: &[u32], edges: &[Edge]) -> Self {
        let indices = [edges[members[0] as usize].index; MAX_WIDTH];
        let mut it = Self { indices, len: members.len(), ..Self::zeroed() };
        for (lane, edge) in members.iter().map(|&at| &edges[at as usize]).enumerate() {
            (it.ends.a[lane], it.ends.b[lane], it.indices[lane]) = (edge.a, edge.b, edge.index);
        }
        it
    }

    #[inline]
    pub fn indices(&self) -> &[u32] {
        &self.indices[..self.len]
    }

    #[inline]
    pub fn is_direct(&self, lane: usize) -> bool {
        self.direct >> lane & 1 == 1
    }

    #[inline]
    pub fn is_all_direct(&self) -> bool {
        self.direct.count_ones() as usize == self.len
    }
}

/// A batch of any kind and width, one lane at a time.
pub(super) trait Constraints {
    fn members(&mut self) -> &mut Members;
    /// Adds a row for each impulse that a pass, with the bias or without, may change.
    fn describe(&self, lane: usize, step: &Step, biased: bool, rows: &mut Vec<ScalarRow>);
    /// A row for a curved limit is only its tangent. If the first body's spin against the second would pass the limit
    /// elsewhere, this is a row for there.
    fn cut(&self, _lane: usize, _spin: Vec3, _step: &Step) -> Option<ScalarRow> {
        None
    }
    /// Takes on a new value for one of those, which the bodies have been given already.
    fn adopt(&mut self, lane: usize, slot: usize, impulse: f32, biased: bool);
}

/// Constraints of one kind that share no free body, one to a lane. `pair` holds their bodies' velocities.
pub(super) trait Batch<L>: Constraints + Zeroable + Send {
    /// Loads the constraints, and applies the impulses that the last tick ended with.
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// After a blow, which sets its bodies back to where their new velocities would have started the substep.
    fn measure(&mut self, _context: &Context<'_>) {}
    /// Before the bodies move, with the bias that undoes errors of position.
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// Once all are solved, notes the joints that are strained.
    fn inspect(&mut self, _pair: &BodyPair<L>, _step: &Step) {}
    /// After the bodies move, without the bias.
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>);
    /// Stores what the next tick starts from, and the impulses over this one.
    fn store(&self, context: &Context<'_>);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Prepare,
    Measure,
    Solve,
    Inspect,
    Relax,
    Store,
}

/// Batches of some width.
pub(super) trait Batches: Send + Sync {
    /// Deals the edges into batches. They are plain ball joints up to the first of `ends`, other joints up to the
    /// second, and then contacts.
    fn deal(&mut self, colouring: &Colouring, edges: &[Edge], ends: [usize; 2]);
    fn run(&mut self, stage: Stage, context: &Context<'_>, threads: &Threads);
    /// How many batches there are of joints, which are numbered first, and in all.
    fn counts(&self) -> [usize; 2];
    fn get(&mut self, number: usize) -> &mut dyn Constraints;
}

/// The batches of one kind. The list never shrinks, since a batch is large and is overwritten anyway.
struct Rack<B> {
    batches: Vec<B>,
    used: usize,
}

/// The constraints of some islands, in lanes of type `L`.
pub(super) struct Colours<L> {
    points: Rack<PointBatch<L>>,
    joints: Rack<JointBatch<L>>,
    contacts: Rack<ContactBatch<L>>,
    /// For each colour, its batches of each of those.
    colours: Vec<[Range<usize>; 3]>,
    /// One colour's contacts, with the light ones last.
    sorted: Vec<u32>,
}

impl<L> Default for Colours<L> {
    fn default() -> Self {
        Self {
            points: Rack { batches: Vec::new(), used: 0 },
            joints: Rack { batches: Vec::new(), used: 0 },
            contacts: Rack { batches: Vec::new(), used: 0 },
            colours: Vec::with_capacity(64),
            sorted: Vec::with_capacity(1024),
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
            *self.batches[self.used].members() = Members::of(members, edges);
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
                let mut pair = batch.members().ends.read(&context.bodies, |body| &body.velocity);
                work(batch, &mut pair);
                batch.members().ends.write(&pair, &context.bodies);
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
        Stage::Inspect => L::enabled(
            #[inline(always)]
            || {
                for batch in batches {
                    let pair = batch.members().ends.read(&context.bodies, |body| &body.velocity);
                    batch.inspect(&pair, context.step);
                }
            },
        ),
        Stage::Measure => L::enabled(
            #[inline(always)]
            || {
                for batch in batches {
                    batch.measure(context);
                }
            },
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
    fn deal(&mut self, colouring: &Colouring, edges: &[Edge], ends: [usize; 2]) {
        (self.points.used, self.joints.used, self.contacts.used) = (0, 0, 0);
        self.colours.clear();
        for group in colouring.groups() {
            let [points, joints] = ends.map(|end| group.partition_point(|&at| (at as usize) < end));
            self.sorted.resize(group.len() - joints, 0);
            let mut left = 0..self.sorted.len();
            for &at in &group[joints..] {
                let is_light = usize::from(edges[at as usize].is_light);
                (self.sorted[left.start], self.sorted[left.end - 1]) = (at, at);
                left = left.start + 1 - is_light..left.end - is_light;
            }
            self.colours.push([
                self.points.deal(&group[..points], edges),
                self.joints.deal(&group[points..joints], edges),
                self.contacts.deal(&self.sorted, edges),
            ]);
        }
    }

    fn run(&mut self, stage: Stage, context: &Context<'_>, threads: &Threads) {
        // These write to no body, so they need not wait for one colour after another.
        let contacts = if stage == Stage::Inspect { 0 } else { self.contacts.used };
        let all = [[0..self.points.used, 0..self.joints.used, 0..contacts]];
        let is_in_order = !matches!(stage, Stage::Measure | Stage::Inspect | Stage::Store);
        for [points, joints, contacts] in if is_in_order { &self.colours } else { &all[..] } {
            run(&mut self.points.batches[points.clone()], stage, context, threads);
            run(&mut self.joints.batches[joints.clone()], stage, context, threads);
            run(&mut self.contacts.batches[contacts.clone()], stage, context, threads);
        }
    }

    fn counts(&self) -> [usize; 2] {
        let joints = self.points.used + self.joints.used;
        [joints, joints + self.contacts.used]
    }

    fn get(&mut self, number: usize) -> &mut dyn Constraints {
        let (points, [joints, _]) = (self.points.used, self.counts());
        match number {
            _ if number < points => &mut self.points.batches[number],
            _ if number < joints => &mut self.joints.batches[number - points],
            _ => &mut self.contacts.batches[number - joints],
        }
    }
}
