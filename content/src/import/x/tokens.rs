//! The text and binary encodings of `.x`, as one stream of tokens.
//!
//! Commas and semicolons are dropped. Exporters disagree on how many a list ends with, and the counts in
//! the data make them needless.

use std::borrow::Cow;

use crate::Error;
use crate::import::cursor::Cursor;
use crate::import::{Result, words};

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// A name or a keyword; in text, also a number.
    Word(Cow<'a, str>),
    Quoted(Cow<'a, str>),
    Integer(u32),
    Float(f32),
    End,
}

pub(super) enum Tokens<'a> {
    Text(Text<'a>),
    Binary(Binary<'a>),
}

impl<'a> Tokens<'a> {
    pub fn next(&mut self) -> Result<Token<'a>> {
        match self {
            Self::Text(text) => text.next(),
            Self::Binary(binary) => binary.next(),
        }
    }

    /// Places `error` at the latest token.
    pub fn blame(&self, error: Error) -> Error {
        match self {
            Self::Text(text) => error.at_span(text.text, text.start..text.at),
            Self::Binary(binary) => error.at_byte(binary.start),
        }
    }

    /// Refuses the latest word if it is the first half of a number with a decimal comma.
    ///
    /// Commas also part the items of a list, so this takes more than a comma: a fraction that starts with a
    /// zero, as no number of its own does, or a semicolon too early for a vector.
    pub fn refuse_decimal_comma(&self, starts_vector: bool) -> Result<()> {
        let Self::Text(Text { text, start, at }) = *self else { return Ok(()) };
        let Some(rest) = text[at..].strip_prefix(',').filter(|_| !text[start..at].contains('.')) else {
            return Ok(());
        };
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let padded = digits > 1 && rest.starts_with('0') && !rest[digits..].starts_with('.');
        if padded || (starts_vector && digits > 0 && rest[digits..].starts_with(';')) {
            let word = &text[start..=at + digits];
            return Err(words::decimal_comma(word).at_word(text, word));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    text: &'a str,
    start: usize,
    at: usize,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        let at = text.floor_char_boundary(at);
        Self { text, start: at, at }
    }

    fn next(&mut self) -> Result<Token<'a>> {
        let is_gap = |byte: u8| byte <= b' ' || matches!(byte, b',' | b';');
        loop {
            self.skip_while(is_gap);
            self.start = self.at;
            let rest = &self.text.as_bytes()[self.at..];
            let Some(&first) = rest.first() else { return Ok(Token::End) };
            self.at += 1;
            match first {
                b'{' => return Ok(Token::Open),
                b'}' => return Ok(Token::Close),
                b'"' => return self.up_to('"').map(|text| Token::Quoted(text.into())),
                b'<' => _ = self.up_to('>')?,
                _ if first == b'#' || rest.starts_with(b"//") => {
                    self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'))
                }
                _ => {
                    self.skip_while(|byte| !is_gap(byte) && !matches!(byte, b'{' | b'}' | b'"'));
                    let word = &self.text[self.start..self.at];
                    let word = word
                        .as_bytes()
                        .windows(2)
                        .position(|pair| pair == b"//")
                        .map_or(word, |cut| &word[..cut]);
                    self.at = self.start + word.len();
                    return Ok(Token::Word(word.into()));
                }
            }
        }
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| skips(byte)).count();
    }

    fn up_to(&mut self, end: char) -> Result<&'a str> {
        let unclosed = || {
            Error::because(format!("the closing `{end}` is missing")).at_span(self.text, self.start..self.at)
        };
        let (inside, _) = self.text[self.at..].split_once(end).ok_or_else(unclosed)?;
        self.at += inside.len() + 1;
        Ok(inside)
    }
}

const NAME: u16 = 1;
const STRING: u16 = 2;
const INTEGER: u16 = 3;
const GUID: u16 = 5;
const INTEGER_LIST: u16 = 6;
const FLOAT_LIST: u16 = 7;
const OPEN: u16 = 10;
const CLOSE: u16 = 11;
const TEMPLATE: u16 = 31;

pub(super) struct Binary<'a> {
    cursor: Cursor<'a>,
    /// Whether floats have 64 bits.
    doubles: bool,
    start: usize,
    /// The kind of the list being read, and how many of its numbers are left.
    list: (u16, usize),
}

impl<'a> Binary<'a> {
    pub fn new(cursor: Cursor<'a>, doubles: bool) -> Self {
        Self { start: cursor.offset(), cursor, doubles, list: (INTEGER_LIST, 0) }
    }

    fn next(&mut self) -> Result<Token<'a>> {
        loop {
            self.start = self.cursor.offset();
            if let (kind, left @ 1..) = &mut self.list {
                *left -= 1;
                return match *kind {
                    INTEGER_LIST => self.cursor.u32().map(Token::Integer),
                    _ if self.doubles => self.cursor.any_f64().map(|value| Token::Float(value as f32)),
                    _ => self.cursor.any_f32().map(Token::Float),
                };
            }
            if self.cursor.rest().len() < 2 {
                return Ok(Token::End);
            }
            match self.cursor.u16()? {
                NAME => return self.text().map(Token::Word),
                STRING => return self.text().map(Token::Quoted),
                INTEGER => self.list = (INTEGER_LIST, 1),
                GUID => _ = self.cursor.take(16)?,
                kind @ (INTEGER_LIST | FLOAT_LIST) => self.list = (kind, self.cursor.long()?),
                OPEN => return Ok(Token::Open),
                CLOSE => return Ok(Token::Close),
                TEMPLATE => return Ok(Token::Word("template".into())),
                // Padding, punctuation, and the keywords inside templates.
                0 | 12..=20 | 40..=52 => {}
                other => return Err(Error::because(format!("{other} is not a token")).at_byte(self.start)),
            }
        }
    }

    fn text(&mut self) -> Result<Cow<'a, str>> {
        let length = self.cursor.long()?;
        let bytes = self.cursor.take(length)?;
        Ok(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)))
    }
}
