//! The selected object over time: its trail, and the numbers that are plotted.
//!
//! Ticks are sampled as they are played. The others are played again on another thread, a stretch at a time: first those
//! near the present, and then, if anything is plotted, all that the timeline shows.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use tickwork_sim::math::Vec3;
use tickwork_sim::value::Value;
use tickwork_sim::{Game, ObjectId, Sim};

use crate::timeline::{Course, Outline};
use crate::twin::counterpart;
use crate::work::{Job, Reporter, Workers};

/// Ticks in a stretch.
const STRETCH: u64 = 256;
/// Stretches in a job. More: the trail waits behind a plot.
const STRETCHES: usize = 16;

/// A number of an object, or the length of one of its vectors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub component: String,
    pub path: String,
}

impl Field {
    fn read(&self, sim: &Sim, id: ObjectId) -> Option<f32> {
        let component = sim.world().describe_component(id, &self.component).ok()??;
        let mut value = component.get(&self.path)?;
        while let Value::Option(inner) = value {
            value = inner.as_ref()?;
        }
        let length = || Some(coordinates(value)?.iter().map(|it| it.1 * it.1).sum::<f32>().sqrt());
        let flag = if let Value::Bool(flag) = value { Some(f32::from(*flag)) } else { None };
        value.as_f64().map(|number| number as f32).or(flag).or_else(length)
    }
}

/// The names and numbers of a vector, a quaternion or a short list.
pub(crate) fn coordinates(value: &Value) -> Option<Vec<(String, f32)>> {
    let number =
        |name: String, value: &Value| if let Value::F32(it) = value { Some((name, *it)) } else { None };
    match value {
        Value::List(items) if (1..=4).contains(&items.len()) => {
            items.iter().enumerate().map(|(at, item)| number(at.to_string(), item)).collect()
        }
        Value::Struct { fields, .. } if fields.first().is_some_and(|field| field.0 == "x") => {
            fields.iter().map(|(name, value)| number(name.to_string(), value)).collect()
        }
        _ => None,
    }
}

/// What is sampled.
#[derive(Clone, PartialEq)]
pub(crate) struct Wanted {
    pub object: ObjectId,
    pub level: Option<String>,
    pub fields: Vec<Field>,
    /// The timeline's.
    pub revision: u64,
}

impl Wanted {
    /// The position's three numbers, and then the fields; NaN for what is not there.
    fn sample(&self, sim: &Sim, id: Option<ObjectId>) -> Vec<f32> {
        let id = id.filter(|_| sim.world().level() == self.level.as_deref());
        let position = id.and_then(|id| sim.world().transform(id).ok()).map_or(Vec3::NAN, |it| it.position);
        let fields =
            self.fields.iter().map(|field| id.and_then(|id| field.read(sim, id)).unwrap_or(f32::NAN));
        position.to_array().into_iter().chain(fields).collect()
    }
}

/// The numbers of one run, each by tick from `first` on.
#[derive(Default)]
pub(crate) struct Curves {
    first: u64,
    curves: Vec<Vec<f32>>,
}

impl Curves {
    fn set(&mut self, tick: u64, sample: &[f32]) {
        let Some(at) = tick.checked_sub(self.first).map(|at| at as usize) else { return };
        self.curves.resize(sample.len(), Vec::new());
        for (curve, &number) in self.curves.iter_mut().zip(sample) {
            curve.resize(curve.len().max(at + 1), f32::NAN);
            curve[at] = number;
        }
    }

    fn part(&self, curve: usize, ticks: RangeInclusive<u64>) -> &[f32] {
        let all = self.curves.get(curve).map_or(&[][..], Vec::as_slice);
        let place = |tick: u64| tick.saturating_sub(self.first).min(all.len() as u64) as usize;
        all.get(place(*ticks.start())..place(ticks.end().saturating_add(1))).unwrap_or_default()
    }

