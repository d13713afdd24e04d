//! The broad phase for bodies: which fixtures each may touch within the tick.

use super::awake::AwakeSet;
use super::exclusions::Exclusions;
use super::obstacles::{self, Standing, is_driven, standing};
use crate::geometry::narrow::MARGIN;
use crate::geometry::{Memo, Moments, SweepAndPrune};
use crate::kernels::dynamics::collide::Run;
use crate::kernels::dynamics::{Fixture, FixtureKind, RigidBody, reserve};
use crate::math::{Vec3, max};
use crate::world::broad::{Proxy, Role, Want};
use crate::{Aabb, Error, Layers, ObjectId, Result, World, limits};

/// Pairs of bodies for each body, and beyond those, past which some must have been spawned inside each other.
const CROWDED: (usize, usize) = (24, 4096);
/// About how many partners a body keeps among those that it is inside of. More: more memory. Fewer: they part more slowly.
const PARTNERS: u64 = 12;
/// Bodies this near each other share one search for static objects, in metres.
const HUDDLE: f32 = 1.0;

/// The pairs of one tick.
#[derive(Default)]
pub(super) struct Pairs {
    /// In the order of their ids.
    pub runs: Vec<Run>,
    pub others: Vec<u32>,
    /// The pairs whose other is a sleeping body or a part of one.
    pub with_sleepers: Vec<(u32, u32)>,
    /// Each character that may be touched, with its fixture.
    pub characters: Vec<(ObjectId, u32)>,
    /// The obstacles that may have passed a body within the tick, each with all of its path.
    pub fast: Vec<(ObjectId, Aabb)>,
    pub any_driven: bool,
    pruner: SweepAndPrune,
    /// Those of the owned fixtures, and then of `bystanders`.
    boxes: Vec<Aabb>,
    bystanders: Vec<ObjectId>,
    /// The fixtures of each pair, in no order.
    found: Vec<(u32, u32)>,
    with_bystanders: Vec<(u32, u32)>,
    by_other: Vec<(u32, u32)>,
    counts: Vec<u32>,
    /// For each job, the static objects that its fixtures may touch.
    statics: Vec<Vec<(u32, ObjectId)>>,
}

/// What finding pairs reads.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub world: &'a World,
    /// Sorted.
    pub disturbed: &'a [ObjectId],
    pub exclusions: &'a Exclusions,
}

impl Pairs {
    pub fn make_room(&mut self, bodies: usize) {
        for list in [&mut self.found, &mut self.by_other, &mut self.with_bystanders, &mut self.with_sleepers]
        {
            reserve(list, 4, bodies);
        }
        reserve(&mut self.others, 4, bodies);
        reserve(&mut self.runs, 1, bodies);
        reserve(&mut self.counts, 5, bodies);
        reserve(&mut self.characters, 1, bodies);
        self.statics.resize_with(self.statics.len().max(1), Vec::new);
        reserve(&mut self.statics[0], 2, bodies);
    }

