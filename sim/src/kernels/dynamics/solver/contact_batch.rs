//! As many contacts as there are lanes: how they are loaded, solved and stored.
//!
//! Lever arms and inertia are held for the whole tick, so a point's separation is a linear function of how far
//! the bodies have moved and turned.
//!
//! A lane must get exactly nothing from work that only its neighbours need. It does, up to the sign of a zero,
//! and [`tidy`] drops that sign on the way out.

use bytemuck::Zeroable;
use wide::f32x4;

use super::Step;
use super::body::tidy;
use super::direct::ScalarRow;
use super::friction::FrictionConstraint;
use super::jacobian::{BodyPair, Masses};
use super::normal::{NormalConstraint, Points};
use super::stages::{Batch, Constraints, Context, Members};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::contact::MAX_POINTS;
use crate::math::{Vec3, max};

/// Most contacts of round or tumbling things have no more points than this, and a batch of those is a third cheaper.
pub(super) const FEW: usize = 2;

/// Contacts that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct ContactBatch<L> {
    members: Members,
    rolls: bool,
    /// Whether any lane has more than [`FEW`] points.
    has_many: bool,
    masses: Masses<L>,
    normal: NormalConstraint<L>,
    friction: FrictionConstraint<L>,
}

impl<L: Lanes> Constraints for ContactBatch<L> {
    fn members(&mut self) -> &mut Members {
        &mut self.members
    }

    fn describe(&self, lane: usize, step: &Step, biased: bool, rows: &mut Vec<ScalarRow>) {
        rows.extend((0..MAX_POINTS).filter_map(|point| self.normal.describe(lane, point, step, biased)));
    }

    fn adopt(&mut self, lane: usize, slot: usize, impulse: f32, biased: bool) {
        self.normal.adopt(lane, slot, impulse, biased);
    }
}

impl<L: Lanes> Batch<L> for ContactBatch<L> {
    #[inline(always)]
    fn prepare(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let (contacts, constraints) = (
            context.contacts.pick::<L>(&self.members.indices),
            context.constraints.pick::<L>(&self.members.indices),
        );
        let (offset, bluntness) =
            Wide3::gather(|lane| row(contacts[lane].offset, constraints[lane].bluntness));
        let (masses, frame, fixed) = self.members.ends.inertia(&context.bodies, offset);
        let [coefficient, rolling_lever, least, count] = L::gather(|lane| {
            let it = constraints[lane];
            f32x4::from([it.friction, it.rolling, it.least_response, f32::from(contacts[lane].count)])
        });
        (self.masses, self.rolls) = (masses, rolling_lever.above(L::zero()).any());

        let share = f32x4::splat(context.step.share);
        let impulses = L::gather(|lane| f32x4::from(contacts[lane].impulses) * share);
        let mut points = Points { impulses, ..Points::zeroed() };
        self.has_many = count.above(L::splat(FEW as f32)).any();
        for at in (0..MAX_POINTS).filter(|&at| at < FEW || self.has_many) {
            (points.anchors[at], points.separations[at]) = Wide3::gather(|lane| {
                row(contacts[lane].points[at].anchor, contacts[lane].points[at].separation)
            });
            points.present[at] = count.above(L::splat(at as f32));
        }
        let normal = Wide3::gather(|lane| row(contacts[lane].normal, contacts[lane].slack)).0;
        self.normal.normal = normal;
        if self.has_many {
            self.normal.prepare::<MAX_POINTS>(&points, &frame, &self.masses, least, fixed, context.step);
        } else {
            self.normal.prepare::<FEW>(&points, &frame, &self.masses, least, fixed, context.step);
        }

        let friction = &mut self.friction;
        let (slide, twist) = Wide3::gather(|lane| row(contacts[lane].friction, contacts[lane].twist) * share);
        (friction.coefficient, friction.rolling_lever, friction.twist) = (coefficient, rolling_lever, twist);
        friction.prepare(normal, &points, &frame, &self.masses, least);
        friction.blunt(bluntness);
        friction.resume(slide, Wide3::gather(|lane| row(contacts[lane].creep, 0.0)).0);
        if self.rolls {
            friction.resume_rolling(&frame, Wide3::gather(|lane| row(contacts[lane].rolling, 0.0) * share).0);
        }
        if self.has_many {
            self.normal.apply::<MAX_POINTS>(self.normal.impulse, &self.masses, pair);
        } else {
            self.normal.apply::<FEW>(self.normal.impulse, &self.masses, pair);
        }
        self.friction.warm_start(&self.masses, pair, self.rolls);
    }

