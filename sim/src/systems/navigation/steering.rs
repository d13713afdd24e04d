//! From the velocity that an agent's path asks for to one that keeps it clear of characters and loose things.

use std::f32::consts::FRAC_PI_2;

use smallvec::SmallVec;

use super::company::{Conduct, Member, Neighbours};
use super::system::{Stage, Walker};
use crate::kernels::navigation::{Disc, HalfPlane, Obstacle, detours, level, nearest_allowed, nearest_on};
use crate::math::{Vec2, Vec3, max, min};
use crate::scene::proxy::{Proxy, Role};
use crate::world::broad::Want;
use crate::{Aabb, ObjectId, Shape};

/// Seconds for which a velocity must be free of collisions. More: crowds are timid. Less: they swerve late.
const HORIZON: f32 = 0.7;
/// Seconds in which an overlap is undone, or a wall is reached at the soonest.
const RECOVERY: f32 = 0.25;
/// The room that an agent leaves around others, in its own radii.
const ELBOW: f32 = 0.1;
/// The gap, in radii, within which it has come up against those who reached its goal before it.
pub(super) const SNUG: f32 = 0.5;
/// How far a crowd may edge an agent off the mesh, in radii. The mesh ends about this far short of walls.
const LEEWAY: f32 = 0.3;
/// The turn to the right, as a cosine and a sine, of one who meets another. With none, two who meet head on stop.
const KEEP_RIGHT: Vec2 = Vec2::new(0.97, 0.243);
/// For how many radii the way must go on past the near side of an obstacle.
const BESIDE: f32 = 3.0;
/// The most solids that an agent heeds.
const MOST_SOLIDS: usize = 8;
/// Over this speed, in metres a second, a body is dodged rather than walked round.
const ROLLING: f32 = 0.5;

