//! Characters keeping clear of each other.
//!
//! The collision is soft: it only changes the level velocity that each character tries for, so walls and
//! floors always have the last word and a crush of bodies pushes nobody through them. Each character works
//! out its own answer from how everyone began the tick, which makes the order, and the threads, irrelevant.
//!
//! Two who would overlap share the excess by mass. Nobody is hurried much past their own pace, so a heavy
//! runner cannot always get a light idler out of its way in time; instead, nobody advances on someone whom
//! they already overlap deeply.

use crate::kernels::character::{Plane, project};
use crate::math::{Vec2, Vec3, max, min, vec2};
use crate::world::ignoring::Ignored;
use crate::{Layers, ObjectId};

/// How fast an overlap is undone, as a rate a second. Higher: crowds turn rigid and shudder.
const FIRMNESS: f32 = 15.0;
/// The share of their two radii by which two may overlap before neither advances on the other.
const SOFTNESS: f32 = 0.2;
/// An overlap of less than this, in metres, is left alone, so that a crowd comes to exact rest.
const COMFORTABLE: f32 = 0.002;
/// The most neighbours that one character answers to, which bounds the work in a heap.
const MOST_NEIGHBOURS: usize = 24;

/// A character as the others see it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Agent {
    pub id: ObjectId,
    pub feet: Vec3,
    pub radius: f32,
    pub height: f32,
    pub mass: f32,
    /// The level velocity that it would like, in x and z.
    pub velocity: Vec2,
    /// Others can hurry it up to this speed.
    pub hurry: f32,
    /// Whether it got next to nowhere on the last tick, for all that it would like to.
    pub is_stalled: bool,
    pub layers: Layers,
    pub collides_with: Layers,
}

/// Someone who is touched, or is about to be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Neighbour {
    /// Its place among the members.
    pub index: u32,
    /// From it, in x and z.
    pub away: Vec2,
    is_deep: bool,
}

/// A member's place on the map, kept beside its cell mates' so that most are rejected without a cache miss.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    position: Vec2,
    index: u32,
}

/// The members in a hash grid, seen from above.
#[derive(Debug, Default)]
pub(super) struct Crowd {
    pub agents: Vec<Agent>,
    pub ignored: Ignored,
    /// No two who are farther apart than this can meet on this tick. Cells are twice as wide, so that all
    /// within reach of a point are in four.
    reach: f32,
    /// Where each bucket ends in `entries`.
    ends: Vec<u32>,
    entries: Vec<Entry>,
    buckets: Vec<u32>,
}

fn level(v: Vec3) -> Vec2 {
    vec2(v.x, v.z)
}

pub(super) fn flat(v: Vec2) -> Vec3 {
    Vec3::new(v.x, 0.0, v.y)
}

impl Crowd {
    /// Sorts the members into the grid.
    pub fn index(&mut self, dt: f32) {
        let (radius, speed) = self.agents.iter().fold((0.0, 0.0), |(radius, speed), agent| {
            (max(radius, agent.radius), max(speed, agent.velocity.length_squared()))
        });
        // One who is launched across the map must not make every cell that wide.
        self.reach = 2.0 * (radius + min(speed.sqrt() * dt, 4.0 * radius)) + COMFORTABLE;
        self.ends.clear();
        self.ends.resize((self.agents.len() * 4).next_power_of_two() + 1, 0);
        self.buckets.clear();
        for agent in &self.agents {
            let bucket = self.bucket(self.cell(level(agent.feet)));
            self.buckets.push(bucket as u32);
            self.ends[bucket + 1] += 1;
        }
        let mut total = 0;
        for count in &mut self.ends {
            total += std::mem::replace(count, total);
        }
        debug_assert!((self.ends.len() - 1).is_power_of_two(), "`bucket` masks a hash");
        self.entries.resize(self.agents.len(), Entry::default());
        for (index, (agent, &bucket)) in (0..).zip(self.agents.iter().zip(&self.buckets)) {
            let end = &mut self.ends[bucket as usize + 1];
            self.entries[*end as usize] = Entry { position: level(agent.feet), index };
            *end += 1;
        }
    }

    fn cell(&self, point: Vec2) -> [u32; 2] {
        // Shifted to be positive, so that the cast rounds down without a call to `floor`.
        let cells = point.as_dvec2() * f64::from(0.5 / self.reach) + f64::from(1_u32 << 31);
        [cells.x as u32, cells.y as u32]
    }

