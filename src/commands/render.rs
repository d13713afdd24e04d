//! `render`: a tick, or a range of them, as an image.

use std::path::Path;
use std::sync::Arc;

use super::console::{counted, emit, remark, say, warn_of};
use super::exit::{Failure, Outcome, Status};
use super::input::{Feed, Input, Stored};
use super::{Program, args, inspect, outputs};
use crate::content::drawing::{overview_of, posed_bounds};
use crate::content::{Assets, InputScript, Model};
use crate::harness::{OutputFile, OutputKind, Player, Replay};
use crate::render_wgpu::{Animation, AnimationFormat, Offscreen, Picture, first_view};
use crate::rig::ClipSample;
use crate::scene::{AnimationDef, AssetRef, ObjectDef, SceneDef};
use crate::snapshot::{Snapshot, View};
use crate::{Aabb, Content, Plain, Sim};

/// Pictures a second of an animated image, at most. More: browsers slow a GIF down.
const FRAME_RATE: u32 = 30;

pub(super) fn render(program: &Program, args: &args::Render) -> Outcome {
    #[cfg(target_os = "linux")]
    quiet_wayland();
    let format = format_of(&args.out, args.ticks.is_some())?;
    if Model::is_model(&args.file) {
        return render_model(program, args, format);
    }
    inspect::refuse_pose(&args.pose)?;
    let input = Input::open(program, &args.file, None)?;
    outputs::clear(
        [(&*args.out, OutputKind::Image)],
        input.files().into_iter().chain(args.inputs.as_deref()),
    )?;
    let (game, stands_in) = match args.resimulate {
        true => (Arc::clone(input.game(program)?), false),
        false => input.game_to_show(program)?,
    };
    let mut film = match &input.stored {
        Stored::Recording(replay) if args.inputs.is_none() && (stands_in || !replay.info().is_save) => {
            let last = replay.info().last_tick;
            if let Some(tick) = args.ticks.map(|(_, to)| to - 1).or(args.tick).filter(|tick| *tick > last) {
                let file = args.file.display();
                return Err(Failure::unusable(format_args!(
                    "{file}: there is no tick {tick}; the replay ends at {last}"
                )));
            }
            let open = if args.resimulate { Player::resimulating } else { Player::new };
            let mut player = open(replay, &*game)?;
            if stands_in {
                remark("note", format_args!("{}: {}", args.file.display(), Replay::STAND_IN_NOTICE));
            } else if player.is_following() {
                input.note_following();
            }
            player.set_threads(args.threads.pool());
            Film::Recorded(player)
        }
        _ => {
            let (mut sim, feed) = input.start(program, args.inputs.as_deref())?;
            sim.set_threads(args.threads.pool());
            Film::Live(sim, feed)
        }
    };
    let assets = |content: &Content| match &input.stored {
        Stored::Scene(scene) => scene.assets(content),
        Stored::Recording(replay) => Assets::open_with(content, replay.asset_base(), &program.resources),
    };
    shoot(args, format, &mut film, &assets, Showing::default())?;
    Ok(input.wholeness())
}

fn format_of(out: &Path, animated: bool) -> Result<AnimationFormat, Failure> {
    let ending = out.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match (&*ending, animated) {
        ("png" | "apng" | "", _) => Ok(AnimationFormat::Apng),
        ("gif", true) => Ok(AnimationFormat::Gif),
        _ => Err(Failure::unusable(format_args!(
            "{}: --out takes a .png, or with --ticks also a .gif",
            out.display()
        ))),
    }
}

/// Mesa asks for a Wayland display even when there is no window. Where no login has set `XDG_RUNTIME_DIR`, as in CI, the
/// Wayland library then prints an error. Given a folder that cannot hold a display, it says nothing.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the driver takes this setting only from the environment")]
fn quiet_wayland() {
    const NAME: &str = "XDG_RUNTIME_DIR";
    let is_alone = || std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1);
    if std::env::var_os(NAME).is_none() && is_alone() {
        // SAFETY: the process has no other thread that could read the environment.
        unsafe { std::env::set_var(NAME, "/dev/null") };
    }
}

