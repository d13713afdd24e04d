//! Numbers read by name from an object or a resource.

use std::ops::Range;

use pyo3::prelude::*;
use tickwork::value::Value;
use tickwork::{ObjectId, Sim};

use super::spec;
use super::subject::{Subject, View};
use crate::errors::{bad_input, of_sim, unknown};
use crate::objects::Property;
use crate::values::part;

const AXES: [&str; 4] = ["x", "y", "z", "w"];

pub struct Field {
    source: Source,
    scale: f32,
    pub width: usize,
    pub label: String,
}

enum Source {
    Property(Subject, Property, Range<usize>),
    Component { subject: Subject, name: String, path: String },
    Resource { name: String, path: String },
}

/// Whose field was read; `None` is the world's.
pub type Owner = Option<ObjectId>;

impl Field {
    /// `view` is of `sim`, in which the players have joined. It shows how many numbers the field has.
    pub fn new(spec: &spec::Field, sim: &Sim, view: &View<'_>) -> PyResult<Self> {
        let (name, path) = spec.path.split_once('.').unwrap_or((&spec.path, ""));
        let (label, world) = (format!("{}.{}", spec.object, spec.path), sim.world());
        let [mut components, mut resources] = world.registered_names();
        // The others are only seen, and no part of the checksum.
        components.retain(|name| sim.layout().schema(name).is_some());
        resources.retain(|name| sim.layout().schema(name).is_some());
        let (source, sample) = if spec.object == "@world" {
            let sample = world.describe_resource(name).map_err(of_sim)?.filter(|_| resources.contains(&name));
            let sample = sample.ok_or_else(|| unknown("resource", name, resources))?;
            (Source::Resource { name: name.to_owned(), path: path.to_owned() }, Some(sample))
        } else {
            let subject = Subject::parse(&spec.object, sim.content())?;
            // The built-in `velocity` component is not the property, but a game's own component wins.
            let is_games = components.contains(&name) && name != "velocity";
            if let Some((property, width)) = Property::named(name).filter(|_| !is_games) {
                let axes = axes(path, width, name)?;
                let (width, source) = (axes.len(), Source::Property(subject, property, axes));
                return Ok(Self { source, scale: spec.scale, width, label });
            } else if !components.contains(&name) {
                let known = Property::ALL.iter().map(|it| it.0).chain(components);
                return Err(unknown("property or component", name, known));
            }
            let sample = sample(&subject, name, spec, view)?;
            (Source::Component { subject, name: name.to_owned(), path: path.to_owned() }, sample)
        };
        let found = sample.as_ref().map(|sample| part(sample, path, name)).transpose()?.flatten();
        let mut count = 0;
        match found {
            Some(value) => flatten(value, &label, &mut |_| count += 1)?,
            None => check_against_schema(sim, name, path, sample.as_ref())?,
        }
        Ok(Self { source, scale: spec.scale, width: spec.size.unwrap_or(count.max(1)), label })
    }

    pub fn needs_own(&self) -> bool {
        match &self.source {
            Source::Property(subject, property, _) => subject.needs_own() || property.is_relative(),
            Source::Component { subject, .. } => subject.needs_own(),
            Source::Resource { .. } => false,
        }
    }

    /// What is not there is zeros, and has no owner.
    #[inline]
    pub fn read(&self, view: &View<'_>, out: &mut [f32]) -> PyResult<Option<Owner>> {
        match &self.source {
            Source::Property(subject, property, axes) => {
                let id = subject.find(view);
                let numbers = id.and_then(|id| property.read(view.poses, id, view.pose.as_ref()));
                match (numbers.unwrap_or_default().map(|number| self.scaled(number)), out) {
                    // Spelt out, since a loop or a copy of unknown length costs more than the reading.
                    ([x, y, z, _], [a, b, c]) => (*a, *b, *c) = (x, y, z),
                    (read, [one]) => *one = read[axes.start],
                    (read, all) => all.copy_from_slice(&read[axes.clone()]),
                }
                Ok(if *property == Property::Exists { Some(None) } else { numbers.map(|_| id) })
            }
            Source::Component { subject, name, path } => {
                let id = subject.find(view);
                self.read_value(
                    id,
                    id.map_or(Ok(None), |id| view.world.describe_component(id, name)),
                    name,
                    path,
                    out,
                )
            }
            Source::Resource { name, path } => {
                self.read_value(None, view.world.describe_resource(name), name, path, out)
            }
        }
    }

