//! As many plain ball joints as there are lanes. They only hold two anchors together, and there may be thousands in a
//! net, so they have a batch of their own that is a quarter the size.

use bytemuck::Zeroable;
use wide::f32x4;

use super::Step;
use super::body::tidy;
use super::direct::{Law, ScalarRow};
use super::jacobian::{BodyPair, Frame, Masses, Tensor};
use super::joint_laws::{REDUNDANT, mending, strain};
use super::joint_rows::WideQuat;
use super::stages::{Batch, Constraints, Context, Members};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::joint::{JointConstraint, JointMemory, TOLERANCE, UNLIMITED};
use crate::math::Vec3;

/// Plain ball joints that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct PointBatch<L> {
    members: Members,
    /// As they are at the start of the tick.
    offset: Wide3<L>,
    anchors: [Wide3<L>; 2],
    /// The rest is as the bodies are now.
    arms: [Wide3<L>; 2],
    apart: Wide3<L>,
    masses: Masses<L>,
    tensors: [Tensor<L>; 2],
    /// The response as L·D·Lᵀ: 1/D, and zy, zx and yx of L.
    pivots: Wide3<L>,
    factors: Wide3<L>,
    impulse: Wide3<L>,
    /// What the spins' warm start lacks because the bodies have turned.
    correction: [Wide3<L>; 2],
    force: Wide3<L>,
}

impl<L: Lanes> PointBatch<L> {
    #[inline(always)]
    fn refresh(&mut self, context: &Context<'_>) {
        let ends = &self.members.ends;
        let (a, b) = (context.bodies.pick::<L>(&ends.a), context.bodies.pick::<L>(&ends.b));
        let offset = self.offset + Wide3::gather(|lane| a[lane].moved.linear - b[lane].moved.linear).0;
        let (masses, Frame { a: ours, b: theirs, .. }, _) = ends.inertia(&context.bodies, offset);
        self.arms = [
            WideQuat::gather(|lane| a[lane].turn).rotate(self.anchors[0]),
            WideQuat::gather(|lane| b[lane].turn).rotate(self.anchors[1]),
        ];
        (self.apart, self.masses, self.tensors) =
            (offset + self.arms[0] - self.arms[1], masses, [ours, theirs]);

        let Tensor { diagonal, across } = self.response();
        let linear = masses.a + masses.b;
        let (sum, share) = (linear.x + linear.y + linear.z, L::splat(REDUNDANT));
        let x = diagonal.x.inverse_above((sum + diagonal.x) * share);
        let (yx, zx) = (across.z * x, across.y * x);
        let y = (diagonal.y - yx * across.z).inverse_above((sum + diagonal.y) * share);
        let left = across.x - zx * across.z;
        let z = (diagonal.z - zx * across.y - left * y * left).inverse_above((sum + diagonal.z) * share);
        (self.pivots, self.factors) = (Wide3 { x, y, z }, Wide3 { x: left * y, y: zx, z: yx });
    }

    /// How an impulse changes the speed at which the anchors part.
    #[inline(always)]
    fn response(&self) -> Tensor<L> {
        let (a, b) = (self.tensors[0].at(self.arms[0]), self.tensors[1].at(self.arms[1]));
        Tensor {
            diagonal: self.masses.a + self.masses.b + a.diagonal + b.diagonal,
            across: a.across + b.across,
        }
    }

    /// What an impulse does to the spin of the first body, and the reverse of the second's.
    #[inline(always)]
    fn turns(&self, impulse: Wide3<L>) -> [Wide3<L>; 2] {
        [
            self.tensors[0].times(self.arms[0].cross(impulse)),
            self.tensors[1].times(self.arms[1].cross(impulse)),
        ]
    }

    #[inline(always)]
    fn apply(&self, impulse: Wide3<L>, pair: &mut BodyPair<L>) {
        let [a, b] = self.turns(impulse);
        self.masses.apply(impulse, pair);
        (pair.spin_a, pair.spin_b) = (pair.spin_a + a, pair.spin_b - b);
    }

    #[inline(always)]
    fn rate(&self, pair: &BodyPair<L>) -> Wide3<L> {
        pair.linear_a + pair.spin_a.cross(self.arms[0]) - pair.linear_b - pair.spin_b.cross(self.arms[1])
    }

    /// The impulse that would give a speed.
    #[inline(always)]
    fn impulse_for(&self, speed: Wide3<L>) -> Wide3<L> {
        let Wide3 { x: zy, y: zx, z: yx } = self.factors;
        let y = speed.y - yx * speed.x;
        let z = (speed.z - zx * speed.x - zy * y) * self.pivots.z;
        let y = y * self.pivots.y - zy * z;
        Wide3 { x: speed.x * self.pivots.x - yx * y - zx * z, y, z }
    }

