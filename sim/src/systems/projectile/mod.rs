//! Projectiles: small spheres that are swept along their paths, and are gone at their first hit.
//!
//! They are not in the broad phase, so nothing collides with them, and thousands cost it nothing. A tick moves and
//! sweeps each one in a single pass over their storage, on any number of threads. Those that hit or ran out of time
//! then leave storage in the same order, which the cache likes, and only their events and ids go in id order.

mod corridor;
mod flight;

use hecs::Entity;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::corridor::Corridor;
pub(crate) use self::flight::Flight;
use self::flight::{SweepHit, Targets};
use crate::math::{Quat, Vec3};
use crate::scene::ProjectileDef;
use crate::scene::check::{self, Checked};
use crate::scene::content::blueprint::{Assembly, Baking, Common, Part};
use crate::systems::{body, contact};
use crate::world::broad::Role;
use crate::world::hierarchy;
use crate::{
    Aabb, Contact, Detail, Error, EventKind, Hit, Kind, Layers, Object, ObjectId, Parent, Result, Rules,
    Transform, Velocity, World, limits,
};

/// Flights that are worth handing to another thread.
const GRAIN: usize = 512;
/// Corridors lie by id, far apart, so this many are fetched before any is used, and their waits for memory overlap.
const FETCHED: usize = 32;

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
    pub ticks_left: u64,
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
    projectile: Projectile,
    velocity: Vec3,
}

#[derive(Default)]
struct Scratch {
    pieces: Vec<WorkerOutput>,
    /// Each end's id, piece and place.
    order: Vec<(ObjectId, u32, u32)>,
    /// By the index in a projectile's id: its last two, the later first.
    corridors: Vec<[Corridor; 2]>,
}

/// This tick's flights, in no fixed order. They are kept only for ghosts, and while there is a ghost to cross.
pub(crate) fn flights(world: &World) -> impl Iterator<Item = &Flight> {
    world.scratch.systems.get::<Scratch>().into_iter().flat_map(|it| &it.pieces).flat_map(|it| &it.flights)
}

/// What one piece of the job found.
#[derive(Default)]
struct WorkerOutput {
    flights: Vec<Flight>,
    corridors: Vec<(usize, Corridor)>,
    ends: Vec<End>,
}

/// A projectile that is gone.
struct End {
    id: ObjectId,
    /// `None` if things may be attached to it, so that it needs a full despawn.
    lone: Option<Entity>,
    kind: Kind,
    shooter: Option<ObjectId>,
    mass: f32,
    silent: bool,
    hit: Option<SweepHit>,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_component::<Projectile>("projectile", |projectile, _| projectile.check()).shapeless();
    // It has no collider to give a role to.
    rules.hooks.motion::<Projectile>(Role::Static);
}