    /// The cells of any two-by-two block fall in four different buckets, so nobody is met twice.
    fn bucket(&self, [x, z]: [u32; 2]) -> usize {
        let mixed = ((x >> 1).wrapping_mul(0x9e37_79b1) ^ (z >> 1).wrapping_mul(0x85eb_ca6b)) >> 10;
        (mixed << 2 | (x & 1) << 1 | z & 1) as usize & (self.ends.len() - 2)
    }

    /// The others who are within reach of a member.
    #[inline]
    fn near(&self, index: u32) -> impl Iterator<Item = u32> {
        let here = level(self.agents[index as usize].feet);
        let [x, z] = self.cell(here - self.reach);
        let buckets = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[across, along]| {
            let bucket = self.bucket([x.wrapping_add(across), z.wrapping_add(along)]);
            &self.entries[self.ends[bucket] as usize..self.ends[bucket + 1] as usize]
        });
        let reaches = move |entry: &&Entry| {
            (entry.index != index) & (entry.position.distance_squared(here) < self.reach * self.reach)
        };
        buckets.into_iter().flatten().filter(reaches).map(|entry| entry.index)
    }

    /// Whether anyone is near enough for [`steer`](Self::steer) to matter.
    #[inline]
    pub fn has_neighbours(&self, index: u32) -> bool {
        self.near(index).next().is_some()
    }

    /// Those whom a member touches, or is closing on.
    pub fn touching(&self, index: u32) -> impl Iterator<Item = &Agent> {
        let meets = move |&other: &u32| self.meet(index, other, 1.0).is_some();
        self.near(index).filter(meets).take(MOST_NEIGHBOURS).map(|other| &self.agents[other as usize])
    }

    /// The level velocity that a member should try for, given the others. Calls `met` with each of them, and
    /// fences off those on whom it may not advance.
    pub fn steer(
        &self,
        (index, backs_off): (u32, bool),
        dt: f32,
        fences: &mut Vec<Plane>,
        mut met: impl FnMut(&Neighbour),
    ) -> Vec3 {
        let me = &self.agents[index as usize];
        let (mut velocity, mut count) = (if backs_off { -me.velocity } else { me.velocity }, 0);
        for (neighbour, push) in
            self.near(index).filter_map(|other| self.meet(index, other, dt)).take(MOST_NEIGHBOURS)
        {
            velocity += neighbour.away * push;
            fences.extend(neighbour.is_deep.then(|| Plane { normal: flat(neighbour.away), offset: 0.0 }));
            met(&neighbour);
            count += 1;
        }
        if count == 0 {
            return flat(velocity);
        }
        let fenced = project(flat(velocity), fences, 1e-4).unwrap_or_default();
        fenced.clamp_length_max(max(me.velocity.length(), me.hurry))
    }

    /// How one member finds another, and the speed at which it should give way.
    fn meet(&self, mine: u32, theirs: u32, dt: f32) -> Option<(Neighbour, f32)> {
        let (me, other) = (&self.agents[mine as usize], &self.agents[theirs as usize]);
        let axis_gap =
            |low: &Agent, high: &Agent| high.feet.y + high.radius - (low.feet.y + low.height - low.radius);
        let (radii, above) =
            (me.radius + other.radius, max(max(axis_gap(me, other), axis_gap(other, me)), 0.0));
        let is_solid = me.layers.meets(other.collides_with) && other.layers.meets(me.collides_with);
        if above >= radii || !is_solid || self.ignored.contains(me.id, other.id) {
            return None;
        }
        let apart = level(me.feet - other.feet);
        let distance = apart.length();
        let away = if distance > 1e-5 { apart / distance } else { parting(mine, theirs) };
        let gap = distance - (radii * radii - above * above).sqrt();
        let allowed = if gap > -COMFORTABLE { max(gap, 0.0) / dt } else { gap * min(FIRMNESS, 0.5 / dt) };
        let excess = (other.velocity - me.velocity).dot(away) - allowed;
        let neighbour = Neighbour { index: theirs, away, is_deep: gap < -SOFTNESS * radii };
        (excess > 0.0 || gap < COMFORTABLE)
            .then(|| (neighbour, max(excess, 0.0) * other.mass / (me.mass + other.mass)))
    }
}

/// Opposite ways for two who stand on the same spot, and different ways for each pair of a heap.
fn parting(mine: u32, theirs: u32) -> Vec2 {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let spot = |index: u32| Vec2::from_angle((index % 4096) as f32 * GOLDEN_ANGLE);
    (spot(mine) - spot(theirs)).normalize_or(if mine < theirs { Vec2::X } else { Vec2::NEG_X })
}
