//! The contact solver: soft steps, in vector lanes.
//!
//! A tick is cut into substeps. Each adds gravity and the impulses of the substep before (the warm start),
//! pushes overlapping things apart like a heavily damped spring, moves the bodies, and then relaxes: it solves
//! again with no spring, which takes back the speed that the push gave, and applies friction. Bounces come last.
//!
//! Nothing about a contact but its separation changes within a tick. So the warm start of a body, the sum of
//! what all its contacts did to it in the last substep, is just its velocity now less what it was before them,
//! and only the first substep has to visit the contacts for it.
//!
//! Contacts are coloured so that no body is twice in a colour, and colours are solved in order. Within one,
//! order cannot matter, and so neither can the number of lanes or threads.

mod batch;
mod batches;
mod bench;
mod colour;
mod friction;
mod lever;
mod lots;
mod pressure;
mod strain;
#[cfg(test)]
mod tests;

use std::f32::consts::TAU;

use wide::f32x4;

use self::batches::Batches;
use self::colour::Colouring;
use self::lots::Lots;
use self::strain::Strain;
use super::contact::Contact;
use crate::Threads;
use crate::base::lanes::{self, Kernel, Lanes, row};
use crate::math::{Mat3, Vec3, max, min};

/// The frequency of the spring between two bodies, as a share of the substep rate. Lower: tall stacks sag.
/// Higher: they tremble.
const STIFFNESS: f32 = 0.1875;
/// The most that frequency may be, in hertz. Higher: rounding in positions shakes bodies at high tick rates.
const STIFFEST: f32 = 90.0;
/// The spring's damping ratio. Lower: overlap is undone with a pop. Higher: it lingers.
const DAMPING_RATIO: f32 = 10.0;
/// How fast friction undoes creep, against the spring's frequency. Lower: boxes slip on slopes before they
/// hold. Higher: stacks sway.
const GRIP: f32 = 0.9;

/// The slot of everything that stands still.
pub(crate) const FIXED: u32 = 0;

/// The numbers of a row, with −0 made 0: the sign of a zero depends on which contacts shared a batch.
#[inline(always)]
fn tidy(row: f32x4) -> [f32; 4] {
    (row + f32x4::ZERO).to_array()
}

/// A linear and an angular part: a velocity, an acceleration or a displacement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Motion {
    linear: f32x4,
    spin: f32x4,
}

impl Motion {
    #[inline]
    pub fn new(linear: Vec3, spin: Vec3) -> Self {
        Self { linear: row(linear, 0.0), spin: row(spin, 0.0) }
    }

    #[inline]
    pub fn linear(&self) -> Vec3 {
        Vec3::from_slice(&tidy(self.linear))
    }

    #[inline]
    pub fn spin(&self) -> Vec3 {
        Vec3::from_slice(&tidy(self.spin))
    }

    /// `self + other * scale`.
    #[inline]
    fn plus(self, other: Self, scale: f32) -> Self {
        Self { linear: self.linear + other.linear * scale, spin: self.spin + other.spin * scale }
    }
}

/// How an impulse moves a body, along the world's axes. The default is not at all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inertia {
    /// By axis; the fourth number is 1 for anything that can be pushed.
    inverse_mass: f32x4,
    diagonal: f32x4,
    across: f32x4,
}

impl Inertia {
    #[inline]
    pub fn new(inverse_mass: Vec3, inverse_inertia: Mat3) -> Self {
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = inverse_inertia;
        Self {
            inverse_mass: row(inverse_mass, 1.0),
            diagonal: f32x4::from([x.x, y.y, z.z, 0.0]),
            across: f32x4::from([y.z, x.z, x.y, 0.0]),
        }
    }

    /// One over the mass, or 0 if it cannot be pushed along any axis.
    #[inline]
    fn give(&self) -> f32 {
        let [x, y, z, _] = self.inverse_mass.to_array();
        max(x, max(y, z))
    }
}

/// What acts on a body apart from its contacts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drive {
    pub acceleration: Motion,
    /// The share of its velocity that it keeps over a substep.
    pub kept: f32,
}

impl Drive {
    pub const NONE: Self =
        Self { acceleration: Motion { linear: f32x4::ZERO, spin: f32x4::ZERO }, kept: 1.0 };
}

/// What the solver must know of a contact besides its points, for one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    /// The slots of the body and of the other.
    pub a: u32,
    pub b: u32,
    pub b_is_free: bool,
    pub points: u8,
    pub friction: f32,
    /// The torque that resists rolling, over the normal force: a length.
    pub rolling: f32,
    /// An impulse that moves the two less than this for each unit is against locked axes, and is not tried.
    pub least_response: f32,
    pub restitution: f32,
    /// The acceleration with which gravity closes the gap.
    pub fall: f32,
    /// The lever by which turning uses up [`Contact::slack`].
    pub reach: f32,
    /// The result: the normal impulse over the whole tick.
    pub impulse: f32,
}

/// A spring and damper, integrated implicitly over one substep.
struct Spring {
    /// The share of an overlap that it undoes in a second.
    recovery: f32,
    /// How much it yields to an impulse, as a share of what that does to a free point.
    give: f32,
}

impl Spring {
    fn new(hertz: f32, substep: f32) -> Self {
        let omega = TAU * hertz;
        let resistance = 2.0 * DAMPING_RATIO + substep * omega;
        Self { recovery: omega / resistance, give: 1.0 / (substep * omega * resistance) }
    }
}

