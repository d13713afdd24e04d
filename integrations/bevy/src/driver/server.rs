//! A match on a dedicated server.

use std::net::SocketAddr;
use std::time::Duration;

use tickwork::net::{Client, ClientOptions, ClientSocket, ClientStatus, Smoothing, Ticket};
use tickwork::snapshot::Snapshot;
use tickwork::{PlayerId, PlayerInput, Sim};

use super::{Context, Driver, Elapsed, Result};
use crate::{MatchError, MatchState};

/// How to reach a server. The match's scene must be the one that the server began with.
#[derive(Clone, Debug)]
pub struct Join {
    server: SocketAddr,
    ticket: Option<Ticket>,
    options: ClientOptions,
}

impl Join {
    /// A server on this machine that has no key.
    pub fn loopback(server: SocketAddr) -> Self {
        Self { server, ticket: None, options: ClientOptions::default() }
    }

    /// The server that made `ticket`: at `ticket.server()`, or at another address that leads there.
    pub fn with_ticket(server: SocketAddr, ticket: Ticket) -> Self {
        Self { ticket: Some(ticket), ..Self::loopback(server) }
    }

    /// Asks to be a certain player, or a spectator.
    #[must_use]
    pub fn options(self, options: ClientOptions) -> Self {
        Self { options, ..self }
    }
}

pub(crate) struct Joined {
    pub client: Client,
    socket: ClientSocket,
    smoothing: Smoothing,
    /// The latest tick, as it was shown.
    drawn: Snapshot,
}

impl Joined {
    pub(super) fn new(sim: Sim, join: &Join) -> Result<Self> {
        let socket = match join.ticket.clone() {
            Some(ticket) => ClientSocket::with_ticket(join.server, ticket)?,
            None => ClientSocket::loopback(join.server)?,
        };
        let (drawn, smoothing) = (sim.snapshot(), Smoothing::default());
        Ok(Self { client: Client::new(sim, join.options), socket, smoothing, drawn })
    }
}

impl Driver for Joined {
    fn sim(&self) -> &Sim {
        self.client.sim()
    }

    fn blend(&self) -> f32 {
        self.client.blend()
    }

    fn player(&self, seat: u8) -> Option<PlayerId> {
        self.client.player().filter(|_| seat == 0)
    }

    /// The socket keeps its own time.
    fn advance(&mut self, _: Elapsed, context: &mut Context<'_>) -> Result<MatchState> {
        let Self { client, socket, smoothing, drawn } = self;
        let (player, status, shown) = (client.player(), client.status(), drawn.tick);
        let (mut commands, mut is_asked) = (Vec::new(), false);
        let updated = socket.update(client, |tick, sim| {
            // Which player this is can be read only after the update that lets the client in.
            let Some(player) = player else { return PlayerInput::idle() };
            let mut known = sim.snapshot();
            if !std::mem::replace(&mut is_asked, true) {
                smoothing.correct(drawn, &known);
            }
            smoothing.apply(&mut known);
            context.tracker.capture_as(sim, &known);
            let mut frame = context.input.take(tick, sim, Some(&[player]), context.news);
            commands.append(&mut frame.commands);
            frame.player(player)
        });
        commands.iter().for_each(|command| _ = context.news.check(client.send(command)));
        context.report(client.take_events());
        context.news.errors.extend(client.take_desyncs().into_iter().map(MatchError::Desync));

        let sim = client.sim();
        if is_asked || sim.tick() != shown || client.status() != status || context.tracker.is_stale() {
            let ticks = sim.tick().abs_diff(shown).clamp(1, u16::MAX.into()) as u32;
            smoothing.fade(Duration::from_secs(1) * ticks / sim.content().settings().tick_rate);
            sim.snapshot_into(drawn);
            smoothing.apply(drawn);
            context.tracker.capture_as(sim, drawn);
        }
        updated?;
        if client.status() != status {
            // The server's state has taken the place of the one that was shown.
            context.tracker.cut(sim);
        }
        Ok(match client.status() {
            ClientStatus::Playing if client.player().is_none() => {
                context.input.forget_match();
                MatchState::Playing
            }
            ClientStatus::Playing => MatchState::Playing,
            ClientStatus::Over => MatchState::Ended,
            _ => MatchState::Connecting,
        })
    }

    fn close(&mut self) -> Result {
        if self.client.is_over() {
            return Ok(());
        }
        self.client.leave();
        Ok(self.socket.update(&mut self.client, |_, _| PlayerInput::idle())?)
    }
}
