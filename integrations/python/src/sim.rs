//! One sim, as Python holds it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use tickwork::content::InputScript;
use tickwork::harness::{Player, RecordOptions, Recorder, Replay, save_bytes, write_save};
use tickwork::{Cast, Filter, Game, InputFrame, ObjectId, Opened, SavedState, World};

use crate::batch::Batch;
use crate::errors::{UnknownNameError, bad_file, bad_input, of_sim, of_step, unknown};
use crate::input::{self, Input, Order};
use crate::objects::{Layer, Property, controlled, id_in, kind_of, layers_of};
use crate::poses::Poses;
use crate::{events, values};

/// How long ticks are stepped before Ctrl-C is looked for.
const UNINTERRUPTED: Duration = Duration::from_millis(50);
/// How long `run` plays a script that has an entry without an end.
const OPEN_ENDED_TICKS: u64 = 600;

/// Where a sim came from, which its recordings must know. The paths are absolute, so the working folder may change.
#[derive(Clone)]
pub struct Origin {
    pub game: Arc<dyn Game>,
    folder: PathBuf,
    scene_file: Option<PathBuf>,
    seed: Option<u64>,
}

impl Origin {
    pub fn record_options(&self) -> RecordOptions {
        RecordOptions::default().asset_base(&self.folder).scene_file(self.scene_file.clone()).seed(self.seed)
    }
}

#[pyclass]
pub struct Sim {
    /// Out of date while there is a `player`.
    own: tickwork::Sim,
    /// There while the sim keeps to its replay.
    player: Option<Player>,
    replay: Option<Replay>,
    recorder: Option<Recorder>,
    origin: Origin,
}

#[pyclass(frozen)]
pub struct State(SavedState);

#[pymethods]
impl State {
    #[getter]
    fn tick(&self) -> u64 {
        self.0.tick()
    }
}

type Vector = (f32, f32, f32);
type EventRow<'py> = (u64, &'static str, Option<String>, Option<String>, Bound<'py, PyAny>);

impl Sim {
    pub fn new(opened: Opened) -> PyResult<Self> {
        let Opened { sim, game, replay, folder, scene_file, seed, .. } = opened;
        let folder = std::path::absolute(Path::new(".").join(folder))?;
        let (origin, replay) =
            (Origin { game, folder, scene_file, seed }, replay.filter(|it| !it.info().is_save));
        Ok(Self { own: sim, player: None, replay, recorder: None, origin })
    }

    /// One that has no replay behind it.
    pub fn apart(sim: tickwork::Sim, origin: Origin) -> Self {
        Self { own: sim, player: None, replay: None, recorder: None, origin }
    }

    fn sim(&self) -> &tickwork::Sim {
        self.player.as_ref().map_or(&self.own, Player::sim)
    }

    fn world(&self) -> &World {
        self.sim().world()
    }

    fn leave_replay(&mut self) {
        if let Some(player) = self.player.take() {
            self.own = player.into_sim();
        }
    }

    fn living(&self, label: &str) -> PyResult<ObjectId> {
        let id = id_in(self.world(), label)?;
        let gone = || UnknownNameError::new_err(format!("the object {label:?} does not exist at this tick"));
        Some(id).filter(|&id| self.world().exists(id)).ok_or_else(gone)
    }

    fn refuse_while_recording(&self, what: &str) -> PyResult<()> {
        match self.recorder {
            Some(_) => Err(bad_input(format_args!(
                "cannot {what} while recording: end the recording, or use a fork"
            ))),
            None => Ok(()),
        }
    }

    fn tick_once(&mut self, frame: &InputFrame) -> PyResult<()> {
        let Some(recorder) = &mut self.recorder else { return self.own.step(frame).map_err(of_step) };
        // A refused frame changes nothing, so it has no place in the recording.
        self.own.check_input(frame).map_err(of_step)?;
        recorder.step(&mut self.own, frame).map_err(of_step)?;
        recorder.take_error().map_or(Ok(()), |error| Err(bad_file(error)))
    }

    /// Steps `ticks` times. `next` makes each frame of the last, given the tick.
    fn run(
        &mut self,
        py: Python<'_>,
        mut ticks: u64,
        mut frame: InputFrame,
        mut next: impl FnMut(u64, &mut InputFrame) + Send,
    ) -> PyResult<()> {
        self.leave_replay();
        while ticks > 0 {
            py.detach(|| {
                let started = Instant::now();
                loop {
                    next(self.own.tick(), &mut frame);
                    self.tick_once(&frame)?;
                    frame.commands.clear();
                    ticks -= 1;
                    if ticks == 0 || started.elapsed() > UNINTERRUPTED {
                        return PyResult::Ok(());
                    }
                }
            })?;
            py.check_signals()?;
        }
        Ok(())
    }
}

