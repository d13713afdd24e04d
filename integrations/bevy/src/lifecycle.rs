//! Starting, reloading and stopping matches.

use std::sync::Arc;

use bevy::asset::{AssetLoadFailedEvent, LoadState};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tickwork::Game;

use crate::messages::{News, Writers};
use crate::{LocalInput, Match, MatchError, Mode, SceneSource, SimScene, Simulation};

/// Where the match stands. The plugin sets it: change it with a [`MatchRequest`].
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[non_exhaustive]
pub enum MatchState {
    /// There is no match.
    #[default]
    Idle,
    /// Bevy is loading the scene.
    Loading,
    /// It waits for its peers, its server or more players.
    Connecting,
    /// Ticks are played, unless `Time<Virtual>` is paused.
    Playing,
    /// It reached its last tick, which stays on show.
    Ended,
    /// It could not start or go on, and a [`MatchError`] said why. If it had started, it stays on show.
    Failed,
}

/// Asks the plugin for something, which it does at the start of the next frame.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub enum MatchRequest {
    /// Stops any match, and starts this one.
    Start(Match),
    /// Finishes the recording, leaves the server, and despawns the mirrored entities.
    Stop,
    /// Plays one tick, as when stepping through a pause. An online match refuses.
    Step,
    /// Goes to a tick of a replay, forward or back. The ticks on the way send no events.
    Seek(u64),
}

/// The game, and what is known of a match before it runs.
#[derive(Resource)]
pub(crate) struct Host {
    game: Arc<dyn Game>,
    /// For the plugin's first frame.
    first: Option<Match>,
    wanted: Option<Match>,
    /// Whether `wanted` has been started, well or not, on its scene as that now is.
    is_tried: bool,
    /// Whether it failed for want of a scene, which may yet come.
    was_missing: bool,
    /// Steps and seeks for a match that has yet to start.
    waiting: Vec<MatchRequest>,
}

impl Host {
    pub fn new(game: Arc<dyn Game>, first: Option<Match>) -> Self {
        Self { game, first, wanted: None, is_tried: false, was_missing: false, waiting: Vec::new() }
    }
}

#[derive(SystemParam)]
pub(crate) struct Scenes<'w, 's> {
    server: Res<'w, AssetServer>,
    assets: Res<'w, Assets<SimScene>>,
    changes: MessageReader<'w, 's, AssetEvent<SimScene>>,
    failures: MessageReader<'w, 's, AssetLoadFailedEvent<SimScene>>,
}

impl Scenes<'_, '_> {
    /// Asks Bevy for the match's scene, if it needs one of Bevy's.
    fn request(&self, mut wanted: Match) -> Match {
        if let (SceneSource::Path(path), false) = (&wanted.scene, matches!(wanted.mode, Mode::Replay(_))) {
            wanted.scene = SceneSource::Asset(self.server.load(path.clone()));
        }
        wanted
    }

    /// The match with its scene at hand; `None` while that is loading.
    fn resolve(&self, wanted: &Match) -> Option<Result<Match, MatchError>> {
        let (SceneSource::Asset(handle), false) = (&wanted.scene, matches!(wanted.mode, Mode::Replay(_)))
        else {
            return Some(Ok(wanted.clone()));
        };
        match (self.assets.get(handle), self.server.load_state(handle)) {
            (Some(scene), _) => Some(Ok(Match { scene: scene.0.clone().into(), ..wanted.clone() })),
            (None, LoadState::Failed(error)) => Some(Err(Arc::unwrap_or_clone(error).into())),
            (None, LoadState::NotLoaded) => {
                let reason = "Bevy did not load the scene, as when its path leads out of the assets' folder: \
                              open such a file with `tickwork::content::Scene::open`";
                Some(Err(MatchError::Refused(reason.to_owned())))
            }
            (None, _) => None,
        }
    }
}

pub(crate) fn control(
    mut commands: Commands,
    mut requests: MessageReader<MatchRequest>,
    (mut host, mut input): (ResMut<Host>, ResMut<LocalInput>),
    mut simulation: Option<ResMut<Simulation>>,
    mut scenes: Scenes,
    mut writers: Writers,
) {
    let mut news = News::default();
    let first = host.first.take().map(MatchRequest::Start);
    for request in first.into_iter().chain(requests.read().cloned()) {
        let next = match request {
            MatchRequest::Start(next) => Some(scenes.request(next)),
            MatchRequest::Stop => None,
            MatchRequest::Step | MatchRequest::Seek(_) => {
                match &mut simulation {
                    Some(simulation) => simulation.serve(&request, &mut input, &mut news),
                    None if host.wanted.is_some() && !host.is_tried => host.waiting.push(request),
                    None => news.errors.push(MatchError::Refused("no match is running".to_owned())),
                }
                continue;
            }
        };
        if let Some(mut simulation) = simulation.take() {
            simulation.close(&mut news);
            input.forget_match();
            commands.remove_resource::<Simulation>();
        }
        (host.wanted, host.is_tried, host.waiting) = (next, false, Vec::new());
    }
    // A recording or an online match must not start again by itself.
    let may_restart =
        simulation.is_none() || host.wanted.as_ref().is_some_and(|it| matches!(it.mode, Mode::Local));
    let is_edited = notice_edits(&host, &mut scenes, &mut news) && may_restart;
    if let Some(wanted) = host.wanted.as_ref().filter(|_| !host.is_tried || is_edited)
        && let Some(resolved) = scenes.resolve(wanted)
    {
        host.was_missing = resolved.is_err();
        // On an error, a match that is running goes on.
        let waiting = std::mem::take(&mut host.waiting);
        if let Some(mut started) = news.check(resolved.and_then(|it| Simulation::start(&it, &*host.game))) {
            simulation.iter().for_each(|_| input.forget_match());
            waiting.iter().for_each(|request| started.serve(request, &mut input, &mut news));
            commands.insert_resource(started);
        }
        host.is_tried = true;
    }
    writers.tell(news);
}

/// Whether the scene of a match that was tried has been loaded again. If that failed, it says why.
fn notice_edits(host: &Host, scenes: &mut Scenes, news: &mut News) -> bool {
    let watched = match host.wanted.as_ref().filter(|_| host.is_tried).map(|wanted| &wanted.scene) {
        Some(SceneSource::Asset(handle)) => Some(handle.id()),
        _ => None,
    };
    let failures = scenes.failures.read().filter(|failure| Some(failure.id) == watched);
    news.errors.extend(failures.map(|failure| failure.error.clone().into()));
    let is_edit = |change: &&AssetEvent<SimScene>| match **change {
        AssetEvent::Modified { id } => Some(id) == watched,
        AssetEvent::Added { id } => Some(id) == watched && host.was_missing,
        _ => false,
    };
    scenes.changes.read().filter(is_edit).count() > 0
}

pub(crate) fn publish_state(
    host: Res<Host>,
    simulation: Option<Res<Simulation>>,
    state: Res<State<MatchState>>,
    mut next: ResMut<NextState<MatchState>>,
) {
    let now = match simulation {
        Some(simulation) => simulation.state,
        None if host.wanted.is_none() => MatchState::Idle,
        None if host.is_tried => MatchState::Failed,
        None => MatchState::Loading,
    };
    if now != **state {
        next.set(now);
    }
}
