//! The tick: the list of the built-in systems, in the order in which they run.
//!
//! Whatever is driven moves first, so that characters, movers and bodies find it where it ends. Events that depend on
//! where things are come after all motion. A new system is a line in [`step`] and one in [`register`].

use std::sync::Arc;

use crate::scene::check::{self, Invalid};
use crate::scene::components::Origin;
use crate::systems::contact::Contacts;
use crate::systems::world_bounds;
use crate::systems::{
    animation, body, camera, carry, character, contact, drag, effects, kinematic, mover, navigation, overlap,
    projectile, ragdoll, sound, spawner, vehicle,
};
use crate::world::error::catching;
use crate::world::level::Level;
use crate::world::players::Players;
use crate::world::rules::System;
use crate::world::state::ids::Ids;
use crate::world::{hierarchy, ignoring, level, names, players};
use crate::{Collider, InputFrame, Look, Object, Parent, Result, Rng, Rules, Transform, Velocity, World};

/// Turns a state into the next one. The world already has the new tick's number and commands.
pub(crate) fn step(world: &mut World, input: &InputFrame) -> Result {
    let rules = Arc::clone(&world.rules);
    world.timers.start();
    effects::begin(world);
    level::count_down(world);
    sound::advance(world);
    names::step(world);
    players::step(world, input);
    run(world, &rules.before_physics)?;
    world.timers.lap("game");

    debug_assert_eq!(world.writes.unsettled, None, "the built-in systems read the broad phase directly");
    ragdoll::begin(world)?;
    ignoring::step(world);
    overlap::begin(world);
    spawner::begin(world);
    kinematic::step(world);
    spawner::spin(world);
    mover::step_attached(world);
    hierarchy::follow(world);
    world.timers.lap("paths");
    navigation::step(world);
    world.timers.lap("navigation");
    character::step(world);
    world.timers.lap("characters");
    let strays = mover::step(world);
    world.timers.lap("movers");
    ragdoll::aim_joints(world);
    carry::step(world)?;
    drag::step(world);
    vehicle::step(world);
    world.timers.lap("vehicles");
    body::step(world)?;
    animation::step(world);
    ragdoll::read_bodies(world);
    hierarchy::follow_again(world);
    world.timers.lap("animation");
    if character::follow(world) {
        hierarchy::follow_again(world);
    }
    world.timers.lap("characters");
    vehicle::follow_ground(world);
    world.timers.lap("vehicles");
    contact::step(world);
    world.timers.lap("contact_events");
    projectile::step(world)?;
    world.timers.lap("projectiles");
    overlap::step(world);
    spawner::step(world)?;
    world_bounds::step(world, strays)?;
    debug_assert_eq!(world.stale_proxy(), None, "a system that moves a collider updates its proxy");
    world.timers.lap("ghosts");

    run(world, &rules.after_physics)?;
    overlap::end_inactive(world);
    camera::step(world);
    sound::step(world);
    effects::step(world);
    world.timers.lap("game");
    Ok(())
}

/// Registers the sim's own state, in the way that a game registers its own.
pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_resource::<Ids>("ids", Ids::check);
    rules.built_in_resource::<Rng>("rng", |_, _| Ok(())).carried();
    rules.built_in_resource::<Players>("players", |_, _| Ok(())).carried();
    rules.built_in_resource::<Contacts>("contacts", |contacts, _| contacts.check()).patched(contact::patched);
    rules.built_in_resource::<Level>("level", |_, _| Ok(()));

    rules.built_in_component::<Transform>("transform", |it, _| check::transform(it)).physical();
    rules.built_in_component::<Velocity>("velocity", |it, _| check::velocity(it)).physical();
    rules.built_in_component::<Object>("object", |_, _| Ok(())).physical();
    rules.built_in_component::<Collider>("collider", check::collider_in).physical().fixed = false;
    rules.built_in_component::<Parent>("parent", |it, _| it.check()).physical();
    rules
        .built_in_component::<Look>("look", |it, _| {
            it.tint.iter().try_for_each(|it| check::color("tint", it))
        })
        .unhashed();
    rules
        .built_in_component::<Origin>("origin", |origin, content| {
            match content.origins().nth(origin.0 as usize) {
                Some(_) => Ok(()),
                None => Err(Invalid::new("", "is of another scene")),
            }
        })
        .unhashed();

    mover::register(rules);
    kinematic::register(rules);
    character::register(rules);
    body::register(rules);
    projectile::register(rules);
    overlap::register(rules);
    spawner::register(rules);
    animation::register(rules);
    camera::register(rules);
    navigation::register(rules);
    ragdoll::register(rules);
    vehicle::register(rules);
    carry::register(rules);
    sound::register(rules);
    effects::register(rules);
    drag::register(rules);
    ignoring::register(rules);
    names::register(rules);
}

/// Runs a game's systems, and checks what each one wrote.
pub(crate) fn run(world: &mut World, systems: &[System]) -> Result {
    systems
        .iter()
        .try_for_each(|system| guarded(world, &system.run).map_err(|error| error.within(system.name)))
}

/// Runs a game's code. A panic in it is an error of this sim alone.
pub(crate) fn guarded<R>(world: &mut World, code: impl FnOnce(&mut World) -> Result<R>) -> Result<R> {
    // The world may be left half changed, but a sim that has failed steps no further until it is restored.
    let result = catching(|| code(world))?;
    world.finish_writes()?;
    Ok(result)
}
