//! Makes a value of any deserializable type out of nothing: its zero, or samples that show its whole shape.

use std::any::type_name;

use serde::de::value::U32Deserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::error::Fault;
use super::token::EMBEDDED;

/// Nesting at which a sample is given up. Lower: deep types go untraced.
const DEEPEST: usize = 48;
/// Containers in one sample. It stops a recursive type from branching without end.
const FUEL: usize = 20_000;
/// Samples of one type. Lower: the last variants of large enums go untraced.
const ROUNDS: usize = 1024;
/// Failed samples after which a variant is left alone.
const TRIES: u8 = 3;

/// Calls `each` with samples that between them hold every variant, every `Some` and one item of every list.
/// A type that refuses them all gets no call.
pub(super) fn samples<T: DeserializeOwned>(mut each: impl FnMut(&T)) {
    // A type may refuse 0 or 1, or an item that only an empty list can leave out.
    for (full, number) in [(true, 1), (true, 0), (false, 1), (false, 0)] {
        let mut sampler = Sampler { full, number, ..Sampler::zeros() };
        let mut found = false;
        for round in 0..ROUNDS {
            (sampler.fuel, sampler.round) = (FUEL, round);
            sampler.open.clear();
            let sample = T::deserialize(&mut sampler);
            for (place, variant) in std::mem::take(&mut sampler.chosen) {
                if sample.is_ok() {
                    sampler.enums[place].1[variant] = u8::MAX;
                }
            }
            found |= sample.as_ref().map(&mut each).is_ok();
            if sampler.enums.iter().flat_map(|known| &known.1).all(|&tries| tries >= TRIES) {
                break;
            }
        }
        if found {
            return;
        }
    }
}

pub(super) struct Sampler {
    /// Whether options and lists hold something.
    full: bool,
    number: u8,
    fuel: usize,
    round: usize,
    /// The types that are being made, outermost first.
    open: Vec<&'static str>,
    /// Each enum met, and for each variant its tries so far, or `u8::MAX` once it has been in a whole sample.
    enums: Vec<(&'static str, Vec<u8>)>,
    chosen: Vec<(usize, usize)>,
}

impl Sampler {
    /// Makes zeros, empty lists, `None`, first variants and the identity rotation.
    pub(super) fn zeros() -> Self {
        let (open, enums, chosen) = Default::default();
        Self { full: false, number: 0, fuel: FUEL, round: 0, open, enums, chosen }
    }

    fn inside<T>(&mut self, make: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.open.len() >= DEEPEST || self.fuel == 0 {
            return Err(Fault::new("its type has no zero value; give the field a serde default"));
        }
        self.fuel -= 1;
        self.open.push(type_name::<T>());
        let made = make(self);
        self.open.pop();
        made
    }

    /// How many items a list or option of type `T` gets: none inside itself.
    fn length<T>(&self) -> usize {
        usize::from(self.full && !self.open.contains(&type_name::<T>()))
    }

    fn items<'de, V: Visitor<'de>>(&mut self, left: usize, visitor: V) -> Result<V::Value, Fault> {
        self.inside(|sampler| visitor.visit_seq(Parts { sampler, left }))
    }

    /// An unseen variant if there is one; otherwise each in turn, since any may lead to another enum.
    fn choose(&mut self, name: &'static str, count: usize) -> u32 {
        if (!self.full && self.number == 0) || count == 0 {
            return 0;
        }
        let place = self.enums.iter().position(|known| known.0 == name).unwrap_or_else(|| {
            self.enums.push((name, vec![0; count]));
            self.enums.len() - 1
        });
        let tries = &mut self.enums[place].1;
        let unseen = (0..tries.len()).filter(|&variant| tries[variant] < TRIES).min_by_key(|&at| tries[at]);
        let turn = xxhash_rust::xxh3::xxh3_64_with_seed(&[self.chosen.len() as u8], self.round as u64);
        let variant = unseen.unwrap_or((turn % tries.len() as u64) as usize);
        tries[variant] = tries[variant].saturating_add(u8::from(unseen.is_some()));
        self.chosen.push((place, variant));
        variant as u32
    }
}

macro_rules! simple {
    ($($($method:ident)+ => |$sampler:pat_param| $visit:ident $arguments:tt;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let $sampler = self;
            visitor.$visit $arguments
        }
    )+)*};
}

impl<'de> Deserializer<'de> for &mut Sampler {
    type Error = Fault;

    simple! {
        deserialize_any deserialize_ignored_any deserialize_unit => |_| visit_unit();
        deserialize_bool => |sampler| visit_bool(sampler.number != 0);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => |sampler| visit_i64(sampler.number.into());
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => |sampler| visit_u64(sampler.number.into());
        deserialize_i128 => |sampler| visit_i128(sampler.number.into());
        deserialize_u128 => |sampler| visit_u128(sampler.number.into());
        deserialize_f32 deserialize_f64 => |sampler| visit_f32(sampler.number.into());
        deserialize_char => |_| visit_char('\0');
        deserialize_str deserialize_string deserialize_identifier => |_| visit_str("");
        deserialize_bytes deserialize_byte_buf => |_| visit_bytes(&[]);
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.length::<V::Value>() {
            0 => visitor.visit_none(),
            _ => self.inside(|sampler| visitor.visit_some(sampler)),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Fault> {
        match name {
            EMBEDDED => visitor.visit_unit(),
            _ => self.inside(|sampler| visitor.visit_newtype_struct(sampler)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.items(self.length::<V::Value>(), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        self.items(length, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match name {
            "Quat" | "DQuat" => {
                visitor.visit_seq(de::value::SeqDeserializer::new([0_u8, 0, 0, 1].into_iter()))
            }
            _ => self.items(length, visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let left = self.length::<V::Value>();
        self.inside(|sampler| visitor.visit_map(Parts { sampler, left }))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.items(fields.len(), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let variant = self.choose(type_name::<V::Value>(), variants.len());
        self.inside(|sampler| visitor.visit_enum(Chosen { sampler, variant }))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Parts<'s> {
    sampler: &'s mut Sampler,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.sampler).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        seed.deserialize(&mut *self.sampler)
    }
}

struct Chosen<'s> {
    sampler: &'s mut Sampler,
    variant: u32,
}

impl<'de> de::EnumAccess<'de> for Chosen<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Fault> {
        Ok((seed.deserialize(U32Deserializer::<Fault>::new(self.variant))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Chosen<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Fault> {
        seed.deserialize(self.sampler)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        self.sampler.items(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value, Fault> {
        self.sampler.items(fields.len(), visitor)
    }
}
