//! From elapsed time to ticks.

use std::time::Duration;

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// Turns elapsed time into a number of ticks and a blend factor. It reads no clock, and counts in
/// integers, so it never drifts.
///
/// ```
/// # use std::time::Duration;
/// let mut accumulator = tickwork_sim::Accumulator::new(100);
/// assert_eq!(accumulator.advance(Duration::from_millis(25)), 2);
/// assert_eq!(accumulator.blend(), 0.5);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accumulator {
    tick_rate: u32,
    max_ticks: u32,
    /// Billionths of a tick that have passed but not been stepped.
    remainder: u32,
}

impl Accumulator {
    /// For `tick_rate` ticks a second, catching up at most a quarter of a second at once.
    pub fn new(tick_rate: u32) -> Self {
        Self { tick_rate, max_ticks: tick_rate.div_ceil(4), remainder: 0 }
    }

    /// Sets the most ticks that one call returns. After a longer stall the rest of the time is dropped.
    #[must_use]
    pub fn max_ticks(mut self, max_ticks: u32) -> Self {
        self.max_ticks = max_ticks;
        self
    }

    /// Adds the time since the last call, and returns how many ticks to step now.
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        let total = u128::from(self.remainder) + elapsed.as_nanos() * u128::from(self.tick_rate);
        self.remainder = (total % NANOS_PER_SECOND) as u32;
        (total / NANOS_PER_SECOND).min(u128::from(self.max_ticks)) as u32
    }

    /// How far the present is from the last tick to the next, from 0 to 1.
    pub fn blend(&self) -> f32 {
        (f64::from(self.remainder) / NANOS_PER_SECOND as f64) as f32
    }

    /// The time until the next tick is due: what a server sleeps for.
    pub fn until_next_tick(&self) -> Duration {
        let missing = NANOS_PER_SECOND as u64 - u64::from(self.remainder);
        Duration::from_nanos(missing.div_ceil(u64::from(self.tick_rate.max(1))))
    }
}
