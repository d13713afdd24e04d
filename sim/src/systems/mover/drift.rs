//! Free flight under friction and gravity, several movers at a time.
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

use wide::f32x4;

use super::Mover;
use crate::base::lanes::{self, Kernel, Lanes, Wide3, row};
use crate::math::{Quat, Vec3, exp_m1, sin_cos};
use crate::{Aabb, Content, Object, Transform, Velocity, limits};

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
    bounds: Aabb,
}

impl Drift {
    pub fn new(content: &Content) -> Self {
        Self { dt: content.settings().dt(), gravity: content.settings().gravity, bounds: content.bounds() }
    }

    /// Moves one mover by one tick, and says whether it ends outside the world's bounds.
    pub fn advance(&self, transform: &mut Transform, velocity: &mut Velocity, mover: &Mover) -> bool {
        let (mut transforms, mut velocities) = ([*transform; 4], [*velocity; 4]);
        let outside = self.advance_lanes::<f32x4>(&mut transforms, &mut velocities, &[*mover; 4]);
        (*transform, *velocity) = (transforms[0], velocities[0]);
        outside
    }

    /// [`advance`](Self::advance) for each that is active.
    pub fn advance_all(&self, columns: Columns<'_>) -> bool {
        lanes::widest((self, columns))
    }

    /// The slices have a mover for each lane.
    #[inline(always)]
    fn advance_lanes<L: Lanes>(
        &self,
        transforms: &mut [Transform],
        velocities: &mut [Velocity],
        movers: &[Mover],
    ) -> bool {
        let [friction, falls, ..] =
            L::gather(|lane| f32x4::from([movers[lane].friction, f32::from(movers[lane].gravity), 0.0, 0.0]));
        let (a, b) = self.coefficients(friction);
        let (lost, slowed) = (friction * a, friction.above(L::zero()));

        // Each row is filled out with its neighbour in memory, so that it is one load or one store.
        let position =
            Wide3::<L>::gather(|lane| row(transforms[lane].position, transforms[lane].rotation.x)).0;
        let rotation = L::gather(|lane| f32x4::from(transforms[lane].rotation.to_array()));
        let linear = Wide3::<L>::gather(|lane| row(velocities[lane].linear, velocities[lane].spin.x)).0;
        let [_, x, y, z] = L::gather(|lane| {
            let Velocity { linear, spin } = velocities[lane];
            f32x4::from([linear.z, spin.x, spin.y, spin.z])
        });
        let (spin, gravity) = (Wide3 { x, y, z }, Wide3::splat(self.gravity) * falls);

        let position = position + (linear * a + gravity * b);
        let linear = stopped(
            capped(linear - linear * lost + gravity * a),
            slowed & L::splat(0.5).above(falls),
            REST_SPEED,
        );
        let rotation = turned(rotation, spin * a * L::splat(0.5));
        let spin = stopped(spin - spin * lost, slowed, REST_SPIN);

        position.scatter(rotation[0], |lane, row| {
            let ([x, y, z, turn], transform) = (row.to_array(), &mut transforms[lane]);
            (transform.position, transform.rotation.x) = (Vec3::new(x, y, z), turn);
        });
        L::scatter(rotation, |lane, row| transforms[lane].rotation = Quat::from_array(row.to_array()));
        linear.scatter(spin.x, |lane, row| {
            let ([x, y, z, turn], velocity) = (row.to_array(), &mut velocities[lane]);
            (velocity.linear, velocity.spin.x) = (Vec3::new(x, y, z), turn);
        });
        spin.scatter(spin.z, |lane, row| velocities[lane].spin = Vec3::from_slice(row.as_array()));

        let (under, over) =
            (Wide3::splat(self.bounds.min) - position, position - Wide3::splat(self.bounds.max));
        under
            .x
            .larger(over.x)
            .larger(under.y.larger(over.y))
            .larger(under.z.larger(over.z))
            .above(L::zero())
            .any()
    }

