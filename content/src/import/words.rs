//! Numbers and names in text formats.

use std::collections::BTreeMap;

use super::Result;
use crate::{Error, text};

/// The number that `word` spells. It may be infinite or not a number, which old exporters do write.
pub(super) fn number(word: &str) -> Result<f32> {
    word.parse().or_else(|_| {
        // Microsoft's C library prints 1.#INF00, -1.#IND00, 1.#QNAN0 and -nan(ind).
        if word.contains("1.#") || word.ends_with("nan(ind)") {
            Ok(f32::NAN)
        } else if word.is_empty() {
            Err(Error::because("a number is missing"))
        } else if !word.ends_with(',') && word.replacen(',', ".", 1).parse::<f32>().is_ok() {
            Err(decimal_comma(word))
        } else {
            Err(Error::because(format!("`{word}` is not a number")))
        }
    })
}

/// The number that `word` spells, where nothing can stand in for a bad one.
pub(super) fn finite_number(word: &str) -> Result<f32> {
    let value = number(word)?;
    if value.is_finite() {
        Ok(value)
    } else {
        Err(Error::because(format!("`{word}` is not a finite number")))
    }
}

pub(super) fn decimal_comma(word: &str) -> Error {
    Error::because(format!("`{word}` has a decimal comma")).with_help(format!(
        "write `{}`, or export again with the system's number format set to English",
        word.replacen(',', ".", 1)
    ))
}

/// Things that one file defines and another names, perhaps in another letter case.
pub(super) struct Named<T> {
    exact: BTreeMap<String, Option<T>>,
    /// From a name in lower case to the first exact one.
    folded: BTreeMap<String, String>,
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { exact: BTreeMap::new(), folded: BTreeMap::new() }
    }
}

impl<T> Named<T> {
    /// The first thing of a name stays, unless the names may differ in bytes that were not decoded: then none does.
    pub fn insert(&mut self, name: &str, thing: T) {
        self.folded.entry(name.to_lowercase()).or_insert_with(|| name.to_owned());
        let ambiguous = name.contains(text::UNDECODED) && self.exact.contains_key(name);
        self.exact.entry(name.to_owned()).or_insert(Some(thing)).take_if(|_| ambiguous);
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.exact.get(name).or_else(|| self.exact.get(self.folded.get(&name.to_lowercase())?))?.as_ref()
    }
}
