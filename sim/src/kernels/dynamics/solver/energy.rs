//! Keeps an island that nothing drives from gaining energy.
//!
//! Exact constraints do no work. But the solver makes only a pass or two over them, starting from the last substep's
//! impulses, and after a hard landing those are too large: now and then some of the excess is left as a pop. So each
//! island's energy is added up, and any gain is taken out of its bodies' motion. What rolling has taken counts as a gain
//! if the energy has not fallen by it, so that nothing rolls for ever on the solver's errors.
//!
//! A chain that cracks like a whip may outrun the finest substeps, and the errors then feed on themselves. Nothing that
//! such an island has come to can be trusted, so it loses the tick, and tries again more slowly.

use super::Task;
use super::graph::Edge;
use crate::Velocity;
use crate::kernels::dynamics::contact::ContactConstraint;
use crate::kernels::dynamics::joint::{JointConstraint, JointMemory};
use crate::kernels::dynamics::{FixtureKind, NO_BODY, RigidBody};
use crate::math::{Vec3, max, min};

/// A gain of less than this share of the motion is rounding.
const ROUNDING: f32 = 1e-5;
/// What glides rises out of an overlap for nothing within this of the surface, in metres. Smaller: it is slowed by its
/// contacts' trembling.
const SETTLED: f32 = 5e-4;
/// A body glides if its turning moves it by less than this share of its travel. Larger: what rocks never stops.
const GLIDING: f32 = 0.05;
/// The share of what rolling has taken that the energy must fall by. Larger: the solver's errors slow a ball.
const OWED: f32 = 0.5;
/// An island has run away if it gains this many times the motion that it had, and this many joules a kilogram besides.
/// Smaller: a pop that could be paid for costs a tick. Larger: its bodies end far apart.
const RUNAWAY: (f32, f32) = (3.0, 50.0);
/// One with less motion than this, in joules a kilogram, would do no better on a second try: it is leaving an overlap.
const RESTLESS: f32 = 0.01;

/// What a tick has done to one body's energy, in joules.
#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    /// The seat of its island's first body.
    island: u32,
    gain: f32,
    /// At the start of the tick, and at its end.
    first_motion: f32,
    motion: f32,
    /// If it glides: what it has gained by rising, and its weight.
    lifted: f32,
    weight: f32,
    mass: f32,
    velocity: Vec3,
    jointed: bool,
    driven: bool,
    anchored: bool,
}

impl Account {
    /// Once the body's end is known. `stagger` is the energy that it only seems to have lost, for each kilogram.
    #[inline]
    pub fn of(body: &RigidBody, stagger: f32, island: u32) -> Self {
        let (mass, end, pull) = (1.0 / body.inverse_mass, &body.end, body.acceleration.linear);
        let motion = |rotation, it: &Velocity| {
            0.5 * (it.linear.length_squared() + body.mass.spin_energy(rotation, it.spin))
        };
        let (after, lifted) = (motion(end.rotation, &end.velocity), -pull.dot(end.shift));
        let (before, outer) = (motion(body.rotation, &body.velocity), body.mass.outer);
        let glides =
            end.turn.length_squared() * outer * outer <= GLIDING * GLIDING * end.shift.length_squared();
        Self {
            island,
            gain: mass * (after - before + lifted + stagger),
            first_motion: mass * before,
            motion: mass * after,
            lifted: if glides { mass * max(lifted, 0.0) } else { 0.0 },
            weight: mass * pull.abs().element_sum(),
            mass,
            velocity: end.velocity.linear,
            jointed: body.jointed,
            driven: body.acceleration.spin != Vec3::ZERO,
            anchored: body.moves != Vec3::ONE,
        }
    }

    /// One of nothing, for a character.
    pub fn none(island: u32) -> Self {
        Self { island, ..Self::default() }
    }

    /// Whether it must pay for a gain. Jointed bodies are slowed together, or they would come apart.
    #[inline]
    fn is_suspect(&self) -> bool {
        self.gain > 0.0 || self.jointed
    }
}

/// Sums over an island.
#[derive(Clone, Copy, Default)]
struct Ledger {
    /// An obstacle, a character, a motor, a spring or a torque may have given it energy.
    driven: bool,
    /// Something outside it pushes on it, so it has no momentum to keep.
    anchored: bool,
    constrained: bool,
    jointed: bool,
    /// How far its bodies have risen within [`SETTLED`] of what they rest on.
    recovered: f32,
    gain: f32,
    first_motion: f32,
    motion: f32,
    /// The motion of its suspects.
    suspect: f32,
    mass: f32,
    momentum: Vec3,
}

impl Ledger {
    /// What has been flung far down may seem to have lost energy by that.
    #[inline]
    fn has_run_away(&self) -> bool {
        let most = RUNAWAY.0 * self.first_motion + RUNAWAY.1 * self.mass;
        let can_slow = self.jointed && self.first_motion > RESTLESS * self.mass;
        can_slow && !self.driven && self.motion - self.first_motion > most && self.gain.abs() > most
    }
}

/// Buffers for one batch of islands, by seat.
#[derive(Default)]
pub(super) struct EnergyLimit {
    pub accounts: Vec<Account>,
    ledgers: Vec<Ledger>,
}

