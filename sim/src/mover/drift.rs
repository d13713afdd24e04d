//! Free flight under friction and gravity, four movers at a time.
//!
//! With friction k, dv/dt = g − k·v has the exact solution
//!
//! ```text
//! x' = x + v·A + g·B        A = (1 − e^(−k·dt)) / k
//! v' = v − v·k·A + g·A      B = (dt − A) / k
//! ```
//!
//! so the path is the same at any tick rate. Spin turns by spin·A. For the usual small k·dt and small turns
//! the exponential, sine and cosine are short series, which lanes can do; a lane past that range gets `libm`'s
//! answer instead. Lanes never mix, so a mover's bits don't depend on its neighbours in storage.

use std::array::from_fn;

use wide::f32x4;

use super::Mover;
use crate::math::{Quat, Vec3, exp_m1, sin_cos};
use crate::scene::Settings;
use crate::{Object, Transform, Velocity, limits};

const LANES: usize = 4;
/// The series are exact to a unit in the last place up to this k·dt, and up to this squared half-angle.
const SERIES_RANGE: f32 = 0.125;
/// Friction stops a mover under this many metres a second.
const REST_SPEED: f32 = 0.001;
/// Friction stops a spin under this many radians a second: 0.01°.
const REST_SPIN: f32 = 0.01 * std::f32::consts::PI / 180.0;

/// One table's movers.
pub(crate) struct Columns<'a> {
    pub objects: &'a [Object],
    pub movers: &'a [Mover],
    pub transforms: &'a mut [Transform],
    pub velocities: &'a mut [Velocity],
}

#[derive(Clone, Copy)]
pub(crate) struct Drift {
    dt: f32,
    gravity: Vec3,
}

type Vector = [f32x4; 3];

impl Drift {
    pub fn new(settings: &Settings) -> Self {
        Self { dt: settings.dt(), gravity: settings.gravity }
    }

    /// Moves one mover by one tick.
    pub fn advance(&self, transform: &mut Transform, velocity: &mut Velocity, mover: &Mover) {
        let (mut transforms, mut velocities) = ([*transform; LANES], [*velocity; LANES]);
        self.advance_lanes(&mut transforms, &mut velocities, &[*mover; LANES]);
        (*transform, *velocity) = (transforms[0], velocities[0]);
    }

    /// Moves the active ones by one tick.
    pub fn advance_all(&self, columns: Columns<'_>) {
        let Columns { objects, movers, transforms, velocities } = columns;
        for start in (0..objects.len()).step_by(LANES) {
            let whole =
                objects[start..].first_chunk::<LANES>().is_some_and(|it| it.iter().all(Object::is_active));
            let lanes = (
                transforms[start..].first_chunk_mut(),
                velocities[start..].first_chunk_mut(),
                movers[start..].first_chunk(),
            );
            if let (true, (Some(transforms), Some(velocities), Some(movers))) = (whole, lanes) {
                self.advance_lanes(transforms, velocities, movers);
                continue;
            }
            for at in (start..objects.len().min(start + LANES)).filter(|&at| objects[at].is_active()) {
                self.advance(&mut transforms[at], &mut velocities[at], &movers[at]);
            }
        }
    }

    #[inline(always)]
    fn advance_lanes(
        &self,
        transforms: &mut [Transform; LANES],
        velocities: &mut [Velocity; LANES],
        movers: &[Mover; LANES],
    ) {
        let friction = f32x4::from_array(movers.map(|mover| mover.friction));
        let falls = f32x4::from_array(movers.map(|mover| f32::from(mover.gravity)));
        let (a, b) = self.coefficients(friction);
        let (lost, slowed) = (friction * a, friction.simd_gt(f32x4::ZERO));

        let (position, linear) =
            (gather(|lane| transforms[lane].position), gather(|lane| velocities[lane].linear));
        let gravity = self.gravity.to_array().map(|axis| falls * axis);
        let position: Vector = from_fn(|axis| position[axis] + (linear[axis] * a + gravity[axis] * b));
        let linear: Vector = from_fn(|axis| capped(linear[axis] - linear[axis] * lost + gravity[axis] * a));
        let linear = stopped(linear, slowed & falls.simd_eq(f32x4::ZERO), REST_SPEED);

        let spin = gather(|lane| velocities[lane].spin);
        let rotation =
            f32x4::transpose(transforms.map(|transform| f32x4::from_array(transform.rotation.to_array())));
        let rotation = f32x4::transpose(turned(rotation, spin.map(|axis| axis * a * 0.5)));
        let spin = stopped(spin.map(|axis| axis - axis * lost), slowed, REST_SPIN);

        let (position, linear, spin) = (scatter(position), scatter(linear), scatter(spin));
        for lane in 0..LANES {
            transforms[lane].position = position[lane];
            transforms[lane].rotation = Quat::from_array(rotation[lane].to_array());
            velocities[lane] = Velocity { linear: linear[lane], spin: spin[lane] };
        }
    }

