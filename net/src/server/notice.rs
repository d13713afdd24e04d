//! What a server tells its host.

use std::fmt;

use tickwork_harness::FileError;
use tickwork_sim::PlayerId;

use crate::ClientId;

/// Something that happened on a server, outside the game. `Display` gives a line for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a `player` of `None` is a spectator, and the rest is in the names")]
pub enum Notice {
    /// A client was let in.
    Joined { client: ClientId, user: Option<u64>, player: Option<PlayerId> },
    /// A client was not let in. The reason is as the client is told it, so "here" is the client's side.
    Refused { client: ClientId, reason: String },
    /// A client that was let in has gone. There is no reason if it said goodbye.
    Left { client: ClientId, player: Option<PlayerId>, reason: Option<String> },
    /// Enough players are there, and the clock has started.
    Started,
    /// A client's checksum differed, and it was sent the server's state.
    Desync { client: ClientId, player: Option<PlayerId>, tick: u64 },
    /// The match goes on, unrecorded.
    RecordingStopped(FileError),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who =
            |player: &Option<PlayerId>| player.map_or("a spectator".into(), |it| format!("player {}", it.0));
        match self {
            Self::Joined { player, user: None, .. } => write!(f, "{} joined", who(player)),
            Self::Joined { player, user: Some(user), .. } => write!(f, "{} joined: user {user}", who(player)),
            Self::Refused { reason, .. } => write!(f, "a client was refused, and told: {reason}"),
            Self::Left { player, reason: None, .. } => write!(f, "{} left", who(player)),
            Self::Left { player, reason: Some(reason), .. } => {
                write!(f, "{} was dropped: {reason}", who(player))
            }
            Self::Started => f.write_str("the match started"),
            Self::Desync { player, tick, .. } => {
                write!(f, "{} differed at tick {tick}, and was corrected", who(player))
            }
            Self::RecordingStopped(error) => write!(f, "{error}; the match goes on, unrecorded"),
        }
    }
}
