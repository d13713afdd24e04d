//! Turning a ragdoll off: the owner stands up where it lies, and the pose fades into the animation.

use std::f32::consts::TAU;

use super::{Owner, Ragdoll, bounded, pose, readings};
use crate::math::{Mat3, Quat, Vec3, atan2, max, sin_cos};
use crate::scene::proxy::{Proxy, Role, capsule_transform};
use crate::scene::ragdoll::{LimbOf, Limp};
use crate::systems::animation::{Posture, Recovery, animated_poses, model_frame, shown_poses};
use crate::world::broad::Want;
use crate::world::hierarchy::lineage;
use crate::{Character, Collider, Shape, Transform, Velocity, World};

/// How many directions a character looks in for room to stand, at each of how many distances a radius apart.
const SEARCH: (u32, u32) = (8, 4);

/// Seconds of a blend back that no game has asked for.
pub(super) const BLEND: f32 = 0.3;

/// Despawns the limbs, gives the owner its own collider and way of moving back, and starts a blend of so many ticks.
pub(super) fn stop(world: &mut World, owner: Owner<'_>, ticks: u32) {
    let Some(entity) = world.directory.entity(owner.id) else { return };
    let shown = shown_poses(world, owner.id, owner.origin, &owner.plan.rig);
    let (posture, earlier) =
        (world.ecs.remove_one::<Posture>(entity).ok(), world.ecs.remove_one::<Recovery>(entity).ok());
    let postures = posture.iter().chain(earlier.iter().map(|it| &it.from));
    let mut from = Posture::of(&shown, |joint| postures.clone().any(|it| it.has(joint)));
    let ragdoll = world.ecs.remove_one::<Ragdoll>(entity).unwrap_or_default();
    if ragdoll.is_whole() && world.parent(owner.id).is_none() {
        stand_up(world, owner, &ragdoll, &mut from);
    }
    if ticks > 0 && !from.joints.is_empty() {
        let is_whole = from.joints.len() == shown.len();
        let heading = world.peek(owner.id, |it: &Transform| it.rotation).filter(|_| is_whole);
        world
            .ecs
            .insert_one(entity, Recovery { from, left: ticks, ticks, heading })
            .expect("it was just found");
    }
    for (_, limb) in ragdoll.each_limb() {
        if world.peek(limb.object, |it: &LimbOf| it.owner) == Some(owner.id) {
            // A game may have attached the owner to it, which must not go too.
            if lineage(world, owner.id).any(|it| it == limb.object) {
                world.detach(owner.id).expect("it was just found");
            }
            world.despawn(limb.object).expect("it was just found");
        }
    }
    if let Ok(Limp { collider }) = world.ecs.remove_one::<Limp>(entity) {
        if let Some(collider) = collider.filter(|_| !world.has::<Collider>(owner.id)) {
            world.ecs.insert_one(entity, collider).expect("it was just found");
        }
        if world.update_proxy(owner.id) {
            world.disturb(owner.id);
        }
    }
}

/// Puts the owner where its animation best covers the fallen pose: on the ground under the pelvis, if that is near.
fn stand_up(world: &mut World, owner: Owner<'_>, ragdoll: &Ragdoll, posture: &mut Posture) {
    let Owner { id, origin, plan } = owner;
    let (Some(was), Some(pelvis)) = (world.peek(id, Transform::clone), ragdoll.limb(0)) else { return };
    let Some((center, collider)) =
        world.peek(pelvis.object, Transform::clone).zip(world.peek(pelvis.object, Collider::clone))
    else {
        return;
    };
    let (poses, mut frames) = (animated_poses(world, id, origin, &plan.rig, 0.0), Vec::new());
    plan.rig.frames(&model_frame(world, origin, &was), &poses, &mut frames);
    let animated = |at: usize| plan.limbs[at].place(&frames[plan.limbs[at].bone as usize], ragdoll.scale);
    // The turn about Y that is nearest, by least squares, to those that take the animated limbs to the fallen ones.
    let turns = ragdoll.each_limb().filter(|it| it.0 < plan.limbs.len()).filter_map(|(at, limb)| {
        let fallen = world.peek(limb.object, |it: &Transform| it.rotation)?;
        Some(Mat3::from_quat(fallen * animated(at).rotation.conjugate()) * plan.limbs[at].mass)
    });
    let sum: Mat3 = turns.sum();
    let turn = Quat::from_rotation_y(atan2(sum.z_axis.x - sum.x_axis.z, sum.x_axis.x + sum.z_axis.z));
    let offset = turn * animated(0).position;
    if !offset.is_finite() {
        return;
    }

    let size = plan.size * ragdoll.scale.abs();
    let ground =
        Ground { world, owner, collider, from: center.position, depth: max(offset.y, 0.0) + 0.25 * size };
    let capsule = world.peek(id, |it: &Limp| it.collider).flatten().filter(|_| world.has::<Character>(id));
    let over = center.position - offset.with_y(0.0);
    let standing = capsule.and_then(|it| ground.room_near(over, it.shape)).or_else(|| ground.under(over));
    let standing = standing.or_else(|| ground.under(center.position));
    // What is placed by its middle, as a body is, stands that far above its feet.
    let lift = if capsule.is_some() { 0.0 } else { max(-plan.floor * ragdoll.scale.abs(), 0.0) };
    let position = bounded(standing.map_or(center.position - offset, |feet| feet + Vec3::Y * lift));
    let now = Transform { position, rotation: (turn * was.rotation).normalize(), ..was };
    pose::rebase(world, owner, posture, &was, &now);

    let linear = if standing.is_some() { Vec3::ZERO } else { readings::velocity(world, ragdoll) };
    let can_move = world.has::<crate::Body>(id) || world.has::<crate::Mover>(id);
    if let Some((transform, velocity, character)) =
        world.raw::<(&mut Transform, &mut Velocity, Option<&mut Character>)>(id)
    {
        let linear = if can_move || character.is_some() { linear } else { Vec3::ZERO };
        (*transform, *velocity) = (now, Velocity { linear, spin: Vec3::ZERO });
        character.into_iter().for_each(|character| character.launch(linear));
    }
}

