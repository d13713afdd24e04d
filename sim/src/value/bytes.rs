//! Between tokens and the bytes that files hold. The layout is in docs/formats.md, and never changes.
//!
//! A container ends with a mark instead of starting with a count, so there is no count to forge; the only
//! lengths are those of text and bytes, which are checked against what is left. A name is spelt once and
//! numbered after that.

use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::error::Fault;
use super::token::{EMBEDDED, MAX_DEPTH, Name, Sink, Source, Token, pipe};
use super::tree::{Builder, Walker};
use super::{Value, ValueError, emit, read};
use crate::ObjectId;

/// Compact bytes that keep their field names, so that any later build can read them.
///
/// # Errors
/// If the value's `Serialize` fails, or it nests past the limit.
pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, ValueError> {
    let mut writer = Writer::default();
    emit::emit(value, &mut writer)?;
    Ok(writer.bytes)
}

/// Reads what [`to_bytes`] wrote, as [`Value::read_stored`] does. Memory grows in step with the bytes.
/// The stack grows with the nesting: at the limit, an unoptimised build needs several MiB for a large recursive type.
///
/// # Errors
/// If the bytes are damaged, or do not fit the type.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ValueError> {
    read::stored(|| Scanner::new(bytes), None)
}

mod tag {
    pub const END: u8 = 0;
    pub const UNIT: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const INT: u8 = 4;
    pub const UINT: u8 = 5;
    pub const F32: u8 = 6;
    pub const F64: u8 = 7;
    pub const TEXT: u8 = 8;
    pub const BYTES: u8 = 9;
    pub const ID: u8 = 10;
    pub const NONE: u8 = 11;
    pub const SOME: u8 = 12;
    pub const LIST: u8 = 13;
    pub const MAP: u8 = 14;
    pub const STRUCT: u8 = 15;
    pub const VARIANT: u8 = 16;
    pub const FIELD: u8 = 17;
    /// This and all above it: a field whose name's number is the excess.
    pub const SHORT_FIELD: u8 = 32;
}

/// Bytes in a name. Without a bound, a one-byte reference could be made to copy megabytes.
const LONGEST_NAME: usize = 255;
/// Places in the writer's table of names, which is kept under three quarters full; later names are spelt out
/// each time.
const SLOTS: usize = 1024;

pub(super) struct Writer {
    pub(super) bytes: Vec<u8>,
    /// Where in `bytes` each numbered name is spelt.
    names: Vec<Range<usize>>,
    /// One more than a name's number, or 0.
    slots: [u16; SLOTS],
    open: usize,
}

impl Default for Writer {
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(128), names: Vec::new(), slots: [0; SLOTS], open: 0 }
    }
}

impl Writer {
    fn number(&mut self, tag: u8, mut number: u64) {
        self.bytes.push(tag);
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn raw(&mut self, tag: u8, bytes: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
    }

    fn counted(&mut self, tag: u8, bytes: &[u8]) {
        self.number(tag, bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    fn named(&mut self, tag: u8, name: Name<'_>) -> Result<(), Fault> {
        let name = name.as_str().as_bytes();
        let mut slot = xxhash_rust::xxh3::xxh3_64(name) as usize % SLOTS;
        while let Some(number) = self.slots[slot].checked_sub(1) {
            if self.bytes[self.names[usize::from(number)].clone()] == *name {
                match u8::try_from(number + u16::from(tag::SHORT_FIELD)) {
                    Ok(short) if tag == tag::FIELD => self.bytes.push(short),
                    _ => self.number(tag, u64::from(number) + 1),
                }
                return Ok(());
            }
            slot = (slot + 1) % SLOTS;
        }
        if name.len() > LONGEST_NAME {
            return Err(Fault::new(format_args!("a name is longer than the limit of {LONGEST_NAME} bytes")));
        }
        self.bytes.extend_from_slice(&[tag, 0, name.len() as u8]);
        if self.names.len() < SLOTS / 4 * 3 {
            self.names.push(self.bytes.len()..self.bytes.len() + name.len());
            self.slots[slot] = self.names.len() as u16;
        }
        self.bytes.extend_from_slice(name);
        Ok(())
    }
}

impl Sink for Writer {
    fn put(&mut self, token: Token<'_>) -> Result<(), Fault> {
        if matches!(token, Token::List | Token::Map | Token::Struct(_)) {
            self.open += 1;
            if self.open > MAX_DEPTH {
                return Err(Fault::too_deep());
            }
        }
        match token {
            Token::Unit => self.bytes.push(tag::UNIT),
            Token::Bool(value) => self.bytes.push(if value { tag::TRUE } else { tag::FALSE }),
            Token::Int(value) => self.number(tag::INT, ((value << 1) ^ (value >> 63)) as u64),
            Token::Uint(value) => self.number(tag::UINT, value),
            Token::F32(value) => self.raw(tag::F32, &value.to_le_bytes()),
            Token::F64(value) => self.raw(tag::F64, &value.to_le_bytes()),
            Token::Text(text) => self.counted(tag::TEXT, text.as_bytes()),
            Token::Bytes(bytes) => self.counted(tag::BYTES, bytes),
            Token::Id(id) => self.number(tag::ID, id.to_bits()),
            Token::None => self.bytes.push(tag::NONE),
            Token::Some => self.bytes.push(tag::SOME),
            Token::List => self.bytes.push(tag::LIST),
            Token::Map => self.bytes.push(tag::MAP),
            Token::Struct(name) => self.named(tag::STRUCT, name)?,
            Token::Field(name) => self.named(tag::FIELD, name)?,
            Token::Variant(name) => self.named(tag::VARIANT, name)?,
            Token::End => {
                self.open = self.open.saturating_sub(1);
                self.bytes.push(tag::END);
            }
        }
        Ok(())
    }
}

pub(super) struct Scanner<'a> {
    rest: &'a [u8],
    names: Vec<&'a str>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, names: Vec::new() }
    }

    fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        self.rest.split_off(..usize::try_from(count).ok()?)
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.number()?;
        self.take(count)
    }

