//! Events across rollbacks.
//!
//! A rollback simulates the same ticks again, and each run has its events. The ledger keeps what it has
//! already reported. When a tick is simulated again, what was reported from there on is in doubt; the new
//! run's events then claim those entries, first the ones on the same tick and then the nearest within a few
//! ticks. What claims nothing is new, and what nothing claims is cancelled.

use std::collections::BTreeMap;

use super::{Detail, Event, EventKind};
use crate::scene::SoundId;
use crate::{ObjectId, PlayerId};

/// Past this many unreported events the confirmed ones are dropped, so that a host that never asks stays in flat memory.
const BACKLOG: usize = 1 << 18;

/// What the ledger has learnt about an event. Each is reported `New` once, and later either `Confirmed` or
/// `Cancelled` once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventStatus {
    /// It has happened, as far as is known: play its sound.
    New,
    /// No rollback can undo it: count the score.
    Confirmed,
    /// A rollback undid it: stop its sound.
    Cancelled,
}

/// Reports events as new, confirmed or cancelled, so that a sound plays once however often its tick is
/// simulated.
///
/// Call [`record`](Self::record) after every step, [`confirm`](Self::confirm) as inputs become final, and
/// [`drain`](Self::drain) once the sim has caught up with the present. A ledger that is not drained drops its
/// confirmed events after a quarter of a million.
///
/// ```
/// use tickwork_sim::scene::{ObjectDef, ProjectileDef, SceneDef};
/// use tickwork_sim::{Content, EventLedger, EventStatus, InputFrame, Plain, Sim};
///
/// let mut scene = SceneDef::default();
/// scene.add(ObjectDef::named("spark").motion(ProjectileDef::default().lifetime(1.0 / 60.0)));
/// let mut sim = Sim::new(Content::bake(scene)?, &Plain)?;
/// let (start, mut ledger, mut heard) = (sim.save(), EventLedger::default(), Vec::new());
/// for _ in 0..3 {
///     sim.restore(&start)?;
///     sim.step(&InputFrame::default())?;
///     ledger.record(sim.tick(), sim.events());
///     heard.extend(ledger.drain().into_iter().map(|(status, _)| status));
/// }
/// assert_eq!(heard, [EventStatus::New]);
/// # Ok::<(), tickwork_sim::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct EventLedger {
    slack: u64,
    latest: u64,
    confirmed: u64,
    /// Recorded, not yet reported.
    fresh: Vec<Event>,
    /// Reported, and part of the present timeline.
    standing: Vec<Event>,
    /// Reported, and rolled back since.
    in_doubt: Vec<Event>,
}

impl Default for EventLedger {
    fn default() -> Self {
        Self::new(3)
    }
}

/// What makes two events the same but for their ticks.
type Likeness = (EventKind, Option<ObjectId>, Option<ObjectId>, Option<PlayerId>, Option<SoundId>, u64);

fn likeness(event: &Event) -> Likeness {
    let label = match &event.detail {
        Detail::Name(name) => xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
        Detail::Clip(clip) => u64::from(*clip),
        _ => 0,
    };
    (event.kind, event.object, event.other, event.player(), event.sound.map(|cue| cue.sound), label)
}

impl EventLedger {
    /// A ledger for which an event that moved by up to `slack` ticks is the same event. The default is 3.
    pub fn new(slack: u64) -> Self {
        Self { slack, latest: 0, confirmed: 0, fresh: Vec::new(), standing: Vec::new(), in_doubt: Vec::new() }
    }

    /// Takes the events of the step that made `tick`, in place of any earlier run of that tick and later ones.
    pub fn record(&mut self, tick: u64, events: &[Event]) {
        if tick <= self.confirmed {
            return;
        }
        if tick <= self.latest {
            self.fresh.truncate(self.fresh.partition_point(|event| event.tick < tick));
            self.in_doubt.extend(self.standing.extract_if(.., |event| event.tick >= tick));
        }
        self.latest = tick;
        if self.fresh.len() > BACKLOG {
            let stale = self.fresh.partition_point(|event| event.tick <= self.confirmed);
            self.fresh.drain(..stale);
        }
        self.fresh.extend_from_slice(events);
    }

    /// Says that the ticks up to `tick`, as they were last recorded, are final.
    pub fn confirm(&mut self, tick: u64) {
        self.confirmed = self.confirmed.max(tick.min(self.latest));
    }

    /// All that has been learnt since the last call: cancellations, then new events, then confirmations,
    /// each in the order of their ticks. Keep only `Confirmed` for a stream that no rollback can change.
    pub fn drain(&mut self) -> Vec<(EventStatus, Event)> {
        let claimed = self.claim();
        // An event in doubt may yet turn up on a tick that has not been simulated.
        let lost = self.in_doubt.extract_if(.., |event| event.tick.saturating_add(self.slack) <= self.latest);
        let mut reports: Vec<_> = lost.map(|event| (EventStatus::Cancelled, event)).collect();
        reports.sort_by_key(|(_, event)| event.tick);
        for (event, claimed) in self.fresh.drain(..).zip(claimed) {
            if !claimed {
                reports.push((EventStatus::New, event.clone()));
            }
            self.standing.push(event);
        }
        let last = self.standing.partition_point(|event| event.tick <= self.confirmed);
        reports.extend(self.standing.drain(..last).map(|event| (EventStatus::Confirmed, event)));
        reports
    }

    /// Pairs fresh events with ones in doubt, nearest ticks first, and says which found a partner.
    fn claim(&mut self) -> Vec<bool> {
        let mut claimed = vec![false; self.fresh.len()];
        if self.in_doubt.is_empty() {
            return claimed;
        }
        let mut waiting = BTreeMap::<Likeness, Vec<Event>>::new();
        for event in self.in_doubt.drain(..) {
            waiting.entry(likeness(&event)).or_default().push(event);
        }
        for distance in 0..=self.slack.min(self.latest) {
            for (event, claimed) in self.fresh.iter().zip(&mut claimed).filter(|(_, claimed)| !**claimed) {
                let Some(alike) = waiting.get_mut(&likeness(event)) else { continue };
                if let Some(at) = alike.iter().position(|old| old.tick.abs_diff(event.tick) == distance) {
                    alike.remove(at);
                    *claimed = true;
                }
            }
        }
        self.in_doubt.extend(waiting.into_values().flatten());
        claimed
    }
}
