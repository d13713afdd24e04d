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
    /// By slot: the tick that it holds, unless that belongs to a future that was rolled back.
    ticks: Vec<Option<u64>>,
}

impl History {
    /// A ring for the last `ticks` ticks; at least one.
    pub fn new(ticks: usize) -> Self {
        let length = ticks.max(1);
        Self { slots: std::iter::repeat_with(|| None).take(length).collect(), ticks: vec![None; length] }
    }

    /// Saves the sim's present tick, and forgets any later ones.
    pub fn save(&mut self, sim: &Sim) {
        self.forget_after(sim.tick());
        let slot = self.slot(sim.tick());
        self.ticks[slot] = Some(sim.tick());
        match &mut self.slots[slot] {
            Some(saved) => sim.save_into(saved),
            empty => *empty = Some(sim.save()),
        }
    }

    /// The state of a tick, if the ring still has it.
    pub fn get(&self, tick: u64) -> Option<&SavedState> {
        self.slots[self.slot(tick)].as_ref().filter(|_| self.ticks[self.slot(tick)] == Some(tick))
    }

    /// Puts the sim back to a tick, and forgets the later ones. It is an error if the ring does not have it.
    pub fn restore(&mut self, sim: &mut Sim, tick: u64) -> Result {
        let missing = || {
            Error::refused(format!(
                "tick {tick} is not in the history, which holds up to {} ticks",
                self.slots.len()
            ))
        };
        sim.restore(self.get(tick).ok_or_else(missing)?)?;
        self.forget_after(tick);
        Ok(())
    }

    fn forget_after(&mut self, tick: u64) {
        self.ticks.iter_mut().filter(|held| **held > Some(tick)).for_each(|held| *held = None);
    }

    fn slot(&self, tick: u64) -> usize {
        (tick % self.slots.len() as u64) as usize
    }
}
