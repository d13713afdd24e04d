//! Standard output and standard error.
//!
//! `println!` panics when the reader has gone, as `head` does. Here a closed pipe is no fault: what was
//! to be said is dropped, and the command's own outcome stands. Names come from users' files, so control
//! characters are escaped before they can reach a terminal.

use std::collections::BTreeSet;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use super::exit::Failure;

/// Prints a line of the report.
pub(super) fn say(text: impl Display) -> Result<(), Failure> {
    emit((printable(text) + "\n").as_bytes())
}

/// Prints the report as JSON, which escapes for itself.
pub(super) fn say_json(report: &impl serde::Serialize) -> Result<(), Failure> {
    emit((serde_json::to_string(report)? + "\n").as_bytes())
}

pub(super) fn emit(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::unusable(format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error. If that fails there is nowhere left to say so.
pub(super) fn remark(label: &str, text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{label}: {}", printable(text));
}

pub(super) fn warn_of(warnings: impl IntoIterator<Item: Display>) {
    // A model is read for the scene and again to be drawn, and has the same faults both times.
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut said = SAID.lock().unwrap_or_else(PoisonError::into_inner);
    for warning in warnings.into_iter().filter(|warning| said.insert(warning.to_string())) {
        remark("warning", warning);
    }
}

/// The text with control characters, other than line ends, spelt out.
pub(super) fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for letter in text.to_string().chars() {
        // The second range holds the marks that reverse the direction of what follows.
        if letter.is_control() && letter != '\n'
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            let _ = write!(safe, "{}", letter.escape_unicode());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// "1 tick", "2 ticks".
pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A path as a word that a shell reads back unchanged.
pub(super) fn shell_word(path: &std::path::Path) -> String {
    let text = path.display().to_string();
    if text.chars().all(|letter| letter.is_alphanumeric() || "/\\:._-+".contains(letter)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
