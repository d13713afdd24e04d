//! The grammar of `.x`: objects that hold numbers and strings, and then other objects or references.

use tickwork_sim::math::{Mat4, Vec3, Vec4};

use super::tokens::{Token, Tokens};
use crate::Error;
use crate::import::{Result, no_such, words};

pub(super) enum Child {
    /// Its data comes next. `kind` is the name of its template, in lower case.
    Object {
        kind: String,
        name: String,
    },
    Reference(String),
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    /// How many objects are open.
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: Tokens<'a>) -> Self {
        Self { tokens, depth: 0 }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// A fault at the latest token.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        self.tokens.blame(Error::because(cause))
    }

    fn unexpected(&self, token: &Token<'_>, wanted: &str) -> Error {
        self.fault(match token {
            Token::End => format!("the file is cut off where {wanted} should be"),
            Token::Close => format!("the object ends where {wanted} should be: is a count too high?"),
            Token::Open => format!("there is a `{{` where {wanted} should be"),
            Token::Word(word) | Token::Quoted(word) => format!("there is `{word}` where {wanted} should be"),
            Token::Integer(_) | Token::Float(_) => format!("there is a number where {wanted} should be"),
        })
    }

    /// The next child of the open object, or of the file; `None` once that has ended.
    pub fn child(&mut self) -> Result<Option<Child>> {
        match self.tokens.next()? {
            // One brace too many at the end of a file does no harm.
            Token::End | Token::Close if self.depth == 0 => Ok(None),
            Token::Close => {
                self.depth -= 1;
                Ok(None)
            }
            Token::Open => Ok(Some(Child::Reference(self.name_until(&Token::Close)?))),
            Token::Word(kind) if kind.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                let name = self.name_until(&Token::Open)?;
                self.depth += 1;
                Ok(Some(Child::Object { kind: kind.to_ascii_lowercase(), name }))
            }
            token => Err(self.unexpected(&token, "an object or `}`")),
        }
    }

    /// Whether only closing braces are left.
    pub fn is_at_end(&mut self) -> Result<bool> {
        loop {
            match self.tokens.next()? {
                Token::Close => {}
                token => return Ok(token == Token::End),
            }
        }
    }

    /// A name may not hold spaces, but those from 3ds Max do.
    fn name_until(&mut self, end: &Token<'_>) -> Result<String> {
        let mut words = Vec::new();
        loop {
            match self.tokens.next()? {
                Token::Word(word) | Token::Quoted(word) => words.push(word),
                token if token == *end => return Ok(words.join(" ")),
                token => return Err(self.unexpected(&token, "a name or a brace")),
            }
        }
    }

    /// Leaves the open object, whatever is left of it.
    pub fn leave(&mut self) -> Result<()> {
        let outside = self.depth - 1;
        while self.depth > outside {
            match self.tokens.next()? {
                Token::Open => self.depth += 1,
                Token::Close => self.depth -= 1,
                Token::End => return Err(self.unexpected(&Token::End, "`}`")),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn string(&mut self) -> Result<String> {
        match self.tokens.next()? {
            Token::Quoted(text) | Token::Word(text) => Ok(text.into_owned()),
            token => Err(self.unexpected(&token, "a string")),
        }
    }

    pub fn integer(&mut self) -> Result<u32> {
        let token = self.tokens.next()?;
        let value = match &token {
            Token::Integer(value) => Some(*value),
            Token::Word(word) => word.parse().ok(),
            _ => None,
        };
        value.ok_or_else(|| self.unexpected(&token, "a whole number"))
    }

    /// An index into `count` things.
    pub fn index(&mut self, what: &str, count: usize) -> Result<u32> {
        let index = self.integer()?;
        if (index as usize) < count { Ok(index) } else { Err(self.tokens.blame(no_such(what, index, count))) }
    }

    /// It may be infinite or not a number.
    pub fn any_float(&mut self) -> Result<f32> {
        match self.tokens.next()? {
            Token::Float(value) => Ok(value),
            Token::Integer(value) => Ok(value as f32),
            Token::Word(word) => {
                self.tokens.refuse_decimal_comma(false)?;
                words::number(&word).map_err(|error| self.tokens.blame(error))
            }
            token => Err(self.unexpected(&token, "a number")),
        }
    }

    pub fn float(&mut self) -> Result<f32> {
        let value = self.any_float()?;
        if value.is_finite() { Ok(value) } else { Err(self.fault("a number is not finite")) }
    }

    pub fn floats<const N: usize>(&mut self, read: fn(&mut Self) -> Result<f32>) -> Result<[f32; N]> {
        let mut values = [0.0; N];
        values.iter_mut().try_for_each(|value| read(self).map(|read| *value = read))?;
        Ok(values)
    }

    /// A count, and then that many items. Memory grows with the items that are there, not with the count.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.integer()?).map(|_| item(self)).collect()
    }

    /// A point, mirrored into right-handed axes.
    pub fn point(&mut self) -> Result<Vec3> {
        let x = self.float()?;
        self.tokens.refuse_decimal_comma(true)?;
        Ok(Vec3::new(x, self.float()?, -self.float()?))
    }

    /// A matrix, mirrored into right-handed axes. Direct3D's rows are our columns.
    pub fn matrix(&mut self) -> Result<Mat4> {
        let mirror = Vec4::new(1.0, 1.0, -1.0, 0.0);
        let Mat4 { x_axis, y_axis, z_axis, w_axis } = Mat4::from_cols_array(&self.floats(Self::float)?);
        Ok(Mat4::from_cols(x_axis * mirror, y_axis * mirror, -z_axis * mirror, w_axis * mirror + Vec4::W))
    }
}
