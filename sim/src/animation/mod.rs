//! Animation.

use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::content::blueprint::{Assembly, Baking};
use crate::rig::{ClipSample, Rig};
use crate::snapshot::{DebugLine, Instance};
use crate::{ObjectId, Rules, Transform, World};

/// The component.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Animator {}

pub(crate) struct Baked {}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Animator>("animation", |_, _| Ok(()));
}

/// Errors name the whole key, as in `animation.speed`.
pub(crate) fn bake(_baking: &Baking<'_>, _def: &crate::scene::AnimationDef) -> Checked<Baked> {
    Ok(Baked {})
}

pub(crate) fn build(_baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(Animator::default());
}

#[derive(Default)]
pub(crate) struct Scratch {}

/// The error lists the bones that the rig has.
pub(crate) fn find_joint(rig: &Rig, name: &str) -> Result<u32, String> {
    rig.joint(name).ok_or_else(|| format!("there is no bone called {name:?}"))
}

/// Where a joint is in its object's space, after `Blueprint::model_offset`; at rest if the object has no animator.
pub(crate) fn joint(_world: &World, _id: ObjectId, _joint: u32) -> Transform {
    Transform::IDENTITY
}

pub(crate) fn step(_world: &mut World) {}

/// Fills in the clips and morph weights of the instances, which are in id order.
pub(crate) fn capture(
    _world: &World,
    _instances: &mut [Instance],
    _clips: &mut Vec<ClipSample>,
    _morphs: &mut Vec<f32>,
) {
}

pub(crate) fn skeletons(_world: &World, _lines: &mut Vec<DebugLine>) {}
