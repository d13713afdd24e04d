//! A body as the solver steps it.

use glam::DMat3;
use wide::f32x4;

use super::Step;
use super::shared::Shared;
use crate::Velocity;
use crate::base::lanes::row;
use crate::kernels::dynamics::body::BodyEnd;
use crate::kernels::dynamics::joint::TOLERANCE;
use crate::kernels::dynamics::{NO_BODY, RigidBody, limited, turn_between, turned};
use crate::math::{Mat3, Quat, Vec3, exp, min};

/// The solver body of everything that stands still. It is first, and is never written.
pub(super) const FIXED: u32 = 0;

/// The numbers of a row, with −0 made 0: the sign of a zero depends on which constraints shared a batch.
#[inline(always)]
pub(super) fn tidy(row: f32x4) -> [f32; 4] {
    (row + f32x4::ZERO).to_array()
}

/// A linear and an angular part: a velocity, an acceleration or a displacement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Motion {
    pub linear: f32x4,
    pub spin: f32x4,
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

    #[inline]
    pub fn to_array(self) -> [f64; 6] {
        let ([x, y, z, _], [u, v, w, _]) = (tidy(self.linear), tidy(self.spin));
        [x, y, z, u, v, w].map(f64::from)
    }

    #[inline]
    pub fn from_array(numbers: [f64; 6]) -> Self {
        let [x, y, z, u, v, w] = numbers.map(|it| it as f32);
        Self::new(Vec3::new(x, y, z), Vec3::new(u, v, w))
    }

    /// `self + other * scale`.
    #[inline]
    pub fn plus(self, other: Self, scale: f32) -> Self {
        Self { linear: self.linear + other.linear * scale, spin: self.spin + other.spin * scale }
    }
}

/// How an impulse moves a body, along the world's axes. The default is not at all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Inertia {
    /// By axis; the fourth number is 1 for anything that can be pushed.
    pub inverse_mass: f32x4,
    pub diagonal: f32x4,
    /// yz, xz and xy.
    pub across: f32x4,
}

impl Inertia {
    #[inline]
    fn of(body: &RigidBody, rotation: Quat) -> Self {
        let inverse_mass = row(body.moves * body.inverse_mass, 1.0);
        if !body.mass.even && body.mass.is_diagonal() && body.turns == Vec3::ONE {
            let (turn, scale) = (Mat3::from_quat(rotation), body.inverse_mass / body.mass.inertia.diagonal());
            let (mut diagonal, mut across) = (f32x4::ZERO, f32x4::ZERO);
            for (Vec3 { x, y, z }, scale) in
                [(turn.x_axis, scale.x), (turn.y_axis, scale.y), (turn.z_axis, scale.z)]
            {
                diagonal += f32x4::from([x * x, y * y, z * z, 0.0]) * scale;
                across += f32x4::from([y * z, x * z, x * y, 0.0]) * scale;
            }
            return Self { inverse_mass, diagonal, across };
        }
        let Mat3 { x_axis: x, y_axis: y, z_axis: z } = body.inverse_inertia(rotation);
        Self {
            inverse_mass,
            diagonal: f32x4::from([x.x, y.y, z.z, 0.0]),
            across: f32x4::from([y.z, x.z, x.y, 0.0]),
        }
    }

    #[inline]
    fn angular(&self) -> Mat3 {
        let ([xx, yy, zz, _], [yz, xz, xy, _]) = (self.diagonal.to_array(), self.across.to_array());
        Mat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
    }

    /// The inverse mass and the inverse inertia.
    #[inline]
    pub fn matrices(&self) -> (DMat3, DMat3) {
        let linear = Vec3::from_slice(self.inverse_mass.as_array()).as_dvec3();
        (DMat3::from_diagonal(linear), self.angular().as_dmat3())
    }

    /// What an impulse at `arm` from the centre does to the velocity.
    #[inline]
    pub fn response(&self, impulse: Vec3, arm: Vec3) -> Motion {
        let spin = self.angular() * arm.cross(impulse);
        Motion { linear: self.inverse_mass * row(impulse, 0.0), spin: row(spin, 0.0) }
    }
}

