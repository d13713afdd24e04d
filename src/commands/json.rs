//! The sim's values as plain JSON.

use serde_json::{Map, Value as Json, json};

use crate::harness::Divergence;
use crate::value::Value;

pub(super) fn hex(checksum: u64) -> String {
    format!("{checksum:016x}")
}

/// With the digits that an `f32` has, where widening it would add more.
pub(super) fn number(single: f32) -> Json {
    json!(single.to_string().parse::<f64>().unwrap_or_default())
}

pub(super) fn vector(vector: crate::math::Vec3) -> Json {
    vector.to_array().into_iter().map(number).collect()
}

pub(super) fn value(of: &Value) -> Json {
    match of {
        Value::Unit | Value::Option(None) => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(whole) => json!(whole),
        Value::Uint(whole) => json!(whole),
        Value::F32(single) => number(*single),
        Value::F64(double) => json!(double),
        Value::Text(text) => json!(text),
        Value::Bytes(bytes) => json!(bytes),
        Value::Option(Some(inner)) => value(inner),
        Value::List(items) => items.iter().map(value).collect(),
        Value::Struct { fields, .. } => fields.iter().map(|(name, field)| (&**name, value(field))).collect(),
        Value::Map(pairs) => pairs.iter().map(|(name, item)| (key(name), value(item))).collect(),
        Value::Variant { name, value: inner } if **inner == Value::Unit => json!(name),
        Value::Variant { name, value: inner } => json!({ &**name: value(inner) }),
        other => json!(other.to_string()),
    }
}

fn key(name: &Value) -> String {
    if let Value::Text(text) = name { text.clone() } else { name.to_string() }
}

/// Where two runs part; `sides` are the keys of their two values.
pub(super) fn divergence(found: &Divergence, sides: [&str; 2]) -> Map<String, Json> {
    let first = found.changes.first();
    let pairs = [
        ("tick", json!(found.tick)),
        ("component", json!(found.component())),
        ("object", json!(first.and_then(|change| change.object.as_ref()))),
        ("field", json!(first.map(|change| &change.field))),
        (sides[0], json!(first.and_then(|change| change.left.as_ref()).map(value))),
        (sides[1], json!(first.and_then(|change| change.right.as_ref()).map(value))),
        ("values_at", json!(found.values_at)),
    ];
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Adds the entries of `more` to the object `report`.
pub(super) fn extend(report: &mut Json, more: Map<String, Json>) {
    more.into_iter().for_each(|(key, value)| report[key] = value);
}