    fn known(&self, number: u64) -> Option<Name<'a>> {
        self.names.get(usize::try_from(number).ok()?).copied().map(Name::Borrowed)
    }

    fn name(&mut self) -> Option<Name<'a>> {
        if let Some(number) = self.number()?.checked_sub(1) {
            return self.known(number);
        }
        let length = self.byte()?;
        let name = str::from_utf8(self.take(length.into())?).ok()?;
        self.names.push(name);
        Some(Name::Borrowed(name))
    }

    fn token(&mut self) -> Option<Token<'a>> {
        Some(match self.byte()? {
            tag::END => Token::End,
            tag::UNIT => Token::Unit,
            tag::FALSE => Token::Bool(false),
            tag::TRUE => Token::Bool(true),
            tag::INT => {
                self.number().map(|zigzag| Token::Int((zigzag >> 1) as i64 ^ -(zigzag as i64 & 1)))?
            }
            tag::UINT => Token::Uint(self.number()?),
            tag::F32 => Token::F32(f32::from_le_bytes(self.take(4)?.try_into().ok()?)),
            tag::F64 => Token::F64(f64::from_le_bytes(self.take(8)?.try_into().ok()?)),
            tag::TEXT => Token::Text(str::from_utf8(self.counted()?).ok()?),
            tag::BYTES => Token::Bytes(self.counted()?),
            tag::ID => Token::Id(ObjectId::from_bits(self.number()?)),
            tag::NONE => Token::None,
            tag::SOME => Token::Some,
            tag::LIST => Token::List,
            tag::MAP => Token::Map,
            tag::STRUCT => Token::Struct(self.name()?),
            tag::VARIANT => Token::Variant(self.name()?),
            tag::FIELD => Token::Field(self.name()?),
            short => Token::Field(self.known(short.checked_sub(tag::SHORT_FIELD)?.into())?),
        })
    }
}

impl<'a> Source<'a> for Scanner<'a> {
    fn next(&mut self) -> Result<Token<'a>, Fault> {
        self.token().ok_or_else(Fault::malformed)
    }

    /// Three bytes make an empty struct, which defaults may turn into a thousand.
    fn allowance(&self) -> usize {
        self.rest.len().saturating_mul(16).saturating_add(64 << 20)
    }

    fn finish(&self) -> Result<(), Fault> {
        if self.rest.is_empty() { Ok(()) } else { Err(Fault::malformed()) }
    }
}

/// A value passes through any serde format as its bytes, so that no format can be made to recurse without
/// bound. This module's own formats know the name, and splice its tokens in.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut writer = Writer::default();
        pipe(&mut Walker::new(self), &mut writer).map_err(ser::Error::custom)?;
        Encoded(writer.bytes).serialize(serializer)
    }
}

/// The bytes of a value, which serialize as the [`Value`] that they stand for.
pub(crate) struct Encoded(Vec<u8>);

impl Encoded {
    pub fn of<T: Serialize>(value: &T) -> Result<Self, ValueError> {
        to_bytes(value).map(Self)
    }
}

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Raw<'a>(&'a [u8]);

        impl Serialize for Raw<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(self.0)
            }
        }

        serializer.serialize_newtype_struct(EMBEDDED, &Raw(&self.0))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(EMBEDDED, Embedded)
    }
}

struct Embedded;

impl<'de> Visitor<'de> for Embedded {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_bytes(self)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Value, E> {
        let (mut scanner, mut builder) = (Scanner::new(bytes), Builder::default());
        let piped = pipe(&mut scanner, &mut builder).and_then(|()| scanner.finish());
        piped.and_then(|()| builder.finish()).map_err(E::custom)
    }

    /// Text formats hold bytes as a list of numbers.
    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let bytes: Result<Vec<u8>, _> = std::iter::from_fn(|| items.next_element().transpose()).collect();
        self.visit_bytes(&bytes?)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Unit)
    }
}