    #[inline(always)]
    fn measure(&mut self, context: &Context<'_>) {
        let moved = self.members.ends.read(&context.bodies, |body| &body.moved);
        if self.has_many {
            self.normal.measure::<MAX_POINTS>(&moved);
        } else {
            self.normal.measure::<FEW>(&moved);
        }
    }

    #[inline(always)]
    fn solve(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        if self.has_many {
            self.normal.push_apart::<MAX_POINTS>(&self.masses, pair, context.step);
        } else {
            self.normal.push_apart::<FEW>(&self.masses, pair, context.step);
        }
        self.friction.hold(self.normal.load(), &self.masses, pair, context.step);
    }

    #[inline(always)]
    fn relax(&mut self, pair: &mut BodyPair<L>, context: &Context<'_>) {
        let moved = self.members.ends.read(&context.bodies, |body| &body.moved);
        if self.has_many {
            self.normal.relax::<MAX_POINTS>(&self.masses, pair, &moved, context.step);
        } else {
            self.normal.relax::<FEW>(&self.masses, pair, &moved, context.step);
        }
        self.friction.relax(&self.normal, &self.masses, pair, &moved, self.rolls);
    }

    #[inline(always)]
    fn store(&self, context: &Context<'_>) {
        let moved = self.members.ends.read::<L>(&context.bodies, |body| &body.moved);
        let (friction, creep) = self.friction.suspend();
        let rolling = if self.rolls { self.friction.suspend_rolling() } else { Wide3::zero() };
        let [reach, ..] =
            L::gather(|lane| f32x4::splat(context.constraints.get(self.members.indices[lane]).reach));
        let travel = (moved.linear_a - moved.linear_b).length()
            + (moved.spin_a.length() + moved.spin_b.length()) * reach;

        let mut rows = [[f32x4::ZERO; 6]; MAX_WIDTH];
        let whole = f32x4::splat(context.step.refinement);
        L::scatter(self.normal.separation, |lane, row| rows[lane][0] = row);
        L::scatter(self.normal.impulse, |lane, row| rows[lane][1] = row * whole);
        friction.scatter(self.friction.twist, |lane, row| rows[lane][2] = row * whole);
        (rolling * L::splat(context.step.refinement))
            .scatter(self.normal.total(), |lane, row| rows[lane][3] = row);
        creep.scatter(travel, |lane, row| rows[lane][4] = row);
        let loss = if self.rolls { self.friction.rolling_loss } else { L::zero() };
        L::scatter([loss, self.normal.pushed, L::zero(), L::zero()], |lane, row| rows[lane][5] = row);
        let split = |row: f32x4| (Vec3::from_slice(&tidy(row)), tidy(row)[3]);
        for (&index, rows) in self.members.indices().iter().zip(&rows) {
            let ((rolling, impulse), (creep, travel)) = (split(rows[3]), split(rows[4]));
            let end_gap = context.contacts.update(index, |contact| {
                for (point, separation) in contact.points_mut().iter_mut().zip(tidy(rows[0])) {
                    point.separation = separation;
                }
                (contact.friction, contact.twist) = split(rows[2]);
                (contact.impulses, contact.rolling, contact.creep) = (tidy(rows[1]), rolling, creep);
                contact.slack = max(contact.slack - travel, 0.0);
                contact.separation()
            });
            let [loss, pushed, ..] = tidy(rows[5]);
            context.constraints.update(index, |it| {
                (it.impulse, it.loss, it.end_gap) = (it.impulse + impulse, loss, end_gap);
                it.has_pushed = it.impulse > 0.0 || pushed > 0.0;
            });
        }
    }
}
