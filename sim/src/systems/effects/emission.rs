//! One unbroken run of an emitter, as the state keeps it: when, and along what way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::scene::Particles;
use crate::scene::check::{self, Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::emitter::{Emitter, Trail, Waypoint};
use crate::{Content, ObjectId, Transform, value};

/// About how many waypoints span a particle's life. Fewer: a curved trail shows its corners. More: larger saves.
const WAYPOINTS: u64 = 48;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Emission {
    pub id: Option<ObjectId>,
    pub origin: Origin,
    pub seed: u64,
    pub start: u64,
    pub prewarmed: bool,
    pub stop: Option<u64>,
    pub trail: Trail,
}

reusing_clone!(Emission { id, origin, seed, start, prewarmed, stop, trail });

pub(super) fn waypoint(tick: u64, pose: &Transform, teleports: u32) -> Waypoint {
    Waypoint { tick, position: pose.position, rotation: pose.rotation, teleports }
}

/// A state may be loaded into an edit of its scene, in which the blueprint has no particles or is not there.
pub(super) fn particles(content: &Content, origin: Origin) -> Option<&Arc<Particles>> {
    content.blueprints.get(origin.0 as usize)?.source.def(&content.scene).look.particles.as_ref()
}

impl Emission {
    /// `salt` tells it from the others that start on the same tick.
    pub fn new(id: Option<ObjectId>, origin: Origin, salt: u64, from: Waypoint) -> Self {
        let (seed, start) = (value::hash(salt, &from.tick).hash, from.tick);
        Self { id, origin, seed, start, prewarmed: false, stop: None, trail: Trail::from_slice(&[from]) }
    }

    fn particles<'a>(&self, content: &'a Content) -> Option<&'a Arc<Particles>> {
        // An edit may also shift the blueprints of the scene's objects, but not their ids.
        particles(content, self.id.and_then(|id| content.authored(id)).unwrap_or(self.origin))
    }

    /// The ticks that its particles live, rounded up, and one more for pictures between two ticks.
    fn life(&self, content: &Content) -> u64 {
        self.particles(content).map_or(0, |def| content.settings().ticks(def.lifetime) + 2)
    }

    /// Whether it will never show another particle.
    pub fn is_over(&self, content: &Content, tick: u64) -> bool {
        let Some(def) = self.particles(content) else { return true };
        let flows = if def.rate == 0.0 { Some(0.0) } else { def.duration };
        let dry = flows.map(|seconds| self.start.saturating_add(content.settings().ticks(seconds)));
        let end = dry.into_iter().chain(self.stop).min();
        end.is_some_and(|end| end.saturating_add(self.life(content)) < tick)
    }

    /// Notes where it is now, and forgets where it was before its oldest particle was born.
    pub fn follow(&mut self, content: &Content, now: Waypoint) {
        let life = self.life(content);
        let place = |it: &Waypoint| (it.position, it.rotation);
        if let Some(&last) = self.trail.last().filter(|last| last.tick.saturating_add(1) < now.tick) {
            // A static object is followed only from its first change on, and stood still until then.
            self.trail.push(Waypoint { tick: now.tick - 1, ..last });
        }
        let needless = match &*self.trail {
            [.., last] if last.tick >= now.tick => true,
            [.., before, last] if before.teleports == now.teleports => {
                last.tick - before.tick < life.div_ceil(WAYPOINTS)
                    || place(before) == place(last) && place(last) == place(&now)
            }
            _ => false,
        };
        if needless {
            self.trail.pop();
        }
        self.trail.retain(|it| it.tick < now.tick);
        self.trail.push(now);
        let stale = self.trail.partition_point(|it| it.tick.saturating_add(life) < now.tick);
        self.trail.drain(..stale.saturating_sub(1));
    }

    pub fn shown(&self, content: &Content) -> Option<Emitter> {
        let (particles, settings) = (Arc::clone(self.particles(content)?), content.settings());
        Some(Emitter {
            id: self.id,
            seed: value::hash(self.seed, &(settings.seed, particles.seed)).hash,
            start: self.start,
            prewarmed: self.prewarmed && particles.duration.is_none(),
            stop: self.stop,
            tick_rate: settings.tick_rate,
            trail: self.trail.clone(),
            particles,
        })
    }

    pub fn check(&self) -> Checked {
        if self.trail.is_empty() || !self.trail.is_sorted_by(|a, b| a.tick < b.tick) {
            return Err(Invalid::new("trail", "is empty or out of order"));
        }
        self.trail.iter().try_for_each(|it| check::rotation("trail.rotation", it.rotation))
    }
}
