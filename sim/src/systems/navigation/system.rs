//! The agents' part of the tick.
//!
//! First those who want a search get one, the longest waiting first, until the tick's budget is spent. Then each
//! agent, on any thread, works out its character's intent, reading only how the others began the tick.

use super::company::{Company, Member};
use super::planning::{self, Target};
use super::regions::Regions;
use super::{Agent, AgentStatus, Navigation, Size, walking};
use crate::kernels::navigation::{Costs, Search};
use crate::math::Vec3;
use crate::world::broad::Colliders;
use crate::world::state::ids::Directory;
use crate::{Character, Collider, Content, EventKind, Object, ObjectId, Parent, Transform, Velocity, World};

/// The fewest agents that are worth handing to another thread.
const GRAIN: usize = 48;

#[derive(Default)]
struct Scratch {
    /// Always empty: only its memory is kept.
    walkers: Vec<Walker<'static>>,
    /// Places among the walkers.
    queue: Vec<usize>,
    company: Company,
    /// By size.
    costs: Vec<Costs>,
    search: Search,
}

/// What is the same for every agent on a tick.
pub(super) struct Stage<'a> {
    pub navigation: &'a Navigation,
    pub content: &'a Content,
    pub directory: &'a Directory,
    pub colliders: &'a Colliders<'a>,
    pub company: &'a Company,
    costs: &'a [Costs],
    pub dt: f32,
    pub gravity: Vec3,
}

impl Stage<'_> {
    pub fn mesh_of(&self, agent: &Agent) -> (&Size, &Costs) {
        (&self.navigation.sizes[usize::from(agent.size)], &self.costs[usize::from(agent.size)])
    }

    pub fn ticks(&self, seconds: f32) -> u32 {
        (seconds / self.dt + 0.5) as u32
    }
}

/// An agent's components, borrowed for the tick.
pub(super) struct Walker<'w> {
    pub agent: &'w mut Agent,
    pub character: &'w mut Character,
    pub transform: &'w Transform,
    pub me: Member,
    /// `None` if it has no errand, or its goal is gone.
    pub target: Option<Target>,
    /// With its `other`.
    pub event: Option<(EventKind, Option<ObjectId>)>,
}

impl Walker<'_> {
    pub fn finish(&mut self, status: AgentStatus) {
        self.event = self.agent.finish(status);
    }
}

pub(crate) fn step(world: &mut World) {
    let Some(navigation) = Navigation::of(&world.content) else { return };
    let changed = std::mem::take(&mut world.resources.get_mut::<Regions>().changed);
    if world.ecs.query_mut::<&Agent>().into_iter().len() == 0 {
        return;
    }
    let mut scratch: Scratch = std::mem::take(world.scratch.systems.of());
    let Scratch { walkers: memory, queue, company, costs, search } = &mut scratch;
    costs.resize_with(navigation.sizes.len(), Costs::default);
    for (size, costs) in navigation.sizes.iter().zip(&mut *costs) {
        world.resources.get::<Regions>().costs(navigation, &size.mesh, costs);
    }

    let mut query =
        world.ecs.query::<Parts<'_>>().without::<hecs::Or<&Parent, &crate::scene::ragdoll::Limp>>();
    let mut walkers = std::mem::take(memory);
    enlist(world, navigation, query.iter(), &mut walkers, company);
    let colliders = Colliders::new(&world.content, &world.directory, &world.broad);
    let settings = world.content.settings();
    let stage = Stage {
        navigation,
        content: &world.content,
        directory: &world.directory,
        colliders: &colliders,
        company,
        costs,
        dt: settings.dt(),
        gravity: settings.gravity,
    };

    planning::serve(&stage, &mut walkers, changed, queue, search);
    world.threads.split(&mut walkers, GRAIN, |walkers| {
        walkers.iter_mut().for_each(|walker| walking::advance(&stage, walker));
    });
    for walker in &walkers {
        walker.event.into_iter().for_each(|(kind, other)| _ = world.events.push(kind, walker.me.id, other));
    }
    walkers.clear();
    *memory = walkers.into_iter().map_while(|_| None).collect();
    drop(query);
    *world.scratch.systems.of() = scratch;
}

type Parts<'a> = (
    (&'a ObjectId, &'a Object, &'a Transform, &'a Velocity, Option<&'a Collider>),
    (&'a mut Character, Option<&'a mut Agent>),
);

/// Lists every character that moves by itself as company, and those that have an agent as walkers, in order of id.
fn enlist<'w>(
    world: &World,
    navigation: &Navigation,
    all: impl Iterator<Item = Parts<'w>>,
    walkers: &mut Vec<Walker<'w>>,
    company: &mut Company,
) {
    company.clear();
    for ((&id, object, transform, velocity, collider), (character, agent)) in
        all.filter(|it| it.0.1.is_active())
    {
        let collider = collider.filter(|_| !object.ghost);
        let me = Member::new(id, transform.position, velocity.linear, character, collider, agent.as_deref());
        company.add(me);
        if let Some(agent) = agent.filter(|it| it.is_in_charge() || it.is_driving) {
            agent.settle_in(navigation, &character.profile);
            let target = agent.goal.filter(|_| agent.has_errand()).and_then(|goal| Target::of(world, goal));
            walkers.push(Walker { agent, character, transform, me, target, event: None });
        }
    }
    walkers.sort_unstable_by_key(|walker| walker.me.id);
    if !walkers.is_empty() {
        company.index();
    }
}
