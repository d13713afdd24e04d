//! Who a client is, and what it may be.

use tickwork_sim::PlayerId;

/// One connection to a server. A client that connects again has a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

/// What a client asks to be, or is allowed to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The player that it was before, or else the first who is free.
    #[default]
    Any,
    /// This player.
    Player(PlayerId),
    /// One who watches, and sends no input.
    Spectator,
}

impl Role {
    pub(crate) fn to_byte(self) -> u8 {
        match self {
            Self::Any => 0,
            Self::Spectator => 1,
            Self::Player(player) => player.0.saturating_add(2),
        }
    }

    pub(crate) fn from_byte(byte: u8) -> Self {
        match byte {
            0 => Self::Any,
            1 => Self::Spectator,
            _ => Self::Player(PlayerId(byte - 2)),
        }
    }
}

/// What a ticket, or a transport of your own, vouches for. The default is a stranger who may be anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The account, as the game's backend numbers them. A user's player is kept for them while they are away.
    pub user: Option<u64>,
    /// What the client may be. One who may play may also watch.
    pub role: Role,
}

impl Access {
    /// A known user, who may be anything.
    pub fn user(user: u64) -> Self {
        Self { user: Some(user), role: Role::Any }
    }

    /// Allows only this.
    #[must_use]
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}
