//! What became of one replay.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Outcome, Tolerance};
use crate::error::{FileError, Printable};
use crate::explain::{Divergence, FieldChange, SNAPSHOT};

/// What became of one replay. `Display` says it all in a few lines.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// The file, unless the bytes came from memory.
    pub file: Option<PathBuf>,
    /// Steps that were played.
    pub ticks: u64,
    /// Why it could not be used.
    pub error: Option<FileError>,
    /// Where the run first differs from the recording.
    pub divergence: Option<Divergence>,
    /// The error of a step that failed.
    pub fault: Option<tickwork_sim::Error>,
    /// The last tick of a recording that its recorder never finished.
    pub cut_off: Option<u64>,
    /// What a divergence came to.
    pub outcome: Option<Outcome>,
    /// Within which the outcome alone was to be judged.
    pub tolerance: Option<Tolerance>,
    /// The first few keys in which today's scene differs from the recorded one: those that can affect play first.
    pub scene_changes: Vec<FieldChange>,
    /// What differs without failing it, such as a rules number.
    pub notices: Vec<String>,
    /// Whether it was recorded again. The rest of the report is then of the recording that was replaced.
    pub blessed: bool,
}

impl Report {
    pub(super) fn new(file: Option<&Path>) -> Self {
        Self { file: file.map(Path::to_owned), ..Self::default() }
    }

    /// The report of a file that could not be opened.
    #[doc(hidden)]
    pub fn unusable(file: impl AsRef<Path>, error: FileError) -> Self {
        Self { error: Some(error.at(file.as_ref())), ..Self::new(Some(file.as_ref())) }
    }

    /// Whether it passes.
    pub fn ok(&self) -> bool {
        self.exit_code() == 0
    }

    /// 0 if it passes; 1 if it diverges, fails a step or is cut off; 2 if it could not be used.
    #[doc(hidden)]
    pub fn exit_code(&self) -> u8 {
        let sound =
            self.cut_off.is_none() && (self.blessed || self.divergence.is_none() || self.is_tolerated());
        if self.error.is_some() { 2 } else { u8::from(!sound || self.fault.is_some()) }
    }

    pub(super) fn is_tolerated(&self) -> bool {
        self.outcome
            .as_ref()
            .zip(self.tolerance)
            .is_some_and(|(outcome, tolerance)| outcome.within(tolerance))
    }

    pub(super) fn name(&self) -> String {
        self.file
            .as_ref()
            .map_or_else(|| "the replay".to_owned(), |file| Printable(file.display()).to_string())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, ticks) = (self.name(), self.ticks);
        match (&self.error, &self.divergence, &self.fault, self.cut_off) {
            (Some(error), ..) if error.path() == self.file.as_deref() => return error.fmt(f),
            (Some(error), ..) => return write!(f, "{name}: {error}"),
            (_, Some(divergence), ..) => {
                write!(f, "{name} diverges at tick {}", divergence.tick)?;
                divergence.write(f, ["recorded", "now"])?;
                if divergence.component() == SNAPSHOT {
                    write!(f, "\n  the state is the same, but what is drawn or heard is not")?;
                } else if !divergence.is_explained() {
                    write!(
                        f,
                        "\n  no later stored state shows that difference: record with --full to see its values"
                    )?;
                }
            }
            (_, _, Some(_), _) => write!(f, "{name} fails after {ticks} ticks")?,
            (.., Some(_)) => write!(f, "{name} is not whole")?,
            _ => write!(f, "{name} verifies: {ticks} ticks")?,
        }
        if let Some(fault) = &self.fault {
            write!(f, "\n  {}", Printable(fault))?;
        }
        if let Some(outcome) = &self.outcome {
            write!(f, "\n{outcome}")?;
            if let Some(Tolerance { distance, ticks }) = self.tolerance {
                let verdict = if self.is_tolerated() { "within" } else { "not within" };
                write!(f, "\n  the outcome is {verdict} the tolerance (metres: {distance}, ticks: {ticks})")?;
            }
        }
        if let Some(tick) = self.cut_off {
            let matching = if self.divergence.is_none() && self.fault.is_none() {
                "; it matches up to there"
            } else {
                ""
            };
            write!(f, "\n  cut off after tick {tick}: its recorder did not finish{matching}")?;
        }
        for notice in &self.notices {
            write!(f, "\n  note: {}", Printable(notice))?;
        }
        if self.blessed { write!(f, "\n  blessed: recorded again from its inputs") } else { Ok(()) }
    }
}