pub(crate) fn bake(baking: &Baking<'_>, def: &ProjectileDef) -> Checked<Baked> {
    let ticks = baking.scene.settings.ticks(def.lifetime);
    let projectile = Projectile {
        radius: def.radius,
        mass: def.mass,
        gravity: def.gravity,
        ticks_left: ticks,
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

impl Part for Baked {
    fn build(&self, assembly: &mut Assembly<'_>) {
        assembly.builder.add(self.projectile);
        assembly.velocity = Some(Velocity { linear: self.velocity, spin: Vec3::ZERO });
        assembly.collider = None; // Its shape is only drawn.
    }

    fn spawn_alone(&self, ecs: &mut hecs::World, common: Common, turn: Quat) -> Option<Entity> {
        let (id, origin, object, transform, look) = common;
        let velocity = Velocity { linear: turn * self.velocity, ..Velocity::default() };
        Some(ecs.spawn((id, origin, object, transform, look, self.projectile, velocity)))
    }
}

type Parts<'a> = (&'a ObjectId, &'a Object, &'a mut Projectile, &'a mut Transform, &'a mut Velocity);

pub(crate) fn step(world: &mut World) -> Result {
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    let Scratch { pieces, order, corridors } = &mut scratch;
    let count = fly_all(world, pieces, corridors);
    for (at, corridor) in pieces.iter_mut().flat_map(|piece| piece.corridors.drain(..)) {
        if corridors.len() <= at {
            corridors.resize((2 * at).max(1024), Default::default());
        }
        corridors[at] = [corridor, corridors[at][0]];
    }
    // Attached objects have already followed their parents on this tick, but projectiles had not moved by then.
    if count > 0 && world.ecs.query::<&Parent>().iter().any(|parent| world.has::<Projectile>(parent.id)) {
        hierarchy::follow_again(world);
    }
    order.clear();
    order.reserve(count);
    for (piece, WorkerOutput { ends, .. }) in (0..).zip(&*pieces) {
        order.extend((0..).zip(ends).map(|(at, end)| (end.id, piece, at)));
        for entity in ends.iter().rev().filter_map(|end| end.lone) {
            world.ecs.despawn(entity).expect("it was just swept");
        }
    }
    order.sort_unstable_by_key(|&(id, ..)| id);
    debug_assert!(order.is_sorted_by(|a, b| a.0 < b.0), "a projectile ends once");
    let result =
        order.iter().try_for_each(|&(_, piece, at)| finish(world, &pieces[piece as usize].ends[at as usize]));
    *world.scratch.systems.of() = scratch;
    result
}

/// Moves and sweeps every projectile that is not held, and counts them.
fn fly_all(world: &World, pieces: &mut Vec<WorkerOutput>, corridors: &[[Corridor; 2]]) -> usize {
    for piece in pieces.iter_mut() {
        piece.flights.clear();
        piece.ends.clear();
    }
    let count = world.ecs.query::<&Projectile>().without::<&Parent>().iter().len();
    if count == 0 {
        return 0;
    }
    let context = StepContext::new(world, corridors);
    let share = count.div_ceil(world.threads.pieces(count, GRAIN));
    let mut all = world.ecs.query::<Parts<'_>>().without::<&Parent>();
    let mut batches: SmallVec<[_; 32]> = all.iter_batched(share as u32).collect();
    world.threads.for_each(
        &mut batches,
        pieces,
        if share == count { usize::MAX } else { 1 },
        |piece, batches| {
            // Room for all, so that the tick on which more end than ever before allocates nothing.
            piece.ends.reserve(share);
            piece.corridors.reserve(share);
            let mut next = SmallVec::<[_; FETCHED]>::new();
            for batch in batches {
                loop {
                    next.extend(batch.take(FETCHED).map(|parts| (context.last_corridor(*parts.0), parts)));
                    if next.is_empty() {
                        break;
                    }
                    next.drain(..).for_each(|(last, parts)| context.fly(parts, &last, piece));
                }
            }
        },
    );
    count
}

/// What is the same for every projectile of a tick.
struct StepContext<'a> {
    targets: Targets<'a>,
    content: &'a crate::Content,
    corridors: &'a [[Corridor; 2]],
    directory: &'a crate::world::state::ids::Directory,
    dt: f32,
    /// The velocity that a tick of gravity adds.
    fall: Vec3,
    bounds: Aabb,
    has_ghosts: bool,
}

impl<'a> StepContext<'a> {
    fn new(world: &'a World, corridors: &'a [[Corridor; 2]]) -> Self {
        Self {
            targets: Targets::new(world),
            content: &world.content,
            corridors,
            directory: &world.directory,
            dt: world.dt(),
            fall: world.content.settings().gravity * world.dt(),
            bounds: world.content.bounds(),
            has_ghosts: world.any_ghost(),
        }
    }

    #[inline]
    fn last_corridor(&self, id: ObjectId) -> Corridor {
        self.corridors.get(id.index()).map_or_else(Corridor::default, |both| both[0])
    }

