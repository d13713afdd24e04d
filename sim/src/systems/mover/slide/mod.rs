//! Movers that have a shape, and so slide along solids.
//!
//! A mover's free flight says where it wishes to go. It then yields to what moves around it, leaves whatever it
//! overlaps, and moves by as much of the wish as the surfaces leave, always a thin skin away from them. Surfaces
//! that it starts beside limit the wish before any sweep, so a mover at rest does not move by a bit.
//!
//! Movers go one at a time, each among the others as they then stand, so two never end up in one place. Those that
//! fall go last and from the bottom up, so that each finds its floor already moved.

mod platforms;

use hecs::Entity;
use smallvec::SmallVec;

use super::Mover;
use super::drift::Drift;
use crate::geometry::{Impact, Separation, Solid, slack};
use crate::math::{Vec3, max};
use crate::scene::components::Carried;
use crate::world::broad::{Colliders, Proxy, Role, Want};
use crate::world::hierarchy;
use crate::{Character, Collider, Contact, Object, ObjectId, Parent, Transform, Velocity, World};

/// Gap kept between a mover and what it touches, in metres. Smaller: it catches on seams. Larger: the gap shows.
const SKIN: f32 = 0.0005;
/// The nearest surfaces that are heeded at the start of a move. Any others are found by sweeping.
const MOST_PLANES: usize = 12;
/// Sweeps in one move. Fewer: a fast mover stops short in a curved corner.
const MOST_SWEEPS: usize = 4;
/// Pushes out of overlaps in one tick. Fewer: it takes more ticks to leave a corner.
const MOST_PUSHES: usize = 4;
/// The cosine of the steepest slope that is ground: 45°, and a little for rounding.
const FLOOR: f32 = 0.707;
/// The squared cosine of the widest angle by which the level may turn a shove aside. Smaller: a mover that is
/// pinched shoots out.
const WEDGED: f32 = 0.1;
/// Metres a second. A mover that is slowing along a surface stops under this, as it does in the open.
const STILL: f32 = 1e-3;

#[derive(Default)]
struct Scratch {
    order: Vec<(f32, ObjectId, Entity)>,
}

/// Moves every active mover that has a shape and no parent.
pub(crate) fn step(world: &mut World) {
    let mut order = std::mem::take(&mut world.scratch.systems.of::<Scratch>().order);
    let (colliders, up) = (world.colliders(), (-world.content.settings().gravity).normalize_or(Vec3::Y));
    let mut movers =
        world.ecs.query::<(&ObjectId, Entity, &Mover)>().with::<&Collider>().without::<&Parent>();
    order.clear();
    order.extend(movers.iter().filter_map(|(&id, entity, mover)| {
        let aabb = colliders.get(id)?.aabb;
        let bottom = aabb.center().dot(up) - 0.5 * aabb.size().dot(up.abs());
        Some((if mover.gravity { bottom + 0.0 } else { f32::MIN }, id, entity))
    }));
    drop(movers);
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let drift = Drift::new(&world.content);
    for &(_, id, entity) in &order {
        advance(world, &drift, id, entity, up);
    }
    world.scratch.systems.of::<Scratch>().order = order;
}

fn advance(world: &mut World, drift: &Drift, id: ObjectId, entity: Entity, up: Vec3) -> Option<()> {
    let (&mover, &start, &before) =
        world.ecs.query_one_mut::<(&Mover, &Transform, &Velocity)>(entity).ok()?;
    let (mut flown, mut velocity) = (Transform { position: Vec3::ZERO, ..start }, before);
    drift.advance(&mut flown, &mut velocity, &mover);
    let mut me = Proxy { transform: start.rotation(flown.rotation), ..*world.colliders().get(id)? };
    let carried =
        if me.ghost { Carried::default() } else { platforms::meet(world, &mut me, mover.gravity, up) };

    let colliders = world.colliders();
    let mut slide = Slide::new(world, &colliders, &me);
    if me.ghost {
        slide.offset = flown.position;
    } else {
        // What lies on a rising rider has not risen yet, and will make way by itself.
        let is_load = |plane: &Plane| {
            plane.role != Role::Static
                && plane.role != Role::Kinematic
                && plane.contact.normal.dot(up) <= -FLOOR
        };
        slide.push_out(|plane| carried.0.linear.dot(up) <= 0.0 || !is_load(plane));
        slide.travel(flown.position, |_| true);
        velocity.linear = slide.restrain(velocity.linear, up);
        let speed = velocity.linear.length();
        if !slide.planes.is_empty() && speed < STILL && speed < before.linear.length() {
            velocity.linear = Vec3::ZERO;
        }
    }
    let end = Transform { position: me.transform.position + slide.offset, ..me.transform };
    let touches: Planes = slide.touching().copied().collect();
    drop(slide);

    for &Plane { other, contact: Separation { point, normal, parts, .. }, .. } in &touches {
        world.touches.report(id, other, Contact::new(point, normal, 0.0).of_parts(parts));
    }
    let parts = world.ecs.query_one_mut::<(&mut Transform, &mut Velocity, &mut Object)>(entity).ok()?;
    parts.2.grounded = touches.iter().any(|plane| plane.contact.normal.dot(up) >= FLOOR);
    (*parts.0, *parts.1) = (end, velocity);
    match world.ecs.query_one_mut::<&mut Carried>(entity) {
        Ok(last) => *last = carried,
        // A game gave it its gravity or its shape.
        Err(_) if carried.0 != Velocity::default() => world.ecs.insert_one(entity, carried).ok()?,
        Err(_) => {}
    }
    world.update_proxy(id);
    Some(())
}

