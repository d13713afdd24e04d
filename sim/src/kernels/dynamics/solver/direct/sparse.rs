//! A symmetric, positive definite system of 6 × 6 blocks, one row of them for each body, solved by Cholesky's method.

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

#[inline(always)]
fn add_outer(block: &mut Block, left: &Six, right: &Six, scale: f64) {
    for at in 0..6 {
        add_scaled(&mut block[at], right, left[at] * scale);
    }
}

/// The blocks on and above the diagonal, and the right-hand side.
#[derive(Default)]
pub(super) struct System {
    /// By seat: where its blocks start. The first is on the diagonal, and the rest follow its coupling.
    starts: Vec<usize>,
    blocks: Vec<Block>,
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
    #[inline]
    fn place(&self, couplings: &[Coupling], seat: usize, later: usize) -> usize {
        let found = couplings[seat].seats().iter().position(|&it| it as usize == later);
        debug_assert!(found.is_some() || seat == later, "couplings foresee every block");
        self.starts[seat] + found.map_or(0, |at| at + 1)
    }

    /// Adds a spring between the seats of a row, which pulls by `stiffness` times `error`.
    #[inline]
    pub fn add_row(&mut self, couplings: &[Coupling], ends: &[(usize, Six)], stiffness: f64, error: f64) {
        for (seat, jacobian) in ends {
            add_outer(&mut self.blocks[self.starts[*seat]], jacobian, jacobian, stiffness);
            add_scaled(&mut self.values[*seat], jacobian, -stiffness * error);
        }
        if let [a, b] = ends {
            let (first, second) = if a.0 < b.0 { (a, b) } else { (b, a) };
            let place = self.place(couplings, first.0, second.0);
            add_outer(&mut self.blocks[place], &first.1, &second.1, stiffness);
        }
    }

    /// Leaves the solution in `values`, and the blocks spoilt. If rounding has made it indefinite, that is not finite.
    pub fn solve(&mut self, couplings: &[Coupling]) {
        for (seat, coupling) in couplings.iter().enumerate() {
            let (start, later) = (self.starts[seat], coupling.seats());
            eliminate(&mut self.blocks[start..=start + later.len()], &mut self.values[seat]);
            let value = self.values[seat];
            for (at, &first) in later.iter().enumerate() {
                let (first, left) = (first as usize, self.blocks[start + 1 + at]);
                (0..6).for_each(|row| add_scaled(&mut self.values[first], &left[row], -value[row]));
                for (other, &second) in later.iter().enumerate().skip(at) {
                    let (place, right) =
                        (self.place(couplings, first, second as usize), self.blocks[start + 1 + other]);
                    (0..6).for_each(|row| add_outer(&mut self.blocks[place], &left[row], &right[row], -1.0));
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

/// Turns one row of blocks into that of the factor, with the inverses of its pivots on the diagonal.
#[inline]
fn eliminate(blocks: &mut [Block], value: &mut Six) {
    let Some((diagonal, rest)) = blocks.split_first_mut() else { return };
    for pivot in 0..6 {
        let scale = 1.0 / diagonal[pivot][pivot].sqrt();
        let row = diagonal[pivot].map(|it| it * scale);
        (pivot + 1..6).for_each(|below| add_scaled(&mut diagonal[below], &row, -row[below]));
        diagonal[pivot] = row;
        diagonal[pivot][pivot] = scale;
        value[pivot] *= scale;
        (pivot + 1..6).for_each(|below| value[below] -= row[below] * value[pivot]);
    }
    for block in rest {
        for pivot in 0..6 {
            let row = block[pivot].map(|it| it * diagonal[pivot][pivot]);
            (pivot + 1..6).for_each(|below| add_scaled(&mut block[below], &row, -diagonal[pivot][below]));
            block[pivot] = row;
        }
    }
}
