//! The characters' part of the tick.

use super::crowd::{Agent, Crowd};
use super::loose::LooseSolids;
use super::obstacles::{MovingSolids, Obstacles};
use super::static_cache::StaticCache;
use super::update::{CharacterMut, Report, StepContext};
use super::{Character, pushing};
use crate::base::id::IdTable;
use crate::kernels::character::Buffers;
use crate::math::Vec3;
use crate::scene::ragdoll::Limp;
use crate::world::broad::{Colliders, Role};
use crate::world::hierarchy;
use crate::world::players::Players;
use crate::{Collider, Detail, EventKind, Object, ObjectId, Parent, Transform, Velocity, World};

/// The fewest characters that are worth handing to another thread.
const GRAIN: usize = 48;
/// Seconds between a wanderer's headings.
const WANDER_PERIOD: f32 = 2.0;

#[derive(Default)]
pub(super) struct Scratch {
    /// Always empty: only its memory is kept.
    jobs: Vec<Job<'static>>,
    /// By place in the crowd.
    caches: Vec<StaticCache>,
    /// A character's place in the crowd.
    places: IdTable<u32>,
    crowd: Crowd,
    pieces: Vec<WorkerBuffers>,
    /// Each character with each solid that is attached to it, in order.
    pub(super) attachments: Vec<(ObjectId, ObjectId)>,
    pub(super) loose: LooseSolids,
    /// For the second move, and for questions between ticks.
    pub(super) buffers: Buffers,
    /// The proxies that the second move has moved.
    pub(super) followers: Vec<(ObjectId, Transform, Velocity)>,
}

/// One character's share of the work.
struct Job<'w> {
    parts: CharacterMut<'w>,
    /// In the crowd.
    place: u32,
    cache: Option<&'w mut StaticCache>,
}

/// What one thread has for its run of characters.
#[derive(Default)]
struct WorkerBuffers {
    agents: Vec<Agent>,
    crowded: Vec<bool>,
    buffers: Buffers,
    reports: Vec<Report>,
}

/// An empty list in the memory of one whose borrows have ended.
fn recycle<'a>(mut jobs: Vec<Job<'_>>) -> Vec<Job<'a>> {
    jobs.clear();
    jobs.into_iter().map_while(|_| None).collect()
}

pub(crate) fn step(world: &mut World) {
    if world.ecs.query_mut::<&Character>().into_iter().len() == 0 {
        return;
    }
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    list_attachments(world, &world.colliders(), &mut scratch.attachments);
    scratch.loose.survey(world);
    let used = move_all(world, &mut scratch);
    world.update_proxies::<(&Character, &Parent)>();
    for report in scratch.pieces[..used].iter().flat_map(|piece| &piece.reports) {
        deliver(world, report);
    }
    *world.scratch.systems.of() = scratch;
}

