//! Walks that end in a dotted path: where two values differ, and where one is not finite.

use std::fmt::{Display, Write};
use std::ops::ControlFlow;

use super::Value;

/// One place where two values differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// Field names, keys and places in lists, with dots between them. Empty for the whole.
    pub path: String,
    /// What the first value has there, if anything.
    pub left: Option<Value>,
    /// What the second has.
    pub right: Option<Value>,
}

impl Value {
    /// The path of the first NaN or infinity.
    pub fn non_finite(&self) -> Option<String> {
        fn under(step: impl Display, value: &Value) -> Option<String> {
            value
                .non_finite()
                .map(|path| if path.is_empty() { step.to_string() } else { format!("{step}.{path}") })
        }
        match self {
            Self::F32(number) => (!number.is_finite()).then(String::new),
            Self::F64(number) => (!number.is_finite()).then(String::new),
            Self::Option(inner) => inner.as_ref()?.non_finite(),
            Self::List(items) => items.iter().enumerate().find_map(|(place, item)| under(place, item)),
            Self::Map(entries) => entries
                .iter()
                .find_map(|(key, value)| key.non_finite().or_else(|| under(key.as_step(), value))),
            Self::Struct { fields, .. } => fields.iter().find_map(|(name, value)| under(name, value)),
            Self::Variant { name, value } => under(name, value),
            _ => None,
        }
    }

    /// The first of [`differences`](Self::differences).
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        Walk { path: String::new(), found: &mut ControlFlow::Break }.both(self, other).break_value()
    }

    /// Every innermost place where the two differ. Decimals are compared by their bits, and the fields of a
    /// struct by name, whatever their order and whatever the struct is called.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let mut all = Vec::new();
        let mut found = |difference| {
            all.push(difference);
            ControlFlow::Continue(())
        };
        let _ = Walk { path: String::new(), found: &mut found }.both(self, other);
        all
    }

    /// Whether the two are the same, down to the sign of a zero.
    pub fn same_bits(&self, other: &Self) -> bool {
        fn all<T>(left: &[T], right: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
        }
        match (self, other) {
            (Self::F32(a), Self::F32(b)) => a.to_bits() == b.to_bits(),
            (Self::F64(a), Self::F64(b)) => a.to_bits() == b.to_bits(),
            (Self::Int(a), Self::Uint(b)) | (Self::Uint(b), Self::Int(a)) => u64::try_from(*a) == Ok(*b),
            (Self::Option(Some(a)), Self::Option(Some(b))) => a.same_bits(b),
            (Self::List(a), Self::List(b)) => all(a, b, Self::same_bits),
            (Self::Map(a), Self::Map(b)) => all(a, b, |a, b| a.0.same_bits(&b.0) && a.1.same_bits(&b.1)),
            (Self::Struct { fields: a, .. }, Self::Struct { fields: b, .. }) => {
                all(a, b, |a, b| a.0 == b.0 && a.1.same_bits(&b.1))
            }
            (Self::Variant { name: a, value: left }, Self::Variant { name: b, value: right }) => {
                a == b && left.same_bits(right)
            }
            _ => self == other,
        }
    }
}

type Flow = ControlFlow<Difference>;

struct Walk<'f> {
    path: String,
    found: &'f mut dyn FnMut(Difference) -> Flow,
}

impl Walk<'_> {
    fn both(&mut self, left: &Value, right: &Value) -> Flow {
        match (left, right) {
            _ if left.same_bits(right) => Flow::Continue(()),
            (Value::Option(Some(a)), Value::Option(Some(b))) => self.both(a, b),
            (Value::List(a), Value::List(b)) => {
                (0..a.len().max(b.len())).try_for_each(|place| self.under(place, a.get(place), b.get(place)))
            }
            (Value::Map(a), Value::Map(b)) => self.keyed(a, b, |key| key.as_step().into_owned()),
            (Value::Struct { fields: a, .. }, Value::Struct { fields: b, .. }) => {
                self.keyed(a, b, |name| name.to_string())
            }
            (Value::Variant { name: a, value: left }, Value::Variant { name: b, value: right }) if a == b => {
                self.under(a, Some(left), Some(right))
            }
            _ => self.report(Some(left), Some(right)),
        }
    }

    fn keyed<K>(&mut self, left: &[(K, Value)], right: &[(K, Value)], step: impl Fn(&K) -> String) -> Flow {
        let mut others: std::collections::BTreeMap<_, _> =
            right.iter().map(|(key, value)| (step(key), value)).collect();
        for (key, value) in left {
            let key = step(key);
            self.under(&key, Some(value), others.remove(&key))?;
        }
        others.into_iter().try_for_each(|(key, value)| self.under(key, None, Some(value)))
    }

    fn under(&mut self, step: impl Display, left: Option<&Value>, right: Option<&Value>) -> Flow {
        let length = self.path.len();
        let _ = write!(self.path, "{}{step}", if length == 0 { "" } else { "." });
        let flow = match left.zip(right) {
            Some((left, right)) => self.both(left, right),
            None => self.report(left, right),
        };
        self.path.truncate(length);
        flow
    }

    fn report(&mut self, left: Option<&Value>, right: Option<&Value>) -> Flow {
        (self.found)(Difference { path: self.path.clone(), left: left.cloned(), right: right.cloned() })
    }
}
