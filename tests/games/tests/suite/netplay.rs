mod departures;
mod faults;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwork::Rng;
use tickwork::harness::netplay::ggrs::{
    DesyncDetection, GgrsEvent, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder,
};
use tickwork::harness::netplay::{Config, Session, SessionError};
use tickwork::harness::{RecordOptions, Replay, VerifyOptions, diff, verify};
use tickwork::prelude::*;
use tickwork::scene::{CharacterDef, ObjectDef, SceneDef};
use tickwork_test_games::heist::{self, Give, Heist, SHARE, Scores};

/// A network in memory, whose time is the number of rounds played. At 60 a second, six rounds are 100 ms.
struct Network {
    now: u64,
    lag: u64,
    jitter: u32,
    loss: f32,
    rng: Rng,
    /// From whom to whom nothing gets through.
    cut: Vec<(usize, usize)>,
    in_flight: Vec<(u64, usize, usize, Message)>,
}

struct Socket(usize, Arc<Mutex<Network>>);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let network = &mut *self.1.lock().unwrap();
        if !network.rng.chance(network.loss) && !network.cut.contains(&(self.0, *to)) {
            let due = network.now + network.lag + u64::from(network.rng.below(2 * network.jitter + 1))
                - u64::from(network.jitter);
            network.in_flight.push((due, self.0, *to, message.clone()));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let network = &mut *self.1.lock().unwrap();
        let due = network.in_flight.extract_if(.., |(due, _, to, _)| *to == self.0 && *due <= network.now);
        due.map(|(_, from, _, message)| (from, message)).collect()
    }
}

struct Peer {
    session: Session,
    ggrs: P2PSession<Config<usize>>,
    events: Vec<(EventStatus, Event)>,
    desyncs: Vec<i32>,
    failure: Option<SessionError>,
}

type Builder = SessionBuilder<Config<usize>>;

struct Match<const N: usize> {
    network: Arc<Mutex<Network>>,
    peers: [Peer; N],
}

impl Peer {
    /// Whether it played a frame.
    fn advance(&mut self, input: impl Fn(PlayerId, u64) -> PlayerInput) -> bool {
        let tick = self.session.sim().tick();
        let advanced = self.session.advance(&mut self.ggrs, |player| input(player, tick));
        self.events.extend(self.session.take_events());
        let desync =
            |event| if let GgrsEvent::DesyncDetected { frame, .. } = event { Some(frame) } else { None };
        self.desyncs.extend(self.ggrs.events().filter_map(desync));
        advanced.map_err(|error| self.failure = Some(error)).unwrap_or(false)
    }
}

impl<const N: usize> Match<N> {
    fn new(sims: [Sim; N], jitter: u32, loss: f32) -> Self {
        let game = Self::with(sims.map(Session::new), 6, |builder| builder);
        let mut network = game.network.lock().unwrap();
        (network.jitter, network.loss) = (jitter, loss);
        drop(network);
        game
    }

    fn with(sessions: [Session; N], lag: u64, set_up: impl Fn(Builder) -> Builder) -> Self {
        Self::over(true, sessions, lag, set_up)
    }

    /// `is_wrapped` says whether the sockets are the sessions' own.
    fn over(is_wrapped: bool, sessions: [Session; N], lag: u64, set_up: impl Fn(Builder) -> Builder) -> Self {
        let (rng, cut, in_flight) = (Rng::new(3), Vec::new(), Vec::new());
        let network =
            Arc::new(Mutex::new(Network { now: 0, lag, jitter: 0, loss: 0.0, rng, cut, in_flight }));
        let mut handles = 0..;
        let peers = sessions.map(|mut session| {
            let own = handles.next().unwrap();
            let builder = (Builder::new().with_num_players(N).unwrap())
                .with_max_prediction_window(14)
                .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
                .with_disconnect_timeout(Duration::from_secs(600));
            let kind = |handle| if handle == own { PlayerType::Local } else { PlayerType::Remote(handle) };
            let builder =
                (0..N).try_fold(set_up(builder), |builder, handle| builder.add_player(kind(handle), handle));
            let (builder, socket) = (builder.unwrap(), Socket(own, Arc::clone(&network)));
            let ggrs = match is_wrapped {
                true => builder.start_p2p_session(session.socket(socket)).unwrap(),
                false => builder.start_p2p_session(socket).unwrap(),
            };
            Peer { session, ggrs, events: Vec::new(), desyncs: Vec::new(), failure: None }
        });
        Self { network, peers }
    }

