//! From tokens to any deserializable type: forgivingly for what was stored, strictly for what a person wrote.
//!
//! serde does not say which fields have defaults until one without is found missing, and by then the struct's
//! visitor is spent. So a stored read notes that field as a gap and starts again, this time offering a zero
//! for it wherever it is absent. A type has few fields, so there are few passes.

use std::any::type_name;

use serde::de::value::U64Deserializer;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use super::access::{Choice, Entries, Grown, Items};
use super::bytes::Writer;
use super::error::Fault;
use super::token::{EMBEDDED, MAX_DEPTH, Source, Token, has_axes, pipe};
use super::{Value, ValueError};
use crate::{Kind, ObjectId};

/// What a person's words stand for.
#[derive(Clone, Copy)]
pub(crate) struct Names<'n> {
    pub object: &'n dyn Fn(&str) -> Result<ObjectId, String>,
    pub layers: Option<LayerNames<'n>>,
}

/// The Rust name of the type of a set of layers, and the bits that a text or a list stands for.
type LayerNames<'n> = (&'static str, &'n dyn Fn(&Value) -> Result<u32, String>);
pub(super) type Fields = &'static [&'static str];

pub(super) fn stored<'a, T: DeserializeOwned, S: Source<'a>>(
    source: impl Fn() -> S,
    names: Option<Names<'_>>,
) -> Result<T, ValueError> {
    let mut gaps = Vec::new();
    // Every pass but the last adds a gap that was not known.
    loop {
        let known = gaps.len();
        let mut reader = Reader::new(source(), names, gaps);
        match T::deserialize(&mut reader) {
            Ok(value) => return Ok(reader.source.finish().map(|()| value)?),
            Err(fault) if reader.gaps.len() == known => return Err(fault.into()),
            Err(_) => gaps = reader.gaps,
        }
    }
}

pub(super) fn authored<'a, T: DeserializeOwned>(
    source: impl Source<'a>,
    names: Names<'_>,
) -> Result<T, ValueError> {
    Ok(T::deserialize(&mut Reader { strict: true, ..Reader::new(source, Some(names), Vec::new()) })?)
}

/// A field without a default, which a stored struct lacked.
#[derive(PartialEq)]
struct Gap {
    owner: Fields,
    field: &'static str,
}

pub(super) struct Reader<'a, 'n, S> {
    source: S,
    pub(super) peeked: Option<Token<'a>>,
    /// Present when the value was written by a person.
    names: Option<Names<'n>>,
    /// Whether what does not fit the type exactly is a mistake, or a trace of an earlier build.
    pub(super) strict: bool,
    gaps: Vec<Gap>,
    depth: usize,
    allowance: usize,
    /// Whether a map's key is being read: TOML's are text, whatever they stand for.
    pub(super) in_key: bool,
}

impl<'a, S: Source<'a>> Source<'a> for Reader<'a, '_, S> {
    fn next(&mut self) -> Result<Token<'a>, Fault> {
        self.peeked.take().map_or_else(|| self.source.next(), Ok)
    }
}

