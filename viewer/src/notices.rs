//! What the viewer has to say.

use std::collections::HashSet;
use std::time::Duration;

use crate::error::Result;

/// Notes on the screen at once; the oldest makes room.
const MOST_NOTES: usize = 4;

pub(crate) struct Note {
    pub text: String,
    pub is_warning: bool,
    left: Duration,
}

pub(crate) struct Notices {
    /// Shown until it is mended or dismissed.
    pub error: Option<String>,
    /// Shown for a few seconds.
    pub notes: Vec<Note>,
    warned: HashSet<String>,
    /// The host's copy of each warning and error.
    echo: crate::options::Warn,
}

impl Notices {
    pub fn new(echo: crate::options::Warn) -> Self {
        Self { error: None, notes: Vec::new(), warned: HashSet::new(), echo }
    }

    /// Replaces the last such note.
    pub fn tell(&mut self, text: String) {
        self.notes.retain(|note| note.is_warning);
        self.add(Note { text, is_warning: false, left: Duration::from_secs(3) });
    }

    /// Each warning is given once, however often its level is loaded.
    pub fn warn(&mut self, text: String) {
        if self.warned.insert(text.clone()) {
            (self.echo)(&text);
            self.add(Note { text, is_warning: true, left: Duration::from_secs(8) });
        }
    }

    /// Tells the host of something that the window shows in a place of its own.
    pub fn echo(&self, text: &str) {
        (self.echo)(text);
    }

    /// Shows the error, if it is one.
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        let text = match result {
            Ok(value) => return Some(value),
            Err(error) => error.to_string(),
        };
        if self.error.as_ref() != Some(&text) {
            (self.echo)(&text);
        }
        self.error = Some(text);
        None
    }

    pub fn age(&mut self, elapsed: Duration) {
        self.notes.iter_mut().for_each(|note| note.left = note.left.saturating_sub(elapsed));
        self.notes.retain(|note| !note.left.is_zero());
    }

    fn add(&mut self, note: Note) {
        if self.notes.len() == MOST_NOTES {
            self.notes.remove(0);
        }
        self.notes.push(note);
    }
}
