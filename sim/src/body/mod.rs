//! Rigid bodies.

use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::content::blueprint::{Assembly, Baking};
use crate::math::Vec3;
use crate::{ObjectId, Rules, World};

/// The component.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Body {}

pub(crate) struct Baked {}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Body>("body", |_, _| Ok(()));
}

/// Errors name the whole key, as in `body.speed`.
pub(crate) fn bake(_baking: &Baking<'_>, _def: &crate::scene::BodyDef) -> Checked<Baked> {
    Ok(Baked {})
}

pub(crate) fn build(_baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(Body::default());
}

#[derive(Default)]
pub(crate) struct Scratch {}

/// A collider was just spawned, despawned, disabled, or changed by a game, and its proxy is up to date: wakes it, what
/// touched it and what it now meets. It is called often, so it must be cheap.
pub(crate) fn disturb(_world: &mut World, _id: ObjectId) {}

pub(crate) fn is_asleep(_world: &World, _id: ObjectId) -> bool {
    false
}

/// Applies an impulse at a point of a body, and wakes it. It does nothing to any other object.
pub(crate) fn push(_world: &mut World, _id: ObjectId, _impulse: Vec3, _point: Vec3) {}

pub(crate) fn step(_world: &mut World) {}
