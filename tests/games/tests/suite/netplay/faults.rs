//! What GGRS drops, makes up, leaves uncompared, or panics on.

use std::time::Instant;

use super::*;

pub fn still(_: PlayerId, _: u64) -> PlayerInput {
    PlayerInput::idle()
}

/// With lag, GGRS's lockstep plays only on its retries, which go by the real clock.
fn lag_for(window: usize) -> u64 {
    if window == 0 { 0 } else { 3 }
}

pub fn heists<const N: usize>() -> [Session; N] {
    [(); N].map(|()| Session::new(heist::start().unwrap()))
}

pub fn confirmed(peer: &Peer, kind: EventKind) -> Vec<Option<PlayerId>> {
    let events =
        peer.events.iter().filter(|(status, event)| *status == EventStatus::Confirmed && event.kind == kind);
    events.map(|(_, event)| event.player()).collect()
}

#[track_caller]
pub fn assert_well(peer: &Peer) {
    assert!(peer.desyncs.is_empty() && peer.failure.is_none(), "{:?} {:?}", peer.desyncs, peer.failure);
}

#[test]
fn nobody_leaves_when_a_match_is_resumed_with_any_delay_or_window() {
    let mut sim = heist::start().unwrap();
    let mut both = InputFrame::solo(PlayerInput::idle());
    sim.step(both.set(PlayerId(1), PlayerInput::idle())).unwrap();
    for (delay, window) in [(0, 8), (3, 8), (3, 0)] {
        let set_up = |builder: Builder| builder.with_input_delay(delay).with_max_prediction_window(window);
        let mut game = Match::with([(); 2].map(|()| Session::new(sim.fork())), 2, set_up);
        game.play_until(still, |peer| peer.session.confirmed_tick() >= 40);
        let comings = |event: &Event| matches!(event.kind, EventKind::Left | EventKind::Joined);
        assert!(game.peers.iter().flat_map(|peer| &peer.events).all(|(_, event)| !comings(event)));
    }
}

#[test]
fn disconnecting_the_other_player_works_on_any_link_and_loses_no_command() {
    let links = [(0, 0, 8, 1), (0, 0, 8, 0), (1, 1, 8, 0), (0, 3, 8, 1), (3, 0, 1, 0), (1, 2, 0, 1)];
    for (is_wrapped, (lag, delay, window, kicker)) in
        links.into_iter().flat_map(|it| [(false, it), (true, it)])
    {
        let set_up = |builder: Builder| builder.with_input_delay(delay).with_max_prediction_window(window);
        let mut game = Match::over(is_wrapped, heists::<2>(), lag, set_up);
        game.play_until(restless, |peer| peer.session.confirmed_tick() >= 70);
        let (peer, gift) = (&mut game.peers[kicker], Command::of("give", &Give { to: 7, coins: 5 }).unwrap());
        peer.session.send(PlayerId(kicker as u8), &gift).unwrap();
        game.round(&[0, 1], restless);
        let peer = &mut game.peers[kicker];
        peer.ggrs.disconnect_player(1 - kicker).unwrap();
        assert!((0..20).all(|_| peer.advance(restless)), "{:?}", peer.failure);
        assert_eq!(confirmed(peer, EventKind::Left), [Some(PlayerId(1 - kicker as u8))]);
        assert_eq!(peer.session.sim().world().resource::<Scores>().unwrap().0[&7], 5);
        assert_eq!(peer.session.confirmed_sim().unwrap().checksum(), peer.session.sim().checksum());
    }
}

/// Player 1 dies. Its last `unheard` inputs reach player 2 but not player 0, who disconnects it. The sockets are bare.
fn lose_one_of_three(unheard: usize, set_up: impl Fn(Builder) -> Builder) -> [Peer; 2] {
    let mut game = Match::over(false, heists::<3>(), 2, set_up);
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= 100);
    game.network.lock().unwrap().cut.push((1, 0));
    (0..unheard).for_each(|_| game.round(&[0, 1, 2], restless));
    game.network.lock().unwrap().cut.push((1, 2));
    (0..30).for_each(|_| game.round(&[0, 2], restless));
    game.peers[0].ggrs.disconnect_player(1).unwrap();
    (0..200).for_each(|_| game.round(&[0, 2], restless));
    let [first, _, last] = game.peers;
    [first, last]
}

#[test]
fn on_bare_sockets_survivors_who_heard_the_same_of_a_lost_peer_play_on() {
    for peer in lose_one_of_three(0, |builder| builder) {
        assert_well(&peer);
        assert!(
            peer.session.confirmed_tick() > 250 && confirmed(&peer, EventKind::Left) == [Some(PlayerId(1))]
        );
    }
}

