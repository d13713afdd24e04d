//! Files that appear whole or not at all, and the paths between them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// A file that is written as `NAME.partial`, and takes its name when it is finished. Until then an
/// existing file of that name is untouched. It is not buffered.
///
/// A path that exists and is no regular file, such as a pipe or `/dev/null`, is written directly. Through a
/// symbolic link, the file that it points to is replaced.
#[derive(Debug)]
pub struct OutputFile {
    file: File,
    /// The temporary path and the final one, until the commit.
    rename: Option<(PathBuf, PathBuf)>,
}

impl OutputFile {
    /// Starts the file.
    ///
    /// # Errors
    /// If it cannot be created, or another writer has it open.
    #[doc(hidden)]
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let target = match fs::metadata(path) {
            Ok(found) if !found.is_file() => {
                return Ok(Self { file: File::options().write(true).open(path)?, rename: None });
            }
            Ok(_) => fs::canonicalize(path)?,
            Err(_) => path.to_owned(),
        };
        let partial = partial_path(&target);
        let file = File::options().write(true).create(true).truncate(false).open(&partial)?;
        // Where the file system has no locks, two writers are the user's own risk.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, "another writer has it open"));
        }
        if file.metadata()?.is_file() {
            file.set_len(0)?;
        }
        Ok(Self { file, rename: Some((partial, target)) })
    }

    /// Writes a whole file at once.
    ///
    /// # Errors
    /// If any step fails. Nothing is left behind then.
    #[doc(hidden)]
    pub fn write_whole(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes).and_then(|()| file.commit()).inspect_err(|_| file.discard())
    }

    /// Waits for the bytes to reach the disk, and gives the file its name.
    ///
    /// # Errors
    /// If either fails. `NAME.partial` stays then.
    #[doc(hidden)]
    pub fn commit(&mut self) -> io::Result<()> {
        if let Some((partial, target)) = &self.rename {
            self.file.sync_all()?;
            fs::rename(partial, target)?;
            self.rename = None;
            let _ = self.file.unlock();
        }
        Ok(())
    }

    /// Removes `NAME.partial`, which merely dropping this leaves in place.
    #[doc(hidden)]
    pub fn discard(&mut self) {
        if let Some((partial, _)) = self.rename.take() {
            let _ = fs::remove_file(partial);
        }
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

pub(crate) fn partial_path(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// The folder that holds a file; `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The way from the folder that holds `file` to `folder`, with forward slashes.
pub(crate) fn way_from(file: &Path, folder: &Path) -> String {
    let resolve = |path: &Path| {
        let path = Path::new(".").join(path);
        fs::canonicalize(&path).or_else(|_| std::path::absolute(&path)).unwrap_or(path)
    };
    let (from, to) = (resolve(folder_of(file)), resolve(folder));
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // Another drive: no relative way exists.
        return to.to_string_lossy().into_owned();
    }
    let steps =
        from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared));
    steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
