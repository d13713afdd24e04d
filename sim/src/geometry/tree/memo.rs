//! A few of a tree's items, copied out for something that asks about the same place tick after tick.
//!
//! A walk through a large tree is a chain of cache misses. A memo answers from a line or two instead, with the
//! same items in the same order, and leaves any question that it cannot answer to the tree.

use std::hint::black_box;

use wide::f32x4;

use super::{ITEM, Node, Tree, spread};
use crate::Aabb;

/// Up to 4 × `N` items: all that one tree has in one region.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Memo<const N: usize> {
    /// The address of the tree's nodes, which never change; 0 if it holds nothing of use.
    tree: usize,
    region: Aabb,
    len: usize,
    nodes: [Node; N],
}

impl<const N: usize> Default for Memo<N> {
    fn default() -> Self {
        Self { tree: 0, region: Aabb::EMPTY, len: 0, nodes: std::array::from_fn(|_| Node::default()) }
    }
}

impl<const N: usize> Memo<N> {
    /// Reads a word of each cache line in use, so that they all arrive together instead of in turn.
    #[inline]
    pub fn fetch(&self) -> usize {
        let used = self.len.min(4 * N);
        for node in &self.nodes[..used.div_ceil(4)] {
            black_box((node.planes[0][0].as_array()[0], node.lanes));
        }
        used
    }

    /// Gives its items new numbers, 0 and up, and tells `note` each with its old one.
    pub fn renumber(&mut self, mut note: impl FnMut(usize, u32)) {
        for place in 0..self.len.min(4 * N) {
            let node = &mut self.nodes[place / 4];
            note(place, node.item(place % 4));
            node.children[place % 4] = place as u32 | ITEM;
        }
    }

    fn push(&mut self, from: &Node, lane: usize) {
        let (at, place) = (self.len / 4, self.len % 4);
        self.len += 1;
        let Some(node) = self.nodes.get_mut(at) else { return };
        for (to, from) in node.planes.as_flattened_mut().iter_mut().zip(from.planes.as_flattened()) {
            bytemuck::cast_mut::<f32x4, [f32; 4]>(to)[place] = from.as_array()[lane];
        }
        (node.children[place], node.lanes) = (from.children[lane], (2 << place) - 1);
    }
}

impl Tree {
    /// Fills `memo` with the items in `region`, if they fit. It must not be used once the tree is dropped.
    pub fn memorise<const N: usize>(&self, region: &Aabb, memo: &mut Memo<N>) {
        (memo.region, memo.len) = (*region, 0);
        if let Some(root) = self.nodes.first() {
            self.overlap_from(root, &spread(region), &mut |node, lane| memo.push(node, lane));
        }
        memo.tree = if memo.len <= 4 * N { self.nodes.as_ptr().addr() } else { 0 };
    }

    /// Whether `memo` is of this tree, and holds the region.
    #[inline]
    pub fn is_in<const N: usize>(&self, memo: &Memo<N>, region: &Aabb) -> bool {
        memo.tree == self.nodes.as_ptr().addr() && memo.region.encloses(region)
    }

    /// [`overlapping`](Self::overlapping), from `memo` if the region [`is_in`](Self::is_in) it.
    #[inline]
    pub fn recall<const N: usize>(&self, memo: Option<&Memo<N>>, region: &Aabb, mut visit: impl FnMut(u32)) {
        let roots = match memo.filter(|memo| self.is_in(memo, region)) {
            Some(memo) => &memo.nodes[..memo.len.div_ceil(4)],
            None => &self.nodes[..self.nodes.len().min(1)],
        };
        let region = spread(region);
        for root in roots {
            self.overlap_from(root, &region, &mut |node, lane| visit(node.item(lane)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn a_memo_gives_the_trees_answers_in_the_trees_order() {
        let rng = &mut Rng::new(1);
        let mut random = |reach: f32, size: f32| {
            Aabb::around(
                rng.direction() * rng.range(0.0..reach),
                rng.direction().abs() * rng.range(0.0..size),
            )
        };
        let trees = [(); 2].map(|()| Tree::build(&(0..500).map(|_| random(20.0, 2.0)).collect::<Vec<_>>()));
        let (mut memo, mut answered) = (Memo::<3>::default(), 0);
        for _ in 0..2000 {
            let (known, offset) = (random(20.0, 4.0).grown(1.0), random(1.5, 1.0));
            let asked = Aabb::new(known.center() + offset.min, known.center() + offset.max);
            trees[0].memorise(&known, &mut memo);
            for tree in &trees {
                let (mut expected, mut recalled) = (Vec::new(), Vec::new());
                tree.overlapping(&asked, |item| expected.push(item));
                tree.recall(Some(&memo), &asked, |item| recalled.push(item));
                assert_eq!(recalled, expected);
            }
            answered += usize::from(memo.tree != 0 && memo.len > 4 && known.encloses(&asked));
        }
        assert!(answered > 50, "{answered}");
    }
}
