//! The plugin, and the order of its systems.

use std::sync::Arc;

use bevy::asset::AssetTrackingSystems;
use bevy::input::InputSystems;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use tickwork::Game;

use crate::lifecycle::{self, Host};
use crate::prelude::*;
use crate::{SceneSource, mirror, scene, simulation};

/// Runs a game's matches. Add it after `DefaultPlugins` or `MinimalPlugins`.
pub struct TickworkPlugin {
    game: Arc<dyn Game>,
    first: Option<Match>,
}

impl TickworkPlugin {
    /// Starts a local match of `game` on `scene` at once.
    pub fn new(game: impl Game + 'static, scene: impl Into<SceneSource>) -> Self {
        Self::starting(game, Match::new(scene))
    }

    /// Starts any match at once.
    pub fn starting(game: impl Game + 'static, first: Match) -> Self {
        Self { first: Some(first), ..Self::idle(game) }
    }

    /// Starts nothing until [`MatchRequest::Start`]: for an app that begins with a menu.
    pub fn idle(game: impl Game + 'static) -> Self {
        Self { game: Arc::new(game), first: None }
    }
}

/// The plugin's work. The sets run in this order in `PreUpdate`, after Bevy has read its devices, so `Update` sees this
/// frame's ticks, entities, messages and [`MatchState`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TickworkSystems {
    /// Serves each [`MatchRequest`], and starts a match whose scene has loaded.
    Control,
    /// For your systems that write [`LocalInput`]. It runs only while there is a [`Simulation`].
    Input,
    /// Plays the ticks that are due, and writes their events.
    Step,
    /// Spawns, despawns and moves the entities.
    Mirror,
    /// With the `render` feature: gives the entities their looks, and poses skeletons and cameras.
    Render,
}

impl Plugin for TickworkPlugin {
    fn build(&self, app: &mut App) {
        use TickworkSystems::{Control, Input, Mirror, Render, Step};

        // `MinimalPlugins` has neither.
        if !app.is_plugin_added::<AssetPlugin>() {
            app.add_plugins(AssetPlugin::default());
        }
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.init_state::<MatchState>()
            .init_resource::<LocalInput>()
            .insert_resource(Host::new(self.game.clone(), self.first.clone()))
            .add_message::<MatchRequest>()
            .add_message::<MatchError>()
            .add_message::<SimEvent>()
            .add_message::<SimEventConfirmed>()
            .add_message::<SimEventCancelled>()
            .configure_sets(
                PreUpdate,
                (Control, Input.run_if(resource_exists::<Simulation>), Step, Mirror, Render)
                    .chain()
                    .after(InputSystems)
                    .after(AssetTrackingSystems),
            )
            .add_systems(PreUpdate, lifecycle::control.in_set(Control))
            .add_systems(PreUpdate, (simulation::step, lifecycle::publish_state).chain().in_set(Step))
            .add_plugins((scene::plugin, mirror::plugin));
        #[cfg(feature = "ggrs")]
        app.add_message::<PeerEvent>();
        #[cfg(feature = "render")]
        if app.is_plugin_added::<bevy::pbr::PbrPlugin>() {
            app.add_plugins(crate::render::plugin);
        }
    }
}

impl std::fmt::Debug for TickworkPlugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TickworkPlugin").field("first", &self.first).finish_non_exhaustive()
    }
}
