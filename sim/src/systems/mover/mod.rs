//! Movers: things that drift and spin, slowed by friction.

mod drift;
mod slide;

use serde::{Deserialize, Serialize};

use self::drift::{Columns, Drift};
use crate::scene::MoverDef;
use crate::scene::check::{self, Checked};
use crate::scene::components::Carried;
use crate::scene::content::blueprint::{Assembly, Baking, Part};
use crate::world::broad::Role;
use crate::{Collider, Object, Parent, Rules, Transform, Velocity, World};

/// The component of a mover, beside its [`Velocity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mover {
    /// Velocity and spin decay as e^(−friction·t).
    pub friction: f32,
    /// Whether it falls.
    pub gravity: bool,
}

impl Mover {
    fn check(&self) -> Checked {
        check::within("friction", self.friction, 0.0..=1e6)
    }
}

pub(crate) struct Baked(Mover, Velocity);

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Mover>("mover", |mover, _| mover.check());
    rules.built_in_component::<Carried>("mover_ride", |_, _| Ok(()));
    rules.hooks.motion::<Mover>(Role::Mover);
}

pub(crate) fn bake(_: &Baking<'_>, def: &MoverDef) -> Checked<Baked> {
    let mover = Mover { friction: def.friction, gravity: def.gravity };
    let checked = mover.check().and(check::rate("velocity", def.velocity)).and(check::rate("spin", def.spin));
    checked.map_err(|invalid| invalid.under("mover"))?;
    Ok(Baked(mover, Velocity { linear: def.velocity, spin: def.spin }))
}

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.0);
        if self.0.gravity && assembly.collider.is_some() {
            assembly.builder.add(Carried::default());
        }
        assembly.velocity = Some(self.1);
    }
}

/// Moves the attached movers in their parents' spaces. They meet nothing.
pub(crate) fn step_attached(world: &mut World) {
    let drift = Drift::new(&world.content);
    for (object, mover, parent, velocity) in
        world.ecs.query_mut::<(&Object, &Mover, &mut Parent, &mut Velocity)>()
    {
        if object.is_active() {
            drift.advance(&mut parent.local, velocity, mover);
        }
    }
}

/// Whether a table holds movers that meet nothing, and that nothing but [`step`] moves.
pub(crate) fn is_adrift(table: &hecs::Archetype) -> bool {
    table.has::<Mover>() && !table.has::<Collider>() && !table.has::<Parent>()
}

/// Says whether any mover that is [adrift](is_adrift) has left the world's bounds.
pub(crate) fn step(world: &mut World) -> bool {
    let (drift, mut outside) = (Drift::new(&world.content), false);
    for table in world.ecs.archetypes().filter(|table| !table.is_empty() && is_adrift(table)) {
        let read = (table.get::<&Object>(), table.get::<&Mover>());
        let written = (table.get::<&mut Transform>(), table.get::<&mut Velocity>());
        if let ((Some(objects), Some(movers)), (Some(mut transforms), Some(mut velocities))) = (read, written)
        {
            outside |= drift.advance_all(Columns {
                objects: &objects,
                movers: &movers,
                transforms: &mut transforms,
                velocities: &mut velocities,
            });
        }
    }
    slide::step(world);
    outside
}
