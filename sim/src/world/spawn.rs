//! Making and unmaking objects.
//!
//! A pool is nothing but room: in hecs's table for the prefab's components, and in the lists of ids. A
//! despawned object's row and slot are the next spawn's, no table ever shrinks, and every spawn is built
//! afresh from its blueprint. So spawning allocates only past the most that there have ever been, a reused
//! object cannot inherit anything, and pools add nothing to the state.

use std::sync::Arc;

use hecs::Entity;

use crate::math::Quat;
use crate::scene::check::{self, unknown};
use crate::scene::components::Origin;
use crate::scene::content::blueprint::Assembly;
use crate::value::Value;
use crate::world::hierarchy;
use crate::world::state::ids::Ids;
use crate::{
    Content, Detail, Error, ErrorKind, EventKind, Kind, Look, Object, ObjectId, Parent, Result, Rng,
    Transform, World,
};

/// The objects of a family, by their blueprints.
type Made = smallvec::SmallVec<[(Origin, ObjectId); 16]>;

/// Where and how a blueprint is made.
#[derive(Clone, Copy)]
struct Placement {
    id: ObjectId,
    transform: Transform,
    /// Turns its authored velocity.
    turn: Quat,
    parent: Option<ObjectId>,
}

impl World {
    /// Makes an object, and its children, from the prefab of this name. The prefab's own pose and velocity are
    /// relative to `at`, which may be a position or a [`Transform`].
    pub fn spawn(&mut self, prefab: &str, at: impl Into<Transform>) -> Result<ObjectId> {
        let known = self.content.scene().prefabs.keys().map(String::as_str);
        let origin = self
            .content
            .prefab(Kind::new(prefab))
            .ok_or_else(|| Error::refused(unknown("prefab", prefab, known)))?;
        self.spawn_subtree(origin, at.into())
    }

    /// [`spawn`](Self::spawn), by the hash of the prefab's name, as events carry it.
    pub fn spawn_kind(&mut self, prefab: Kind, at: impl Into<Transform>) -> Result<ObjectId> {
        let origin = self
            .content
            .prefab(prefab)
            .ok_or_else(|| Error::refused(format!("there is no prefab of {prefab:?}")))?;
        self.spawn_subtree(origin, at.into())
    }

    /// Makes an invisible object with nothing but a pose, to carry the game's components.
    pub fn spawn_empty(&mut self, at: impl Into<Transform>) -> Result<ObjectId> {
        self.spawn_subtree(Origin::BLANK, at.into())
    }

    /// Removes an object, and everything that is attached to it: [`detach`](Self::detach) first what should stay.
    pub fn despawn(&mut self, id: ObjectId) -> Result {
        let root = self.entity_mut(id)?;
        if self.directory.children(id).next().is_none() {
            self.remove_object(id, root);
            return Ok(());
        }
        for member in self.family(id) {
            let entity = self.entity_mut(member)?;
            self.remove_object(member, entity);
        }
        Ok(())
    }

    fn remove_object(&mut self, id: ObjectId, entity: Entity) {
        let parts = self.ecs.query_one_mut::<(&Object, Option<&Parent>)>(entity);
        let (&Object { kind, .. }, parent) = parts.expect("every object has its flags");
        if let Some(parent) = parent {
            self.directory.unlink(parent.id, id);
        }
        self.ecs.despawn(entity).expect("the directory lists live entities");
        self.retire(id, kind);
    }

    /// Finishes the despawn of an object whose entity is gone. Unlike that, it must be done in a fixed order.
    pub(crate) fn retire(&mut self, id: ObjectId, kind: Kind) {
        self.directory.set(id, None);
        if !id.is_scenery() {
            self.resources.get_mut::<Ids>().release(id);
        }
        self.events.push(EventKind::Despawn, id, None).with(Detail::Kind(kind));
        if self.broad.remove(id) {
            self.disturb(id);
        }
    }

