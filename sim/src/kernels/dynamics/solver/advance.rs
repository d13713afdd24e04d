//! Moves the bodies by one substep.
//!
//! A joint's anchors and axes turn with its bodies, so a jointed body's rotation, inertia and gyroscopic torque are brought
//! up to date in every substep. Most are primitives that turn gently, and those are done in lanes.

use wide::f32x4;

use super::body::{Motion, SolverBody};
use super::joint_rows::WideQuat;
use super::shared::Shared;
use crate::base::lanes::{Lanes, MAX_WIDTH, Wide3, row};
use crate::kernels::dynamics::RigidBody;
use crate::math::{Quat, Vec3};

/// The widest turn in a substep that the lanes take, in radians. Larger: their series and steps are no longer exact.
const GENTLE: f32 = 0.12;
/// A turn in a substep that leaves the inertia as it is, and has no gyroscopic torque to speak of. Larger: a slow tumble is seen to go straight.
const SLIGHT: f32 = 1e-4;

/// The bodies of a chunk that turn in lanes.
struct Turning {
    /// A bit for each of them, and for those whose inertia differs by axis.
    lanes: u8,
    uneven: u8,
    spins: [f32x4; MAX_WIDTH],
    turns: [Quat; MAX_WIDTH],
    /// At the start of the tick.
    rotations: [Quat; MAX_WIDTH],
    /// The principal inertia for each kilogram, and the inverse mass.
    masses: [f32x4; MAX_WIDTH],
}

#[inline(never)]
pub(super) fn advance<L: Lanes>(bodies: &mut [SolverBody], rigid: &Shared<'_, RigidBody>, substep: f32) {
    L::enabled(
        #[inline(always)]
        || {
            let mut it = Turning {
                lanes: 0,
                uneven: 0,
                spins: [f32x4::ZERO; MAX_WIDTH],
                turns: [Quat::IDENTITY; MAX_WIDTH],
                rotations: [Quat::IDENTITY; MAX_WIDTH],
                masses: [row(Vec3::ONE, 1.0); MAX_WIDTH],
            };
            for chunk in bodies.chunks_mut(L::WIDTH) {
                (it.lanes, it.uneven) = (0, 0);
                for (lane, body) in chunk.iter_mut().enumerate() {
                    body.travel(substep);
                    match body.jointed(rigid) {
                        Some(Some(own)) if it.takes(lane, body, own, substep) => {}
                        Some(own) => body.turn_alone(own, substep),
                        None => {}
                    }
                }
                if it.lanes != 0 {
                    it.turn::<L>(chunk, substep);
                }
            }
        },
    );
}

impl Turning {
    #[inline(always)]
    fn takes(&mut self, lane: usize, body: &SolverBody, own: &RigidBody, substep: f32) -> bool {
        let (mass, spin) = (&own.mass, body.velocity.spin());
        let is_simple = mass.even || mass.is_diagonal() && own.turns == Vec3::ONE;
        let turn = (spin * substep).length_squared();
        let fits = is_simple && turn < GENTLE * GENTLE;
        if fits {
            (self.spins[lane], self.turns[lane]) = (row(spin, 0.0), body.turn);
            (self.rotations[lane], self.masses[lane]) =
                (own.rotation, row(mass.inertia.diagonal(), own.inverse_mass));
            self.lanes |= 1 << lane;
            self.uneven |= u8::from(!mass.even && turn > SLIGHT * SLIGHT) << lane;
        }
        fits
    }

    /// What [`SolverBody::turn_alone`] does.
    #[inline(always)]
    fn turn<L: Lanes>(&self, chunk: &mut [SolverBody], substep: f32) {
        let spin = Wide3::<L>::gather(|lane| self.spins[lane]).0;
        let turn = WideQuat::gather(|lane| self.turns[lane]).turned(spin * L::splat(substep));
        let mut rows = [[f32x4::ZERO; 4]; MAX_WIDTH];
        turn.axis.scatter(turn.w, |lane, row| rows[lane][0] = row);
        if self.uneven != 0 {
            let [x, y, z] = turn.times(WideQuat::gather(|lane| self.rotations[lane])).axes();
            let (inertia, inverse_mass) = Wide3::<L>::gather(|lane| self.masses[lane]);
            let one = L::splat(1.0);
            let inverse = Wide3 { x: one / inertia.x, y: one / inertia.y, z: one / inertia.z };
            let scale = inverse * inverse_mass;
            let diagonal = x.times(x) * scale.x + y.times(y) * scale.y + z.times(z) * scale.z;
            let across = products(x) * scale.x + products(y) * scale.y + products(z) * scale.z;
            let start = Wide3 { x: x.dot(spin), y: y.dot(spin), z: z.dot(spin) };
            let change = wobble(start, inertia, inverse * L::splat(0.5 * substep)) - start;
            diagonal.scatter(L::zero(), |lane, row| rows[lane][1] = row);
            across.scatter(L::zero(), |lane, row| rows[lane][2] = row);
            (x * change.x + y * change.y + z * change.z).scatter(L::zero(), |lane, row| rows[lane][3] = row);
        }
        for (lane, (body, [turn, diagonal, across, spin])) in chunk.iter_mut().zip(rows).enumerate() {
            if self.lanes >> lane & 1 == 1 {
                body.turn = Quat::from_array(turn.to_array());
            }
            if self.uneven >> lane & 1 == 1 {
                (body.inertia.diagonal, body.inertia.across) = (diagonal, across);
                body.nudge(Motion { linear: f32x4::ZERO, spin });
            }
        }
    }
}

/// yz, xz and xy.
#[inline(always)]
fn products<L: Lanes>(Wide3 { x, y, z }: Wide3<L>) -> Wide3<L> {
    Wide3 { x: y * z, y: x * z, z: x * y }
}

/// A spin along the principal axes after a substep, as in [`MassProperties::wobble`](crate::geometry::MassProperties::wobble).
/// `half` is half the substep over the inertia.
#[inline(always)]
fn wobble<L: Lanes>(start: Wide3<L>, inertia: Wide3<L>, half: Wide3<L>) -> Wide3<L> {
    let mut middle = start;
    for _ in 0..3 {
        middle = start - middle.cross(inertia.times(middle)).times(half);
    }
    let end = middle + middle - start;
    let (allowed, found) = (start.dot(inertia.times(start)), end.dot(inertia.times(end)));
    end * found.above(allowed).choose((allowed / found).root(), L::splat(1.0))
}
