//! Cameras that take the sim's views.

use std::any::TypeId;

use bevy::camera::visibility::{VisibilitySystems, VisibleEntities};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use tickwork::content::drawing::overview;
use tickwork::snapshot::{Snapshot, View};
use tickwork::{ObjectId, PlayerId};

use super::SimRenderSettings;
use crate::{LocalInput, ObjectMap, Simulation, ToBevy};

/// Gives a camera the place and the lens of one of the sim's views. While that view is missing, it takes the scene's first
/// camera, or else frames the whole scene. Add one with a viewport for each seat, to split the screen.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[require(Camera3d, Following)]
#[non_exhaustive]
pub enum SimCamera {
    /// What the player at one of this app's [seats](LocalInput::seat) sees.
    Seat(u8),
    /// What any player sees.
    Player(PlayerId),
    /// The scene's camera of this name.
    Named(String),
}

#[derive(Component, Default)]
pub(super) struct Following {
    /// What the eye is inside.
    hides: Option<ObjectId>,
    /// The view of everything, with the level and the aspect that it is for.
    overview: Option<((u64, f32), View)>,
}

/// The camera of an app that has none.
#[derive(Component)]
pub(super) struct Provided;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, hide_own_body.after(VisibilitySystems::CheckVisibility));
}

pub(super) fn provide(
    mut commands: Commands,
    (simulation, settings): (Option<Res<Simulation>>, Res<SimRenderSettings>),
    own: Query<(), (With<Camera3d>, Without<Provided>)>,
    mut provided: Query<(Entity, &mut Camera), With<Provided>>,
) {
    let wanted = simulation.filter(|_| settings.camera && own.is_empty());
    let sky = wanted
        .map(|it| Color::from(LinearRgba::from_f32_array_no_alpha(it.tracker.content.scene().sky.horizon)));
    match (sky, provided.iter_mut().next()) {
        (Some(sky), None) => {
            // It draws before a camera for the app's interface. Bevy's default tone curve needs a feature of its own.
            let camera = Camera { order: -1, clear_color: sky.into(), ..default() };
            commands.spawn((
                Provided,
                Name::new("default camera"),
                SimCamera::Seat(0),
                camera,
                Tonemapping::KhronosPbrNeutral,
            ));
        }
        (Some(sky), Some((_, mut camera))) if !matches!(camera.clear_color, ClearColorConfig::Custom(it) if it == sky) =>
        {
            camera.clear_color = sky.into();
        }
        (None, Some((entity, _))) => commands.entity(entity).despawn(),
        _ => {}
    }
}

impl SimCamera {
    fn view(&self, simulation: &Simulation, snapshot: &Snapshot) -> Option<View> {
        let of_player =
            |player| snapshot.players.iter().find(|(other, _)| Some(*other) == player).map(|(_, view)| view);
        let own = match self {
            &Self::Seat(seat) => of_player(simulation.player(seat)),
            &Self::Player(player) => of_player(Some(player)),
            Self::Named(name) => snapshot.cameras.iter().find(|view| view.id == snapshot.content.id(name)),
        };
        own.or(snapshot.cameras.first()).copied()
    }
}

pub(super) fn follow(
    simulation: If<Res<Simulation>>,
    input: Res<LocalInput>,
    mut cameras: Query<(&SimCamera, &mut Following, &mut Transform, &mut Projection)>,
) {
    let Some([previous, current]) = simulation.tracker.snapshots() else { return };
    for (camera, mut following, mut transform, mut projection) in &mut cameras {
        let view = match camera.view(&simulation, current) {
            Some(now) => now.blended(&camera.view(&simulation, previous).unwrap_or(now), simulation.blend()),
            None => {
                let aspect =
                    if let Projection::Perspective(lens) = &*projection { lens.aspect_ratio } else { 1.0 };
                let key = (current.content.look_hash(), aspect);
                following.overview.take_if(|(known, _)| *known != key);
                following.overview.get_or_insert_with(|| (key, overview(current, aspect))).1
            }
        };
        following.hides = view.hides;
        let mut eye = view.eye.to_bevy();
        // A player's own eyes turn with the mouse at once, and not a tick later.
        eye.rotation = view.id.and_then(|id| input.aim_of(id)).unwrap_or(eye.rotation);
        transform.set_if_neq(eye);
        if let Projection::Perspective(lens) = &*projection
            && (lens.fov, lens.near, lens.far) != (view.fov, view.near, view.far)
        {
            let (View { fov, near, far, .. }, near_clip_plane) = (view, vec4(0.0, 0.0, -1.0, -view.near));
            *projection = PerspectiveProjection { fov, near, far, near_clip_plane, ..*lens }.into();
        }
    }
}

/// A body is hidden from the one camera that is inside it. Others still see it, and it still casts a shadow.
fn hide_own_body(
    mut cameras: Query<(&Following, &mut VisibleEntities), With<SimCamera>>,
    map: Res<ObjectMap>,
    painted: Query<&super::dress::Painted>,
) {
    for (following, mut visible) in &mut cameras {
        if let Some(body) = following.hides.and_then(|id| painted.get(map.entity(id)?).ok()) {
            visible.get_mut(TypeId::of::<Mesh3d>()).retain(|&mesh| !body.has(mesh));
        }
    }
}