#[test]
fn on_bare_sockets_survivors_who_did_not_are_told_so_and_start_again_as_the_same_players() {
    for (unheard, sparse) in [(1, false), (5, false), (5, true)] {
        let [_, stranded] = lose_one_of_three(unheard, |builder| builder.with_sparse_saving_mode(sparse));
        assert!(matches!(stranded.failure, Some(SessionError::Stranded)), "{:?}", stranded.failure);

        let state = stranded.session.confirmed_sim().unwrap().state_bytes().unwrap();
        let resume = |()| {
            let mut sim = heist::start().unwrap();
            sim.load_state_bytes(&state).unwrap();
            Session::with_players(sim, &[PlayerId(0), PlayerId(2)]).unwrap()
        };
        let mut game = Match::with([(); 2].map(resume), 2, |builder| builder.with_input_delay(2));
        game.peers[1]
            .session
            .send(PlayerId(2), &Command::of("give", &Give { to: 7, coins: 5 }).unwrap())
            .unwrap();
        game.play_until(restless, |peer| peer.session.confirmed_tick() >= 250);
        for peer in &game.peers {
            assert_well(peer);
            assert_eq!(peer.session.sim().world().players().collect::<Vec<_>>(), [PlayerId(0), PlayerId(2)]);
            assert!(confirmed(peer, EventKind::Left).iter().all(|player| *player == Some(PlayerId(1))));
            assert_eq!(peer.session.sim().world().resource::<Scores>().unwrap().0[&7], 5);
        }
    }
    assert!(Session::with_players(heist::start().unwrap(), &[PlayerId(2); 2]).is_err());
}

#[test]
fn in_lockstep_survivors_who_part_are_told_even_with_detection_off() {
    let lockstep = |builder: Builder| {
        builder
            .with_max_prediction_window(0)
            .with_input_delay(4)
            .with_desync_detection_mode(DesyncDetection::Off)
    };
    // It draws a number for each player who is there, so the tick on which one left shows for good.
    let game = |rules: &mut Rules| {
        rules.after_physics(|world| {
            world.players().try_for_each(|_| {
                world.rng().bits();
                Ok(())
            })
        });
    };
    let mut game = Match::over(false, [(); 3].map(|()| Session::new(duel(&game, 0))), 1, lockstep);
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 20);
    game.network.lock().unwrap().cut.push((1, 0));
    (0..20).for_each(|_| game.round(&[0, 1, 2], still));
    game.peers[0].ggrs.disconnect_player(1).unwrap();
    (0..200).for_each(|_| game.round(&[0, 2], still));
    assert!([0, 2].iter().all(|&at| matches!(game.peers[at].failure, Some(SessionError::Desync { .. }))));
}

#[test]
fn a_desync_is_reported_in_lockstep_and_with_sparse_saving_on_either_side() {
    let cheat = |rules: &mut Rules| {
        rules.after_physics(|world| match world.tick() {
            55 => world.get_mut::<Transform>(world.find("blue")?).map(|it| it.position.x += 0.5),
            _ => Ok(()),
        });
    };
    for (window, sparse) in [(0, [false; 2]), (14, [true; 2]), (14, [true, false])] {
        let next = std::cell::Cell::new(0);
        let set_up = |builder: Builder| {
            builder.with_max_prediction_window(window).with_sparse_saving_mode(sparse[next.replace(1)])
        };
        let mut game =
            Match::with([duel(&Plain, 0), duel(&cheat, 0)].map(Session::new), lag_for(window), set_up);
        game.play_until(still, |peer| peer.failure.is_some());
        let folder = tempfile::tempdir().unwrap();
        let [a, b] = [0, 1].map(|at| {
            let (peer, file) = (&game.peers[at], folder.path().join(format!("{at}.save")));
            assert!(
                matches!(peer.failure, Some(SessionError::Desync { frame: 60, .. })),
                "{:?}",
                peer.failure
            );
            peer.desyncs
                .iter()
                .chain([&60])
                .for_each(|&frame| peer.session.write_desync(frame, &file).unwrap());
            Replay::open(file).unwrap()
        });
        assert!(diff(&a, &b, None).unwrap().to_string().contains("blue.position.x"));
    }
}

