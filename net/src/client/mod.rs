//! The client: it is given packets, time and its player's input, and gives packets back.

mod clock;
mod inbox;
mod outbox;
mod prediction;
mod report;

use std::collections::VecDeque;
use std::time::Duration;

use tickwork_sim::{Command, Event, EventStatus, PlayerId, PlayerInput, Sim};

use self::inbox::{Link, Membership};
use self::outbox::Outbox;
use self::prediction::Prediction;
pub use self::report::{ClientStatus, Confirmed, Desync, Stats};
use crate::error::{NetError, Result};
use crate::frame::{Packed, tidy};
use crate::message::{self, Build, Hello, Report};
use crate::{Role, limits};

/// Between hellos.
const KNOCK: Duration = Duration::from_millis(50);
/// Nothing answers a goodbye, so it is said several times.
const GOODBYES: usize = 4;
/// Reports that are kept for a host that does not ask.
const DESYNCS: usize = 64;

/// What a client asks to be, and for how long.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClientOptions {
    role: Role,
    ticks: Option<u64>,
}

impl ClientOptions {
    /// Default: any player.
    #[must_use]
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Leaves once this many ticks from its first are confirmed. Default: it stays to the end.
    #[must_use]
    pub fn ticks(self, ticks: impl Into<Option<u64>>) -> Self {
        Self { ticks: ticks.into(), ..self }
    }
}

/// One player of a match, or a spectator. A player runs ahead of the server, so that their input is there on time, and
/// guesses what the others do. A spectator trails it, and never guesses.
///
/// [`ClientSocket::update`](crate::ClientSocket::update) drives it. Over a transport of your own, call
/// [`receive`](Self::receive), then [`update`](Self::update), then [`transmit`](Self::transmit), about once a frame.
pub struct Client {
    hello: Hello,
    ticks: Option<u64>,
    tick_rate: u32,
    now: Duration,
    link: Link,
    prediction: Prediction,
    outbox: Outbox,
    player: Option<PlayerId>,
    first_tick: Option<u64>,
    /// The tick at which it leaves, if that is known.
    last_tick: Option<u64>,
    /// What the next update returns.
    failure: Option<NetError>,
    is_over: bool,
    goodbyes: usize,
    desyncs: VecDeque<Desync>,
    stats: Stats,
    packet: Vec<u8>,
}

impl Client {
    /// `sim` is the server's first scene, freshly started, with its levels and threads.
    pub fn new(sim: Sim, options: ClientOptions) -> Self {
        let tick_rate = sim.content().settings().tick_rate;
        Self {
            hello: Hello {
                build: Build::of(&sim),
                role: options.role,
                client: message::nonce(),
                returning_to: 0,
            },
            ticks: options.ticks,
            tick_rate,
            now: Duration::ZERO,
            link: Link::new(Duration::ZERO),
            prediction: Prediction::new(sim),
            outbox: Outbox::new(tick_rate),
            player: None,
            first_tick: None,
            last_tick: None,
            failure: None,
            is_over: false,
            goodbyes: 0,
            desyncs: VecDeque::new(),
            stats: Stats::default(),
            packet: Vec::new(),
        }
    }

    /// What to draw: the present, as far as it is known. For a player it rests on guesses.
    pub fn sim(&self) -> &Sim {
        if self.player.is_some() && !self.is_over {
            &self.prediction.predicted
        } else {
            &self.prediction.confirmed
        }
    }

    /// How far the present is from the sim's tick to the next, from 0 to 1.
    pub fn blend(&self) -> f32 {
        let ahead =
            |it: &Membership| Some(it.clock.ticks()? - self.sim().tick().checked_sub(it.origin)? as f64);
        self.link.membership.as_ref().and_then(ahead).map_or(1.0, |ahead| ahead.clamp(0.0, 1.0) as f32)
    }

    /// The last state that is known to be the server's; `None` until the client is in.
    pub fn confirmed(&self) -> Option<Confirmed> {
        self.prediction.verified
    }

    /// The tick at which it first came in.
    pub fn first_tick(&self) -> Option<u64> {
        self.first_tick
    }

    /// `None` for a spectator, and until it is in.
    pub fn player(&self) -> Option<PlayerId> {
        self.player
    }

    /// Where it stands.
    pub fn status(&self) -> ClientStatus {
        match &self.link.membership {
            _ if self.is_over => ClientStatus::Over,
            _ if self.link.is_lost(self.now) => ClientStatus::Lost,
            None => ClientStatus::Connecting,
            Some(membership) if membership.clock.ticks().is_none() => ClientStatus::Waiting,
            Some(_) => ClientStatus::Playing,
        }
    }

    /// Whether the match has ended, or the client has left or failed.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// How its connection is doing.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// Queues a command of the player's. It is played once, after those before it, even if the connection breaks and is
    /// made again. Whatever sender it names, the game is told this player.
    ///
    /// # Errors
    /// If the sim would refuse it, it passes a limit, or this is a spectator.
    pub fn send(&mut self, command: &Command) -> Result {
        self.send_at(0, command)
    }

