//! A scene as it is authored: plain data, from a file or from code, that
//! [`Content::bake`](crate::Content::bake) checks and prepares. Angles are in radians.
//!
//! ```
//! use tickwork_sim::math::vec3;
//! use tickwork_sim::scene::{CharacterDef, ObjectDef, SceneDef};
//! use tickwork_sim::{PlayerId, Shape};
//!
//! let mut scene = SceneDef::default();
//! scene.add(ObjectDef::default().at(vec3(0.0, -0.5, 0.0)).shape(Shape::Box { size: vec3(20.0, 1.0, 20.0) }));
//! scene.add(ObjectDef::named("hero").motion(CharacterDef::player(PlayerId(0))));
//! ```

mod animation;
mod assets;
pub(crate) mod check;
pub(crate) mod clock;
pub(crate) mod components;
pub(crate) mod content;
pub(crate) mod effects;
pub(crate) mod emitter;
mod error;
mod joint;
mod layers;
mod look;
mod motion;
mod navigation;
mod object;
mod particles;
pub(crate) mod proxy;
pub(crate) mod ragdoll;
mod sound;
mod vehicle;
pub(crate) mod view;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::animation::*;
pub use self::assets::*;
pub use self::error::*;
pub use self::joint::*;
pub use self::look::*;
pub use self::motion::*;
pub use self::navigation::*;
pub use self::object::*;
pub use self::particles::Particles;
pub use self::ragdoll::{BoneDef, RagdollDef};
pub use self::sound::*;
pub use self::vehicle::*;
pub use crate::geometry::{CompoundDef, CompoundId, PartDef};
pub use crate::geometry::{MeshDef, MeshId};
pub use crate::kernels::rig::clip_ref::ClipRef;
use crate::math::Vec3;
use crate::value::Value;
use crate::{Aabb, Shape};

/// Everything that a sim starts from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SceneDef {
    /// The game that the scene is for. With none, any game may play it.
    pub game: Option<String>,
    /// The world's settings.
    pub settings: Settings,
    /// The game's own table of numbers.
    pub tuning: Option<Value>,
    /// What can be spawned, by name.
    pub prefabs: BTreeMap<String, ObjectDef>,
    /// What exists at the start.
    pub objects: Vec<ObjectDef>,
    /// Collision meshes, by [`MeshId`].
    pub meshes: Vec<MeshDef>,
    /// Shapes of several parts, by [`CompoundId`].
    pub compounds: Vec<CompoundDef>,
    /// Drawn models, by [`ModelId`].
    pub models: Vec<ModelDef>,
    /// Image files, by [`TextureId`].
    pub textures: Vec<AssetRef>,
    /// Sounds, by [`SoundId`].
    pub sounds: Vec<SoundDef>,
    /// Folders and zip archives where renderers look for the files that models name, given as
    /// [`AssetRef::path`] is.
    pub resources: Vec<String>,
    /// What is seen behind everything.
    pub sky: Sky,
    /// What is heard from the start, from no position.
    pub music: Option<VoiceDef>,
    /// Asks for a navigation mesh.
    pub navigation: Option<Box<NavigationDef>>,
}

impl SceneDef {
    /// Adds an object.
    pub fn add(&mut self, object: ObjectDef) -> &mut Self {
        self.objects.push(object);
        self
    }

    /// Adds a prefab, or replaces the one of that name.
    pub fn add_prefab(&mut self, name: impl Into<String>, prefab: ObjectDef) -> &mut Self {
        self.prefabs.insert(name.into(), prefab);
        self
    }

    /// Adds a collision mesh, which any number of shapes may share.
    pub fn add_mesh(&mut self, mesh: MeshDef) -> MeshId {
        MeshId(push(&mut self.meshes, mesh))
    }

    /// Adds a shape of several convex parts, which any number of objects may share.
    pub fn add_compound(&mut self, parts: impl IntoIterator<Item = PartDef>) -> Shape {
        Shape::Compound(CompoundId(push(
            &mut self.compounds,
            CompoundDef { parts: parts.into_iter().collect() },
        )))
    }

    /// Adds a model, which any number of objects may share.
    pub fn add_model(&mut self, model: ModelDef) -> ModelId {
        ModelId(push(&mut self.models, model))
    }

    /// Adds a texture.
    pub fn add_texture(&mut self, texture: AssetRef) -> TextureId {
        TextureId(push(&mut self.textures, texture))
    }

    /// Adds a sound.
    pub fn add_sound(&mut self, sound: SoundDef) -> SoundId {
        SoundId(push(&mut self.sounds, sound))
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}

/// The world's settings. Every field has a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// Ticks a second, from 1 to 1,000. Default 60.
    pub tick_rate: u32,
    /// Metres a second squared. Default (0, −9.81, 0).
    pub gravity: Vec3,
    /// What a window that shows the scene is called. It is only seen.
    pub title: Option<String>,
    /// Starts the random generator. Default 0.
    pub seed: u64,
    /// What leaves this box is disabled. Default: the coordinate limit, with a floor 100 m under the
    /// lowest static shape.
    pub bounds: Option<Aabb>,
    /// The least solver steps per tick. An island that needs more gets up to eight times as many. Default 4.
    pub substeps: u32,
    /// Spawning past this many objects is an error. Default 1,000,000, which is also the most.
    pub max_objects: u32,
    /// Ticks between a game's request for another level and the change. Under rollback it must be longer
    /// than the prediction window, so that only a confirmed request loads anything. Default 16.
    pub level_delay: u32,
    /// Names for layers 0, 1 and so on. Default: none.
    pub layers: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            gravity: Vec3::new(0.0, -9.81, 0.0),
            title: None,
            seed: 0,
            bounds: None,
            substeps: 4,
            max_objects: crate::limits::OBJECTS as u32,
            level_delay: 16,
            layers: Vec::new(),
        }
    }
}

setters!(Settings {
    title: [text],
    tick_rate: [u32], gravity: [Vec3], seed: [u64], bounds: [some Aabb], substeps: [u32], max_objects: [u32],
    level_delay: [u32], layers: [Vec<String>],
});

impl Settings {
    /// The length of a tick, in seconds.
    #[inline]
    pub fn dt(&self) -> f32 {
        1.0 / self.tick_rate as f32
    }

    /// `seconds` in ticks, rounded to the nearest; 0 if it is negative.
    pub fn ticks(&self, seconds: f32) -> u64 {
        (f64::from(seconds) * f64::from(self.tick_rate)).round() as u64
    }
}