/// A surface that a mover touches.
#[derive(Clone, Copy)]
struct Plane {
    other: ObjectId,
    role: Role,
    /// As it was when the mover was at [`Slide::offset`] zero.
    contact: Separation,
    /// Of the surface, at that point.
    velocity: Vec3,
}

type Planes = SmallVec<[Plane; MOST_PLANES + 2 * MOST_SWEEPS]>;

/// One mover's shape on its way.
struct Slide<'a> {
    colliders: &'a Colliders<'a>,
    world: &'a World,
    me: &'a Proxy,
    solid: Solid<'a>,
    skin: f32,
    /// How far it has come.
    offset: Vec3,
    planes: Planes,
}

impl<'a> Slide<'a> {
    fn new(world: &'a World, colliders: &'a Colliders<'a>, me: &'a Proxy) -> Self {
        let skin = max(SKIN, 4.0 * slack(me.transform.position));
        Self {
            colliders,
            world,
            me,
            solid: me.solid(colliders.geometry),
            skin,
            offset: Vec3::ZERO,
            planes: Planes::new(),
        }
    }

    fn blocked_by(&self, other: &Proxy) -> bool {
        let is_mine = |id| hierarchy::lineage(self.world, id).any(|id| id == self.me.id);
        let goes_along = || match other.role {
            Role::Kinematic => is_mine(other.id),
            Role::Character => self.world.peek(other.id, |it: &Character| it.rides(is_mine)) == Some(true),
            _ => false,
        };
        other.id != self.me.id && self.colliders.may_meet(self.me, other) && !goes_along()
    }

    fn plane(&self, other: &Proxy, contact: Separation) -> Plane {
        let contact = Separation { distance: contact.distance - contact.normal.dot(self.offset), ..contact };
        Plane { other: other.id, role: other.role, contact, velocity: other.velocity_at(contact.point) }
    }

    fn gap(&self, plane: &Plane) -> f32 {
        plane.contact.distance + plane.contact.normal.dot(self.offset)
    }

    /// Finds the surfaces within `margin`, nearest first.
    fn feel(&mut self, margin: f32) {
        let (solid, mut found) = (self.solid.moved(self.offset), Planes::new());
        self.colliders.overlapping(&solid.aabb().grown(margin), Want::Solids, |other| {
            if self.blocked_by(other) {
                solid.contacts(&other.solid(self.colliders.geometry), margin, |contact| {
                    let plane = self.plane(other, contact);
                    let rank = |plane: &Plane| (plane.contact.distance, plane.other);
                    found.insert(found.partition_point(|earlier| rank(earlier) <= rank(&plane)), plane);
                    found.truncate(MOST_PLANES);
                });
            }
        });
        // An edge that lies in a nearer surface is a seam of it, and its slanted normal would trip the mover.
        self.planes.clear();
        for mut plane in found {
            let hides = |nearer: &&Plane| {
                let Separation { point, normal, .. } = nearer.contact;
                self.gap(nearer) > 0.0 && (plane.contact.point - point).dot(normal) < 0.25 * self.skin
            };
            if let Some(nearer) = self.planes.iter().find(hides) {
                if self.planes.iter().any(|known| known.other == plane.other) {
                    continue;
                }
                let normal = nearer.contact.normal;
                plane.contact.distance = self.gap(&plane) - normal.dot(self.offset);
                plane.contact.normal = normal;
            }
            self.planes.push(plane);
        }
    }

    /// Leaves what it overlaps, deepest first. Bodies get out of its way by themselves.
    fn push_out(&mut self, heeds: impl Fn(&Plane) -> bool) {
        self.feel(2.0 * self.skin);
        for _ in 0..MOST_PUSHES {
            let deepest = self.planes.iter().find(|plane| plane.role != Role::Body && heeds(plane));
            let Some(&plane) = deepest.filter(|plane| self.gap(plane) < 0.5 * self.skin) else { return };
            let depth = self.skin - self.gap(&plane);
            match plane.role {
                Role::Static => self.offset += plane.contact.normal * depth,
                _ => self.shove(plane.contact.normal, depth),
            }
            self.feel(2.0 * self.skin);
        }
    }

