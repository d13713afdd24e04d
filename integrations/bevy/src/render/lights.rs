//! The scene's lights in Bevy's physical units, for its default exposure.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::camera::Exposure;
use bevy::prelude::*;
use tickwork::scene::{Light, LightKind};

use super::SimRenderSettings;
use super::library::Library;
use crate::{SimObject, Simulation, ToBevy};

/// The sun of a scene that has no lights.
#[derive(Component)]
pub(super) struct DefaultSun;

/// The nits that show as white.
fn white() -> f32 {
    Exposure::default().exposure().recip()
}

fn insert(entity: &mut EntityCommands<'_>, light: &Light) {
    let (color, lux) =
        (LinearRgba::from_f32_array_no_alpha(light.color).into(), light.intensity * white() * PI);
    // Tickwork's lamps fade more gently than by the square. The two agree at a quarter of the range.
    let intensity = lux * 4.0 * PI * (light.range / 6.0).powi(2);
    let (range, shadow_maps_enabled) = (light.range, light.shadows);
    let outer_angle = (light.cone / 2.0).min(FRAC_PI_2 - 0.01);
    match light.kind {
        LightKind::Directional => {
            entity.insert(DirectionalLight { color, illuminance: lux, shadow_maps_enabled, ..default() })
        }
        LightKind::Spot => {
            let inner_angle = outer_angle * 0.8;
            entity.insert(SpotLight {
                color,
                intensity,
                range,
                shadow_maps_enabled,
                outer_angle,
                inner_angle,
                ..default()
            })
        }
        _ => entity.insert(PointLight { color, intensity, range, shadow_maps_enabled, ..default() }),
    };
}

pub(super) fn add_lamps(
    mut commands: Commands,
    objects: Query<(Entity, &SimObject), Added<SimObject>>,
    library: Res<Library>,
) {
    for (entity, object) in &objects {
        if let Some(light) = object.0.light(&library.content).filter(|light| light.kind != LightKind::Ambient)
        {
            insert(&mut commands.spawn(ChildOf(entity)), &light);
        }
    }
}

pub(super) fn surround(
    mut commands: Commands,
    (simulation, settings): (Option<Res<Simulation>>, Res<SimRenderSettings>),
    suns: Query<Entity, With<DefaultSun>>,
    mut ambient: ResMut<GlobalAmbientLight>,
) {
    let snapshots =
        simulation.as_ref().filter(|_| settings.surroundings).and_then(|it| it.tracker.snapshots());
    let lights =
        snapshots.iter().flat_map(|[_, current]| current.scenery.lights.iter().chain(&current.lights));
    let sun = lights.clone().find(|it| it.id.is_none() && it.light.kind == LightKind::Directional);
    match (sun, suns.iter().next()) {
        (Some(sun), None) => {
            let place = Transform::default().looking_to(sun.direction.to_bevy(), Vec3::Y);
            insert(&mut commands.spawn((DefaultSun, Name::new("default sun"), place)), &sun.light);
        }
        (None, Some(entity)) => commands.entity(entity).despawn(),
        _ => {}
    }
    let glow = lights.filter(|it| it.light.kind == LightKind::Ambient);
    let color =
        LinearRgba::from_vec3(glow.map(|it| Vec3::from(it.light.color) * it.light.intensity).sum()).into();
    if snapshots.is_some() && (ambient.color, ambient.brightness) != (color, white()) {
        (ambient.color, ambient.brightness) = (color, white());
    }
}
