//! Projectiles.

use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::content::blueprint::{Assembly, Baking};
use crate::{Result, Rules, World};

/// The component.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Projectile {}

pub(crate) struct Baked {}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Projectile>("projectile", |_, _| Ok(()));
}

/// Errors name the whole key, as in `projectile.speed`.
pub(crate) fn bake(_baking: &Baking<'_>, _def: &crate::scene::ProjectileDef) -> Checked<Baked> {
    Ok(Baked {})
}

pub(crate) fn build(_baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(Projectile::default());
}

#[derive(Default)]
pub(crate) struct Scratch {}

pub(crate) fn step(_world: &mut World) -> Result {
    Ok(())
}
