//! As many contacts as there are lanes: how they are loaded, solved and stored.
//!
//! Lever arms and inertia are held for the whole tick, so a point's separation is a linear function of how far
//! the bodies have moved and turned.
//!
//! A lane must get exactly nothing from work that only its neighbours need. It does, up to the sign of a zero,
//! and [`tidy`] drops that sign on the way out.

use bytemuck::Zeroable;
use wide::f32x4;

use super::body::tidy;
use super::friction::FrictionConstraint;
use super::graph::Edge;
use super::jacobian::{BodyPair, Ends, Masses};
use super::normal::{NormalConstraint, Points};
use super::stages::{Batch, Context};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::contact::MAX_POINTS;
use crate::math::{Vec3, max};

/// Contacts that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct ContactBatch<L> {
    ends: Ends,
    /// Spare lanes repeat the first contact.
    contacts: [u32; MAX_WIDTH],
    len: usize,
    rolls: bool,
    masses: Masses<L>,
    normal: NormalConstraint<L>,
    friction: FrictionConstraint<L>,
}

impl<L: Lanes> Batch<L> for ContactBatch<L> {
    fn assign(&mut self, members: &[u32], edges: &[Edge]) {
        (self.ends, self.contacts) = Edge::deal(members, edges);
        self.len = members.len();
    }

    #[inline(always)]
    fn ends(&self) -> &Ends {
        &self.ends
    }

    #[inline(always)]
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let (contacts, constraints) =
            (context.contacts.pick::<L>(&self.contacts), context.constraints.pick::<L>(&self.contacts));
        let offset = Wide3::gather(|lane| row(contacts[lane].offset, 0.0)).0;
        let (masses, frame, fixed) = self.ends.inertia(&context.bodies, offset);
        let [coefficient, rolling_lever, least, count] = L::gather(|lane| {
            let it = constraints[lane];
            f32x4::from([it.friction, it.rolling, it.least_response, f32::from(contacts[lane].count)])
        });
        (self.masses, self.rolls) = (masses, rolling_lever.above(L::zero()).any());

        let share = f32x4::splat(context.step.share);
        let impulses = L::gather(|lane| f32x4::from(contacts[lane].impulses) * share);
        let mut points = Points { impulses, ..Points::zeroed() };
        for at in 0..MAX_POINTS {
            (points.anchors[at], points.separations[at]) = Wide3::gather(|lane| {
                row(contacts[lane].points[at].anchor, contacts[lane].points[at].separation)
            });
            points.present[at] = count.above(L::splat(at as f32));
        }
        let normal = Wide3::gather(|lane| row(contacts[lane].normal, contacts[lane].slack)).0;
        self.normal.normal = normal;
        self.normal.prepare(&points, &frame, &self.masses, least, fixed, context.step);

        let friction = &mut self.friction;
        let (slide, twist) = Wide3::gather(|lane| row(contacts[lane].friction, contacts[lane].twist) * share);
        (friction.coefficient, friction.rolling_lever, friction.twist) = (coefficient, rolling_lever, twist);
        friction.prepare(normal, &points, &frame, &self.masses, least);
        friction.resume(slide, Wide3::gather(|lane| row(contacts[lane].creep, 0.0)).0);
        if self.rolls {
            friction.resume_rolling(&frame, Wide3::gather(|lane| row(contacts[lane].rolling, 0.0) * share).0);
        }
        self.normal.apply(self.normal.impulse, &self.masses, pair);
        self.friction.warm_start(&self.masses, pair, self.rolls);
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        self.normal.push_apart(&self.masses, pair, context.step);
        self.friction.hold(self.normal.load(), &self.masses, pair, context.step);
    }

    #[inline(always)]
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let moved = self.ends.read(&context.bodies, |body| &body.moved);
        self.normal.relax(&self.masses, pair, &moved, context.step);
        self.friction.relax(&self.normal, &self.masses, pair, &moved, self.rolls);
    }

    #[inline(always)]
    fn store(&self, context: &Context<'_>) {
        let moved = self.ends.read::<L>(&context.bodies, |body| &body.moved);
        let (friction, creep) = self.friction.suspend();
        let rolling = if self.rolls { self.friction.suspend_rolling() } else { Wide3::zero() };
        let [reach, ..] = L::gather(|lane| f32x4::splat(context.constraints.get(self.contacts[lane]).reach));
        let travel = (moved.linear_a - moved.linear_b).length()
            + (moved.spin_a.length() + moved.spin_b.length()) * reach;

        let mut rows = [[f32x4::ZERO; 5]; MAX_WIDTH];
        let whole = f32x4::splat(context.step.refinement);
        L::scatter(self.normal.separation, |lane, row| rows[lane][0] = row);
        L::scatter(self.normal.impulse, |lane, row| rows[lane][1] = row * whole);
        friction.scatter(self.friction.twist, |lane, row| rows[lane][2] = row * whole);
        (rolling * L::splat(context.step.refinement))
            .scatter(self.normal.total(), |lane, row| rows[lane][3] = row);
        creep.scatter(travel, |lane, row| rows[lane][4] = row);
        let split = |row: f32x4| (Vec3::from_slice(&tidy(row)), tidy(row)[3]);
        for (&index, rows) in self.contacts[..self.len].iter().zip(&rows) {
            let ((rolling, impulse), (creep, travel)) = (split(rows[3]), split(rows[4]));
            context.constraints.update(index, |constraint| constraint.impulse += impulse);
            context.contacts.update(index, |contact| {
                for (point, separation) in contact.points_mut().iter_mut().zip(tidy(rows[0])) {
                    point.separation = separation;
                }
                (contact.friction, contact.twist) = split(rows[2]);
                (contact.impulses, contact.rolling, contact.creep) = (tidy(rows[1]), rolling, creep);
                contact.slack = max(contact.slack - travel, 0.0);
            });
        }
    }
}
