//! Whether a divergence mattered: did the same things happen, and did everything end where it had?
//!
//! Events are paired by their kind and the names of their objects, oldest first, and one that waits a second
//! for its partner has none. Unnamed objects count as alike, since one late despawn renumbers all that follow.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use tickwork_sim::math::Vec3;
use tickwork_sim::{Content, ObjectId, StateDump};

use crate::error::Printable;
use crate::format::ticks::Happening;

/// How far an outcome may move and still be the same.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// Metres by which a final position may differ. Default 0.01.
    pub distance: f32,
    /// Ticks by which an event may be early or late, up to a second. Default 1.
    pub ticks: u64,
}

impl Tolerance {
    /// A tolerance of this many metres and ticks.
    pub fn new(distance: f32, ticks: u64) -> Self {
        Self { distance, ticks }
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self::new(0.01, 1)
    }
}

/// How the events and final positions of a diverged run compare with the recording's.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Events in the recording.
    pub events: u64,
    /// Those that now happen on another tick.
    pub moved: u64,
    /// The most ticks that any moved by.
    pub largest_shift: u64,
    /// Those that no longer happen.
    pub missing: u64,
    /// Events that the recording lacks.
    pub extra: u64,
    /// The tick of the earliest event that changed, and what became of it.
    pub first_change: Option<(u64, String)>,
    /// The tick at which positions were compared: the last stored state. `None` if the run failed before it.
    pub positions_at: Option<u64>,
    /// The largest distance between an object's recorded final position and its present one, in metres.
    pub distance: f32,
    /// That object, if any moved.
    pub farthest: Option<String>,
    /// Objects that exist at the end of only one of the runs.
    pub unmatched: u64,
}

impl Outcome {
    /// Whether it is the recorded outcome, give or take the tolerance.
    pub fn within(&self, tolerance: Tolerance) -> bool {
        let complete = self.missing + self.extra + self.unmatched == 0 && self.positions_at.is_some();
        complete && self.largest_shift <= tolerance.ticks && self.distance <= tolerance.distance
    }

    fn note(&mut self, tick: u64, change: impl FnOnce() -> String) {
        if self.first_change.as_ref().is_none_or(|first| tick < first.0) {
            self.first_change = Some((tick, change()));
        }
    }
}

/// Two lines, each indented.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { events, moved, largest_shift, missing, extra, distance, unmatched, .. } = self;
        match &self.first_change {
            None => write!(f, "  events: the same {events}")?,
            Some((_, change)) => {
                write!(f, "  events: of {events}, {missing} missing, {extra} new and {moved} moved")?;
                if *moved > 0 {
                    write!(f, " by up to {largest_shift} ticks")?;
                }
                write!(f, "; first, {}", Printable(change))?;
            }
        }
        match (self.positions_at, &self.farthest) {
            (None, _) => write!(f, "\n  final positions: not reached")?,
            (_, None) => write!(f, "\n  final positions: the same")?,
            (_, Some(object)) if *distance < 1e-3 => {
                write!(f, "\n  final positions: within {distance:.1e} m; {} moved most", Printable(object))?;
            }
            (_, Some(object)) => {
                write!(f, "\n  final positions: {} moved most, by {distance:.3} m", Printable(object))?
            }
        }
        if *unmatched > 0 { write!(f, "; {unmatched} objects end in one run only") } else { Ok(()) }
    }
}

/// Works out an [`Outcome`] as the ticks go by.
pub(super) struct Tally {
    outcome: Outcome,
    patience: u64,
    /// Events without a partner yet, by description: the recording's, and the present run's.
    waiting: BTreeMap<String, [VecDeque<u64>; 2]>,
}

impl Tally {
    pub fn new(tick_rate: u32) -> Self {
        Self { outcome: Outcome::default(), patience: tick_rate.into(), waiting: BTreeMap::new() }
    }

    pub fn same(&mut self, events: usize) {
        self.outcome.events += events as u64;
    }

    /// A tick whose events differ: the recorded ones, and the present ones.
    pub fn events(&mut self, tick: u64, sides: [(&[Happening], &Content); 2]) {
        self.same(sides[0].0.len());
        self.give_up(tick.saturating_sub(self.patience));
        for (side, (events, content)) in sides.into_iter().enumerate() {
            for event in events {
                let names = event.objects.iter().flatten().map(|&id| content.name(id).unwrap_or("(unnamed)"));
                let key = [&*event.what].into_iter().chain(names).collect::<Vec<_>>().join(" ");
                self.waiting.entry(key).or_default()[side].push_back(tick);
            }
        }
        for (key, [recorded, now]) in &mut self.waiting {
            // Those of this very tick pair with each other before any older one is thought to have moved.
            while recorded.back() == Some(&tick) && now.back() == Some(&tick) {
                recorded.pop_back();
                now.pop_back();
            }
            let pairs = recorded.len().min(now.len());
            for (then, now) in recorded.drain(..pairs).zip(now.drain(..pairs)) {
                self.outcome.moved += 1;
                self.outcome.largest_shift = self.outcome.largest_shift.max(then.abs_diff(now));
                self.outcome.note(then.min(now), || format!("`{key}` moved from tick {then} to {now}"));
            }
        }
    }

    /// Counts the events from before `tick` that still wait as missing or new.
    fn give_up(&mut self, tick: u64) {
        let outcome = &mut self.outcome;
        self.waiting.retain(|key, [recorded, now]| {
            while let Some(then) = recorded.pop_front_if(|then| *then < tick) {
                outcome.missing += 1;
                outcome.note(then, || format!("`{key}` of tick {then} is missing"));
            }
            while let Some(now) = now.pop_front_if(|now| *now < tick) {
                outcome.extra += 1;
                outcome.note(now, || format!("`{key}` at tick {now} is new"));
            }
            recorded.len() + now.len() > 0
        });
    }

    /// Compares the positions of the recording's last state with the present run's, each with its scene.
    pub fn positions(&mut self, sides: [(&StateDump, &Content); 2]) {
        let by_id = sides[0].1.hash() == sides[1].1.hash();
        let [recorded, mut now] = sides.map(|(dump, content)| positions(dump, content, by_id));
        for (key, (id, position)) in recorded {
            let Some((_, present)) = now.remove(&key) else {
                self.outcome.unmatched += 1;
                continue;
            };
            if position.distance(present) > self.outcome.distance {
                (self.outcome.distance, self.outcome.farthest) =
                    (position.distance(present), Some(sides[0].1.label(id)));
            }
        }
        self.outcome.unmatched += now.len() as u64;
    }

    /// `positions_at` is the tick of the last stored state, if the run got there.
    pub fn finish(mut self, positions_at: Option<u64>) -> Outcome {
        self.give_up(u64::MAX);
        Outcome { positions_at, ..self.outcome }
    }
}

/// What makes an object of one run the same as one of the other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Name(&'a str),
    Id(ObjectId),
    /// Its place among the unnamed, which an edit of the scene disturbs less than it does the ids.
    Order(usize),
}

fn positions<'a>(dump: &StateDump, content: &'a Content, by_id: bool) -> BTreeMap<Key<'a>, (ObjectId, Vec3)> {
    let mut unnamed = 0;
    let rows = dump.components.get("transform").into_iter().flatten().filter_map(|(id, transform)| {
        let key = content.name(*id).map(Key::Name).unwrap_or_else(|| {
            unnamed += 1;
            if by_id { Key::Id(*id) } else { Key::Order(unnamed) }
        });
        Some((key, (*id, transform.get("position")?.read_stored().ok()?)))
    });
    rows.collect()
}
