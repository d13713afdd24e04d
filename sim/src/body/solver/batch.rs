//! The equations of contact, for as many contacts as there are lanes.
//!
//! Each contact has up to four points that push along one normal, and friction at their centre: two
//! directions of sliding, a twist about the normal, and two of rolling. Lever arms and inertia are held for
//! the whole tick, so a point's separation is a linear function of how far the bodies have moved and turned.
//!
//! A lane with no contact, or without a point that its neighbours have, must get exactly nothing from the
//! work done for them. It does, up to the sign of a zero, and [`tidy`] drops that sign on the way out.

use bytemuck::Zeroable;
use wide::f32x4;

use super::lanes::{Lanes, MAX_WIDTH, Wide3};
use super::{Inertia, Link, Motion, Tuning, row, tidy};
use crate::body::contact::{Contact, MAX_POINTS};
use crate::math::Vec3;

/// The fastest that overlap is undone, in metres a second. Faster: overlapping spawns burst apart.
const PUSH_OUT_SPEED: f32 = 3.0;
/// A point this far above the lowest has no say in where friction acts, in metres. Larger: a tilted box
/// grips with corners that are in the air. Smaller: the centre jumps about under a resting box.
const GRIP_HEIGHT: f32 = 0.01;
/// The slowest impact that bounces, in metres a second. Smaller: bouncy stacks never come to rest.
const SLOWEST_BOUNCE: f32 = 0.2;

/// The velocities, or the displacements, of both sides of each lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Sides<L> {
    linear_a: Wide3<L>,
    spin_a: Wide3<L>,
    linear_b: Wide3<L>,
    spin_b: Wide3<L>,
}

/// What a unit of angular impulse does to the spin of each side.
#[derive(Clone, Copy, Zeroable)]
struct Turn<L> {
    a: Wide3<L>,
    b: Wide3<L>,
}

impl<L: Lanes> Turn<L> {
    #[inline(always)]
    fn apply(&self, impulse: L, sides: &mut Sides<L>) {
        sides.spin_a = sides.spin_a + self.a * impulse;
        sides.spin_b = sides.spin_b - self.b * impulse;
    }
}

/// The angular part of a push along one direction at one point.
#[derive(Clone, Copy, Zeroable)]
struct Lever<L> {
    arm_a: Wide3<L>,
    arm_b: Wide3<L>,
    turn: Turn<L>,
}

impl<L: Lanes> Lever<L> {
    /// How fast the spins part the two sides.
    #[inline(always)]
    fn rate(&self, sides: &Sides<L>) -> L {
        self.arm_a.dot(sides.spin_a) - self.arm_b.dot(sides.spin_b)
    }

    /// How much a unit impulse on `other` changes this one's rate.
    #[inline(always)]
    fn coupling(&self, other: &Self) -> L {
        self.arm_a.dot(other.turn.a) + self.arm_b.dot(other.turn.b)
    }
}

/// The inverse inertia of one side: a symmetric matrix.
struct Tensor<L> {
    diagonal: Wide3<L>,
    /// yz, xz and xy.
    across: Wide3<L>,
}

impl<L: Lanes> Tensor<L> {
    #[inline(always)]
    fn times(&self, v: Wide3<L>) -> Wide3<L> {
        let (d, a) = (self.diagonal, self.across);
        Wide3 {
            x: d.x * v.x + a.z * v.y + a.y * v.z,
            y: a.z * v.x + d.y * v.y + a.x * v.z,
            z: a.y * v.x + a.x * v.y + d.z * v.z,
        }
    }
}

/// What turns a point and a direction into a [`Lever`].
struct Frame<L> {
    a: Tensor<L>,
    b: Tensor<L>,
    offset: Wide3<L>,
}

impl<L: Lanes> Frame<L> {
    #[inline(always)]
    fn lever(&self, anchor: Wide3<L>, direction: Wide3<L>) -> Lever<L> {
        let (arm_a, arm_b) = (anchor.cross(direction), (anchor + self.offset).cross(direction));
        Lever { arm_a, arm_b, turn: Turn { a: self.a.times(arm_a), b: self.b.times(arm_b) } }
    }

