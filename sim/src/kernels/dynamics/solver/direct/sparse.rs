//! A symmetric, positive definite system of 6 × 6 blocks, one row of them for each body, solved as L·D·Lᵀ.

#![allow(clippy::needless_range_loop, reason = "these are small matrices")]

use crate::kernels::dynamics::mechanisms::Coupling;

/// A linear and then an angular part.
pub(super) type Six = [f64; 6];
pub(super) type Block = [Six; 6];

#[inline(always)]
pub(super) fn dot(a: &Six, b: &Six) -> f64 {
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub(super) fn add_scaled(sum: &mut Six, term: &Six, scale: f64) {
    for at in 0..6 {
        sum[at] += term[at] * scale;
    }
}

/// Adds an outer product, or only its angular corner if the rest is zero.
#[inline(always)]
fn add_part(block: &mut Block, left: &Six, right: &Six, scale: f64, only_turns: bool) {
    if only_turns {
        for at in 3..6 {
            // The column of zeros before that corner fills a vector of four.
            for column in 2..6 {
                block[at][column] += right[column] * (left[at] * scale);
            }
        }
    } else {
        for at in 0..6 {
            add_scaled(&mut block[at], right, left[at] * scale);
        }
    }
}

/// Takes the product of the first block's transpose and the second from a third.
#[inline(always)]
fn take_product(block: &mut Block, left: &Block, right: &Block) {
    for at in 0..6 {
        let mut sum = block[at];
        for row in 0..6 {
            add_scaled(&mut sum, &right[row], -left[row][at]);
        }
        block[at] = sum;
    }
}

/// Runs a block for each row, so that the indices within it are constants.
macro_rules! each_pivot {
    ($row:ident, $body:block) => { each_pivot!($row in [0, 1, 2, 3, 4, 5], $body) };
    ($row:ident in [$($value:literal),*], $body:block) => {{ $({ let $row: usize = $value; $body })* }};
}

/// The blocks on and above the diagonal, and the right-hand side.
#[derive(Default)]
pub(super) struct System {
    /// By seat: where its blocks start. The first is on the diagonal, and the rest follow its coupling.
    starts: Vec<usize>,
    blocks: Vec<Block>,
    kept: Vec<Block>,
    /// By seat: the right-hand side, and then the solution.
    pub values: Vec<Six>,
}

impl System {
    /// Starts again from a diagonal.
    pub fn reset(&mut self, couplings: &[Coupling], diagonal: &[Block]) {
        self.starts.clear();
        self.blocks.clear();
        for (coupling, block) in couplings.iter().zip(diagonal) {
            self.starts.push(self.blocks.len());
            self.blocks.push(*block);
            self.blocks.extend(coupling.seats().iter().map(|_| Block::default()));
        }
        self.values.clear();
        self.values.resize(couplings.len(), Six::default());
    }

    /// Where the block is that couples a seat to itself or to a later one.
    #[inline(always)]
    fn place(&self, couplings: &[Coupling], seat: usize, later: usize) -> usize {
        let found = couplings[seat].seats().iter().position(|&it| it as usize == later);
        debug_assert!(found.is_some() || seat == later, "couplings foresee every block");
        self.starts[seat] + found.map_or(0, |at| at + 1)
    }

    /// Notes the blocks as they are, for [`restore`](Self::restore).
    #[inline(always)]
    pub fn keep(&mut self) {
        self.kept.clone_from(&self.blocks);
    }

    /// Starts again from those, with nothing on the right.
    #[inline(always)]
    pub fn restore(&mut self) {
        self.blocks.copy_from_slice(&self.kept);
        self.values.fill(Six::default());
    }

    /// Adds a spring between the seats of a row.
    #[inline(always)]
    pub fn add_row(
        &mut self,
        couplings: &[Coupling],
        ends: &[(usize, Six)],
        stiffness: f64,
        only_turns: bool,
    ) {
        for (seat, jacobian) in ends {
            add_part(&mut self.blocks[self.starts[*seat]], jacobian, jacobian, stiffness, only_turns);
        }
        if let [a, b] = ends {
            let (first, second) = if a.0 < b.0 { (a, b) } else { (b, a) };
            let place = self.place(couplings, first.0, second.0);
            add_part(&mut self.blocks[place], &first.1, &second.1, stiffness, only_turns);
        }
    }

    /// Leaves the solution in `values`, and the blocks spoilt. If rounding has made it indefinite, that is not finite.
    #[inline(always)]
    pub fn solve(&mut self, couplings: &[Coupling]) {
        for (seat, coupling) in couplings.iter().enumerate() {
            let (start, later) = (self.starts[seat], coupling.seats());
            let inverses = eliminate(&mut self.blocks[start..=start + later.len()], &mut self.values[seat]);
            let value = self.values[seat];
            for (at, &first) in later.iter().enumerate() {
                let (first, mut left) = (first as usize, Block::default());
                (0..6).for_each(|row| {
                    left[row] = self.blocks[start + 1 + at][row].map(|it| it * inverses[row])
                });
                (0..6).for_each(|row| add_scaled(&mut self.values[first], &left[row], -value[row]));
                for (other, &second) in later.iter().enumerate().skip(at) {
                    let (place, right) =
                        (self.place(couplings, first, second as usize), self.blocks[start + 1 + other]);
                    take_product(&mut self.blocks[place], &left, &right);
                }
            }
        }
        for (seat, coupling) in couplings.iter().enumerate().rev() {
            let (blocks, mut value) = (&self.blocks[self.starts[seat]..], self.values[seat]);
            for (&later, block) in coupling.seats().iter().zip(&blocks[1..]) {
                (0..6).for_each(|row| value[row] -= dot(&block[row], &self.values[later as usize]));
            }
            for row in (0..6).rev() {
                let known: f64 = (row + 1..6).map(|column| blocks[0][row][column] * value[column]).sum();
                value[row] = (value[row] - known) * blocks[0][row][row];
            }
            self.values[seat] = value;
        }
    }
}

/// Turns one row of blocks into that of D·Lᵀ, with the inverses of its pivots on the diagonal, and returns those.
#[inline(always)]
fn eliminate(blocks: &mut [Block], value: &mut Six) -> Six {
    let Some((stored, rest)) = blocks.split_first_mut() else { return Six::default() };
    let (mut diagonal, mut inverses, mut factors) = (*stored, Six::default(), Block::default());
    each_pivot!(pivot, {
        let row = diagonal[pivot];
        inverses[pivot] = if row[pivot] > 0.0 { 1.0 / row[pivot] } else { f64::NAN };
        for below in pivot + 1..6 {
            let factor = row[below] * inverses[pivot];
            for at in below..6 {
                diagonal[below][at] -= row[at] * factor;
            }
            value[below] -= value[pivot] * factor;
            factors[below][pivot] = factor;
        }
        diagonal[pivot][pivot] = inverses[pivot];
    });
    *stored = diagonal;
    for block in rest {
        let mut rows = *block;
        each_pivot!(pivot, {
            for above in 0..pivot {
                let earlier = rows[above];
                add_scaled(&mut rows[pivot], &earlier, -factors[pivot][above]);
            }
        });
        *block = rows;
    }
    inverses
}
