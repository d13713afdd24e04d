//! Pairs the events of two runs.
//!
//! Two events are the same if their kind, the names of their objects and all that they carry agree, decimals aside.
//! They are paired oldest first, and one that waits a second for its partner has none. Unnamed objects count as
//! alike, since one late despawn renumbers all that follow.

use std::collections::{BTreeMap, VecDeque};

use tickwork_sim::Content;
use tickwork_sim::value::Value;

use super::Outcome;
use super::values::Comparison;
use crate::explain::{EVENTS, brief};
use crate::format::ticks::Happening;

/// An event that has no partner yet.
struct Single {
    tick: u64,
    detail: Value,
}

/// Counts moved, missing and new events into an [`Outcome`] as the ticks go by.
pub(crate) struct EventTally {
    patience: u64,
    /// The recording's and the present run's, by their sentence and what they carry without its decimals.
    waiting: BTreeMap<(String, String), [VecDeque<Single>; 2]>,
}

impl EventTally {
    pub fn new(tick_rate: u32) -> Self {
        Self { patience: tick_rate.into(), waiting: BTreeMap::new() }
    }

    /// A tick whose events differ: the recorded ones, and the present ones.
    pub fn add(&mut self, outcome: &mut Outcome, tick: u64, sides: [(&[Happening], &Content); 2]) {
        self.give_up(outcome, tick.saturating_sub(self.patience));
        for (side, (events, content)) in sides.into_iter().enumerate() {
            let name = |id| content.name(id).unwrap_or("(unnamed)");
            for event in events {
                let names = event.objects.iter().flatten().map(|&id| name(id));
                let sentence = [&*event.what].into_iter().chain(names).collect::<Vec<_>>().join(" ");
                let mut detail = event.detail.clone();
                detail.rename_ids(|id| Value::Text(name(id).to_owned()));
                let key = (sentence, without_decimals(detail.clone()).to_string());
                self.waiting.entry(key).or_default()[side].push_back(Single { tick, detail });
            }
        }
        for ((sentence, _), [recorded, now]) in &mut self.waiting {
            // Those of this very tick pair with each other before any older one is thought to have moved.
            let fresh = |list: &VecDeque<Single>| list.iter().rev().take_while(|it| it.tick == tick).count();
            let count = fresh(recorded).min(fresh(now));
            let punctual = recorded.drain(recorded.len() - count..).zip(now.drain(now.len() - count..));
            punctual.for_each(|(then, now)| pair(outcome, sentence, &then, &now));
            let count = recorded.len().min(now.len());
            let shifted = recorded.drain(..count).zip(now.drain(..count));
            shifted.for_each(|(then, now)| pair(outcome, sentence, &then, &now));
        }
    }

    /// Counts the events from before `tick` that still wait as missing or new.
    pub fn give_up(&mut self, outcome: &mut Outcome, tick: u64) {
        let carrying = |event: &Single| match &event.detail {
            Value::Unit => String::new(),
            detail => format!(", with {}", brief(Some(detail))),
        };
        self.waiting.retain(|(sentence, _), [recorded, now]| {
            while let Some(then) = recorded.pop_front_if(|then| then.tick < tick) {
                outcome.missing += 1;
                let tick = then.tick;
                note(outcome, tick, || format!("`{sentence}` of tick {tick} is missing{}", carrying(&then)));
            }
            while let Some(now) = now.pop_front_if(|now| now.tick < tick) {
                outcome.extra += 1;
                let tick = now.tick;
                note(outcome, tick, || format!("`{sentence}` at tick {tick} is new{}", carrying(&now)));
            }
            recorded.len() + now.len() > 0
        });
    }
}

fn pair(outcome: &mut Outcome, sentence: &str, then: &Single, now: &Single) {
    Comparison { outcome, tick: then.tick, slack: 0, part: EVENTS, object: Some(sentence) }
        .run(&then.detail, &[&now.detail]);
    let (then, now) = (then.tick, now.tick);
    if then != now {
        outcome.moved += 1;
        outcome.largest_shift = outcome.largest_shift.max(then.abs_diff(now));
        note(outcome, then.min(now), || format!("`{sentence}` moved from tick {then} to {now}"));
    }
}

fn note(outcome: &mut Outcome, tick: u64, change: impl FnOnce() -> String) {
    if outcome.first_change.as_ref().is_none_or(|first| tick < first.0) {
        outcome.first_change = Some((tick, change()));
    }
}

fn without_decimals(mut value: Value) -> Value {
    value.for_each_leaf(&mut |leaf| {
        if matches!(leaf, Value::F32(_) | Value::F64(_)) {
            *leaf = Value::Unit;
        }
    });
    value
}