#[test]
fn peers_that_agree_report_nothing_in_lockstep_or_with_sparse_saving() {
    for window in [0, 14] {
        let set_up =
            |builder: Builder| builder.with_max_prediction_window(window).with_sparse_saving_mode(window > 0);
        let mut game = Match::with(heists::<2>(), lag_for(window), set_up);
        game.play_until(restless, |peer| peer.session.confirmed_tick() >= 100);
        game.peers.iter().for_each(assert_well);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Heard {
    numbers: Vec<u32>,
    shots: u32,
}

fn listening() -> Session {
    let game = |rules: &mut Rules| {
        rules.command::<u32>("number");
        rules.resource::<Heard>("heard");
        rules.after_physics(|world| {
            let (numbers, shot) = (world.commands::<u32>()?, world.pressed(PlayerId(0), Buttons::FIRE));
            let heard = world.resource_mut::<Heard>()?;
            heard.numbers.extend(numbers.into_iter().map(|(_, number)| number));
            heard.shots += u32::from(shot);
            Ok(())
        });
    };
    Session::new(duel(&game, 0))
}

#[test]
fn changing_the_input_delay_either_way_keeps_every_command_in_order_and_every_press() {
    let mut game = Match::with([(); 2].map(|()| listening()), 2, |builder| builder.with_input_delay(6));
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 20);
    let mut presses = 0;
    for round in 0..600_u32 {
        let peer = &mut game.peers[0];
        peer.session.send(PlayerId(0), &Command::of("number", &round).unwrap()).unwrap();
        if round % 40 == 0 {
            peer.ggrs.set_input_delay(0, [1, 5, 0, 6, 3][round as usize / 40 % 5]).unwrap();
        }
        // Just after the change, in a frame that GGRS drops if the delay was lowered.
        let fires = round % 40 == 1;
        presses += u32::from(fires);
        game.round(&[0, 1], |_, _| {
            PlayerInput::idle().holding(if fires { Buttons::FIRE } else { Buttons::NONE })
        });
    }
    (0..100).for_each(|_| game.round(&[0, 1], still));
    for peer in &game.peers {
        let heard = peer.session.sim().world().resource::<Heard>().unwrap().clone();
        assert_eq!((heard.numbers, heard.shots), (Vec::from_iter(0..600), presses));
    }
}

#[test]
fn a_press_during_a_stall_is_played_after_it() {
    let firing = |_, _| PlayerInput::idle().holding(Buttons::FIRE);
    for (window, was_held) in [(8, false), (0, false), (8, true)] {
        let set_up = |builder: Builder| builder.with_max_prediction_window(window);
        let mut game = Match::with([(); 2].map(|()| listening()), 1, set_up);
        game.play_until(still, |peer| peer.session.confirmed_tick() >= 20);
        (0..30).for_each(|_| if was_held { game.round(&[0], firing) } else { game.round(&[0], still) });
        assert!(!game.peers[0].advance(still) && !game.peers[0].advance(firing));
        game.play_until(still, |peer| peer.session.confirmed_tick() >= 60);
        let shots = |peer: &Peer| peer.session.sim().world().resource::<Heard>().unwrap().shots;
        assert_eq!(game.peers.each_ref().map(shots), [1 + u32::from(was_held); 2]);
    }
}

#[test]
fn the_peer_that_is_ahead_lets_the_other_catch_up() {
    let mut game = Match::with([(); 2].map(|()| Session::new(duel(&Plain, 0))), 1, |builder| builder);
    game.play_until(still, |peer| peer.session.confirmed_tick() >= 5);
    (0..10).for_each(|_| game.round(&[0], still));
    let lead =
        |game: &Match<2>| game.peers[0].session.sim().tick().abs_diff(game.peers[1].session.sim().tick());
    assert!(lead(&game) >= 9);
    // GGRS measures by the real clock.
    let started = Instant::now();
    while lead(&game) > 2 {
        assert!(started.elapsed() < Duration::from_secs(60), "the lead is still {}", lead(&game));
        game.round(&[0, 1], still);
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn fit_takes_a_sync_test_and_a_spectator() {
    let network = Match::with(heists::<2>(), 0, |builder| builder).network;
    let mut session = Session::with_players(heist::start().unwrap(), &[PlayerId(0), PlayerId(5)]).unwrap();
    session.fit(&Builder::new().start_synctest_session().unwrap()).unwrap();
    session.fit(&Builder::new().start_spectator_session(0, Socket(2, network))).unwrap();
    let crowded = Builder::new().with_num_players(3).unwrap().start_synctest_session().unwrap();
    assert!(matches!(session.fit(&crowded), Err(SessionError::Setup(cause)) if cause.contains("3 players")));
}
