//! What the agents see, do and are paid for, checked against the scene once and shared by every world.

use pyo3::prelude::*;
use tickwork::math::Vec3;
use tickwork::{InputFrame, ObjectId, PlayerId, PlayerInput, Rng, Sim, World};

use super::actions::Actions;
use super::event_count::EventFilter;
use super::field::{Field, Owner};
use super::rays::Rays;
use super::spec;
use super::subject::{Controlled, Subject, View};
use crate::errors::{bad_input, of_step};
use crate::input::player_id;
use crate::objects::id_of;
use crate::poses::Poses;
use crate::sim::Origin;

/// Keeps the scatter's random numbers apart from the game's.
const SCATTER_STREAM: u64 = 0x5ca7_7e25;

pub struct Task {
    pub template: Sim,
    /// Whether the template is as its scene starts, so that a seed can start the scene afresh.
    pub is_fresh: bool,
    pub origin: Origin,
    pub agents: Vec<Agent>,
    /// Of each observation; the same for every agent.
    pub widths: Vec<usize>,
    pub actions: Actions,
    pub frame_skip: u32,
    pub max_steps: Option<u64>,
    pub keep_actions: bool,
    scatter: Vec<(ObjectId, Vec3, Vec3)>,
}

#[derive(Default)]
pub struct Agent {
    pub player: PlayerId,
    object: Option<String>,
    pub events: Vec<EventFilter>,
    pub observations: Vec<Term>,
    /// Each with its weight, and whether it pays for the change.
    pub rewards: Vec<(Term, f64, bool)>,
    /// Each with the values that the episode goes on between.
    pub limits: Vec<(Term, f32, f32)>,
}

pub enum Term {
    Field(Field),
    Rays(Rays),
    /// How many events of the step passed this one of the agent's filters.
    Events(usize),
}

impl Task {
    pub fn new(template: Sim, origin: Origin, spec: spec::Task) -> PyResult<Self> {
        let content = template.content();
        let turn = spec.turn_speed.to_radians() * template.world().dt();
        let scatter = spec
            .scatter
            .iter()
            .map(|(name, low, high)| Ok((id_of(content, name)?, (*low).into(), (*high).into())));
        let mut task = Self {
            is_fresh: template.restarted().is_ok_and(|fresh| fresh.checksum() == template.checksum()),
            origin,
            agents: Vec::new(),
            widths: Vec::new(),
            actions: Actions::new(&spec.actions, template.input_names(), turn)?,
            frame_skip: spec.frame_skip,
            max_steps: spec.max_steps,
            keep_actions: spec.keep_actions,
            scatter: scatter.collect::<PyResult<_>>()?,
            template,
        };
        for agent in &spec.agents {
            task.agents.push(Agent {
                player: player_id(agent.player)?,
                object: agent.object.clone(),
                ..Agent::default()
            });
        }
        let (mut probe, mut controlled) = (task.start(0).map_err(of_step)?, Controlled::default());
        probe.step(&task.joining()).map_err(of_step)?;
        controlled.refresh(probe.world());
        for (agent, spec) in task.agents.iter_mut().zip(&spec.agents) {
            agent.learn(spec, &probe, &controlled)?;
        }
        let widths = |agent: &Agent| agent.observations.iter().map(Term::width).collect::<Vec<_>>();
        task.widths = task.agents.first().map(widths).unwrap_or_default();
        if let Some(odd) = task.agents.iter().find(|agent| widths(agent) != task.widths) {
            let (player, own, first) = (odd.player.0, widths(odd), &task.widths);
            return Err(bad_input(format_args!(
                "the observations of player {player} have the sizes {own:?}, and the first player's {first:?}"
            )));
        }
        Ok(task)
    }

