//! The characters' second move of a tick, once movers and bodies have made theirs.
//!
//! A character walks among those as they stood when the tick began, since it must push them before they move. Then it
//! goes along with the one that it stands on, or that it jumped from, and gets out of any that has run into it.

use super::Character;
use super::component::Squeeze;
use super::obstacles::{MovingSolids, Obstacles};
use super::system::{Scratch, attachments_of};
use super::update::within_limits;
use crate::kernels::character::{self as kernel, GroundState};
use crate::math::{Quat, Vec3, max};
use crate::scene::proxy::capsule_transform;
use crate::world::broad::{Colliders, Proxy};
use crate::{Collider, Object, ObjectId, Parent, Transform, Velocity, World};

/// How much farther than its velocity explains, in metres, ground may move and still carry. More is a jump.
const CARRY_SLACK: f32 = 0.25;
/// How fast a loose thing underfoot can take one who walks on it, as a share of that one's own pace.
const STUMBLE: f32 = 1.15;

impl Character {
    /// Moves its anchor to where its `ground` has taken that, and returns the way; `None` if the ground has jumped.
    pub(super) fn follow_anchor(&mut self, ground: &Proxy, dt: f32) -> Option<Vec3> {
        let anchor = self.anchor.as_mut()?;
        let now = ground.transform.to_world(anchor.local);
        let carry = now - std::mem::replace(&mut anchor.world, now);
        let fastest = max(ground.velocity_at(now).length(), self.ride.length());
        (carry.length() <= 2.0 * fastest * dt + CARRY_SLACK).then_some(carry)
    }

    /// As much of the `carry` of a light body as does not hurry it past its pace, given its `own` velocity. A box that
    /// is kicked or tips slides from under the feet. One that has long been under way is cargo, and carries.
    fn without_stumbling(&self, own: Vec3, carry: Vec3, dt: f32) -> Vec3 {
        let pace = STUMBLE * max(self.profile.walk_speed, self.gait.steering.length());
        if self.intent.movement == crate::math::Vec2::ZERO || self.ride.with_y(0.0).length() > pace {
            return carry;
        }
        let (own, both) = (own.with_y(0.0) * dt, (own * dt + carry).with_y(0.0));
        let most = max(pace * dt, own.length());
        if both.length() > most {
            (both.clamp_length_max(most) - own).clamp_length_max(pace * dt * 0.99).with_y(carry.y)
        } else {
            carry
        }
    }
}

/// Says whether it moved any.
pub(crate) fn follow(world: &mut World) -> bool {
    if world.ecs.query_mut::<&Character>().into_iter().len() == 0 {
        return false;
    }
    let dt = world.dt();
    let Scratch { attachments, loose, buffers, followers, .. } = world.scratch.systems.of();
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let moving = MovingSolids::unsurveyed(loose);
    followers.clear();
    type Parts<'a> = (&'a ObjectId, &'a Object, Option<&'a Collider>, &'a mut Transform, &'a mut Velocity);
    for (character, parts) in world.ecs.query_mut::<(&mut Character, Parts<'_>)>().without::<&Parent>() {
        if character.anchor.is_none() && character.ride == Vec3::ZERO && character.squeeze == Squeeze::None {
            continue;
        }
        let (&id, object, collider, transform, velocity) = parts;
        if !object.is_active() {
            continue;
        }
        let (before, capsule) = ((*transform, *velocity), character.profile.capsule());
        let obstacles = Obstacles {
            id,
            colliders: &colliders,
            moving: &moving,
            collider: collider.filter(|_| !object.ghost).copied(),
            attachments: attachments_of(attachments, id),
            cache: None,
            walker: character.walker(dt),
        };
        let ground =
            character.ground().and_then(|it| colliders.get(it.object)).filter(|it| loose.moves_late(it));
        let carry = match ground {
            Some(ground) => ride(character, (transform, velocity), ground, obstacles.is_light(ground), dt),
            None if character.gait.footing == GroundState::Air => character.ride * dt,
            None => Vec3::ZERO,
        };
        if character.gait.footing != GroundState::Air {
            character.ride = within_limits(carry / dt);
        }
        if carry != Vec3::ZERO && character.gait.crushed_by.is_none() {
            let (shift, blocked) = kernel::carry(&obstacles, buffers, capsule, transform.position, carry);
            transform.position += shift;
            velocity.linear = within_limits(velocity.linear + shift / dt);
            if blocked && ground.is_none() {
                character.gait.flight =
                    within_limits(character.gait.flight + std::mem::take(&mut character.ride));
            }
        }
        if character.squeeze != Squeeze::None {
            let shift = kernel::give_way(&obstacles, buffers, capsule, transform.position);
            character.squeeze = if shift.is_some() { Squeeze::None } else { Squeeze::Pinned };
            transform.position += shift.unwrap_or_default();
        }
        if before != (*transform, *velocity) {
            followers.push((id, capsule_transform(transform, character.profile.shape()), *velocity));
        }
    }
    world.broad.relocate(&world.content.geometry, followers.iter().copied());
    !followers.is_empty()
}

/// Turns a character with its ground, and returns how far that has taken it.
fn ride(
    character: &mut Character,
    (transform, velocity): (&mut Transform, &mut Velocity),
    ground: &Proxy,
    is_light: bool,
    dt: f32,
) -> Vec3 {
    let Some(carry) = character.follow_anchor(ground, dt) else { return Vec3::ZERO };
    let turn = ground.velocity.spin.y * dt - character.turned;
    character.turned += turn;
    if turn != 0.0 && character.intent.yaw.is_none() {
        transform.rotation = (Quat::from_rotation_y(turn) * transform.rotation).normalize();
        velocity.spin = within_limits(velocity.spin + Vec3::Y * (turn / dt));
    }
    if is_light { character.without_stumbling(velocity.linear, carry, dt) } else { carry }
}
