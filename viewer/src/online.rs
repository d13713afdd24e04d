//! A match on a server.

use tickwork_net::{Client, ClientSocket, ClientStatus, NetError, Smoothing};
use tickwork_sim::PlayerInput;

use crate::ViewOptions;
use crate::error::{Result, ViewError};

/// A client and its socket. Make it with [`Source::joined`](crate::Source::joined).
#[derive(Debug)]
pub struct Online {
    pub(crate) client: Client,
    pub(crate) socket: ClientSocket,
    pub(crate) smoothing: Smoothing,
    /// What ended the match, unless it ended well.
    pub(crate) failure: Option<NetError>,
}

impl Online {
    /// Waits to be let in, so that a refusal needs no window.
    pub(crate) fn enter(&mut self, options: &ViewOptions) -> Result {
        if options.record.is_some() || options.tick.is_some() || options.players != 1 {
            let reason =
                "a match on a server has one player here, and the server records it and keeps its time";
            return Err(ViewError::Invalid(reason.to_owned()));
        }
        while self.client.first_tick().is_none() && !self.client.is_over() && !(options.should_close)() {
            self.socket.wait();
            self.socket.update(&mut self.client, |_, _| PlayerInput::idle())?;
        }
        Ok(())
    }

    pub(crate) fn leave(&mut self) -> Result {
        self.client.leave();
        self.socket.update(&mut self.client, |_, _| PlayerInput::idle())?;
        self.failure.take().map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// A line on how the connection is doing.
    pub(crate) fn summary(&self) -> String {
        let stats = self.client.stats();
        let (time, depth, loss) = (stats.round_trip.as_millis(), stats.rollback_depth, stats.loss * 100.0);
        match self.client.status() {
            ClientStatus::Playing => {
                format!("round trip {time} ms   ·   rollback {depth}   ·   loss {loss:.0}%")
            }
            ClientStatus::Waiting => format!("Waiting for players   ·   round trip {time} ms"),
            ClientStatus::Over if self.failure.is_some() => "Disconnected".to_owned(),
            ClientStatus::Over => format!("The match ended at tick {}", self.client.sim().tick()),
            _ => "Connecting again".to_owned(),
        }
    }
}
