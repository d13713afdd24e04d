//! JSON objects as exporters really write them, read in one pass so that a fault keeps its line.
//!
//! JSON has one kind of number, so `3.0` is a valid count, and Godot writes it. Of a key that is given twice the last
//! wins, as in a browser. A `null` is an absent key. Serde's derive refuses all three.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IgnoredAny, Unexpected, Visitor};

/// The type of a property, and the type that it is read as.
pub(super) trait Field {
    type Written: DeserializeOwned;

    fn from_written(written: Self::Written) -> Self;
}

/// Makes these types properties that are read as themselves.
macro_rules! as_written {
    ($($type:ty),*) => {$(
        impl $crate::import::gltf::field::Field for $type {
            type Written = Self;

            fn from_written(written: Self) -> Self {
                written
            }
        }
    )*};
}
pub(super) use as_written;

as_written!(bool, f32, [f32; 2], [f32; 3], [f32; 4], [f32; 16], String, IgnoredAny, serde_json::Value);

/// A count or an index.
pub(super) struct Whole(usize);

impl Field for usize {
    type Written = Whole;

    fn from_written(written: Whole) -> Self {
        written.0
    }
}

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_f64(Self(0))
    }
}

impl Visitor<'_> for Whole {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number, 0 or more")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        number.try_into().map(Self).map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        if number as u64 as f64 != number {
            return Err(E::invalid_value(Unexpected::Float(number), &self));
        }
        self.visit_u64(number as u64)
    }
}

impl<T: Field> Field for Option<T> {
    type Written = T::Written;

    fn from_written(written: T::Written) -> Self {
        Some(T::from_written(written))
    }
}

impl<T: Field> Field for Vec<T> {
    type Written = Vec<T::Written>;

    fn from_written(written: Self::Written) -> Self {
        written.into_iter().map(T::from_written).collect()
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    type Written = BTreeMap<String, T::Written>;

    fn from_written(written: Self::Written) -> Self {
        written.into_iter().map(|(key, value)| (key, T::from_written(value))).collect()
    }
}

/// Whether `key` is `field` in camel case.
pub(super) fn is_key(key: &str, field: &str) -> bool {
    let mut after_gap = false;
    key.bytes().eq(field.trim_start_matches("r#").bytes().filter_map(|byte| {
        let capital = std::mem::replace(&mut after_gap, byte == b'_');
        (byte != b'_').then(|| if capital { byte.to_ascii_uppercase() } else { byte })
    }))
}

/// Declares objects whose every property may be absent. A property's key is its name in camel case, or any text after it.
macro_rules! objects {
    ($($name:ident { $($field:ident $($key:literal)*: $type:ty),* $(,)? })*) => {$(
        #[derive(Default)]
        pub(super) struct $name { $(pub $field: $type),* }

        $crate::import::gltf::field::as_written!($name);

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }

        impl<'de> serde::de::Visitor<'de> for $name {
            type Value = Self;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
                use $crate::import::gltf::field::{Field, is_key};
                while let Some(key) = map.next_key::<String>()? {
                    $(if is_key(&key, stringify!($field)) $(|| key == $key)* {
                        let written: Option<_> = map.next_value()?;
                        self.$field = written.map(<$type as Field>::from_written).unwrap_or_default();
                        continue;
                    })*
                    map.next_value::<serde::de::IgnoredAny>()?;
                }
                Ok(self)
            }
        }
    )*};
}
pub(super) use objects;
