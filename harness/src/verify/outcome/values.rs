//! Compares values as a game sees them: decimals by how far apart they are, and the rest exactly.

use std::fmt::{Display, Write};

use tickwork_sim::value::Value;

use super::Outcome;
use crate::explain::FieldChange;

/// What the sim keeps for its own use. A game sees only what comes of it, and that is compared.
const WORKINGS: [&str; 21] = [
    "ids",
    "contacts",
    "overlaps",
    "bodies",
    "mover_ride",
    "object.collisions",
    "body.still",
    "body.lingered",
    "body.drift",
    "body.refinement",
    "body.refined_for",
    "body.crushed",
    "tickwork_joints.list.memory",
    "tickwork_joints.list.mooring",
    "character.gait",
    "character.anchor",
    "character.load",
    "character.wander",
    "character.jump_ticks",
    "animation.layers.fade",
    "animation.changes",
];

/// The sim's units of time in a tick, in clips and paths.
const BEATS: f64 = 720_000.0;

/// Whole numbers that count time, and so may be off as an event may be late; each with its count in a tick.
const CLOCKS: [(&str, f64); 6] = [
    ("level.wait", 1.0),
    ("spawner.wait", 1.0),
    ("projectile.ticks_left", 1.0),
    ("kinematic.time", BEATS),
    ("kinematic.drift.since", BEATS),
    ("animation.tracks.time", BEATS),
];

/// Whether a component or resource is the sim's workings, in whole.
pub(super) fn is_hidden(part: &str) -> bool {
    WORKINGS.contains(&part)
}

/// Whether any of a component or resource need not be exact, decimals aside.
pub(super) fn has_slack(part: &str) -> bool {
    let mut places = WORKINGS.into_iter().chain(CLOCKS.map(|clock| clock.0));
    places.any(|place| place.split('.').next() == Some(part))
}

/// Compares one recorded value with the present one, which may be given as it is on several ticks around the
/// recorded one. Any of those may match, and a decimal may lie between them.
pub(super) struct Comparison<'a> {
    pub outcome: &'a mut Outcome,
    pub tick: u64,
    /// Ticks by which a clock may be off.
    pub slack: u64,
    pub part: &'a str,
    pub object: Option<&'a str>,
}

impl Comparison<'_> {
    /// `now[0]` is of the recorded tick.
    pub fn run(mut self, then: &Value, now: &[&Value]) {
        let part = self.part;
        self.walk(&mut Path { shown: String::new(), fields: part.to_owned() }, then, now);
    }

    fn walk(&mut self, path: &mut Path, then: &Value, now: &[&Value]) {
        if now.iter().any(|now| now.same_bits(then)) || WORKINGS.contains(&&*path.fields) {
            return;
        }
        let change = || FieldChange {
            component: self.part.to_owned(),
            object: self.object.map(str::to_owned),
            field: path.shown.clone(),
            left: Some(then.clone()),
            right: now.first().copied().cloned(),
        };
        let alike: Vec<_> = now.iter().copied().filter(|now| same_shape(then, now)).collect();
        let clock = CLOCKS.iter().find(|clock| clock.0 == path.fields).map(|clock| clock.1);
        match then {
            _ if alike.is_empty() => self.outcome.note_change(self.tick, change),
            Value::F32(_) | Value::F64(_) => {
                self.outcome.note_drift(self.tick, gap(then, &alike) as f32, change)
            }
            Value::Int(_) | Value::Uint(_) => {
                if clock.is_none_or(|rate| gap(then, &alike) > rate * self.slack as f64) {
                    self.outcome.note_change(self.tick, change);
                }
            }
            Value::Struct { name, .. } if matches!(&**name, "Quat" | "DQuat") => {
                self.outcome.note_drift(self.tick, turn(then, &alike) as f32, change);
            }
            _ => self.descend(path, then, &alike),
        }
    }

    fn descend(&mut self, path: &mut Path, then: &Value, now: &[&Value]) {
        for (at, inner) in (0..).map_while(|at| Some((at, child(then, at)?))) {
            let lengths = (path.shown.len(), path.fields.len());
            match then {
                Value::Struct { fields, .. } => {
                    path.show(&fields[at].0);
                    let _ = write!(path.fields, ".{}", fields[at].0);
                }
                Value::List(_) => path.show(at),
                Value::Map(entries) => match &entries[at / 2].0 {
                    Value::Text(key) => path.show(key),
                    key => path.show(key),
                },
                Value::Variant { name, .. } => path.show(name),
                _ => {}
            }
            self.walk(path, inner, &now.iter().filter_map(|now| child(now, at)).collect::<Vec<_>>());
            path.shown.truncate(lengths.0);
            path.fields.truncate(lengths.1);
        }
    }
}

struct Path {
    /// Within the component, for people.
    shown: String,
    /// The component and the names of fields alone, as the tables above have them.
    fields: String,
}

impl Path {
    fn show(&mut self, step: impl Display) {
        let joint = if self.shown.is_empty() { "" } else { "." };
        let _ = write!(self.shown, "{joint}{step}");
    }
}

/// The parts of a value in order; for a map, keys and values in turn.
fn child(value: &Value, at: usize) -> Option<&Value> {
    match value {
        Value::Option(Some(inner)) | Value::Variant { value: inner, .. } => (at == 0).then_some(&**inner),
        Value::List(items) => items.get(at),
        Value::Struct { fields, .. } => fields.get(at).map(|field| &field.1),
        Value::Map(entries) => entries.get(at / 2).map(|(key, value)| [key, value][at % 2]),
        _ => None,
    }
}

/// Whether two values that differ can be compared further: as numbers, or part by part.
fn same_shape(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::F32(_) | Value::F64(_), Value::F32(_) | Value::F64(_))
        | (Value::Int(_) | Value::Uint(_), Value::Int(_) | Value::Uint(_))
        | (Value::Option(Some(_)), Value::Option(Some(_))) => true,
        (Value::Variant { name: a, .. }, Value::Variant { name: b, .. }) => a == b,
        (Value::List(a), Value::List(b)) => a.len() == b.len(),
        (Value::Map(a), Value::Map(b)) => a.len() == b.len(),
        (Value::Struct { fields: a, .. }, Value::Struct { fields: b, .. }) => {
            a.iter().map(|field| &field.0).eq(b.iter().map(|field| &field.0))
        }
        _ => false,
    }
}

/// How far a number is outside the range of some others.
fn gap(then: &Value, now: &[&Value]) -> f64 {
    outside(then.as_f64().unwrap_or_default(), now.iter().filter_map(|now| now.as_f64()))
}

fn outside(number: f64, others: impl Iterator<Item = f64> + Clone) -> f64 {
    let (low, high) =
        (others.clone().fold(f64::INFINITY, f64::min), others.fold(f64::NEG_INFINITY, f64::max));
    (low - number).max(number - high).max(0.0)
}

/// The same for rotations, in radians while that is small. A quaternion and its negative are one rotation.
fn turn(then: &Value, now: &[&Value]) -> f64 {
    let axes =
        |quat: &Value| [0, 1, 2, 3].map(|at| child(quat, at).and_then(Value::as_f64).unwrap_or_default());
    let then = axes(then);
    let aligned = |now: [f64; 4]| {
        let dot: f64 = now.iter().zip(then).map(|(now, then)| now * then).sum();
        now.map(|axis| axis * dot.signum())
    };
    let gaps = (0..4).map(|at| outside(then[at], now.iter().map(|now| aligned(axes(now))[at])));
    2.0 * gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
}
