//! Which agents search on a tick, and from where to where.

use std::cmp::Reverse;

use super::system::{Stage, Walker};
use super::{AgentStatus, Goal, Size};
use crate::kernels::navigation::{Corridor, Costs, Place, Reach, Search, level};
use crate::math::{Vec3, max};
use crate::scene::proxy::Role;
use crate::{Aabb, World};

/// What a search costs before it has looked at any polygon, in polygons.
const OVERHEAD: u32 = 24;
/// How much farther than usual the mesh may be from an agent, which then walks straight back to it.
const STRAYING: f32 = 3.0;
/// Seconds that an agent waits to come down on the mesh.
const LONGEST_FALL: f32 = 30.0;
/// Seconds between the searches of a patrol that has nowhere to go.
const REST: f32 = 1.0;

/// Where a goal is on this tick.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub point: Vec3,
    /// If it is a solid object: its box, and what moves it.
    pub solid: Option<(Aabb, Role)>,
}

impl Target {
    pub fn of(world: &World, goal: Goal) -> Option<Self> {
        let object = match goal {
            Goal::Point(point) => return Some(Self { point, solid: None }),
            Goal::Object(object) => object,
        };
        Some(match world.colliders().get(object).filter(|proxy| !proxy.ghost) {
            Some(proxy) => Self {
                point: proxy.aabb.center().with_y(proxy.aabb.min.y),
                solid: Some((proxy.aabb, proxy.role)),
            },
            None => Self { point: world.transform(object).ok()?.position, solid: None },
        })
    }

    /// The place to make for. One goes onto a static solid if one can, and else up to it.
    pub fn locate(&self, size: &Size, island: u32) -> Option<Place> {
        let (usual, tolerance) = (size.reach(), size.config.tolerance());
        let Some((aabb, role)) = self.solid else { return size.locate(self.point) };
        if role != Role::Static {
            // It may be in the air, or stand on something that is not baked.
            let far = Reach { below: usual.below * STRAYING, ..usual };
            return size.mesh.nearest(self.point, far, tolerance, |_| true);
        }
        let top = size.mesh.nearest(
            self.point.with_y(aabb.max.y),
            Reach { below: tolerance, ..usual },
            tolerance,
            |_| true,
        );
        let half = aabb.size() * 0.5;
        let around = Reach {
            sideways: usual.sideways + level(half).length(),
            above: 0.0,
            below: half.y + usual.below,
        };
        let is_apart =
            |polygon| top.is_none_or(|top| size.mesh.island(top.polygon) != size.mesh.island(polygon));
        let beside = || size.mesh.nearest(aabb.center(), around, half.y + tolerance, is_apart);
        let touches = |place: &Place| {
            level(place.point.clamp(aabb.min, aabb.max) - place.point).length() <= usual.sideways
        };
        top.filter(|top| size.mesh.island(top.polygon) == island).or_else(|| beside().filter(touches))
    }
}

/// Where an agent's way starts.
pub(super) fn locate_feet(size: &Size, feet: Vec3, costs: &Costs) -> Option<Place> {
    let usual = size.reach();
    let far = Reach { sideways: usual.sideways * STRAYING, below: usual.below * STRAYING, ..usual };
    size.locate_open(feet, usual, costs).or_else(|| size.locate_open(feet, far, costs))
}

/// Runs searches until the budget is spent. `changed` says that an area has been opened, closed or repriced.
pub(super) fn serve(
    stage: &Stage<'_>,
    walkers: &mut [Walker<'_>],
    changed: bool,
    queue: &mut Vec<usize>,
    search: &mut Search,
) {
    queue.clear();
    queue.reserve(walkers.len());
    for (at, walker) in walkers.iter_mut().enumerate().filter(|it| it.1.agent.has_errand()) {
        if changed {
            reconsider(stage, walker);
        }
        let agent = &mut *walker.agent;
        if agent.waiting > 0 && agent.crossing.is_none() {
            agent.waiting = agent.waiting.saturating_add(1);
            queue.extend((!agent.is_resting() || agent.waiting > stage.ticks(REST)).then_some(at));
        }
    }
    queue.sort_unstable_by_key(|&at| (Reverse(walkers[at].agent.waiting), at));
    let mut spent = 0_u32;
    for &at in &*queue {
        if spent >= stage.navigation.search_budget {
            break;
        }
        search.work = 0;
        plan(stage, &mut walkers[at], search);
        spent = spent.saturating_add(OVERHEAD + search.work);
    }
}

/// Has an agent look for a better way, and stop meanwhile if its own is closed.
fn reconsider(stage: &Stage<'_>, walker: &mut Walker<'_>) {
    let (size, costs) = stage.mesh_of(walker.agent);
    let is_closed =
        |it: &Corridor| it.is_closed(&size.mesh, costs) || !size.mesh.is_open(it.at.polygon, costs);
    if walker.agent.crossing.is_none() && walker.agent.corridor.as_ref().is_some_and(is_closed) {
        walker.agent.lose_way();
    }
    walker.agent.barriers.clear();
    walker.agent.want_search();
}

fn plan(stage: &Stage<'_>, walker: &mut Walker<'_>, search: &mut Search) {
    let ((size, costs), feet) = (stage.mesh_of(walker.agent), walker.transform.position);
    let known = walker.agent.corridor.as_ref().map(|corridor| corridor.at);
    let start = known.or_else(|| locate_feet(size, feet, costs));
    let is_afloat = |start: Place| feet.y - start.point.y > size.reach().below;
    if known.is_none() && !walker.character.is_grounded() && start.is_none_or(is_afloat) {
        if walker.agent.waiting > stage.ticks(LONGEST_FALL) {
            walker.finish(AgentStatus::NoPath);
        }
        return;
    }
    let (Some(start), Some(target)) = (start, walker.target) else {
        return walker.finish(AgentStatus::NoPath);
    };
    let goal = target.locate(size, size.mesh.island(start.polygon));
    let Some(goal) = goal.filter(|&goal| search.find(&size.mesh, costs, start, goal, &walker.agent.barriers))
    else {
        return walker.finish(AgentStatus::NoPath);
    };
    let agent = &mut *walker.agent;
    let corridor = Corridor::new(&size.mesh, start, &search.steps, goal.point);
    let (progress, left) = (&mut agent.progress, corridor.length(&size.mesh));
    match &agent.corridor {
        // A way of another length is neither progress nor the lack of it.
        Some(old) => {
            let change = left - old.length(&size.mesh);
            (progress.left, progress.best) =
                (max(progress.left + change, 0.0), max(progress.best + change, 0.0));
        }
        // Those who set out together are not all reviewed on the same tick.
        None => {
            let period = u32::from(super::walking::review_period(stage));
            (progress.left, progress.best) = (left, left);
            progress.due = (period + walker.me.id.index() as u32 % period) as u16;
        }
    }
    (agent.corridor, agent.target, agent.waiting) = (Some(corridor), target.point, 0);
    agent.status = AgentStatus::Walking;
}
