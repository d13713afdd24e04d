//! Tickwork's deterministic simulation as a Bevy plugin.
//!
//! The sim stays the only truth. The plugin paces it from Bevy's time, feeds it [`LocalInput`], and mirrors each of its
//! objects as an entity. Systems read it through [`Simulation`], and cannot write to it.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use tickwork_bevy::prelude::*;
//!
//! App::new().add_plugins((DefaultPlugins, TickworkPlugin::new(tickwork::Plain, "level.toml"))).run();
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `render` | Shapes, models, skeletons, lights, a camera and debug lines |
//! | `ggrs` | `Mode::Ggrs`: peers with rollback |
//! | `net` | `Mode::Join`: a dedicated server |
//! | `threads` | Stepping on a thread pool |

mod convert;
mod driver;
mod input;
mod lifecycle;
mod messages;
mod mirror;
mod plugin;
#[cfg(feature = "render")]
mod render;
mod scene;
mod settings;
mod simulation;

/// The version of Tickwork that this crate is built with.
pub use tickwork;

pub use self::convert::{ToBevy, ToSim};
#[cfg(feature = "ggrs")]
pub use self::driver::peers::{PeerEvent, Peers};
#[cfg(feature = "net")]
pub use self::driver::server::Join;
pub use self::input::{LocalInput, Seat};
pub use self::lifecycle::{MatchRequest, MatchState};
pub use self::messages::{MatchError, SimEvent, SimEventCancelled, SimEventConfirmed};
pub use self::mirror::{LookAppExt, ObjectMap, SimObject, Tint};
pub use self::plugin::{TickworkPlugin, TickworkSystems};
#[cfg(feature = "render")]
pub use self::render::{SimCamera, SimGizmos, SimRenderSettings};
pub use self::scene::{SceneSource, SimScene};
pub use self::settings::{Match, Mode};
pub use self::simulation::Simulation;

/// What nearly every app uses. No name in it clashes with Bevy's prelude, as several of Tickwork's own do.
pub mod prelude {
    pub use tickwork::{Buttons, EventKind, Kind, ObjectId, PlayerId, PlayerInput};

    #[cfg(feature = "net")]
    pub use crate::Join;
    pub use crate::{
        LocalInput, LookAppExt, Match, MatchError, MatchRequest, MatchState, Mode, ObjectMap, SimEvent,
        SimEventCancelled, SimEventConfirmed, SimObject, Simulation, TickworkPlugin, TickworkSystems, Tint,
        ToBevy, ToSim,
    };
    #[cfg(feature = "ggrs")]
    pub use crate::{PeerEvent, Peers};
    #[cfg(feature = "render")]
    pub use crate::{SimCamera, SimGizmos, SimRenderSettings};
}

/// Has `cargo test` compile the Rust code of the manual's page.
#[cfg(all(doctest, feature = "ggrs", feature = "net"))]
#[doc = include_str!("../../../docs/bevy.md")]
mod manual {}
