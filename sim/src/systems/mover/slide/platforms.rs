//! What moving things do to a mover: its floor carries it, and a wall that comes upon it shoves it on.
//!
//! They have moved already. So each is met by the mover as it would stand had it gone along, which is how the two
//! stood when the tick began, and no speed takes a wall or a lift through it.

use smallvec::SmallVec;

use super::{FLOOR, Slide};
use crate::geometry::Separation;
use crate::math::{Quat, Vec3};
use crate::scene::components::Carried;
use crate::systems::kinematic;
use crate::world::broad::{Proxy, Role, Want};
use crate::{ObjectId, Transform, Velocity, World};

/// Metres a second. A floor or a wall that is faster than this may leave a mover behind.
const FASTEST: f32 = 30.0;
/// The most sweeps that are spent on handing one shove on. Fewer: a long row of movers is squashed.
const MOST_SHOVES: u32 = 64;

/// Something that moves near the mover.
#[derive(Clone, Copy)]
struct MovingSolid<'a> {
    proxy: &'a Proxy,
    /// How far the mover would have come, and turned, had it gone along.
    carry: Vec3,
    turn: Quat,
}

/// Takes `me` along with its floor if it `rides`, and ahead of whatever else has come upon it.
pub(super) fn meet(world: &mut World, me: &mut Proxy, rides: bool, up: Vec3) -> Carried {
    let (colliders, dt) = (world.colliders(), world.dt());
    let mut slide = Slide::new(world, &colliders, me);
    let moving_solids = slide.moving_solids(dt);
    if moving_solids.is_empty() {
        return Carried::default();
    }
    let footings = moving_solids.iter().filter(|_| rides).filter_map(|it| Some((it, slide.footing(it, up)?)));
    let floor = footings.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    floor.into_iter().for_each(|(floor, contact)| slide.ride(floor, contact));
    let (ridden, spin) = (slide.offset, floor.map_or(Vec3::ZERO, |it| up * it.0.proxy.velocity.spin.dot(up)));
    for MovingSolid { proxy, carry, .. } in &moving_solids {
        let is_floor = floor.is_some_and(|floor| floor.0.proxy.id == proxy.id);
        if proxy.role == Role::Kinematic && !is_floor && !kinematic::has_jumped(world, proxy.id) {
            slide.give_way(proxy, *carry);
        }
    }
    let offset = slide.offset;
    drop((slide, moving_solids));

    clear_way(world, me, offset - ridden, &mut { MOST_SHOVES });
    me.transform.position += offset;
    if spin != Vec3::ZERO {
        me.transform.rotation = (Quat::from_scaled_axis(spin * dt) * me.transform.rotation).normalize();
    }
    Carried(Velocity { linear: ridden / dt, spin })
}

/// Hands a shove on to the movers that are in its `path`, and they to those in theirs, the farthest moving first.
fn clear_way(world: &mut World, me: &Proxy, path: Vec3, shoves: &mut u32) -> Option<()> {
    let mut done = SmallVec::<[ObjectId; 8]>::new();
    while path != Vec3::ZERO && *shoves > 0 {
        *shoves -= 1;
        let colliders = world.colliders();
        let is_next = |other: &Proxy| other.role == Role::Mover && !done.contains(&other.id);
        let (fraction, plane) = Slide::new(world, &colliders, me).sweep(path, is_next)?;
        let (next, away) = (*colliders.get(plane.other)?, -plane.contact.normal);
        let mut slide = Slide::new(world, &colliders, &next);
        slide.shove(away, (1.0 - fraction) * path.dot(away));
        let offset = slide.offset;
        drop(slide);

        clear_way(world, &next, offset, shoves);
        world.raw::<&mut Transform>(next.id)?.position += offset;
        world.update_proxy(next.id);
        done.push(next.id);
    }
    None
}

impl<'a> Slide<'a> {
    /// In id order.
    fn moving_solids(&self, dt: f32) -> SmallVec<[MovingSolid<'a>; 8]> {
        let (mut found, me) = (SmallVec::<[MovingSolid<'a>; 8]>::new(), self.me);
        self.colliders.overlapping_live(&me.aabb.grown(FASTEST * dt), Want::Solids, |proxy| {
            let Velocity { linear, spin } = proxy.velocity;
            let moves = proxy.velocity != Velocity::default();
            if !(moves && matches!(proxy.role, Role::Kinematic | Role::Mover)) {
                return;
            }
            let turn = if spin == Vec3::ZERO { Quat::IDENTITY } else { Quat::from_scaled_axis(spin * dt) };
            let arm = me.transform.position - (proxy.transform.position - linear * dt);
            let carry = linear * dt + (turn * arm - arm);
            let reach = 3.0 * self.skin + spin.length() * dt * me.aabb.size().length();
            if me.aabb.swept(carry).grown(reach).overlaps(&proxy.aabb) && self.blocked_by(proxy) {
                found.push(MovingSolid { proxy, carry, turn });
            }
        });
        found.sort_unstable_by_key(|other| other.proxy.id);
        found
    }

    /// Where it stood on the other, if it did.
    fn footing(&self, other: &MovingSolid<'_>, up: Vec3) -> Option<Separation> {
        let (geometry, mine) = (self.colliders.geometry, self.me.transform);
        let (position, rotation) = (mine.position + other.carry, other.turn * mine.rotation);
        let along = geometry.place(self.me.collider.shape, &Transform { position, rotation, ..mine });
        let mut nearest = None::<Separation>;
        along.contacts(&other.proxy.solid(geometry), 3.0 * self.skin, |contact| {
            if contact.normal.dot(up) >= FLOOR && nearest.is_none_or(|best| contact.distance < best.distance)
            {
                nearest = Some(contact);
            }
        });
        nearest
    }

    /// It does not tilt with its floor, and so rises as the point that bears it does. Only the level and what is
    /// driven can hold it back: anything else that is aboard is about to move too.
    fn ride(&mut self, floor: &MovingSolid<'_>, contact: Separation) {
        let arm = contact.point - (self.me.transform.position + floor.carry);
        let lift = (arm - floor.turn.conjugate() * arm).dot(contact.normal);
        let is_fixed = |other: &Proxy| matches!(other.role, Role::Static | Role::Kinematic);
        self.travel(floor.carry + contact.normal * lift, |other| {
            is_fixed(other) && other.id != floor.proxy.id
        });
    }

    fn give_way(&mut self, wall: &Proxy, carry: Vec3) {
        let path = self.offset - carry;
        if let Some(impact) = self.solid.moved(carry).sweep(&wall.solid(self.colliders.geometry), path) {
            self.shove(impact.normal, self.skin - (1.0 - impact.fraction) * path.dot(impact.normal));
        }
    }
}
