//! The server: it is given packets and time, and gives packets back.

mod connection;
mod door;
mod notice;
mod past;
mod play;
mod seats;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::time::Duration;

use tickwork_harness::{RecordOptions, Recorder};
use tickwork_sim::{Command, Event, EventStatus, Sim};

use self::connection::{Closing, Connection, Member, Phase};
use self::door::Correction;
pub use self::notice::Notice;
use self::play::{Clock, Match};
use crate::error::{NetError, Result};
use crate::frame::Packed;
use crate::message::{self, Build, Message};
use crate::stream::{LONGEST_GAP, Pace};
use crate::{Access, ClientId, limits};

/// From the last player's coming to the first tick, beside their round trip: the time to get ahead in.
const COUNTDOWN: Duration = Duration::from_millis(150);
/// The longest round trip that the start waits for.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// How long after the end clients are given to get the last frames.
const LINGER: Duration = Duration::from_secs(10);
/// Notices that are kept for a host that does not ask.
const NOTICES: usize = 1024;
/// With more connections than this, ticks share packets: each costs the server more than all that is in it.
const FEW_CLIENTS: usize = 8;
/// The packets a second, each way, that there are then. Fewer: other players are seen later.
const SHARED_RATE: u32 = 30;

/// When a match starts and ends, and who has room in it.
#[derive(Clone, Copy, Debug)]
pub struct ServerOptions {
    players: usize,
    max_players: usize,
    max_spectators: usize,
    ticks: Option<u64>,
    every_tick: bool,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            players: 1,
            max_players: limits::PLAYERS,
            max_spectators: limits::SPECTATORS,
            ticks: None,
            every_tick: false,
        }
    }
}

impl ServerOptions {
    /// The clock starts when this many players have joined. Default: 1.
    #[must_use]
    pub fn players(self, players: usize) -> Self {
        Self { players, ..self }
    }

    /// Refuses more players than this. Default: the limit of 64.
    #[must_use]
    pub fn max_players(self, max_players: usize) -> Self {
        Self { max_players, ..self }
    }

    /// Refuses more spectators than this. Default: the limit of 64.
    #[must_use]
    pub fn max_spectators(self, max_spectators: usize) -> Self {
        Self { max_spectators, ..self }
    }

    /// Ends the match after this many ticks. Default: only [`Server::end`] does.
    #[must_use]
    pub fn ticks(self, ticks: impl Into<Option<u64>>) -> Self {
        Self { ticks: ticks.into(), ..self }
    }

    /// Gives each tick a packet of its own, however many clients there are. Players see each other about a tick and a
    /// half sooner, and the server spends twice as long on its socket. Default: only with up to 8 clients; with more,
    /// 30 packets a second go each way.
    #[must_use]
    pub fn every_tick(self, every_tick: bool) -> Self {
        Self { every_tick, ..self }
    }

    fn check(self) -> Result {
        let Self { players, max_players, max_spectators, .. } = self;
        Err(NetError::Invalid(if players.max(max_players) > limits::PLAYERS {
            format!("the limit is {} players", limits::PLAYERS)
        } else if max_spectators > limits::SPECTATORS {
            format!("the limit is {} spectators", limits::SPECTATORS)
        } else if players > max_players {
            format!(
                "the match would never start: it waits for {players} players, and has room for {max_players}"
            )
        } else {
            return Ok(());
        }))
    }
}

/// The one sim that counts. It times the ticks and decides their inputs, and never waits for a client: a player whose
/// input is late repeats their last.
///
/// [`ServerSocket::update`](crate::ServerSocket::update) drives it. Over a transport of your own, call
/// [`connect`](Self::connect) and [`receive`](Self::receive), then [`update`](Self::update), then
/// [`transmit`](Self::transmit), at least once a tick. Packets may be lost, repeated and reordered, but not damaged or forged.
pub struct Server {
    game: Match,
    options: ServerOptions,
    build: Build,
    began_on_later_level: bool,
    match_id: u64,
    origin: u64,
    last_tick: Option<u64>,
    now: Duration,
    clock: Option<Clock>,
    ended_at: Option<Duration>,
    connections: BTreeMap<ClientId, Connection>,
    kicked: BTreeSet<u64>,
    correction: Option<Correction>,
    next_packing: Duration,
    notices: VecDeque<Notice>,
    packet: Vec<u8>,
}

