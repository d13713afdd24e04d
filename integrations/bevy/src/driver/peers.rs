//! A match between peers, over GGRS.

use std::path::PathBuf;
use std::sync::Arc;

use bevy::prelude::Message;
use ggrs::{DesyncDetection, GgrsEvent, NonBlockingSocket, P2PSession, SessionBuilder, SessionState};
use tickwork::harness::RecordOptions;
use tickwork::harness::netplay::{Address, Config, Session, SessionError};
use tickwork::{Accumulator, InputFrame, PlayerId, Sim};

use super::{Context, Driver, Elapsed, Result};
use crate::messages::News;
use crate::{MatchError, MatchState};

/// Frames between the checksums that peers compare. More: a desync is found later.
const COMPARE_EVERY: u32 = 10;

type Builder<A> = SessionBuilder<Config<A>>;
type Opened<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Connect = dyn Fn(&mut Session) -> Opened<Box<dyn Link>> + Send + Sync;

/// How to reach a match's peers. GGRS's handles are the players' numbers.
#[derive(Clone)]
pub struct Peers {
    connect: Arc<Connect>,
    record: Option<PathBuf>,
}

impl Peers {
    /// `connect` adds the players to a builder and opens a socket, once the scene has loaded. The builder already has the
    /// scene's tick rate, and desync detection.
    pub fn new<A: Address, S: NonBlockingSocket<A> + 'static>(
        connect: impl Fn(Builder<A>) -> Opened<(Builder<A>, S)> + Send + Sync + 'static,
    ) -> Self {
        let connect = move |session: &mut Session| -> Opened<Box<dyn Link>> {
            let builder = SessionBuilder::new()
                .with_fps(session.sim().content().settings().tick_rate as usize)?
                .with_desync_detection_mode(DesyncDetection::On { interval: COMPARE_EVERY });
            let (builder, socket) = connect(builder)?;
            Ok(Box::new(builder.start_p2p_session(session.socket(socket))?))
        };
        Self { connect: Arc::new(connect), record: None }
    }

    /// Records the confirmed ticks to this file.
    #[must_use]
    pub fn record(self, path: impl Into<PathBuf>) -> Self {
        Self { record: Some(path.into()), ..self }
    }
}

impl std::fmt::Debug for Peers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Peers").field("record", &self.record).finish_non_exhaustive()
    }
}

/// What has become of a remote player of a GGRS match.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PeerEvent {
    /// Their peer has answered.
    Connected(PlayerId),
    /// It has fallen silent.
    Interrupted(PlayerId),
    /// It is heard again.
    Resumed(PlayerId),
    /// It has gone, and the game gets a `left` event.
    Disconnected(PlayerId),
}

/// A GGRS session, whatever its addresses are.
trait Link: Send + Sync {
    fn local_players(&self) -> Vec<PlayerId>;

    /// Takes GGRS's events, and says whether every peer has answered.
    fn poll(&mut self, news: &mut News) -> bool;

    fn advance(
        &mut self,
        session: &mut Session,
        frame: &InputFrame,
    ) -> std::result::Result<bool, SessionError>;
}

impl<A: Address> Link for P2PSession<Config<A>> {
    fn local_players(&self) -> Vec<PlayerId> {
        let mut players: Vec<_> =
            self.local_player_handles().into_iter().map(|it| PlayerId(it as u8)).collect();
        players.sort_unstable();
        players
    }

    fn poll(&mut self, news: &mut News) -> bool {
        // Once it runs, the session polls on each tick.
        if self.current_state() != SessionState::Running {
            self.poll_remote_clients();
        }
        for event in self.events().collect::<Vec<_>>() {
            let at = |address: A| {
                let handles = self.handles_by_address(address).into_iter();
                handles.filter(|&handle| handle < self.num_players()).map(|handle| PlayerId(handle as u8))
            };
            match event {
                GgrsEvent::Synchronized { addr } => news.peers.extend(at(addr).map(PeerEvent::Connected)),
                GgrsEvent::NetworkInterrupted { addr, .. } => {
                    news.peers.extend(at(addr).map(PeerEvent::Interrupted))
                }
                GgrsEvent::NetworkResumed { addr } => news.peers.extend(at(addr).map(PeerEvent::Resumed)),
                GgrsEvent::Disconnected { addr } => news.peers.extend(at(addr).map(PeerEvent::Disconnected)),
                GgrsEvent::DesyncDetected { addr, frame, .. } => {
                    news.errors.extend(at(addr).map(|player| MatchError::PeerDesync { player, frame }));
                }
                GgrsEvent::Synchronizing { .. } | GgrsEvent::WaitRecommendation { .. } => {}
            }
        }
        self.current_state() == SessionState::Running
    }

