//! Compares each stored state with the present run's.
//!
//! Something that happens a tick late must not fail a run only because a state was stored on that tick. So a stored
//! state is set against three of the present run's: of its own tick, and of the tolerated ticks before and after.
//! The last stored state is set against its own tick alone.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use tickwork_sim::math::Vec3;
use tickwork_sim::value::Value;
use tickwork_sim::{Content, ObjectId, Sim, StateDump};

use super::values::{Comparison, is_hidden};
use super::{ExactParts, Outcome};
use crate::error::Result;
use crate::explain::{FieldChange, as_known, row};
use crate::replay::Replay;

/// The component that every object has.
const TRANSFORM: &str = "transform";

struct State {
    dump: StateDump,
    content: Arc<Content>,
}

impl State {
    fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.dump.components.get(TRANSFORM).into_iter().flatten().map(|row| row.0)
    }

    fn component(&self, name: &str, id: ObjectId) -> Option<&Value> {
        row(self.dump.components.get(name)?, id)
    }

    fn label(&self, id: ObjectId) -> String {
        self.dump.given_name(id).map_or_else(|| self.content.label(id), str::to_owned)
    }

    fn position(&self, id: ObjectId) -> Option<Vec3> {
        self.component(TRANSFORM, id)?.get("position")?.read_stored().ok()
    }
}

pub(crate) struct StateTally<'r> {
    replay: &'r Replay,
    slack: u64,
    /// The next stored state that has no samples yet; `None` after the last.
    coming: Option<u64>,
    /// The present run's states so far, by the tick of the stored state that they are for.
    samples: BTreeMap<u64, Vec<Rc<State>>>,
}

impl<'r> StateTally<'r> {
    /// Unless it is `thorough`, it looks at the last stored state alone.
    pub fn new(replay: &'r Replay, slack: u64, thorough: bool) -> Self {
        let first = if thorough { replay.info().first_tick } else { replay.last_keyframe_tick() };
        Self { replay, slack, coming: Some(first), samples: BTreeMap::new() }
    }

    /// Call it for every tick. Until the run has `diverged`, there is nothing to compare.
    pub fn add(
        &mut self,
        outcome: &mut Outcome,
        exact: &mut ExactParts,
        sim: &Sim,
        diverged: bool,
    ) -> Result {
        let (tick, last) = (sim.tick(), self.replay.last_keyframe_tick());
        while let Some(stored) = self.coming.filter(|&stored| stored.saturating_sub(self.slack) <= tick) {
            self.samples.insert(stored, Vec::new());
            self.coming = self.replay.keyframe_tick_after(stored)?;
        }
        if !diverged {
            self.samples.remove(&tick);
        }
        let due = |stored: u64| stored.saturating_add(self.slack).min(last);
        let mut present = None;
        for (&stored, samples) in &mut self.samples {
            if tick == stored || tick == due(stored) || (samples.is_empty() && stored != last) {
                let state = match &present {
                    Some(state) => Rc::clone(state),
                    None => Rc::new(State { dump: sim.dump()?, content: Arc::clone(sim.content()) }),
                };
                // The state of the very tick goes first.
                samples
                    .insert(if tick == stored { 0 } else { samples.len() }, Rc::clone(present.insert(state)));
            }
        }
        while let Some(entry) = self.samples.first_entry().filter(|entry| due(*entry.key()) <= tick) {
            let (stored, samples) = entry.remove_entry();
            let content = self.replay.content_at(stored).unwrap_or_else(|_| Arc::clone(sim.content()));
            let then = State { dump: self.replay.stored_state(stored)?.unwrap_or_default(), content };
            exact.study(&then.dump);
            let now: Vec<_> = samples.iter().map(|now| Pairing::new(&then, now)).collect();
            self.compare(outcome, &then, &now);
            if stored == last {
                final_positions(outcome, &then, &now[0]);
            }
        }
        Ok(())
    }

