//! Keeping in step with the server.
//!
//! The server says what its clock read when each of the client's packets came. That, less the client's own time of
//! sending, is how far ahead an input must be made to be on time, whichever way of the trip is the slower. A player leads
//! by its mean and three deviations, as TCP sets its timeout. A spectator trails the arrival of frames in the same way.

use std::time::Duration;

use crate::message::{CLOCK_STEPS, Echo};
use crate::stream::LONGEST_GAP;

/// The weight of a new sample. More: the lead wanders. Less: it is slow to follow a change of route.
const WEIGHT: f64 = 0.04;
const DEVIATIONS: f64 = 3.0;
/// The most that play is sped up or slowed down by.
const SLEW: f64 = 0.1;
/// Seconds in which a small error is made up.
const SETTLING: f64 = 0.5;
/// Seconds of error past which play jumps ahead, or stands still.
const JUMP: f64 = 0.2;

#[derive(Debug, Default)]
struct Estimate {
    mean: f64,
    deviation: f64,
    samples: f64,
}

impl Estimate {
    fn add(&mut self, sample: f64) {
        self.samples += 1.0;
        let weight = WEIGHT.max(1.0 / self.samples);
        self.mean += (sample - self.mean) * weight;
        self.deviation += ((sample - self.mean).abs() - self.deviation) * weight;
    }
}

/// All in seconds.
#[derive(Debug)]
pub(super) struct Clock {
    tick_rate: f64,
    leads: bool,
    round_trip: Estimate,
    /// The match's clock less this one's.
    offset: Estimate,
    last_stamp: Option<u64>,
    /// About the longest recent time between updates, by which an input may be made late.
    update_gap: f64,
    /// Where play stands, from the match's first tick.
    position: Option<f64>,
}

impl Clock {
    pub fn new(tick_rate: u32, leads: bool) -> Self {
        let (round_trip, offset) = Default::default();
        let tick_rate = tick_rate.into();
        Self { tick_rate, leads, round_trip, offset, last_stamp: None, update_gap: 0.0, position: None }
    }

    pub fn hear(&mut self, echo: Echo, now: Duration) {
        let (now, sent, held) = (now.as_secs_f64(), echo.stamp as f64 / 1e3, echo.held as f64 / 1e3);
        let is_new = self.last_stamp.replace(echo.stamp) != Some(echo.stamp);
        if is_new {
            self.round_trip.add((now - sent - held).clamp(0.0, now));
        }
        match echo.clock.map(|clock| clock as f64 / CLOCK_STEPS / self.tick_rate) {
            Some(clock) if !self.leads => self.offset.add(clock + held - now),
            Some(clock) if is_new => self.offset.add(clock - sent),
            _ => {}
        }
    }

    /// Moves play on. `ticks` is how many it may take an input to get through, in packets that are shared or lost.
    pub fn advance(&mut self, now: Duration, elapsed: Duration, ticks: usize) {
        let elapsed = elapsed.as_secs_f64();
        self.update_gap = elapsed.min(JUMP / 2.0).max(self.update_gap * (1.0 - elapsed).max(0.0));
        if self.offset.samples == 0.0 {
            return;
        }
        let send_gap = (1.0 / self.tick_rate).min(LONGEST_GAP.as_secs_f64());
        let margin = DEVIATIONS * self.offset.deviation + self.update_gap + (ticks + 1) as f64 * send_gap;
        let target = now.as_secs_f64() + self.offset.mean + if self.leads { margin } else { -margin };
        self.position = Some(self.position.map_or(target, |position| match target - (position + elapsed) {
            error if error > JUMP => target,
            error if error < -JUMP => position,
            error => position + elapsed * (1.0 + (error / SETTLING).clamp(-SLEW, SLEW)),
        }));
    }

    /// Ticks from the match's first to where play stands; `None` until the match starts.
    pub fn ticks(&self) -> Option<f64> {
        self.position.map(|position| (position * self.tick_rate).max(0.0))
    }

    pub fn round_trip(&self) -> Option<Duration> {
        (self.round_trip.samples > 0.0).then(|| Duration::from_secs_f64(self.round_trip.mean))
    }
}
