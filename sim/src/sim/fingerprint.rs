//! What two peers must share.

use serde::{Deserialize, Serialize};

/// The number of Tickwork's own rules. It rises whenever the same scene and inputs would give other bits.
pub const RULES_VERSION: u32 = 2;

/// All that must be equal for two sims to agree. Send it to a lobby, which can refuse a peer with the reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fingerprint {
    /// [`Content::hash`](crate::Content::hash).
    pub content: u64,
    /// [`RULES_VERSION`].
    pub rules: u32,
    /// The game's name.
    pub game: String,
    /// The game's rules number.
    pub game_rules: u32,
}

/// The first way in which two [`Fingerprint`]s differ.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`ours` and `theirs` are the whole meaning")]
pub enum Mismatch {
    /// Another game.
    #[error("the game is {ours:?} here and {theirs:?} there")]
    Game { ours: String, theirs: String },
    /// Another version of the game.
    #[error("the game's rules are number {ours} here and {theirs} there")]
    GameRules { ours: u32, theirs: u32 },
    /// Another version of Tickwork.
    #[error("Tickwork's rules are number {ours} here and {theirs} there")]
    Rules { ours: u32, theirs: u32 },
    /// Another scene, seed or tuning.
    #[error("the scene differs: its content hash is {ours:016x} here and {theirs:016x} there")]
    Content { ours: u64, theirs: u64 },
}

impl Fingerprint {
    /// Whether a peer with `theirs` would agree with this one.
    pub fn check(&self, theirs: &Self) -> Result<(), Mismatch> {
        if self.game != theirs.game {
            Err(Mismatch::Game { ours: self.game.clone(), theirs: theirs.game.clone() })
        } else if self.game_rules != theirs.game_rules {
            Err(Mismatch::GameRules { ours: self.game_rules, theirs: theirs.game_rules })
        } else if self.rules != theirs.rules {
            Err(Mismatch::Rules { ours: self.rules, theirs: theirs.rules })
        } else if self.content != theirs.content {
            Err(Mismatch::Content { ours: self.content, theirs: theirs.content })
        } else {
            Ok(())
        }
    }
}