#[pymethods]
impl Sim {
    #[getter]
    fn tick(&self) -> u64 {
        self.sim().tick()
    }

    #[getter]
    fn tick_rate(&self) -> u32 {
        self.sim().content().settings().tick_rate
    }

    #[getter]
    fn checksum(&self) -> String {
        format!("{:016x}", self.sim().checksum())
    }

    #[getter]
    fn level(&self) -> Option<&str> {
        self.world().level()
    }

    #[getter]
    fn last_tick(&self) -> Option<u64> {
        self.replay.as_ref().map(|replay| replay.info().last_tick)
    }

    fn step(
        &mut self,
        py: Python<'_>,
        inputs: Vec<(i64, Input)>,
        commands: Vec<Order<'_>>,
        ticks: u64,
    ) -> PyResult<()> {
        let frame = input::frame(self.sim(), &inputs, &commands)?;
        self.run(py, ticks, frame, |_, _| {})
    }

    fn play(&mut self, py: Python<'_>, script: PathBuf, ticks: Option<u64>) -> PyResult<()> {
        let script = InputScript::open(script, self.sim().input_names()).map_err(bad_file)?;
        let least = if script.is_open_ended() { OPEN_ENDED_TICKS } else { 0 };
        let ticks = ticks.unwrap_or(script.end().saturating_sub(self.tick()).max(least));
        self.run(py, ticks, InputFrame::default(), |tick, frame| script.frame(tick, frame))
    }

    /// It returns the tick at which today's rules left the recorded course, if that was found on this call.
    fn seek(&mut self, py: Python<'_>, tick: u64) -> PyResult<Option<u64>> {
        self.refuse_while_recording("seek")?;
        let replay = self
            .replay
            .as_ref()
            .ok_or_else(|| bad_input("only a sim that was opened from a replay can seek"))?;
        let (first, last) = (replay.info().first_tick, replay.info().last_tick);
        if !(first..=last).contains(&tick) {
            return Err(bad_input(format_args!(
                "the replay has no tick {tick}: it runs from {first} to {last}"
            )));
        }
        py.detach(|| {
            let known = self.player.as_ref().and_then(Player::diverged_at);
            let player = match &mut self.player {
                Some(player) => player,
                none => none.insert(Player::new(replay, &*self.origin.game).map_err(bad_file)?),
            };
            player.seek(tick).map_err(bad_file)?;
            Ok(player.diverged_at().filter(|_| known.is_none() && !player.is_following()))
        })
    }

    fn save(&self) -> State {
        State(self.sim().save())
    }

    fn restore(&mut self, state: &Bound<'_, PyAny>) -> PyResult<()> {
        self.refuse_while_recording("restore")?;
        let state = state
            .cast::<State>()
            .map_err(|_| bad_input("that is not a state that a sim of this game saved"))?;
        self.leave_replay();
        self.own.restore(&state.get().0).map_err(bad_input)
    }

    fn fork(&self) -> Self {
        let (replay, origin) = (self.replay.clone(), self.origin.clone());
        Self { own: self.sim().fork(), player: None, replay, recorder: None, origin }
    }

