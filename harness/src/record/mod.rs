//! Writes a run as it happens.
//!
//! Steps gather in memory for a second, and then go to the writer as whole chunks, so a process that dies
//! leaves a file that plays up to about a second before. A failure to write never reaches the sim: it is kept
//! for the host to ask for, and the match goes on unrecorded.

mod tape;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tickwork_sim::{InputFrame, Sim};

use self::tape::Tape;
use crate::error::{FileError, Result};
use crate::output::{OutputFile, OutputKind, segments};

/// A sim that runs slower than real time is still flushed this often.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);

/// How to record.
#[derive(Clone, Debug, Default)]
pub struct RecordOptions {
    full: bool,
    seed: Option<u64>,
    assets: Option<PathBuf>,
    scene_file: Option<PathBuf>,
    content_store: Option<PathBuf>,
    rotate_every: Option<u64>,
}

impl RecordOptions {
    /// Stores every tick's whole state, so that a divergence is explained with the values of its very tick.
    #[must_use]
    pub fn full(self, full: bool) -> Self {
        Self { full, ..self }
    }

    /// Says that the host chose the seed, so that a run on today's scene takes it in place of the scene's own.
    #[must_use]
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// The folder that the scene's asset paths start from. The file holds the way there from its own folder.
    #[must_use]
    pub fn asset_base(self, folder: impl Into<PathBuf>) -> Self {
        Self { assets: Some(folder.into()), ..self }
    }

    /// The file that the scene was read from, in the folder of the assets. By it, blessing on today's version of one
    /// scene spares the recordings of others.
    #[must_use]
    pub fn scene_file(self, file: impl Into<Option<PathBuf>>) -> Self {
        Self { scene_file: file.into(), ..self }
    }

    /// Keeps scenes in this folder as `HASH.content`, so that many recordings share one copy.
    #[must_use]
    pub fn content_store(self, folder: impl Into<PathBuf>) -> Self {
        Self { content_store: Some(folder.into()), ..self }
    }

    /// Makes [`Recorder::create`] start another whole file after this many ticks: `match.replay` is followed
    /// by `match.0002.replay`.
    #[must_use]
    pub fn rotate_every(self, ticks: u64) -> Self {
        Self { rotate_every: Some(ticks.max(1)), ..self }
    }
}

/// Records a sim from any tick on, across changes of level, in constant memory.
///
/// ```
/// use tickwork_harness::{RecordOptions, Recorder, Replay, VerifyOptions, verify};
/// use tickwork_sim::{Content, InputFrame, Plain, Sim};
///
/// let mut sim = Sim::new(Content::bake(Default::default())?, &Plain)?;
/// let mut recorder = Recorder::new(Vec::new(), &sim, RecordOptions::default())?;
/// for _ in 0..100 {
///     recorder.step(&mut sim, &InputFrame::default())?;
/// }
/// let replay = Replay::from_bytes(recorder.finish(&sim)?)?;
/// assert!(verify(&replay, &Plain, &VerifyOptions::default()).ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recorder<W: Write = OutputFile> {
    writer: W,
    files: Option<Files<W>>,
    tape: Tape,
    input: InputFrame,
    /// Why recording stopped, and whether the host has been told.
    stopped: Option<(FileError, bool)>,
}

tickwork_sim::brief_debug!(Recorder<W: Write> { stopped });

/// What a recorder of named files can do that one of a bare writer cannot.
struct Files<W> {
    first: PathBuf,
    number: u32,
    flushed: Instant,
    create: fn(PathBuf, OutputKind) -> io::Result<W>,
    output: fn(&mut W) -> &mut OutputFile,
}

impl<W> Files<W> {
    fn path(&self) -> PathBuf {
        segments::path(&self.first, self.number)
    }
}

