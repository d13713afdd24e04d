//! Any serializable thing as a tree with its field names: what diffs, stored states and scene files share.
//!
//! A game describes a type once, by deriving serde's traits. From that alone this module can hash it, store
//! it so that a later build still reads it, fill it in from a scene file, and say which field of it changed.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use tickwork_sim::value::Value;
//!
//! #[derive(Serialize)]
//! struct Before { points: i32 }
//! #[derive(Deserialize)]
//! struct After { points: i32, armour: u8 }
//!
//! let stored = Value::of(&Before { points: 7 })?;
//! let now: After = stored.read_stored()?;
//! assert_eq!((now.points, now.armour), (7, 0));
//! # Ok::<(), tickwork_sim::value::ValueError>(())
//! ```

mod access;
mod bytes;
mod compact;
mod compare;
mod display;
mod emit;
mod error;
mod hash;
mod merge;
mod read;
mod sample;
mod schema;
mod sparse;
#[cfg(test)]
mod tests;
mod token;
mod tree;

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::bytes::Encoded;
pub use self::bytes::{from_bytes, to_bytes};
pub(crate) use self::compact::Compact;
pub use self::compare::Difference;
pub use self::error::{ValueError, nearest};
pub(crate) use self::hash::hash;
pub(crate) use self::read::Names;
pub use self::schema::Schema;
pub(crate) use self::schema::hash_as;
pub(crate) use self::sparse::SparseHasher;
use crate::ObjectId;

/// A serialized value that still knows its field names. A newtype is its inner value, and a tuple a list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `()`, or a struct with no fields.
    Unit,
    /// True or false.
    Bool(bool),
    /// A signed whole number.
    Int(i64),
    /// An unsigned whole number.
    Uint(u64),
    /// A single-precision number.
    F32(f32),
    /// A double-precision number.
    F64(f64),
    /// Text.
    Text(String),
    /// An object.
    Id(ObjectId),
    /// A sequence.
    List(Vec<Value>),
    /// Keys and their values, in order.
    Map(Vec<(Value, Value)>),
    /// Raw bytes; also a 128-bit number that 64 bits cannot hold, lowest byte first.
    Bytes(Vec<u8>),
    /// Something or nothing.
    Option(Option<Box<Value>>),
    /// A struct, or a vector or quaternion with the fields `x`, `y`, `z` and `w`.
    Struct {
        /// The name of its type.
        name: Cow<'static, str>,
        /// Its fields, in order.
        fields: Vec<(Cow<'static, str>, Value)>,
    },
    /// One variant of an enum.
    Variant {
        /// The name of the variant.
        name: Cow<'static, str>,
        /// What it holds: [`Unit`](Self::Unit) if nothing.
        value: Box<Value>,
    },
}

impl Value {
    /// The tree of anything serializable.
    ///
    /// # Errors
    /// If its `Serialize` fails, or it nests past the limit.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, ValueError> {
        let mut builder = tree::Builder::default();
        emit::emit(value, &mut builder)?;
        Ok(builder.finish()?)
    }

    /// Reads what an earlier build may have stored. A missing field takes its serde default, or else its
    /// type's zero value; aliases work; an unknown field is ignored.
    ///
    /// # Errors
    /// If a field has changed to a type that cannot hold its value.
    pub fn read_stored<T: DeserializeOwned>(&self) -> Result<T, ValueError> {
        read::stored(|| tree::Walker::new(self), None)
    }

    /// Reads what a person wrote in a scene file or an input script. Whole numbers serve as decimals, a bare
    /// value as `Some`, `{}` or `true` as a struct without fields, a list as a vector, text as a
    /// [`Kind`](crate::Kind), and text that `names` knows as an [`ObjectId`].
    ///
    /// # Errors
    /// On an unknown key or variant, with the nearest known one; on a number out of range or not finite; and
    /// on a missing field that has no serde default.
    pub fn read_authored<T: DeserializeOwned>(
        &self,
        names: &dyn Fn(&str) -> Result<ObjectId, String>,
    ) -> Result<T, ValueError> {
        self.read_written(Names { object: names, layers: None }, false)
    }

    /// [`read_authored`](Self::read_authored); or for what was `recorded` by an earlier build, its short forms with the
    /// forgiveness of [`read_stored`](Self::read_stored).
    pub(crate) fn read_written<T: DeserializeOwned>(
        &self,
        names: Names<'_>,
        recorded: bool,
    ) -> Result<T, ValueError> {
        self.require_finite()?;
        match recorded {
            true => read::stored(|| tree::Walker::new(self), Some(names)),
            false => read::authored(tree::Walker::new(self), names),
        }
    }

    /// The tree of a type's zero value, if it has one.
    pub(crate) fn zero_of<T: Serialize + DeserializeOwned>() -> Option<Self> {
        Self::of(&T::deserialize(&mut sample::Sampler::zeros()).ok()?).ok()
    }

    fn require_finite(&self) -> Result<(), ValueError> {
        self.non_finite()
            .map_or(Ok(()), |path| Err(ValueError { path, message: "must be a finite number".into() }))
    }

    /// The part at a dotted path, such as `position.y` or `slots.0`. An empty path is the whole.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').filter(|step| !step.is_empty()).try_fold(self, Self::child)
    }

    fn child(&self, step: &str) -> Option<&Self> {
        match self {
            Self::List(items) => items.get(step.parse::<usize>().ok()?),
            Self::Map(entries) => entries.iter().find(|(key, _)| key.as_step() == step).map(|entry| &entry.1),
            Self::Option(inner) => inner.as_ref()?.child(step),
            Self::Struct { fields, .. } => fields.iter().find(|(name, _)| name == step).map(|field| &field.1),
            Self::Variant { name, value } => (name == step).then_some(value),
            _ => None,
        }
    }

    /// The number, if this is one.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Uint(number) => Some(number as f64),
            Self::F32(number) => Some(number.into()),
            Self::F64(number) => Some(number),
            _ => None,
        }
    }

    /// How a map's key reads in a path.
    fn as_step(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            other => other.to_string().into(),
        }
    }
}
