//! A tree over boxes that move, come and go.
//!
//! It has the nodes of a baked [`Tree`], and changes as an R-tree does: a box goes down to where it adds least, and a node
//! that is full splits in two, which keeps the depth in bounds whatever the order. That packs less well than building
//! does, so it is built again once every box has moved a few times. Its shape depends on its history.

use wide::f32x4;

use super::{ITEM, Item, Node, Tree, area};
use crate::Aabb;

/// For how many changes an item it goes without being built again. More: queries are slower. Fewer: building shows.
const CHANGES_PER_ITEM: usize = 2;
/// In place of a seat.
const NOWHERE: u32 = u32::MAX;

/// Items are small numbers. A *seat* is a node's number times four, plus a lane.
#[derive(Default)]
pub(crate) struct MovingTree {
    tree: Tree,
    /// By node, and by item: its seat.
    parents: Vec<u32>,
    seats: Vec<u32>,
    items: Vec<Item>,
    changes: usize,
}

impl Node {
    fn aabb(&self, lane: usize) -> Aabb {
        let [min, max] = [0, 1].map(|end| self.planes.map(|pair| pair[end].as_array()[lane]).into());
        Aabb { min, max }
    }

    fn set_aabb(&mut self, lane: usize, aabb: &Aabb) {
        for (axis, pair) in self.planes.iter_mut().enumerate() {
            for (plane, end) in pair.iter_mut().zip([aabb.min, aabb.max]) {
                bytemuck::cast_mut::<f32x4, [f32; 4]>(plane)[lane] = end[axis];
            }
        }
    }

    fn used(&self) -> impl Iterator<Item = usize> + use<> {
        let lanes = self.lanes;
        (0..4).filter(move |lane| lanes >> lane & 1 == 1)
    }

    fn whole(&self) -> Aabb {
        self.used().fold(Aabb::EMPTY, |all, lane| all.union(&self.aabb(lane)))
    }
}

impl MovingTree {
    /// For queries.
    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// Gives an item a box, whether or not it had one. Queries are right only after [`commit`](Self::commit).
    pub fn set(&mut self, item: usize, aabb: &Aabb) {
        if self.seats.len() <= item {
            self.seats.resize(item + 1, NOWHERE);
        }
        self.changes += 1;
        if self.is_worn() {
            return;
        }
        let seat = self.seats[item];
        if seat != NOWHERE {
            let above = self.parents[seat as usize / 4] as usize;
            // One that stays by its old neighbours keeps its seat.
            let around = self.tree.nodes.get(above / 4).map(|node| node.aabb(above % 4));
            if around.is_none_or(|around| around.overlaps(aabb)) {
                self.tree.nodes[seat as usize / 4].set_aabb(seat as usize % 4, aabb);
                return self.refit(seat as usize / 4);
            }
            self.unseat(seat as usize);
        }
        self.insert(Item { aabb: *aabb, index: item as u32 | ITEM });
    }

    /// Ends a run of changes. `boxes` has every item's.
    pub fn commit(&mut self, boxes: &[Aabb]) {
        if !self.is_worn() {
            return;
        }
        let mut items = std::mem::take(&mut self.items);
        items.clear();
        items.extend(
            (ITEM..).zip(boxes).filter(|it| !it.1.is_empty()).map(|(index, &aabb)| Item { aabb, index }),
        );
        // Room for the splits of a warm game, so that those allocate nothing.
        self.tree.nodes.clear();
        self.tree.nodes.reserve(2 * boxes.len() + 8);
        self.parents.clear();
        self.parents.reserve(2 * boxes.len() + 8);
        self.seats.fill(NOWHERE);
        self.build(&mut items);
        (self.items, self.changes) = (items, 0);
    }

    fn is_worn(&self) -> bool {
        self.changes > CHANGES_PER_ITEM * self.items.len() || self.tree.nodes.len() > self.items.len() + 4
    }

    fn new_node(&mut self) -> usize {
        self.tree.nodes.push(Node::default());
        self.parents.push(NOWHERE);
        self.parents.len() - 1
    }

    /// Makes a node of some items, by halving them twice. All but the last of its children are full trees.
    fn build(&mut self, items: &mut [Item]) -> usize {
        let node = self.new_node();
        let each = std::iter::successors(Some(1), |size| Some(4 * size)).find(|size| 4 * size >= items.len());
        let each = each.unwrap_or(1);
        let halves = split(items, each * items.len().div_ceil(2 * each));
        for part in halves.into_iter().flat_map(|half| split(half, each)) {
            match part {
                [] => {}
                [item] => self.seat(node, *item),
                items => {
                    let child = self.build(items);
                    self.seat(node, self.entry(child));
                }
            }
        }
        node
    }

    /// A node, as its parent holds it.
    fn entry(&self, node: usize) -> Item {
        Item { aabb: self.tree.nodes[node].whole(), index: node as u32 }
    }

    /// Puts an item or a node in a free lane.
    fn seat(&mut self, at: usize, Item { aabb, index }: Item) {
        let node = &mut self.tree.nodes[at];
        let lane = node.lanes.trailing_ones() as usize;
        node.set_aabb(lane, &aabb);
        (node.children[lane], node.lanes) = (index, node.lanes | 1 << lane);
        let seats = if index & ITEM == 0 { &mut self.parents } else { &mut self.seats };
        seats[(index & !ITEM) as usize] = (4 * at + lane) as u32;
    }

