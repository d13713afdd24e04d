//! Rounds of generated cases, played and judged.
//!
//! A round is one level with up to 31 cases in it, each on a collision layer of its own. Rounds depend on nothing but
//! the seed and their number. A generated level is played twice, built in two ways, and the two must agree.

use std::path::PathBuf;

use tickwork_content::Error;
use tickwork_sim::math::{Vec3, vec3};
use tickwork_sim::{InputFrame, Object, Plain, Rng, Sim, Transform, Velocity, World};

use super::case::{Author, Case, Plot};
use super::laws::{Breach, Watch};
use super::level::{Build, ROOM, Room};
use super::text::{Files, quoted};

/// Seconds within which all must come to rest, unless it is still running down. And seconds for which it may lose no
/// energy meanwhile, or for which what cannot rest is watched.
const PATIENCE: (f32, f32) = (120.0, 6.0);
/// Seconds for which a twin is watched as it flies, and as it lies where the first came to rest.
const TWIN: (f32, f32) = (3.0, 0.07);
/// How far apart the two may then be, in metres.
const SETTLING: f32 = 0.01;
/// One for each collision layer but the level's.
pub(super) const CASES_A_ROUND: u64 = 31;
const AGREEMENT: &str = "a level behaves the same however it is built";

/// A case that broke a law.
#[derive(Clone, Debug)]
pub(super) struct SoakFailure {
    /// The round that it was in.
    pub round: u64,
    /// The law, in words.
    pub law: &'static str,
    /// When it was broken.
    pub tick: u64,
    /// By what, and by how much.
    pub message: String,
    /// A scene file that has the case.
    pub scene: String,
    /// The name and the text of each mesh file that the scene needs beside it.
    pub meshes: Vec<(String, String)>,
}

/// What one round came to.
#[derive(Clone, Debug, Default)]
pub(super) struct SoakRound {
    /// How many cases it had.
    pub cases: u64,
    /// Those that broke a law.
    pub failures: Vec<SoakFailure>,
}

/// Tries the laws of the physics on generated cases.
#[derive(Debug)]
pub(super) struct Soak {
    seed: u64,
    levels: Vec<RealLevel>,
}

/// A model file that is played as a mesh.
#[derive(Debug)]
struct RealLevel {
    files: Files,
    scene: tickwork_content::Scene,
    /// The middles of its triangles that are level enough to land on.
    floors: Vec<Vec3>,
}

fn header(tick_rate: u32) -> Files {
    Files { scene: format!("format = 1\n\n[world]\ntick_rate = {tick_rate}\n"), meshes: Vec::new() }
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a Files>) -> Files {
    let mut all = Files::default();
    parts.into_iter().for_each(|part| all.append(part));
    all
}

impl Soak {
    /// A soak on generated levels and, in one round of every four, on one of these model files.
    pub fn new(seed: u64, levels: &[PathBuf]) -> Result<Self, Error> {
        let load = |path: &PathBuf| {
            let (mut files, path) =
                (Files::default(), std::path::absolute(path).unwrap_or_else(|_| path.clone()));
            tickwork_content::Found::at(&path)?;
            files.object("level", Vec3::ZERO, Vec3::ZERO);
            files.line(format_args!("shape = {{ mesh = {} }}", quoted(&path.to_string_lossy())));
            let scene = joined([&header(60), &files]).load()?;
            let mesh = &scene.content().scene().meshes[0];
            let corners = mesh.triangles.iter().map(|it| it.map(|at| mesh.points[at as usize]));
            let is_floor = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y > 0.5;
            let floors = corners.filter(is_floor).map(|[a, b, c]| (a + b + c) / 3.0).collect();
            Ok(RealLevel { files, scene, floors })
        };
        Ok(Self { seed, levels: levels.iter().map(load).collect::<Result<_, Error>>()? })
    }

