//! One agent's tick: keeping to its corridor, noticing that it has arrived or is stuck, and giving the intent.

use super::agent::MOST_BARRIERS;
use super::planning::{Target, locate_feet};
use super::steering::{SNUG, Surroundings};
use super::system::{Stage, Walker};
use super::{AgentStatus, links};
use crate::kernels::navigation::{Barrier, Corner, level, raised};
use crate::math::{Vec2, Vec3, max, min, pitch_of, yaw_of};
use crate::scene::proxy::Role;
use crate::{Character, Intent};

/// Seconds between reviews of an agent's progress. The counts below are of reviews.
const REVIEW: f32 = 0.25;
/// Under this share of its speed, it is slow.
const SLOW: f32 = 0.3;
/// How long it is slow before it presses, and for how long it then does.
const PATIENCE: u8 = 2;
const PRESSING: u8 = 6;
/// How long it gets no nearer before it joins those who have reached its goal before it.
const CROWDED: u16 = 3;
/// How long it gets no nearer before it looks for another way: when it stands, and when it is on a detour.
const BLOCKED: u16 = 6;
const LOST: u16 = 20;
/// How long it gets no nearer among other walkers before it gives up. Less: the back of a queue does.
const JAMMED: u16 = 240;
/// How near its goal it must come, in radii.
const ARRIVAL: f32 = 0.1;
/// How wide of a corner it passes, in radii: as a rule, and when it is snagged. With none, rounding takes it just
/// off the mesh, where a step can be just too high.
const BERTH: [f32; 2] = [0.15, 0.5];
/// How far past a corner one tick may carry it, in radii.
const OVERSHOOT: f32 = 0.3;
/// How near it comes to a solid that it follows, in radii.
const CLOSE: f32 = 0.5;
/// How fast it turns to face the way that it goes, in radians a second. It moves that way at once.
const TURNING: f32 = 12.0;

pub(super) fn review_period(stage: &Stage<'_>) -> u16 {
    stage.ticks(REVIEW).max(1) as u16
}

pub(super) fn advance(stage: &Stage<'_>, walker: &mut Walker<'_>) {
    if walker.character.is_driven() {
        return;
    }
    let velocity = match walker.agent.crossing {
        Some(crossing) => links::cross(stage, walker, crossing),
        None => walk(stage, walker).unwrap_or_default(),
    };
    let Walker { agent, character, transform, me, .. } = walker;
    if let Some(patrol) = agent.patrol.as_mut().filter(|_| velocity != Vec2::ZERO) {
        patrol.in_place = 0;
    }
    if agent.is_in_charge() || agent.is_driving {
        let facing = level(transform.forward()).normalize_or(Vec2::NEG_Y);
        let share = velocity / max(me.speed, 1e-6);
        let intent = match agent.look.and_then(Vec3::try_normalize) {
            Some(look) => strafing(level(look).normalize_or(facing), share).pitch(pitch_of(look)),
            None => intent(facing, share, stage.dt),
        };
        character.drive(intent.run(agent.run));
    }
    agent.is_driving = agent.is_in_charge();
}

/// What makes a character face one way, and go at a `share` of its speed in any other.
fn strafing(facing: Vec2, share: Vec2) -> Intent {
    Intent::default()
        .yaw(yaw_of(raised(facing, 0.0)))
        .movement(Vec2::new(facing.perp_dot(share), facing.dot(share)))
}

/// What makes a character that faces one way go at a `share` of its speed, and turn a little towards that.
fn intent(mut facing: Vec2, share: Vec2, dt: f32) -> Intent {
    let (mut intent, pace) = (Intent::default(), share.length());
    let (ahead, aside) = (facing.dot(share), facing.perp_dot(share));
    if pace > 0.1 && (ahead < 0.0 || aside.abs() > 0.01 * pace) {
        let most = min(TURNING * dt * pace, 1.0);
        facing = match ahead > 0.0 && aside.abs() <= most * ahead {
            true => share / pace,
            false => (facing + facing.perp() * most.copysign(aside)).normalize(),
        };
        intent.yaw = Some(yaw_of(raised(facing, 0.0)));
    }
    intent.movement(Vec2::new(facing.perp_dot(share), facing.dot(share)))
}

