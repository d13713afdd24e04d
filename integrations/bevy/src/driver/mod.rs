//! What steps the sim: one driver for each [`Mode`].

mod local;
#[cfg(feature = "ggrs")]
pub(crate) mod peers;
pub(crate) mod replay;
#[cfg(feature = "net")]
pub(crate) mod server;

use std::any::Any;
use std::path::PathBuf;
use std::time::Duration;

use bevy::log::warn;
use tickwork::content::{Assets, Resources, Scene, levels_in};
use tickwork::harness::{RecordOptions, Replay};
use tickwork::{Accumulator, Content, Event, EventKind, EventStatus, Game, PlayerId, Sim};

use crate::messages::News;
use crate::mirror::Tracker;
use crate::{LocalInput, Match, MatchError, MatchState, Mode, SceneSource};

type Result<T = ()> = std::result::Result<T, MatchError>;

/// The time since the last frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Elapsed {
    #[cfg_attr(not(feature = "ggrs"), expect(dead_code, reason = "only peers go by it"))]
    pub real: Duration,
    /// After Bevy's pause and speed.
    pub game: Duration,
    pub is_paused: bool,
}

/// What a driver takes from and gives to.
pub(crate) struct Context<'a> {
    pub input: &'a mut LocalInput,
    pub tracker: &'a mut Tracker,
    pub news: &'a mut News,
}

impl Context<'_> {
    /// Takes a ledger's reports.
    fn report(&mut self, events: impl IntoIterator<Item = (EventStatus, Event)>) {
        for (status, event) in events {
            // A level can follow itself, with the same content and the same ids.
            if (status, event.kind) == (EventStatus::New, EventKind::Level) {
                self.tracker.forget_level();
            }
            self.news.events.push((status, event));
        }
    }

    /// Takes a tick that nothing can undo, with `left` more to come in this frame.
    fn stepped(&mut self, sim: &Sim, left: u32) {
        for status in [EventStatus::New, EventStatus::Confirmed] {
            self.report(sim.events().iter().map(|event| (status, event.clone())));
        }
        self.show(sim, left);
    }

    /// Only the last two ticks of a frame are seen.
    fn show(&mut self, sim: &Sim, left: u32) {
        if left < 2 {
            self.tracker.capture(sim);
        }
    }
}

/// An error from any of these but `close` is the end of the match. One that it survives goes in the context's news.
pub(crate) trait Driver: Any + Send + Sync {
    fn sim(&self) -> &Sim;

    fn blend(&self) -> f32;

    fn player(&self, seat: u8) -> Option<PlayerId> {
        Some(PlayerId(seat))
    }

    /// Plays the ticks that are due.
    fn advance(&mut self, elapsed: Elapsed, context: &mut Context<'_>) -> Result<MatchState>;

    /// Plays one tick, whatever the time. `None` is a refusal.
    fn step_once(&mut self, context: &mut Context<'_>) -> Result<Option<MatchState>> {
        context.news.errors.push(MatchError::Refused("an online match cannot be stepped".to_owned()));
        Ok(None)
    }

    /// `None` is a refusal.
    fn seek(&mut self, _tick: u64, context: &mut Context<'_>) -> Result<Option<MatchState>> {
        context.news.errors.push(MatchError::Refused("only a replay can seek".to_owned()));
        Ok(None)
    }

    /// It may be called again, and the sim can still be read.
    fn close(&mut self) -> Result {
        Ok(())
    }
}

/// Where the models, textures and sounds of a match's levels are.
pub(crate) enum Files {
    OfScene(Box<Scene>),
    In(PathBuf),
}

impl Files {
    pub fn assets(&self, content: &Content) -> Assets {
        match self {
            Self::OfScene(scene) => scene.assets(content),
            Self::In(folder) => Assets::open(content, folder),
        }
    }

    fn record_options(&self) -> RecordOptions {
        match self {
            Self::OfScene(scene) => {
                RecordOptions::default().asset_base(scene.folder()).scene_file(scene.files().first().cloned())
            }
            Self::In(folder) => RecordOptions::default().asset_base(folder),
        }
    }
}

/// Bevy has already limited what one frame can stand for, and then applied the speed.
fn game_clock(sim: &Sim) -> Accumulator {
    Accumulator::new(sim.content().settings().tick_rate).max_ticks(u32::MAX)
}

pub(crate) fn open(wanted: &Match, game: &dyn Game) -> Result<(Box<dyn Driver>, Files)> {
    let on_scene = |drive: &dyn Fn(Sim, RecordOptions) -> Result<Box<dyn Driver>>| {
        let (mut sim, files) = start(&wanted.scene, game)?;
        sim.set_threads(wanted.threads.clone());
        Ok((drive(sim, files.record_options())?, files))
    };
    match &wanted.mode {
        Mode::Local => on_scene(&|sim, _| Ok(Box::new(local::Local::new(sim, wanted.last_tick)))),
        Mode::Record(path) => on_scene(&|sim, options| {
            Ok(Box::new(local::Local::new(sim, wanted.last_tick).recording(path, options)?))
        }),
        Mode::Replay(path) => {
            let replay = Replay::open(path)?;
            let files = match &wanted.scene {
                // What is built into the program is not beside any replay.
                SceneSource::Loaded(scene) if scene.files().is_empty() => Files::OfScene(scene.clone()),
                _ => Files::In(replay.asset_base()),
            };
            Ok((Box::new(replay::Replaying::new(&replay, game, wanted)?), files))
        }
        #[cfg(feature = "ggrs")]
        Mode::Ggrs(peers) => {
            on_scene(&|sim, options| Ok(Box::new(peers::WithPeers::new(sim, peers, options)?)))
        }
        #[cfg(feature = "net")]
        Mode::Join(join) => on_scene(&|sim, _| Ok(Box::new(server::Joined::new(sim, join)?))),
    }
}

fn start(source: &SceneSource, game: &dyn Game) -> Result<(Sim, Files)> {
    match source {
        SceneSource::Loaded(scene) => {
            scene.warnings().iter().for_each(|warning| warn!("{warning}"));
            Ok((scene.start(game)?, Files::OfScene(scene.clone())))
        }
        SceneSource::Content(content) => Ok((Sim::new(content.clone(), game)?, Files::In(PathBuf::new()))),
        SceneSource::Save(path) => {
            let save = Replay::open(path)?;
            save.lend_levels(levels_in(save.asset_base(), &Resources::new()));
            Ok((save.start(game)?, Files::In(save.asset_base())))
        }
        SceneSource::Path(_) | SceneSource::Asset(_) => {
            unreachable!("an asset is loaded before its match starts")
        }
    }
}
