//! The machine gun and the grenade launcher.

use tickwork::prelude::*;

use crate::Tuning;
use crate::fighters::{Blow, Fighter, hurt};
use crate::rounds::{Contestant, Match, Phase};

/// 1 for the machine gun, 2 for the launcher.
const WEAPON: Channel = Channel::new(0);
pub(crate) const MOST_BULLETS: u16 = 200;
pub(crate) const MOST_GRENADES: u16 = 10;
/// How far a bullet may stray, in metres for each metre flown.
const SPREAD: f32 = 0.012;
/// How far before the eye a grenade appears. Nearer: it is born inside its thrower.
const MUZZLE: f32 = 0.6;
/// Metres a second at which a blast throws a fighter at its centre.
const KNOCKBACK: f32 = 9.0;
/// Newton-seconds with which a bullet knocks over one whom it kills.
const BULLET_BLOW: f32 = 45.0;
/// Metres a second at which a fighter throws what it carries.
const HURL: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Weapon {
    #[default]
    MachineGun,
    Launcher,
}

/// What a fighter carries, and what it wants to do with it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Armoury {
    pub bullets: u16,
    pub grenades: u16,
    pub chosen: Weapon,
    pub firing: bool,
    /// Ticks until it can fire again.
    cooldown: u64,
}

impl Default for Armoury {
    fn default() -> Self {
        Self { bullets: 80, grenades: 0, chosen: Weapon::MachineGun, firing: false, cooldown: 0 }
    }
}

