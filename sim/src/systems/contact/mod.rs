//! From touches to `contact` events.
//!
//! Each system reports every touch that it finds, on every tick. Here they are sorted and compared with the
//! last tick's pairs: a new pair is an event. Only beginnings and ends touch the objects, so a resting pile
//! costs one merge of two sorted lists.

use serde::{Deserialize, Serialize};

use crate::scene::check::{Checked, Invalid};
use crate::scene::components::Collisions;
use crate::systems::body;
use crate::world::broad::{Colliders, Role};
use crate::world::patch::Patch;
use crate::world::touches::Touch;
use crate::{Detail, EventKind, Object, ObjectId, Result, Velocity, World};

/// Two objects, the lower id first.
type Pair = (ObjectId, ObjectId);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Touching {
    a: ObjectId,
    b: ObjectId,
    /// It began while one of them ignored collisions, and so counts for neither.
    silent: bool,
}

/// What touches what.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contacts {
    /// In order.
    pairs: Vec<Touching>,
    /// In order. Static objects keep theirs here, so that being touched does not move them into the state.
    statics: Vec<(ObjectId, Collisions)>,
}

reusing_clone!(Contacts { pairs, statics });

impl Contacts {
    pub fn check(&self) -> Checked {
        if self.pairs.is_sorted_by_key(|it| (it.a, it.b)) && self.statics.is_sorted_by_key(|it| it.0) {
            return Ok(());
        }
        Err(Invalid::new("pairs", "are out of order"))
    }
}

pub(crate) fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let mut contacts = patch.saved::<Contacts>()?;
    contacts.pairs.iter_mut().for_each(|it| (it.a, it.b) = (it.a.min(it.b), it.a.max(it.b)));
    contacts.pairs.sort_unstable_by_key(|it| (it.a, it.b));
    contacts.statics.retain(|it| it.0.is_scenery());
    contacts.statics.sort_unstable_by_key(|it| it.0);
    *world.resources.get_mut() = contacts;
    Ok(())
}

#[derive(Default)]
struct Scratch {
    /// Each report's pair and place.
    order: Vec<(Pair, u32)>,
    /// Last tick's pairs while the new ones are written, and then memory for the next time.
    before: Vec<Touching>,
    sleepers: body::SleepingSet,
}

pub(crate) fn step(world: &mut World) {
    let touches = std::mem::take(&mut world.touches);
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    let (list, Scratch { order, before, sleepers }) = (touches.as_slice(), &mut scratch);
    order.clear();
    order.extend(touches.pairs().iter().copied().zip(0..));
    // Systems report object by object, in order, so there is often nothing to do.
    if !touches.pairs().is_sorted() {
        order.chunk_by_mut(|a, b| a.0.0 == b.0.0).for_each(<[_]>::sort_unstable);
        order.sort_unstable();
    }
    let mut now = std::mem::take(before);
    now.clear();
    *before = std::mem::take(&mut world.resources.get_mut::<Contacts>().pairs);
    sleepers.fill(world);
    let mut floor = None;
    let mut old = &before[..];
    for reports in order.chunk_by(|a, b| a.0 == b.0) {
        let (a, b) = reports[0].0;
        while let Some(gone) = old.first().filter(|it| (it.a, it.b) < (a, b)) {
            if goes_on(world, gone, sleepers, &mut floor) {
                now.extend_from_slice(&old[..1]);
            }
            old = &old[1..];
        }
        if old.first().is_some_and(|it| (it.a, it.b) == (a, b)) {
            now.extend_from_slice(&old[..1]);
            old = &old[1..];
            continue;
        }
        let harder = |best: &Touch, next: &Touch| next.contact.impulse > best.contact.impulse;
        let touches = reports.iter().map(|&(_, at)| &list[at as usize]);
        let touch = touches
            .fold(&list[reports[0].1 as usize], |best, next| if harder(best, next) { next } else { best });
        now.push(Touching { a, b, silent: !begin(world, touch) });
    }
    now.extend(old.iter().filter(|gone| goes_on(world, gone, sleepers, &mut floor)));
    debug_assert!(now.is_sorted_by_key(|it| (it.a, it.b)), "the next tick merges with this list");
    world.resources.get_mut::<Contacts>().pairs = now;
    (world.touches, *world.scratch.systems.of()) = (touches, scratch);
}

/// Starts a touch, and says whether it counts.
fn begin(world: &mut World, touch: &Touch) -> bool {
    let both = [touch.object, touch.other];
    if both.iter().any(|&id| world.peek(id, |object: &Object| object.ignore_collisions) != Some(false)) {
        return false;
    }
    both.into_iter().for_each(|id| amend(world, id, |it| it.touching = it.touching.saturating_add(1)));
    world.events.push(EventKind::Contact, touch.object, touch.other).with(Detail::Contact(touch.contact));
    true
}

/// A pair that no system reported goes on if both lie still, as nothing looks at those, and otherwise ends. `floor` is
/// the last solid that was found still, since most lie on the same.
#[inline]
fn goes_on(
    world: &mut World,
    pair: &Touching,
    sleepers: &body::SleepingSet,
    floor: &mut Option<ObjectId>,
) -> bool {
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let mut rests = |id| {
        if sleepers.contains(id) || *floor == Some(id) {
            return true;
        }
        let is_still = colliders.get(id).is_some_and(|proxy| match proxy.role {
            _ if proxy.ghost => false,
            Role::Static => true,
            Role::Kinematic => proxy.velocity == Velocity::default(),
            Role::Body | Role::Mover | Role::Character => false,
        });
        *floor = if is_still { Some(id) } else { *floor };
        is_still
    };
    if rests(pair.a) && rests(pair.b) {
        return true;
    }
    let last = world.tick - 1;
    for id in [pair.a, pair.b].into_iter().filter(|_| !pair.silent) {
        amend(world, id, |it| {
            *it = Collisions { touching: it.touching.saturating_sub(1), last: it.last.max(last) }
        });
    }
    false
}

/// Notes a collision that lasts no time, such as a projectile's hit.
pub(crate) fn stamp(world: &mut World, id: ObjectId) {
    let tick = world.tick;
    amend(world, id, |it| it.last = tick);
}

fn amend(world: &mut World, id: ObjectId, change: impl FnOnce(&mut Collisions)) {
    if !id.is_scenery() {
        return world.raw::<&mut Object>(id).map_or((), |object| change(&mut object.collisions));
    }
    let statics = &mut world.resources.get_mut::<Contacts>().statics;
    let at = statics.binary_search_by_key(&id, |it| it.0).unwrap_or_else(|at| {
        statics.insert(at, (id, Collisions::default()));
        at
    });
    change(&mut statics[at].1);
}

impl World {
    /// The last tick on which an object touched a solid or was hit; `None` if it never has.
    pub fn last_collision(&self, id: ObjectId) -> Result<Option<u64>> {
        let own = self.with(id, |object: &Object| object.collisions)?;
        let statics = &self.resources.get::<Contacts>().statics;
        let it = statics.binary_search_by_key(&id, |it| it.0).map_or(own, |at| statics[at].1);
        Ok(if it.touching > 0 { Some(self.tick) } else { Some(it.last).filter(|&tick| tick != 0) })
    }

    /// The solids that an object touched at the end of the last physics step.
    pub fn touching(&self, id: ObjectId) -> crate::ObjectIds {
        let pairs = self.resources.get::<Contacts>().pairs.iter().filter(|it| !it.silent);
        pairs.filter_map(|it| (it.a == id).then_some(it.b).or((it.b == id).then_some(it.a))).collect()
    }
}
