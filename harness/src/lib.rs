//! Tickwork's replays and saves: record, verify, seek, diff, self-check and fuzz.
//!
//! Everything here returns plain data with a readable `Display`, so that it serves a command line and a game's
//! own tests alike. For tests there are three one-liners: [`assert_replays`], [`assert_deterministic`] and
//! [`assert_invariants`].

mod check;
mod compare;
mod diff;
mod error;
mod explain;
mod format;
mod fuzz;
mod guide;
mod jobs;
#[cfg(feature = "ggrs")]
pub mod netplay;
mod output;
mod player;
mod probe;
mod record;
mod replay;
#[cfg(feature = "proptest")]
pub mod strategy;
mod verify;

pub use self::check::{CheckFailure, CheckReport, Mode, assert_deterministic, check};
pub use self::compare::compare;
pub use self::diff::{Diff, diff};
pub use self::error::{FileError, FileErrorKind};
pub use self::explain::{Divergence, FieldChange};
pub use self::fuzz::{FuzzFailure, FuzzOptions, FuzzReport, assert_invariants, fuzz};
pub use self::guide::Guide;
#[doc(hidden)]
pub use self::jobs::map as side_by_side;
pub use self::output::{OutputFile, OutputKind};
pub use self::player::Player;
pub use self::player::viewing::StoredEvent;
pub use self::record::{RecordOptions, Recorder, save_bytes, write_save};
pub use self::replay::{Replay, ReplayInfo, Sizes};
pub use self::verify::{
    Outcome, Report, Shard, TestCase, Tolerance, VerifyOptions, assert_replays, assert_replays_with, bless,
    find_replays, junit, junit_of, verify, verify_file, verify_files,
};