    #[inline]
    fn fly(&self, parts: <Parts<'_> as hecs::Query>::Item<'_>, last: &Corridor, piece: &mut WorkerOutput) {
        let (&id, object, projectile, transform, velocity) = parts;
        let mut hit = None;
        if object.is_active() {
            let before = velocity.linear;
            if projectile.gravity {
                self.drop_by_a_tick(transform, velocity);
            }
            // The mean velocity keeps it on the true parabola at any tick rate.
            let delta = (before + velocity.linear) * (0.5 * self.dt);
            let mut flight = Flight::new(id, object, projectile, transform.position, delta);
            transform.position += delta;
            if !object.ghost {
                let is_clear = !projectile.gravity && self.is_clear(&flight, last, piece);
                hit = flight.sweep(&self.targets, is_clear);
            }
            if self.has_ghosts || object.ghost {
                piece.flights.push(flight);
            }
        } else if (self.bounds.min.cmplt(transform.position) & transform.position.cmplt(self.bounds.max))
            .all()
        {
            // Only what the bounds disabled goes on ageing: otherwise every stray shot would stay for ever.
            return;
        }
        projectile.ticks_left = projectile.ticks_left.saturating_sub(1);
        if hit.is_some() || projectile.ticks_left == 0 {
            let (lone, &mut Projectile { shooter, mass, .. }) = (
                self.directory.entity(id).filter(|_| self.directory.children(id).next().is_none()),
                projectile,
            );
            piece.ends.push(End {
                id,
                lone,
                kind: object.kind,
                shooter,
                mass,
                silent: object.ignore_collisions,
                hit,
            });
        }
    }

    /// Whether a straight flight is known to meet no static solid.
    #[inline]
    fn is_clear(
        &self,
        &Flight { id, origin, delta, radius, .. }: &Flight,
        last: &Corridor,
        piece: &mut WorkerOutput,
    ) -> bool {
        // A rollback takes it back into the one before.
        let earlier = || self.corridors.get(id.index())?[1].clears(origin, delta, radius);
        last.clears(origin, delta, radius).or_else(earlier).unwrap_or_else(|| {
            let corridor =
                Corridor::ahead(origin, delta, radius, &self.content.statics.solids, &self.content.geometry);
            piece.corridors.push((id.index(), corridor));
            corridor.clears(origin, delta, radius) == Some(true)
        })
    }

    fn drop_by_a_tick(&self, transform: &mut Transform, velocity: &mut Velocity) {
        let (before, fastest) = (velocity.linear, Vec3::splat(limits::SPEED));
        velocity.linear = (before + self.fall).clamp(-fastest, fastest);
        if let (Some(from), Some(to)) = (before.try_normalize(), velocity.linear.try_normalize()) {
            transform.rotation = (turn_between(from, to) * transform.rotation).normalize();
        }
    }
}

/// The shortest turn from one unit vector to another, however small.
fn turn_between(from: Vec3, to: Vec3) -> Quat {
    let halfway = from.cross(to).extend(1.0 + from.dot(to)).try_normalize();
    Quat::from_vec4(halfway.unwrap_or_else(|| from.any_orthonormal_vector().extend(0.0)))
}

fn finish(world: &mut World, end: &End) -> Result {
    let &End { id, kind, shooter, mass, silent, .. } = end;
    if let Some(hit) = &end.hit {
        let impulse = hit.travel * (mass / world.dt());
        if hit.may_push {
            body::push(world, hit.target, impulse, hit.point);
        }
        if !silent && !hit.silent {
            let contact = Contact::new(hit.point, hit.normal, impulse.length()).of_parts([None, hit.part]);
            world.events.push(EventKind::Hit, id, hit.target).with(Detail::Hit(Hit {
                contact,
                kind,
                shooter,
            }));
            contact::stamp(world, hit.target);
        }
    }
    if end.lone.is_none() {
        return world.despawn(id);
    }
    world.retire(id, kind);
    Ok(())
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
