//! Hiding corrections: what a rollback moved is drawn where it was, and slides to where it is.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tickwork_sim::math::{Quat, Vec3};
use tickwork_sim::snapshot::{Snapshot, View};
use tickwork_sim::{ObjectId, Transform};

/// The time in which an error halves. Shorter: corrections show as jerks. Longer: what is drawn trails the truth.
const HALF_LIFE: Duration = Duration::from_millis(60);
/// Metres of error past which an object jumps: sliding that far would take it through walls.
const FURTHEST: f32 = 4.0;
/// Metres and radians of error that nobody sees.
const UNSEEN: f32 = 1e-3;

#[derive(Clone, Copy, Debug, Default)]
struct Offset {
    position: Vec3,
    rotation: Quat,
}

impl Offset {
    fn shows(&self) -> bool {
        let distance = self.position.length();
        distance <= FURTHEST && (distance > UNSEEN || self.rotation.xyz().length() > UNSEEN / 2.0)
    }
}

/// How far from its place each object is drawn. None of it reaches the sim.
///
/// In a [`Client`](crate::Client)'s input callback the sim is at the tick that was drawn last, as a rollback has left
/// it. Give both snapshots of that tick to [`correct`](Self::correct), and [`apply`](Self::apply) the result to those
/// that you draw.
#[derive(Clone, Debug, Default)]
pub struct Smoothing {
    offsets: BTreeMap<ObjectId, Offset>,
}

/// The instances come last, so that theirs is the offset of an object that is also looked through.
fn places(snapshot: &Snapshot) -> impl Iterator<Item = (ObjectId, Transform, u32)> {
    let views = snapshot.players.iter().map(|(_, view)| view).chain(&snapshot.cameras);
    let views = views.filter_map(|view| Some((view.id?, view.eye, view.teleports)));
    views.chain(snapshot.instances.iter().map(|it| (it.id, it.transform, it.teleports)))
}

impl Smoothing {
    /// Takes one tick as it was `drawn`, with the offsets applied, and as it is now known to be. What is new or has
    /// teleported is not smoothed; nor is anything, if they are of different ticks or levels.
    pub fn correct(&mut self, drawn: &Snapshot, known: &Snapshot) {
        self.offsets.clear();
        if drawn.tick != known.tick || !Arc::ptr_eq(&drawn.content, &known.content) {
            return;
        }
        let before: BTreeMap<_, _> =
            places(drawn).map(|(id, place, teleports)| (id, (place, teleports))).collect();
        for (id, now, teleports) in places(known) {
            let was = before.get(&id).filter(|was| was.1 == teleports).map_or(now, |was| was.0);
            let rotation = (was.rotation * now.rotation.inverse()).normalize();
            match (Offset { position: was.position - now.position, rotation }) {
                offset if offset.shows() => self.offsets.insert(id, offset),
                _ => self.offsets.remove(&id),
            };
        }
    }

    /// Lets the offsets shrink.
    pub fn fade(&mut self, elapsed: Duration) {
        let left = 0.5_f32.powf(elapsed.div_duration_f32(HALF_LIFE));
        self.offsets.retain(|_, offset| {
            *offset = Offset {
                position: offset.position * left,
                rotation: Quat::IDENTITY.slerp(offset.rotation, left),
            };
            offset.shows()
        });
    }

    /// Moves the instances, lights and views of a fresh snapshot to where they are to be drawn.
    pub fn apply(&self, snapshot: &mut Snapshot) {
        for instance in &mut snapshot.instances {
            if let Some(offset) = self.offsets.get(&instance.id) {
                instance.transform.position += offset.position;
                instance.transform.rotation = offset.rotation * instance.transform.rotation;
            }
        }
        for light in &mut snapshot.lights {
            light.position += self.shift(light.id);
        }
        let views = snapshot.players.iter_mut().map(|(_, view)| view).chain(&mut snapshot.cameras);
        views.for_each(|view| self.apply_to_view(view));
    }

    /// Moves a view along with its object. It is never turned: aim must be exact.
    pub fn apply_to_view(&self, view: &mut View) {
        view.eye.position += self.shift(view.id);
    }

    fn shift(&self, id: Option<ObjectId>) -> Vec3 {
        id.and_then(|id| self.offsets.get(&id)).map_or(Vec3::ZERO, |offset| offset.position)
    }
}
