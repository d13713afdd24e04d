//! Why a recording could not be written, read or played.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use tickwork_sim::value::ValueError;

pub(crate) type Result<T = (), E = FileError> = std::result::Result<T, E>;

/// A replay or save that cannot be used, with its path if it has one.
#[derive(Clone, PartialEq, thiserror::Error)]
pub struct FileError {
    path: Option<PathBuf>,
    kind: FileErrorKind,
}

/// What is wrong with a replay or save.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FileErrorKind {
    /// The system refused a read or a write.
    #[error("{message}")]
    #[non_exhaustive]
    Io {
        /// Such as `StorageFull`.
        kind: io::ErrorKind,
        /// What the system said.
        message: String,
    },
    /// It does not start as Tickwork's files do.
    #[error("not a Tickwork replay or save")]
    NotRecording,
    /// It is of a format that this build does not read.
    #[error(
        "the file has format {0} at byte 8, and this build reads format 1: it is damaged, or from a newer Tickwork"
    )]
    Format(u32),
    /// Its bytes are not those that were written.
    #[error("damaged at byte {offset}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// Where the bad chunk starts.
        offset: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// The sim refused the scene or the state, or failed a step.
    #[error(transparent)]
    Sim(tickwork_sim::Error),
    /// The request makes no sense for this file, for the reason given.
    #[error("{0}")]
    Refused(String),
}

impl FileError {
    /// What is wrong.
    pub fn kind(&self) -> &FileErrorKind {
        &self.kind
    }

    /// The file, unless the bytes came from memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn damaged(offset: u64, cause: impl fmt::Display) -> Self {
        FileErrorKind::Damaged { offset, cause: cause.to_string() }.into()
    }

    pub(crate) fn refused(reason: impl fmt::Display) -> Self {
        FileErrorKind::Refused(reason.to_string()).into()
    }

    /// Names the file, unless one is named already.
    pub(crate) fn at<'p>(mut self, path: impl Into<Option<&'p Path>>) -> Self {
        self.path = self.path.or_else(|| path.into().map(Path::to_owned));
        self
    }
}

impl From<FileErrorKind> for FileError {
    fn from(kind: FileErrorKind) -> Self {
        Self { path: None, kind }
    }
}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> Self {
        FileErrorKind::Io { kind: error.kind(), message: error.to_string() }.into()
    }
}

impl From<tickwork_sim::Error> for FileError {
    fn from(error: tickwork_sim::Error) -> Self {
        FileErrorKind::Sim(error).into()
    }
}

impl From<ValueError> for FileError {
    fn from(error: ValueError) -> Self {
        Self::refused(format_args!("cannot store the state: {error}"))
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", Printable(path.display()))?;
        }
        Printable(&self.kind).fmt(f)
    }
}

/// The same as `Display`, so that `unwrap` prints the sentence.
impl fmt::Debug for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Shows text from a file or a game with its control characters escaped, so that it cannot drive a terminal.
pub(crate) struct Printable<T>(pub T);

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for letter in self.0.to_string().chars() {
            if letter.is_control() { text.extend(letter.escape_default()) } else { text.push(letter) }
        }
        f.pad(&text)
    }
}
