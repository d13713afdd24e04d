//! Objects that follow a path.

use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::content::blueprint::{Assembly, Baking};
use crate::{Rules, World};

/// The component.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Kinematic {}

pub(crate) struct Baked {}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Kinematic>("kinematic", |_, _| Ok(()));
}

/// Errors name the whole key, as in `kinematic.speed`.
pub(crate) fn bake(_baking: &Baking<'_>, _def: &crate::scene::KinematicDef) -> Checked<Baked> {
    Ok(Baked {})
}

pub(crate) fn build(_baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(Kinematic::default());
}

pub(crate) fn step(_world: &mut World) {}
