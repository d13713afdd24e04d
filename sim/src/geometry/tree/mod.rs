//! A baked bounding-volume tree, four boxes to a node.
//!
//! A node stores its four children's boxes plane by plane, so one pass of vector instructions tests them
//! all. A child is another node or a single item, so whatever a query reports has passed its own box.
//!
//! Splits minimise surface area over a few bins, which puts a far-away cluster behind one box near the
//! root. That rule can be made to peel off one item at a time, so below [`AREA_DEPTH`] the builder halves by
//! count instead. The depth is thus bounded, and queries recurse instead of keeping a stack.
//!
//! The shape of the tree, and so the order of visits, depends on nothing but the boxes given.

mod memo;
mod moving;

use std::ops::Range;

use smallvec::{SmallVec, smallvec};
use wide::f32x4;

pub(crate) use self::memo::Memo;
pub(crate) use self::moving::MovingTree;
use super::slack;
use crate::Aabb;
use crate::math::Vec3;

/// Levels that split by area. More: lopsided input builds slowly. Fewer: large meshes get worse trees.
const AREA_DEPTH: u32 = 20;
/// Candidate planes per axis, plus one. More: slower builds for trees that are hardly better.
const BINS: usize = 12;
/// Runs up to this long are cut into fours. Fewer: nodes near the leaves are half empty, and cost cache.
const PACKED: usize = 16;
/// Marks a child that is an item.
const ITEM: u32 = 1 << 31;
/// Stands in for a zero component of a sweep, so that no lane computes zero times infinity.
const LEAST_DELTA: f32 = 1e-20;

#[derive(Clone, Debug, Default)]
#[repr(align(64))]
struct Node {
    /// Lowest and highest x, then y, then z.
    planes: [[f32x4; 2]; 3],
    children: [u32; 4],
    /// One bit for each lane in use.
    lanes: u32,
}

impl Node {
    /// The lanes whose boxes share a point with a region.
    #[inline(always)]
    fn meets(&self, region: &[[f32x4; 2]; 3]) -> u32 {
        let along = |axis: usize| {
            self.planes[axis][0].simd_le(region[axis][1]) & region[axis][0].simd_le(self.planes[axis][1])
        };
        (along(0) & along(1) & along(2)).to_bitmask() & self.lanes
    }

    #[inline]
    fn item(&self, lane: usize) -> u32 {
        self.children[lane] & !ITEM
    }
}

/// A box's planes, each in all lanes.
#[inline]
fn spread(region: &Aabb) -> [[f32x4; 2]; 3] {
    [0, 1, 2].map(|axis| [region.min[axis], region.max[axis]].map(f32x4::splat))
}

/// Finds the boxes, of a fixed list, that a box touches or sweeps through.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    /// The root is first.
    nodes: Vec<Node>,
}

impl Tree {
    /// Items are named by their place in `boxes`. Empty boxes are left out.
    pub fn build(boxes: &[Aabb]) -> Self {
        let numbered = (0..).zip(boxes).filter(|(_, aabb)| !aabb.is_empty());
        let mut items: Vec<Item> = numbered.map(|(index, &aabb)| Item { aabb, index }).collect();
        let mut tree = Self::default();
        if !items.is_empty() {
            tree.add_node(&mut items, 0);
        }
        tree.nodes.shrink_to_fit();
        tree
    }

    /// Whether it holds no item.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Calls `visit` with each item whose box shares a point with `region`.
    #[inline]
    pub fn overlapping(&self, region: &Aabb, visit: impl FnMut(u32)) {
        self.recall::<0>(None, region, visit);
    }

