//! What is wrong with a scene, and where.

use std::fmt;

/// The part of a [`SceneDef`](super::SceneDef) that an error is in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The scene itself: its `game`, or a count past a limit.
    Scene,
    /// The settings: `[world]` in a file.
    Settings,
    /// The game's tuning.
    Tuning,
    /// The prefab of this name.
    Prefab(String),
    /// An object.
    #[non_exhaustive]
    Object {
        /// Its place in the scene's list.
        index: usize,
        /// Its name, if it has one.
        name: Option<String>,
    },
}

/// A scene that cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct SceneError {
    /// The object, prefab or table.
    pub place: Place,
    /// The key within it as a scene file spells it, with dots between its parts: `children.0.body.mass`.
    /// Empty if the fault is in the whole.
    pub key: String,
    /// The cause, and how to mend it.
    pub message: String,
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Scene => write!(f, "the scene")?,
            Place::Settings => write!(f, "[world]")?,
            Place::Tuning => write!(f, "[tuning]")?,
            Place::Prefab(name) => write!(f, "prefab {name:?}")?,
            Place::Object { name: Some(name), .. } => write!(f, "object {name:?}")?,
            Place::Object { index, .. } => write!(f, "object number {}", index + 1)?,
        }
        if !self.key.is_empty() {
            write!(f, ", `{}`", self.key)?;
        }
        write!(f, ": {}", self.message)
    }
}
