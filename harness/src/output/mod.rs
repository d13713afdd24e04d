//! The one policy for every file that Tickwork writes.
//!
//! - A file is replaced only if the user named it, it is of the kind being written, and it is not read-only.
//! - A name that Tickwork makes up replaces nothing.
//! - A file is written as `NAME.partial`, and renamed when it is whole and on the disk.
//! - What is in the way and may be all there is of something (the `.partial` of a crash, the segments of an older
//!   rotated run) is renamed, never removed, and the caller gets a notice of where it went.
//!
//! One writer at a time holds `NAME.partial`. On Unix that is an advisory lock. On Windows a lock is mandatory, and
//! would keep a viewer from reading a recording that is still growing, so the file is opened with a share mode that
//! shuts out only writers. It must share deletion, or it could not be renamed while it is open.

mod kind;
mod paths;
pub(crate) mod segments;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use self::kind::OutputKind;
pub(crate) use self::paths::{folder_of, partial_path, way_from};
use self::paths::{is_taken, past_links};

/// Times that a writer tries for `NAME.partial` while other writers take and leave it.
const ATTEMPTS: usize = 8;

/// A file that is written as `NAME.partial`, and takes its name when it is finished. Until then an
/// existing file of that name is untouched. It is not buffered.
///
/// A path that exists and is no regular file, such as a pipe or `/dev/null`, is written directly. Through a
/// symbolic link, the file that it points to is replaced.
#[doc(hidden)]
#[derive(Debug)]
pub struct OutputFile {
    file: File,
    kind: OutputKind,
    /// The temporary path and the final one, until the commit.
    rename: Option<(PathBuf, PathBuf)>,
    /// What was moved out of its way, as sentences.
    pub(crate) notices: Vec<String>,
}

// For Tickwork's own commands: a host only names this type, as what a recorder writes to.
#[doc(hidden)]
impl OutputFile {
    /// Starts the file.
    ///
    /// # Errors
    /// If the policy forbids it, it cannot be created, or another writer has it open.
    pub fn create(path: impl AsRef<Path>, kind: OutputKind) -> io::Result<Self> {
        let (path, mut notices) = (path.as_ref(), Vec::new());
        if is_special(path) {
            return Ok(Self { file: File::options().write(true).open(path)?, kind, rename: None, notices });
        }
        let target = past_links(path);
        kind.may_replace(&target)?;
        let partial = partial_path(&target);
        let file = take_partial(&partial, &mut notices)?;
        // A private file stays private. Where the file system has no permissions, there were none to keep.
        let _ = fs::metadata(&target).and_then(|old| file.set_permissions(old.permissions()));
        Ok(Self { file, kind, rename: Some((partial, target)), notices })
    }

    /// Says whether [`create`](Self::create) would work, and changes nothing.
    ///
    /// # Errors
    /// As `create`.
    pub fn check(path: &Path, kind: OutputKind) -> io::Result<()> {
        let target = past_links(path);
        match is_taken(&partial_path(&target)) {
            true => kind.may_replace(&target).and_then(|()| check_idle(&partial_path(&target))),
            false => Self::create(path, kind).map(|mut trial| trial.discard()),
        }
    }

    /// Moves aside now what writing `path` would, and returns a sentence for each thing moved.
    ///
    /// # Errors
    /// As [`create`](Self::create).
    pub fn make_room(path: &Path, kind: OutputKind) -> io::Result<Vec<String>> {
        let mut notices = segments::set_aside(path, kind)?;
        let mut trial = Self::create(path, kind)?;
        trial.discard();
        notices.append(&mut trial.notices);
        Ok(notices)
    }

    /// The files that writing `path` may replace or move, besides that one.
    pub fn disturbs(path: &Path, kind: OutputKind) -> Vec<PathBuf> {
        let mut files = segments::older(path, kind);
        files.push(partial_path(&past_links(path)));
        files
    }

    /// Whether a run that is recorded to `path` could come to write `other`.
    pub fn rotates_into(path: &Path, other: &Path) -> bool {
        segments::number(path, other).is_some_and(|number| segments::path(path, number) == other)
    }

    /// The first of `name(1)`, `name(2)` and so on that neither a file nor an unfinished one has.
    pub fn unused(name: impl Fn(u32) -> PathBuf) -> PathBuf {
        let free = |path: &PathBuf| !is_taken(path) && !is_taken(&partial_path(path));
        (1..u32::MAX).map(&name).find(free).unwrap_or_else(|| name(u32::MAX))
    }

    /// Writes a whole file at once.
    ///
    /// # Errors
    /// If any step fails. Nothing is left behind then.
    pub fn write_whole(path: impl AsRef<Path>, kind: OutputKind, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path, kind)?;
        file.write_all(bytes).and_then(|()| file.commit()).inspect_err(|_| file.discard())
    }

    /// Waits for the bytes to reach the disk, and gives the file its name.
    ///
    /// # Errors
    /// If either fails, or the name has since gone to a file that may not be replaced. `NAME.partial` stays then.
    pub fn commit(&mut self) -> io::Result<()> {
        let Some((partial, target)) = &self.rename else { return Ok(()) };
        self.file.sync_all()?;
        self.kind.may_replace(target).and_then(|()| fs::rename(partial, target))?;
        // So that the new name outlasts a power cut. Not every system lets a folder be opened.
        let _ = File::open(folder_of(target)).and_then(|folder| folder.sync_all());
        self.rename = None;
        let _ = self.file.unlock();
        Ok(())
    }

    /// Removes `NAME.partial`, which merely dropping this leaves in place.
    pub fn discard(&mut self) {
        if let Some((partial, _)) = self.rename.take() {
            let _ = fs::remove_file(partial);
        }
    }

    /// Where the bytes are until the commit.
    pub(crate) fn partial(&self) -> Option<&Path> {
        self.rename.as_ref().map(|(partial, _)| &**partial)
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Whether it is a device, a pipe or a folder.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// An empty file at `partial` that no other writer has.
fn take_partial(partial: &Path, notices: &mut Vec<String>) -> io::Result<File> {
    for _ in 0..ATTEMPTS {
        if partial.symlink_metadata().is_ok_and(|found| found.len() > 0 || !found.is_file()) {
            match keep_partial(partial) {
                // Its writer has just finished.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                kept => notices.push(kept?),
            }
        }
        let file = open_alone(partial, File::options().write(true).create(true).truncate(false))?;
        if file.metadata()?.len() == 0 {
            return Ok(file);
        }
    }
    Err(busy())
}

/// Renames what a writer left unfinished, and says where it went.
fn keep_partial(partial: &Path) -> io::Result<String> {
    check_idle(partial)?;
    let kept = OutputFile::unused(|number| partial.with_extension(format!("{number}.partial")));
    fs::rename(partial, &kept)?;
    Ok(format!(
        "{} was left unfinished by an earlier run; it is kept as {}",
        partial.display(),
        kept.display()
    ))
}

/// Fails if a writer still has the file.
fn check_idle(partial: &Path) -> io::Result<()> {
    if partial.is_file() { open_alone(partial, File::options().read(true)).map(drop) } else { Ok(()) }
}

fn busy() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "another writer has it open")
}

#[cfg(not(windows))]
fn open_alone(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.open(path)?;
    // Where the file system has no locks, a second writer moves the first one's file aside.
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(busy()),
        _ => Ok(file),
    }
}

#[cfg(windows)]
fn open_alone(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let opened = options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    opened.map_err(|error| if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) { busy() } else { error })
}