    /// The first state of the episode of this seed.
    pub fn start(&self, seed: u64) -> tickwork::Result<Sim> {
        let mut sim = if self.is_fresh { self.template.reseeded(seed)? } else { self.template.fork() };
        if self.is_fresh && self.scatter.is_empty() {
            return Ok(sim);
        }
        sim.edit(|world| {
            if !self.is_fresh {
                *world.rng() = Rng::new(seed);
            }
            let mut rng = Rng::new(seed ^ SCATTER_STREAM);
            self.scatter.iter().try_for_each(|&(id, low, high)| {
                world.teleport(id, low + (high - low) * Vec3::new(rng.unit(), rng.unit(), rng.unit()))
            })
        })?;
        Ok(sim)
    }

    /// A frame in which the agents are there and do nothing. So do the players that a saved state had.
    pub fn joining(&self) -> InputFrame {
        let mut frame = crate::input::resting(&self.template);
        self.agents.iter().for_each(|agent| _ = frame.set(agent.player, PlayerInput::idle()));
        frame
    }
}

impl Agent {
    pub fn own(&self, world: &World, controlled: &Controlled) -> Option<ObjectId> {
        self.object.as_ref().map_or_else(|| controlled.get(self.player), |name| world.content().id(name))
    }

    pub fn view<'a>(&self, poses: &'a Poses<'a>, controlled: &'a Controlled) -> View<'a> {
        let own = self.own(poses.world, controlled);
        View {
            world: poses.world,
            poses,
            controlled,
            player: self.player,
            own,
            pose: own.and_then(|id| poses.transform(id)),
        }
    }

    fn learn(&mut self, spec: &spec::Agent, sim: &Sim, controlled: &Controlled) -> PyResult<()> {
        self.object.iter().try_for_each(|name| Subject::parse(name, sim.content()).map(drop))?;
        let poses = Poses::new(sim.world());
        let (view, events) = (self.view(&poses, controlled), &mut self.events);
        let mut term = |spec: &spec::Term, single: bool| {
            let term = match spec {
                spec::Term::Field(field) => Term::Field(Field::new(field, sim, &view)?),
                spec::Term::Rays(rays) => Term::Rays(Rays::new(rays, sim.content())?),
                spec::Term::Event(event) => {
                    events.push(EventFilter::new(event, sim)?);
                    Term::Events(events.len() - 1)
                }
            };
            term.check(&view, sim, single).map(|()| term)
        };
        for spec in &spec.observations {
            self.observations.push(term(spec, false)?);
        }
        for reward in &spec.rewards {
            self.rewards.push((term(&reward.term, true)?, reward.weight, reward.change));
        }
        for limit in &spec.limits {
            let (low, high) = (limit.below.unwrap_or(f32::MIN), limit.above.unwrap_or(f32::MAX));
            self.limits.push((term(&limit.term, true)?, low, high));
        }
        Ok(())
    }
}

impl Term {
    pub fn width(&self) -> usize {
        match self {
            Self::Field(field) => field.width,
            Self::Rays(rays) => rays.width(),
            Self::Events(_) => 1,
        }
    }

    fn check(&self, view: &View<'_>, sim: &Sim, single: bool) -> PyResult<()> {
        let (label, needs_own) = match self {
            Self::Field(field) => (&*field.label, field.needs_own()),
            Self::Rays(rays) => ("a fan of rays", rays.origin.needs_own()),
            Self::Events(_) => return Ok(()),
        };
        let (player, width) = (view.player.0, self.width());
        if single && width != 1 {
            Err(bad_input(format_args!("a reward or a limit takes one number, and {label} has {width}")))
        } else if needs_own && view.own.is_none() && sim.fingerprint().game.is_empty() {
            Err(bad_input(format_args!(
                "{label} needs the object of player {player}, and no character or vehicle has `player = {player}`; \
                 or name the object: players={{{player}: {{\"self\": NAME}}}}"
            )))
        } else {
            Ok(())
        }
    }

    /// `counts` are those of the agent's event filters. What is not there is zeros, and has no owner.
    #[inline]
    pub fn read(&self, view: &View<'_>, counts: &[f32], out: &mut [f32]) -> PyResult<Option<Owner>> {
        match self {
            Self::Field(field) => return field.read(view, out),
            Self::Rays(rays) => rays.read(view, out),
            Self::Events(filter) => out[0] = counts[*filter],
        }
        Ok(Some(None))
    }
}