impl<'a, 'n, S: Source<'a>> Reader<'a, 'n, S> {
    fn new(source: S, names: Option<Names<'n>>, gaps: Vec<Gap>) -> Self {
        Self {
            allowance: source.allowance(),
            source,
            peeked: None,
            names,
            strict: false,
            gaps,
            depth: 0,
            in_key: false,
        }
    }

    pub(super) fn peek(&mut self) -> Result<Token<'a>, Fault> {
        let token = self.next()?;
        self.peeked = Some(token);
        Ok(token)
    }

    pub(super) fn at_end(&mut self) -> Result<bool, Fault> {
        Ok(matches!(self.peek()?, Token::End))
    }

    pub(super) fn skip(&mut self) -> Result<(), Fault> {
        pipe(self, &mut ())
    }

    /// Passes the end of a container, and returns how many values were left unread in it.
    fn close(&mut self) -> Result<usize, Fault> {
        let mut unread = 0;
        while !self.at_end()? {
            self.skip()?;
            unread += 1;
        }
        self.peeked = None;
        Ok(unread)
    }

    /// Counts one more item of a list or map against the allowance.
    pub(super) fn afford<T>(&mut self) -> Result<(), Fault> {
        let left = self.allowance.checked_sub(size_of::<T>());
        self.allowance = left.ok_or_else(|| Fault::new("more items than so few bytes can hold"))?;
        Ok(())
    }

    fn descend(&mut self) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Fault::too_deep()) } else { Ok(()) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        self.descend()?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn whole<T: TryFrom<i128>>(&mut self, least: i128, most: u128) -> Result<T, Fault> {
        let token = self.next()?;
        let number = match token {
            Token::Int(number) => Some(number.into()),
            Token::Uint(number) => Some(number.into()),
            Token::Id(id) => Some(id.to_bits().into()),
            Token::Text(text) if self.in_key => text.parse().ok(),
            _ => None,
        };
        let number: i128 = number.ok_or_else(|| expected("a whole number", token))?;
        T::try_from(number)
            .map_err(|_| Fault::new(format_args!("must be from {least} to {most}, not {number}")))
    }

    fn decimal(&mut self) -> Result<f64, Fault> {
        match self.next()? {
            Token::Int(number) => Ok(number as f64),
            Token::Uint(number) => Ok(number as f64),
            Token::F32(number) => Ok(number.into()),
            Token::F64(number) => Ok(number),
            other => Err(expected("a number", other)),
        }
    }

    fn wide(&mut self) -> Result<Option<[u8; 16]>, Fault> {
        let Token::Bytes(bytes) = self.peek()? else { return Ok(None) };
        self.peeked = None;
        bytes.try_into().map(Some).map_err(|_| expected("a whole number", Token::Bytes(bytes)))
    }

    /// Reads the items of a list that has been opened. A stored tuple may have grown or shrunk since.
    fn items<'de, V: Visitor<'de>>(&mut self, length: Option<usize>, visitor: V) -> Result<V::Value, Fault> {
        self.descend()?;
        let mut items = Items { reader: self, length, count: 0 };
        let value = visitor.visit_seq(&mut items)?;
        let count = items.count;
        self.depth -= 1;
        match self.close()? {
            unread if unread > 0 && self.strict => Err(wrong_length(count, count + unread)),
            _ => Ok(value),
        }
    }

    /// Reads the entries of a struct or map that has been opened.
    fn entries<'de, V: Visitor<'de>>(
        &mut self,
        fields: Option<Fields>,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.descend()?;
        let absent = self.gaps.iter().filter(|gap| Some(gap.owner) == fields).map(|gap| gap.field).collect();
        let mut entries = Entries { reader: self, fields, absent, key: None, filling: false };
        let mut value = visitor.visit_map(&mut entries);
        self.depth -= 1;
        match &mut value {
            Ok(_) => drop(self.close()?),
            Err(fault) => self.note_gap(fields, fault),
        }
        value
    }

    fn note_gap(&mut self, owner: Option<Fields>, fault: &mut Fault) {
        if let (Some(field), Some(owner)) = (fault.take_missing(), owner)
            && !self.gaps.contains(&Gap { owner, field })
        {
            self.gaps.push(Gap { owner, field });
        }
    }
}

#[cold]
pub(super) fn expected(what: &str, found: Token<'_>) -> Fault {
    let found = match found {
        Token::Bool(value) => value.to_string(),
        Token::Int(value) => value.to_string(),
        Token::Uint(value) => value.to_string(),
        Token::F32(value) => format!("{value:?}"),
        Token::F64(value) => format!("{value:?}"),
        Token::Text(text) => format!("{:?}", text.chars().take(60).collect::<String>()),
        Token::Id(id) => format!("the object {id}"),
        Token::Variant(name) => format!("the variant `{}`", name.as_str().escape_debug()),
        Token::Bytes(_) => "bytes".into(),
        Token::Unit | Token::None => "nothing".into(),
        Token::Some => "an optional value".into(),
        Token::List => "a list".into(),
        Token::Map | Token::Struct(_) => "a table".into(),
        Token::Field(_) | Token::End => return Fault::malformed(),
    };
    Fault::new(format_args!("expected {what}, found {found}"))
}

pub(super) fn wrong_length(wanted: usize, found: usize) -> Fault {
    Fault::new(format_args!("expected a list of {wanted}, found one of {found}"))
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            if size_of::<$type>() == 16 && let Some(bytes) = self.wide()? {
                return visitor.$visit(u128::from_le_bytes(bytes) as $type);
            }
            visitor.$visit(self.whole(<$type>::MIN as i128, <$type>::MAX as u128)?)
        }
    )*};
}

impl<'de, 'a, S: Source<'a>> Deserializer<'de> for &mut Reader<'a, '_, S> {
    type Error = Fault;

    whole_numbers!(
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128, deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32, deserialize_u64 visit_u64 u64,
        deserialize_u128 visit_u128 u128
    );

