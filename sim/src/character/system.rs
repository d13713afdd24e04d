//! The characters' part of the tick.

use super::actor::{Actor, Report, Stage};
use super::blockers::{Blockers, Moving};
use super::crowd::Crowd;
use super::kernel::Buffers;
use super::{Character, pressing};
use crate::broad::{Colliders, Role};
use crate::math::Vec3;
use crate::players::Players;
use crate::{Collider, Detail, EventKind, Object, ObjectId, Parent, Transform, Velocity, World, hierarchy};

/// The fewest characters that are worth handing to another thread.
const GRAIN: usize = 48;
/// Seconds between a wanderer's headings.
const WANDER_PERIOD: f32 = 2.0;

#[derive(Default)]
pub(crate) struct Scratch {
    /// Always empty: only its memory is kept.
    actors: Vec<(u32, Actor<'static>)>,
    crowd: Crowd,
    pieces: Vec<Piece>,
    /// Each character with each solid that is attached to it, in order.
    pub(super) gear: Vec<(ObjectId, ObjectId)>,
    /// For questions between ticks.
    pub(super) buffers: Buffers,
}

/// What one thread has for its run of characters.
#[derive(Default)]
struct Piece {
    buffers: Buffers,
    reports: Vec<Report>,
}

/// An empty list in the memory of one whose borrows have ended.
fn recycle<'a>(mut actors: Vec<(u32, Actor<'_>)>) -> Vec<(u32, Actor<'a>)> {
    actors.clear();
    actors.into_iter().map_while(|_| None).collect()
}

pub(crate) fn step(world: &mut World) {
    if world.ecs.query_mut::<&Character>().into_iter().len() == 0 {
        return;
    }
    let mut scratch = std::mem::take(&mut world.scratch.character);
    list_gear(world, &world.colliders(), &mut scratch.gear);
    let used = move_all(world, &mut scratch);
    world.update_proxies::<&Character>();
    for report in scratch.pieces[..used].iter().flat_map(|piece| &piece.reports) {
        deliver(world, report);
    }
    world.scratch.character = scratch;
}

/// Returns how many of the pieces hold this tick's reports.
fn move_all(world: &mut World, scratch: &mut Scratch) -> usize {
    let Scratch { actors: memory, crowd, pieces, gear, .. } = scratch;
    let settings = world.content.settings();
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let stage = Stage {
        dt: settings.dt(),
        gravity: settings.gravity,
        wander_period: settings.ticks(WANDER_PERIOD) as u32,
        players: world.resources.get::<Players>(),
        colliders: &colliders,
    };

    let mut actors = recycle(std::mem::take(memory));
    enlist(&mut world.ecs, &mut actors);
    crowd.members.clear();
    for (index, (place, actor)) in (0..).zip(&mut actors) {
        *place = index;
        crowd.members.push(actor.prepare(&stage));
    }
    crowd.index(stage.dt);

    let (moving, crowd, gear) = (Moving::survey(&colliders), &*crowd, &*gear);
    let used = world.threads.for_each(&mut actors, pieces, GRAIN, |piece, actors| {
        piece.buffers.stock();
        piece.reports.clear();
        piece.reports.reserve(actors.len() * 4);
        for (index, actor) in actors {
            let collider = actor.collider.filter(|_| !actor.object.ghost).copied();
            let blockers =
                Blockers { colliders: &colliders, moving: &moving, collider, gear: gear_of(gear, actor.id) };
            actor.advance(&stage, &blockers, (crowd, *index), &mut piece.buffers, &mut piece.reports);
        }
    });
    *memory = recycle(actors);
    used.len()
}

/// Lists the characters that move by themselves, in order of id.
fn enlist<'w>(ecs: &'w mut hecs::World, actors: &mut Vec<(u32, Actor<'w>)>) {
    type Parts<'a> =
        (&'a mut Character, &'a mut Transform, &'a mut Velocity, &'a mut Object, Option<&'a mut Collider>);
    for (&id, parts, is_held) in ecs.query_mut::<(&ObjectId, Parts<'_>, hecs::Satisfies<&Parent>)>() {
        let (character, transform, velocity, object, mut collider) = parts;
        if let Some(collider) = &mut collider {
            collider.shape = character.profile.shape();
        }
        if is_held {
            character.place();
            object.grounded = false;
        } else if object.is_active() {
            let collider = collider.map(|collider| &*collider);
            actors
                .push((0, Actor { id, character, transform, velocity, object, collider, carry: Vec3::ZERO }));
        }
    }
    actors.sort_unstable_by_key(|(_, actor)| actor.id);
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