/// What is near an agent.
pub(super) struct Surroundings<'a> {
    pub neighbours: Neighbours<'a>,
    /// Those that are not baked, with the gap to each one's box, the nearest first.
    solids: SmallVec<[(f32, &'a Proxy); MOST_SOLIDS + 1]>,
    stage: &'a Stage<'a>,
}

impl<'a> Surroundings<'a> {
    pub fn of(stage: &'a Stage<'a>, walker: &Walker<'_>) -> Self {
        let (me, goal) = (&walker.me, walker.agent.goal.and_then(|goal| goal.object()));
        let mut around = Self { neighbours: stage.company.near(me), solids: SmallVec::new(), stage };
        around.neighbours.retain(|it| Some(it.1.id) != goal && !stage.colliders.ignores(me.id, it.1.id));
        if stage.colliders.counts().obstacles == 0 {
            return around;
        }
        let (feet, sight, step) =
            (walker.transform.position, me.sight(), walker.character.profile.step_height);
        let ground = walker.character.ground().map(|ground| ground.object);
        let region = Aabb::new(feet - Vec3::new(sight, 0.0, sight), (feet + sight).with_y(me.top));
        stage.colliders.overlapping_live(&region, Want::Solids, |proxy| {
            // It would kick a loose thing that it could step onto if that were fixed.
            let lowest = if matches!(proxy.role, Role::Body | Role::Mover) { step * 0.5 } else { step };
            if proxy.role != Role::Character
                && proxy.aabb.max.y > feet.y + lowest
                && ![goal, ground].contains(&Some(proxy.id))
                && me.meets(proxy.collider.layers, proxy.collider.collides_with)
                && !stage.colliders.ignores(me.id, proxy.id)
                && !stage.is_borne_by(proxy.id, me.id)
                && (proxy.role != Role::Static || !stage.navigation.solids.has(proxy))
            {
                let gap = level(feet.clamp(proxy.aabb.min, proxy.aabb.max) - feet).length();
                let place = around.solids.partition_point(|it| (it.0, it.1.id) < (gap, proxy.id));
                around.solids.insert(place, (gap, proxy));
                around.solids.truncate(MOST_SOLIDS);
            }
        });
        around
    }

    /// The velocity to go at, for one who wishes to go `distance` metres at `wish`.
    pub fn steer(&self, stage: &Stage<'_>, walker: &mut Walker<'_>, wish: Vec2, distance: f32) -> Vec2 {
        if !walker.agent.avoid || self.neighbours.is_empty() && self.solids.is_empty() || wish == Vec2::ZERO {
            walker.agent.progress.side = None;
            return wish;
        }
        let (me, mut wish) = (walker.me, self.pass(stage, walker, wish, distance));
        let mut planes = SmallVec::<[HalfPlane; 32]>::new();
        let (roomy, mut is_met) = (Disc { radius: me.disc.radius * (1.0 + ELBOW), ..me.disc }, false);
        // Nothing that it would meet only beyond its goal matters.
        let is_final = walker.agent.progress.left < me.sight();
        let horizon =
            if is_final { (distance / max(me.speed, 1e-6)).clamp(RECOVERY * 0.5, HORIZON) } else { HORIZON };
        for (_, other) in &self.neighbours {
            let Some(share) = share(&me, other, walker.agent.target) else { continue };
            let mine = if other.is_standing() { &me.disc } else { &roomy };
            let horizon = if other.is_standing() { min(horizon, RECOVERY) } else { horizon };
            let plane = HalfPlane::avoiding(mine, &other.disc, share, horizon, RECOVERY);
            is_met |= plane.is_some_and(|plane| !plane.allows(wish)) && other.disc.velocity.dot(wish) < 0.0;
            planes.extend(plane);
        }
        for (_, body) in self.solids.iter().filter(|it| is_rolling(it.1)) {
            let (at, radius) = (level(body.aabb.center()), level(body.aabb.size()).max_element() * 0.5);
            let disc = Disc { at, velocity: level(body.velocity.linear), radius };
            // One that it is pushing along must not drive it back.
            let comes = disc.velocity.dot(me.disc.at - at) > 0.0;
            planes.extend(HalfPlane::avoiding(&roomy, &disc, 1.0, horizon, RECOVERY).filter(|_| comes));
        }
        if planes.iter().all(|plane| plane.allows(wish)) {
            return wish;
        }
        let others = planes.len();
        add_walls(stage, walker, wish, &mut planes);
        planes.rotate_left(others);
        if is_met {
            wish = KEEP_RIGHT.rotate(wish);
        }
        nearest_allowed(wish, me.speed, &mut planes)
    }

    /// Turns a wish to pass what stands in its way, on the nearer side that has room, and then keeps to that side.
    fn pass(&self, stage: &Stage<'_>, walker: &mut Walker<'_>, wish: Vec2, distance: f32) -> Vec2 {
        let (me, heading, (size, costs)) = (walker.me, wish.normalize_or_zero(), stage.mesh_of(walker.agent));
        let (side, margin) = (walker.agent.progress.side.take(), me.disc.radius * (1.0 + ELBOW));
        // There is no way round one who stands on the goal.
        let goal = walker.agent.target;
        let is_passed =
            |other: &Member| other.is_standing() && (came_to(other, goal) || !stands_on(other, goal, &me));
        let standing = self.neighbours.iter().filter(|it| is_passed(it.1)).map(|(_, other)| Obstacle {
            corners: SmallVec::from_slice(&[other.disc.at]),
            radius: other.disc.radius + margin,
        });
        let solids = self.solids.iter().filter(|it| !is_rolling(it.1));
        let mut obstacles: SmallVec<[Obstacle; 8]> =
            solids.filter_map(|it| self.outline(it.1, &me, margin)).collect();
        let only_characters = obstacles.is_empty();
        obstacles.extend(standing);
        // What lies beyond the next corner is no reason to turn before it.
        obstacles.retain(|it| it.is_within(me.disc.at, distance));
        let blocks = obstacles.iter().any(|it| it.blocks(me.disc.at, heading, distance));
        let Some(corridor) = walker.agent.corridor.as_ref().filter(|_| blocks) else { return wish };

        let ways = detours(me.disc.at, heading, &obstacles);
        let turn = |side: u8| ways[usize::from(side)].map_or(f32::MAX, |way| way.0.abs());
        let first = side.unwrap_or(u8::from(turn(1) <= turn(0)));
        // One who is pressing would rather shoulder through characters than turn back.
        let widest = match only_characters && walker.agent.progress.pressing > 0 {
            true if self.gap_to_gathering(goal).is_some_and(|gap| gap < me.disc.radius * SNUG) => {
                FRAC_PI_2 * 1.3
            }
            true => FRAC_PI_2 * 0.9,
            false => f32::MAX,
        };
        for side in [first, 1 - first] {
            let Some((angle, length)) = ways[usize::from(side)].filter(|way| way.0.abs() < widest) else {
                continue;
            };
            let way = Vec2::from_angle(angle).rotate(heading);
            let past = level(corridor.at.point) + way * max(length, me.disc.radius);
            // There must be room beside the obstacle too, and not only before it.
            let onward = heading * (distance - length).clamp(0.0, BESIDE * me.disc.radius);
            let abreast = size.mesh.walk(corridor.at, past, costs, |_| true);
            if abreast.and_then(|from| size.mesh.walk(from, past + onward, costs, |_| true)).is_some() {
                walker.agent.progress.side = Some(side);
                return way * wish.length();
            }
        }
        wish
    }

    /// A solid as seen from above, grown by `margin`. `None` if the agent is within it, as in a hollow one.
    fn outline(&self, proxy: &Proxy, me: &Member, margin: f32) -> Option<Obstacle> {
        let is_upright = proxy.transform.up().y.abs() > 0.99;
        let shape = proxy.collider.shape;
        if matches!(shape, Shape::Sphere { .. })
            || is_upright && matches!(shape, Shape::Capsule { .. } | Shape::Cylinder { .. })
        {
            let radius = level(proxy.aabb.size()).max_element() * 0.5 + margin;
            return Some(Obstacle { corners: SmallVec::from_slice(&[level(proxy.aabb.center())]), radius });
        }
        let (local, frame) = (self.stage.content.shape_bounds(shape).aabb, &proxy.transform);
        let corners: [Vec3; 8] = std::array::from_fn(|bits| {
            let is_high = glam::BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            frame.to_world(Vec3::select(is_high, local.max, local.min))
        });
        let middle = Vec3::new(me.disc.at.x, (me.bottom + me.top) * 0.5, me.disc.at.y);
        (!local.contains(frame.to_local(middle)))
            .then(|| Obstacle { corners: corners.map(level).into(), radius: margin })
    }

    /// The line across the nearest solid that blocks the way.
    pub fn barrier(&self, me: &Member, heading: Vec2, distance: f32) -> Option<[Vec2; 2]> {
        let mut outlines = self.solids.iter().filter_map(|it| self.outline(it.1, me, me.disc.radius));
        let Obstacle { corners, radius } =
            outlines.find(|it| it.blocks(me.disc.at, heading, min(distance + me.disc.radius, me.sight())))?;
        let pairs = corners.iter().flat_map(|&a| corners.iter().map(move |&b| [a, b]));
        let across = |[a, b]: &[Vec2; 2]| heading.perp_dot(*b - *a);
        let [right, left] = pairs.max_by(|a, b| across(a).total_cmp(&across(b)))?;
        let overhang = (left - right).normalize_or(heading.perp()) * radius;
        Some([right - overhang, left + overhang])
    }

    /// The gap to the nearest of those who have reached a goal.
    pub fn gap_to_gathering(&self, goal: Vec3) -> Option<f32> {
        self.neighbours.iter().find(|it| came_to(it.1, goal)).map(|it| it.0)
    }

    /// Whether other agents are near who may be what holds it up.
    pub fn is_crowded(&self, goal: Vec3) -> bool {
        self.neighbours
            .iter()
            .any(|it| matches!(it.1.conduct, Conduct::Avoiding { .. }) || came_to(it.1, goal))
    }

    /// Whether it has come up against something that stands on its goal.
    pub fn is_goal_taken(&self, me: &Member, goal: Vec3, left: f32) -> bool {
        let radius = me.disc.radius;
        let by_character = |(gap, other): &(f32, &Member)| {
            *gap < radius * ELBOW * 2.0
                && left < me.sight()
                && other.is_standing()
                && stands_on(other, goal, me)
        };
        let by_solid = |(gap, solid): &(f32, &Proxy)| {
            *gap < 2.0 * radius && left < me.sight() + level(solid.aabb.size()).length() && {
                let (local, frame) =
                    (self.stage.content.shape_bounds(solid.collider.shape).aabb, &solid.transform);
                let nearest = frame.to_world(frame.to_local(goal).clamp(local.min, local.max));
                level(nearest - goal).length() < radius * (1.0 + ELBOW)
            }
        };
        self.neighbours.iter().any(by_character) || self.solids.iter().any(by_solid)
    }
}

impl Stage<'_> {
    /// Whether an object is attached to another, however indirectly: a sword is not in its bearer's way.
    fn is_borne_by(&self, item: ObjectId, bearer: ObjectId) -> bool {
        self.directory.children(bearer).any(|child| child == item || self.is_borne_by(item, child))
    }
}