    fn compare(&self, outcome: &mut Outcome, then: &State, now: &[Pairing<'_>]) {
        let (tick, slack) = (then.dump.tick, self.slack);
        let mut compare =
            |part: &str, id: Option<ObjectId>, old: Option<&Value>, new: Vec<Option<&Value>>| {
                let same = |new: &Option<&Value>| old.zip(*new).is_some_and(|(old, new)| old.same_bits(new));
                if (now[0].keeps_ids && same(&new[0])) || (old.is_none() && new.contains(&None)) {
                    return;
                }
                let object = id.map(|id| then.label(id));
                let Some(old) = old.filter(|_| new.iter().any(Option::is_some)) else {
                    let (component, left, right) = (part.to_owned(), old.cloned(), new[0].cloned());
                    return outcome.note_change(tick, || FieldChange {
                        component,
                        object,
                        field: String::new(),
                        left,
                        right,
                    });
                };
                let renamed =
                    now.iter().zip(new).filter_map(|(now, new)| Some(now.as_recorded(as_known(new?, old))));
                let (renamed, old): (Vec<_>, _) = (renamed.collect(), now[0].recorded(old.clone()));
                Comparison { outcome, tick, slack, part, object: object.as_deref() }
                    .run(&old, &Vec::from_iter(&renamed));
            };
        for part in self.replay.layout().names().filter(|part| !is_hidden(part)) {
            if let Some(old) = then.dump.resources.get(part) {
                compare(
                    part,
                    None,
                    Some(old),
                    now.iter().map(|now| now.now.dump.resources.get(part)).collect(),
                );
                continue;
            }
            for id in then.ids() {
                let new = now.iter().map(|now| now.now.component(part, *now.forward.get(&id)?));
                compare(part, Some(id), then.component(part, id), new.collect());
            }
        }
        // An object that the recording lacks may be one that came early or left late, but not both.
        if let (Some(id), true) =
            (now[0].strangers().next(), now.iter().all(|it| it.strangers().next().is_some()))
        {
            let (object, right) = (Some(now[0].now.label(id)), now[0].now.component(TRANSFORM, id).cloned());
            let (component, field) = (TRANSFORM.to_owned(), String::new());
            outcome.note_change(tick, || FieldChange { component, object, field, left: None, right });
        }
    }
}

fn final_positions(outcome: &mut Outcome, then: &State, now: &Pairing<'_>) {
    outcome.positions_at = Some(then.dump.tick);
    outcome.unmatched = (then.ids().count() - now.forward.len() + now.strangers().count()) as u64;
    for (&old, &new) in &now.forward {
        let distance = then.position(old).zip(now.now.position(new)).map_or(0.0, |(a, b)| a.distance(b));
        if distance > outcome.distance {
            (outcome.distance, outcome.farthest) = (distance, Some(then.label(old)));
        }
    }
}

/// Which object of the present run each recorded one is: by name; else by id, if the scene is the same; else by its
/// place among those that are left, which an edit of the scene disturbs less than it does the ids.
struct Pairing<'a> {
    then: &'a State,
    now: &'a State,
    forward: BTreeMap<ObjectId, ObjectId>,
    backward: BTreeMap<ObjectId, ObjectId>,
    same_scene: bool,
    /// Whether an id means the same in both.
    keeps_ids: bool,
}

impl<'a> Pairing<'a> {
    fn new(then: &'a State, now: &'a State) -> Self {
        let same_scene = then.content.hash() == now.content.hash();
        let mut free: BTreeSet<_> = now.ids().collect();
        let (mut forward, mut left) = (BTreeMap::new(), Vec::new());
        let given: BTreeMap<_, _> = now.ids().filter_map(|id| Some((now.dump.given_name(id)?, id))).collect();
        let mut ids: Vec<_> = then.ids().collect();
        ids.sort_by_key(|&id| then.dump.given_name(id).is_none());
        for id in ids {
            let name = then.content.name(id);
            let unauthored = || {
                then.dump.given_name(id).and_then(|it| given.get(it).copied()).or(same_scene.then_some(id))
            };
            match name.map_or_else(unauthored, |name| now.content.id(name)).and_then(|id| free.take(&id)) {
                Some(partner) => drop(forward.insert(id, partner)),
                None => left.extend(name.is_none().then_some(id)),
            }
        }
        forward.extend(left.into_iter().zip(free.into_iter().filter(|&id| now.content.name(id).is_none())));
        let backward = forward.iter().map(|(&old, &new)| (new, old)).collect();
        let keeps_ids = same_scene && forward.iter().all(|(old, new)| old == new);
        Self { then, now, forward, backward, same_scene, keeps_ids }
    }

    /// The present run's objects that have no partner.
    fn strangers(&self) -> impl Iterator<Item = ObjectId> {
        self.now.ids().filter(|id| !self.backward.contains_key(id))
    }

    /// A recorded value, with its ids in the form that both runs share.
    fn recorded(&self, mut value: Value) -> Value {
        value.rename_ids(|id| self.shared(self.then, id, self.then.component(TRANSFORM, id).map(|_| id)));
        value
    }

    /// The same for a value of the present run.
    fn as_recorded(&self, mut value: Value) -> Value {
        value.rename_ids(|id| self.shared(self.now, id, self.backward.get(&id).copied()));
        value
    }

    /// An unnamed object that is static or gone has no partner. In another scene, all such count as alike.
    fn shared(&self, state: &State, id: ObjectId, recorded: Option<ObjectId>) -> Value {
        let by_id = || recorded.or(self.same_scene.then_some(id)).map_or(Value::Unit, Value::Id);
        state.content.name(id).map_or_else(by_id, |name| Value::Text(name.to_owned()))
    }
}
