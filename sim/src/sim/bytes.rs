//! The state alone as bytes, for late joiners, spectators and server corrections.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::world::state::StateDump;
use crate::{Error, ErrorKind, Fingerprint, Result, Sim, value};

const MAGIC: &[u8; 8] = b"TWSTATE1";

#[derive(Serialize, Deserialize)]
struct Message {
    fingerprint: Fingerprint,
    /// The level that the game changed to, if it did.
    level: Option<String>,
    state: StateDump,
}

fn bad(reason: impl ToString) -> Error {
    ErrorKind::BadState(reason.to_string()).into()
}

impl Sim {
    /// The state without the content, for a peer that has the same scene. A sim that has [failed](Self::fault) has
    /// only half a tick to give, and refuses.
    pub fn state_bytes(&self) -> Result<Vec<u8>> {
        if let Some(fault) = self.fault() {
            return Err(ErrorKind::Refused(format!(
                "the sim has failed, so its state is not whole: {fault}"
            ))
            .into());
        }
        let level = self.world().level().map(str::to_owned);
        let body = value::to_bytes(&Message { fingerprint: self.fingerprint(), level, state: self.dump()? })
            .map_err(bad)?;
        Ok([MAGIC.as_slice(), &xxh3_64(&body).to_le_bytes(), &body].concat())
    }

    /// Takes on a state from [`state_bytes`](Self::state_bytes). If the game had changed level by then, that
    /// level is loaded first. Damaged bytes, other content and other rules are refused, and change nothing.
    pub fn load_state_bytes(&mut self, bytes: &[u8]) -> Result {
        let (sum, body) = bytes
            .strip_prefix(MAGIC)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or_else(|| bad("it is not a Tickwork state"))?;
        if u64::from_le_bytes(*sum) != xxh3_64(body) {
            return Err(bad("it is damaged or cut short"));
        }
        let message: Message = value::from_bytes(body).map_err(bad)?;
        let content = match &message.level {
            Some(level) if message.fingerprint.content != self.content().hash() => {
                self.load_level(level, None)?
            }
            _ => std::sync::Arc::clone(self.content()),
        };
        Fingerprint { content: content.hash(), ..self.fingerprint() }
            .check(&message.fingerprint)
            .map_err(bad)?;
        self.load_with(content, &message.state)
    }
}