/// Stands the model alone in a scene.
fn render_model(program: &Program, args: &args::Render, format: AnimationFormat) -> Outcome {
    let model = Arc::new(inspect::open_model(program, &args.file)?);
    outputs::clear([(&*args.out, OutputKind::Image)], model.files().iter().map(|file| &**file))?;
    let sample = inspect::sample(&model.rig, &args.pose, &args.file)?;
    if args.inputs.is_some() || args.pose.time.is_some() && (args.tick.is_some() || args.ticks.is_some()) {
        return Err(Failure::unusable(
            "a model takes no --inputs, and only one of --time, --tick and --ticks",
        ));
    }
    let mut scene = SceneDef::default();
    let id = scene.add_model(model.definition(AssetRef::default()));
    let mut object = ObjectDef::named("model").model(id);
    object.animation = sample.map(|sample| Box::new(AnimationDef::default().play(sample.clip)));
    scene.add(object);
    let unfit =
        |error: &dyn std::fmt::Display| Failure::unusable(format_args!("{}: {error}", args.file.display()));
    let sim = Sim::new(Content::bake(scene).map_err(|error| unfit(&error))?, &Plain)?;
    let feed = Feed::script(InputScript::default(), &sim);
    let reach = sample.map(|sample| reach(&model, sample, args, sim.content().settings().tick_rate));
    let showing = Showing { clip_time: args.pose.time, bounds: reach.filter(|bounds| !bounds.is_empty()) };
    let mut assets = Assets::default();
    assets.set_model(id, model);
    shoot(args, format, &mut Film::Live(sim, feed), &|_| assets.clone(), showing)?;
    Ok(Status::Fine)
}

/// The box around a model in all the pictures of its clip, which may take it far from where it rests.
fn reach(model: &Model, sample: ClipSample, args: &args::Render, rate: u32) -> Aabb {
    if args.pose.time.is_some() {
        return posed_bounds(model, &[sample]);
    }
    let seconds = f64::from(model.rig.clips[sample.clip as usize].seconds);
    let first = args.tick.unwrap_or(0);
    let (from, to) = args.ticks.unwrap_or((first, first.saturating_add(1)));
    // Past one round of the clip there is nothing new.
    let round = (seconds * f64::from(rate)) as usize + 1;
    let times = (from..to).take(round).map(|tick| (tick as f64 / f64::from(rate)) % seconds.max(1e-9));
    times.fold(Aabb::EMPTY, |all, time| all.union(&posed_bounds(model, &[sample.time(time as f32)])))
}

/// How a model that plays a clip is shown.
#[derive(Clone, Copy, Default)]
struct Showing {
    /// Where to hold every clip, for `--time`.
    clip_time: Option<f32>,
    /// What to frame.
    bounds: Option<Aabb>,
}

/// Something that can be wound on to a tick.
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Film {
    Recorded(Player),
    Live(Sim, Feed),
}

impl Film {
    fn sim(&self) -> &Sim {
        match self {
            Self::Recorded(player) => player.sim(),
            Self::Live(sim, _) => sim,
        }
    }

    fn wind_to(&mut self, tick: u64) -> Result<&Sim, Failure> {
        match self {
            Self::Recorded(player) => player.seek(tick)?,
            Self::Live(sim, feed) => {
                for _ in sim.tick()..tick {
                    sim.step(feed.next()?).map_err(|error| feed.blame(sim, &error))?;
                }
            }
        }
        Ok(self.sim())
    }
}

