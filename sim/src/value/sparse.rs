//! A hash that a new field with a default does not change.
//!
//! A struct's hash is a sum over those of its fields that differ from their defaults, each with its name. The default of
//! a field is whatever a stored value without it is read as. No list of types is kept: the first time that a struct is
//! met, the whole value is read back with that struct emptied, and what comes back in its place is the defaults.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::token::has_axes;
use super::{Value, hash};

type Fields = Vec<(Cow<'static, str>, Value)>;

/// Hashes values of one type, and remembers the defaults that it has learnt of it.
pub(crate) struct SparseHasher<T> {
    /// By the hash of the names of the fields and variants that lead to a struct.
    defaults: BTreeMap<u64, Fields>,
    /// The places of the parts that lead to the one being hashed.
    trail: Vec<usize>,
    of: PhantomData<fn(&T)>,
}

impl<T: Serialize + DeserializeOwned> SparseHasher<T> {
    pub fn new() -> Self {
        Self { defaults: BTreeMap::new(), trail: Vec::new(), of: PhantomData }
    }

    pub fn hash(&mut self, value: &T) -> u64 {
        Value::of(value).map_or(0, |tree| self.part(&tree, &tree, 0))
    }

    fn part(&mut self, root: &Value, value: &Value, path: u64) -> u64 {
        match value {
            Value::Struct { name, fields } if !has_axes(name) => self.fields(root, fields, path),
            Value::Struct { fields, .. } => fields.iter().fold(1, |all, axis| join(all, leaf(&axis.1))),
            Value::Option(Some(inner)) => join(2, self.child(root, 0, inner, path)),
            Value::Variant { name, value } => named(name, self.child(root, 0, value, named(name, path))),
            Value::List(items) => items
                .iter()
                .enumerate()
                .fold(3, |all, (at, item)| join(all, self.child(root, at, item, path))),
            Value::Map(entries) => entries.iter().enumerate().fold(4, |all, (at, (key, value))| {
                join(join(all, leaf(key)), self.child(root, at, value, path))
            }),
            _ => leaf(value),
        }
    }

    fn child(&mut self, root: &Value, at: usize, value: &Value, path: u64) -> u64 {
        self.trail.push(at);
        let hash = self.part(root, value, path);
        self.trail.pop();
        hash
    }

    fn fields(&mut self, root: &Value, fields: &Fields, path: u64) -> u64 {
        let mut sum = 5_u64;
        for (at, (name, value)) in fields.iter().enumerate() {
            let defaults = self.defaults.entry(path).or_insert_with(|| learn::<T>(root, &self.trail));
            if !defaults.get(at).is_some_and(|default| default.0 == *name && default.1.same_bits(value)) {
                sum = sum.wrapping_add(named(name, self.child(root, at, value, named(name, path))));
            }
        }
        sum
    }
}

/// The defaults of the struct at the end of `trail`. One that cannot be read from nothing has none.
fn learn<T: Serialize + DeserializeOwned>(root: &Value, trail: &[usize]) -> Fields {
    let emptied = || {
        let mut tree = root.clone();
        fields_at(&mut tree, trail)?.clear();
        let mut filled = Value::of(&tree.read_stored::<T>().ok()?).ok()?;
        fields_at(&mut filled, trail).map(std::mem::take)
    };
    emptied().unwrap_or_default()
}

fn fields_at<'v>(root: &'v mut Value, trail: &[usize]) -> Option<&'v mut Fields> {
    let child = |value: &'v mut Value, &at: &usize| match value {
        Value::Option(Some(inner)) | Value::Variant { value: inner, .. } => Some(&mut **inner),
        Value::List(items) => items.get_mut(at),
        Value::Map(entries) => entries.get_mut(at).map(|entry| &mut entry.1),
        Value::Struct { fields, .. } => fields.get_mut(at).map(|field| &mut field.1),
        _ => None,
    };
    if let Value::Struct { fields, .. } = trail.iter().try_fold(root, child)? { Some(fields) } else { None }
}

fn leaf(value: &Value) -> u64 {
    match value {
        Value::F32(number) => hash(6, number).hash,
        Value::Text(text) => named(text, 7),
        other => hash(8, other).hash,
    }
}

fn named(name: &str, hash: u64) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), hash)
}

fn join(first: u64, second: u64) -> u64 {
    hash(first, &second).hash
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Default, Serialize, Deserialize)]
    struct Thing<M> {
        name: String,
        motions: Vec<Motion<M>>,
    }

    #[derive(Serialize, Deserialize)]
    enum Motion<M> {
        Body(Option<M>),
    }

    #[derive(Serialize, Deserialize)]
    struct Before {
        mass: f32,
        spin: f32,
    }

    /// With its fields in another order, one more that has a default, and one more that has none.
    #[derive(Serialize, Deserialize)]
    struct After {
        #[serde(default = "four")]
        wheels: u8,
        spin: f32,
        joints: Vec<u8>,
        mass: f32,
    }

    fn four() -> u8 {
        4
    }

    fn hash_of<M: Serialize + DeserializeOwned>(body: M) -> u64 {
        SparseHasher::new().hash(&Thing { name: "car".into(), motions: vec![Motion::Body(Some(body))] })
    }

    #[test]
    fn a_new_field_counts_only_where_it_differs_from_its_default() {
        let after =
            |wheels, joints: &[u8]| hash_of(After { wheels, spin: 0.0, joints: joints.to_vec(), mass: 2.0 });
        let before = |mass, spin| hash_of(Before { mass, spin });
        assert_eq!(after(4, &[]), before(2.0, 0.0));
        let mut all =
            [after(4, &[]), after(0, &[]), after(4, &[0]), before(0.0, 2.0), before(2.0, -0.0)].to_vec();
        all.sort_unstable();
        all.dedup();
        assert_eq!(all.len(), 5);
    }
}
