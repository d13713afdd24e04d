//! From any serializable type to tokens.

use serde::ser::{self, Serialize};

use super::bytes::Scanner;
use super::error::Fault;
use super::token::{AXES, EMBEDDED, Name, Sink, Token, has_axes, pipe};
use crate::ObjectId;

pub(super) fn emit<T: Serialize + ?Sized>(value: &T, sink: &mut impl Sink) -> Result<(), Fault> {
    value.serialize(Emitter::new(sink))
}

struct Emitter<'s, S> {
    sink: &'s mut S,
    /// The name of the newtype that directly holds the value.
    wrapper: &'static str,
    /// In a container: how many items have gone, and whether they are a vector's axes.
    count: usize,
    axes: bool,
}

impl<'s, S: Sink> Emitter<'s, S> {
    fn new(sink: &'s mut S) -> Self {
        Self { sink, wrapper: "", count: 0, axes: false }
    }

    fn then(self, token: Token<'_>) -> Result<Self, Fault> {
        self.sink.put(token)?;
        Ok(Self::new(self.sink))
    }

    fn variant(self, name: &'static str) -> Result<Self, Fault> {
        self.then(Token::Variant(Name::Static(name)))
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
        self.sink.put(Token::Field(Name::Static(name)))?;
        emit(value, self.sink).map_err(|fault| fault.within(name))
    }

    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        let place = self.count;
        self.count += 1;
        match AXES.get(place) {
            Some(axis) if self.axes => self.field(axis, value),
            _ => emit(value, self.sink).map_err(|fault| fault.within(place)),
        }
    }
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $token:ident),*) => {$(
        fn $method(self, value: $type) -> Result<(), Fault> {
            self.sink.put(Token::$token(value.into()))
        }
    )*};
}

impl<S: Sink> ser::Serializer for Emitter<'_, S> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves!(
        serialize_bool(bool) => Bool, serialize_i8(i8) => Int, serialize_i16(i16) => Int,
        serialize_i32(i32) => Int, serialize_i64(i64) => Int, serialize_u8(u8) => Uint,
        serialize_u16(u16) => Uint, serialize_u32(u32) => Uint, serialize_f32(f32) => F32,
        serialize_f64(f64) => F64, serialize_str(&str) => Text
    );

    fn serialize_u64(self, value: u64) -> Result<(), Fault> {
        let is_id = self.wrapper == "ObjectId";
        self.sink.put(if is_id { Token::Id(ObjectId::from_bits(value)) } else { Token::Uint(value) })
    }

    fn serialize_i128(self, value: i128) -> Result<(), Fault> {
        self.sink.put(i64::try_from(value).map_or(Token::Bytes(&value.to_le_bytes()), Token::Int))
    }

    fn serialize_u128(self, value: u128) -> Result<(), Fault> {
        self.sink.put(u64::try_from(value).map_or(Token::Bytes(&value.to_le_bytes()), Token::Uint))
    }

    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.sink.put(Token::Text(value.encode_utf8(&mut [0; 4])))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Fault> {
        match self.wrapper {
            EMBEDDED => pipe(&mut Scanner::new(bytes), self.sink),
            _ => self.sink.put(Token::Bytes(bytes)),
        }
    }

    fn serialize_none(self) -> Result<(), Fault> {
        self.sink.put(Token::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        value.serialize(self.then(Token::Some)?)
    }

    fn serialize_unit(self) -> Result<(), Fault> {
        self.sink.put(Token::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Fault> {
        self.variant(variant)?.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        value.serialize(Self { wrapper: name, ..self })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        value.serialize(self.variant(variant)?).map_err(|fault| fault.within(variant))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Fault> {
        self.then(Token::List)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Fault> {
        self.then(Token::List)
    }

    fn serialize_tuple_struct(self, name: &'static str, length: usize) -> Result<Self, Fault> {
        let axes = length <= AXES.len() && has_axes(name);
        Ok(Self { axes, ..self.then(if axes { Token::Struct(Name::Static(name)) } else { Token::List })? })
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Fault> {
        self.variant(variant)?.then(Token::List)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Fault> {
        self.then(Token::Map)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, Fault> {
        self.then(Token::Struct(Name::Static(name)))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Fault> {
        self.variant(variant)?.then(Token::Struct(Name::Static(variant)))
    }
}

macro_rules! containers {
    ($($trait:ident { $($method:ident($($name:ident)?) => $via:ident),* })*) => {$(
        impl<S: Sink> ser::$trait for Emitter<'_, S> {
            type Ok = ();
            type Error = Fault;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self.$via($($name,)? value)
            })*

            fn end(self) -> Result<(), Fault> {
                self.sink.put(Token::End)
            }
        }
    )*};
}

containers! {
    SerializeSeq { serialize_element() => item }
    SerializeTuple { serialize_element() => item }
    SerializeTupleStruct { serialize_field() => item }
    SerializeTupleVariant { serialize_field() => item }
    SerializeMap { serialize_key() => item, serialize_value() => item }
    SerializeStruct { serialize_field(name) => field }
    SerializeStructVariant { serialize_field(name) => field }
}
