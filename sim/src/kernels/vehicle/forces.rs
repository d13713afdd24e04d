//! What a vehicle's wheels bear over one tick.
//!
//! Each wheel that touches is a [`Tyre`], whose rows are soft constraints on the
//! body's velocity at the end of the tick, solved together by a few warm-started sweeps of Gauss-Seidel. Being implicit,
//! they are stable at any stiffness and tick rate.

use std::f32::consts::TAU;

use smallvec::SmallVec;

use super::tyre::{Load, Tyre};
use super::{Controls, Handling, Touch, Wheel};
use crate::math::{Mat3, Vec2, Vec3, max, min, vec2};
use crate::{Transform, Velocity, limits};

/// Fewer: one wheel is favoured after a bump, and the vehicle pulls to one side.
const SWEEPS: usize = 3;
/// How an idle engine slows the vehicle, in metres a second squared.
const ENGINE_BRAKING: f32 = 0.6;
/// The share of its spin that a free wheel loses in a second.
const BEARING_DRAG: f32 = 0.3;

/// A vehicle's body at the start of a tick.
pub(crate) struct Chassis {
    pub transform: Transform,
    pub center: Vec3,
    pub mass: f32,
    /// By world axis.
    pub inverse_mass: Vec3,
    pub inverse_inertia: Mat3,
    /// What it would end the tick with, but for its wheels.
    pub velocity: Velocity,
    /// The strength of the gravity that it feels.
    pub gravity: f32,
    pub rolling_resistance: f32,
}

/// What is asked of the wheels.
pub(crate) struct Effort<'a> {
    pub handling: &'a Handling,
    pub controls: Controls,
    /// Forward, over the ground.
    pub speed: f32,
    pub dt: f32,
}

/// The share of the weight that each wheel bears at rest: the most even loads that balance about the centre of mass.
#[inline]
fn shares(wheels: &[Wheel], chassis: &Chassis) -> SmallVec<[f32; 8]> {
    let Transform { position, rotation, scale } = chassis.transform;
    let flat = |point: Vec3| vec2(point.x, point.z);
    let even = 1.0 / wheels.len() as f32;
    let middle = wheels.iter().map(|wheel| flat(wheel.position * scale)).sum::<Vec2>() * even;
    let arms = wheels.iter().map(|wheel| flat(wheel.position * scale) - middle);
    let (squares, product) = arms
        .clone()
        .fold((Vec2::ZERO, 0.0), |(squares, product), arm| (squares + arm * arm, product + arm.x * arm.y));
    // Wheels that stand in one line cannot balance across it.
    let squares = squares + (1e-5 * squares.element_sum() + 1e-12);
    let off = flat(rotation.conjugate() * (chassis.center - position)) - middle;
    let slope = vec2(squares.y * off.x - product * off.y, squares.x * off.y - product * off.x)
        / (squares.x * squares.y - product * product);
    let mut shares: SmallVec<[f32; 8]> =
        arms.map(|arm| min(max(even + arm.dot(slope), 0.1 * even), 1.0)).collect();
    let sum: f32 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= sum);
    shares
}

/// Finds each wheel's force and spin for one tick, and calls `push` with each wheel that touches.
/// If the vehicle is `asleep`, those are as they were, and nothing changes.
pub(crate) fn solve(
    chassis: &Chassis,
    wheels: &mut [Wheel],
    effort: &Effort<'_>,
    asleep: bool,
    mut push: impl FnMut(&Touch, Load),
) {
    let (axes, dt) = (Mat3::from_quat(chassis.transform.rotation), effort.dt);
    let Controls { throttle, brake, .. } = effort.controls.pedals(effort.speed);
    // The engine's pull is shared as the weight is, so that a lopsided load does not steer.
    let shares = shares(wheels, chassis);
    let driven: f32 = wheels.iter().zip(&shares).filter(|it| it.0.drive).map(|it| it.1).sum();
    let (pull, idle) =
        (effort.handling.pull(throttle, effort.speed), if throttle == 0.0 { ENGINE_BRAKING } else { 0.0 });
    let (mut body, mut tyres) = (chassis.velocity, SmallVec::<[Tyre; 6]>::new());
    for (at, share) in shares.iter().enumerate() {
        let Some(mut tyre) = Tyre::new(chassis, &axes, effort, wheels, at, share * chassis.mass) else {
            continue;
        };
        let engine = if wheels[at].drive { tyre.mass * dt / driven } else { 0.0 };
        (tyre.drive, tyre.brake) =
            (engine * pull, engine * idle + tyre.mass * dt * brake * effort.handling.braking);
        tyre.warm_start(&mut body);
        tyres.push(tyre);
    }
    for _ in 0..if asleep { 0 } else { SWEEPS } {
        tyres.iter_mut().for_each(|tyre| tyre.sweep(&mut body, chassis.rolling_resistance));
    }
    // Only a vehicle at the far ends of several limits at once overflows. Its wheels lose the tick.
    let total: f32 = tyres.iter().map(|tyre| tyre.magnitude(dt)).sum();
    if !(total + (body.linear + body.spin).length_squared()).is_finite() {
        wheels.iter_mut().for_each(|wheel| wheel.touch = None);
        return;
    }
    let scale = chassis.transform.scale;
    for tyre in &tyres {
        let wheel = &mut wheels[tyre.wheel];
        let radius = wheel.scaled_radius(scale);
        let Some(touch) = &mut wheel.touch else { continue };
        if !asleep {
            wheel.spin = tyre.store(touch, &body, effort) / radius;
        }
        let foreseen = body.linear + body.spin.cross(touch.point - chassis.center) - touch.velocity;
        push(touch, tyre.load(if asleep { Vec3::ZERO } else { foreseen }, chassis.rolling_resistance, dt));
    }
    for wheel in wheels.iter_mut().filter(|_| !asleep) {
        if wheel.touch.is_none() {
            let racing = throttle * effort.handling.speed_limit(throttle) / wheel.scaled_radius(scale);
            wheel.spin = match () {
                () if brake > 0.0 => 0.0,
                () if wheel.drive && throttle != 0.0 => wheel.spin + (racing - wheel.spin) * min(dt, 1.0),
                () => wheel.spin * max(1.0 - BEARING_DRAG * dt, 0.0),
            };
        }
        wheel.spin = min(max(wheel.spin, -limits::SPEED), limits::SPEED);
        let angle = wheel.angle + wheel.spin * dt;
        wheel.angle = angle - TAU * f32::from((angle / TAU) as i16);
    }
}
