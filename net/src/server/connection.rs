//! One client, as the server sees it. Nothing that it sends is trusted.

use std::time::Duration;

use tickwork_sim::{PlayerId, Sim};

use super::seats::Seat;
use crate::frame::{Packed, TURN_BYTES, Turns, tidy};
use crate::message::{Build, Echo, GOODBYE, HELLO, Hello, PLAY, PROTOCOL, RELIABLE, Report};
use crate::reliable::Reliable;
use crate::stream::{LONGEST_GAP, Log, Pace, Stream};
use crate::wire::{Malformed, Reader, require};
use crate::{Access, limits};

/// Packets that a client may save up.
const PACKET_BURST: f64 = 2.0 * limits::PACKETS_A_SECOND as f64;
/// Pieces of a client's stream that are kept while an earlier one is missing.
const EARLY_PIECES: usize = 64;
/// How long a client may take nothing of what it is sent.
const STUCK: Duration = Duration::from_secs(30);
/// How long a goodbye is repeated.
const GOODBYE_TIME: Duration = Duration::from_secs(1);

/// Why a connection ends.
#[derive(Debug)]
pub(super) enum Closing {
    /// The client said goodbye.
    Left,
    /// It may come back, so it is not told to stay away.
    Lost(&'static str),
    /// It is told why.
    Dropped(String),
}

impl From<Malformed> for Closing {
    fn from(_: Malformed) -> Self {
        Self::Dropped("it sent a malformed message".to_owned())
    }
}

fn within(holds: bool, what: &str, limit: impl std::fmt::Display) -> Result<(), Closing> {
    if holds { Ok(()) } else { Err(Closing::Dropped(format!("it passed the limit of {limit} {what}"))) }
}

pub(super) enum Phase {
    /// It has not said hello.
    Silent,
    /// It waits for a place and a state.
    AtDoor(Hello),
    In(Box<Member>),
    /// With the packet that says why, and when that was last sent.
    Out(Vec<u8>, Duration),
}

/// A client that has been let in.
pub(super) struct Member {
    pub player: Option<PlayerId>,
    pub reliable: Reliable,
    pub stream: Stream,
    turns: Turns,
    /// The stamp that is to be echoed, until the clock has been read for it.
    stamp: Option<u64>,
    /// With when it came. There is none until the client has its state.
    echo: Option<(Echo, Duration)>,
    pub round_trip: Option<Duration>,
    /// The tick of the last state that it was sent, and when.
    pub state_tick: u64,
    pub corrected_at: Option<Duration>,
    /// A later tick, on which its checksum differed.
    pub desync: Option<u64>,
    caught_up_at: Duration,
}

impl Member {
    pub fn new(player: Option<PlayerId>, sim: &Sim, log: &Log, now: Duration) -> Self {
        Self {
            player,
            reliable: Reliable::sender(now),
            stream: Stream::new(log.end(), 0, EARLY_PIECES),
            turns: Turns::new(sim.tick(), sim.content().settings().tick_rate),
            stamp: None,
            echo: None,
            round_trip: None,
            state_tick: sim.tick(),
            corrected_at: None,
            desync: None,
            caught_up_at: now,
        }
    }

    fn play(
        &mut self,
        mut reader: Reader<'_>,
        sim: &Sim,
        seats: &mut [Seat],
        now: Duration,
    ) -> Result<(), Closing> {
        let (report, acknowledged) = (Report::read(&mut reader)?, self.stream.acknowledged);
        require(report.desync <= Some(sim.tick()))?;
        if !self.stream.receive(reader)? {
            return Ok(());
        }
        if self.stream.acknowledged > acknowledged {
            self.caught_up_at = now;
        }
        // Of several, the one that took longest says most about the lead that the client needs.
        self.stamp = Some(self.stamp.map_or(report.stamp, |other| other.min(report.stamp)));
        self.round_trip = report.round_trip.map(Duration::from_millis).or(self.round_trip);
        self.desync = self.desync.or(report.desync.filter(|&tick| tick > self.state_tick));

        let horizon = sim.tick().saturating_add(limits::prediction_ticks(sim.content().settings().tick_rate));
        while let Some(mut turn) = self.stream.next(TURN_BYTES)? {
            let seat = &mut seats[usize::from(self.player.ok_or(Malformed)?.0)];
            let tick = self.turns.read(&mut turn)?;
            within(tick < horizon, "seconds of input in advance", limits::PREDICTION.as_secs())?;
            seat.push(tick, tidy(self.turns.input, sim.input_names()), sim.tick());
            while !turn.0.is_empty() {
                let command = Packed::read(sim, turn.counted()?)?;
                let affordable = self.turns.allowance.spend(&command);
                within(affordable, "bytes of commands a second", limits::COMMAND_BYTES_A_SECOND)?;
                within(
                    seat.commands.len() < limits::QUEUED_COMMANDS,
                    "queued commands",
                    limits::QUEUED_COMMANDS,
                )?;
                seat.commands.push_back((tick, command));
            }
        }
        Ok(())
    }

