//! The scene under Bevy's renderer.
//!
//! Models are read by Tickwork's importers and not by Bevy's, so that every format is drawn, and the joints that are posed
//! are the sim's own. `library` makes each appearance into Bevy's assets when it is first seen, `dress` spawns them under
//! the mirrored entities, and `pose`, `lights`, `camera` and `gizmos` follow the snapshots.

mod camera;
mod dress;
mod gizmos;
mod library;
mod lights;
mod materials;
mod meshes;
mod pose;

use std::sync::Arc;

use bevy::prelude::*;

pub use self::camera::SimCamera;
pub use self::gizmos::SimGizmos;
use self::library::Library;
use crate::{Simulation, TickworkSystems};

/// What the plugin adds to a scene by itself.
#[derive(Resource, Clone, Copy, Debug, Reflect)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct SimRenderSettings {
    /// Whether a [`SimCamera`] is spawned while the app has no `Camera3d` of its own. Default true.
    pub camera: bool,
    /// Whether the scene sets `GlobalAmbientLight`, and one with no lights gets a sun. Default true.
    pub surroundings: bool,
}

impl Default for SimRenderSettings {
    fn default() -> Self {
        Self { camera: true, surroundings: true }
    }
}

pub(crate) fn plugin(app: &mut App) {
    let drawing = (dress::dress, dress::repaint, materials::turn_pages, pose::pose, lights::add_lamps);
    let systems = (
        follow_level,
        drawing.chain().run_if(resource_exists::<Library>),
        (lights::surround, camera::provide, camera::follow).chain(),
    );
    app.init_resource::<SimRenderSettings>()
        .register_type::<SimRenderSettings>()
        .add_systems(PreUpdate, systems.chain().in_set(TickworkSystems::Render))
        .add_plugins((camera::plugin, gizmos::plugin));
}

fn follow_level(
    mut commands: Commands,
    simulation: Option<ResMut<Simulation>>,
    library: Option<Res<Library>>,
) {
    let Some(mut simulation) = simulation else {
        return library.iter().for_each(|_| commands.remove_resource::<Library>());
    };
    simulation.bypass_change_detection().keep_snapshots();
    let content = &simulation.tracker.content;
    if !library.is_some_and(|library| Arc::ptr_eq(&library.content, content)) {
        commands.insert_resource(Library::new(content.clone(), simulation.load_assets()));
    }
}
