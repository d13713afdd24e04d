//! From "these two states differ" to the object, the field and both values.

use std::fmt::{self, Formatter};

use tickwork_sim::value::{Difference, Value};
use tickwork_sim::{Content, ObjectId, StateDump};

use crate::error::Printable;
use crate::format::ticks::Happening;

/// Changes that a divergence lists. The rest are counted.
const LISTED: usize = 8;
/// Characters of a value that are shown.
const SHOWN: usize = 100;
/// The name of a divergence in what is drawn, while the state agrees.
pub(crate) const SNAPSHOT: &str = "snapshot";
/// The name of a divergence in what happened, while the state agrees.
pub(crate) const EVENTS: &str = "events";

/// Where two runs first differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Divergence {
    /// The first tick that differs.
    pub tick: u64,
    /// The components and resources that differ on it; or, if none does, `events` or `snapshot`.
    pub components: Vec<String>,
    /// The tick that the values of [`changes`](Self::changes) are from: the first from `tick` on for which
    /// both states are known and show the difference.
    pub values_at: Option<u64>,
    /// The first few fields that differ: those of `components` before others, and named objects first.
    pub changes: Vec<FieldChange>,
    /// How many more there are.
    pub more: usize,
}

/// One field that differs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldChange {
    /// The registered name of the component or resource.
    pub component: String,
    /// The object's name, or `#id`. `None` for a resource.
    pub object: Option<String>,
    /// The path within the component, with dots. Empty for the whole of it.
    pub field: String,
    /// The value in the recording, the first file or the straight run, if it has one.
    pub left: Option<Value>,
    /// The value in the other.
    pub right: Option<Value>,
}

impl FieldChange {
    pub(crate) fn new(component: &str, object: Option<String>, difference: Difference) -> Self {
        let Difference { path: field, left, right, .. } = difference;
        Self { component: component.to_owned(), object, field, left, right }
    }

    /// Such as `hero.position.y`, `hero.health` or `score.points`.
    pub fn place(&self) -> String {
        let owner = self.object.as_deref().unwrap_or(&self.component);
        match (self.field.as_str(), &self.object) {
            ("", None) => owner.to_owned(),
            ("", Some(_)) => format!("{owner}.{}", self.component),
            (field, _) => format!("{owner}.{field}"),
        }
    }
}

/// Two states of one tick.
pub(crate) struct Pair<'a> {
    pub left: &'a StateDump,
    pub right: &'a StateDump,
    /// Names the objects.
    pub content: Option<&'a Content>,
}

impl Divergence {
    pub(crate) fn new(tick: u64, components: Vec<String>) -> Self {
        Self { tick, components, values_at: None, changes: Vec::new(), more: 0 }
    }