impl Server {
    /// Serves the sim from its present state, of any tick. Clients must have the scene that it has now.
    ///
    /// # Errors
    /// If the options pass a limit, or the state cannot be sent.
    pub fn new(sim: Sim, options: ServerOptions) -> Result<Self> {
        options.check()?;
        message::pack_state(&sim)?;
        Ok(Self {
            options,
            build: Build::of(&sim),
            began_on_later_level: sim.world().level().is_some(),
            match_id: message::nonce().max(1),
            origin: sim.tick(),
            last_tick: options.ticks.map(|ticks| sim.tick().saturating_add(ticks)),
            now: Duration::ZERO,
            clock: None,
            ended_at: None,
            connections: BTreeMap::new(),
            kicked: BTreeSet::new(),
            correction: None,
            next_packing: Duration::ZERO,
            notices: VecDeque::new(),
            packet: Vec::new(),
            game: Match::new(sim, options.max_players),
        })
    }

    /// Records the match from now on, as an ordinary replay. [`finish`](Self::finish) completes it.
    ///
    /// # Errors
    /// If the file cannot be created, or another is being recorded.
    pub fn record(&mut self, path: impl AsRef<Path>, options: RecordOptions) -> Result {
        if self.game.recorder.is_some() {
            return Err(NetError::Invalid("the server is recording already".to_owned()));
        }
        self.game.recorder = Some(Recorder::create(path, &self.game.sim, options)?);
        Ok(())
    }

    /// The match as it stands.
    pub fn sim(&self) -> &Sim {
        &self.game.sim
    }

    /// Queues a command of the host's for the coming tick.
    ///
    /// # Errors
    /// If the sim would refuse it, or it passes a limit.
    pub fn send(&mut self, command: &Command) -> Result {
        let limit = limits::QUEUED_COMMANDS;
        if self.game.host_commands.len() >= limit {
            return Err(NetError::Invalid(format!("the limit is {limit} queued commands")));
        }
        self.game.host_commands.push_back((command.player, Packed::of(&self.game.sim, command)?));
        Ok(())
    }

    /// Drops a client, tells it why, and keeps its user out for the rest of the match.
    pub fn kick(&mut self, client: ClientId, reason: &str) {
        self.kicked.extend(self.connections.get(&client).and_then(|connection| connection.access.user));
        self.close(client, Closing::Dropped(reason.to_owned()));
    }

    /// Ends the match at the present tick. Go on updating until it [is over](Self::is_over).
    pub fn end(&mut self) {
        self.conclude(self.game.sim.tick(), None);
    }

    /// Whether the match has ended, and its clients have all gone or had their time to.
    pub fn is_over(&self) -> bool {
        self.ended_at.is_some_and(|then| self.connections.is_empty() || self.now - then > LINGER)
    }

    /// The game's events since the last call. Each comes as `New` and as `Confirmed`, as it does on a client.
    pub fn take_events(&mut self) -> Vec<(EventStatus, Event)> {
        self.game.ledger.drain()
    }

