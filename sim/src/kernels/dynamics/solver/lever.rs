//! How impulses move the two sides of a contact.

use bytemuck::Zeroable;

use crate::base::lanes::{Lanes, Wide3};

/// The velocities, or the displacements, of both sides of each lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Sides<L> {
    pub linear_a: Wide3<L>,
    pub spin_a: Wide3<L>,
    pub linear_b: Wide3<L>,
    pub spin_b: Wide3<L>,
}

/// What a unit of angular impulse does to the spin of each side.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Turn<L> {
    pub a: Wide3<L>,
    pub b: Wide3<L>,
}

impl<L: Lanes> Turn<L> {
    #[inline(always)]
    pub fn apply(&self, impulse: L, sides: &mut Sides<L>) {
        sides.spin_a = sides.spin_a + self.a * impulse;
        sides.spin_b = sides.spin_b - self.b * impulse;
    }
}

/// The angular part of a push along one direction at one point.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Lever<L> {
    arm_a: Wide3<L>,
    arm_b: Wide3<L>,
    pub turn: Turn<L>,
}

impl<L: Lanes> Lever<L> {
    /// How fast the spins part the two sides.
    #[inline(always)]
    pub fn rate(&self, sides: &Sides<L>) -> L {
        self.arm_a.dot(sides.spin_a) - self.arm_b.dot(sides.spin_b)
    }

    /// How much a unit impulse on `other` changes this one's rate.
    #[inline(always)]
    pub fn coupling(&self, other: &Self) -> L {
        self.arm_a.dot(other.turn.a) + self.arm_b.dot(other.turn.b)
    }
}

/// The inverse inertia of one side: a symmetric matrix.
pub(super) struct Tensor<L> {
    pub diagonal: Wide3<L>,
    /// yz, xz and xy.
    pub across: Wide3<L>,
}

impl<L: Lanes> Tensor<L> {
    #[inline(always)]
    pub fn times(&self, v: Wide3<L>) -> Wide3<L> {
        let (d, a) = (self.diagonal, self.across);
        Wide3 {
            x: d.x * v.x + a.z * v.y + a.y * v.z,
            y: a.z * v.x + d.y * v.y + a.x * v.z,
            z: a.y * v.x + a.x * v.y + d.z * v.z,
        }
    }
}

/// What turns a point and a direction into a [`Lever`].
pub(super) struct Frame<L> {
    pub a: Tensor<L>,
    pub b: Tensor<L>,
    pub offset: Wide3<L>,
}

impl<L: Lanes> Frame<L> {
    #[inline(always)]
    pub fn lever(&self, anchor: Wide3<L>, direction: Wide3<L>) -> Lever<L> {
        let (arm_a, arm_b) = (anchor.cross(direction), (anchor + self.offset).cross(direction));
        Lever { arm_a, arm_b, turn: Turn { a: self.a.times(arm_a), b: self.b.times(arm_b) } }
    }

    #[inline(always)]
    pub fn turn(&self, axis: Wide3<L>) -> Turn<L> {
        Turn { a: self.a.times(axis), b: self.b.times(axis) }
    }
}

/// The inverse masses of the two sides, by world axis.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Masses<L> {
    pub a: Wide3<L>,
    pub b: Wide3<L>,
}

impl<L: Lanes> Masses<L> {
    #[inline(always)]
    pub fn apply(&self, impulse: Wide3<L>, sides: &mut Sides<L>) {
        sides.linear_a = sides.linear_a + self.a.times(impulse);
        sides.linear_b = sides.linear_b - self.b.times(impulse);
    }

    /// How much a unit impulse along one direction changes the parting speed along another.
    #[inline(always)]
    pub fn coupling(&self, first: Wide3<L>, second: Wide3<L>) -> L {
        (self.a + self.b).times(first).dot(second)
    }
}