impl EnergyLimit {
    pub fn reset(&mut self, bodies: usize) {
        crate::kernels::dynamics::reserve(&mut self.accounts, 2, 256);
        crate::kernels::dynamics::reserve(&mut self.ledgers, 2, 256);
        self.accounts.resize(bodies, Account::default());
        self.ledgers.clear();
        self.ledgers.resize(bodies, Ledger::default());
    }

    /// Once the accounts are filled in.
    pub fn apply(&mut self, joints: &[Edge], contacts: &[Edge], task: &Task<'_, '_>) {
        self.read_constraints(joints, contacts, task);
        for it in &mut self.accounts {
            let ledger = &mut self.ledgers[it.island as usize];
            it.gain -= min(it.lifted, ledger.recovered * it.weight);
            (ledger.gain, ledger.motion) = (ledger.gain + it.gain, ledger.motion + it.motion);
            ledger.first_motion += it.first_motion;
            ledger.suspect += if it.is_suspect() { it.motion } else { 0.0 };
            (ledger.mass, ledger.momentum) = (ledger.mass + it.mass, ledger.momentum + it.velocity * it.mass);
            (ledger.driven, ledger.anchored) = (ledger.driven || it.driven, ledger.anchored || it.anchored);
        }
        let mut any_runaway = false;
        for (it, &index) in self.accounts.iter().zip(task.problem.islands.bodies(task.batch)) {
            let ledger = &self.ledgers[it.island as usize];
            if ledger.has_run_away() {
                any_runaway = true;
                task.problem.bodies.update(index, RigidBody::lose_tick);
                continue;
            }
            let has_gained = ledger.constrained && !ledger.driven && ledger.gain > ROUNDING * ledger.motion;
            // Where nothing holds the island, all its bodies pay alike, which keeps its momentum.
            if has_gained && it.mass > 0.0 && (!ledger.anchored || it.is_suspect()) {
                let mean = if ledger.anchored { Vec3::ZERO } else { ledger.momentum / ledger.mass };
                let whole = ledger.motion - 0.5 * ledger.mass * mean.length_squared();
                let spare = if ledger.anchored { ledger.suspect } else { whole };
                let share = if spare > ledger.gain { (1.0 - ledger.gain / spare).sqrt() } else { 0.0 };
                task.problem.bodies.update(index, |RigidBody { end, .. }| {
                    end.velocity = Velocity {
                        linear: mean + (it.velocity - mean) * share,
                        spin: end.velocity.spin * share,
                    };
                });
            }
        }
        if any_runaway {
            self.forget_runaways(joints, contacts, task);
        }
    }

    /// Clears what the solver came to for the constraints of the islands that ran away.
    #[cold]
    fn forget_runaways(&self, joints: &[Edge], contacts: &[Edge], task: &Task<'_, '_>) {
        let ran_away =
            |it: &&Edge| self.ledgers[self.accounts[it.a as usize - 1].island as usize].has_run_away();
        for edge in joints.iter().filter(ran_away) {
            task.problem.joints.update(edge.index, |joint| joint.memory = JointMemory::default());
        }
        for edge in contacts.iter().filter(ran_away) {
            let gap = task.problem.constraints.update(edge.index, |it| {
                (it.impulse, it.loss, it.end_gap, it.has_pushed) = (0.0, 0.0, it.gap, false);
                it.gap
            });
            task.problem.contacts.update(edge.index, |it| {
                it.points_mut().iter_mut().for_each(|point| point.separation = gap);
                (it.impulses, it.twist, it.slack) = (Default::default(), 0.0, 0.0);
                (it.friction, it.rolling, it.creep) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
            });
        }
    }

    fn read_constraints(&mut self, joints: &[Edge], contacts: &[Edge], task: &Task<'_, '_>) {
        for edge in contacts {
            let ContactConstraint { bodies, fixtures, has_pushed, gap, end_gap, loss, .. } =
                *task.problem.constraints.get(edge.index);
            let account = &mut self.accounts[edge.a as usize - 1];
            let ledger = &mut self.ledgers[account.island as usize];
            if bodies[1] as usize >= task.problem.rigid {
                let other = &task.problem.fixtures[fixtures[1] as usize];
                let is_character = other.kind == FixtureKind::Character;
                ledger.driven |= has_pushed && (is_character || other.is_moving());
                ledger.anchored |= has_pushed;
            }
            if has_pushed {
                ledger.constrained = true;
                ledger.recovered += max(min(end_gap, 0.0) - max(gap, -SETTLED), 0.0);
                account.gain += OWED * max(loss, 0.0);
            }
        }
        for edge in joints {
            let JointConstraint { bodies, velocity, freedom, .. } = task.problem.joints.get(edge.index);
            let ledger = &mut self.ledgers[self.accounts[edge.a as usize - 1].island as usize];
            ledger.driven |=
                *velocity != Velocity::default() || freedom.motor_force + freedom.frequency > 0.0;
            ledger.jointed = true;
            (ledger.anchored, ledger.constrained) = (ledger.anchored || bodies[1] == NO_BODY, true);
        }
    }
}