    serde::forward_to_deserialize_any!(bytes byte_buf identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Unit => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Int(value) => visitor.visit_i64(value),
            Token::Uint(value) => visitor.visit_u64(value),
            Token::F32(value) => visitor.visit_f32(value),
            Token::F64(value) => visitor.visit_f64(value),
            Token::Text(text) => visitor.visit_str(text),
            Token::Bytes(bytes) => visitor.visit_bytes(bytes),
            Token::Id(id) => visitor.visit_u64(id.to_bits()),
            Token::None => visitor.visit_none(),
            Token::Some => self.nested(|reader| visitor.visit_some(reader)),
            Token::List => self.items(None, visitor),
            Token::Struct(name) if has_axes(name.as_str()) => self.items(None, visitor),
            Token::Map | Token::Struct(_) => self.entries(None, visitor),
            Token::Variant(name) if matches!(self.peek()?, Token::Unit) => {
                self.peeked = None;
                visitor.visit_str(name.as_str())
            }
            Token::Variant(name) => self.nested(|reader| {
                let choice = Choice { reader, name: name.as_str(), bare: false, offered: false };
                visitor.visit_map(choice)
            }),
            Token::Field(_) | Token::End => Err(Fault::malformed()),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Bool(value) => visitor.visit_bool(value),
            other => Err(expected("true or false", other)),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if let Token::F32(exact) = self.peek()? {
            self.peeked = None;
            return visitor.visit_f32(exact);
        }
        match self.decimal()? {
            number if (number as f32).is_finite() => visitor.visit_f32(number as f32),
            number => Err(Fault::new(format_args!("{number:e} is too large for single precision"))),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.decimal()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Text(text) => visitor.visit_str(text),
            other => Err(expected("text", other)),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let token = self.peek()?;
        if matches!(token, Token::None | Token::Some) {
            self.peeked = None;
        }
        match token {
            Token::None => visitor.visit_none(),
            _ => self.nested(|reader| visitor.visit_some(reader)),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.peek()? {
            _ if !self.strict => self.skip()?,
            Token::Unit | Token::Bool(true) => self.peeked = None,
            Token::Map | Token::Struct(_) => drop(self.deserialize_struct("", &[], de::IgnoredAny)?),
            other => return Err(expected("`{}` or true, since it has no fields", other)),
        }
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Fault> {
        if name == EMBEDDED {
            let mut writer = Box::<Writer>::default();
            pipe(self, &mut *writer)?;
            return visitor.visit_bytes(&writer.bytes);
        }
        if let Some((layers, bits)) = self.names.and_then(|names| names.layers)
            && type_name::<V::Value>() == layers
            && matches!(self.peek()?, Token::Text(_) | Token::List)
        {
            let mut written = super::tree::Builder::default();
            pipe(self, &mut written)?;
            let bits = bits(&written.finish()?).map_err(Fault::new)?;
            return visitor.visit_newtype_struct(U64Deserializer::new(bits.into()));
        }
        if let (Token::Text(text), Some(names)) = (self.peek()?, self.names) {
            let number = match type_name::<V::Value>() {
                id if id == type_name::<ObjectId>() => {
                    Some((names.object)(text).map_err(Fault::new)?.to_bits())
                }
                kind if kind == type_name::<Kind>() => {
                    Value::of(&Kind::new(text)).and_then(|kind| kind.read_stored()).ok()
                }
                _ => None,
            };
            if let Some(number) = number {
                self.peeked = None;
                return visitor.visit_newtype_struct(U64Deserializer::new(number));
            }
        }
        self.nested(|reader| visitor.visit_newtype_struct(reader))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::List => self.items(None, visitor),
            other => Err(expected("a list", other)),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::List | Token::Struct(_) => self.items(Some(length), visitor),
            other => Err(expected(&format!("a list of {length}"), other)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.peek()? {
            Token::List | Token::Struct(_) => self.deserialize_tuple(length, visitor),
            _ if self.strict => self.deserialize_tuple(length, visitor),
            _ => self.nested(|reader| visitor.visit_seq(Grown(Some(reader)))),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Map | Token::Struct(_) => self.entries(None, visitor),
            other => Err(expected("a table", other)),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.next()? {
            Token::Map | Token::Struct(_) => {}
            // It had no fields when it was written.
            Token::Unit | Token::Bool(true) => self.peeked = Some(Token::End),
            other => return Err(expected("a table", other)),
        }
        self.entries(Some(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let what = || format!("one of `{}`", variants.join("`, `"));
        let opening = self.next()?;
        let name = match opening {
            Token::Variant(name) => name.as_str(),
            Token::Text(name) => name,
            Token::Map => match self.next()? {
                Token::Text(name) => name,
                _ => return Err(expected(&what(), opening)),
            },
            other => return Err(expected(&what(), other)),
        };
        let bare = matches!(opening, Token::Text(_));
        let value =
            self.nested(|reader| visitor.visit_enum(Choice { reader, name, bare, offered: false }))?;
        if matches!(opening, Token::Map) && self.close()? > 0 {
            return Err(Fault::new(format_args!("expected just {}, found several", what())));
        }
        Ok(value)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.skip()?;
        visitor.visit_unit()
    }
}
