//! Inputs, sent redundantly.
//!
//! A reliable channel repeats what is lost a round trip later, and everything behind it waits. Inputs cannot, so each
//! packet repeats the latest bytes of the stream, and more of them the more is being lost. A gap that is left all the same
//! is reported, and sent again. The server writes each frame once, to a log that all its clients read from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use crate::wire::{Malformed, Parsed, Put, Reader, require};

/// Bytes of the stream in one packet, leaving room for the head.
const PIECE: u64 = 1150;
/// Pieces of new bytes in one send. Fewer: a full server whose players all send commands outruns it.
const NEW_PIECES: u64 = 8;
/// Pieces of repeated bytes in one send, and of those that fill a gap.
const OLD_PIECES: u64 = 2;
/// Sends that are let pass before a gap is filled once more.
const REPAIR_PAUSE: u8 = 3;
/// The most times that a byte is sent before its loss is known.
const MOST_COPIES: usize = 4;
/// Bytes a second that the stream is topped up to with repeats, however little is lost.
const TOP_UP: f64 = 13_000.0;
/// The time between sends: at least, and at most.
pub(crate) const SHORTEST_GAP: Duration = Duration::from_millis(7);
pub(crate) const LONGEST_GAP: Duration = Duration::from_millis(33);

/// Records, each after its length, numbered by byte from the start of the stream.
#[derive(Debug, Default)]
pub(crate) struct Log {
    start: u64,
    bytes: Vec<u8>,
}

impl Log {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn push(&mut self, record: &[u8]) {
        self.bytes.counted(record);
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

/// Which of the last packets came.
#[derive(Debug, Default)]
struct Arrivals {
    /// One past the highest number.
    next: u64,
    /// The newest is the lowest bit.
    seen: u128,
}

impl Arrivals {
    /// The newest packets, which may only be late, are not counted as lost.
    const UNSETTLED: u64 = 16;

    /// False for a duplicate, or one too old to tell.
    fn note(&mut self, number: u64) -> bool {
        let shift = |by: u64| u32::try_from(by).unwrap_or(u32::MAX);
        if number >= self.next {
            self.seen = self.seen.unbounded_shl(shift(number - self.next + 1));
            self.next = number + 1;
        }
        let bit = 1_u128.unbounded_shl(shift(self.next - 1 - number));
        let is_new = bit & !self.seen != 0;
        self.seen |= bit;
        is_new
    }

    fn percent_lost(&self) -> u8 {
        let counted = self.next.min(u128::BITS.into()).saturating_sub(Self::UNSETTLED);
        let came = u64::from((self.seen >> Self::UNSETTLED).count_ones());
        ((counted - came) * 100).div_ceil(counted.max(1)) as u8
    }
}

/// Puts the pieces of a stream back in order.
#[derive(Debug, Default)]
struct Assembly {
    /// Everything before this has come.
    whole: u64,
    /// Nothing from here on is known to be missing.
    gaps_end: u64,
    furthest: u64,
    /// Up to `whole`. The first `read` have been taken.
    bytes: Vec<u8>,
    read: usize,
    early: BTreeMap<u64, Vec<u8>>,
    /// How many more early pieces are kept.
    room: usize,
}

impl Assembly {
    fn add(&mut self, offset: u64, piece: &[u8]) -> Parsed {
        let end = offset.checked_add(piece.len() as u64).ok_or(Malformed)?;
        if offset > self.furthest {
            self.gaps_end = offset;
        }
        self.furthest = self.furthest.max(end);
        if offset <= self.whole {
            self.bytes.drain(..std::mem::take(&mut self.read));
            self.append(offset, piece);
            while let Some(first) = self.early.first_entry().filter(|first| *first.key() <= self.whole) {
                let (offset, piece) = first.remove_entry();
                self.append(offset, &piece);
                self.room += 1;
            }
        } else if let Some(kept) = self.early.get_mut(&offset) {
            kept.extend_from_slice(piece.get(kept.len()..).unwrap_or_default());
        } else if self.room > 0 {
            self.early.insert(offset, piece.to_vec());
            self.room -= 1;
        } else {
            self.gaps_end = self.gaps_end.max(end);
        }
        Ok(())
    }