    /// Visits each item as the node and lane that hold it.
    fn overlap_from<'a>(
        &'a self,
        mut node: &'a Node,
        region: &[[f32x4; 2]; 3],
        visit: &mut impl FnMut(&Node, usize),
    ) {
        let mut lanes = node.meets(region);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize & 3;
            lanes &= lanes - 1;
            match node.children[lane] {
                child if child & ITEM != 0 => visit(node, lane),
                child if lanes != 0 => self.overlap_from(&self.nodes[child as usize], region, visit),
                child => {
                    node = &self.nodes[child as usize];
                    lanes = node.meets(region);
                }
            }
        }
    }

    /// Moves the box of `half_extent` around `origin` by `delta`, and calls `visit` with the items that it may
    /// touch, roughly from near to far. `visit` returns the nearest fraction of `delta` so far, or 1; items
    /// that start beyond it are skipped, and those that tie with it are not.
    #[inline]
    pub fn sweep(&self, origin: Vec3, delta: Vec3, half_extent: Vec3, mut visit: impl FnMut(u32) -> f32) {
        if !self.is_empty() {
            self.sweep_from(0, &Beam::new(origin, delta, half_extent), 1.0, &mut visit);
        }
    }

    fn sweep_from(
        &self,
        mut at: u32,
        beam: &Beam,
        mut nearest: f32,
        visit: &mut impl FnMut(u32) -> f32,
    ) -> f32 {
        // Each turn goes one level down.
        while at & ITEM == 0 {
            let node = &self.nodes[at as usize];
            let (mut lanes, entries) = beam.enter(node, nearest);
            if lanes == 0 {
                return nearest;
            }
            while lanes & (lanes - 1) != 0 {
                let lane = first_entered(lanes, &entries);
                lanes ^= 1 << lane;
                nearest = self.sweep_from(node.children[lane], beam, nearest, visit);
                lanes &= f32x4::from_array(entries).simd_le(f32x4::splat(nearest)).to_bitmask();
                if lanes == 0 {
                    return nearest;
                }
            }
            at = node.children[lanes.trailing_zeros() as usize & 3];
        }
        crate::math::min(visit(at & !ITEM), nearest)
    }

    fn add_node(&mut self, items: &mut [Item], depth: u32) -> u32 {
        let at = self.nodes.len();
        self.nodes.push(Node::default());
        let mut planes = [[[0.0; 4]; 2]; 3];
        for (lane, part) in quarter(items, depth).into_iter().enumerate() {
            for (axis, planes) in planes.iter_mut().enumerate() {
                planes[0][lane] = part.aabb.min[axis];
                planes[1][lane] = part.aabb.max[axis];
            }
            self.nodes[at].children[lane] = match &mut items[part.range] {
                [item] => item.index | ITEM,
                items => self.add_node(items, depth + 1),
            };
            self.nodes[at].lanes |= 1 << lane;
        }
        self.nodes[at].planes = planes.map(|pair| pair.map(f32x4::from_array));
        at as u32
    }
}

/// A moving box, laid out to be tested against four others at once.
struct Beam([Slab; 3]);

struct Slab {
    /// Which of a box's two planes is met first.
    first: bool,
    front: f32x4,
    back: f32x4,
    per_metre: f32x4,
}

impl Beam {
    #[inline]
    fn new(origin: Vec3, delta: Vec3, half_extent: Vec3) -> Self {
        let half = half_extent + 2.0 * slack(origin.abs() + delta.abs() + half_extent);
        let slab = |origin: f32, delta: f32, half: f32| {
            let delta = if delta.abs() < LEAST_DELTA { LEAST_DELTA } else { delta };
            let half = half.copysign(delta);
            Slab {
                first: delta < 0.0,
                front: f32x4::splat(origin + half),
                back: f32x4::splat(origin - half),
                per_metre: f32x4::splat(1.0 / delta),
            }
        };
        Self([
            slab(origin.x, delta.x, half.x),
            slab(origin.y, delta.y, half.y),
            slab(origin.z, delta.z, half.z),
        ])
    }

    /// The lanes that are entered by `nearest`, and when. The extremes are only compared, so the sign of a
    /// zero among them, which depends on the platform, changes nothing.
    #[inline(always)]
    fn enter(&self, node: &Node, nearest: f32) -> (u32, [f32; 4]) {
        let (mut entry, mut exit) = (f32x4::splat(0.0), f32x4::splat(nearest));
        for (slab, planes) in self.0.iter().zip(&node.planes) {
            entry = entry.fast_max((planes[usize::from(slab.first)] - slab.front) * slab.per_metre);
            exit = exit.fast_min((planes[usize::from(!slab.first)] - slab.back) * slab.per_metre);
        }
        (entry.simd_le(exit).to_bitmask() & node.lanes, entry.to_array())
    }
}

#[inline(always)]
fn first_entered(lanes: u32, entries: &[f32; 4]) -> usize {
    let mut first = lanes.trailing_zeros() as usize & 3;
    let mut rest = lanes & (lanes - 1);
    while rest != 0 {
        let lane = rest.trailing_zeros() as usize & 3;
        rest &= rest - 1;
        if entries[lane] < entries[first] {
            first = lane;
        }
    }
    first
}

