//! The state as named values: what is stored, diffed and inspected.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ids::Ids;
use crate::scene::check::Invalid;
use crate::scene::components::Origin;
use crate::value::Value;
use crate::{Collider, Content, Error, ErrorKind, Look, Object, ObjectId, Result, Rng, Transform, World};

/// A whole state, by name, with no Rust type left in it. Static objects appear only if a game changed them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateDump {
    /// The tick that it holds.
    pub tick: u64,
    /// Each component that some object has, with its objects in id order.
    pub components: BTreeMap<String, Vec<(ObjectId, Value)>>,
    /// Each resource.
    pub resources: BTreeMap<String, Value>,
    /// The [`Content::hash`] of its scene, which alone may load it. [`Sim::migrate`](crate::Sim::migrate)
    /// takes a state into an edit of its scene. With `None`, ids are trusted to mean the same in any scene.
    pub content_hash: Option<u64>,
    /// The names that its scene gives its objects.
    pub names: BTreeMap<ObjectId, String>,
}

impl StateDump {
    /// Notes that it is a state of this scene.
    #[doc(hidden)]
    pub fn belongs_to(&mut self, content: &Content) {
        let ids = self.components.get("transform").into_iter().flatten().map(|row| row.0);
        self.names = ids.filter_map(|id| Some((id, content.name(id)?.to_owned()))).collect();
        self.content_hash = Some(content.hash());
    }

    /// Ids and blueprints are places in a scene, so in another one they would mean other objects.
    fn check_scene(&self, content: &Content) -> Result {
        let ours = content.hash();
        let hashes = self
            .content_hash
            .filter(|&theirs| theirs != ours)
            .map(|theirs| format!("its content hash is {theirs:016x}, and this scene's is {ours:016x}"));
        let mut misnamed = self.names.iter().filter(|&(&id, name)| content.name(id) != Some(name));
        let object = misnamed.next().map(|(&id, name)| match content.name(id) {
            Some(other) => format!("its {name:?} would be {other:?} here"),
            None => format!("its {name:?} would have no name here"),
        });
        let causes = object.into_iter().chain(hashes).reduce(|first, second| format!("{first}; {second}"));
        causes.map_or(Ok(()), |cause| {
            Err(ErrorKind::BadState(format!("it is of other content: {cause}")).into())
        })
    }
}

impl World {
    pub(super) fn objects_in_order(&self) -> Vec<(ObjectId, hecs::EntityRef<'_>)> {
        let mut objects: Vec<_> =
            self.ecs.iter().filter_map(|it| Some((*it.get::<&ObjectId>()?, it))).collect();
        objects.sort_unstable_by_key(|&(id, _)| id);
        objects
    }

    pub(crate) fn dump(&self) -> Result<StateDump> {
        let objects = self.objects_in_order();
        let mut dump = StateDump { tick: self.tick, ..StateDump::default() };
        for entry in &self.rules.components {
            let rows = objects.iter().filter_map(|&(id, entity)| {
                let unwritable = |error| Invalid::from(error).into_error(Some(self.label(id)), entry.name);
                Some(entry.ops.value(entity)?.map(|value| (id, value)).map_err(unwritable))
            });
            let rows: Vec<_> = rows.collect::<Result<_>>()?;
            if !rows.is_empty() {
                dump.components.insert(entry.name.to_owned(), rows);
            }
        }
        for (entry, resource) in self.rules.resources.iter().zip(&self.resources.0) {
            let value = entry
                .ops
                .value(resource)
                .map_err(|error| Invalid::from(error).into_error(None, entry.name))?;
            dump.resources.insert(entry.name.to_owned(), value);
        }
        dump.belongs_to(&self.content);
        Ok(dump)
    }

