//! Inputs, sent redundantly.
//!
//! A reliable channel repeats what is lost a round trip later, and everything behind it waits. Inputs cannot, so each
//! packet repeats the latest bytes of the stream, and more of them the more is being lost. A gap that is left all the same
//! is reported, and sent again. Both come out of a budget, so a link that loses packets because it is full is not
//! swamped. The server writes each frame once, to a log that all its clients read from.

use std::ops::Range;
use std::time::Duration;

use crate::assembly::{Arrivals, Assembly};
use crate::limits;
use crate::wire::{Malformed, Parsed, Put, Reader, require};

/// About the bytes of the stream that fit in a packet.
const PIECE: u64 = 1150;
/// Pieces of new bytes in one send, and of those that fill gaps. Fewer: a full server whose players all send commands
/// outruns it.
const NEW_PIECES: u64 = 8;
/// Pieces of repeated bytes in one send.
const OLD_PIECES: u64 = 2;
/// Gaps that a packet reports. Fewer: a busy stream on a lossy link opens them faster than they are filled.
const GAPS: usize = 32;
/// Sends that are let pass before the gaps are filled once more.
const REPAIR_PAUSE: u8 = 2;
/// The most times that a byte is sent before its loss is known, unless the stream is a thin one.
const MOST_COPIES: usize = 4;
/// Bytes a second that a thin stream is topped up to with repeats, however little is lost.
const TOP_UP: f64 = 5_000.0;
/// Bytes a second that a stream may take, with its headers, for every [`BUDGET_PLAYERS`] whose input it carries. It
/// may always take twice its new bytes.
const BUDGET: f64 = 18_500.0;
const BUDGET_PLAYERS: f64 = 16.0;
/// Bytes of the budget that can be saved up.
const SAVINGS: i64 = 2_000;
/// Bytes that IPv4, UDP and netcode add to a packet.
const HEADERS: usize = 48;
/// The time between sends: at least, and at most while there is nothing new.
pub(crate) const SHORTEST_GAP: Duration = Duration::from_millis(7);
pub(crate) const LONGEST_GAP: Duration = Duration::from_millis(33);
/// How long after a send a record waits for others to share its packet.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// Records, each after its length, numbered by byte from the start of the stream.
#[derive(Debug, Default)]
pub(crate) struct Log {
    start: u64,
    bytes: Vec<u8>,
    records: u64,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn push(&mut self, record: &[u8]) {
        self.bytes.counted(record);
        self.records += 1;
    }

    /// Lets go of what is before `offset`, once that is worth moving the rest for.
    pub fn forget(&mut self, offset: u64) {
        let spent = (offset - self.start) as usize;
        if spent > 4096.max(self.bytes.len() / 2) {
            self.bytes.drain(..spent);
            self.start = offset;
        }
    }

    fn get(&self, range: Range<u64>) -> &[u8] {
        &self.bytes[(range.start - self.start) as usize..(range.end - self.start) as usize]
    }
}

/// How a log is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// Records, and so ticks, that share a packet.
    pub batch: u8,
    /// Whose input a record carries.
    pub players: usize,
}

/// One end of a connection: it sends from a [`Log`], and receives the other end's.
#[derive(Debug, Default)]
pub(crate) struct Stream {
    /// The other end has everything before this, and last said that it lacks `gaps`.
    pub acknowledged: u64,
    gaps: Vec<Range<u64>>,
    /// How far the last sends went, the latest first.
    sent: [u64; MOST_COPIES],
    sent_at: Duration,
    sent_records: u64,
    /// Bytes of the budget that are left.
    credit: i64,
    repair_from: u64,
    repair_pause: u8,
    next_packet: u64,
    percent_lost_there: u8,
    arrivals: Arrivals,
    assembly: Assembly,
}

impl Stream {
    /// Sends from one offset and receives from another, keeping up to `room` pieces that come out of order.
    pub fn new(sends_from: u64, receives_from: u64, room: usize) -> Self {
        let assembly = Assembly::new(receives_from, room);
        Self { acknowledged: sends_from, sent: [sends_from; MOST_COPIES], assembly, ..Self::default() }
    }

    /// The share of packets that are lost, on the worse of the two ways.
    pub fn loss(&self) -> f32 {
        f32::from(self.arrivals.percent_lost().max(self.percent_lost_there)) / 100.0
    }

    /// How many sends it may take a byte to get through. Fewer: more gaps, each holding the stream up for a round trip.
    pub fn copies(&self) -> usize {
        match self.percent_lost_there {
            0..=2 => 1,
            3..=5 => 2,
            6..=13 => 3,
            _ => MOST_COPIES,
        }
    }

    /// Takes a packet after its head. False if it is a duplicate.
    pub fn receive(&mut self, mut reader: Reader<'_>) -> Parsed<bool> {
        let (number, percent_lost, whole) = (reader.number()?, reader.byte()?, reader.number()?);
        require(number < u64::MAX && percent_lost <= 100 && whole <= self.sent[0])?;
        if !self.arrivals.note(number) {
            return Ok(false);
        }
        self.acknowledged = self.acknowledged.max(whole);
        let is_newest = number + 1 == self.arrivals.next;
        if is_newest {
            self.percent_lost_there = percent_lost;
            self.gaps.clear();
        }
        let (count, mut end) = (usize::from(reader.byte()?), whole);
        require(count <= GAPS)?;
        for _ in 0..count {
            let start = end.checked_add(reader.number()?).ok_or(Malformed)?;
            end = start.checked_add(reader.number()?).filter(|&end| end <= self.sent[0]).ok_or(Malformed)?;
            self.gaps.extend(is_newest.then_some(start..end));
        }
        self.assembly.add(reader.number()?, reader.0).map(|()| true)
    }