impl Recorder {
    /// Starts recording to `NAME.partial`, which [`finish`](Self::finish) renames to `path`.
    ///
    /// What an earlier run left in the way is kept under another name: see [`notices`](Self::notices).
    ///
    /// # Errors
    /// If `path` names a file that is read-only or is no replay, the file cannot be created, or the state cannot be
    /// stored. A failure to write is reported as later ones are.
    pub fn create(path: impl AsRef<Path>, sim: &Sim, options: RecordOptions) -> Result<Self> {
        let path = path.as_ref();
        let kind =
            if options.rotate_every.is_some() { OutputKind::RotatedReplay } else { OutputKind::Replay };
        Self::in_file(path, sim, options, || {
            let mut notices = segments::set_aside(path, kind)?;
            let mut file = OutputFile::create(path, kind)?;
            file.notices.append(&mut notices);
            Ok(file)
        })
    }

    /// [`create`](Self::create), for the same run as the file holds, whose later segments therefore stay.
    pub(crate) fn again(path: &Path, sim: &Sim, options: RecordOptions) -> Result<Self> {
        Self::in_file(path, sim, options, || OutputFile::create(path, OutputKind::Replay))
    }

    fn in_file(
        path: &Path,
        sim: &Sim,
        options: RecordOptions,
        open: impl FnOnce() -> io::Result<OutputFile>,
    ) -> Result<Self> {
        refuse_half_a_tick(sim).map_err(|error| error.at(path))?;
        let tape = Tape::start(sim, options, path, false).map_err(|error| error.at(path))?;
        let writer = open().map_err(|error| FileError::from(error).at(path))?;
        let (first, flushed) = (path.to_owned(), Instant::now());
        let files = Files { first, number: 1, flushed, create: OutputFile::create, output: |file| file };
        Ok(Self::with(writer, Some(files), tape))
    }

    /// Sentences for the user on what [`create`](Self::create) moved out of the way, and where it is now: the
    /// `.partial` that a crash left, or the files of an older rotated run.
    pub fn notices(&self) -> &[String] {
        &self.writer.notices
    }

    /// Gives up, and removes the unfinished file.
    pub fn discard(mut self) {
        self.writer.discard();
    }
}

impl<W: Write> Recorder<W> {
    /// Starts recording to any writer. It uses no clock, and no file but those of a content store. The folders in
    /// `options` are stored as ways from the working directory, so that is where the bytes belong.
    ///
    /// # Errors
    /// If the state cannot be stored.
    pub fn new(writer: W, sim: &Sim, options: RecordOptions) -> Result<Self> {
        refuse_half_a_tick(sim)?;
        Ok(Self::with(writer, None, Tape::start(sim, options, Path::new(""), false)?))
    }

    fn with(writer: W, files: Option<Files<W>>, tape: Tape) -> Self {
        let mut recorder = Self { writer, files, tape, input: InputFrame::default(), stopped: None };
        recorder.flush();
        recorder
    }

    /// Steps the sim and records it.
    ///
    /// # Errors
    /// The sim's own. The input that it failed on is in the recording by then, and flushed.
    pub fn step(&mut self, sim: &mut Sim, input: &InputFrame) -> tickwork_sim::Result {
        self.input(input);
        let result = sim.step(input);
        self.result(sim, &result);
        result
    }

    /// The first half of [`step`](Self::step), for a host that steps the sim itself: call it just before.
    pub fn input(&mut self, input: &InputFrame) {
        self.input.clone_from(input);
    }

    /// The second half of [`step`](Self::step): call it just after, with what the step returned.
    pub fn result(&mut self, sim: &Sim, result: &tickwork_sim::Result) {
        let input = std::mem::take(&mut self.input);
        self.attempt(|recorder| {
            if let Err(error) = result {
                recorder.tape.fault(sim, &input, error)?;
                return recorder.write();
            }
            recorder.tape.step(sim, input)?;
            let late = recorder.files.as_ref().is_some_and(|files| files.flushed.elapsed() > LONGEST_WAIT);
            if late || sim.tick().is_multiple_of(recorder.tape.rate) {
                recorder.write()?;
            }
            match recorder.tape.options.rotate_every {
                Some(ticks) if recorder.tape.tick - recorder.tape.first >= ticks => recorder.next_file(sim),
                _ => Ok(()),
            }
        });
    }

