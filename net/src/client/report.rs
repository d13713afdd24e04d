//! What a client tells its host.

use std::fmt;
use std::time::Duration;

use tickwork_harness::FieldChange;
use tickwork_sim::value::Value;

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// It is at the door, or its state is on the way.
    Connecting,
    /// It is in, and the match waits for more players.
    Waiting,
    /// It plays, or watches.
    Playing,
    /// The server has fallen silent. A [`ClientSocket`](crate::ClientSocket) connects again by itself.
    Lost,
    /// The match has ended, or the client has left or failed.
    Over,
}

/// A state that had the server's checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Confirmed {
    /// No rollback can change it.
    pub tick: u64,
    /// [`Sim::checksum`](tickwork_sim::Sim::checksum) on that tick.
    pub checksum: u64,
}

/// How a client's connection is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The recent mean.
    pub round_trip: Duration,
    /// The share of recent packets that were lost, on the worse of the two ways.
    pub loss: f32,
    /// Ticks that the last rollback played again.
    pub rollback_depth: u64,
    /// How many there have been.
    pub rollbacks: u64,
    /// How often the checksum differed from the server's.
    pub desyncs: u64,
    /// How often the client came back after losing its connection.
    pub reconnections: u64,
}

/// A tick on which a client's state differed from the server's. The client has taken on the server's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Desync {
    /// The first that differed.
    pub tick: u64,
    /// The first few fields that did: `left` is the client's value, and `right` the server's. There are none if the
    /// server, which keeps four seconds, no longer had that tick.
    pub changes: Vec<FieldChange>,
    /// How many more there are.
    pub more: usize,
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the state differed from the server's at tick {}", self.tick)?;
        let shown = |value: &Option<Value>| value.as_ref().map_or("nothing".to_owned(), Value::to_string);
        for change in &self.changes {
            let (place, ours, theirs) = (change.place(), shown(&change.left), shown(&change.right));
            write!(f, "\n  {place} was {ours:.100} here, and {theirs:.100} on the server")?;
        }
        if self.more > 0 { write!(f, "\n  and {} more", self.more) } else { Ok(()) }
    }
}
