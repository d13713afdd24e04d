//! A keyframed path: a pose as a function of time.
//!
//! Position, rotation and scale each follow the keys that set them, and hold their first and last keys
//! outside those. A spline is a cubic Hermite curve whose tangent at a key is that of the parabola through
//! the key and its neighbours, so unevenly timed keys don't make it lurch. The tangent is zero beside a
//! repeated value, so that a lift waits where it was told to, and at the ends of a ping-pong, so that it
//! turns round gently. A loop that ends where it starts is smooth across the join.

use crate::Transform;
use crate::math::{Quat, Vec3, Vec4};
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::clock::{self, Clock};
use crate::scene::{KinematicDef, PathInterpolation, PathKey, Repeat};

/// Ends nearer than this are the same place. Smaller: a full turn, rounded, makes a loop jump.
const SAME: f32 = 1e-5;

#[derive(Clone, Copy, Debug)]
struct Key {
    beat: i64,
    value: Vec4,
    /// Change per beat.
    tangent: Vec4,
}

/// The keys of one property, in order of time.
#[derive(Debug)]
struct Channel(Vec<Key>);

#[derive(Debug)]
pub(crate) struct Path {
    position: Channel,
    rotation: Channel,
    scale: Channel,
    spline: bool,
    repeat: Repeat,
    /// Beats until the last key.
    length: i64,
    /// Whether it ends as it starts.
    closed: bool,
}

impl Channel {
    /// The keys around `beat`, and how far it is from one to the other.
    fn span(&self, beat: i64) -> Option<(Key, Key, f32)> {
        let next = self.0.partition_point(|key| key.beat <= beat);
        let from = *self.0.get(next.saturating_sub(1))?;
        Some(match self.0.get(next).filter(|_| next > 0) {
            Some(&to) => (from, to, ((beat - from.beat) as f64 / (to.beat - from.beat) as f64) as f32),
            None => (from, from, 0.0),
        })
    }

    /// Whether it ends as it starts, once its last value is multiplied by `sign`.
    fn closes(&self, sign: f32) -> bool {
        let ends = self.0.first().zip(self.0.last());
        ends.is_none_or(|(first, last)| first.value.abs_diff_eq(last.value * sign, SAME))
    }

    /// `join` is the sign that carries a tangent across the join of a loop, if there is one to cross.
    fn fit_tangents(&mut self, repeat: Repeat, join: Option<f32>) {
        let legs: Vec<(Vec4, f32)> = (self.0.windows(2))
            .map(|pair| (pair[1].value - pair[0].value, (pair[1].beat - pair[0].beat) as f32))
            .map(|(change, beats)| (change / beats, beats))
            .collect();
        let (Some(&first), Some(&last)) = (legs.first(), legs.last()) else { return };
        let beyond = |own: (Vec4, f32), other: (Vec4, f32)| match (repeat, join) {
            (Repeat::PingPong, _) => (Vec4::ZERO, own.1),
            (_, Some(sign)) => (other.0 * sign, other.1),
            _ => own,
        };
        for (index, key) in self.0.iter_mut().enumerate() {
            let before = index.checked_sub(1).map_or(beyond(first, last), |index| legs[index]);
            let after = legs.get(index).copied().unwrap_or(beyond(last, first));
            if before.0 != Vec4::ZERO && after.0 != Vec4::ZERO {
                key.tangent = (before.0 * after.1 + after.0 * before.1) / (before.1 + after.1);
            }
        }
    }
}

/// Collects the keys that set one property.
fn channel(
    keys: &[PathKey],
    clock: Clock,
    what: &str,
    value: impl Fn(&PathKey) -> Option<Vec4>,
) -> Checked<Channel> {
    let mut list: Vec<Key> = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        let Some(value) = value(key) else { continue };
        let beat = clock.beats(key.time);
        if list.last().is_some_and(|last| last.beat >= beat) {
            let message = format!("{} s is not after the last key that sets the {what}", key.time);
            return Err(Invalid::new(format!("keys.{index}.time"), message));
        }
        list.push(Key { beat, value, tangent: Vec4::ZERO });
    }
    Ok(Channel(list))
}