    /// Finds the pairs with what is in the state.
    pub fn find_live(&mut self, awake: &mut AwakeSet, search: Search<'_>) -> Result {
        let (world, colliders) = (search.world, search.world.colliders());
        self.boxes.clear();
        self.boxes.extend(
            awake.fixtures[..awake.owned]
                .iter()
                .map(|it| it.aabb.grown(MARGIN + it.swing).swept(it.path.travel)),
        );
        self.any_driven = false;
        self.fast.clear();
        self.with_sleepers.clear();
        self.characters.clear();
        world.each_driven(|proxy| {
            let standing = if is_driven(proxy) { standing(world, awake, proxy) } else { Standing::Awake };
            self.any_driven |= matches!(standing, Standing::Fast | Standing::Other);
            self.fast.extend(
                (standing == Standing::Fast).then(|| (proxy.id, obstacles::swept(proxy, world.dt()))),
            );
        });
        self.bystanders.clear();
        self.bystanders.extend(self.fast.iter().map(|it| it.0));
        self.boxes.extend(self.fast.iter().map(|it| it.1));
        let is_bystander = |awake: &AwakeSet, proxy: &Proxy| {
            !proxy.ghost && matches!(standing(world, awake, proxy), Standing::Asleep(_) | Standing::Other)
        };
        // The same pairs come of either way. With few bystanders, sorting them in beats searching for them.
        let few = colliders.live_capacity() <= 2 * awake.owned;
        for proxy in
            few.then(|| colliders.live()).into_iter().flatten().filter(|proxy| is_bystander(awake, proxy))
        {
            self.bystanders.push(proxy.id);
            self.boxes.push(proxy.aabb);
        }
        if !self.prune(
            awake,
            search,
            (CROWDED.0 * awake.owned + CROWDED.1).min(limits::BODY_PAIRS),
            |_, _| true,
        ) {
            self.thin_out(awake, search)?;
        }
        for at in 0..self.with_bystanders.len() {
            let (fixture, bystander) = self.with_bystanders[at];
            let proxy = colliders.get(self.bystanders[bystander as usize]);
            proxy.into_iter().for_each(|proxy| self.meet(awake, fixture, proxy, search));
        }
        for fixture in (0..awake.owned).filter(|_| !few) {
            colliders.overlapping_live(&{ self.boxes[fixture] }, Want::Solids, |proxy| {
                if is_bystander(awake, proxy) {
                    self.meet(awake, fixture as u32, proxy, search);
                }
            });
        }
        Ok(())
    }

    /// Lists the boxes that overlap, and of two bodies only those that `keep` takes. Past the `most` of those, gives up and returns false.
    fn prune(
        &mut self,
        awake: &AwakeSet,
        Search { world, exclusions, .. }: Search<'_>,
        most: usize,
        keep: impl Fn(usize, usize) -> bool + Sync,
    ) -> bool {
        let (Self { pruner, boxes, found, with_bystanders, .. }, owned) = (self, awake.owned as u32);
        let fits = pruner.list(boxes, (found, most), &world.threads, |a, b| match b < owned {
            true => (may_meet(awake, exclusions, a, b) && keep(a as usize, b as usize)).then_some(true),
            false => (a < owned).then_some(false),
        });
        with_bystanders.clear();
        if boxes.len() > awake.owned {
            with_bystanders.extend(found.extract_if(.., |pair| pair.1 >= owned).map(|(a, b)| (a, b - owned)));
        }
        // The members' own fixtures are in the order of their ids already.
        for (a, b) in found.iter_mut().filter(|pair| pair.1 as usize >= awake.members.len()) {
            if awake.fixtures[*b as usize].id < awake.fixtures[*a as usize].id {
                std::mem::swap(a, b);
            }
        }
        fits
    }

    /// Bodies that were spawned at one place all overlap each other. Each keeps only a few of those pairs, by a hash of
    /// their ids, and takes on others as those part.
    #[cold]
    fn thin_out(&mut self, awake: &AwakeSet, search: Search<'_>) -> Result {
        let (fixtures, mut pairs) = (&awake.fixtures, 0_usize);
        let mut inside = vec![0_u64; awake.owned];
        self.pruner.overlaps(&self.boxes[..awake.owned], |a, b| {
            if may_meet(awake, search.exclusions, a, b) {
                let [ours, theirs] = [a, b].map(|at| &fixtures[at as usize].aabb);
                let reach = max(ours.size().min_element(), theirs.size().min_element());
                let is_deep = u64::from(ours.center().distance_squared(theirs.center()) < reach * reach);
                (inside[a as usize], inside[b as usize]) =
                    (inside[a as usize] + is_deep, inside[b as usize] + is_deep);
                pairs += 1;
            }
            pairs <= limits::OVERLAPS
        });
        let keep = |a: usize, b: usize| {
            let ids = [a, b].map(|at| fixtures[at].id.to_bits());
            let hash =
                xxhash_rust::xxh3::xxh3_64_with_seed(&ids[0].min(ids[1]).to_le_bytes(), ids[0].max(ids[1]));
            hash % (3 * inside[a].min(inside[b])).max(1) < PARTNERS || inside[a].min(inside[b]) <= PARTNERS
        };
        if pairs <= limits::OVERLAPS && self.prune(awake, search, limits::BODY_PAIRS, keep) {
            return Ok(());
        }
        let (limit, what) = if pairs > limits::OVERLAPS {
            (limits::OVERLAPS, "overlap")
        } else {
            (limits::BODY_PAIRS, "are near enough to touch")
        };
        Err(Error::refused(format!(
            "more than the limit of {limit} pairs of bodies {what} in one tick; spread out where they start"
        )))
    }

