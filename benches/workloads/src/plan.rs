//! The workloads, as data.

use std::collections::BTreeSet;
use std::sync::Arc;

use tickwork_sim::Rng;
use tickwork_sim::math::{Vec3, vec3};

use crate::level::{self, Block, Terrain, somewhere};

/// A scene to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// 1,000 characters wander on the level and collide with each other.
    Crowd,
    /// 10,000 projectiles fly at 300 m/s in a room around the level, and each hit is replaced.
    Bullets,
    /// 1,000 boxes fall into a pile that never sleeps.
    Pile,
    /// 100,000 movers with no shapes drift, spin and slow.
    Drift,
    /// 16 characters, 200 boxes, 64 spawners and 200 projectiles share the middle of the level.
    Match,
}

impl Workload {
    /// Every workload.
    pub const ALL: [Self; 5] = [Self::Crowd, Self::Bullets, Self::Pile, Self::Drift, Self::Match];

    /// Its name on command lines and in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crowd => "crowd",
            Self::Bullets => "bullets",
            Self::Pile => "pile",
            Self::Drift => "drift",
            Self::Match => "match",
        }
    }

    /// The scene at its usual size.
    pub fn plan(self) -> Plan {
        self.scaled(1)
    }

    /// The scene with `times` the objects at the same density.
    pub fn scaled(self, times: usize) -> Plan {
        let (rng, stretch) = (&mut Rng::new(self as u64), (times as f32).sqrt());
        let mut plan = Plan::empty(self);
        if matches!(self, Self::Crowd | Self::Bullets | Self::Match) {
            plan.terrain = Some(level::terrain(100.0 * stretch));
            plan.blocks = level::blocks(rng, 200 * times, 100.0 * stretch);
        }
        match self {
            // They walk 27.5 m at most, so none reaches the edge.
            Self::Crowd => plan.characters = plan.clear_places(rng, 1000 * times, 72.0 * stretch),
            Self::Bullets => plan.add_bullets(rng, 10_000 * times, 100.0 * stretch),
            Self::Pile => (0..times).for_each(|pile| plan.add_pile(vec3(pile as f32 * 60.0, 0.0, 0.0))),
            Self::Drift => {
                plan.drifters = (0..100_000 * times).map(|_| Drifter::random(rng, stretch)).collect()
            }
            Self::Match => plan.add_match(rng, times, 20.0 * stretch),
        }
        plan
    }
}

/// Everything that is in a scene.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Which scene it is.
    pub workload: Workload,
    /// The ground.
    pub terrain: Option<Terrain>,
    /// Static boxes.
    pub blocks: Vec<Block>,
    /// The feet of default characters that pick a new heading every 2 s.
    pub characters: Vec<Vec3>,
    /// Whether each character plays the clips of a 41-joint rig.
    pub animated: bool,
    /// Rigid bodies.
    pub boxes: Boxes,
    /// Pickups with a radius of [`Plan::PICKUP_RADIUS`], which come back after 5 s.
    pub spawners: Vec<Vec3>,
    /// Movers with no shape.
    pub drifters: Vec<Drifter>,
    /// Projectiles.
    pub guns: Guns,
}

/// Cubes that are rigid bodies, with friction 0.5.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    /// Where they start.
    pub centers: Vec<Vec3>,
    /// Metres.
    pub side: f32,
    /// Kilograms.
    pub mass: f32,
    /// Whether they may sleep.
    pub sleep: bool,
}

/// A mover with friction [`Drifter::FRICTION`].
#[derive(Clone, Copy, Debug)]
pub struct Drifter {
    /// Metres.
    pub position: Vec3,
    /// [`Drifter::SPEED`], in some direction.
    pub velocity: Vec3,
    /// Radians a second.
    pub spin: Vec3,
}

/// Keeps a number of projectiles in flight. Each has a radius of 2 cm and weighs 10 g.
#[derive(Clone, Debug, Default)]
pub struct Guns {
    /// How many.
    pub in_flight: usize,
    /// Ticks until one that has hit nothing is replaced.
    pub lifetime: u32,
    /// Taken in turn, over and over, so that neither engine is timed making random numbers.
    pub shots: Arc<[Shot]>,
}

/// The start of a projectile.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// Metres.
    pub origin: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
}

impl Drifter {
    /// Velocity and spin decay by e to the minus this, each second.
    pub const FRICTION: f32 = 0.1;
    /// Metres a second, at the start.
    pub const SPEED: f32 = 5.0;

