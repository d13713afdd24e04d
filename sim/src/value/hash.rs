//! The state checksum: any serializable value as a run of 32-bit words, mixed as they come.
//!
//! Words go to three lanes in turn, so that three multiplies are in flight at once. Every step is a bijection
//! of its lane and of its word, and so is the final mix of any one lane: one changed word always changes the
//! result. Names are not hashed. They are offered to the [`Words`] sink, which here ignores them at no cost,
//! and which [`hash_as`](super::hash_as) uses to put the words back in a recorded order.
//!
//! Recordings hold these hashes, so nothing here may ever change.

use std::fmt::{self, Display};

use serde::ser::{self, Serialize};

/// A hash, and whether every number that went into it was finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hashed {
    pub(crate) hash: u64,
    pub(crate) finite: bool,
}

/// Hashes a value, the same on every platform. One that fails to serialize hashes as far as it got.
#[inline(always)]
pub(crate) fn hash<T: Serialize + ?Sized>(seed: u64, value: &T) -> Hashed {
    let mut lanes = Lanes::new(seed);
    flatten(value, &mut lanes);
    lanes.finish()
}

#[inline(always)]
pub(super) fn flatten<T: Serialize + ?Sized>(value: &T, words: &mut impl Words) {
    // Storing the value reports the error; a checksum has nobody to report to.
    let _ = value.serialize(Flattener { words, count: 0, open: 0 });
}