    /// Adds the pairs with static objects, which wake nothing and so are found only once, and sorts them all.
    pub fn complete(&mut self, awake: &mut AwakeSet, search: Search<'_>) {
        let (colliders, dt) = (search.world.colliders(), search.world.dt());
        let owned = &*awake;
        let lists = search.world.threads.for_each_at(
            &mut self.boxes[..awake.owned],
            &mut self.statics,
            super::awake::BODIES_PER_JOB,
            |list, start, boxes| {
                list.clear();
                let (tree, mut memo) = (&search.world.content.statics.solids.tree, Memo::<2>::default());
                for (at, region) in (start as u32..).zip(&*boxes) {
                    let ours = &owned.fixtures[at as usize];
                    if ours.collider.collides_with == Layers::NONE {
                        continue;
                    }
                    // What was spawned together, as the limbs of a ragdoll are, mostly lies together.
                    if !tree.is_in(&memo, region) {
                        let around = region.grown(HUDDLE);
                        let next = boxes[(at - start as u32) as usize..].get(1..3);
                        if next.is_some_and(|next| next.iter().all(|it| around.encloses(it))) {
                            tree.memorise(&around, &mut memo);
                        }
                    }
                    colliders.recall_static(Some(&memo), region, Want::Solids, |proxy| {
                        if ours.collider.meets(&proxy.collider) && !search.exclusions.has(ours, proxy.id) {
                            list.push((at, proxy.id));
                        }
                    });
                }
            },
        );
        // Most pairs are with a few large objects, whose fixtures are shared.
        let mut recent = [(None, 0); 16];
        for &(fixture, id) in lists.iter().flatten() {
            let known = &mut recent[id.index() % 16];
            if known.0 != Some(id) {
                *known = (Some(id), awake.fixtures.len() as u32);
                awake.fixtures.push(obstacles::fixture(colliders.get(id).expect("it was just found"), dt));
            }
            self.found.push((fixture, known.1));
        }
        self.sort(awake);
    }

    /// Pairs a fixture of a member with something in the state that is not one.
    fn meet(&mut self, awake: &mut AwakeSet, fixture: u32, proxy: &Proxy, search: Search<'_>) {
        let (world, ours) = (search.world, &awake.fixtures[fixture as usize]);
        let mut other = obstacles::fixture(proxy, world.dt());
        if !ours.collider.meets(&proxy.collider) || search.exclusions.contains(awake, ours, &other) {
            return;
        }
        if proxy.role == Role::Character {
            let character = self.character(awake, other, world);
            return self.found.push((fixture, character));
        }
        other.changed |= search.disturbed.binary_search(&proxy.id).is_ok();
        if let Standing::Asleep(_) = standing(world, awake, proxy) {
            // One that is not woken stands as an obstacle, and what presses on it waits for it.
            other.restless = true;
            self.with_sleepers.push((fixture, awake.fixtures.len() as u32));
        }
        self.found.push((fixture, awake.fixtures.len() as u32));
        awake.fixtures.push(other);
    }

