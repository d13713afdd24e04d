//! The words of the network commands.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, value_parser};

use crate::PlayerId;
use crate::commands::args::{Common, named_file};
use crate::net::{Role, limits};

#[derive(Args)]
pub(in crate::commands) struct Serve {
    /// The scene to play [default: the built-in scene]
    pub scene: Option<PathBuf>,
    /// Where to listen; port 0 takes any that is free. Anywhere but loopback needs --key
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = address)]
    pub listen: SocketAddr,
    /// Let in only clients with tickets of this key
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// The address that tickets are made for [default: the one that it listens on]
    #[arg(long, value_name = "ADDR", requires = "key", value_parser = address)]
    pub public: Option<SocketAddr>,
    /// Start the clock when this many players have joined
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(limits::PLAYERS))]
    pub players: usize,
    /// Refuse more players than this
    #[arg(long, value_name = "N", default_value_t = limits::PLAYERS, value_parser = up_to(limits::PLAYERS))]
    pub max_players: usize,
    /// Refuse more spectators than this
    #[arg(long, value_name = "N", default_value_t = limits::SPECTATORS, value_parser = up_to(limits::SPECTATORS))]
    pub max_spectators: usize,
    /// Give each tick a packet of its own, even with over 8 clients: less lag, for more of the server's time
    #[arg(long)]
    pub every_tick: bool,
    /// End the match after N ticks [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// Write a replay
    #[arg(long, value_name = "FILE", value_parser = named_file())]
    pub record: Option<PathBuf>,
    /// Start another replay file after every N ticks: NAME.0002.replay, and so on
    #[arg(long, value_name = "N", requires = "record", value_parser = value_parser!(u64).range(1..))]
    pub rotate: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(in crate::commands) struct Join {
    /// The server, as HOST:PORT
    #[arg(value_name = "ADDR", value_parser = address)]
    pub server: SocketAddr,
    /// The scene that the server began with [default: the built-in scene]
    #[arg(long, value_name = "FILE")]
    pub scene: Option<PathBuf>,
    /// An input script, of which this player's entries are played; its ticks are the match's
    #[arg(long, value_name = "FILE", conflicts_with = "spectate")]
    pub inputs: Option<PathBuf>,
    #[command(flatten)]
    pub entry: Entry,
    /// Leave after N ticks [default: when the match ends]
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    #[command(flatten)]
    pub common: Common,
}

/// How a client comes in.
#[derive(Args)]
pub(in crate::commands) struct Entry {
    /// A ticket, for a server that has a key
    #[arg(long, value_name = "FILE", requires = "server")]
    pub ticket: Option<PathBuf>,
    #[command(flatten)]
    pub part: Part,
}

#[derive(Args)]
pub(in crate::commands) struct Part {
    /// Be this player [default: the same as before, or the first who is free]
    #[arg(long, value_name = "N", requires = "server", value_parser = value_parser!(u8).range(..limits::PLAYERS as i64))]
    player: Option<u8>,
    /// Only watch
    #[arg(long, requires = "server", conflicts_with = "player")]
    spectate: bool,
}

impl Part {
    pub fn role(&self) -> Role {
        if self.spectate {
            Role::Spectator
        } else {
            self.player.map(PlayerId).map_or(Role::Any, Role::Player)
        }
    }
}

#[derive(Args)]
pub(in crate::commands) struct Key {
    /// The file to write; none is ever replaced
    pub file: PathBuf,
}

#[derive(Args)]
pub(in crate::commands) struct Ticket {
    /// The server's public address, as HOST:PORT
    #[arg(value_name = "ADDR", value_parser = address)]
    pub server: SocketAddr,
    /// The server's key
    #[arg(long, value_name = "FILE")]
    pub key: PathBuf,
    /// A number for whom it admits. The same user comes back as the same player
    #[arg(long, value_name = "N")]
    pub user: u64,
    #[command(flatten)]
    pub part: Part,
    /// The file to write; it replaces only another ticket
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}

fn up_to(limit: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=limit as u64)
}

/// Of a name's addresses, one of IPv4 comes first, so that `localhost` finds a server that listens where it does by default.
pub(in crate::commands) fn address(text: &str) -> Result<SocketAddr, String> {
    let expected = "expected HOST:PORT, as in 127.0.0.1:7777 or [::1]:7777";
    let found = text.trim().to_socket_addrs().map_err(|error| format!("{error}; {expected}"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| expected.to_owned())
}