fn shoot(
    args: &args::Render,
    format: AnimationFormat,
    film: &mut Film,
    assets: &dyn Fn(&Content) -> Assets,
    showing: Showing,
) -> Result<(), Failure> {
    let (first, rate) = (film.sim().tick(), film.sim().content().settings().tick_rate);
    let from = args.ticks.map(|(from, _)| from).or(args.tick).unwrap_or(first);
    if from < first {
        let file = args.file.display();
        return Err(Failure::unusable(format_args!("{file}: there is no tick {from}; it starts at {first}")));
    }
    let size = args.size.into();
    // A wrong name is reported before a missing adapter is.
    chosen_view(film.wind_to(from)?, args)?;
    let mut camera =
        Camera { args, assets, showing, offscreen: Offscreen::new(size)?, loaded: None, overview: None };
    let (bytes, what) = match args.ticks {
        None => (camera.take(film.sim())?.to_png()?, format!("tick {from}")),
        Some((_, to)) => {
            let stride = rate.div_ceil(FRAME_RATE);
            let frames = u32::try_from((to - from).div_ceil(stride.into())).unwrap_or(u32::MAX);
            let mut movie = Animation::new(format, size, frames, f64::from(stride) / f64::from(rate))?;
            for tick in (from..to).step_by(stride as usize) {
                movie.push(&camera.take(film.wind_to(tick)?)?)?;
            }
            (movie.finish()?, format!("ticks {from} to {to} as {}", counted(frames, "frame")))
        }
    };
    if outputs::is_standard_output(&args.out) {
        return emit(&bytes);
    }
    OutputFile::write_whole(&args.out, OutputKind::Image, &bytes)
        .map_err(|error| Failure::writing(&args.out, error))?;
    say(format_args!("{}: {what}, {}x{}", args.out.display(), size[0], size[1]))
}

/// The view through the object that `--viewer` names.
fn chosen_view(sim: &Sim, args: &args::Render) -> Result<Option<View>, Failure> {
    let view = |name: &String| sim.world().find(name).and_then(|id| sim.world().view(id));
    args.viewer
        .as_ref()
        .map(view)
        .transpose()
        .map_err(|error| Failure::unusable(format_args!("--viewer: {error}")))
}

struct Camera<'a> {
    args: &'a args::Render,
    assets: &'a dyn Fn(&Content) -> Assets,
    showing: Showing,
    offscreen: Offscreen,
    /// The level whose assets the renderer has.
    loaded: Option<Arc<Content>>,
    /// Of a level that has no camera. It is kept, or the picture would zoom as things move.
    overview: Option<View>,
}

impl Camera<'_> {
    fn take(&mut self, sim: &Sim) -> Result<Picture, Failure> {
        if !self.loaded.as_ref().is_some_and(|loaded| Arc::ptr_eq(loaded, sim.content())) {
            let assets = (self.assets)(sim.content());
            outputs::clear(
                [(&*self.args.out, OutputKind::Image)],
                assets.files().iter().map(|file| &**file),
            )?;
            warn_of(assets.warnings());
            self.offscreen.set_assets(assets);
            (self.loaded, self.overview) = (Some(Arc::clone(sim.content())), None);
        }
        let mut snapshot = sim.snapshot();
        snapshot
            .clips
            .iter_mut()
            .for_each(|sample| sample.time = self.showing.clip_time.unwrap_or(sample.time));
        if self.args.debug {
            sim.add_debug_lines(&mut snapshot);
        }
        let view = chosen_view(sim, self.args)?.unwrap_or_else(|| self.default_view(&snapshot));
        let picture = self.offscreen.picture(&snapshot, view)?;
        warn_of(self.offscreen.take_warnings());
        Ok(picture)
    }

    fn default_view(&mut self, snapshot: &Snapshot) -> View {
        let (width, height) = self.args.size;
        let (aspect, bounds) = (width as f32 / height as f32, self.showing.bounds);
        let whole =
            || bounds.map_or_else(|| first_view(snapshot, aspect), |bounds| overview_of(bounds, aspect));
        snapshot.cameras.first().copied().unwrap_or_else(|| *self.overview.get_or_insert_with(whole))
    }
}