    /// A and B of the solution.
    #[inline(always)]
    fn coefficients<L: Lanes>(&self, friction: L) -> (L, L) {
        let (dt, x) = (L::splat(self.dt), friction * L::splat(self.dt));
        let tail = series(-x, [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
        let (mut a, mut b) = ((L::splat(1.0) - x * tail) * dt, tail * (dt * dt));
        let beyond = x.above(L::splat(SERIES_RANGE));
        if beyond.any() {
            let exact = x.each(|x| -exp_m1(-x)) / friction;
            (a, b) = (beyond.choose(exact, a), beyond.choose((dt - exact) / friction, b));
        }
        (a, b)
    }
}

impl Kernel for (&Drift, Columns<'_>) {
    type Output = bool;

    fn run<L: Lanes>(self) -> bool {
        let (drift, Columns { objects, movers, transforms, velocities }) = self;
        let inputs = objects.chunks(L::WIDTH).zip(movers.chunks(L::WIDTH));
        let outputs = transforms.chunks_mut(L::WIDTH).zip(velocities.chunks_mut(L::WIDTH));
        L::enabled(
            #[inline(always)]
            || {
                let mut outside = false;
                for ((objects, movers), (transforms, velocities)) in inputs.zip(outputs) {
                    let lengths = [objects.len(), movers.len(), transforms.len(), velocities.len()];
                    if lengths.iter().all(|&length| length == L::WIDTH)
                        && objects.iter().all(Object::is_active)
                    {
                        outside |= drift.advance_lanes::<L>(transforms, velocities, movers);
                        continue;
                    }
                    for at in (0..objects.len()).filter(|&at| objects[at].is_active()) {
                        outside |= drift.advance(&mut transforms[at], &mut velocities[at], &movers[at]);
                    }
                }
                outside
            },
        )
    }
}

/// Turns quaternions by twice `half_turn`, an axis scaled by an angle. No turn leaves the bits alone.
#[inline(always)]
fn turned<L: Lanes>([x, y, z, w]: [L; 4], half_turn: Wide3<L>) -> [L; 4] {
    let square = half_turn.dot(half_turn);
    let mut sinc = series(-square, [1.0, 1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0]);
    let mut cos = series(-square, [1.0, 1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0]);
    let beyond = square.above(L::splat(SERIES_RANGE));
    if beyond.any() {
        let angle = square.root();
        sinc = beyond.choose(angle.each(|angle| sin_cos(angle).0) / angle, sinc);
        cos = beyond.choose(angle.each(|angle| sin_cos(angle).1), cos);
    }
    let Wide3 { x: a, y: b, z: c } = half_turn * sinc;
    let axis = Wide3 {
        x: cos * x + a * w + b * z - c * y,
        y: cos * y - a * z + b * w + c * x,
        z: cos * z + a * y - b * x + c * w,
    };
    let real = cos * w - a * x - b * y - c * z;
    // One Newton step toward unit length is enough for what one product can lose.
    let scale = L::splat(1.5) - (axis.dot(axis) + real * real) * L::splat(0.5);
    let (axis, turns) = (axis * scale, square.above(L::zero()));
    [turns.choose(axis.x, x), turns.choose(axis.y, y), turns.choose(axis.z, z), turns.choose(real * scale, w)]
}

/// Σ terms\[n\]·xⁿ.
#[inline(always)]
fn series<L: Lanes, const N: usize>(x: L, terms: [f32; N]) -> L {
    let mut sum = L::splat(terms[N - 1]);
    for &term in terms[..N - 1].iter().rev() {
        sum = sum * x + L::splat(term);
    }
    sum
}

/// Zero in the lanes that `may` stop and are slower than `least`.
#[inline(always)]
fn stopped<L: Lanes>(vector: Wide3<L>, may: L, least: f32) -> Wide3<L> {
    let (stops, zero) = (may & L::splat(least * least).above(vector.dot(vector)), L::zero());
    Wide3 {
        x: stops.choose(zero, vector.x),
        y: stops.choose(zero, vector.y),
        z: stops.choose(zero, vector.z),
    }
}

/// Within the limit on speed, which an endless fall would pass.
#[inline(always)]
fn capped<L: Lanes>(Wide3 { x, y, z }: Wide3<L>) -> Wide3<L> {
    let (low, high) = (L::splat(-limits::SPEED), L::splat(limits::SPEED));
    Wide3 { x: x.smaller(high).larger(low), y: y.smaller(high).larger(low), z: z.smaller(high).larger(low) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn the_widest_lanes_give_the_bits_of_one_mover_at_a_time() {
        let rng = &mut Rng::new(2);
        let drift =
            Drift { dt: 0.1, gravity: Vec3::NEG_Y, bounds: Aabb::around(Vec3::ZERO, Vec3::splat(2.0)) };
        let object = Object {
            enabled: true,
            ..Content::bake(Default::default())
                .unwrap()
                .blueprint(crate::scene::components::Origin::BLANK)
                .object
        };
        let mut left = [0; 2];
        for _ in 0..200 {
            let size = |rng: &mut Rng| [0.0, 1e-4, 0.5, 12.0][rng.below(4) as usize];
            let movers = [(); 19].map(|()| Mover { friction: size(rng), gravity: rng.chance(0.5) });
            let mut transforms = movers.map(|_| {
                Transform::at(rng.direction() * 1.5).rotation(Quat::from_scaled_axis(rng.direction()))
            });
            let mut velocities = movers
                .map(|_| Velocity { linear: rng.direction() * size(rng), spin: rng.direction() * size(rng) });
            let (mut poses, mut speeds) = (transforms, velocities);
            (0..19).for_each(|at| _ = drift.advance(&mut poses[at], &mut speeds[at], &movers[at]));
            let outside = drift.advance_all(Columns {
                objects: &[object; 19],
                movers: &movers,
                transforms: &mut transforms,
                velocities: &mut velocities,
            });
            assert_eq!(format!("{transforms:?} {velocities:?}"), format!("{poses:?} {speeds:?}"));
            assert_eq!(outside, poses.iter().any(|pose| !drift.bounds.contains(pose.position)));
            left[usize::from(outside)] += 1;
        }
        assert!(left.iter().all(|&count| count > 10), "{left:?}");
    }
}