/// What constraints read on every pass comes first, in one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct SolverBody {
    pub velocity: Motion,
    /// Since the start of the tick: how far it has travelled, and the sum of its turns. The travel's fourth number is
    /// what has been added to that for free flight, for each unit of acceleration.
    pub moved: Motion,
    /// The velocity of this substep before any constraint acted.
    unconstrained: Motion,
    acceleration: Vec3,
    twist: Vec3,
    /// The share of its velocity that it keeps over a substep.
    kept: f32,
    /// For one that has a joint, its rigid body, or [`NO_BODY`] for an obstacle.
    jointed: Option<std::num::NonZeroU32>,
    pub inertia: Inertia,
    /// How far it has turned since the start of the tick. Kept only for one that has a joint.
    pub turn: Quat,
}

/// Stands for an index in an `Option` that takes no more room.
fn some(index: u32) -> Option<std::num::NonZeroU32> {
    std::num::NonZeroU32::new(index.saturating_add(1))
}

impl RigidBody {
    /// How far it turns before its first impact. Its inertia is taken there, where its contacts were found.
    #[inline]
    fn lead(&self, dt: f32) -> Vec3 {
        let matters = self.first_impact < 1.0 && !self.mass.even && !self.jointed;
        if matters { self.velocity.spin * (dt * self.first_impact) } else { Vec3::ZERO }
    }
}

impl SolverBody {
    #[inline]
    pub fn new(body: &RigidBody, index: u32, step: &Step) -> Self {
        let velocity = Motion::new(body.velocity.linear, body.velocity.spin);
        Self {
            velocity,
            unconstrained: velocity,
            acceleration: body.acceleration.linear,
            twist: body.acceleration.spin,
            kept: if body.damping > 0.0 { exp(-body.damping * step.substep) } else { 1.0 },
            jointed: some(index).filter(|_| body.jointed),
            inertia: Inertia::of(body, turned(body.rotation, body.lead(step.dt))),
            ..Self::default()
        }
    }

    /// Something that nothing can push.
    #[inline]
    pub fn obstacle(velocity: Velocity, acceleration: Vec3, jointed: bool) -> Self {
        let (velocity, jointed) =
            (Motion::new(velocity.linear, velocity.spin), some(NO_BODY).filter(|_| jointed));
        Self { velocity, unconstrained: velocity, acceleration, kept: 1.0, jointed, ..Self::default() }
    }

    /// Applies forces, and again what the constraints did last: the warm start. In the `first` substep, they have only
    /// just done that.
    #[inline]
    pub fn accelerate(&mut self, substep: f32, first: bool) {
        let constraints = self.velocity.plus(self.unconstrained, -1.0);
        let from = if first { self.unconstrained } else { self.velocity };
        let acceleration = Motion::new(self.acceleration, self.twist);
        self.unconstrained = Motion::default().plus(from, self.kept).plus(acceleration, substep);
        self.velocity = self.unconstrained.plus(constraints, 1.0);
    }

    /// Moves it by a substep.
    #[inline(always)]
    pub fn travel(&mut self, substep: f32) {
        self.moved = self.moved.plus(self.velocity, substep);
        // In free flight it keeps to the true parabola, and so to its energy.
        if self.velocity == self.unconstrained && self.inertia.inverse_mass != f32x4::ZERO {
            self.moved.linear -= row(self.acceleration, 1.0) * (0.5 * substep * substep);
        }
    }

    /// If it has a joint, its rigid body, of which an obstacle has none.
    #[inline(always)]
    pub fn jointed<'a>(&self, bodies: &'a Shared<'_, RigidBody>) -> Option<Option<&'a RigidBody>> {
        self.jointed.map(|index| (index.get() != NO_BODY).then(|| bodies.get(index.get() - 1)))
    }