    fn scaled(&self, number: f32) -> f32 {
        (number * self.scale).clamp(f32::MIN, f32::MAX)
    }

    #[inline(never)]
    fn read_value(
        &self,
        owner: Owner,
        value: tickwork::Result<Option<Value>>,
        name: &str,
        path: &str,
        out: &mut [f32],
    ) -> PyResult<Option<Owner>> {
        out.fill(0.0);
        let value = value.map_err(of_sim)?;
        let Some(value) = value.as_ref().map(|value| part(value, path, name)).transpose()?.flatten() else {
            // A variant that it is not in is a 0 like any other.
            return Ok(value.map(|_| owner));
        };
        let mut count = 0;
        flatten(value, &self.label, &mut |number| {
            out.get_mut(count).into_iter().for_each(|to| *to = self.scaled(number));
            count += 1;
        })?;
        if count > out.len() {
            let (label, width) = (&self.label, out.len());
            return Err(bad_input(format_args!(
                "{label} has {count} numbers now, and room for {width}: give its Field a larger size"
            )));
        }
        Ok(Some(owner))
    }
}

fn axes(path: &str, width: usize, property: &str) -> PyResult<Range<usize>> {
    let known = if width > 1 { &AXES[..width] } else { &[] };
    match known.iter().position(|axis| *axis == path) {
        Some(axis) => Ok(axis..axis + 1),
        None if path.is_empty() => Ok(0..width),
        None => Err(unknown(&format!("axis of {property}"), path, known.iter().copied())),
    }
}

/// The subject's component, or else any object's.
fn sample(subject: &Subject, name: &str, spec: &spec::Field, view: &View<'_>) -> PyResult<Option<Value>> {
    let of = |id| view.world.describe_component(id, name).ok().flatten();
    let own = subject.find(view).and_then(of);
    if own.is_none() && matches!(subject, Subject::Named(_)) && spec.size.is_none() {
        let object = &spec.object;
        return Err(bad_input(format_args!(
            "{object} has no `{name}`; if it gets one later, give the Field a size"
        )));
    }
    Ok(own.or_else(|| view.world.objects().find_map(of)))
}

/// For a path that leads nowhere today, such as into another variant: each word must be one that the type has.
fn check_against_schema(sim: &Sim, name: &str, path: &str, sample: Option<&Value>) -> PyResult<()> {
    let known: Vec<_> = sim.layout().schema(name).into_iter().flat_map(|schema| schema.names()).collect();
    let mut at = sample;
    for step in path.split('.').filter(|step| !step.is_empty()) {
        let is_free =
            matches!(at, Some(Value::Map(_))) || AXES.contains(&step) || step.parse::<u64>().is_ok();
        if !is_free && !known.is_empty() && !known.contains(&step) {
            return Err(unknown(&format!("field or variant of {name}"), step, known));
        }
        at = at.and_then(|value| value.get(step));
    }
    Ok(())
}

fn flatten(value: &Value, label: &str, put: &mut impl FnMut(f32)) -> PyResult<()> {
    match value {
        // A marker component that is there, or the variant that the path names.
        Value::Unit => put(1.0),
        Value::Bool(flag) => put(f32::from(*flag)),
        Value::List(items) => items.iter().try_for_each(|item| flatten(item, label, put))?,
        Value::Struct { fields, .. } => fields.iter().try_for_each(|field| flatten(&field.1, label, put))?,
        other => put(other.as_f64().ok_or_else(|| {
            bad_input(format_args!(
                "{label} holds {other}, which is not a number: name a field within it, or one of its variants"
            ))
        })?.clamp(f32::MIN.into(), f32::MAX.into()) as f32),
    }
    Ok(())
}
