//! Commands as a few bytes, for a network that carries fixed-size inputs. Peers share a build of the rules, so
//! a command goes by its place in the registry and its fields go unnamed if they can. Files never hold this form.

use super::Data;
use super::registry::Erased;
use crate::value::{Compact, Value};

/// Comes before the place of a command whose fields need their names. No command has this place.
pub(crate) const WITH_NAMES: u8 = u8::MAX;

/// A value, and the bytes after it.
type Unpacked<'a> = Option<(Value, &'a [u8])>;

pub(crate) struct Packing {
    pub pack: fn(&Erased) -> Option<Compact>,
    pub unpack: fn(bool, &[u8]) -> Unpacked<'_>,
    pub blank: fn() -> Option<Value>,
}

impl Packing {
    pub fn of<T: Data>() -> Self {
        Self {
            pack: |command| Compact::of(command.downcast_ref::<T>()?).ok(),
            blank: Value::zero_of::<T>,
            unpack: |has_names, bytes| {
                let (command, rest) = Compact::read::<T>(has_names, bytes)?;
                Some((Value::of(&command).ok()?, rest))
            },
        }
    }
}