    /// Turns a jointed one by a substep, with its inertia, and gives it its gyroscopic torque.
    pub fn turn_alone(&mut self, body: Option<&RigidBody>, substep: f32) {
        let (before, spin) = (self.turn, limited(self.velocity.spin()));
        self.turn = turned(before, spin * substep);
        if let Some(body) = body.filter(|body| !body.mass.even) {
            let rotation = self.turn * body.rotation;
            self.inertia = Inertia::of(body, rotation);
            if body.turns == Vec3::ONE {
                let wobbled = body.mass.wobble(spin, before * body.rotation, rotation, substep);
                self.nudge(Motion::new(Vec3::ZERO, wobbled - spin));
            }
        }
    }

    /// Changes its velocity, unknown to the warm start.
    #[inline(always)]
    pub fn nudge(&mut self, change: Motion) {
        self.velocity = self.velocity.plus(change, 1.0);
        self.unconstrained = self.unconstrained.plus(change, 1.0);
    }

    /// The same, as if that happened `delay` seconds into the coming substep.
    #[inline]
    pub fn strike(&mut self, change: Motion, delay: f32) {
        self.nudge(change);
        // What it is jointed to hears of the blow only at the start of the substep.
        let most = if self.jointed.is_some() { 0.25 * TOLERANCE.0 / change.linear().length() } else { delay };
        self.moved = self.moved.plus(change, -min(most, delay));
    }

    /// Keeps an angular impulse that it has been given out of the warm start.
    #[inline]
    pub fn forget_torque(&mut self, impulse: Vec3) {
        self.unconstrained.spin += row(self.inertia.angular() * impulse, 0.0);
    }

    /// Under a constraint, a substep's velocity is half a substep ahead of its position. This is the energy, for each
    /// kilogram, that only seems to have been lost by that.
    #[inline]
    pub fn stagger(&self, body: &RigidBody, step: &Step) -> f32 {
        let (pull, flown) = (self.acceleration, self.moved.linear.as_array()[3]);
        pull.dot((body.end.velocity.linear - body.velocity.linear) * (0.5 * step.substep) + pull * flown)
    }

    /// Its velocity at the end. In free flight every substep rounds the same way, and over a long fall that would add up.
    #[inline]
    fn linear(&self, body: &RigidBody, dt: f32) -> Vec3 {
        /// The square of the share of a velocity that the substeps' rounding may come to.
        const ROUNDING: f32 = 1e-12;
        let (stepped, flown) = (self.velocity.linear(), body.velocity.linear + self.acceleration * dt);
        let is_free = self.kept == 1.0 && stepped.distance_squared(flown) < ROUNDING * flown.length_squared();
        if is_free { flown + Vec3::ZERO } else { stepped }
    }

    /// Tells its rigid body where this has brought it.
    #[inline]
    pub fn end(&self, body: &mut RigidBody, dt: f32) {
        let (shift, linear, mut spin) = (self.moved.linear(), self.linear(body, dt), self.velocity.spin());
        let rotation = if body.jointed {
            if self.turn == Quat::IDENTITY { body.rotation } else { (self.turn * body.rotation).normalize() }
        } else {
            let lead = body.lead(dt);
            let from = turned(body.rotation, lead);
            let to = turned(from, self.moved.spin() - lead);
            if !body.mass.even && spin != Vec3::ZERO && body.turns == Vec3::ONE {
                spin = body.mass.wobble(spin, from, to, dt);
            }
            to
        };
        if !((shift + spin + linear).length_squared().is_finite() && rotation.is_finite()) {
            // Only a scene at the far ends of several limits at once overflows. Its body loses the tick.
            body.end = BodyEnd { rotation: body.rotation, displaced: true, ..BodyEnd::default() };
            return;
        }
        let (velocity, turn) = (
            Velocity { linear: limited(linear), spin: limited(spin) },
            turn_between(body.rotation, rotation),
        );
        body.end = BodyEnd { shift, rotation, turn, velocity, ..BodyEnd::default() };
    }
}