    fn spawn_subtree(&mut self, origin: Origin, at: Transform) -> Result<ObjectId> {
        self.settle_write();
        let content = Arc::clone(&self.content);
        let limit = content.settings().max_objects;
        let mut size = 0;
        let placeable = check::transform(&at).and_then(|()| {
            visit_subtree(&content, origin, &mut |member| {
                size += 1;
                let start = &content.blueprint(member).start;
                check::position("position", at.to_world(start.position))
                    .and(check::scale("scale", at.scale * start.scale))
            })
        });
        placeable.map_err(|invalid| invalid.into_error(None, "spawn"))?;
        if self.object_count() + size > limit as usize {
            return Err(ErrorKind::ObjectLimit(limit).into());
        }
        let mut made = Made::new();
        let id = self.spawn_member(&content, origin, &at, None, &mut made)?;
        debug_assert!(self.object_count() <= limit as usize, "the whole subtree was counted");
        if size > 1 {
            hierarchy::settle_below(self, id);
        }
        self.announce(&made)?;
        Ok(id)
    }

    fn announce(&mut self, made: &[(Origin, ObjectId)]) -> Result {
        if made.is_empty() {
            return Ok(());
        }
        Arc::clone(&self.rules).hooks.spawned.iter().try_for_each(|hook| hook(self, made))
    }

    fn spawn_member(
        &mut self,
        content: &Content,
        origin: Origin,
        at: &Transform,
        parent: Option<ObjectId>,
        made: &mut Made,
    ) -> Result<ObjectId> {
        let limit = || ErrorKind::ObjectLimit(content.settings().max_objects);
        let id = self.resources.get_mut::<Ids>().allocate().ok_or_else(limit)?;
        let blueprint = content.blueprint(origin);
        let entity = self.assemble(
            content,
            origin,
            Placement { id, transform: at.compose(&blueprint.start), turn: at.rotation, parent },
        );
        self.directory.set(id, Some(entity));
        if let Some(parent) = parent.filter(|_| !blueprint.free) {
            self.directory.link(parent, id);
        }
        self.events.push(EventKind::Spawn, id, None).with(Detail::Kind(blueprint.object.kind));
        if blueprint.collider.is_some() && self.update_proxy(id) {
            self.disturb(id);
        }
        made.extend(content.has_relations().then_some((origin, id)));
        for &child in &blueprint.children {
            self.spawn_member(content, child, at, Some(id), made)?;
        }
        Ok(id)
    }

    /// Builds one entity from its blueprint. The caller lists it in the directory.
    fn assemble(&mut self, content: &Content, origin: Origin, placement: Placement) -> Entity {
        let blueprint = content.blueprint(origin);
        if let [part] = &*blueprint.parts
            && blueprint.free
            && blueprint.collider.is_none()
            && !self.bound.components.contains_key(&origin)
        {
            let common = (placement.id, origin, blueprint.object, placement.transform, Look::default());
            if let Some(entity) = part.spawn_alone(&mut self.ecs, common, placement.turn) {
                return entity;
            }
        }
        let attach = |parent| Parent::new(parent, blueprint.joint, content.def(origin).transform);
        let mut assembly = Assembly {
            builder: &mut self.scratch.builder,
            rng: self.resources.get_mut::<Rng>(),
            object: blueprint.object,
            transform: placement.transform,
            velocity: None,
            collider: blueprint.collider,
            parent: placement.parent.filter(|_| !blueprint.free).map(attach),
        };
        blueprint.parts.iter().for_each(|part| part.build(&mut assembly));
        let Assembly { builder, object, transform, velocity, collider, parent, .. } = assembly;
        builder.add(placement.id).add(origin).add(object).add(transform).add(Look::default());
        if let Some(mut velocity) = velocity {
            // An attached object's own motion is in its parent's space, which is already turned.
            if parent.is_none() && placement.turn != Quat::IDENTITY {
                (velocity.linear, velocity.spin) =
                    (placement.turn * velocity.linear, placement.turn * velocity.spin);
            }
            builder.add(velocity);
        }
        if let Some(collider) = collider {
            builder.add(collider);
        }
        if let Some(parent) = parent {
            builder.add(parent);
        }
        for (at, column) in self.bound.components.get(&origin).into_iter().flatten() {
            self.rules.components[*at].ops.add(column, 0, builder);
        }
        self.ecs.spawn(builder.build())
    }

