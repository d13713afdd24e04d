//! Which existing file an output may replace.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::format::chunk::{FIRST, Storage, Tag};
use crate::format::{Header, decode};

/// Bytes at the start of a file that tell its kind.
const TELLING: u64 = 512;

/// What is being written, which decides what it may replace.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A replay.
    Replay,
    /// The first segment of a replay that rotates.
    RotatedReplay,
    /// A save.
    Save,
    /// A scene in a content store.
    Scene,
    /// The lines of `--trace`.
    Trace,
    /// A JUnit report.
    Junit,
    /// A PNG or a GIF.
    Image,
    /// A file that its writer has just read, and so knows to be its own.
    Edited,
    /// A file whose name the user did not give. It replaces nothing.
    Unnamed,
}

impl OutputKind {
    /// Fails, with the reason, if there is a file at `path` that this may not replace.
    pub(super) fn may_replace(self, path: &Path) -> io::Result<()> {
        let found = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            found => found?,
        };
        let refuse = |kind, reason: &str| Err(io::Error::new(kind, format!("{reason}; choose another name")));
        if self == Self::Unnamed {
            return refuse(ErrorKind::AlreadyExists, "a file has that name already");
        } else if found.permissions().readonly() {
            return refuse(ErrorKind::PermissionDenied, "the file there is read-only");
        } else if self == Self::Edited || (found.is_file() && found.len() == 0) {
            return Ok(());
        }
        let (there, own) = (Self::of(path)?.map(Self::noun), self.noun());
        match there {
            Some(there) if there == own => Ok(()),
            Some(there) => {
                refuse(ErrorKind::AlreadyExists, &format!("that would replace {there} with {own}"))
            }
            None => refuse(ErrorKind::AlreadyExists, &format!("that would replace a file that is not {own}")),
        }
    }

    /// The kind of a file, by its bytes.
    pub(super) fn of(path: &Path) -> io::Result<Option<Self>> {
        if !path.is_file() {
            return Ok(None);
        }
        let mut start = Vec::new();
        File::open(path)?.take(TELLING).read_to_end(&mut start)?;
        let text = String::from_utf8_lossy(&start);
        Ok(if start.starts_with(b"\x89PNG") || start.starts_with(b"GIF8") {
            Some(Self::Image)
        } else if text.starts_with("{\"tick\":") {
            Some(Self::Trace)
        } else if text.starts_with('<') && text.contains("<testsuite") {
            Some(Self::Junit)
        } else {
            Self::of_recording(path)
        })
    }

    fn of_recording(path: &Path) -> Option<Self> {
        let storage = Storage::open(path).ok()?;
        storage.check_signature().ok()?;
        let first = storage.chunk(FIRST).ok()??;
        match first.tag {
            Tag::Content => Some(Self::Scene),
            Tag::Header => {
                let is_save = decode::<Header<'_>>(&first, &first.body().ok()?).ok()?.is_save;
                Some(if is_save { Self::Save } else { Self::Replay })
            }
            _ => None,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Replay | Self::RotatedReplay => "a replay",
            Self::Save => "a save",
            Self::Scene => "a stored scene",
            Self::Trace => "a trace",
            Self::Junit => "a JUnit report",
            Self::Image => "a picture",
            Self::Edited | Self::Unnamed => "a file",
        }
    }
}