/// The level velocity that it wants. `None` stands still.
fn walk(stage: &Stage<'_>, walker: &mut Walker<'_>) -> Option<Vec2> {
    walker.agent.corridor.as_ref()?;
    let Some(target) = walker.target else {
        walker.finish(AgentStatus::NoPath);
        return None;
    };
    keep_up(stage, walker)?;
    let is_current = follow_target(stage, walker, &target);
    let (mesh, me, feet) = (&stage.mesh_of(walker.agent).0.mesh, walker.me, walker.transform.position);
    let corridor = walker.agent.corridor.as_ref()?;
    let corner = corridor.next_corner(mesh);
    let (is_goal, distance) = (corridor.is_goal(&corner), level(corner.point).distance(me.disc.at));
    let is_settled = walker.character.is_grounded();
    if is_settled && is_current && has_arrived(stage, walker, &target, is_goal.then_some(distance)) {
        walker.finish(AgentStatus::Arrived);
        return None;
    }
    if let Some(step) =
        corner.link.filter(|&step| is_settled && links::can_start(stage, walker, step, distance))
    {
        return Some(links::start(stage, walker, step));
    }

    // From well off the mesh, the straight way to the corner may not be clear.
    let is_astray = level(corridor.at.point).distance(me.disc.at) > me.disc.radius;
    let aim = level(if is_astray { corridor.at.point } else { corner.point }) - level(feet);
    let (around, distance) = (Surroundings::of(stage, walker), aim.length());
    let is_snagged = (2..4).contains(&walker.agent.progress.stalled) && around.neighbours.is_empty();
    let berth =
        if is_astray { 0.0 } else { min(me.disc.radius * BERTH[usize::from(is_snagged)], corner.room * 0.4) };
    let sine = min(berth / max(distance, 1e-6), 1.0) * -corner.turn;
    let heading = Vec2::new((1.0 - sine * sine).sqrt(), sine).rotate(aim.normalize_or_zero());
    let speed = pace(walker.character, me.speed, distance, corner.turn == 0.0, stage.dt);
    let velocity = around.steer(stage, walker, heading * speed, distance);
    walker.agent.progress.due = walker.agent.progress.due.saturating_sub(1);
    if walker.agent.progress.due == 0 {
        review(stage, walker, &around, (heading, &corner));
    }
    walker.agent.corridor.as_ref().map(|_| velocity)
}

/// Brings the corridor to where the character is. `None` if it should not walk on from there.
fn keep_up(stage: &Stage<'_>, walker: &mut Walker<'_>) -> Option<()> {
    let ((size, costs), feet) = (stage.mesh_of(walker.agent), walker.transform.position);
    let corridor = walker.agent.corridor.as_mut()?;
    let mut is_lost = !corridor.follow(&size.mesh, level(feet), costs) || corridor.is_used_up();
    let off = feet - corridor.at.point;
    let aside = level(off).length() / size.config.radius;
    if !walker.character.is_grounded() && aside > 1.0 {
        return None;
    }
    if walker.character.is_grounded()
        && (aside > 0.5 || off.y.abs() > size.config.tolerance() + size.config.step * 0.5)
    {
        let nearer = off.length() - size.config.cell;
        is_lost |= locate_feet(size, feet, costs).is_none_or(|place| place.point.distance(feet) < nearer);
    }
    if corridor.is_running_out() {
        walker.agent.want_search();
    }
    if is_lost {
        walker.agent.lose_way();
    }
    (!is_lost).then_some(())
}

/// Keeps the end of the corridor on a goal that moves, and says whether it is there. One that is far away may move
/// farther before that is worth a search.
fn follow_target(stage: &Stage<'_>, walker: &mut Walker<'_>, target: &Target) -> bool {
    let (size, agent) = (stage.mesh_of(walker.agent).0, &mut *walker.agent);
    let Some(corridor) = &mut agent.corridor else { return false };
    let (moved, radius) = (target.point.distance(agent.target), size.config.radius);
    let is_near = level(agent.target).distance(walker.me.disc.at) < agent.stop_within + 4.0 * radius;
    if moved > if is_near { radius * ARRIVAL } else { max(radius, agent.progress.left * 0.1) } {
        let before = corridor.length(&size.mesh);
        match target.locate(size, size.mesh.island(corridor.at.polygon)) {
            Some(goal) if corridor.move_goal(&size.mesh, goal) => {
                let (change, progress) = (corridor.length(&size.mesh) - before, &mut agent.progress);
                (progress.left, progress.best) =
                    (max(progress.left + change, 0.0), max(progress.best + change, 0.0));
                agent.target = target.point;
            }
            _ => {
                agent.want_search();
                return false;
            }
        }
    }
    true
}

