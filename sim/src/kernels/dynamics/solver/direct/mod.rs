//! The direct solver, for the mechanisms that soft steps cannot hold.
//!
//! A pass hands a load on by one body, and by only a sliver if that body is light or small beside its neighbours. So a
//! blow would open a chain's joints, and a crane would droop and sway. When a joint is about to be strained, its
//! whole mechanism is solved at once instead, together with its contacts with the level: exactly, in double precision,
//! and in time that grows in step with its size ([`active_set`], [`sparse`]). It goes back to the lanes once they could
//! bear its loads. The rows, their laws and their impulses stay those of the batches.

mod active_set;
mod sparse;

use std::ops::Range;

use self::active_set::{ActiveSet, Unknown};
use super::Task;
use super::body::{Motion, SolverBody};
use crate::base::lanes::Lanes;
use crate::kernels::dynamics::NO_BODY;
use crate::kernels::dynamics::mechanisms::Mechanism;
use crate::math::Vec3;

/// The give that every row has for the sake of the factorisation, as a share of the whole mechanism's response.
/// Smaller: rows that repeat each other get huge impulses. Larger: a blow takes several substeps to arrive.
const LEAST_GIVE: f64 = 0.01;

/// How often rows are added for the cones that a solution would pass. Fewer: a limb that is struck sideways overshoots.
const MOST_CUTS: usize = 3;
/// A supple mechanism that is strained while it moves slower than this is strained by a standing load, in metres a second.
/// Larger: slower. A rigid one may be at any speed, since it falls through its tolerance first.
const SLOW: f32 = 0.15;
/// For how many seconds that keeps it here, so that it can fall asleep. Shorter: it sags and is mended by turns, for ever.
const HELD_FOR: f32 = 1.0;
/// The most rounds of the active set for a supple mechanism, whose many rows of friction need not be exact.
const SUPPLE_ROUNDS: usize = 1;

/// How one impulse is chosen: between its bounds, so that `bias + give · response · impulse` and its row's rate add up
/// to nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Law<L> {
    pub bias: L,
    pub give: L,
    pub low: L,
    pub high: L,
}

impl<L: Lanes> Law<L> {
    #[inline]
    pub fn lane(&self, lane: usize) -> Law<f32> {
        let [bias, give, low, high] =
            [&self.bias, &self.give, &self.low, &self.high].map(|it| it.numbers()[lane]);
        Law { bias, give, low, high }
    }
}

/// One impulse of one constraint, as its batch describes it.
#[derive(Clone, Copy, Default)]
pub(super) struct ScalarRow {
    /// What the batch knows it by.
    pub slot: usize,
    /// The force on the first body, and the torques on the two, the second's reversed.
    pub jacobian: [Vec3; 3],
    pub law: Law<f32>,
    /// What its give is a share of; `None` for the response of the whole mechanism.
    pub response: Option<f32>,
    pub impulse: f32,
}

/// The lane that a joint, or a contact with an obstacle, is in. They sort by mechanism, whatever the lanes' width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Seat {
    mechanism: u32,
    is_contact: bool,
    index: u32,
    batch: u32,
    lane: u32,
    bodies: [u32; 2],
}

/// A mechanism's seats.
struct Group {
    mechanism: u32,
    seats: Range<usize>,
    is_direct: bool,
    is_strained: bool,
    is_held: bool,
}

impl Task<'_, '_> {
    /// The rigid body that a solver body stands for, unless it is an obstacle.
    fn rigid(&self, body: u32) -> Option<u32> {
        self.problem.islands.bodies(self.batch).get((body as usize).wrapping_sub(1)).copied()
    }

    fn mechanism(&self, body: u32) -> Option<u32> {
        self.problem.islands.mechanisms.number(self.rigid(body)?)
    }

    fn may_be_sagging(&self, mechanism: &Mechanism) -> bool {
        let (members, _) = self.problem.islands.mechanisms.members(mechanism);
        mechanism.is_rigid
            || members.iter().all(|&body| self.problem.bodies.get(body).velocity.linear.length() < SLOW)
    }

    fn body(&mut self, rigid: u32) -> &mut SolverBody {
        &mut self.bodies[1 + self.problem.islands.seat(self.batch, rigid) as usize]
    }
}

/// Buffers for the mechanisms of one batch of islands.
#[derive(Default)]
pub(super) struct Direct {
    /// Both are empty until some mechanism is first solved in a tick.
    seats: Vec<Seat>,
    groups: Vec<Group>,
    rows: Vec<ScalarRow>,
    /// For each of the first unknowns, its seat and its slot. The rest are torques for this pass alone.
    sources: Vec<(usize, usize)>,
    set: ActiveSet,
}

