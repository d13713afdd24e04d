//! Commands as a few bytes, for a network that carries fixed-size inputs. Peers share a build of the rules, so
//! a command goes by its place in the registry and its fields go unnamed. Files never hold this form.

use bincode::config::{Config, standard};

use super::Data;
use super::registry::Erased;
use crate::value::Value;

/// The most memory that a peer's bytes may make the decoder claim.
const DECODE_LIMIT: usize = 1 << 16;

fn config() -> impl Config {
    standard().with_limit::<DECODE_LIMIT>()
}

pub(crate) struct Packing {
    pub pack: fn(&Erased) -> Option<Vec<u8>>,
    pub unpack: fn(&[u8]) -> Option<(Value, usize)>,
}

impl Packing {
    pub fn of<T: Data>() -> Self {
        Self {
            pack: |command| bincode::serde::encode_to_vec(command.downcast_ref::<T>()?, config()).ok(),
            unpack: |bytes| {
                let (command, length) = bincode::serde::decode_from_slice::<T, _>(bytes, config()).ok()?;
                Some((Value::of(&command).ok()?, length))
            },
        }
    }
}