    /// Hands everything so far to the writer. This happens by itself about once a second, while steps come.
    pub fn flush(&mut self) {
        self.attempt(Self::write);
    }

    /// Why recording has stopped, the first time that this is called after it has.
    pub fn take_error(&mut self) -> Option<FileError> {
        let (error, told) = self.stopped.as_mut()?;
        (!std::mem::replace(told, true)).then(|| error.clone())
    }

    /// Ends the recording with the sim's present state, and returns the writer.
    ///
    /// # Errors
    /// If anything could not be written, now or earlier. What was written stays in `NAME.partial`.
    pub fn finish(mut self, sim: &Sim) -> Result<W> {
        self.attempt(|recorder| recorder.close(sim));
        self.stopped.map_or(Ok(self.writer), |(error, _)| Err(error))
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result) {
        if self.stopped.is_none()
            && let Err(error) = action(self)
        {
            // If the cause was not the writer, the steps before it can still be saved.
            if !matches!(error.kind(), crate::FileErrorKind::Io { .. }) {
                let _ = self.write();
            }
            self.stopped = Some((error.at(self.files.as_ref().map(Files::path).as_deref()), false));
        }
    }

    fn write(&mut self) -> Result {
        self.tape.pack_steps()?;
        self.writer.write_all(&std::mem::take(&mut self.tape.packer.pending))?;
        self.files.iter_mut().for_each(|files| files.flushed = Instant::now());
        Ok(self.writer.flush()?)
    }

    fn close(&mut self, sim: &Sim) -> Result {
        self.tape.end(sim)?;
        self.write()?;
        let Some(file) = self.files.as_ref().map(|files| (files.output)(&mut self.writer)) else {
            return Ok(());
        };
        file.commit().map_err(|error| {
            let partial = file.partial().unwrap_or(Path::new("")).display();
            io::Error::new(error.kind(), format!("{error}; the recording is in {partial}")).into()
        })
    }

    fn next_file(&mut self, sim: &Sim) -> Result {
        if self.files.is_some() {
            self.close(sim)?;
        }
        let Some(files) = &mut self.files else { return Ok(()) };
        files.number += 1;
        let mut next = (files.create)(files.path(), OutputKind::Unnamed)?;
        (files.output)(&mut next).notices.append(&mut (files.output)(&mut self.writer).notices);
        self.writer = next;
        self.tape = Tape::start(sim, self.tape.options.clone(), &files.path(), false)?;
        self.write()
    }
}

/// Writes the sim's content and present state, from which another process goes on bit for bit.
///
/// # Errors
/// If the sim holds half a tick from a failed step, `path` names a file that is read-only or is no save, or the file
/// cannot be written. An existing one is then untouched.
pub fn write_save(path: impl AsRef<Path>, sim: &Sim, options: RecordOptions) -> Result {
    refuse_half_a_tick(sim).map_err(|error| error.at(path.as_ref()))?;
    write_state(path.as_ref(), sim, options)
}

/// [`write_save`], also of a state that is only good for looking at.
pub(crate) fn write_state(path: &Path, sim: &Sim, options: RecordOptions) -> Result {
    let write = || Ok(OutputFile::write_whole(path, OutputKind::Save, &save_at(path, sim, options)?)?);
    write().map_err(|error: FileError| error.at(path))
}

fn refuse_half_a_tick(sim: &Sim) -> Result {
    let refused =
        |fault| FileError::refused(format_args!("the sim cannot be stored, since it has failed: {fault}"));
    sim.fault().map(refused).map_or(Ok(()), Err)
}

/// The bytes that [`write_save`] would write to a file in the working directory.
///
/// # Errors
/// If the sim has failed, or one of the game's types cannot be serialized.
pub fn save_bytes(sim: &Sim, options: RecordOptions) -> Result<Vec<u8>> {
    refuse_half_a_tick(sim)?;
    save_at(Path::new(""), sim, options)
}

fn save_at(path: &Path, sim: &Sim, options: RecordOptions) -> Result<Vec<u8>> {
    let mut tape = Tape::start(sim, options, path, true)?;
    tape.end(sim)?;
    Ok(tape.packer.pending)
}