impl Direct {
    /// Takes on the mechanisms that need it from the start. Says whether there are any that might.
    pub fn begin(&mut self, task: &mut Task<'_, '_>) -> bool {
        self.seats.clear();
        self.groups.clear();
        let (islands, mut any) = (task.problem.islands, false);
        let starts = |it: &Mechanism| it.is_uneven || it.was_direct;
        for number in islands.bodies(task.batch).iter().filter_map(|&body| islands.mechanisms.number(body)) {
            if self.groups.is_empty() && starts(islands.mechanisms.get(number)) {
                self.list(task);
            }
            any = true;
        }
        for at in 0..self.groups.len() {
            self.hand_over(at, starts(islands.mechanisms.get(self.groups[at].mechanism)), task);
        }
        any
    }

    fn list(&mut self, task: &mut Task<'_, '_>) {
        let [joints, all] = task.batches.counts();
        for batch in 0..all {
            let members = *task.batches.get(batch).members();
            for lane in 0..members.len {
                let (bodies, is_contact) = ([members.ends.a[lane], members.ends.b[lane]], batch >= joints);
                if let Some(mechanism) = task.mechanism(bodies[0])
                    && (!is_contact || task.rigid(bodies[1]).is_none())
                {
                    let (index, batch, lane) = (members.indices[lane], batch as u32, lane as u32);
                    self.seats.push(Seat { mechanism, is_contact, index, batch, lane, bodies });
                }
            }
        }
        self.seats.sort_unstable();
        let mut end = 0;
        for own in self.seats.chunk_by(|a, b| a.mechanism == b.mechanism) {
            let (mechanism, seats) = (own[0].mechanism, end..end + own.len());
            let is_held = task.problem.islands.mechanisms.get(mechanism).is_held;
            self.groups.push(Group { mechanism, seats, is_direct: false, is_strained: false, is_held });
            end += own.len();
        }
    }

    /// Tells a group's lanes whether to leave its joints alone.
    fn hand_over(&mut self, group: usize, is_direct: bool, task: &mut Task<'_, '_>) {
        let group = &mut self.groups[group];
        if std::mem::replace(&mut group.is_direct, is_direct) != is_direct {
            for seat in self.seats[group.seats.clone()].iter().filter(|seat| !seat.is_contact) {
                task.batches.get(seat.batch as usize).members().direct ^= 1 << seat.lane;
            }
        }
    }

    /// After the lanes have solved and inspected.
    pub fn solve(&mut self, task: &mut Task<'_, '_>) {
        for batch in 0..task.batches.counts()[0] {
            let strained = task.batches.get(batch).members().strained;
            for lane in (0..8).filter(|lane| strained >> lane & 1 == 1) {
                let body = task.batches.get(batch).members().ends.a[lane];
                let Some(mechanism) = task.mechanism(body) else { continue };
                if self.groups.is_empty() {
                    self.list(task);
                }
                let at = self.groups.partition_point(|group| group.mechanism < mechanism);
                self.groups[at].is_strained = true;
            }
        }
        for at in 0..self.groups.len() {
            let group = &mut self.groups[at];
            let mechanism = task.problem.islands.mechanisms.get(group.mechanism);
            if group.is_strained && !group.is_direct && task.may_be_sagging(mechanism) {
                group.is_held = true;
                let ticks = (HELD_FOR / task.step.dt) as u16;
                for seat in self.seats[group.seats.clone()].iter().filter(|seat| !seat.is_contact) {
                    task.problem.joints.update(seat.index, |joint| joint.memory.held = ticks);
                }
            }
            let needs = std::mem::take(&mut group.is_strained) || group.is_held || mechanism.is_uneven;
            if needs || group.is_direct {
                self.run(at, task, true);
            }
            self.hand_over(at, needs, task);
        }
    }

    /// After the lanes have relaxed.
    pub fn relax(&mut self, task: &mut Task<'_, '_>) {
        for at in 0..self.groups.len() {
            if self.groups[at].is_direct {
                self.run(at, task, false);
            }
        }
    }

    fn run(&mut self, group: usize, task: &mut Task<'_, '_>, biased: bool) {
        let (mechanisms, seats) = (&task.problem.islands.mechanisms, self.groups[group].seats.clone());
        let mechanism = mechanisms.get(self.groups[group].mechanism);
        let (members, couplings) = mechanisms.members(mechanism);
        self.set.clear();
        self.sources.clear();
        members.iter().for_each(|&body| self.set.add_body(task.body(body)));
        for at in seats.clone() {
            let seat = self.seats[at];
            self.rows.clear();
            task.batches.get(seat.batch as usize).describe(
                seat.lane as usize,
                task.step,
                biased,
                &mut self.rows,
            );
            self.sources.extend(self.rows.iter().map(|row| (at, row.slot)));
            self.set.unknowns.extend(self.rows.iter().map(|row| unknown(row, seat.bodies, mechanism, task)));
        }
        if biased {
            self.steady(mechanism, task);
        }
        let rounds = if mechanism.is_rigid { usize::MAX } else { SUPPLE_ROUNDS };
        self.set.solve(couplings, rounds);
        for _ in 0..if biased { MOST_CUTS } else { 0 } {
            if !self.cut(seats.clone(), mechanism, task) {
                break;
            }
            self.set.solve(couplings, rounds);
        }

        for (&body, velocity) in members.iter().zip(&self.set.velocities) {
            task.body(body).velocity = Motion::from_array(*velocity);
        }
        for (&(seat, slot), it) in self.sources.iter().zip(&self.set.unknowns) {
            let Seat { batch, lane, .. } = self.seats[seat];
            task.batches.get(batch as usize).adopt(lane as usize, slot, it.impulse as f32, biased);
        }
        for it in &self.set.unknowns[self.sources.len()..] {
            for &(seat, jacobian) in it.ends() {
                task.body(members[seat])
                    .forget_torque(Motion::from_array(jacobian).spin() * it.impulse as f32);
            }
        }
    }

