//! The package's exceptions, with Tickwork's messages.

use std::fmt::Display;

use pyo3::{PyErr, import_exception};
use tickwork::ErrorKind;
use tickwork::value::nearest;

import_exception!(tickwork.errors, FileError);
import_exception!(tickwork.errors, InputError);
import_exception!(tickwork.errors, SimError);
import_exception!(tickwork.errors, UnknownNameError);

pub fn bad_file(error: impl Display) -> PyErr {
    FileError::new_err(error.to_string())
}

pub fn bad_input(reason: impl Display) -> PyErr {
    InputError::new_err(reason.to_string())
}

pub fn of_sim(error: tickwork::Error) -> PyErr {
    match error.kind() {
        ErrorKind::BadInput(_) | ErrorKind::BadState(_) => bad_input(error),
        ErrorKind::NoSuchObject(_) | ErrorKind::MissingComponent { .. } => {
            UnknownNameError::new_err(error.to_string())
        }
        _ => SimError::new_err(error.to_string()),
    }
}

/// Of a step, in which a missing object is the game's fault and not the caller's.
pub fn of_step(error: tickwork::Error) -> PyErr {
    match error.kind() {
        ErrorKind::BadInput(_) => bad_input(error),
        _ => SimError::new_err(error.to_string()),
    }
}

pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> PyErr {
    /// More names than this are no help in a message.
    const MOST_LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let help = match nearest(name, known.iter().copied()) {
        Some(near) => format!("; did you mean {near:?}?"),
        None if (1..=MOST_LISTED).contains(&known.len()) => format!("; there are {}", known.join(", ")),
        None => String::new(),
    };
    UnknownNameError::new_err(format!("there is no {what} called {name:?}{help}"))
}
