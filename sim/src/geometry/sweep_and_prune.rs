//! Which of many boxes overlap: sweep and prune, in strips.
//!
//! The boxes are dealt into strips across one axis and sorted along another, so each is only compared with
//! the few that start within its own length in its own strip, four at a time. Nothing is kept between calls.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use wide::f32x4;

use crate::math::{Vec3, max};
use crate::{Aabb, Threads};

/// The width of a strip, in average boxes. Narrower: most boxes are in two. Wider: more to compare in each.
const STRIP_WIDTH: f32 = 3.0;
/// The fewest boxes in an average strip. Fewer: a sparse scene spends its time on starting strips.
const SPARSEST: usize = 24;
const MAX_STRIPS: usize = 1 << 10;
/// So few boxes are sooner compared with all the others than those are sorted.
const FEW: usize = 16;
/// The fewest boxes that are worth handing to another thread.
const BOXES_PER_JOB: usize = 384;

/// Buffers for finding overlaps.
#[derive(Default)]
pub(crate) struct SweepAndPrune {
    /// The indices of the boxes, strip by strip.
    members: Vec<u32>,
    strips: Vec<Strip>,
    jobs: Vec<Job>,
}

#[derive(Clone, Default)]
struct Strip {
    number: usize,
    members: Range<usize>,
}

/// Buffers for one strip at a time, and what has been found in some.
#[derive(Default)]
struct Job {
    /// Where each box starts, and its index, from the high bits down.
    keys: Vec<u64>,
    /// In sorted order: where the boxes start on the sweep's axis, and start and end on the others.
    columns: [Vec<f32>; 5],
    pairs: Vec<(u32, u32)>,
}

/// How the strips lie.
#[derive(Clone, Copy)]
struct Layout {
    along: usize,
    across: usize,
    third: usize,
    start: f32,
    density: f32,
    strips: usize,
}

impl Layout {
    fn of(boxes: &[Aabb]) -> Self {
        let starts = Aabb::of(boxes.iter().map(|aabb| aabb.min));
        let along = starts.size().max_position();
        let (next, last) = ((along + 1) % 3, (along + 2) % 3);
        let (across, third) =
            if starts.size()[next] > starts.size()[last] { (next, last) } else { (last, next) };
        let mean = boxes.iter().map(Aabb::size).sum::<Vec3>()[across] / boxes.len() as f32;
        let strips = ((starts.size()[across] / (STRIP_WIDTH * mean)) as usize)
            .min(boxes.len() / SPARSEST)
            .clamp(1, MAX_STRIPS);
        let density = strips as f32 / max(starts.size()[across], f32::EPSILON);
        Self { along, across, third, start: starts.min[across], density, strips }
    }

    #[inline]
    fn strip_at(&self, place: f32) -> usize {
        (((place - self.start) * self.density) as u16 as usize).min(self.strips - 1)
    }

    #[inline]
    fn spanned(&self, aabb: &Aabb) -> Range<usize> {
        self.strip_at(aabb.min.as_ref()[self.across])..self.strip_at(aabb.max.as_ref()[self.across]) + 1
    }
}

/// A number's bits, arranged to sort as the number does.
fn sortable(number: f32) -> u32 {
    let bits = number.to_bits();
    if number.is_sign_negative() { !bits } else { bits | 1 << 31 }
}

impl SweepAndPrune {
    /// Calls `visit` once with the indices of every two boxes that overlap, the lower first, until it returns false.
    /// The order depends on nothing but the boxes.
    pub fn overlaps(&mut self, boxes: &[Aabb], mut visit: impl FnMut(u32, u32) -> bool) {
        let layout = self.deal(boxes);
        let (members, job) = (&self.members, &mut self.jobs[0]);
        self.strips.iter().all(|strip| job.sweep(strip, (members, boxes, layout), |_, a, b| visit(a, b)));
    }