/// The search for somewhere to stand.
struct Ground<'a> {
    world: &'a World,
    owner: Owner<'a>,
    /// The pelvis's, and its middle.
    collider: Collider,
    from: Vec3,
    /// How far under that the ground may be.
    depth: f32,
}

impl Ground<'_> {
    /// Characters make room by themselves, and the limbs of others are pushed aside or stepped on.
    fn is_in_the_way(&self, proxy: &Proxy) -> bool {
        proxy.role != Role::Character
            && proxy.collider.meets(&self.collider)
            && !self.world.is_ignoring(proxy.id, self.owner.id)
            && !self.world.has::<LimbOf>(proxy.id)
            && !lineage(self.world, proxy.id).any(|it| it == self.owner.id)
    }

    /// The share of a line that a ball gets along.
    fn cast(&self, from: Vec3, line: Vec3, radius: f32) -> Option<f32> {
        let (colliders, mut first) = (self.world.colliders(), None::<f32>);
        colliders.sweep(from, line, Vec3::splat(radius), Want::Solids, |proxy| {
            if self.is_in_the_way(proxy)
                && let Some(hit) = proxy.solid(colliders.geometry).sweep_sphere(from, line, radius)
            {
                first = Some(crate::math::min(hit.fraction, first.unwrap_or(1.0)));
            }
            1.0
        });
        first
    }

    /// The ground under a point that can be seen from the pelvis.
    fn under(&self, point: Vec3) -> Option<Vec3> {
        let is_hidden = point != self.from && self.cast(self.from, point - self.from, 0.0).is_some();
        let down = Vec3::NEG_Y * self.depth;
        self.cast(point, down, 0.0).filter(|_| !is_hidden).map(|share| point + down * share)
    }

    /// The nearest place to a point where a capsule rests on the ground with nothing in its way.
    fn room_near(&self, point: Vec3, capsule: Shape) -> Option<Vec3> {
        let Shape::Capsule { radius, height } = capsule else { return None };
        let around = (0..SEARCH.0 * SEARCH.1).map(|at| {
            let (sin, cos) = sin_cos(TAU * (at % SEARCH.0) as f32 / SEARCH.0 as f32);
            point + Vec3::new(cos, 0.0, sin) * (radius * 0.6 * (1 + at / SEARCH.0) as f32)
        });
        std::iter::once(point).chain(around).find_map(|point| {
            // On a slope or a stair, the capsule rests higher than the ground under its middle.
            let (top, drop) = (self.under(point)? + Vec3::Y * (2.0 * radius), Vec3::NEG_Y * (1.5 * radius));
            let feet =
                top + drop * self.cast(top, drop, radius).filter(|&share| share > 0.0)? - Vec3::Y * radius;
            let (colliders, mut is_free) = (self.world.colliders(), true);
            let slim = Shape::Capsule { radius: radius * 0.98, height: height - radius * 0.04 };
            let probe = colliders.geometry.place(slim, &capsule_transform(&Transform::at(feet), capsule));
            colliders.overlapping(&probe.aabb(), Want::Solids, |proxy| {
                is_free &= !(self.is_in_the_way(proxy) && probe.overlaps(&proxy.solid(colliders.geometry)));
            });
            is_free.then_some(feet)
        })
    }
}
