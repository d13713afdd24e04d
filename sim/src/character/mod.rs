//! Characters.

use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::content::blueprint::{Assembly, Baking};
use crate::math::Vec3;
use crate::{ObjectId, PlayerId, Rules, Shape, Transform, World};

/// The component.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Character {}

pub(crate) struct Baked {}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Character>("character", |_, _| Ok(()));
}

/// Errors name the whole key, as in `character.speed`.
pub(crate) fn bake(_baking: &Baking<'_>, _def: &crate::scene::CharacterDef) -> Checked<Baked> {
    Ok(Baked {})
}

pub(crate) fn build(_baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(Character::default());
}

#[derive(Default)]
pub(crate) struct Scratch {}

/// What a character is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CharacterState {
    /// Standing.
    #[default]
    Idle,
    /// Walking.
    Walk,
    /// Running.
    Run,
    /// Off the ground.
    Air,
}

impl Character {
    /// What it did on the last tick.
    pub fn state(&self) -> CharacterState {
        CharacterState::Idle
    }

    /// The player who drives it.
    pub fn player(&self) -> Option<PlayerId> {
        None
    }

    /// Its horizontal speed over the ground on the last tick, as a share of its walk or run speed, by its state.
    pub fn pace(&self) -> f32 {
        0.0
    }

    /// Where it looks from, given its transform: at eye height, with its yaw and pitch.
    pub fn eye(&self, transform: &Transform) -> Transform {
        Transform::at(transform.position + Vec3::Y * 1.65).rotation(transform.rotation)
    }
}

impl Baked {
    pub fn capsule(&self) -> Shape {
        Shape::Capsule { radius: 0.3, height: 1.8 }
    }
}

/// Where a character's capsule is: upright on its feet, and unscaled.
#[inline]
pub(crate) fn capsule_transform(transform: &Transform, capsule: Shape) -> Transform {
    let height = if let Shape::Capsule { height, .. } = capsule { height } else { 0.0 };
    Transform::at(transform.position + Vec3::Y * (height * 0.5))
}

/// Any object was just teleported.
pub(crate) fn teleported(_world: &mut World, _id: ObjectId) {}

pub(crate) fn step(_world: &mut World) {}
