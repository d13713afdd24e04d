//! The passes of a tick over its batches, colour by colour.

use std::ops::Range;

use bytemuck::Zeroable;

use super::batch::Batch;
use super::colour::Colouring;
use super::lever::Sides;
use super::{Link, Motion, Problem, Slots, Solve};
use crate::Threads;
use crate::base::lanes::Lanes;

/// Fewer: a thing that strikes two others at once bounces off askew.
const BOUNCE_PASSES: usize = 3;
/// The fewest batches that are worth handing to another thread. Fewer: carrying them between the processors'
/// caches takes longer than solving them.
const BATCHES_PER_JOB: usize = 128;

/// The contacts of a tick, in lanes of type `L`.
pub(super) struct Batches<L> {
    /// Never shrinks, since a batch is large and is overwritten anyway.
    batches: Vec<Batch<L>>,
    /// The batches of each colour.
    groups: Vec<Range<usize>>,
    /// For each job of a colour that is shared out, the velocities that its batches came to.
    results: Vec<Vec<Sides<L>>>,
}

impl<L> Default for Batches<L> {
    fn default() -> Self {
        Self { batches: Vec::new(), groups: Vec::new(), results: Vec::new() }
    }
}

/// Where batches find velocities, and where they leave them.
enum Velocities<'a, L> {
    InPlace(&'a mut [Motion]),
    /// Threads share them, so results are set aside until the colour is done.
    Shared(&'a [Motion], &'a mut Vec<Sides<L>>),
}

/// Lets `work` change the velocities of each batch in turn.
#[inline(never)]
fn run<L: Lanes>(
    batches: &mut [Batch<L>],
    mut velocities: Velocities<'_, L>,
    work: &impl Fn(&mut Batch<L>, &mut Sides<L>),
) {
    L::enabled(
        #[inline(always)]
        || {
            for batch in batches {
                let mut sides = batch.read(match &velocities {
                    Velocities::InPlace(velocities) => velocities,
                    Velocities::Shared(velocities, _) => velocities,
                });
                work(batch, &mut sides);
                match &mut velocities {
                    Velocities::InPlace(velocities) => batch.write(&sides, velocities),
                    Velocities::Shared(_, results) => results.push(sides),
                }
            }
        },
    );
}

impl<L: Lanes> Batches<L> {
    fn deal(&mut self, colouring: &Colouring, links: &[Link]) {
        self.groups.clear();
        self.groups.reserve(64);
        let mut used = 0;
        for group in colouring.groups() {
            let start = used;
            for members in group.chunks(L::WIDTH) {
                if used == self.batches.len() {
                    self.batches.push(Batch::zeroed());
                }
                self.batches[used].assign(members, links);
                used += 1;
            }
            self.groups.push(start..used);
        }
    }

    fn used(&mut self) -> &mut [Batch<L>] {
        &mut self.batches[..self.groups.last().map_or(0, |group| group.end)]
    }

    fn pass(
        &mut self,
        threads: &Threads,
        velocities: &mut [Motion],
        work: impl Fn(&mut Batch<L>, &mut Sides<L>) + Sync,
    ) {
        for group in &self.groups {
            let batches = &mut self.batches[group.clone()];
            if threads.pieces(batches.len(), BATCHES_PER_JOB) == 1 {
                run(batches, Velocities::InPlace(velocities), &work);
                continue;
            }
            let results =
                threads.for_each(batches, &mut self.results, BATCHES_PER_JOB, |results, batches| {
                    results.clear();
                    run(batches, Velocities::Shared(velocities, results), &work);
                });
            Self::store(batches, results, velocities);
        }
    }

    #[inline(never)]
    fn store(batches: &[Batch<L>], results: &[Vec<Sides<L>>], velocities: &mut [Motion]) {
        L::enabled(
            #[inline(always)]
            || {
                for (batch, sides) in batches.iter().zip(results.iter().flatten()) {
                    batch.write(sides, velocities);
                }
            },
        );
    }

    /// Every speed is noted before any bounce changes it, and every bounce is made before any is judged.
    fn bounce(&mut self, slots: &mut Slots, links: &[Link], dt: f32) {
        let batches = self.used();
        if !batches.iter().any(|batch| batch.bounces) {
            return;
        }
        L::enabled(
            #[inline(always)]
            || {
                for pass in 0..BOUNCE_PASSES + 3 {
                    for batch in batches.iter_mut().filter(|batch| batch.bounces) {
                        let mut sides = batch.read(&slots.velocities);
                        match pass {
                            0 => batch.aim_bounce(&batch.read(&slots.first), &sides, links, dt),
                            1..=BOUNCE_PASSES => batch.bounce(&mut sides),
                            _ if pass == BOUNCE_PASSES + 1 => batch.judge_bounce(&sides),
                            _ => batch.end_bounce(&mut sides),
                        }
                        batch.write(&sides, &mut slots.velocities);
                    }
                }
            },
        );
    }

    fn step(&mut self, Problem { slots, contacts, links, tuning, threads, .. }: Problem<'_>) {
        slots.begin();
        self.pass(
            threads,
            &mut slots.velocities,
            #[inline(always)]
            |batch, sides| {
                batch.prepare(contacts, links, &slots.inertia, tuning);
                batch.warm_start(sides);
            },
        );
        for substep in 1..=tuning.substeps {
            slots.accelerate(tuning.substep(), substep > 1);
            self.pass(
                threads,
                &mut slots.velocities,
                #[inline(always)]
                |batch, sides| batch.push_apart(sides, tuning),
            );
            slots.advance(tuning.substep());
            self.pass(
                threads,
                &mut slots.velocities,
                #[inline(always)]
                |batch, sides| {
                    batch.relax(sides, &batch.read(&slots.moved), tuning, substep == tuning.substeps)
                },
            );
        }
        self.bounce(slots, links, tuning.dt);
        L::enabled(
            #[inline(always)]
            || {
                for batch in self.used() {
                    batch.finish(&batch.read(&slots.moved), contacts, links);
                }
            },
        );
    }
}

impl<L: Lanes> Solve for Batches<L> {
    fn solve(&mut self, problem: Problem<'_>) {
        self.deal(problem.colouring, problem.links);
        self.step(problem);
    }
}