/// The timing of a tick, and the springs that suit it.
pub(crate) struct Tuning {
    dt: f32,
    substeps: u32,
    /// Substeps a second.
    rate: f32,
    /// The share of its creep that friction undoes in a second.
    grip: f32,
    between_bodies: Spring,
    against_fixed: Spring,
}

impl Tuning {
    pub fn new(dt: f32, substeps: u32) -> Self {
        let rate = substeps as f32 / dt;
        let hertz = min(STIFFNESS * rate, STIFFEST);
        let spring = |hertz| Spring::new(hertz, 1.0 / rate);
        Self {
            dt,
            substeps,
            rate,
            grip: GRIP * hertz,
            between_bodies: spring(hertz),
            against_fixed: spring(2.0 * hertz),
        }
    }

    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// The length of a substep, in seconds.
    pub fn substep(&self) -> f32 {
        1.0 / self.rate
    }
}

/// The bodies of one tick, by slot.
#[derive(Default)]
struct Slots {
    first: Vec<Motion>,
    inertia: Vec<Inertia>,
    drives: Vec<Drive>,
    velocities: Vec<Motion>,
    /// The velocities of this substep before any contact acted.
    untouched: Vec<Motion>,
    moved: Vec<Motion>,
}

impl Slots {
    fn begin(&mut self) {
        self.velocities.clone_from(&self.first);
        self.untouched.clone_from(&self.first);
        self.moved.clear();
        self.moved.resize(self.first.len(), Motion::default());
    }

    /// Applies the drives, and again what the contacts did last.
    fn accelerate(&mut self, substep: f32, warm: bool) {
        for ((velocity, untouched), drive) in
            self.velocities.iter_mut().zip(&mut self.untouched).zip(&self.drives)
        {
            let contacts = velocity.plus(*untouched, -1.0);
            let from = if warm { *velocity } else { *untouched };
            *untouched = Motion::default().plus(from, drive.kept).plus(drive.acceleration, substep);
            *velocity = untouched.plus(contacts, 1.0);
        }
    }

    fn advance(&mut self, substep: f32) {
        for (moved, velocity) in self.moved.iter_mut().zip(&self.velocities) {
            *moved = moved.plus(*velocity, substep);
        }
    }
}

/// Everything that one solve reads and writes.
struct Problem<'a> {
    slots: &'a mut Slots,
    contacts: &'a mut [Contact],
    links: &'a mut [Link],
    colouring: &'a Colouring,
    tuning: &'a Tuning,
    threads: &'a Threads,
}

/// A solver of some width.
trait Solve: Send + Sync {
    fn solve(&mut self, problem: Problem<'_>);
}

/// Solves one tick at a time, and keeps only its buffers in between.
pub(crate) struct Solver {
    slots: Slots,
    colouring: Colouring,
    batches: Box<dyn Solve>,
    lots: Lots,
    strain: Strain,
}

/// Makes a solver of some width.
struct NewSolver;

impl Kernel for NewSolver {
    type Output = Solver;

    fn run<L: Lanes>(self) -> Solver {
        Solver {
            slots: Slots::default(),
            colouring: Colouring::default(),
            batches: Box::new(Batches::<L>::default()),
            lots: Lots::default(),
            strain: Strain::default(),
        }
    }
}

impl Default for Solver {
    fn default() -> Self {
        lanes::widest(NewSolver)
    }
}

impl Solver {
    /// Forgets every body but [`FIXED`].
    pub fn clear(&mut self) {
        self.slots.first.clear();
        self.slots.inertia.clear();
        self.slots.drives.clear();
        self.add(Motion::default(), Inertia::default(), Drive::NONE);
    }

    /// Adds a body, and returns its slot.
    #[inline]
    pub fn add(&mut self, velocity: Motion, inertia: Inertia, drive: Drive) -> u32 {
        self.slots.first.push(velocity);
        self.slots.inertia.push(inertia);
        self.slots.drives.push(drive);
        self.slots.first.len() as u32 - 1
    }

    /// Steps the bodies, and updates the contacts' separations and impulses. Each contact has the link of
    /// the same index.
    pub fn solve(
        &mut self,
        contacts: &mut [Contact],
        links: &mut [Link],
        tuning: &Tuning,
        threads: &Threads,
    ) {
        let strained = self.strain.solve(&self.slots, contacts, links, tuning);
        if self.lots.cut(links, self.slots.first.len(), threads) {
            self.lots.solve(&mut self.slots, contacts, links, tuning, threads);
        } else {
            self.solve_whole(contacts, links, tuning, threads);
        }
        if strained {
            self.strain.store(&mut self.slots, contacts, links);
        }
    }

    fn solve_whole(
        &mut self,
        contacts: &mut [Contact],
        links: &mut [Link],
        tuning: &Tuning,
        threads: &Threads,
    ) {
        self.colouring.paint(links, self.slots.first.len());
        self.batches.solve(Problem {
            slots: &mut self.slots,
            contacts,
            links,
            colouring: &self.colouring,
            tuning,
            threads,
        });
    }

    /// A body's velocity at the end of the tick.
    #[inline]
    pub fn velocity(&self, slot: u32) -> Motion {
        self.slots.velocities[slot as usize]
    }

    /// How far a body's centre moved, and the axis scaled by the angle through which it turned.
    #[inline]
    pub fn moved(&self, slot: u32) -> Motion {
        self.slots.moved[slot as usize]
    }
}