    /// Frees a lane, and the nodes that this leaves empty.
    fn unseat(&mut self, seat: usize) {
        let (node, above) = (&mut self.tree.nodes[seat / 4], self.parents[seat / 4]);
        node.lanes &= !(1 << (seat % 4));
        if node.lanes == 0 && above != NOWHERE { self.unseat(above as usize) } else { self.refit(seat / 4) }
    }

    /// Brings the boxes above a node up to date.
    fn refit(&mut self, mut node: usize) {
        while self.parents[node] != NOWHERE {
            let (seat, whole) = (self.parents[node] as usize, self.tree.nodes[node].whole());
            node = seat / 4;
            if self.tree.nodes[node].aabb(seat % 4) == whole {
                return;
            }
            self.tree.nodes[node].set_aabb(seat % 4, &whole);
        }
    }

    fn insert(&mut self, item: Item) {
        let mut at = 0;
        // Each turn goes one level down.
        loop {
            let node = &self.tree.nodes[at];
            let cost = |lane: usize| {
                let aabb = node.aabb(lane);
                area(&aabb.union(&item.aabb)) - 0.99 * area(&aabb)
            };
            let best = node.used().map(|lane| (cost(lane), lane)).min_by(|a, b| a.0.total_cmp(&b.0));
            match best.map(|(_, lane)| node.children[lane]) {
                Some(child) if child & ITEM == 0 => at = child as usize,
                _ => return self.add(at, item),
            }
        }
    }

    /// Adds an item or a node to a node, which splits if it is full. The root stays first, and so splits downward.
    fn add(&mut self, at: usize, item: Item) {
        let node = &mut self.tree.nodes[at];
        if node.lanes != 0b1111 {
            self.seat(at, item);
            return self.refit(at);
        }
        let mut five = [item; 5];
        (0..4).for_each(|lane| five[lane] = Item { aabb: node.aabb(lane), index: node.children[lane] });
        node.lanes = 0;
        let homes = [if at == 0 { self.new_node() } else { at }, self.new_node()];
        for (home, half) in homes.into_iter().zip(split(&mut five, 2)) {
            half.iter().for_each(|&item| self.seat(home, item));
        }
        if at == 0 {
            return homes.into_iter().for_each(|home| self.seat(0, self.entry(home)));
        }
        self.refit(at);
        self.add(self.parents[at] as usize / 4, self.entry(homes[1]));
    }
}

/// The first `count` items along the axis that they spread most on, and the rest.
fn split(items: &mut [Item], count: usize) -> [&mut [Item]; 2] {
    if count < items.len() && items.len() > 2 {
        let axis = Aabb::of(items.iter().map(|item| item.aabb.center())).size().max_position();
        let place = |item: &Item| item.aabb.min.as_ref()[axis] + item.aabb.max.as_ref()[axis];
        items.select_nth_unstable_by(count, |a, b| place(a).total_cmp(&place(b)));
    }
    items.split_at_mut(count.min(items.len())).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::Vec3;

    fn depth(tree: &Tree, at: usize) -> usize {
        let node = &tree.nodes[at];
        let children = node.used().map(|lane| node.children[lane]).filter(|child| child & ITEM == 0);
        1 + children.map(|child| depth(tree, child as usize)).max().unwrap_or(0)
    }

    fn aabb() -> impl Strategy<Value = Aabb> {
        let parts = ([-20.0_f32..20.0, -3.0..3.0, -20.0..20.0], [0.0_f32..4.0, 0.0..1.0, 0.0..1.0]);
        parts.prop_map(|(center, half)| Aabb::around(center.into(), half.into()))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn it_finds_exactly_the_boxes_that_overlap(steps in prop::collection::vec((0_usize..150, aabb(), aabb(), any::<bool>()), 1..600)) {
            let (mut tree, mut boxes) = (MovingTree::default(), Vec::new());
            for (item, aabb, region, commits) in steps {
                let item = item.min(boxes.len());
                boxes.resize(boxes.len().max(item + 1), aabb);
                boxes[item] = aabb;
                tree.set(item, &aabb);
                if commits {
                    tree.commit(&boxes);
                    let mut found = Vec::new();
                    tree.tree().overlapping(&region, |item| found.push(item as usize));
                    found.sort_unstable();
                    prop_assert_eq!(found, (0..boxes.len()).filter(|&at| boxes[at].overlaps(&region)).collect::<Vec<_>>());
                }
            }
        }
    }

    #[test]
    fn boxes_that_come_in_a_row_leave_it_shallow() {
        let (mut tree, mut boxes) = (MovingTree::default(), Vec::new());
        for item in 0..3000 {
            boxes.push(Aabb::around(Vec3::X * item as f32, Vec3::splat(0.4)));
            tree.set(item, &boxes[item]);
            tree.commit(&boxes);
            assert!(item % 50 != 0 || depth(tree.tree(), 0) < 16);
        }
    }
}