    /// The same for the pairs of which at least one is `wanted`, though in another order.
    pub fn overlaps_of(&mut self, boxes: &[Aabb], wanted: &[bool], mut visit: impl FnMut(u32, u32) -> bool) {
        if wanted.iter().filter(|&&it| it).count() <= FEW {
            (0..).zip(boxes).filter(|it| wanted[it.0 as usize]).all(|(a, ours)| {
                let met = (0..).zip(boxes).filter(|it| it.1.overlaps(ours)).map(|it| it.0);
                met.filter(|&b| b > a || !wanted[b as usize]).all(|b: u32| visit(b.min(a), b.max(a)))
            });
            return;
        }
        let layout = self.deal(boxes);
        let (members, job) = (&mut self.members, &mut self.jobs[0]);
        self.strips.iter_mut().all(|strip| {
            let own = &mut members[strip.members.clone()];
            let sought = own.iter().filter(|&&at| wanted[at as usize]);
            let region = sought.fold(Aabb::EMPTY, |all, &at| all.union(&boxes[at as usize]));
            let mut kept = 0;
            for at in 0..if region.is_empty() { 0 } else { own.len() } {
                own[kept] = own[at];
                kept += usize::from(boxes[own[at] as usize].overlaps(&region));
            }
            strip.members.end = strip.members.start + kept;
            job.sweep(strip, (members, boxes, layout), |_, a, b| {
                !(wanted[a as usize] | wanted[b as usize]) || visit(a, b)
            })
        });
    }

    /// Lists those of the same pairs that `keep` takes, in the same order, on any number of threads. `keep` also says
    /// whether each counts; past the `most` of those, this gives up and returns false.
    pub fn list(
        &mut self,
        boxes: &[Aabb],
        (pairs, most): (&mut Vec<(u32, u32)>, usize),
        threads: &Threads,
        keep: impl Fn(u32, u32) -> Option<bool> + Sync,
    ) -> bool {
        /// A job tells the others of its count in steps of this.
        const STEP: usize = 1024;
        let (layout, total) = (self.deal(boxes), AtomicUsize::new(0));
        let grain = (BOXES_PER_JOB * layout.strips).div_ceil(boxes.len().max(1));
        self.jobs[0].pairs.clear();
        self.jobs[0].pairs.reserve(pairs.capacity());
        let jobs = threads.for_each(&mut self.strips, &mut self.jobs, grain, |job, strips| {
            job.pairs.clear();
            let mut count = 0;
            let mut visit = |pairs: &mut Vec<_>, a, b| {
                let Some(counts) = keep(a, b) else { return true };
                pairs.push((a, b));
                count += usize::from(counts);
                count < STEP || total.fetch_add(std::mem::take(&mut count), Ordering::Relaxed) <= most
            };
            strips.iter().all(|strip| job.sweep(strip, (&self.members, boxes, layout), &mut visit));
            total.fetch_add(count, Ordering::Relaxed);
        });
        threads.concat(pairs, jobs, |job| &job.pairs);
        total.into_inner() <= most
    }

    /// A counting sort of the boxes into strips.
    fn deal(&mut self, boxes: &[Aabb]) -> Layout {
        let layout = Layout::of(boxes);
        self.strips.clear();
        self.strips.reserve(MAX_STRIPS.min(boxes.len().max(64)));
        self.strips.resize(layout.strips, Strip::default());
        for aabb in boxes {
            self.strips[layout.spanned(aabb)].iter_mut().for_each(|strip| strip.members.end += 1);
        }
        let mut start = 0;
        for (number, strip) in self.strips.iter_mut().enumerate() {
            (*strip, start) = (Strip { number, members: start..start }, start + strip.members.end);
        }
        self.members.resize(start, 0);
        for (index, aabb) in (0..).zip(boxes) {
            for strip in &mut self.strips[layout.spanned(aabb)] {
                self.members[strip.members.end] = index;
                strip.members.end += 1;
            }
        }
        self.jobs.resize_with(self.jobs.len().max(1), Job::default);
        layout
    }
}

