//! How a scene names a clip.

use serde::{Deserialize, Serialize};

/// A clip of a model, by name or by its place in the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClipRef {
    /// By name.
    Name(String),
    /// Counted from 0.
    Index(u32),
}

impl From<&str> for ClipRef {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<u32> for ClipRef {
    fn from(index: u32) -> Self {
        Self::Index(index)
    }
}
