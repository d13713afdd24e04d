//! How long each stage of the tick takes, by a clock that the host lends.

use std::time::Duration;

/// The time that each stage has taken so far. Nothing in a sim's state depends on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timers {
    clock: Option<fn() -> Duration>,
    last: Duration,
    totals: Vec<(&'static str, Duration)>,
}

impl Timers {
    pub fn new(clock: Option<fn() -> Duration>) -> Self {
        Self { clock, ..Self::default() }
    }

    /// A tick begins.
    #[inline]
    pub fn start(&mut self) {
        self.last = self.clock.map_or(Duration::ZERO, |clock| clock());
    }

    /// Adds the time since the last call to this stage.
    #[inline]
    pub fn lap(&mut self, stage: &'static str) {
        let Some(now) = self.clock.map(|clock| clock()) else { return };
        let taken = now.saturating_sub(std::mem::replace(&mut self.last, now));
        match self.totals.iter_mut().find(|total| total.0 == stage) {
            Some(total) => total.1 += taken,
            None => self.totals.push((stage, taken)),
        }
    }

    pub fn totals(&self) -> &[(&'static str, Duration)] {
        &self.totals
    }
}