    fn check(&mut self, now: Duration, log: &Log) -> Result<(), Closing> {
        let backlog = log.end() - self.stream.acknowledged;
        if backlog == 0 && self.echo.is_some() {
            self.caught_up_at = now;
        }
        let loading = if self.echo.is_none() { self.reliable.progress_at } else { Duration::ZERO };
        if backlog > limits::BACKLOG_BYTES || now - self.caught_up_at.max(loading) > STUCK {
            Err(Closing::Lost("it fell too far behind"))
        } else if self.reliable.is_broken() {
            Err(Closing::Lost("its connection broke"))
        } else {
            Ok(())
        }
    }
}

pub(super) struct Connection {
    pub access: Access,
    pub phase: Phase,
    /// When the phase began.
    pub since: Duration,
    pub heard_at: Duration,
    /// Whether a packet has come since the last update, which has yet to say how much time has passed.
    pub just_heard: bool,
    packets_left: f64,
}

impl Connection {
    pub fn new(access: Access, now: Duration) -> Self {
        let phase = Phase::Silent;
        Self { access, phase, since: now, heard_at: now, just_heard: true, packets_left: PACKET_BURST }
    }

    pub fn member(&self) -> Option<&Member> {
        if let Phase::In(member) = &self.phase { Some(member) } else { None }
    }

    pub fn member_mut(&mut self) -> Option<&mut Member> {
        if let Phase::In(member) = &mut self.phase { Some(member) } else { None }
    }

    pub fn receive(
        &mut self,
        packet: &[u8],
        (sim, build): (&Sim, &Build),
        seats: &mut [Seat],
        now: Duration,
    ) -> Result<(), Closing> {
        let mut reader = Reader(packet);
        if matches!(self.phase, Phase::Out(..)) {
            return if reader.byte() == Ok(GOODBYE) { Err(Closing::Left) } else { Ok(()) };
        }
        (self.just_heard, self.packets_left) = (true, self.packets_left - 1.0);
        within(self.packets_left >= 0.0, "packets a second", limits::PACKETS_A_SECOND)?;
        within(packet.len() <= limits::PACKET_BYTES, "bytes in a packet", limits::PACKET_BYTES)?;
        match (reader.byte()?, &mut self.phase) {
            (GOODBYE, _) => return Err(Closing::Left),
            (HELLO, Phase::Silent) => {
                let theirs = reader.number()?;
                if theirs != PROTOCOL {
                    let reason = format!("the network protocol is number {theirs} here and {PROTOCOL} there");
                    return Err(Closing::Dropped(reason));
                }
                (self.phase, self.since) = (Phase::AtDoor(Hello::read(reader, build.clone())?), now);
            }
            (HELLO, _) => {}
            (RELIABLE, Phase::In(member)) => member.reliable.receive(reader)?,
            (PLAY, Phase::In(member)) => member.play(reader, sim, seats, now)?,
            _ => return Err(Malformed.into()),
        }
        Ok(())
    }

    /// Lets time pass. `clock` is the match's at `came_at`, when the packets since the last update are taken to have come.
    pub fn update(
        &mut self,
        now: Duration,
        elapsed: Duration,
        (came_at, clock): (Duration, Option<i64>),
        log: &Log,
    ) -> Result<(), Closing> {
        let earned = elapsed.as_secs_f64() * f64::from(limits::PACKETS_A_SECOND);
        self.packets_left = (self.packets_left + earned).min(PACKET_BURST);
        if std::mem::take(&mut self.just_heard) {
            self.heard_at = now;
        }
        match &mut self.phase {
            Phase::Out(..) if now - self.since > GOODBYE_TIME => Err(Closing::Left),
            Phase::Out(..) => Ok(()),
            _ if now - self.heard_at > limits::SILENCE => Err(Closing::Lost("it fell silent")),
            Phase::In(member) => {
                if let Some(stamp) = member.stamp.take() {
                    member.echo = Some((Echo { stamp, clock, ..Echo::default() }, came_at));
                }
                member.check(now, log)
            }
            Phase::Silent | Phase::AtDoor(_) => Ok(()),
        }
    }

    pub fn transmit(
        &mut self,
        now: Duration,
        (log, pace): (&Log, Pace),
        packet: &mut Vec<u8>,
        send: &mut impl FnMut(&[u8]),
    ) {
        match &mut self.phase {
            Phase::In(member) => {
                if let Some((echo, came_at)) = member.echo.filter(|_| member.stream.is_due(now, log, pace)) {
                    packet.clear();
                    Echo { held: (now - came_at).as_millis() as u64, batch: pace.batch, ..echo }.put(packet);
                    member.stream.transmit(now, (log, pace), packet, send);
                }
                member.reliable.transmit(now, packet, send);
            }
            Phase::Out(goodbye, sent_at) if now - *sent_at >= LONGEST_GAP => {
                *sent_at = now;
                send(goodbye);
            }
            _ => {}
        }
    }
}
