//! An emitter in a snapshot, and the closed form that gives its particles at any moment.
//!
//! Particle *n* of the steady flow is born about *n* / `rate` seconds after the start, and draws all of its chances from a
//! hash of the seed and *n*. Under a constant acceleration and a linear drag its flight can be integrated exactly, so
//! nothing is stepped and nothing is kept.

use std::f32::consts::TAU;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Particles;
use crate::math::{self, Quat, Vec3, Vec4, vec3};
use crate::{Aabb, ObjectId};

/// Where an emitter was on one tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waypoint {
    /// When.
    pub tick: u64,
    /// Metres.
    pub position: Vec3,
    /// Turns the `area` and the `velocity`.
    pub rotation: Quat,
    /// Where this differs from the waypoint before, the emitter jumped.
    pub teleports: u32,
}

pub(crate) type Trail = SmallVec<[Waypoint; 2]>;

/// One unbroken run of an emitter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emitter {
    /// Its object, which may be gone by now; `None` for what [`World::play_effect`](crate::World::play_effect) made.
    pub id: Option<ObjectId>,
    /// What it gives off.
    pub particles: Arc<Particles>,
    /// With a particle's number, it decides all of that particle's chances.
    pub seed: u64,
    /// The tick on which it started.
    pub start: u64,
    /// Whether its `rate` was flowing long before that, as it is for what a level starts with.
    pub prewarmed: bool,
    /// The tick on which it stopped. Those that it had given off by then live on.
    pub stop: Option<u64>,
    pub(crate) tick_rate: u32,
    /// Never empty.
    pub(crate) trail: Trail,
}

/// One particle at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Metres.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// Its width, in metres.
    pub size: f32,
    /// Linear RGBA.
    pub color: [f32; 4],
    /// How it is turned on the screen, in radians.
    pub angle: f32,
    /// The share of its life that is over, from 0 to 1.
    pub age: f32,
    /// From 0 to 1, and the same all its life: for a renderer to tell it from the others by.
    pub chance: f32,
}

impl Emitter {
    /// Where it has been while its living particles were born, oldest first.
    pub fn trail(&self) -> &[Waypoint] {
        &self.trail
    }

    /// A box that its particles stay in, as seen from `eye`.
    pub fn bounds(&self, eye: Vec3) -> Aabb {
        let def = &*self.particles;
        let (coasted, pushed) = flight(def.drag, def.lifetime);
        let fastest = def.velocity.length() + def.acceleration.length() * coasted;
        let width = def.sizes.iter().copied().fold(0.0, math::max) + fastest * def.stretch;
        if def.around_view {
            return Aabb::around(eye, def.area * 0.5).grown(width);
        }
        let sources = self.trail.iter().map(|it| it.position);
        let reach = def.area.length() * 0.5 + def.velocity.length() * coasted + def.sway + width;
        Aabb::of(sources.flat_map(|from| [from, from + def.acceleration * pushed])).grown(reach)
    }

    /// Visits the particles that are alive at `tick`, which may lie between the snapshot's tick and the one before.
    /// `eye` matters only to weather.
    pub fn each_particle(&self, tick: f64, eye: Vec3, mut visit: impl FnMut(Particle)) {
        let def = &*self.particles;
        let seconds = |tick: f64| (tick - self.start as f64) / f64::from(self.tick_rate);
        let (now, lifetime, rate) = (seconds(tick), f64::from(def.lifetime), f64::from(def.rate));
        let mut show = |dice, born: f64| {
            self.particle(dice, born, now, eye).into_iter().for_each(&mut visit);
        };
        if (0.0..lifetime).contains(&now) {
            (0..def.burst).for_each(|number| show(Dice::new(!self.seed, number.into()), 0.0));
        }
        let ends = [self.stop.map(|stop| seconds(stop as f64)), def.duration.map(f64::from)];
        let last = ends.into_iter().flatten().fold(now, |last, end| if end < last { end } else { last });
        let first = if self.prewarmed || now > lifetime { now - lifetime } else { 0.0 };
        for number in (first * rate).floor() as i64..(last * rate).ceil() as i64 {
            let mut dice = Dice::new(self.seed, number);
            let born = (number as f64 + f64::from(dice.roll())) / rate;
            if born <= last {
                show(dice, born);
            }
        }
    }