    #[inline(always)]
    fn turn(&self, axis: Wide3<L>) -> Turn<L> {
        Turn { a: self.a.times(axis), b: self.b.times(axis) }
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Point<L> {
    lever: Lever<L>,
    /// 0 in a lane that lacks this point.
    mass: L,
    /// At the start of the tick, and now.
    first_separation: L,
    separation: L,
    /// Of the current substep, and summed over the tick.
    impulse: L,
    total: L,
    /// From the centre of friction.
    distance: L,
}

#[derive(Clone, Copy, Zeroable)]
struct Friction<L> {
    coefficient: L,
    tangents: [Wide3<L>; 2],
    levers: [Lever<L>; 2],
    /// The inverse of the 2 × 2 response: 00, 11 and 01.
    stick_mass: [L; 3],
    slide_mass: L,
    impulse: [L; 2],
    twist: Turn<L>,
    twist_mass: L,
    twist_impulse: L,
}

#[derive(Clone, Copy, Zeroable)]
struct Rolling<L> {
    /// The largest torque, as a length to multiply the normal force by.
    lever: L,
    turns: [Turn<L>; 2],
    mass: L,
    impulse: [L; 2],
}

/// Contacts that share no free body, one to a lane.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Batch<L> {
    /// Spare lanes repeat the first contact, between the fixed slot and itself.
    contacts: [u32; MAX_WIDTH],
    a: [u32; MAX_WIDTH],
    b: [u32; MAX_WIDTH],
    len: usize,
    /// The most that any lane has.
    point_count: usize,
    rolls: bool,
    pub bounces: bool,
    normal: Wide3<L>,
    inverse_mass_a: Wide3<L>,
    inverse_mass_b: Wide3<L>,
    /// How much a unit impulse along the normal changes the linear part of the parting speed.
    linear_response: L,
    /// A mask of the lanes whose other side cannot be pushed.
    fixed: L,
    points: [Point<L>; MAX_POINTS],
    friction: Friction<L>,
    rolling: Rolling<L>,
    /// The speed at which each point should part, and the impulse given so far to that end.
    rebounds: [[L; 2]; MAX_POINTS],
}

/// The factor, at most 1, that brings an impulse of two parts within `limit`.
#[inline(always)]
fn within<L: Lanes>([first, second]: [L; 2], limit: L) -> L {
    let size = (first * first + second * second).root();
    size.above(limit).choose(limit / size, L::splat(1.0))
}

impl<L: Lanes> Batch<L> {
    /// Takes on the contacts of these indices, at most one for each lane.
    pub fn assign(&mut self, members: &[u32], links: &[Link]) {
        (self.contacts, self.a, self.b) = ([members[0]; MAX_WIDTH], [0; MAX_WIDTH], [0; MAX_WIDTH]);
        (self.len, self.point_count, self.rolls, self.bounces) = (members.len(), 0, false, false);
        for (lane, &index) in members.iter().enumerate() {
            let link = &links[index as usize];
            (self.contacts[lane], self.a[lane], self.b[lane]) = (index, link.a, link.b);
            self.point_count = self.point_count.max(usize::from(link.points).min(MAX_POINTS));
            self.rolls |= link.rolling > 0.0;
            self.bounces |= link.restitution > 0.0;
        }
    }

