//! The statements of OBJ and MTL files: a keyword, then words, up to the end of a line.

use crate::Error;
use crate::import::{Result, words};

pub(super) struct Lines<'a> {
    text: &'a str,
    at: usize,
}

fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Leaves the current statement, if one was begun, and returns the keyword of the next.
    pub fn next_statement(&mut self) -> Option<&'a str> {
        if self.at > 0 {
            while self.word().is_some() {}
            self.rest();
        }
        while self.at < self.text.len() {
            self.skip_while(|byte| byte <= b' ');
            match self.word() {
                // Files that were joined keep their byte-order marks.
                Some(keyword) => return Some(keyword.trim_start_matches('\u{feff}')),
                None => self.skip_while(|byte| !ends_line(byte)),
            }
        }
        None
    }

    /// The next word of the statement, which a backslash may carry on to the next line.
    pub fn word(&mut self) -> Option<&'a str> {
        loop {
            self.skip_while(|byte| byte <= b' ' && !ends_line(byte));
            let Some(length) = self.continuation() else { break };
            self.at += length;
        }
        let start = self.at;
        let bytes = self.text.as_bytes();
        while bytes.get(self.at).is_some_and(|&byte| byte > b' ' && byte != b'#')
            && self.continuation().is_none()
        {
            self.at += 1;
        }
        // The # of 1.#QNAN starts no comment.
        if self.text[start..self.at].ends_with("1.") {
            self.skip_while(|byte| byte > b' ');
        }
        (self.at > start).then(|| &self.text[start..self.at])
    }

    /// The length of a backslash and the line end after it, if they come next.
    fn continuation(&self) -> Option<usize> {
        match self.text.as_bytes()[self.at..] {
            [b'\\', b'\r', b'\n', ..] => Some(3),
            [b'\\', b'\r' | b'\n', ..] => Some(2),
            _ => None,
        }
    }

    /// The rest of the line as one name. It may hold spaces, and `#` as in `Material #25`.
    pub fn rest(&mut self) -> &'a str {
        let start = self.at;
        self.skip_while(|byte| !ends_line(byte));
        let line = &self.text[start..self.at];
        line.split(" # ").next().unwrap_or(line).trim()
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| skips(byte)).count();
    }

    /// Fills the start of `values` from the statement, which must have at least `least`, and counts them.
    pub fn numbers(
        &mut self,
        values: &mut [f32],
        least: usize,
        parse: fn(&str) -> Result<f32>,
    ) -> Result<usize> {
        for (count, value) in values.iter_mut().enumerate() {
            match self.word() {
                Some(word) => *value = parse(word).map_err(|error| self.blame(error, word))?,
                None if count >= least => return Ok(count),
                None => {
                    return Err(self.here(Error::because(format!("{least} numbers are needed, not {count}"))));
                }
            }
        }
        Ok(values.len())
    }

    pub fn number(&mut self) -> Result<f32> {
        let mut value = [0.0];
        self.numbers(&mut value, 1, words::finite_number).map(|_| value[0])
    }

    pub fn blame(&self, error: Error, word: &str) -> Error {
        error.at_word(self.text, word)
    }

    pub fn here(&self, error: Error) -> Error {
        error.at_span(self.text, self.at..self.at)
    }
}
