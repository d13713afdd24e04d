//! Life, damage, death and coming back.

use tickwork::prelude::*;

use crate::Tuning;
use crate::bots::Bot;
use crate::buggy::Joyride;
use crate::rounds::{Contestant, Match, Phase};
use crate::weapons::Armoury;

pub(crate) const FULL_HEALTH: i32 = 100;
/// Seconds for which the fallen lie.
const LYING: f32 = 3.5;
/// The layer of the fallen, which fighters walk through.
const WRECKS: Layers = Layers::only(3);

/// A living character.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Fighter {
    pub who: Contestant,
    pub health: i32,
}

/// Something that hurts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Blow {
    pub damage: i32,
    pub by: Option<Contestant>,
    /// Newton-seconds at `point`, on the body of one whom it kills.
    pub impulse: Vec3,
    pub point: Vec3,
}

/// Seconds until something that is only for show goes away.
#[derive(Clone, Serialize, Deserialize)]
struct Fades(f32);

/// Sent when a fighter dies, with the fighter as its object.
#[derive(Clone, Serialize, Deserialize)]
struct Killed {
    victim: Contestant,
    by: Option<Contestant>,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.component::<Fighter>("fighter");
    rules.component::<Fades>("fades");
    rules.event::<Killed>("killed");
    rules.before_physics(respawn);
    rules.after_physics(accidents);
    rules.after_physics(fade);
    rules.invariant("each fighter is alive and has one seat", seated_and_alive);
}

fn respawn(world: &mut World) -> Result {
    for at in 0..world.resource::<Match>()?.seats.len() {
        let seat = &mut world.resource_mut::<Match>()?.seats[at];
        seat.respawn = seat.respawn.saturating_sub(1);
        if seat.fighter.is_none() && seat.respawn == 0 {
            let who = seat.who;
            world.resource_mut::<Match>()?.seats[at].fighter = Some(enter(world, who)?);
        }
    }
    Ok(())
}

/// Makes a fighter at the start that is farthest from the others.
fn enter(world: &mut World, who: Contestant) -> Result<ObjectId> {
    let mut best = (f32::MIN, Transform::IDENTITY);
    for start in world.objects_of_kind("start") {
        let place = world.transform(start)?;
        let others = world.objects_with::<Fighter>().filter_map(|other| world.transform(other).ok());
        let room = others.map(|other| other.position.distance(place.position)).fold(100.0, math::min)
            + world.rng().unit();
        if room > best.0 {
            best = (room, place);
        }
    }
    let fighter = world.spawn("fighter", best.1)?;
    world.insert(fighter, Fighter { who, health: FULL_HEALTH })?;
    world.insert(fighter, Armoury::default())?;
    world.get_mut::<Look>(fighter)?.tint = Some(color(who));
    // This tick's input was made before the fighter was, and would turn it from the way that its start faces.
    world.get_mut::<Character>(fighter)?.drive(Intent::default());
    match who {
        Contestant::Player(player) => {
            world.get_mut::<Character>(fighter)?.control = Control::Player(player);
            world.set_viewer(player, None)?;
        }
        Contestant::Bot(number) => world.insert(fighter, Bot::new(number))?,
    }
    Ok(fighter)
}

/// Players are white, and the bots are spread round the colour wheel.
fn color(who: Contestant) -> [f32; 4] {
    let Contestant::Bot(number) = who else { return [1.0; 4] };
    let [r, g, b] = [0.0, 2.1, 4.2].map(|phase| 0.55 + 0.45 * math::cos(f32::from(number) * 2.4 + phase));
    [r * r, g * g, b * b, 1.0]
}

/// Takes health from a fighter. It does nothing to anything else.
pub(crate) fn hurt(world: &mut World, id: ObjectId, blow: Blow) -> Result {
    let phase = world.resource::<Match>()?.phase;
    if phase == Phase::Scoreboard || !world.has::<Fighter>(id) {
        return Ok(());
    }
    let fighter = world.get_mut::<Fighter>(id)?;
    fighter.health -= blow.damage.max(0);
    let Fighter { who: victim, health } = *fighter;
    if health > 0 {
        return Ok(());
    }
    world.emit(id, None, Killed { victim, by: blow.by })?;
    fall(world, id, blow)?;

    let wait = world.ticks(world.tuning::<Tuning>()?.respawn_seconds);
    let (game, counts) = (world.resource_mut::<Match>()?, phase == Phase::Playing);
    if let Some(seat) = game.seat_mut(victim) {
        (seat.fighter, seat.respawn, seat.deaths) = (None, wait, seat.deaths + u32::from(counts));
    }
    if let Some(seat) = blow.by.filter(|_| counts).and_then(|killer| game.seat_mut(killer)) {
        seat.kills += if seat.who == victim { -1 } else { 1 };
    }
    Ok(())
}

/// Turns a fighter into a wreck, which falls as a ragdoll from the pose that it had. Its player watches.
fn fall(world: &mut World, id: ObjectId, blow: Blow) -> Result {
    let has_ragdoll = world.ragdoll_state(id).is_ok();
    if !has_ragdoll || !world.with(id, Object::is_active)? {
        return world.despawn(id);
    }
    if let Control::Player(player) =
        std::mem::replace(&mut world.get_mut::<Character>(id)?.control, Control::Game)
    {
        world.follow(id, id)?;
        world.set_viewer(player, id)?;
    }
    world.remove::<Fighter>(id)?;
    world.remove::<Armoury>(id)?;
    world.remove::<Bot>(id)?;
    world.remove::<Joyride>(id)?;
    world.insert(id, Fades(LYING))?;
    world.get_mut::<Object>(id)?.kind = Kind::new("wreck");
    world.get_mut::<Collider>(id)?.layers = WRECKS;
    world.start_ragdoll(id, RagdollMode::LIMP)?;
    world.push_ragdoll(id, blow.impulse, blow.point)
}

fn accidents(world: &mut World) -> Result {
    world.each_event(|world, event| match (event.kind, event.object) {
        (EventKind::Crush | EventKind::OutOfBounds, Some(victim)) => {
            hurt(world, victim, Blow { damage: FULL_HEALTH, ..Blow::default() })
        }
        _ => Ok(()),
    })
}

fn fade(world: &mut World) -> Result {
    let dt = world.dt();
    world.each::<&mut Fades>(|_, fades| fades.0 -= dt)?;
    world
        .objects_with::<Fades>()
        .try_for_each(|id| if world.get::<Fades>(id)?.0 <= 0.0 { world.despawn(id) } else { Ok(()) })
}

fn seated_and_alive(world: &World) -> Result<(), String> {
    let seats = &world.resource::<Match>().map_err(|error| error.to_string())?.seats;
    let fighters = world.objects_with::<Fighter>();
    if seats.iter().filter(|seat| seat.fighter.is_some()).count() != fighters.len() {
        return Err(format!("there are {} fighters, and the seats are {seats:?}", fighters.len()));
    }
    let sound = |id: ObjectId, fighter: &Fighter| {
        (1..=FULL_HEALTH).contains(&fighter.health)
            && seats.iter().any(|seat| (seat.who, seat.fighter) == (fighter.who, Some(id)))
    };
    let mut all = fighters.filter_map(|id| Some((id, world.get::<Fighter>(id).ok()?)));
    all.find(|(id, fighter)| !sound(*id, fighter))
        .map_or(Ok(()), |(id, fighter)| Err(format!("{id} is {fighter:?}")))
}
