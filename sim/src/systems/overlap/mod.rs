//! What is inside ghosts.
//!
//! The state holds the pairs that overlap. Each tick finds them anew and compares, so a new pair is an `enter`
//! and a missing one an `exit`. A pair that overlaps at neither end of the tick is swept along its way
//! between, and if it met there it is both. A teleport is no such way, since games move things before it
//! starts or after it ends.
//!
//! Searches start from what is in the state, so a static ghost costs nothing until something comes near it.

use serde::{Deserialize, Serialize};

use crate::geometry::Solid;
use crate::geometry::SweepAndPrune;
use crate::kernels::dynamics::turn_between;
use crate::math::{Quat, Vec3};
use crate::scene::check::{Checked, Invalid};
use crate::systems::projectile::{self, Flight};
use crate::world::broad::{Colliders, Passage, Proxy, Role, Want};
use crate::world::hierarchy;
use crate::world::patch::Patch;
use crate::{Aabb, EventKind, Object, ObjectId, ObjectIds, Result, Rules, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Pair {
    ghost: ObjectId,
    other: ObjectId,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Overlaps {
    /// In order.
    pairs: Vec<Pair>,
}

reusing_clone!(Overlaps { pairs });

impl Overlaps {
    fn check(&self) -> Checked {
        if self.pairs.is_sorted_by(|a, b| a < b) {
            Ok(())
        } else {
            Err(Invalid::new("pairs", "are out of order"))
        }
    }
}

/// How a pair stands at the end of a tick in which it met.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meeting {
    Inside,
    Passed,
}

type Start = (ObjectId, Vec3, Quat);

fn start_of(proxy: &Proxy) -> Start {
    (proxy.id, proxy.transform.position, proxy.transform.rotation)
}

#[derive(Default)]
struct Scratch {
    /// Where each collider in the state was before anything moved, in id order; empty if there is no ghost.
    starts: Vec<Start>,
    met: Vec<(Pair, Meeting)>,
    before: Vec<Pair>,
    paths: Paths,
}

/// Moving ghosts that each search the tree. With more, all paths are swept and pruned together: a search must allow for
/// the longest move of any object, so one fast object would have every ghost find most of the others.
const FEW_GHOSTS: usize = 32;

/// The boxes that the colliders in the state swept during the tick.
#[derive(Default)]
struct Paths {
    objects: Vec<ObjectId>,
    boxes: Vec<Aabb>,
    pruner: SweepAndPrune,
}

pub(crate) fn register(rules: &mut Rules) {
    rules.built_in_resource::<Overlaps>("overlaps", |overlaps, _| overlaps.check()).patched(patched);
}

fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let mut overlaps = patch.saved::<Overlaps>()?;
    overlaps.pairs.sort_unstable();
    *world.resources.get_mut() = overlaps;
    Ok(())
}

/// Notes where everything is, before any of it moves.
pub(crate) fn begin(world: &mut World) {
    let mut starts = std::mem::take(&mut world.scratch.systems.of::<Scratch>().starts);
    starts.clear();
    if world.any_ghost() {
        starts.extend(world.colliders().live().map(start_of));
        starts.sort_unstable_by_key(|start| start.0);
    }
    world.scratch.systems.of::<Scratch>().starts = starts;
}

/// An object has jumped since [`begin`], and meets nothing on the way.
pub(crate) fn jumped(world: &mut World, id: ObjectId) {
    let landed = world.colliders().get(id).map(start_of);
    let starts = &mut world.scratch.systems.of::<Scratch>().starts;
    if let (Ok(at), Some(landed)) = (starts.binary_search_by_key(&id, |start| start.0), landed) {
        starts[at] = landed;
    }
}

