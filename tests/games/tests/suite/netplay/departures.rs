//! Peers who go, seen through the session's own socket. GGRS must not panic here, even where that would be caught.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::sync::Once;

use tickwork::harness::netplay::Udp;

use super::faults::{assert_well, confirmed, heists, still};
use super::*;

thread_local! {
    static PANICS: Cell<u32> = const { Cell::new(0) };
}

/// How many there have been on this thread since the first call.
fn panics() -> u32 {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            PANICS.set(PANICS.get() + 1);
            earlier(panic);
        }));
    });
    PANICS.get()
}

/// It draws a number for each player who is there, so the tick on which one left shows for good.
fn counting(rules: &mut Rules) {
    rules.after_physics(|world| {
        world.players().for_each(|_| _ = world.rng().bits());
        Ok(())
    });
}

/// Four peers on a generated link, 30 ticks into their match.
fn generated(rng: &mut Rng, timeout: Duration) -> Match<4> {
    let (lag, delay, window) = (rng.below(4), rng.below(4) as usize, 4 + rng.below(11) as usize);
    let is_sparse = rng.chance(0.3);
    let set_up = |builder: Builder| {
        let builder = builder.with_input_delay(delay).with_max_prediction_window(window);
        builder.with_sparse_saving_mode(is_sparse).with_disconnect_timeout(timeout)
    };
    let mut game = Match::with([(); 4].map(|()| Session::new(duel(&counting, 0))), lag.into(), set_up);
    game.play_until(restless, |peer| peer.session.confirmed_tick() >= 30);
    let mut network = game.network.lock().unwrap();
    (network.jitter, network.rng) = (rng.below(lag + 1), Rng::new(rng.bits().into()));
    drop(network);
    game
}

/// Player 1 falls silent, to each of the others at a time of its own.
fn fade(game: &mut Match<4>, rng: &mut Rng) {
    let ends = [0, 2, 3].map(|to| (to, rng.below(6)));
    for round in 0..6 {
        game.network.lock().unwrap().cut.extend(ends.iter().filter(|it| it.1 == round).map(|it| (1, it.0)));
        game.round(&[0, 1, 2, 3], restless);
    }
}

#[track_caller]
fn assert_play_on(game: &mut Match<4>) {
    let is_done = |peer: &Peer| peer.failure.is_some() || peer.session.confirmed_tick() >= 150;
    for _ in 0..60_000 {
        if [0, 2, 3].iter().all(|&at| is_done(&game.peers[at])) {
            break;
        }
        game.round(&[0, 2, 3], restless);
        game.peers.iter().for_each(assert_well);
    }
    let left = |peer: &Peer| {
        assert!(
            is_done(peer) && confirmed(peer, EventKind::Left) == [Some(PlayerId(1))],
            "{:?}",
            peer.session
        );
        let mut events = peer.events.iter();
        events.find(|it| it.0 == EventStatus::Confirmed && it.1.kind == EventKind::Left).unwrap().1.tick
    };
    assert_eq!([2, 3].map(|at| left(&game.peers[at])), [left(&game.peers[0]); 2]);
}

fn seeds(count: u64) -> impl Iterator<Item = Rng> {
    let first: u64 = std::env::var("TICKWORK_SEED").map_or(0, |seed| seed.parse().unwrap());
    (first..first + count).inspect(|seed| println!("seed {seed}")).map(Rng::new)
}

const NEVER: Duration = Duration::from_secs(600);

#[test]
fn survivors_who_heard_different_amounts_of_a_lost_peer_agree_and_play_on() {
    let before = panics();
    for mut rng in seeds(12) {
        let mut game = generated(&mut rng, NEVER);
        fade(&mut game, &mut rng);
        game.network.lock().unwrap().loss = rng.range(0.0..0.1);
        // As long as GGRS waits by default. Then one of them is the first to give up.
        (0..120).for_each(|_| game.round(&[0, 2, 3], restless));
        game.peers[*rng.pick(&[0, 2, 3]).unwrap()].ggrs.disconnect_player(1).unwrap();
        assert_play_on(&mut game);
    }
    assert_eq!(panics(), before);
}

#[test]
fn they_do_so_when_ggrs_itself_times_the_peer_out() {
    let (before, mut rng) = (panics(), seeds(1).next().unwrap());
    let mut game = generated(&mut rng, Duration::from_secs(4));
    fade(&mut game, &mut rng);
    assert_play_on(&mut game);
    assert_eq!(panics(), before);
}

#[test]
fn disconnecting_a_peer_in_full_flow_strands_survivors_or_lets_them_on_but_never_panics_or_parts_them_unawares()
 {
    let (before, mut stranded) = (panics(), 0);
    for mut rng in seeds(24) {
        let mut game = generated(&mut rng, NEVER);
        (0..rng.below(10)).for_each(|_| game.round(&[0, 1, 2, 3], restless));
        let kicker = *rng.pick(&[0, 2, 3]).unwrap();
        game.peers[kicker].ggrs.disconnect_player(1).unwrap();
        let awake: &[usize] = if rng.chance(0.5) { &[0, 1, 2, 3] } else { &[0, 2, 3] };
        (0..80).for_each(|_| game.round(awake, restless));
        let survivors = [0, 2, 3].map(|at| &game.peers[at]);
        assert!(survivors.iter().all(|peer| peer.session.confirmed_sim().is_ok()), "they can start again");
        // One who is stranded had confirmed inputs that the others never play, and they may have seen its checksum.
        match survivors.iter().any(|peer| matches!(peer.failure, Some(SessionError::Stranded))) {
            true => stranded += 1,
            false => assert_play_on(&mut game),
        }
    }
    assert!(stranded > 0 && panics() == before);
}

#[test]
fn the_udp_socket_listens_on_its_own_address_and_carries_a_match() {
    let sockets = [(); 2].map(|()| Udp::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap());
    let addresses = sockets.each_ref().map(|socket| socket.address().unwrap());
    assert!(addresses.iter().all(|address| address.ip().is_loopback()));
    let mut peers: Vec<_> = (heists::<2>().into_iter().zip(sockets).enumerate())
        .map(|(own, (mut session, socket))| {
            let builder = SessionBuilder::<Config>::new().with_disconnect_timeout(NEVER);
            let builder = builder.add_player(PlayerType::Local, own).unwrap();
            let builder = builder.add_player(PlayerType::Remote(addresses[1 - own]), 1 - own).unwrap();
            (builder.start_p2p_session(session.socket(socket)).unwrap(), session)
        })
        .collect();
    for _ in 0..60_000 {
        if peers.iter().all(|(_, session)| session.confirmed_tick() >= 30) {
            return assert!(peers.iter().all(|(_, session)| session.sim().world().players().count() == 2));
        }
        for (ggrs, session) in &mut peers {
            session.advance(ggrs, |player| still(player, 0)).unwrap();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("the match stalled");
}