    /// The next record, if all of it has come. One of over `limit` bytes is malformed.
    pub fn next(&mut self, limit: usize) -> Parsed<Option<Reader<'_>>> {
        self.assembly.next(limit)
    }

    pub fn is_due(&self, now: Duration, log: &Log, pace: Pace) -> bool {
        // Counted from the start of the log, so that a server sends to all on the same tick, while its caches are warm.
        let batch = |records: u64| records / u64::from(pace.batch.max(1));
        let pause = match log.end() - self.sent[0] {
            0 => LONGEST_GAP,
            1..PIECE if batch(log.records) == batch(self.sent_records) => LONGEST_WAIT,
            _ => SHORTEST_GAP,
        };
        now - self.sent_at >= pause
    }

    /// Sends at least one packet. Each starts with the head that `packet` holds.
    pub fn transmit(
        &mut self,
        now: Duration,
        (log, pace): (&Log, Pace),
        packet: &mut Vec<u8>,
        send: &mut impl FnMut(&[u8]),
    ) {
        let pause = (now - std::mem::replace(&mut self.sent_at, now)).min(LONGEST_WAIT).as_secs_f64();
        let new = self.sent[0]..log.end().min(self.sent[0] + NEW_PIECES * PIECE);
        let (length, head) = ((new.end - new.start) as i64, packet.len());
        let earned = BUDGET * (pace.players as f64 / BUDGET_PLAYERS).max(1.0) * pause;
        self.credit = self.credit.clamp(-SAVINGS, SAVINGS) + (earned as i64).max(2 * length);

        let mut post = |stream: &mut Self, range| {
            packet.truncate(head);
            stream.post(range, log, packet, send)
        };
        // What is new is paid for first, then the gaps, and repeats get the rest.
        let reserved = length + (head + HEADERS) as i64;
        self.repair_pause = self.repair_pause.saturating_sub(1);
        for _ in 0..NEW_PIECES {
            let Some(gap) = self.next_gap().filter(|_| self.credit > reserved) else { break };
            self.repair_from = post(self, gap);
            if self.next_gap().is_none() {
                (self.repair_from, self.repair_pause) = (0, REPAIR_PAUSE);
            }
        }
        let topped_up = new.end.saturating_sub((TOP_UP * pause) as u64);
        let mut start = self.repeat_from(topped_up, (self.credit - reserved).max(0) as u64);
        self.sent.copy_within(..MOST_COPIES - 1, 1);
        (self.sent[0], self.sent_records) = (new.end, log.records);
        loop {
            start = post(self, start..new.end);
            if start == new.end {
                break;
            }
        }
        if self.repair_from >= self.gaps.last().map_or(0, |gap| gap.end) {
            self.repair_from = 0;
        }
    }

    /// Where a send starts, if it may repeat `spare` bytes. Part of an earlier send would not make up for its loss.
    fn repeat_from(&self, topped_up: u64, spare: u64) -> u64 {
        let wanted = self.sent[self.copies().max(2) - 1].min(topped_up);
        let is_affordable = |start: &u64| self.sent[0] - start <= spare.min(OLD_PIECES * PIECE);
        let starts = std::iter::once(wanted).chain(self.sent.into_iter().rev());
        starts
            .map(|start| start.max(wanted).max(self.acknowledged))
            .find(is_affordable)
            .unwrap_or(self.sent[0])
    }

    /// The next stretch that the other end lacks. It goes round them until they are filled.
    fn next_gap(&self) -> Option<Range<u64>> {
        let from = self.repair_from.max(self.acknowledged);
        let mut gaps = self.gaps.iter().map(|gap| gap.start.max(from)..gap.end);
        gaps.find(|gap| !gap.is_empty()).filter(|_| self.repair_pause == 0)
    }

    /// Sends one packet, with as much of `range` as fits, and says where that ends.
    fn post(
        &mut self,
        range: Range<u64>,
        log: &Log,
        packet: &mut Vec<u8>,
        send: &mut impl FnMut(&[u8]),
    ) -> u64 {
        packet.number(self.next_packet);
        packet.push(self.arrivals.percent_lost());
        packet.number(self.assembly.whole);
        let (count_at, mut last) = (packet.len(), self.assembly.whole);
        packet.push(0);
        for gap in self.assembly.gaps().take(GAPS) {
            packet.number(gap.start - std::mem::replace(&mut last, gap.end));
            packet.number(gap.end - gap.start);
            packet[count_at] += 1;
        }
        packet.number(range.start);
        let end = range.end.min(range.start + (limits::PACKET_BYTES - packet.len()) as u64);
        packet.extend_from_slice(log.get(range.start..end));
        send(packet);
        self.next_packet += 1;
        self.credit -= (packet.len() + HEADERS) as i64;
        end
    }
}