    fn random(rng: &mut Rng, stretch: f32) -> Self {
        Self {
            position: somewhere(rng, 100.0 * stretch),
            velocity: rng.direction() * Self::SPEED,
            spin: rng.direction() * rng.range(0.5..3.0),
        }
    }
}

impl Guns {
    /// The shot that follows `fired` others.
    pub fn shot(&self, fired: u64) -> Shot {
        self.shots[(fired % self.shots.len() as u64) as usize]
    }
}

impl Plan {
    /// Metres.
    pub const PICKUP_RADIUS: f32 = 0.5;

    fn empty(workload: Workload) -> Self {
        Self {
            workload,
            terrain: None,
            blocks: Vec::new(),
            characters: Vec::new(),
            animated: false,
            boxes: Boxes::default(),
            spawners: Vec::new(),
            drifters: Vec::new(),
            guns: Guns::default(),
        }
    }

    /// The same with `count` more static boxes, all around the level and out of everything's reach.
    #[must_use]
    pub fn with_distant_statics(mut self, count: usize) -> Self {
        let rng = &mut Rng::new(count as u64);
        let places = std::iter::repeat_with(|| somewhere(rng, 1000.0));
        let distant = places.filter(|place| place.abs().max_element() > 200.0).take(count);
        self.blocks.extend(distant.map(|place| Block::upright(place, Vec3::ONE)));
        self
    }

    /// Places just over the ground that are clear of the blocks and of each other.
    fn clear_places(&self, rng: &mut Rng, count: usize, reach: f32) -> Vec<Vec3> {
        let mut taken = BTreeSet::new();
        let cells = std::iter::repeat_with(|| somewhere(rng, reach).round());
        let fresh = cells.filter(|cell| taken.insert((cell.x as i32, cell.z as i32)));
        let clear = fresh.filter(|&cell| !self.blocks.iter().any(|block| block.covers(cell, 0.5)));
        clear.take(count).map(|cell| level::ground(cell.x, cell.z) + Vec3::Y * 0.2).collect()
    }

    fn add_bullets(&mut self, rng: &mut Rng, count: usize, reach: f32) {
        self.blocks.extend(level::room(reach));
        let shot = |_| Shot {
            origin: somewhere(rng, reach - 1.0).with_y(rng.range(5.0..16.0)),
            velocity: rng.direction() * 300.0,
        };
        self.guns = Guns { in_flight: count, lifetime: 300, shots: (0..count * 4).map(shot).collect() };
    }

    fn add_pile(&mut self, at: Vec3) {
        self.blocks.push(Block::upright(at - Vec3::Y * 0.5, vec3(60.0, 1.0, 60.0)));
        let center = |index: usize| {
            let (x, z, layer) = ((index % 10) as f32, (index / 10 % 10) as f32, index / 100);
            let shift = 0.6 * (layer % 2) as f32 - 5.7;
            at + vec3(x * 1.2 + shift, layer as f32 * 1.2 + 0.6, z * 1.2 + shift)
        };
        self.boxes.centers.extend((0..1000).map(center));
        (self.boxes.side, self.boxes.mass) = (1.0, 1.0);
    }

    fn add_match(&mut self, rng: &mut Rng, times: usize, reach: f32) {
        let mut places = self.clear_places(rng, (16 + 200 + 64) * times, reach).into_iter();
        let mut take = |count: usize, lift: f32| -> Vec<Vec3> {
            places.by_ref().take(count * times).map(|place| place + Vec3::Y * lift).collect()
        };
        self.characters = take(16, 0.0);
        self.boxes = Boxes { centers: take(200, 0.3), side: 0.6, mass: 20.0, sleep: true };
        self.spawners = take(64, 0.5);
        // Shots at places a few metres away hit boxes often enough to keep about half of them awake.
        let shot = |_| {
            let origin = somewhere(rng, reach) + Vec3::Y * 1.5;
            let (x, z) = (origin.x + rng.range(-12.0..12.0), origin.z + rng.range(-12.0..12.0));
            let target = level::ground(x, z) + Vec3::Y * rng.range(0.0..2.5);
            Shot { origin, velocity: (target - origin).normalize_or(Vec3::X) * 100.0 }
        };
        self.guns =
            Guns { in_flight: 200 * times, lifetime: 20, shots: (0..8192 * times).map(shot).collect() };
    }
}
