//! A game's event as bytes, held inline so that emitting one does not allocate.

use std::any::TypeId;

use bincode::config::standard;
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use smallvec::SmallVec;

use crate::Data;

/// The fields of a game's event. Read them with [`Event::payload`](super::Event::payload).
#[derive(Clone, Debug, PartialEq)]
pub struct Payload {
    type_id: TypeId,
    bytes: SmallVec<[u8; 32]>,
}

impl Payload {
    pub(crate) fn new<T: Data>(value: &T) -> Result<Self, String> {
        struct Append<'a>(&'a mut Payload);

        impl Writer for Append<'_> {
            fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
                self.0.bytes.extend_from_slice(bytes);
                Ok(())
            }
        }

        let mut payload = Self { type_id: TypeId::of::<T>(), bytes: SmallVec::new() };
        bincode::serde::encode_into_writer(value, Append(&mut payload), standard())
            .map_err(|error| error.to_string())?;
        Ok(payload)
    }

    pub(crate) fn read<T: Data>(&self) -> Option<T> {
        if self.type_id != TypeId::of::<T>() {
            return None;
        }
        bincode::serde::decode_from_slice(&self.bytes, standard()).ok().map(|(value, _)| value)
    }

    /// The encoded fields: the same on every platform.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}
