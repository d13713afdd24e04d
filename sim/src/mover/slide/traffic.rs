//! What moving things do to a mover: its floor carries it, and a wall that comes upon it shoves it on.
//!
//! They have moved already. So each is met by the mover as it would stand had it gone along, which is how the two
//! stood when the tick began, and no speed takes a wall or a lift through it.

use smallvec::SmallVec;

use super::{FLOOR, Slide};
use crate::broad::{Proxy, Role, Want};
use crate::geometry::Separation;
use crate::math::{Quat, Vec3};
use crate::mover::Carried;
use crate::{Transform, Velocity};

/// Metres a second. A floor or a wall that is faster than this may leave a mover behind.
const FASTEST: f32 = 30.0;

/// Something that moves near the mover.
#[derive(Clone, Copy)]
struct Passer<'a> {
    proxy: &'a Proxy,
    /// How far the mover would have come, and turned, had it gone along.
    carry: Vec3,
    turn: Quat,
}

impl<'a> Slide<'a> {
    /// Goes along with its floor if it `rides`, and ahead of whatever else has come upon it.
    pub(super) fn yield_to_traffic(&mut self, rides: bool, up: Vec3, dt: f32) -> Carried {
        let passers = self.passers(dt);
        let footings = passers.iter().filter(|_| rides).filter_map(|it| Some((it, self.footing(it, up)?)));
        let floor = footings.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        let carried = floor.map(|(floor, contact)| self.ride(floor, contact, up, dt)).unwrap_or_default();
        let is_floor = |passer: &Passer<'_>| floor.is_some_and(|floor| floor.0.proxy.id == passer.proxy.id);
        for wall in passers.iter().filter(|it| it.proxy.role == Role::Kinematic && !is_floor(it)) {
            self.give_way(wall);
        }
        carried
    }

    /// In id order.
    fn passers(&self, dt: f32) -> SmallVec<[Passer<'a>; 8]> {
        let (mut found, me) = (SmallVec::<[Passer<'a>; 8]>::new(), self.me);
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
                found.push(Passer { proxy, carry, turn });
            }
        });
        found.sort_unstable_by_key(|passer| passer.proxy.id);
        found
    }

    /// Where it stood on the passer, if it did.
    fn footing(&self, passer: &Passer<'_>, up: Vec3) -> Option<Separation> {
        let (geometry, mine) = (self.colliders.geometry, self.me.transform);
        let (position, rotation) = (mine.position + passer.carry, passer.turn * mine.rotation);
        let along = geometry.place(self.me.collider.shape, &Transform { position, rotation, ..mine });
        let mut nearest = None::<Separation>;
        along.contacts(&passer.proxy.solid(geometry), 3.0 * self.skin, |contact| {
            if contact.normal.dot(up) >= FLOOR && nearest.is_none_or(|best| contact.distance < best.distance)
            {
                nearest = Some(contact);
            }
        });
        nearest
    }

    /// It turns with the floor about `up`, but does not tilt with it: it rises as the point that bears it does.
    fn ride(&mut self, floor: &Passer<'_>, contact: Separation, up: Vec3, dt: f32) -> Carried {
        let arm = contact.point - (self.me.transform.position + floor.carry);
        let lift = (arm - floor.turn.conjugate() * arm).dot(contact.normal);
        self.travel(floor.carry + contact.normal * lift, |other| other.id != floor.proxy.id);
        let spin = up * floor.proxy.velocity.spin.dot(up);
        if spin != Vec3::ZERO {
            self.rotation = (Quat::from_scaled_axis(spin * dt) * self.rotation).normalize();
            let turned = self.me.transform.rotation(self.rotation);
            self.solid = self.colliders.geometry.place(self.me.collider.shape, &turned);
        }
        Carried(Velocity { linear: self.offset / dt, spin })
    }

    fn give_way(&mut self, wall: &Passer<'_>) {
        let (path, solid) = (self.offset - wall.carry, wall.proxy.solid(self.colliders.geometry));
        let Some(impact) = self.solid.moved(wall.carry).sweep(&solid, path) else { return };
        let push = impact.normal * (self.skin - (1.0 - impact.fraction) * path.dot(impact.normal));
        let free = self.sweep(push, |other| other.role == Role::Static);
        self.offset += push * free.map_or(1.0, |(fraction, _)| fraction);
    }
}