/// What a run of words is the serialization of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    /// A struct of this name. It holds `Field`s.
    Struct(&'static str),
    Field(&'static str),
    /// A tuple, array or tuple struct. It holds `Place`s.
    Tuple,
    Place(u32),
    /// An enum of this name. It holds one `Variant`.
    Enum(&'static str),
    Variant(&'static str, u32),
    /// An item of a list, a value of a map, or what an option holds.
    Item,
    Key,
}

pub(super) trait Words {
    fn word(&mut self, word: u32);

    /// Sees the top half of a number with its exponent's lowest bit added: bit 31 is set if it is not finite.
    #[inline(always)]
    fn exponent(&mut self, _carried: u32) {}

    #[inline(always)]
    fn open(&mut self, _part: Part) {}

    #[inline(always)]
    fn close(&mut self) {}
}

pub(super) struct Lanes {
    lanes: [u64; 3],
    exponents: u32,
}

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Stands for a field that its type left out, and for a length that was not given.
const ABSENT: u32 = 0xa5c3_96e1;

#[inline(always)]
fn step(lane: u64, word: u64) -> u64 {
    (lane ^ word).wrapping_mul(MULTIPLIER).rotate_left(23)
}

impl Lanes {
    #[inline(always)]
    pub(super) fn new(seed: u64) -> Self {
        // The hexadecimal digits of pi.
        Self {
            lanes: [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344, step(0xa409_3822_299f_31d0, seed)],
            exponents: 0,
        }
    }

    #[inline(always)]
    pub(super) fn finish(self) -> Hashed {
        let [a, b, c] = self.lanes;
        // The rounds of SplitMix64. A lane's step is too nearly linear to join them: the same change to two
        // neighbouring fields would often give the same hash.
        let first = |hash: u64| (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let second = |hash: u64| (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        let hash = second(first(second(first(a) ^ b) ^ c));
        Hashed { hash: hash ^ (hash >> 31), finite: self.exponents >> 31 == 0 }
    }
}

impl Words for Lanes {
    #[inline(always)]
    fn word(&mut self, word: u32) {
        let [a, b, c] = self.lanes;
        self.lanes = [b, c, step(a, word.into())];
    }

    #[inline(always)]
    fn exponent(&mut self, carried: u32) {
        self.exponents |= carried;
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the value cannot be serialized")]
struct Refused;

impl ser::Error for Refused {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

struct Flattener<'w, W> {
    words: &'w mut W,
    count: u32,
    /// Parts to close when the value ends.
    open: u8,
}

type Done = Result<(), Refused>;

impl<W: Words> Flattener<'_, W> {
    #[inline(always)]
    fn word(self, word: u32) -> Self {
        self.words.word(word);
        self
    }

    #[inline(always)]
    fn wide(self, word: u64) -> Self {
        self.word(word as u32).word((word >> 32) as u32)
    }

    #[inline(always)]
    fn open(mut self, part: Part) -> Self {
        self.words.open(part);
        self.open += 1;
        self
    }

    #[inline(always)]
    fn variant(self, name: &'static str, index: u32, variant: &'static str) -> Self {
        self.open(Part::Enum(name)).open(Part::Variant(variant, index)).word(index)
    }

    #[inline(always)]
    fn part<T: Serialize + ?Sized>(&mut self, part: Part, value: &T) -> Done {
        self.words.open(part);
        value.serialize(Flattener { words: &mut *self.words, count: 0, open: 0 })?;
        self.words.close();
        Ok(())
    }

    #[inline(always)]
    fn place<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.count = self.count.wrapping_add(1);
        self.part(Part::Place(self.count), value)
    }

    #[inline(always)]
    fn only<T: Serialize + ?Sized>(self, value: &T) -> Done {
        let mut tuple = self.open(Part::Tuple);
        tuple.place(value)?;
        tuple.done()
    }

    #[inline(always)]
    fn done(self) -> Done {
        for _ in 0..self.open {
            self.words.close();
        }
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident($type:ty) => $put:ident),*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Done {
            self.$put(value as _).done()
        }
    )*};
}

impl<W: Words> ser::Serializer for Flattener<'_, W> {
    type Ok = ();
    type Error = Refused;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers!(
        serialize_bool(bool) => word, serialize_char(char) => word, serialize_i8(i8) => word,
        serialize_i16(i16) => word, serialize_i32(i32) => word, serialize_i64(i64) => wide,
        serialize_u8(u8) => word, serialize_u16(u16) => word, serialize_u32(u32) => word,
        serialize_u64(u64) => wide
    );

    #[inline(always)]
    fn serialize_i128(self, value: i128) -> Done {
        self.serialize_u128(value as u128)
    }

    #[inline(always)]
    fn serialize_u128(self, value: u128) -> Done {
        self.wide(value as u64).wide((value >> 64) as u64).done()
    }

    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Done {
        self.words.exponent((value.to_bits() & 0x7f80_0000) + 0x0080_0000);
        self.word(value.to_bits()).done()
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Done {
        self.words.exponent(((value.to_bits() >> 32) as u32 & 0x7ff0_0000) + 0x0010_0000);
        self.wide(value.to_bits()).done()
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Done {
        self.serialize_bytes(text.as_bytes())
    }

    #[inline(always)]
    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.words.word(bytes.len() as u32);
        let (words, tail) = bytes.as_chunks();
        for word in words {
            self.words.word(u32::from_le_bytes(*word));
        }
        self.word(tail.iter().fold(0, |word, &byte| word << 8 | u32::from(byte))).done()
    }

    #[inline(always)]
    fn serialize_none(self) -> Done {
        self.word(0).done()
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.word(1).part(Part::Item, value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Done {
        self.done()
    }

    #[inline(always)]
    fn serialize_unit_struct(self, name: &'static str) -> Done {
        self.open(Part::Struct(name)).done()
    }

    #[inline(always)]
    fn serialize_unit_variant(self, name: &'static str, index: u32, variant: &'static str) -> Done {
        self.variant(name, index, variant).serialize_unit_struct("")
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        self.only(value)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        self.variant(name, index, variant).only(value)
    }

    #[inline(always)]
    fn serialize_seq(self, length: Option<usize>) -> Result<Self, Refused> {
        Ok(self.word(length.map_or(ABSENT, |length| length as u32)))
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Self, Refused> {
        Ok(self.open(Part::Tuple))
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Refused> {
        Ok(self.open(Part::Tuple))
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Refused> {
        Ok(self.variant(name, index, variant).open(Part::Tuple))
    }

    #[inline(always)]
    fn serialize_map(self, length: Option<usize>) -> Result<Self, Refused> {
        self.serialize_seq(length)
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, Refused> {
        Ok(self.open(Part::Struct(name)))
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Refused> {
        Ok(self.variant(name, index, variant).open(Part::Struct("")))
    }

    /// serde's own goes through a local iterator chain that is not always inlined, which sends the lanes to
    /// memory.
    #[inline(always)]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let mut list = self.serialize_seq(most.filter(|&most| most == least))?;
        for item in items {
            list.part(Part::Item, &item)?;
        }
        list.done()
    }

    /// Byte by byte, so as not to allocate.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Done {
        struct Letters<'w, W>(&'w mut W);

        impl<W: Words> fmt::Write for Letters<'_, W> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                text.bytes().for_each(|byte| self.0.word(byte.into()));
                Ok(())
            }
        }

        fmt::write(&mut Letters(&mut *self.words), format_args!("{value}")).map_err(|_| Refused)?;
        self.word(ABSENT).done()
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! containers {
    ($($trait:ident { $($method:ident($($name:ident)?) => $via:ident($($part:expr)?)),* $(; $skip:ident)? })*) => {$(
        impl<W: Words> ser::$trait for Flattener<'_, W> {
            type Ok = ();
            type Error = Refused;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                self.$via($($part,)? value)
            })*

            $(#[inline(always)]
            fn $skip(&mut self, name: &'static str) -> Done {
                self.part(Part::Field(name), &ABSENT)
            })?

            #[inline(always)]
            fn end(self) -> Done {
                self.done()
            }
        }
    )*};
}

containers! {
    SerializeSeq { serialize_element() => part(Part::Item) }
    SerializeTuple { serialize_element() => place() }
    SerializeTupleStruct { serialize_field() => place() }
    SerializeTupleVariant { serialize_field() => place() }
    SerializeMap { serialize_key() => part(Part::Key), serialize_value() => part(Part::Item) }
    SerializeStruct { serialize_field(name) => part(Part::Field(name)); skip_field }
    SerializeStructVariant { serialize_field(name) => part(Part::Field(name)); skip_field }
}
