//! The receiving end of a stream: which packets came, and their pieces back in order.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::wire::{Malformed, Parsed, Reader, require};

/// Which of the last packets came.
#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    /// One past the highest number.
    pub next: u64,
    /// The newest is the lowest bit.
    seen: u128,
}

impl Arrivals {
    /// The newest packets, which may only be late, are not counted as lost.
    const UNSETTLED: u64 = 16;

    /// False for a duplicate, or one too old to tell.
    pub fn note(&mut self, number: u64) -> bool {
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

    pub fn percent_lost(&self) -> u8 {
        let counted = self.next.min(u128::BITS.into()).saturating_sub(Self::UNSETTLED);
        let came = u64::from((self.seen >> Self::UNSETTLED).count_ones());
        ((counted - came) * 100).div_ceil(counted.max(1)) as u8
    }
}

/// Puts the pieces of a stream back in order.
#[derive(Debug, Default)]
pub(crate) struct Assembly {
    /// Everything before this has come.
    pub whole: u64,
    /// How far the other end is known to have sent.
    furthest: u64,
    /// Up to `whole`. The first `read` have been taken.
    bytes: Vec<u8>,
    read: usize,
    early: BTreeMap<u64, Vec<u8>>,
    /// How many early pieces are kept.
    room: usize,
}

impl Assembly {
    pub fn new(start: u64, room: usize) -> Self {
        Self { whole: start, furthest: start, room, ..Self::default() }
    }

    pub fn add(&mut self, offset: u64, piece: &[u8]) -> Parsed {
        self.furthest = self.furthest.max(offset.checked_add(piece.len() as u64).ok_or(Malformed)?);
        if offset <= self.whole {
            self.bytes.drain(..std::mem::take(&mut self.read));
            self.append(offset, piece);
            while let Some(first) = self.early.first_entry().filter(|first| *first.key() <= self.whole) {
                let (offset, piece) = first.remove_entry();
                self.append(offset, &piece);
            }
        } else if let Some(kept) = self.early.get_mut(&offset) {
            kept.extend_from_slice(piece.get(kept.len()..).unwrap_or_default());
        } else if self.early.len() < self.room && !piece.is_empty() {
            self.early.insert(offset, piece.to_vec());
        }
        Ok(())
    }

    fn append(&mut self, offset: u64, piece: &[u8]) {
        let new =
            usize::try_from(self.whole - offset).ok().and_then(|at| piece.get(at..)).unwrap_or_default();
        self.bytes.extend_from_slice(new);
        self.whole += new.len() as u64;
    }

    /// What was sent and is not here, in order.
    pub fn gaps(&self) -> impl Iterator<Item = Range<u64>> {
        let kept = self.early.iter().map(|(offset, piece)| *offset..offset + piece.len() as u64);
        let mut covered = self.whole;
        kept.chain(std::iter::once(self.furthest..self.furthest)).filter_map(move |piece| {
            let gap = covered..piece.start;
            covered = covered.max(piece.end);
            (!gap.is_empty()).then_some(gap)
        })
    }

    /// The next record, if all of it has come. One of over `limit` bytes is malformed.
    pub fn next(&mut self, limit: usize) -> Parsed<Option<Reader<'_>>> {
        let mut reader = Reader(&self.bytes[self.read..]);
        let unread = reader.0.len();
        let Ok(length) = reader.number() else { return require(unread < 10).map(|()| None) };
        require(length <= limit as u64)?;
        let Some(record) = reader.0.split_off(..length as usize) else { return Ok(None) };
        self.read += unread - reader.0.len();
        Ok(Some(Reader(record)))
    }
}
