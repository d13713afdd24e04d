//! The running match.

use bevy::prelude::*;
use tickwork::harness::Player;
use tickwork::{Game, PlayerId, Sim};

use crate::driver::{self, Context, Driver, Elapsed, Files};
use crate::messages::{News, Writers};
use crate::mirror::Tracker;
use crate::{LocalInput, Match, MatchError, MatchRequest, MatchState};

/// The match, to read. This resource is there from when a match starts until it is stopped.
#[derive(Resource)]
pub struct Simulation {
    driver: Box<dyn Driver>,
    pub(crate) tracker: Tracker,
    pub(crate) state: MatchState,
    files: Files,
    is_new: bool,
}

impl Simulation {
    /// The sim at its latest tick. Online, that may rest on guesses.
    pub fn sim(&self) -> &Sim {
        self.driver.sim()
    }

    /// Its objects, components and resources, and its casts.
    pub fn world(&self) -> &tickwork::World {
        self.sim().world()
    }

    /// Its latest tick.
    pub fn tick(&self) -> u64 {
        self.sim().tick()
    }

    /// How far the entities are from the tick before to the latest, from 0 to 1.
    pub fn blend(&self) -> f32 {
        if self.state == MatchState::Playing { self.driver.blend() } else { 1.0 }
    }

    /// The player at one of this app's [seats](LocalInput::seat); `None` if the match has none there, as for a spectator.
    /// In a replay, it is the recorded player of that number.
    pub fn player(&self, seat: u8) -> Option<PlayerId> {
        self.driver.player(seat)
    }

    /// Loads the present level's models, textures and sounds, for looks and audio of your own. It reads their files, so
    /// keep the result until the level changes.
    pub fn load_assets(&self) -> tickwork::content::Assets {
        self.files.assets(&self.tracker.content)
    }

    /// What plays the replay, in [`Mode::Replay`](crate::Mode::Replay).
    pub fn replay(&self) -> Option<&Player> {
        self.driver_of::<driver::replay::Replaying>().map(|it| &it.player)
    }

    /// The session, in [`Mode::Ggrs`](crate::Mode::Ggrs).
    #[cfg(feature = "ggrs")]
    pub fn session(&self) -> Option<&tickwork::harness::netplay::Session> {
        self.driver_of::<driver::peers::WithPeers>().map(|it| &it.session)
    }

    /// The client, with its status and its round trip, in [`Mode::Join`](crate::Mode::Join).
    #[cfg(feature = "net")]
    pub fn client(&self) -> Option<&tickwork::net::Client> {
        self.driver_of::<driver::server::Joined>().map(|it| &it.client)
    }

    fn driver_of<T: Driver>(&self) -> Option<&T> {
        (&*self.driver as &dyn std::any::Any).downcast_ref()
    }

    pub(crate) fn start(wanted: &Match, game: &dyn Game) -> Result<Self, MatchError> {
        let (driver, files) = driver::open(wanted, game)?;
        Ok(Self {
            tracker: Tracker::new(driver.sim()),
            state: MatchState::Connecting,
            driver,
            files,
            is_new: true,
        })
    }

    pub(crate) fn serve(&mut self, request: &MatchRequest, input: &mut LocalInput, news: &mut News) {
        let is_over = self.is_over();
        let context = &mut Context { input, tracker: &mut self.tracker, news };
        let outcome = match *request {
            MatchRequest::Seek(tick) => self.driver.seek(tick, context),
            _ if is_over => return,
            _ => self.driver.step_once(context),
        };
        if let Some(outcome) = outcome.transpose() {
            self.tracker.cut(self.driver.sim());
            self.conclude(outcome, news);
        }
    }

    #[cfg(feature = "render")]
    pub(crate) fn keep_snapshots(&mut self) {
        self.tracker.keep_snapshots(self.driver.sim());
    }

    /// Finishes the recording, and says goodbye.
    pub(crate) fn close(&mut self, news: &mut News) {
        news.check(self.driver.close());
    }

    fn is_over(&self) -> bool {
        matches!(self.state, MatchState::Ended | MatchState::Failed)
    }

    fn conclude(&mut self, outcome: Result<MatchState, MatchError>, news: &mut News) {
        self.state = news.check(outcome).unwrap_or(MatchState::Failed);
        if self.is_over() {
            self.close(news);
            self.tracker.cut(self.driver.sim());
        }
    }
}

/// An app that exits drops its resources, and must leave a finished recording.
impl Drop for Simulation {
    fn drop(&mut self) {
        if let Err(error) = self.driver.close() {
            error!("{error}");
        }
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Simulation").field(&self.state).field(self.sim()).finish()
    }
}

pub(crate) fn step(
    simulation: Option<ResMut<Simulation>>,
    mut input: ResMut<LocalInput>,
    (real, game): (Res<Time<Real>>, Res<Time<Virtual>>),
    mut writers: Writers,
) {
    input.end_frame();
    let Some(mut simulation) = simulation.filter(|simulation| !simulation.is_over()) else {
        return input.forget_taps();
    };
    // A match shows its first tick before any time passes.
    let elapsed = match std::mem::take(&mut simulation.is_new) {
        true => Elapsed::default(),
        false => Elapsed { real: real.delta(), game: game.delta(), is_paused: game.was_paused() },
    };
    let (simulation, mut news) = (&mut *simulation, News::default());
    let mut context = Context { input: &mut input, tracker: &mut simulation.tracker, news: &mut news };
    let outcome = simulation.driver.advance(elapsed, &mut context);
    simulation.conclude(outcome, &mut news);
    if simulation.state != MatchState::Playing {
        input.forget_taps();
    }
    writers.tell(news);
}