/// `in_sight` is the distance to the goal, if no corner comes before it.
fn has_arrived(stage: &Stage<'_>, walker: &Walker<'_>, target: &Target, in_sight: Option<f32>) -> bool {
    let (at, radius, agent) = (walker.me.disc.at, walker.me.disc.radius, &*walker.agent);
    let bulk = match target.solid {
        Some((aabb, Role::Character)) => aabb.size().x * 0.5 + radius * (1.0 + CLOSE),
        Some((aabb, role)) if role != Role::Static => {
            let gap = at.distance(at.clamp(level(aabb.min), level(aabb.max)));
            at.distance(level(target.point)) - gap + radius * (1.0 + CLOSE)
        }
        _ => radius * ARRIVAL,
    };
    let within = max(bulk, agent.stop_within);
    match (in_sight, &agent.corridor) {
        (Some(distance), _) => distance <= within,
        (None, Some(corridor)) => {
            at.distance(level(target.point)) <= within
                && corridor.length(&stage.mesh_of(agent).0.mesh) <= within
        }
        (None, None) => false,
    }
}

/// How fast to go, `distance` before a corner. One that takes time to turn or stop slows down in time.
fn pace(character: &Character, speed: f32, distance: f32, is_last: bool, dt: f32) -> f32 {
    let turning = if is_last { 0.0 } else { character.profile.radius };
    let speed = min(speed, (distance + turning * OVERSHOOT) / dt);
    character
        .profile
        .acceleration
        .map_or(speed, |grip| min(speed, (grip * (turning + 1.5 * distance)).sqrt()))
}

/// Takes stock: is it getting nearer, and if not, what then?
fn review(
    stage: &Stage<'_>,
    walker: &mut Walker<'_>,
    around: &Surroundings<'_>,
    (heading, corner): (Vec2, &Corner),
) {
    let ((size, costs), me, agent) = (stage.mesh_of(walker.agent), walker.me, &mut *walker.agent);
    let Some(corridor) = &mut agent.corridor else { return };
    corridor.straighten(&size.mesh, costs);
    let (progress, left) = (&mut agent.progress, corridor.length(&size.mesh));
    let stride = me.speed * SLOW * f32::from(review_period(stage)) * stage.dt;
    progress.slow = if progress.left - left < stride { progress.slow.saturating_add(1) } else { 0 };
    progress.pressing =
        if progress.slow >= PATIENCE { PRESSING } else { progress.pressing.saturating_sub(1) };
    (progress.due, progress.left) = (review_period(stage), left);
    // One that a game has slowed to nothing is not stuck.
    if left <= progress.best - min(stride, me.disc.radius * 0.5) || me.speed == 0.0 {
        (progress.best, progress.stalled) = (left, 0);
        return;
    }
    progress.stalled = progress.stalled.saturating_add(1);
    let (stalled, is_on_detour) = (progress.stalled, progress.side.is_some());
    let barrier = around.barrier(&me, heading, level(corner.point).distance(me.disc.at));
    // The longer it has tried, the less snugly it need fit in.
    let is_gathered =
        around.gap_to_gathering(agent.target).is_some_and(|gap| match gap < me.disc.radius * SNUG {
            true => stalled >= if is_on_detour { LOST } else { CROWDED },
            false => stalled >= 2 * LOST && gap < 2.0 * me.disc.radius,
        });
    if is_gathered || stalled >= BLOCKED && around.is_goal_taken(&me, agent.target, left) {
        walker.finish(AgentStatus::Arrived);
    } else if barrier.is_none() && around.is_crowded(agent.target) {
        match stalled {
            JAMMED.. => walker.finish(AgentStatus::NoPath),
            _ if stalled % LOST == 0 => agent.want_search(),
            _ => {}
        }
    } else if stalled >= if is_on_detour { LOST } else { BLOCKED } {
        let (ahead, aside) =
            (me.disc.at + heading * (me.disc.radius * 0.5), heading.perp() * (2.0 * me.disc.radius));
        give_way_up(
            walker,
            barrier.unwrap_or([ahead - aside, ahead + aside]).map(|end| raised(end, me.bottom)),
        );
    }
}

/// Looks for a way that does not cross the line between two points, unless it has tried that often enough.
pub(super) fn give_way_up(walker: &mut Walker<'_>, ends: [Vec3; 2]) {
    if walker.agent.barriers.len() >= MOST_BARRIERS {
        walker.agent.crossing = None;
        return walker.finish(AgentStatus::NoPath);
    }
    walker.agent.barriers.push(Barrier {
        from: ends[0],
        to: ends[1],
        height: walker.me.top - walker.me.bottom,
    });
    (walker.agent.progress.stalled, walker.agent.progress.side) = (0, None);
    walker.agent.lose_way();
}
