//! How many ticks a frame is worth.

use std::time::Duration;

use tickwork_sim::Accumulator;

/// The speeds that the keys step through.
const SPEEDS: [f64; 8] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const NORMAL: usize = 4;
/// The most time that one frame can stand for. Longer: a stall ends in a lurch. Shorter: slow machines lag.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

pub(crate) struct Pace {
    accumulator: Accumulator,
    speed: usize,
    pub paused: bool,
}

impl Pace {
    pub fn new(tick_rate: u32) -> Self {
        Self { accumulator: Accumulator::new(tick_rate).max_ticks(u32::MAX), speed: NORMAL, paused: false }
    }

    pub fn set_tick_rate(&mut self, tick_rate: u32) {
        self.accumulator = Self::new(tick_rate).accumulator;
    }

    /// The ticks that `elapsed` is worth at the present speed.
    pub fn ticks(&mut self, elapsed: Duration) -> u32 {
        self.accumulator.advance(elapsed.min(LONGEST_FRAME).mul_f64(self.speed()))
    }

    /// How far to draw from the tick before to the latest. A pause shows the latest exactly.
    pub fn blend(&self) -> f32 {
        if self.paused { 1.0 } else { self.accumulator.blend() }
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn change_speed(&mut self, steps: isize) {
        self.speed = self.speed.saturating_add_signed(steps).min(SPEEDS.len() - 1);
    }
}
