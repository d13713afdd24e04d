//! Which events count for an agent.

use pyo3::prelude::*;
use serde_json::Value as Json;
use tickwork::value::Value;
use tickwork::{Content, Detail, Event, Hit, Kind, ObjectId, Sim};

use super::spec;
use super::subject::{Subject, View};
use crate::errors::unknown;
use crate::events::details;
use crate::objects::kind_of;
use crate::values::part;

pub struct EventFilter {
    pub kind: String,
    /// `None`: whatever involves the agent, or nobody at all.
    parties: Option<[Party; 2]>,
    details: Vec<(String, Expected)>,
}

enum Party {
    Any,
    Is(Subject),
    OfKind(Kind),
}

enum Expected {
    /// Its object, or its player's number.
    Subject(Subject),
    Plain(Json),
}

impl EventFilter {
    pub fn new(spec: &spec::Event, sim: &Sim) -> PyResult<Self> {
        let (known, content) = (sim.layout().events(), sim.content());
        if !known.contains(&spec.kind) {
            return Err(unknown("event", &spec.kind, known.iter().map(String::as_str)));
        }
        let expected = |(path, value): &(String, Json)| match value.as_str().filter(|it| it.starts_with('@'))
        {
            Some(text) => Ok((path.clone(), Expected::Subject(Subject::parse(text, content)?))),
            None => Ok((path.clone(), Expected::Plain(value.clone()))),
        };
        let details = spec.details.iter().map(expected).collect::<PyResult<Vec<_>>>()?;
        if ["pickup", "respawn", "spawn", "despawn", "hit"].contains(&&*spec.kind) {
            let kinds = spec.details.iter().filter(|it| it.0 == "item" || it.0 == "prefab");
            kinds.filter_map(|it| it.1.as_str()).try_for_each(|name| kind_of(content, name).map(drop))?;
        }
        let names_someone = details.iter().any(|it| matches!(it.1, Expected::Subject(_)));
        let parties =
            [Party::parse(spec.object.as_deref(), content)?, Party::parse(spec.other.as_deref(), content)?];
        let parties =
            Some(parties).filter(|_| spec.object.is_some() || spec.other.is_some() || names_someone);
        Ok(Self { kind: spec.kind.clone(), parties, details })
    }

    pub fn accepts(&self, event: &Event, view: &View<'_>) -> PyResult<bool> {
        let concerns = match (&self.parties, event.player()) {
            (Some([object, other]), _) => {
                // A projectile that hit, and whatever was despawned, is gone: the event alone knows its kind.
                let gone = match event.detail {
                    Detail::Hit(Hit { kind, .. }) | Detail::Kind(kind) => Some(kind),
                    _ => None,
                };
                object.accepts(event.object, gone, view) && other.accepts(event.other, None, view)
            }
            (None, Some(player)) => player == view.player,
            (None, None) if event.object.is_none() && event.other.is_none() => true,
            (None, None) => view.own.is_some() && [event.object, event.other].contains(&view.own),
        };
        if !concerns || self.details.is_empty() {
            return Ok(concerns);
        }
        let details = details(view.world, event);
        self.details.iter().try_fold(true, |all, (path, expected)| {
            Ok(part(&details, path, &self.kind)?.is_some_and(|value| expected.matches(value, view)) && all)
        })
    }
}

impl Party {
    fn parse(text: Option<&str>, content: &Content) -> PyResult<Self> {
        match text.map(|text| (text, text.strip_prefix("@kind:"))) {
            None | Some(("@any", _)) => Ok(Self::Any),
            Some((_, Some(kind))) => kind_of(content, kind).map(Self::OfKind),
            Some((text, None)) => Subject::parse(text, content).map(Self::Is),
        }
    }

    fn accepts(&self, id: Option<ObjectId>, gone: Option<Kind>, view: &View<'_>) -> bool {
        match self {
            Self::Any => true,
            Self::Is(subject) => id.is_some() && subject.find(view) == id,
            Self::OfKind(kind) => id.and_then(|id| view.world.kind(id).ok().or(gone)) == Some(*kind),
        }
    }
}

impl Expected {
    fn matches(&self, value: &Value, view: &View<'_>) -> bool {
        match (self, value) {
            (Self::Subject(subject), Value::Id(id)) => subject.find(view) == Some(*id),
            (Self::Subject(Subject::Own), _) => value.as_f64() == Some(view.player.0.into()),
            (Self::Subject(Subject::Player(player)), _) => value.as_f64() == Some(player.0.into()),
            (Self::Subject(_), _) => false,
            (Self::Plain(expected), Value::Bool(flag)) => expected.as_bool() == Some(*flag),
            (Self::Plain(expected), Value::Text(text)) => expected.as_str() == Some(text),
            (Self::Plain(expected), Value::Variant { name, .. }) => expected.as_str() == Some(name),
            (Self::Plain(expected), Value::Id(id)) => expected.as_str() == Some(&view.world.label(*id)),
            (Self::Plain(expected), Value::F32(number)) => {
                expected.as_f64().map(|it| it as f32) == Some(*number)
            }
            (Self::Plain(expected), _) => expected.as_f64().is_some_and(|it| value.as_f64() == Some(it)),
        }
    }
}
