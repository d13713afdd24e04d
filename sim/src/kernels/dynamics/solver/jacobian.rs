//! How impulses move the two bodies of a constraint.

use bytemuck::Zeroable;

use super::body::{Motion, SolverBody};
use super::shared::Shared;
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3};

/// The velocities, or the displacements, of both bodies of each lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct BodyPair<L> {
    pub linear_a: Wide3<L>,
    pub spin_a: Wide3<L>,
    pub linear_b: Wide3<L>,
    pub spin_b: Wide3<L>,
}

impl<L: Lanes> BodyPair<L> {
    #[inline(always)]
    pub fn add(&mut self, other: &Self, scale: L) {
        (self.linear_a, self.spin_a) =
            (self.linear_a + other.linear_a * scale, self.spin_a + other.spin_a * scale);
        (self.linear_b, self.spin_b) =
            (self.linear_b + other.linear_b * scale, self.spin_b + other.spin_b * scale);
    }
}

/// The solver bodies that the lanes of a batch join. Spare lanes join the fixed body to itself.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Ends {
    pub a: [u32; MAX_WIDTH],
    pub b: [u32; MAX_WIDTH],
}

impl Ends {
    /// One of the motions of each lane's bodies.
    #[inline(always)]
    pub fn read<L: Lanes>(
        &self,
        bodies: &Shared<'_, SolverBody>,
        motion: impl Fn(&SolverBody) -> &Motion,
    ) -> BodyPair<L> {
        let (a, b) = (bodies.pick::<L>(&self.a), bodies.pick::<L>(&self.b));
        BodyPair {
            linear_a: Wide3::gather(|lane| motion(a[lane]).linear).0,
            spin_a: Wide3::gather(|lane| motion(a[lane]).spin).0,
            linear_b: Wide3::gather(|lane| motion(b[lane]).linear).0,
            spin_b: Wide3::gather(|lane| motion(b[lane]).spin).0,
        }
    }

    /// Stores velocities. The fixed body is in many batches at once, and is left alone.
    #[inline(always)]
    pub fn write<L: Lanes>(&self, pair: &BodyPair<L>, bodies: &Shared<'_, SolverBody>) {
        for (slots, linear, spin) in
            [(&self.a, pair.linear_a, pair.spin_a), (&self.b, pair.linear_b, pair.spin_b)]
        {
            let mut motions = [Motion::default(); MAX_WIDTH];
            linear.scatter(L::zero(), |lane, row| motions[lane].linear = row);
            spin.scatter(L::zero(), |lane, row| motions[lane].spin = row);
            bodies.update_lanes::<L>(slots, |lane, body| body.velocity = motions[lane]);
        }
    }

    /// How impulses move each lane's bodies now; `offset` leads from the second's centre to the first's. The last
    /// is a mask of the lanes whose second body cannot be pushed.
    #[inline(always)]
    pub fn inertia<L: Lanes>(
        &self,
        bodies: &Shared<'_, SolverBody>,
        offset: Wide3<L>,
    ) -> (Masses<L>, Frame<L>, L) {
        let (a, b) = (bodies.pick::<L>(&self.a), bodies.pick::<L>(&self.b));
        let (of_b, free) = Wide3::<L>::gather(|lane| b[lane].inertia.inverse_mass);
        let masses = Masses { a: Wide3::gather(|lane| a[lane].inertia.inverse_mass).0, b: of_b };
        (masses, Frame { a: Tensor::of(&a), b: Tensor::of(&b), offset }, L::splat(0.5).above(free))
    }
}

/// What a unit of angular impulse does to the spin of each side.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct SpinResponse<L> {
    pub a: Wide3<L>,
    pub b: Wide3<L>,
}

impl<L: Lanes> SpinResponse<L> {
    #[inline(always)]
    pub fn apply(&self, impulse: L, pair: &mut BodyPair<L>) {
        pair.spin_a = pair.spin_a + self.a * impulse;
        pair.spin_b = pair.spin_b - self.b * impulse;
    }
}

