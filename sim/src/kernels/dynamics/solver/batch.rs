//! As many contacts as there are lanes: how they are loaded, solved and stored.
//!
//! Lever arms and inertia are held for the whole tick, so a point's separation is a linear function of how far
//! the bodies have moved and turned.
//!
//! A lane must get exactly nothing from work that only its neighbours need. It does, up to the sign of a zero,
//! and [`tidy`] drops that sign on the way out.

use bytemuck::Zeroable;
use wide::f32x4;

use super::friction::Friction;
use super::lever::{Frame, Masses, Sides, Tensor};
use super::pressure::{Bounce, Points, Pressure};
use super::{Inertia, Link, Motion, Tuning, row, tidy};
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3};
use crate::kernels::dynamics::contact::{Contact, MAX_POINTS};
use crate::math::{Vec3, max};

/// Contacts that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Batch<L> {
    /// Spare lanes repeat the first contact, between the fixed slot and itself.
    contacts: [u32; MAX_WIDTH],
    a: [u32; MAX_WIDTH],
    b: [u32; MAX_WIDTH],
    len: usize,
    rolls: bool,
    pub bounces: bool,
    masses: Masses<L>,
    pressure: Pressure<L>,
    friction: Friction<L>,
    bounce: Bounce<L>,
}

impl<L: Lanes> Batch<L> {
    /// Takes on the contacts of these indices, at most one for each lane.
    pub fn assign(&mut self, members: &[u32], links: &[Link]) {
        (self.contacts, self.a, self.b) = ([members[0]; MAX_WIDTH], [0; MAX_WIDTH], [0; MAX_WIDTH]);
        (self.len, self.rolls, self.bounces) = (members.len(), false, false);
        for (lane, &index) in members.iter().enumerate() {
            let link = &links[index as usize];
            (self.contacts[lane], self.a[lane], self.b[lane]) = (index, link.a, link.b);
            self.rolls |= link.rolling > 0.0;
            self.bounces |= link.restitution > 0.0;
        }
    }

    #[inline(always)]
    pub fn read(&self, motions: &[Motion]) -> Sides<L> {
        let (a, b) = (L::pick(motions, &self.a), L::pick(motions, &self.b));
        Sides {
            linear_a: Wide3::gather(|lane| a[lane].linear).0,
            spin_a: Wide3::gather(|lane| a[lane].spin).0,
            linear_b: Wide3::gather(|lane| b[lane].linear).0,
            spin_b: Wide3::gather(|lane| b[lane].spin).0,
        }
    }

    #[inline(always)]
    pub fn write(&self, sides: &Sides<L>, motions: &mut [Motion]) {
        sides.linear_a.scatter(L::zero(), |lane, row| motions[self.a[lane] as usize].linear = row);
        sides.spin_a.scatter(L::zero(), |lane, row| motions[self.a[lane] as usize].spin = row);
        sides.linear_b.scatter(L::zero(), |lane, row| motions[self.b[lane] as usize].linear = row);
        sides.spin_b.scatter(L::zero(), |lane, row| motions[self.b[lane] as usize].spin = row);
    }

    /// Works out everything that stays the same through the tick.
    #[inline(always)]
    pub fn prepare(&mut self, contacts: &[Contact], links: &[Link], inertia: &[Inertia], tuning: &Tuning) {
        let (contacts, links) = (L::pick(contacts, &self.contacts), L::pick(links, &self.contacts));
        let (a, b) = (L::pick(inertia, &self.a), L::pick(inertia, &self.b));
        let frame = Frame {
            a: tensor(&a),
            b: tensor(&b),
            offset: Wide3::gather(|lane| row(contacts[lane].offset, 0.0)).0,
        };
        let [coefficient, rolling_lever, least, count] = L::gather(|lane| {
            let link = links[lane];
            f32x4::from([link.friction, link.rolling, link.least_response, f32::from(link.points)])
        });
        let (inverse_mass_b, free) = Wide3::<L>::gather(|lane| b[lane].inverse_mass);
        self.masses = Masses { a: Wide3::gather(|lane| a[lane].inverse_mass).0, b: inverse_mass_b };

        let mut points =
            Points { impulses: L::gather(|lane| f32x4::from(contacts[lane].impulses)), ..Points::zeroed() };
        for at in 0..MAX_POINTS {
            (points.anchors[at], points.separations[at]) =
                Wide3::gather(|lane| contacts[lane].points[at].row());
            points.present[at] = count.above(L::splat(at as f32));
        }
        let normal = Wide3::gather(|lane| row(contacts[lane].normal, contacts[lane].slack)).0;
        self.pressure.normal = normal;
        self.pressure.prepare(&points, &frame, &self.masses, least, L::splat(0.5).above(free), tuning);

        let friction = &mut self.friction;
        let (slide, twist) = Wide3::gather(|lane| row(contacts[lane].friction, contacts[lane].twist));
        (friction.coefficient, friction.rolling_lever, friction.twist) = (coefficient, rolling_lever, twist);
        friction.prepare(normal, &points, &frame, &self.masses, least);
        friction.resume(slide, Wide3::gather(|lane| row(contacts[lane].creep, 0.0)).0);
        if self.rolls {
            friction.resume_rolling(&frame, Wide3::gather(|lane| row(contacts[lane].rolling, 0.0)).0);
        }
    }

