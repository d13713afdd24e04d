//! An entity for each of the sim's objects.

mod looks;
mod tracker;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tickwork::snapshot::Shown;
use tickwork::{Content, Kind, ObjectId};

pub use self::looks::LookAppExt;
use self::looks::Looks;
#[cfg(feature = "render")]
pub(crate) use self::looks::OwnLook;
use self::tracker::Changes;
pub(crate) use self::tracker::Tracker;
use crate::{Simulation, TickworkSystems, ToBevy};

/// An entity that mirrors an object. It has a `Name`, a [`Tint`], a `Visibility`, and a `Transform` in world space that is
/// blended between ticks. Add any components and children to it: they go when the object does.
///
/// Nothing that is written to the entity reaches the sim.
#[derive(Component, Clone, Copy, Debug)]
#[component(immutable)]
pub struct SimObject(pub(crate) Shown);

impl SimObject {
    /// The object, for [`Simulation::world`]. The id of a wheel, or of a piece of a spawner's item, names none there.
    pub fn id(&self) -> ObjectId {
        self.0.id
    }

    /// What sort of thing it is. If the game changes that, the object gets a new entity.
    pub fn kind(&self) -> Kind {
        self.0.kind
    }
}

/// An object's colour: its scene's, or what the game has set since.
#[derive(Component, Clone, Copy, Debug, PartialEq, Deref, Reflect)]
#[reflect(Component)]
pub struct Tint(pub LinearRgba);

/// Which entity mirrors which object.
#[derive(Resource, Debug, Default)]
pub struct ObjectMap {
    entities: HashMap<ObjectId, Entity>,
    objects: EntityHashMap<ObjectId>,
}

impl ObjectMap {
    /// An object's entity; `None` once the object is gone.
    pub fn entity(&self, id: ObjectId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// An entity's object. For a mesh that was picked, try its ancestors.
    pub fn object(&self, entity: Entity) -> Option<ObjectId> {
        self.objects.get(&entity).copied()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<ObjectMap>()
        .init_resource::<Looks>()
        .register_type::<Tint>()
        .add_observer(unmap)
        .add_systems(PreUpdate, (follow_changes, blend).chain().in_set(TickworkSystems::Mirror));
}

/// The app may despawn an entity too.
fn unmap(removed: On<Remove, SimObject>, mut map: ResMut<ObjectMap>) {
    if let Some(id) = map.objects.remove(&removed.entity) {
        map.entities.remove(&id);
    }
}

fn follow_changes(world: &mut World) {
    let changes = match world.get_resource_mut::<Simulation>() {
        Some(mut simulation) => std::mem::take(&mut simulation.bypass_change_detection().tracker.changes),
        None => Changes { is_new_level: true, ..default() },
    };
    let map = world.resource::<ObjectMap>();
    let gone: Vec<Entity> = match changes.is_new_level {
        true => map.entities.values().copied().collect(),
        false => changes.went.iter().filter_map(|&id| map.entity(id)).collect(),
    };
    // An id may be listed twice, and the app may have made one entity the child of another.
    gone.into_iter().for_each(|entity| _ = world.try_despawn(entity));

    let Some(tracker) = world.get_resource::<Simulation>().map(|simulation| &simulation.tracker) else {
        return;
    };
    let content = tracker.content.clone();
    let touched: Vec<Shown> = changes.touched.iter().filter_map(|&id| tracker.shown(id).copied()).collect();
    let map = world.resource::<ObjectMap>();
    let place = |&id: &ObjectId| Some((map.entity(id)?, tracker.shown(id)?.transform.to_bevy()));
    for (entity, place) in changes.placed.iter().filter_map(place).collect::<Vec<_>>() {
        world.get_mut::<Transform>(entity).map(|mut transform| transform.set_if_neq(place));
    }
    let mut appeared = Vec::new();
    for shown in touched {
        match world.resource::<ObjectMap>().entity(shown.id) {
            Some(entity) => update(world.entity_mut(entity), &shown, &content),
            None => appeared.push((spawn(world, &shown, &content), shown.kind)),
        }
    }
    looks::add(world, &appeared);
}

fn components(shown: &Shown, content: &Content) -> (Transform, Visibility, Tint) {
    let visibility = if shown.visible { Visibility::Inherited } else { Visibility::Hidden };
    (shown.transform.to_bevy(), visibility, Tint(LinearRgba::from_f32_array(shown.tint(content))))
}

fn spawn(world: &mut World, shown: &Shown, content: &Content) -> Entity {
    let name = world.get_resource::<Simulation>().and_then(|simulation| simulation.world().name(shown.id));
    let name = match (name, content.kind_name(shown.kind)) {
        (Some(name), _) => name.to_owned(),
        (None, Some(kind)) => format!("{kind} {}", shown.id),
        (None, None) => content.label(shown.id),
    };
    // The map comes first, so that an observer of the new entity can use it.
    let entity = world.spawn_empty().id();
    let mut map = world.resource_mut::<ObjectMap>();
    map.entities.insert(shown.id, entity);
    map.objects.insert(entity, shown.id);
    world.entity_mut(entity).insert((SimObject(*shown), Name::new(name), components(shown, content)));
    entity
}

fn update(mut entity: EntityWorldMut<'_>, shown: &Shown, content: &Content) {
    let (transform, visibility, tint) = components(shown, content);
    entity.get_mut::<Transform>().map(|mut it| it.set_if_neq(transform));
    entity.get_mut::<Visibility>().map(|mut it| it.set_if_neq(visibility));
    entity.get_mut::<Tint>().map(|mut it| it.set_if_neq(tint));
}

fn blend(
    simulation: If<Res<Simulation>>,
    map: Res<ObjectMap>,
    mut transforms: Query<&mut Transform, With<SimObject>>,
) {
    let blend = simulation.blend();
    for motion in &simulation.tracker.moving {
        if let Some(mut transform) = map.entity(motion.id).and_then(|entity| transforms.get_mut(entity).ok())
        {
            transform.set_if_neq(motion.from.lerp(&motion.to, blend).to_bevy());
        }
    }
}
