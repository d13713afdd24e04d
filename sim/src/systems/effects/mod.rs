//! Effects: when each flip-book and emitter started, where emitters have been, and which nodes are hidden.
//!
//! All of it is one resource that is saved and restored but never hashed. It names objects by id and adds nothing to
//! them, so a static object stays in the content and no checksum changes. An object that the level started with needs no
//! entry until something happens to it: ten thousand torches cost a tick nothing.

mod api;
mod emission;
mod patch;

use serde::{Deserialize, Serialize};

use self::emission::{Emission, particles, waypoint};
use crate::scene::check::{Checked, Invalid};
use crate::scene::components::Origin;
use crate::scene::effects::{Effects, NodeSwitch};
use crate::world::state::ids::Ids;
use crate::{Content, Look, Object, ObjectId, Rules, Transform, World, limits};

/// What a content has only if something in it has a flip-book or particles.
#[derive(Default)]
struct Baked {
    /// By blueprint: whether it has either.
    timed: Vec<bool>,
    /// The static objects that have particles.
    scenery: Vec<(ObjectId, Origin)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The level's first tick; `None` until its first step.
    since: Option<u64>,
    /// In id order.
    tracks: Vec<Track>,
    /// Runs that have stopped or never had an object, oldest first.
    loose: Vec<Emission>,
    /// How many runs a game has started, for their seeds.
    started: u64,
    /// By id and then by joint.
    nodes: Vec<NodeSwitch>,
}

reusing_clone!(State { since, tracks, loose, started, nodes });

/// An object that has a flip-book or particles.
#[derive(Debug, Serialize, Deserialize)]
struct Track {
    id: ObjectId,
    /// Of its flip-book.
    start: u64,
    /// What a game has said in place of its `emitting` key.
    emitting: Option<bool>,
    /// While it is emitting, visible and active. One that has run dry stays, so as not to start again.
    run: Option<Emission>,
}

reusing_clone!(Track { id, start, emitting, run });

pub(crate) fn register(rules: &mut Rules) {
    rules
        .built_in_resource::<State>("tickwork_effects", |state, _| state.check())
        .patched(patch::patched)
        .unhashed();
}

pub(crate) fn bake(content: &mut Content) {
    let has_book = |origin| {
        let appearance = content.blueprint(origin).appearance;
        appearance.is_some_and(|it| content.appearances[it.0 as usize].look.flipbook.is_some())
    };
    let emits = |origin| particles(content, origin).is_some();
    let timed: Vec<_> = content.origins().map(|origin| emits(origin) || has_book(origin)).collect();
    if timed.contains(&true) {
        let statics = (0..).map(ObjectId::scenery).zip(content.statics.objects.iter().map(|it| it.origin));
        let scenery = statics.filter(|it| emits(it.1)).collect();
        *content.systems.of() = Baked { timed, scenery };
    }
}

/// Before a level's first step, takes note of what it started with.
pub(crate) fn begin(world: &mut World) {
    if world.resources.get::<State>().since.is_none() {
        update(world, world.tick.saturating_sub(1));
    }
}

/// Last in the tick, so that it finds what the game has spawned, moved and removed.
pub(crate) fn step(world: &mut World) {
    update(world, world.tick);
}

fn update(world: &mut World, tick: u64) {
    let mut state = std::mem::take(world.resources.get_mut::<State>());
    state.update(world, tick);
    *world.resources.get_mut() = state;
}

pub(crate) fn capture(world: &World, effects: &mut Effects) {
    let (content, mut state, first) =
        (&*world.content, world.resources.get::<State>(), &mut State::default());
    let Effects { emitters, flipbooks, since, nodes } = effects;
    if state.since.is_none() {
        first.clone_from(state);
        first.update(world, world.tick);
        state = first;
    }
    *since = state.since.unwrap_or(0);
    flipbooks.clear();
    flipbooks.extend(state.tracks.iter().map(|it| (it.id, it.start)).filter(|it| it.1 != *since));
    let has_joint = |switch: &&NodeSwitch| {
        let model = world.peek(switch.id, |&origin: &Origin| content.model(origin)).flatten();
        model.is_some_and(|model| (switch.joint as usize) < model.nodes().joints.len())
    };
    nodes.clear();
    nodes.extend(state.nodes.iter().filter(has_joint));
    emitters.clear();
    let mut show = |run: &Emission| {
        emitters.extend(
            Some(run).filter(|run| !run.is_over(content, world.tick)).and_then(|it| it.shown(content)),
        );
    };
    let scenery = content.systems.get::<Baked>().into_iter().flat_map(|baked| &baked.scenery);
    for &(id, origin) in scenery.filter(|it| state.find(it.0).is_err()) {
        Track::new(content, id, origin, *since, *since).run.iter().for_each(&mut show);
    }
    state.tracks.iter().filter_map(|track| track.run.as_ref()).chain(&state.loose).for_each(show);
}