    /// Adds the rows that the present solution calls for, and says whether there are any.
    fn cut(&mut self, seats: Range<usize>, mechanism: &Mechanism, task: &mut Task<'_, '_>) -> bool {
        let before = self.set.unknowns.len();
        for seat in self.seats[seats].iter().take_while(|seat| !seat.is_contact) {
            let [ours, theirs] = seat.bodies.map(|body| match task.rigid(body) {
                Some(body) => Motion::from_array(
                    self.set.velocities[task.problem.islands.mechanisms.seat(body) as usize],
                ),
                None => task.bodies[body as usize].velocity,
            });
            let row = task.batches.get(seat.batch as usize).cut(
                seat.lane as usize,
                ours.spin() - theirs.spin(),
                task.step,
            );
            self.set.unknowns.extend(row.map(|row| unknown(&row, seat.bodies, mechanism, task)));
        }
        self.set.unknowns.len() > before
    }

    /// A joint's force swings a body back when it turns, and is held still over a substep. If the body is small and the
    /// force great, that overshoots and grows. So such a body's spin is damped by just enough (geometric stiffness).
    fn steady(&mut self, mechanism: &Mechanism, task: &Task<'_, '_>) {
        let mut start = 0;
        for rows in self.sources.chunk_by(|a, b| a.0 == b.0) {
            let (seat, own) = (self.seats[rows[0].0], &self.set.unknowns[start..start + rows.len()]);
            if seat.is_contact {
                return;
            }
            start += rows.len();
            let push = |it: &Unknown| glam::DVec3::from_slice(&it.ends[0].1) * it.impulse;
            let (impulse, joint) =
                (own.iter().map(push).sum::<glam::DVec3>(), task.problem.joints.get(seat.index));
            for ((index, anchor), slot) in joint.bodies.into_iter().zip(joint.anchors).zip(seat.bodies) {
                if index == NO_BODY || task.problem.islands.mechanisms.joints_of(index) < 2 {
                    continue;
                }
                let (rigid, arm) = (task.problem.bodies.get(index), task.bodies[slot as usize].turn * anchor);
                let stiffness = 2.0 * task.step.substep * impulse.length() as f32 * arm.length();
                if stiffness == 0.0 {
                    continue;
                }
                let excess = stiffness - rigid.inertia_across(anchor) / rigid.inverse_mass;
                if excess > 0.0 {
                    let law = Law { bias: 0.0, give: 1.0, low: f32::MIN, high: f32::MAX };
                    let (u, v) = arm.normalize_or(Vec3::Y).any_orthonormal_pair();
                    self.set.unknowns.extend([u, v].map(|axis| {
                        let jacobian = [Vec3::ZERO, axis, Vec3::ZERO];
                        let row =
                            ScalarRow { jacobian, law, response: Some(1.0 / excess), ..ScalarRow::default() };
                        unknown(&row, [slot, super::body::FIXED], mechanism, task)
                    }));
                }
            }
        }
    }
}

/// A row between two solver bodies, of which the first is of the mechanism.
#[inline]
fn unknown(row: &ScalarRow, bodies: [u32; 2], mechanism: &Mechanism, task: &Task<'_, '_>) -> Unknown {
    let [linear, ours, theirs] = row.jacobian;
    let jacobians = [Motion::new(linear, ours).to_array(), Motion::new(-linear, -theirs).to_array()];
    let seats =
        bodies.map(|body| task.rigid(body).map(|body| task.problem.islands.mechanisms.seat(body) as usize));
    let mut bias = f64::from(row.law.bias);
    if seats[1].is_none() {
        bias += sparse::dot(&jacobians[1], &task.bodies[bodies[1] as usize].velocity.to_array());
    }
    // The joints' gives add up along a chain, so each has its share of what one would have under the whole mass.
    let lever = if linear == Vec3::ZERO { mechanism.size_squared } else { 1.0 };
    let whole = 1.0 / (f64::from(mechanism.joints) * f64::from(mechanism.mass) * f64::from(lever));
    let give = f64::from(row.law.give) * row.response.map_or(whole, f64::from);
    Unknown {
        ends: [0, 1].map(|side| (seats[side].unwrap_or(0), jacobians[side])),
        count: 1 + usize::from(seats[1].is_some()),
        only_turns: linear == Vec3::ZERO,
        bias,
        give,
        stiffness: 1.0 / (give + LEAST_GIVE * whole),
        bounds: [row.law.low, row.law.high].map(f64::from),
        impulse: row.impulse.into(),
    }
}
