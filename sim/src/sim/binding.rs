//! What a binding to another language needs: state by name, many starts from one bake, and the pool.

use std::sync::Arc;

use crate::scene::check::Invalid;
use crate::value::Value;
use crate::{ObjectId, Result, Sim, Threads, World};

impl Sim {
    /// A new sim of the same game and scene at the present tick, as if the scene had this seed. Nothing is baked again.
    #[doc(hidden)]
    pub fn reseeded(&self, seed: u64) -> Result<Self> {
        let sim = Self::begin_seeded(self.sibling(), self.tick(), seed)?;
        Ok(Self { levels: self.levels.clone(), layout: Arc::clone(&self.layout), ..sim })
    }
}

impl World {
    /// One entry of [`describe`](Self::describe); `None` if there is no such object, or it has no such component.
    #[doc(hidden)]
    pub fn describe_component(&self, id: ObjectId, name: &str) -> Result<Option<Value>> {
        let Some(entity) = self.directory.entity(id).and_then(|entity| self.ecs.entity(entity).ok()) else {
            let mut parts = self.describe(id).into_iter().flatten();
            return Ok(parts.find(|part| part.0 == name).map(|part| part.1));
        };
        let entry = self.rules.components.iter().find(|entry| entry.name == name);
        let value = entry.and_then(|entry| entry.ops.value(entity)).transpose();
        value.map_err(|error| Invalid::from(error).into_error(Some(self.label(id)), name))
    }

    /// The resource of this registered name, if there is one.
    #[doc(hidden)]
    pub fn describe_resource(&self, name: &str) -> Result<Option<Value>> {
        let found = self.rules.resources.iter().zip(&self.resources.0).find(|(entry, _)| entry.name == name);
        let value = found.map(|(entry, resource)| entry.ops.value(resource)).transpose();
        value.map_err(|error| Invalid::from(error).into_error(None, name))
    }

    /// The registered names of the components, and those of the resources.
    #[doc(hidden)]
    pub fn registered_names(&self) -> [Vec<&'static str>; 2] {
        let (components, resources) = (&self.rules.components, &self.rules.resources);
        [components.iter().map(|it| it.name).collect(), resources.iter().map(|it| it.name).collect()]
    }
}

impl Threads {
    /// Runs `work` on each item, side by side.
    #[doc(hidden)]
    pub fn each<T: Send>(&self, items: &mut [T], work: impl Fn(&mut T) + Sync) {
        self.for_each(items, &mut Vec::<()>::new(), 1, |(), items| items.iter_mut().for_each(&work));
    }
}