    /// [`send`](Self::send), for a command that is to wait for the step from `tick`. Those after it wait too.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    pub fn send_at(&mut self, tick: u64, command: &Command) -> Result {
        if self.hello.role == Role::Spectator {
            return Err(NetError::Invalid("a spectator sends no commands".to_owned()));
        }
        let full = || NetError::Invalid(format!("the limit is {} queued commands", limits::QUEUED_COMMANDS));
        self.outbox.queue(tick, Packed::of(self.sim(), command)?).then_some(()).ok_or_else(full)
    }

    /// The game's events that have become new, confirmed or cancelled since the last call.
    pub fn take_events(&mut self) -> Vec<(EventStatus, Event)> {
        self.prediction.ledger.drain()
    }

    /// The differences from the server that have been corrected since the last call.
    pub fn take_desyncs(&mut self) -> Vec<Desync> {
        self.desyncs.drain(..).collect()
    }

    /// Leaves the match. The next [`transmit`](Self::transmit) says so.
    pub fn leave(&mut self) {
        if !std::mem::replace(&mut self.is_over, true) {
            self.goodbyes = GOODBYES;
            self.prediction.conclude();
        }
    }

    /// Starts afresh on a new connection to the same match, as the same player. No packet of the old one may reach it.
    pub fn reconnect(&mut self) {
        self.link = Link::new(self.now);
    }

    /// Takes a packet of the server's.
    pub fn receive(&mut self, packet: &[u8]) {
        if !self.is_over && self.failure.is_none() {
            self.failure = self.link.receive(packet, self.first_tick.is_some()).err();
        }
    }

    /// Lets time pass: confirms the server's frames, rolls back if a guess was wrong, and plays on to the present.
    ///
    /// `input` is asked once for each new tick, with the sim that is about to step from it. That sim is of an earlier tick
    /// where a guess can go no further, as before a change of level. A spectator is never asked.
    ///
    /// # Errors
    /// Once, if the client was refused or dropped, a level cannot be loaded, or the match failed. It is then over.
    pub fn update(&mut self, elapsed: Duration, mut input: impl FnMut(u64, &Sim) -> PlayerInput) -> Result {
        self.now += elapsed;
        if self.is_over {
            return Ok(());
        }
        let played = self.take_in(elapsed).and_then(|()| self.play(&mut input));
        let outcome = self.failure.take().map_or(played, Err);
        outcome.inspect_err(|_| self.leave())
    }

    /// Gives `send` the packets that are due, each of at most [`limits::PACKET_BYTES`].
    pub fn transmit(&mut self, mut send: impl FnMut(&[u8])) {
        if self.is_over {
            return (0..std::mem::take(&mut self.goodbyes)).for_each(|_| send(&message::goodbye("")));
        }
        let Link { membership, reliable, knocked_at, began_at, heard_at, .. } = &mut self.link;
        match membership {
            Some(membership) if membership.stream.is_due(self.now, &self.outbox.log, membership.pace()) => {
                let round_trip = membership.clock.round_trip().map(|time| time.as_millis() as u64);
                self.packet.clear();
                Report { stamp: self.now.as_millis() as u64, round_trip, desync: self.prediction.desync() }
                    .put(&mut self.packet);
                let log = (&self.outbox.log, membership.pace());
                membership.stream.transmit(self.now, log, &mut self.packet, &mut send);
                self.outbox.log.forget(membership.stream.acknowledged);
            }
            None if knocked_at.is_none_or(|then| self.now - then >= KNOCK) => {
                (*knocked_at, *began_at) = (Some(self.now), began_at.or(Some(self.now)));
                send(&self.hello.to_packet());
            }
            _ => {}
        }
        if heard_at.is_some() {
            reliable.transmit(self.now, &mut self.packet, &mut send);
        }
    }

    fn play(&mut self, input: &mut impl FnMut(u64, &Sim) -> PlayerInput) -> Result {
        let Some(membership) = &mut self.link.membership else { return Ok(()) };
        let (prediction, last) = (&mut self.prediction, self.last_tick.unwrap_or(u64::MAX));
        let present =
            membership.clock.ticks().map_or(0, |ticks| membership.origin.saturating_add(ticks as u64));
        let is_prompt = self.player.is_some() || membership.has_ended;
        prediction.confirm(if is_prompt { last } else { present.min(last) })?;
        if prediction.verified.is_some_and(|verified| verified.tick >= last) {
            let fault = membership.fault.take();
            self.leave();
            return fault.map_or(Ok(()), |fault| Err(NetError::ServerFault(fault)));
        }
        let Some(player) = self.player else { return Ok(()) };
        let horizon = prediction.decided.saturating_add(limits::prediction_ticks(self.tick_rate));
        let (first, end) = (self.outbox.next_tick().max(prediction.decided), present.min(horizon).min(last));
        for tick in first..end {
            prediction.predict(tick, player, &mut self.outbox, &mut self.stats)?;
            let sim = &prediction.predicted;
            self.outbox.take_turn(tick, tidy(input(tick, sim), sim.input_names()));
        }
        // A rollback waits for a new tick to show, unless the server's frames have overtaken what is shown.
        if first < end || prediction.predicted.tick() < prediction.confirmed.tick() {
            prediction.predict(end, player, &mut self.outbox, &mut self.stats)?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Client({:?}, {:?}, tick {})", self.player, self.status(), self.sim().tick())
    }
}