    #[inline(always)]
    fn take_back(&mut self, impulse: Wide3<L>, pair: &mut BodyPair<L>) {
        let change = Wide3::choose(L::mask(self.members.direct), Wide3::zero(), Wide3::zero() - impulse);
        self.impulse = self.impulse + change;
        self.apply(change, pair);
    }

    #[inline(always)]
    fn bias(&self, step: &Step) -> Wide3<L> {
        Wide3 {
            x: mending(self.apart.x, step),
            y: mending(self.apart.y, step),
            z: mending(self.apart.z, step),
        }
    }
}

impl<L: Lanes> Constraints for PointBatch<L> {
    fn members(&mut self) -> &mut Members {
        &mut self.members
    }

    fn describe(&self, lane: usize, step: &Step, biased: bool, rows: &mut Vec<ScalarRow>) {
        let bias = L::enabled(
            #[inline(always)]
            || self.bias(step),
        )
        .lane(lane)
            * f32::from(biased);
        let (give, impulse) = (step.joint.give * f32::from(biased), self.impulse.lane(lane));
        let [a, b] = self.arms.map(|arm| arm.lane(lane));
        rows.extend(Vec3::AXES.into_iter().enumerate().map(|(slot, axis)| ScalarRow {
            slot,
            jacobian: [axis, a.cross(axis), b.cross(axis)],
            law: Law { bias: bias[slot], give, low: -UNLIMITED, high: UNLIMITED },
            response: None,
            impulse: impulse[slot],
        }));
    }

    fn adopt(&mut self, lane: usize, slot: usize, impulse: f32, _: bool) {
        let Wide3 { x, y, z } = &mut self.impulse;
        [x, y, z][slot].numbers_mut()[lane] = impulse;
    }
}

impl<L: Lanes> Batch<L> for PointBatch<L> {
    #[inline(always)]
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let joints = context.joints.pick::<L>(&self.members.indices);
        self.offset = Wide3::gather(|lane| row(joints[lane].offset, 0.0)).0;
        for side in 0..2 {
            self.anchors[side] = Wide3::gather(|lane| row(joints[lane].anchors[side], 0.0)).0;
        }
        self.impulse =
            Wide3::gather(|lane| f32x4::from(joints[lane].memory.impulses[0]) * context.step.share).0;
        (self.correction, self.force) = ([Wide3::zero(); 2], Wide3::zero() - self.impulse);
        self.refresh(context);
        self.apply(self.impulse, pair);
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        (pair.spin_a, pair.spin_b) = (pair.spin_a + self.correction[0], pair.spin_b - self.correction[1]);
        self.force = self.force + self.impulse;
        let firmness = 1.0 / (1.0 + context.step.joint.give);
        let rigid = self.impulse_for(self.rate(pair) + self.bias(context.step));
        self.take_back(rigid * L::splat(firmness) + self.impulse * L::splat(1.0 - firmness), pair);
    }

    #[inline(always)]
    fn inspect(&mut self, pair: &BodyPair<L>, step: &Step) {
        let (direct, own) = (L::mask(self.members.direct), self.response().times(self.impulse));
        let coming = (self.apart + self.rate(pair) * L::splat(step.substep)).length();
        let worst = strain(direct, self.apart.length(), coming, own.length(), step);
        self.members.strained = worst.above(L::splat(TOLERANCE.0)).bits();
    }

    #[inline(always)]
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let before = self.turns(self.impulse);
        self.refresh(context);
        let after = self.turns(self.impulse);
        self.correction = [after[0] - before[0], after[1] - before[1]];
        self.take_back(self.impulse_for(self.rate(pair)), pair);
    }

    #[inline(always)]
    fn store(&self, context: &Context<'_>) {
        let mut rows = [[f32x4::ZERO; 2]; MAX_WIDTH];
        (self.impulse * L::splat(context.step.refinement))
            .scatter(L::zero(), |lane, row| rows[lane][0] = row);
        ((self.force + self.impulse) * L::splat(1.0 / context.step.dt))
            .scatter(L::zero(), |lane, row| rows[lane][1] = row);
        for (lane, (&index, [impulse, force])) in self.members.indices().iter().zip(rows).enumerate() {
            context.joints.update(index, |JointConstraint { memory, .. }| {
                let (force, direct) = (Vec3::from_slice(&tidy(force)), self.members.is_direct(lane));
                *memory = JointMemory { force, direct, held: memory.held, ..JointMemory::default() };
                memory.impulses[0] = tidy(impulse);
            });
        }
    }
}
