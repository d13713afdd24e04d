//! Where the time of Tickwork's ticks goes.

use std::fmt;
use std::sync::LazyLock;
use std::time::Instant;

use tickwork_sim::Sim;

/// The mean milliseconds that each stage of a tick took. It prints those that took 0.5% or more.
#[derive(Clone, Debug)]
pub struct Stages(Vec<(&'static str, f64)>);

impl Stages {
    /// Has a sim time its stages.
    pub fn start(sim: &mut Sim) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        sim.set_clock(Some(|| START.elapsed()));
    }

    /// What they have taken over so many `ticks`.
    pub fn of(sim: &Sim, ticks: u32) -> Self {
        let totals = sim.stage_times().iter();
        Self(totals.map(|(name, total)| (*name, total.as_secs_f64() * 1e3 / f64::from(ticks))).collect())
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let least = self.0.iter().map(|stage| stage.1).sum::<f64>() * 0.005;
        let shown = self.0.iter().filter(|stage| stage.1 >= least);
        f.write_str(&shown.map(|(name, time)| format!("{name} {time:.3}")).collect::<Vec<_>>().join(", "))
    }
}