    /// Gives the peers in `awake` a turn each.
    fn round(&mut self, awake: &[usize], input: impl Fn(PlayerId, u64) -> PlayerInput) {
        self.network.lock().unwrap().now += 1;
        if awake.iter().filter(|&&at| self.peers[at].advance(&input)).count() == 0 {
            // GGRS repeats a lost message by the real clock.
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn play_until(&mut self, input: impl Fn(PlayerId, u64) -> PlayerInput, done: impl Fn(&Peer) -> bool) {
        for _ in 0..200_000 {
            if self.peers.iter().all(&done) {
                return;
            }
            self.round(&Vec::from_iter(0..N), &input);
        }
        panic!("the match stalled: {:?}", self.peers.each_ref().map(|peer| (&peer.session, &peer.failure)));
    }
}

/// Input that changes every few ticks, so that guesses are often wrong, and that drifts toward the exit.
fn restless(player: PlayerId, tick: u64) -> PlayerInput {
    let mut rng = Rng::new(tick / 7 * 64 + u64::from(player.0));
    let input = PlayerInput::idle()
        .moving(rng.range(-1.0..1.0), rng.range(-0.7..1.0))
        .with_channel(SHARE, rng.below(4) as i32);
    // Every so often both go back a way, to have another try at the plate.
    let input = if tick % 900 > 700 { input.with_yaw(std::f32::consts::PI) } else { input.with_yaw(0.0) };
    input.holding(Buttons(rng.below(16) & rng.below(16)) | Buttons::RUN)
}

#[test]
fn two_peers_on_a_bad_network_end_on_the_checksum_of_a_straight_run() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["0.replay", "1.replay"].map(|name| folder.path().join(name));
    let mut game = Match::new([(); 2].map(|()| heist::start().unwrap()), 2, 0.1);
    for (peer, file) in game.peers.iter_mut().zip(&files) {
        peer.session.record(file, RecordOptions::default()).unwrap();
    }
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= 5000);
    // More than one input holds, so they spread over several.
    for coins in 1..=40 {
        game.peers[1]
            .session
            .send(PlayerId(1), &Command::of("give", &Give { to: 7, coins }).unwrap())
            .unwrap();
    }
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= 10_000);
    // With no more surprises, what each peer shows is what it will confirm.
    let still = |_, _| PlayerInput::idle();
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 10_100);

    for (peer, file) in game.peers.into_iter().zip(&files) {
        assert!(peer.desyncs.is_empty() && peer.failure.is_none(), "{:?} {:?}", peer.desyncs, peer.failure);
        let (tick, checksum) = (peer.session.sim().tick(), peer.session.sim().checksum());
        peer.session.finish().unwrap();
        assert!(verify(&Replay::open(file).unwrap(), &Heist, &VerifyOptions::default()).ok());

        let (mut straight, mut events) = (heist::start().unwrap(), Vec::new());
        let confirmed = Replay::open(file).unwrap().inputs().map(Result::unwrap).collect::<Vec<_>>();
        assert_eq!(
            confirmed[..10_000],
            Replay::open(&files[0]).unwrap().inputs().map(Result::unwrap).collect::<Vec<_>>()[..10_000]
        );
        for frame in &confirmed {
            straight.step(frame).unwrap();
            events.extend_from_slice(straight.events());
        }
        (straight.tick()..tick).for_each(|_| straight.step(confirmed.last().unwrap()).unwrap());
        assert_eq!(straight.checksum(), checksum);
        assert_eq!(
            straight.world().resource::<Scores>().unwrap().0[&7],
            40 * 41 / 2,
            "each command arrives once"
        );
        assert_eq!(straight.world().level(), Some("vault"));

        let with = |status| peer.events.iter().filter(move |it| it.0 == status).map(|it| it.1.clone());
        assert_eq!(with(EventStatus::Confirmed).collect::<Vec<_>>(), events);
        assert!(with(EventStatus::Cancelled).count() > 0, "some guess must have been wrong");
    }
}

#[test]
fn the_sync_test_passes() {
    let mut session = Session::new(heist::start().unwrap());
    let mut ggrs = SessionBuilder::<Config>::new().with_check_distance(7).start_synctest_session().unwrap();
    for tick in 0..2000 {
        for player in [0, 1].map(PlayerId) {
            ggrs.add_local_input(player.0.into(), session.input(player, restless(player, tick))).unwrap();
        }
        session.serve(ggrs.advance_frame().unwrap()).unwrap();
    }
    assert_eq!(session.sim().tick(), 2000);
}

fn duel(game: &dyn Game, tick: u64) -> Sim {
    let mut scene = SceneDef::default();
    scene.add(ObjectDef::default().at(Vec3::NEG_Y).shape(Shape::Box { size: vec3(200.0, 2.0, 200.0) }));
    scene.add(ObjectDef::named("red").motion(CharacterDef::player(PlayerId(0))));
    scene.add(ObjectDef::named("blue").at(Vec3::X).motion(CharacterDef::player(PlayerId(1))));
    Sim::starting_at(Content::bake(scene).unwrap(), game, tick).unwrap()
}

#[test]
fn six_ticks_of_lag_with_wrong_guesses_report_no_desync_from_any_starting_tick() {
    let mut game = Match::new([(); 2].map(|()| duel(&Plain, 1 << 40)), 0, 0.0);
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= (1 << 40) + 600);
    assert!(game.peers.iter().all(|peer| peer.desyncs.is_empty() && peer.failure.is_none()));
}

