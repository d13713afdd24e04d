//! A game's event as bytes, held inline so that emitting one does not allocate.

use std::any::TypeId;

use crate::Data;
use crate::value::Compact;

/// The fields of a game's event. Read them with [`Event::payload`](super::Event::payload).
#[derive(Clone, Debug, PartialEq)]
pub struct Payload {
    type_id: TypeId,
    fields: Compact,
}

impl Payload {
    pub(crate) fn new<T: Data>(value: &T) -> Result<Self, String> {
        Ok(Self { type_id: TypeId::of::<T>(), fields: Compact::of(value)? })
    }

    pub(crate) fn read<T: Data>(&self) -> Option<T> {
        if self.type_id != TypeId::of::<T>() {
            return None;
        }
        Compact::read(self.fields.has_names, &self.fields.bytes).map(|(value, _)| value)
    }

    /// The encoded fields: the same on every platform.
    pub fn as_bytes(&self) -> &[u8] {
        &self.fields.bytes
    }
}
