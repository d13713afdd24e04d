//! What is wrong with a value, and where in it.

use std::fmt::{self, Display};

/// A value that could not be written or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct ValueError {
    /// Field names, keys and places in lists, with dots between them. Empty if the fault is in the whole.
    pub path: String,
    /// The cause.
    pub message: String,
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path.escape_debug())?;
        }
        f.write_str(&self.message)
    }
}

/// The known word that `word` is most likely a misspelling of, if any is close. Ties go to the first.
#[doc(hidden)]
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Longer words are not misspellings, and comparing them takes quadratic time.
    const LONGEST: usize = 128;
    if word.len() > LONGEST {
        return None;
    }
    let word = word.to_lowercase();
    let scored = known.into_iter().filter(|known| known.len() <= LONGEST).filter_map(|known| {
        let lower = known.to_lowercase();
        let distance = strsim::osa_distance(&word, &lower);
        let (short, long) = if word.len() < lower.len() { (&word, &lower) } else { (&lower, &word) };
        let close = distance <= long.len().div_ceil(3) && distance < long.len();
        (close || (short.len() >= 3 && long.contains(short.as_str()))).then_some((distance, known))
    });
    scored.min_by_key(|&(distance, _)| distance).map(|(_, known)| known)
}

/// A [`ValueError`] on its way out through serde, gathering its path. Boxed, since every frame of a deep
/// read holds room for one.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.error)]
pub(super) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    error: ValueError,
    missing: Option<&'static str>,
}

impl Fault {
    #[cold]
    pub(super) fn new(message: impl Display) -> Self {
        let error = ValueError { path: String::new(), message: message.to_string() };
        Self(Box::new(Details { error, missing: None }))
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("nested past the limit of {} levels", crate::limits::DEPTH))
    }

    pub(super) fn malformed() -> Self {
        Self::new("the stored value is malformed")
    }

    /// Says that `word` is no known key or variant, and what would be.
    pub(super) fn unknown(what: &str, word: &str, known: &[&str]) -> Self {
        let hint = match nearest(word, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None => format!("expected one of `{}`", known.join("`, `")),
        };
        Self::new(format_args!("unknown {what} `{}`; {hint}", word.escape_debug()))
    }

    /// Puts one more step at the front of the path.
    #[cold]
    pub(super) fn within(mut self, step: impl Display) -> Self {
        let path = &mut self.0.error.path;
        *path = if path.is_empty() { step.to_string() } else { format!("{step}.{path}") };
        self
    }

    /// The field whose absence this reports, to the first who asks: the struct that lacks it.
    pub(super) fn take_missing(&mut self) -> Option<&'static str> {
        self.0.missing.take()
    }
}

impl From<Fault> for ValueError {
    fn from(fault: Fault) -> Self {
        fault.0.error
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn missing_field(field: &'static str) -> Self {
        let mut fault = Self::new(format_args!("`{field}` is missing"));
        fault.0.missing = Some(field);
        fault
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", field, known).within(field)
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("variant", variant, known)
    }
}
