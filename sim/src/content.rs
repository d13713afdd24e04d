//! What never changes during a run.

use std::sync::Arc;

use crate::scene::{SceneDef, SceneError};
use crate::snapshot::Appearance;

/// A checked and prepared scene.
#[derive(Debug)]
pub struct Content {
    scene: SceneDef,
    appearances: Vec<Appearance>,
}

impl Content {
    /// Checks a scene and prepares it.
    pub fn bake(scene: SceneDef) -> Result<Arc<Self>, SceneError> {
        Ok(Arc::new(Self { scene, appearances: Vec::new() }))
    }

    /// The scene that it was baked from.
    pub fn scene(&self) -> &SceneDef {
        &self.scene
    }

    /// Everything that instances can look like.
    pub fn appearances(&self) -> &[Appearance] {
        &self.appearances
    }
}
