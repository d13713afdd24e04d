//! A value as a flat run of tokens.
//!
//! Trees and bytes are both sources and sinks of tokens, so one serializer and one deserializer serve both,
//! and a large value goes between a type and its bytes without ever being a tree.

use std::borrow::Cow;

use super::error::Fault;
use crate::{ObjectId, limits};

/// Levels of nesting in one value. A level of a scene's objects takes two: the object and its list of children.
pub(super) const MAX_DEPTH: usize = 2 * limits::DEPTH + 32;

/// The newtype name under which a [`Value`](super::Value) passes through serde, as its bytes.
pub(super) const EMBEDDED: &str = "$tickwork::Value";

pub(super) const AXES: [&str; 4] = ["x", "y", "z", "w"];

/// Whether a tuple struct of this name is one of glam's vectors or quaternions.
pub(super) fn has_axes(name: &str) -> bool {
    let bare = name.strip_prefix(['D', 'I', 'U']).unwrap_or(name);
    matches!(bare, "Vec2" | "Vec3" | "Vec3A" | "Vec4" | "Quat")
}

/// `Some` and `Variant` are followed by one value; `List` by values, `Map` by keys and values, and `Struct`
/// by `Field`s and their values, each until `End`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Token<'a> {
    Unit,
    Bool(bool),
    Int(i64),
    Uint(u64),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Id(ObjectId),
    None,
    Some,
    List,
    Map,
    Struct(Name<'a>),
    Field(Name<'a>),
    Variant(Name<'a>),
    End,
}

/// A name that remembers whether a tree can keep it without a copy.
#[derive(Clone, Copy, Debug)]
pub(super) enum Name<'a> {
    Static(&'static str),
    Borrowed(&'a str),
}

impl<'a> Name<'a> {
    pub(super) fn as_str(self) -> &'a str {
        match self {
            Self::Static(name) => name,
            Self::Borrowed(name) => name,
        }
    }

    pub(super) fn keep(self) -> Cow<'static, str> {
        match self {
            Self::Static(name) => name.into(),
            Self::Borrowed(name) => name.to_owned().into(),
        }
    }
}

pub(super) trait Source<'a> {
    fn next(&mut self) -> Result<Token<'a>, Fault>;

    /// Bytes that the items of lists and maps may take once read.
    fn allowance(&self) -> usize {
        usize::MAX
    }

    /// Checks that nothing is left.
    fn finish(&self) -> Result<(), Fault> {
        Ok(())
    }
}

pub(super) trait Sink {
    fn put(&mut self, token: Token<'_>) -> Result<(), Fault>;
}

/// The sink of what is skipped.
impl Sink for () {
    fn put(&mut self, _: Token<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

/// Moves one whole value, without recursion.
pub(super) fn pipe<'a>(source: &mut impl Source<'a>, sink: &mut impl Sink) -> Result<(), Fault> {
    let mut open = 0_usize;
    loop {
        let token = source.next()?;
        sink.put(token)?;
        match token {
            Token::List | Token::Map | Token::Struct(_) => open += 1,
            Token::End => open = open.checked_sub(1).ok_or_else(Fault::malformed)?,
            Token::Some | Token::Variant(_) | Token::Field(_) => continue,
            _ => {}
        }
        if open == 0 {
            return Ok(());
        }
    }
}