impl Armoury {
    /// The launcher is in hand only while there is something to launch.
    pub fn in_hand(&self) -> Weapon {
        if self.grenades == 0 { Weapon::MachineGun } else { self.chosen }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Grenade {
    /// Seconds.
    fuse: f32,
    thrower: Option<Contestant>,
}

/// Sent when a grenade goes off.
#[derive(Clone, Serialize, Deserialize)]
struct Blast(Vec3);

pub(crate) fn register(rules: &mut Rules) {
    rules.component::<Armoury>("armoury");
    rules.component::<Grenade>("grenade");
    rules.event::<Blast>("blast");
    rules.channel("weapon", WEAPON, 1..=2);
    rules.before_physics(obey_players);
    rules.after_physics(take_hits);
    rules.after_physics(burn_fuses);
    // After the move, so that a shot leaves from where the eye is now, along this tick's aim.
    rules.after_physics(fire);
    rules.invariant("nobody carries more than there is room for", |world| {
        let armouries = world.objects_with::<Armoury>().filter_map(|id| world.get::<Armoury>(id).ok());
        let mut overloaded = armouries.filter(|it| it.bullets > MOST_BULLETS || it.grenades > MOST_GRENADES);
        overloaded.next().map_or(Ok(()), |it| Err(format!("{it:?}")))
    });
}

fn obey_players(world: &mut World) -> Result {
    let frozen = world.resource::<Match>()?.phase == Phase::Scoreboard;
    for id in world.objects_with::<Fighter>() {
        if let Contestant::Player(player) = world.get::<Fighter>(id)?.who {
            let (input, armoury) = (world.input(player), world.get_mut::<Armoury>(id)?);
            armoury.chosen = if input.channel(WEAPON) == 2 { Weapon::Launcher } else { Weapon::MachineGun };
            armoury.firing = input.buttons.contains(Buttons::FIRE);
        }
        if frozen {
            world.get_mut::<Character>(id)?.drive(Intent::default());
            world.get_mut::<Armoury>(id)?.firing = false;
        }
    }
    Ok(())
}

fn fire(world: &mut World) -> Result {
    let tuning = world.tuning::<Tuning>()?;
    for id in world.objects_with::<Armoury>() {
        let mut armoury = world.get::<Armoury>(id)?;
        armoury.cooldown = armoury.cooldown.saturating_sub(1);
        // A driver has both hands on the wheel.
        if armoury.firing && armoury.cooldown == 0 && world.parent(id).is_none() {
            let eye = world.eye(id)?;
            match armoury.in_hand() {
                _ if world.carried_by(id).is_some() => {
                    armoury.cooldown = world.ticks(tuning.grenade_seconds);
                    world.throw(id, eye.forward() * HURL)?;
                }
                Weapon::Launcher => {
                    (armoury.grenades, armoury.cooldown) =
                        (armoury.grenades - 1, world.ticks(tuning.grenade_seconds));
                    launch(world, id, eye)?;
                }
                Weapon::MachineGun if armoury.bullets > 0 => {
                    (armoury.bullets, armoury.cooldown) =
                        (armoury.bullets - 1, world.ticks(tuning.shot_seconds));
                    let aim = eye.forward() + world.rng().direction() * SPREAD;
                    world.shoot("bullet", eye.position, aim, id)?;
                    world.play_sound("shot", id)?;
                }
                Weapon::MachineGun => {}
            }
        }
        world.insert(id, armoury)?;
    }
    Ok(())
}

fn launch(world: &mut World, thrower: ObjectId, eye: Transform) -> Result {
    let path = Cast::sphere(eye.position, 0.15, eye.forward(), MUZZLE);
    let room = world.cast(path, &Filter::default().excluding(thrower)).map_or(MUZZLE, |hit| hit.distance);
    let grenade =
        world.spawn("grenade", Transform::at(eye.position + eye.forward() * room).rotation(eye.rotation))?;
    world.get_mut::<Grenade>(grenade)?.thrower = Some(world.get::<Fighter>(thrower)?.who);
    Ok(())
}

fn take_hits(world: &mut World) -> Result {
    let damage = world.tuning::<Tuning>()?.bullet_damage;
    world.each_event(|world, event| {
        let (Detail::Hit(hit), Some(target)) = (&event.detail, event.other) else { return Ok(()) };
        let shooter = hit.shooter.and_then(|shooter| world.get::<Fighter>(shooter).ok());
        let (impulse, point) = (hit.contact.normal * -BULLET_BLOW, hit.contact.point);
        let place = Transform::at(point).rotation(Quat::from_rotation_arc(Vec3::Y, hit.contact.normal));
        show(world, "impact", place)?;
        hurt(world, target, Blow { damage, by: shooter.map(|shooter| shooter.who), impulse, point })
    })
}

fn burn_fuses(world: &mut World) -> Result {
    let dt = world.dt();
    world.each::<&mut Grenade>(|_, grenade| grenade.fuse -= dt)?;
    for id in world.objects_with::<Grenade>() {
        let (grenade, center) = (world.get::<Grenade>(id)?, world.transform(id)?.position);
        if grenade.fuse <= 0.0 {
            world.despawn(id)?;
            explode(world, center, grenade.thrower)?;
        }
    }
    Ok(())
}

fn explode(world: &mut World, center: Vec3, thrower: Option<Contestant>) -> Result {
    let tuning = world.tuning::<Tuning>()?;
    let walls = Filter::default().layers(Layers::DEFAULT);
    for id in world.overlap(
        Shape::Sphere { radius: tuning.blast_radius },
        center,
        &Filter::default().layers(!Layers::DEFAULT),
    ) {
        let middle = world.bounds(id)?.aabb.center();
        let strength = 1.0 - center.distance(middle) / tuning.blast_radius;
        if strength <= 0.0 || !world.line_of_sight(center, middle, &walls) {
            continue;
        }
        let push = ((middle - center).normalize_or_zero() + Vec3::Y * 0.6).normalize_or_zero() * strength;
        if world.has::<Body>(id) {
            // By its size, so that another grenade is not thrown as hard as a crate.
            let area = math::min(world.bounds(id)?.sphere.radius * 1.4, 1.0);
            world.apply_impulse_at(
                id,
                push * tuning.blast_impulse * area * area * area,
                middle.lerp(center, 0.05),
            )?;
        } else if let Ok(character) = world.get_mut::<Character>(id) {
            character.launch(push * KNOCKBACK);
            let damage = (tuning.blast_damage as f32 * strength) as i32;
            hurt(
                world,
                id,
                Blow { damage, by: thrower, impulse: push * tuning.blast_impulse, point: middle },
            )?;
        }
    }
    world.spawn("flash", center)?;
    show(world, "explosion", Transform::at(center))?;
    world.play_sound_at("blast", center)?;
    world.emit(None, None, Blast(center))
}

/// Plays an effect, if the map has it.
fn show(world: &mut World, effect: &str, at: Transform) -> Result {
    if world.content().scene().prefabs.contains_key(effect) { world.play_effect(effect, at) } else { Ok(()) }
}
