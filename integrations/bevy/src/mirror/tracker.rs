//! Which objects came, went, changed or moved, found once a tick so that a frame touches only those.
//!
//! Static objects are not looked at again until the scenery's revision changes. Those of the state are compared with their
//! last tick, and one at rest then costs a frame nothing.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::platform::collections::hash_map::Entry;
use tickwork::snapshot::{Shown, Snapshot};
use tickwork::{Content, ObjectId, Sim, Transform};

struct Track {
    shown: Shown,
    /// The last capture that met it.
    seen: u64,
    is_static: bool,
}

/// An object's way through the latest tick.
pub(super) struct Motion {
    pub id: ObjectId,
    pub from: Transform,
    pub to: Transform,
}

/// What the entities have yet to follow. An id may be listed more than once, and may be gone by now.
#[derive(Default)]
pub(super) struct Changes {
    /// Whether every entity is of another level or match.
    pub is_new_level: bool,
    pub went: Vec<ObjectId>,
    /// What appeared, or changed in more than its place.
    pub touched: Vec<ObjectId>,
    /// What jumped, or came to the end of a motion.
    pub placed: Vec<ObjectId>,
}

pub(crate) struct Tracker {
    pub(crate) content: Arc<Content>,
    tracks: HashMap<ObjectId, Track>,
    /// The objects of the state in the order of the last capture. Most are in the same place again, and need no look-up.
    in_order: Vec<Shown>,
    captures: u64,
    /// The scenery's revision and its count of objects; `None` until it is looked at.
    scenery: Option<(u64, usize)>,
    pub(super) moving: Vec<Motion>,
    pub(super) changes: Changes,
    /// The tick before and the latest, once a renderer has asked for them.
    snapshots: Option<[Snapshot; 2]>,
}

impl Tracker {
    pub fn new(sim: &Sim) -> Self {
        let mut tracker = Self {
            content: sim.content().clone(),
            tracks: HashMap::new(),
            in_order: Vec::new(),
            captures: 0,
            scenery: None,
            moving: Vec::new(),
            changes: Changes::default(),
            snapshots: None,
        };
        tracker.capture(sim);
        tracker
    }

    pub(super) fn shown(&self, id: ObjectId) -> Option<&Shown> {
        self.tracks.get(&id).map(|track| &track.shown)
    }

    /// Keeps the snapshots of the tick before and the latest, from now on.
    #[cfg(feature = "render")]
    pub fn keep_snapshots(&mut self, sim: &Sim) {
        self.snapshots.get_or_insert_with(|| [sim.snapshot(), sim.snapshot()]);
    }

    #[cfg(feature = "render")]
    pub fn snapshots(&self) -> Option<&[Snapshot; 2]> {
        self.snapshots.as_ref()
    }

    /// Has the next capture start from nothing, since ids now mean other objects.
    pub fn forget_level(&mut self) {
        self.scenery = None;
    }

    /// Whether the level was forgotten, and nothing has been captured since.
    #[cfg(feature = "net")]
    pub fn is_stale(&self) -> bool {
        self.scenery.is_none()
    }

    /// Takes the next tick to blend toward.
    pub fn capture(&mut self, sim: &Sim) {
        self.take(sim, None);
    }

    /// [`capture`](Self::capture), with what is drawn placed as in `drawn`.
    #[cfg(feature = "net")]
    pub fn capture_as(&mut self, sim: &Sim, drawn: &Snapshot) {
        self.take(sim, Some(drawn));
    }

    /// Takes a tick that has none before it to blend from.
    pub fn cut(&mut self, sim: &Sim) {
        self.capture(sim);
        self.settle();
        self.snapshots.iter_mut().for_each(|[previous, current]| previous.clone_from(current));
    }

    fn settle(&mut self) {
        self.changes.placed.extend(self.moving.drain(..).map(|motion| motion.id));
    }

    fn take(&mut self, sim: &Sim, drawn: Option<&Snapshot>) {
        // Half a tick may hold anything, such as the NaN that failed it.
        if sim.fault().is_some() {
            return;
        }
        let is_new_level = self.scenery.is_none() || sim.content().look_hash() != self.content.look_hash();
        if is_new_level {
            self.tracks.clear();
            self.in_order.clear();
            self.moving.clear();
            (self.content, self.scenery) = (sim.content().clone(), None);
            self.changes = Changes { is_new_level, ..Changes::default() };
        }
        self.settle();
        self.compare(sim.world(), drawn);
        if let Some([previous, current]) = &mut self.snapshots {
            std::mem::swap(previous, current);
            match drawn {
                Some(drawn) => current.clone_from(drawn),
                None => sim.snapshot_into(current),
            }
            if is_new_level {
                previous.clone_from(current);
            }
        }
    }

    fn compare(&mut self, world: &tickwork::World, drawn: Option<&Snapshot>) {
        self.captures += 1;
        let (revision, mut live, mut statics) = (world.scenery_revision(), 0, 0);
        world.each_shown(|mut shown| {
            live += 1;
            if let Some(instance) = drawn.and_then(|drawn| drawn.instance(shown.id)) {
                shown.transform = instance.transform;
            }
            match self.in_order.get_mut(live - 1) {
                Some(last) if *last == shown => return,
                Some(last) => *last = shown,
                None => self.in_order.push(shown),
            }
            self.meet(shown, false);
        });
        self.in_order.truncate(live);
        let kept = self.scenery.filter(|&(known, _)| known == revision);
        match kept {
            Some((_, count)) => statics = count,
            None => world.each_shown_static(|shown| {
                statics += 1;
                self.meet(shown, true);
            }),
        }
        self.scenery = Some((revision, statics));
        if self.tracks.len() != live + statics {
            for shown in &self.in_order {
                self.tracks.get_mut(&shown.id).into_iter().for_each(|track| track.seen = self.captures);
            }
            let is_gone = |track: &Track| track.seen != self.captures && !(track.is_static && kept.is_some());
            self.changes.went.extend(self.tracks.extract_if(|_, track| is_gone(track)).map(|(id, _)| id));
        }
    }

    #[inline]
    fn meet(&mut self, shown: Shown, is_static: bool) {
        let id = shown.id;
        let track = match self.tracks.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                place.insert(Track { shown, seen: self.captures, is_static });
                return self.changes.touched.push(id);
            }
        };
        (track.seen, track.is_static) = (self.captures, is_static);
        if track.shown == shown {
            return;
        }
        let before = std::mem::replace(&mut track.shown, shown);
        let mut moved = before;
        (moved.transform, moved.teleports) = (shown.transform, shown.teleports);
        self.changes.touched.extend((moved != shown).then_some(id));
        if !before.is_same_object(&shown) {
            self.changes.went.push(id);
        } else if before.teleports == shown.teleports && before.visible == shown.visible {
            self.moving.push(Motion { id, from: before.transform, to: shown.transform });
        } else {
            self.changes.placed.push(id);
        }
    }
}