/// Refuses keys that no path can follow.
fn check_keys(keys: &[PathKey]) -> Checked {
    let first_scale = keys.iter().find_map(|key| key.scale);
    for (index, key) in keys.iter().enumerate() {
        let here = |invalid: Invalid| invalid.under(&format!("keys.{index}"));
        let fault = |field: &str, message: String| here(Invalid::new(field, message));
        let (position, scale) = (key.position.unwrap_or_default(), key.scale.unwrap_or(Vec3::ONE));
        check::transform(&Transform { position, rotation: key.rotation.unwrap_or_default(), scale })
            .map_err(here)?;
        clock::check_seconds(key.time).map_err(|message| fault("time", message))?;
        if index > 0 && key.time < keys[index - 1].time {
            return Err(fault("time", format!("{} s is before the key above: keep them in order", key.time)));
        }
        if key.scale.zip(first_scale).is_some_and(|(scale, first)| scale.signum() != first.signum()) {
            return Err(fault("scale", "it changes sign, and would pass through 0 on the way".to_owned()));
        }
    }
    Ok(())
}

impl Path {
    pub(crate) fn new(def: &KinematicDef, clock: Clock) -> Checked<Self> {
        let keys = &def.keys[..];
        check_keys(keys)?;
        let mut position = channel(keys, clock, "position", |key| Some(key.position?.extend(0.0)))?;
        let mut rotation = channel(keys, clock, "rotation", |key| Some(key.rotation?.normalize().into()))?;
        let mut scale = channel(keys, clock, "scale", |key| Some(key.scale?.extend(0.0)))?;
        // q and −q are one rotation: taking the nearer makes each leg go by the shortest arc.
        for index in 1..rotation.0.len() {
            if rotation.0[index - 1].value.dot(rotation.0[index].value) < 0.0 {
                rotation.0[index].value *= -1.0;
            }
        }
        let turn = if rotation.closes(-1.0) { -1.0 } else { 1.0 };
        let length = keys.last().map_or(0, |key| clock.beats(key.time));
        let mut closed = true;
        for (channel, sign) in [(&mut position, 1.0), (&mut rotation, turn), (&mut scale, 1.0)] {
            let whole =
                channel.0.first().zip(channel.0.last()).map(|(a, b)| (a.beat, b.beat)) == Some((0, length));
            let closes = channel.closes(sign);
            channel.fit_tangents(def.repeat, (closes && whole && def.repeat == Repeat::Loop).then_some(sign));
            closed &= closes;
        }
        let spline = def.interpolation == PathInterpolation::Spline;
        Ok(Self { position, rotation, scale, spline, repeat: def.repeat, length, closed })
    }

    /// Beats until the last key.
    pub(crate) fn length(&self) -> i64 {
        self.length
    }

    /// `time`, brought within one round: there and back, for a ping-pong.
    pub(crate) fn wrap(&self, time: i64) -> i64 {
        match self.repeat {
            Repeat::Loop => time.rem_euclid(self.length.max(1)),
            Repeat::Once => time.clamp(0, self.length),
            Repeat::PingPong => time.rem_euclid((2 * self.length).max(1)),
        }
    }

    /// Whether reaching `time`, before it is wrapped, took a jump from one end to the other.
    pub(crate) fn jumps(&self, time: i64) -> bool {
        self.repeat == Repeat::Loop && !self.closed && self.wrap(time) != time
    }

    /// `rest` with what the keys set at `time`, which is within one round.
    pub(crate) fn pose(&self, time: i64, rest: &Transform) -> Transform {
        let beat = if time > self.length { 2 * self.length - time } else { time };
        let position = self.position.span(beat).map(|span| self.between(span).truncate());
        let rotation = self.rotation.span(beat).map(|span @ (from, to, amount)| {
            let (from, to) = (Quat::from_vec4(from.value), Quat::from_vec4(to.value));
            let curved = self.spline.then(|| self.between(span).try_normalize()).flatten();
            curved.map_or_else(|| from.slerp(to, amount).normalize(), Quat::from_vec4)
        });
        // A spline that overshot could take a scale through 0.
        let scale = self.scale.span(beat).map(|span @ (from, to, _)| {
            self.between(span).clamp(from.value.min(to.value), from.value.max(to.value)).truncate()
        });
        Transform {
            position: position.unwrap_or(rest.position),
            rotation: rotation.unwrap_or(rest.rotation),
            scale: scale.unwrap_or(rest.scale),
        }
    }

    fn between(&self, (from, to, t): (Key, Key, f32)) -> Vec4 {
        let change = to.value - from.value;
        if !self.spline {
            return from.value + change * t;
        }
        let (back, beats) = (1.0 - t, (to.beat - from.beat) as f32);
        let bend = (from.tangent * back - to.tangent * t) * (beats * t * back);
        from.value + change * (t * t * (3.0 - 2.0 * t)) + bend
    }
}
