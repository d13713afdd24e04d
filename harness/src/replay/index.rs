//! The one pass over a file that opening it makes. What it lets through, the rest of the crate relies on: a
//! header, a level and a state at the first tick, and then ticks that only rise, a second at most at a time.

use std::collections::BTreeMap;

use tickwork_sim::{InputFrame, Layout, limits, value};

use super::ReplayInfo;
use crate::error::{FileError, Result};
use crate::format::chunk::{Chunk, FIRST, FORMAT, Storage, Tag};
use crate::format::ticks::{MOST_TICKS, decode_frames};
use crate::format::{self, Fault, Header, Keyframe, Notes, decode, decode_with_tail};

/// Keyframes whose place is remembered. Past it every other one is forgotten, and seeking steps further.
const MOST_MARKS: usize = 1 << 15;
/// Components and resources in a layout. Every decoded step holds a tag for each.
const MOST_COLUMNS: usize = 4096;

/// Where a keyframe is.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub tick: u64,
    pub offset: u64,
}

pub(super) struct Level {
    pub tick: u64,
    pub name: Option<String>,
    pub key: u64,
    pub content_hash: u64,
}

pub(super) struct Index {
    pub info: ReplayInfo,
    pub layout: Layout,
    pub columns: usize,
    pub fresh: bool,
    pub notes: Notes,
    pub assets: String,
    pub content_store: Option<String>,
    pub levels: Vec<Level>,
    /// The offset of each scene, by its key.
    pub contents: BTreeMap<u64, u64>,
    pub last_keyframe: Mark,
    pub fault_input: Option<InputFrame>,
    /// The offset past the last whole chunk.
    pub end: u64,
    marks: Vec<Mark>,
    /// One keyframe in this many is marked.
    stride: u64,
}

impl Index {
    pub fn read(storage: &Storage) -> Result<Self> {
        storage.check_signature()?;
        let early = || FileError::damaged(storage.len(), "the file ends before its first state");
        let mut index = Self::begin(&storage.chunk(FIRST)?.ok_or_else(early)?)?;
        while index.info.cut_off
            && let Some(chunk) = storage.chunk(index.end)?
        {
            index.add(&chunk)?;
        }
        if index.marks.is_empty() {
            return Err(early());
        }
        match (index.info.cut_off, index.info.is_save) {
            (true, true) => return Err(FileError::damaged(index.end, "the save is cut off")),
            (false, _) if index.end != storage.len() => {
                return Err(FileError::damaged(index.end, "bytes follow the end"));
            }
            _ => {}
        }
        if index.last_keyframe.tick == index.info.last_tick {
            let chunk = storage.known_chunk(index.last_keyframe.offset)?;
            index.info.checksum = Some(decode::<Keyframe<'_>>(&chunk, &chunk.body()?)?.checksum);
        }
        let changes =
            index.levels.iter().skip(1).map(|level| (level.tick, level.name.clone().unwrap_or_default()));
        index.info.levels = changes.collect();
        (index.info.content_hash, index.info.bytes.total) = (index.levels[0].content_hash, storage.len());
        Ok(index)
    }

    fn begin(chunk: &Chunk<'_>) -> Result<Self> {
        if chunk.tag != Tag::Header {
            return Err(crate::FileErrorKind::NotRecording.into());
        }
        let body = chunk.body()?;
        let (header, notes): (Header<'_>, _) = decode_with_tail(chunk, &body)?;
        let layout: Layout = value::from_bytes(header.layout).map_err(|error| chunk.damaged(error))?;
        let columns = layout.names().count();
        if columns > MOST_COLUMNS || !(1..=limits::TICK_RATE).contains(&header.tick_rate) {
            return Err(chunk.damaged("the tick rate or the count of components is past its limit"));
        }
        let Header { is_save, rules, game_rules, tick_rate, full, seed, .. } = header;
        let (game, first_tick, last_tick) = (header.game.to_owned(), chunk.number, chunk.number);
        let info =
            ReplayInfo { is_save, rules, game, game_rules, tick_rate, full, seed, ..ReplayInfo::default() };
        Ok(Self {
            info: ReplayInfo { format: FORMAT, first_tick, last_tick, cut_off: true, ..info },
            layout,
            columns,
            fresh: header.fresh,
            notes,
            assets: header.assets.to_owned(),
            content_store: header.content_store.map(str::to_owned),
            levels: Vec::new(),
            contents: BTreeMap::new(),
            last_keyframe: Mark::default(),
            fault_input: None,
            end: chunk.end,
            marks: Vec::new(),
            stride: 1,
        })
    }

    fn add(&mut self, chunk: &Chunk<'_>) -> Result {
        let (size, ahead) = (chunk.end - chunk.offset, chunk.number.checked_sub(self.info.last_tick));
        let started = !self.marks.is_empty();
        match (chunk.tag, ahead) {
            (Tag::Content, _) => {
                self.contents.insert(chunk.number, chunk.offset);
                self.info.bytes.content += size;
            }
            (Tag::Level, Some(0..=MOST_TICKS)) => {
                let body = chunk.body()?;
                let format::Level { name, key, content_hash } = decode(chunk, &body)?;
                self.levels.push(Level {
                    tick: chunk.number,
                    name: name.map(str::to_owned),
                    key,
                    content_hash,
                });
            }
            (Tag::Keyframe, Some(0)) if !self.levels.is_empty() => {
                self.mark(Mark { tick: chunk.number, offset: chunk.offset });
                self.info.bytes.keyframes += size;
            }
            (Tag::Ticks, Some(1..=MOST_TICKS)) if started && !self.info.is_save => {
                // A run that went on after a failed step did not end in it.
                (self.info.last_tick, self.info.fault, self.fault_input) = (chunk.number, None, None);
                self.info.bytes.ticks += size;
            }
            (Tag::Fault, Some(0)) if started => {
                let body = chunk.body()?;
                let fault: Fault<'_> = decode(chunk, &body)?;
                let frames = decode_frames(fault.inputs, fault.commands, 1);
                self.fault_input = frames.ok_or_else(|| chunk.damaged("the input does not decode"))?.pop();
                self.info.fault = Some(fault.message.to_owned());
            }
            (Tag::End, Some(0)) => self.info.cut_off = false,
            _ => return Err(chunk.damaged("the chunk is out of order")),
        }
        self.end = chunk.end;
        Ok(())
    }

    fn mark(&mut self, mark: Mark) {
        if self.marks.len() == MOST_MARKS {
            self.marks = self.marks.iter().copied().step_by(2).collect();
            self.stride *= 2;
        }
        if self.info.keyframes.is_multiple_of(self.stride) {
            self.marks.push(mark);
        }
        self.last_keyframe = mark;
        self.info.keyframes += 1;
    }

    /// The last marked keyframe at or before `tick`, or else the first.
    pub fn keyframe_before(&self, tick: u64) -> Mark {
        self.marks[self.marks.partition_point(|mark| mark.tick <= tick).saturating_sub(1)]
    }

    /// The level that the state of `tick` is in.
    pub fn level_at(&self, tick: u64) -> &Level {
        &self.levels[self.levels.partition_point(|level| level.tick <= tick).saturating_sub(1)]
    }
}
