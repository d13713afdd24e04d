//! Two characters who go the same way into a gap that fits one.
//!
//! They would lean on each other for ever, like the stones of an arch. So when both have stopped, the one who is
//! behind backs off for a tick, and each time the other gains a little. It does so only if a wall holds it against
//! the other, and that one has a way on: two who press into a corner stay at rest.

use super::crowd::{Agent, Crowd, flat};
use super::obstacles::Obstacles;
use crate::kernels::character::{
    self as kernel, Buffers, Capsule, Ground, GroundState, MotionState, MoveInput,
};
use crate::math::Vec3;

/// Under this share of the speed that it would like, a character has stalled.
pub(super) const STALLED: f32 = 0.1;
/// The share of their radii by which two overlap when walls squeeze them. Less: it also happens when they collide.
const SQUEEZED: f32 = 0.06;
/// Past this cosine between their way and the line through them, one is behind the other and no longer beside it.
const ABREAST: f32 = 0.85;
/// How far the one behind is walked to find its wall, in radii, and the least cosine between that wall's push and
/// the way to the other.
const NUDGE: f32 = 0.4;
const FACING: f32 = 0.3;
/// How far the one in front is walked on trial, and how far ahead that must take it, in radii.
const TRIAL: f32 = 8.0;
const THROUGH: f32 = 2.5;

/// Whether a character of the crowd, who has stalled on `ground`, should back off.
pub(super) fn gives_way(
    (crowd, index): (&Crowd, u32),
    obstacles: &Obstacles<'_>,
    buffers: &mut Buffers,
    capsule: Capsule,
    ground: Ground,
) -> bool {
    let me = &crowd.agents[index as usize];
    let Some(leader) = crowd.touching(index).find(|other| leads(other, me)) else { return false };
    // How far ahead one would get by itself, and by how much it would be turned aside, in radii.
    let mut walk = |one: &Agent, radii: f32| {
        let capsule = Capsule { radius: one.radius, height: one.height, ..capsule };
        let motion = &mut MotionState { footing: GroundState::Ground(ground), ..MotionState::default() };
        let level = flat(one.velocity.normalize()) * (radii * one.radius);
        let input = MoveInput { dt: 1.0, gravity: Vec3::ZERO, carry: Vec3::ZERO, jump: 0.0, grace: 0, level };
        let moved = (kernel::advance(obstacles, buffers, capsule, one.feet, motion, &input).feet - one.feet)
            .with_y(0.0);
        (moved.dot(level.normalize()) / one.radius, (moved - level) / one.radius)
    };
    let (deflection, towards) = (walk(me, NUDGE).1, (leader.feet - me.feet).with_y(0.0).normalize_or_zero());
    let is_held = deflection.length() > NUDGE * 0.01 && deflection.normalize().dot(towards) > FACING;
    is_held && walk(leader, TRIAL).0 > THROUGH
}

/// Whether one has stalled too, is squeezed against the other, and is a little ahead of it on the same way.
fn leads(one: &Agent, other: &Agent) -> bool {
    let apart = (one.feet - other.feet).with_y(0.0);
    let ahead = apart.normalize_or_zero().dot(flat((one.velocity + other.velocity).normalize_or_zero()));
    one.is_stalled
        && apart.length() < (1.0 - SQUEEZED) * (one.radius + other.radius)
        && one.velocity.dot(other.velocity) > 0.0
        && ahead < ABREAST
        && (ahead > 0.0 || ahead == 0.0 && one.id < other.id)
}