/// Returns how many of the pieces hold this tick's reports.
fn move_all(world: &mut World, scratch: &mut Scratch) -> usize {
    let Scratch { jobs: memory, caches, places, crowd, pieces, attachments, loose, buffers, followers } =
        scratch;
    let settings = world.content.settings();
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let context = StepContext {
        dt: settings.dt(),
        gravity: settings.gravity,
        wander_period: settings.ticks(WANDER_PERIOD) as u32,
        players: world.resources.get::<Players>(),
        colliders: &colliders,
    };

    let mut jobs = recycle(std::mem::take(memory));
    list_jobs(&mut world.ecs, &mut jobs);
    buffers.reserve_once();
    followers.clear();
    followers.reserve(jobs.len());
    caches.resize_with(caches.len().max(jobs.len()), StaticCache::default);
    for ((place, job), cache) in (0..).zip(&mut jobs).zip(caches) {
        (job.place, job.cache) = (place, Some(cache));
        *places.slot(job.parts.id) = place;
    }
    let prepared = world.threads.for_each(&mut jobs, pieces, GRAIN, |piece, jobs| {
        piece.agents.clear();
        piece.agents.extend(jobs.iter_mut().map(|job| job.parts.prepare(&context)));
    });
    crowd.agents.clear();
    prepared.iter().for_each(|piece| crowd.agents.extend_from_slice(&piece.agents));
    debug_assert!(
        crowd.agents.iter().map(|it| it.id).eq(jobs.iter().map(|it| it.parts.id)),
        "a job's place is its agent's"
    );
    crowd.ignored.clone_from(&world.broad.ignored);
    crowd.index(context.dt);

    let (moving, crowd, attachments, content) =
        (MovingSolids::survey(&colliders, loose), &*crowd, &*attachments, &*world.content);
    let used = world.threads.for_each(&mut jobs, pieces, GRAIN, |piece, jobs| {
        piece.buffers.reserve_once();
        piece.reports.clear();
        piece.reports.reserve(jobs.len() * 4);
        // In a loop of its own, the grid stays in the cache.
        piece.crowded.clear();
        piece.crowded.extend(jobs.iter().map(|job| crowd.has_neighbours(job.place)));
        for (Job { parts, place, cache }, &has_neighbours) in jobs.iter_mut().zip(&piece.crowded) {
            cache.iter_mut().for_each(|it| it.follow(content, &crowd.agents[*place as usize]));
            let obstacles = Obstacles {
                id: parts.id,
                colliders: &colliders,
                moving: &moving,
                collider: parts.collider.as_deref().filter(|_| !parts.object.ghost).copied(),
                attachments: attachments_of(attachments, parts.id),
                cache: cache.as_deref(),
                walker: parts.character.walker(context.dt),
            };
            parts.advance(
                &context,
                &obstacles,
                (crowd, *place, has_neighbours),
                &mut piece.buffers,
                &mut piece.reports,
            );
        }
    });
    world.broad.relocate_all(Role::Character, &world.threads, |proxy| {
        let job = places.get(proxy.id).and_then(|&place| jobs.get(place as usize));
        job.filter(|job| job.parts.id == proxy.id)
            .into_iter()
            .for_each(|job| job.parts.publish(&content.geometry, proxy));
    });
    *memory = recycle(jobs);
    used.len()
}

/// Lists the characters that move by themselves, in order of id.
fn list_jobs<'w>(ecs: &'w mut hecs::World, jobs: &mut Vec<Job<'w>>) {
    type Parts<'a> =
        (&'a mut Character, &'a mut Transform, &'a mut Velocity, &'a mut Object, Option<&'a mut Collider>);
    for (&id, components, is_held) in
        ecs.query_mut::<(&ObjectId, Parts<'_>, hecs::Satisfies<hecs::Or<&Parent, &Limp>>)>()
    {
        let (character, transform, velocity, object, collider) = components;
        if !is_held && object.is_active() {
            let parts =
                CharacterMut { id, character, transform, velocity, object, collider, carry: Vec3::ZERO };
            jobs.push(Job { parts, place: 0, cache: None });
            continue;
        }
        if let Some(collider) = collider {
            collider.shape = character.profile.shape();
        }
        if is_held {
            character.place();
            object.grounded = false;
        }
    }
    jobs.sort_unstable_by_key(|job| job.parts.id);
}

pub(super) fn list_attachments(
    world: &World,
    colliders: &Colliders<'_>,
    attachments: &mut Vec<(ObjectId, ObjectId)>,
) {
    attachments.clear();
    for (&item, _) in &mut world.ecs.query::<(&ObjectId, &Parent)>().with::<&Collider>() {
        let is_character =
            |&id: &ObjectId| colliders.get(id).is_some_and(|proxy| proxy.role == Role::Character);
        attachments.extend(hierarchy::lineage(world, item).find(is_character).map(|bearer| (bearer, item)));
    }
    attachments.sort_unstable();
}

pub(super) fn attachments_of(attachments: &[(ObjectId, ObjectId)], id: ObjectId) -> &[(ObjectId, ObjectId)] {
    &attachments[attachments.partition_point(|&(bearer, _)| bearer < id)
        ..attachments.partition_point(|&(bearer, _)| bearer <= id)]
}

fn deliver(world: &mut World, report: &Report) {
    let &Report { character, other, kind, mut contact, pressing, .. } = report;
    if let Some(velocity) = pressing {
        contact.impulse = pushing::press(world, report, velocity).unwrap_or(contact.impulse);
    }
    if world.content.geometry.has_compounds() {
        let colliders = world.colliders();
        let part =
            colliders.get(other).and_then(|proxy| proxy.solid(colliders.geometry).part_at(contact.point));
        contact = contact.of_parts([None, part]);
    }
    if kind == EventKind::Contact {
        world.touches.report(character, other, contact);
    } else {
        world.events.push(kind, character, other).with(Detail::Contact(contact));
    }
}