#[test]
fn raising_the_input_delay_repeats_no_command() {
    let mut game = Match::new([(); 2].map(|()| heist::start().unwrap()), 0, 0.0);
    let still = |_, _| PlayerInput::idle();
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 30);
    let Peer { session, ggrs, .. } = &mut game.peers[0];
    session.send(PlayerId(0), &Command::of("give", &Give { to: 7, coins: 5 }).unwrap()).unwrap();
    assert!(session.advance(ggrs, |_| PlayerInput::idle()).unwrap());
    ggrs.set_input_delay(0, 3).unwrap();
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 90);
    assert!(
        game.peers.iter().all(|peer| peer.session.sim().world().resource::<Scores>().unwrap().0[&7] == 5)
    );
}

#[test]
fn a_desync_leaves_saves_whose_diff_names_the_object_and_field() {
    let cheat = |rules: &mut Rules| {
        rules.after_physics(|world| match world.tick() {
            55 => world.get_mut::<Transform>(world.find("blue")?).map(|it| it.position.x += 0.5),
            _ => Ok(()),
        });
    };
    let mut game = Match::new([duel(&Plain, 0), duel(&cheat, 0)], 0, 0.0);
    game.play_until(|_, _| PlayerInput::idle(), |peer| peer.desyncs.contains(&60));
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = [0, 1].map(|at| {
        let file = folder.path().join(format!("{at}.save"));
        assert_eq!(game.peers[at].desyncs.iter().min(), Some(&60));
        game.peers[at].session.write_desync(60, &file).unwrap();
        Replay::open(file).unwrap()
    });
    let explanation = diff(&a, &b, None).unwrap().to_string();
    assert!(explanation.contains("tick 60") && explanation.contains("blue.position.x"), "{explanation}");
}

#[test]
fn a_disconnected_player_leaves() {
    let mut game = Match::new([(); 2].map(|()| heist::start().unwrap()), 0, 0.0);
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= 100);
    let Peer { session, ggrs, .. } = &mut game.peers[0];
    ggrs.disconnect_player(1).unwrap();
    (0..20).for_each(|_| assert!(session.advance(ggrs, |_| PlayerInput::idle()).unwrap()));
    let left = session.take_events().into_iter().filter(|(_, event)| event.kind == EventKind::Left);
    let left: Vec<_> = left.map(|(status, event)| (status, event.player())).collect();
    assert_eq!(left, [EventStatus::New, EventStatus::Confirmed].map(|status| (status, Some(PlayerId(1)))));
    assert_eq!(session.sim().world().objects_with::<Character>().len(), 1);
}

#[test]
fn a_failure_on_a_wrong_guess_is_forgotten_and_a_confirmed_one_is_reported_and_recorded() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Heat(BTreeMap<u8, u32>);
    // Fire that is held for three ticks is fatal. A tap is shorter, but a peer guesses that it goes on.
    let game = |rules: &mut Rules| {
        rules.resource::<Heat>("heat");
        rules.after_physics(|world| {
            world.players().try_for_each(|player| {
                let held = world.input(player).buttons.contains(Buttons::FIRE);
                let heat = world.resource_mut::<Heat>()?.0.entry(player.0).or_default();
                *heat = if held { *heat + 1 } else { 0 };
                if *heat < 3 { Ok(()) } else { Err(Error::game("overheated")) }
            })
        });
    };
    let taps = |player: PlayerId, tick| {
        let fires = player.0 == 1 && (tick % 40 == 20 || tick >= 300);
        PlayerInput::idle().holding(if fires { Buttons::FIRE } else { Buttons::NONE })
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("hot.replay");
    let mut duel = Match::new([(); 2].map(|()| duel(&game, 0)), 0, 0.0);
    duel.peers[0].session.record(&file, RecordOptions::default()).unwrap();
    duel.play_until(taps, |peer| peer.failure.is_some());
    let [first, second] = duel.peers;
    for peer in [&first, &second] {
        let message = peer.failure.as_ref().unwrap().to_string();
        assert!(message.starts_with("tick 303, ") && message.ends_with("overheated"), "{message}");
    }
    first.session.finish().unwrap();
    assert!(
        Replay::open(file).unwrap().info().fault.as_ref().is_some_and(|fault| fault.contains("overheated"))
    );
}

#[test]
fn a_prediction_window_as_long_as_the_level_delay_is_refused_before_the_first_frame() {
    let network = Match::new([(); 2].map(|()| heist::start().unwrap()), 0, 0.0).network;
    let mut session = Session::new(heist::start().unwrap());
    let delay = session.sim().content().settings().level_delay as usize;
    let builder = SessionBuilder::<Config<usize>>::new().with_max_prediction_window(delay);
    let builder =
        builder.add_player(PlayerType::Local, 0).and_then(|it| it.add_player(PlayerType::Remote(1), 1));
    let peers = builder.unwrap().start_p2p_session(Socket(0, network)).unwrap();
    assert!(matches!(session.fit(&peers), Err(SessionError::Setup(cause)) if cause.contains("level_delay")));
}
