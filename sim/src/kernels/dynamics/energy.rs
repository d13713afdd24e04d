//! Keeps an island that nothing drives from gaining energy.
//!
//! Exact constraints do no work. But the solver makes only a pass or two over them, starting from the last substep's
//! impulses, and after a hard landing those are too large: now and then some of the excess is left as a pop. So each
//! island's energy is added up, and any gain is taken out of its bodies' motion. What rolling has taken counts as a gain
//! if the energy has not fallen by it, so that nothing rolls for ever on the solver's errors.

use super::contact::{Contact, ContactConstraint};
use super::islands::Islands;
use super::joint::JointConstraint;
use super::{Fixture, FixtureKind, NO_BODY, RigidBody, reserve};
use crate::Velocity;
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

/// Sums over an island, in joules where they are energies.
#[derive(Clone, Copy, Default)]
struct Ledger {
    /// An obstacle, a character, a motor, a spring or a torque may have given it energy.
    driven: bool,
    /// Something outside it pushes on it, so it has no momentum to keep.
    anchored: bool,
    constrained: bool,
    /// How far its bodies have risen within [`SETTLED`] of what they rest on.
    recovered: f32,
    gain: f32,
    motion: f32,
    /// The motion of those of its bodies whose own energy has grown.
    suspect: f32,
    mass: f32,
    momentum: Vec3,
}

/// Buffers.
#[derive(Default)]
pub(crate) struct EnergyLimit {
    ledgers: Vec<Ledger>,
    /// By body: how much its own energy has grown.
    gains: Vec<f32>,
}

impl EnergyLimit {
    /// `bodies` are the rigid ones alone.
    pub fn apply(
        &mut self,
        bodies: &mut [RigidBody],
        fixtures: &[Fixture],
        (contacts, constraints): (&[Contact], &[ContactConstraint]),
        joints: &[JointConstraint],
        islands: &Islands,
    ) {
        reserve(&mut self.ledgers, 1, bodies.len());
        reserve(&mut self.gains, 1, bodies.len());
        self.gains.clear();
        self.gains.resize(bodies.len(), 0.0);
        self.ledgers.clear();
        self.ledgers.resize(islands.list().len(), Ledger::default());
        for (contact, constraint) in contacts.iter().zip(constraints).filter(|it| it.1.impulse > 0.0) {
            let ledger = &mut self.ledgers[islands.of(constraint.bodies[0]) as usize];
            if constraint.bodies[1] as usize >= bodies.len() {
                let other = &fixtures[constraint.fixtures[1] as usize];
                ledger.driven |= other.kind == FixtureKind::Character || other.is_moving();
                ledger.anchored = true;
            }
            ledger.constrained = true;
            if constraint.loss > 0.0 {
                self.gains[constraint.bodies[0] as usize] += OWED * constraint.loss;
            }
            if constraint.gap < 0.0 {
                ledger.recovered += max(min(contact.separation(), 0.0) - max(constraint.gap, -SETTLED), 0.0);
            }
        }
        for JointConstraint { bodies, velocity, freedom, .. } in joints {
            let ledger = &mut self.ledgers[islands.of(bodies[0]) as usize];
            ledger.driven |=
                *velocity != Velocity::default() || freedom.motor_force + freedom.frequency > 0.0;
            (ledger.anchored, ledger.constrained) = (ledger.anchored || bodies[1] == NO_BODY, true);
        }
        for (index, body) in (0..).zip(&*bodies) {
            let ledger = &mut self.ledgers[islands.of(index) as usize];
            if ledger.constrained && !ledger.driven {
                ledger.add(body, &mut self.gains[index as usize]);
            }
        }
        for (index, body) in (0..).zip(bodies) {
            let ledger = &self.ledgers[islands.of(index) as usize];
            // Where nothing holds the island, all its bodies pay alike, which keeps its momentum.
            let pays = !ledger.anchored || is_suspect(body, self.gains[index as usize]);
            if pays && !ledger.driven && ledger.gain > ROUNDING * ledger.motion {
                let mean = if ledger.anchored { Vec3::ZERO } else { ledger.momentum / ledger.mass };
                let spare = if ledger.anchored {
                    ledger.suspect
                } else {
                    ledger.motion - 0.5 * ledger.mass * mean.length_squared()
                };
                let share = if spare > ledger.gain { (1.0 - ledger.gain / spare).sqrt() } else { 0.0 };
                let Velocity { linear, spin } = body.end.velocity;
                body.end.velocity = Velocity { linear: mean + (linear - mean) * share, spin: spin * share };
            }
        }
    }
}

/// Whether a body must pay for a gain. Jointed ones are slowed together, or they would come apart.
#[inline]
fn is_suspect(body: &RigidBody, gain: f32) -> bool {
    gain > 0.0 || body.jointed
}

impl Ledger {
    /// Adds to a body's `gain`, and that to the island's.
    #[inline]
    fn add(&mut self, body: &RigidBody, gain: &mut f32) {
        let (mass, end, pull) = (1.0 / body.inverse_mass, &body.end, body.acceleration.linear);
        let motion = |rotation, it: &Velocity| {
            0.5 * (it.linear.length_squared() + body.mass.spin_energy(rotation, it.spin))
        };
        let (after, lifted) = (motion(end.rotation, &end.velocity), -pull.dot(end.shift));
        let glides = end.turn.length() * body.mass.outer <= GLIDING * end.shift.length();
        let free =
            if glides { min(max(lifted, 0.0), self.recovered * pull.abs().element_sum()) } else { 0.0 };
        *gain += mass * (after - motion(body.rotation, &body.velocity) + lifted - free + end.stagger);
        self.gain += *gain;
        self.suspect += if is_suspect(body, *gain) { mass * after } else { 0.0 };
        (self.motion, self.mass) = (self.motion + mass * after, self.mass + mass);
        self.momentum += end.velocity.linear * mass;
        self.driven |= body.acceleration.spin != Vec3::ZERO;
        self.anchored |= body.moves != Vec3::ONE;
    }
}
