//! Constant velocity and spin, in closed form from the last time that a game changed them.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec3};
use crate::scene::check::{self, Checked};
use crate::scene::clock::{self, Clock};
use crate::{Transform, Velocity, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Drift {
    /// Per second of the object's own clock.
    rates: Velocity,
    /// What was last written to its `Velocity`. Anything else there is a game's wish.
    reported: Velocity,
    /// The beat at which it had the pose below.
    since: i64,
    position: Vec3,
    rotation: Quat,
}

impl Drift {
    pub(super) fn check(&self) -> Checked {
        clock::check_beats("since", self.since)?;
        check::velocity(&self.rates)?;
        check::rotation("rotation", self.rotation)
    }

    /// Carries on from the object's pose and velocity at `time`, if a game has changed either.
    pub(super) fn catch_up(&mut self, clock: Clock, time: i64, pose: &Transform, velocity: &Velocity) {
        let steered = *velocity != self.reported;
        if steered || self.pose(clock, time) != (pose.position, pose.rotation) {
            (self.since, self.position, self.rotation) = (time, pose.position, pose.rotation);
        }
        if steered {
            self.rates = *velocity;
        }
    }

    pub(super) fn pose(&self, clock: Clock, time: i64) -> (Vec3, Quat) {
        let seconds = clock.seconds(time - self.since);
        let position = (self.position.as_dvec3() + self.rates.linear.as_dvec3() * seconds).as_vec3();
        let Some(axis) = self.rates.spin.try_normalize() else { return (position, self.rotation) };
        let turns = self.rates.spin.as_dvec3().length() * seconds / TAU;
        let angle = (turns - turns.round()) * TAU;
        (position, (Quat::from_axis_angle(axis, angle as f32) * self.rotation).normalize())
    }

    /// Its velocity when its clock runs at `rate`.
    pub(super) fn report(&mut self, rate: f32) -> Velocity {
        let limit = Vec3::splat(limits::SPEED);
        let scaled = |vector: Vec3| (vector * rate).clamp(-limit, limit);
        self.reported = Velocity { linear: scaled(self.rates.linear), spin: scaled(self.rates.spin) };
        self.reported
    }
}
