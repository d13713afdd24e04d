//! The last few states, for rolling back.

use crate::{Error, Result, SavedState, Sim};

/// A ring of saved states that reuses its memory.
///
/// ```
/// # use tickwork_sim::{*, scene::SceneDef};
/// # let mut sim = Sim::new(Content::bake(SceneDef::default())?, &Plain)?;
/// let mut history = History::new(8);
/// for _ in 0..20 {
///     history.save(&sim);
///     sim.step(&InputFrame::default())?;
/// }
/// history.restore(&mut sim, 15)?; // a late input for tick 15 has come
/// assert_eq!(sim.tick(), 15);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct History {
    slots: Vec<Option<SavedState>>,
    /// States after this tick belong to a future that was rolled back.
    latest: u64,
}

impl History {
    /// A ring for the last `ticks` ticks; at least one.
    pub fn new(ticks: usize) -> Self {
        Self { slots: std::iter::repeat_with(|| None).take(ticks.max(1)).collect(), latest: 0 }
    }

    /// Saves the sim's present tick, and forgets any later ones.
    pub fn save(&mut self, sim: &Sim) {
        self.latest = sim.tick();
        let slot = self.slot(sim.tick());
        match &mut self.slots[slot] {
            Some(saved) => sim.save_into(saved),
            empty => *empty = Some(sim.save()),
        }
    }

    /// The state of a tick, if the ring still has it.
    pub fn get(&self, tick: u64) -> Option<&SavedState> {
        self.slots[self.slot(tick)].as_ref().filter(|saved| saved.tick() == tick && tick <= self.latest)
    }

    /// Puts the sim back to a tick. It is an error if the ring does not have it.
    pub fn restore(&self, sim: &mut Sim, tick: u64) -> Result {
        let missing = || {
            let (latest, length) = (self.latest, self.slots.len());
            Error::refused(format!(
                "tick {tick} is not in the history, which holds up to {length} ticks ending at {latest}"
            ))
        };
        sim.restore(self.get(tick).ok_or_else(missing)?)
    }

    fn slot(&self, tick: u64) -> usize {
        (tick % self.slots.len() as u64) as usize
    }
}