    /// Gets `distance` farther along `normal`, by sliding along the level if that is in the way, and never through it.
    fn shove(&mut self, normal: Vec3, mut distance: f32) {
        let mut walls = [Vec3::ZERO; MOST_SWEEPS];
        for met in 0..MOST_SWEEPS {
            let way = along(normal, walls[..met].iter().copied());
            if way.dot(normal) < WEDGED {
                return;
            }
            let delta = way * (distance / way.dot(normal));
            let Some((fraction, plane)) = self.sweep(delta, |other| other.role == Role::Static) else {
                self.offset += delta;
                return;
            };
            self.offset += delta * fraction;
            (distance, walls[met]) = (distance * (1.0 - fraction), plane.contact.normal);
        }
    }

    /// The share of `delta` that it can move and keep its skin, and the surface that stops it there.
    fn sweep(&self, delta: Vec3, heeds: impl Fn(&Proxy) -> bool) -> Option<(f32, Plane)> {
        let solid = self.solid.moved(self.offset);
        let (aabb, mut first) = (solid.aabb(), None::<(Impact, &Proxy)>);
        self.colliders.sweep(aabb.center(), delta, aabb.size() * 0.5, Want::Solids, |other| {
            if heeds(other)
                && self.blocked_by(other)
                && let Some(impact) = solid.sweep(&other.solid(self.colliders.geometry), delta)
                && first.is_none_or(|first| (impact.fraction, other.id) < (first.0.fraction, first.1.id))
            {
                first = Some((impact, other));
            }
            first.map_or(1.0, |first| first.0.fraction)
        });
        let (Impact { fraction, point, normal, parts, .. }, other) = first?;
        let closing = max(-delta.dot(normal), f32::MIN_POSITIVE);
        let plane = self.plane(other, Separation { point, normal, distance: fraction * closing, parts });
        Some((max(fraction - self.skin / closing, 0.0), plane))
    }

    /// Moves by as much of `delta` as the surfaces leave.
    fn travel(&mut self, mut wish: Vec3, heeds: impl Fn(&Proxy) -> bool) {
        for _ in 0..MOST_SWEEPS {
            let delta = along(wish, self.touching().map(|plane| plane.contact.normal));
            if delta == Vec3::ZERO {
                return;
            }
            let Some((fraction, plane)) = self.sweep(delta, &heeds) else {
                self.offset += delta;
                return;
            };
            self.offset += delta * fraction;
            self.planes.push(plane);
            wish *= 1.0 - fraction;
        }
    }

    fn touching(&self) -> impl Iterator<Item = &Plane> + Clone {
        self.planes.iter().filter(|plane| self.gap(plane) <= 2.0 * self.skin)
    }

    /// What the surfaces that it touches leave of a velocity. One that is drawing away only slows it to its own
    /// pace, unless it is the floor, which it rides.
    fn restrain(&self, mut velocity: Vec3, up: Vec3) -> Vec3 {
        let retreat = |plane: &Plane| {
            let normal = plane.contact.normal;
            if normal.dot(up) >= FLOOR { 0.0 } else { max(-plane.velocity.dot(normal), 0.0) }
        };
        for plane in self.touching().filter(|plane| retreat(plane) > 0.0) {
            let normal = plane.contact.normal;
            velocity += normal * max(-velocity.dot(normal) - retreat(plane), 0.0);
        }
        along(
            velocity,
            self.touching().filter(|plane| retreat(plane) == 0.0).map(|plane| plane.contact.normal),
        )
    }
}

/// The vector nearest to `wish` that goes into none of the surfaces: itself, or along one, or along the crease
/// between two, or nothing.
fn along(wish: Vec3, normals: impl Iterator<Item = Vec3> + Clone) -> Vec3 {
    // Rounding leaves a vector that was laid along a surface heading into it by about this much.
    let doubt = wish.length() * 4.0 * f32::EPSILON;
    let free = |vector: &Vec3| normals.clone().all(|normal| vector.dot(normal) >= -doubt);
    if free(&wish) {
        return wish;
    }
    let faces = normals.clone().map(|normal| wish - normal * wish.dot(normal));
    let pairs =
        normals.clone().enumerate().flat_map(|(at, a)| normals.clone().take(at).map(move |b| a.cross(b)));
    let creases =
        pairs.filter(|crease| crease.length_squared() > 1e-8).map(|crease| wish.project_onto(crease));
    let longest =
        |best: Vec3, next: Vec3| if next.length_squared() > best.length_squared() { next } else { best };
    let best = faces.chain(creases).filter(free).fold(Vec3::ZERO, longest);
    if best.length() > doubt { best } else { Vec3::ZERO }
}