    /// Fills a world that has no objects yet. `shuffle` seeds the order in which they are stored.
    pub(crate) fn load(&mut self, dump: &StateDump, shuffle: Option<u64>) -> Result {
        dump.check_scene(&self.content)?;
        let bad = |error: Error| Error::from(ErrorKind::BadState(error.to_string()));
        let (rules, content) = (Arc::clone(&self.rules), Arc::clone(&self.content));
        for (entry, resource) in rules.resources.iter().zip(&mut self.resources.0) {
            let read = match dump.resources.get(entry.name) {
                Some(value) => entry.ops.read(value, &content).map(|value| *resource = value),
                None => entry.ops.check(resource, &content),
            };
            read.map_err(|invalid| bad(invalid.into_error(None, entry.name)))?;
        }
        let mut objects = BTreeMap::<ObjectId, Vec<_>>::new();
        for entry in &rules.components {
            for (id, value) in dump.components.get(entry.name).into_iter().flatten() {
                objects.entry(*id).or_default().push((entry, value));
            }
        }
        if !self.resources.get::<Ids>().admits(&objects) {
            return Err(ErrorKind::BadState("its objects do not match its ids".to_owned()).into());
        }
        let mut objects = Vec::from_iter(objects);
        if let Some(seed) = shuffle {
            Rng::new(seed).shuffle(&mut objects);
        }
        let mut builder = hecs::EntityBuilder::new();
        for (id, components) in objects {
            builder.add(id).add(Look::default());
            // An edited scene may have other decorations, which shift the blueprints of its objects but no id.
            let authored = content.authored(id).map(|origin| builder.add(origin)).is_some();
            for (entry, value) in components {
                if authored && entry.type_id == std::any::TypeId::of::<Origin>() {
                    continue;
                }
                let column = entry.ops.read(value, false, &content);
                let column =
                    column.map_err(|invalid| bad(invalid.into_error(Some(content.label(id)), entry.name)))?;
                entry.ops.add(&column, 0, &mut builder);
            }
            if !(builder.has::<Transform>() && builder.has::<Object>() && builder.has::<Origin>()) {
                return Err(
                    ErrorKind::BadState(format!("{} is not a whole object", content.label(id))).into()
                );
            }
            if builder.component_types().filter(|&it| rules.hooks.is_motion(it)).count() > 1 {
                let cause = format!("{} has a way of moving too many", content.label(id));
                return Err(ErrorKind::BadState(cause).into());
            }
            let shapeless = |type_id| rules.components.iter().any(|it| it.shapeless && it.type_id == type_id);
            if builder.has::<Collider>()
                && builder
                    .get::<&Origin>()
                    .is_some_and(|&origin| content.blueprint(origin).collider.is_none())
                && builder.component_types().any(shapeless)
            {
                return Err(
                    ErrorKind::BadState(format!("{} cannot have a collider", content.label(id))).into()
                );
            }
            self.ecs.spawn(builder.build());
        }
        self.tick = dump.tick;
        self.derive_from_state();
        Ok(())
    }

    /// An object's components by their registered names, for inspectors.
    pub fn describe(&self, id: ObjectId) -> Result<Vec<(&'static str, Value)>> {
        let Some(entity) = self.directory.entity(id).and_then(|entity| self.ecs.entity(entity).ok()) else {
            let (transform, object) = (self.get::<Transform>(id)?, self.get::<Object>(id)?);
            let collider = self.get::<Collider>(id).ok().map(|it| ("collider", Value::of(&it)));
            let parts = [("transform", Value::of(&transform)), ("object", Value::of(&object))]
                .into_iter()
                .chain(collider);
            return Ok(parts.filter_map(|(name, value)| Some((name, value.ok()?))).collect());
        };
        Ok(self.components_of(entity))
    }

    pub(crate) fn components_of(&self, entity: hecs::EntityRef<'_>) -> Vec<(&'static str, Value)> {
        let entries = self.rules.components.iter();
        entries.filter_map(|entry| Some((entry.name, entry.ops.value(entity)?.ok()?))).collect()
    }
}
