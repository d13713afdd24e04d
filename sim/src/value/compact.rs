//! A game's events and commands in the fewest bytes that give them back.
//!
//! Fields in order, with no names, are enough for most types. They are not for one that must see what comes before it
//! reads it, or that leaves fields out: serde's `tag`, `untagged`, `flatten` and `skip_serializing_if`. No type says
//! which sort it is, so each value is read back once it is written, and goes with its names if it is then another.

use bincode::config::{Config, standard};
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::{from_bytes, hash, to_bytes};

/// The most memory that unnamed fields may make the decoder claim. They may be a peer's.
const DECODE_LIMIT: usize = 1 << 16;

fn config() -> impl Config {
    standard().with_limit::<DECODE_LIMIT>()
}

/// One value's bytes, held inline while they are few.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Compact {
    pub has_names: bool,
    pub bytes: SmallVec<[u8; 32]>,
}

impl Writer for &mut Compact {
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

impl Compact {
    pub fn of<T: Serialize + DeserializeOwned>(value: &T) -> Result<Self, String> {
        let mut compact = Self::default();
        if bincode::serde::encode_into_writer(value, &mut compact, config()).is_ok()
            && let Some((read, [])) = Self::read::<T>(false, &compact.bytes)
            && hash(0, &read).hash == hash(0, value).hash
        {
            return Ok(compact);
        }
        let named = to_bytes(value).map_err(|error| error.to_string())?;
        from_bytes::<T>(&named).map_err(|error| format!("cannot be read back: {error}"))?;
        let mut compact = Self { has_names: true, ..Self::default() };
        bincode::serde::encode_into_writer(&named, &mut compact, standard())
            .map_err(|error| error.to_string())?;
        Ok(compact)
    }

    /// The value that `bytes` start with, and the bytes after it.
    pub fn read<T: DeserializeOwned>(has_names: bool, bytes: &[u8]) -> Option<(T, &[u8])> {
        let (value, length) = if has_names {
            let (named, length) =
                bincode::serde::borrow_decode_from_slice::<&[u8], _>(bytes, standard()).ok()?;
            (from_bytes(named).ok()?, length)
        } else {
            bincode::serde::decode_from_slice(bytes, config()).ok()?
        };
        Some((value, &bytes[length..]))
    }
}
