//! The characters as agents see them, and who is near whom.

use smallvec::SmallVec;

use super::{Agent, AgentStatus};
use crate::kernels::navigation::{Disc, level};
use crate::math::{Vec2, Vec3, max, min};
use crate::{Character, Collider, Layers, ObjectId};

/// Seconds of its own walking within which an agent heeds others. Less: they swerve late. More: slower.
const SIGHT: f32 = 0.8;
/// The most radii that this comes to, so that one runner does not make every cell huge.
const FARTHEST_SIGHT: f32 = 12.0;
/// The most neighbours that an agent answers to.
const MOST_NEIGHBOURS: usize = 10;
/// The most characters that it looks at in each row of cells, which bounds the work in a heap.
const MOST_IN_ROW: usize = 128;

/// A character at the start of the tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub id: ObjectId,
    pub disc: Disc,
    pub bottom: f32,
    pub top: f32,
    /// The speed at which it would go.
    pub speed: f32,
    pub layers: Layers,
    pub collides_with: Layers,
    pub conduct: Conduct,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Conduct {
    /// It does its half of the avoiding. When either of two is pressing, the one with farther to go does it all.
    Avoiding { left: f32, is_pressing: bool },
    /// It stands where its goal was.
    Arrived(Vec3),
    /// It goes its own way, or stands.
    Heedless,
}

impl Member {
    pub fn new(
        id: ObjectId,
        feet: Vec3,
        velocity: Vec3,
        character: &Character,
        collider: Option<&Collider>,
        agent: Option<&Agent>,
    ) -> Self {
        let profile = &character.profile;
        let conduct = match agent.map(|agent| (agent.status(), agent)) {
            Some((AgentStatus::Walking, Agent { avoid: true, progress, .. })) => {
                Conduct::Avoiding { left: progress.left, is_pressing: progress.pressing > 0 }
            }
            Some((AgentStatus::Arrived, agent)) => Conduct::Arrived(agent.target),
            _ => Conduct::Heedless,
        };
        Self {
            id,
            disc: Disc { at: level(feet), velocity: level(velocity), radius: profile.radius },
            bottom: feet.y,
            top: feet.y + profile.height,
            speed: if agent.is_some_and(|agent| agent.run) { profile.run_speed } else { profile.walk_speed },
            layers: collider.map_or(Layers::NONE, |it| it.layers),
            collides_with: collider.map_or(Layers::NONE, |it| it.collides_with),
            conduct,
        }
    }

    /// How far from its middle it heeds things.
    pub fn sight(&self) -> f32 {
        2.0 * self.disc.radius + min(self.speed * SIGHT, FARTHEST_SIGHT * self.disc.radius)
    }

    pub fn meets(&self, layers: Layers, collides_with: Layers) -> bool {
        self.layers.meets(collides_with) && layers.meets(self.collides_with)
    }

    /// Whether it stands still, and will not make way.
    pub fn is_standing(&self) -> bool {
        match self.conduct {
            Conduct::Avoiding { .. } => false,
            Conduct::Arrived(_) => true,
            Conduct::Heedless => self.disc.velocity.length_squared() < 0.25,
        }
    }
}

/// With the gap to each, the nearest first.
pub(super) type Neighbours<'a> = SmallVec<[(f32, &'a Member); MOST_NEIGHBOURS + 1]>;

/// Every character, sorted by the cell of a grid that it is in, row by row.
#[derive(Default)]
pub(super) struct Company {
    members: Vec<Member>,
    /// A cell, and the place of a member of it.
    cells: Vec<(u64, u32)>,
    width: f32,
}

impl Company {
    pub fn clear(&mut self) {
        self.members.clear();
    }

    pub fn add(&mut self, member: Member) {
        self.members.push(member);
    }

    pub fn index(&mut self) {
        self.members.sort_unstable_by_key(|member| member.id);
        let widest = self.members.iter().fold(0.0, |widest, member| max(widest, member.disc.radius));
        self.width = widest + self.members.iter().fold(0.0, |sight, member| max(sight, member.sight()));
        let mut cells = std::mem::take(&mut self.cells);
        cells.clear();
        cells.extend(self.members.iter().zip(0..).map(|(member, at)| (self.cell(member.disc.at), at)));
        cells.sort_unstable();
        self.cells = cells;
    }

    fn cell(&self, point: Vec2) -> u64 {
        // Shifted to be positive, so that the cast rounds down.
        let cells = (point.as_dvec2() / f64::from(self.width))
            .clamp(glam::DVec2::splat(-1e9), glam::DVec2::splat(1e9))
            + 2e9;
        (cells.y as u64) << 32 | cells.x as u64
    }

    /// The nearest others that a member can see and would collide with.
    pub fn near(&self, me: &Member) -> Neighbours<'_> {
        let (mut found, middle, sight) = (Neighbours::new(), self.cell(me.disc.at), me.sight());
        for row in [middle - (1 << 32), middle, middle + (1 << 32)] {
            let rest = &self.cells[self.cells.partition_point(|it| it.0 < row - 1)..];
            for &(_, at) in rest.iter().take(MOST_IN_ROW).take_while(|it| it.0 <= row + 1) {
                let other = &self.members[at as usize];
                let (squared, range) =
                    (other.disc.at.distance_squared(me.disc.at), sight + other.disc.radius);
                if squared < range * range
                    && other.id != me.id
                    && other.bottom < me.top
                    && me.bottom < other.top
                    && me.meets(other.layers, other.collides_with)
                {
                    let gap = squared.sqrt() - me.disc.radius - other.disc.radius;
                    found.insert(found.partition_point(|it| it.0 <= gap), (gap, other));
                    found.truncate(MOST_NEIGHBOURS);
                }
            }
        }
        found
    }
}