    fn advance(
        &mut self,
        session: &mut Session,
        frame: &InputFrame,
    ) -> std::result::Result<bool, SessionError> {
        session.advance(self, |player| frame.player(player))
    }
}

pub(crate) struct WithPeers {
    pub session: Session,
    /// `None` once it is closed, which frees its port.
    link: Option<Box<dyn Link>>,
    players: Vec<PlayerId>,
    clock: Accumulator,
    /// The last tick whose input was asked for. GGRS may wait, and be offered one tick many times.
    asked: Option<u64>,
    offer: InputFrame,
    has_desynced: bool,
}

impl WithPeers {
    pub(super) fn new(sim: Sim, peers: &Peers, options: RecordOptions) -> Result<Self> {
        let tick_rate = sim.content().settings().tick_rate;
        let mut session = Session::new(sim);
        let link = (peers.connect)(&mut session)
            .map_err(|cause| SessionError::Setup(format!("cannot start GGRS: {cause}")))?;
        if let Some(path) = &peers.record {
            session.record(path, options)?;
        }
        let (players, clock) = (link.local_players(), Accumulator::new(tick_rate));
        Ok(Self {
            session,
            link: Some(link),
            players,
            clock,
            asked: None,
            offer: InputFrame::default(),
            has_desynced: false,
        })
    }

    fn play(&mut self, left: u32, context: &mut Context<'_>) -> Result {
        let Some(link) = &mut self.link else { return Ok(()) };
        let tick = self.session.sim().tick();
        if self.asked.replace(tick) != Some(tick) {
            self.offer = context.input.take(tick, self.session.sim(), Some(&self.players), context.news);
            for command in std::mem::take(&mut self.offer.commands) {
                context.news.check(self.session.send(command.player.unwrap_or_default(), &command));
            }
        }
        let advanced = link.advance(&mut self.session, &self.offer);
        context.report(self.session.take_events());
        // While GGRS waits, this shows the same tick twice, so the picture holds still.
        context.show(self.session.sim(), left);
        match advanced {
            Err(SessionError::Desync { frame, player, .. }) => {
                context.news.errors.push(MatchError::PeerDesync { player, frame });
            }
            other => _ = other?,
        }
        Ok(())
    }

    /// Peers that have parted differ in every later comparison too, so only the first is told.
    fn tell_first_desync(&mut self, news: &mut News) {
        news.errors.retain(|error| {
            !matches!(error, MatchError::PeerDesync { .. })
                || !std::mem::replace(&mut self.has_desynced, true)
        });
    }
}

impl Driver for WithPeers {
    fn sim(&self) -> &Sim {
        self.session.sim()
    }

    fn blend(&self) -> f32 {
        self.clock.blend()
    }

    fn player(&self, seat: u8) -> Option<PlayerId> {
        self.players.get(usize::from(seat)).copied()
    }

    fn advance(&mut self, elapsed: Elapsed, context: &mut Context<'_>) -> Result<MatchState> {
        if !self.link.as_mut().is_some_and(|link| link.poll(context.news)) {
            return Ok(MatchState::Connecting);
        }
        (0..self.clock.advance(elapsed.real)).rev().try_for_each(|left| self.play(left, context))?;
        self.tell_first_desync(context.news);
        context.news.errors.extend(self.session.take_recording_error().map(MatchError::from));
        Ok(MatchState::Playing)
    }

    fn close(&mut self) -> Result {
        if self.link.take().is_none() {
            return Ok(());
        }
        // Finishing takes the session. Its confirmed state stays, for the survivors of a match to start again from.
        let last = self.session.confirmed_sim().unwrap_or_else(|_| self.session.sim().fork());
        Ok(std::mem::replace(&mut self.session, Session::new(last)).finish()?)
    }
}