    /// The arguments of `Host.unpack`.
    fn pack<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, PathBuf, Option<PathBuf>)> {
        let save = save_bytes(self.sim(), self.origin.record_options()).map_err(bad_file)?;
        Ok((PyBytes::new(py, &save), self.origin.folder.clone(), self.origin.scene_file.clone()))
    }

    fn write_save(&self, path: PathBuf) -> PyResult<()> {
        write_save(path, self.sim(), self.origin.record_options()).map_err(bad_file)
    }

    /// It returns what was moved out of the way.
    fn start_recording(&mut self, path: PathBuf, full: bool) -> PyResult<Vec<String>> {
        self.refuse_while_recording("start a recording")?;
        self.leave_replay();
        let options = self.origin.record_options().full(full);
        let recorder = Recorder::create(std::path::absolute(path)?, &self.own, options).map_err(bad_file)?;
        Ok(self.recorder.insert(recorder).notices().to_vec())
    }

    fn finish_recording(&mut self) -> PyResult<()> {
        self.recorder.take().map_or(Ok(()), |recorder| recorder.finish(&self.own).map(drop).map_err(bad_file))
    }

    fn batch(&self, task: &str, worlds: usize, threads: Option<usize>) -> PyResult<Batch> {
        let threads =
            threads.or_else(|| std::thread::available_parallelism().ok().map(usize::from)).unwrap_or(1);
        Batch::new(self.sim().fork(), self.origin.clone(), task, worlds, threads)
    }

    fn objects(&self, kind: Option<&str>) -> PyResult<Vec<String>> {
        let (world, kind) = (self.world(), kind.map(|name| kind_of(self.sim().content(), name)).transpose()?);
        let ids = kind.map_or_else(|| world.objects(), |kind| world.objects_of_kind(kind));
        Ok(ids.map(|id| world.label(id)).collect())
    }

    fn id(&self, object: &str) -> PyResult<u64> {
        id_in(self.world(), object).map(ObjectId::to_bits)
    }

    fn exists(&self, object: &str) -> PyResult<bool> {
        id_in(self.world(), object).map(|id| self.world().exists(id))
    }

    fn kind(&self, object: &str) -> PyResult<Option<&str>> {
        Ok(self.sim().content().kind_name(self.world().kind(self.living(object)?).map_err(of_sim)?))
    }

    fn object_of(&self, player: i64) -> PyResult<Option<String>> {
        let player = input::player_id(player)?;
        Ok(controlled(self.world()).find(|it| it.0 == player).map(|it| self.world().label(it.1)))
    }

    fn read(&self, object: &str, name: &str) -> PyResult<Vec<f32>> {
        let (property, width) =
            Property::named(name).ok_or_else(|| unknown("property", name, Property::ALL.map(|it| it.0)))?;
        Ok(property.read(&Poses::new(self.world()), self.living(object)?, None).unwrap_or_default()[..width]
            .to_vec())
    }

    fn components<'py>(&self, py: Python<'py>, object: &str) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for (name, value) in self.world().describe(self.living(object)?).map_err(of_sim)? {
            all.set_item(name, values::to_python(py, &value, self.world())?)?;
        }
        Ok(all)
    }

    fn component<'py>(&self, py: Python<'py>, object: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let Some(value) = self.world().describe_component(self.living(object)?, name).map_err(of_sim)? else {
            let [known, _] = self.world().registered_names();
            return Err(match known.contains(&name) {
                true => UnknownNameError::new_err(format!("{object} has no `{name}`")),
                false => unknown("component", name, known),
            });
        };
        values::to_python(py, &value, self.world())
    }

    fn resource<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let value = self.world().describe_resource(name).map_err(of_sim)?;
        let value =
            value.ok_or_else(|| unknown("resource", name, self.world().registered_names()[1].clone()))?;
        values::to_python(py, &value, self.world())
    }

    fn events<'py>(&self, py: Python<'py>, kind: Option<&str>) -> PyResult<Vec<EventRow<'py>>> {
        let (world, known) = (self.world(), self.sim().layout().events());
        if let Some(kind) = kind.filter(|kind| !known.iter().any(|it| it == kind)) {
            return Err(unknown("event", kind, known.iter().map(String::as_str)));
        }
        let wanted = world.events().iter().filter(|event| kind.is_none_or(|kind| event.kind.name() == kind));
        let rows = wanted.map(|event| {
            let details = values::to_python(py, &events::details(world, event), world)?;
            let [object, other] = [event.object, event.other].map(|id| id.map(|id| world.label(id)));
            Ok((event.tick, event.kind.name(), object, other, details))
        });
        rows.collect()
    }

    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn cast(
        &self,
        origin: [f32; 3],
        direction: [f32; 3],
        distance: f32,
        radius: f32,
        layers: Option<Vec<Layer>>,
        kind: Option<&str>,
        exclude: Vec<String>,
        ghosts: bool,
    ) -> PyResult<Option<(String, f32, Vector, Vector)>> {
        let content = self.sim().content();
        let mut filter = Filter::default().layers(layers_of(content, layers.as_deref())?);
        if let Some(kind) = kind {
            filter = filter.kind(kind_of(content, kind)?);
        }
        for object in &exclude {
            filter = filter.excluding(id_in(self.world(), object)?);
        }
        let filter = if ghosts { filter.with_ghosts() } else { filter };
        let hit = self.world().cast(Cast::sphere(origin.into(), radius, direction.into(), distance), &filter);
        Ok(hit.map(|hit| (self.world().label(hit.object), hit.distance, hit.point.into(), hit.normal.into())))
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        // Nobody is left to tell of a failure, and what was written stays in the `.partial` file.
        self.recorder.take().map(|recorder| recorder.finish(&self.own));
    }
}
