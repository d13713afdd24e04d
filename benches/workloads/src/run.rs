//! Times an engine, and checks that it did the work.

use std::fmt;
use std::time::{Duration, Instant};

use tickwork_sim::math::{Vec3, exp};

use crate::{Drifter, Plan, Workload};

/// Ticks that are timed.
pub const TICKS: u32 = 600;
/// Ticks before those, in which things land and buffers grow.
pub const WARM_UP: u32 = 60;
/// Ticks between two looks at where things are. Fewer: looking empties the caches that the step would find full.
const LOOK_EVERY: u32 = 30;

/// Something that can play a [`Plan`] at 60 Hz.
pub trait Engine {
    /// Advances one tick.
    fn step(&mut self);
    /// Where the characters and then the drifters are.
    fn travellers(&self) -> Vec<Vec3>;
    /// Where the boxes are, and whether each is awake.
    fn boxes(&self) -> Vec<(Vec3, bool)>;
    /// How many projectiles have hit something.
    fn hits(&self) -> u64;
}

/// An engine that can go back in time.
pub trait Rollback: Engine {
    /// All of its state.
    type Saved;
    /// A new save.
    fn save(&self) -> Self::Saved;
    /// Saves over an old save.
    fn save_into(&self, saved: &mut Self::Saved);
    /// Goes back to a save.
    fn restore(&mut self, saved: &Self::Saved);
    /// A hash of all of its state.
    fn checksum(&mut self) -> u64;
}

/// How long `work` takes.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The middle one of some times; zero if there are none.
pub fn median(times: &[Duration]) -> Duration {
    let mut times = times.to_vec();
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

/// An engine that is being timed.
#[derive(Debug)]
pub struct Run<E> {
    /// The engine.
    pub engine: E,
    /// One for each tick after the warm-up.
    pub times: Vec<Duration>,
    seen: Vec<Vec3>,
    travelled: f64,
    awake: Vec<f32>,
    early_hits: u64,
}

impl<E: Engine> Run<E> {
    /// Warms the engine up.
    pub fn new(mut engine: E) -> Self {
        (0..WARM_UP).for_each(|_| engine.step());
        let (seen, early_hits) = (engine.travellers(), engine.hits());
        Self { engine, times: Vec::new(), seen, travelled: 0.0, awake: Vec::new(), early_hits }
    }

    /// Steps and times `ticks` more.
    pub fn advance(&mut self, ticks: u32) {
        for tick in 1..=ticks {
            self.times.push(time(|| self.engine.step()));
            if tick % LOOK_EVERY == 0 || tick == ticks {
                let now = self.engine.travellers();
                self.travelled +=
                    now.iter().zip(&self.seen).map(|(a, b)| f64::from(a.distance(*b))).sum::<f64>();
                self.seen = now;
                self.awake.push(mean(self.engine.boxes().iter().map(|&(_, awake)| f32::from(awake))));
            }
        }
    }

    /// What has happened since the warm-up.
    pub fn outcome(&self) -> Outcome {
        let seconds = self.times.len() as f32 / 60.0;
        Outcome {
            seconds,
            speed: (self.travelled / self.seen.len().max(1) as f64) as f32 / seconds,
            hits: (self.engine.hits() - self.early_hits) as f32 / self.times.len() as f32,
            height: mean(self.engine.boxes().iter().map(|(center, _)| center.y)),
            awake: mean(self.awake.iter().copied()),
        }
    }
}

pub(crate) fn within(what: &str, value: f32, expected: f32, tolerance: f32) -> Result<(), String> {
    let close = (value - expected).abs() <= tolerance;
    close.then_some(()).ok_or_else(|| format!("{what} is {value:.3}, not {expected:.3} ± {tolerance:.3}"))
}

pub(crate) fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1) as f32;
    values.sum::<f32>() / count
}

/// What a run achieved.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// Of simulated time.
    pub seconds: f32,
    /// The mean speed of characters and drifters, in metres a second.
    pub speed: f32,
    /// Projectile hits a tick.
    pub hits: f32,
    /// The mean height of the boxes at the end, in metres.
    pub height: f32,
    /// The share of boxes that were awake.
    pub awake: f32,
}

impl Outcome {
    /// Says what is wrong, if this is not what any engine should make of the plan.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        let hit_share = self.hits / plan.guns.in_flight as f32;
        match plan.workload {
            Workload::Crowd => within("the walking speed", self.speed, 2.4, 0.2),
            Workload::Bullets => within("the share of bullets that hit each tick", hit_share, 0.17, 0.04),
            // Ten layers of 1 m, less what falls off the sides.
            Workload::Pile => within("the mean height", self.height, 4.6, 0.45),
            Workload::Drift => {
                let decay = |seconds: f32| exp(-Drifter::FRICTION * (seconds + WARM_UP as f32 / 60.0));
                let distance = Drifter::SPEED / Drifter::FRICTION * (decay(0.0) - decay(self.seconds));
                within("the distance", self.speed * self.seconds, distance, distance * 0.005)
            }
            Workload::Match => {
                let rest = mean(plan.boxes.centers.iter().map(|center| center.y - 0.2));
                within("the walking speed", self.speed, 2.2, 0.4)?;
                within("the share of bullets that hit each tick", hit_share, 0.05, 0.03)?;
                within("the mean height", self.height, rest, 0.1)?;
                within("the share of boxes awake", self.awake, 0.5, 0.25)
            }
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.speed, format!("{:.3} m/s", self.speed)),
            (self.hits, format!("{:.1} hits a tick", self.hits)),
            (self.height, format!("boxes {:.3} m high, {:.0}% awake", self.height, self.awake * 100.0)),
        ];
        let shown: Vec<String> = parts.into_iter().filter(|part| part.0 != 0.0).map(|part| part.1).collect();
        f.write_str(&shown.join(", "))
    }
}
