//! Ragdolls as they are authored, and the two marks by which other systems know them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec3};
use crate::{Collider, ObjectId, Shape};

/// Gives an object with a skinned model a ragdoll, which is fitted to its skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RagdollDef {
    /// Kilograms, of the whole. Default 70.
    pub mass: f32,
    /// Whether it is on from the start.
    pub active: bool,
    /// If so, its [`RagdollMode::strength`](crate::RagdollMode::strength). Default 0.
    pub strength: f32,
    /// And its [`RagdollMode::under`](crate::RagdollMode::under).
    pub under: Option<String>,
    /// And its [`RagdollMode::lasting`](crate::RagdollMode::lasting).
    pub lasting: Option<f32>,
    /// What is not to be as it is fitted, by the name of the bone.
    pub bones: BTreeMap<String, BoneDef>,
}

impl Default for RagdollDef {
    fn default() -> Self {
        Self { mass: 70.0, active: false, strength: 0.0, under: None, lasting: None, bones: BTreeMap::new() }
    }
}

setters!(RagdollDef { mass: [f32], active: [bool], strength: [f32], under: [text], lasting: [some f32] });

impl RagdollDef {
    /// Overrides what is fitted to a bone.
    #[must_use]
    pub fn bone(mut self, name: impl Into<String>, bone: BoneDef) -> Self {
        self.bones.insert(name.into(), bone);
        self
    }
}

/// One bone of a ragdoll. Whatever is left out is fitted. Lengths are the model's, and angles are radians from its rest pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BoneDef {
    /// Whether it has a body of its own, or goes with the bone above it. Default true.
    pub body: bool,
    /// Any but a triangle mesh.
    pub shape: Option<Shape>,
    /// Of the shape, from the joint along the bone's own axes.
    pub position: Option<Vec3>,
    /// Of the shape, in the bone's own space.
    pub rotation: Option<Quat>,
    /// Kilograms, out of the whole.
    pub mass: Option<f32>,
    /// Of the joint, in the bone's own space.
    pub axis: Option<Vec3>,
    /// Makes the joint a hinge between these angles.
    pub limits: Option<[f32; 2]>,
    /// Makes the joint a ball, with a cone of this half angle.
    pub swing: Option<f32>,
    /// Makes the joint a ball that turns about its axis between these angles.
    pub twist: Option<[f32; 2]>,
}

impl Default for BoneDef {
    fn default() -> Self {
        let (shape, position, rotation, mass) = (None, None, None, None);
        Self {
            body: true,
            shape,
            position,
            rotation,
            mass,
            axis: None,
            limits: None,
            swing: None,
            twist: None,
        }
    }
}

setters!(BoneDef {
    body: [bool], shape: [some Shape], position: [some Vec3], rotation: [some Quat], mass: [some f32], axis: [some Vec3],
    limits: [some [f32; 2]], swing: [some f32], twist: [some [f32; 2]],
});

/// The component of an object whose whole ragdoll is on. Its own way of moving is held, and what is attached to it is
/// in no body's way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Limp {
    /// What it collided as, and will again.
    pub collider: Option<Collider>,
}

/// The component of an object that a ragdoll has made.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct LimbOf {
    pub owner: ObjectId,
    /// The joint of the owner's model that it moves.
    pub joint: u32,
}