    fn append(&mut self, offset: u64, piece: &[u8]) {
        let new =
            usize::try_from(self.whole - offset).ok().and_then(|at| piece.get(at..)).unwrap_or_default();
        self.bytes.extend_from_slice(new);
        self.whole += new.len() as u64;
    }
}

/// One end of a connection: it sends from a [`Log`], and receives the other end's.
#[derive(Debug, Default)]
pub(crate) struct Stream {
    /// The other end has everything before this, and lacks some from there to `gaps_end`.
    pub acknowledged: u64,
    gaps_end: u64,
    /// How far the last sends went, the latest first.
    sent: [u64; MOST_COPIES],
    sent_at: Duration,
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
        let assembly =
            Assembly { whole: receives_from, furthest: receives_from, room, ..Assembly::default() };
        Self { acknowledged: sends_from, sent: [sends_from; MOST_COPIES], assembly, ..Self::default() }
    }

    /// The share of packets that are lost, on the worse of the two ways.
    pub fn loss(&self) -> f32 {
        f32::from(self.arrivals.percent_lost().max(self.percent_lost_there)) / 100.0
    }

    /// How many times a byte is sent, at the least. Fewer: more gaps, each holding the stream up for a round trip.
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
        let (number, percent_lost) = (reader.number()?, reader.byte()?);
        let (whole, gaps, offset) = (reader.number()?, reader.number()?, reader.number()?);
        let gaps_end = whole.checked_add(gaps).ok_or(Malformed)?;
        require(number < u64::MAX && percent_lost <= 100 && gaps_end <= self.sent[0])?;
        if !self.arrivals.note(number) {
            return Ok(false);
        }
        self.acknowledged = self.acknowledged.max(whole);
        if number + 1 == self.arrivals.next {
            (self.gaps_end, self.percent_lost_there) = (gaps_end, percent_lost);
        }
        self.assembly.add(offset, reader.0).map(|()| true)
    }

    /// The next record, if all of it has come. One of over `limit` bytes is malformed.
    pub fn next(&mut self, limit: usize) -> Parsed<Option<Reader<'_>>> {
        let Assembly { bytes, read, .. } = &mut self.assembly;
        let mut reader = Reader(&bytes[*read..]);
        let unread = reader.0.len();
        let Ok(length) = reader.number() else { return require(unread < 10).map(|()| None) };
        require(length <= limit as u64)?;
        let Some(record) = reader.0.split_off(..length as usize) else { return Ok(None) };
        *read += unread - reader.0.len();
        Ok(Some(Reader(record)))
    }

    pub fn is_due(&self, now: Duration, log: &Log) -> bool {
        now - self.sent_at >= if log.end() > self.sent[0] { SHORTEST_GAP } else { LONGEST_GAP }
    }

    /// Sends at least one packet. Each starts with the head that `packet` holds.
    pub fn transmit(&mut self, now: Duration, log: &Log, packet: &mut Vec<u8>, send: &mut impl FnMut(&[u8])) {
        let gap = (now - std::mem::replace(&mut self.sent_at, now)).min(LONGEST_GAP);
        let end = log.end().min(self.sent[0] + NEW_PIECES * PIECE);
        let topped_up = end.saturating_sub((TOP_UP * gap.as_secs_f64()) as u64);
        let earliest = self.acknowledged.max(self.sent[0].saturating_sub(OLD_PIECES * PIECE));
        let start = self.sent[self.copies() - 1].min(topped_up).max(earliest);
        self.sent.copy_within(..MOST_COPIES - 1, 1);
        self.sent[0] = end;

        let (head, Assembly { whole, gaps_end, .. }) = (packet.len(), &self.assembly);
        let (whole, gaps, percent_lost) =
            (*whole, gaps_end.saturating_sub(*whole), self.arrivals.percent_lost());
        for mut range in self.repair(start).into_iter().chain(std::iter::once(start..end)) {
            loop {
                let cut = range.end.min(range.start + PIECE);
                packet.truncate(head);
                packet.number(self.next_packet);
                packet.push(percent_lost);
                [whole, gaps, range.start].into_iter().for_each(|number| packet.number(number));
                packet.extend_from_slice(log.get(range.start..cut));
                send(packet);
                (self.next_packet, range.start) = (self.next_packet + 1, cut);
                if range.is_empty() {
                    break;
                }
            }
        }
    }

    /// The next stretch before `limit` that the other end lacks some of. It goes round them until they are filled.
    fn repair(&mut self, limit: u64) -> Option<Range<u64>> {
        let gaps = self.acknowledged..self.gaps_end.min(limit);
        self.repair_pause = self.repair_pause.saturating_sub(1);
        if gaps.is_empty() || self.repair_pause > 0 {
            return None;
        }
        let start = if gaps.contains(&self.repair_from) { self.repair_from } else { gaps.start };
        self.repair_from = gaps.end.min(start + OLD_PIECES * PIECE);
        self.repair_pause = if self.repair_from == gaps.end { REPAIR_PAUSE } else { 0 };
        Some(start..self.repair_from)
    }
}
