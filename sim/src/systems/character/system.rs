//! The characters' part of the tick.

use super::actor::{Actor, Report, Stage};
use super::blockers::{Blockers, Moving};
use super::crowd::{Crowd, Member};
use super::vicinity::Vicinity;
use super::{Character, pressing};
use crate::kernels::character::Buffers;
use crate::math::Vec3;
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
    turns: Vec<Turn<'static>>,
    /// By place in the crowd.
    vicinities: Vec<Vicinity>,
    /// By the slot of its id, a character's place in the crowd.
    places: Vec<u32>,
    crowd: Crowd,
    pieces: Vec<Piece>,
    /// Each character with each solid that is attached to it, in order.
    pub(super) gear: Vec<(ObjectId, ObjectId)>,
    /// For questions between ticks.
    pub(super) buffers: Buffers,
}

/// One character's share of the work.
struct Turn<'w> {
    actor: Actor<'w>,
    /// In the crowd.
    place: u32,
    vicinity: Option<&'w mut Vicinity>,
}

/// What one thread has for its run of characters.
#[derive(Default)]
struct Piece {
    members: Vec<Member>,
    company: Vec<bool>,
    buffers: Buffers,
    reports: Vec<Report>,
}

/// An empty list in the memory of one whose borrows have ended.
fn recycle<'a>(mut turns: Vec<Turn<'_>>) -> Vec<Turn<'a>> {
    turns.clear();
    turns.into_iter().map_while(|_| None).collect()
}

pub(crate) fn step(world: &mut World) {
    if world.ecs.query_mut::<&Character>().into_iter().len() == 0 {
        return;
    }
    let mut scratch = std::mem::take(world.scratch.systems.of::<Scratch>());
    list_gear(world, &world.colliders(), &mut scratch.gear);
    let used = move_all(world, &mut scratch);
    world.update_proxies::<(&Character, &Parent)>();
    for report in scratch.pieces[..used].iter().flat_map(|piece| &piece.reports) {
        deliver(world, report);
    }
    *world.scratch.systems.of() = scratch;
}

/// Returns how many of the pieces hold this tick's reports.
fn move_all(world: &mut World, scratch: &mut Scratch) -> usize {
    let Scratch { turns: memory, vicinities, places, crowd, pieces, gear, .. } = scratch;
    let settings = world.content.settings();
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let stage = Stage {
        dt: settings.dt(),
        gravity: settings.gravity,
        wander_period: settings.ticks(WANDER_PERIOD) as u32,
        players: world.resources.get::<Players>(),
        colliders: &colliders,
    };

    let mut turns = recycle(std::mem::take(memory));
    enlist(&mut world.ecs, &mut turns);
    vicinities.resize_with(vicinities.len().max(turns.len()), Vicinity::default);
    for ((place, turn), vicinity) in (0..).zip(&mut turns).zip(vicinities) {
        (turn.place, turn.vicinity) = (place, Some(vicinity));
        places.resize(places.len().max(turn.actor.id.index() + 1), 0);
        places[turn.actor.id.index()] = place;
    }
    let prepared = world.threads.for_each(&mut turns, pieces, GRAIN, |piece, turns| {
        piece.members.clear();
        piece.members.extend(turns.iter_mut().map(|turn| turn.actor.prepare(&stage)));
    });
    crowd.members.clear();
    prepared.iter().for_each(|piece| crowd.members.extend_from_slice(&piece.members));
    crowd.index(stage.dt);

    let (moving, crowd, gear, content) = (Moving::survey(&colliders), &*crowd, &*gear, &*world.content);
    let used = world.threads.for_each(&mut turns, pieces, GRAIN, |piece, turns| {
        piece.buffers.stock();
        piece.reports.clear();
        piece.reports.reserve(turns.len() * 4);
        // In a loop of its own, the grid stays in the cache.
        piece.company.clear();
        piece.company.extend(turns.iter().map(|turn| crowd.has_company(turn.place)));
        for (Turn { actor, place, vicinity }, &has_company) in turns.iter_mut().zip(&piece.company) {
            vicinity.iter_mut().for_each(|it| it.follow(content, &crowd.members[*place as usize]));
            let blockers = Blockers {
                colliders: &colliders,
                moving: &moving,
                collider: actor.collider.as_deref().filter(|_| !actor.object.ghost).copied(),
                gear: gear_of(gear, actor.id),
                vicinity: vicinity.as_deref(),
            };
            actor.advance(
                &stage,
                &blockers,
                (crowd, *place, has_company),
                &mut piece.buffers,
                &mut piece.reports,
            );
        }
    });
    world.broad.relocate_all(Role::Character, &world.threads, |proxy| {
        let turn = places.get(proxy.id.index()).and_then(|&place| turns.get(place as usize));
        turn.filter(|turn| turn.actor.id == proxy.id)
            .into_iter()
            .for_each(|turn| turn.actor.publish(&content.geometry, proxy));
    });
    *memory = recycle(turns);
    used.len()
}

/// Lists the characters that move by themselves, in order of id.
fn enlist<'w>(ecs: &'w mut hecs::World, turns: &mut Vec<Turn<'w>>) {
    type Parts<'a> =
        (&'a mut Character, &'a mut Transform, &'a mut Velocity, &'a mut Object, Option<&'a mut Collider>);
    for (&id, parts, is_held) in ecs.query_mut::<(&ObjectId, Parts<'_>, hecs::Satisfies<&Parent>)>() {
        let (character, transform, velocity, object, collider) = parts;
        if !is_held && object.is_active() {
            let actor = Actor { id, character, transform, velocity, object, collider, carry: Vec3::ZERO };
            turns.push(Turn { actor, place: 0, vicinity: None });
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
    turns.sort_unstable_by_key(|turn| turn.actor.id);
}

pub(super) fn list_gear(world: &World, colliders: &Colliders<'_>, gear: &mut Vec<(ObjectId, ObjectId)>) {
    gear.clear();
    for (&item, _) in &mut world.ecs.query::<(&ObjectId, &Parent)>().with::<&Collider>() {
        let is_character =
            |&id: &ObjectId| colliders.get(id).is_some_and(|proxy| proxy.role == Role::Character);
        gear.extend(hierarchy::lineage(world, item).find(is_character).map(|bearer| (bearer, item)));
    }
    gear.sort_unstable();
}

pub(super) fn gear_of(gear: &[(ObjectId, ObjectId)], id: ObjectId) -> &[(ObjectId, ObjectId)] {
    &gear[gear.partition_point(|&(bearer, _)| bearer < id)..gear.partition_point(|&(bearer, _)| bearer <= id)]
}

fn deliver(world: &mut World, report: &Report) {
    let &Report { character, other, kind, mut contact, pressing } = report;
    if let Some(velocity) = pressing {
        contact.impulse = pressing::press(world, report, velocity).unwrap_or(contact.impulse);
    }
    if kind == EventKind::Contact {
        world.touches.report(character, other, contact);
    } else {
        world.events.push(kind, character, other).with(Detail::Contact(contact));
    }
}
