//! The events of the whole run, for the timeline's marks and the list of events.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tickwork_harness::StoredEvent;
use tickwork_sim::value::Value;
use tickwork_sim::{Detail, ObjectId, Sim};

/// Events that are all kept. Past that, only the first of each kind on a tick is: a pile of boxes makes thousands on one.
const MOST_KEPT: usize = 2_000_000;

/// Events as they are found, by rising tick.
pub(crate) type Batch = Vec<(u64, StoredEvent)>;

/// The events of the step that `sim` has just made, as a recording would hold them.
pub(crate) fn events_of(sim: &Sim) -> impl Iterator<Item = (u64, StoredEvent)> + '_ {
    sim.events().iter().map(|event| {
        let more = event.name().map(str::to_owned).or(event.player().map(|player| player.0.to_string()));
        let what =
            more.map_or_else(|| event.kind.name().into(), |it| format!("{} {it}", event.kind.name()).into());
        let kind = if let Detail::Kind(kind) = event.detail { sim.content().kind_name(kind) } else { None };
        let detail = kind.map_or(Value::Unit, |name| Value::Text(name.into()));
        (event.tick, StoredEvent { what, objects: [event.object, event.other], detail })
    })
}

pub(crate) struct Mark {
    pub tick: u64,
    /// Its place in [`Marks::kinds`].
    pub kind: usize,
    what: Arc<str>,
    pub objects: [Option<ObjectId>; 2],
}

impl Mark {
    /// A marker's or a level's name, or a player's number.
    pub fn name(&self) -> Option<&str> {
        self.what.split_once(' ').map(|(_, name)| name)
    }
}

/// Which events are shown.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Sieve {
    pub hidden_kinds: BTreeSet<String>,
    pub only: Option<ObjectId>,
}

/// Those that pass a sieve.
#[derive(Default)]
pub(crate) struct Sifted {
    /// Places in [`Marks::all`].
    pub places: Vec<usize>,
    /// For each kind, the ticks that have one.
    pub ticks: Vec<Vec<u64>>,
    sieve: Sieve,
    /// How many marks have been looked at.
    seen: usize,
}

#[derive(Default)]
pub(crate) struct Marks {
    /// By rising tick.
    pub all: Vec<Mark>,
    /// Every kind that has been seen, in the order of the timeline's rows.
    pub kinds: Vec<String>,
    pub sifted: Sifted,
    /// Each text once.
    texts: BTreeSet<Arc<str>>,
    /// The kind of each object that was spawned, which the world forgets with the object.
    spawned: HashMap<ObjectId, Arc<str>>,
}

impl Marks {
    /// Adds the events of ticks that have none yet.
    pub fn add(&mut self, events: impl IntoIterator<Item = (u64, StoredEvent)>) {
        let mut marks: Vec<Mark> = Vec::new();
        for (tick, StoredEvent { what, objects, detail }) in events {
            let name = what.split(' ').next().unwrap_or_default();
            let kind = self.kinds.iter().position(|kind| kind == name).unwrap_or_else(|| {
                self.kinds.push(name.to_owned());
                self.kinds.len() - 1
            });
            let mut on_tick = marks.iter().rev().take_while(|mark| mark.tick == tick);
            if self.all.len() >= MOST_KEPT && on_tick.any(|mark| mark.kind == kind) {
                continue;
            }
            if let ("spawn", Some(id), Value::Text(prefab)) = (name, objects[0], detail) {
                let prefab = self.shared(&prefab);
                self.spawned.insert(id, prefab);
            }
            marks.push(Mark { tick, kind, what: self.shared(&what), objects });
        }
        let Some(first) = marks.first() else { return };
        let at = self.all.partition_point(|mark| mark.tick < first.tick);
        if at < self.all.len() {
            self.sifted = Sifted::default();
        }
        self.all.splice(at..at, marks);
    }

    fn shared(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let new = Arc::<str>::from(text);
            self.texts.insert(Arc::clone(&new));
            new
        })
    }

    /// Forgets those after `tick`.
    pub fn cut(&mut self, tick: u64) {
        self.all.truncate(self.all.partition_point(|mark| mark.tick <= tick));
        self.sifted = Sifted::default();
    }

    /// The kind that an object was spawned as.
    pub fn spawned_as(&self, id: ObjectId) -> Option<&str> {
        self.spawned.get(&id).map(|kind| &**kind)
    }

    /// Brings [`sifted`](Self::sifted) up to date.
    pub fn sift(&mut self, sieve: &Sieve) {
        let sifted = &mut self.sifted;
        if sifted.sieve != *sieve {
            *sifted = Sifted { sieve: sieve.clone(), ..Sifted::default() };
        }
        sifted.ticks.resize(self.kinds.len(), Vec::new());
        let shown: Vec<_> = self.kinds.iter().map(|kind| !sieve.hidden_kinds.contains(kind)).collect();
        for (place, mark) in self.all.iter().enumerate().skip(sifted.seen) {
            if shown[mark.kind] && (sieve.only.is_none() || mark.objects.contains(&sieve.only)) {
                let row = &mut sifted.ticks[mark.kind];
                row.extend((row.last() != Some(&mark.tick)).then_some(mark.tick));
                sifted.places.push(place);
            }
        }
        sifted.seen = self.all.len();
    }

    /// The sifted marks from `tick` on.
    pub fn sifted_from(&self, tick: u64) -> impl ExactSizeIterator<Item = &Mark> {
        let places = &self.sifted.places;
        places[places.partition_point(|&place| self.all[place].tick < tick)..].iter().map(|&at| &self.all[at])
    }
}
