//! Poses and velocities of one state, each looked up once however many agents observe it.

use std::cell::Cell;

use tickwork::{ObjectId, Transform, Velocity, World};

/// A prime, so that the high bits of an id, which part static objects from moving ones, count too.
const PLACES: usize = 17;

pub struct Poses<'a> {
    pub world: &'a World,
    transforms: Cache<Transform>,
    velocities: Cache<Velocity>,
}

/// Direct-mapped: of two objects with one place, the later evicts the earlier.
struct Cache<T>([Cell<Option<(ObjectId, T)>>; PLACES]);

impl<T: Copy> Cache<T> {
    fn new() -> Self {
        Self([const { Cell::new(None) }; _])
    }

    #[inline]
    fn get(&self, id: ObjectId, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let place = &self.0[(id.to_bits() % PLACES as u64) as usize];
        match place.get() {
            Some((known, value)) if known == id => Some(value),
            _ => read().inspect(|&value| place.set(Some((id, value)))),
        }
    }
}

impl<'a> Poses<'a> {
    pub fn new(world: &'a World) -> Self {
        Self { world, transforms: Cache::new(), velocities: Cache::new() }
    }

    #[inline]
    pub fn transform(&self, id: ObjectId) -> Option<Transform> {
        self.transforms.get(id, || self.world.transform(id).ok())
    }

    #[inline]
    pub fn velocity(&self, id: ObjectId) -> Option<Velocity> {
        self.velocities.get(id, || self.world.velocity(id).ok())
    }
}
