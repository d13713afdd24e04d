//! One connection, as the client sees it, and acting on what the server sends.

use std::time::Duration;

use tickwork_sim::Sim;

use super::clock::Clock;
use super::{Client, DESYNCS};
use crate::error::{NetError, Result};
use crate::frame::{FRAME_BYTES, Origin, read_frame};
use crate::message::{Echo, GOODBYE, Message, PLAY, RELIABLE, Welcome, unpack_state};
use crate::packing::Packer;
use crate::reliable::Reliable;
use crate::stream::{Pace, Stream};
use crate::wire::{Malformed, Reader, require};
use crate::{Role, limits};

/// Pieces of the server's stream that are kept while an earlier one is missing.
const EARLY_PIECES: usize = 4096;

impl From<Malformed> for NetError {
    fn from(_: Malformed) -> Self {
        Self::Connection("the server sent a malformed message".to_owned())
    }
}

pub(super) struct Link {
    pub reliable: Reliable,
    pub membership: Option<Membership>,
    pub knocked_at: Option<Duration>,
    /// When it first said hello.
    pub began_at: Option<Duration>,
    pub heard_at: Option<Duration>,
    /// Whether a packet has come since the last update, which has yet to say how much time has passed.
    just_heard: bool,
}

/// What there is once the server's state has come.
pub(super) struct Membership {
    pub origin: u64,
    pub stream: Stream,
    packer: Packer,
    pub clock: Clock,
    /// Ticks that share a packet of the server's.
    batch: u8,
    /// The last that came since the last update.
    echo: Option<Echo>,
    /// The server's state, until the frames have reached its tick.
    correction: Option<Sim>,
    pub has_ended: bool,
    pub fault: Option<String>,
}

impl Membership {
    /// A player's turns share packets as the server's frames do, unless that would make their repeats late.
    pub fn pace(&self) -> Pace {
        Pace { batch: if self.stream.copies() > 1 { 1 } else { self.batch }, players: 1 }
    }
}

impl Link {
    pub fn new(now: Duration) -> Self {
        let reliable = Reliable::receiver(now);
        Self {
            reliable,
            membership: None,
            knocked_at: None,
            began_at: None,
            heard_at: None,
            just_heard: false,
        }
    }

    pub fn is_lost(&self, now: Duration) -> bool {
        self.heard_at.or(self.began_at).is_some_and(|then| now - then > limits::SILENCE)
            || self.reliable.is_broken()
    }

    pub fn receive(&mut self, packet: &[u8], was_in: bool) -> Result {
        let mut reader = Reader(packet);
        self.just_heard = true;
        match (reader.byte()?, &mut self.membership) {
            (GOODBYE, _) if was_in => return Err(NetError::Dropped(reader.text()?)),
            (GOODBYE, _) => return Err(NetError::Refused(reader.text()?)),
            (RELIABLE, _) => self.reliable.receive(reader)?,
            (PLAY, Some(membership)) => {
                let echo = Echo::read(&mut reader)?;
                if membership.stream.receive(reader)? {
                    (membership.echo, membership.batch) = (Some(echo), echo.batch);
                }
            }
            _ => return Err(Malformed.into()),
        }
        Ok(())
    }
}

impl Client {
    /// Acts on the packets that have come.
    pub(super) fn take_in(&mut self, elapsed: Duration) -> Result {
        if std::mem::take(&mut self.link.just_heard) {
            self.link.heard_at = Some(self.now);
        }
        while let Some(bytes) = self.link.reliable.next(self.now)? {
            let mut reader = Reader(&bytes);
            match (Message::read(&mut reader)?, &mut self.link.membership) {
                (Message::Welcome(welcome), None) => self.come_in(welcome, &unpack_state(reader)?)?,
                (Message::Correction, Some(membership)) => {
                    let mut theirs = self.prediction.confirmed.fork();
                    theirs.load_state_bytes(&unpack_state(reader)?)?;
                    require(self.prediction.desync().is_some_and(|wrong| wrong <= theirs.tick()))?;
                    membership.correction = Some(theirs);
                }
                (Message::End { last_tick, fault }, Some(membership)) => {
                    let stays = self.last_tick.is_none_or(|own| last_tick <= own);
                    (membership.has_ended, membership.fault) = (true, fault.filter(|_| stays));
                    self.last_tick = self.last_tick.filter(|_| !stays).or(Some(last_tick));
                }
                _ => return Err(Malformed.into()),
            }
        }
        let Some(membership) = &mut self.link.membership else { return Ok(()) };
        let prediction = &mut self.prediction;
        while let Some(record) = membership.stream.next(FRAME_BYTES)? {
            let own = self.player.map(Origin::Client);
            let seen = |origin| {
                if Some(origin) == own {
                    self.outbox.played()
                }
            };
            let before = (&mut membership.packer, &mut prediction.latest);
            let frame = read_frame(record, before, &prediction.confirmed, seen)?;
            prediction.frames.push_back(frame);
            prediction.decided = prediction.decided.checked_add(1).ok_or(Malformed)?;
        }
        if let Some(theirs) = membership.correction.take_if(|theirs| theirs.tick() <= prediction.decided) {
            self.desyncs.truncate(DESYNCS - 1);
            self.desyncs.push_back(prediction.correct(theirs)?);
            self.stats.desyncs += 1;
        }
        membership.echo.take().into_iter().for_each(|echo| membership.clock.hear(echo, self.now));
        let batch = if self.player.is_some() { membership.pace().batch } else { membership.batch };
        membership.clock.advance(self.now, elapsed, membership.stream.copies() * usize::from(batch));
        self.stats.round_trip = membership.clock.round_trip().unwrap_or_default();
        self.stats.loss = membership.stream.loss();
        Ok(())
    }

    fn come_in(&mut self, welcome: Welcome, state: &[u8]) -> Result {
        self.stats.desyncs += u64::from(self.prediction.desync().is_some());
        self.prediction.start(state)?;
        let tick = self.prediction.confirmed.tick();
        self.outbox.restart(tick, self.tick_rate, welcome.commands_played);
        self.stats.reconnections += u64::from(self.first_tick.is_some());
        let first = *self.first_tick.get_or_insert(tick);
        let own_last = self.ticks.map(|ticks| first.saturating_add(ticks));
        self.last_tick = own_last.into_iter().chain(welcome.last_tick).min();
        self.player = welcome.player;
        self.hello.role = welcome.player.map_or(Role::Spectator, Role::Player);
        self.hello.returning_to = welcome.match_id;
        self.link.membership = Some(Membership {
            origin: welcome.origin,
            stream: Stream::new(0, welcome.offset, EARLY_PIECES),
            packer: Packer::default(),
            batch: 1,
            clock: Clock::new(self.tick_rate, welcome.player.is_some()),
            echo: None,
            correction: None,
            has_ended: false,
            fault: None,
        });
        Ok(())
    }
}
