//! One world from a reset on. An episode keeps only its seed and actions, and is played again to make a replay.

use std::path::Path;
use std::sync::Arc;

use pyo3::prelude::*;
use tickwork::harness::Recorder;
use tickwork::{Content, EventKind, InputFrame, Sim};

use super::field::Owner;
use super::subject::Controlled;
use super::task::{Task, Term};
use crate::errors::{bad_file, bad_input, of_step};
use crate::poses::Poses;

pub struct Episode {
    pub sim: Sim,
    pub log: Log,
    /// Of each agent in turn, as are the rewards.
    pub observations: Vec<f32>,
    pub rewards: Vec<f64>,
    pub terminated: bool,
    pub truncated: bool,
    frame: InputFrame,
    controlled: Controlled,
    tallies: Vec<Tally>,
}

pub struct Log {
    pub seed: u64,
    steps: u64,
    actions: Vec<f32>,
}

/// What an agent has to remember.
struct Tally {
    /// For each of its event filters, in this step.
    counts: Vec<f32>,
    /// For each of its rewards, what was read after the last step.
    last: Vec<Option<(Owner, f32)>>,
}

impl Episode {
    pub fn new(task: &Task, sim: Sim, seed: u64) -> Self {
        let tallies = task
            .agents
            .iter()
            .map(|it| Tally { counts: vec![0.0; it.events.len()], last: vec![None; it.rewards.len()] });
        Self {
            sim,
            log: Log { seed, steps: 0, actions: Vec::new() },
            observations: vec![0.0; task.agents.len() * task.widths.iter().sum::<usize>()],
            rewards: vec![0.0; task.agents.len()],
            terminated: false,
            truncated: false,
            frame: task.joining(),
            controlled: Controlled::default(),
            tallies: tallies.collect(),
        }
    }

    /// Makes the first observations. A game that gives a player a character on joining is played one tick for that.
    pub fn begin(&mut self, task: &Task, recorder: Option<&mut Recorder>) -> PyResult<()> {
        let world = self.sim.world();
        self.controlled.refresh(world);
        if task
            .agents
            .iter()
            .any(|it| it.own(world, &self.controlled).is_none() && !world.input(it.player).present)
        {
            self.tick(recorder)?;
        }
        self.assess(task)?;
        self.rewards.fill(0.0);
        self.terminated = false;
        Ok(())
    }

    /// `actions` has a row for each agent. An event that ends the episode ends the step too.
    pub fn step(
        &mut self,
        task: &Task,
        actions: &[f32],
        mut recorder: Option<&mut Recorder>,
    ) -> PyResult<()> {
        if let Some(fault) = self.sim.fault() {
            return Err(of_step(fault.clone()));
        }
        self.log.steps += 1;
        if task.keep_actions {
            self.log.actions.extend_from_slice(actions);
        }
        self.tallies.iter_mut().for_each(|tally| tally.counts.fill(0.0));
        let columns = task.actions.columns.len();
        for _ in 0..task.frame_skip {
            let world = self.sim.world();
            for (at, agent) in task.agents.iter().enumerate() {
                let pose = || world.transform(agent.own(world, &self.controlled)?).ok();
                let input = task.actions.input(
                    &actions[at * columns..][..columns],
                    pose,
                    self.frame.player(agent.player),
                );
                self.frame.set(agent.player, input);
            }
            self.tick(recorder.as_deref_mut())?;
            if self.count_events(task)? {
                break;
            }
        }
        self.truncated = task.max_steps.is_some_and(|most| self.log.steps >= most);
        self.assess(task)
    }

    fn tick(&mut self, recorder: Option<&mut Recorder>) -> PyResult<()> {
        match recorder {
            Some(recorder) => recorder.step(&mut self.sim, &self.frame),
            None => self.sim.step(&self.frame),
        }
        .map_err(of_step)
    }