    /// `born` and `now` are seconds from the start.
    fn particle(&self, mut dice: Dice, born: f64, now: f64, eye: Vec3) -> Option<Particle> {
        let def = &*self.particles;
        let [life, speed, size] = [(); 3].map(|()| 1.0 - def.variation * dice.roll());
        let seconds = (now - born) as f32;
        let age = seconds / (def.lifetime * life);
        if !(0.0..1.0).contains(&age) {
            return None;
        }
        let (source, turn) = self.pose(if def.attached { now } else { born });
        let place = (dice.vector() - 0.5) * def.area;
        let launch = turn * scattered(def.velocity, def.spread, &mut dice) * speed;
        let (coasted, pushed) = flight(def.drag, seconds);
        let mut travel = launch * coasted + def.acceleration * pushed;
        if def.sway > 0.0 {
            let (phases, paces) = (dice.vector() * TAU, dice.vector() * 1.5 + 1.0);
            travel += (phases + paces * seconds).map(math::sin) * def.sway * math::min(seconds, 1.0);
        }
        let mut color = along(&def.colors, age, |color| Vec4::from(*color));
        let position = if def.around_view {
            let cells = (place + travel - eye) / def.area;
            let inside = cells - cells.round();
            // It fades toward the box's faces, where it would otherwise be seen to jump.
            color.w *= math::min((0.5 - inside.abs().max_element()) * 8.0, 1.0);
            eye + inside * def.area
        } else {
            source + turn * place + travel
        };
        let (chance, spin) = (dice.roll(), (dice.roll() * 2.0 - 1.0) * def.spin);
        Some(Particle {
            position,
            velocity: launch * (1.0 - def.drag * coasted) + def.acceleration * coasted,
            size: along(&def.sizes, age, |size| Vec4::splat(*size)).x * size,
            color: color.to_array(),
            angle: if def.spin == 0.0 { 0.0 } else { chance * TAU + spin * seconds },
            age,
            chance,
        })
    }

    /// Where it was, `seconds` after its start.
    fn pose(&self, seconds: f64) -> (Vec3, Quat) {
        let tick = self.start as f64 + seconds * f64::from(self.tick_rate);
        let next = self.trail.partition_point(|it| (it.tick as f64) < tick).min(self.trail.len() - 1);
        let (from, to) = (&self.trail[next.saturating_sub(1)], &self.trail[next]);
        if from.tick == to.tick || from.teleports != to.teleports {
            return (to.position, to.rotation);
        }
        let share = ((tick - from.tick as f64) / (to.tick - from.tick) as f64).clamp(0.0, 1.0) as f32;
        (from.position.lerp(to.position, share), from.rotation.lerp(to.rotation, share))
    }
}

/// How far a unit of starting velocity, and a unit of acceleration, have carried a particle after `seconds`.
fn flight(drag: f32, seconds: f32) -> (f32, f32) {
    /// Under this much decay the exact form loses its digits, and the start of its series serves.
    const SLIGHT: f32 = 0.01;
    let decay = drag * seconds;
    if decay < SLIGHT {
        return (seconds * (1.0 - decay / 2.0), seconds * seconds * (0.5 - decay / 6.0));
    }
    let coasted = -math::exp_m1(-decay) / drag;
    (coasted, (seconds - coasted) / drag)
}

/// `velocity`, turned to anywhere in a cone with even chances.
fn scattered(velocity: Vec3, spread: f32, dice: &mut Dice) -> Vec3 {
    let (out, around) = (dice.roll(), dice.roll());
    let Some(axis) = velocity.try_normalize() else { return Vec3::ZERO };
    let (right, up) = axis.any_orthonormal_pair();
    let ahead = 1.0 - out * (1.0 - math::cos(spread));
    let (sin, cos) = math::sin_cos(around * TAU);
    (axis * ahead + (right * cos + up * sin) * math::max(1.0 - ahead * ahead, 0.0).sqrt()) * velocity.length()
}

/// The value `share` of the way along evenly spaced `stops`.
fn along<T>(stops: &[T], share: f32, value: impl Fn(&T) -> Vec4) -> Vec4 {
    let place = share * stops.len().saturating_sub(1) as f32;
    let at = |index: usize| stops.get(index).or(stops.last()).map_or(Vec4::ZERO, &value);
    at(place as usize).lerp(at(place as usize + 1), place - place.floor())
}

/// One particle's chances: SplitMix64.
struct Dice(u64);

impl Dice {
    fn new(seed: u64, number: i64) -> Self {
        Self(Self(seed ^ Self(number as u64).next()).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From 0 up to 1.
    fn roll(&mut self) -> f32 {
        (self.next() >> 40) as f32 / (1 << 24) as f32
    }

    fn vector(&mut self) -> Vec3 {
        vec3(self.roll(), self.roll(), self.roll())
    }
}
