//! One tick of the holds: the buttons of characters that have hands, and the force on each held body.

use smallvec::SmallVec;

use super::{Hold, Holder, Holds, throwing_speed};
use crate::math::{Quat, Vec3, max, min, sin, yaw_of};
use crate::systems::body::{self, Inertial};
use crate::{Buttons, Character, Object, ObjectId, Result, World};

/// The share of the way to its place that a held body closes in a second. Higher: it jerks. Lower: it trails in a turn.
const FIRMNESS: f32 = 15.0;
/// The most that a hold accelerates a body, in metres and in radians a second squared. More: it rattles against a wall.
const BRISKEST: f32 = 80.0;
/// The hardest that a character pulls sideways, in newtons for each kilogram that it can carry. Less: it loses a heavy
/// load when it turns at a run.
const STRENGTH: f32 = 30.0;
/// The same for one who stands on something lighter than itself: for each of its own kilograms, and of that thing's.
/// More: it pulls that from under its feet.
const FOOTING: (f32, f32) = (2.5, 100.0);
/// The share of its own weight that a character can lift on top of what it holds. At 1, it could lift itself.
const SPARE_LIFT: f32 = 0.5;
/// The most that a body's place leads it round the holder, in radians. More: in a fast turn it cuts through the holder.
const LEAD: f32 = 0.6;
/// How far looking straight up raises the hands, as a share of the holder's height.
const RAISED: f32 = 0.45;
/// How far above level a throw leaves one who looks straight ahead, in radians.
const LOFT: f32 = 0.2;

/// After the characters have moved, and before the bodies do.
pub(crate) fn step(world: &mut World) -> Result {
    use_hands(world)?;
    let mut list = std::mem::take(&mut world.resources.get_mut::<Holds>().list);
    list.retain(|hold| pull(world, hold).is_some());
    world.resources.get_mut::<Holds>().list = list;
    Ok(())
}

/// `use` picks up and puts down, and `fire` throws.
fn use_hands(world: &mut World) -> Result {
    if !world
        .players()
        .any(|player| world.pressed(player, Buttons::USE) || world.pressed(player, Buttons::FIRE))
    {
        return Ok(());
    }
    let characters = world.ecs.query_mut::<(&ObjectId, &Character)>().into_iter();
    let handy = characters.filter(|it| it.1.profile.hands).filter_map(|(&id, it)| Some((id, it.player()?)));
    let mut handy: SmallVec<[_; 64]> = handy.collect();
    handy.sort_unstable();
    for (id, player) in handy {
        let Some(Holder { character, transform, .. }) = Holder::of(world, id) else { continue };
        match world.carried_by(id).and_then(|held| Inertial::of(world, held)) {
            Some(held) if world.pressed(player, Buttons::FIRE) => {
                let pitch = Quat::from_rotation_x(min(character.pitch() + LOFT, std::f32::consts::FRAC_PI_2));
                let way = transform.rotation * pitch * Vec3::NEG_Z;
                world.throw(id, way * throwing_speed(&character, held.body.mass))?;
            }
            Some(_) if world.pressed(player, Buttons::USE) => _ = world.put_down(id)?,
            None if world.pressed(player, Buttons::USE) => {
                world.within_reach(id).map(|body| world.pick_up(id, body)).transpose()?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Draws a held body to its place. `None` if the hold is lost.
fn pull(world: &mut World, hold: &Hold) -> Option<()> {
    let (holder, dt) = (Holder::of(world, hold.holder)?, world.dt());
    let held = Inertial::of(world, hold.body).filter(|it| it.id == hold.body)?;
    let (ground, profile) = (holder.ground(world), holder.character.profile);
    // The holder has walked already, and has yet to ride. This is where it would have started, at that velocity.
    let walked = world.velocity(holder.id).ok()?.linear;
    let (velocity, chest) = (walked + holder.character.riding(), holder.chest() - walked * dt);
    if ground.is_some_and(|it| it.id == held.id)
        || !world.peek(held.id, Object::is_active)?
        || held.center.distance(chest) > hold.distance + holder.reach()
    {
        return None;
    }

    let rate = min(FIRMNESS, 0.5 / dt);
    let (bearing, lead) = bearing(&holder, held.center - chest);
    let height = RAISED * profile.height * sin(holder.character.pitch());
    let error =
        chest + Quat::from_rotation_y(lead) * bearing * hold.distance + Vec3::Y * height - held.center;
    let (mass, coasting) = (held.body.mass, held.coasting(dt));
    let light_floor = ground.filter(|it| it.body.mass < profile.mass);
    let footing = light_floor.map_or(f32::MAX, |it| min(FOOTING.0 * profile.mass, FOOTING.1 * it.body.mass));
    let strongest = min(BRISKEST, STRENGTH * profile.max_carry / mass);
    let sideways = min(strongest, footing / mass);
    let spare = min(strongest, SPARE_LIFT * profile.mass * max(held.gravity.length(), 1.0) / mass);
    // No faster than it can be stopped.
    let closing = error.clamp_length_max((min(sideways, spare + 10.0) * error.length()).sqrt() / rate) * rate;
    let wanted = (velocity + closing - coasting.linear) / dt + held.gravity;
    let upward = min(max(wanted.y, -strongest), spare);
    let force = (wanted.with_y(0.0).clamp_length_max(sideways).with_y(upward) - held.gravity) * mass;

    let rotation = world.transform(held.id).ok()?.rotation;
    let upright = Quat::from_rotation_y(yaw_of(bearing) + lead) * hold.rotation * rotation.conjugate();
    let turn = (upright * upright.w.signum()).to_scaled_axis();
    let spin = turn.clamp_length_max((BRISKEST * turn.length()).sqrt() / rate) * rate;
    let inertia = world.inertia(held.id).ok()?;
    let torque = inertia * ((spin - coasting.spin) / dt).clamp_length_max(BRISKEST);
    body::stir(world, held.id);
    body::bear(world, held.id, force, torque.clamp_length_max(strongest * mass * profile.radius));
    // Without its opposite, the force would drive a raft along. A light floor would tremble under all of that.
    match (light_floor, ground) {
        (Some(floor), _) => body::lean(world, floor.id, -force.with_y(0.0), floor.center),
        (None, Some(floor)) => body::lean(world, floor.id, -force, held.center),
        (None, None) => {}
    }
    Some(())
}

/// The level direction of a body that is at `offset` from its holder, and how far round from there it is to be drawn.
fn bearing(holder: &Holder, offset: Vec3) -> (Vec3, f32) {
    let facing = holder.transform.forward().with_y(0.0).normalize_or(Vec3::NEG_Z);
    let bearing = offset.with_y(0.0).normalize_or(facing);
    (bearing, crate::math::atan2(bearing.cross(facing).y, bearing.dot(facing)).clamp(-LEAD, LEAD))
}
