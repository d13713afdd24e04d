//! The core: carry or throw it from the vault into the socket on the keep, for points.

use tickwork::prelude::*;

use crate::fighters::Fighter;
use crate::rounds::{Contestant, Match, Phase, put_back};

/// Seconds after which a core that was dropped goes home: it may lie where nobody can reach it.
const ABANDONED: f32 = 20.0;

/// Marks a core that has been taken from its home.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// Who held it last.
    pub by: Contestant,
    /// Since then.
    seconds: f32,
}

/// Sent when a core reaches a socket, with the core as its object.
#[derive(Clone, Serialize, Deserialize)]
struct Delivered(Contestant);

pub(crate) fn register(rules: &mut Rules) {
    rules.component::<Taken>("taken");
    rules.event::<Delivered>("delivered");
    rules.after_physics(|world| world.objects_of_kind("core").try_for_each(|core| watch(world, core)));
    rules.after_physics(deliver);
}

fn watch(world: &mut World, core: ObjectId) -> Result {
    if let Some(holder) = world.holder(core).and_then(|it| world.get::<Fighter>(it).ok()) {
        return world.insert(core, Taken { by: holder.who, seconds: 0.0 });
    }
    let dt = world.dt();
    let Ok(taken) = world.get_mut::<Taken>(core) else { return Ok(()) };
    taken.seconds += dt;
    if taken.seconds > ABANDONED { put_back(world, core) } else { Ok(()) }
}

fn deliver(world: &mut World) -> Result {
    world.each_event(|world, event| {
        let (EventKind::Enter, Some(zone), Some(core)) = (event.kind, event.object, event.other) else {
            return Ok(());
        };
        let is_socket = world.kind(zone) == Ok(Kind::new("socket"));
        let Some(Taken { by, .. }) = world.get(core).ok().filter(|_| is_socket) else { return Ok(()) };
        let game = world.resource_mut::<Match>()?;
        if game.phase == Phase::Playing
            && let Some(seat) = game.seat_mut(by)
        {
            seat.deliveries += 1;
        }
        world.play_sound("pickup", zone)?;
        world.emit(core, None, Delivered(by))?;
        put_back(world, core)
    })
}
