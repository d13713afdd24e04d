//! Projectiles: small spheres that are swept along their paths, and are gone at their first hit.
//!
//! They are not in the broad phase, so nothing collides with them, and thousands cost it nothing. A tick moves
//! them all and notes each [`Flight`], sweeps the flights on any number of threads, and then ends the ones that
//! hit or ran out of time, in id order.

mod flight;

use serde::{Deserialize, Serialize};

pub(crate) use self::flight::Flight;
use self::flight::{End, Targets};
use crate::check::{self, Checked};
use crate::content::blueprint::{Assembly, Baking};
use crate::math::{Quat, Vec3};
use crate::scene::ProjectileDef;
use crate::{
    Contact, Detail, Error, EventKind, Hit, Layers, Object, ObjectId, Parent, Result, Rules, Transform,
    Velocity, World, body, contact, limits,
};

/// Flights that are worth handing to another thread.
const GRAIN: usize = 512;

/// The component of a projectile. It flies by its [`Velocity`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Projectile {
    /// Metres, whatever the object's scale; 0 makes it a ray.
    pub radius: f32,
    /// Kilograms: with its speed, the impulse of its hit.
    pub mass: f32,
    /// Whether it falls.
    pub gravity: bool,
    /// How many more ticks it flies.
    pub ticks_left: u32,
    /// It passes through this object, and through everything that is attached to it.
    pub shooter: Option<ObjectId>,
    /// The layers that it is on.
    pub layers: Layers,
    /// The layers of the solids that stop it.
    pub collides_with: Layers,
    /// The layers of the ghosts that stop it.
    pub hit_boxes: Layers,
}

impl Projectile {
    fn check(&self) -> Checked {
        check::within("radius", self.radius, 0.0..=limits::COORDINATE)?;
        check::within("mass", self.mass, 0.0..=1e9)
    }
}

pub(crate) struct Baked {
    pub projectile: Projectile,
    pub velocity: Vec3,
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// This tick's, in no fixed order.
    pub flights: Vec<Flight>,
    /// By piece of the job.
    ends: Vec<Vec<End>>,
    /// Each end's id, piece and place.
    order: Vec<(ObjectId, u32, u32)>,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Projectile>("projectile", |projectile, _| projectile.check());
}

pub(crate) fn bake(baking: &Baking<'_>, def: &ProjectileDef) -> Checked<Baked> {
    let ticks = baking.scene.settings.ticks(def.lifetime);
    let projectile = Projectile {
        radius: def.radius,
        mass: def.mass,
        gravity: def.gravity,
        ticks_left: u32::try_from(ticks).unwrap_or(u32::MAX),
        shooter: None,
        layers: baking.def.layers,
        collides_with: baking.def.collides_with,
        hit_boxes: def.hit_boxes,
    };
    check::rate("velocity", def.velocity)
        .and(check::within("lifetime", def.lifetime, 0.0..=1e9))
        .and(projectile.check())
        .map_err(|invalid| invalid.under("projectile"))?;
    Ok(Baked { projectile, velocity: def.velocity })
}

pub(crate) fn build(baked: &Baked, assembly: &mut Assembly<'_>) {
    assembly.builder.add(baked.projectile);
    assembly.velocity = Some(Velocity { linear: baked.velocity, spin: Vec3::ZERO });
    assembly.collider = None; // Its shape is only drawn.
}

pub(crate) fn step(world: &mut World) -> Result {
    let mut scratch = std::mem::take(&mut world.scratch.projectile);
    let Scratch { flights, ends, order } = &mut scratch;
    advance(world, flights);
    order.clear();
    if !flights.is_empty() {
        let targets = Targets::new(world);
        let pieces = world.threads.for_each(flights, ends, GRAIN, |ends, flights| {
            // Room for all, so that the tick on which more end than ever before allocates nothing.
            ends.clear();
            ends.reserve(flights.len());
            flights.iter_mut().for_each(|flight| flight.sweep(&targets, ends));
        });
        order.reserve(flights.len());
        for (piece, ends) in (0..).zip(&*pieces) {
            order.extend((0..).zip(ends).map(|(at, end)| (end.flight.id, piece, at)));
        }
    }
    order.sort_unstable_by_key(|&(id, ..)| id);
    let result =
        order.iter().try_for_each(|&(_, piece, at)| finish(world, &ends[piece as usize][at as usize]));
    world.scratch.projectile = scratch;
    result
}

