//! Health, ammunition, the launcher and the buggy's turbo, which only those who need them can take.

use tickwork::prelude::*;

use crate::fighters::{FULL_HEALTH, Fighter};
use crate::weapons::{Armoury, MOST_BULLETS, MOST_GRENADES};

pub(crate) const MEDKIT: Kind = Kind::new("medkit");
pub(crate) const AMMUNITION: Kind = Kind::new("ammunition");
const LAUNCHER: Kind = Kind::new("launcher");
const TURBO: Kind = Kind::new("turbo");
/// Metres a second that a turbo adds.
const BOOST: f32 = 5.0;

pub(crate) fn register(rules: &mut Rules) {
    rules.may_collect(|world, claim| {
        match (claim.item, world.get::<Fighter>(claim.character), world.get::<Armoury>(claim.character)) {
            (MEDKIT, Ok(fighter), _) => fighter.health < FULL_HEALTH,
            (AMMUNITION, _, Ok(armoury)) => armoury.bullets < MOST_BULLETS,
            (LAUNCHER, _, Ok(armoury)) => armoury.grenades < MOST_GRENADES,
            (TURBO, ..) => world.with(claim.character, |it: &Vehicle| it.speed() > 1.0) == Ok(true),
            _ => false,
        }
    });
    rules.after_physics(apply);
}

/// The spawners that have this item now.
pub(crate) fn showing(world: &World, item: Kind) -> impl Iterator<Item = ObjectId> {
    let has_it = move |it: &Spawner| it.item() == item && it.is_showing();
    world.objects_with::<Spawner>().filter(move |&id| world.with(id, has_it) == Ok(true))
}

fn apply(world: &mut World) -> Result {
    world.each_event(|world, event| {
        // The taker may have died later on the same tick.
        let is_there = |&taker: &ObjectId| world.has::<Fighter>(taker) || world.has::<Vehicle>(taker);
        let Some(taker) = event.item().and(event.other).filter(is_there) else { return Ok(()) };
        match event.item() {
            Some(MEDKIT) => {
                world.get_mut::<Fighter>(taker).map(|it| it.health = FULL_HEALTH.min(it.health + 50))
            }
            Some(AMMUNITION) => {
                world.get_mut::<Armoury>(taker).map(|it| it.bullets = MOST_BULLETS.min(it.bullets + 60))
            }
            Some(LAUNCHER) => {
                world.get_mut::<Armoury>(taker).map(|it| it.grenades = MOST_GRENADES.min(it.grenades + 4))
            }
            Some(TURBO) => {
                let impulse = world.transform(taker)?.forward() * BOOST * world.get::<Body>(taker)?.mass;
                world.apply_impulse(taker, impulse)
            }
            _ => Ok(()),
        }
    })
}