/// The angular part of a push along one direction at one point.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Jacobian<L> {
    pub arm_a: Wide3<L>,
    pub arm_b: Wide3<L>,
    pub turn: SpinResponse<L>,
}

impl<L: Lanes> Jacobian<L> {
    /// How fast the spins part the two bodies.
    #[inline(always)]
    pub fn rate(&self, pair: &BodyPair<L>) -> L {
        self.arm_a.dot(pair.spin_a) - self.arm_b.dot(pair.spin_b)
    }

    /// How much a unit impulse on `other` changes this one's rate.
    #[inline(always)]
    pub fn coupling(&self, other: &Self) -> L {
        self.arm_a.dot(other.turn.a) + self.arm_b.dot(other.turn.b)
    }
}

/// A symmetric matrix, such as the inverse inertia of one side.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Tensor<L> {
    pub diagonal: Wide3<L>,
    /// yz, xz and xy.
    pub across: Wide3<L>,
}

impl<L: Lanes> Tensor<L> {
    #[inline(always)]
    fn of(bodies: &[&SolverBody; MAX_WIDTH]) -> Self {
        Self {
            diagonal: Wide3::gather(|lane| bodies[lane].inertia.diagonal).0,
            across: Wide3::gather(|lane| bodies[lane].inertia.across).0,
        }
    }

    #[inline(always)]
    pub fn choose(mask: L, yes: Self, no: Self) -> Self {
        Self {
            diagonal: Wide3::choose(mask, yes.diagonal, no.diagonal),
            across: Wide3::choose(mask, yes.across, no.across),
        }
    }

    /// For an inverse inertia: how an impulse at `arm` changes that point's velocity by turning the body.
    #[inline(always)]
    pub fn at(&self, arm: Wide3<L>) -> Self {
        let (Wide3 { x, y, z }, zero) = (arm, L::zero());
        let first = self.times(Wide3 { x: zero, y: z, z: -y }).cross(arm);
        let second = self.times(Wide3 { x: -z, y: zero, z: x }).cross(arm);
        let third = self.times(Wide3 { x: y, y: -x, z: zero }).cross(arm);
        Self {
            diagonal: Wide3 { x: first.x, y: second.y, z: third.z },
            across: Wide3 { x: second.z, y: first.z, z: first.y },
        }
    }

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

/// What turns a point and a direction into a [`Jacobian`].
pub(super) struct Frame<L> {
    pub a: Tensor<L>,
    pub b: Tensor<L>,
    pub offset: Wide3<L>,
}

impl<L: Lanes> Frame<L> {
    #[inline(always)]
    pub fn jacobian(&self, anchor: Wide3<L>, direction: Wide3<L>) -> Jacobian<L> {
        self.angular(anchor.cross(direction), (anchor + self.offset).cross(direction))
    }

    /// For a unit impulse that gives each body this torque, the second's reversed.
    #[inline(always)]
    pub fn angular(&self, arm_a: Wide3<L>, arm_b: Wide3<L>) -> Jacobian<L> {
        Jacobian { arm_a, arm_b, turn: SpinResponse { a: self.a.times(arm_a), b: self.b.times(arm_b) } }
    }

    #[inline(always)]
    pub fn turn(&self, axis: Wide3<L>) -> SpinResponse<L> {
        SpinResponse { a: self.a.times(axis), b: self.b.times(axis) }
    }
}

/// The inverse masses of the two bodies, by world axis.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Masses<L> {
    pub a: Wide3<L>,
    pub b: Wide3<L>,
}

impl<L: Lanes> Masses<L> {
    #[inline(always)]
    pub fn apply(&self, impulse: Wide3<L>, pair: &mut BodyPair<L>) {
        pair.linear_a = pair.linear_a + self.a.times(impulse);
        pair.linear_b = pair.linear_b - self.b.times(impulse);
    }

    /// How much a unit impulse along one direction changes the parting speed along another.
    #[inline(always)]
    pub fn coupling(&self, first: Wide3<L>, second: Wide3<L>) -> L {
        (self.a + self.b).times(first).dot(second)
    }
}