    /// Applies the impulses that the last tick ended with.
    #[inline(always)]
    pub fn warm_start(&self, sides: &mut Sides<L>) {
        self.pressure.apply(self.pressure.impulse, &self.masses, sides);
        self.friction.warm_start(&self.masses, sides, self.rolls);
    }

    #[inline(always)]
    pub fn push_apart(&mut self, sides: &mut Sides<L>, tuning: &Tuning) {
        self.pressure.push_apart(&self.masses, sides, tuning);
        self.friction.hold(self.pressure.load(), &self.masses, sides, tuning);
    }

    #[inline(always)]
    pub fn relax(&mut self, sides: &mut Sides<L>, moved: &Sides<L>, tuning: &Tuning, last: bool) {
        self.pressure.relax(&self.masses, sides, moved, tuning, last);
        self.friction.relax(&self.pressure, &self.masses, sides, moved, self.rolls);
    }

    /// Sets the speeds that [`bounce`](Self::bounce) works towards, from the tick's `first` velocities.
    #[inline(always)]
    pub fn aim_bounce(&mut self, first: &Sides<L>, now: &Sides<L>, links: &[Link], dt: f32) {
        let links = L::pick(links, &self.contacts);
        let [restitution, fall, _, _] =
            L::gather(|lane| f32x4::from([links[lane].restitution, links[lane].fall, 0.0, 0.0]));
        self.bounce = self.pressure.aim_bounce(first, now, restitution, fall, dt);
    }

    #[inline(always)]
    pub fn bounce(&mut self, sides: &mut Sides<L>) {
        self.pressure.bounce(&mut self.bounce, &self.masses, sides);
    }

    #[inline(always)]
    pub fn judge_bounce(&mut self, sides: &Sides<L>) {
        self.pressure.judge_bounce(&mut self.bounce, sides);
    }

    #[inline(always)]
    pub fn end_bounce(&mut self, sides: &mut Sides<L>) {
        self.pressure.end_bounce(&self.bounce, &self.masses, sides);
    }

    /// Stores what the next tick starts from, and each contact's impulse over this one.
    #[inline(always)]
    pub fn finish(&self, moved: &Sides<L>, contacts: &mut [Contact], links: &mut [Link]) {
        let (friction, creep) = self.friction.suspend();
        let rolling = if self.rolls { self.friction.suspend_rolling() } else { Wide3::zero() };
        let reaches = L::pick(links, &self.contacts);
        let [reach, ..] = L::gather(|lane| f32x4::splat(reaches[lane].reach));
        let travel = (moved.linear_a - moved.linear_b).length()
            + (moved.spin_a.length() + moved.spin_b.length()) * reach;

        let mut rows = [[f32x4::ZERO; 5]; MAX_WIDTH];
        L::scatter(self.pressure.separation, |lane, row| rows[lane][0] = row);
        L::scatter(self.pressure.impulse, |lane, row| rows[lane][1] = row);
        friction.scatter(self.friction.twist, |lane, row| rows[lane][2] = row);
        rolling.scatter(self.pressure.total(), |lane, row| rows[lane][3] = row);
        creep.scatter(travel, |lane, row| rows[lane][4] = row);
        let split = |row: f32x4| (Vec3::from_slice(&tidy(row)), tidy(row)[3]);
        for (&index, rows) in self.contacts[..self.len].iter().zip(&rows) {
            let (contact, link, travel);
            (contact, link) = (&mut contacts[index as usize], &mut links[index as usize]);
            for (point, separation) in contact.points_mut().iter_mut().zip(tidy(rows[0])) {
                point.separation = separation;
            }
            contact.impulses = tidy(rows[1]);
            (contact.friction, contact.twist) = split(rows[2]);
            (contact.rolling, link.impulse) = split(rows[3]);
            (contact.creep, travel) = split(rows[4]);
            contact.slack = max(contact.slack - travel, 0.0);
        }
    }
}

#[inline(always)]
fn tensor<L: Lanes>(of: &[&Inertia; MAX_WIDTH]) -> Tensor<L> {
    Tensor {
        diagonal: Wide3::gather(|lane| of[lane].diagonal).0,
        across: Wide3::gather(|lane| of[lane].across).0,
    }
}
