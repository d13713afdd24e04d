//! The models, textures and sounds that a scene's objects share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Bounds;
use crate::rig::{Rig, SkinSample};

table_ids!(ModelId: "models", TextureId: "textures", SoundId: "sounds");

/// Names a file that is only seen or heard, and that the sim therefore never opens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AssetRef {
    /// With forward slashes, relative to the file that holds the scene.
    pub path: String,
    /// Of the file's bytes; 0 if unknown.
    pub hash: u64,
}

impl AssetRef {
    /// A reference to this path.
    pub fn new(path: impl Into<String>, hash: u64) -> Self {
        Self { path: path.into(), hash }
    }
}

/// What the sim knows of a drawn model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelDef {
    /// Where renderers find it.
    pub asset: AssetRef,
    /// Around its vertices, at rest.
    pub bounds: Bounds,
    /// Its joints and clips. It may be left empty if nothing animates or attaches to the model.
    pub rig: Arc<Rig>,
    /// How many vertices it has: a morph between two models needs the same count.
    pub vertices: u32,
    /// What a ragdoll is fitted to. It may be left empty if nothing with the model has one.
    pub skin: Arc<SkinSample>,
    /// Where `rig` is left empty, its joints alone, so that they can still be hidden. Nothing that is simulated reads them.
    pub idle_nodes: Option<Arc<Rig>>,
}

impl ModelDef {
    /// The joints that a look's `hide` and [`World::show_node`](crate::World::show_node) can name.
    pub fn nodes(&self) -> &Rig {
        self.idle_nodes.as_ref().unwrap_or(&self.rig)
    }
}

setters!(ModelDef { asset: [AssetRef], bounds: [Bounds], rig: [Arc<Rig>], vertices: [u32], skin: [into Arc<SkinSample>] });

/// A sound that cues can name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SoundDef {
    /// What a game plays it by.
    pub name: String,
    /// Where players find it.
    pub asset: AssetRef,
}

impl SoundDef {
    /// A sound of this name.
    pub fn new(name: impl Into<String>, asset: AssetRef) -> Self {
        Self { name: name.into(), asset }
    }
}