/// Moves every projectile as if nothing were in its way.
fn advance(world: &mut World, flights: &mut Vec<Flight>) {
    let (dt, fastest) = (world.dt(), Vec3::splat(limits::SPEED));
    let (fall, bounds) = (world.content.settings().gravity * dt, world.content.bounds());
    let all = world.ecs.query_mut::<(&ObjectId, &Object, &mut Projectile, &mut Transform, &mut Velocity)>();
    flights.clear();
    for (&id, object, projectile, transform, velocity) in all.without::<&Parent>() {
        if !object.is_active() {
            // What the world's bounds disabled still runs out of time, or every stray shot would stay for ever.
            if !(bounds.min.cmplt(transform.position) & transform.position.cmplt(bounds.max)).all() {
                projectile.ticks_left = projectile.ticks_left.saturating_sub(1);
                let lost = Object { ghost: true, ignore_collisions: true, ..*object };
                flights.push(Flight::new(id, &lost, projectile, transform.position, Vec3::ZERO));
            }
            continue;
        }
        let before = velocity.linear;
        if projectile.gravity {
            velocity.linear = (before + fall).clamp(-fastest, fastest);
            if let (Some(from), Some(to)) = (before.try_normalize(), velocity.linear.try_normalize()) {
                transform.rotation = (turn_between(from, to) * transform.rotation).normalize();
            }
        }
        // The mean velocity keeps it on the true parabola at any tick rate.
        let delta = (before + velocity.linear) * (0.5 * dt);
        projectile.ticks_left = projectile.ticks_left.saturating_sub(1);
        flights.push(Flight::new(id, object, projectile, transform.position, delta));
        transform.position += delta;
    }
}

/// The shortest turn from one unit vector to another, however small.
fn turn_between(from: Vec3, to: Vec3) -> Quat {
    let halfway = from.cross(to).extend(1.0 + from.dot(to)).try_normalize();
    Quat::from_vec4(halfway.unwrap_or_else(|| from.any_orthonormal_vector().extend(0.0)))
}

fn finish(world: &mut World, end: &End) -> Result {
    let Flight { id, kind, shooter, mass, ignore_collisions: silent, .. } = end.flight;
    if let Some(strike) = &end.strike {
        let impulse = strike.travel * (mass / world.dt());
        if strike.is_body {
            body::push(world, strike.target, impulse, strike.point);
        }
        if !silent && !strike.silent {
            let contact = Contact { point: strike.point, normal: strike.normal, impulse: impulse.length() };
            world.events.push(EventKind::Hit, id, strike.target).with(Detail::Hit(Hit {
                contact,
                kind,
                shooter,
            }));
            contact::stamp(world, strike.target);
        }
    }
    world.despawn(id)
}

impl World {
    /// Spawns a prefab at `origin`, facing along `direction` and moving that way at the prefab's own speed. If it
    /// is a projectile it passes through `shooter` and all that is attached to it, and its `hit` names the shooter.
    ///
    /// ```
    /// use tickwork_sim::{ObjectId, Result, World};
    ///
    /// fn fire(world: &mut World, turret: ObjectId) -> Result<ObjectId> {
    ///     let pose = world.transform(turret)?;
    ///     world.shoot("bullet", pose.position, pose.forward(), turret)
    /// }
    /// ```
    pub fn shoot(
        &mut self,
        prefab: &str,
        origin: Vec3,
        direction: Vec3,
        shooter: impl Into<Option<ObjectId>>,
    ) -> Result<ObjectId> {
        let heading = direction.try_normalize();
        let heading =
            heading.ok_or_else(|| Error::refused(format!("cannot shoot in the direction {direction}")))?;
        let id = self.spawn(prefab, Transform::at(origin).rotation(level_facing(heading)))?;
        if let Some((velocity, projectile)) = self.raw::<(&mut Velocity, Option<&mut Projectile>)>(id) {
            let fastest = Vec3::splat(limits::SPEED);
            velocity.linear = (heading * velocity.linear.length()).clamp(-fastest, fastest);
            match projectile {
                Some(projectile) => projectile.shooter = shooter.into(),
                None => _ = self.update_proxy(id),
            }
        }
        Ok(id)
    }
}

/// [`facing`](crate::math::facing) for a unit vector, by half-angle identities in place of five calls to `libm`.
fn level_facing(heading: Vec3) -> Quat {
    let level = (heading.x * heading.x + heading.z * heading.z).sqrt();
    // Unscaled sine and cosine of half the yaw; the second form keeps its digits when it faces backwards.
    let (yaw_sin, yaw_cos) = match heading {
        _ if level < 1e-6 => (0.0, 1.0),
        Vec3 { x, z, .. } if z <= 0.0 => (-x, level - z),
        Vec3 { x, z, .. } => (level + z, -x),
    };
    let (pitch_sin, pitch_cos) = (heading.y, 1.0 + level);
    Quat::from_xyzw(yaw_cos * pitch_sin, yaw_sin * pitch_cos, -yaw_sin * pitch_sin, yaw_cos * pitch_cos)
        .normalize()
}