    pub fn position(&self, tick: u64) -> Option<Vec3> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.part(axis, tick..=tick).first().copied());
        Some(Vec3::new(x?, y?, z?)).filter(|position| position.is_finite())
    }

    /// The least and the greatest of a plotted field over some ticks.
    pub fn extent(&self, field: usize, ticks: RangeInclusive<u64>) -> Option<[f32; 2]> {
        let known = self.part(3 + field, ticks).iter().filter(|number| number.is_finite());
        known.map(|&number| [number; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }
}

/// A course of one's own, with the object's id in it.
type Scout = (Course, Option<ObjectId>);

enum News {
    Samples {
        run: usize,
        from: u64,
        samples: Vec<Vec<f32>>,
    },
    /// The job is done, and gives its scouts back for the next.
    Scouts(Vec<Scout>),
}

#[derive(Default)]
pub(crate) struct Series {
    wanted: Option<Wanted>,
    /// Of the run that is shown, and of its twin.
    pub runs: [Curves; 2],
    /// The last tick that was known when the object was chosen. Later ones are sampled as they are played.
    known_until: u64,
    /// The stretches that have been asked for.
    asked: BTreeSet<u64>,
    scouts: Vec<Scout>,
    job: Option<Job<News>>,
}

impl Series {
    /// Starts again if something else is wanted now.
    pub fn want(&mut self, wanted: Option<Wanted>, [first, last]: [u64; 2]) {
        if self.wanted != wanted {
            let runs = [(); 2].map(|()| Curves { first, curves: Vec::new() });
            *self = Self { wanted, runs, known_until: last, ..Self::default() };
        }
    }

    /// Samples a tick that has just been played.
    pub fn note(&mut self, ours: &Sim, twin: Option<&Sim>) {
        let Some(wanted) = &self.wanted else { return };
        for (curves, sim) in self.runs.iter_mut().zip([ours].into_iter().chain(twin)) {
            curves.set(
                sim.tick(),
                &wanted.sample(sim, counterpart(wanted.object, ours.content(), sim.content())),
            );
        }
    }

    /// Takes what has been found, and asks for more of `spans`, in their order. `courses` are the run and any twin.
    pub fn survey<'g>(
        &mut self,
        spans: &[[u64; 2]],
        courses: &[&Course],
        game: &'g dyn Game,
        workers: &Workers<'g>,
    ) {
        while let Some(news) = Job::news(&mut self.job) {
            match news {
                News::Samples { run, from, samples } => {
                    (from..).zip(&samples).for_each(|(tick, sample)| self.runs[run].set(tick, sample))
                }
                News::Scouts(scouts) => self.scouts = scouts,
            }
        }
        let Some(wanted) = self.wanted.clone().filter(|_| self.job.is_none()) else { return };
        let (first, last) = (self.runs[0].first, self.known_until);
        let all = spans.iter().flat_map(|&[from, to]| from.max(first) / STRETCH..=to.min(last) / STRETCH);
        let stretches: Vec<_> = all.filter(|&stretch| self.asked.insert(stretch)).take(STRETCHES).collect();
        if stretches.is_empty() {
            return;
        }
        let (mut scouts, ours) = (std::mem::take(&mut self.scouts), courses[0].sim().content());
        let outline = |it: &&Course| (it.outline(), counterpart(wanted.object, ours, it.sim().content()));
        let outlines: Vec<(Outline, _)> = courses.iter().skip(scouts.len()).map(outline).collect();
        self.job = Some(workers.start(move |reporter| {
            scouts
                .extend(outlines.into_iter().map_while(|(outline, id)| Some((outline.open(game).ok()?, id))));
            for stretch in stretches {
                for (run, scout) in scouts.iter_mut().enumerate() {
                    let (from, samples) = walk(scout, stretch, &wanted, reporter);
                    reporter.send(News::Samples { run, from, samples });
                }
            }
            reporter.send(News::Scouts(scouts));
        }));
    }
}

/// The first tick that a scout has of a stretch, and the samples from there on.
fn walk(
    (course, id): &mut Scout,
    stretch: u64,
    wanted: &Wanted,
    reporter: &Reporter<News>,
) -> (u64, Vec<Vec<f32>>) {
    let span = course.span();
    let ticks = span[0].max(stretch * STRETCH)..=span[1].min(stretch * STRETCH + (STRETCH - 1));
    let sample = |tick| {
        let there =
            reporter.reached(tick, span) && course.seek(tick, |at| reporter.reached(at, span)).ok()?;
        there.then(|| wanted.sample(course.sim(), *id))
    };
    (*ticks.start(), ticks.map_while(sample).collect())
}
