//! Which of many boxes overlap: sweep and prune, in strips.
//!
//! The boxes are dealt into strips across one axis and sorted along another, so each is only compared with
//! the few that start within its own length in its own strip, four at a time. Nothing is kept between calls.

use wide::f32x4;

use crate::Aabb;
use crate::math::{Vec3, max};

/// The width of a strip, in average boxes. Narrower: most boxes are in two. Wider: more to compare in each.
const STRIP_WIDTH: f32 = 3.0;
const MAX_STRIPS: usize = 1 << 10;
const INDEX_BITS: u32 = 22;

/// Buffers for finding overlaps.
#[derive(Default)]
pub(crate) struct SweepAndPrune {
    /// A strip, where the box starts, and its index, from the high bits down.
    keys: Vec<u64>,
    /// For one strip, in sorted order: where the boxes start on the sweep's axis, and start and end on the others.
    columns: [Vec<f32>; 5],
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
        let starts = Aabb::of(boxes.iter().map(|aabb| aabb.min));
        let along = starts.size().max_position();
        let (next, last) = ((along + 1) % 3, (along + 2) % 3);
        let (across, third) =
            if starts.size()[next] > starts.size()[last] { (next, last) } else { (last, next) };
        let mean = boxes.iter().map(Aabb::size).sum::<Vec3>()[across] / boxes.len() as f32;
        let strips = ((starts.size()[across] / (STRIP_WIDTH * mean)) as usize).clamp(1, MAX_STRIPS);
        let density = strips as f32 / max(starts.size()[across], f32::EPSILON);
        let strip_of = |place: f32| (((place - starts.min[across]) * density) as u64).min(strips as u64 - 1);

        self.keys.clear();
        for (index, aabb) in (0..).zip(boxes) {
            let key = u64::from(sortable(aabb.min[along])) << INDEX_BITS | index;
            let spanned = strip_of(aabb.min[across])..strip_of(aabb.max[across]) + 1;
            self.keys.extend(spanned.map(|strip| strip << (INDEX_BITS + 32) | key));
        }
        self.keys.sort_unstable();
        let mut going = true;
        let index_of = |key: u64| (key & ((1 << INDEX_BITS) - 1)) as u32;
        for keys in self.keys.chunk_by(|a, b| (a ^ b) >> (INDEX_BITS + 32) == 0) {
            let members = || keys.iter().map(|&key| &boxes[index_of(key) as usize]);
            let sources = [(along, false), (across, false), (across, true), (third, false), (third, true)];
            for (column, (axis, end)) in self.columns.iter_mut().zip(sources) {
                column.clear();
                column.extend(members().map(|aabb| if end { aabb.max[axis] } else { aabb.min[axis] }));
                column.extend([f32::INFINITY; 4]);
            }
            for (at, aabb) in members().enumerate() {
                let limits =
                    [aabb.max[along], aabb.max[across], aabb.min[across], aabb.max[third], aabb.min[third]];
                scan(&self.columns, at + 1, limits, |other| {
                    // A pair that shares several strips belongs to the one where its overlap starts.
                    if strip_of(max(aabb.min[across], self.columns[1][other])) == keys[0] >> (INDEX_BITS + 32)
                    {
                        let (a, b) = (index_of(keys[at]), index_of(keys[other]));
                        going &= visit(a.min(b), a.max(b));
                    }
                });
                if !going {
                    return;
                }
            }
        }
    }
}

/// Visits the places from `start` on whose boxes reach within `limits`, until one starts past the first limit.
#[inline]
fn scan(columns: &[Vec<f32>; 5], start: usize, limits: [f32; 5], mut visit: impl FnMut(usize)) {
    let limits = limits.map(f32x4::splat);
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
            found.sort_unstable();
            let all = (0..boxes.len()).flat_map(|a| (a + 1..boxes.len()).map(move |b| (a, b)));
            prop_assert_eq!(found, all.filter(|&(a, b)| boxes[a].overlaps(&boxes[b])).collect::<Vec<_>>());
        }
    }
}
