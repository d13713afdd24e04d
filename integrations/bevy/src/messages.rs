//! What the plugin tells the app.

use std::sync::Arc;

use bevy::asset::AssetLoadError;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tickwork::{EventStatus, content, harness};

/// Something happened in the sim, as far as is known: play its sound. It comes once, however often its tick is simulated.
/// One [`SimEventConfirmed`] or [`SimEventCancelled`] follows it, in the same frame if the match is not online.
#[derive(Message, Clone, Debug, PartialEq, Deref)]
pub struct SimEvent(pub tickwork::Event);

/// No rollback can undo this event: count the score.
#[derive(Message, Clone, Debug, PartialEq, Deref)]
pub struct SimEventConfirmed(pub tickwork::Event);

/// A rollback undid this event: stop its sound.
#[derive(Message, Clone, Debug, PartialEq, Deref)]
pub struct SimEventCancelled(pub tickwork::Event);

/// Something went wrong. Its text is for people, and is also logged. If the match could not go on, the state is
/// [`MatchState::Failed`](crate::MatchState::Failed).
#[derive(Message, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// A scene is faulty, or does not suit the game. It has the file, the line and the cause.
    #[error(transparent)]
    Scene(#[from] content::Error),
    /// Bevy could not read a scene's file, as when it is missing.
    #[error(transparent)]
    Asset(Arc<AssetLoadError>),
    /// A step failed, or a command was refused.
    #[error(transparent)]
    Sim(#[from] tickwork::Error),
    /// A replay or a save could not be read, played or written.
    #[error(transparent)]
    File(#[from] harness::FileError),
    /// A replay stopped giving its recorded states. It plays on.
    #[error("the replay differs from its recording from tick {0} on: `tickwork verify` says how")]
    Diverged(u64),
    /// Something was asked that this match cannot do. It goes on.
    #[error("{0}")]
    Refused(String),
    /// A GGRS session could not start or go on.
    #[cfg(feature = "ggrs")]
    #[error(transparent)]
    Ggrs(#[from] harness::netplay::SessionError),
    /// A peer's state differs from this one. The match goes on, and this is not said again.
    #[cfg(feature = "ggrs")]
    #[error("the state at frame {frame} differs from player {}'s", player.0)]
    PeerDesync {
        /// Whose peer has another.
        player: tickwork::PlayerId,
        /// For `write_desync` of the [session](crate::Simulation::session).
        frame: ggrs::Frame,
    },
    /// A server refused or lost this client.
    #[cfg(feature = "net")]
    #[error(transparent)]
    Net(#[from] tickwork::net::NetError),
    /// This client's state differed from the server's, and was corrected.
    #[cfg(feature = "net")]
    #[error("{0}")]
    Desync(tickwork::net::Desync),
}

impl From<AssetLoadError> for MatchError {
    fn from(error: AssetLoadError) -> Self {
        if let AssetLoadError::AssetLoaderError(error) = &error
            && let Some(fault) = error.error().downcast_ref::<content::Error>()
        {
            return Self::Scene(fault.clone());
        }
        Self::Asset(error.into())
    }
}

/// What has happened since the app was last told.
#[derive(Default)]
pub(crate) struct News {
    pub events: Vec<(EventStatus, tickwork::Event)>,
    pub errors: Vec<MatchError>,
    #[cfg(feature = "ggrs")]
    pub peers: Vec<crate::PeerEvent>,
}

impl News {
    /// The value, unless there is an error to tell instead.
    pub fn check<T>(&mut self, result: Result<T, impl Into<MatchError>>) -> Option<T> {
        result.map_err(|error| self.errors.push(error.into())).ok()
    }
}

#[derive(SystemParam)]
pub(crate) struct Writers<'w> {
    new: MessageWriter<'w, SimEvent>,
    confirmed: MessageWriter<'w, SimEventConfirmed>,
    cancelled: MessageWriter<'w, SimEventCancelled>,
    errors: MessageWriter<'w, MatchError>,
    #[cfg(feature = "ggrs")]
    peers: MessageWriter<'w, crate::PeerEvent>,
}

impl Writers<'_> {
    pub fn tell(&mut self, news: News) {
        for (status, event) in news.events {
            match status {
                EventStatus::New => _ = self.new.write(SimEvent(event)),
                EventStatus::Confirmed => _ = self.confirmed.write(SimEventConfirmed(event)),
                EventStatus::Cancelled => _ = self.cancelled.write(SimEventCancelled(event)),
            }
        }
        for error in news.errors {
            error!("{error}");
            self.errors.write(error);
        }
        #[cfg(feature = "ggrs")]
        self.peers.write_batch(news.peers);
    }
}