fn is_rolling(proxy: &Proxy) -> bool {
    matches!(proxy.role, Role::Body | Role::Mover) && level(proxy.velocity.linear).length() > ROLLING
}

fn stands_on(other: &Member, goal: Vec3, me: &Member) -> bool {
    other.disc.at.distance(level(goal)) < other.disc.radius + me.disc.radius * (1.0 + ELBOW)
}

/// Whether another stands where it does because it had this goal too.
fn came_to(other: &Member, goal: Vec3) -> bool {
    matches!(other.conduct, Conduct::Arrived(theirs) if theirs.distance(goal) < other.disc.radius)
}

/// How much of the avoiding of another falls to an agent; `None` if it walks on regardless. Halves would hold two
/// in a doorway for ever, so those who have been held up settle it by a total order.
fn share(me: &Member, other: &Member, goal: Vec3) -> Option<f32> {
    let Conduct::Avoiding { left, is_pressing } = me.conduct else { return Some(1.0) };
    match other.conduct {
        Conduct::Avoiding { is_pressing: false, .. } if !is_pressing => Some(0.5),
        Conduct::Avoiding { left: theirs, .. } => ((theirs, other.id) < (left, me.id)).then_some(1.0),
        _ => (!is_pressing || came_to(other, goal)).then_some(1.0),
    }
}

/// Keeps the avoiding from taking an agent through a wall or off a ledge. It rules out nothing that the wish does.
fn add_walls(stage: &Stage<'_>, walker: &Walker<'_>, wish: Vec2, planes: &mut SmallVec<[HalfPlane; 32]>) {
    let (Some(corridor), (size, costs), me) =
        (&walker.agent.corridor, stage.mesh_of(walker.agent), &walker.me)
    else {
        return;
    };
    let (at, seconds) = (level(corridor.at.point), max(RECOVERY, stage.dt));
    size.mesh.walls(corridor.at, me.speed * seconds, costs, |from, to| {
        let (nearest, inward) = (nearest_on(from, to, at), (to - from).perp().normalize_or_zero());
        let normal = if nearest.distance_squared(at) > 1e-4 { (at - nearest).normalize() } else { inward };
        let room = max((me.disc.at - nearest).dot(normal) + me.disc.radius * LEEWAY, 0.0);
        if (at - nearest).dot(inward) > -1e-3 && planes.len() < planes.inline_size() {
            planes.push(HalfPlane { normal, offset: min(-room / seconds, wish.dot(normal)) });
        }
    });
}