impl Track {
    /// As it is before anything happens to it. A spawned object starts at `tick`, and the scene's own at `since`.
    fn new(content: &Content, id: ObjectId, origin: Origin, since: u64, tick: u64) -> Self {
        if content.authored(id).is_none() {
            return Self { id, start: tick, emitting: None, run: None };
        }
        let blueprint = content.blueprint(origin);
        let shows = blueprint.object.visible && blueprint.object.is_active();
        let run = particles(content, origin).filter(|def| def.emitting && shows).map(|_| Emission {
            prewarmed: true,
            ..Emission::new(Some(id), origin, id.to_bits(), waypoint(since, &blueprint.start, 0))
        });
        Self { id, start: since, emitting: None, run }
    }

    /// Ends its run, whose particles live on among the `loose`.
    fn stop(&mut self, tick: u64, loose: &mut Vec<Emission>) {
        // What is stopped before the level's first step was never there.
        let run = self.run.take().filter(|run| !(run.prewarmed && run.start == tick));
        loose.extend(run.map(|run| Emission { stop: Some(tick), ..run }));
    }

    fn update(&mut self, world: &World, tick: u64, loose: &mut Vec<Emission>) {
        // A later level's `on_start` runs within its first step, and so after the tick that `begin` takes note of.
        if self.start > tick {
            return;
        }
        let (content, id) = (&*world.content, self.id);
        let origin = world.peek(id, Origin::clone);
        let Some((origin, def)) = origin.and_then(|it| Some((it, particles(content, it)?))) else {
            return self.stop(tick, loose);
        };
        let teleports = world.peek(id, |look: &Look| look.teleports).unwrap_or(0);
        let Some(now) = world.peek(id, |pose: &Transform| waypoint(tick, pose, teleports)) else { return };
        let shows = world.peek(id, |object: &Object| object.visible && object.is_active()) == Some(true);
        self.run.iter_mut().for_each(|run| run.follow(content, now));
        if !(shows && self.emitting.unwrap_or(def.emitting)) {
            self.stop(tick, loose);
        } else if self.run.is_none() {
            self.run = Some(Emission::new(Some(id), origin, id.to_bits(), now));
        }
    }
}

impl State {
    fn find(&self, id: ObjectId) -> Result<usize, usize> {
        self.tracks.binary_search_by_key(&id, |track| track.id)
    }

    fn update(&mut self, world: &World, tick: u64) {
        self.nodes.retain(|switch| world.exists(switch.id));
        let content = &*world.content;
        let Some(baked) = content.systems.get::<Baked>() else { return };
        let (since, known) = (*self.since.get_or_insert(tick), self.tracks.len());
        let changed = world.resources.get::<Ids>().changed().iter();
        let statics = changed.map(|&at| (ObjectId::scenery(at), content.statics.objects[at as usize].origin));
        let mut objects = world.ecs.query::<(&ObjectId, &Origin)>();
        let others = objects.iter().map(|(&id, &origin)| (id, origin)).filter(|it| !it.0.is_scenery());
        for (id, origin) in statics.chain(others).filter(|it| baked.timed[it.1.0 as usize]) {
            if self.tracks[..known].binary_search_by_key(&id, |track| track.id).is_err() {
                self.tracks.push(Track::new(content, id, origin, since, tick));
            }
        }
        if self.tracks.len() > known {
            self.tracks.sort_unstable_by_key(|track| track.id);
        }
        self.tracks.iter_mut().for_each(|track| track.update(world, tick, &mut self.loose));
        // A static object keeps its entry when it is gone, or it would be taken for one that nothing has happened to.
        self.tracks.retain(|track| track.id.is_scenery() || world.exists(track.id));
        self.loose.retain(|run| !run.is_over(content, tick));
        self.loose.drain(..self.loose.len().saturating_sub(limits::LOOSE_EMITTERS));
        for run in &mut self.loose {
            let attached = run.id.filter(|_| particles(content, run.origin).is_some_and(|def| def.attached));
            if let Some(pose) = attached.and_then(|id| world.peek(id, Transform::clone)) {
                run.follow(content, waypoint(tick, &pose, 0));
            }
        }
    }

    fn check(&self) -> Checked {
        if !(self.tracks.is_sorted_by(|a, b| a.id < b.id)
            && self.nodes.is_sorted_by(|a, b| (a.id, a.joint) < (b.id, b.joint)))
        {
            return Err(Invalid::new("", "lists an object twice, or out of order"));
        }
        self.tracks
            .iter()
            .filter_map(|track| track.run.as_ref())
            .chain(&self.loose)
            .try_for_each(Emission::check)
    }
}