    /// How the events of one tick differ in two runs, each with its scene; `None` if only their ids do. `given` has the
    /// names that the game gave.
    pub(crate) fn of_events<'n>(
        tick: u64,
        sides: [(&[Happening], &Content); 2],
        given: impl Fn(ObjectId) -> Option<&'n str>,
    ) -> Option<Self> {
        let mut found = Self::new(tick, vec![EVENTS.into()]);
        let label = &|content: &Content, id| {
            content.name(id).or(given(id)).map_or_else(|| id.to_string(), str::to_owned)
        };
        let [left, right] = sides
            .map(|(events, content)| events.iter().map(move |event| event.sentence(|id| label(content, id))));
        let [left, right]: [Vec<_>; 2] = [left.collect(), right.collect()];
        if left == right {
            for (at, sentence) in left.iter().enumerate() {
                let [left, right] = sides.map(|(events, content)| {
                    let mut detail = events[at].detail.clone();
                    detail.rename_ids(|id| Value::Text(label(content, id)));
                    detail
                });
                found.add(EVENTS, Some(sentence), &left, &right);
            }
        } else {
            let [left, right] =
                [left, right].map(|list| Value::List(list.into_iter().map(Value::Text).collect()));
            found.add(EVENTS, None, &left, &right);
        }
        Some(found).filter(|found| !found.changes.is_empty())
    }

    /// The component to blame first.
    pub fn component(&self) -> &str {
        self.components.first().map_or("state", String::as_str)
    }

    /// Whether its changes show what diverged, so that no later state need be looked at.
    pub(crate) fn is_explained(&self) -> bool {
        self.changes.first().is_some_and(|change| self.components.contains(&change.component))
    }

    /// Takes the changes from two states, looking at its own components and then at `others`. They replace
    /// earlier ones only if they explain more.
    pub(crate) fn explain<'n>(&mut self, pair: &Pair<'_>, others: impl Iterator<Item = &'n str>) {
        let mut found =
            Self { values_at: Some(pair.left.tick), ..Self::new(self.tick, self.components.clone()) };
        self.components.iter().for_each(|name| found.compare(pair, name));
        others
            .filter(|name| !self.components.iter().any(|own| own == name))
            .for_each(|name| found.compare(pair, name));
        let Some(first) = found.changes.first().map(|change| change.component.clone()) else { return };
        if found.components.is_empty() {
            found.components.push(first.clone());
        }
        found.components.sort_by_key(|name| *name != first);
        if self.changes.is_empty() || found.is_explained() {
            *self = found;
        }
    }

    pub(crate) fn push(&mut self, change: impl FnOnce() -> FieldChange) {
        if self.changes.len() < LISTED { self.changes.push(change()) } else { self.more += 1 }
    }

    /// Adds the differences of two values that are in no state, such as inputs or events.
    pub(crate) fn add(&mut self, component: &str, object: Option<&str>, left: &Value, right: &Value) {
        self.values_at = Some(self.tick);
        for difference in left.differences(right) {
            self.push(|| FieldChange::new(component, object.map(str::to_owned), difference));
        }
    }

    fn compare(&mut self, pair: &Pair<'_>, name: &str) {
        self.compare_values(name, || None, pair.left.resources.get(name), pair.right.resources.get(name));
        let [left, right] =
            [pair.left, pair.right].map(|dump| dump.components.get(name).map_or(&[][..], Vec::as_slice));
        let mut ids: Vec<_> = left.iter().chain(right).map(|row| row.0).collect();
        let named = |id| {
            let given = || pair.left.given_name(id).or(pair.right.given_name(id));
            pair.content.and_then(|content| content.name(id)).or_else(given)
        };
        ids.sort_unstable_by_key(|&id| (named(id).is_none(), id));
        ids.dedup();
        for id in ids {
            let label = || Some(named(id).map_or_else(|| id.to_string(), str::to_owned));
            self.compare_values(name, label, row(left, id), row(right, id));
        }
    }

    fn compare_values(
        &mut self,
        name: &str,
        object: impl Fn() -> Option<String>,
        left: Option<&Value>,
        right: Option<&Value>,
    ) {
        match (left, right) {
            (None, None) => {}
            (Some(left), Some(right)) if left.same_bits(right) => {}
            (Some(left), Some(right)) => {
                for difference in left.differences(&as_known(right, left)) {
                    self.push(|| FieldChange::new(name, object(), difference));
                }
            }
            _ => self.push(|| {
                let (component, left, right) = (name.to_owned(), left.cloned(), right.cloned());
                FieldChange { component, object: object(), field: String::new(), left, right }
            }),
        }
    }

    /// Writes ", in `a` and `b`" and then a line for each change, with the two sides called `sides`.
    pub(crate) fn write(&self, f: &mut Formatter<'_>, sides: [&str; 2]) -> fmt::Result {
        for (place, name) in self.components.iter().enumerate() {
            let joint = match place {
                0 => ", in",
                _ if place + 1 == self.components.len() => " and",
                _ => ",",
            };
            write!(f, "{joint} `{}`", Printable(name))?;
        }
        if let Some(tick) = self.values_at.filter(|&tick| tick != self.tick) {
            write!(f, "\n  at tick {tick}, the next stored state that shows it:")?;
        }
        let rows = self.changes.iter().map(|change| {
            let plain =
                change.component == self.component() || change.object.is_none() || change.field.is_empty();
            let place =
                if plain { change.place() } else { format!("{} ({})", change.place(), change.component) };
            [Printable(place).to_string(), brief(change.left.as_ref()), brief(change.right.as_ref())]
        });
        let rows: Vec<_> = rows.collect();
        let [first, second] =
            [0, 1].map(|at| rows.iter().map(|row| row[at].chars().count().min(40)).max().unwrap_or(0));
        for [place, left, right] in &rows {
            write!(f, "\n  {place:first$}   {} {left:second$}   {} {right}", sides[0], sides[1])?;
        }
        if self.more > 0 { write!(f, "\n  and {} more", self.more) } else { Ok(()) }
    }
}

pub(crate) fn row(rows: &[(ObjectId, Value)], id: ObjectId) -> Option<&Value> {
    rows.binary_search_by_key(&id, |row| row.0).ok().map(|place| &rows[place].1)
}

pub(crate) fn brief(value: Option<&Value>) -> String {
    let text = value.map_or_else(|| "nothing".to_owned(), Value::to_string);
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// `now` as the build that wrote `then` would have written it: without the fields that were added since, and
/// with a renamed field, the nearest new one after its predecessor, under its old name.
pub(crate) fn as_known(now: &Value, then: &Value) -> Value {
    match (now, then) {
        (Value::Struct { name, fields }, Value::Struct { fields: known, .. }) => {
            let mut free: Vec<_> =
                fields.iter().map(|field| !known.iter().any(|old| old.0 == field.0)).collect();
            let mut next = 0;
            let kept = known.iter().filter_map(|(old_name, old)| {
                let renamed = || (next..fields.len()).chain(0..next).find(|&place| free[place]);
                let place = fields.iter().position(|field| field.0 == *old_name).or_else(renamed)?;
                (free[place], next) = (false, place + 1);
                Some((old_name.clone(), as_known(&fields[place].1, old)))
            });
            Value::Struct { name: name.clone(), fields: kept.collect() }
        }
        (Value::Struct { .. }, Value::Unit) => Value::Unit,
        (Value::List(items), Value::List(known)) => {
            let item = |(place, item): (usize, &Value)| {
                known.get(place).map_or_else(|| item.clone(), |old| as_known(item, old))
            };
            Value::List(items.iter().enumerate().map(item).collect())
        }
        (Value::Map(entries), Value::Map(known)) => {
            // The values of a map are of one type, so any shows its old fields; best is the one of the same key.
            let model = |place: usize| known.get(place).or(known.first()).map(|entry| &entry.1);
            let entry = |(place, (key, value)): (usize, &(Value, Value))| {
                (key.clone(), model(place).map_or_else(|| value.clone(), |old| as_known(value, old)))
            };
            Value::Map(entries.iter().enumerate().map(entry).collect())
        }
        (Value::Option(Some(inner)), Value::Option(Some(old))) => {
            Value::Option(Some(Box::new(as_known(inner, old))))
        }
        (Value::Variant { name, value }, Value::Variant { name: old_name, value: old })
            if name == old_name =>
        {
            Value::Variant { name: name.clone(), value: Box::new(as_known(value, old)) }
        }
        _ => now.clone(),
    }
}
