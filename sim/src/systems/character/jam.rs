//! Two characters who go the same way into a gap that fits one.
//!
//! They would lean on each other for ever, like the stones of an arch. So when both have stopped, the one who is
//! behind backs off for a tick, and each time the other gains a little. It does so only if walls hold them
//! together, and the other has a way on: two who press into a corner stay at rest.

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
/// How far each is walked to find its wall, in radii, and the least cosine between that wall's push and
/// the way sideways to the other.
const NUDGE: f32 = 0.2;
const FACING: f32 = 0.1;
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
    // How far ahead one would get by itself, and how a wall would push it aside, in radii.
    let mut walk = |one: &Agent, radii: f32| {
        let capsule = Capsule { radius: one.radius, height: one.height, ..capsule };
        let motion = &mut MotionState { footing: GroundState::Ground(ground), ..MotionState::default() };
        let level = flat(one.velocity.normalize()) * (radii * one.radius);
        let input = MoveInput { dt: 1.0, gravity: Vec3::ZERO, carry: Vec3::ZERO, jump: 0.0, grace: 0, level };
        let moved = (kernel::advance(obstacles, buffers, capsule, one.feet, motion, &input).feet - one.feet)
            .with_y(0.0);
        // A stride may be cut short, so only its direction tells of the wall.
        let push = -level.reject_from_normalized(moved.normalize_or_zero());
        (moved.dot(level.normalize()) / one.radius, push / one.radius)
    };
    let across = (leader.feet - me.feet).with_y(0.0).reject_from(flat(me.velocity + leader.velocity));
    let mut is_held = |one: &Agent, towards: Vec3| {
        let push = walk(one, NUDGE).1;
        push.length() > NUDGE * 0.01 && push.normalize().dot(towards.normalize_or_zero()) > FACING
    };
    is_held(me, across) && is_held(leader, -across) && walk(leader, TRIAL).0 > THROUGH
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