    /// Whether one of them ends the episode. An agent whose object went on this tick still has its events.
    fn count_events(&mut self, task: &Task) -> PyResult<bool> {
        let (world, mut ends) = (self.sim.world(), false);
        if world.events().is_empty() {
            return Ok(false);
        }
        for (agent, tally) in task.agents.iter().zip(&mut self.tallies) {
            for (filter, count) in agent.events.iter().zip(&mut tally.counts) {
                for event in world.events().iter().filter(|event| event.kind.name() == filter.kind) {
                    *count +=
                        f32::from(filter.accepts(event, &agent.view(&Poses::new(world), &self.controlled))?);
                }
            }
            ends |= agent.limits.iter().any(|it| matches!(it.0, Term::Events(at) if tally.counts[at] > it.2));
        }
        if world
            .events()
            .iter()
            .any(|it| matches!(it.kind, EventKind::Spawn | EventKind::Despawn | EventKind::Level))
        {
            self.controlled.refresh(world);
        }
        Ok(ends)
    }

    /// Reads the observations, the rewards and the limits.
    fn assess(&mut self, task: &Task) -> PyResult<()> {
        let (poses, mut at) = (Poses::new(self.sim.world()), 0);
        self.controlled.refresh(poses.world);
        self.terminated = false;
        for ((agent, tally), reward) in task.agents.iter().zip(&mut self.tallies).zip(&mut self.rewards) {
            let view = agent.view(&poses, &self.controlled);
            for (term, width) in agent.observations.iter().zip(&task.widths) {
                term.read(&view, &tally.counts, &mut self.observations[at..at + width])?;
                at += width;
            }
            let single = |term: &Term| {
                let mut number = [0.0];
                PyResult::Ok(term.read(&view, &tally.counts, &mut number)?.map(|owner| (owner, number[0])))
            };
            *reward = 0.0;
            for ((term, weight, change), last) in agent.rewards.iter().zip(&mut tally.last) {
                let now = single(term)?;
                *reward += match (now, std::mem::replace(last, now)) {
                    (Some((_, now)), _) if !change => weight * f64::from(now),
                    // The step from one object's value to another's is no change of anything.
                    (Some(now), Some(last)) if now.0 == last.0 => {
                        weight * (f64::from(now.1) - f64::from(last.1))
                    }
                    _ => 0.0,
                };
            }
            for (term, low, high) in &agent.limits {
                self.terminated |= single(term)?.is_some_and(|(_, now)| now < *low || now > *high);
            }
        }
        Ok(())
    }
}

impl Log {
    /// Writes the episode as a replay, and returns what was moved out of the way.
    pub fn record(&self, task: &Task, path: &Path) -> PyResult<Vec<String>> {
        if !task.keep_actions {
            return Err(bad_input("an episode can be saved only with keep_actions=True"));
        }
        let mut options = task.origin.record_options();
        let start = match self.as_scene(task) {
            Some(start) => {
                options = options.seed(self.seed);
                start
            }
            None => task.start(self.seed).map_err(of_step)?,
        };
        let mut recorder = Recorder::create(path, &start, options).map_err(bad_file)?;
        let notices = recorder.notices().to_vec();
        let end = self.play(task, start, Some(&mut recorder));
        recorder.finish(&end).map_err(bad_file).map(|_| notices)
    }

    /// The start of the scene as baked with this seed, if the episode is a run of that. Its replay then needs no stored
    /// state, and so shows what an edit of the scene does.
    fn as_scene(&self, task: &Task) -> Option<Sim> {
        let own = task.start(self.seed).ok().filter(|_| task.is_fresh)?;
        let mut scene = own.content().scene().clone();
        scene.settings.seed = self.seed;
        let mut start =
            Sim::starting_at(Content::bake_stored(scene).ok()?, &*task.origin.game, own.tick()).ok()?;
        own.levels().into_iter().for_each(|levels| start.set_levels(Arc::clone(levels)));
        // A game may also read the seed from the scene's settings, at any time.
        let end = |sim: Sim| self.play(task, sim, None).checksum();
        (start.checksum() == own.checksum() && end(start.fork()) == end(own)).then_some(start)
    }

    fn play(&self, task: &Task, start: Sim, mut recorder: Option<&mut Recorder>) -> Sim {
        let (mut episode, row) =
            (Episode::new(task, start, self.seed), task.agents.len() * task.actions.columns.len());
        // An error is the one that the episode met when it was first played, and a recording keeps it.
        let _ = episode.begin(task, recorder.as_deref_mut());
        for step in 0..self.steps as usize {
            let _ = episode.step(task, &self.actions[step * row..][..row], recorder.as_deref_mut());
        }
        episode.sim
    }
}
