//! An app's own looks for a kind.

use bevy::ecs::system::SystemId;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tickwork::Kind;

/// Gives objects of a kind looks of your own.
pub trait LookAppExt {
    /// Runs `look` once for each new entity of this kind, beside what the `render` feature draws.
    fn add_look<M>(
        &mut self,
        kind: impl Into<Kind>,
        look: impl IntoSystem<In<Entity>, (), M> + 'static,
    ) -> &mut Self;

    /// [`add_look`](Self::add_look), in place of the object's model or shape.
    fn replace_look<M>(
        &mut self,
        kind: impl Into<Kind>,
        look: impl IntoSystem<In<Entity>, (), M> + 'static,
    ) -> &mut Self;
}

impl LookAppExt for App {
    fn add_look<M>(
        &mut self,
        kind: impl Into<Kind>,
        look: impl IntoSystem<In<Entity>, (), M> + 'static,
    ) -> &mut Self {
        let system = self.register_system(look);
        self.world_mut().get_resource_or_init::<Looks>().0.entry(kind.into()).or_default().push(system);
        self
    }

    fn replace_look<M>(
        &mut self,
        kind: impl Into<Kind>,
        look: impl IntoSystem<In<Entity>, (), M> + 'static,
    ) -> &mut Self {
        let kind = kind.into();
        let mark =
            |In(entity): In<Entity>, mut commands: Commands| _ = commands.entity(entity).insert(OwnLook);
        self.add_look(kind, mark).add_look(kind, look)
    }
}

/// An object whose model or shape is not to be drawn.
#[derive(Component)]
pub(crate) struct OwnLook;

#[derive(Resource, Default)]
pub(super) struct Looks(HashMap<Kind, Vec<SystemId<In<Entity>>>>);

pub(super) fn add(world: &mut World, appeared: &[(Entity, Kind)]) {
    for &(entity, kind) in appeared {
        for look in world.resource::<Looks>().0.get(&kind).cloned().unwrap_or_default() {
            if world.get_entity(entity).is_ok()
                && let Err(error) = world.run_system_with(look, entity)
            {
                error!("a look could not run: {error}");
            }
        }
    }
}