pub(crate) fn step(world: &mut World) {
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    let Scratch { starts, met, before, paths } = &mut scratch;
    met.clear();
    let any_flight = projectile::flights(world).next().is_some();
    if any_flight || !starts.is_empty() || !world.content.statics.ghosts.proxies.is_empty() {
        Search { world, colliders: world.colliders(), starts }.run(paths, met);
    }
    met.sort_unstable();
    let pairs = &mut world.resources.get_mut::<Overlaps>().pairs;
    before.clone_from(pairs);
    pairs.clear();
    pairs.extend(met.iter().filter(|met| met.1 == Meeting::Inside).map(|met| met.0));

    // Exits go first, so that what passes from one room to the next has left before it enters.
    for &pair in before.iter().filter(|&&pair| met.binary_search(&(pair, Meeting::Inside)).is_err()) {
        exit(world, pair);
    }
    for &(pair, meeting) in met.iter().filter(|met| before.binary_search(&met.0).is_err()) {
        world.events.push(EventKind::Enter, pair.ghost, pair.other);
        if meeting == Meeting::Passed {
            exit(world, pair);
        }
    }
    *world.scratch.systems.of() = scratch;
}

/// Ends the overlaps of what has just been despawned or disabled, on the same tick.
pub(crate) fn end_inactive(world: &mut World) {
    let mut pairs = std::mem::take(&mut world.resources.get_mut::<Overlaps>().pairs);
    pairs.retain(|&pair| {
        let stays =
            [pair.ghost, pair.other].into_iter().all(|id| world.peek(id, Object::is_active) == Some(true));
        if !stays {
            exit(world, pair);
        }
        stays
    });
    world.resources.get_mut::<Overlaps>().pairs = pairs;
}

fn exit(world: &mut World, Pair { ghost, other }: Pair) {
    let silent = |id| world.peek(id, |object: &Object| object.ignore_collisions) == Some(true);
    if !silent(ghost) && !silent(other) {
        world.events.push(EventKind::Exit, ghost, other);
    }
}

struct Search<'a> {
    world: &'a World,
    colliders: Colliders<'a>,
    starts: &'a [Start],
}