    /// A and B of the solution.
    #[inline(always)]
    fn coefficients(&self, friction: f32x4) -> (f32x4, f32x4) {
        let x = friction * self.dt;
        let tail = series(-x, [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
        let (mut a, mut b) = ((1.0 - x * tail) * self.dt, tail * (self.dt * self.dt));
        let beyond = x.simd_gt(f32x4::splat(SERIES_RANGE));
        if beyond.any() {
            let exact = f32x4::from_array(x.to_array().map(|x| -exp_m1(-x))) / friction;
            (a, b) = (beyond.select(exact, a), beyond.select((self.dt - exact) / friction, b));
        }
        (a, b)
    }
}

/// Turns quaternions by twice `half_turn`, an axis scaled by an angle. No turn leaves the bits alone.
#[inline(always)]
fn turned(rotation: [f32x4; 4], half_turn: Vector) -> [f32x4; 4] {
    let square = length_squared(half_turn);
    let mut sinc = series(-square, [1.0, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0]);
    let mut cos = series(-square, [1.0, 1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0]);
    let beyond = square.simd_gt(f32x4::splat(SERIES_RANGE));
    if beyond.any() {
        let angle = square.sqrt();
        let exact = angle.to_array().map(sin_cos);
        sinc = beyond.select(f32x4::from_array(exact.map(|it| it.0)) / angle, sinc);
        cos = beyond.select(f32x4::from_array(exact.map(|it| it.1)), cos);
    }
    let ([a, b, c], [x, y, z, w]) = (half_turn.map(|axis| axis * sinc), rotation);
    let product = [
        cos * x + a * w + b * z - c * y,
        cos * y - a * z + b * w + c * x,
        cos * z + a * y - b * x + c * w,
        cos * w - a * x - b * y - c * z,
    ];
    // One Newton step toward unit length is enough for what one product can lose.
    let scale = 1.5 - (length_squared([product[0], product[1], product[2]]) + product[3] * product[3]) * 0.5;
    let still = square.simd_eq(f32x4::ZERO);
    from_fn(|part| still.select(rotation[part], product[part] * scale))
}

/// Σ terms\[n\]·xⁿ.
#[inline(always)]
fn series<const N: usize>(x: f32x4, terms: [f32; N]) -> f32x4 {
    terms[..N - 1].iter().rfold(f32x4::splat(terms[N - 1]), |sum, &term| sum * x + term)
}

/// Zero in the lanes that `may` stop and are slower than `least`.
#[inline(always)]
fn stopped(vector: Vector, may: f32x4, least: f32) -> Vector {
    let stops = may & length_squared(vector).simd_lt(f32x4::splat(least * least));
    vector.map(|axis| !stops & axis)
}

/// Within the limit on speed, which an endless fall would pass.
#[inline(always)]
fn capped(speed: f32x4) -> f32x4 {
    let limit = f32x4::splat(limits::SPEED);
    speed.abs().simd_gt(limit).select(limit.copysign(speed), speed)
}

#[inline(always)]
fn length_squared([x, y, z]: Vector) -> f32x4 {
    x * x + y * y + z * z
}

#[inline(always)]
fn gather(vector: impl Fn(usize) -> Vec3) -> Vector {
    from_fn(|axis| f32x4::from_array(from_fn(|lane| vector(lane)[axis])))
}

#[inline(always)]
fn scatter(vector: Vector) -> [Vec3; LANES] {
    let [x, y, z] = vector.map(f32x4::to_array);
    from_fn(|lane| Vec3::new(x[lane], y[lane], z[lane]))
}
