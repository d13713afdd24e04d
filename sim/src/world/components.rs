//! Reading and writing one object's components.

use hecs::Entity;

use crate::scene::content::scenery::Static;
use crate::world::rules::registry::position;
use crate::{Data, Error, ErrorKind, ObjectId, Result, World};

impl World {
    /// A copy of an object's component.
    pub fn get<T: Data>(&self, id: ObjectId) -> Result<T> {
        self.with(id, T::clone)
    }

    /// What `read` makes of an object's component, without copying it.
    pub fn with<T: Data, R>(&self, id: ObjectId, read: impl FnOnce(&T) -> R) -> Result<R> {
        self.peek(id, read).ok_or_else(|| self.absence::<T>(id))
    }

    /// Whether the object exists and has the component.
    pub fn has<T: Data>(&self, id: ObjectId) -> bool {
        match self.directory.entity(id) {
            Some(entity) => self.ecs.satisfies::<&T>(entity),
            None => self.unchanged_static(id).is_some_and(|it| it.component::<T>(&self.content).is_some()),
        }
    }

    /// An object's component, to change. A static object becomes part of the state from then on.
    pub fn get_mut<T: Data>(&mut self, id: ObjectId) -> Result<&mut T> {
        if !self.has::<T>(id) {
            return Err(self.absence::<T>(id));
        }
        let at = self.registered::<T>()?;
        let entity = self.entity_mut(id)?;
        self.wrote(at, id);
        Ok(self.ecs.query_one_mut::<&mut T>(entity).expect("it was just found"))
    }

    /// Gives an object one of the game's components or a [`Collider`](crate::Collider), in place of any that it has.
    pub fn insert<T: Data>(&mut self, id: ObjectId, component: T) -> Result {
        if self.has::<T>(id) {
            *self.get_mut(id)? = component;
            return Ok(());
        }
        let at = self.removable::<T>()?;
        if self.rules.components[at].physical
            && let Some(entity) = self.directory.entity(id).and_then(|entity| self.ecs.entity(entity).ok())
            && let Some(entry) = self.rules.components.iter().find(|entry| {
                entry.shapeless && entity.component_types().any(|type_id| type_id == entry.type_id)
            })
        {
            let name = entry.name;
            return Err(Error::refused(format!(
                "a {name} cannot have a collider: attach an object that has one"
            )));
        }
        let entity = self.entity_mut(id)?;
        self.ecs.insert_one(entity, component).expect("it was just found");
        self.wrote(at, id);
        Ok(())
    }

    /// Takes one of the game's components or a [`Collider`](crate::Collider) from an object, if it has it.
    pub fn remove<T: Data>(&mut self, id: ObjectId) -> Result<Option<T>> {
        let at = self.removable::<T>()?;
        if !self.has::<T>(id) {
            return self.require(id).map(|()| None);
        }
        let entity = self.entity_mut(id)?;
        let component = self.ecs.remove_one(entity).ok();
        self.wrote(at, id);
        Ok(component)
    }

    /// [`with`](Self::with) for the sim's own systems: it builds no error.
    #[inline]
    pub(crate) fn peek<T: Data, R>(&self, id: ObjectId, read: impl FnOnce(&T) -> R) -> Option<R> {
        match self.directory.entity(id) {
            Some(entity) => self.ecs.get::<&T>(entity).ok().map(|component| read(&component)),
            None => self.unchanged_static(id)?.component(&self.content).map(read),
        }
    }

    /// Components of an object in the state, for the sim's own systems: nothing is logged or checked, and the
    /// broad phase is not told.
    #[inline]
    pub(crate) fn raw<Q: hecs::Query>(&mut self, id: ObjectId) -> Option<Q::Item<'_>> {
        self.ecs.query_one_mut::<Q>(self.directory.entity(id)?).ok()
    }

    #[inline]
    pub(crate) fn unchanged_static(&self, id: ObjectId) -> Option<&Static> {
        let in_content = id.is_scenery() && id.generation() == 0 && !self.directory.is_changed(id);
        if in_content { self.content.statics.objects.get(id.index()) } else { None }
    }

    /// Where an object is in the state, after moving it there if it is static.
    pub(crate) fn entity_mut(&mut self, id: ObjectId) -> Result<Entity> {
        self.settle_write();
        if self.unchanged_static(id).is_some() {
            self.promote(id);
        }
        self.directory.entity(id).ok_or_else(|| ErrorKind::NoSuchObject(id).into())
    }

    pub(crate) fn require(&self, id: ObjectId) -> Result {
        if self.exists(id) { Ok(()) } else { Err(ErrorKind::NoSuchObject(id).into()) }
    }

    fn registered<T: Data>(&self) -> Result<usize> {
        position::<T, _>(&self.rules.components).ok_or_else(|| Error::unregistered::<T>("component"))
    }

    fn removable<T: Data>(&self) -> Result<usize> {
        let at = self.registered::<T>()?;
        let entry = &self.rules.components[at];
        if entry.fixed {
            return Err(Error::refused(format!(
                "`{}` comes from a prefab, and cannot be added or removed",
                entry.name
            )));
        }
        Ok(at)
    }

    /// Why `id` has no `T`.
    pub(crate) fn absence<T: Data>(&self, id: ObjectId) -> Error {
        match self.registered::<T>().and_then(|at| self.require(id).map(|()| at)) {
            Ok(at) => ErrorKind::MissingComponent {
                object: self.label(id),
                component: self.rules.components[at].name,
            }
            .into(),
            Err(error) => error,
        }
    }
}
