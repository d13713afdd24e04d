//! Health, ammunition and the launcher, which only those who need them can take.

use tickwork::prelude::*;

use crate::fighters::{FULL_HEALTH, Fighter};
use crate::weapons::{Armoury, MOST_BULLETS, MOST_GRENADES};

const MEDKIT: Kind = Kind::new("medkit");
const AMMUNITION: Kind = Kind::new("ammunition");
const LAUNCHER: Kind = Kind::new("launcher");

pub(crate) fn register(rules: &mut Rules) {
    rules.may_collect(|world, claim| {
        match (claim.item, world.get::<Fighter>(claim.character), world.get::<Armoury>(claim.character)) {
            (MEDKIT, Ok(fighter), _) => fighter.health < FULL_HEALTH,
            (AMMUNITION, _, Ok(armoury)) => armoury.bullets < MOST_BULLETS,
            (LAUNCHER, _, Ok(armoury)) => armoury.grenades < MOST_GRENADES,
            _ => false,
        }
    });
    rules.after_physics(apply);
}

fn apply(world: &mut World) -> Result {
    world.each_event(|world, event| {
        // The taker may have died later on the same tick.
        let Some(taker) = event.other.filter(|&taker| world.exists(taker)) else { return Ok(()) };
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
            _ => Ok(()),
        }
    })
}