    /// Puts one of the scene's objects into the state, as the scene has it.
    fn place_authored(&mut self, content: &Content, origin: Origin, id: ObjectId) {
        let blueprint = content.blueprint(origin);
        let parent = blueprint.parent.and_then(|parent| content.blueprint(parent).id);
        let entity = self.assemble(
            content,
            origin,
            Placement { id, transform: blueprint.start, turn: Quat::IDENTITY, parent },
        );
        self.directory.set(id, Some(entity));
    }

    /// Moves a static object, and the static objects attached to it, from the content into the state.
    pub(super) fn promote(&mut self, id: ObjectId) {
        let content = Arc::clone(&self.content);
        let origin = content.statics.objects[id.index()].origin;
        self.resources.get_mut::<Ids>().mark_changed(id);
        self.place_authored(&content, origin, id);
        if let Some(parent) = self.parent(id) {
            self.directory.link(parent, id);
        }
        self.update_proxy(id);
        for child in
            content.blueprint(origin).children.iter().filter_map(|&child| content.blueprint(child).id)
        {
            if self.unchanged_static(child).is_some() {
                self.promote(child);
            }
        }
    }

    /// Fills an empty world with the scene's objects.
    pub(crate) fn populate(&mut self) {
        let content = Arc::clone(&self.content);
        for &origin in &content.starters {
            let id = self.resources.get_mut::<Ids>().allocate().expect("baking checked the limit");
            self.place_authored(&content, origin, id);
        }
        self.directory.rebuild_links(&mut self.ecs);
        self.validate_proxies();
        hierarchy::settle(self);
        let related = content.joints.keys().chain(content.ignores.keys());
        let mut made: Made =
            related.filter_map(|&origin| Some((origin, content.blueprint(origin).id?))).collect();
        made.sort_unstable();
        made.dedup();
        self.announce(&made).expect("baking checked the limits");
    }

    /// The components that a new object of a blueprint has, by their names. A prefab's child is given no real parent.
    pub(crate) fn template(&mut self, origin: Origin) -> Vec<(&'static str, Value)> {
        let (content, rng) = (Arc::clone(&self.content), std::mem::take(self.rng()));
        let (blueprint, nothing) = (content.blueprint(origin), ObjectId::from_bits(u64::MAX));
        let parent = blueprint.parent.map(|parent| content.blueprint(parent).id.unwrap_or(nothing));
        let placement = Placement { id: nothing, transform: blueprint.start, turn: Quat::IDENTITY, parent };
        let entity = self.assemble(&content, origin, placement);
        let components = self.ecs.entity(entity).map(|it| self.components_of(it)).unwrap_or_default();
        self.ecs.despawn(entity).expect("it was just spawned");
        *self.rng() = rng;
        components
    }

    /// Makes room for each prefab's `pool`, by building that many and taking them away again.
    pub(crate) fn reserve_pools(&mut self) {
        let content = Arc::clone(&self.content);
        let rng = self.rng().clone();
        let mut stock = Vec::new();
        for prefab in content.prefabs() {
            let mut stock_one = |member: Origin| {
                let (id, start) = (ObjectId::from_bits(0), content.blueprint(member).start);
                let placement = Placement {
                    id,
                    transform: start,
                    turn: Quat::IDENTITY,
                    parent: (member != prefab).then_some(id),
                };
                stock.push(self.assemble(&content, member, placement));
                if stock.len() < content.settings().max_objects as usize { Ok(()) } else { Err(()) }
            };
            if (0..content.def(prefab).pool)
                .try_for_each(|_| visit_subtree(&content, prefab, &mut stock_one))
                .is_err()
            {
                break;
            }
        }
        self.resources.get_mut::<Ids>().reserve(stock.len());
        self.directory.reserve(stock.len());
        self.events.reserve(stock.len());
        for entity in stock {
            self.ecs.despawn(entity).expect("it was just spawned");
        }
        *self.rng() = rng;
        self.tables.update(&self.ecs, &self.rules);
    }
}

/// Visits a blueprint and its descendants, parents first.
fn visit_subtree<E>(
    content: &Content,
    origin: Origin,
    visit: &mut impl FnMut(Origin) -> Result<(), E>,
) -> Result<(), E> {
    visit(origin)?;
    content.blueprint(origin).children.iter().try_for_each(|&child| visit_subtree(content, child, visit))
}