impl Search<'_> {
    fn run(&self, paths: &mut Paths, met: &mut Vec<(Pair, Meeting)>) {
        let live = || self.colliders.live().filter(|proxy| !proxy.ignore_collisions);
        let ghosts = live().filter(|proxy| proxy.ghost).take(FEW_GHOSTS + 1).count();
        let (live_ghosts, many) = (ghosts > 0, ghosts > FEW_GHOSTS);
        // The tree holds things where they ended, so a search for them must allow for the longest move.
        let longest = |most: Vec3, proxy| {
            let Passage { travel, swing, .. } = self.passage(proxy);
            most.max(travel.abs() + swing)
        };
        let is_searched = live_ghosts || projectile::flights(self.world).any(|flight| flight.ghost);
        let drift = if is_searched { live().fold(Vec3::ZERO, longest) } else { Vec3::ZERO };
        let widened = |path: Aabb| Aabb::new(path.min - drift, path.max + drift);
        for proxy in live() {
            let ours = self.passage(proxy);
            let path = ours.aabb();
            self.colliders.overlapping_static(&path, Want::Ghosts, |ghost| {
                met.extend(self.meet(&self.passage(ghost), &ours));
            });
            if proxy.ghost {
                let mut visit = |other: &Proxy| met.extend(self.meet(&ours, &self.passage(other)));
                self.colliders.overlapping_static(&path, Want::Both, &mut visit);
                if !many {
                    self.colliders.overlapping_live(&widened(path), Want::Both, &mut visit);
                }
            }
        }
        if many {
            self.sweep_and_prune(paths, met);
        }
        for flight in projectile::flights(self.world).filter(|flight| !flight.ignore_collisions) {
            let mut visit = |ghost: &Proxy| met.extend(self.meet_flight(ghost, flight));
            self.colliders.overlapping_static(&flight.aabb(), Want::Ghosts, &mut visit);
            if live_ghosts {
                self.colliders.overlapping_live(&widened(flight.aabb()), Want::Ghosts, &mut visit);
            }
            if flight.ghost {
                let mut visit = |other: &Proxy| {
                    let found = self.meet_flight(other, flight);
                    met.extend(
                        found.map(|(_, meeting)| (Pair { ghost: flight.id, other: other.id }, meeting)),
                    );
                };
                self.colliders.overlapping_static(&flight.aabb(), Want::Both, &mut visit);
                self.colliders.overlapping_live(&widened(flight.aabb()), Want::Both, &mut visit);
            }
        }
    }

    /// Finds the meetings of the colliders in the state with each other.
    fn sweep_and_prune(&self, Paths { objects, boxes, pruner }: &mut Paths, met: &mut Vec<(Pair, Meeting)>) {
        objects.clear();
        boxes.clear();
        for proxy in self.colliders.live().filter(|proxy| !proxy.ignore_collisions) {
            objects.push(proxy.id);
            boxes.push(self.passage(proxy).aabb());
        }
        pruner.overlaps(boxes, |a, b| {
            let side = |at: u32| self.colliders.get(objects[at as usize]);
            let Some((a, b)) = side(a).zip(side(b)) else { return true };
            let pairs = [(a, b), (b, a)].into_iter().filter(|(ghost, _)| ghost.ghost);
            met.extend(
                pairs.filter_map(|(ghost, other)| self.meet(&self.passage(ghost), &self.passage(other))),
            );
            true
        });
    }

    fn passage<'p>(&self, proxy: &'p Proxy) -> Passage<'p> {
        let (travel, turn) = if proxy.role == Role::Kinematic {
            // A looping path jumps from its end to its start, and its velocity leaves the jump out.
            (proxy.velocity.linear * self.world.dt(), proxy.velocity.spin * self.world.dt())
        } else {
            let (id, position, rotation) = start_of(proxy);
            let start = self.starts.binary_search_by_key(&id, |start| start.0).map(|at| self.starts[at]);
            start.map_or_else(|_| Default::default(), |it| (position - it.1, turn_between(it.2, rotation)))
        };
        Passage::new(self.world, proxy, travel, turn)
    }

    fn meet(&self, ours: &Passage<'_>, theirs: &Passage<'_>) -> Option<(Pair, Meeting)> {
        let (ghost, other, geometry) = (ours.proxy, theirs.proxy, self.colliders.geometry);
        let candidates = (ghost.role != Role::Static || other.role != Role::Static)
            && !other.ignore_collisions
            && self.colliders.may_meet(ghost, other)
            && ours.aabb().overlaps(&theirs.aabb());
        let holds =
            |above: &Proxy, below: &Proxy| hierarchy::lineage(self.world, below.id).any(|id| id == above.id);
        if !candidates || holds(ghost, other) || holds(other, ghost) {
            return None;
        }
        self.test(ghost, other.id, &other.solid(geometry), || ours.meets(geometry, theirs))
    }

    /// As `ghost` would report it. For a projectile that is a ghost itself, that may be any collider.
    fn meet_flight(&self, ghost: &Proxy, flight: &Flight) -> Option<(Pair, Meeting)> {
        let (layers, &Flight { origin, delta, radius, .. }) = (ghost.collider.layers, flight);
        let candidates = flight.collides_with.meets(layers)
            && flight.layers.meets(ghost.collider.collides_with)
            && (flight.ghost || !flight.hit_boxes.meets(layers));
        if !candidates || flight.spares(self.world, ghost.id) || self.colliders.ignores(ghost.id, flight.id) {
            return None;
        }
        self.test(ghost, flight.id, &Solid::Sphere { center: origin + delta, radius }, || {
            let passage = self.passage(ghost);
            (passage.turns() || delta != passage.travel)
                && passage.meets_ball(self.colliders.geometry, (origin, delta), radius).is_some()
        })
    }

    /// `solid` is the other where it ended.
    fn test(
        &self,
        ghost: &Proxy,
        other: ObjectId,
        solid: &Solid<'_>,
        has_passed: impl FnOnce() -> bool,
    ) -> Option<(Pair, Meeting)> {
        let pair = Pair { ghost: ghost.id, other };
        if ghost.ignore_collisions {
            None
        } else if solid.overlaps(&ghost.solid(self.colliders.geometry)) {
            Some((pair, Meeting::Inside))
        } else {
            has_passed().then_some((pair, Meeting::Passed))
        }
    }
}

impl World {
    /// What has entered a ghost and not yet left it, in id order.
    pub fn inside(&self, ghost: ObjectId) -> ObjectIds {
        let pairs = &self.resources.get::<Overlaps>().pairs;
        let from = pairs.partition_point(|pair| pair.ghost < ghost);
        pairs[from..].iter().take_while(|pair| pair.ghost == ghost).map(|pair| pair.other).collect()
    }
}
