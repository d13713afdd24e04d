//! What is wrong with a file, and where.

use std::fmt::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::text::UNDECODED;

/// Characters of a line shown on each side of a fault. More: a minified file fills the terminal.
const EXCERPT_REACH: usize = 60;
/// Characters of a cause that are kept. More: a damaged file's endless "name" fills the terminal.
const CAUSE_LENGTH: usize = 2000;

/// Why a file can't be used.
///
/// It prints as `file:line:column: cause`, then the line itself if it is known. Control characters from the
/// file are escaped.
///
/// ```
/// use tickwork_content::Error;
///
/// let error = Error::new("level.toml", "unknown key `colour`").at_span("[[object]]\ncolour = 1\n", 11..17);
/// assert_eq!(error.to_string(), "level.toml:2:1: unknown key `colour`\n  | colour = 1\n  | ^^^^^^");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    file: PathBuf,
    place: Option<Place>,
    cause: String,
    excerpt: Option<Excerpt>,
    help: Option<String>,
}

/// Where in a file a fault is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// In text.
    Line {
        /// From 1.
        line: usize,
        /// In characters, from 1.
        column: usize,
    },
    /// This many bytes into a binary file.
    Byte(usize),
}

/// A line, cut where the fault starts and ends.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt([String; 3]);

impl Error {
    /// A fault of `file` as a whole.
    pub fn new(file: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        let (file, cause) = (file.as_ref().to_owned(), shortened(&cause.to_string(), CAUSE_LENGTH));
        Self(Box::new(Report { file, place: None, cause, excerpt: None, help: None }))
    }

    /// A fault whose file a caller will name with [`or_in`](Self::or_in).
    pub(crate) fn because(cause: impl fmt::Display) -> Self {
        Self::new("", cause)
    }

    /// Names the file, unless one is named already.
    pub(crate) fn or_in(mut self, file: &Path) -> Self {
        if self.0.file.as_os_str().is_empty() {
            self.0.file = file.to_owned();
        }
        self
    }

    /// Puts the name of the thing at fault before the cause.
    pub(crate) fn within(mut self, thing: impl fmt::Display) -> Self {
        self.0.cause = shortened(&format!("{thing}: {}", self.0.cause), CAUSE_LENGTH);
        self
    }

    /// Places it at a line and a column, both from 1.
    #[must_use]
    pub(crate) fn at_line(mut self, line: usize, column: usize) -> Self {
        self.0.place = Some(Place::Line { line, column });
        self
    }

    /// Places it in a binary file.
    #[must_use]
    pub(crate) fn at_byte(mut self, offset: usize) -> Self {
        self.0.place = Some(Place::Byte(offset));
        self
    }

    /// Places it at these bytes of the file's `text`, and keeps their first line to show.
    #[must_use]
    pub fn at_span(mut self, text: &str, span: Range<usize>) -> Self {
        let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
        let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let (fault, after) = rest.split_at(rest.floor_char_boundary(span.len()));
        let column = 1 + before.chars().count();
        let before = match before.char_indices().rev().nth(EXCERPT_REACH) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        let pieces = [before, shortened(fault, EXCERPT_REACH), shortened(after, EXCERPT_REACH)];
        self.0.excerpt = Some(Excerpt(pieces));
        self.at_line(line, column)
    }

    /// Places it at `word`, which is a slice of the file's `text`.
    pub(crate) fn at_word(self, text: &str, word: &str) -> Self {
        let start = word.as_ptr().addr().wrapping_sub(text.as_ptr().addr()).min(text.len());
        self.at_span(text, start..start + word.len())
    }

    /// Adds how to mend it.
    #[must_use]
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// The file at fault.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// Where in the file, if the fault has one place.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// What is wrong, not escaped.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// How to mend it, if that is known.
    pub fn help(&self) -> Option<&str> {
        let undecoded = "\u{fffd} stands for bytes that are not UTF-8: save the model as UTF-8, or keep its names to ASCII";
        self.0.help.as_deref().or(self.0.cause.contains(UNDECODED).then_some(undecoded))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { file, place, cause, excerpt, .. } = &*self.0;
        let file = escaped(&file.to_string_lossy());
        match place {
            Some(Place::Line { line, column }) => write!(f, "{file}:{line}:{column}: ")?,
            Some(Place::Byte(offset)) => write!(f, "{file}: at byte {offset}: ")?,
            None if file.is_empty() => {}
            None => write!(f, "{file}: ")?,
        }
        f.write_str(&escaped(cause))?;
        if let Some(Excerpt(pieces)) = excerpt {
            let [before, fault, after] = pieces.each_ref().map(|piece| escaped(&piece.replace('\t', " ")));
            let (gap, marks) = (" ".repeat(before.chars().count()), "^".repeat(fault.chars().count().max(1)));
            write!(f, "\n  | {before}{fault}{after}\n  | {gap}{marks}")?;
        }
        self.help().iter().try_for_each(|help| write!(f, "\n  help: {}", escaped(help)))
    }
}

impl std::error::Error for Error {}

/// A fault that loading went on past, such as a missing texture. It has the accessors of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(Error);

impl Warning {
    /// A warning about `file` as a whole. For one with a place, build an [`Error`] and convert it.
    pub fn new(file: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self(Error::new(file, cause))
    }
}

impl From<Error> for Warning {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl std::ops::Deref for Warning {
    type Target = Error;

    fn deref(&self) -> &Error {
        &self.0
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// `text` with everything that a terminal would obey, or reorder a line by, spelled out.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