    #[inline(always)]
    pub fn read(&self, motions: &[Motion]) -> Sides<L> {
        Sides {
            linear_a: Wide3::gather(|lane| motions[self.a[lane] as usize].linear).0,
            spin_a: Wide3::gather(|lane| motions[self.a[lane] as usize].spin).0,
            linear_b: Wide3::gather(|lane| motions[self.b[lane] as usize].linear).0,
            spin_b: Wide3::gather(|lane| motions[self.b[lane] as usize].spin).0,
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
    pub fn prepare(&mut self, contacts: &[Contact], links: &[Link], inertia: &[Inertia]) {
        let (indices, a, b) = (self.contacts, self.a, self.b);
        let contact = |lane: usize| &contacts[indices[lane] as usize];
        let link = |lane: usize| &links[indices[lane] as usize];
        let (of_a, of_b) =
            (|lane: usize| &inertia[a[lane] as usize], |lane: usize| &inertia[b[lane] as usize]);
        let frame = Frame {
            a: Tensor {
                diagonal: Wide3::gather(|lane| of_a(lane).diagonal).0,
                across: Wide3::gather(|lane| of_a(lane).across).0,
            },
            b: Tensor {
                diagonal: Wide3::gather(|lane| of_b(lane).diagonal).0,
                across: Wide3::gather(|lane| of_b(lane).across).0,
            },
            offset: Wide3::gather(|lane| row(contact(lane).offset, 0.0)).0,
        };
        let [coefficient, rolling, least, count] = L::gather(|lane| {
            let link = link(lane);
            f32x4::from([link.friction, link.rolling, link.least_response, f32::from(link.points)])
        });
        let (inverse_mass_b, free) = Wide3::<L>::gather(|lane| of_b(lane).inverse_mass);
        self.inverse_mass_a = Wide3::gather(|lane| of_a(lane).inverse_mass).0;
        self.inverse_mass_b = inverse_mass_b;
        self.fixed = L::splat(0.5).above(free);
        self.normal = Wide3::gather(|lane| row(contact(lane).normal, 0.0)).0;
        self.linear_response = self.linear_coupling(self.normal, self.normal);

        let impulses = L::gather(|lane| f32x4::from(contact(lane).impulses));
        let mut anchors = [Wide3::zero(); MAX_POINTS];
        for at in 0..self.point_count {
            let (anchor, separation) = Wide3::gather(|lane| contact(lane).points[at].row());
            let lever = frame.lever(anchor, self.normal);
            let present = count.above(L::splat(at as f32));
            let mass = present & (self.linear_response + lever.coupling(&lever)).inverse_above(least);
            let impulse = mass.above(L::zero()) & impulses[at];
            let (first_separation, total, distance) = (separation, L::zero(), L::zero());
            self.points[at] = Point { lever, mass, first_separation, separation, impulse, total, distance };
            anchors[at] = anchor;
        }
        let center = self.center_friction(&anchors, count);
        let carried = Wide3::gather(|lane| row(contact(lane).friction, contact(lane).twist));
        self.prepare_friction(&frame, center, carried, least);
        self.friction.coefficient = coefficient;
        self.rolling.lever = rolling;
        if self.rolls {
            self.prepare_rolling(&frame, Wide3::gather(|lane| row(contact(lane).rolling, 0.0)).0);
        }
    }

    #[inline(always)]
    fn linear_coupling(&self, first: Wide3<L>, second: Wide3<L>) -> L {
        (self.inverse_mass_a + self.inverse_mass_b).times(first).dot(second)
    }

    /// Finds the middle of the lowest points, and each point's distance from it.
    #[inline(always)]
    fn center_friction(&mut self, anchors: &[Wide3<L>; MAX_POINTS], count: L) -> Wide3<L> {
        let points = &mut self.points[..self.point_count];
        let mut lowest = L::splat(f32::MAX);
        for (at, point) in points.iter().enumerate() {
            lowest = count.above(L::splat(at as f32)).choose(lowest.smaller(point.separation), lowest);
        }
        let (mut sum, mut weights) = (Wide3::zero(), L::zero());
        for (at, point) in points.iter().enumerate() {
            let weight = (L::splat(GRIP_HEIGHT) - (point.separation - lowest)).larger(L::zero());
            let weight = count.above(L::splat(at as f32)) & weight;
            (sum, weights) = (sum + anchors[at] * weight, weights + weight);
        }
        let center = sum * weights.inverse_above(L::zero());
        for (at, point) in points.iter_mut().enumerate() {
            point.distance = (anchors[at] - center).length();
        }
        center
    }

    #[inline(always)]
    fn prepare_friction(&mut self, frame: &Frame<L>, center: Wide3<L>, carried: (Wide3<L>, L), least: L) {
        let [u, v] = self.normal.tangents();
        let levers = [frame.lever(center, u), frame.lever(center, v)];
        let uu = self.linear_coupling(u, u) + levers[0].coupling(&levers[0]);
        let vv = self.linear_coupling(v, v) + levers[1].coupling(&levers[1]);
        let uv = self.linear_coupling(u, v) + levers[0].coupling(&levers[1]);
        // Scaled to a trace of 1, and padded so that a locked axis still leaves it an inverse.
        let slide_mass = (uu + vv).inverse_above(least);
        let padding = L::splat(1e-4);
        let (uu, vv, uv) = (uu * slide_mass + padding, vv * slide_mass + padding, uv * slide_mass);
        let scale = slide_mass * (uu * vv - uv * uv).inverse_above(L::zero());
        let twist = frame.turn(self.normal);
        // Against the tensors' own size, since locked axes can leave next to nothing about the normal.
        let size = frame.a.diagonal + frame.b.diagonal;
        let twist_mass =
            self.normal.dot(twist.a + twist.b).inverse_above((size.x + size.y + size.z) * padding);
        self.friction = Friction {
            coefficient: L::zero(),
            tangents: [u, v],
            levers,
            stick_mass: [vv * scale, uu * scale, -uv * scale],
            slide_mass,
            impulse: [carried.0.dot(u), carried.0.dot(v)],
            twist,
            twist_mass,
            twist_impulse: carried.1,
        };
    }

    #[inline(always)]
    fn prepare_rolling(&mut self, frame: &Frame<L>, carried: Wide3<L>) {
        let [u, v] = self.friction.tangents;
        let turns = [frame.turn(u), frame.turn(v)];
        let response = u.dot(turns[0].a + turns[0].b) + v.dot(turns[1].a + turns[1].b);
        let rolls = self.rolling.lever.above(L::zero());
        self.rolling.turns = turns;
        self.rolling.mass = rolls & response.inverse_above(L::splat(f32::MIN_POSITIVE));
        self.rolling.impulse = [rolls & carried.dot(u), rolls & carried.dot(v)];
    }

    #[inline(always)]
    fn shove(&self, impulse: Wide3<L>, sides: &mut Sides<L>) {
        sides.linear_a = sides.linear_a + self.inverse_mass_a.times(impulse);
        sides.linear_b = sides.linear_b - self.inverse_mass_b.times(impulse);
    }

    #[inline(always)]
    fn rub(&self, [first, second]: [L; 2], sides: &mut Sides<L>) {
        let Friction { tangents, levers, .. } = &self.friction;
        self.shove(tangents[0] * first + tangents[1] * second, sides);
        levers[0].turn.apply(first, sides);
        levers[1].turn.apply(second, sides);
    }

    /// Applies the impulses that the last tick ended with.
    #[inline(always)]
    pub fn warm_start(&self, sides: &mut Sides<L>) {
        let mut sum = L::zero();
        for point in &self.points[..self.point_count] {
            point.lever.turn.apply(point.impulse, sides);
            sum = sum + point.impulse;
        }
        self.shove(self.normal * sum, sides);
        self.rub(self.friction.impulse, sides);
        self.friction.twist.apply(self.friction.twist_impulse, sides);
        if self.rolls {
            self.rolling.turns[0].apply(self.rolling.impulse[0], sides);
            self.rolling.turns[1].apply(self.rolling.impulse[1], sides);
        }
    }

    /// Solves each point once, given the change of impulse that it wants at a parting speed. Returns the
    /// sum of the points' impulses.
    #[inline(always)]
    fn press(&mut self, sides: &mut Sides<L>, wanted: impl Fn(&Point<L>, L) -> L) -> L {
        let linear = self.normal.dot(sides.linear_a - sides.linear_b);
        let (mut added, mut load) = (L::zero(), L::zero());
        for point in &mut self.points[..self.point_count] {
            let speed = linear + added * self.linear_response + point.lever.rate(sides);
            let impulse = (point.impulse + wanted(point, speed)).larger(L::zero());
            let change = impulse - point.impulse;
            point.impulse = impulse;
            point.lever.turn.apply(change, sides);
            (added, load) = (added + change, load + impulse);
        }
        self.shove(self.normal * added, sides);
        load
    }

    /// Before the bodies move: lets gaps just close, and undoes overlap like a heavily damped spring.
    #[inline(always)]
    pub fn push_apart(&mut self, sides: &mut Sides<L>, tuning: &Tuning) {
        let (free, fixed) = (&tuning.between_bodies, &tuning.against_fixed);
        let recovery = self.fixed.choose(L::splat(fixed.recovery), L::splat(free.recovery));
        let give = self.fixed.choose(L::splat(fixed.give), L::splat(free.give));
        let (firmness, rate) = (L::splat(1.0) - give, L::splat(tuning.rate));
        let load = self.press(
            sides,
            #[inline(always)]
            |point, speed| {
                let closing = -point.mass * (speed + point.separation * rate);
                let bias = (point.separation * recovery).larger(L::splat(-PUSH_OUT_SPEED));
                let spring = -point.mass * firmness * (speed + bias) - give * point.impulse;
                point.separation.above(L::zero()).choose(closing, spring)
            },
        );
        // The warm start repeats an impact's friction. Without the load to match, it would drag the body.
        let [first, second] = self.friction.impulse;
        let limit = load * self.friction.coefficient * L::splat(2.0);
        let stale = (first * first + second * second).above(limit * limit);
        if stale.some() {
            let change = [stale & -first, stale & -second];
            self.friction.impulse = [first + change[0], second + change[1]];
            self.rub(change, sides);
        }
    }

    /// After the bodies move: takes back the speed that undoing overlap gave them, and applies friction.
    #[inline(always)]
    pub fn relax(&mut self, sides: &mut Sides<L>, moved: &Sides<L>, tuning: &Tuning) {
        let parted = self.normal.dot(moved.linear_a - moved.linear_b);
        for point in &mut self.points[..self.point_count] {
            point.separation = point.first_separation + (parted + point.lever.rate(moved));
        }
        let rate = L::splat(tuning.rate);
        let load = self.press(
            sides,
            #[inline(always)]
            |point, speed| -point.mass * (speed + point.separation.larger(L::zero()) * rate),
        );
        let mut spread = L::zero();
        for point in &mut self.points[..self.point_count] {
            point.total = point.total + point.impulse;
            spread = spread + point.impulse * point.distance;
        }
        self.resist_twisting(sides, spread * self.friction.coefficient + load * self.rolling.lever);
        if self.rolls {
            self.resist_rolling(sides, load * self.rolling.lever);
        }
        self.resist_sliding(sides, load * self.friction.coefficient);
    }

    #[inline(always)]
    fn resist_twisting(&mut self, sides: &mut Sides<L>, limit: L) {
        let friction = &mut self.friction;
        let wanted =
            friction.twist_impulse - friction.twist_mass * self.normal.dot(sides.spin_a - sides.spin_b);
        let impulse = wanted.smaller(limit).larger(-limit);
        friction.twist.apply(impulse - friction.twist_impulse, sides);
        friction.twist_impulse = impulse;
    }

    #[inline(always)]
    fn resist_rolling(&mut self, sides: &mut Sides<L>, limit: L) {
        let (rolling, [u, v]) = (&mut self.rolling, self.friction.tangents);
        let (spin, old) = (sides.spin_a - sides.spin_b, rolling.impulse);
        let wanted = [old[0] - rolling.mass * u.dot(spin), old[1] - rolling.mass * v.dot(spin)];
        let scale = within(wanted, limit);
        rolling.impulse = [wanted[0] * scale, wanted[1] * scale];
        rolling.turns[0].apply(rolling.impulse[0] - old[0], sides);
        rolling.turns[1].apply(rolling.impulse[1] - old[1], sides);
    }

    /// Stops the slip exactly if that is within the limit. If not, steps straight against the slip: the exact
    /// answer scaled down would point to one side of it, and steer a sliding plank.
    #[inline(always)]
    fn resist_sliding(&mut self, sides: &mut Sides<L>, limit: L) {
        let Friction { tangents, levers, stick_mass: [uu, vv, uv], slide_mass, impulse: old, .. } =
            &self.friction;
        let linear = sides.linear_a - sides.linear_b;
        let u = tangents[0].dot(linear) + levers[0].rate(sides);
        let v = tangents[1].dot(linear) + levers[1].rate(sides);
        let stick = [old[0] - (*uu * u + *uv * v), old[1] - (*uv * u + *vv * v)];
        let slide = [old[0] - *slide_mass * u, old[1] - *slide_mass * v];
        let scale = within(slide, limit);
        let slips = (stick[0] * stick[0] + stick[1] * stick[1]).above(limit * limit);
        let impulse = [slips.choose(slide[0] * scale, stick[0]), slips.choose(slide[1] * scale, stick[1])];
        self.rub([impulse[0] - old[0], impulse[1] - old[1]], sides);
        self.friction.impulse = impulse;
    }

    /// Sets the speed at which each point that was struck should part, from the tick's first velocities and
    /// what gravity added on the way across the gap.
    #[inline(always)]
    pub fn aim_bounce(&mut self, first: &Sides<L>, links: &[Link], dt: f32) {
        let [restitution, fall, _, _] = L::gather(|lane| {
            let link = &links[self.contacts[lane] as usize];
            f32x4::from([link.restitution, link.fall, 0.0, 0.0])
        });
        let slowest = (fall * L::splat(3.0 * dt)).larger(L::splat(SLOWEST_BOUNCE));
        let linear = self.normal.dot(first.linear_a - first.linear_b);
        for (point, rebound) in self.points[..self.point_count].iter().zip(&mut self.rebounds) {
            let approach = -(linear + point.lever.rate(first));
            let gained = L::splat(2.0) * fall * point.first_separation;
            let speed = restitution * (approach * approach + gained).larger(L::zero()).root();
            *rebound = [approach.above(slowest) & point.total.above(L::zero()) & speed, L::zero()];
        }
    }

    /// One pass towards the speeds of [`aim_bounce`](Self::aim_bounce).
    #[inline(always)]
    pub fn bounce(&mut self, sides: &mut Sides<L>) {
        let linear = self.normal.dot(sides.linear_a - sides.linear_b);
        let mut added = L::zero();
        for (point, [target, given]) in self.points[..self.point_count].iter_mut().zip(&mut self.rebounds) {
            let speed = linear + added * self.linear_response + point.lever.rate(sides);
            let bounces = target.above(L::zero());
            let impulse = bounces & (*given + point.mass * (*target - speed)).larger(L::zero());
            let change = impulse - *given;
            *given = impulse;
            point.lever.turn.apply(change, sides);
            point.total = point.total + change;
            point.impulse = bounces.choose(L::zero(), point.impulse);
            added = added + change;
        }
        self.shove(self.normal * added, sides);
    }

    /// Stores what the next tick starts from, and each contact's impulse over this one.
    #[inline(always)]
    pub fn finish(&self, moved: &Sides<L>, contacts: &mut [Contact], links: &mut [Link]) {
        let (mut separations, mut impulses, mut total) = ([L::zero(); 4], [L::zero(); 4], L::zero());
        for (at, point) in self.points[..self.point_count].iter().enumerate() {
            (separations[at], impulses[at], total) = (point.separation, point.impulse, total + point.total);
        }
        let [u, v] = self.friction.tangents;
        let friction = u * self.friction.impulse[0] + v * self.friction.impulse[1];
        let rolling = if self.rolls {
            u * self.rolling.impulse[0] + v * self.rolling.impulse[1]
        } else {
            Wide3::zero()
        };
        let slid = (moved.linear_a - moved.linear_b).length();
        let turned = moved.spin_a.length() + moved.spin_b.length();

        let mut rows = [[f32x4::ZERO; 5]; MAX_WIDTH];
        L::scatter(separations, |lane, row| rows[lane][0] = row);
        L::scatter(impulses, |lane, row| rows[lane][1] = row);
        friction.scatter(self.friction.twist_impulse, |lane, row| rows[lane][2] = row);
        rolling.scatter(total, |lane, row| rows[lane][3] = row);
        L::scatter([slid, turned, slid, turned], |lane, row| rows[lane][4] = row);
        for (&index, rows) in self.contacts[..self.len].iter().zip(&rows) {
            let (contact, link) = (&mut contacts[index as usize], &mut links[index as usize]);
            for (point, separation) in contact.points_mut().iter_mut().zip(tidy(rows[0])) {
                point.separation = separation;
            }
            let (friction, rolling, moved) = (tidy(rows[2]), tidy(rows[3]), tidy(rows[4]));
            contact.impulses = tidy(rows[1]);
            (contact.friction, contact.twist) = (Vec3::from_slice(&friction), friction[3]);
            (contact.rolling, link.impulse) = (Vec3::from_slice(&rolling), rolling[3]);
            contact.slack = crate::math::max(contact.slack - (moved[0] + moved[1] * link.reach), 0.0);
        }
    }
}
