//! Any serializable thing as a tree with its field names: what diffs, stored states and scene files share.

use serde::{Deserialize, Serialize};

use crate::ObjectId;

/// A serialized value that still knows its field names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
}