    /// Plays the round of this number.
    pub fn round(&self, number: u64) -> Result<SoakRound, Error> {
        let mut rng = Rng::new(self.seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ number);
        let header = header(*rng.pick(&[30, 60, 60, 60, 120, 144]).unwrap_or(&60));
        let real = (number % 4 == 3).then(|| rng.pick(&self.levels)).flatten();
        let (level, twin, cases) = if let Some(real) = real {
            let place = |rng: &mut Rng| {
                rng.pick(&real.floors).copied().unwrap_or_default() + Vec3::Y * rng.range(0.1..4.0)
            };
            (real.files.clone(), None, write_cases(&mut rng, &real.scene.start(&Plain)?, &place))
        } else {
            let (room, build) = (Room::generate(&mut rng), *rng.pick(&Build::ALL).unwrap_or(&Build::Mesh));
            let place = |rng: &mut Rng| {
                let (x, z) = (rng.range(-ROOM.0..ROOM.0), rng.range(-ROOM.0..ROOM.0));
                room.frame().to_world(vec3(x, rng.range(room.lowest..0.7 * ROOM.1), z))
            };
            let solid = joined([&header, &room.files(Build::Boxes)]).load()?.start(&Plain)?;
            let twin = room.files(if build == Build::Boxes { Build::Mesh } else { Build::Boxes });
            (room.files(build), Some(twin), write_cases(&mut rng, &solid, &place))
        };
        let round = Round { header, level, twin };
        let mut failures = Vec::new();
        for (at, tick, (law, message)) in round.play(&cases.iter().collect::<Vec<_>>())? {
            // Alone it does the same, unless it is a character whose whims came from the level's generator.
            let alone = !round.play(&[&cases[at]])?.is_empty();
            let shown = if alone { &cases[at..=at] } else { &cases[..] };
            let Files { scene, meshes } = round.files(&round.level, &shown.iter().collect::<Vec<_>>());
            let scene = format!("# At tick {tick} this breaks the law that {law}.\n{scene}");
            failures.push(SoakFailure { round: number, law, tick, message, scene, meshes });
        }
        Ok(SoakRound { cases: cases.len() as u64, failures })
    }
}

fn write_cases(rng: &mut Rng, level: &Sim, place: &dyn Fn(&mut Rng) -> Vec3) -> Vec<Case> {
    (1..=CASES_A_ROUND as u32)
        .filter_map(|layer| Author { rng, level: level.world(), place, layer }.write())
        .collect()
}

/// A level, and the same built in another way.
struct Round {
    header: Files,
    level: Files,
    twin: Option<Files>,
}

/// A broken law, with the place of its case and its tick.
type Finding = (usize, u64, Breach);

/// Some cases, as they are played.
struct Play {
    sim: Sim,
    watches: Vec<Watch>,
    findings: Vec<Finding>,
}

impl Play {
    fn start(files: &Files, cases: &[&Case]) -> Result<Self, Error> {
        let sim = files.load()?.start(&Plain)?;
        let watch = |case: &&Case| Watch::new(sim.world(), case).expect("the scene has the case's objects");
        Ok(Self { watches: cases.iter().map(watch).collect(), sim, findings: Vec::new() })
    }

    /// Takes a case out of play, and notes the law that it broke, if any.
    fn end(&mut self, at: usize, breach: Option<Breach>) {
        self.watches[at].over = true;
        self.findings.extend(breach.map(|breach| (at, self.sim.tick(), breach)));
        _ = self.sim.edit(|world| {
            self.watches[at].ids().try_for_each(|id| world.get_mut::<Object>(id).map(|it| it.enabled = false))
        });
    }

    /// Steps until every case is over, or `is_done` with.
    fn run(&mut self, is_done: impl Fn(usize, &Watch, &World, f32) -> Option<Option<Breach>>) {
        while self.watches.iter().any(|watch| !watch.over) {
            let stepped = self.sim.step(&InputFrame::default());
            let seconds = self.sim.tick() as f32 * self.sim.world().dt();
            for at in 0..self.watches.len() {
                if self.watches[at].over {
                    continue;
                }
                let checked = stepped.clone().and_then(|()| self.watches[at].check(self.sim.world()));
                let breach = checked.unwrap_or_else(|error| Some(("a step never fails", error.to_string())));
                if let Some(breach) =
                    breach.map(Some).or_else(|| is_done(at, &self.watches[at], self.sim.world(), seconds))
                {
                    self.end(at, breach);
                }
            }
        }
    }
}