#[derive(Clone, Copy)]
struct Item {
    aabb: Aabb,
    index: u32,
}

struct Part {
    range: Range<usize>,
    aabb: Aabb,
}

impl Part {
    fn new(items: &[Item], range: Range<usize>) -> Self {
        let aabb = items[range.clone()].iter().fold(Aabb::EMPTY, |all, item| all.union(&item.aabb));
        Self { range, aabb }
    }
}

/// Rearranges the items into at most four runs.
fn quarter(items: &mut [Item], depth: u32) -> SmallVec<[Part; 4]> {
    if items.len() <= 4 {
        return (0..items.len()).map(|at| Part::new(items, at..at + 1)).collect();
    }
    let by_area = depth < AREA_DEPTH;
    let mut parts: SmallVec<[Part; 4]> = smallvec![Part::new(items, 0..items.len())];
    for _ in 1..4 {
        let weight = |part: &Part| if by_area { area(&part.aabb) } else { part.range.len() as f32 };
        // A run that would fill one node is kept whole, unless all of it fits in this one.
        let worthwhile = |count: usize| count > 4 || (count > 1 && parts.len() + count <= 5);
        let divisible = parts.iter().enumerate().filter(|(_, part)| worthwhile(part.range.len()));
        let Some((heaviest, part)) = divisible.max_by(|a, b| weight(a.1).total_cmp(&weight(b.1))) else {
            break;
        };
        let Range { start, end } = part.range;
        let run = &mut items[start..end];
        let centers = Aabb::of(run.iter().map(|item| item.aabb.center()));
        let left = if by_area && run.len() > PACKED { split_by_area(run, &centers) } else { None };
        let middle = start + left.unwrap_or_else(|| split_by_count(run, &centers));
        parts[heaviest] = Part::new(items, start..middle);
        parts.push(Part::new(items, middle..end));
    }
    parts
}

/// Half the surface area.
fn area(aabb: &Aabb) -> f32 {
    let size = aabb.size();
    size.x * size.y + size.y * size.z + size.z * size.x
}

/// Moves the items below the cheapest plane to the front and counts them; `None` if no plane divides them.
fn split_by_area(items: &mut [Item], centers: &Aabb) -> Option<usize> {
    let per_metre = Vec3::splat(BINS as f32) / centers.size().max(Vec3::splat(LEAST_DELTA));
    let bins_of = |item: &Item| {
        ((item.aabb.center() - centers.min) * per_metre).to_array().map(|bin| (bin as usize).min(BINS - 1))
    };
    let mut bins = [[(Aabb::EMPTY, 0_u32); BINS]; 3];
    for item in items.iter() {
        for (bins, bin) in bins.iter_mut().zip(bins_of(item)) {
            bins[bin] = (bins[bin].0.union(&item.aabb), bins[bin].1 + 1);
        }
    }
    let join = |a: (Aabb, u32), b: (Aabb, u32)| (a.0.union(&b.0), a.1 + b.1);
    let (mut least, mut best) = (f32::MAX, None);
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        for bin in (1..BINS - 1).rev() {
            above[bin] = join(above[bin], above[bin + 1]);
        }
        let mut below = (Aabb::EMPTY, 0);
        for bin in (0..BINS - 1).filter(|&bin| bins[bin].1 > 0 && above[bin + 1].1 > 0) {
            below = join(below, bins[bin]);
            let cost = area(&below.0) * below.1 as f32 + area(&above[bin + 1].0) * above[bin + 1].1 as f32;
            if cost < least {
                (least, best) = (cost, Some((axis, bin)));
            }
        }
    }
    let (axis, last) = best?;
    let mut left = 0;
    for at in 0..items.len() {
        if bins_of(&items[at])[axis] <= last {
            items.swap(left, at);
            left += 1;
        }
    }
    Some(left)
}

fn split_by_count(items: &mut [Item], centers: &Aabb) -> usize {
    let axis = centers.size().max_position();
    let place = |item: &Item| item.aabb.center()[axis];
    items.sort_unstable_by(|a, b| place(a).total_cmp(&place(b)).then(a.index.cmp(&b.index)));
    let half = items.len() / 2;
    if items.len() > 4 { half.next_multiple_of(4) } else { half }
}
