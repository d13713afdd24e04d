//! Many worlds of one task, stepped side by side while Python's lock is released.

mod actions;
mod episode;
mod event_count;
mod field;
mod rays;
mod spec;
mod subject;
mod task;

use std::path::PathBuf;

use numpy::ndarray::{Array2, Array3};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray3};
use pyo3::prelude::*;
use tickwork::{Rng, Threads};

use self::episode::{Episode, Log};
use self::task::Task;
use crate::errors::{bad_input, of_step};
use crate::sim::{Origin, Sim};

#[pyclass]
pub struct Batch {
    task: Task,
    slots: Vec<Slot>,
    threads: Threads,
    /// The process that has the threads.
    process: u32,
}

/// One world's place in the batch, from episode to episode.
#[derive(Default)]
struct Slot {
    number: usize,
    episode: Option<Episode>,
    previous: Option<Log>,
    next_seed: u64,
    failure: Option<PyErr>,
}

impl Slot {
    fn restart(&mut self, task: &Task) -> PyResult<()> {
        let (seed, mut rng) = (self.next_seed, Rng::new(self.next_seed));
        // Below 2⁶³, so that a scene file can hold it.
        self.next_seed = u64::from(rng.bits()) << 31 ^ u64::from(rng.bits());
        self.previous = self.episode.take().map(|episode| episode.log);
        let episode = self.episode.insert(Episode::new(task, task.start(seed).map_err(of_step)?, seed));
        episode.begin(task, None)
    }

    fn episode(&self) -> PyResult<&Episode> {
        let number = self.number;
        self.episode
            .as_ref()
            .ok_or_else(|| bad_input(format_args!("world {number} has not begun: call reset first")))
    }
}

type Flags<'py> = Bound<'py, PyArray1<bool>>;
type Observations<'py> = Bound<'py, PyArray3<f32>>;

impl Batch {
    pub fn new(
        start: tickwork::Sim,
        origin: Origin,
        spec: &str,
        worlds: usize,
        threads: usize,
    ) -> PyResult<Self> {
        let task = Task::new(start, origin, serde_json::from_str(spec).map_err(bad_input)?)?;
        let slots = (0..worlds).map(|number| Slot { number, ..Slot::default() }).collect();
        Ok(Self { task, slots, threads: Threads::new(threads.min(worlds)), process: std::process::id() })
    }

    /// A child of `fork` has none of its parent's threads, and would wait for them for ever.
    fn abandon_threads_if_forked(&mut self, count: usize) {
        if std::mem::replace(&mut self.process, std::process::id()) != self.process {
            std::mem::forget(std::mem::replace(&mut self.threads, Threads::new(count)));
        }
    }

    /// Every world is worked on, and the error is that of the first that failed.
    fn each(
        &mut self,
        py: Python<'_>,
        work: impl Fn(&mut Slot, &Task) -> PyResult<()> + Sync,
    ) -> PyResult<()> {
        self.abandon_threads_if_forked(self.threads.count());
        let (Self { task, slots, threads, .. }, work) = (self, &work);
        py.detach(|| threads.each(slots, |slot| slot.failure = work(slot, task).err()));
        let Some((number, error)) =
            slots.iter_mut().find_map(|slot| Some((slot.number, slot.failure.take()?)))
        else {
            return Ok(());
        };
        Err(PyErr::from_type(error.get_type(py), format!("world {number}: {}", error.value(py))))
    }

    fn gather<T: Copy>(&self, part: impl Fn(&Episode) -> &[T]) -> PyResult<Vec<T>> {
        let mut all = Vec::with_capacity(self.slots.len() * part(self.slot(0)?.episode()?).len());
        self.slots.iter().try_for_each(|slot| slot.episode().map(|it| all.extend_from_slice(part(it))))?;
        Ok(all)
    }

