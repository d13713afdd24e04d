//! A fan of rays.

use pyo3::prelude::*;
use tickwork::math::{Vec3, rotation};
use tickwork::{Cast, Content, Filter, Kind};

use super::spec;
use super::subject::{Subject, View};
use crate::errors::unknown;
use crate::objects::{kind_of, layers_of};

pub struct Rays {
    pub origin: Subject,
    /// In the origin's space, from left to right.
    directions: Vec<Vec3>,
    distance: f32,
    height: f32,
    detect: Vec<Target>,
    filter: Filter,
}

/// What a ray tells from other things.
enum Target {
    Object(Subject),
    Kind(Kind),
}

impl Rays {
    pub fn new(spec: &spec::Rays, content: &Content) -> PyResult<Self> {
        // A whole circle starts straight ahead, and has no two rays alike.
        let (first, gap) = match spec.count {
            1 => (0.0, 0.0),
            count if spec.spread >= 360.0 => (0.0, 360.0 / count as f32),
            count => (spec.spread / 2.0, spec.spread / (count - 1) as f32),
        };
        let direction = |at: usize| {
            rotation(spec.pitch.to_radians(), (first - gap * at as f32).to_radians(), 0.0) * Vec3::NEG_Z
        };
        let target = |name: &String| match kind_of(content, name) {
            Ok(kind) => Ok(Target::Kind(kind)),
            Err(_) if name.starts_with('@') || content.id(name).is_some() => {
                Subject::parse(name, content).map(Target::Object)
            }
            Err(_) => {
                let kinds = content.scene().prefabs.keys().map(String::as_str);
                Err(unknown("kind or object", name, kinds.chain(content.names().map(|it| it.0))))
            }
        };
        let filter = Filter::default().layers(layers_of(content, spec.layers.as_deref())?);
        Ok(Self {
            origin: Subject::parse(&spec.origin, content)?,
            directions: (0..spec.count).map(direction).collect(),
            distance: spec.distance,
            height: spec.height,
            detect: spec.detect.iter().map(target).collect::<PyResult<_>>()?,
            filter: if spec.ghosts { filter.with_ghosts() } else { filter },
        })
    }

    pub fn width(&self) -> usize {
        self.directions.len() * (1 + self.detect.len())
    }

    /// For each ray, the share of its length that is free, and then a flag for each target.
    pub fn read(&self, view: &View<'_>, out: &mut [f32]) {
        let world = view.world;
        out.fill(0.0);
        let Some((id, Ok(pose))) = self.origin.find(view).map(|id| (id, world.transform(id))) else { return };
        let (start, filter) = (pose.position + pose.up() * self.height, self.filter.clone().excluding(id));
        for (&direction, out) in self.directions.iter().zip(out.chunks_exact_mut(1 + self.detect.len())) {
            let hit = world.cast(Cast::ray(start, pose.rotation * direction, self.distance), &filter);
            out[0] = hit.map_or(1.0, |hit| (hit.distance / self.distance).clamp(0.0, 1.0));
            let Some(hit) = hit else { continue };
            for (flag, target) in out[1..].iter_mut().zip(&self.detect) {
                *flag = f32::from(match target {
                    Target::Object(subject) => subject.find(view) == Some(hit.object),
                    Target::Kind(kind) => world.kind(hit.object).ok() == Some(*kind),
                });
            }
        }
    }
}
