//! What a player's `use` does.

use tickwork::prelude::*;

use crate::buggy;
use crate::fighters::Fighter;
use crate::rounds::Contestant;

#[derive(Clone, Copy)]
pub(crate) enum Use {
    GetOut,
    PutDown,
    PickUp(ObjectId),
    GetIn(ObjectId),
}

impl Use {
    /// What the button would do for a fighter now.
    pub fn of(world: &World, id: ObjectId) -> Option<Self> {
        let is_open = |&it: &ObjectId| buggy::can_board(world, id, it) == Ok(true);
        (world.parent(id).map(|_| Self::GetOut))
            .or_else(|| world.carried_by(id).map(|_| Self::PutDown))
            .or_else(|| world.within_reach(id).map(Self::PickUp))
            .or_else(|| world.objects_of_kind("buggy").find(is_open).map(Self::GetIn))
    }

    pub fn hint(self) -> &'static str {
        match self {
            Self::GetOut => "Use: get out",
            Self::PutDown => "Use: put down    Fire: throw",
            Self::PickUp(_) => "Use: pick up",
            Self::GetIn(_) => "Use: drive",
        }
    }
}

pub(crate) fn act(world: &mut World) -> Result {
    for id in world.objects_with::<Fighter>() {
        let Contestant::Player(player) = world.get::<Fighter>(id)?.who else { continue };
        match world.pressed(player, Buttons::USE).then(|| Use::of(world, id)).flatten() {
            Some(Use::GetOut) => buggy::leave(world, id)?,
            Some(Use::PutDown) => _ = world.put_down(id)?,
            Some(Use::PickUp(thing)) => _ = world.pick_up(id, thing)?,
            Some(Use::GetIn(it)) => _ = buggy::board(world, id, it)?,
            None => {}
        }
    }
    Ok(())
}
