//! How a [`Reader`] hands serde the items of a list, the entries of a table and the variant of an enum.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::error::Fault;
use super::read::{Fields, Reader, expected, wrong_length};
use super::sample::Sampler;
use super::token::{Source, Token};

pub(super) struct Items<'r, 'a, 'n, S> {
    pub(super) reader: &'r mut Reader<'a, 'n, S>,
    pub(super) length: Option<usize>,
    pub(super) count: usize,
}

impl<'de, 'a, S: Source<'a>> de::SeqAccess<'de> for Items<'_, 'a, '_, S> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        let place = self.count;
        match (self.reader.peek()?, self.length) {
            (Token::End, Some(length)) if place < length => {
                if self.reader.strict {
                    return Err(wrong_length(length, place));
                }
                self.count += 1;
                return seed.deserialize(&mut Sampler::zeros()).map(Some);
            }
            (Token::End, _) => return Ok(None),
            (_, None) => {
                self.reader.afford::<T::Value>()?;
                self.reader.peeked.take_if(|token| matches!(token, Token::Field(_)));
            }
            (Token::Field(_), _) => self.reader.peeked = None,
            _ => {}
        }
        self.count += 1;
        seed.deserialize(&mut *self.reader).map(Some).map_err(|fault| fault.within(place))
    }
}

/// A stored newtype, read as the tuple struct that it has become.
pub(super) struct Grown<'r, 'a, 'n, S>(pub(super) Option<&'r mut Reader<'a, 'n, S>>);

impl<'de, 'a, S: Source<'a>> de::SeqAccess<'de> for Grown<'_, 'a, '_, S> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        match self.0.take() {
            Some(reader) => seed.deserialize(reader).map(Some),
            None => seed.deserialize(&mut Sampler::zeros()).map(Some),
        }
    }
}

pub(super) struct Entries<'r, 'a, 'n, S> {
    pub(super) reader: &'r mut Reader<'a, 'n, S>,
    /// The names that a struct accepts, aliases included.
    pub(super) fields: Option<Fields>,
    /// The struct's known gaps that have not turned up yet.
    pub(super) absent: Vec<&'static str>,
    pub(super) key: Option<&'a str>,
    pub(super) filling: bool,
}

impl<'a, S: Source<'a>> Entries<'_, 'a, '_, S> {
    /// The next key that the struct knows.
    fn next_field(&mut self, fields: Fields) -> Result<Option<&'a str>, Fault> {
        while !self.reader.at_end()? {
            let name = match self.reader.next()? {
                Token::Field(name) => name.as_str(),
                Token::Text(name) => name,
                other => return Err(expected("a key", other)),
            };
            if fields.contains(&name) {
                self.absent.retain(|absent| *absent != name);
                return Ok(Some(name));
            }
            if self.reader.strict {
                return Err(de::Error::unknown_field(name, fields));
            }
            self.reader.skip()?;
        }
        self.filling = true;
        Ok(self.absent.pop())
    }
}

impl<'de, 'a, S: Source<'a>> de::MapAccess<'de> for Entries<'_, 'a, '_, S> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        if let Some(fields) = self.fields {
            self.key = self.next_field(fields)?;
            return self.key.map(|key| seed.deserialize(StrDeserializer::new(key))).transpose();
        }
        self.key = match self.reader.peek()? {
            Token::End => return Ok(None),
            Token::Field(name) => Some(name.as_str()),
            Token::Text(key) => Some(key),
            _ => None,
        };
        self.reader.peeked = self.key.map(Token::Text).or(self.reader.peeked);
        self.reader.in_key = true;
        let key = seed.deserialize(&mut *self.reader);
        self.reader.in_key = false;
        key.map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        if self.fields.is_none() {
            self.reader.afford::<V::Value>()?;
        }
        let value = if self.filling {
            seed.deserialize(&mut Sampler::zeros())
        } else {
            seed.deserialize(&mut *self.reader)
        };
        value.map_err(|fault| match self.key {
            Some(key) => fault.within(key),
            None => fault,
        })
    }
}

/// An enum's variant, whose name has been read.
pub(super) struct Choice<'r, 'a, 'n, S> {
    pub(super) reader: &'r mut Reader<'a, 'n, S>,
    pub(super) name: &'a str,
    /// Whether it was written as its name alone.
    pub(super) bare: bool,
    /// Whether its name has been given out as the key of a map.
    pub(super) offered: bool,
}

impl<'a, 'n, S: Source<'a>> Choice<'_, 'a, 'n, S> {
    fn payload<T>(
        &mut self,
        read: impl FnOnce(&mut Reader<'a, 'n, S>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.bare {
            self.reader.peeked = Some(Token::Unit);
        }
        read(self.reader).map_err(|fault| if self.bare { fault } else { fault.within(self.name) })
    }
}

impl<'de, 'a, S: Source<'a>> de::EnumAccess<'de> for Choice<'_, 'a, '_, S> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Fault> {
        Ok((seed.deserialize(StrDeserializer::<Fault>::new(self.name))?, self))
    }
}

impl<'de, 'a, S: Source<'a>> de::VariantAccess<'de> for Choice<'_, 'a, '_, S> {
    type Error = Fault;

    fn unit_variant(mut self) -> Result<(), Fault> {
        self.payload(|reader| de::Deserialize::deserialize(reader))
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(mut self, seed: T) -> Result<T::Value, Fault> {
        self.payload(|reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(mut self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        self.payload(|reader| reader.deserialize_tuple_struct("", length, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(mut self, fields: Fields, visitor: V) -> Result<V::Value, Fault> {
        self.payload(|reader| reader.deserialize_struct("", fields, visitor))
    }
}

/// To a type that asks for anything, a variant is a map of one entry.
impl<'de, 'a, S: Source<'a>> de::MapAccess<'de> for Choice<'_, 'a, '_, S> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        let first = !std::mem::replace(&mut self.offered, true);
        first.then(|| seed.deserialize(StrDeserializer::new(self.name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        self.payload(|reader| seed.deserialize(reader))
    }
}
