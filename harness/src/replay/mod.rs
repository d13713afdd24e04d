//! An open replay or save.
//!
//! Opening reads the file once, checking every chunk and keeping only a small index. Everything else is read
//! again when it is wanted, so memory does not grow with the length of the recording.

mod cursor;
mod index;
mod info;
mod scenes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tickwork_sim::{Content, Game, InputFrame, Layout, Sim, StateDump};

pub(crate) use self::cursor::Cursor;
use self::index::{Index, Mark};
pub use self::info::{ReplayInfo, Sizes};
use self::scenes::{Baked, StoredLevels};
use crate::RecordOptions;
use crate::error::{FileError, FileErrorKind, Result};
use crate::format::chunk::Storage;
use crate::format::sums::Sums;
use crate::format::{self, decode};
use crate::output::{folder_of, partial_path};

/// A replay or a save, which is a recording of no steps. Clones share the open file.
///
/// ```no_run
/// use tickwork_harness::Replay;
///
/// let replay = Replay::open("replays/walk.replay")?;
/// let mut sim = replay.start(&tickwork_sim::Plain)?;
/// for input in replay.inputs() {
///     sim.step(&input?)?;
/// }
/// assert_eq!(Some(sim.checksum()), replay.info().checksum);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Replay(Arc<Open>);

struct Open {
    storage: Storage,
    path: Option<PathBuf>,
    index: Index,
    baked: Baked,
}

/// A stored state, not yet read into values.
pub(crate) struct Keyframe {
    pub tick: u64,
    pub sums: Sums,
    offset: u64,
    state: Vec<u8>,
}

impl Keyframe {
    pub fn dump(&self) -> Result<StateDump> {
        let dump: StateDump = tickwork_sim::value::from_bytes(&self.state)
            .map_err(|error| FileError::damaged(self.offset, error))?;
        if dump.tick == self.tick {
            Ok(dump)
        } else {
            Err(FileError::damaged(self.offset, "the state is of another tick"))
        }
    }
}

