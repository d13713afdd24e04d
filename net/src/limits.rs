//! What a server and a client refuse.

use std::time::Duration;

/// Players on a server.
pub const PLAYERS: usize = tickwork_sim::limits::PLAYERS;
/// Spectators on a server.
pub const SPECTATORS: usize = 64;
/// Connections of any kind, with those that are still at the door.
pub const CONNECTIONS: usize = PLAYERS + SPECTATORS + 32;
/// Bytes in a packet, before encryption.
pub const PACKET_BYTES: usize = 1300;
/// Packets a second from a client. It may save up two seconds' worth.
pub const PACKETS_A_SECOND: u32 = 1000;
/// Bytes in a packed command.
pub const COMMAND_BYTES: usize = 1024;
/// Bytes of commands a second from a player, counting 16 more for each. It may save up two seconds' worth.
pub const COMMAND_BYTES_A_SECOND: u64 = 4096;
/// Commands that a client or the host has queued and the server has not yet played.
pub const QUEUED_COMMANDS: usize = 4096;
/// Bytes in a state that is sent.
pub const STATE_BYTES: usize = 256 << 20;
/// Bytes of input frames that a client may be behind.
pub const BACKLOG_BYTES: u64 = 16 << 20;
/// How far a client plays ahead of the last frame that it has. Past it, the client waits.
pub const PREDICTION: Duration = Duration::from_secs(2);
/// The silence after which a connection is lost.
pub const SILENCE: Duration = Duration::from_secs(5);
/// How long a ticket admits its holder.
pub const TICKET_LIFETIME: Duration = Duration::from_secs(2 * 60 * 60);
/// Connections that one ticket is good for.
pub const TICKET_USES: usize = 8;

/// [`PREDICTION`] in ticks.
pub(crate) fn prediction_ticks(tick_rate: u32) -> u64 {
    PREDICTION.as_secs() * u64::from(tick_rate)
}