    /// What has happened outside the game since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.drain(..).collect()
    }

    /// Completes the recording.
    ///
    /// # Errors
    /// If any of it could not be written.
    pub fn finish(self) -> Result {
        self.game.recorder.map_or(Ok(()), |recorder| Ok(recorder.finish(&self.game.sim).map(drop)?))
    }

    /// The time until the next tick is due; `None` while the match waits for players.
    pub fn until_next_tick(&self) -> Option<Duration> {
        self.clock.as_ref().map(Clock::until_next_tick)
    }

    /// Takes a new connection, under an id that no other has. Past the limit, it is ignored.
    pub fn connect(&mut self, client: ClientId, access: Access) {
        if self.connections.len() < limits::CONNECTIONS {
            self.connections.entry(client).or_insert_with(|| Connection::new(access, self.now));
        }
    }

    /// Says that a connection has ended.
    pub fn disconnect(&mut self, client: ClientId) {
        self.close(client, Closing::Lost("its connection ended"));
    }

    /// False once the server is done with a connection, which the transport should then close.
    pub fn is_connected(&self, client: ClientId) -> bool {
        self.connections.contains_key(&client)
    }

    /// Takes a client's packet. A malformed one, or one past a limit, drops that client.
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) {
        let Some(connection) = self.connections.get_mut(&client) else { return };
        let Match { sim, seats, .. } = &mut self.game;
        if let Err(closing) = connection.receive(packet, (sim, &self.build), seats, self.now) {
            self.close(client, closing);
        }
    }

    /// Lets time pass, and plays the ticks that fall due. After a stall it catches up a quarter of a second at most.
    ///
    /// # Errors
    /// Once, if a tick fails. That ends the match; the recording has the input that caused it.
    pub fn update(&mut self, elapsed: Duration) -> Result {
        self.now += elapsed;
        let due = self.clock.as_mut().map_or(0, |clock| clock.advance(elapsed));
        // The packets since the last update came, on average, half way through that time.
        let (now, waited) = (self.now, elapsed.min(LONGEST_GAP) / 2);
        let reading = (now - waited, self.clock.as_ref().map(|clock| clock.reading(waited)));
        let closing = self.connections.iter_mut().filter_map(|(id, connection)| {
            Some((*id, connection.update(now, elapsed, reading, &self.game.log).err()?))
        });
        closing.collect::<Vec<_>>().into_iter().for_each(|(id, closing)| self.close(id, closing));

        let played = self.play(due);
        self.answer_door();
        self.start_if_ready();
        if due > 0 {
            self.correct();
            let needed = self.members().map(|member| member.stream.acknowledged).min();
            self.game.log.forget(needed.unwrap_or(self.game.log.end()));
        }
        played
    }

    /// Gives `send` the packets that are due, each of at most [`limits::PACKET_BYTES`].
    pub fn transmit(&mut self, mut send: impl FnMut(ClientId, &[u8])) {
        let shares = self.connections.len() > FEW_CLIENTS && !self.options.every_tick;
        let batch = if shares { self.game.sim.content().settings().tick_rate / SHARED_RATE } else { 1 };
        let pace = Pace { batch: batch.clamp(1, u8::MAX.into()) as u8, players: self.game.players() };
        for (id, connection) in &mut self.connections {
            connection.transmit(self.now, (&self.game.log, pace), &mut self.packet, &mut |packet| {
                send(*id, packet)
            });
        }
    }

    fn play(&mut self, ticks: u64) -> Result {
        let left = self.last_tick.map_or(u64::MAX, |last| last.saturating_sub(self.game.sim.tick()));
        for _ in 0..if self.ended_at.is_some() { 0 } else { ticks.min(left) } {
            let tick = self.game.sim.tick();
            self.game.step().inspect_err(|error| self.conclude(tick, Some(error.to_string())))?;
        }
        if let Some(error) = self.game.recorder.as_mut().and_then(Recorder::take_error) {
            self.notify(Notice::RecordingStopped(error));
        }
        if self.last_tick == Some(self.game.sim.tick()) {
            self.end();
        }
        Ok(())
    }

    fn start_if_ready(&mut self) {
        if self.clock.is_some() || self.ended_at.is_some() {
            return;
        }
        // A client that knows its round trip has its state.
        let ready = || self.members().filter(|it| it.player.is_some()).filter_map(|it| it.round_trip);
        if ready().count() >= self.options.players {
            let countdown =
                ready().max().map_or(Duration::ZERO, |slowest| COUNTDOWN + slowest.min(LONGEST_WAIT));
            self.clock = Some(Clock::new(self.game.sim.content().settings().tick_rate, countdown));
            self.notify(Notice::Started);
        }
    }

    fn conclude(&mut self, last_tick: u64, fault: Option<String>) {
        if self.ended_at.is_none() {
            self.ended_at = Some(self.now);
            self.game.recorder.iter_mut().for_each(Recorder::flush);
            let (end, members) = (Message::End { last_tick, fault }, self.connections.values_mut());
            members.filter_map(Connection::member_mut).for_each(|member| member.reliable.send(&end, None));
        }
    }

    fn close(&mut self, client: ClientId, closing: Closing) {
        let Some(mut connection) = self.connections.remove(&client) else { return };
        let (reason, is_told) = match closing {
            Closing::Left => (None, false),
            Closing::Lost(reason) => (Some(reason.to_owned()), false),
            Closing::Dropped(reason) => (Some(reason), true),
        };
        let goodbye = reason.as_deref().filter(|_| is_told).map(message::goodbye);
        match (&connection.phase, reason) {
            (Phase::In(member), reason) => {
                let seat = member.player.map(|player| &mut self.game.seats[usize::from(player.0)]);
                seat.filter(|seat| seat.holder == Some(client))
                    .into_iter()
                    .for_each(|seat| seat.vacate(self.now));
                self.notify(Notice::Left { client, player: member.player, reason });
            }
            (Phase::Silent | Phase::AtDoor(_), Some(reason)) if is_told => {
                self.notify(Notice::Refused { client, reason });
            }
            _ => {}
        }
        if let Some(goodbye) = goodbye {
            (connection.phase, connection.since) = (Phase::Out(goodbye, Duration::ZERO), self.now);
            self.connections.insert(client, connection);
        }
    }

    fn members(&self) -> impl Iterator<Item = &Member> {
        self.connections.values().filter_map(Connection::member)
    }

    fn notify(&mut self, notice: Notice) {
        if self.notices.len() == NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back(notice);
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Server(tick {}, {} connections)", self.game.sim.tick(), self.connections.len())
    }
}