    fn observations<'py>(&self, py: Python<'py>) -> PyResult<Observations<'py>> {
        let shape = (self.slots.len(), self.task.agents.len(), self.task.widths.iter().sum());
        let all = Array3::from_shape_vec(shape, self.gather(|episode| &episode.observations)?);
        Ok(all.map_err(bad_input)?.into_pyarray(py))
    }

    fn slot(&self, world: usize) -> PyResult<&Slot> {
        self.slots.get(world).ok_or_else(|| bad_input(format_args!("there is no world {world}")))
    }

    fn per_world<T: numpy::Element + Copy>(&self, array: &PyReadonlyArray1<'_, T>) -> PyResult<Vec<T>> {
        let all = Some(array.as_array().to_vec()).filter(|all| all.len() == self.slots.len());
        all.ok_or_else(|| bad_input("there must be one entry for each world"))
    }

    /// A copy, since another Python thread could write to the array during the step.
    fn checked(&self, actions: &PyReadonlyArray3<'_, f32>) -> PyResult<Vec<f32>> {
        let (actions, columns) = (actions.as_array(), &self.task.actions.columns);
        let shape = (self.slots.len(), self.task.agents.len(), columns.len());
        if actions.dim() != shape {
            return Err(bad_input(format_args!(
                "the actions must have the shape {shape:?}, not {:?}",
                actions.dim()
            )));
        }
        let all = actions.as_slice().ok_or_else(|| bad_input("the actions must be in C order"))?.to_vec();
        let Some(at) = all.iter().position(|action| !action.is_finite()) else { return Ok(all) };
        let (row, name, action) = (at / shape.2, &columns[at % shape.2].0, all[at]);
        let (world, player) = (row / shape.1, self.task.agents[row % shape.1].player.0);
        Err(bad_input(format_args!("the action {name:?} of player {player} in world {world} is {action}")))
    }
}

#[pymethods]
impl Batch {
    /// How many numbers each observation has.
    #[getter]
    fn widths(&self) -> Vec<usize> {
        self.task.widths.clone()
    }

    #[getter]
    fn action_columns(&self) -> Vec<String> {
        self.task.actions.columns.iter().map(|column| column.0.clone()).collect()
    }

    /// Starts the worlds of `mask` again: on their `seeds`, or on seeds that follow from their last ones.
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        mask: PyReadonlyArray1<'py, bool>,
        seeds: Option<PyReadonlyArray1<'py, u64>>,
    ) -> PyResult<Observations<'py>> {
        let (mask, seeds) = (self.per_world(&mask)?, seeds.map(|seeds| self.per_world(&seeds)).transpose()?);
        self.each(py, |slot, task| {
            if !mask[slot.number] {
                return Ok(());
            }
            slot.next_seed = seeds.as_ref().map_or(slot.next_seed, |seeds| seeds[slot.number]);
            slot.restart(task)
        })?;
        self.observations(py)
    }

    /// The worlds of `restart` begin again instead. It returns observations, rewards, terminations and truncations.
    fn step<'py>(
        &mut self,
        py: Python<'py>,
        actions: PyReadonlyArray3<'py, f32>,
        restart: PyReadonlyArray1<'py, bool>,
    ) -> PyResult<(Observations<'py>, Bound<'py, PyArray2<f64>>, Flags<'py>, Flags<'py>)> {
        let (actions, restart) = (self.checked(&actions)?, self.per_world(&restart)?);
        let row = actions.len() / self.slots.len();
        self.slots
            .iter()
            .filter(|slot| !restart[slot.number])
            .try_for_each(|slot| slot.episode().map(drop))?;
        self.each(py, |slot, task| match &mut slot.episode {
            Some(episode) if !restart[slot.number] => {
                episode.step(task, &actions[slot.number * row..][..row], None)
            }
            _ => slot.restart(task),
        })?;
        let shape = (self.slots.len(), self.task.agents.len());
        let rewards =
            Array2::from_shape_vec(shape, self.gather(|episode| &episode.rewards)?).map_err(bad_input)?;
        Ok((
            self.observations(py)?,
            rewards.into_pyarray(py),
            self.gather(|episode| std::slice::from_ref(&episode.terminated))?.into_pyarray(py),
            self.gather(|episode| std::slice::from_ref(&episode.truncated))?.into_pyarray(py),
        ))
    }

    fn seeds<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(self.gather(|episode| std::slice::from_ref(&episode.log.seed))?.into_pyarray(py))
    }

    fn sim(&self, world: usize) -> PyResult<Sim> {
        Ok(Sim::apart(self.slot(world)?.episode()?.sim.fork(), self.task.origin.clone()))
    }

    /// It returns what was moved out of the way.
    fn save_replay(
        &self,
        py: Python<'_>,
        path: PathBuf,
        world: usize,
        previous: bool,
    ) -> PyResult<Vec<String>> {
        let slot = self.slot(world)?;
        let log = match previous {
            true => slot
                .previous
                .as_ref()
                .ok_or_else(|| bad_input(format_args!("world {world} is in its first episode")))?,
            false => &slot.episode()?.log,
        };
        py.detach(|| log.record(&self.task, &path))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.abandon_threads_if_forked(1);
    }
}