impl Replay {
    /// Opens a file, and checks all of it. One that was cut off opens up to its last whole chunk, and its
    /// [`info`](Self::info) says so.
    ///
    /// # Errors
    /// If it cannot be read, is damaged, or ends before its first state.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.exists() && partial_path(path).is_file() {
            let partial = partial_path(path);
            let hint =
                format_args!("no such file; its recorder did not finish, and left {}", partial.display());
            return Err(FileError::refused(hint).at(path));
        }
        Storage::open(path).and_then(|storage| Self::new(storage, Some(path))).map_err(|error| error.at(path))
    }

    /// [`open`](Self::open), for bytes in memory. Nothing that is done with them needs files, a clock or threads.
    ///
    /// # Errors
    /// If they are damaged, or end before the first state.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(Storage::Memory(bytes.into()), None)
    }

    fn new(storage: Storage, path: Option<&Path>) -> Result<Self> {
        let index = Index::read(&storage)?;
        Ok(Self(Arc::new(Open { storage, path: path.map(Path::to_owned), index, baked: Baked::default() })))
    }

    /// Whether a file starts as a replay or save does, whatever its name.
    #[doc(hidden)]
    pub fn sniff(path: impl AsRef<Path>) -> bool {
        let checked = Storage::open(path.as_ref()).and_then(|storage| storage.check_signature());
        checked.map_or_else(|error| matches!(error.kind(), FileErrorKind::Format(_)), |()| true)
    }

    /// What the file says of itself.
    pub fn info(&self) -> &ReplayInfo {
        &self.0.index.info
    }

    /// Where it was opened from.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The folder that its scenes' asset paths start from.
    pub fn asset_base(&self) -> PathBuf {
        self.beside(&self.0.index.assets)
    }

    /// The file that its first scene was read from, if its recorder was told.
    pub fn scene_file(&self) -> Option<PathBuf> {
        Some(self.asset_base().join(self.0.index.notes.scene_file.as_ref()?))
    }

    /// The options that would record it again.
    #[doc(hidden)]
    pub fn record_options(&self) -> RecordOptions {
        let options = RecordOptions::default()
            .full(self.info().full)
            .seed(self.info().seed)
            .scene_file(self.scene_file())
            .asset_base(self.asset_base());
        self.0
            .index
            .content_store
            .iter()
            .fold(options, |options, store| options.content_store(self.beside(store)))
    }

    fn beside(&self, way: &str) -> PathBuf {
        let file = self.path().map(|path| {
            if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() }
        });
        folder_of(&file.unwrap_or_default()).join(way)
    }

    /// The scene that it starts in.
    ///
    /// # Errors
    /// If the scene is kept in another file that is missing, or does not bake.
    pub fn content(&self) -> Result<Arc<Content>> {
        self.content_at(self.info().first_tick)
    }

    /// A sim at the first tick. For a save, it is the saved sim. It finds later levels in this recording, and then
    /// through [`lend_levels`](Self::lend_levels).
    ///
    /// # Errors
    /// If the recording is of another game, or the game refuses its scene or state.
    pub fn start(&self, game: &dyn Game) -> Result<Sim> {
        self.start_on(None, game)
    }

    /// [`start`](Self::start), in today's `scene` if one is given.
    ///
    /// A run that began with its scene begins so again, so that a change to what `on_start` does, or to the
    /// scene, is played. Any other run begins with its stored state.
    pub(crate) fn start_on(&self, scene: Option<&Arc<Content>>, game: &dyn Game) -> Result<Sim> {
        self.begin(scene, game, self.0.index.fresh)
    }

    /// [`start`](Self::start), in the first stored state even if the run began with its scene.
    pub(crate) fn start_stored(&self, game: &dyn Game) -> Result<Sim> {
        self.begin(None, game, false)
    }

    fn begin(&self, scene: Option<&Arc<Content>>, game: &dyn Game, afresh: bool) -> Result<Sim> {
        let start = || {
            let (recorded, playing) = (&self.info().game, tickwork_sim::Rules::of(game)?.game_name());
            if !recorded.is_empty() && recorded != playing {
                let playing = if playing.is_empty() { "no game".into() } else { format!("{playing:?}") };
                return Err(FileError::refused(format_args!(
                    "it was recorded with the game {recorded:?}, and this is {playing}"
                )));
            }
            let content = scene.map_or_else(|| self.content(), |scene| self.adapt(scene))?;
            let mut sim = match afresh {
                true => Sim::starting_at(content, game, self.info().first_tick)?,
                false => Sim::from_dump(content, game, &self.first_keyframe()?.dump()?)?,
            };
            sim.set_levels(Arc::new(StoredLevels(self.clone())));
            Ok(sim)
        };
        start().map_err(|error| error.at(self.path()))
    }

    /// Every input in order, ending with that of the failed step if there was one.
    pub fn inputs(&self) -> impl Iterator<Item = Result<InputFrame>> + use<> {
        let (mut cursor, fault) =
            (Some(self.cursor(self.info().first_tick)), self.0.index.fault_input.clone());
        let steps = std::iter::from_fn(move || {
            let step = cursor.as_mut()?.next().transpose()?;
            Some(step.map(|step| step.input).inspect_err(|_| cursor = None))
        });
        steps.chain(fault.map(Ok))
    }

    /// The first stored state at or after `tick`, as the recording build saw it. It needs no game, so it works
    /// for a file of any rules.
    ///
    /// # Errors
    /// If the state does not decode.
    pub fn stored_state(&self, tick: u64) -> Result<Option<StateDump>> {
        let Some(keyframe) = self.keyframe_from(tick)? else { return Ok(None) };
        let mut state = keyframe.dump().map_err(|error| error.at(self.path()))?;
        // The hash is this build's own of the stored scene, whatever the recording build made of it.
        self.content_at(state.tick).iter().for_each(|content| state.belongs_to(content));
        Ok(Some(state))
    }

    /// The components, resources and events that the recording build knew.
    #[doc(hidden)]
    pub fn layout(&self) -> &Layout {
        &self.0.index.layout
    }

    /// Whether it holds what its events carry.
    pub(crate) fn has_event_details(&self) -> bool {
        self.0.index.notes.event_details
    }

    /// The name of the level that the state of `tick` is in.
    pub(crate) fn level_name_at(&self, tick: u64) -> Option<&str> {
        self.0.index.level_at(tick).name.as_deref()
    }

    pub(crate) fn fault_input(&self) -> Option<&InputFrame> {
        self.0.index.fault_input.as_ref()
    }

    /// Reads the steps that follow `tick`.
    pub(crate) fn cursor(&self, tick: u64) -> Cursor {
        Cursor::new(self.clone(), self.0.index.keyframe_before(tick), tick)
    }

    pub(crate) fn first_keyframe(&self) -> Result<Keyframe> {
        self.keyframe_at(self.0.index.keyframe_before(0).offset)
    }

    /// The tick of the last stored state.
    pub(crate) fn last_keyframe_tick(&self) -> u64 {
        self.0.index.last_keyframe.tick
    }

    /// The tick of a stored state at `tick` or shortly before it.
    pub(crate) fn keyframe_tick_before(&self, tick: u64) -> u64 {
        self.0.index.keyframe_before(tick).tick
    }

    /// The tick of the first stored state after `tick`.
    pub(crate) fn keyframe_tick_after(&self, tick: u64) -> Result<Option<u64>> {
        let mark = tick.checked_add(1).map(|next| self.mark_from(next)).transpose()?;
        Ok(mark.flatten().map(|mark| mark.tick))
    }

    /// The first stored state at or after `tick`.
    pub(crate) fn keyframe_from(&self, tick: u64) -> Result<Option<Keyframe>> {
        self.mark_from(tick)?.map(|mark| self.keyframe_at(mark.offset)).transpose()
    }

    fn mark_from(&self, tick: u64) -> Result<Option<Mark>> {
        let last = self.0.index.last_keyframe;
        if tick > last.tick {
            return Ok(None);
        }
        let mut offset = self.0.index.keyframe_before(tick).offset;
        while offset < last.offset {
            let chunk = self.0.storage.known_chunk(offset)?;
            if chunk.tag == format::chunk::Tag::Keyframe && chunk.number >= tick {
                return Ok(Some(Mark { tick: chunk.number, offset }));
            }
            offset = chunk.end;
        }
        Ok(Some(last))
    }

    fn keyframe_at(&self, offset: u64) -> Result<Keyframe> {
        let chunk = self.0.storage.known_chunk(offset)?;
        let body = chunk.body()?;
        let stored: format::Keyframe<'_> = decode(&chunk, &body)?;
        if stored.columns.len() != self.0.index.columns {
            return Err(chunk.damaged("the checksums do not fit the layout"));
        }
        let sums = Sums::new(&stored.columns, stored.digest);
        Ok(Keyframe { tick: chunk.number, sums, offset, state: stored.state.to_vec() })
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Replay").field(&self.0.path).field(self.info()).finish()
    }
}
