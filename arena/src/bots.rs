//! Bots that run errands on the navigation mesh, and shoot at what they see on the way.

use std::f32::consts::{PI, TAU};

use tickwork::prelude::*;
use tickwork::{Agent, AgentStatus};

use crate::buggy::{self, Joyride};
use crate::fighters::Fighter;
use crate::pickups::{self, AMMUNITION, MEDKIT};
use crate::weapons::{Armoury, Weapon};

/// Ticks between two looks around, which is also about how long a bot takes to react.
const GLANCE: u8 = 15;
const SIGHT_RANGE: f32 = 20.0;
const SIGHT_ANGLE: f32 = 130.0 * PI / 180.0;
/// Radians a second.
const TURN_RATE: f32 = 5.0;
/// It fires when it faces within this many radians of where it aims.
const ON_TARGET: f32 = 0.1;
/// How far it may misjudge its target, in metres for each metre of distance.
const CLUMSINESS: f32 = 0.11;
/// Grenades are for targets past the blast's reach and within a throw's.
const THROWING_RANGE: std::ops::Range<f32> = 6.0..16.0;
/// It goes for the core or the buggy if one is free within this many metres.
const TEMPTING: f32 = 12.0;

/// A place that bots pass on their rounds. Links lead both ways, and drops only onward.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Waypoint {
    links: Vec<ObjectId>,
    drops: Vec<ObjectId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Bot {
    came_from: Option<ObjectId>,
    going_to: Option<ObjectId>,
    target: Option<ObjectId>,
    /// Added to the direction of the target.
    aim_error: Vec3,
    next_glance: u8,
}

impl Bot {
    /// Bots look around on different ticks, which spreads the cost.
    pub fn new(number: u8) -> Self {
        Self {
            came_from: None,
            going_to: None,
            target: None,
            aim_error: Vec3::ZERO,
            next_glance: number % GLANCE,
        }
    }
}

pub(crate) fn register(rules: &mut Rules) {
    rules.component::<Waypoint>("waypoint");
    rules.component::<Bot>("bot");
    rules.before_physics(|world| world.objects_with::<Bot>().try_for_each(|id| think(world, id)));
}

fn think(world: &mut World, id: ObjectId) -> Result {
    if world.has::<Joyride>(id) {
        return Ok(());
    }
    let mut bot = world.get::<Bot>(id)?;
    bot.next_glance = bot.next_glance.checked_sub(1).unwrap_or(GLANCE - 1);
    if bot.next_glance == 0 {
        let seen =
            world.seen_by(id, Sight::new(SIGHT_RANGE, SIGHT_ANGLE), &Filter::default().kind("fighter"))?;
        bot.target = nearest(world, id, seen).filter(|_| world.carried_by(id).is_none());
        bot.aim_error = world.rng().direction() * CLUMSINESS;
        // On a map with no mesh, they stand guard.
        if world.navigator().is_ok() {
            run_errands(world, id, &mut bot)?;
        }
    }
    aim(world, id, &bot)?;
    world.insert(id, bot)
}

/// Turns toward the target and fires, or else looks where it is going.
fn aim(world: &mut World, id: ObjectId, bot: &Bot) -> Result {
    let eye = world.eye(id)?;
    let target = bot.target.filter(|&it| world.has::<Fighter>(it));
    let offset = target.and_then(|it| world.bounds(it).ok()).map(|it| it.aabb.center() - eye.position);
    let wanted = match offset {
        Some(offset) => offset.normalize_or_zero() + bot.aim_error,
        None => (world.velocity(id)?.linear + eye.forward() * 0.5).with_y(0.0),
    };
    let (yaw, most) = (math::yaw_of(eye.forward()), TURN_RATE * world.dt());
    let to_turn = (math::yaw_of(wanted) - yaw + PI).rem_euclid(TAU) - PI;
    let (yaw, pitch) = (yaw + to_turn.clamp(-most, most), math::pitch_of(wanted));
    match world.get_mut::<Agent>(id) {
        Ok(agent) => {
            agent.look = Some(Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch) * Vec3::NEG_Z);
            agent.run = target.is_none();
        }
        Err(_) => world.get_mut::<Character>(id)?.drive(Intent::default().yaw(yaw).pitch(pitch)),
    }

    let armoury = world.get_mut::<Armoury>(id)?;
    let lob = offset.is_some_and(|offset| THROWING_RANGE.contains(&offset.length()));
    armoury.chosen = if lob { Weapon::Launcher } else { Weapon::MachineGun };
    armoury.firing = target.is_some() && to_turn.abs() < ON_TARGET;
    Ok(())
}

