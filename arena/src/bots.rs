//! Bots that follow waypoints and shoot at what they see. They act through the same intent and trigger as players.

use std::f32::consts::{PI, TAU};

use tickwork::prelude::*;

use crate::weapons::{Armoury, Weapon};

/// Ticks between two looks around, which is also about how long a bot takes to react.
const GLANCE: u8 = 15;
const SIGHT_RANGE: f32 = 22.0;
const SIGHT_ANGLE: f32 = 130.0 * PI / 180.0;
/// Radians a second.
const TURN_RATE: f32 = 4.0;
/// It fires when it faces within this many radians of where it aims.
const ON_TARGET: f32 = 0.1;
/// How far it may misjudge its target, in metres for each metre of distance.
const CLUMSINESS: f32 = 0.09;
/// Metres from a waypoint, seen from above, at which it is reached.
const ARRIVED: f32 = 0.7;
/// Seconds after which a waypoint that was not reached is given up.
const PATIENCE: f32 = 9.0;
/// Grenades are for targets past the blast's reach and within a throw's.
const THROWING_RANGE: std::ops::Range<f32> = 6.0..16.0;

/// A place to walk to. Links go both ways; a drop is a way down only.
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
    patience: u64,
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
            patience: 0,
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
    let (mut bot, character, pose) =
        (world.get::<Bot>(id)?, world.get::<Character>(id)?, world.transform(id)?);
    let eye = character.eye(&pose).position;
    bot.next_glance = bot.next_glance.checked_sub(1).unwrap_or(GLANCE - 1);
    if bot.next_glance == 0 {
        let seen =
            world.seen_by(id, Sight::new(SIGHT_RANGE, SIGHT_ANGLE), &Filter::default().kind("fighter"))?;
        bot.target = nearest(world, eye, seen);
        bot.aim_error = world.rng().direction() * CLUMSINESS;
    }
    let heading = navigate(world, &mut bot, pose.position)?;
    let target =
        bot.target.and_then(|target| world.bounds(target).ok()).map(|bounds| bounds.aabb.center() - eye);
    let look = target.map_or(heading, |offset| offset.normalize_or_zero() + bot.aim_error);

    let yaw = math::yaw_of(pose.forward());
    let to_turn = if look == Vec3::ZERO { 0.0 } else { (math::yaw_of(look) - yaw + PI).rem_euclid(TAU) - PI };
    let yaw = yaw + to_turn.clamp(-TURN_RATE * world.dt(), TURN_RATE * world.dt());
    let steer = Quat::from_rotation_y(-yaw) * heading;
    // Standing still while trying to move means a crate or a crowd is in the way.
    let hop = heading != Vec3::ZERO && character.speed() < 0.3 && bot.next_glance == 0;
    let intent = Intent::default().movement(vec2(steer.x, -steer.z)).yaw(yaw).pitch(math::pitch_of(look));
    world.get_mut::<Character>(id)?.drive(intent.run(target.is_none()).jump(hop));

    let armoury = world.get_mut::<Armoury>(id)?;
    let lob = target.is_some_and(|offset| THROWING_RANGE.contains(&offset.length()));
    armoury.chosen = if lob { Weapon::Launcher } else { Weapon::MachineGun };
    armoury.firing = target.is_some() && to_turn.abs() < ON_TARGET;
    world.insert(id, bot)
}

/// The level direction to walk in; zero to wait.
fn navigate(world: &mut World, bot: &mut Bot, feet: Vec3) -> Result<Vec3> {
    bot.patience = bot.patience.saturating_sub(1);
    let Some(goal) = bot.going_to.filter(|_| bot.patience > 0) else {
        let reachable = |&waypoint: &ObjectId| {
            let walls = Filter::default().layers(Layers::DEFAULT);
            let there = world.transform(waypoint).map_or(feet, |it| it.position);
            (there.y - feet.y).abs() < 1.3
                && world.line_of_sight(feet + Vec3::Y * 0.5, there + Vec3::Y * 0.5, &walls)
        };
        let going_to = nearest(world, feet, world.objects_with::<Waypoint>().filter(reachable));
        *bot = Bot { came_from: None, going_to, patience: world.ticks(PATIENCE), ..*bot };
        return Ok(Vec3::ZERO);
    };
    let offset = world.transform(goal)?.position - feet;
    // A waypoint that has a parent rides the lift: step on and off only when the two floors are level.
    let by_lift =
        [Some(goal), bot.came_from].into_iter().flatten().any(|waypoint| world.parent(waypoint).is_some());
    if by_lift && offset.y.abs() > 0.3 {
        return Ok(Vec3::ZERO);
    }
    if offset.with_y(0.0).length() < ARRIVED {
        let next = next_waypoint(world, goal, bot.came_from);
        *bot = Bot { came_from: Some(goal), going_to: next, patience: world.ticks(PATIENCE), ..*bot };
    }
    Ok(offset.with_y(0.0).normalize_or_zero())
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

/// The lowest id wins a tie.
fn nearest(world: &World, to: Vec3, objects: impl Iterator<Item = ObjectId>) -> Option<ObjectId> {
    let distances =
        objects.filter_map(|id| Some((world.transform(id).ok()?.position.distance_squared(to), id)));
    distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}
