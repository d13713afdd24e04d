//! How a command ends: its exit status, its failure, or a signal.

use std::ffi::c_int;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::ErrorKind;

/// The exit status. Of two, the larger is the worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    #[default]
    Fine = 0,
    /// A divergence, a difference, a cut-off replay, a game's fault.
    Failed = 1,
    /// Bad usage, unusable input, or output that could not be written.
    Unusable = 2,
    /// What shells give a program that Ctrl-C ended.
    Interrupted = 130,
}

impl Status {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Fine } else { Self::Failed }
    }
}

/// What stopped a command.
#[derive(Debug)]
pub(super) struct Failure {
    pub status: Status,
    pub message: String,
}

pub(super) type Outcome = Result<Status, Failure>;

impl Failure {
    pub fn unusable(message: impl Display) -> Self {
        Self { status: Status::Unusable, message: message.to_string() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self { status: Status::Failed, message: message.to_string() }
    }

    /// Of a step: the fault of the input if the sim refused that, and otherwise of the game.
    pub fn of_step(error: &crate::Error) -> Self {
        match error.kind() {
            ErrorKind::BadInput(_) | ErrorKind::Level { .. } => Self::unusable(error),
            _ => Self::failed(error),
        }
    }

    /// Of an output.
    pub fn writing(path: &std::path::Path, error: impl Display) -> Self {
        Self::unusable(format_args!("{}: cannot write it: {error}", path.display()))
    }

    /// Prints it, for a command that goes on to finish its files.
    pub fn report(self) -> Status {
        super::console::remark("error", self.message);
        self.status
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::unusable(error)
    }
}

/// How long after a first signal a second one ends the process at once. Shorter: `timeout`, which signals
/// twice, cuts a recording off. Longer: a game that hangs is harder to be rid of.
const GRACE: Duration = Duration::from_secs(1);

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// The signals that ask a program to end: Ctrl-C, `kill`, the quit key and a closed terminal.
#[cfg(unix)]
fn ending_signals() -> Vec<c_int> {
    use signal_hook::consts::{SIGHUP, SIGQUIT};
    // Under `nohup` a run is meant to outlive its terminal, and a handler would undo that.
    [SIGINT, SIGTERM, SIGQUIT].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)).collect()
}

#[cfg(windows)]
fn ending_signals() -> Vec<c_int> {
    vec![SIGINT, SIGTERM, signal_hook::consts::SIGBREAK]
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "only the C library says what a signal is set to do")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

/// From now on a signal to end only asks the command to stop, so that it can finish its files.
pub(super) fn catch_signals() {
    INTERRUPTED.get_or_init(|| {
        let (asked, impatient) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
        // Where a handler is refused, the signal keeps its usual meaning.
        for signal in ending_signals() {
            let _ = flag::register_conditional_default(signal, Arc::clone(&impatient));
            let _ = flag::register(signal, Arc::clone(&asked));
        }
        // A limit on file size then fails a write, as a full disk does, where it would end the process.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
        let _ = std::thread::Builder::new().spawn(move || {
            while !interrupted() {
                std::thread::sleep(GRACE / 4);
            }
            std::thread::sleep(GRACE);
            impatient.store(true, Ordering::SeqCst);
        });
        asked
    });
}

pub(super) fn interrupted() -> bool {
    INTERRUPTED.get().is_some_and(|asked| asked.load(Ordering::Relaxed))
}