impl Job {
    /// Visits the pairs that belong to a strip, and says whether `visit` always returned true.
    fn sweep(
        &mut self,
        strip: &Strip,
        (members, boxes, layout): (&[u32], &[Aabb], Layout),
        mut visit: impl FnMut(&mut Vec<(u32, u32)>, u32, u32) -> bool,
    ) -> bool {
        let (Self { keys, columns, pairs }, Layout { along, across, third, .. }) = (self, layout);
        let key = |&index: &u32| {
            u64::from(sortable(boxes[index as usize].min.as_ref()[along])) << 32 | u64::from(index)
        };
        keys.clear();
        keys.extend(members[strip.members.clone()].iter().map(key));
        keys.sort_unstable();
        let sorted = || keys.iter().map(|&key| &boxes[key as u32 as usize]);
        for column in columns.iter_mut() {
            column.resize(keys.len(), 0.0);
            column.extend([f32::INFINITY; 4]);
        }
        let mut slices = columns.each_mut().map(|column| &mut column[..keys.len()]);
        for (at, aabb) in sorted().enumerate() {
            let (low, high) = (aabb.min.as_ref(), aabb.max.as_ref());
            let values = [low[along], low[across], high[across], low[third], high[third]];
            slices.iter_mut().zip(values).for_each(|(column, value)| column[at] = value);
        }
        let (mut going, splat) = (true, f32x4::splat);
        for (at, aabb) in sorted().enumerate() {
            let (low, high) = (aabb.min.as_ref(), aabb.max.as_ref());
            // A pair that shares several strips belongs to the one where its overlap starts.
            let starts_here = layout.strip_at(low[across]) == strip.number;
            scan(
                columns,
                at + 1,
                [
                    splat(high[along]),
                    splat(high[across]),
                    splat(low[across]),
                    splat(high[third]),
                    splat(low[third]),
                ],
                |other| {
                    if starts_here || layout.strip_at(columns[1][other]) == strip.number {
                        let (a, b) = (keys[at] as u32, keys[other] as u32);
                        going &= visit(pairs, a.min(b), a.max(b));
                    }
                },
            );
            if !going {
                break;
            }
        }
        going
    }
}

/// Visits the places from `start` on whose boxes reach within `limits`, until one starts past the first limit.
#[inline(always)]
fn scan(columns: &[Vec<f32>; 5], start: usize, limits: [f32x4; 5], mut visit: impl FnMut(usize)) {
    let len = columns[0].len() - 4;
    for at in (start..len).step_by(4) {
        let four =
            |column: usize| f32x4::from(columns[column][at..].first_chunk().copied().unwrap_or([0.0; 4]));
        let begun = four(0).simd_le(limits[0]);
        let across = four(1).simd_le(limits[1]) & four(2).simd_ge(limits[2]);
        let mut hits =
            (begun & across & four(3).simd_le(limits[3]) & four(4).simd_ge(limits[4])).to_bitmask();
        while hits != 0 {
            visit(at + hits.trailing_zeros() as usize);
            hits &= hits - 1;
        }
        if !begun.all() {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 40, failure_persistence: None, rng_seed: RngSeed::Fixed(5), ..Config::default() })]

        #[test]
        fn finds_what_comparing_every_pair_finds(
            boxes in prop::collection::vec((any::<[i8; 3]>(), [0.0_f32..1.0, 0.0..1.0, 0.0..1.0]), 0..300),
        ) {
            let place = |(center, size): ([i8; 3], [f32; 3])| {
                Aabb::around(Vec3::from(center.map(f32::from)) * 0.25, Vec3::from(size).map(|s| (s * s * s * 8.0).floor()))
            };
            let boxes: Vec<Aabb> = boxes.into_iter().map(place).collect();
            let mut found = Vec::new();
            SweepAndPrune::default().overlaps(&boxes, |a, b| {
                found.push((a as usize, b as usize));
                true
            });
            let (mut listed, threads) = (Vec::new(), Threads::new(2).eager());
            let mut list = |most| SweepAndPrune::default().list(&boxes, (&mut listed, most), &threads, |_, _| Some(true));
            prop_assert!(found.is_empty() || !list(found.len() - 1));
            prop_assert!(list(found.len()));
            prop_assert!(listed.iter().map(|&(a, b)| (a as usize, b as usize)).eq(found.iter().copied()));
            found.sort_unstable();
            for every in [3, 19] {
                let (wanted, mut some) = (Vec::from_iter((0..boxes.len()).map(|at| at % every == 0)), Vec::new());
                SweepAndPrune::default().overlaps_of(&boxes, &wanted, |a, b| {
                    some.push((a as usize, b as usize));
                    true
                });
                some.sort_unstable();
                prop_assert!(some.iter().eq(found.iter().filter(|&&(a, b)| wanted[a] || wanted[b])));
            }
            let all = (0..boxes.len()).flat_map(|a| (a + 1..boxes.len()).map(move |b| (a, b)));
            prop_assert_eq!(found, all.filter(|&(a, b)| boxes[a].overlaps(&boxes[b])).collect::<Vec<_>>());
        }
    }
}