/// Takes what it came for if that is in reach, and sets out again once it has arrived or given up.
fn run_errands(world: &mut World, id: ObjectId, bot: &mut Bot) -> Result {
    let prize = bot.going_to.filter(|&it| world.has::<Body>(it));
    if let Some(prize) = prize {
        if world.has::<Vehicle>(prize) && buggy::board(world, id, prize)? {
            bot.going_to = None;
            return world.stop_walking(id).and(world.insert(id, Joyride::default()));
        }
        world.pick_up(id, prize)?;
    }
    if world.carried_by(id).is_some()
        && let Some(socket) = world.objects_of_kind("socket").next()
    {
        return world.go_to(id, world.transform(socket)?.position);
    }
    let status = world.with(id, Agent::status).unwrap_or(AgentStatus::Idle);
    let is_done = matches!(status, AgentStatus::Idle | AgentStatus::Arrived | AgentStatus::NoPath);
    if is_done || prize.is_some_and(|it| !is_tempting(world, id, it)) {
        let next = choose_errand(world, id, bot)?;
        (bot.came_from, bot.going_to) = (bot.going_to, next);
        next.map_or(Ok(()), |goal| world.go_to(id, goal))?;
    }
    Ok(())
}

/// What it needs, or else what tempts it, or else the next place on its round.
fn choose_errand(world: &mut World, id: ObjectId, bot: &Bot) -> Result<Option<ObjectId>> {
    let needs = [
        (MEDKIT, world.get::<Fighter>(id)?.health < 40),
        (AMMUNITION, world.get::<Armoury>(id)?.bullets < 15),
    ];
    let need = needs.into_iter().find(|need| need.1).map(|need| need.0);
    let supplies = need.into_iter().flat_map(|item| pickups::showing(world, item));
    let prizes = world.objects_of_kind("core").chain(world.objects_of_kind("buggy"));
    let prizes = prizes.filter(|&it| Some(it) != bot.going_to && is_tempting(world, id, it));
    let errand = nearest(world, id, supplies).or(nearest(world, id, prizes));
    Ok(errand.or_else(|| match bot.going_to.filter(|&it| world.has::<Waypoint>(it)) {
        Some(here) => next_waypoint(world, here, bot.came_from),
        None => nearest(world, id, world.objects_with::<Waypoint>()),
    }))
}

fn is_tempting(world: &World, id: ObjectId, prize: ObjectId) -> bool {
    let is_driven = world.with(prize, |it: &Vehicle| it.driver.is_some()) == Ok(true);
    !is_driven && world.holder(prize).is_none() && distance(world, id, prize) < TEMPTING
}

/// Any neighbour, but back only from a dead end.
fn next_waypoint(world: &mut World, here: ObjectId, came_from: Option<ObjectId>) -> Option<ObjectId> {
    let leads = |from: ObjectId, to: ObjectId, dropping: bool| {
        world.with(from, |it: &Waypoint| it.links.contains(&to) || dropping && it.drops.contains(&to))
            == Ok(true)
    };
    let onward = |&other: &ObjectId| {
        Some(other) != came_from && (leads(here, other, true) || leads(other, here, false))
    };
    let choices: ObjectIds = world.objects_with::<Waypoint>().filter(onward).collect();
    world.rng().pick(choices.as_slice()).copied().or(came_from)
}

fn distance(world: &World, from: ObjectId, to: ObjectId) -> f32 {
    let both = world.transform(from).ok().zip(world.transform(to).ok());
    both.map_or(f32::MAX, |(from, to)| from.position.distance(to.position))
}

/// The first wins a tie.
pub(crate) fn nearest(
    world: &World,
    to: ObjectId,
    objects: impl Iterator<Item = ObjectId>,
) -> Option<ObjectId> {
    objects.map(|id| (distance(world, to, id), id)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}
