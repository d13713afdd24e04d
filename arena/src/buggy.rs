//! The buggy: getting in and out, running others over, and how bots drive it.

use tickwork::prelude::*;
use tickwork::scene::Playback;

use crate::bots::nearest;
use crate::fighters::{Blow, Fighter, hurt};
use crate::rounds::{Match, Phase, put_back};

/// Where the driver's feet are, in the buggy's space.
const SEAT: Vec3 = vec3(0.0, -0.2, 0.1);
/// Metres from its middle within which a fighter can get in.
const DOOR: f32 = 2.8;
/// Metres a second under which it hurts nobody.
const HARMLESS: f32 = 3.5;
/// Health that it takes for each metre a second.
const DAMAGE: f32 = 14.0;
/// Seconds that a bot drives for, and for which it backs away from what stopped it.
const RIDE: f32 = 15.0;
const BACKING: f32 = 1.2;

/// A bot at the wheel.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Joyride {
    seconds: f32,
    /// Seconds for which it has got nowhere; negative while it backs away.
    stuck: f32,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.component::<Joyride>("joyride");
    rules.before_physics(|world| world.objects_with::<Joyride>().try_for_each(|bot| joyride(world, bot)));
    rules.before_physics(|world| world.objects_of_kind("buggy").try_for_each(|buggy| tend(world, buggy)));
    rules.after_physics(run_over);
}

/// Whether a fighter is near enough to an empty buggy to get in.
pub(crate) fn can_board(world: &World, fighter: ObjectId, buggy: ObjectId) -> Result<bool> {
    let is_near = world.transform(buggy)?.position.distance(world.transform(fighter)?.position) < DOOR;
    Ok(is_near && world.with(buggy, |it: &Vehicle| it.driver.is_none())?)
}

/// Puts a fighter at the wheel, seen from behind, and says whether it could.
pub(crate) fn board(world: &mut World, fighter: ObjectId, buggy: ObjectId) -> Result<bool> {
    let can = can_board(world, fighter, buggy)?;
    if can {
        world.seat(fighter, buggy, SEAT)?;
        world.follow(fighter, fighter)?;
    }
    Ok(can)
}

/// Lets a driver out, if there is room.
pub(crate) fn leave(world: &mut World, fighter: ObjectId) -> Result {
    if world.unseat(fighter)? {
        world.remove::<Joyride>(fighter)?;
        world.follow(fighter, None)?;
    }
    Ok(())
}

/// Heads for the nearest fighter, by the way that one would walk.
fn joyride(world: &mut World, bot: ObjectId) -> Result {
    let Some(buggy) = world.parent(bot) else { return world.remove::<Joyride>(bot).map(drop) };
    let (pose, speed, dt) = (world.transform(buggy)?, world.with(buggy, Vehicle::speed)?, world.dt());
    let prey = nearest(world, bot, world.objects_with::<Fighter>().filter(|&it| it != bot)).unwrap_or(buggy);
    let goal = world.transform(prey)?.position;
    let path = world.navigator()?.without_links().path(pose.position, goal);
    let corner = path.and_then(|path| path.points.into_iter().find(|it| it.distance(pose.position) > 3.0));
    let way = pose.to_local(corner.unwrap_or(goal));
    let steer = (-1.5 * math::yaw_of(way)).clamp(-1.0, 1.0);

    let ride = world.get_mut::<Joyride>(bot)?;
    ride.seconds += dt;
    ride.stuck = match ride.stuck {
        stuck if stuck > 0.6 => -BACKING,
        stuck if stuck < 0.0 || speed.abs() < 0.7 => stuck + dt,
        _ => 0.0,
    };
    let (gear, is_over) = (if ride.stuck < 0.0 { -1.0 } else { 1.0 }, ride.seconds > RIDE);
    world.get_mut::<Vehicle>(buggy)?.drive(Controls::default().throttle(gear).steer(steer * gear));
    if is_over { leave(world, bot) } else { Ok(()) }
}

/// Sounds the engine, holds it still for the scoreboard, and puts it back once it is left overturned.
fn tend(world: &mut World, buggy: ObjectId) -> Result {
    let (speed, is_driven) = world.with(buggy, |it: &Vehicle| (it.speed().abs(), it.driver.is_some()))?;
    if world.resource::<Match>()?.phase == Phase::Scoreboard {
        world.get_mut::<Vehicle>(buggy)?.drive(Controls::default().brake(1.0));
    }
    if is_driven {
        return world.set_sound(
            "engine",
            buggy,
            Playback::LOOP.pitch(1.0 + math::min(speed / 8.0, 3.0)).range(6.0),
        );
    }
    if world.transform(buggy)?.up().y < 0.5 && world.velocity(buggy)?.linear.length() < 0.1 {
        put_back(world, buggy)?;
    }
    world.stop_sound("engine", buggy)
}

fn run_over(world: &mut World) -> Result {
    world.each_event(|world, event| {
        let (EventKind::Contact, Some(one), Some(other)) = (event.kind, event.object, event.other) else {
            return Ok(());
        };
        let (buggy, victim) = if world.has::<Vehicle>(one) { (one, other) } else { (other, one) };
        let Ok((speed, driver)) = world.with(buggy, |it: &Vehicle| (it.speed(), it.driver)) else {
            return Ok(());
        };
        let (Ok(pose), Some(contact)) = (world.transform(buggy), event.contact()) else { return Ok(()) };
        let velocity = pose.forward() * speed;
        let is_ahead =
            world.transform(victim).is_ok_and(|it| (it.position - pose.position).dot(velocity) > 0.0);
        if speed.abs() < HARMLESS || !is_ahead {
            return Ok(());
        }
        let by = driver.and_then(|it| world.get::<Fighter>(it).ok()).map(|it| it.who);
        let impulse = (velocity + Vec3::Y * 4.0) * 20.0;
        hurt(world, victim, Blow { damage: (speed.abs() * DAMAGE) as i32, by, impulse, point: contact.point })
    })
}
