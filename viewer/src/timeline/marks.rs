//! The events that the timeline shows.

use std::collections::BTreeMap;

use tickwork_sim::Sim;

/// Marks on one tick, one for each kind. A pile of boxes makes thousands of events, and one says enough.
const MOST_ON_A_TICK: usize = 6;

/// The first event of one kind on one tick.
pub(crate) struct Mark {
    pub kind: &'static str,
    /// Whom it happened to.
    pub text: String,
    /// How many events of the kind the tick had.
    pub count: u32,
}

#[derive(Default)]
pub(crate) struct Marks {
    pub by_tick: BTreeMap<u64, Vec<Mark>>,
    /// Every kind that has been seen, in the order of the timeline's rows.
    pub kinds: Vec<&'static str>,
}

impl Marks {
    /// Notes the events of the step that `sim` has just made.
    pub fn note(&mut self, sim: &Sim) {
        let mut marks: Vec<Mark> = Vec::new();
        for event in sim.events() {
            let kind = event.kind.name();
            if let Some(mark) = marks.iter_mut().find(|mark| mark.kind == kind) {
                mark.count += 1;
            } else if marks.len() < MOST_ON_A_TICK {
                let parties =
                    [event.object, event.other].into_iter().flatten().map(|id| sim.world().label(id));
                let words: Vec<_> = event.name().map(str::to_owned).into_iter().chain(parties).collect();
                marks.push(Mark { kind, text: words.join(", "), count: 1 });
                if !self.kinds.contains(&kind) {
                    self.kinds.push(kind);
                }
            }
        }
        if !marks.is_empty() {
            self.by_tick.insert(sim.tick(), marks);
        }
    }
}
