//! An object or a prefab, as it is authored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    AnimationDef, Camera, JointDef, Light, LookDef, ModelId, Motion, RagdollDef, SoundId, VehicleDef,
    VoiceDef,
};
use crate::math::{Quat, Vec3};
use crate::value::Value;
use crate::{Layers, Shape, Surface, Transform};

/// An object or a prefab. The default is an invisible waypoint at the origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ObjectDef {
    /// Unique in the scene. A named child of a named object is known as `parent/child`.
    pub name: Option<String>,
    /// Its [`Kind`](crate::Kind). A prefab's is its name unless this is set.
    pub kind: Option<String>,
    /// Relative to the parent or bone, if there is one.
    pub transform: Transform,
    /// The name of the object that it is attached to. For a character, body or projectile this only
    /// places its start. Not for prefabs and children.
    pub parent: Option<String>,
    /// The joint of the parent's model that it is attached to.
    pub bone: Option<String>,
    /// What it collides as.
    pub shape: Option<Shape>,
    /// Friction and restitution.
    pub surface: Surface,
    /// The collision layers that it is on.
    pub layers: Layers,
    /// The collision layers that it meets.
    pub collides_with: Layers,
    /// The objects that it passes through, whatever the layers. They are found as [`JointDef::to`] is.
    pub ignores: Vec<String>,
    /// False: not drawn.
    pub visible: bool,
    /// False: not updated, drawn or collided with.
    pub enabled: bool,
    /// Blocks nothing and is blocked by nothing, but reports `enter` and `exit`.
    pub ghost: bool,
    /// Still blocks, but no `contact`, `enter`, `exit`, `hit` or `pickup` involves it.
    pub ignore_collisions: bool,
    /// Its one way of moving.
    pub motion: Motion,
    /// What holds it to other objects, or to the world.
    pub joints: Vec<JointDef>,
    /// Puts its body on wheels.
    pub vehicle: Option<Box<VehicleDef>>,
    /// Makes it offer an item.
    pub spawner: Option<SpawnerDef>,
    /// Makes it play its model's clips.
    pub animation: Option<Box<AnimationDef>>,
    /// Lets its model fall as jointed bodies.
    pub ragdoll: Option<Box<RagdollDef>>,
    /// What is drawn. With none, the shape is.
    pub model: Option<ModelId>,
    /// How it is drawn.
    pub look: LookDef,
    /// Makes it a camera.
    pub camera: Option<Camera>,
    /// Makes it shine.
    pub light: Option<Light>,
    /// What is heard from it, for as long as it exists.
    pub sound: Option<Box<VoiceDef>>,
    /// The game's components, by their registered names.
    pub components: BTreeMap<String, Value>,
    /// Objects that are made with it, attached to it.
    pub children: Vec<ObjectDef>,
    /// For a prefab: how many to make room for at load, so that spawning them does not allocate.
    pub pool: u32,
}

impl Default for ObjectDef {
    fn default() -> Self {
        Self {
            name: None,
            kind: None,
            transform: Transform::IDENTITY,
            parent: None,
            bone: None,
            shape: None,
            surface: Surface::default(),
            layers: Layers::DEFAULT,
            collides_with: Layers::ALL,
            ignores: Vec::new(),
            visible: true,
            enabled: true,
            ghost: false,
            ignore_collisions: false,
            motion: Motion::Static,
            joints: Vec::new(),
            vehicle: None,
            spawner: None,
            animation: None,
            ragdoll: None,
            model: None,
            look: LookDef::default(),
            camera: None,
            light: None,
            sound: None,
            components: BTreeMap::new(),
            children: Vec::new(),
            pool: 0,
        }
    }
}

setters!(ObjectDef {
    name: [text], kind: [text], transform: [Transform], parent: [text], bone: [text], shape: [some Shape],
    surface: [Surface], layers: [Layers], collides_with: [Layers], visible: [bool], enabled: [bool],
    ghost: [bool], ignore_collisions: [bool], spawner: [some SpawnerDef], animation: [some Box<AnimationDef>],
    model: [some ModelId], look: [LookDef], camera: [some Camera], light: [some Light], pool: [u32],
    ragdoll: [some Box<RagdollDef>],
    vehicle: [some Box<VehicleDef>],
    sound: [some Box<VoiceDef>],
});

impl ObjectDef {
    /// An object with this name and nothing else.
    pub fn named(name: impl Into<String>) -> Self {
        Self::default().name(name)
    }

    /// Sets the position.
    #[must_use]
    pub fn at(mut self, position: Vec3) -> Self {
        self.transform.position = position;
        self
    }

    /// Sets the rotation.
    #[must_use]
    pub fn rotation(mut self, rotation: Quat) -> Self {
        self.transform.rotation = rotation;
        self
    }

    /// Sets the scale.
    #[must_use]
    pub fn scale(mut self, scale: Vec3) -> Self {
        self.transform.scale = scale;
        self
    }

    /// Sets the way of moving.
    #[must_use]
    pub fn motion(mut self, motion: impl Into<Motion>) -> Self {
        self.motion = motion.into();
        self
    }

    /// Gives it one of the game's components, under its registered name.
    #[must_use]
    pub fn component(mut self, name: impl Into<String>, value: Value) -> Self {
        self.components.insert(name.into(), value);
        self
    }

    /// Adds a joint.
    #[must_use]
    pub fn joint(mut self, joint: JointDef) -> Self {
        self.joints.push(joint);
        self
    }

    /// Adds an object that it passes through.
    #[must_use]
    pub fn ignoring(mut self, other: impl Into<String>) -> Self {
        self.ignores.push(other.into());
        self
    }

    /// Adds a child.
    #[must_use]
    pub fn child(mut self, child: Self) -> Self {
        self.children.push(child);
        self
    }
}

/// A slowly spinning ghost that shows an item until it is taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SpawnerDef {
    /// The prefab that it shows.
    pub item: String,
    /// Seconds from a pickup until the item is back. Default 5.
    pub respawn: f32,
    /// How near its centre a taker must come. 0, the default, takes the item's bounding sphere.
    pub radius: f32,
    /// Cued at a pickup.
    pub sound: Option<SoundId>,
    /// Who can take the item. Default: characters.
    pub collected_by: Collectors,
}

impl Default for SpawnerDef {
    fn default() -> Self {
        Self {
            item: String::new(),
            respawn: 5.0,
            radius: 0.0,
            sound: None,
            collected_by: Collectors::default(),
        }
    }
}

setters!(SpawnerDef { respawn: [f32], radius: [f32], sound: [some SoundId], collected_by: [Collectors] });

impl SpawnerDef {
    /// A spawner of the prefab `item`.
    pub fn new(item: impl Into<String>) -> Self {
        Self { item: item.into(), ..Self::default() }
    }
}

/// The ways of moving that can take a spawner's item. The default is characters alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Collectors {
    /// Characters, seated ones too.
    pub character: bool,
    /// Rigid bodies, and so vehicles.
    pub body: bool,
    /// Movers that have a shape.
    pub mover: bool,
    /// Kinematic objects that have a shape.
    pub kinematic: bool,
    /// Projectiles, which fly on.
    pub projectile: bool,
}

setters!(Collectors {
    character: [bool],
    body: [bool],
    mover: [bool],
    kinematic: [bool],
    projectile: [bool]
});

impl Collectors {
    /// Nobody: start from this to leave characters out.
    pub const NONE: Self =
        Self { character: false, body: false, mover: false, kinematic: false, projectile: false };
}

impl Default for Collectors {
    fn default() -> Self {
        Self::NONE.character(true)
    }
}