impl Round {
    fn files(&self, level: &Files, cases: &[&Case]) -> Files {
        joined([&self.header, level].into_iter().chain(cases.iter().map(|case| &case.files)))
    }

    fn play(&self, cases: &[&Case]) -> Result<Vec<Finding>, Error> {
        let mut play = Play::start(&self.files(&self.level, cases), cases)?;
        play.run(|at, watch, world, seconds| match cases[at].settles {
            true => (seconds > PATIENCE.0 && watch.idle > PATIENCE.1).then(|| {
                (!watch.hangs(world))
                    .then(|| ("all comes to rest", format!("{} is still awake", cases[at].names[0])))
            }),
            false => (seconds > PATIENCE.1).then_some(None),
        });
        if let Some(twin) = &self.twin {
            let throws: Vec<usize> = (0..cases.len()).filter(|&at| cases[at].plot == Plot::Throw).collect();
            let cases: Vec<&Case> = throws.iter().map(|&at| cases[at]).collect();
            let found = compare(&mut play, &throws, Play::start(&self.files(twin, &cases), &cases)?);
            let is_new = |it: &Finding| play.findings.iter().all(|known| known.0 != it.0);
            let found: Vec<_> = found.into_iter().filter(is_new).collect();
            play.findings.extend(found);
        }
        Ok(play.findings)
    }
}

/// Holds the cases at `throws` of a finished play against their twins. One blow later the two may differ by any amount,
/// as tumbling does; so they must meet the level at the same moment, and do the same when they are put
/// where the first came to rest.
fn compare(first: &mut Play, throws: &[usize], mut twin: Play) -> Vec<Finding> {
    twin.run(|_, watch, _, seconds| (watch.touched.is_some() || seconds > TWIN.0).then_some(None));
    let (mut findings, limit) = (Vec::new(), twin.sim.world().ticks(TWIN.0) - 1);
    let mut resting = Vec::new();
    for (&at, theirs) in throws.iter().zip(&twin.watches) {
        let ours = &first.watches[at];
        for (struck, touched) in [(ours.struck, theirs.touched), (theirs.struck, ours.touched)] {
            if let Some(tick) =
                struck.filter(|&it| it < limit && touched.is_none_or(|touched| touched > it + 1))
            {
                findings.push((
                    at,
                    tick,
                    (AGREEMENT, "it strikes the level in one build, and not in the other".to_owned()),
                ));
            }
        }
        let (world, ids) = (first.sim.world(), ours.ids().zip(theirs.ids()));
        let asleep =
            ids.filter(|ids| world.get::<tickwork_sim::Body>(ids.0).is_ok_and(|body| body.is_asleep()));
        resting.extend(asleep.filter_map(|ids| Some((at, [ids.0, ids.1], world.transform(ids.0).ok()?))));
    }
    // Both start afresh, since what is wedged may hold only by the load that it has built up.
    for (side, sim) in [&mut first.sim, &mut twin.sim].into_iter().enumerate() {
        let enable = |world: &mut World, enabled: bool| {
            resting.iter().try_for_each(|&(_, ids, pose)| {
                let id = ids[side];
                (*world.get_mut::<Transform>(id)?, *world.get_mut::<Velocity>(id)?) =
                    (pose, Velocity::default());
                world.get_mut::<Object>(id).map(|it| it.enabled = enabled)
            })
        };
        for (enabled, ticks) in [(false, 1), (true, sim.world().ticks(TWIN.1))] {
            _ = sim.edit(|world| enable(world, enabled));
            (0..ticks).for_each(|_| _ = sim.step(&InputFrame::default()));
        }
    }
    for (at, [ours, theirs], _) in resting {
        let place = |sim: &Sim, id| sim.world().transform(id).map_or(Vec3::ZERO, |now| now.position);
        let moved = place(&first.sim, ours).distance(place(&twin.sim, theirs));
        if moved > SETTLING {
            findings.push((
                at,
                first.sim.tick(),
                (AGREEMENT, format!("from where it rests in one build, it ends {moved} m away in the other")),
            ));
        }
    }
    findings.extend(
        twin.findings
            .into_iter()
            .map(|(at, tick, (law, how))| (throws[at], tick, (law, format!("in the other build, {how}")))),
    );
    findings
}
