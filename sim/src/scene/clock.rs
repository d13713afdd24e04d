//! Playback time as a whole number.
//!
//! A clip or a path keeps its own place in beats, a small fraction of a tick, and moves it by a whole
//! number of them each step. So the beats of one step start exactly where those of the last one stopped:
//! a marker is passed once and only once, a loop never drifts, and the age of the sim has no bearing.

use crate::scene::check::{Checked, Invalid};

/// Beats in a tick. It divides by 9 and by 10,000, so that speeds such as 0.1 and 1/3 are exact. Much
/// larger, and the rounding of such a speed to an `f32` would show as a beat.
pub(crate) const TICK: i64 = 720_000;

/// The fastest playback, either way. It bounds the markers that one step can pass.
pub(crate) const MAX_SPEED: f32 = 1000.0;

/// The longest time, in beats: three years at the highest tick rate. Sums of a few can't overflow.
pub(crate) const LONGEST: i64 = 1 << 56;

/// Times that are within rounding of a multiple of this are taken to be it: 0.7 s is 42 ticks at 60 Hz,
/// though no `f32` says so.
const GRID: i64 = TICK / 120;

/// Converts between seconds and beats at one tick rate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    beats_per_second: f64,
}

impl Clock {
    pub(crate) fn new(tick_rate: u32) -> Self {
        Self { beats_per_second: f64::from(tick_rate) * TICK as f64 }
    }

    /// From 0 to [`LONGEST`].
    pub(crate) fn beats(self, seconds: f32) -> i64 {
        let beats = nearest(f64::from(seconds) * self.beats_per_second).clamp(0, LONGEST);
        let snapped = (beats + GRID / 2) / GRID * GRID;
        if (snapped - beats).abs() <= beats >> 22 { snapped } else { beats }
    }

    /// Rounded to the nearest.
    pub(crate) fn ticks(self, seconds: f32) -> u32 {
        u32::try_from((self.beats(seconds) + TICK / 2) / TICK).unwrap_or(u32::MAX)
    }

    pub(crate) fn seconds(self, beats: i64) -> f64 {
        beats as f64 / self.beats_per_second
    }
}

/// The beats of one step at `speed`.
pub(crate) fn stride(speed: f32) -> i64 {
    nearest(f64::from(speed.clamp(-MAX_SPEED, MAX_SPEED)) * TICK as f64)
}

/// Says why `speed` can't be played at, if it can't.
pub(crate) fn check_speed(speed: f32) -> Result<(), String> {
    if speed.abs() <= MAX_SPEED {
        Ok(())
    } else {
        Err(format!("a speed must be between -{MAX_SPEED} and {MAX_SPEED}, not {speed}"))
    }
}

/// Says why `seconds` is no time or duration, if it isn't.
pub(crate) fn check_seconds(seconds: f32) -> Result<(), String> {
    if seconds.is_finite() && seconds >= 0.0 {
        Ok(())
    } else {
        Err(format!("a time must be a finite number of seconds, 0 or more, not {seconds}"))
    }
}

/// Refuses a stored time that sums could overflow with.
pub(crate) fn check_beats(key: &str, beats: i64) -> Checked {
    // A ping-pong counts to twice its length.
    if (-LONGEST..=2 * LONGEST).contains(&beats) { Ok(()) } else { Err(Invalid::new(key, "is out of range")) }
}

/// `round`, without its call into the maths library.
fn nearest(number: f64) -> i64 {
    (number + 0.5_f64.copysign(number)) as i64
}
