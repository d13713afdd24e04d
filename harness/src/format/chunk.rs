//! The container: a signature, then chunks that each carry their length and checksums.
//!
//! A chunk's head has a checksum of its own. Without it, a flipped bit in a length would look like a file that
//! was cut off, and damage would pass for a crash. Both checksums are seeded with the chunk's offset, so a
//! chunk that was moved, repeated or left out is damage too.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::{FileError, FileErrorKind, Result};

const MAGIC: &[u8; 8] = b"TICKWORK";
/// The version of the bytes.
pub(crate) const FORMAT: u32 = 1;
/// Where the first chunk starts.
pub(crate) const FIRST: u64 = 12;
/// Tag, length, number and the checksum of those.
const HEAD: usize = 1 + 4 + 8 + 4;
const TAIL: usize = 8;
/// LZ4 cannot shrink anything by more, so a larger claim is forged.
const BEST_RATIO: usize = 255;
const NEWER: &str = "; its checksum holds, so it may be from a newer Tickwork";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Tag {
    Header = b'H',
    Content = b'C',
    Level = b'L',
    Keyframe = b'K',
    Ticks = b'T',
    Fault = b'F',
    End = b'E',
}

impl Tag {
    const ALL: [Self; 7] =
        [Self::Header, Self::Content, Self::Level, Self::Keyframe, Self::Ticks, Self::Fault, Self::End];
}

/// Gathers chunks until they are handed to a file.
pub(crate) struct Packer {
    pub pending: Vec<u8>,
    offset: u64,
}

impl Packer {
    pub fn new() -> Self {
        Self { pending: [MAGIC.as_slice(), &FORMAT.to_le_bytes()].concat(), offset: FIRST }
    }

    /// Adds a chunk, and returns its size. `number` is the tick that it leads to, or a content's key.
    pub fn push(&mut self, tag: Tag, number: u64, body: &[u8]) -> Result<usize> {
        // The compressor's worst case must fit the length as well.
        if body.len() > u32::MAX as usize / 8 * 7 {
            return Err(FileError::refused("a scene or state is past the limit of 3.5 GiB"));
        }
        let (packed, start) = (lz4_flex::block::compress_prepend_size(body), self.pending.len());
        self.pending.push(tag as u8);
        self.pending.extend((packed.len() as u32).to_le_bytes());
        self.pending.extend(number.to_le_bytes());
        let head = xxh3_64_with_seed(&self.pending[start..], self.offset);
        self.pending.extend((head as u32).to_le_bytes());
        self.pending.extend(&packed);
        self.pending.extend(xxh3_64_with_seed(&packed, head).to_le_bytes());
        let size = self.pending.len() - start;
        self.offset += size as u64;
        Ok(size)
    }
}

/// A chunk whose checksums hold.
pub(crate) struct Chunk<'s> {
    pub tag: Tag,
    pub number: u64,
    pub offset: u64,
    /// Where the next one starts.
    pub end: u64,
    packed_and_tail: Cow<'s, [u8]>,
}

impl Chunk<'_> {
    pub fn body(&self) -> Result<Vec<u8>> {
        let packed = &self.packed_and_tail[..self.packed_and_tail.len() - TAIL];
        let unpack = || {
            let (size, block) = packed.split_first_chunk()?;
            let size = u32::from_le_bytes(*size) as usize;
            (size / BEST_RATIO <= block.len()).then(|| lz4_flex::block::decompress(block, size).ok())?
        };
        unpack().ok_or_else(|| self.damaged("the chunk does not decompress"))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> FileError {
        FileError::damaged(self.offset, cause)
    }

    /// For a body that is as it was written, and names something that this build does not know.
    pub fn unknown(&self, cause: impl std::fmt::Display) -> FileError {
        self.damaged(format_args!("{cause}{NEWER}"))
    }
}

/// Bytes that can be read at any offset, by any number of players at once.
pub(crate) enum Storage {
    Memory(Vec<u8>),
    /// With its length when it was opened: a recording may still be growing.
    File(Mutex<File>, u64),
}

impl Storage {
    pub fn open(path: &std::path::Path) -> Result<Self> {
        // Opening a pipe would wait for ever, and a device has no end.
        if !std::fs::metadata(path)?.is_file() {
            return Err(FileError::refused("not a regular file"));
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Self::File(Mutex::new(file), length))
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(_, length) => *length,
        }
    }

    /// `None` if the bytes run out first.
    fn read(&self, offset: u64, count: u64) -> Result<Option<Cow<'_, [u8]>>> {
        if count > self.len().saturating_sub(offset) {
            return Ok(None);
        }
        Ok(Some(match self {
            Self::Memory(bytes) => bytes[offset as usize..][..count as usize].into(),
            Self::File(file, _) => {
                let (mut file, mut bytes) =
                    (file.lock().unwrap_or_else(PoisonError::into_inner), vec![0; count as usize]);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                bytes.into()
            }
        }))
    }

    pub fn check_signature(&self) -> Result {
        let start = self.read(0, FIRST)?.unwrap_or_default();
        match start.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes) {
            Some(FORMAT) => Ok(()),
            Some(other) => Err(FileErrorKind::Format(other).into()),
            None => Err(FileErrorKind::NotRecording.into()),
        }
    }

    /// The chunk at `offset`, or `None` if the file ends before it does.
    pub fn chunk(&self, offset: u64) -> Result<Option<Chunk<'_>>> {
        let Some(head) = self.read(offset, HEAD as u64)? else { return Ok(None) };
        let seed = xxh3_64_with_seed(&head[..13], offset);
        if little_endian(&head[13..]) != u64::from(seed as u32) {
            return self.unfinished(
                offset,
                offset + HEAD as u64 - 1,
                "the checksum of a chunk's head does not match",
            );
        }
        let (length, number) = (little_endian(&head[1..5]) + TAIL as u64, little_endian(&head[5..13]));
        let unknown =
            || FileError::damaged(offset, format_args!("unknown chunk {:?}{NEWER}", char::from(head[0])));
        let tag = Tag::ALL.into_iter().find(|&tag| tag as u8 == head[0]).ok_or_else(unknown)?;
        let Some(rest) = self.read(offset + HEAD as u64, length)? else { return Ok(None) };
        let ((packed, tail), end) = (rest.split_at(rest.len() - TAIL), offset + HEAD as u64 + length);
        if little_endian(tail) != xxh3_64_with_seed(packed, seed) {
            return self.unfinished(offset, end - 1, "the checksum of a chunk does not match");
        }
        Ok(Some(Chunk { tag, number, offset, end, packed_and_tail: rest }))
    }

    /// Judges a checksum that fails and whose last byte is at `last`. After a power cut, a file system may show zeros
    /// where writes had not arrived. That is the file's end if they go on to it, and are too many to be chance.
    fn unfinished(&self, chunk: u64, last: u64, cause: &str) -> Result<Option<Chunk<'_>>> {
        const BLOCK: u64 = 1 << 16;
        for start in (last.min(self.len() - TAIL as u64)..self.len()).step_by(BLOCK as usize) {
            let block = self.read(start, BLOCK.min(self.len() - start))?.unwrap_or_default();
            if block.iter().any(|&byte| byte != 0) {
                return Err(FileError::damaged(chunk, cause));
            }
        }
        Ok(None)
    }

    /// A chunk that was there when the file was opened.
    pub fn known_chunk(&self, offset: u64) -> Result<Chunk<'_>> {
        self.chunk(offset)?.ok_or_else(|| FileError::damaged(offset, "the file changed while it was open"))
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