    /// The one fixture of a character, which all its contacts push.
    fn character(&mut self, awake: &mut AwakeSet, mut fixture: Fixture, world: &World) -> u32 {
        let at = self.characters.binary_search_by_key(&fixture.id, |&(id, _)| id).unwrap_or_else(|at| {
            let inverse_mass =
                (world.rules.hooks.pushable_mass)(world, fixture.id).map_or(0.0, |mass| 1.0 / mass);
            let mass = Moments::centered(1.0, Vec3::ONE, Vec3::ONE, 1.0).into();
            let (moves, turns, body) = (Vec3::new(1.0, 0.0, 1.0), Vec3::ZERO, awake.bodies.len() as u32);
            let linear = (world.rules.hooks.riding)(world, fixture.id);
            fixture.path.travel = linear * world.dt();
            awake.bodies.push(RigidBody {
                moves,
                turns,
                velocity: crate::Velocity { linear, spin: Vec3::ZERO },
                ..RigidBody::new(mass, inverse_mass, &fixture.transform)
            });
            self.characters.insert(at, (fixture.id, awake.fixtures.len() as u32));
            awake.fixtures.push(Fixture { kind: FixtureKind::Character, body, inverse_mass, ..fixture });
            at
        });
        self.characters[at].1
    }

    /// Counts the pairs into the order of their others, and then into a run for each fixture.
    fn sort(&mut self, awake: &AwakeSet) {
        let Self { found, by_other, counts, runs, others, .. } = self;
        starts(counts, awake.fixtures.len(), found.iter().map(|pair| pair.1));
        by_other.resize(found.len(), (0, 0));
        found.iter().for_each(|&pair| by_other[take(counts, pair.1)] = pair);
        starts(counts, awake.owned, found.iter().map(|pair| pair.0));
        runs.clear();
        let filled = (0..).zip(counts.windows(2)).filter(|(_, ends)| ends[0] < ends[1]);
        runs.extend(filled.map(|(fixture, ends)| Run { fixture, others: ends[0]..ends[1] }));
        others.resize(found.len(), 0);
        by_other.iter().for_each(|&(fixture, other)| others[take(counts, fixture)] = other);

        // Only the members are in the order of their ids by that.
        let id = |at: u32| awake.fixtures[at as usize].id;
        for run in &*runs {
            let others = &mut others[run.others.start as usize..run.others.end as usize];
            match *others {
                [.., before, _] if before as usize >= awake.members.len() => {
                    others.sort_unstable_by_key(|&at| id(at));
                }
                [first, .., last] if last as usize >= awake.members.len() && id(last) < id(first) => {
                    others.rotate_right(1);
                }
                [.., before, last] if last as usize >= awake.members.len() && id(last) < id(before) => {
                    others.sort_unstable_by_key(|&at| id(at));
                }
                _ => {}
            }
        }
        if awake.owned > awake.members.len() {
            self.runs.sort_unstable_by_key(|run| id(run.fixture));
        }
    }
}

/// For a counting sort of keys under `limit`: where each one's items start, and where the last one's end.
#[inline]
fn starts(counts: &mut Vec<u32>, limit: usize, keys: impl Iterator<Item = u32>) {
    counts.clear();
    counts.resize(limit + 1, 0);
    keys.for_each(|key| counts[key as usize] += 1);
    counts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
}

/// The next place for an item of this key.
#[inline]
fn take(starts: &mut [u32], key: u32) -> usize {
    starts[key as usize] += 1;
    starts[key as usize] as usize - 1
}

/// Whether two owned fixtures collide.
#[inline]
fn may_meet(awake: &AwakeSet, exclusions: &Exclusions, a: u32, b: u32) -> bool {
    let (ours, theirs) = (&awake.fixtures[a as usize], &awake.fixtures[b as usize]);
    ours.body != theirs.body
        && ours.collider.meets(&theirs.collider)
        && !exclusions.contains(awake, ours, theirs)
}
