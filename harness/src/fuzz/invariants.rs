//! What must hold in any game. A step checks that the state is finite; the rest is here.

use std::collections::BTreeMap;

use tickwork_render_null::NullRenderer;
use tickwork_sim::math::Vec3;
use tickwork_sim::scene::Control;
use tickwork_sim::snapshot::Snapshot;
use tickwork_sim::{
    Body, Cast, Character, Collider, EventKind, Filter, Look, Object, ObjectId, Shape, Sim, Velocity, World,
};

/// How squarely a character's centre must cross a surface to have gone through it, as a cosine. Lower: at a
/// low tick rate, the chord of a slide around a corner counts.
const HEAD_ON: f32 = 0.5;

/// An invariant's name, and how it is broken.
pub(super) type Breach = (&'static str, String);

/// Watches one run.
pub(super) struct Invariants {
    renderer: NullRenderer,
    snapshot: Snapshot,
    walkers: BTreeMap<ObjectId, Walker>,
}

/// A character, as it was on the last tick.
struct Walker {
    centre: Vec3,
    /// One changes at a teleport, and the other when a player is given the character, wherever that puts it.
    placing: (Option<Look>, Option<Control>),
    /// Ticks in a row that it has been deep in a solid.
    stuck: u32,
}

impl Invariants {
    pub fn new(sim: &Sim) -> Self {
        Self { renderer: NullRenderer::new(), snapshot: sim.snapshot(), walkers: BTreeMap::new() }
    }

    pub fn check(&mut self, sim: &Sim) -> Result<(), Breach> {
        let world = sim.world();
        inside_the_world(world)?;
        let mut before = std::mem::take(&mut self.walkers);
        if world.events().iter().any(|event| event.kind == EventKind::Level) {
            before.clear();
        }
        for &id in world.objects_with::<Character>().as_slice() {
            self.walkers.extend(follow(world, id, before.get(&id))?.map(|walker| (id, walker)));
        }
        sim.snapshot_into(&mut self.snapshot);
        self.renderer.check(&self.snapshot).map_err(|error| ("finite state", error.to_string()))
    }
}

/// Projectiles and movers fly off by design.
fn inside_the_world(world: &World) -> Result<(), Breach> {
    let mut gone = world
        .events()
        .iter()
        .filter(|event| event.kind == EventKind::OutOfBounds)
        .filter_map(|event| event.object);
    let Some(id) = gone.find(|&id| world.has::<Character>(id) || world.has::<Body>(id)) else {
        return Ok(());
    };
    let place = world.transform(id).map(|transform| transform.position).unwrap_or_default();
    Err(("inside the world", format!("{} left the world's bounds at {place:.2}", world.label(id))))
}

/// Checks a character against the solids that stand still: what moves may crush it or pass over it.
fn follow(world: &World, id: ObjectId, before: Option<&Walker>) -> Result<Option<Walker>, Breach> {
    let (Ok(object), Ok(collider), Ok(transform)) =
        (world.get::<Object>(id), world.get::<Collider>(id), world.transform(id))
    else {
        return Ok(None);
    };
    // One that is attached is held, and meets nothing.
    let is_solid = object.is_active() && !object.ghost && world.parent(id).is_none();
    let (Shape::Capsule { radius, height }, true) = (collider.shape, is_solid) else {
        return Ok(None);
    };
    let blocks = |other: ObjectId| {
        !world.has::<Velocity>(other)
            && world.get::<Collider>(other).is_ok_and(|it| it.meets(&collider))
            && !world.is_ignoring(id, other)
    };
    let centre = transform.position + Vec3::Y * height / 2.0;
    let placing = (world.get::<Look>(id).ok(), world.with(id, |it: &Character| it.control).ok());
    let filter = Filter::default().excluding(id);
    let breach = |name: &'static str, how: &str, solid: ObjectId| {
        (name, format!("{} {how} {} at {:.2}", world.label(id), world.label(solid), transform.position))
    };
    if let Some(before) = before.filter(|before| before.placing == placing)
        && let Some(direction) = (centre - before.centre).try_normalize()
    {
        let hits =
            world.cast_all(Cast::ray(before.centre, direction, centre.distance(before.centre)), &filter);
        if let Some(hit) = hits
            .iter()
            .find(|hit| hit.distance > 0.0 && hit.normal.dot(direction) < -HEAD_ON && blocks(hit.object))
        {
            return Err(breach("not through a solid", "went through", hit.object));
        }
    }
    let core = Shape::Capsule { radius: radius / 2.0, height: height - radius };
    let inside = world.overlap(core, centre, &filter).as_slice().iter().copied().find(|&other| blocks(other));
    let stuck = inside.map_or(0, |_| before.map_or(0, |before| before.stuck) + 1);
    match inside {
        // Recovery from a deep overlap takes up to 30 ticks at any rate.
        Some(solid) if stuck > world.content().settings().tick_rate.max(60) => {
            Err(breach("not stuck in a solid", "is stuck in", solid))
        }
        _ => Ok(Some(Walker { centre, placing, stuck })),
    }
}
